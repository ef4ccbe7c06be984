"""A parameter that the body needs under a condition, and that only one release fills for such a job."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Sent
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import NOT_NONE, NOT_NONE_LATER, OR_NONE, Outline
from jobcompat.formats.call.signature import Parameter, SeenCall, Signature
from jobcompat.formats.solver import terms as t
from jobcompat.values import Json

_TEST_IT = "Have the body test the value, and do without it until all queued jobs have one."


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for parameter in pair.read.parameters:
        slots = _slots(parameter, pair.read)
        own = (Outline.of(each.uses).schema for each in map(pair.own.taking, slots) if each)
        is_as_before = any(NOT_NONE in each or NOT_NONE_LATER in each for each in own)
        if NOT_NONE_LATER not in Outline.of(parameter.uses).schema or is_as_before:
            continue
        for call in (each for each in pair.written.calls if _lacks(each, parameter, slots)):
            # A job without it is safe only if it takes another way, so something else in it must differ.
            alike = [each for each in pair.expected.calls if _kind(each, slots) == _kind(call, slots)]
            if alike and not any(_lacks(each, parameter, slots) for each in alike):
                detail = f"`{parameter.name}` is needed for such a job, and may be left out or empty"
                path, identity = ("kwargs", parameter.name), (parameter.name, "needed later")
                problem = Problem(UNPROVEN, path, detail, identity, help=_TEST_IT)
                yield pair.shown(problem, Sent(Outline(), call), t.TRUE)


def _slots(parameter: Parameter, signature: Signature) -> list[int | str]:
    places = [index for index, each in enumerate(signature.positional) if each is parameter]
    return [*places, *([parameter.name] if parameter.name in signature.by_keyword else [])]


def _lacks(call: SeenCall, parameter: Parameter, slots: list[int | str]) -> bool:
    given = [Outline.of(call.arguments[slot]) for slot in slots if slot in call.arguments]
    if not given:
        return parameter.default is None
    return None in given[0].listed or OR_NONE in given[0].schema


def _kind(call: SeenCall, slots: list[int | str]) -> dict[int | str, Json]:
    return {at: Outline.of(value).listed for at, value in call.arguments.items() if at not in slots}
