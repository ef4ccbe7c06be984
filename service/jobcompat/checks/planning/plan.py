"""A plan: the same JSON from the command line, the API and Python."""

from typing import Any

from jobcompat.checks.report import Finding, Part, Role


class Wait(Part, frozen=True):
    """Something that must be over before a release: the earlier `workers` of a job, or its `payloads`."""

    job: str
    role: Role
    until: str


class Action(Part, frozen=True):
    job: str
    does: str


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


class Plan(Part, frozen=True):
    """There are releases only where no job is a dead end, and none where nothing changes."""

    found: bool
    releases: tuple[Release, ...] = ()
    dead_ends: tuple[DeadEnd, ...] = ()
