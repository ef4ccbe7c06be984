"""Two sets of contracts, with no history: the previous ones are both workers and payloads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from jobcompat.checks.change import Change, Party, Waiver, Waivers
from jobcompat.checks.check import check
from jobcompat.checks.planning import planner
from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.predecessors import match
from jobcompat.checks.report import Acknowledged, Report
from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.added_and_removed_jobs import ADDED, REMOVED
from jobcompat.checks.rules.dropped_readers import dropped_readers, kept_for_earlier_jobs
from jobcompat.checks.rules.queues import queues_read
from jobcompat.checks.rules.unproven import unseen_workers
from jobcompat.checks.validation import validate
from jobcompat.contracts.model import Acknowledgement, Contract, Rollout
from jobcompat.contracts.parser import check_unique
from jobcompat.errors import inside


def compare(
    previous: Sequence[Contract],
    next: Sequence[Contract],
    rollout: Rollout = "mixed",
    acknowledge: Sequence[Acknowledgement] = (),
) -> Report:
    """Raises InvalidInput, whose place starts with `previous` or `next` and the contract's index."""
    return check(_changes(previous, next, rollout, acknowledge))


def plan(
    previous: Sequence[Contract],
    next: Sequence[Contract],
    rollout: Rollout = "mixed",
    acknowledge: Sequence[Acknowledgement] = (),
) -> Plan:
    """The releases that lead from `previous` to `next`. Raises InvalidInput as `compare` does."""
    return planner.plan(list(map(_with_earlier_jobs, _changes(previous, next, rollout, acknowledge))), next)


def _with_earlier_jobs(change: Change) -> Change:
    """A plan can wait for the jobs that `READER_DROPPED` is about, so it takes them for payloads."""
    if not change.previous:
        return change
    old = change.previous.contract
    shapes = (old.reads[index] for index in kept_for_earlier_jobs(old))
    earlier = (Party("previous", structs.replace(old, input=s, reads=(), examples=()), age=0) for s in shapes)
    return replace(change, writers=(*earlier, *change.writers))


def _changes(
    previous: Sequence[Contract],
    next: Sequence[Contract],
    rollout: Rollout,
    acknowledge: Sequence[Acknowledgement],
) -> list[Change]:
    unchanged = {contract.digest for contract in previous} & {contract.digest for contract in next}
    for side, contracts in (("next", next), ("previous", previous)):
        with inside(side):
            check_unique(contracts)
        for index, contract in enumerate(contracts):
            if side == "next" or contract.digest not in unchanged:
                with inside(side, index):
                    validate(contract, is_new=side == "next" and contract.digest not in unchanged)
    waivers = {given.key: [Waiver(Acknowledged(given.reason))] for given in acknowledge}
    matched = match(previous, next)
    queues = queues_read(next)
    changes = [replace(_continued(matched.get(new.id), new, rollout, waivers), queues=queues) for new in next]
    kept = {contract.id for contract in matched.values()}
    for old in previous:
        if old.id not in kept:
            history = (Party("previous", old, age=1),)
            changes.append(Change(old.id, history=history, notices=tuple(_removed(old)), waivers=waivers))
    return changes


def _continued(old: Contract | None, contract: Contract, rollout: Rollout, waivers: Waivers) -> Change:
    new = Party("next", contract, age=2, new=True)
    change = Change(contract.id, contract, waivers=waivers, rollout=rollout)
    if old is None:
        return replace(change, writers=(new,), readers=(new,), notices=(ADDED,))
    both = Party("previous", old, age=1, lenient=rollout == "workers-first"), new
    notices = *dropped_readers(old, contract), *unseen_workers(old, contract)
    return replace(change, previous=both[0], writers=both, readers=both, history=both, notices=notices)


def _removed(old: Contract) -> Iterator[Notice]:
    if old.lacks_workers:
        return
    if not old.enqueues:
        yield from dropped_readers(old, None)
    elif not old.worker_app:
        yield REMOVED
