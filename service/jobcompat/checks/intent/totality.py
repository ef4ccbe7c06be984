"""Whether a reduced expression gives a value for every payload, once the kind of each part is settled."""

from jobcompat.checks.intent.reduction import FAILS, Region
from jobcompat.checks.intent.tree import Call, Constant, Get, Node, constant, nodes
from jobcompat.formats.solver import terms as t

# Functions that take any value of the right kinds. Overflow aside: that is CEL's limit, not a worker's.
_TOTAL = frozenset().union(
    ["_?_:_", "_&&_", "_||_", "!_", "@in", "@not_strictly_false", "[]", "{}", "has"],
    ["_==_", "_!=_", "_<_", "_<=_", "_>_", "_>=_", "_+_", "_-_", "-_", "_*_"],
    ["size", "string", "type", "dyn", ".contains", ".startsWith", ".endsWith"],
    [".lowerAscii", ".upperAscii", ".trim", ".replace", ".split", ".join"],
    ["math.@max", "math.@min", "math.abs", "math.ceil", "math.floor", "math.round", "math.trunc"],
)


def never_fails(expression: Node, region: Region) -> bool:
    return all(_gives_a_value(node, region) for node in nodes(expression))


def _gives_a_value(node: Node, region: Region) -> bool:
    def always(path: tuple[str | int, ...], term: t.Term) -> bool:
        return not region.writer.may_send(region.term, t.at(path, t.negate(term)))

    match node:
        case Call("_/_" | "_%_", (_, Get(path))):
            return always(path, t.Not(t.Values((0,))))
        case Call("_/_" | "_%_" | ".matches", (_, argument)):
            return isinstance(argument, Constant) and argument.value != 0
        case Call("_[_]", (Call(".split", (_, Constant(value=separator))), index)):
            return bool(separator) and index == constant(0)
        case Call("timestamp", (Get(path),)):
            return always(path, t.Matches("format", "date-time"))
        case Call("int" | "double", (Get(path),)):
            return always(path, t.NUMBER)
        case Call("int" | "double", (Call(function),)):
            return function in ("_*_", "_/_", "_-_") or function.startswith("math.")
        case Call(function):
            return function in _TOTAL or function in ("int", "double")
    return node != FAILS
