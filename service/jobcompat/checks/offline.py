"""Two sets of contracts, with no history: the previous ones are both workers and payloads."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from jobcompat.checks.attempts import may_attempt
from jobcompat.checks.change import Change, Notice, Party, Waiver, Waivers
from jobcompat.checks.check import check
from jobcompat.checks.compiled_shape import compile_shape
from jobcompat.checks.identity import ADDED, REMOVED
from jobcompat.checks.judge import Question, judge
from jobcompat.checks.pairs.first_fit import landings
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.planning import planner
from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.predecessors import match
from jobcompat.checks.report import Acknowledged, Report
from jobcompat.checks.validation import validate
from jobcompat.contracts.model import Acknowledgement, Contract, Rollout
from jobcompat.contracts.parser import check_unique
from jobcompat.errors import inside
from jobcompat.formats.solver.budget import Undecided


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
    earlier = (
        structs.replace(old, input=old.reads[i], reads=(), examples=()) for i in _kept_for_earlier_jobs(old)
    )
    return replace(
        change, writers=(*(Party("previous", contract, age=0) for contract in earlier), *change.writers)
    )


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
    changes = [_continued(matched.get(new.id), new, rollout, waivers) for new in next]
    kept = {contract.id for contract in matched.values()}
    gone = (Party("previous", old, age=1) for old in previous if old.id not in kept)
    return changes + [
        Change(p.contract.id, history=(p,), notices=tuple(_removed(p.contract)), waivers=waivers)
        for p in gone
    ]


def _continued(old: Contract | None, contract: Contract, rollout: Rollout, waivers: Waivers) -> Change:
    new = Party("next", contract, age=2, new=True)
    if old is None:
        return Change(
            contract.id, contract, None, (new,), (new,), notices=(ADDED,), waivers=waivers, rollout=rollout
        )
    both = Party("previous", old, age=1, lenient=rollout == "workers-first"), new
    notices = *_dropped_readers(old, contract), *_unseen_workers(old, contract)
    return Change(contract.id, contract, both[0], both, both, both, notices, waivers, rollout)


def _unseen_workers(old: Contract, new: Contract) -> Iterator[Notice]:
    sides = [(side.worker_app, side.input and side.input.digest) for side in (old, new)]
    if new.worker_app and sides[0] != sides[1]:
        message = f"The workers are those of `{new.worker_app}`, and only the registry knows what they read."
        yield Notice(
            "UNPROVEN", message, sides, ("workerApp",), help="Check against the registry, with `--url`."
        )


def _removed(old: Contract) -> Iterator[Notice]:
    if not old.enqueues:
        yield from _dropped_readers(old, None)
    elif not old.worker_app:
        yield REMOVED


def _kept_for_earlier_jobs(contract: Contract) -> list[int]:
    """The shapes in `reads` that the contract's own input never lands in."""
    shapes, used = tuple(map(compile_shape, contract.reads)), []
    if contract.input and shapes:
        used = [0] * (shapes[0].schema is compile_shape(contract.input).schema)
        with suppress(Undecided):
            used = used or [
                landing.index for landing in landings(Writer(compile_shape(contract.input)), shapes)
            ]
    return [index for index in range(len(shapes)) if index not in used]


def _dropped_readers(old: Contract, new: Contract | None) -> Iterator[Notice]:
    """The shapes that the previous workers kept for still earlier jobs, and that the new ones cannot read."""
    if new and (new.worker_app or not new.can_get(old) or _starts_alike(old, new)):
        return
    if not may_attempt((new or old).id):
        return
    before, after = tuple(map(compile_shape, old.reads)), tuple(map(compile_shape, new.reads if new else ()))
    for index in _kept_for_earlier_jobs(old):
        shape = before[index]
        answer = judge(Question(shape, after, own=(shape,), unless=before[:index]))
        if problems := [problem for problem in answer.problems if problem.outcome]:
            message = (
                f"Old workers read earlier jobs with `reads[{index}]`, and new ones cannot: "
                f"{problems[0].detail}."
            )
            identity = shape.digest, [(problem.path, problem.identity) for problem in problems]
            code = "UNPROVEN" if answer.outcome == "unproven" else "READER_DROPPED"
            yield Notice(code, message, identity, ("reads",), witness=problems[0].witness)


def _starts_alike(old: Contract, new: Contract) -> bool:
    return [shape.digest for shape in old.reads] == [shape.digest for shape in new.reads[: len(old.reads)]]
