"""How Huey names a task, and picks its queue."""

import ast
import re
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from jobcompat.extract.model import Remark, one_of
from jobcompat.extract.python.analysis.calls import positional
from jobcompat.extract.python.analysis.classes import is_app
from jobcompat.extract.python.analysis.names import Value, outside, values
from jobcompat.extract.python.analysis.objects import class_names, sources_of
from jobcompat.extract.python.analysis.project import Function, Vocabulary, location
from jobcompat.extract.python.annotations import Codec
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.encodings import editing_hooks, stored_in
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.results.search import Results
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import Names
from jobcompat.frameworks.addresses import stand_ins_at
from jobcompat.frameworks.huey import guard
from jobcompat.frameworks.huey.instances import Instance, Instances, hooks_of, instances_of
from jobcompat.frameworks.huey.pipelines import HueyUsage
from jobcompat.frameworks.huey.reach import find_reach
from jobcompat.frameworks.huey.results import HueyResults
from jobcompat.values import Json

_DECORATORS = ("task", "periodic_task", "context_task", "db_task", "db_periodic_task", "on_commit_task")
_CLASSES = ("Huey", "RedisHuey", "PriorityRedisHuey", "RedisExpireHuey", "SqliteHuey", "FileHuey")
# From Huey itself, or of an instance called `huey` in a package that is not here.
_IMPORTED = re.compile(r"(django_)?huey\..*|.*huey\.\w+", re.IGNORECASE)


class Source(PythonFramework):
    name = "huey"
    marks = ("huey", "Huey", "HUEY")
    vocabulary = Vocabulary(
        packages=("huey", "django_huey"),
        exports=(
            *(f"huey.{name}" for name in (*_CLASSES, "group", "chord")),
            *(
                f"{module}.{name}"
                for module in ("huey.contrib.djhuey", "django_huey")
                for name in _DECORATORS
            ),
        ),
        packing=("schedule",),
    )
    usage = HueyUsage
    decorators = _DECORATORS
    only_named_queues = True
    options: ClassVar = {word: word for word in ("name", "queue", "context", "as_argument")}

    @cached_property
    def _instances(self) -> Instances:
        return Instances(self.project)

    @cached_property
    def _hooks(self) -> tuple[str, ...]:
        return editing_hooks(hooks_of(self.project, "pre_execute"))

    def maker(self, node: ast.AST, value: Value) -> Maker | None:
        match value:
            case str() if _IMPORTED.fullmatch(value) and (word := value.rpartition(".")[2]) in _DECORATORS:
                instances = self._instances.of_djhuey if value.startswith("huey.contrib.djhuey.") else []
                return self._maker(word, instances, has_keys=value.startswith("django_huey."))
            case ast.Attribute(app, word) if word in _DECORATORS and (is_app(app, "huey") or _is_traced(app)):
                return replace(self._maker(word, instances_of(app)), owner=app if _is_traced(app) else None)
        return None

    def likely_maker(self, use: ast.AST, function: Function) -> Maker | None:
        """`@queues["mail"].task()`: the instance is the app's, and cannot be found."""
        match use:
            case ast.Call(ast.Attribute(app, word)) if word in _DECORATORS and isinstance(
                function, ast.FunctionDef
            ):
                made = (getattr(value, "func", app) for value in values(app))
                return None if any(map(outside, made)) else self._maker(word, []).given(use)
        return None

    def _maker(self, word: str, instances: list[Instance], has_keys: bool = False) -> Maker:
        """With `has_keys`, the option `queue` picks the instance from the settings."""
        options = {"instances": instances, "has_keys": has_keys, "periodic": "periodic" in word}
        keywords = {**self.options, 1: "as_argument"} if word == "context_task" else self.options
        return replace(self.bare, keywords=keywords, options=options)

    def task(self, function: Function, names: Names, maker: Maker) -> Task | None:
        """The module is part of the id, even where the task has a `name`."""
        options = maker.options
        name = options.get("name") or names.name
        if len(function.decorator_list) < 2 and not maker.through and (why := _unfit(function, options)):
            self.remarks.append(Remark(location(function), f"Huey cannot run `{function.name}`: {why}"))
            return None
        instances, key = options.get("instances", []), options.get("queue")
        instances = self._instances.of_django_huey(key) if options.get("has_keys") else instances
        queues = {each.queue for each in instances if each.queue}
        encodings = self._instances.encodings(instances)
        return Task(
            framework=self.name,
            function=function,
            id=f"{names.module}.{name}" if isinstance(name, str) else name,
            is_named=bool(options.get("name")),
            queue=one_of(queues) if queues else key,
            injected=tuple(first.arg for first in positional(function)[:1] if options.get("as_argument")),
            injected_by_name=("task",) if options.get("context") else (),
            codec=Codec(revives=True, pickles=True),
            serializers=set(encodings),
            accepts=encodings,
            stand_ins=(
                *stored_in("the storage", (each.store for each in instances if each.store)),
                *stand_ins_at("the storage's address", (at for each in instances for at in each.addresses)),
                *(text for each in instances for text in each.stand_ins),
                *self._hooks,
            ),
            options=options | {"instances": instances},
        )

    def find_reach(self, tasks: list[Task]) -> None:
        find_reach(self.project, tasks, self._instances.calls)
        # A consumer has only the tasks of its own instance.
        for task in tasks if len({each.queue for each in tasks}) > 1 else ():
            task.served_in = frozenset(each.queue for each in task.options["instances"] if each.queue)

    def results(self, tasks: list[Task]) -> Results:
        return HueyResults(self.project, tasks)

    def is_guarded(self, tasks: list[Task]) -> bool:
        return guard.is_guarded(self.project, tasks, self.decorators)

    def limit_the_guard(self, tasks: list[Task]) -> None:
        guard.limit(self.project, tasks)


def _is_traced(node: ast.AST) -> bool:
    return any(name.startswith("huey.") for source in sources_of(node) for name in class_names(source))


def _unfit(function: Function, options: dict[str, Json]) -> str | None:
    spec = function.args
    takes_context = spec.kwarg or any(parameter.arg == "task" for parameter in (*spec.args, *spec.kwonlyargs))
    if options.get("context") is True and not takes_context:
        return "with `context=True` it needs a parameter `task`"
    return "it is async" if isinstance(function, ast.AsyncFunctionDef) else None
