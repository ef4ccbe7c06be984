"""What workers have reported of themselves: the release that they run, and the jobs that they parked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Final, Literal

# Workers report every half minute, so this outlasts three lost reports.
RECENT: Final = timedelta(minutes=2)
# How long a guard puts a job back before it parks it, unless it is told otherwise.
PATIENCE: Final = timedelta(days=1)


@dataclass(frozen=True)
class Hearing:
    """The last report of a release in a pool. `release` is None where the label is not registered."""

    environment: str
    pool: str
    label: str
    release: int | None
    at: datetime
    is_recent: bool


@dataclass(frozen=True)
class Stray:
    """A hearing that the records do not account for.

    Its workers are `running`; or `silent`, with no record of their end; or `gone`, since `left`.
    """

    hearing: Hearing
    state: Literal["running", "silent", "gone"]
    left: datetime
    produces: bool


@dataclass(frozen=True)
class Parked:
    """Jobs that a pool of `app` has parked, the oldest first put back at `since`. No `job` stands for any."""

    app: str
    environment: str
    pool: str
    job: str | None
    since: datetime
    first_heard: datetime
    last_heard: datetime


def holding(of_a_pool: Sequence[Parked]) -> list[Parked]:
    """Every worker sees the queue grow, maybe before the one that parked the job has told its id."""
    named = [each for each in of_a_pool if each.job]
    return [
        parked
        for parked in of_a_pool
        if parked.job or all(each.first_heard > parked.first_heard + RECENT for each in named)
    ]
