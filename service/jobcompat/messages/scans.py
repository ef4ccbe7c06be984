"""What a scan sends, and is told."""

from datetime import datetime
from typing import Annotated, Any, Final, Literal, TypeAlias

from msgspec import Meta, field

from jobcompat.checks.report import Part
from jobcompat.contracts.model import Model, Name

# A `step` is not a message yet: it rides in another, or is a scheduler's template.
JobPlace: TypeAlias = Literal["ready", "delayed", "reserved", "dead", "step"]
Amount: TypeAlias = Annotated[int, Meta(ge=0, le=2**53)]


class Waiting(Model, frozen=True, omit_defaults=False):
    """`oldest` is null where the framework records no time."""

    count: Amount
    oldest: datetime | None = None


class JobTally(Model, frozen=True):
    """A job is counted for each version that could have sent it. The `unknown` fit none or are unreadable."""

    places: dict[JobPlace, Amount]
    versions: dict[str, Waiting]
    unknown: Waiting


class Depth(Model, frozen=True):
    """How many messages a queue has, where they cannot be looked at. Each may be a job of any task."""

    ready: Amount
    unacknowledged: Amount

    @property
    def total(self) -> int:
        return self.ready + self.unacknowledged


class Counts(Model, frozen=True):
    """What a scan found in `queues`, by task id. With `gaps` it is incomplete. The `nameless` have no id.

    A broker that gives counts alone has no `jobs`, and `depths` by queue.
    """

    framework: str
    queues: tuple[str, ...]
    gaps: tuple[str, ...]
    total: Amount
    nameless: Amount
    jobs: dict[str, JobTally]
    depths: dict[str, Depth] = field(default_factory=dict)

    @property
    def unopened(self) -> dict[str, Depth]:
        """The queues that have messages which were only counted."""
        return {queue: depth for queue, depth in self.depths.items() if depth.total}

    @property
    def unopened_total(self) -> int:
        return sum(depth.total for depth in self.depths.values())


UNNAMED_BROKER: Final = "unnamed"


class Scan(Model, frozen=True):
    """`serial` is that of the senders that were counted. A contract with no `queue` uses `defaultQueue`.

    `producersGone` vouches that old producers have stopped, where no deployment record says so.
    `broker` tells the environment's brokers apart.
    """

    environment: Name
    serial: Amount
    counts: Counts
    retire: bool = False
    default_queue: Name | None = None
    producers_gone: bool = False
    broker: Name = UNNAMED_BROKER


class ForgetScan(Model, frozen=True):
    """Says that a broker serves the environment no more."""

    environment: Name
    broker: Name


class SenderEntry(Part, frozen=True):
    """`counts` says whether this version's payloads are live in the environment."""

    job: str
    version: int
    contract: dict[str, Any]
    counts: bool


class Senders(Part, frozen=True):
    """Every version of an app's tasks. `serial` changes with each write to the app."""

    serial: int
    items: list[SenderEntry]


class Decision(Part, frozen=True):
    """`kept` is why an old version's payloads are still live. It is null where the scan retired them."""

    job: str
    version: int
    kept: str | None


class Scanned(Part, frozen=True):
    decisions: list[Decision]


class ScanEntry(Part, frozen=True):
    environment: str
    broker: str
    counts: Counts
    created_at: datetime
    created_by: str | None
