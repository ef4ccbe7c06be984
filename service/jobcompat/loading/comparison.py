"""The offline check and plan of two loaded releases, with the acknowledgements that count for the change."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from jobcompat.checks import offline
from jobcompat.checks.history.commits import Past
from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.report import Finding, Report
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Acknowledgement, Contract, Rollout
from jobcompat.frameworks.pins import pin_for
from jobcompat.loading.advice import advised
from jobcompat.loading.policy import Policy
from jobcompat.loading.previous import Previous
from jobcompat.loading.release import Extracted
from jobcompat.loading.unread_jobs import plan_with

if TYPE_CHECKING:
    from jobcompat.loading.rehearsal import Start
    from jobcompat.loading.source_plan import Patches

_SPENT = (
    "The entry for `{key}` in acknowledged.yaml does not apply: the previous release had it already, so it "
    "was for an earlier change. To accept this one too, give the entry a new reason."
)


class Planned(NamedTuple):
    """`acknowledge` are those that it was made with. `warnings` say which were left out, and why."""

    plan: Plan
    acknowledge: list[Acknowledgement]
    warnings: list[str]
    patches: "Patches | None"


def compare(
    previous: Previous,
    new: Loaded,
    policy: Policy,
    given: Sequence[Acknowledgement],
    past: Past | None = None,
) -> Report:
    """Without a `past`, git is asked for it where `previous` is from there."""
    past = past or _past(previous, new, policy)
    report, _, spent = _checked(previous.loaded, new, policy.rollout, given, past)
    report = advised(report, new, previous.loaded)
    jobs = (replace(job, findings=tuple(_explained(f, spent) for f in job.findings)) for job in report.jobs)
    return replace(report, jobs=tuple(jobs))


def plan(previous: Previous, new: Loaded, policy: Policy, given: Sequence[Acknowledgement]) -> Planned:
    old, past = previous.loaded, _past(previous, new, policy)
    counted, spent = [*new.acknowledgements, *given], set[str]()
    if _inherited(old, new):
        _, counted, spent = _checked(old, new, policy.rollout, given, past)

    def from_contracts() -> Plan:
        return offline.plan(old.contracts, new.contracts, policy.rollout, counted, past, pin_for)

    if isinstance(new, Extracted):
        from jobcompat.loading.source_plan import plan_source

        found, patches = plan_source(_start(previous, policy, counted, past), new, from_contracts)
    else:
        found, patches = from_contracts(), None
    warnings = [_SPENT.format(key=key) for key in sorted(spent)]
    return Planned(plan_with(found, new.unread), counted, warnings, patches)


def _start(
    previous: Previous, policy: Policy, counted: Sequence[Acknowledgement], past: Past | None
) -> "Start":
    from jobcompat.loading.rehearsal import Start

    old = previous.loaded

    def check(contracts: Sequence[Contract]) -> Report:
        # Git was asked about each job that the wanted release changes or lacks. No step edits another.
        return offline.compare(old.contracts, contracts, policy.rollout, counted, past)

    source = old if isinstance(old, Extracted) else None
    return Start(
        old.contracts, check, source, past.contracts if past else lambda _: [], policy.rollout, counted
    )


def _past(previous: Previous, new: Loaded, policy: Policy) -> Past | None:
    if previous.branch is None:
        return None
    from jobcompat.loading.past import look_back

    return look_back(previous.branch, previous.loaded, new.contracts, policy.retention, datetime.now(UTC))


def _inherited(old: Loaded, new: Loaded) -> list[Acknowledgement]:
    """As in the registry, a new reason renews a key. Wrapping the old one anew does not."""
    # Two files of contracts in one folder share its acknowledgements, which are then the new one's.
    if old.acknowledged_in == new.acknowledged_in:
        return []
    earlier = {(each.key, *each.reason.split()) for each in old.acknowledgements}
    return [each for each in new.acknowledgements if (each.key, *each.reason.split()) in earlier]


def _checked(
    old: Loaded, new: Loaded, rollout: Rollout, given: Sequence[Acknowledgement], past: Past | None
) -> tuple[Report, list[Acknowledgement], set[str]]:
    """The report, the acknowledgements that count, and the keys that block in spite of an entry."""
    inherited = _inherited(old, new)
    counted = [*(each for each in new.acknowledgements if each not in inherited), *given]
    report = offline.compare(old.contracts, new.contracts, rollout, counted, past)
    keys = {each.key for each in inherited}
    met = [(job.id, f) for job in report.jobs for f in job.findings if f.key in keys and not f.acknowledged]
    # What the previous release had against itself is nothing new, and stays excused.
    jobs = {job for job, _ in met}
    before = [contract for contract in old.contracts if contract.id in jobs]
    standing = {finding.key for job in offline.compare(before, before).jobs for finding in job.findings}
    if kept := [each for each in inherited if each.key in standing]:
        counted = [*kept, *counted]
        report = offline.compare(old.contracts, new.contracts, rollout, counted, past)
    return report, counted, {finding.key for _, finding in met if finding.blocks} - standing


def _explained(finding: Finding, spent: set[str]) -> Finding:
    if finding.key not in spent:
        return finding
    return replace(finding, help=f"{finding.help} {_SPENT.format(key=finding.key)}".lstrip())
