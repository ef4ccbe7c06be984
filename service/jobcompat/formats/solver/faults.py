"""Why a value is not in a term, and what the term would be without that objection."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds
from jobcompat.formats.solver.view import View
from jobcompat.values import Json, Path, Step

Rebuild = Callable[[t.Term], t.Term]


class _Relaxed(NamedTuple):
    """The key of a reference with a waiver in it, which remembers where it came from."""

    origin: Hashable
    term: t.Term


@dataclass(frozen=True)
class Fault:
    """The constraint `atom` fails at `path`. `route` leads from there back up to the whole term."""

    path: Path
    atom: t.Term
    waiver: t.Term = t.TRUE
    route: tuple[tuple[Hashable, Rebuild], ...] = ()

    def within(self, rebuild: Rebuild, origin: Hashable = None) -> "Fault":
        return replace(self, route=(*self.route, (origin, rebuild)))

    @property
    def origins(self) -> list[Hashable]:
        return [origin for origin, _ in self.route if origin is not None]

    def waived(self) -> t.Term:
        return self._rebuilt(0, self.waiver)

    def without_recursion(self) -> t.Term | None:
        """The whole term, cut off where the route enters a reference for the second time, if it does."""
        entered = set()
        for index, (origin, _) in reversed(list(enumerate(self.route))):
            if origin is not None and origin in entered:
                return self._rebuilt(index + 1, t.TRUE)
            entered.add(origin)
        return None

    def _rebuilt(self, start: int, term: t.Term) -> t.Term:
        for _, rebuild in self.route[start:]:
            term = rebuild(term)
        return term


def faults(term: t.Term, value: Json, writer: View) -> list[Fault]:
    """Every objection of `term` to `value`, which stands at the place of `writer`."""
    if holds(term, value):
        return []
    match term:
        case t.Ref():
            origin = term.key.origin if isinstance(term.key, _Relaxed) else term.key
            return _inside(
                term.target, value, writer, lambda new: t.lazy(_Relaxed(origin, new), lambda: new), origin
            )
        case t.AllOf(parts):
            found = []
            for index, part in enumerate(parts):
                found += _inside(part, value, writer, partial(_part, term, index))
            for fault in found:
                if fault.path == writer.path and type(fault.atom) in (t.Kinds, t.Values):
                    # Nothing else is worth saying about a value of the wrong type, or one not listed.
                    return [Fault(fault.path, fault.atom, t.any_of(term, t.negate(fault.atom)))]
                if type(fault.atom) is t.Values and _is_a_tag(fault.path, writer):
                    # The value is of another branch of the writer's union, whose other fields are no news.
                    other_branch = t.at(fault.path[-1:], t.negate(fault.atom))
                    return [Fault(fault.path, fault.atom, t.any_of(term, other_branch))]
            return found
        case t.AnyOf(parts) if parts:
            return _union(term, value, writer)
        case t.If(condition, then, otherwise) if holds(condition, value):
            return _inside(then, value, writer, lambda new: t.If(condition, new, otherwise))
        case t.If(condition, then, otherwise):
            return _inside(otherwise, value, writer, lambda new: t.If(condition, then, new))
        case t.Props() | t.Each() | t.Items() if getattr(term, "keyword", "") != "propertyNames":
            found = []
            for step, part, rebuild in _children(term, value, writer):
                found += _inside(part, value[step], writer.child(step), rebuild)
            return found
        case t.Required(name) | t.Refusal(field=str(name)):
            return [Fault((*writer.path, name), term)]
    return [Fault(writer.path, term)]


def _inside(
    term: t.Term, value: Json, writer: View, rebuild: Rebuild, origin: Hashable = None
) -> list[Fault]:
    return [fault.within(rebuild, origin) for fault in faults(term, value, writer)]


def _is_a_tag(path: Path, writer: View) -> bool:
    constants = writer.child(path[-1]).each(t.Values) if path[:-1] == writer.path else []
    return len({values for guard, values in constants if guard != t.TRUE}) > 1


def _swapped(parts: tuple[t.Term, ...], index: int, new: t.Term) -> tuple[t.Term, ...]:
    return (*parts[:index], new, *parts[index + 1 :])


def _part(term: t.AllOf | t.AnyOf, index: int, new: t.Term) -> t.Term:
    return type(term)(_swapped(term.parts, index, new))


def _children(term: t.Term, value: Json, writer: View) -> Iterator[tuple[Step, t.Term, Rebuild]]:
    match term:
        case t.Props(fields):
            for name, field in fields:
                if name in value:
                    yield name, field, partial(_field, term, name)
        case t.Each():
            for name in value:
                if holds(term.key, name):
                    yield name, term.value, partial(_other_field, term, name, tuple(writer.names))
        case t.Items(prefix, rest):
            for index, item in enumerate(prefix[: len(value)]):
                yield index, item, partial(_item, term, index)
            if rest is not None:
                index = next((i for i in range(len(prefix), len(value)) if not holds(rest, value[i])), -1)
                if index >= 0:
                    yield index, rest, lambda new: t.Items(prefix, new)


def _field(props: t.Props, name: str, new: t.Term) -> t.Term:
    return t.Props(tuple((props.by_name | {name: new}).items()))


def _item(items: t.Items, index: int, new: t.Term) -> t.Term:
    return t.Items(_swapped(items.prefix, index, new), items.rest)


def _other_field(rule: t.Each, name: str, named: tuple[str, ...], new: t.Term) -> t.Term:
    """A field that the writer names is a cause of its own. All those that it does not are one."""
    waived = t.Values((name,)) if name in named else t.negate(t.Values(named))
    kept = t.Each(t.all_of(rule.key, t.negate(waived)), rule.value, rule.keyword)
    return t.all_of(kept, t.Each(t.all_of(rule.key, waived), new, rule.keyword))


def _union(union: t.AnyOf, value: Json, writer: View) -> list[Fault]:
    """The faults in the branch that the value was meant for, or the one fault that it is meant for none."""
    branches = [_inside(part, value, writer, partial(_part, union, i)) for i, part in enumerate(union.parts)]
    typed = [b for b in branches if b[0].path != writer.path or type(b[0].atom) is not t.Kinds]
    if not typed:
        kinds = t.Kinds(frozenset().union(*(b[0].atom.kinds for b in branches if type(b[0].atom) is t.Kinds)))
        return [Fault(writer.path, kinds, t.any_of(union, t.negate(kinds)))]
    tags = [{f.path: f.atom for f in branch if type(f.atom) is t.Values} for branch in typed]
    for path in tags[0]:
        if len(tags) > 1 and all(path in tag for tag in tags):
            known = t.Values(tuple(dict.fromkeys(member for tag in tags for member in tag[path].frozen)))
            return [Fault(path, known, t.any_of(union, t.at(path[len(writer.path) :], t.negate(known))))]

    def distance(branch: list[Fault]) -> tuple[int, ...]:
        near = [f for f in branch if len(f.path) <= len(writer.path) + 1]
        return sum(type(f.atom) is t.Values for f in near), len(near), len(branch)

    return min(typed, key=distance)
