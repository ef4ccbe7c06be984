"""The outcome of one pair: the worst over every payload that the writer can send, and its examples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import msgspec

from jobcompat.checks.pairs.examples import try_example
from jobcompat.checks.pairs.landing import first_fit, landings
from jobcompat.checks.pairs.problem import Problem, unproven
from jobcompat.checks.pairs.reading import behind_a_refusal, reading
from jobcompat.checks.pairs.rejections import rejections
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.report import ExampleOutcome, Outcome, worst
from jobcompat.checks.shapes import Ready
from jobcompat.contracts.model import Example
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import TOO_DEEP, Undecided
from jobcompat.formats.solver.membership import holds
from jobcompat.values import MISSING, Json


@dataclass(frozen=True)
class Question:
    """Can `reader` read what `writer` sends?

    `own` is what the writer's own workers read, and `examples` are the writer's, as JSON. `since` is
    None where the reader is the newer release. Otherwise it holds the inputs from the reader's release
    up to the writer's. Payloads that fit one of `unless` are not asked about.
    """

    writer: Ready
    reader: tuple[Ready, ...]
    own: tuple[Ready, ...]
    since: tuple[Ready, ...] | None = None
    examples: bytes = b"[]"
    unless: tuple[Ready, ...] = ()


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    problems: tuple[Problem, ...]
    examples: tuple[ExampleOutcome, ...]
    witness: Json = MISSING
    read: Json = MISSING


@lru_cache(maxsize=256)
def judge(question: Question) -> Answer:
    stated = msgspec.json.decode(question.examples, type=list[Example])
    examples = tuple(question.writer.schema.admit(example.payload) for example in stated)
    limit = t.all_of(*(t.negate(shape.takes(question.writer)) for shape in question.unless))
    both = question.writer.digest, [shape.digest for shape in question.reader]
    problems: list[Problem] = []
    outcomes: list[Outcome] = []
    # Each part has a writer, and so a budget, of its own: a hard one hides nothing in the other.
    refusing, writer = (Writer(question.writer, examples, limit) for _ in range(2))
    for part in rejections(refusing, question.reader), _misread(writer, question, problems, outcomes):
        try:
            for problem in part:
                problems.append(problem)
        except Undecided as doubt:
            problems.append(unproven(doubt, both))
        except RecursionError:
            problems.append(unproven(Undecided(TOO_DEEP), both))

    if question.writer.schema.observed != t.FALSE:
        problems = [_as_observed(problem, Writer(question.writer)) for problem in problems]

    tried = []
    for example, payload in zip(stated, examples, strict=True):
        outcome, shown = try_example(payload, example.intent, writer, question.reader, problems)
        tried.append(outcome)
        problems += shown
    overall = worst(
        [*outcomes, *(example.outcome for example in tried), *(p.outcome for p in problems if p.outcome)]
    )
    witness = next((p.witness for p in problems if p.outcome == overall), MISSING)
    shape, read = (
        (None, MISSING) if witness is MISSING else first_fit(witness, question.writer, question.reader)
    )
    return Answer(overall, tuple(problems), tuple(tried), witness, read if shape else MISSING)


def _as_observed(problem: Problem, writer: Writer) -> Problem:
    observed, witness = writer.shape.schema.observed, problem.witness
    if witness is MISSING or not holds(observed, witness):
        witness = writer.try_to_find(observed, problem.shown_by)
    return problem if witness is MISSING else replace(problem, witness=witness, observed=True)


def _misread(
    writer: Writer, question: Question, refused: list[Problem], outcomes: list[Outcome]
) -> Iterator[Problem]:
    """The problems of payloads that are read. Adds to `outcomes` how each shape does without them."""
    if {*question.reader, *question.own} == {writer.shape}:
        outcomes.append("preserves-intent" if writer.shape.intent else "accepted")
        return
    writer.look_at(())
    own = list(landings(writer, question.own))
    reached = list(landings(writer, question.reader))
    for landing in reached:
        outcomes.append(
            "preserves-intent" if landing.shape.intent.keys() & writer.shape.intent.keys() else "accepted"
        )
        yield from reading(writer, own, landing, question.since)
    if not reached and len(question.reader) == 1:
        hidden = behind_a_refusal(writer, own, question.reader[0], question.since)
        yield from [p for p in hidden if not any(p.path[: len(r.path)] == r.path for r in refused)]
