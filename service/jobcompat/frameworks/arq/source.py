"""arq's jobs are the functions that a worker lists, and they are sent by name."""

import ast
import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from jobcompat.extract.model import Remark, Unknown, one_of
from jobcompat.extract.python.analysis.calls import (
    argument,
    calls_of,
    passed,
    plain_function,
    positional,
    results,
    running,
)
from jobcompat.extract.python.analysis.constants import configured, constants, evaluated, stand_in
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    bound,
    is_read,
    last_word,
    outside,
    reads,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.project import (
    Function,
    Project,
    Vocabulary,
    location,
    parent,
)
from jobcompat.extract.python.analysis.spans import namings
from jobcompat.extract.python.annotations import Codec
from jobcompat.extract.python.arguments import option, spread
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.usage import Usage
from jobcompat.extract.python.wrappers import Names, names_of, returned, wrapper_of
from jobcompat.frameworks.arq.reach import Listings
from jobcompat.frameworks.arq.workers import DEFAULT_QUEUE, as_started, workers
from jobcompat.values import MISSING

_OPTIONS = ("function", "_job_id", "_queue_name", "_defer_until", "_defer_by", "_expires", "_job_try")


_ENTRIES = ("arq.func", "arq.cron")
_UNREAD = "what this gives the worker cannot be found: of that, only functions sent by name have a contract"
_SETTING = 'decorators."NAME" = {framework = "arq"}'
_CONTEXT = re.compile(r"ctx|context|^_$", re.IGNORECASE)


class ArqUsage(Usage):
    def find_sites_by_name(self) -> None:
        # The app's own method of that name keeps its own parameters.
        own = [*_own_options(self.project), *_OPTIONS]
        self.senders.read_method(
            "enqueue_job", (0, "function"), lambda call: spread(call, 1, own), _note_queue
        )

    def use(self, node: ast.AST, ref: TaskRef) -> bool:
        """The function itself enqueues nothing, wherever it goes."""
        return ref.kind != "name"

    def lose(self, node: ast.AST, ref: TaskRef) -> None:
        pass


def _note_queue(call: ast.Call, ref: TaskRef) -> None:
    if (queue := argument(call, "_queue_name")) and not ref.is_guess:
        for task in ref.tasks:
            task.other_queues.update(name for name in constants(queue) if isinstance(name, str))


def _own_options(project: Project) -> list[str]:
    methods = project.definitions("enqueue_job")
    return [parameter.arg for method in methods for parameter in method.args.kwonlyargs]


