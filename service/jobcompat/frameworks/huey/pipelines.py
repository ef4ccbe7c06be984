"""How Huey's tasks are enqueued: by a plain call, by `schedule` and `map`, and as the steps of a pipeline."""

import ast
from dataclasses import replace
from typing import ClassVar

from jobcompat.extract.model import Arguments
from jobcompat.extract.python.analysis.calls import argument, call_around, results
from jobcompat.extract.python.analysis.names import last_word, only, outside
from jobcompat.extract.python.analysis.project import parent
from jobcompat.extract.python.arguments import (
    ANY_ARGS,
    ANYTHING,
    NOTHING,
    ONE,
    Forms,
    by_name,
    by_position,
    forwarded,
    joined,
    option,
    spread,
)
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.usage import KWARGS, PLAIN_CALL, EnqueueForm, Usage
from jobcompat.extract.python.wrappers import wrapper_of

_OPTIONS = ("id", "eta", "delay", "priority", "expires", "timeout", "retries", "retry_delay", "retry_backoff")


class HueyUsage(Usage):
    enqueues: ClassVar = {
        PLAIN_CALL: EnqueueForm(options=_OPTIONS),
        "s": EnqueueForm(options=_OPTIONS, is_partial=True),
        "task_class": EnqueueForm(is_packed=True, is_partial=True),
        "schedule": EnqueueForm(is_packed=True),
    }
    special = ("map",)
    local = ("call_local", "func")
    idle = ("revoke", "restore", "is_revoked")
    signature_methods = ("then", "error")
    contents = ("args", "kwargs", "data")
    groups = ("huey.group", "huey.chord")

    def variable(self, binding: ast.AST, ref: TaskRef) -> None:
        """Of several task decorators on one function, the name stands for the outermost."""
        stacked = [task for task in self.senders.tasks if binding in task.handles]
        inner = sorted(stacked, key=lambda task: len(task.outer_decorators))[1:]
        super().variable(binding, replace(ref, tasks=tuple(task for task in ref.tasks if task not in inner)))

    def use(self, node: ast.AST, ref: TaskRef) -> bool:
        # That gives the task away under another name.
        return last_word(parent(node)) != "task_wrapper" and super().use(node, ref)

    def other_use(self, node: ast.AST, ref: TaskRef) -> bool:
        """A pipeline takes a task where it takes a signature."""
        call = call_around(node)
        if ref.kind != "task" or call is None:
            return False
        return call in self.senders.by_handle or self._later_step(call, node, ref)

    def task_method(self, call: ast.Call, ref: TaskRef) -> bool:
        if ref.method == PLAIN_CALL:
            for task in ref.tasks:
                self.log.send(replace(ref, tasks=(task,)), _through_wrappers(call, task), call)
        elif ref.method == "map":
            self.log.send(ref, _rows(argument(call, 0, "it")), call)
        elif ref.method == "schedule" and option(call, 2, 3, "eta", "delay") == [None]:
            # With no time among its options, the first argument is the time.
            self.log.send(ref, by_name(argument(call, *KWARGS)), call)
        else:
            return super().task_method(call, ref)
        return True

    def signature_method(self, call: ast.Call, ref: TaskRef) -> bool:
        """`then` and `error` give back the first step."""
        if ref.method in self.signature_methods:
            self.follow(call, replace(ref, method=""))
        return ref.method in self.signature_methods

    def passed_to(self, call: ast.Call, node: ast.AST, ref: TaskRef) -> bool:
        if last_word(call.func) == "enqueue":
            self.log.send(ref, ref.forms, call)
            return True
        return self._later_step(call, node, ref) or super().passed_to(call, node, ref)

    def _later_step(self, call: ast.Call, node: ast.AST, ref: TaskRef) -> bool:
        method = call.func.attr if isinstance(call.func, ast.Attribute) else None
        if method in self.signature_methods and argument(call, 0, "task") is node:
            options = ("task", *_OPTIONS) if ref.kind == "task" else ("task",)
            result = self._handed_on(getattr(call.func, "value", call)) if method == "then" else [ONE]
            self.log.send(ref, joined(ref.forms, spread(call, 1, options), result), call)
        elif outside(call.func) == "huey.chord" and argument(call, 1, "callback") is node:
            self.log.send(ref, self.fed(ref, self.results.of(argument(call, 0, "tasks"))), call)
        else:
            return False
        return True

    def _handed_on(self, pipeline: ast.AST) -> Forms:
        """What the last step so far gives the next."""
        # A pipeline in a variable may have grown since.
        match pipeline:
            case ast.Call(ast.Attribute(_, "then"), [step, *_]):
                tasks = self.results.last_tasks(step) or self.results.tasks_named(step)
            case ast.Call(function) if outside(function) == "huey.group":
                return [Arguments((self.results.of(pipeline),))]
            case _:
                tasks = self.results.last_tasks(pipeline) if isinstance(pipeline, ast.Call) else []
        returned = [result for task in tasks for result in results(task.function) or [None]]
        return [form for result in returned for form in _spread_result(result)] or [ONE, ANYTHING]


def _spread_result(result: ast.expr | None) -> Forms:
    """A tuple is spread, a dict gives keywords, None gives nothing, and any other result is one more."""
    match only(result) if result else None:
        case ast.Constant(None):
            return [NOTHING]
        case ast.Tuple():
            return by_position(result)
        case ast.Dict():
            return by_name(result)
        case ast.Constant() | ast.List() | ast.ListComp() | ast.JoinedStr():
            return [ONE]
    return [ONE, ANYTHING] if result else [NOTHING]


def _through_wrappers(call: ast.Call, task: Task) -> Forms:
    """A decorator around the task is called in its place. It may keep keywords, and pass some of its own."""
    kept, added = list(_OPTIONS), NOTHING
    for wrapper in filter(None, map(wrapper_of, task.outer_decorators)):
        kept += [parameter.arg for parameter in wrapper.args.kwonlyargs]
        for inner in ast.walk(wrapper):
            if isinstance(inner, ast.Call) and any(isinstance(arg, ast.Starred) for arg in inner.args):
                named = (keyword.arg for keyword in inner.keywords if keyword.arg)
                added += Arguments((), {name: {} for name in named if name not in _OPTIONS})
    return joined(forwarded(lambda: spread(call, options=kept), call), [added])


def _rows(rows: ast.AST | None) -> Forms:
    """An item that is a tuple is spread, and any other is the one argument."""
    match rows:
        case ast.List(items) | ast.Tuple(items) if items:
            return [form for item in items for form in _row(item)]
        case ast.ListComp(item) | ast.GeneratorExp(item):
            return _row(item)
        case ast.Call(function) if outside(function) == "builtins.range":
            return [ONE]
    return [ANY_ARGS]


def _row(item: ast.expr) -> Forms:
    if isinstance(item, ast.Tuple):
        return by_position(item)
    is_single = isinstance(item, ast.Constant | ast.List | ast.Dict | ast.JoinedStr)
    return [ONE] if is_single else [ANY_ARGS]
