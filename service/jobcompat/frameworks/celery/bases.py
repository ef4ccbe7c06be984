"""A task's base class in the app, which may change the arguments as they are sent or received."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import cast

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.calls import argument, positional
from jobcompat.extract.python.analysis.classes import is_app, method, own_classes
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.containers import entries, keyword_entries, possible
from jobcompat.extract.python.analysis.key_changes import keys_put_in, keywords_set, keywords_taken
from jobcompat.extract.python.analysis.names import Value, assigned, last_word, resolved, values
from jobcompat.extract.python.analysis.project import Function, Project, enclosing
from jobcompat.extract.python.arguments import packed, spread
from jobcompat.extract.python.call_queues import ANY, queues_at
from jobcompat.extract.python.injections import needed_keywords, needed_places
from jobcompat.extract.python.job_keywords import arguments_in
from jobcompat.extract.python.rewrites import rewrites_in, spreads_in
from jobcompat.extract.python.tasks import Task

_SENDING = ("delay", "apply_async")


def app_bases(project: Project) -> list[Value]:
    """The base of every task that names none: `Celery(task_cls=...)`, or `app.Task = ...`."""
    given = [node.value for node in project.mentions("task_cls") if isinstance(node, ast.keyword)]
    for node in project.mentions("Task"):
        if (
            isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and is_app(node.value, "celery")
        ):
            given += filter(None, [assigned(node)])
    found: list[Value] = []
    for value in (value for node in given for value in values(node)):
        path = configured(value)
        found += resolved(project, path.replace(":", ".")) if isinstance(path, str) else [value]
    return found


def through_call(task: Task, bases: list[ast.ClassDef]) -> Task:
    """With what `__call__` passes itself, and the keywords that it keeps."""
    entry = next(filter(None, (method(base, "__call__") for base in bases)), None)
    starts = list(filter(None, (method(base, "before_start") for base in bases)))
    task = replace(task, entries=(*starts, *([entry] if entry else [])))
    if not entry:
        return task
    task.needed = needed_keywords(entry.args.kwarg)
    if len(positional(entry)) == 1:
        task.seen_as += (*arguments_in(entry.args.vararg, entry.args.kwarg),)
        task.needed_places = max(task.needed_places, needed_places(entry.args.vararg))
    parameters = [parameter.arg for parameter in positional(task.function)][1 if task.is_bound else 0 :]
    kept, named, leading = keywords_taken(entry), keywords_set(entry), 0
    for call in ast.walk(entry):
        if isinstance(call, ast.Call) and last_word(call.func) in ("run", "__call__"):
            own = sum(last_word(arg) == "self" for arg in call.args[:1])
            leading = max(leading, (_before_the_spread(call.args) or own) - own)
            named += (keyword.arg for keyword in call.keywords if keyword.arg)
            task.rewrites += (*rewrites_in(entry, [entry.args.vararg, entry.args.kwarg], spreads_in(call)),)
    injected = (*task.injected, *parameters[:leading])
    return replace(task, injected=injected, injected_by_name=tuple(named), kept=tuple(kept))


def added_keywords(bases: list[ast.ClassDef]) -> tuple[tuple[str, ...], ...]:
    """Those that its own `delay` or `apply_async` may put in a call as it hands that on."""
    added: set[tuple[str, ...]] = set()
    for call, skip in _handing_on(bases):
        forms = spread(call) if last_word(call.func) == "delay" else packed(call, (), (skip + 1, "kwargs"))
        added.update(tuple(sorted(form.kwargs)) for form in forms)
    return tuple(sorted(added - {()}))


def added_queues(bases: list[ast.ClassDef]) -> set[str | Unknown]:
    """Those that its own `apply_async` may send a job to."""
    calls = (call for call, _ in _handing_on(bases) if last_word(call.func) == "apply_async")
    nodes = (node for call in calls for word, node in possible(keyword_entries(call)) if word == "queue")
    return {name for node in nodes for name in queues_at(node)} - {ANY}


def added_headers(bases: list[ast.ClassDef]) -> set[str]:
    """Those that its own `apply_async` gives a job."""
    keys: list[object] = []
    for call, _ in _handing_on(bases):
        keys += (key for key, _ in possible(entries(argument(call, "headers"))))
        tables = (each for each in ast.walk(next(enclosing(call))) if isinstance(each, ast.expr))
        keys += (key for each in tables if "headers" in ast.unparse(each) for key in keys_put_in(each))
    return {key for key in keys if isinstance(key, str)}


def rewrites_on_sending(bases: list[ast.ClassDef]) -> Iterator[ast.AST]:
    """What its own `delay` or `apply_async` does to the arguments beside that."""
    for call, skip in _handing_on(bases):
        relay = next(each for each in enclosing(call) if isinstance(each, Function))
        given = [relay.args.vararg, relay.args.kwarg] if relay.name == "delay" else positional(relay)[1:3]
        packed_ones = filter(None, [argument(call, skip, "args"), argument(call, skip + 1, "kwargs")])
        handed_on = spreads_in(call) if last_word(call.func) == "delay" else list(packed_ones)
        yield from rewrites_in(relay, given, handed_on)


def _handing_on(bases: list[ast.ClassDef]) -> Iterator[tuple[ast.Call, int]]:
    """The calls in its own `delay` and `apply_async`, each with the place of its first argument."""
    classes = (cls for base in bases for cls in own_classes(base))
    own = (node for cls in classes for node in cls.body if isinstance(node, Function))
    for call in (node for each in own if each.name in _SENDING for node in ast.walk(each)):
        match call:
            case ast.Call(ast.Attribute(owner, name), args) if name in _SENDING:
                # `Task.apply_async(self, ...)` has its arguments one place later.
                skip = sum(last_word(arg) == "self" for arg in args[:1])
                if skip or last_word(getattr(owner, "func", owner)) in ("self", "super"):
                    yield call, skip


def dropped_keywords(bases: list[ast.ClassDef]) -> tuple[str, ...]:
    """Those that its own `apply_async` always pops, before it can return."""
    own = next(filter(None, (method(base, "apply_async") for base in bases)), None)
    keys = []
    for statement in own.body if own else ():
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("kwargs"), "pop"), [ast.Constant(str(key)), *_])):
                keys.append(key)
        if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            break
    is_the_jobs = own is not None and "kwargs" in (each.arg for each in positional(own))
    return tuple(keys) if is_the_jobs else ()


def _before_the_spread(items: list[ast.expr]) -> int | None:
    """How many come before the job's own `*args`: one in `x, *args`, `*(x, *args)` and `*((x,) + args)`."""
    index = next((index for index, item in enumerate(items) if isinstance(item, ast.Starred)), None)
    if index is None:
        return None
    for value in values(cast(ast.Starred, items[index]).value):
        match value:
            case (
                ast.Tuple(inner) | ast.List(inner) | ast.BinOp(ast.Tuple(inner) | ast.List(inner), ast.Add())
            ):
                return index + len(list(takewhile(lambda item: not isinstance(item, ast.Starred), inner)))
    return index
