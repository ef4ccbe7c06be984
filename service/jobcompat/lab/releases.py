"""Of two releases that were checked, one job as a scenario."""

from collections.abc import Sequence

from jobcompat.checks.change import Party
from jobcompat.checks.functions import jobs_in, with_functions
from jobcompat.checks.named_jobs import split_like
from jobcompat.checks.report import JobReport
from jobcompat.contracts.model import Contract
from jobcompat.errors import InvalidInput
from jobcompat.lab.scenarios import Checked, Choice, Scenario


def scenario_of(
    previous: Sequence[Contract], next: Sequence[Contract], checked: Checked, id: str | None
) -> Scenario:
    """The job `id`, or if there is none, the one that most needs a look. Raises InvalidInput."""
    if not checked.report.jobs:
        raise InvalidInput("neither release has a task")
    job = max(checked.report.jobs, key=lambda job: (job.id == id, _urgency(job)))
    old_id = max((finding.previous_id or "" for finding in job.findings), default="") or job.id
    # The report's jobs are those that the check makes of the contracts.
    wanted = [*jobs_in(previous), *jobs_in(next)]
    previous, next = with_functions(previous, wanted), with_functions(next, wanted)
    both = (
        Party("previous", _contract(split_like(previous, next, None), old_id), age=1),
        Party("next", _contract(split_like(next, previous, None), job.id), age=2),
    )
    return Scenario(job.id, both, both, Choice("previous", "next", "previous", "next"), checked=checked)


def _urgency(job: JobReport) -> tuple[bool, bool, bool]:
    warns = any(finding.severity == "warning" for finding in job.findings)
    return job.verdict != "compatible", warns, bool(job.findings)


def _contract(release: Sequence[Contract], id: str) -> Contract:
    """A release that lacks the job still has workers, which do not know it."""
    return next((each for each in release if each.id == id), Contract(id, worker="none"))
