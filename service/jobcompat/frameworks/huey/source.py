"""How Huey names a task, and picks its queue."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from jobcompat.extract.model import Remark, Unknown, one_of, queue_name
from jobcompat.extract.python.analysis.calls import (
    argument,
    as_dict,
    calls_of,
    passed,
    plain_function,
    positional,
    results,
    running,
)
from jobcompat.extract.python.analysis.classes import is_app, subclasses
from jobcompat.extract.python.analysis.constants import evaluated, stand_in
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import (
    Value,
    bound,
    lineage,
    member,
    outside,
    reads,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, Vocabulary, location, parent
from jobcompat.extract.python.annotations import Codec
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import Names
from jobcompat.frameworks.huey.pipelines import HueyUsage
from jobcompat.frameworks.huey.reach import find_reach
from jobcompat.values import Json

_DECORATORS = ("task", "periodic_task", "context_task", "db_task", "db_periodic_task", "on_commit_task")
_CLASSES = ("Huey", "RedisHuey", "PriorityRedisHuey", "RedisExpireHuey", "SqliteHuey", "FileHuey")
# From Huey itself, or of an instance called `huey` in a package that is not here.
_IMPORTED = re.compile(r"(django_)?huey\..*|.*huey\.\w+", re.IGNORECASE)
_CLASS = re.compile(r"\b\w*Huey\b")
_DEEPEST = 4


class Source(PythonFramework):
    name = "huey"
    marks = r"huey|Huey|HUEY"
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
    def _serializers(self) -> set[str]:
        """Huey's own serialisers all pickle. A signed or a compressed pickle is not read as a plain one."""
        given = (
            node for word in ("serializer", "compression", "use_zlib") for node in self.project.mentions(word)
        )
        keywords = (node for node in given if isinstance(node, ast.keyword))
        own = [
            each
            for each in keywords
            if isinstance(call := parent(each), ast.Call) and is_app(call.func, "huey")
        ]
        options = sorted(f"{each.arg}={stand_in(each.value)}" for each in own if stand_in(each.value))
        return {f"<pickle with {', '.join(options)}>" if options else "pickle"}

    def maker(self, node: ast.AST, value: Value) -> Maker | None:
        match value:
            case str() if _IMPORTED.fullmatch(value) and (word := value.rpartition(".")[2]) in _DECORATORS:
                queues = set(self._django_queues()) if value.startswith("huey.contrib.djhuey.") else set()
            case ast.Attribute(app, word) if word in _DECORATORS and is_app(app, "huey"):
                queues = {queue for each in values(app) for queue in _queues(each)}
            case _:
                return None
        return self._maker(word, queues)

    def likely_maker(self, use: ast.AST, function: Function) -> Maker | None:
        """`@queues["mail"].task()`: the instance is the app's, and cannot be found."""
        match use:
            case ast.Call(ast.Attribute(app, word)) if word in _DECORATORS:
                made = (getattr(value, "func", app) for value in values(app))
                return None if any(map(outside, made)) else self._maker(word, set()).given(use)
        return None

    def _maker(self, word: str, queues: set[str | Unknown]) -> Maker:
        options = {"queue": one_of(queues) if queues else None, "periodic": "periodic" in word}
        keywords = {**self.options, 1: "as_argument"} if word == "context_task" else self.options
        return replace(self.bare, keywords=keywords, options=options)

    def task(self, function: Function, names: Names, maker: Maker) -> Task | None:
        """The module is part of the id, even where the task has a `name`."""
        options = maker.options
        name = options.get("name") or names.name
        if len(function.decorator_list) < 2 and not maker.through and (why := _unfit(function, options)):
            self.remarks.append(Remark(location(function), f"Huey cannot run `{function.name}`: {why}"))
            return None
        return Task(
            framework=self.name,
            function=function,
            id=f"{names.module}.{name}" if isinstance(name, str) else name,
            is_named=bool(options.get("name")),
            queue=options.get("queue"),
            injected=tuple(first.arg for first in positional(function)[:1] if options.get("as_argument")),
            injected_by_name=("task",) if options.get("context") else (),
            codec=Codec(revives=True, pickles=True),
            serializers=set(self._serializers),
            accepts=self._serializers,
            options=options,
        )

    def find_reach(self, tasks: list[Task]) -> None:
        find_reach(self.project, tasks, self._instances())

    def _instances(self) -> list[ast.Call]:
        words = sorted({word for module in self.project.modules for word in _CLASS.findall(module.text)})
        classes = [node for node in reads(self.project, *words) if outside(node).startswith("huey.")]
        own = (cls for word in words for cls in subclasses(self.project, word, _is_huey))
        classes += (use for cls in own for use in references(cls))
        return [call for node in classes for call in calls_of(node)]

    def _django_queues(self) -> Iterator[str | Unknown]:
        """The setting `HUEY` is an instance, or a dict of its options."""
        for module in self.project.django_settings:
            for value in (each for origin in member(module, "HUEY", self.project) for each in bound(origin)):
                if isinstance(value, ast.Dict):
                    names = (form.nodes["name"] for form in entries(value) if "name" in form.nodes)
                    yield from (queue_name(evaluated(name)) for name in names)
                else:
                    yield from _queues(value)


def _is_huey(cls: ast.ClassDef) -> bool:
    return any(isinstance(base, str) and base.startswith("huey.") for base in lineage(cls))


def _unfit(function: Function, options: dict[str, Json]) -> str | None:
    spec = function.args
    takes_context = spec.kwarg or any(parameter.arg == "task" for parameter in (*spec.args, *spec.kwonlyargs))
    if options.get("context") is True and not takes_context:
        return "with `context=True` it needs a parameter `task`"
    return "it is async" if isinstance(function, ast.AsyncFunctionDef) else None


def _queues(app: Value, depth: int = 0) -> list[str | Unknown]:
    """An instance's name is that of its queue."""
    if not isinstance(app, ast.Call):
        return []
    if factory := plain_function(app.func):
        with running(factory, passed(factory, app)):
            made = (each for result in results(factory) if result for each in values(result))
            return [queue for each in made if depth < _DEEPEST for queue in _queues(each, depth + 1)]
    form = entries(as_dict(app.keywords, app))[-1]
    if stated := argument(app, 0) or form.nodes.get("name"):
        return [queue_name(evaluated(stated))]
    return [] if form.is_open or app.args else ["huey"]
