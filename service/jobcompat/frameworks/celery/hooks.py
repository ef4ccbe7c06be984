"""The methods of a task's class, and the handlers of signals, that get a job's arguments."""

import ast
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.python.analysis.calls import argument, call_of, positional
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.names import only, values
from jobcompat.extract.python.analysis.project import Function, Project, parent
from jobcompat.extract.python.body.tracer import uses_of
from jobcompat.extract.python.injections import needed_keywords
from jobcompat.extract.python.tasks import Task

# The place of `args` among each one's parameters. `kwargs` comes next.
_METHODS = {"before_start": 2, "on_success": 3, "on_failure": 3, "on_retry": 3, "after_return": 4}
_SIGNALS = ("task_prerun", "task_postrun", "task_failure")


def handlers_of(signal: ast.AST) -> Iterator[Function]:
    connect = parent(signal)
    call = call_of(connect)
    for each in parent(call or connect), call and call.args and only(call.args[0]):
        if isinstance(each, Function):
            yield each


class Hooks:
    def __init__(self, project: Project) -> None:
        self._project = project

    def note_needs(self, task: Task, bases: list[ast.ClassDef]) -> None:
        for name, place in _METHODS.items():
            if hook := next(filter(None, (method(base, name) for base in bases)), None):
                args, kwargs, *_ = [*positional(hook)[place:], None, None]
                task.needed_places = max(task.needed_places, uses_of(args).get("minItems", 0) if args else 0)
                task.needed += tuple(each for each in needed_keywords(kwargs) if each not in task.needed)
        # A handler that fails stops no job, so it counts only for the tasks that take its keywords.
        names = {each.arg for each in (*task.function.args.args, *task.function.args.kwonlyargs)}
        for sender, keywords in self._of_signals:
            if sender is None or task.definition in values(sender):
                taken = (each for each in keywords if each in names or task.function.args.kwarg)
                task.needed += tuple(each for each in taken if each not in task.needed)

    @cached_property
    def _of_signals(self) -> list[tuple[ast.expr | None, tuple[str, ...]]]:
        """The task that each handler is for, if it names one, and the keywords that it needs."""
        found = []
        for signal in (node for name in _SIGNALS for node in self._project.mentions(name)):
            connecting = call_of(parent(signal))
            for handler in handlers_of(signal):
                parameters = (*handler.args.args, *handler.args.kwonlyargs)
                keywords = needed_keywords(next((each for each in parameters if each.arg == "kwargs"), None))
                found.append((argument(connecting, "sender") if connecting else None, keywords))
        return found
