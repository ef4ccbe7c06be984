"""The table in which a Python framework has its tasks by their ids."""

import ast

from jobcompat.extract.python.analysis.calls import argument, call_of
from jobcompat.extract.python.analysis.project import parent


def lookup_in(table: ast.AST) -> tuple[ast.expr | None, ast.expr] | None:
    """The id and the whole expression, where this is the `table` of `table[id]` or `table.get(id)`."""
    match above := parent(table):
        case ast.Subscript(_, key, ast.Load()):
            return key, above
        case ast.Attribute(_, "get") if call := call_of(above):
            return argument(call, 0), call
    return None
