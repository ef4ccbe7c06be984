"""For frameworks whose tasks take their options in calls of their own, as in `task.using(…).enqueue(…)`."""

import ast
from dataclasses import replace
from typing import ClassVar

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.calls import calls_of
from jobcompat.extract.python.analysis.names import (
    aliased,
    last_word,
    only,
    outside,
    values,
)
from jobcompat.extract.python.analysis.objects import decorated_alike, sources_of
from jobcompat.extract.python.analysis.project import Function, module_of, parent
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.extract.python.call_queues import queues_at
from jobcompat.extract.python.injections import through_context
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.usage import Usage

_LOOKUPS = ("import_string", "resolve_name", "locate", "getattr")


class FluentUsage(Usage):
    fluent: ClassVar[tuple[str, ...]] = ()  # These give the task again.
    shared_words: ClassVar[tuple[str, ...]] = ()  # They enqueue, and other libraries' objects have them too.
    own_task: ClassVar[tuple[str, ...]] = ()  # The attributes that lead from a job's context to its task.

    @classmethod
    def confirms(cls, use: ast.AST) -> bool:
        """Whether some function with this decorator is enqueued as the framework's tasks are."""
        named = use.func if isinstance(use, ast.Call) else use
        if not isinstance(named, ast.Attribute) or named.attr != "task":
            return False
        if any(isinstance(owner, ast.Call) and outside(owner.func) for owner in values(named.value)):
            return False
        uses = aliased(module_of(use).project, [each.name for each in decorated_alike(named)])
        return any(last_word(parent(node)) in (*cls.enqueues, *cls.fluent) for node in uses)

    def is_enqueuing(self, method: str) -> bool:
        return method in self.fluent or super().is_enqueuing(method)

    def task_method(self, call: ast.Call, ref: TaskRef) -> bool:
        if ref.method not in self.fluent:
            return super().task_method(call, ref)
        self.follow(call, self.configured(call, replace(ref, method="")))
        return True

    def configured(self, call: ast.Call, ref: TaskRef) -> TaskRef:
        """What the call of a fluent method gives."""
        return ref

    def note_queue(self, call: ast.Call, keyword: str, ref: TaskRef) -> None:
        for task in () if ref.is_guess else ref.tasks:
            task.other_queues.update(stated_names(call, keyword))

    def finish(self) -> None:
        for task in self.senders.tasks if self.own_task else ():
            self._through_its_context(task)
        self._on_the_unknown()

    def _through_its_context(self, task: Task) -> None:
        for node in through_context(task, self.own_task):
            if self.is_enqueuing(last_word(parent(node))):
                self.follow(node, TaskRef((task,)))

    def _on_the_unknown(self) -> None:
        """Calls on something that no task was followed to."""
        for node in (node for word in self.enqueues for node in self.project.mentions(word)):
            if not isinstance(node, ast.Attribute) or node in self.log.visited or not calls_of(node):
                continue
            owner = node.value
            while isinstance(owner, ast.Call) and last_word(owner.func) in self.fluent:
                owner = getattr(owner.func, "value", owner.func)
            if any(isinstance(v, ast.Call) and last_word(v.func) in _LOOKUPS for v in sources_of(owner)):
                self.follow(owner, self.senders.guess())
            elif node.attr in self.shared_words and isinstance(function := only(owner), Function):
                self.note_its_decorator(function)


def stated_names(call: ast.Call, keyword: str) -> list[str | Unknown]:
    """Each queue or other name that the call may give for this keyword."""
    nodes = (node for node in option(call, keyword) if isinstance(node, ast.AST))
    return [name for node in nodes for name in queues_at(node)]
