"""A term as a function, for asking about very many values. It agrees with `holds`, and is quicker."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Final, TypeAlias

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds, kind_of
from jobcompat.formats.solver.text.languages import language
from jobcompat.values import Json

Predicate: TypeAlias = Callable[[Json], bool]

# A float's kind depends on its value.
_SAMPLES: Final[tuple[Json, ...]] = ({}, [], "", 0, False, None)


@lru_cache(maxsize=4096)
def predicate(term: t.Term) -> Predicate:
    match term:
        case t.Ref():
            # Not before it is needed: a reference may hold itself.
            target = cache(lambda: _all(term))
            return lambda value: target()(value)
        case t.AllOf() | t.Kinds() | t.Required():
            return _all(term)
        case t.AnyOf(options):
            return partial(_any, list(map(predicate, options)))
        case t.Not(inner):
            fits = predicate(inner)
            return lambda value: not fits(value)
        case t.If(condition, then, otherwise):
            test, yes, no = map(predicate, (condition, then, otherwise))
            return lambda value: yes(value) if test(value) else no(value)
        case t.Matches():
            matches = language(term).matches
            return lambda value: type(value) is not str or matches(value)
        case t.Props(fields):
            return partial(_fields, [(name, predicate(field)) for name, field in fields if field != t.TRUE])
        case t.Each(key, item):
            return partial(_each, lru_cache(maxsize=256)(predicate(key)), predicate(item))
        case t.Items(prefix, rest):
            return partial(_items, list(map(predicate, prefix)), predicate(t.TRUE if rest is None else rest))
    return partial(holds, term)


def _all(term: t.Term) -> Predicate:
    """Nearly every value has a kind and some have required fields, so those cost no call of their own."""
    atoms = list(t.conjuncts(term))
    kinds = set(t.KINDS).intersection(*(atom.kinds for atom in atoms if type(atom) is t.Kinds))
    types = {type(sample) for sample in _SAMPLES if kind_of(sample) in kinds}
    required = {atom.name for atom in atoms if type(atom) is t.Required}
    rest = [predicate(atom) for atom in atoms if not isinstance(atom, t.Kinds | t.Required | t.Note)]

    def fits(value: Json) -> bool:
        if type(value) not in types and kind_of(value) not in kinds:
            return False
        if required and type(value) is dict and not value.keys() >= required:
            return False
        for part in rest:  # noqa: SIM110 (a generator takes twice as long)
            if not part(value):
                return False
        return True

    return fits


def _any(options: list[Predicate], value: Json) -> bool:
    return any(option(value) for option in options)


def _fields(fields: list[tuple[str, Predicate]], value: Json) -> bool:
    if type(value) is dict:
        for name, fits in fields:
            if name in value and not fits(value[name]):
                return False
    return True


def _each(applies: Predicate, fits: Predicate, value: Json) -> bool:
    if type(value) is dict:
        for name, item in value.items():
            if applies(name) and not fits(item):
                return False
    return True


def _items(prefix: list[Predicate], rest: Predicate, value: Json) -> bool:
    if type(value) is list:
        for index, item in enumerate(value):
            if not (prefix[index] if index < len(prefix) else rest)(item):
                return False
    return True
