"""A term describes a set of JSON values.

As in JSON Schema, a constraint on one kind of value holds for values of every other kind. Terms
compare by content, so the parts that two schemas share cancel out without being looked into.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Final, Literal, TypeAlias, get_args

import msgspec

from jobcompat.formats.haste import keep_time
from jobcompat.formats.solver.phrases import Phrase, Words
from jobcompat.values import Json, Path, Step, freeze

# 1 is an "integer", 1.0 is "whole" and 1.5 a "fraction": draft 4 tells the first two apart.
# The search tries the kinds in this order.
Kind: TypeAlias = Literal["string", "integer", "boolean", "object", "array", "fraction", "null", "whole"]
KINDS: Final[tuple[Kind, ...]] = get_args(Kind)


class Term(msgspec.Struct, frozen=True, cache_hash=True):
    pass


class AllOf(Term, frozen=True, dict=True):
    parts: tuple[Term, ...]


class AnyOf(Term, frozen=True):
    parts: tuple[Term, ...]


class AtMostOne(Term, frozen=True):
    parts: tuple[Term, ...]


class Not(Term, frozen=True):
    term: Term


class If(Term, frozen=True):
    condition: Term
    then: Term
    otherwise: Term


class Ref(Term, frozen=True, dict=True):
    """A term that is built when first needed, and may hold itself. Equal keys promise equal terms.

    A `derived` one is worked out from other terms, and building it may look into them.
    """

    key: Hashable
    derived: bool = False

    @cached_property
    def target(self) -> Term:
        keep_time()
        build: Callable[[], Term] = vars(self)["build"]
        return build()


class Kinds(Term, frozen=True):
    kinds: frozenset[Kind]


class Values(Term, frozen=True, dict=True):
    frozen: tuple[Hashable, ...]

    @cached_property
    def members(self) -> frozenset[Hashable]:
        return frozenset(self.frozen)


class Bound(Term, frozen=True):
    limit: Fraction | int
    upper: bool
    strict: bool = False


class MultipleOf(Term, frozen=True):
    step: Fraction | int


class Size(Term, frozen=True):
    kind: Literal["string", "array", "object"]
    limit: int
    upper: bool


class Matches(Term, frozen=True):
    keyword: Literal["pattern", "format"]
    source: str


class Required(Term, frozen=True):
    name: str


class Props(Term, frozen=True, dict=True):
    """The values of these fields, where they are present."""

    fields: tuple[tuple[str, Term], ...]

    @cached_property
    def by_name(self) -> dict[str, Term]:
        return dict(self.fields)


class Each(Term, frozen=True):
    """The values of all fields whose name is in `key`. `keyword` is the one that said so."""

    key: Term
    value: Term
    keyword: str = "additionalProperties"


class Items(Term, frozen=True):
    prefix: tuple[Term, ...]
    rest: Term | None = None

    def at(self, index: int) -> Term | None:
        return self.prefix[index] if index < len(self.prefix) else self.rest


class Contains(Term, frozen=True):
    """Between `least` and `most` of the items from `start` on are in `term`."""

    term: Term
    least: int = 1
    most: int | None = None
    start: int = 0


class Unique(Term, frozen=True):
    pass


class Refusal(Term, frozen=True):
    """No value, with the reason: what the reader `needs`, and what the writer `sends`."""

    keyword: str
    needs: Phrase
    sends: Phrase
    field: str | None = None


class Note(Term, frozen=True):
    """Every value. It records what a reader makes of the place where it stands."""


class Default(Note, frozen=True):
    frozen: Hashable


class Example(Note, frozen=True):
    """A believable value, for a witness to use where it can."""

    frozen: Hashable


class Evaluated(Note, frozen=True):
    """The items in `term` count as evaluated, for `unevaluatedItems`."""

    term: Term


class ReadAs(Note, frozen=True):
    """The reader's own name for this field."""

    name: str


class Unread(Note, frozen=True):
    """The reader takes this item, and does nothing with it."""


class Converted(Note, frozen=True):
    """The reader may see another value here than was written. `addressable`: its parts stay in place."""

    addressable: bool = True


