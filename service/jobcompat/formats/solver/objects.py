"""An object with the fields that a branch calls for, and as few others as will do."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.branch import Branch
from jobcompat.formats.solver.budget import MOST_ITEMS, Undecided
from jobcompat.formats.solver.membership import holds
from jobcompat.values import MISSING, Json

if TYPE_CHECKING:
    from jobcompat.formats.solver.search import Solver

# A field that no constraint names: what its name is in, and what its value is in.
Unnamed = tuple[t.Term, t.Term]


def find_object(branch: Branch, solver: "Solver") -> Json:
    return _Objects(branch, solver).find()


class _Objects:
    def __init__(self, branch: Branch, solver: "Solver") -> None:
        self.solver = solver
        self.props = branch.having(t.Props)
        self.rules = branch.having(t.Each)
        self.required = [required.name for required in branch.having(t.Required)]
        self.absent = {required.name for required in branch.lacking(t.Required)}
        self.wanted = [(rule.key, t.negate(rule.value)) for rule in branch.lacking(t.Each)]
        self.least, self.most = branch.size("object")
        listed = [name for props in self.props for name in props.by_name]
        self.names = dict.fromkeys([*listed, *self.required, *sorted(self.absent)])

    def find(self) -> Json:
        if self.most is not None and self.least > self.most:
            return MISSING
        return self._place(self.wanted, dict.fromkeys(self.required, t.TRUE), [])

    def _term(self, name: str) -> t.Term:
        """What the value of the field `name` must be in."""
        if name in self.absent:
            return t.FALSE
        named = [props.by_name[name] for props in self.props if name in props.by_name]
        return t.all_of(*named, *(rule.value for rule in self.rules if holds(rule.key, name)))

    def _place(self, wanted: list[Unnamed], named: dict[str, t.Term], unnamed: list[Unnamed]) -> Json:
        """Give each field that must exist a place: a known name, a field placed before, or a new one."""
        self.solver.budget.spend("the fields of an object", 1 + len(named) // 10)
        if self.most is not None and len(named) + len(unnamed) > self.most:
            return MISSING
        if not wanted:
            return self._build(named, unnamed)
        (key, value), *rest = wanted

        def places() -> Iterator[tuple[dict[str, t.Term], list[Unnamed]]]:
            for name in self.names:
                if holds(key, name):
                    both = t.all_of(named.get(name, t.TRUE), value)
                    if self.solver.may_exist(name, self._term(name), both):
                        yield named | {name: both}, unnamed
            for names, values in self._unnamed(key):
                if self.solver.may_exist("*", values, value):
                    yield named, [*unnamed, (names, t.all_of(values, value))]
            for index, (names, values) in enumerate(unnamed):
                shared = t.all_of(names, key), t.all_of(values, value)
                if all(self.solver.may_exist("*", term) for term in shared):
                    yield named, [*unnamed[:index], shared, *unnamed[index + 1 :]]

        return self.solver.first(places(), lambda place: self._place(rest, *place))

    def _unnamed(self, key: t.Term) -> list[Unnamed]:
        """The kinds of field with a name in `key` that no constraint names, by the rules that apply."""
        kinds = [(t.all_of(t.STRING, key, t.negate(t.Values(tuple(self.names)))), t.all_of())]
        for rule in self.rules:
            self.solver.budget.spend("the patterns of field names", len(kinds))
            inside = [(t.all_of(names, rule.key), t.all_of(values, rule.value)) for names, values in kinds]
            outside = [(t.all_of(names, t.negate(rule.key)), values) for names, values in kinds]
            allowed = (kind for kind in inside + outside if kind[1] != t.FALSE)
            kinds = [(names, values) for names, values in allowed if self.solver.may_exist("*", names)]
        return kinds

    def _build(self, named: dict[str, t.Term], unnamed: list[Unnamed]) -> Json:
        fields, doubt = {}, None
        # The field that was constrained last is the likeliest to be impossible.
        latest = [name for props in self.props[-1:] for name in props.by_name if name in named]
        for name in dict.fromkeys([*latest, *reversed(named)]):
            try:
                fields[name] = self.solver.find_inside(name, self._term(name), named[name])
            except Undecided as raised:
                doubt = doubt or raised
            else:
                if fields[name] is MISSING:
                    return MISSING
        if doubt:
            raise doubt
        fields = {name: fields[name] for name in self.names if name in fields}
        for names, values in unnamed:
            key = next(self.solver.distinct("*", names, taken=fields), None)
            if key is None:
                if self.solver.find_inside("*", names) is MISSING:
                    return MISSING
                raise Undecided("several fields compete for a few allowed names")
            fields[key] = self.solver.find_inside(key, values)
            if fields[key] is MISSING:
                return MISSING
        return self._filled(fields)

    def _filled(self, fields: dict[str, Json]) -> Json:
        spare = self._spare(fields)
        while len(fields) < self.least:
            name, value = next(spare, (None, None))
            if name is None:
                return MISSING
            if self.least > MOST_ITEMS:
                raise Undecided(f"an object of {self.least} fields is too large to show")
            fields[name] = value
        return fields

    def _spare(self, fields: dict[str, Json]) -> Iterator[tuple[str, Json]]:
        for name in self.names:
            value = MISSING if name in fields else self.solver.find_inside(name, self._term(name))
            if value is not MISSING:
                yield name, value
        for names, values in self._unnamed(t.TRUE):
            if (value := self.solver.find_inside("*", values)) is not MISSING:
                yield from ((name, value) for name in self.solver.distinct("*", names, taken=fields))
