"""How Procrastinate's jobs are deferred. They hold only keywords."""

import ast
from dataclasses import replace
from functools import partial
from typing import ClassVar

from jobcompat.extract.model import Arguments
from jobcompat.extract.python.analysis.calls import argument, call_around, call_of
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import last_word, only, outside, reads
from jobcompat.extract.python.analysis.project import Function
from jobcompat.extract.python.arguments import (
    NOTHING,
    Forms,
    by_name,
    forwarded,
    joined,
    option,
    packed,
    spread,
    written_in,
)
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.fluent_usage import FluentUsage
from jobcompat.extract.python.usage import EnqueueForm
from jobcompat.frameworks.procrastinate.blueprints import holders
from jobcompat.frameworks.registries import lookup_in

_BATCHES = ("batch_defer", "batch_defer_async")
# These look for jobs by the name of their task.
_QUERIES = ("filter", "exclude", "get", "Q", "list_jobs", "list_jobs_async", "list_tasks", "list_tasks_async")
_TICK = [Arguments((), {"timestamp": {}})]


class ProcrastinateUsage(FluentUsage):
    enqueues: ClassVar = {"defer": EnqueueForm(), "defer_async": EnqueueForm()}
    special = _BATCHES
    fluent = ("configure",)
    telling = ("defer_async", *_BATCHES)
    shared_words = ("defer",)
    own_task = ("task",)
    local = ("func",)
    idle = ("get_retry_exception",)

    def __init__(self, log: CallLog, framework: str) -> None:
        super().__init__(log, framework)
        self._aliases = [task for task in self.senders.tasks if task.is_alias]
        self.senders.tasks = [task for task in self.senders.tasks if not task.is_alias]

    def find_sites_by_name(self) -> None:
        for call in filter(None, map(call_of, reads(self.project, "configure_task"))):
            if not isinstance(only(call.func), Function):
                self.senders.by_id(argument(call, 0, "name"), call, partial(self._by_name, call))
        for node in reads(self.project, "Job"):
            if outside(node).startswith("procrastinate.") and (job := call_of(node)):
                self.senders.by_id(argument(job, "task_name"), job, partial(self._job, job))
        for node in reads(self.project, "tasks"):
            if isinstance(node, ast.Attribute) and holders(node.value) and (lookup := lookup_in(node)):
                self.look_up(*lookup)
        for task in self.senders.tasks:
            ref = TaskRef((task,))
            # The settings, or a decorator of the app's, say that it has a schedule.
            if task.options.pop("periodic", None):
                self.log.schedule(ref, _TICK, task.definition)
            for use in task.function.decorator_list if task.function in task.handles else ():
                if isinstance(use, ast.Call) and _is_periodic(use):
                    self._schedule(use, ref)

    def _by_name(self, call: ast.Call, ref: TaskRef) -> None:
        self.follow(call, self.configured(call, ref))

    def _job(self, call: ast.Call, ref: TaskRef) -> None:
        self.log.send(ref, self.configured(call, ref).forms, call)

    def _schedule(self, call: ast.Call, ref: TaskRef) -> None:
        label = configured(stated) if (stated := argument(call, "periodic_id")) else None
        label = f"{ref.tasks[0].id}:{label}" if label and isinstance(label, str) else None
        self.log.schedule(ref, joined(self.configured(call, ref).forms, _TICK), call, label)

    def configured(self, call: ast.Call, ref: TaskRef) -> TaskRef:
        self.note_queue(call, "queue", ref)
        if option(call, "task_kwargs") == [None]:
            return ref
        return replace(ref, forms=forwarded(lambda: packed(call, [], ["task_kwargs"]), call))

    def task_method(self, call: ast.Call, ref: TaskRef) -> bool:
        if ref.method in self.enqueues:
            # What is passed by position is thrown away.
            forms = forwarded(lambda: spread(call, len(call.args)), call)
        elif ref.method in _BATCHES:
            forms = [form for item in call.args for row in _rows(item) for form in _keywords(row)]
        else:
            return super().task_method(call, ref)
        self.log.send(ref, joined(ref.forms, forms), call)
        return True

    def use(self, node: ast.AST, ref: TaskRef) -> bool:
        call = call_around(node) if ref.kind == "name" else None
        return (call is not None and last_word(call.func) in _QUERIES) or super().use(node, ref)

    def other_use(self, node: ast.AST, ref: TaskRef) -> bool:
        call = call_around(node)
        if ref.kind != "task" or call is None or call.func is node:
            return super().other_use(node, ref)
        if isinstance(call.func, ast.Call) and _is_periodic(call.func):
            self._schedule(call.func, ref)
            self.follow(call, ref)
        elif last_word(call.func) == "register_task" and "periodic_registry" in ast.unparse(call.func):
            self.log.schedule(ref, joined(_registered(call), _TICK), call)
        else:
            return last_word(call.func) == "add_task_alias" or call in self.senders.by_handle
        return True

    def finish(self) -> None:
        """A job that is asked for by an alias is written under the task's name."""
        super().finish()
        for alias in self._aliases:
            for task in (each for each in self.senders.tasks if each.id == alias.options["alias_of"]):
                task.sites += alias.sites
                task.other_queues |= alias.other_queues
                task.has_other_calls |= alias.has_other_calls
                task.has_other_callers |= alias.has_other_callers
            alias.sites, alias.has_other_calls, alias.has_other_callers = [], False, False


def _is_periodic(call: ast.Call) -> bool:
    return last_word(call.func) == "periodic" and isinstance(call.func, ast.Attribute)


def _registered(call: ast.Call) -> Forms:
    match only(argument(call, 3, "configure_kwargs") or call):
        case ast.Dict(keys, items) if all(keys):
            named = (
                item
                for key, item in zip(keys, items, strict=True)
                if key and configured(key) == "task_kwargs"
            )
            return by_name(next(named, None))
    return by_name(call)


def _rows(item: ast.expr) -> list[ast.AST]:
    """The dicts of a batch."""
    if not isinstance(item, ast.Starred):
        return [item]
    if isinstance(made := only(item.value), ast.GeneratorExp | ast.ListComp) and made is item.value:
        return [made.elt]
    return list(listed(item.value))


def _keywords(row: ast.AST) -> Forms:
    return joined(written_in(row) if isinstance(row, ast.Dict) else [NOTHING], by_name(row))
