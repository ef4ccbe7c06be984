"""A CEL expression as a tree in which equal expressions are equal nodes."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Final, NamedTuple

import msgspec

from jobcompat.values import Json, Path, freeze

# In a path, each item of the list that a macro runs over.
EACH: Final = -1
# The key that stands for every key of a map.
ANY_KEY: Final = "example"


class Node(msgspec.Struct, frozen=True, cache_hash=True):
    pass


class Constant(Node, frozen=True):
    """Held as JSON text, in which 1, 1.0 and true differ as they do in CEL."""

    spelling: str

    @property
    def value(self) -> Json:
        return json.loads(self.spelling)


class Get(Node, frozen=True):
    """A part of the payload. `seen_as` is set where the two sides may see different values there."""

    path: Path
    seen_as: Hashable = None


class Has(Node, frozen=True):
    path: Path
    seen_as: Hashable = None


class Name(Node, frozen=True):
    """A macro's variable, a type, or a literal that JSON does not have."""

    name: str


class Call(Node, frozen=True):
    """A function or an operator. `.f` is a method, `[]` a list, `{}` a map and `has` a presence test."""

    function: str
    arguments: tuple[Node, ...]


class Loop(Node, frozen=True):
    variable: str
    over: Node
    body: tuple[Node, ...]


class Polynomial(Node, frozen=True):
    """A sum of products of the payload's integers, each with its factor."""

    terms: frozenset[tuple[tuple[Node, ...], int]]


def sort_key(node: Node) -> tuple[Any, ...]:
    """A fixed order for operands, so that `a * b` and `b * a` become the same node."""
    match node:
        case Call(function, arguments):
            return 0, function, [sort_key(argument) for argument in arguments]
        case Constant(spelling):
            return 1, spelling
        case Get(path, seen_as) | Has(path, seen_as):
            return 2, isinstance(node, Has), json.dumps(path), str(seen_as)
        case Loop(variable, over, body):
            return 3, variable, [sort_key(part) for part in (over, *body)]
        case Name(name):
            return 4, name
    assert isinstance(node, Polynomial)
    return 5, sorted((list(map(sort_key, product)), factor) for product, factor in node.terms)


@dataclass(frozen=True)
class Failed:
    """What an expression gives where it has no value."""

    reason: str


class Use(NamedTuple):
    """A part of the payload that an expression depends on: all of it, or just its presence or size."""

    path: Path
    whole: bool


def constant(value: Json) -> Constant:
    return Constant(json.dumps(value, sort_keys=True))


def build(expr: Any, variables: tuple[str, ...] = ()) -> Node:
    """From the protobuf form. A macro's variables are named by depth, so their names do not matter."""

    def each(*parts: Any) -> tuple[Node, ...]:
        return tuple(build(part, variables) for part in parts)

    match expr.WhichOneof("expr_kind"):
        case "const_expr":
            kind = expr.const_expr.WhichOneof("constant_kind")
            value = None if kind == "null_value" else getattr(expr.const_expr, kind)
            return Name(f"{kind} {value!r}") if kind in ("uint64_value", "bytes_value") else constant(value)
        case "ident_expr" if (name := expr.ident_expr.name) in variables:
            return Name(f"#{len(variables) - variables[::-1].index(name)}")
        case "ident_expr":
            return Get(()) if expr.ident_expr.name == "payload" else Name(expr.ident_expr.name)
        case "select_expr":
            (operand,), name = each(expr.select_expr.operand), expr.select_expr.field
            return _call("has" if expr.select_expr.test_only else "_[_]", (operand, constant(name)))
        case "call_expr":
            call = expr.call_expr
            if call.HasField("target"):
                return Call(f".{call.function}", each(call.target, *call.args))
            return _call(call.function, each(*call.args))
        case "list_expr":
            return Call("[]", each(*expr.list_expr.elements))
        case "struct_expr" if expr.struct_expr.message_name:
            return Name(str(expr))
        case "struct_expr":
            entries = [each(entry.map_key, entry.value) for entry in expr.struct_expr.entries]
            entries.sort(key=lambda entry: sort_key(entry[0]))
            return Call("{}", tuple(node for entry in entries for node in entry))
    loop = expr.comprehension_expr
    inner = (*variables, loop.iter_var)
    body = (build(part, inner) for part in (loop.accu_init, loop.loop_condition, loop.loop_step, loop.result))
    return _fused(Loop(f"#{len(inner)}", build(loop.iter_range, variables), tuple(body)))


