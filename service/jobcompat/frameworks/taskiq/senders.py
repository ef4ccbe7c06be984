"""How Taskiq's jobs are sent: by `kiq`, by name, by a schedule, and as the steps of a pipeline."""

import ast
from functools import partial
from typing import ClassVar

from jobcompat.extract.model import Arguments
from jobcompat.extract.python.analysis.calls import argument, call_around, call_of
from jobcompat.extract.python.analysis.constants import configured, constant
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import Seen, last_word, only, outside, reads, references
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.arguments import (
    ANYTHING,
    NOTHING,
    Forms,
    by_name,
    by_position,
    forwarded,
    joined,
    packed,
    spread,
    written_in,
)
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.fluent_usage import FluentUsage
from jobcompat.extract.python.step_results import StepResults
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.usage import EnqueueForm
from jobcompat.frameworks.registries import lookup_in
from jobcompat.frameworks.taskiq.brokers import brokers_of, middleware_hooks
from jobcompat.frameworks.taskiq.dependencies import may_be_passed
from jobcompat.frameworks.taskiq.labels import JobLabels

# The keyword that says when, after the source.
SCHEDULING = {"schedule_by_cron": "cron", "schedule_by_interval": "interval", "schedule_by_time": "time"}
# The keywords that each step of a pipeline keeps.
_STEPS = {
    "call_after": ("task",),
    "call_next": ("task", "param_name"),
    **dict.fromkeys(("map", "filter"), ("task", "param_name", "skip_errors", "check_interval")),
}
_PIPELINE = "taskiq_pipelines.Pipeline"
# In a task's options: it is a step of some pipeline.
IN_A_PIPELINE = "in a pipeline"
_REGISTRIES = ("get_all_tasks", "local_task_registry", "global_task_registry")


class PipelineResults(StepResults):
    def last_tasks(self, node: ast.AST | None) -> list[Task]:
        match node:
            case ast.Call(ast.Attribute(_, "call_next" | "call_after"), [step, *_]):
                return self.tasks_named(step)
            case ast.Call(function, [_, step]) if outside(function) == _PIPELINE:
                return self.tasks_named(step)
        return []


