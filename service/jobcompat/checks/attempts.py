"""How whoever runs a check can follow it from job to job, and have it give one up.

A budget of steps ends our own searches. Native code takes no steps, so a check is also stopped from
outside, and run again without the job that it was on.
"""

from contextvars import ContextVar
from typing import Final

SECONDS_FOR_A_JOB: Final = 20
JOBS_TO_GIVE_UP: Final = 3


class Supervisor:
    def may_attempt(self, job: str) -> bool:
        return True

    def starts_reading(self) -> None:
        pass


supervisor: ContextVar[Supervisor] = ContextVar("supervisor", default=Supervisor())  # noqa: B039 (it has no state)


def may_attempt(job: str) -> bool:
    """Says that work on `job` starts. False where it is to be given up."""
    return supervisor.get().may_attempt(job)


def starts_reading() -> None:
    """Says that the work from here on is on an app's source, and on no one job."""
    supervisor.get().starts_reading()
