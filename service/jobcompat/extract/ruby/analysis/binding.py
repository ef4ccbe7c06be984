"""Which parameter of a method gets which argument."""

from dataclasses import replace

from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.values import Array, Hash, Opaque, Passed, Symbol, Values
from jobcompat.extract.ruby.analysis.variables import Declared


def takes_keywords(parameters: list[Declared]) -> bool:
    return any(each.kind in ("keyword", "keywords") for each in parameters)


def places(parameters: list[Declared], count: int) -> list[Declared] | None:
    """The parameter for each of so many arguments. None where they are too few or too many."""
    spare = count - sum(each.kind == "required" for each in parameters)
    found: list[Declared] = []
    for each in parameters if spare >= 0 else ():
        taken = {"optional": min(spare, 1), "rest": spare}.get(each.kind, 0)
        found += [each] * (1 if each.kind == "required" else taken)
        spare -= taken
    return found if spare == 0 else None


def bound(method: Method, passed: Passed) -> dict[str, Values] | None:
    """The values by parameter, but for those left to their defaults. None where the call does not fit."""
    parameters, keywords, array = method.parameters, passed.keywords or Hash(), passed.positional
    if not takes_keywords(parameters):
        array = passed._replace(keywords=replace(keywords, is_keywords=method.passes_keywords)).gathered
        keywords = Hash()
    given: dict[str, Values] = {}
    positional = [each for each in parameters if each.is_positional]
    count = max(len(array.items), len(positional)) if array.rest else len(array.items)
    if (takers := places(parameters, count)) is None:
        return None
    rest = Array()
    for index, taker in enumerate(takers):
        values = array.items[index] if index < len(array.items) else array.rest
        if taker.kind == "rest":
            rest += Array((values,))
        else:
            given[taker.name] = values
    others = dict(keywords.entries)
    for each in parameters:
        if each.kind == "rest":
            given[each.name] = [rest + Array(rest=array.rest, source=array.source)]
        elif each.kind == "keyword" and (entry := others.pop(Symbol(each.name), None)):
            given[each.name] = entry.values if entry.is_sure else [*entry.values, Opaque()]
        elif each.kind == "keyword" and keywords.others:
            given[each.name] = [Opaque()]
        elif each.kind == "keywords":
            given[each.name] = [Hash(others, keywords.others)]
    return given