class TaskiqUsage(FluentUsage):
    results_class = PipelineResults
    enqueues: ClassVar = {"kiq": EnqueueForm()}
    special = tuple(SCHEDULING)
    fluent = ("kicker", "with_labels", "with_task_id", "with_schedule_id", "with_broker", *_STEPS)
    telling = ("kiq", "kicker", *SCHEDULING)
    local = ("original_func",)

    def __init__(self, log: CallLog, framework: str) -> None:
        super().__init__(log, framework)
        self._labels = JobLabels(self.project, middleware_hooks(self.project))

    def finish(self) -> None:
        super().finish()
        for task in self.senders.tasks:
            task.labels = self._labels.of(task)
            task.kept = tuple(name for name in task.kept if may_be_passed(name, task))

    def find_sites_by_name(self) -> None:
        for call in filter(None, map(call_of, reads(self.project, "find_task"))):
            if not isinstance(only(call.func), Function):
                self.look_up(argument(call, 0, "task_name"), call)
        for node in reads(self.project, "AsyncKicker"):
            made = parent(node) if isinstance(parent(node), ast.Subscript) else node
            if outside(node) == "taskiq.AsyncKicker" and (kicker := call_of(made)):
                self.senders.by_id(argument(kicker, 0, "task_name"), kicker, partial(self._kicker, kicker))
        for node in reads(self.project, *_REGISTRIES):
            self._registry(call_of(node) or node)
        for node in reads(self.project, "ScheduledTask", "TaskiqMessage"):
            if outside(node).startswith("taskiq.") and (message := call_of(node)):
                self.senders.by_id(argument(message, "task_name"), message, partial(self._message, message))
        for task in self.senders.tasks:
            holders = (each for each in task.options.get("schedule", ()) if isinstance(each, ast.AST))
            for entry in (entry for holder in holders for entry in listed(holder)):
                self._label(task, entry)

    def _kicker(self, call: ast.Call, ref: TaskRef) -> None:
        self._note_broker(argument(call, 1, "broker"), ref)
        self.follow(call, ref)

    def _registry(self, node: ast.AST) -> None:
        if lookup := lookup_in(node):
            self.look_up(*lookup)
        match parent(node):
            case ast.Assign([ast.Name() as variable]):
                for use in references(variable):
                    if not isinstance(parent(use), ast.Assign):
                        self._registry(use)

    def _message(self, call: ast.Call, ref: TaskRef) -> None:
        self.log.send(ref, packed(call, ["args"], ["kwargs"]), call)
        if outside(call.func) == "taskiq.ScheduledTask":
            self._note_stored(call, ref, recurs=argument(call, "time") is None)

    def _label(self, task: Task, entry: ast.AST) -> None:
        """One of the task's `schedule=[…]`."""
        ref, written = TaskRef((task,)), only(entry)
        where = written if isinstance(written, ast.Dict | ast.Call) else entry
        for nodes, is_open in entries(entry):
            if is_open or nodes.keys() & set(SCHEDULING.values()):
                place = [NOTHING] if is_open else written_in(where, slots=(["args"], ["kwargs"]))
                args, kwargs = by_position(nodes.get("args")), by_name(nodes.get("kwargs"))
                label = configured(nodes["schedule_id"]) if "schedule_id" in nodes else None
                forms = joined(place, args, kwargs, [ANYTHING if is_open else NOTHING])
                self.log.schedule(ref, forms, where, label)

    def task_method(self, call: ast.Call, ref: TaskRef) -> bool:
        counts = [len(task.sites) for task in ref.tasks]
        is_read = self._schedule(call, ref) if ref.method in SCHEDULING else super().task_method(call, ref)
        for task, count in zip(ref.tasks, counts, strict=True):
            if ref.method not in self.fluent and isinstance(call.func, ast.Attribute):
                self._labels.note(task, task.sites[count:], call.func.value)
        return is_read

    def _schedule(self, call: ast.Call, ref: TaskRef) -> bool:
        options = ("source", SCHEDULING[ref.method])
        self.log.send(ref, forwarded(lambda: spread(call, 2, options), call), call)
        self._note_stored(call, ref, recurs=ref.method != "schedule_by_time")
        return True

    def _note_stored(self, call: ast.Call, ref: TaskRef, recurs: bool) -> None:
        if ref.is_guess:
            return
        if recurs:
            self.log.doubt(
                ref, call, "has a stored schedule, which keeps the arguments that it was saved with"
            )
        for task in ref.tasks:
            task.has_stored_schedule = True

    def configured(self, call: ast.Call, ref: TaskRef) -> TaskRef:
        if last_word(call.func) == "with_broker":
            self._note_broker(argument(call, 0, "broker"), ref)
        self.note_queue(call, "queue_name", ref)
        return ref

    def _note_broker(self, node: ast.AST | None, ref: TaskRef) -> None:
        queues = {queue for each in (brokers_of(node) if node else ()) for queue in each.queues[:1]}
        for task in () if ref.is_guess else ref.tasks:
            task.other_queues |= queues

    def other_use(self, node: ast.AST, ref: TaskRef) -> bool:
        call = call_around(node)
        if ref.kind != "task" or call is None or call.func is node:
            return super().other_use(node, ref)
        if outside(call.func) == _PIPELINE:
            _note_step(ref)
            self.follow(call, ref)
            return True
        return call in self.senders.by_handle or self._step(call, node, ref)

    def _step(self, call: ast.Call, node: ast.AST, ref: TaskRef) -> bool:
        """The first step gets the arguments of `kiq`, and a later one the result before it."""
        if not isinstance(call.func, ast.Attribute) or call.func.attr not in _STEPS:
            return False
        before, word = call.func.value, call.func.attr
        if argument(call, 0, "task") is not node or not is_pipeline(before):
            return False
        _note_step(ref)
        made = only(before)
        if isinstance(made, ast.Call) and outside(made.func) == _PIPELINE and not argument(made, 1, "task"):
            # One in a variable may have got other steps since.
            if made is before:
                self.follow(call, ref)
            return made is before
        result = self.results.of(before) if word == "call_next" and made is before else {}
        own = spread(call, len(call.args), _STEPS[word])
        self.log.send(ref, joined(_handed_on(call, word, result), own), call)
        return True


def _note_step(ref: TaskRef) -> None:
    for task in ref.tasks:
        task.options = task.options | {IN_A_PIPELINE: True}


def is_pipeline(node: ast.AST, seen: Seen = frozenset()) -> bool:
    """A pool has a `map` too."""
    match made := only(node):
        case ast.Call(ast.Attribute(before, word)) if word in _STEPS and made not in seen:
            return is_pipeline(before, seen | {made})
        case ast.Call(function):
            return outside(function) == _PIPELINE
    return False


def _handed_on(call: ast.Call, word: str, result: object) -> Forms:
    stated = argument(call, 1, "param_name")
    name = constant(stated) if stated else None
    if word == "call_after" or name == -1:
        return [NOTHING]
    if name is None:
        return [Arguments((result,))]
    return [Arguments((), {name: result}) if isinstance(name, str) else ANYTHING]
