"""What workers say that they run, and what is made of that."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, field

from jobcompat.checks.history.environment import DEFAULT_POOL
from jobcompat.checks.report import Part
from jobcompat.contracts.model import Model, Name
from jobcompat.messages.scans import Amount


class WorkerReport(Model, frozen=True):
    """`putBack` counts since the worker started. `parked` is what the pool's parking queue has now, if known.

    `parkedJobs` are the ids of the tasks whose jobs this worker has parked since its last accepted report,
    each with the time at which the oldest was first put back.
    """

    environment: Name
    release: Name
    worker: Name
    pool: Name = DEFAULT_POOL
    put_back: Amount = 0
    parked: Amount | None = None
    parked_jobs: Annotated[dict[str, Annotated[datetime, Meta(tz=True)]], Meta(max_length=100)] = field(
        default_factory=dict
    )


Standing: TypeAlias = Literal["recorded", "unrecorded", "unregistered", "silent"]


class Heard(Part, frozen=True):
    """`workers` are those heard in the last two minutes, and `putBack` is their sum.

    The release is `recorded` for this pool's workers, `unrecorded` or `unregistered`; or it is `silent`,
    and no record has ended it.
    """

    release: str
    standing: Standing
    workers: int
    last_heard: datetime
    put_back: int


class HeardPool(Part, frozen=True):
    """`recorded` is what the records have for its workers. `parkedJobs` are the ids that are known."""

    environment: str
    pool: str
    releases: list[Heard]
    recorded: list[str]
    parked: int | None
    parked_jobs: list[str]
