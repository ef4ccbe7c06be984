"""What it answers of apps, tasks, releases and deployments."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar
from urllib.parse import quote

from msgspec import convert

from jobcompat.checks.delivery import Validation
from jobcompat.checks.history.settings import Settings
from jobcompat.checks.report import Part, Report, Role, StillCounts, Verdict
from jobcompat.contracts.model import Contract

T = TypeVar("T")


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
