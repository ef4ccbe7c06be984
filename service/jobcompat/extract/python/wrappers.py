"""The functions that the app's own decorators put around a task, and the names that it gets from them."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import call_around, results
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import Value, last_word, only, outside, references, values
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, parent, qualified_name


class Names(NamedTuple):
    """A function's `__module__`, `__name__` and `__qualname__`, as a framework gets to see them."""

    module: str
    name: str
    qualname: str


def names_of(function: Function, use: ast.AST | None = None, outermost: Function | None = None) -> Names:
    """Those of the wrappers below the decorator `use`, as far as they do not copy the function's."""
    stack = function.decorator_list
    below = stack[stack.index(use) + 1 :] if isinstance(use, ast.expr) and use in stack else stack
    names = _own_names(function)
    for wrapper in filter(None, [*map(wrapper_of, reversed(below)), outermost]):
        if not copies_all(wrapper):
            copied = {last_word(parent(use)).strip("_") for use in references(wrapper)}
            names = _own_names(wrapper)._replace(**{k: v for k, v in names._asdict().items() if k in copied})
    return names


def _own_names(function: Function) -> Names:
    return Names(module_of(function).name, function.name, qualified_name(function))


def copies_all(wrapper: Function) -> bool:
    """`wraps`, `update_wrapper` and their like."""
    calls = filter(None, map(call_around, references(wrapper)))
    return any(map(_is_wraps, (*wrapper.decorator_list, *calls)))


def _is_wraps(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return _is_wraps(node.func)
    return "wrap" in (outside(node) or last_word(node)).rpartition(".")[2]


def is_a_wrapper(function: Function) -> bool:
    """Whether it calls a function that the one around it was given."""
    outers = list(enclosing(function))
    called = (only(node.func) for node in ast.walk(function) if isinstance(node, ast.Call))
    return any(isinstance(each, ast.arg) and parent(parent(each)) in outers for each in called)


def wrapper_of(decorator: ast.expr) -> Function | None:
    """The function that a decorator of the app's puts in the place of the one that it decorates."""
    own = code_behind(decorator)
    if not isinstance(decorator, ast.Call):
        maker = own
    else:
        maker = method(own, "__call__") if isinstance(own, ast.ClassDef) else returned(own)
    is_async = isinstance(parent(decorator), ast.AsyncFunctionDef)
    return _with_or_without_options(own) or returned(maker, is_async)


def code_behind(decorator: ast.expr) -> Value | None:
    """The function, the method or the class that it names. An object stands for its `__call__`."""
    named = decorator.func if isinstance(decorator, ast.Call) else decorator
    match own := only(named):
        case ast.Attribute(owner, name) if cls := class_of(owner):
            return method(cls, name)
        case ast.Call(maker) if isinstance(made := only(maker), ast.ClassDef):
            return method(made, "__call__")
    return own


def _with_or_without_options(own: Value | None) -> Function | None:
    """The wrapper of one that serves both as `@own` and as `@own(…)`."""
    if not isinstance(own, Function) or own.decorator_list:
        return None
    given = [value for result in results(own) if result for value in values(result)]
    inner = [each for each in given if isinstance(each, Function) and own in enclosing(each)]
    match inner, [each for each in given if each not in inner]:
        case [function], [ast.Call(called)] if only(called) is function:
            return returned(function)
        case [function], [ast.Call(called, [first])] if last_word(called) == "partial" and only(first) is own:
            return function
    return None


def returned(function: Value | None, is_async: bool = False) -> Function | None:
    """The function within it that it always returns. Of a plain and an async one, that which `is_async`."""
    if not isinstance(function, Function) or function.decorator_list:
        return None
    given = {each for result in results(function) for each in _as_made(result)}
    inner = [each for each in given if isinstance(each, Function) and function in enclosing(each)]
    fitting = [
        each for each in inner if len(inner) == 1 or isinstance(each, ast.AsyncFunctionDef) == is_async
    ]
    return fitting[0] if len(inner) == len(given) and len(fitting) == 1 else None


def _as_made(result: ast.expr | None) -> Iterator[Value | None]:
    """Past the calls that only give a function another type or name."""
    for value in values(result) if result else [None]:
        match value:
            case ast.Call(called, [_, inner]) if outside(called) == "typing.cast":
                yield from values(inner)
            case ast.Call(called, [inner, *_]) if _is_wraps(called):
                yield from values(inner)
            case _:
                yield value
