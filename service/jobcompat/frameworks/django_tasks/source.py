"""Django's tasks. A job has the path of its function, and a worker imports that."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from jobcompat.extract.model import Remark, Unknown
from jobcompat.extract.python.analysis.calls import argument, call_around
from jobcompat.extract.python.analysis.names import Value, bound, last_word, member, only, resolved
from jobcompat.extract.python.analysis.project import (
    Function,
    Module,
    Vocabulary,
    enclosing,
    location,
    module_of,
    parent,
)
from jobcompat.extract.python.arguments import forwarded, packed
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.encodings import stored_in
from jobcompat.extract.python.fluent_usage import FluentUsage, stated_names
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.injections import context_of
from jobcompat.extract.python.results.search import Results
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.usage import EnqueueForm
from jobcompat.extract.python.wrappers import Names, wrapper_of
from jobcompat.frameworks.addresses import stand_ins_at
from jobcompat.frameworks.django_tasks.backends import DEFAULT, Backends, queue_of
from jobcompat.frameworks.django_tasks.results import DjangoResults

_DECORATORS = [
    f"{home}{inner}.task" for home in ("django.tasks", "django_tasks") for inner in ("", ".base", ".task")
]


class DjangoUsage(FluentUsage):
    enqueues: ClassVar = {"enqueue": EnqueueForm(), "aenqueue": EnqueueForm()}
    fluent = ("using",)
    telling = ("aenqueue",)
    shared_words = ("enqueue",)
    own_task = ("task_result", "task")
    local = ("call", "acall", "func")
    idle = ("get_result", "aget_result", "get_backend")

    def configured(self, call: ast.Call, ref: TaskRef) -> TaskRef:
        backends, queues = stated_names(call, "backend"), stated_names(call, "queue_name")
        for task in ref.tasks if (backends or queues) and not ref.is_guess else ():
            task.other_queues.update(
                queue_of(backend, queue)
                for backend in backends or [task.options.get("backend", DEFAULT)]
                for queue in queues or [task.options.get("queue", DEFAULT)]
            )
        return ref

    def other_use(self, node: ast.AST, ref: TaskRef) -> bool:
        call = call_around(node)
        if ref.kind == "task" and call and _is_a_backends(call) and argument(call, 0, "task") is node:
            self.log.send(ref, forwarded(lambda: packed(call, (1, "args"), (2, "kwargs")), call), call)
            return True
        # In `job = task(job)`, the name also stands for the function.
        return parent(node) in self.senders.by_handle or super().other_use(node, ref)


def _is_a_backends(call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in DjangoUsage.enqueues:
        return False
    match backend := only(call.func.value):
        case ast.Subscript(table):
            return last_word(table) == "task_backends"
        case ast.Call(function):
            return last_word(function) == "get_backend"
    return str(backend).endswith(".default_task_backend")


class Source(PythonFramework):
    name = "django_tasks"
    marks = (r"django[._]tasks", r"from django import [^\n]*\btasks\b")
    vocabulary = Vocabulary(
        packages=("django_tasks",),
        exports=("django.tasks.task", "django_tasks.task"),
        id_attributes=("module_path",),
    )
    usage = DjangoUsage
    decorators = ("task",)
    options: ClassVar = {"queue_name": "queue", "backend": "backend", "takes_context": "takes_context"}

    @cached_property
    def _backends(self) -> Backends:
        return Backends(self.project)

    def maker(self, node: ast.AST, value: Value) -> Maker | None:
        return replace(self.bare, owner=node) if value in _DECORATORS else None

    def task(self, function: Function, names: Names, maker: Maker) -> Task:
        backend = maker.options.get("backend", DEFAULT)
        name = maker.options.get("queue") or DEFAULT
        return Task(
            framework=self.name,
            function=function,
            id=f"{names.module}.{names.qualname}",
            is_named=False,
            queue=queue_of(backend, name),
            injected=context_of(function, maker.wrapper) if maker.options.get("takes_context") else (),
            stand_ins=(
                *stored_in("the backend", self._backends.kinds.get(str(backend), ())),
                *stand_ins_at("the backend's address", self._backends.addresses(str(backend), name)),
            ),
            is_decoded_plainly=True,
            options=maker.options,
        )

    def find_reach(self, tasks: list[Task]) -> None:
        """No module needs loading, but the path must lead to the task, and not to its bare function."""
        for task in tasks:
            found = {value for origin in resolved(self.project, task.id) for value in bound(origin)}
            is_hidden = any(enclosing(task.function)) or any(map(wrapper_of, task.outer_decorators))
            if found & set(task.handles) and not is_hidden:
                task.worker = "loaded"
            elif not self.project.settings.overlay(task.id, task.path).id:
                task.worker = "not-loaded"
                message = f"a worker imports `{task.id}`, and does not find this task there"
                self.remarks.append(Remark(location(task.function), message))

    def results(self, tasks: list[Task]) -> Results:
        return DjangoResults(self.project, tasks)

    def worker_queues(self) -> set[str | Unknown]:
        return {DEFAULT, *self._backends.queues}

    def other_functions(self, tasks: list[Task]) -> Iterator[Task]:
        """A task can be imported from every module that has a name for it."""
        starring = [m for m in self.project.modules if "import *" in m.text]
        for task in (each for each in tasks if each.framework == self.name and each.worker == "loaded"):
            for module, name in dict.fromkeys(self._names_for(task, starring)):
                yield replace(task, id=f"{module.name}.{name}", sites=[], schedules=[], has_other_calls=False)

    def _names_for(self, task: Task, starring: list[Module]) -> Iterator[tuple[Module, str]]:
        words, handles = [task.function.name], set(task.handles)
        for word in words:
            near = {module_of(node): None for node in self.project.mentions(word)}
            for module in (*near, module_of(task.function), *starring):
                for name in dict.fromkeys([word, *_renamed(module, word)]):
                    origins = member(module, name, self.project)
                    is_its = any(value in handles for origin in origins for value in bound(origin))
                    if is_its and not _is_only_for_typing(module, name):
                        words += [] if name in words else [name]
                        yield module, name


def _renamed(module: Module, word: str) -> Iterator[str]:
    """The names that an import or an assignment gives it."""
    for node in module.mentions(word):
        if isinstance(node, ast.alias) and node.asname:
            yield node.asname
        yield from filter(None, map(last_word, getattr(parent(node), "targets", ())))


def _is_only_for_typing(module: Module, name: str) -> bool:
    tests = [getattr(parent(parent(each)), "test", None) for each in module.scope.bindings.get(name, ())]
    return bool(tests) and all(test and last_word(test) == "TYPE_CHECKING" for test in tests)
