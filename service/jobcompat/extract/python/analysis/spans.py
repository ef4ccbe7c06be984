"""Where a node starts and ends, for those who edit the source."""

import ast

from jobcompat.extract.model import Naming, Span
from jobcompat.extract.python.analysis.calls import call_around
from jobcompat.extract.python.analysis.project import location


def as_written(node: ast.AST) -> ast.AST:
    """For a call that is made up, as that of `partial(refund.delay, 7)`, the one that is in the source."""
    if isinstance(node, ast.Call) and not hasattr(node, "col_offset") and hasattr(node.func, "col_offset"):
        return call_around(node.func) or node
    return node


def span_of(node: ast.AST) -> Span | None:
    match written := as_written(node):
        case ast.expr(col_offset=column, end_lineno=int(end_line), end_col_offset=int(end_column)):
            return Span(location(written), column, end_line, end_column)
    return None


def namings(node: ast.AST, keyword: str) -> tuple[Naming, ...]:
    return (Naming(span, keyword),) if (span := span_of(node)) else ()