class Source(PythonFramework):
    name = "arq"
    marks = r"\b(import|from) arq\b|\bclass WorkerSettings\b"
    vocabulary = Vocabulary(
        packages=("arq",), exports=("arq.func", "arq.cron", "arq.Worker", "arq.run_worker")
    )
    senders = ("enqueue_job",)
    usage = ArqUsage
    only_named_queues = True
    options: ClassVar = {"name": "name"}

    @cached_property
    def _serializers(self) -> set[str]:
        given = (node for node in self.project.mentions("job_serializer") if not is_read(node))
        nodes = (node.value if isinstance(node, ast.keyword) else assigned(node) for node in given)
        return {str(stand_in(node)) for node in nodes if node} or {"pickle"}

    def task(self, function: Function, names: Names, maker: Maker) -> Task | None:
        """The context comes first, under any name. Only a wrapper may keep it from the function."""
        parameters = positional(function)
        is_static = "staticmethod" in map(last_word, function.decorator_list)
        own = 1 if isinstance(parent(function), ast.ClassDef) and not is_static else 0
        is_wrapped = any(
            last_word(each) not in ("staticmethod", "classmethod") for each in function.decorator_list
        )
        context = parameters[own : own + 1]
        if not is_wrapped and not (
            isinstance(function, ast.AsyncFunctionDef) and (context or function.args.vararg)
        ):
            message = f"arq cannot run `{function.name}`: it must be async, and take the context first"
            self.remarks.append(Remark(location(function), message))
            return None
        if (
            context
            and not _CONTEXT.search(context[0].arg)
            and any(map(_keeps_the_context, function.decorator_list))
        ):
            context = []
        return Task(
            framework=self.name,
            function=function,
            handles=[function],
            id=maker.options.get("name") or names.qualname,
            is_named=bool(maker.options.get("name")),
            injected=tuple(parameter.arg for parameter in (*parameters[:own], *context)),
            codec=Codec(revives=True, pickles=True),
            serializers=set(self._serializers),
            accepts=self._serializers,
        )

    def other_tasks(self) -> list[Task]:
        tasks: list[Task] = []
        queues: dict[str, set[str | Unknown]] = defaultdict(set)
        found = list(workers(self.project))
        is_complete = bool(found)
        for worker in found:
            for entry in (entry for holder in worker.lists for entry in listed(holder)):
                made = self._entry(entry)
                if made is None:
                    is_complete = False
                    self.remarks.append(Remark(location(entry), _UNREAD, _SETTING, hides_tasks=True))
                for task in made or ():
                    queues[str(task.id)].add(worker.queue)
                    tasks.append(replace(task, namings=namings(entry, "name")))
        if not is_complete:
            tasks += [task for task in self._sent_by_name() if task.id not in queues]
        anywhere = {worker.queue for worker in found}
        for task in tasks:
            task.queue = one_of(queues[str(task.id)] or anywhere) if anywhere else None
        return tasks

    def find_reach(self, tasks: list[Task]) -> None:
        listings = Listings(as_started(list(workers(self.project))), self._entry)
        for task in tasks:
            # A decorator from the settings may register it in ways of its own.
            is_decorated = bool(self.project.settings.decorators and task.function.decorator_list)
            task.worker = None if is_decorated else listings.reach(task.id)

    def worker_queues(self) -> list[str | Unknown]:
        return [worker.queue for worker in as_started(list(workers(self.project)))] or [DEFAULT_QUEUE]

    def may_have(self, id: str) -> bool:
        return not as_started(list(workers(self.project)))

    def _entry(self, entry: ast.AST) -> list[Task] | None:
        """None where some of what it may be cannot be found."""
        found = [self._listed(value) for value in values(entry)]
        return None if None in found else [task for tasks in found for task in tasks or ()]

    def _listed(self, value: Value) -> list[Task] | None:
        """A function, its import path, or `func` or `cron` of either."""
        if isinstance(value, Function):
            return self._through_its_decorator(value) or self._plain(value)
        if isinstance(value, ast.Call) and outside(value.func) in _ENTRIES:
            tasks = self._entry(argument(value, 0, "coroutine") or value.func)
            return tasks and [_named(task, value) for task in tasks]
        if isinstance(path := configured(value), str):
            functions = [each for origin in resolved(self.project, path) for each in bound(origin)]
            tasks = [task for each in functions if isinstance(each, Function) for task in self._plain(each)]
            return [replace(task, id=path) for task in tasks] or None
        return None

    def _plain(self, function: Function) -> list[Task]:
        return [task] if (task := self.task(function, names_of(function), self.bare)) else []

    def _through_its_decorator(self, function: Function) -> list[Task]:
        """A decorator of the app's may give `func(function, name=...)` in its place."""
        use = next(iter(function.decorator_list), None)
        if not use or not (own := plain_function(getattr(use, "func", use))):
            return []
        inner = returned(own) if isinstance(use, ast.Call) else own
        if not inner:
            return []
        given = passed(own, use) if isinstance(use, ast.Call) else {}
        with running(own, given), running(inner, dict.fromkeys(positional(inner)[:1], function)):
            made = (value for result in results(inner) if result for value in values(result))
            entries = [each for each in made if isinstance(each, ast.Call) and outside(each.func) in _ENTRIES]
            return [_named(task, entry) for entry in entries for task in self._plain(function)]

    def _sent_by_name(self) -> list[Task]:
        """A list that cannot be read is taken to have the async functions whose names are enqueued."""
        calls = (call for node in reads(self.project, "enqueue_job") for call in calls_of(node))
        ids = [configured(name) for call in calls if (name := argument(call, 0, "function"))]
        tasks = []
        for id in sorted({id for id in ids if isinstance(id, str)}):
            functions = [
                f
                for f in self.project.definitions(id.rpartition(".")[2])
                if isinstance(f, ast.AsyncFunctionDef)
            ]
            likely = [f for f in functions if any(_CONTEXT.search(p.arg) for p in positional(f)[:2])]
            tasks += [replace(task, id=id) for function in likely[:1] for task in self._plain(function)]
        return tasks


def _named(task: Task, entry: ast.Call) -> Task:
    """The task as `func` or `cron` lists it."""
    stated = option(entry, "name")[-1]
    if outside(entry.func) == "arq.cron":
        task = replace(task, id=f"cron:{task.id}", options={"periodic": True})
    name = Unknown("name") if stated is MISSING else stated and evaluated(stated)
    return replace(task, id=name, is_named=True) if name else task


def _keeps_the_context(decorator: ast.expr) -> bool:
    """Whether its wrapper takes a first parameter, and calls on without it."""
    if not (wrapper := wrapper_of(decorator)) or not positional(wrapper):
        return False
    calls = (node for node in ast.walk(wrapper) if isinstance(node, ast.Call) and node.args)
    return any(isinstance(call.args[0], ast.Starred) for call in calls)
