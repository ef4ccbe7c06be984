"""What a schema says about one place in a payload."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds
from jobcompat.values import MISSING, Json, Path, Step, freeze, get

T = TypeVar("T", bound=t.Term)
# The whole payloads for which a term applies at the place, and that term.
Guarded = tuple[t.Term, t.Term]
# The fields by which a payload is known for one branch of some unions, with their values.
Tags = list[tuple[Path, Json]]


def tagged(tags: Tags) -> t.Term:
    return t.all_of(*(t.at(path, t.one_of_values([value])) for path, value in tags))


def named_by(atom: t.Term) -> Iterable[str]:
    """The fields that a constraint names one by one."""
    if type(atom) is t.Required:
        return [atom.name]
    return atom.by_name if type(atom) is t.Props else ()


@dataclass(frozen=True)
class View:
    path: Path
    sources: tuple[Guarded, ...]

    @classmethod
    def of(cls, term: t.Term, path: Path = ()) -> "View":
        view = cls((), ((t.TRUE, term),))
        if type(term) is t.Ref or (type(term) is t.AllOf and term.parts):
            # Kept with the schema, so that each pair it is in finds its places worked out.
            view = vars(term).setdefault("view", view)
        for step in path:
            view = view.child(step)
        return view

    @cached_property
    def atoms(self) -> list[Guarded]:
        atoms = (atom for guard, term in self.sources for atom in self._expand(guard, guard, term))
        return list(dict.fromkeys(atoms))

    def _expand(self, entry: t.Term, guard: t.Term, term: t.Term) -> Iterator[Guarded]:
        def where(condition: t.Term, *terms: t.Term) -> Iterator[Guarded]:
            return self._expand(entry, t.all_of(guard, t.at(self.path, condition)), t.all_of(*terms))

        for atom in t.conjuncts(term):
            match atom:
                case t.AnyOf(parts) if parts:
                    for part in parts:
                        yield from where(part, part)
                case t.If(condition, then, otherwise):
                    yield from where(condition, condition, then)
                    yield from where(t.negate(condition), otherwise)
                case t.Default():
                    # A default applies where there is no value, so no branch of this place guards it.
                    yield entry, atom
                case _:
                    yield guard, atom

    @cached_property
    def constraints(self) -> frozenset[t.Term]:
        return frozenset(atom for _, atom in self.atoms if not isinstance(atom, t.Note))

    def each(self, kind: type[T]) -> list[tuple[t.Term, T]]:
        return self._by_type.get(kind, [])

    @cached_property
    def _by_type(self) -> dict[type, list[Any]]:
        by_type: dict[type, list[Any]] = {}
        for entry in self.atoms:
            by_type.setdefault(type(entry[1]), []).append(entry)
        return by_type

    @property
    def term(self) -> t.Term:
        """Of a view of whole payloads."""
        ((_, term),) = self.sources
        return term

    @property
    def has_parts(self) -> bool:
        return not self._by_type.keys().isdisjoint((t.Props, t.Required, t.Each, t.Items, t.Contains))

    def child(self, step: Step) -> "View":
        if step not in self.names:
            return self._child(step)
        return self._children.get(step) or self._children.setdefault(step, self._child(step))

    @cached_property
    def _children(self) -> dict[Step, "View"]:
        return {}

    def _child(self, step: Step) -> "View":
        sources: list[Guarded] = []
        if isinstance(step, int):
            sources += [(guard, item) for guard, items in self.each(t.Items) if (item := items.at(step))]
            sources += [
                (t.all_of(g, t.at((*self.path, step), c.term)), c.term) for g, c in self.each(t.Contains)
            ]
        else:
            sources += [(guard, p.by_name[step]) for guard, p in self.each(t.Props) if step in p.by_name]
            sources += [(guard, rule.value) for guard, rule in self.each(t.Each) if holds(rule.key, step)]
        return View((*self.path, step), tuple(dict.fromkeys(sources)))

    @cached_property
    def names(self) -> dict[str, list[t.Term]]:
        """The fields that are named one by one, each with the guards under which it is."""
        names: dict[str, list[t.Term]] = {}
        for guard, atom in self.atoms:
            for name in named_by(atom):
                names.setdefault(name, []).append(guard)
        return names

    def tags(self, path: Path, payload: Json) -> Tags:
        """The constants that put `payload` in its branch of each union on the way to `path`."""
        tags, view = [], self
        for step in path:
            held = get(payload, view.path)
            in_a_union = any(guard != t.TRUE for guard, _ in view.each(t.Props))
            if in_a_union and isinstance(held, dict):
                for name in sorted(held.keys() - {step}):
                    listed = view.child(name).each(t.Values)
                    constants = {v for guard, v in listed if guard != t.TRUE and len(v.frozen) == 1}
                    if len(constants) > 1 and t.Values((freeze(held[name]),)) in constants:
                        tags.append(((*view.path, name), held[name]))
            view = view.child(step)
        return tags

    def reading(self, name: Step, is_named: bool = True) -> t.Term:
        """The payloads in which the schema reads the field `name` of this object.

        It does where it names the field or a pattern for it, and where the object is a map: values of
        a stated type under any name. Beside named fields, `additionalProperties` only lets pass a
        field that `is_named` by the other side.
        """
        if isinstance(name, int):
            return t.FALSE if self.child(name).each(t.Unread) else t.TRUE
        is_named = is_named or name in self.names
        guards = list(self.names.get(name, ()))
        for guard, rule in self.each(t.Each):
            if rule.value != t.FALSE and holds(rule.key, name):
                is_map = rule.value != t.TRUE and (rule.key == t.TRUE or not is_named)
                if is_map or rule.keyword == "patternProperties":
                    guards.append(guard)
        return t.TRUE if t.TRUE in guards else t.either(*guards)

    @cached_property
    def defaults(self) -> dict[Hashable, t.Term]:
        """What an absent value is taken for, each with the payloads in which it is. The first wins."""
        guards: dict[Hashable, list[t.Term]] = {}
        for guard, note in self.each(t.Default):
            guards.setdefault(note.frozen, []).append(guard)
        defaults: dict[Hashable, t.Term] = {}
        earlier: list[t.Term] = []
        guards[MISSING] = [t.TRUE]
        for frozen, found in guards.items():
            if (applies := t.all_of(t.either(*found), t.negate(t.either(*earlier)))) != t.FALSE:
                defaults[frozen] = applies
            earlier += found
        return defaults

    @cached_property
    def doubles(self) -> t.Term:
        """The payloads in which a number here is declared a `number`, and not an `integer`."""
        numeric = [(guard, atom.kinds) for guard, atom in self.each(t.Kinds) if "integer" in atom.kinds]
        integers = t.any_of(*(guard for guard, kinds in numeric if "fraction" not in kinds))
        fractions = t.any_of(*(guard for guard, kinds in numeric if "fraction" in kinds))
        return t.all_of(fractions, t.negate(integers))
