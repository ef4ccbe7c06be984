"""The functions that the app's own decorators put around a task, and the names that it gets from them."""

import ast
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import call_around, results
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
    used = [getattr(each, "func", each) for each in (*wrapper.decorator_list, *calls)]
    return any("wrap" in (outside(each) or last_word(each)).rpartition(".")[2] for each in used)


def is_a_wrapper(function: Function) -> bool:
    """Whether it calls a function that the one around it was given."""
    outers = list(enclosing(function))
    called = (only(node.func) for node in ast.walk(function) if isinstance(node, ast.Call))
    return any(isinstance(each, ast.arg) and parent(parent(each)) in outers for each in called)


def wrapper_of(decorator: ast.expr) -> Function | None:
    """The function that a decorator of the app's puts in the place of the one that it decorates."""
    own = only(getattr(decorator, "func", decorator))
    maker = returned(own) if isinstance(decorator, ast.Call) else own
    return _with_or_without_options(own) or returned(maker)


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


def returned(function: Value | None) -> Function | None:
    """The function within it that it always returns."""
    if not isinstance(function, Function) or function.decorator_list:
        return None
    match [*{only(result) if result else None for result in results(function)}]:
        case [ast.FunctionDef() | ast.AsyncFunctionDef() as inner] if function in enclosing(inner):
            return inner
    return None