class Misread(Note, frozen=True):
    """The values in `when` are decoded without an error, and yet not as they were meant.

    `unit`: in another unit or as another value. `moved`: into another field. `promoted`: by a promotion
    that the format allows. `lossy`: as what the reader keeps for symbols that it does not know. Where
    `when` is None, it is leaving the field out that is misread.
    """

    kind: Literal["unit", "moved", "promoted", "lossy"]
    written: Words
    read: Words
    when: Term | None


TRUE: Final = AllOf(())
FALSE: Final = AnyOf(())
NULL: Final = Kinds(frozenset({"null"}))
BOOLEAN: Final = Kinds(frozenset({"boolean"}))
INTEGER: Final = Kinds(frozenset({"integer", "whole"}))
NUMBER: Final = Kinds(frozenset({"integer", "whole", "fraction"}))
STRING: Final = Kinds(frozenset({"string"}))
ARRAY: Final = Kinds(frozenset({"array"}))
OBJECT: Final = Kinds(frozenset({"object"}))


def lazy(key: Hashable, build: Callable[[], Term], derived: bool = False) -> Ref:
    reference = Ref(key, derived)
    vars(reference)["build"] = build  # It is no field, and so takes no part in comparing.
    return reference


def all_of(*terms: Term) -> Term:
    parts: dict[Term, None] = {}
    for term in terms:
        if type(term) is AllOf:
            for part in term.parts:
                parts[part] = None
        elif type(term) is AnyOf and not term.parts:
            return FALSE
        else:
            parts[term] = None
    return next(iter(parts)) if len(parts) == 1 else AllOf(tuple(parts))


def any_of(*terms: Term) -> Term:
    parts: dict[Term, None] = {}
    for term in terms:
        if type(term) is AnyOf:
            parts.update(dict.fromkeys(term.parts))
        elif term == TRUE:
            return TRUE
        else:
            parts[term] = None
    return next(iter(parts)) if len(parts) == 1 else AnyOf(tuple(parts))


def negate(term: Term) -> Term:
    if type(term) is Not:
        return term.term
    return FALSE if term == TRUE else TRUE if term == FALSE else Not(term)


def one_of_values(values: Iterable[Json]) -> Values:
    return Values(tuple(dict.fromkeys(map(freeze, values))))


def no_fields_but(names: Iterable[str]) -> Each:
    return Each(Not(Values(tuple(names))), FALSE)


def record(fields: dict[str, Term]) -> Term:
    """The objects that have all of these fields, and no others."""
    return all_of(OBJECT, Props(tuple(fields.items())), *map(Required, fields), no_fields_but(fields))


def between(low: int, high: int) -> Term:
    return all_of(Bound(low, upper=False), Bound(high, upper=True))


def at(path: Path, term: Term = TRUE) -> Term:
    """The values that have something at `path`, and whose value there is in `term`."""
    for step in reversed(path):
        if term == FALSE:
            break
        if isinstance(step, str):
            term = AllOf((OBJECT, Required(step), Props(((step, term),))))
        else:
            term = AllOf((ARRAY, Size("array", step + 1, upper=False), Items((*[TRUE] * step, term))))
    return term


def either(*terms: Term) -> Term:
    """As `any_of`, but terms about the same path are merged, so that the search enters it only once."""
    places: dict[Step, list[Term]] = {}
    others = []
    for term in terms:
        match term:
            case AllOf((_, _, Props(((name, inner),)))) if term == at((name,), inner):
                places.setdefault(name, []).append(inner)
            case AllOf((_, _, Items((*before, inner)))) if term == at((len(before),), inner):
                places.setdefault(len(before), []).append(inner)
            case _:
                others.append(term)
    return any_of(*others, *(at((step,), either(*inner)) for step, inner in places.items()))


def omitted(path: Path) -> Term:
    """The values that have the object or array in which `path` would be, and nothing there."""
    return at(path[:-1], all_of(OBJECT if isinstance(path[-1], str) else ARRAY, negate(at(path[-1:]))))


def conjuncts(*terms: Term, derived: bool = True) -> Iterator[Term]:
    """The parts that must all hold, each once. With `derived` false, derived references are not opened."""
    seen = set()
    todo = list(reversed(terms))
    while todo:
        term = todo.pop()
        if term not in seen:
            seen.add(term)
            if type(term) is Ref and (derived or not term.derived):
                todo.append(term.target)
            elif type(term) is AllOf:
                todo.extend(reversed(term.parts))
            else:
                yield term
