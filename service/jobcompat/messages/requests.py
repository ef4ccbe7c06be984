"""What the registry is asked about releases, deployments and settings."""

from typing import Annotated, Any, Literal, TypeAlias

from msgspec import UNSET, Meta, UnsetType

from jobcompat.checks.history.environment import DEFAULT_POOL, State
from jobcompat.checks.history.settings import Environments, Retention
from jobcompat.contracts.model import MOST_JOBS, Acknowledgement, Contract, Model, Name, Reason, Rollout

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
