"""The outcome of one pair: the worst over every payload that the writer can send, and its examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Final

import msgspec

from jobcompat.checks.calls.comparison import beyond_signatures, is_made_up_for
from jobcompat.checks.calls.unsent import without_unsent_parameters
from jobcompat.checks.catalogue import hooks
from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.differences import ANY
from jobcompat.checks.pairs.field_diff import Reading, places
from jobcompat.checks.pairs.first_fit import Landing, deliver, landings
from jobcompat.checks.pairs.plain_safety import is_plainly_safe
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.pairs.question import Question
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.report import ExampleOutcome, Outcome, worst
from jobcompat.checks.rivals import further_errors, is_disputed, rival_examples, rival_shapes
from jobcompat.checks.rules.defaults import changed_defaults
from jobcompat.checks.rules.examples import try_example
from jobcompat.checks.rules.intent import INTENT_CHANGED, meaning
from jobcompat.checks.rules.misreadings import as_specified, misreadings
from jobcompat.checks.rules.rejections import rejections
from jobcompat.checks.rules.unproven import undecided
from jobcompat.checks.rules.unread_fields import FIELD_REMOVED, ignored
from jobcompat.contracts.model import Example
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import TOO_DEEP, Undecided
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Json


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    problems: tuple[Problem, ...]
    examples: tuple[ExampleOutcome, ...]
    witness: Json = MISSING
    read: Json = MISSING


_ACCEPTED: Final = Answer("accepted", (), ())


@lru_cache(maxsize=256)
def judge(question: Question) -> Answer:
    if question.writer.schema.format == "call":
        simpler = without_unsent_parameters(question)
        if simpler and judge(simpler) == _ACCEPTED:
            return _ACCEPTED
    first, writer = _answer(question), question.writer
    if not is_disputed(writer, (*question.reader, *question.unless)):
        return first
    second = _answer(
        msgspec.structs.replace(
            question,
            writer=rival_shapes(writer)[0],
            reader=rival_shapes(*question.reader),
            own=rival_shapes(*question.own),
            since=question.since and rival_shapes(*question.since),
            examples=rival_examples(writer, question.examples),
            unless=rival_shapes(*question.unless),
            only=rival_shapes(*question.only),
        )
    )
    further = further_errors(first.problems, second.problems, writer.schema.rivals)
    shown = second if further and worst([first.outcome, second.outcome]) != first.outcome else first
    return replace(shown, problems=(*first.problems, *further), examples=first.examples)


def _answer(question: Question) -> Answer:
    if is_plainly_safe(question):
        return _ACCEPTED
    stated = msgspec.json.decode(question.examples, type=list[Example])
    examples = tuple(question.writer.schema.admit(example.payload) for example in stated)
    limit = t.all_of(*(t.negate(shape.takes(question.writer)) for shape in question.unless))
    if question.only:
        limit = t.all_of(limit, t.any_of(*(shape.takes(question.writer) for shape in question.only)))
    both = question.writer.digest, [shape.digest for shape in question.reader]
    problems: list[Problem] = []
    outcomes: list[Outcome] = []
    # Each part has a writer, and so a budget, of its own: a hard one hides nothing in the other.
    refusing, writer, calling = (Writer(question.writer, examples, limit, question.senders) for _ in range(3))
    parts = [rejections(refusing, question.reader), _misread(writer, question, problems, outcomes)]
    if question.writer.schema.format == "call":
        parts.append(beyond_signatures(calling, question, problems))
    for part in parts:
        try:
            for problem in part:
                problems.append(problem)
        except Undecided as doubt:
            problems.append(undecided(doubt, both))
        except RecursionError:
            problems.append(undecided(Undecided(TOO_DEEP), both))

    problems = [problem for problem in problems if not is_made_up_for(problem, question)]
    if question.writer.schema.observed != t.FALSE:
        problems = [_as_observed(problem, Writer(question.writer)) for problem in problems]

    if question.allows_promotions:
        problems = list(map(as_specified, problems))

    tried = []
    for example, payload in zip(stated, examples, strict=True):
        outcome, shown = try_example(payload, example.intent, writer, question.reader, problems)
        tried.append(outcome)
        problems += shown
        outcomes.append(outcome.outcome)
    overall = worst([*outcomes, *(problem.outcome for problem in problems if problem.outcome)])
    witness = next((p.witness for p in problems if p.outcome == overall), MISSING)
    delivery = None if witness is MISSING else deliver(witness, question.writer, question.reader)
    read = delivery.value if delivery and delivery.shape else MISSING
    return Answer(overall, tuple(problems), tuple(tried), witness, read)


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
        shares_a_fact = landing.shape.intent.keys() & writer.shape.intent.keys()
        outcomes.append("preserves-intent" if shares_a_fact else "accepted")
        reading = Reading(writer, landing, own, question.since)
        for in_pair in hooks("in_pair"):
            yield from in_pair(reading)
    if not reached and len(question.reader) == 1:
        hidden = _behind_a_refusal(writer, own, question.reader[0], question.since)
        yield from [p for p in hidden if not any(p.path[: len(r.path)] == r.path for r in refused)]


def _behind_a_refusal(
    writer: Writer, own: Sequence[Landing], shape: CompiledShape, since: Sequence[CompiledShape] | None
) -> Iterator[Problem]:
    """Every payload is refused. Say now what would go wrong next, once that is mended."""
    takes = shape.takes(writer.shape)
    view = View.of(takes)
    if shape.schema.format != writer.shape.schema.format or not view.each(t.Props):
        return
    shared = {fact: read for fact, read in shape.intent.items() if fact in writer.shape.intent}
    covered = writer.uses(expression for fact in shared for expression in writer.shape.intent[fact])
    landing = Landing(0, shape, view, payloads=t.TRUE, covered=covered)
    if shared and shape.schema.verbatim:
        lenient = Landing(0, CompiledShape(shape.digest, writer.shape.schema, shared), writer.view, t.TRUE)
        yield from (p for p in meaning(writer, lenient, ()) if p.rule == INTENT_CHANGED and p.fact in shared)
    yield from misreadings(writer, landing, ANY)
    for workers in own:
        differing = list(places(writer, workers.payloads, workers.view, view))
        yield from changed_defaults(writer, workers.payloads, landing, differing)
        # A refused payload is in no branch of a union, so only a field that no branch names is sure.
        unnamed = [p for p in differing if p.path[-1] not in View.of(takes, p.path[:-1]).names]
        if since is None:
            yield from ignored(FIELD_REMOVED, writer, workers.payloads, landing, unnamed)
