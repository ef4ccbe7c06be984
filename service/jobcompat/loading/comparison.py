"""The offline check and plan of two loaded releases, with the acknowledgements that count for the change."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from jobcompat.checks import offline
from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.report import Finding, Report
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Acknowledgement, Rollout
from jobcompat.loading.unread_jobs import plan_with, report_with

_SPENT = (
    "The entry for `{key}` in acknowledged.yaml does not count: the previous release had it already, so it "
    "was for an earlier change. To accept this one too, give the entry a new reason."
)


class Planned(NamedTuple):
    """`acknowledge` are those that it was made with. `warnings` say which were left out, and why."""

    plan: Plan
    acknowledge: list[Acknowledgement]
    warnings: list[str]


def compare(old: Loaded, new: Loaded, rollout: Rollout, given: Sequence[Acknowledgement]) -> Report:
    report, _, spent = _checked(old, new, rollout, given)
    jobs = (replace(job, findings=tuple(_explained(f, spent) for f in job.findings)) for job in report.jobs)
    return report_with(replace(report, jobs=tuple(jobs)), new.unread)


def plan(old: Loaded, new: Loaded, rollout: Rollout, given: Sequence[Acknowledgement]) -> Planned:
    counted, spent = [*new.acknowledgements, *given], set[str]()
    if _inherited(old, new):
        _, counted, spent = _checked(old, new, rollout, given)
    found = offline.plan(old.contracts, new.contracts, rollout, counted)
    return Planned(plan_with(found, new.unread), counted, [_SPENT.format(key=key) for key in sorted(spent)])


def _inherited(old: Loaded, new: Loaded) -> list[Acknowledgement]:
    """As in the registry, a new reason renews a key. Wrapping the old one anew does not."""
    # Two files of contracts in one folder share its acknowledgements, which are then the new one's.
    if old.acknowledged_in == new.acknowledged_in:
        return []
    earlier = {(each.key, *each.reason.split()) for each in old.acknowledgements}
    return [each for each in new.acknowledgements if (each.key, *each.reason.split()) in earlier]


def _checked(
    old: Loaded, new: Loaded, rollout: Rollout, given: Sequence[Acknowledgement]
) -> tuple[Report, list[Acknowledgement], set[str]]:
    """The report, the acknowledgements that count, and the keys that block in spite of an entry."""
    inherited = _inherited(old, new)
    counted = [*(each for each in new.acknowledgements if each not in inherited), *given]
    report = offline.compare(old.contracts, new.contracts, rollout, counted)
    keys = {each.key for each in inherited}
    met = [(job.id, f) for job in report.jobs for f in job.findings if f.key in keys and not f.acknowledged]
    # What the previous release had against itself is nothing new, and stays excused.
    jobs = {job for job, _ in met}
    before = [contract for contract in old.contracts if contract.id in jobs]
    standing = {finding.key for job in offline.compare(before, before).jobs for finding in job.findings}
    if kept := [each for each in inherited if each.key in standing]:
        counted = [*kept, *counted]
        report = offline.compare(old.contracts, new.contracts, rollout, counted)
    return report, counted, {finding.key for _, finding in met if finding.blocks} - standing


def _explained(finding: Finding, spent: set[str]) -> Finding:
    if finding.key not in spent:
        return finding
    return replace(finding, help=f"{finding.help} {_SPENT.format(key=finding.key)}".lstrip())
