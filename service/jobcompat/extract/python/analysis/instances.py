"""The class of an object, where its making or an annotation shows it."""

import ast

from jobcompat.extract.python.analysis.calls import RUNNERS, plain_function, positional
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.names import Value, last_word, only, values
from jobcompat.extract.python.analysis.project import Function, parent, placed, unquoted

_GIVING_ONE = ("get", "create", "first", "last", "one", "get_or_404", "first_or_404")
_NARROWING = (
    "filter_by",
    "filter",
    "exclude",
    "all",
    "order_by",
    "select_related",
    "prefetch_related",
    "select_for_update",
    "using",
)


def class_of(node: ast.AST) -> ast.ClassDef | None:
    """The app's class that it is, or is an object of."""
    classes = {_class_of(value) for value in values(node)}
    found = classes.pop() if len(classes) == 1 else None
    return found if isinstance(found, ast.ClassDef) else None


def _class_of(value: Value) -> Value | None:
    match value:
        case ast.ClassDef():
            return value
        case ast.Call(ast.Attribute(cls, "model_validate" | "parse_obj" | "model_construct")):
            return only(cls)
        case ast.Call(ast.Attribute(query, word)) if word in _GIVING_ONE and (model := queried(query)):
            return model
        case ast.Call(function, [model, *_]) if last_word(function) == "get_object_or_404":
            return only(model)
        case ast.Call(ast.Subscript(generic)) if isinstance(only(generic), ast.ClassDef):
            return only(generic)
        case ast.Call(function):
            own = plain_function(function)
            return only(own.returns if own and own.returns else function)
        case ast.arg(annotation=ast.expr() as annotation):
            return annotated(annotation)
        case ast.arg("self" | "cls") if isinstance(owner := parent(parent(value)), Function):
            return parent(owner) if value in positional(owner)[:1] else None
        case ast.Name() if isinstance(loop := parent(value), ast.For | ast.comprehension):
            match only(loop.iter):
                case ast.arg(annotation=ast.Subscript(_, item)):
                    return only(item)
    return None


def annotated(annotation: ast.expr) -> Value | None:
    """What it names, less `Annotated`, `Optional` and quotes."""
    match value := only(annotation):
        case ast.Subscript(base, ast.Tuple([first, *_])) if last_word(base) == "Annotated":
            return annotated(first)
        case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)):
            return annotated(inner)
        case ast.Subscript(base, inner) if last_word(base) == "Optional":
            return annotated(inner)
        case ast.Constant(str(text)):
            return next(map(annotated, unquoted(text, annotation)), None)
    return value


def queried(query: ast.expr) -> Value | None:
    """The model of `Model.objects.filter(…)` or `Model.query.filter_by(…)`."""
    while (
        isinstance(query, ast.Call)
        and last_word(query.func) in _NARROWING
        and isinstance(query.func, ast.Attribute)
    ):
        query = query.func.value
    return (
        only(query.value) if isinstance(query, ast.Attribute) and query.attr in ("objects", "query") else None
    )


def callee(call: ast.Call) -> tuple[Function, ast.Call] | None:
    """The app's function that the call runs, and the call with `self` or `cls` in its place."""
    match call.func:
        case ast.Call(adapter, [inner]) if last_word(adapter) in ("async_to_sync", "sync_to_async"):
            return callee(placed(ast.Call(inner, call.args, call.keywords), call))
    if (at := RUNNERS.get(last_word(call.func))) is not None and len(call.args) > at:
        run = call.args[at]
        if not isinstance(run, ast.Starred) and not plain_function(call.func):
            return callee(placed(ast.Call(run, call.args[at + 1 :], call.keywords), call))
    own = plain_function(call.func)
    return (own, call) if own else bound_method(call)


def bound_method(call: ast.Call) -> tuple[Function, ast.Call] | None:
    """The app's method or constructor that is called, and the call with an argument for `self`."""
    found = None
    if isinstance(cls := only(call.func), ast.ClassDef):
        found = method(cls, "__init__")
    elif isinstance(call.func, ast.Attribute) and (owner := class_of(call.func.value)):
        found = method(owner, call.func.attr)
    return with_self(found, call) if found else None


def with_self(function: Function, call: ast.Call) -> tuple[Function, ast.Call]:
    if "staticmethod" in map(last_word, function.decorator_list):
        return function, call
    own = call.func.value if isinstance(call.func, ast.Attribute) else call.func
    return function, placed(ast.Call(call.func, [own, *call.args], call.keywords), call)
