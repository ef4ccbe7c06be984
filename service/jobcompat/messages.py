"""What the registry is asked and what it answers: shared by the server and the client."""

from datetime import datetime
from typing import Annotated, Any, Final, Generic, Literal, TypeAlias, TypeVar, get_args
from urllib.parse import quote

from msgspec import UNSET, Meta, UnsetType, convert, field

from jobcompat.checks.delivery import Validation
from jobcompat.checks.history.environment import DEFAULT_POOL, State
from jobcompat.checks.history.settings import Environments, Retention, Settings
from jobcompat.checks.report import Part, Report, Role, StillCounts, Verdict
from jobcompat.contracts.model import MOST_JOBS, Acknowledgement, Contract, Model, Name, Reason, Rollout

T = TypeVar("T")
Number: TypeAlias = Annotated[int, Meta(ge=1, le=2**31 - 1)]
Jobs: TypeAlias = Annotated[tuple[Contract, ...], Meta(max_length=MOST_JOBS)]
DeployRole: TypeAlias = Literal["worker", "producer", "both"]


class Comparison(Model, frozen=True):
    """Two releases, to be compared with no history."""

    previous: Jobs
    next: Jobs
    rollout: Rollout = "mixed"
    acknowledge: tuple[Acknowledgement, ...] = ()


class Release(Model, frozen=True):
    """All of an app's tasks at once, under a label such as a commit. A dry run needs no label."""

    jobs: Jobs
    release: Name | None = None
    acknowledge: tuple[Acknowledgement, ...] = ()


class Retire(Model, frozen=True):
    """Says that the workers of some versions will not run again, or that their jobs have drained."""

    reason: Reason
    workers: tuple[Number, ...] = ()
    payloads: tuple[Number, ...] = ()
    environment: Name | None = None


class Configure(Model, frozen=True):
    """The settings to change. Null takes one back to its default: for a task, that is the app's."""

    rollout: Rollout | UnsetType | None = UNSET
    retention: Retention | UnsetType | None = UNSET
    environments: Environments | UnsetType | None = UNSET


class Deployment(Model, frozen=True):
    """A release starts or has finished rolling out in a pool, or the pool has stopped."""

    environment: Name
    release: Name | None = None
    role: DeployRole = "both"
    pool: Name = DEFAULT_POOL
    state: State = "finished"


class Payload(Model, frozen=True):
    """One job's payload, as it would be enqueued. `contract` is its producer's; by default, the latest."""

    payload: Any
    contract: Contract | None = None


class Validated(Validation, frozen=True):
    """Like the other answers, false for a no, so that `if client.validate(…)` means what it says."""

    def __bool__(self) -> bool:
        return self.valid


class Page(Part, Generic[T], frozen=True):
    """Pass `next` as `after` for the following page. It is null on the last."""

    items: list[T]
    next: str | None


class Registered(Part, frozen=True):
    """`stored` is false for a dry run, a refusal and a repeat. `versions` is empty for a refusal."""

    report: Report
    versions: dict[str, int]
    stored: bool
    submission: int | None = None

    def __bool__(self) -> bool:
        return self.report.verdict == "compatible"


def path_of(*steps: str) -> str:
    return "".join(f"/{quote(step, safe='')}" for step in steps)


def page_of(submission: int) -> str:
    """The path of a registration's page in the dashboard. It stays for as long as the registration does."""
    return f"/registrations/{submission}"


class Checked(Part, frozen=True):
    report: Report

    def __bool__(self) -> bool:
        return self.report.verdict == "compatible"


class Deployed(Part, frozen=True):
    """Only `started` is checked, and so has a report."""

    stored: bool
    report: Report | None = None

    def __bool__(self) -> bool:
        return self.stored


class AppEntry(Part, frozen=True):
    name: str
    config: Settings
    created_at: datetime


class JobEntry(Part, frozen=True):
    id: str
    latest: int
    removed: bool
    config: Settings


class Retired(Part, frozen=True):
    version: int
    role: Role
    environment: str | None
    reason: str
    by: str | None
    at: datetime


