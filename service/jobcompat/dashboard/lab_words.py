"""The lab's sentences, which its page and its worksheet share. Backticks mark code."""

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from jobcompat.checks.report import Finding, JobReport, Report
from jobcompat.dashboard.filters import counted, markdown, version
from jobcompat.lab.run import Sent, Worksheet
from jobcompat.lab.trials import Trial
from jobcompat.values import same, show

LIMITS: Final = (
    "The verdict is that of `jobcompat check` on the two releases alone. In your repository or in a "
    "registry, earlier versions, the app's other tasks, its rollout setting and acknowledgements can "
    "change it.",
    "The verdict is for every payload. The phases and the pairs follow just one job, which can get through "
    "where the change is refused.",
    "Only contracts are judged. Your workers' code is never run.",
    "Any job may reach any worker, unless routing is pinned. A job is read by the first schema that fits it.",
    "A phase is about pairs of a payload and a reader. It says nothing of how many jobs there are, or how "
    "likely a failure is.",
    "Ordering, duplicate deliveries and side effects are beyond what a contract says.",
)
NOT_A_REGISTRATION: Final = (
    "A registration can answer otherwise: it knows which versions may still run or be queued, and what has "
    "been acknowledged."
)
_SEVERITIES: Final = ("error", "warning", "info")


class Headline(NamedTuple):
    """`state` is a key of `STATES` in parts.html."""

    state: str
    lead: str
    rest: str


def findings(report: Report) -> list[tuple[JobReport, Finding]]:
    """The gravest first."""
    found = ((job, finding) for job in report.jobs for finding in job.findings)
    return sorted(found, key=lambda each: _SEVERITIES.index(each[1].severity))


def verdict(report: Report) -> Headline:
    severities = [finding.severity for _, finding in findings(report)]
    errors, warnings = severities.count("error"), severities.count("warning")
    tally = " and ".join(counted(n, noun) for n, noun in ((errors, "error"), (warnings, "warning")) if n)
    if report.verdict == "compatible":
        lead = f"Compatible, with {tally}." if warnings else "Compatible."
        return Headline(
            "warning" if warnings else "compatible", lead, "`jobcompat check` passes this change."
        )
    refusal = f"`jobcompat check` refuses this change, with {tally}."
    if report.verdict == "unproven":
        return Headline("unproven", "Unproven.", f"{refusal} It has no proof either way.")
    return Headline("incompatible", "Incompatible.", refusal)


def releases(sheet: Worksheet) -> str:
    """What the verdict is on, where payloads and readers were chosen."""
    choice = sheet.choice
    sides = (choice.queued, choice.previous_reader), (choice.new, choice.new_reader)
    previous, next = (_release(writer or "", reader or "") for writer, reader in sides)
    return f"From {previous} to {next}."


def _release(writer: str, reader: str) -> str:
    if writer == reader:
        return version(writer)
    workers = f"the {reader}" if reader.endswith(" reader") else f"the workers of {version(reader)}"
    return f"a release that sends {version(writer)} and has {workers}"


def journey(sheet: Worksheet) -> Headline:
    """What becomes of the one job. It never says "safe": that is for the verdict."""
    (job,) = (job for job in sheet.report.jobs if job.id == sheet.job)
    is_refused = job.verdict != "compatible"
    broken = sum(bool(phase.incompatible) for phase in sheet.phases)
    if not any(phase.reachable for phase in sheet.phases):
        why = "these workers have no schema here, or never get these jobs"
        why = why if sheet.sent else "neither contract has an `input` with a schema"
        return Headline("info", "There is no job to follow:", f"{why}.")
    if broken:
        lead = f"This job {'fails' if _is_sure(sheet) else 'may fail'} in {broken} of 5 phases."
        return (
            Headline("error", lead, "") if is_refused else Headline("warning", lead, _let_through(sheet, job))
        )
    lead = "This one job gets through,"
    if any(phase.others_fail for phase in sheet.phases):
        return Headline("warning", lead, "but other jobs with the same schemas may not.")
    if sheet.report.verdict != "compatible":
        return Headline("info", lead, f"but the change is refused, for {_cause(job)}.")
    return Headline("accepted", "This job is read in every phase.", "")


def _cause(job: JobReport) -> str:
    return "another task" if job.verdict == "compatible" else "the reasons above"


def _is_sure(sheet: Worksheet) -> bool:
    return not any(trial.outcome == "unproven" for row in sheet.trials for trial in row)


def _let_through(sheet: Worksheet, job: JobReport) -> str:
    """Why the check does not refuse the change for a job that fails."""
    chosen = (sent for sent in sheet.sent if sent.label in (sheet.choice.queued, sheet.choice.new))
    if loss := next((loss for sent in chosen for loss in losses(sheet, sent)), None):
        return f"{loss} The verdict is only about jobs that producers can send."
    if any(finding.severity == "warning" for finding in job.findings):
        return "The check does not refuse the change for that: see its warnings above."
    return "The check does not hold that against this change."


def losses(sheet: Worksheet, sent: Sent) -> Iterator[str]:
    """What the payload cannot say of the intent."""
    name = {"previous": "The queued payload", "next": "The new payload"}.get(sent.label) or version(
        sent.label
    )
    for fact in sent.lost:
        wanted = show(sheet.choice.intent[fact])
        if fact in sent.fixed:
            always = show(sent.fixed[fact])
            yield f"{name} has no room for `{fact}`: it always means {always}, never {wanted}."
        else:
            yield f"{name} cannot have {wanted} as `{fact}`: its schema does not allow that."


def kept(sent: Sent) -> Iterator[str]:
    for fact in sent.kept:
        yield (
            f"The lab finds no such payload with the intended `{fact}`, so this job keeps its own value. "
            "To try yours, give the contract an example that has it."
        )


def reasons(sheet: Worksheet, sent: Sent, trial: Trial) -> list[str]:
    """Why the job fails on this reader, and then why any other may."""
    if not (trial.fails or trial.others_fail):
        return []
    said = list(losses(sheet, sent))
    for fact, value in trial.read.items():
        if fact in trial.intended and not same(value, meant := trial.intended[fact]):
            said.append(f"The producer means {show(meant)} as `{fact}`, and the workers read {show(value)}.")
    if trial.objection:
        said.append(ended(f"The workers reject this job: {trial.objection}"))
    # The engine takes every label for the number of a version.
    of = " of version " if trial.overall.reader[-1].isdecimal() else " of "
    said += (finding.message.replace(" of version ", of) for finding in trial.overall.findings)
    return said or ["The cause is not in the payload: see the findings under the verdict."]


def ended(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def payload_name(label: str) -> str:
    return {"previous": "Queued payload", "next": "New payload"}.get(label) or version(label)


def reader_name(label: str) -> str:
    return {"previous": "Previous workers", "next": "New workers"}.get(label) or version(label)


def as_markdown(text: str) -> str:
    """Code stays code, unless it could end a table's cell or be taken for markup. All else stays text."""
    written = []
    for index, part in enumerate(re.split(r"`([^`]+)`", " ".join(text.split()))):
        is_code = index % 2 and not re.search(r"[|<\\]|\]\(", part)
        written.append(f"`{part}`" if is_code else " ".join(map(markdown, part.split(" "))))
    return "".join(written)
