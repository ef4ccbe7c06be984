"""Simplifying an expression for a set of payloads: what all of them agree on becomes a constant.

What the payloads do not agree on stays in the tree, and is noted as a way to split the set.
"""

from collections.abc import Callable, Hashable
from typing import Final

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.intent import tree
from jobcompat.checks.intent.expression import Expression, apply
from jobcompat.checks.intent.polynomials import arithmetic
from jobcompat.checks.intent.tree import Call, Constant, Get, Has, Loop, Name, Node, constant, sort_key
from jobcompat.checks.pairs.field_diff import concrete, places
from jobcompat.checks.pairs.writer import Writer
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.membership import holds, kind_of
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Json, Path, Step, exact, get

FAILS: Final = Name("fails")
# For each comparison with a limit: whether that is an upper one, and whether it is strict.
_ORDER = {"_<_": (True, True), "_<=_": (True, False), "_>_": (False, True), "_>=_": (False, False)}
_MIRRORED = {"_<_": "_>_", "_<=_": "_>=_", "_>_": "_<_", "_>=_": "_<=_", "_==_": "_==_", "_!=_": "_!=_"}
_BY_VALUE = {*_MIRRORED, "double", "int"}
# A number is a double on one side and an int on the other, and no more than that.
RETYPED: Final = "retyped"


class Region:
    """Some of a writer's payloads, `sample` among them. `by_position`: an expression indexes a list."""

    def __init__(self, writer: Writer, term: t.Term, sample: Json, by_position: bool) -> None:
        self.by_position = by_position
        self.writer, self.term, self.sample = writer, term, sample
        self.splits: dict[t.Term, None] = {}
        self.varying: dict[Path, None] = {}
        self.integers: set[Node] = set()
        self.equal: dict[Node, Node] = {}

    def agrees_on(self, condition: t.Term) -> bool:
        """Whether `condition` comes out for all payloads as it does for the sample."""
        other = t.negate(condition) if holds(condition, self.sample) else condition
        return not self.writer.may_send(self.term, other)

    def always(self, path: Path, term: t.Term) -> bool:
        """Whether no payload has a value at `path` that is outside `term`."""
        return not self.writer.may_send(self.term, t.at(path, t.negate(term)))

    def decide(self, condition: t.Term) -> bool | None:
        """The answer for all payloads. Where they differ it is None, and the condition is kept as a split."""
        if self.agrees_on(condition):
            return holds(condition, self.sample)
        self.splits[condition] = None
        return None

    def as_a_result(self, node: Node) -> Node:
        """Results are compared as JSON, so a conversion that keeps every number here makes no difference."""
        match node:
            case Call("int" | "double" as function, (Get(path, None) as operand,)) if path in self.varying:
                kept = t.all_of(t.INTEGER if function == "int" else t.NUMBER, t.between(-(2**53), 2**53))
                is_int = function == "int" and operand in self.integers
                return operand if is_int or self.always(path, kept) else node
            case Call("string", (Get(path, None) as operand,)) if path in self.varying:
                return operand if self.always(path, t.STRING) else node
        return by_value(node)


