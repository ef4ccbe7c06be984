"""What every format for CI says of a result. The texts are raw: each format escapes them in its own way."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path as File
from typing import NamedTuple

from msgspec import UNSET

from jobcompat.checks.catalogue import is_plannable
from jobcompat.checks.history.reasons import holds_of
from jobcompat.checks.report import Finding
from jobcompat.cli.output import Result
from jobcompat.cli.output.witness import abbreviated
from jobcompat.cli.terminal import counted, escaped
from jobcompat.contracts.positions import steps_of
from jobcompat.contracts.sources import Location

_ORDER = ("error", "warning", "acknowledged", "info")
_PLAN = "`jobcompat plan`, with the same contracts, looks for a safe order of releases."


class Item(NamedTuple):
    """A finding. Its `location` starts at the top of the repository, as CI systems want it."""

    job: str
    finding: Finding
    location: Location | None
    details: list[tuple[str, str]]

    @property
    def standing(self) -> str:
        return "acknowledged" if self.finding.acknowledged else self.finding.severity

    @property
    def title(self) -> str:
        at = f", at {self.finding.path}" if self.finding.path else ""
        return f"{self.standing}[{self.finding.code}] {self.job}{at}"

    @property
    def where(self) -> str:
        if not self.location:
            return ""
        file, line, ref = self.location
        return f"{ref}:" * bool(ref) + f"{file.as_posix()}:{line}"

    def plain(self) -> str:
        """All of it, with no control character but the line ends."""
        lines = [self.title, *[f"--> {self.where}"] * bool(self.location), self.finding.message]
        return "\n".join(map(escaped, [*lines, *(f"{label}: {text}" for label, text in self.details)]))


def items(result: Result) -> list[Item]:
    """What blocks comes first, since consumers show only so many."""
    top = next((folder for folder in (File.cwd(), *File.cwd().parents) if (folder / ".git").exists()), None)
    found = []
    for job in result.report.jobs:
        for finding in job.findings:
            location = result.locate(job.id, finding)
            if location and not location.ref:
                location = location._replace(file=_below(top or File.cwd(), location.file))
            found.append(Item(job.id, finding, location, list(_details(finding, _has_files(result)))))
    return sorted(found, key=lambda item: _ORDER.index(item.standing))


def summary(result: Result) -> str:
    """What follows the verdict: the counts, the command's note, and the way out."""
    report = result.report
    found = Counter("acknowledged" if f.acknowledged else f.severity for j in report.jobs for f in j.findings)
    jobs = counted(len(report.jobs), "job")
    parts = [f"{len(result.changed)} of {jobs} changed" if _has_files(result) else jobs]
    parts += [counted(found[severity], severity) for severity in ("error", "warning") if found[severity]]
    parts += [f"{found['acknowledged']} acknowledged"] * bool(found["acknowledged"])
    plan = _PLAN if _has_files(result) and is_plannable(report) else ""
    return " ".join(filter(None, [", ".join(parts) + ".", result.note, plan]))


def _has_files(result: Result) -> bool:
    """can-i-deploy has none: its release is fixed, and it takes no acknowledgement."""
    return bool(result.new and result.new.contracts)


def _below(top: File, file: File) -> File:
    file = file.resolve()
    return file.relative_to(top) if file.is_relative_to(top) else file


def _details(finding: Finding, can_acknowledge: bool) -> Iterator[tuple[str, str]]:
    if finding.witness is not UNSET:
        yield "example", abbreviated(finding.witness, steps_of(finding.path or ""))
    if finding.phases:
        yield "phases", ", ".join(finding.phases)
    if finding.acknowledged:
        yield "reason", reason(finding)
        return
    if finding.help:
        yield "help", finding.help
    for hold in holds_of(finding.still_counts):
        yield "still counted", hold.why
        yield "to end that", hold.until
    if finding.blocks and can_acknowledge:
        yield "if intended", f"add `{{key: '{finding.key}', reason: WHY}}` to the list in `acknowledged.yaml`"


def reason(finding: Finding) -> str:
    """Why a finding was acknowledged, with who said so and when."""
    if not (given := finding.acknowledged):
        return ""
    who = ", ".join(filter(None, [given.by, given.at and given.at[:10]]))
    return " ".join(given.reason.split()) + (f" ({who})" if who else "")
