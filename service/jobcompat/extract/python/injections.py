"""What the app's decorators below a task's own pass to its function, and which keywords they need."""

import ast
import re
from contextlib import AbstractContextManager, nullcontext
from itertools import takewhile

from jobcompat.extract.python.analysis.calls import (
    argument,
    call_around,
    defaults,
    passed,
    positional,
    running,
)
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.key_changes import keywords_taken
from jobcompat.extract.python.analysis.names import is_named, only, references
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, parent
from jobcompat.extract.python.body.tracer import uses_of
from jobcompat.extract.python.front import Front
from jobcompat.extract.python.job_keywords import arguments_in
from jobcompat.extract.python.rewrites import is_made_of, rewrites_in, spreads_in
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import code_behind, wrapper_of

# The names of what a worker passes first.
_OF_WORKERS = re.compile("self|ctx|context|task$")


def read_inner_decorators(task: Task) -> None:
    _read_wrappers(task)
    used = [getattr(decorator, "func", decorator) for decorator in task.function.decorator_list]
    for name, setting in module_of(task.function).project.settings.decorators.items():
        if any(is_named(decorator, name) for decorator in used):
            task.injected += setting.injects
    # One wrapper may get its keyword from another, or from the worker.
    filled = {*task.injected, *task.injected_by_name}
    task.needed = tuple(name for name in task.needed if name not in filled)


def _read_wrappers(task: Task) -> None:
    inner = [each for each in task.function.decorator_list if each not in task.outer_decorators]
    wrappers: dict[ast.AST | None, Function] = {
        each: wrapper for each in reversed(inner) if (wrapper := wrapper_of(each))
    }
    if task.wrapper:
        wrappers[task.made_by] = task.wrapper
    for decorator, wrapper in wrappers.items():
        _note_rewrites(wrapper, task)
        with _as_applied(decorator):
            task.needed += needed_keywords(wrapper.args.kwarg)
        task.needed += tuple(each.arg for each in wrapper.args.kwonlyargs if each not in defaults(wrapper))
        task.kept += tuple(each.arg for each in wrapper.args.kwonlyargs if each in defaults(wrapper))
    for decorator in (each for each in inner if each not in wrappers):
        _read_any_keywords(decorator, task)
    if _read_what_they_pass(list(wrappers.values()), task) and not task.injected:
        for wrapper in wrappers.values():
            first = len(positional(wrapper)) - task.is_bound
            task.seen_as += (*arguments_in(wrapper.args.vararg, wrapper.args.kwarg, first),)
            if count := needed_places(wrapper.args.vararg):
                task.needed_places = max(task.needed_places, first + count)


def _read_what_they_pass(wrappers: list[Function], task: Task) -> bool:
    """From the innermost outwards. False where one of them calls on in several ways."""
    free = [parameter.arg for parameter in positional(task.function)]
    for wrapper in wrappers:
        calls = _calls_of_its_function(wrapper)
        whole = [call for call in calls if ast.Starred in map(type, call.args) or not wrapper.args.vararg]
        passing = {_passed_by(wrapper, call) for call in whole}
        if len(passing) != 1:
            return False
        ((places, names),) = passing
        task.injected += tuple(free[place] for place in places if place < len(free))
        task.injected_by_name += names
        task.kept += tuple(key for key in keywords_taken(wrapper) if key not in task.kept)
        free = [name for place, name in enumerate(free) if place not in places]
        if wrapper is wrappers[-1]:
            task.front = _front(wrapper, whole[0], places, task)
        else:
            task.taken = (*_taken_by(wrapper, task), *task.taken)
    return True


def _front(wrapper: Function, call: ast.Call, injected: tuple[int, ...], task: Task) -> Front:
    count, own = _count_of_the_workers(wrapper, task), positional(wrapper)
    leading = [each for place, each in enumerate(_before_the_rest(call)) if place not in injected]
    keywords = {each.arg: each.value for each in call.keywords if each.arg}
    return Front(wrapper, own[count:], [each for each in leading if only(each) not in own[:count]], keywords)


def _read_any_keywords(decorator: ast.expr, task: Task) -> None:
    """Of a decorator in another form, as a class or with wrapt, only what it takes from `kwargs` shows."""
    code = code_behind(decorator)
    if isinstance(code, Function | ast.ClassDef) and decorator is not task.made_by:
        nodes = (node for node in ast.walk(code) if isinstance(node, ast.arg) and node.arg == "kwargs")
        for keywords in (each for each in nodes if _gets_a_job(parent(parent(each)), code)):
            task.needed += needed_keywords(keywords)


def _gets_a_job(function: ast.AST, decorator: Function | ast.ClassDef) -> bool:
    """Not the options that the decorator itself is given."""
    if isinstance(decorator, ast.ClassDef):
        return function is method(decorator, "__call__")
    return function is not decorator or not decorator.args.kwarg


def _count_of_the_workers(wrapper: Function, task: Task) -> int:
    """1 where its first parameter gets what the worker passes."""
    return int(task.is_bound or any(_OF_WORKERS.search(each.arg) for each in positional(wrapper)[:1]))


