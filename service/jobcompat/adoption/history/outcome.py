"""What a replay found. It is also the JSON of `jobcompat history`."""

from dataclasses import dataclass, field
from datetime import datetime

from jobcompat.checks.report import Finding, Part, Verdict
from jobcompat.contracts.model import Rollout
from jobcompat.contracts.unread import UnreadJob


class RefusedJob(Part, frozen=True):
    """With the findings that block."""

    id: str
    findings: tuple[Finding, ...]


class Refusal(Part, frozen=True):
    """It was compared `against` its parent, or the last commit before that which can be read."""

    commit: str
    date: datetime
    subject: str
    against: str | None
    verdict: Verdict
    jobs: tuple[RefusedJob, ...]
    passes_workers_first: bool


class Unreadable(Part, frozen=True):
    commit: str
    date: datetime
    subject: str
    cause: str


@dataclass
class Verdicts:
    """Those of a stretch of commits."""

    has_jobs: bool = False
    changed: int = 0
    refused: list[Refusal] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    skipped_submodules: set[str] = field(default_factory=set)


class History(Part, frozen=True):
    """Of the `commits` after `since`, so many `changed` a contract. The lists start with the oldest."""

    since: datetime
    rollout: Rollout
    retention: str
    commits: int
    changed: int
    refused: tuple[Refusal, ...]
    unreadable: tuple[Unreadable, ...]
    spared_by_workers_first: int
    skipped_submodules: tuple[str, ...]
    unread: tuple[UnreadJob, ...]
