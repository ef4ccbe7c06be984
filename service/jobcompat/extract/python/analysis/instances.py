"""The class of an object, where its making or an annotation shows it."""

import ast

from jobcompat.extract.python.analysis.calls import plain_function, positional
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.names import Value, last_word, only, values
from jobcompat.extract.python.analysis.project import Function, parent, placed


def class_of(node: ast.AST) -> ast.ClassDef | None:
    classes = {_class_of(value) for value in values(node)}
    found = classes.pop() if len(classes) == 1 else None
    return found if isinstance(found, ast.ClassDef) else None


def _class_of(value: Value) -> Value | None:
    match value:
        case ast.Call(ast.Attribute(cls, "model_validate" | "parse_obj" | "model_construct")):
            return only(cls)
        case ast.Call(function):
            own = plain_function(function)
            return only(own.returns if own and own.returns else function)
        case ast.arg(annotation=ast.expr() as annotation):
            return only(annotation)
        case ast.arg("self") if isinstance(owner := parent(parent(value)), Function):
            return parent(owner) if value in positional(owner)[:1] else None
        case ast.Name() if isinstance(loop := parent(value), ast.For | ast.comprehension):
            match only(loop.iter):
                case ast.arg(annotation=ast.Subscript(_, item)):
                    return only(item)
    return None


def bound_method(call: ast.Call) -> tuple[Function, ast.Call] | None:
    """For `object.method(...)`: the app's method, and the call with the object as its first argument."""
    if not isinstance(call.func, ast.Attribute) or not (cls := class_of(call.func.value)):
        return None
    found = method(cls, call.func.attr)
    if not found or "staticmethod" in map(last_word, found.decorator_list):
        return (found, call) if found else None
    return found, placed(ast.Call(call.func, [call.func.value, *call.args], call.keywords), call)
