"""What only the side with the source can add to a report: the framework's ways, and the lines concerned."""

import re
from typing import TYPE_CHECKING, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from jobcompat.checks.guard import PUT_BACK, WITH_THE_GUARD
from jobcompat.checks.report import Finding, JobReport, Report
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.sources import Location
from jobcompat.frameworks.base import Framework
from jobcompat.frameworks.pins import framework_of, pinning
from jobcompat.loading.release import Extracted

if TYPE_CHECKING:
    from jobcompat.extract.model import Definition, EnqueueSite

_MOST_CALLS = 3
_KEEP_THE_ID = "Keep the id that queued jobs have, with {pin}."
_IF_THE_SAME = (
    "If this is the same task, keep the id that queued jobs have, with {pin}. If it is another, keep the old "
    "one beside it."
)
_UNCHECKED = "Nothing enforces an annotation, so the body gets that value, and may fail on it."
_FROM_A_TASK = (
    "A task makes this call, so new workers send it as soon as they start: that is safe only if the old ones "
    "have stopped by then."
)


class Excerpt(NamedTuple):
    location: Location
    code: str


def advised(report: Report, new: Loaded, old: Loaded | None = None) -> Report:
    contracts = {job.id: job for job in (*(old.contracts if old else ()), *new.contracts)}

    def job_with_advice(job: JobReport) -> JobReport:
        framework = framework_of(contracts[job.id]) if job.id in contracts else None
        if framework is None:
            return job
        return replace(
            job, findings=tuple(_advised(each, framework, _definition(new, job.id)) for each in job.findings)
        )

    return replace(report, jobs=tuple(map(job_with_advice, report.jobs)), unread=new.unread or UNSET)


def caveats(release: Loaded) -> list[str]:
    """What a verdict leaves out, for the frameworks that the release uses."""
    frameworks = filter(None, map(framework_of, release.contracts))
    return sorted({framework.caveat for framework in frameworks if framework.caveat})


def excerpts(job: str, finding: Finding, new: Loaded | None, old: Loaded | None) -> list[Excerpt]:
    """The task's own line, and then the calls that the finding is about."""
    now, before = _definition(new, job), _definition(old, finding.previous_id or job)
    if not (task := now or before):
        return []
    calls: list[EnqueueSite] = []
    if finding.severity != "info" and finding.code != "JOB_ADDED":
        has_new_jobs = not finding.phases or "rollback" in finding.phases
        queued = _like_the_witness(before, finding)
        if has_new_jobs:
            calls = _like_the_witness(task, finding) or [*task.sites[:1], *queued]
        else:
            calls = queued or _like_the_witness(task, finding) or task.sites
    lines = [Excerpt(task.location, task.header), *(Excerpt(call.location, call.code) for call in calls)]
    return list({line.location: line for line in lines}.values())[: 1 + _MOST_CALLS]


def _advised(finding: Finding, framework: Framework, task: "Definition | None") -> Finding:
    if finding.message.endswith(PUT_BACK):
        return finding
    if not framework.has_guard or (task and not task.can_be_guarded):
        finding = replace(finding, help=finding.help.removesuffix(f" {WITH_THE_GUARD}"))
    said = [finding.message]
    if finding.previous_id is not UNSET:
        pin = pinning(framework, finding.previous_id)
        is_moved = task is not None and task.name == finding.previous_id.rpartition(".")[2]
        finding = replace(finding, help=(_KEEP_THE_ID if is_moved else _IF_THE_SAME).format(pin=pin))
    if finding.code == "PAYLOAD_REJECTED":
        said.append(_UNCHECKED if _is_only_annotated(finding, task) else framework.on_error)
    elif finding.previous_id or (
        finding.code in ("JOB_REMOVED", "NO_WORKER_READY") and finding.severity == "error"
    ):
        said.append(framework.on_unknown_id)
    is_excused = finding.severity == "warning" and finding.code in ("PAYLOAD_REJECTED", "NO_WORKER_READY")
    if is_excused and any(site.is_in_a_task for site in _like_the_witness(task, finding)):
        said.append(_FROM_A_TASK)
    message, help = (_in_words_of(framework, text) for text in (" ".join(said), finding.help))
    return replace(finding, message=message, help=help)


def _in_words_of(framework: Framework, text: str) -> str:
    """What is quoted is the app's own, and stays."""
    phrases = dict(framework.language.phrases)
    whole = (rf"(?<!\w){re.escape(phrase)}(?!\w)" for phrase in phrases)
    return re.sub("|".join([*whole, '`[^`]*`|"[^"]*"']), lambda found: phrases.get(found[0], found[0]), text)


def _is_only_annotated(finding: Finding, task: "Definition | None") -> bool:
    if task is None or task.validated or any("properties" in (each.uses or ()) for each in task.parameters):
        return False
    return finding.keyword not in (UNSET, "parameters", "additionalProperties", "required")


def _definition(release: Loaded | None, job: str) -> "Definition | None":
    return release.extraction.definitions.get(job) if isinstance(release, Extracted) else None


def _like_the_witness(task: "Definition | None", finding: Finding) -> list["EnqueueSite"]:
    sites, witness = task.sites if task else [], finding.witness
    if not isinstance(witness, dict) or witness.keys() != {"args", "kwargs"}:
        return sites
    form = len(witness["args"]), witness["kwargs"].keys()
    return [
        site for site in sites if any((len(call.args), call.kwargs.keys()) == form for call in site.calls)
    ]
