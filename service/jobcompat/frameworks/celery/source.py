"""How Celery makes and names a task."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from jobcompat.contracts.model import ScheduleStore
from jobcompat.extract.model import Remark, Unknown, one_of, queue_name
from jobcompat.extract.python.analysis.classes import attribute, is_app, method, own_classes, subclasses
from jobcompat.extract.python.analysis.names import (
    Value,
    aliased,
    last_word,
    lineage,
    only,
    outside,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, Vocabulary, location, module_of, parent
from jobcompat.extract.python.annotations import Codec
from jobcompat.extract.python.code_digests import digest
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.guard import protected
from jobcompat.extract.python.results.search import Results
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import Names
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.celery.apps import App, Apps
from jobcompat.frameworks.celery.bases import (
    added_headers,
    added_keywords,
    added_queues,
    app_bases,
    dropped_keywords,
    rewrites_on_sending,
    through_call,
)
from jobcompat.frameworks.celery.canvas import ROUTING_KEYS
from jobcompat.frameworks.celery.configuration import Configuration
from jobcompat.frameworks.celery.headers import Headers
from jobcompat.frameworks.celery.hooks import Hooks
from jobcompat.frameworks.celery.reach import Loader
from jobcompat.frameworks.celery.results import CeleryResults
from jobcompat.frameworks.celery.schedulers import schedule_store
from jobcompat.frameworks.celery.senders import CeleryUsage
from jobcompat.frameworks.celery.serializers import name_of
from jobcompat.frameworks.homes import tell_apart

_EXPORTS = "Celery Task shared_task current_app current_task chain chord group signature"
_OPTIONS = ("name", "queue", "routing_key", "exchange", "periodic", "bind", "base", "serializer")
_OPTIONS_OF_PYDANTIC = ("pydantic", "pydantic_strict")
_CONFIRMING = ("delay", "apply_async", "delay_on_commit", "s", "si")


class Source(PythonFramework):
    name = "celery"
    marks = ("celery", r"\.task\b")
    vocabulary = Vocabulary(
        packages=("celery",),
        exports=tuple(f"celery.{name}" for name in _EXPORTS.split()),
        packing=("apply_async", "apply_async_on_commit", "send_task", "signature", "subtask", "retry"),
        signing=("s", "si"),
        id_attributes=("name",),
        built_in_ids=("celery.",),
    )
    senders = ("send_task",)
    usage = CeleryUsage
    decorators = ("task", "shared_task", "periodic_task")
    options: ClassVar = {word: word for word in (*_OPTIONS, *_OPTIONS_OF_PYDANTIC)}
    options["run_every"] = "periodic"

    @cached_property
    def _configuration(self) -> Configuration:
        return Configuration(self.project)

    @cached_property
    def _apps(self) -> Apps:
        return Apps(self._configuration)

    @cached_property
    def _in_use(self) -> set[App]:
        return set()

    @cached_property
    def _hooks(self) -> Hooks:
        return Hooks(self.project)

    @cached_property
    def _loader(self) -> Loader:
        return Loader(self._configuration)

    def find_reach(self, tasks: list[Task]) -> None:
        self._loader.find_reach(tasks)
        apps = {task: app for task in tasks if (app := task.options.get("app"))}
        tell_apart("the task's app", {task: app.home for task, app in apps.items()})
        for task, app in apps.items():
            task.stand_ins += tuple(self._apps.stand_ins(app, str(task.id)))
        for task in tasks:
            app = apps.get(task) or self._apps.any
            for key, exchange in task.options.get(ROUTING_KEYS, ()):
                task.other_queues |= app.routes.reached_by(key, exchange)
            queues = {task.queue or "celery", *task.other_queues}
            task.stand_ins += (*app.of_queues(queues), *app.serializers.gaps, *app.of_settings)

    def results(self, tasks: list[Task]) -> Results:
        return CeleryResults(self.project, tasks)

    def find_labels(self, tasks: list[Task]) -> None:
        headers = Headers(self.project)
        for task in tasks:
            task.labels = headers.of(task)

    def is_guarded(self, tasks: list[Task]) -> bool:
        """Workers may run any one of several apps."""
        given = protected(self.project, self.name, tasks, self._configuration.modules)
        apps = self._configuration.apps
        return bool(given) and (len(apps) < 2 or {*apps} <= {*map(only, given)})

    def worker_queues(self) -> set[str | Unknown]:
        return {queue for app in self._in_use for queue in app.routes.read}

    def may_have(self, id: str) -> bool:
        return self._loader.may_have(id)

    @cached_property
    def _schedule_store(self) -> ScheduleStore | None:
        return schedule_store(self._configuration)

    @cached_property
    def _app_bases(self) -> list[ast.ClassDef]:
        return [base for base in app_bases(self.project) if isinstance(base, ast.ClassDef)]

    def maker(self, node: ast.AST, value: Value) -> Maker | None:
        if isinstance(value, str):
            is_imported = outside(node) in ("celery.task", "celery.shared_task", "celery.periodic_task")
            is_apps = value.endswith(".task") and "celery" in value.lower()
            return self.bare if is_imported or is_apps else None
        if isinstance(value, ast.Attribute) and value.attr == "task" and is_app(value.value, "celery"):
            return replace(self.bare, options={"app": self._apps.of(value.value)})
        return None

    def likely_maker(self, use: ast.AST, function: Function) -> Maker | Remark | None:
        """`@app.task` of an app that cannot be found is Celery's, if the function is enqueued as its are."""
        named = use.func if isinstance(use, ast.Call) else use
        if not isinstance(named, ast.Attribute) or named.attr != "task":
            return None
        if any(isinstance(app, ast.Call) and outside(app.func) for app in values(named.value)):
            return None
        if any(last_word(parent(node)) in _CONFIRMING for node in aliased(self.project, [function.name])):
            return self.bare.given(use) if isinstance(use, ast.Call) else self.bare
        name = next((value for value in values(named) if isinstance(value, str)), None)
        if not name or name.count(".") > 1:
            message = f"`{function.name}` is left out: nothing shows that `@{ast.unparse(named)}` is Celery's"
            setting = f'decorators."{name or ast.unparse(named)}" = {{framework = "celery"}}'
            return Remark(location(function), message, setting)
        return None

    def task(self, function: Function, names: Names, maker: Maker) -> Task:
        bases = [base for base in maker.bases if isinstance(base, ast.ClassDef)]
        name = maker.options.get("name")
        id = name or f"{names.module}.{names.name}"
        task = Task(
            framework=self.name,
            function=function,
            id=id,
            is_named=bool(name),
            is_bound=bool(maker.options.get("bind")),
            codec=Codec(
                revives=True,
                validates=bool(maker.options.get("pydantic")),
                is_strict=bool(maker.options.get("pydantic_strict")),
            ),
            options=maker.options,
            classes=[cls for base in bases for cls in own_classes(base)],
        )
        return self._with_bases(task, bases if maker.bases else self._app_bases)

    def _route(self, task: Task, app: App, bases: list[ast.ClassDef]) -> None:
        """Set its queue and its serialisers."""
        own = {
            word: task.options.get(word) or next((attribute(base, word) for base in bases), None)
            for word in ("queue", "routing_key", "exchange", "serializer")
        }
        id, routes = str(task.id), app.routes
        forms = [own | each for each in app.annotations.of(id)]
        queues = [each["queue"] or routes.bound(each["routing_key"], each["exchange"]) for each in forms]
        task.queue = one_of({queue_name(each or routes.queue(id)) for each in queues})
        task.is_queue_declared = routes.declares(task.queue)
        task.other_queues = routes.of_routers(id)
        task.stand_ins = (*app.annotations.stand_ins(id), *(() if all(queues) else routes.stand_ins(id)))
        named = [each["serializer"] for each in forms]
        task.serializers = {name_of(each) for each in named if each}
        task.serializers |= set() if all(named) else app.serializers.default

    def _with_bases(self, task: Task, bases: list[ast.ClassDef]) -> Task:
        app = task.options.get("app") or self._apps.any
        self._in_use.add(app)
        self._route(task, app, bases)
        bases = bases or self._app_bases
        task.accepts = app.serializers.accepted
        registered = tuple(app.serializers.registered_for(task))
        task.stand_ins += (*registered, *app.stand_ins)
        task.is_decoded_plainly = not registered
        if not task.is_named and (namers := self.project.definitions("gen_task_name")):
            task.stand_ins += (f"gen_task_name #{digest(*namers)}",)
        task.schedule_store = self._schedule_store
        task.added, task.dropped = added_keywords(bases), dropped_keywords(bases)
        task.other_queues |= added_queues(bases)
        task.labels = Labels(sent=tuple(added_headers(bases)))
        task.rewrites += (*rewrites_on_sending(bases),)
        task = through_call(task, bases)
        self._hooks.note_needs(task, bases)
        return task

    def other_tasks(self) -> Iterator[Task]:
        """A class with `run` is a task unless it is only a base, of other classes or of functions."""
        found = subclasses(self.project, "Task", _is_task_class)
        bases = {base for cls in found for base in own_classes(cls)[1:]}
        for cls in found:
            if not (run := method(cls, "run")):
                continue
            uses, name = references(cls), attribute(cls, "name")
            is_base = cls in bases or any(getattr(parent(u), "arg", "") in ("base", "task_cls") for u in uses)
            registries = _registries(cls, uses)
            if not is_base or registries:
                apps = [self._apps.of(each.value) for each in registries if isinstance(each, ast.Attribute)]
                id = name or f"{module_of(cls).name}.{cls.name}"
                task = Task(
                    framework=self.name,
                    function=run,
                    cls=cls,
                    handles=[cls],
                    id=id,
                    is_named=bool(name),
                    is_bound=True,
                    needs_instance=True,
                    codec=Codec(revives=True),
                    options={"app": apps[0]} if len(apps) == 1 else {},
                    classes=own_classes(cls),
                )
                yield self._with_bases(task, [cls])


def _is_task_class(cls: ast.ClassDef) -> bool:
    # `app.Task` is an attribute of an object, and so has no name to be found by.
    bases = [base for each in own_classes(cls) for base in each.bases]
    return any(isinstance(b, str) and "celery" in b and b.endswith("Task") for b in lineage(cls)) or any(
        isinstance(base, ast.Attribute) and base.attr == "Task" and values(base) == [base] for base in bases
    )


def _registries(cls: ast.ClassDef, uses: list[ast.expr]) -> list[ast.expr]:
    """Each `app.register_task` that gets it."""
    around = (outer for use in uses for outer in (parent(use), parent(parent(use))))
    callers = (call.func for call in around if isinstance(call, ast.Call))
    found = (*cls.decorator_list, *callers)
    return [node for node in found if last_word(node) in ("register_task", "register")]
