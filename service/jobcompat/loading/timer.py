"""Ends a process that spends too long on one job, or on reading source."""

import signal
from typing import Final

from jobcompat.checks.attempts import Supervisor, supervisor

# Reading a large app's source takes far longer than checking one of its jobs.
READING_FACTOR: Final = 15


class Timer(Supervisor):
    """It counts CPU time, which load does not stretch. Nothing handles its signal, so it ends native code."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._current: str | None = None

    def may_attempt(self, job: str) -> bool:
        if job != self._current:
            self._start(job, self.seconds)
        return True

    def starts_reading(self) -> None:
        self._start(None, self.seconds * READING_FACTOR)

    def _start(self, job: str | None, seconds: float) -> None:
        self._current = job
        signal.setitimer(signal.ITIMER_PROF, seconds)
        self.announce(job)

    def announce(self, job: str | None) -> None:
        """For whoever is to learn what the process was at."""


def limit_in_force() -> float | None:
    """For a further process to have the same."""
    timer = supervisor.get()
    return timer.seconds if isinstance(timer, Timer) else None
