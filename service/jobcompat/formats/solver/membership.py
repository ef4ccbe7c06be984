"""Whether a value is in a term."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.text.languages import language
from jobcompat.values import Json, exact, freeze

_KINDS: dict[type, t.Kind] = {
    dict: "object",
    str: "string",
    int: "integer",
    bool: "boolean",
    list: "array",
    type(None): "null",
}
# Each answer comes with its value, so that no other can get that id.
Answers = dict[tuple[t.Ref, int], tuple[bool, Json]]
_answers: ContextVar[Answers | None] = ContextVar("answers", default=None)


def kind_of(value: Json) -> t.Kind:
    return _KINDS.get(type(value)) or ("whole" if value.is_integer() else "fraction")


@contextmanager
def remembering(answers: Answers) -> Iterator[None]:
    """Within, a reference is asked once about each array or object. None of them may be changed."""
    outer = _answers.set(answers)
    try:
        yield
    finally:
        _answers.reset(outer)


def holds(term: t.Term, value: Json) -> bool:
    return _RULES[type(term)](term, value)


def _is_number(value: Json) -> bool:
    return type(value) is int or type(value) is float


def _bound(term: t.Bound, value: Json) -> bool:
    if not _is_number(value):
        return True
    room = term.limit - exact(value) if term.upper else exact(value) - term.limit
    return room > 0 if term.strict else room >= 0


def _size(term: t.Size, value: Json) -> bool:
    if kind_of(value) != term.kind:
        return True
    return len(value) <= term.limit if term.upper else len(value) >= term.limit


def _props(term: t.Props, value: Json) -> bool:
    if type(value) is not dict:
        return True
    fields = term.by_name
    for name, item in value.items():  # noqa: SIM110 (a plain loop is twice as quick, and this one is hot)
        if name in fields and not holds(fields[name], item):
            return False
    return True


def _all(term: t.AllOf, value: Json) -> bool:
    for part in term.parts:  # noqa: SIM110
        if not _RULES[type(part)](part, value):
            return False
    return True


def _ref(term: t.Ref, value: Json) -> bool:
    """A type that holds itself in two ways would be asked about a part twice as often at each level."""
    if type(value) is not dict and type(value) is not list:
        return holds(term.target, value)
    if (answers := _answers.get()) is None:
        with remembering({}):
            return holds(term.target, value)
    if (key := (term, id(value))) not in answers:
        answers[key] = holds(term.target, value), value
    return answers[key][0]


def _each(term: t.Each, value: Json) -> bool:
    if type(value) is not dict:
        return True
    return all(holds(term.value, item) for name, item in value.items() if holds(term.key, name))


def _items(term: t.Items, value: Json) -> bool:
    if type(value) is not list:
        return True
    if not all(map(holds, term.prefix, value)):
        return False
    # A long witness repeats one object, which need not be judged again and again.
    rest = {id(item): item for item in value[len(term.prefix) :]}
    return term.rest is None or all(holds(term.rest, item) for item in rest.values())


def _contains(term: t.Contains, value: Json) -> bool:
    if type(value) is not list:
        return True
    count = sum(holds(term.term, item) for item in value[term.start :])
    return count >= term.least and (term.most is None or count <= term.most)


_RULES: dict[type, Callable[[Any, Json], bool]] = {
    t.AllOf: _all,
    t.AnyOf: lambda term, value: any(holds(part, value) for part in term.parts),
    t.AtMostOne: lambda term, value: sum(holds(part, value) for part in term.parts) <= 1,
    t.Not: lambda term, value: not holds(term.term, value),
    t.If: lambda term, value: holds(term.then if holds(term.condition, value) else term.otherwise, value),
    t.Ref: _ref,
    t.Kinds: lambda term, value: kind_of(value) in term.kinds,
    t.Values: lambda term, value: freeze(value) in term.members,
    t.Bound: _bound,
    t.MultipleOf: lambda term, value: not _is_number(value) or exact(value) % term.step == 0,
    t.Size: _size,
    t.Matches: lambda term, value: type(value) is not str or language(term).matches(value),
    t.Required: lambda term, value: type(value) is not dict or term.name in value,
    t.Props: _props,
    t.Each: _each,
    t.Items: _items,
    t.Contains: _contains,
    t.Unique: lambda _, value: type(value) is not list or len(set(map(freeze, value))) == len(value),
    t.Refusal: lambda _, __: False,
    **dict.fromkeys(t.Note.__subclasses__(), lambda _, __: True),
}
