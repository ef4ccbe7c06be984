"""How whoever runs a check can follow it from job to job, and have it give one up.

A budget of steps ends our own searches. Native code takes no steps, so a server also stops a check from
outside, and runs it again without the job that it was on.
"""

from collections.abc import Callable
from contextvars import ContextVar

supervisor: ContextVar[Callable[[str], bool]] = ContextVar("supervisor", default=lambda job: True)


def may_attempt(job: str) -> bool:
    """Says that work on `job` starts. False where it is to be given up."""
    return supervisor.get()(job)
