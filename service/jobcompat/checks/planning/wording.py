"""A plan's sentences. Each comes twice: for a written contract, and for someone who wrote only a task."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Final, NamedTuple

from jobcompat.checks.calls.bridge import ADD_A_PARAMETER
from jobcompat.checks.planning.steps import Step, StepKind
from jobcompat.checks.report import Role

_MOST_NAMES: Final = 8


class Obstacle(Enum):
    """Why a job has no plan."""

    OWN_ERRORS = auto()
    OTHER_APP = auto()
    NO_SCHEMA = auto()
    UNPROVEN = auto()
    ALIKE = auto()


class _Words(NamedTuple):
    written: str
    source: str = ""

    def pick(self, is_source: bool) -> str:
        return self.source if is_source and self.source else self.written


_STEPS: Final[dict[StepKind, _Words]] = {
    "add-job": _Words("Add the task.", "Add the task, with its calls."),
    "add-workers": _Words(
        "Add the task's workers, and enqueue nothing yet.", "Add the task, and enqueue nothing yet."
    ),
    "remove-job": _Words("Remove the task.", "Delete the task."),
    "pin-id": _Words("Keep the id that queued jobs have, with {code}."),
    "read-new-shape": _Words(
        "Workers also read the new schema{having}.", "The task takes the new calls too."
    ),
    "drop-old-shape": _Words(
        "Workers stop reading the old schema{having}.", "The task no longer takes the old calls."
    ),
    "add-optional": _Words("Workers accept {names}, as optional.", "Add {parameters}, with a default."),
    "add-required": _Words("Workers require the new {names}.", "Add {parameters}, with no default."),
    "make-optional": _Words("Workers no longer require {names}.", "Give {names} a default."),
    "make-required": _Words("Workers now require {names}.", "Take the default from {names}."),
    "drop": _Words("Workers stop reading {names}.", "Drop {parameters}."),
    "rename": _Words("Rename the parameter {old} to {new}."),
    "reorder": _Words("Put the parameters in the order {names}."),
    "change-type": _Words("Workers accept other values in {names}.", "Change the type of {names}."),
    "change-default": _Words("Workers take another default for {names}.", "Change the default of {names}."),
    "change-intent": _Words("Workers work out {names} in another way."),
    "change-reading": _Words(
        "Workers accept other payloads, with the same fields.",
        "Change what the task takes or reads of its arguments.",
    ),
    "start-enqueuing": _Words("Producers start to enqueue it.", "Start to enqueue it."),
    "stop-enqueuing": _Words("Producers stop enqueuing it.", "Remove its calls, and keep the function."),
    "start-passing": _Words("Producers start to send {names}.", "Start to pass {names}."),
    "stop-passing": _Words("Producers stop sending {names}.", "Stop passing {names}."),
    "always-pass": _Words("Producers always send {names}.", "Pass {names} in every call."),
    "pass-other-values": _Words("Producers send other values in {names}.", "Pass other values as {names}."),
    "pass-by-name": _Words("Pass {names} by name."),
    "pass-by-position": _Words("Pass {names} by position."),
    "change-sending": _Words("Producers send the new schema.", "Change its calls."),
    "send-as-before": _Words("Producers send what they did.", "Its calls pass what they did."),
    "nothing": _Words(
        "Its payloads and workers stay as they are.", "Its parameters and arguments stay as they are."
    ),
}
_UNTIL: Final[dict[Role, _Words]] = {
    "workers": _Words(
        "the release before this one is on every worker, and no rollback will go further back than that"
    ),
    "payloads": _Words(
        "the producers of earlier releases are gone, and their jobs have drained: delayed, retried and dead "
        "ones too",
        "the release before this one runs everywhere, and the jobs of earlier ones have drained: delayed, "
        "retried and dead ones too",
    ),
}
_WHY: Final = {
    Obstacle.OWN_ERRORS: _Words(
        "The wanted contract has errors of its own, which no rollout mends.",
        "The task and its own calls do not fit, which no rollout mends.",
    ),
    Obstacle.OTHER_APP: _Words(
        "Another app's workers or producers stand in the way, so that app must release first."
    ),
    Obstacle.NO_SCHEMA: _Words(
        "With no schema, a contract cannot say that the task is still run and no longer enqueued."
    ),
    Obstacle.UNPROVEN: _Words("No order of releases can be proved safe."),
    Obstacle.ALIKE: _Words(
        "Workers cannot tell an old job from a new one, so no order of releases lets them read both as they "
        "were meant.",
        "No function was found that runs both the old calls and the new ones as they were meant.",
    ),
}
_NEW_SHAPES: Final = (
    "Add a version field with a constant, such as `schemaVersion: 2`, so that workers can tell the "
    "two apart.",
    "Leave the old field as it is, and put the new meaning in a new field.",
    "Give the new payload a new task id, and remove the old task once its jobs have drained.",
)
_NEW_PARAMETERS: Final = (
    ADD_A_PARAMETER,
    "Add a second task for the new calls, and delete this one once its jobs have drained.",
)


def does(steps: Sequence[Step], is_source: bool) -> str:
    return " ".join(_sentence(step, is_source) for step in steps)


def until(role: Role, is_source: bool) -> str:
    return _UNTIL[role].pick(is_source)


def why(obstacle: Obstacle, is_source: bool) -> str:
    return _WHY[obstacle].pick(is_source)


def proposals(obstacle: Obstacle, is_source: bool) -> tuple[str, ...]:
    """Changes that would have a plan."""
    if obstacle in (Obstacle.UNPROVEN, Obstacle.ALIKE):
        return _NEW_PARAMETERS if is_source else _NEW_SHAPES
    if obstacle is Obstacle.NO_SCHEMA:
        return ("Stop enqueuing it, let it drain, and acknowledge its removal.",)
    return ()


def _sentence(step: Step, is_source: bool) -> str:
    quoted = [f"`{name}`" for name in step.names] or [""]
    if len(quoted) > _MOST_NAMES + 1:
        quoted[_MOST_NAMES:] = [f"{len(quoted) - _MOST_NAMES} more"]
    names = " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
    return (
        _STEPS[step.kind]
        .pick(is_source)
        .format(
            names=names,
            parameters=f"the parameter{'s' if len(quoted) > 1 else ''} {names}",
            having=f", which has {names}" if names else "",
            old=quoted[0],
            new=quoted[-1],
            code=step.code,
        )
    )
