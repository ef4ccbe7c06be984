"""How Taskiq makes and names a task."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from jobcompat.extract.model import Unknown, one_of, queue_name
from jobcompat.extract.python.analysis.app_settings import AppSettings, patterns
from jobcompat.extract.python.analysis.calls import argument, call_of
from jobcompat.extract.python.analysis.names import Value, outside
from jobcompat.extract.python.analysis.project import Function, Vocabulary, module_of
from jobcompat.extract.python.annotations import Codec
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.django import Django
from jobcompat.extract.python.encodings import stored_in
from jobcompat.extract.python.entry_modules import EntryModules
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.imports import ImportGraph, late_senders
from jobcompat.extract.python.results.search import Results
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import Names, names_of
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.frameworks.addresses import stand_ins_at
from jobcompat.frameworks.taskiq import guard
from jobcompat.frameworks.taskiq.brokers import Brokers, brokers_of, is_shared
from jobcompat.frameworks.taskiq.dependencies import dependencies_of, loses_its_module
from jobcompat.frameworks.taskiq.labels import needed_keywords
from jobcompat.frameworks.taskiq.lambdas import as_function, named_lambda
from jobcompat.frameworks.taskiq.results import TaskiqResults
from jobcompat.frameworks.taskiq.schedules import ScheduleSources
from jobcompat.frameworks.taskiq.senders import IN_A_PIPELINE, TaskiqUsage

_NAME_POSITIONS = {"task": 0, "register_task": 1}


class Source(PythonFramework):
    name = "taskiq"
    marks = ("taskiq", r"\.kiq\b")
    vocabulary = Vocabulary(
        packages=("taskiq", "taskiq_redis", "taskiq_aio_pika", "taskiq_nats", "taskiq_pipelines"),
        exports=("taskiq.TaskiqDepends", "taskiq.InMemoryBroker", "taskiq.async_shared_broker"),
        packing=("ScheduledTask", "TaskiqMessage"),
        id_attributes=("task_name",),
        built_in_ids=("taskiq_pipelines.",),
    )
    usage = TaskiqUsage
    decorators = (*_NAME_POSITIONS, "shared_task")
    senders = ("find_task", "AsyncKicker", "ScheduledTask", "with_serializer", "with_formatter")
    only_named_queues = True
    options: ClassVar = {"task_name": "name", "queue_name": "queue", "schedule": "schedule"}

    @cached_property
    def _brokers(self) -> Brokers:
        return Brokers(self.project)

    @cached_property
    def _homes(self) -> dict[str, set[str | Unknown]]:
        """By id, the queues of all brokers that have the task."""
        return defaultdict(set)

    def maker(self, node: ast.AST, value: Value) -> Maker | None:
        match value:
            case ast.Attribute(_, "register_task") if (call := call_of(value)) and named_lambda(call):
                return None  # It is one of the `other_tasks`.
            case str() if value.startswith("taskiq.") and value.rpartition(".")[2] in self.decorators:
                return self._maker(value.rpartition(".")[2], node)
            case ast.Attribute(owner, word) if word in _NAME_POSITIONS and brokers_of(owner):
                return self._maker(word, owner)
            case ast.Attribute(owner, "register_task") if _states_a_name(call_of(value)):
                return replace(self._maker("register_task", owner), owner=None)
        return None

    def likely_maker(self, use: ast.AST, function: Function) -> Maker | None:
        """`@broker.task` of a broker that cannot be found."""
        if not (TaskiqUsage.confirms(use) or (_states_a_name(use) and ".task(" in ast.unparse(use))):
            return None
        maker = replace(self._maker("task", use), owner=None)
        return maker.given(use) if isinstance(use, ast.Call) else maker

    def _maker(self, word: str, owner: ast.AST) -> Maker:
        """The brokers are read here, while any factory around the decorator has its arguments."""
        is_everywhere = outside(owner).startswith("taskiq.") or is_shared(brokers_of(owner))
        brokers = self._brokers.of_shared_tasks() if is_everywhere else self._brokers.behind(owner)
        keywords = {**self.options, _NAME_POSITIONS.get(word, 0): "name"}
        options = {"brokers": brokers, "is_shared": is_everywhere}
        return replace(self.bare, keywords=keywords, options=options, owner=owner)

    def task(self, function: Function, names: Names, maker: Maker) -> Task:
        name, label = maker.options.get("name"), maker.options.get("queue")
        brokers = maker.options.get("brokers") or self._brokers.behind(None)
        module = "dishka.integrations.base" if loses_its_module(function) else names.module
        queues = {queue for broker in brokers for queue in broker.queues[:1]}
        encodings = self._brokers.encodings(brokers)
        stores = (broker.store for broker in brokers if broker.store)
        id = name or f"{module}:{names.name}"
        self._homes[str(id)].update(queue for broker in brokers for queue in broker.queues)
        return Task(
            framework=self.name,
            function=function,
            id=id,
            is_named=bool(name),
            queue=queue_name(label) if label else one_of(queues) if queues else None,
            injected_by_name=dependencies_of(function),
            kept=dependencies_of(function),  # Until its calls are known.
            needed=needed_keywords(function),
            codec=Codec(validates=True),
            falls_back=True,
            dumps_objects=True,
            serializers=set(encodings),
            accepts=encodings,
            stand_ins=(
                *stored_in("the broker", stores),
                *stand_ins_at(
                    "the broker's address", (each for broker in brokers for each in broker.addresses)
                ),
                *self._brokers.middleware,
            ),
            options=maker.options | {"schedule": maker.written.get("schedule", [])},
        )

    def other_tasks(self) -> Iterator[Task]:
        for call in AppSettings(self.project).calls("register_task"):
            if isinstance(call.func, ast.Attribute) and (given := named_lambda(call)):
                owner, function = call.func.value, as_function(given)
                if outside(owner).startswith("taskiq.") or brokers_of(owner) or _states_a_name(call):
                    task = self.task(
                        function, names_of(function), self._maker("register_task", owner).given(call)
                    )
                    yield replace(task, handles=[call], made_by=call)

    def find_reach(self, tasks: list[Task]) -> None:
        settings = AppSettings(self.project)
        later: set[ast.AST] = {task.function for task in tasks}
        graph = ImportGraph(self.project, later | late_senders(self.project, ("kiq",)), {t.id for t in tasks})
        # With this, a worker imports the web app as it starts.
        for call in settings.calls("init"):
            if outside(call.func).startswith("taskiq_") and (
                path := argument(call, 1, "app_or_path", "app_path")
            ):
                for pattern in (each for each in patterns([path]) if "*" not in each):
                    graph.load_named(pattern.partition(":")[0])
        EntryModules(self.project, tasks, self._brokers.calls).find_reach(graph, Django(settings))
        # Where a task is in use that no import brings, the command line searches its folder.
        searched = {_folder(task) for task in tasks if task.sites and task.worker == "not-shown"}
        for task in tasks:
            if task.worker == "loaded" and _folder(task) in searched:
                task.worker = None
        self._note_homes(tasks)

    def results(self, tasks: list[Task]) -> Results:
        return TaskiqResults(self.project, tasks)

    def find_labels(self, tasks: list[Task]) -> None:
        sources = ScheduleSources(self.project)
        for task in tasks:
            task.stand_ins += (*sources.stand_ins(task), self._pipelines(task))

    def _pipelines(self, task: Task) -> str:
        """A worker without the middleware runs its step, and passes over those that ride in the message."""
        brokers = task.options.get("brokers") or self._brokers.behind(None)
        has_it = self._brokers.has_middleware(brokers, "PipelineMiddleware")
        is_needed = task.options.get(IN_A_PIPELINE)
        carried: Carried = "never sent" if not is_needed else "perhaps sent" if has_it else "sent"
        return str(TypeHook("the middleware PipelineMiddleware", digest_of(has_it), carried))

    def is_guarded(self, tasks: list[Task]) -> bool:
        return guard.is_guarded(self.project, tasks)

    def limit_the_guard(self, tasks: list[Task]) -> None:
        guard.limit(self.project, tasks)

    def _note_homes(self, tasks: list[Task]) -> None:
        """A worker has only the tasks of its own broker, and the shared ones."""
        for task in (each for each in tasks if not each.options.get("is_shared")):
            homes = self._homes[str(task.id)]
            # A variable may be any of the queues that the task is sent to.
            is_open = any(isinstance(queue, Unknown) for queue in homes)
            sent_to = filter(None, [task.queue, *task.other_queues]) if is_open else ()
            task.served_in = frozenset([*homes, *sent_to])

    @cached_property
    def _queues(self) -> list[str | Unknown]:
        return [queue for broker in self._brokers.made for queue in broker.queues]

    def worker_queues(self) -> list[str | Unknown]:
        return self._queues


def _states_a_name(use: ast.AST | None) -> bool:
    """With Taskiq's own keyword, which tells it from other frameworks."""
    return isinstance(use, ast.Call) and argument(use, "task_name") is not None


def _folder(task: Task) -> str:
    return module_of(task.function).package
