"""What every format says of a result. The texts are raw: each format escapes them in its own way."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path as File
from typing import NamedTuple

from msgspec import UNSET, structs

from jobcompat.checks.catalogue import is_plannable
from jobcompat.checks.history.reasons import holds_of
from jobcompat.checks.report import Finding, JobReport
from jobcompat.cli.output import Result
from jobcompat.cli.terminal import counted, escaped
from jobcompat.contracts.positions import steps_of
from jobcompat.contracts.sources import Location
from jobcompat.loading.unread_jobs import sentences
from jobcompat.values import Json, Path

_ORDER = ("error", "warning", "acknowledged", "info")
PLAN_HINT = "`jobcompat plan`, with the same contracts, looks for a safe order of releases."
UNREAD_HELP = "Write a contract file for each, to have it checked."
_LONGEST = 400
_LONGEST_CODE = 160
# How many members of each object or list to show, and how many characters of each text.
_ROOMS = ((12, 60), (6, 30), (3, 20), (1, 12))


class Item(NamedTuple):
    """A finding. Its `location` starts at the top of the repository, as CI systems want it."""

    job: str
    finding: Finding
    location: Location | None
    details: list[tuple[str, str]]

    @property
    def standing(self) -> str:
        return standing(self.finding)

    @property
    def title(self) -> str:
        at = f", at {self.finding.path}" if self.finding.path else ""
        return f"{self.standing}[{self.finding.code}] {self.job}{at}"

    @property
    def where(self) -> str:
        if not self.location:
            return ""
        file, line, ref = self.location
        return f"{ref}:{file.as_posix()}:{line}" if ref else f"{file.as_posix()}:{line}"

    def plain(self) -> str:
        """All of it, with no control character but the line ends."""
        head = [self.title, f"--> {self.where}"] if self.location else [self.title]
        details = [f"{label}: {text}" for label, text in self.details]
        return "\n".join(map(escaped, [*head, self.finding.message, *details]))


def items(result: Result) -> list[Item]:
    """What blocks comes first, since consumers show only so many."""
    top, found = _top(), []
    for job in result.report.jobs:
        for finding in job.findings:
            location = result.locate(job.id, finding)
            if location and not location.ref:
                location = location._replace(file=_below(top, location.file))
            calls = [
                ("call", f"{at}: `{clipped(code)}`") for at, code in result.excerpts(job.id, finding)[1:]
            ]
            found.append(Item(job.id, finding, location, [*calls, *_details(finding, _has_files(result))]))
    return sorted(found, key=lambda item: _ORDER.index(item.standing))


def unread(result: Result) -> list[str]:
    """A sentence for each framework whose jobs are not checked, with paths as in `items`."""
    top = _top()
    jobs = result.report.unread or ()
    return sentences([structs.replace(job, file=_below(top, File(job.file)).as_posix()) for job in jobs])


def standing(finding: Finding) -> str:
    return "acknowledged" if finding.acknowledged else finding.severity


def has_rollout(result: Result, job: JobReport) -> bool:
    """A job that is unchanged, or meets only itself, has no rollout to show."""
    return job.id in result.changed and any((p.writer, p.reader) != ("next", "next") for p in job.pairs)


def counts(result: Result) -> str:
    """Such as `1 of 2 tasks changed, 1 error.`"""
    found = Counter(standing(finding) for job in result.report.jobs for finding in job.findings)
    jobs = counted(len(result.report.jobs), "task")
    parts = [f"{len(result.changed)} of {jobs} changed" if _has_files(result) else jobs]
    parts += [counted(found[severity], severity) for severity in ("error", "warning") if found[severity]]
    if found["acknowledged"]:
        parts.append(f"{found['acknowledged']} acknowledged")
    return ", ".join(parts) + "."


def summary(result: Result) -> str:
    """What follows the verdict: the counts, the command's note, and the way out."""
    plan = PLAN_HINT if _has_files(result) and is_plannable(result.report) else ""
    return " ".join(filter(None, [counts(result), result.note, plan]))


def _has_files(result: Result) -> bool:
    """can-i-deploy has none: its release is fixed, and it takes no acknowledgement."""
    return bool(result.new and result.new.contracts)


def _top() -> File:
    here = File.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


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
        yield "still live", hold.why
        yield "to end that", hold.until
    if finding.blocks and can_acknowledge:
        yield "if intended", in_the_file(finding)


def in_the_file(finding: Finding) -> str:
    """How to acknowledge it where no flag can be typed."""
    return f"add `{{key: '{finding.key}', reason: WHY}}` to the list in `acknowledged.yaml`"


def clipped(code: str) -> str:
    return code if len(code) <= _LONGEST_CODE else f"{code[:_LONGEST_CODE]}…"


def reason(finding: Finding) -> str:
    """Why a finding was acknowledged, with who said so and when."""
    if not (given := finding.acknowledged):
        return ""
    who = ", ".join(filter(None, [given.by, given.at and given.at[:10]]))
    return " ".join(given.reason.split()) + (f" ({who})" if who else "")


def abbreviated(witness: Json, path: Path = ()) -> str:
    """A payload on one line. A huge one is cut short, and keeps the field at `path`."""
    text = json.dumps(witness, ensure_ascii=False)
    for members, characters in _ROOMS:
        if len(text) > _LONGEST:
            text = _within(witness, path, members, characters)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _within(value: Json, path: Path, members: int, characters: int) -> str:
    if isinstance(value, str) and len(value) > characters:
        return f'{json.dumps(value[:characters], ensure_ascii=False)[:-1]}…" ({len(value)} characters)'
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    parts = []
    for index, (step, item) in enumerate(value.items() if isinstance(value, dict) else enumerate(value)):
        on_path = path[:1] == (str(step),)
        if index < members or on_path:
            key = f"{_within(step, (), members, 60)}: " if isinstance(value, dict) else ""
            parts.append(key + _within(item, path[1:] if on_path else (), members, characters))
    if len(parts) < len(value):
        parts.append(f"… {len(value) - len(parts)} more")
    return ("{%s}" if isinstance(value, dict) else "[%s]") % ", ".join(parts)
