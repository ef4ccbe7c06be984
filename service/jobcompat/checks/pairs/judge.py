"""The outcome of one pair: the worst over every payload that the writer can send, and its examples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import msgspec

from jobcompat.checks.pairs.examples import try_example
from jobcompat.checks.pairs.fields import FieldRules, misreadings, no_longer_sent
from jobcompat.checks.pairs.landing import Landing, first_fit, landings
from jobcompat.checks.pairs.meaning import meaning
from jobcompat.checks.pairs.problem import Problem, named, unproven
from jobcompat.checks.pairs.rejections import rejections
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.report import ExampleOutcome, Outcome, worst
from jobcompat.checks.shapes import Ready
from jobcompat.contracts.model import Example
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Json, Path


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


@lru_cache(maxsize=1024)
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


def _misread(
    writer: Writer, question: Question, refused: list[Problem], outcomes: list[Outcome]
) -> Iterator[Problem]:
    """The problems of payloads that are read. Adds to `outcomes` how each shape does without them."""
    if {*question.reader, *question.own} == {writer.shape}:
        outcomes.append("preserves-intent" if writer.shape.intent else "accepted")
        return
    own = list(landings(writer, question.own))
    reached = list(landings(writer, question.reader))
    for landing in reached:
        outcomes.append(
            "preserves-intent" if landing.shape.intent.keys() & writer.shape.intent.keys() else "accepted"
        )
        yield from meaning(writer, landing, own if question.since is None else ())
        yield from misreadings(writer, landing)
        yield from _by_field_rules(writer, own, landing, question.since)
    if not reached and len(question.reader) == 1:
        yield from _behind_a_refusal(writer, own, question, refused)


def _by_field_rules(
    writer: Writer, own: list[Landing], landing: Landing, since: tuple[Ready, ...] | None
) -> Iterator[Problem]:
    ignored: dict[Path, Problem] = {}
    for workers in own:
        rules = FieldRules(writer, workers, landing)
        yield from rules.defaults()
        if since is None:
            yield from rules.ignored("FIELD_REMOVED")
        else:
            ignored |= {problem.path: problem for problem in rules.ignored("FIELD_IGNORED")}
    if not since:
        yield from ignored.values()
        return
    if since[0] != writer.shape and [workers.shape for workers in own] != [writer.shape]:
        # A new field may be one that not even the writer's own workers read.
        itself = Landing(0, writer.shape, View.of(writer.shape.takes(writer.shape)), t.TRUE)
        unread = FieldRules(writer, itself, landing).ignored("FIELD_IGNORED")
        ignored |= {p.path: p for p in unread if not Writer(since[0]).may_send(t.at(p.path))}
    for problem in ignored.values():
        if (given_up := no_longer_sent(writer, landing, since, problem.path)) is None:
            yield problem
            continue
        detail = (
            f"they do not read {named(problem.path)}, and producers no longer send {named(given_up)}, "
            "which they do read"
        )
        help = "Have workers read both fields first. Producers can switch in the release after that."
        yield replace(problem, code="INTENT_CHANGED", detail=detail, identity=given_up, help=help)


def _behind_a_refusal(
    writer: Writer, own: list[Landing], question: Question, refused: list[Problem]
) -> Iterator[Problem]:
    """Every payload is refused. Say now what would go wrong next, once that is mended."""
    (shape,) = question.reader
    view = View.of(shape.takes(writer.shape))
    if shape.schema.format != writer.shape.schema.format or not view.each(t.Props):
        return
    landing = Landing(0, shape, view, t.TRUE)
    landing.cover([use for fact in shape.intent for e in writer.shape.intent.get(fact, ()) for use in e.uses])
    problems = list(misreadings(writer, landing))
    for workers in own:
        rules = FieldRules(writer, workers, landing)
        problems += rules.defaults()
        if question.since is None:
            # A refused payload is in no branch of a union, so only a field that no branch names is sure.
            removed = rules.ignored("FIELD_REMOVED")
            problems += (
                p for p in removed if p.path[-1] not in View.of(shape.takes(writer.shape), p.path[:-1]).names
            )
    yield from [p for p in problems if not any(p.path[: len(r.path)] == r.path for r in refused)]
