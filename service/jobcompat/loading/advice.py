"""What only the side with the source can add to a report: the framework's ways, and the lines concerned."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from jobcompat.checks.guard import PUT_BACK, WITH_THE_GUARD
from jobcompat.checks.report import Finding, JobReport, Report
from jobcompat.checks.rules.rejections import MEND
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.positions import steps_of
from jobcompat.contracts.sources import Location
from jobcompat.formats.call.outline import Outline
from jobcompat.frameworks.base import PYTHON, Framework
from jobcompat.frameworks.pins import framework_of, pinning
from jobcompat.loading.release import Extracted

if TYPE_CHECKING:
    from jobcompat.extract.model import Definition, EnqueueSite, Parameter

_MOST_CALLS = 3
_KEEP_THE_ID = "Keep the id that queued jobs have, with {pin}."
_IF_THE_SAME = (
    "If this is the same task, keep the id that queued jobs have, with {pin}. If it is another, keep the old "
    "one beside it."
)
_UNCHECKED = "Nothing enforces an annotation, so the body runs with what was sent, and may fail on it."
_ADD_SELF = (
    "Mend the function: with `{option}`, its first parameter gets the task itself, and that is now `{name}`. "
    "Put `self` before it."
)
_DROP_SELF = "Mend the function: without `{option}`, nothing fills `self`. Drop it, or add `{option}`."
_NAMES_A_TASK = re.compile(r"(self|task|this|cls|^_)$")
_BY_POSITION = ("", "positional-only", "positional-or-keyword")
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
        task, before = _definition(new, job.id), _definition(old, job.id)
        findings = _with_mending(job.findings, framework, task) if task else job.findings
        return replace(job, findings=tuple(_advised(each, framework, task, before) for each in findings))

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


def _with_mending(findings: Sequence[Finding], framework: Framework, task: "Definition") -> Sequence[Finding]:
    """Where the release's own calls do not fit, the help names the slip that is the likely cause."""
    if not any(each.help == MEND and each.severity == "error" for each in findings):
        return findings
    if help := _for_self(framework, task):
        # Every argument has moved by one place, so those that still bind are misread.
        moved = ("PAYLOAD_REJECTED", "INTENT_CHANGED")
        return [replace(each, help=help) if each.code in moved else each for each in findings]
    help = _for_an_option(framework, task) or MEND
    return [replace(each, help=help) if each.help == MEND else each for each in findings]


def _for_self(framework: Framework, task: "Definition") -> str | None:
    if not framework.binding_option:
        return None
    if task.bound and not _NAMES_A_TASK.search(task.bound):
        return _ADD_SELF.format(option=framework.binding_option, name=task.bound)
    if not task.bound and task.parameters and task.parameters[0].name == "self":
        return _DROP_SELF.format(option=framework.binding_option)
    return None


def _for_an_option(framework: Framework, task: "Definition") -> str | None:
    if any(each.kind == "var-keyword" for each in task.parameters):
        return None
    passed = {name for site in task.sites for call in site.calls for name in call.kwargs}
    strays = passed.intersection(framework.options) - {each.name for each in task.parameters}
    if not strays:
        return None
    call = framework.giving_options.format(task=task.name, option=min(strays))
    return f"{MEND} If `{min(strays)}` is meant as {framework.title}'s option, write `{call}`."


def _advised(
    finding: Finding, framework: Framework, task: "Definition | None", before: "Definition | None"
) -> Finding:
    if finding.message.endswith(PUT_BACK):
        return finding
    if not framework.has_guard or (task and not task.can_be_guarded):
        finding = replace(finding, help=finding.help.removesuffix(f" {WITH_THE_GUARD}"))
    if task and task.opening:
        # A contract has only the parameters that a job fills.
        help = finding.help.replace(f"`def {task.name}(", f"`{task.opening}").replace(", )`", ")`")
        finding = replace(finding, help=help)
    said = [finding.message]
    if finding.previous_id is not UNSET:
        pin = pinning(framework, finding.previous_id)
        is_moved = task is not None and task.name == finding.previous_id.rpartition(".")[2]
        finding = replace(finding, help=(_KEEP_THE_ID if is_moved else _IF_THE_SAME).format(pin=pin))
    if finding.code == "PAYLOAD_REJECTED":
        # Both functions may be meant: the old one gets the new jobs.
        fails = task is None or any(_is_enforced(finding, each) for each in (task, before) if each)
        said.append(_UNCHECKED if framework.language is PYTHON and not fails else framework.on_error)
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


def _is_enforced(finding: Finding, task: "Definition") -> bool:
    """Whether the job is sure to fail: in binding its arguments, in the framework's check, or in the body."""
    steps = list(map(str, steps_of(finding.path or "")))
    # Of several parts, the finding has only the first one's place.
    if finding.keyword in (UNSET, "parameters") or len(steps) < 2 or finding.parts:
        return True
    _, argument, *within = steps
    if not within and finding.keyword in ("additionalProperties", "required"):
        return True
    if not (parameter := _taking(task, argument)):
        return bool(task.validated)
    # A pickle cannot be loaded with a value that its enum lacks.
    if parameter.name in task.validated or (finding.keyword == "enum" and task.pickled):
        return True
    outer = uses = Outline.of(parameter.uses)
    for step in within:
        outer, uses = uses, uses.child(int(step) if step.isdecimal() else step)
    match finding.keyword:
        case "required":
            return within[-1] in outer.required
        case "additionalProperties":
            return outer.is_closed
    return bool(uses.outermost)


def _taking(task: "Definition", argument: str) -> "Parameter | None":
    """The parameter that gets the argument of this position or name."""
    if argument.isdecimal():
        positional = [each for each in task.parameters if each.kind in _BY_POSITION]
        return positional[int(argument)] if int(argument) < len(positional) else None
    return next((each for each in task.parameters if each.name == argument), None)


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
