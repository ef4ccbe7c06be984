"""The report for people: each finding with its way out, the matrix of each changed job, and a summary."""

import os
from collections.abc import Iterable, Iterator, Sequence

from click import style
from msgspec import UNSET, structs

from jobcompat.checks.catalogue import is_plannable
from jobcompat.checks.history.reasons import holds_of
from jobcompat.checks.report import Finding, JobReport, Phase, Report, StillCounts
from jobcompat.cli.output import Result, details
from jobcompat.cli.terminal import counted, escaped, paragraph
from jobcompat.contracts.positions import steps_of
from jobcompat.contracts.sources import Location
from jobcompat.contracts.unread import UnreadJob
from jobcompat.loading.advice import Excerpt
from jobcompat.loading.unread_jobs import sentences

_COLOURS = {
    **dict.fromkeys(["error", "incompatible"], "red"),
    **dict.fromkeys(["warning", "unproven"], "yellow"),
    **dict.fromkeys(["acknowledged", "info"], "blue"),
    "compatible": "green",
}
# A git hook takes no flag.
_SET_FOR_HOOKS = ("JOBCOMPAT_HOOK", "PRE_COMMIT", "GIT_INDEX_FILE", "GIT_EXEC_PATH")
_MEETINGS = {
    "before": ("queued", "old"),
    "mixed": ("queued and new", "old and new"),
    "delayed": ("queued and new", "new"),
    "rollback": ("queued and new", "old"),
    "replay": ("queued and new", "new"),
}


def render(result: Result) -> str:
    # A first registration adds every job, and that is one piece of news.
    added = [job for job in result.report.jobs if _is_only_added(job)]
    together = {job.id for job in added} if len(added) > 1 else set()
    blocks = [_added(result, added)] if together else []
    for job in result.report.jobs:
        if job.id not in together:
            blocks += (_finding(result, job, finding) for finding in job.findings)
            if details.has_rollout(result, job):
                blocks.append(_matrix(result, job))
    if result.report.unread:
        blocks.append(not_checked(result.report.unread))
    return _joined([*blocks, _summary(result)])


def not_checked(unread: Sequence[UnreadJob]) -> Iterator[str]:
    yield style("not checked", fg="yellow", bold=True)
    yield from map(paragraph, sentences(unread))
    yield paragraph(details.UNREAD_HELP, "help")


def gate(report: Report, sentence: str) -> str:
    """Yes or no first. Then for each job its findings, and once what holds them up."""
    word, colour = ("yes:", "green") if report.verdict == "compatible" else ("no:", "red")
    blocks: list[Iterable[str]] = [[f"{style(word, fg=colour, bold=True)} {escaped(sentence)}"]]
    for job in report.jobs:
        blocks += (described(job.id, structs.replace(finding, phases=())) for finding in job.findings)
        if counts := [count for finding in job.findings if finding.blocks for count in finding.still_counts]:
            blocks.append([style(escaped(job.id), bold=True), *still_counts(counts)])
    return _joined(blocks)


def _joined(blocks: Iterable[Iterable[str]]) -> str:
    return "\n\n".join(map("\n".join, blocks))


def heading(severity: str, code: str) -> str:
    return style(f"{severity}[{escaped(code)}]", fg=_COLOURS[severity], bold=True)


def still_counts(counts: Iterable[StillCounts]) -> Iterator[str]:
    for hold in holds_of(counts):
        yield paragraph(hold.why, "still live")
        yield paragraph(hold.until, "to end that", indent=4)


def _finding(result: Result, job: JobReport, finding: Finding) -> Iterator[str]:
    yield from described(job.id, finding, result.locate(job.id, finding), result.excerpts(job.id, finding))
    if not finding.acknowledged:
        yield from still_counts(finding.still_counts)
    if finding.blocks:
        flags = f"add `--acknowledge {finding.key} --reason WHY`"
        in_hook = any(name in os.environ for name in _SET_FOR_HOOKS)
        yield paragraph(
            f"{details.in_the_file(finding)}, in the checked folder" if in_hook else flags, "if intended"
        )


def described(
    job: str, finding: Finding, location: Location | None = None, excerpts: Sequence[Excerpt] = ()
) -> Iterator[str]:
    at = f", at {escaped(finding.path)}" if finding.path and not excerpts else ""
    yield f"{heading(details.standing(finding), finding.code)} {style(escaped(job), bold=True)}{at}"
    if location and location not in (excerpt.location for excerpt in excerpts):
        yield f"  {style('-->', fg='cyan')} {escaped(str(location))}"
    for line, code in excerpts:
        yield f"  {style('-->', fg='cyan')} {escaped(str(line))}"
        yield f"  {style(f'{line.line:>5} |', fg='cyan')} {escaped(details.clipped(code))}"
    yield paragraph(finding.message)
    if finding.witness is not UNSET:
        example = details.abbreviated(finding.witness, steps_of(finding.path or ""))
        yield f"  {style('example:', fg='cyan')} {escaped(example)}"
    if finding.phases:
        yield paragraph(", ".join(finding.phases), "phases")
    if finding.acknowledged:
        yield paragraph(details.reason(finding), "reason")
    elif finding.help:
        yield paragraph(finding.help, "help")


def _is_only_added(job: JobReport) -> bool:
    return [(f.code, details.standing(f)) for f in job.findings] == [("JOB_ADDED", "warning")]


def _added(result: Result, jobs: list[JobReport]) -> Iterator[str]:
    yield f"{heading('warning', 'JOB_ADDED')} {style(counted(len(jobs), 'task'), bold=True)}"
    for job in jobs:
        yield f"  {style('-->', fg='cyan')} " + escaped(f"{result.locate(job.id, job.findings[0])} {job.id}")
    yield paragraph("These tasks are new: old workers do not know them.")
    yield paragraph("Have their workers running before anything enqueues them.", "help")


def _matrix(result: Result, job: JobReport) -> Iterator[str]:
    version = f", version {result.versions[job.id]}" if job.id in result.versions else ""
    yield f"{style(escaped(job.id), bold=True)}{version}: {style(job.verdict, fg=_COLOURS[job.verdict])}"
    yield style(_row("phase", "jobs", "workers", "pairs"), dim=True)
    for phase in job.phases:
        yield _row(phase.phase, *_MEETINGS[phase.phase], _tally(phase))


def _row(phase: str, jobs: str, workers: str, pairs: str) -> str:
    return f"  {phase:<10}{jobs:<16}{workers:<13}{pairs}"


def _tally(phase: Phase) -> str:
    if phase.incompatible:
        return style(f"{phase.incompatible} of {phase.reachable} not safe", fg="red")
    return style(f"{phase.reachable} safe", fg="green") if phase.reachable else style("none", dim=True)


def _summary(result: Result) -> Iterator[str]:
    report = result.report
    if is_plannable(report):
        yield paragraph(details.PLAN_HINT, "way out", indent=0)
    verdict = style(f"{report.verdict}:", fg=_COLOURS[report.verdict], bold=True)
    yield f"{verdict} {details.counts(result)} {escaped(result.note)}".rstrip()
