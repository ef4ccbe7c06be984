"""Which assignments to a variable a use of it may get its value from."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.containers import Entries, entries, joined
from jobcompat.extract.python.analysis.names import assigned, last_word, origins, outside
from jobcompat.extract.python.analysis.project import Function, parent, placed, scope_of

COPYING = {"builtins.dict", "builtins.list", "builtins.sorted", "copy.copy", "copy.deepcopy", "typing.cast"}
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


def reaching(use: ast.expr) -> list[ast.AST]:
    bindings = [each for each in origins(use) if isinstance(each, ast.AST)]
    if len(bindings) < 2 or any(
        scope_of(each) is not scope_of(use) for each in bindings if not isinstance(each, ast.arg)
    ):
        return bindings
    around = list(_ancestors(use))
    earlier = sorted((each for each in bindings if _end(each) <= (use.lineno, use.col_offset)), key=_end)
    # An assignment in a block around the use has always run, and hides those before it.
    last = max((index for index, each in enumerate(earlier) if _always_precedes(each, around)), default=0)
    loops = [node for node in around if isinstance(node, _LOOPS)]
    again = [each for each in bindings if each not in earlier and not set(loops).isdisjoint(_ancestors(each))]
    return earlier[last:] + again


def keeps(other: object, binding: object) -> bool:
    """`options = options or {}`, or a copy: another binding of the name, to the same keys."""
    match assigned(other) if isinstance(other, ast.Name) else None:
        case ast.BoolOp(ast.Or(), [ast.Name() as same, _]) | ast.Call(
            ast.Attribute(ast.Name() as same, "copy")
        ):
            return binding in origins(same)
        case ast.Call(function, [ast.Name() as same], []) if outside(function) in COPYING:
            return binding in origins(same)
    return False


def may_keep(other: object, binding: object) -> bool:
    """`options = upgraded(options)`: what comes back may have the same keys."""
    match assigned(other) if isinstance(other, ast.Name) else None:
        case ast.Call(function, [ast.Name() as same, *_]) if last_word(function) != "loads":
            return binding in origins(same)
    return False


def _end(binding: ast.AST) -> tuple[int, int]:
    """Where it has taken effect."""
    node = (
        parent(binding)
        if isinstance(parent(binding), ast.Assign | ast.AnnAssign | ast.NamedExpr)
        else binding
    )
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def _always_precedes(binding: ast.AST, around: list[ast.AST]) -> bool:
    statement = parent(binding)
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return isinstance(statement, ast.For) and any(each in statement.body for each in around)
    blocks = (getattr(parent(statement), name, ()) for name in ("body", "orelse", "finalbody"))
    return any(statement in block and not set(block).isdisjoint(around) for block in blocks)


def _ancestors(node: ast.AST) -> Iterator[ast.AST]:
    while not isinstance(node := parent(node), Function | ast.Module):
        yield node


def merged_with(node: ast.AST) -> Entries | None:
    """What else goes into `{**defaults, **node}` or `defaults | node`. None for any other use."""
    match parent(node):
        case ast.Dict(keys, items) as whole if node in items and keys[items.index(node)] is None:
            pairs = [(key, item) for key, item in zip(keys, items, strict=True) if item is not node]
            rest = placed(ast.Dict([key for key, _ in pairs], [item for _, item in pairs]), whole)
            return joined(entries(rest))
        case ast.BinOp(left, ast.BitOr(), right):
            other = joined(entries(right if left is node else left))
            return other if other.nodes else None
    return None
