"""How a message is encoded, and which encodings its workers accept."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Sent
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rule import Rule
from jobcompat.checks.rules.rejections import PAYLOAD_REJECTED
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.solver import terms as t
from jobcompat.values import is_stand_in

_ACCEPT_BOTH = (
    "Have workers accept both first. Switch the serialiser one release later, and stop accepting the old "
    "one once its jobs have drained."
)


def in_call(pair: CallPair) -> Iterator[Problem]:
    for serializer in _not_accepted(pair):
        if not any(map(_is_unknown, (serializer, *pair.read.accepts))):
            problem = _problem(PAYLOAD_REJECTED, serializer, pair)
            yield pair.shown(problem, Sent(Outline(), next(iter(pair.written.calls), None)), t.TRUE)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    """What is not known is taken to suit its own release's workers, so the others must accept as much."""
    lacks_one = not set(pair.own.accepts) <= set(pair.read.accepts)
    for serializer in _not_accepted(pair):
        is_unknown = any(map(_is_unknown, (serializer, *pair.read.accepts)))
        is_familiar = serializer in pair.expected.serializers and not pair.is_reader_newer
        if is_unknown and lacks_one and not is_familiar:
            yield _problem(UNPROVEN, serializer, pair)


def _not_accepted(pair: CallPair) -> list[str]:
    return [each for each in pair.written.serializers if pair.read.accepts and each not in pair.read.accepts]


def _problem(rule: Rule, serializer: str, pair: CallPair) -> Problem:
    listed = ", ".join(f"`{each}`" for each in pair.read.accepts)
    detail = f"they are encoded as `{serializer}`, and the workers accept {listed}"
    return Problem(rule, (), detail, serializer, keyword="serializers", help=_ACCEPT_BOTH)


def _is_unknown(serializer: str) -> bool:
    return is_stand_in(serializer.partition(":")[2])
