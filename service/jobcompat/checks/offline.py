"""Two sets of contracts: the previous ones are both workers and payloads. Git may add earlier payloads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import starmap

from msgspec import structs

from jobcompat.checks.callers import ends_with_its_source, has_lost_its_callers
from jobcompat.checks.change import Change, Party, Waiver, Waivers
from jobcompat.checks.check import check
from jobcompat.checks.classes import with_classes
from jobcompat.checks.functions import any_function, index_in, jobs_in, with_functions
from jobcompat.checks.guard import are_guarded
from jobcompat.checks.history.commits import Past, lacks_a_caller
from jobcompat.checks.named_jobs import split_like
from jobcompat.checks.planning import planner
from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.planning.search import errors_of
from jobcompat.checks.predecessors import match
from jobcompat.checks.report import Acknowledged, Report
from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.added_and_removed_jobs import ADDED, removed_for
from jobcompat.checks.rules.deploy_order import waits_for
from jobcompat.checks.rules.dropped_readers import dropped_readers, kept_for_earlier_jobs
from jobcompat.checks.rules.queues import left_behind, newly_unlisted, queues_read, waits_for_new_workers
from jobcompat.checks.rules.ready_workers import too_early
from jobcompat.checks.rules.unproven import unreadable_commit, unseen_workers
from jobcompat.checks.validation import validate
from jobcompat.contracts.model import Acknowledgement, Contract, Rollout
from jobcompat.contracts.parser import check_unique
from jobcompat.errors import inside


def compare(
    previous: Sequence[Contract],
    next: Sequence[Contract],
    rollout: Rollout = "mixed",
    acknowledge: Sequence[Acknowledgement] = (),
    past: Past | None = None,
) -> Report:
    """Raises InvalidInput, whose place starts with `previous` or `next` and the contract's index."""
    comparison = _comparison(previous, next, rollout, acknowledge, past)
    return check(map(comparison.with_the_order, comparison.changes()))


def plan(
    previous: Sequence[Contract],
    next: Sequence[Contract],
    rollout: Rollout = "mixed",
    acknowledge: Sequence[Acknowledgement] = (),
    past: Past | None = None,
    pinner: planner.Pinner | None = None,
) -> Plan:
    """The releases that lead from `previous` to `next`. Raises InvalidInput as `compare` does."""
    comparison = _comparison(previous, next, rollout, acknowledge, past)
    return planner.plan(list(map(comparison.with_earlier_jobs, comparison.changes())), next, pinner)


