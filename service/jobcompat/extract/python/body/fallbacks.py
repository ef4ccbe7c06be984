"""What a body puts in the place of a None, before it does anything else with a parameter."""

import ast

from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import references
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.values import MISSING, Json


def in_place_of_none(parameter: ast.arg) -> list[Json]:
    """`tags = tags or []`, and `if tags is None: tags = []`. Empty where there is no such value."""
    uses = sorted(references(parameter), key=lambda use: (use.lineno, use.col_offset))
    if not uses:
        return []
    if all(map(_only_if_true, uses)):
        return [False]
    value: ast.expr | None = None
    match parent(uses[0]), parent(parent(uses[0])):
        case ast.BoolOp(ast.Or(), [first, fallback]), above if first is uses[0]:
            is_rebound = isinstance(above, ast.Assign) and ast.unparse(above.targets[0]) == parameter.arg
            value = fallback if is_rebound or len(uses) == 1 else None
        case (
            ast.Compare(_, [ast.Is()], [ast.Constant(None)]) | ast.UnaryOp(ast.Not()),
            ast.If(_, [ast.Assign([ast.Name(parameter.arg)], fallback)], []),
        ):
            value = fallback
    return [fixed] if value and (fixed := constant(value)) is not MISSING else []


def _only_if_true(use: ast.expr) -> bool:
    """Whether all that is false is alike here: `if note:`, and whatever that guards."""
    node: ast.AST = use
    match parent(use):
        case ast.UnaryOp(ast.Not()):
            return True
    while not isinstance(above := parent(node), Function | ast.Module):
        is_guard = isinstance(above, ast.If) and ast.dump(above.test) == ast.dump(use)
        if is_guard and node not in getattr(above, "orelse", ()):
            return True
        node = above
    return False