def _filter(node: Node) -> Node | None:
    """The condition, where the node is a `filter`."""
    match node:
        case Loop(variable, _, (_, _, Call("_?_:_", (condition, Call("_+_", (_, kept)), _)), _)):
            return condition if kept == Call("[]", (Name(variable),)) else None
    return None


def _fused(loop: Loop) -> Loop:
    """A macro over a `filter` as one macro over the list itself, so that its items are the payload's."""
    if not isinstance(loop.over, Loop) or (condition := _filter(loop.over)) is None:
        return loop
    start, going_on, step, result = loop.body
    if (own := _filter(loop)) and isinstance(step, Call):
        step = Call("_?_:_", (Call("_?_:_", (condition, own, constant(False))), *step.arguments[1:]))
    else:
        step = Call("_?_:_", (condition, step, Name("@result")))
    return Loop(loop.variable, loop.over.over, (start, going_on, step, result))


def replaced(node: Node, old: Node, new: Node) -> Node:
    match node:
        case _ if node == old:
            return new
        case Loop(variable, over, body):
            return Loop(variable, replaced(over, old, new), tuple(replaced(part, old, new) for part in body))
        case Call(function, arguments):
            return _call(function, tuple(replaced(argument, old, new) for argument in arguments))
    return node


def starts(path: Path, used: Path) -> bool:
    """Whether `path` is at or within a place that an expression uses."""
    return len(path) >= len(used) and all(b in (a, EACH) for a, b in zip(path, used, strict=False))


def _call(function: str, arguments: tuple[Node, ...]) -> Node:
    """A lookup in the payload becomes a path."""
    match function, arguments:
        case "_[_]", (Get(path), Constant(value=step)) if _is_step(step):
            return Get((*path, step))
        case "has", (Get(path), Constant(value=name)):
            return Has((*path, name))
    return Call(function, arguments)


def nodes(node: Node) -> Iterator[Node]:
    yield node
    match node:
        case Call(_, arguments):
            yield from chain.from_iterable(map(nodes, arguments))
        case Loop(_, over, body):
            yield from chain.from_iterable(map(nodes, (over, *body)))


def literals(node: Node) -> list[Json]:
    values = (part.value for part in nodes(node) if isinstance(part, Constant))
    return list({freeze(value): value for value in values}.values())


def certain_reads(node: Node) -> Iterator[Path]:
    """The parts without which the expression fails, whichever way its conditions go."""
    match node:
        case Get(path):
            yield path
        case Call("_?_:_", (first, *_)) | Loop(_, first):
            yield from certain_reads(first)
        case Call(function, arguments) if function not in ("_&&_", "_||_"):
            for argument in arguments:
                yield from certain_reads(argument)


def uses(node: Node, items: dict[str, Path] | None = None) -> Iterator[Use]:
    items = items or {}
    match node:
        case _ if (path := _place(node, items)) is not None:
            yield Use(path, whole=True)
        case Has(path):
            yield Use(path, whole=False)
        case Call("has", (operand, Constant() as name)) | Call("@in", (Constant() as name, operand)) if (
            path := _place(operand, items)
        ) is not None and (node.function == "has" or not path):
            yield Use((*path, name.value), whole=False)
        case Call("size" | ".size", (operand,)) if (path := _place(operand, items)) is not None:
            yield Use(path, whole=False)
        case Call("size" | ".size", (Loop(variable, over) as loop,)) if condition := _filter(loop):
            yield from uses(Loop(variable, over, (condition,)), items)
        case Call("_==_" | "_!=_", (operand, Constant(spelling="null"))) if (
            path := _place(operand, items)
        ) is not None:
            yield Use(path, whole=False)
        case Call(_, arguments):
            for argument in arguments:
                yield from uses(argument, items)
        case Loop(variable, over, body):
            path = _place(over, items)
            yield from uses(over, items) if path is None else [Use(path, whole=False)]
            for part in body:
                yield from uses(part, items if path is None else items | {variable: (*path, EACH)})


def _place(node: Node, items: dict[str, Path]) -> Path | None:
    match node:
        case Get(path):
            return path
        case Name(name):
            return items.get(name)
        case Call("_[_]", (operand, Name(name))) if name in items:
            return items[name] if items[name][:-1] == _place(operand, items) else None
        case Call("_[_]", (operand, Constant() as key)) if _is_step(key.value):
            parent = _place(operand, items)
            return None if parent is None else (*parent, key.value)
    return None


def _is_step(value: Json) -> bool:
    return type(value) is str or (type(value) is int and 0 <= value < 1000)