@dataclass(frozen=True)
class _Comparison:
    previous: Sequence[Contract]
    next: Sequence[Contract]
    rollout: Rollout
    waivers: Waivers
    past: Past | None
    indexes: tuple[Contract | None, Contract | None]  # Each side's contract named `*`.

    def changes(self) -> list[Change]:
        ids, queues = {contract.id for contract in self.next}, queues_read(self.next)
        # A job that may simply go is not taken for a renamed one.
        matched = match((old for old in self.previous if old.id in ids or self._is_needed(old)), self.next)
        changes = [replace(self._continued(matched.get(new.id), new), queues=queues) for new in self.next]
        kept = {contract.id for contract in matched.values()}
        changes += (self._removed(old) for old in self.previous if old.id not in kept)
        changes = [with_classes(change, self.indexes[:1], self.indexes[1]) for change in changes]
        unchanged = [each for each in changes if each.previous and each.previous.contract == each.submitted]
        return [self._with_queues(change, queues, unchanged) for change in changes]

    def _with_queues(self, change: Change, queues: frozenset[str], unchanged: list[Change]) -> Change:
        others = (writer for each in unchanged for writer in each.writers if not writer.new)
        notices = left_behind(change.previous, queues, others) if change.previous else ()
        unlisted = newly_unlisted(change, self.previous) if self.previous else ()
        return replace(change, notices=(*change.notices, *notices, *unlisted))

    def with_the_order(self, change: Change) -> Change:
        """With the commit of the last day, if any, without which the change would be refused."""
        if not self.past or not change.previous or not (lately := self.past.lately(change.id)):
            return change
        old, new, alone = change.previous.contract, change.submitted, replace(self, past=None)

        def errors(earlier: Contract | None, later: Contract | None) -> set[str]:
            if later:
                step = replace(alone._continued(earlier, later), queues=change.queues)
            else:
                step = alone._removed(earlier) if earlier else Change(change.id)
            return {finding.key for finding in errors_of(step)}

        # What the previous release itself breaks has been accepted.
        needed = (each for each in lately if errors(each.contract, new) - errors(each.contract, old))
        if errors_of(change) or not (first := next(needed, None)):
            return change
        return replace(change, notices=(*change.notices, waits_for(first.successor)))

    def with_earlier_jobs(self, change: Change) -> Change:
        """A plan can wait for the jobs that `READER_DROPPED` is about, so it takes them for payloads."""
        if not (change.previous and change.submitted) or self._is_settled(old := change.previous.contract):
            return change
        shapes = (old.reads[index] for index in kept_for_earlier_jobs(old))
        earlier = (
            Party("previous", structs.replace(old, input=s, reads=(), examples=()), age=0) for s in shapes
        )
        return replace(change, writers=(*earlier, *change.writers))

    def _continued(self, old: Contract | None, contract: Contract) -> Change:
        new = Party("next", contract, age=2, new=True)
        change = Change(
            contract.id, contract, None, (new,), (new,), waivers=self.waivers, rollout=self.rollout
        )
        is_unknown = old is None or (old.lacks_workers and not old.is_sent)
        too_soon = (
            tuple(self._too_early(contract)) if is_unknown and (self.previous or self.indexes[0]) else ()
        )
        if old is None:
            return replace(change, notices=(ADDED, *too_soon), strangers=("previous",) if too_soon else ())
        previous = Party("previous", old, age=1, lenient=self.rollout == "workers-first")
        payloads = self._payloads(previous)
        dropped = () if self._is_settled(old) else dropped_readers(old, contract)
        return replace(
            change,
            previous=previous,
            writers=(*payloads, new),
            readers=(previous, new),
            history=(*(party for party in payloads if party is not previous), previous, new),
            notices=(*too_soon, *dropped, *self._unreadable(old), *unseen_workers(old, contract)),
        )

    def _too_early(self, new: Contract) -> Iterator[Notice]:
        workers = self.previous or any_function(self.indexes[0])
        is_queued = new.only_named_queues and waits_for_new_workers(new, self.previous)
        return too_early(new, is_queued or self.rollout == "workers-first", are_guarded(new, workers))

    def _removed(self, old: Contract) -> Change:
        previous = Party("previous", old, age=1)
        lost = tuple(p for p in self._payloads(previous) if p.contract.enqueues and p.contract.is_run_here)
        notices = [*removed_for(lost), *self._unreadable(old)]
        if not (old.lacks_workers or old.enqueues or lost or self._is_settled(old)):
            notices += dropped_readers(old, None)
        return Change(
            old.id,
            previous=previous,
            writers=lost,
            history=(previous,),
            notices=tuple(notices),
            waivers=self.waivers,
            strangers=("next",),
        )

    def _payloads(self, previous: Party) -> list[Party]:
        if not self.past:
            return [previous]
        old = previous.contract
        is_over = old.id in self.past.settled and has_lost_its_callers(old, self.past.contracts(old.id))
        return [*self.past.payloads(old.id), *([] if is_over else [previous])]

    def _unreadable(self, old: Contract) -> Iterator[Notice]:
        if self.past and old.id in self.past.settled:
            yield from starmap(unreadable_commit, self.past.unreadable.items())

    def _is_settled(self, old: Contract) -> bool:
        """Whether it is known which jobs from before the previous release may be queued."""
        if old.callers == "inline":
            return True
        past = self.past
        return bool(past and old.id in past.settled and not lacks_a_caller(old, past.contracts(old.id)))

    def _is_needed(self, old: Contract) -> bool:
        payloads = (party.contract for party in self._payloads(Party("previous", old, age=1)))
        return not all(each.callers == "inline" or ends_with_its_source(each) for each in payloads)


def _comparison(
    previous: Sequence[Contract],
    next: Sequence[Contract],
    rollout: Rollout,
    acknowledge: Sequence[Acknowledgement],
    past: Past | None,
) -> _Comparison:
    unchanged = {contract.digest for contract in previous} & {contract.digest for contract in next}
    for side, contracts in (("next", next), ("previous", previous)):
        with inside(side):
            check_unique(contracts)
        for index, contract in enumerate(contracts):
            if side == "next" or contract.digest not in unchanged:
                with inside(side, index):
                    validate(contract, is_new=side == "next" and contract.digest not in unchanged)
    lately = [party.contract for party in past.all_payloads()] if past else []
    wanted = [*jobs_in(previous), *jobs_in(next), *reversed(lately)]
    indexes = index_in(previous), index_in(next)
    previous, next = with_functions(previous, wanted), with_functions(next, wanted)
    previous, next = split_like(previous, next, past), split_like(next, previous, None)
    waivers = {given.key: [Waiver(Acknowledged(given.reason))] for given in acknowledge}
    return _Comparison(previous, next, rollout, waivers, past, indexes)