def _note_rewrites(wrapper: Function, task: Task) -> None:
    calls = _calls_of_its_function(wrapper)
    spreads = [each for call in calls for each in spreads_in(call)]
    task.rewrites += (*rewrites_in(wrapper, [wrapper.args.vararg, wrapper.args.kwarg], spreads),)
    own = positional(wrapper)
    skipped = _count_of_the_workers(wrapper, task)
    for place, parameter in enumerate(own[skipped:]):
        given = (argument(call, skipped + place) for call in calls)
        if made := [each for each in given if each and is_made_of(each, parameter)]:
            task.rewrites += (*made,)
            task.replaced += (place,)
        uses = (use for use in references(parameter) if call_around(use) not in calls)
        task.seen_as += (*((place, use) for use in uses),)


def _as_applied(decorator: ast.AST | None) -> AbstractContextManager[None]:
    """Within, the parameters of `locked` stand for the arguments in `@locked("sync:{id}")`."""
    if isinstance(decorator, ast.Call) and isinstance(maker := only(decorator.func), Function):
        return running(maker, passed(maker, decorator))
    return nullcontext()


def _taken_by(wrapper: Function, task: Task) -> list[ast.arg]:
    """The first arguments of a job, where `wrapper(tenant, *args)` calls on with only the rest."""
    own = positional(wrapper)
    count = _count_of_the_workers(wrapper, task)
    taken = own[count:]
    if not wrapper.args.vararg or any(
        _OF_WORKERS.search(each.arg) or each in defaults(wrapper) for each in taken
    ):
        return []
    leading = (_before_the_rest(call) for call in _calls_of_its_function(wrapper))
    return taken if any([*map(only, each)] in ([], own[:count]) for each in leading) else []


def _before_the_rest(call: ast.Call) -> list[ast.expr]:
    return list(takewhile(lambda arg: not isinstance(arg, ast.Starred), call.args))


def fill_self(task: Task) -> None:
    """For a bound method: what the worker passes first comes after its `self`."""
    count = 1 + task.is_bound + len(task.injected)
    task.injected = tuple(parameter.arg for parameter in positional(task.function)[:count])


def context_of(function: Function, outermost: Function | None) -> tuple[str, ...]:
    """The parameter that gets what a worker passes first. A wrapper may keep that to itself."""
    wrappers = filter(None, [outermost, *map(wrapper_of, function.decorator_list)])
    if any(map(keeps_its_first, wrappers)):
        return ()
    return tuple(first.arg for first in positional(function)[:1])


def through_context(task: Task, attributes: tuple[str, ...]) -> list[ast.AST]:
    """Where its function reads these of its context, each of the one before."""
    contexts = (each for each in positional(task.function)[:1] if each.arg in task.injected)
    nodes: list[ast.AST] = [use for context in contexts for use in references(context)]
    for word in attributes:
        nodes = [up for up in map(parent, nodes) if isinstance(up, ast.Attribute) and up.attr == word]
    return nodes


def keeps_its_first(wrapper: Function) -> bool:
    """Whether it takes a first parameter, and calls on without it."""
    calls = (node for node in ast.walk(wrapper) if isinstance(node, ast.Call))
    passing = (call for call in calls if isinstance(only(call.func), ast.arg))
    return bool(positional(wrapper)) and any(
        all(isinstance(arg, ast.Starred) for arg in call.args[:1]) for call in passing
    )


def needed_keywords(keywords: ast.arg | None) -> tuple[str, ...]:
    """Those that code around the task's function takes from a job's keywords, and fails without."""
    return tuple(uses_of(keywords).get("required", ())) if keywords else ()


def needed_places(args: ast.arg | None) -> int:
    """So many arguments it takes by position."""
    return int(uses_of(args).get("minItems", 0)) if args else 0


def _calls_of_its_function(wrapper: Function) -> list[ast.Call]:
    """Those of the function that is decorated."""
    calls = {node: only(node.func) for node in ast.walk(wrapper) if isinstance(node, ast.Call)}
    outers = list(enclosing(wrapper))
    return [
        call for call, each in calls.items() if isinstance(each, ast.arg) and parent(parent(each)) in outers
    ]


def _passed_by(wrapper: Function, call: ast.Call) -> tuple[tuple[int, ...], tuple[str, ...]]:
    """The places and the keywords of the arguments that are none of the wrapper's own."""
    own = {each.arg for each in ast.iter_child_nodes(wrapper.args) if isinstance(each, ast.arg)}
    leading = _before_the_rest(call)
    # One that it takes may come back as another, as an id does as its object.
    count = max(len(leading) - len(positional(wrapper)), 0)
    places = [place for place, arg in enumerate(leading) if not (isinstance(arg, ast.Name) and arg.id in own)]
    names = (keyword.arg for keyword in call.keywords if keyword.arg and keyword.arg not in own)
    return tuple(places if len(places) == count else ()), tuple(names)
