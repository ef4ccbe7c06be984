"""How a message is encoded, and which encodings its workers accept."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Sent
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.rejections import PAYLOAD_REJECTED
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.call.signature import is_stand_in
from jobcompat.formats.solver import terms as t

_ACCEPT_BOTH = (
    "Have workers accept both first. Switch the serialiser one release later, and stop accepting the old "
    "one once its jobs have drained."
)


def in_call(pair: CallPair) -> Iterator[Problem]:
    accepts = pair.read.accepts
    for serializer in pair.written.serializers if accepts else ():
        if serializer in accepts:
            continue
        listed = ", ".join(f"`{each}`" for each in accepts)
        detail = f"they are encoded as `{serializer}`, and the workers accept {listed}"
        rule = UNPROVEN if any(map(_is_unknown, (serializer, *accepts))) else PAYLOAD_REJECTED
        problem = Problem(rule, (), detail, serializer, keyword="serializers", help=_ACCEPT_BOTH)
        yield pair.shown(problem, Sent(Outline(), next(iter(pair.written.calls), None)), t.TRUE)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    """Where the serialiser is not known, it may be one that only the writer's own workers accept."""
    unknown = [
        each for each in pair.written.serializers if _is_unknown(each) and each not in pair.read.accepts
    ]
    lost = sorted(set(pair.own.accepts) - set(pair.read.accepts))
    if unknown and lost and pair.is_reader_newer:
        detail = f"they are encoded as `{unknown[0]}`, and the workers no longer accept `{lost[0]}`"
        yield Problem(UNPROVEN, (), detail, (unknown, lost), keyword="serializers", help=_ACCEPT_BOTH)


def _is_unknown(serializer: str) -> bool:
    return is_stand_in(serializer.partition(":")[2])