class VersionEntry(Part, frozen=True):
    """`release` is the label of the release that brought this version, if it had one."""

    version: int
    contract: dict[str, Any]
    release: str | None
    created_at: datetime
    created_by: str | None


class JobState(Part, frozen=True):
    """A task, with the versions that are live now, and those that people have retired."""

    id: str
    latest: int
    removed: bool
    config: Settings
    counts: list[StillCounts]
    retired: list[Retired]


class Workers(Part, frozen=True):
    """A task's latest contract, and by version those of the live versions' workers."""

    latest: dict[str, Any]
    workers: dict[str, dict[str, Any]]

    def contracts(self) -> tuple[Contract, dict[str, Contract]]:
        return convert(self.latest, Contract), convert(self.workers, dict[str, Contract])


class ReleaseEntry(Part, frozen=True):
    release: str
    created_at: datetime
    created_by: str | None


class SubmissionEntry(Part, frozen=True):
    id: int
    release: str | None
    verdict: Verdict
    created_at: datetime
    created_by: str | None


class Submission(SubmissionEntry, frozen=True):
    """A registration, accepted or refused, with the contracts that it would change."""

    contracts: list[dict[str, Any]]
    report: Report


class Running(Part, frozen=True):
    """What is recorded to run in one pool. More than one release means that a rollout is under way."""

    environment: str
    pool: str
    role: Literal["worker", "producer"]
    releases: list[str]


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


# From `read` on, each role may do all that those before it may. A `reporter` can only report.
TokenRole: TypeAlias = Literal["reporter", "read", "publish", "deploy", "admin"]
ROLES: Final[tuple[TokenRole, ...]] = get_args(TokenRole)
Apps: TypeAlias = Annotated[tuple[Name, ...], Meta(max_length=1000)]


class NewToken(Model, frozen=True):
    """With no `apps`, it is for all. `sendsTo` are other apps that it may name as `workerApp`."""

    name: Name
    role: TokenRole
    apps: Annotated[Apps, Meta(min_length=1)] | None = None
    sends_to: Apps = ()
    expires_in: Retention = "forever"


class Token(Part, frozen=True):
    name: str
    role: TokenRole
    apps: tuple[str, ...] | None = None
    sends_to: tuple[str, ...] = ()
    expires_at: datetime | None = None
    revoked_at: datetime | None = None

    def has(self, role: TokenRole) -> bool:
        if role == "reporter":
            return self.role == role or self.has("deploy")
        return ROLES.index(self.role) >= ROLES.index(role)


class IssuedToken(Token, frozen=True, kw_only=True):
    """`secret` is shown this once: the registry keeps only its hash."""

    secret: str


class AuditEntry(Part, frozen=True):
    """`by` is a token's name, and null where the registry runs without tokens."""

    id: int
    at: datetime
    by: str | None
    action: str
    app: str | None
    detail: dict[str, Any]


EventType: TypeAlias = Literal[
    "registration.refused",
    "finding.acknowledged",
    "deployment.refused",
    "workers.differ",
    "jobs.parked",
    "hold.ended",
]
EVENT_TYPES: Final[tuple[EventType, ...]] = get_args(EventType)
Url: TypeAlias = Annotated[str, Meta(max_length=2000)]


class NewWebhook(Model, frozen=True):
    """With no `events`, it gets all. With the registry's URL as `dashboard`, texts link to a page."""

    url: Url
    events: Annotated[tuple[EventType, ...], Meta(min_length=1, max_length=len(EVENT_TYPES))] | None = None
    dashboard: Url | None = None


class Webhook(Part, frozen=True):
    """Only the `origin` of its URL is shown. `givenUp` counts the events of the last 30 days."""

    id: int
    origin: str
    events: tuple[str, ...] | None
    waiting: int
    given_up: int
    last_attempt: datetime | None
    last_outcome: str | None
    is_gone: bool


class AddedWebhook(Webhook, frozen=True, kw_only=True):
    secret: str
