"""Messages between ranks, without MPI's blocking calls, which burn a core while they wait."""

import time
from enum import IntEnum
from typing import NamedTuple

from mpi4py import MPI

# A waiting rank sleeps for a share of the time that it has waited so far, within these limits.
NAP_SHARE = 0.05
SHORTEST_NAP_SECONDS = 1e-4
LONGEST_NAP_SECONDS = 0.01


class Kind(IntEnum):
    """What a message holds; its MPI tag."""

    FUNCTION = 1  # to a worker: the function for the tasks that follow
    TASK = 2  # to a worker: a task's number and the task
    EXIT = 3  # to a worker: nothing
    OUTCOME = 4  # to rank 0: an Outcome
    LOG = 5  # to rank 0: a level and a line of text


class Message(NamedTuple):
    rank: int
    kind: Kind
    payload: bytearray


class Channel:
    """One rank's link to the others. Messages from one rank to another arrive in order."""

    def __init__(self, communicator: MPI.Comm) -> None:
        self._communicator = communicator
        self._sending: list[MPI.Request] = []

    def send(self, rank: int, kind: Kind, payload: bytes = b"") -> None:
        """Start to send; later calls of `poll` and `flush` complete it."""
        self._sending.append(self._communicator.Isend(payload, rank, kind))

    def flush(self) -> None:
        """Wait until everything has been sent."""
        since = time.monotonic()
        while self._still_sending():
            time.sleep(nap_seconds(since))

    def poll(self) -> Message | None:
        """The next message, if one has arrived."""
        self._still_sending()
        status = MPI.Status()
        # A probe may look at the queue before it fetches what has arrived, so one miss proves nothing.
        if not (self._communicator.Iprobe(status=status) or self._communicator.Iprobe(status=status)):
            return None
        payload = bytearray(status.Get_count(MPI.BYTE))
        self._communicator.Recv(payload, status.source, status.tag)
        return Message(status.source, Kind(status.tag), payload)

    def receive(self) -> Message:
        since = time.monotonic()
        while (message := self.poll()) is None:
            time.sleep(nap_seconds(since))
        return message

    def _still_sending(self) -> bool:
        if self._sending and MPI.Request.Testsome(self._sending):
            self._sending = [request for request in self._sending if request]
        return bool(self._sending)


def nap_seconds(waiting_since: float) -> float:
    return min(max(NAP_SHARE * (time.monotonic() - waiting_since), SHORTEST_NAP_SECONDS), LONGEST_NAP_SECONDS)
