"""A call that is made for each row of a table, as that of a schedule which is a list of dicts."""

import ast
from collections.abc import Callable, Iterator

from jobcompat.extract.python.analysis.calls import as_dict
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import entries, joined
from jobcompat.extract.python.analysis.names import origins, outside
from jobcompat.extract.python.analysis.project import module_of, parent, placed
from jobcompat.extract.python.analysis.reaching import reaching

# The row as it is written, and the call with the row's values in it.
Row = tuple[ast.AST, ast.Call]


def rows_of(
    call: ast.Call, job: ast.expr | None, keyword: str, is_a_job: Callable[[ast.AST], bool]
) -> list[Row]:
    """`job` is the argument that says what to run. Without one, a spread has that under `keyword`."""
    if isinstance(job, ast.Name):
        return list(_tuples(call, job))
    spreads = [(each.value, keyword) for each in call.keywords if not each.arg]
    for variable, key in [looked_up] if (looked_up := _lookup(job)) else [] if job else spreads:
        if not isinstance(variable, ast.Name):
            continue
        found = [_as_dict(value) for value in reaching(variable)]
        rows = [row for row in found if row]
        if not rows or len(rows) < len(found):
            # The way of a row is often too long to follow, and its key tells it all the same.
            keyed = (_as_dict(parent(node)) for node in module_of(call).project.mentions(key))
            rows = [row for row in keyed if row and (node := _cells(row).get(key)) and is_a_job(node)]
        if rows := [row for row in rows if key in _cells(row)]:
            return [(row, _with_cells(call, variable, row)) for row in rows]
    return []


def _lookup(node: ast.AST | None) -> tuple[ast.expr, str] | None:
    match node:
        case ast.Subscript(row, key) | ast.Call(ast.Attribute(row, "get" | "pop"), [key, *_]):
            return (row, text) if isinstance(text := constant(key), str) else None
    return None


def _as_dict(node: object) -> ast.Dict | None:
    if isinstance(node, ast.Call) and outside(node.func) == "builtins.dict":
        return as_dict(node.keywords, node)
    return node if isinstance(node, ast.Dict) else None


def _cells(row: ast.Dict) -> dict[str, ast.expr]:
    return joined(entries(row)).nodes


def _with_cells(call: ast.Call, variable: ast.Name, row: ast.Dict) -> ast.Call:
    def cell(node: ast.expr) -> ast.expr:
        match node, _lookup(node):
            case ast.Name(variable.id), _:
                return row
            case _, (ast.Name(variable.id), key):
                absent = getattr(node, "args", [])[1:] or [placed(ast.Constant(None), call)]
                return _cells(row).get(key, absent[0])
            case ast.BoolOp(ast.Or(), options), _:
                return placed(ast.BoolOp(ast.Or(), list(map(cell, options))), call)
        return node

    return _replaced(call, cell)


def _tuples(call: ast.Call, job: ast.Name) -> Iterator[Row]:
    """`for function, args in [(refund, (7,)), …]`."""
    match origins(job):
        case [ast.Name() as binding] if isinstance(names := parent(binding), ast.Tuple):
            loop = parent(names)
        case _:
            return
    if not isinstance(loop, ast.For | ast.comprehension):
        return
    any_row = placed(ast.Subscript(loop.iter, placed(ast.Name("?"), call), ast.Load()), call)
    found = list(reaching(any_row))
    rows = [
        row for row in found if isinstance(row, ast.Tuple | ast.List) and len(row.elts) == len(names.elts)
    ]
    for row in rows if rows == found else ():
        cells = {getattr(name, "id", ""): cell for name, cell in zip(names.elts, row.elts, strict=True)}
        yield row, _replaced(call, lambda node, cells=cells: cells.get(getattr(node, "id", "?"), node))  # type: ignore[misc]


def _replaced(call: ast.Call, cell: Callable[[ast.expr], ast.expr]) -> ast.Call:
    args = [
        placed(ast.Starred(cell(arg.value), ast.Load()), call) if isinstance(arg, ast.Starred) else cell(arg)
        for arg in call.args
    ]
    keywords = [placed(ast.keyword(each.arg, cell(each.value)), call) for each in call.keywords]
    return placed(ast.Call(call.func, args, keywords), call)
