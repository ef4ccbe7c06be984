"""A pickled object needs its class in the workers, whether or not their own release sends one."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.call.pickles import Pickled, objects_in
from jobcompat.formats.call.signature import Parameter
from jobcompat.values import Json, Path, show

_KEEP_IT = (
    "Give workers the class a release before a call sends it, and keep it under that path until its jobs "
    "have drained. If each release can load what the other sends, acknowledge this."
)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    classes = pair.read.classes
    for path, sent in _objects(pair) if classes else ():
        if sent.path in classes and (lack := _lack(sent, Pickled.of(classes[sent.path]))):
            detail = f"a pickle in the job has {lack}"
            yield Problem(UNPROVEN, path, detail, ("class", lack), help=_KEEP_IT)


def _lack(sent: Pickled, had: Pickled | None) -> str | None:
    if not had:
        return f"the class `{sent.path}`, which these workers lack"
    if not sent.fits(had):
        return f"a `{sent.stand_in}`, and the class of these workers is `{had.stand_in}`"
    if had.members and (unknown := [each for each in sent.members if each not in had.members]):
        return f"the value {show(unknown[0])} of `{sent.path}`, which these workers lack"
    return None


def _objects(pair: CallPair) -> Iterator[tuple[Path, Pickled]]:
    """Where both functions annotate a parameter, those two types are compared already."""
    for call in pair.written.calls:
        for at, value in call.arguments.items():
            path = ("args" if isinstance(at, int) else "kwargs", at)
            declared = list(objects_in(_type(pair.written.taking(at))))
            compared = {each.path for each in declared} if _type(pair.read.taking(at)) else set()
            sent = declared if Outline.of(value).is_blank else objects_in(value)
            yield from ((path, each) for each in sent if each.path not in compared)
    types = [_type(parameter) for parameter in pair.written.parameters]
    placed = {each.path for each in objects_in([types, [call.arguments for call in pair.written.calls]])}
    yield from (((), each) for each in objects_in([*pair.written.pickled]) if each.path not in placed)


def _type(parameter: Parameter | None) -> Json:
    return Outline.of(parameter.type).schema if parameter and not parameter.is_variadic else {}
