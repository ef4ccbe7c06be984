"""The row that a body finds by a value, with Django or SQLAlchemy: `Order.id`, `User.email`."""

import ast
import re

from jobcompat.extract.python.analysis.calls import argument, call_around
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import assigned, last_word, only, origins
from jobcompat.extract.python.analysis.project import parent, placed

_CASTS = ("int", "str", "UUID")
_QUERIES = ("get", "aget", "filter", "filter_by", "get_or_404")


def row_found_by(node: ast.AST) -> str:
    """Empty where this use finds none."""
    above, call = parent(node), call_around(node)
    match above:
        case ast.Call(function, [inner]) if inner is node and last_word(function) in _CASTS:
            return row_found_by(above)
        case ast.Compare(ast.Attribute(model, field), [ast.Eq()], [right]) if right is node:
            return _row(model, field)
        case ast.Call(ast.Attribute(ast.Attribute(model, field), "in_")):
            return _row(model, field)
        case ast.Call(ast.Attribute(ast.Attribute(model, "query"), "get" | "get_or_404")):
            return _row(model, "id")
        case ast.Call(ast.Attribute(_, "get" | "get_one"), [model, key]) if key is node:
            return _row(model, "id")
        case ast.keyword(str(lookup)) if call and (model_or_query := _asked_by(call)):
            return _row(_start_of(model_or_query), re.sub(r"__(in|i?exact)$", "", lookup))
    return ""


def _asked_by(call: ast.Call) -> ast.expr | None:
    if last_word(call.func).startswith("get_object_or_"):
        return argument(call, 0)
    return call.func.value if isinstance(call.func, ast.Attribute) and call.func.attr in _QUERIES else None


def _start_of(query: ast.expr) -> ast.expr:
    """The model in `Order.objects.select_related(…)`, `Order.query` or `session.query(Order)`."""
    match query:
        case ast.Call(function, [model]) if last_word(function) in ("query", "select"):
            return model
        case ast.Call(ast.Attribute(before)) | ast.Attribute(before, "objects" | "query"):
            return _start_of(before)
    return query


def _row(model: ast.expr, field: str) -> str:
    cls = only(model)
    name = cls.name if isinstance(cls, ast.ClassDef) else last_word(model)
    if not re.fullmatch(r"[A-Z]\w*[a-z]\w*", name):
        return ""
    is_key = field == "pk" or _is_primary(placed(ast.Attribute(model, field, ast.Load()), model))
    return f"{name}.{'id' if is_key else field}"


def _is_primary(field: ast.Attribute) -> bool:
    columns = (assigned(each) for each in origins(field) if isinstance(each, ast.AST))
    stated = (argument(column, "primary_key") for column in columns if isinstance(column, ast.Call))
    return any(each and constant(each) is True for each in stated)
