"""Finding every call that enqueues a task."""

import ast
from dataclasses import replace

from jobcompat.frameworks.source import sending
from jobcompat.frameworks.source.arguments import NOTHING, Arguments, joined
from jobcompat.frameworks.source.calling import calls_of, positional
from jobcompat.frameworks.source.flow import Follower
from jobcompat.frameworks.source.ledger import Held, Ledger
from jobcompat.frameworks.source.names import (
    Value,
    aliased,
    dotted,
    is_read,
    last_word,
    only,
    outside,
    values,
)
from jobcompat.frameworks.source.project import Function, Project, location, parent
from jobcompat.frameworks.source.senders import Senders
from jobcompat.frameworks.source.settings import Framework
from jobcompat.frameworks.source.tasks import Remark, Task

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
    ledger = Ledger(project, tasks, remarks)
    follower = Follower(ledger)
    Senders(follower).find()
    for task in tasks:
        _from_the_task(task, follower)
    for task in tasks:
        _by_its_names(task, follower)
    _on_the_unknown(follower)
    _retries(ledger)


def _from_the_task(task: Task, follower: Follower) -> None:
    held, ledger = Held((task,)), follower.ledger
    for handle in task.handles:
        if isinstance(handle, ast.expr):
            follower.follow(handle, held)
        else:
            is_class = isinstance(handle, ast.ClassDef) and task.framework == "celery"
            follower.variable(handle, replace(held, kind="class") if is_class else held)
    methods = [node for cls in task.classes for node in cls.body if isinstance(node, Function)]
    for method in dict.fromkeys([*methods, *[task.function] * task.is_bound]):
        if method.name in ("delay", "apply_async", "send", "send_with_options") and method in methods:
            ledger.doubt(held, method, f"has its own `{method.name}`, which may change the arguments")
        elif "staticmethod" not in map(last_word, method.decorator_list):
            for own in positional(method)[:1]:
                follower.variable(own, held)
    if task.options.get("periodic") or task.options.get("run_every"):
        task.schedules.append(task.id)
        ledger.send(held, [NOTHING], task.definition)


def _by_its_names(task: Task, follower: Follower) -> None:
    """Its id in a text, and its name where it is not known what that stands for."""
    project = follower.ledger.project
    for node in project.mentions(task.id):
        if isinstance(node, ast.Constant):
            follower.follow(node, Held((task,), "name"))
    names = {
        task.definition.name,
        *(last_word(t) for h in task.handles for t in getattr(parent(h), "targets", ())),
    }
    for node in filter(is_read, aliased(project, sorted(filter(None, names)))):
        method = parent(node)
        is_enqueued = last_word(method) in sending.ENQUEUING and method not in follower.visited
        if is_enqueued and all(value is node or isinstance(value, str) for value in values(node)):
            follower.follow(node, Held((task,), is_sure=False))


def _on_the_unknown(follower: Follower) -> None:
    """`delay` and its like, of something that no task was followed to."""
    ledger = follower.ledger
    for word, framework in _TELLING.items():
        tasks = tuple(task for task in ledger.tasks if task.framework == framework)
        for node in ledger.project.mentions(word):
            if not isinstance(node, ast.Attribute) or node in follower.visited or not calls_of(node):
                continue
            for value in values(node.value):
                if isinstance(value, Function) and value.decorator_list:
                    used = getattr(value.decorator_list[0], "func", value.decorator_list[0])
                    message = (
                        f"`{value.name}` is enqueued, and `@{ast.unparse(used)}` is not known to make tasks"
                    )
                    name = dotted(only(used)) or ast.unparse(used)
                    setting = f'decorators."{name}" = {{framework = "{framework}"}}'
                    ledger.remarks.append(Remark(location(value), message, setting))
                elif _is_looked_up(value):
                    follower.follow(node.value, Held(tasks, is_guess=True))


def _is_looked_up(value: Value) -> bool:
    """A task gets into a parameter or an object only by being handed on, which is a doubt of its own."""
    if isinstance(value, ast.Call):
        is_made = outside(value.func) in sending.COMPOSERS or last_word(value.func) in (
            *sending.ENQUEUING,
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


def _retries(ledger: Ledger) -> None:
    """A retry keeps the half of the arguments that it does not give, from any call."""
    for held, forms, kept, where in ledger.retries:
        for task in held.tasks:
            earlier = task.calls or [Arguments(more_args=True, more_kwargs=True)]
            halves = {
                "args": [Arguments(call.args, more_args=call.more_args) for call in earlier],
                "kwargs": [Arguments((), call.kwargs, more_kwargs=call.more_kwargs) for call in earlier],
            }
            ledger.send(
                replace(held, tasks=(task,), is_sure=False), joined(halves.get(kept, [NOTHING]), forms), where
            )
