"""The parameters that a Taskiq worker fills. It passes them by keyword, so each keeps its position."""

import ast

from jobcompat.extract.python.analysis.calls import argument, defaults
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import Seen, Value, outside, values
from jobcompat.extract.python.analysis.objects import class_names, sources_of
from jobcompat.extract.python.analysis.project import Function, unquoted

# By their last word, since apps often import them from a module of their own.
_MARKS = ("TaskiqDepends", "Depends", "Security", "Provide", "FromDishka", "FromComponent")


def dependencies_of(function: Function) -> tuple[str, ...]:
    spec, stated = function.args, defaults(function)
    return tuple(
        parameter.arg
        for parameter in (*spec.args, *spec.kwonlyargs)
        if (parameter in stated and _is_a_mark(stated[parameter]))
        or (parameter.annotation and _has_a_mark(parameter.annotation))
    )


def _is_a_mark(node: ast.AST) -> bool:
    node = node.value if isinstance(node, ast.Subscript) else node
    return any(name.rpartition(".")[2] in _MARKS for each in sources_of(node) for name in class_names(each))


def _has_a_mark(annotation: ast.AST, seen: Seen = frozenset()) -> bool:
    return any(_is_marked(value, seen | {value}) for value in values(annotation) if value not in seen)


def _is_marked(value: Value, seen: Seen) -> bool:
    match value:
        case ast.Constant(str(text)):
            return any(_has_a_mark(each, seen) for each in unquoted(text, value))
        case ast.Subscript(base, ast.Tuple([first, *extras])) if outside(base) == "typing.Annotated":
            return any(map(_is_a_mark, extras)) or _has_a_mark(first, seen)
        case ast.Subscript(base):
            return outside(base).endswith(".FromDishka") or _has_a_mark(base, seen)
    return False


def loses_its_module(function: Function) -> bool:
    """Without `patch_module`, dishka's `inject` gives a wrapper that has dishka's own module."""
    for use in function.decorator_list:
        if "dishka.integrations.taskiq.inject" in values(getattr(use, "func", use)):
            stated = argument(use, "patch_module") if isinstance(use, ast.Call) else None
            return stated is None or constant(stated) is False
    return False
