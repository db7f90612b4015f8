"""CPU time by stage."""

import time
from collections import defaultdict


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._last = time.thread_time()

    def lap(self, stage: str) -> None:
        """Charge this thread's time since the last lap to a stage."""
        now = time.thread_time()
        self.seconds[stage] += now - self._last
        self._last = now
