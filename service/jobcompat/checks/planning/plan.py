"""A plan: the same JSON from the command line, the API and Python."""

from collections.abc import Iterable
from enum import Enum
from typing import Any, Final

from jobcompat.checks.report import Finding, Part, Role

_UNTIL: Final = {
    "workers": "the release before this one is on every worker, and no rollback will go further back "
    "than that",
    "payloads": "the producers of earlier releases are gone, and their jobs have drained: delayed, "
    "retried and dead ones too",
}
_NEW_SHAPES: Final = (
    "Add a version field with a constant, such as `schemaVersion: 2`, so that workers can tell the "
    "two apart.",
    "Leave the old field as it is, and put the new meaning in a new field.",
    "Give the new payload a new job id, and remove the old job once it has drained.",
)


class Step(Enum):
    """What a release does to a job."""

    ADD = "Add the job."
    ADD_WORKERS = "Add the job's workers, and enqueue nothing yet."
    REMOVE = "Remove the job."
    READ_MORE = "Workers also read the new shape."
    READ_LESS = "Workers stop reading the old shape."
    READ_OTHERWISE = "Workers change what they read, to the `reads` of this release."
    START_SENDING = "Producers start to enqueue it."
    SEND_NEW = "Producers send the new shape."
    SEND_AS_BEFORE = "Producers send what they did."
    STOP_SENDING = "Producers stop enqueuing it."
    NOTHING = "Its payloads and workers stay as they are."


class Obstacle(Enum):
    """Why a job has no plan, with the changes that would have one."""

    OWN_ERRORS = "The wanted contract has errors of its own, which no rollout mends.", ()
    OTHER_APP = "Another app's workers or producers stand in the way, so that app must release first.", ()
    NO_SCHEMA = (
        "With no schema, a contract cannot say that the job is still run and no longer enqueued.",
        ("Stop enqueuing it, let it drain, and acknowledge its removal.",),
    )
    UNPROVEN = "No order of releases can be proved safe.", _NEW_SHAPES
    ALIKE = (
        "Workers cannot tell an old job from a new one, so no order of releases lets them read both as they "
        "were meant.",
        _NEW_SHAPES,
    )


class Wait(Part, frozen=True):
    """Something that must be over before a release: the earlier `workers` of a job, or its `payloads`."""

    job: str
    role: Role
    until: str

    @classmethod
    def of(cls, job: str, role: Role) -> "Wait":
        return cls(job, role, _UNTIL[role])


class Action(Part, frozen=True):
    job: str
    does: str

    @classmethod
    def of(cls, job: str, steps: Iterable[Step]) -> "Action":
        return cls(job, " ".join(step.value for step in steps))


class Release(Part, frozen=True):
    """`contracts` are all of the app's jobs. `acknowledge` are breaks that no order of releases avoids."""

    number: int
    wait_for: tuple[Wait, ...]
    actions: tuple[Action, ...]
    acknowledge: tuple[Finding, ...]
    contracts: tuple[dict[str, Any], ...]


class DeadEnd(Part, frozen=True):
    """A job for which there is no plan: what stands in the way, and changes that would have one."""

    job: str
    why: str
    findings: tuple[Finding, ...]
    proposals: tuple[str, ...]

    @classmethod
    def of(cls, job: str, obstacle: Obstacle, findings: Iterable[Finding]) -> "DeadEnd":
        why, proposals = obstacle.value
        return cls(job, why, tuple(findings), proposals)


class Plan(Part, frozen=True):
    """There are releases only where no job is a dead end, and none where nothing changes."""

    found: bool
    releases: tuple[Release, ...] = ()
    dead_ends: tuple[DeadEnd, ...] = ()
