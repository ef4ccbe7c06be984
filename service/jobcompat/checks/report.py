"""The report: the same JSON from the command line, the API and Python."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Final, Literal, TypeAlias, get_args

import msgspec
from msgspec import UNSET, UnsetType

from jobcompat.contracts.unread import UnreadJob
from jobcompat.values import MISSING, Json

Verdict: TypeAlias = Literal["compatible", "unproven", "incompatible"]
Severity: TypeAlias = Literal["info", "warning", "error"]
# From the worst to the best.
Outcome: TypeAlias = Literal["rejected", "changes-intent", "unproven", "accepted", "preserves-intent"]
PhaseName: TypeAlias = Literal["before", "mixed", "delayed", "rollback", "replay"]
Role: TypeAlias = Literal["workers", "payloads"]
Against: TypeAlias = Literal["workers", "payloads", "itself"]

WORST_FIRST: Final[tuple[Outcome, ...]] = get_args(Outcome)
PHASES: Final[tuple[PhaseName, ...]] = get_args(PhaseName)

# In a label, stands for an app that the caller's token is not for.
UNNAMED_APP: Final = "another app"
# Starts the label of a version that git has.
COMMIT: Final = "commit "


class Part(msgspec.Struct, frozen=True, rename="camel", kw_only=True):
    pass


class Acknowledged(Part, frozen=True):
    """Why a break was accepted, and whose it was: earlier `payloads` or `workers`, or the release `itself`.

    The registry adds who said so, when, and for which app.
    """

    reason: str
    by: str | None = None
    at: str | None = None
    against: tuple[Against, ...] = ()
    app: str | None = None


class Reason(Part, frozen=True, omit_defaults=True):
    """Why a version of the task `job` is live in `environment`.

    It is `running` in `pools`; `assumed` to, with no record; `on-its-way` there; or its producers have `left`
    and its jobs may be `queued`, until `retention` `ends` that. One that is `withheld` is another app's.
    By workers' reports, last `heard` then, it is `heard` to run; has fallen `silent`; or has jobs `parked`.
    `retireIn` is the environment that retiring it should name, if any.
    """

    kind: Literal["running", "assumed", "on-its-way", "queued", "withheld", "heard", "silent", "parked"]
    app: str = ""
    job: str = ""
    environment: str = ""
    retire_in: str | None = None
    pools: tuple[str, ...] = ()
    retention: str = "forever"
    left: datetime | None = None
    ends: datetime | None = None
    heard: datetime | None = None


class StillCounts(Part, frozen=True):
    """That an earlier version's workers or payloads are live. `why` and `until` word the `reason`."""

    version: str
    role: Role
    why: str
    until: str
    reason: Reason | None = None


class Finding(Part, frozen=True):
    """One cause. `path` points into the payload, and `place` into the new contract.

    Where it concerns other apps, `examplesOf` are those whose examples it may quote. One that
    stands for several changes to a function has their keys as its `parts`. A rename has the `previousId`.
    """

    code: str
    severity: Severity
    key: str
    acknowledged: Acknowledged | None = None
    message: str = ""
    help: str = ""
    path: str | None = None
    place: str = ""
    keyword: str | UnsetType = UNSET
    phases: tuple[PhaseName, ...] = ()
    witness: Any = UNSET
    still_counts: tuple[StillCounts, ...] = ()
    examples_of: tuple[str, ...] | UnsetType = UNSET
    parts: tuple[str, ...] | UnsetType = UNSET
    previous_id: str | UnsetType = UNSET

    @property
    def blocks(self) -> bool:
        return self.severity == "error" and self.acknowledged is None


class ExampleOutcome(Part, frozen=True):
    outcome: Outcome
    intended: dict[str, Any]
    read: dict[str, Any]


class Pair(Part, frozen=True):
    """One version's payloads on one version's workers. `read` is what they made of the witness."""

    writer: str
    reader: str
    outcome: Outcome
    witness: Any = UNSET
    read: Any = UNSET
    examples: tuple[ExampleOutcome, ...] = ()

    @property
    def fails(self) -> bool:
        return self.outcome not in ("accepted", "preserves-intent")


class Phase(Part, frozen=True):
    phase: PhaseName
    reachable: int
    incompatible: int


class JobReport(Part, frozen=True):
    id: str
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    pairs: tuple[Pair, ...] = ()
    phases: tuple[Phase, ...] = tuple(Phase(phase, 0, 0) for phase in PHASES)


class Report(Part, frozen=True):
    """A registry sees no source, so `unread` is added by the command line or the library."""

    verdict: Verdict
    jobs: tuple[JobReport, ...]
    unread: tuple[UnreadJob, ...] | UnsetType = UNSET

    @classmethod
    def of(cls, jobs: Iterable[JobReport]) -> "Report":
        jobs = tuple(jobs)
        return cls(verdict_of(finding for job in jobs for finding in job.findings), jobs)

    def json(self) -> dict[str, Json]:
        document: dict[str, Json] = msgspec.json.decode(msgspec.json.encode(self))
        return document


def or_unset(value: Json) -> Json:
    """For a field that is left out of the JSON where there is no value."""
    return UNSET if value is MISSING else value


def app_of(label: str) -> str | None:
    """A version's label is its number, or `app/number` where it is another app's."""
    return label.rpartition("/")[0] or None


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    blocking = {finding.code for finding in findings if finding.blocks}
    if blocking - {"UNPROVEN"}:
        return "incompatible"
    return "unproven" if blocking else "compatible"


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=WORST_FIRST.index, default="accepted")


def phases_of(new_payloads: bool, new_workers: bool) -> tuple[PhaseName, ...]:
    """The phases of a rollout in which such payloads meet such workers."""
    if new_workers:
        return "mixed", "delayed", "replay"
    return ("mixed", "rollback") if new_payloads else ("before", "mixed", "rollback")