class Reduction:
    """`seen_as` tells how this side's value at a path may differ from the writer's own."""

    def __init__(
        self, region: Region, side: CompiledShape, seen_as: Callable[[Path, bool], Hashable] = lambda *_: None
    ) -> None:
        self.region, self.side, self.seen_as = region, side, seen_as
        self.seen = side.sees(region.sample, region.writer.shape)

    def of(self, node: Node) -> Node:
        reduced = self._reduced(node)
        return self.region.equal.get(reduced, reduced)

    def _reduced(self, node: Node) -> Node:
        match node:
            case Get(path):
                return self._get(path)
            case Has(path):
                return self._has(path)
            case Loop():
                return self._loop(node)
            case Call("@in", (Constant() as name, Get(path))) if (
                self._is_object(path) and type(name.value) is str
            ):
                return self._has((*path, name.value))
            case Call("_?_:_", (condition, then, otherwise)):
                condition = self.of(condition)
                if condition == FAILS or isinstance(condition, Constant):
                    branches: dict[Node, Node] = {constant(True): then, constant(False): otherwise}
                    return self.of(branches.get(condition, FAILS))
                return Call("_?_:_", (condition, self.of(then), self.of(otherwise)))
            case Call("_&&_" | "_||_" as function, (left, right)):
                settles, left = constant(function == "_||_"), self.of(left)
                if left == settles or (right := self.of(right)) == settles:
                    return settles
                known = all(side == FAILS or isinstance(side, Constant) for side in (left, right))
                return self._call(function, (left, right)) if known else Call(function, (left, right))
            case Call(function, arguments):
                return self._call(function, tuple(map(self.of, arguments)))
        return node

    def _loop(self, loop: Loop) -> Node:
        """Any item could be the first, so what holds for the first item of every payload holds for all."""
        over, body = self.of(loop.over), loop.body
        if over == FAILS:
            return FAILS
        if over in (constant([]), constant({})):
            return Loop(loop.variable, constant([]), (self.of(body[0]), self.of(body[-1])))
        if isinstance(loop.over, Get) and isinstance(over, Get) and over.path in self.region.varying:
            path, step = loop.over.path, self._stand_in(over.path)
            if step is not None and (there := self.region.decide(t.at((*over.path, step)))) is not None:
                item = Name(loop.variable) if step == 0 else Call("_[_]", (loop.over, Name(loop.variable)))
                parts = body if there else (body[0], body[-1])
                reduced = tuple(self.of(tree.replaced(part, item, Get((*path, step)))) for part in parts)
                if FAILS in reduced:
                    return FAILS
                return Loop(loop.variable, Get(over.path, self.seen_as(path, False)), reduced)
        return Loop(loop.variable, over, tuple(map(self.of, body)))

    def _stand_in(self, path: Path) -> Step | None:
        """The item or entry that stands for all, where the schemas and expressions treat all alike."""
        writer = self.region.writer
        views = View.of(writer.shape.schema.declared, path), View.of(self.side.takes(writer.shape), path)
        has_places = (view.names or any(items.prefix for _, items in view.each(t.Items)) for view in views)
        if self.region.by_position or any(has_places):
            return None
        if self.region.decide(t.at(path, t.ARRAY)):
            return 0
        uniform = all(rule.key == t.TRUE for view in views for _, rule in view.each(t.Each))
        return tree.ANY_KEY if uniform and self.region.decide(t.at(path, t.OBJECT)) else None

    def _origin(self, path: Path) -> Path | None:
        """An argument may come by position or by name, and then the payloads must agree on which."""
        origins = self.side.schema.origins(path, self.region.writer.shape.schema)
        for origin in origins[:-1]:
            if (there := self._is_there(origin)) is not False:
                return origin if there else None
        return origins[-1] if origins else None

    def _is_object(self, path: Path) -> bool:
        origin = self._origin(path)
        return origin is not None and bool(self.region.decide(t.at(origin, t.OBJECT)))

    def _is_there(self, origin: Path) -> bool | None:
        """Whether the payloads have a value at `origin`. None unless all of them lack it at the same step."""
        for depth, step in enumerate(origin):
            holder = t.at(origin[:depth], t.OBJECT if isinstance(step, str) else t.ARRAY)
            for condition in (holder, t.at(origin[: depth + 1])):
                if not (there := self.region.decide(condition)):
                    return there
        return True

    def _unsettled(self, kind: type[Get | Has], path: Path) -> Node:
        # Where a decoder fills in or renames, only the same schema is sure to see the same.
        comparable = self.side.schema.verbatim or self.side.schema is self.region.writer.shape.schema
        return kind(path, self.seen_as(path, True) if comparable else self.side.digest)

    def _get(self, path: Path) -> Node:
        origin = self._origin(path)
        if origin is None or (there := self._is_there(origin)) is None:
            return self._unsettled(Get, path)
        sent, seen = get(self.region.sample, origin), get(self.seen, path)
        if not there or self.region.agrees_on(t.at(origin, t.one_of_values([sent]))):
            return FAILS if seen is MISSING else constant(seen)
        self.region.varying[origin] = None
        node = Get(origin, self.seen_as(path, True))
        is_integer = type(seen) is int and self.region.agrees_on(t.at(origin, t.INTEGER))
        if is_integer and not self._may_be_double(origin):
            self.region.integers.add(node)
        return node

    def _may_be_double(self, origin: Path) -> bool:
        doubles = View.of(self.side.takes(self.region.writer.shape), origin).doubles
        return self.region.writer.may_send(self.region.term, doubles)

    def _has(self, path: Path) -> Node:
        origin = self._origin(path)
        if origin is None or self._is_there(origin) is None:
            return self._unsettled(Has, path)
        parent = get(self.seen, path[:-1])
        return constant(path[-1] in parent) if isinstance(parent, dict) else FAILS

    def _call(self, function: str, arguments: tuple[Node, ...]) -> Node:
        if FAILS in arguments:
            return FAILS
        values = [argument.value for argument in arguments if isinstance(argument, Constant)]
        if len(values) == len(arguments):
            if function == "[]":
                return constant(values)
            if function == "{}" and all(type(key) is str for key in values[::2]):
                return constant(dict(zip(values[::2], values[1::2], strict=True)))
            if (result := apply(function, values)) is not MISSING:
                return FAILS if isinstance(result, tree.Failed) else constant(result)
        if function in _BY_VALUE:
            arguments = tuple(map(by_value, arguments))
        if function in _MIRRORED and sort_key(arguments[0]) < sort_key(arguments[1]):
            function, arguments = _MIRRORED[function], arguments[::-1]
        if function == "_*_":
            arguments = tuple(sorted(arguments, key=sort_key))
        if (decided := self._comparison(function, arguments)) is not None:
            return constant(decided)
        in_one_form = arithmetic(function, arguments, self.region.integers)
        return in_one_form or Call(function.replace(".size", "size"), arguments)

    def _comparison(self, function: str, arguments: tuple[Node, ...]) -> bool | None:
        """Compare a part of the payload with a constant, by asking which payloads there are."""
        match arguments:
            case (Get(path, None), Constant(value=value)) if path in self.region.varying:
                pass
            case (Call("size", (Get(path, None),)), Constant(value=int(size))) if function in _ORDER:
                return self._size(path, size, *_ORDER[function])
            case (Constant() as left, Get() | Call() as right) if function in _MIRRORED:
                return self._comparison(_MIRRORED[function], (right, left))
            case _:
                return None
        if function in ("_==_", "_!=_") or (function == "@in" and isinstance(value, list)):
            listed = t.at(path, t.one_of_values(value if function == "@in" else [value]))
            return self.region.decide(t.negate(listed) if function == "_!=_" else listed)
        is_number = type(value) in (int, float) and abs(value) < 2**53
        if function in _ORDER and is_number and self.region.decide(t.at(path, t.NUMBER)):
            return self.region.decide(t.at(path, t.Bound(exact(value), *_ORDER[function])))
        return None

    def _size(self, path: Path, limit: int, upper: bool, strict: bool) -> bool | None:
        if strict:
            limit += -1 if upper else 1
        if path not in self.region.varying or limit >= 10_000:
            return None
        sizes = (t.Size(kind, limit, upper) for kind in ("string", "array", "object"))
        return self.region.decide(t.at(path, t.all_of(*sizes)))


