"""Calls: finding the one that is made of a function, and reading a function as one call runs it."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from itertools import chain
from typing import TypeVar

from jobcompat.extract.config import Slot
from jobcompat.extract.python.analysis.names import last_word, only, outside, references
from jobcompat.extract.python.analysis.project import (
    Function,
    module_of,
    opened,
    parent,
    placed,
    scope_of,
)

T = TypeVar("T")
# Where these have the function that they call with the later arguments.
RUNNERS = {"run_in_executor": 1} | dict.fromkeys(
    ("to_thread", "add_task", "submit", "call_soon", "run_in_threadpool", "run_sync"), 0
)
# Where these have the function, and the list and the dict that they call it with.
_PACKED_RUNNERS: dict[str, tuple[tuple[Slot, ...], ...]] = {
    "add_job": ((0, "func"), (2, "args"), (3, "kwargs")),
    "Timer": ((1, "function"), (2, "args"), (3, "kwargs")),
    **dict.fromkeys(["Thread", "Process"], ((1, "target"), (3, "args"), (4, "kwargs"))),
    **dict.fromkeys(["enter", "enterabs"], ((2, "action"), (3, "argument"), (4, "kwargs"))),
}
_ADAPTERS = {"sync_to_async", "async_to_sync"}


def call_of(node: ast.AST) -> ast.Call | None:
    """The call whose function is `node`."""
    call = parent(node)
    return call if isinstance(call, ast.Call) and call.func is node else None


def calls_of(node: ast.AST) -> list[ast.Call]:
    """The calls that are made of what `node` gives. Where a `partial` may get more, it ends in spreads."""
    call = call_around(node)
    if call is None or call.func is node:
        return [call] if call else []
    word = last_word(call.func)
    if word in _PACKED_RUNNERS and not plain_function(call.func):
        return _packed_call(node, call, *_PACKED_RUNNERS[word])
    place = RUNNERS.get(word, 0)
    if argument(call, place, "func") is not node:
        return []
    rest = call.args[place + 1 :]
    if word in _ADAPTERS:
        return calls_of(call)
    if word == "on_commit":
        return [_made(node, [], [], call)]
    if word in RUNNERS:
        return [_made(node, rest, call.keywords, call)]
    if outside(call.func) != "functools.partial":
        return []
    more = placed(ast.Name("?"), call)
    unknown = _made(node, [placed(ast.Starred(more), call)], [placed(ast.keyword(None, more), call)], call)
    return [
        _made(node, [*rest, *later.args], [*call.keywords, *later.keywords], later)
        for use in uses_of_result(call)
        # One that wraps it again is not followed, so that a loop of them ends.
        for later in (calls_of(use) if use is call or not _is_wrapped(use) else []) or [unknown]
    ]


def _packed_call(node: ast.AST, runner: ast.Call, *slots: tuple[Slot, ...]) -> list[ast.Call]:
    function, args, kwargs = (argument(runner, *each) for each in slots)
    is_spread = any(isinstance(each, ast.Starred) for each in runner.args)
    if function is not node or not (args or kwargs) or is_spread or None in (k.arg for k in runner.keywords):
        return []
    spread: list[ast.expr] = [placed(ast.Starred(args), runner)] if args else []
    keywords = [placed(ast.keyword(None, kwargs), runner)] if kwargs else []
    # Without a place in the source, since the runner's own arguments must not be edited as the job's.
    unplaced = copy(node)
    vars(unplaced).pop("col_offset", None)
    return [_made(unplaced, args.elts if isinstance(args, ast.Tuple) else spread, keywords, runner)]


def uses_of_result(call: ast.Call) -> list[ast.expr]:
    match parent(call):
        case ast.Assign([ast.Name() as variable]) if not isinstance(scope_of(call).node, ast.ClassDef):
            return references(variable) or [call]
    return [call]


def _is_wrapped(node: ast.AST) -> bool:
    call = call_around(node)
    return bool(
        call
        and call.func is not node
        and last_word(call.func) not in ("on_commit", *RUNNERS, *_PACKED_RUNNERS)
    )


def call_around(node: ast.AST) -> ast.Call | None:
    above = parent(node)
    above = parent(above) if isinstance(above, ast.keyword) else above
    return above if isinstance(above, ast.Call) else None


def _made(function: ast.AST, args: list[ast.expr], keywords: list[ast.keyword], where: ast.AST) -> ast.Call:
    assert isinstance(function, ast.expr)
    return placed(ast.Call(function, args, keywords), where)


def argument(call: ast.Call, *slots: Slot | None) -> ast.expr | None:
    """The first of the slots that is filled. None of the positions after a spread is known."""
    for slot in slots:
        if isinstance(slot, int) and slot < len(call.args):
            if not any(isinstance(arg, ast.Starred) for arg in call.args[: slot + 1]):
                return call.args[slot]
        elif isinstance(slot, str):
            for keyword in reversed(call.keywords):
                if keyword.arg == slot:
                    return keyword.value
    return None


def positional(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]


def defaults(function: Function) -> dict[ast.arg, ast.expr]:
    spec = function.args
    placed_pairs = zip(reversed(positional(function)), reversed(spec.defaults), strict=False)
    pairs = (*placed_pairs, *zip(spec.kwonlyargs, spec.kw_defaults, strict=True))
    return {parameter: default for parameter, default in pairs if default}


def results(function: Function) -> list[ast.expr | None]:
    """What each of its own `return` statements gives."""
    return [statement.value for statement in opened(function).returns]


def plain_function(node: ast.AST) -> Function | None:
    """The one function of the app that `node` names, unless it is a method."""
    function = only(node)
    if not isinstance(function, Function) or isinstance(parent(function), ast.ClassDef):
        return None
    return function


def passed(function: Function, call: ast.Call) -> dict[ast.AST, ast.AST]:
    """What each parameter gets, where that is certain."""
    spec, places = function.args, positional(function)
    is_spread = any(isinstance(arg, ast.Starred) for arg in call.args)
    given: dict[ast.AST, ast.AST] = {}
    if not is_spread and all(keyword.arg for keyword in call.keywords):
        given |= defaults(function).items()
    for index, parameter in enumerate([*places, *spec.kwonlyargs]):
        if value := argument(call, index if index < len(places) else None, parameter.arg):
            given[parameter] = value
    if spec.vararg and not any(isinstance(arg, ast.Starred) for arg in call.args[: len(places)]):
        given[spec.vararg] = placed(ast.Tuple(call.args[len(places) :]), call)
    if spec.kwarg:
        names = {parameter.arg for parameter in (*spec.args, *spec.kwonlyargs)}
        given[spec.kwarg] = as_dict([keyword for keyword in call.keywords if keyword.arg not in names], call)
    return given


def as_dict(keywords: list[ast.keyword], where: ast.AST) -> ast.Dict:
    keys = [placed(ast.Constant(keyword.arg), where) if keyword.arg else None for keyword in keywords]
    return placed(ast.Dict(list(keys), [keyword.value for keyword in keywords]), where)


def at_each_call(function: Function, read: Callable[[ast.Call], T]) -> list[T]:
    """What `read` gives as each call of a plain function runs it. Empty unless all its calls are in sight."""
    is_plain = not function.decorator_list and not isinstance(parent(function), ast.ClassDef)
    uses = [calls_of(use) for use in references(function)] if is_plain else []
    found = []
    if all(uses):
        module_of(function).project.footprint.called.update([function.name] if uses else ())
        for call in chain(*uses):
            with running(function, passed(function, call)):
                found.append(read(call))
    return found


@contextmanager
def running(function: Function, given: dict[ast.AST, ast.AST]) -> Iterator[None]:
    """Within, the function's parameters stand for these arguments."""
    scope = opened(function)
    before, scope.given = scope.given, given
    try:
        yield
    finally:
        scope.given = before
