"""A pickled object needs its class in the workers, whether or not their own release sends one."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.call.pickles import Pickled, objects_in
from jobcompat.formats.call.signature import Parameter
from jobcompat.values import Json, Path

_KEEP_IT = (
    "Give it to workers a release before a call sends it, and keep it under that path until its jobs "
    "have drained. If each release can load what the other sends, acknowledge this."
)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    classes, told = pair.read.classes, set()
    for path, sent in _objects(pair) if classes else ():
        lack = sent.lack(Pickled.of(classes[sent.path])) if sent.path in classes else None
        if lack and (path or lack not in told):
            told.add(lack)
            yield Problem(UNPROVEN, path, f"a pickle in the job has {lack}", ("class", lack), help=_KEEP_IT)


def _objects(pair: CallPair) -> Iterator[tuple[Path, Pickled]]:
    """Where both functions annotate a parameter, those two types are compared already."""
    compared: set[str] = set()
    for call in pair.written.calls:
        for at, value in call.arguments.items():
            path = ("args" if isinstance(at, int) else "kwargs", at)
            declared = list(objects_in(_type(pair.written.taking(at))))
            here = {each.path for each in declared} if _type(pair.read.taking(at)) else set()
            sent = declared if Outline.of(value).is_blank else objects_in(value)
            yield from ((path, each) for each in sent if each.path not in here)
            compared |= here
    yield from (((), each) for each in objects_in([*pair.written.pickled]) if each.path not in compared)


def _type(parameter: Parameter | None) -> Json:
    return Outline.of(parameter.type).schema if parameter and not parameter.is_variadic else {}