def by_value(node: Node) -> Node:
    """For a place where 1 and 1.0 are the same."""
    return Get(node.path) if isinstance(node, Get) and node.seen_as == RETYPED else node


def kind_at(payload: Json, path: Path) -> t.Term:
    """The payloads that have the same kind of value at `path`."""
    return t.at(path, t.Kinds(frozenset({kind_of(get(payload, path))})))


def difference(
    writer: Writer, payloads: t.Term, reader: CompiledShape, read: Expression, path: Path, deep: bool
) -> Hashable:
    """How the reader's value at `path` may differ from the writer's, or None. `deep` looks below it too."""
    own, theirs = (side.takes(writer.shape) for side in (writer.shape, reader))
    retyped: Hashable = None
    for use in read.uses:
        is_below = len(use.path) >= len(path) and tree.starts(path, use.path[: len(path)])
        if not is_below or (len(use.path) > len(path) and not deep):
            continue
        below = concrete(View.of(reader.schema.delivered), use.path)[len(path) :]
        origins = reader.schema.origins((*path, *below), writer.shape.schema)
        if not origins or any(origin[len(origin) - len(below) :] != below for origin in origins):
            return reader.digest
        views = [(View.of(own, origin), View.of(theirs, origin)) for origin in origins]
        if use.whole:
            views += [
                (place.base, place.other) for pair in views for place in places(writer, payloads, *pair)
            ]
        for written, seen in views:
            filled_in = below and not reader.schema.verbatim and written.defaults != seen.defaults
            if filled_in or seen.each(t.Converted):
                return reader.digest
            if written.doubles != seen.doubles:
                otherwise = t.If(written.doubles, t.negate(seen.doubles), seen.doubles)
                if writer.may_send(payloads, t.at(seen.path, t.INTEGER), otherwise):
                    retyped = RETYPED
    return retyped
