"""Finding every call that enqueues a task."""

import ast
from dataclasses import replace

from jobcompat.extract.config import Framework
from jobcompat.extract.python.analysis.arguments import NOTHING, Arguments, joined
from jobcompat.extract.python.analysis.calls import calls_of, positional
from jobcompat.extract.python.analysis.names import (
    Value,
    aliased,
    dotted,
    is_read,
    last_word,
    only,
    outside,
    values,
)
from jobcompat.extract.python.analysis.project import Function, Project, location, parent
from jobcompat.extract.python.by_name import Senders
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.dataflow import Dataflow
from jobcompat.extract.python.tasks import Remark, Task
from jobcompat.frameworks.celery import canvas

# Little but a task has these methods.
_TELLING: dict[str, Framework] = {
    "delay": "celery",
    "delay_on_commit": "celery",
    "apply_async": "celery",
    "apply_async_on_commit": "celery",
    "send_with_options": "dramatiq",
    "message_with_options": "dramatiq",
}


def find_callers(project: Project, tasks: list[Task], remarks: list[Remark]) -> None:
    log = CallLog(project, tasks, remarks)
    flow = Dataflow(log)
    Senders(flow).find()
    for task in tasks:
        _from_the_task(task, flow)
    for task in tasks:
        _by_its_names(task, flow)
    _on_the_unknown(flow)
    _retries(log)


def _from_the_task(task: Task, flow: Dataflow) -> None:
    ref, log = TaskRef((task,)), flow.log
    for handle in task.handles:
        if isinstance(handle, ast.expr):
            flow.follow(handle, ref)
        else:
            is_class = isinstance(handle, ast.ClassDef) and task.framework == "celery"
            flow.variable(handle, replace(ref, kind="class") if is_class else ref)
    methods = [node for cls in task.classes for node in cls.body if isinstance(node, Function)]
    for method in dict.fromkeys([*methods, *[task.function] * task.is_bound]):
        if method.name in ("delay", "apply_async", "send", "send_with_options") and method in methods:
            log.doubt(ref, method, f"has its own `{method.name}`, which may change the arguments")
        elif "staticmethod" not in map(last_word, method.decorator_list):
            for own in positional(method)[:1]:
                flow.variable(own, ref)
    if task.options.get("periodic") or task.options.get("run_every"):
        task.schedules.append(task.id)
        log.send(ref, [NOTHING], task.definition)


def _by_its_names(task: Task, flow: Dataflow) -> None:
    """Its id in a text, and its name where it is not known what that stands for."""
    project = flow.log.project
    for node in project.mentions(task.id):
        if isinstance(node, ast.Constant):
            flow.follow(node, TaskRef((task,), "name"))
    names = {
        task.definition.name,
        *(last_word(t) for h in task.handles for t in getattr(parent(h), "targets", ())),
    }
    for node in filter(is_read, aliased(project, sorted(filter(None, names)))):
        method = parent(node)
        is_enqueued = last_word(method) in canvas.ENQUEUING and method not in flow.visited
        if is_enqueued and all(value is node or isinstance(value, str) for value in values(node)):
            flow.follow(node, TaskRef((task,), is_sure=False))


def _on_the_unknown(flow: Dataflow) -> None:
    """`delay` and its like, of something that no task was followed to."""
    log = flow.log
    for word, framework in _TELLING.items():
        tasks = tuple(task for task in log.tasks if task.framework == framework)
        for node in log.project.mentions(word):
            if not isinstance(node, ast.Attribute) or node in flow.visited or not calls_of(node):
                continue
            for value in values(node.value):
                if isinstance(value, Function) and value.decorator_list:
                    used = getattr(value.decorator_list[0], "func", value.decorator_list[0])
                    message = (
                        f"`{value.name}` is enqueued, and `@{ast.unparse(used)}` is not known to make tasks"
                    )
                    name = dotted(only(used)) or ast.unparse(used)
                    setting = f'decorators."{name}" = {{framework = "{framework}"}}'
                    log.remarks.append(Remark(location(value), message, setting))
                elif _is_looked_up(value):
                    flow.follow(node.value, TaskRef(tasks, is_guess=True))


def _is_looked_up(value: Value) -> bool:
    """A task gets into a parameter or an object only by being handed on, which is a doubt of its own."""
    if isinstance(value, ast.Call):
        is_made = outside(value.func) in canvas.COMPOSERS or last_word(value.func) in (
            *canvas.ENQUEUING,
            "super",
            "set",
        )
        return (
            not is_made
            and not outside(value.func).endswith("Pool")
            and not isinstance(only(value.func), ast.ClassDef)
        )
    return isinstance(value, ast.Subscript) or (
        isinstance(value, ast.Name) and not isinstance(parent(value), ast.withitem)
    )


def _retries(log: CallLog) -> None:
    """A retry keeps the half of the arguments that it does not give, from any call."""
    for ref, forms, kept, where in log.retries:
        for task in ref.tasks:
            earlier = task.calls or [Arguments(more_args=True, more_kwargs=True)]
            halves = {
                "args": [Arguments(call.args, more_args=call.more_args) for call in earlier],
                "kwargs": [Arguments((), call.kwargs, more_kwargs=call.more_kwargs) for call in earlier],
            }
            log.send(
                replace(ref, tasks=(task,), is_sure=False), joined(halves.get(kept, [NOTHING]), forms), where
            )
