"""A plan: the same JSON from the command line, the API and Python."""

from collections.abc import Iterable, Sequence
from typing import Any

from jobcompat.checks.planning import wording
from jobcompat.checks.planning.steps import Step, steps_between
from jobcompat.checks.planning.wording import Obstacle
from jobcompat.checks.report import Finding, Part, Role
from jobcompat.contracts.model import Contract


class Wait(Part, frozen=True):
    """Something that must be over before a release: the earlier `workers` of a task, or its `payloads`."""

    job: str
    role: Role
    until: str

    @classmethod
    def of(cls, job: str, role: Role, is_source: bool) -> "Wait":
        return cls(job, role, wording.until(role, is_source))


class Action(Part, frozen=True):
    """`does` words the `steps`."""

    job: str
    does: str
    steps: tuple[Step, ...] = ()

    @classmethod
    def between(
        cls, job: str, old: Contract | None, new: Contract | None, is_source: bool, pin: str = ""
    ) -> "Action":
        steps: Sequence[Step] = steps_between(old, new)
        if pin:
            steps = [Step("pin-id", (job,), pin), *(step for step in steps if step.kind != "nothing")]
        return cls(job, wording.does(steps, is_source), tuple(steps))


class Release(Part, frozen=True):
    """`contracts` are all of the app's tasks. `acknowledge` are breaks that no order of releases avoids."""

    number: int
    wait_for: tuple[Wait, ...]
    actions: tuple[Action, ...]
    acknowledge: tuple[Finding, ...]
    contracts: tuple[dict[str, Any], ...]


class DeadEnd(Part, frozen=True):
    """A task for which there is no plan: what stands in the way, and changes that would have one."""

    job: str
    why: str
    findings: tuple[Finding, ...]
    proposals: tuple[str, ...]

    @classmethod
    def of(cls, job: Contract, obstacle: Obstacle, findings: Iterable[Finding]) -> "DeadEnd":
        words = obstacle, job.is_from_source
        return cls(job.id, wording.why(*words), tuple(findings), wording.proposals(*words))


class Plan(Part, frozen=True):
    """There are releases only where no task is a dead end, and none where nothing changes."""

    found: bool
    releases: tuple[Release, ...] = ()
    dead_ends: tuple[DeadEnd, ...] = ()
