"""Offline: shapes that the previous workers kept for still earlier jobs, and that the new ones lack."""

from collections.abc import Iterator
from contextlib import suppress

from jobcompat.checks.attempts import may_attempt
from jobcompat.checks.compiled_shape import compile_shape
from jobcompat.checks.judge import judge
from jobcompat.checks.pairs.first_fit import landings
from jobcompat.checks.pairs.question import Question
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.rule import Notice, Rule
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.contracts.model import Contract
from jobcompat.formats.solver.budget import Undecided

READER_DROPPED = Rule(
    "READER_DROPPED",
    "error",
    rank=230,
    when="Offline, the new release cannot read a schema that the previous one read and did not send.",
    why="Earlier releases sent that schema, and only a registry can know that their jobs are gone.",
    help="Check against the registry, which knows which jobs may still be queued; or acknowledge this once "
    "they have drained.",
    plan_avoids=True,
)


def kept_for_earlier_jobs(contract: Contract) -> list[int]:
    """The shapes in `reads` that the contract's own input never lands in."""
    shapes, used = tuple(map(compile_shape, contract.reads)), []
    if contract.input and shapes:
        sent = compile_shape(contract.input)
        with suppress(Undecided):
            is_first = shapes[0].schema is sent.schema
            used = [0] if is_first else [landing.index for landing in landings(Writer(sent), shapes)]
    return [index for index in range(len(shapes)) if index not in used]


def dropped_readers(old: Contract, new: Contract | None) -> Iterator[Notice]:
    if new and (new.worker_app or not new.can_get(old) or _starts_alike(old, new)):
        return
    if not may_attempt((new or old).id):
        return
    before, after = tuple(map(compile_shape, old.reads)), tuple(map(compile_shape, new.reads if new else ()))
    for index in kept_for_earlier_jobs(old):
        shape = before[index]
        answer = judge(Question(shape, after, own=(shape,), unless=before[:index]))
        if problems := [problem for problem in answer.problems if problem.outcome]:
            why = problems[0].detail
            message = f"Old workers read earlier jobs with `reads[{index}]`, and new ones cannot: {why}."
            if old.is_from_source:
                message = "Earlier releases may have sent jobs that the new workers cannot run."
            identity = shape.digest, [(problem.path, problem.identity) for problem in problems]
            rule = UNPROVEN if answer.outcome == "unproven" else READER_DROPPED
            yield Notice(rule, message, identity, ("reads",), witness=problems[0].witness)


def _starts_alike(old: Contract, new: Contract) -> bool:
    return [shape.digest for shape in old.reads] == [shape.digest for shape in new.reads[: len(old.reads)]]
