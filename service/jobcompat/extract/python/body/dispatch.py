"""The texts by which a body picks what to do: `kind == "a"`, `HANDLERS[kind]`, `match kind`."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import COLLECTIONS, values
from jobcompat.extract.python.analysis.project import parent


def told_apart(node: ast.AST) -> Iterator[str]:
    """Those that this use of a value compares it with."""
    match parent(node):
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            yield from _texts([right if left is node else left])
        case ast.Compare(left, [ast.In() | ast.NotIn()], [table]) if left is node:
            yield from _members(table)
        case ast.Subscript(table, key, ast.Load()) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
            yield from _members(table) if key is node else ()
        case ast.Match(subject, cases) if subject is node:
            patterns = (each for case in cases for each in ast.walk(case.pattern))
            yield from _texts([each.value for each in patterns if isinstance(each, ast.MatchValue)])


def _members(table: ast.expr) -> Iterator[str]:
    for value in values(table):
        if isinstance(value, COLLECTIONS):
            yield from _texts(value.elts)
    yield from (key for form in entries(table) for key in form.nodes)


def _texts(nodes: list[ast.expr]) -> Iterator[str]:
    return (text for text in map(constant, nodes) if isinstance(text, str))
