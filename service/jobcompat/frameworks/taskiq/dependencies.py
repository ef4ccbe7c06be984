"""The parameters that a Taskiq worker fills. It passes them by keyword, so each keeps its position."""

import ast

from jobcompat.extract.python.analysis.calls import argument, defaults
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import Seen, Value, only, outside, values
from jobcompat.extract.python.analysis.objects import class_names, sources_of
from jobcompat.extract.python.analysis.project import Function, unquoted
from jobcompat.extract.python.annotations import schema_of
from jobcompat.extract.python.tasks import Task

# By their last word, since apps often import them from a module of their own.
_MARKS = ("TaskiqDepends", "Depends", "Security", "Provide", "FromDishka", "FromComponent")
_PLAIN = ("string", "integer", "number", "boolean")


def dependencies_of(function: Function) -> tuple[str, ...]:
    spec, stated = function.args, defaults(function)
    return tuple(
        parameter.arg
        for parameter in (*spec.args, *spec.kwonlyargs)
        if (parameter in stated and _is_a_mark(stated[parameter]))
        or (parameter.annotation and _has_a_mark(parameter.annotation))
    )


def may_be_passed(name: str, task: Task) -> bool:
    """A keyword takes a dependency's place. That counts where a call has one, or the type is a plain one."""
    calls = [call for site in task.sites for call in site.calls]
    if name not in dependencies_of(task.function) or any(name in call.kwargs for call in calls):
        return True
    annotations = (
        each.annotation
        for each in ast.walk(task.function.args)
        if isinstance(each, ast.arg) and each.arg == name
    )
    is_plain = any(each and schema_of(each, task.codec).get("type") in _PLAIN for each in annotations)
    return is_plain and bool(calls) and not task.has_other_calls


def providers_of(function: Function) -> list[Function]:
    """The app's functions that make its dependencies."""
    parameters = (each for each in ast.iter_child_nodes(function.args) if isinstance(each, ast.arg))
    found: list[Function] = []
    for parameter in parameters:
        annotations = values(parameter.annotation) if parameter.annotation else []
        parts = (part for each in annotations if isinstance(each, ast.Subscript) for part in ast.walk(each))
        for mark in filter(None, map(only, filter(None, [defaults(function).get(parameter), *parts]))):
            if isinstance(mark, ast.Call) and _is_a_mark(mark):
                given = argument(mark, 0, "dependency") or parameter.annotation
                made = only(given) if given else None
                made = method(made, "__init__") if isinstance(made, ast.ClassDef) else made
                found += [made] if isinstance(made, Function) else []
    return found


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
