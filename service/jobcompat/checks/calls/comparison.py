"""Runs the rules about calls, where both releases were traced in their source."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

from msgspec import UNSET

from jobcompat.checks.calls.pair import CallPair
from jobcompat.checks.catalogue import hooks
from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.pairs.question import Question
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.rules.unread_fields import FIELD_REMOVED
from jobcompat.formats.call import CallSchema
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.call.signature import ABSENT, Parameter, Signature
from jobcompat.values import MISSING, Json, same


def beyond_signatures(writer: Writer, question: Question, known: Sequence[Problem]) -> Iterator[Problem]:
    """`known` are the problems that the signatures showed. Nothing is said twice of one place."""
    written, read = _traced(question.writer), _traced(*question.reader)
    if not written or not read:
        return
    own, since = _traced(*question.own) or written, question.since
    if since is None:
        pair = CallPair(writer, written, own, read, expected=read, is_reader_newer=True)
        older = CallPair(writer, written, own, own, expected=written, is_reader_newer=True)
    else:
        before = _traced(*since[:1]) or written
        # A release's own workers expect its own calls, and ran the function of `before` until now.
        # Those of a release that sent nothing expect what their function says.
        theirs = before if since else read
        expected, workers = (written, before) if question.reader == question.own else (theirs, read)
        pair = CallPair(writer, written, own, read, expected, is_reader_newer=False)
        older = CallPair(writer, before, workers, workers, expected=before, is_reader_newer=True)
    found = _found("in_call", pair)
    has_sent = since != () or question.reader == question.own
    # A fault that the older release had with itself is not this change's.
    for identity in _found("in_call", older) if found and has_sent else ():
        found.pop(identity, None)
    if not pair.is_one_release:
        between = tuple(filter(None, map(_traced, question.between)))
        found |= _found("between_releases", replace(pair, between=between))
    yield from [problem for problem in found.values() if not any(_covers(each, problem) for each in known)]


def is_made_up_for(problem: Problem, question: Question) -> bool:
    """Whether the signatures differ there, and the two bodies come to the same."""
    if len(problem.path) < 2:
        return False
    sides = _traced(*question.own), _traced(*question.reader)
    meant, taken = (side and side.taking(problem.path[1]) for side in sides)
    if not meant or not taken:
        return False
    if len(problem.path) > 2:
        # The annotation has lost a key that the body now takes out of the dict itself.
        holder = reduce(Outline.child, problem.path[2:-1], Outline.of(taken.uses))
        return problem.rule == FIELD_REMOVED and problem.path[-1] in holder.keys
    if problem.rule == FIELD_REMOVED:
        # A key of `**kwargs: Unpack[…]` goes on with the others, whether it is declared or not.
        return meant.default == ABSENT and meant.type is not UNSET and Outline.of(taken.uses).is_handed_on
    return problem.keyword == "default" and same(_default(meant), _default(taken))


def _default(parameter: Parameter) -> Json:
    stated, replacement = parameter.default, Outline.of(parameter.uses).default
    is_replaced = replacement is not MISSING and (stated is None or (not stated and replacement is False))
    return replacement if is_replaced else stated


def _covers(known: Problem, problem: Problem) -> bool:
    # A call that does not bind says nothing of those that do, and the guard may excuse it.
    if known.keyword == "parameters":
        return False
    is_within = len(known.path) > 1 and problem.path[: len(known.path)] == known.path
    return is_within and bool(known.outcome or not problem.outcome)


def _traced(*shapes: CompiledShape) -> Signature | None:
    """A function has one signature. Of several, the first is the newest."""
    schema = shapes[0].schema if shapes else None
    return schema.signature if isinstance(schema, CallSchema) and schema.signature.traced else None


def _found(hook: str, pair: CallPair) -> dict[str, Problem]:
    """By identity, which names the parameter: some calls may pass it by position, and others by name."""
    return {repr(problem.identity): problem for find in hooks(hook) for problem in find(pair)}
