"""The outcome of one pair: the worst over every payload that the writer can send, and its examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import msgspec

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.field_diff import places
from jobcompat.checks.pairs.first_fit import Landing, first_fit, landings
from jobcompat.checks.pairs.problem import Problem, unproven
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.report import ExampleOutcome, Outcome, worst
from jobcompat.checks.rules.defaults import changed_defaults
from jobcompat.checks.rules.examples import try_example
from jobcompat.checks.rules.intent import meaning
from jobcompat.checks.rules.misreadings import misreadings
from jobcompat.checks.rules.rejections import rejections
from jobcompat.checks.rules.unread_fields import as_a_rename, ignored, maybe_given_up
from jobcompat.contracts.model import Example
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import TOO_DEEP, Undecided
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Json


@dataclass(frozen=True)
class Question:
    """Can `reader` read what `writer` sends?

    `own` is what the writer's own workers read, and `examples` are the writer's, as JSON. `since` is
    None where the reader is the newer release. Otherwise it holds the inputs from the reader's release
    up to the writer's. Payloads that fit one of `unless` are not asked about.
    """

    writer: CompiledShape
    reader: tuple[CompiledShape, ...]
    own: tuple[CompiledShape, ...]
    since: tuple[CompiledShape, ...] | None = None
    examples: bytes = b"[]"
    unless: tuple[CompiledShape, ...] = ()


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


def reading(
    writer: Writer, own: Sequence[Landing], landing: Landing, since: Sequence[CompiledShape] | None
) -> Iterator[Problem]:
    """`own` is how the writer's own workers take its payloads. `since` is as in a `Question`."""
    yield from meaning(writer, landing, own if since is None else ())
    yield from misreadings(writer, landing)
    unread: list[Problem] = []
    for workers in own:
        payloads = t.all_of(workers.payloads, landing.payloads)
        differing = list(places(writer, payloads, workers.view, landing.view))
        yield from changed_defaults(writer, payloads, landing, differing)
        unread += ignored(
            "FIELD_REMOVED" if since is None else "FIELD_IGNORED", writer, payloads, landing, differing
        )
    if since and since[0] != writer.shape and [workers.shape for workers in own] != [writer.shape]:
        # A new field may be one that not even the writer's own workers read.
        differing = list(places(writer, landing.payloads, writer.view, landing.view))
        problems = ignored("FIELD_IGNORED", writer, landing.payloads, landing, differing)
        unread += (problem for problem in problems if not Writer(since[0]).may_send(t.at(problem.path)))
    candidates = maybe_given_up(writer, landing) if since and unread else []
    for problem in {(problem.path, problem.detail): problem for problem in unread}.values():
        yield as_a_rename(problem, writer, landing, since, candidates) if since and candidates else problem


def behind_a_refusal(
    writer: Writer, own: Sequence[Landing], shape: CompiledShape, since: Sequence[CompiledShape] | None
) -> Iterator[Problem]:
    """Every payload is refused. Say now what would go wrong next, once that is mended."""
    view = View.of(shape.takes(writer.shape))
    if shape.schema.format != writer.shape.schema.format or not view.each(t.Props):
        return
    shared = {fact: read for fact, read in shape.intent.items() if fact in writer.shape.intent}
    landing = Landing(
        0, shape, view, t.TRUE, writer.uses(e for fact in shared for e in writer.shape.intent[fact])
    )
    if shared and shape.schema.verbatim:
        lenient = Landing(0, CompiledShape(shape.digest, writer.shape.schema, shared), writer.view, t.TRUE)
        yield from (
            p for p in meaning(writer, lenient, ()) if p.code == "INTENT_CHANGED" and p.fact in shared
        )
    yield from misreadings(writer, landing)
    for workers in own:
        differing = list(places(writer, workers.payloads, workers.view, view))
        yield from changed_defaults(writer, workers.payloads, landing, differing)
        # A refused payload is in no branch of a union, so only a field that no branch names is sure.
        unnamed = [
            p for p in differing if p.path[-1] not in View.of(shape.takes(writer.shape), p.path[:-1]).names
        ]
        yield from (
            ignored("FIELD_REMOVED", writer, workers.payloads, landing, unnamed) if since is None else ()
        )
