"""Progress through a list of tasks: a bar on a terminal, timed lines in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

logger = logging.getLogger(__name__)

BAR_DELAY_SECONDS = 1
FIRST_LINE_SECONDS = 5
LONGEST_SILENCE_SECONDS = 60  # the pause between lines doubles up to this
BAR_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


@contextmanager
def show_progress(label: str, costs: Sequence[float]) -> Iterator[Callable[[float], object]]:
    """Yield a function to call with the cost of each finished task. Without a label, nothing is shown."""
    if not label:
        yield lambda _cost: None
    elif sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(desc=label, total=sum(costs), bar_format=BAR_FORMAT, delay=BAR_DELAY_SECONDS, leave=False) as bar:
            yield bar.update
    else:
        yield TimedLines(label, costs).advance


class TimedLines:
    """Logs the share of the work that is done, and the time left at the pace so far."""

    def __init__(self, label: str, costs: Sequence[float], clock: Callable[[], float] = time.monotonic) -> None:
        self._label, self._clock, self._start = label, clock, clock()
        self._tasks, self._total_cost = len(costs), sum(costs)
        self._tasks_done, self._cost_done = 0, 0.0
        self._next_line: float = FIRST_LINE_SECONDS

    def advance(self, cost: float) -> None:
        self._tasks_done += 1
        self._cost_done += cost
        elapsed = self._clock() - self._start
        if elapsed < self._next_line or not self._cost_done or self._tasks_done == self._tasks:
            return
        self._next_line = elapsed + min(elapsed, LONGEST_SILENCE_SECONDS)
        share = self._cost_done / self._total_cost
        left = timedelta(seconds=round(elapsed * (1 - share) / share))
        logger.info(f"{self._label}: {self._tasks_done} of {self._tasks} done ({share:.0%}), about {left} left")
