"""Which tasks a Celery worker registers: those in the modules that it imports as it starts."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from jobcompat.contracts.model import Reach
from jobcompat.extract.python.analysis.app_settings import patterns
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.names import last_word, member, references
from jobcompat.extract.python.analysis.project import Function, Module, enclosing, module_of, parent
from jobcompat.extract.python.django import Django
from jobcompat.extract.python.gaps import gaps_in, note_gaps, stand_ins_for
from jobcompat.extract.python.imports import ImportGraph, late_senders
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.celery.canvas import Canvas
from jobcompat.frameworks.celery.configuration import Configuration
from jobcompat.frameworks.celery.registrations import needs_registering, registered_classes

_ENTRY_NAME = re.compile(r"celery|worker")
_LISTS = ("imports", "include")


class Loader:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration, self._project = configuration, configuration.project
        self._django = Django(configuration)

    def find_reach(self, tasks: list[Task]) -> None:
        if not self._configuration.apps:
            return
        later = {*(task.function for task in tasks), *late_senders(self._project, Canvas.telling)}
        graph = self._graph(tasks, later, set())
        registered = registered_classes(self._configuration)
        for task in tasks:
            task.worker = _reach(task, graph) if self._all_named is not None else self._unnamed(task, graph)
            if task.worker == "not-loaded" and self._configuration.is_flasks:
                task.worker = "not-shown"
            if task.cls and registered is not None and needs_registering(task.cls, registered):
                task.stand_ins += stand_ins_for("the task", ["unregistered"])
        gaps = [self._django.gaps, *map(self._gaps_in, _LISTS)]
        note_gaps(tasks, gaps, lambda without: self._graph(tasks, later, without))

    def _gaps_in(self, setting: str) -> dict[str, set[str]]:
        holders = self._configuration.all_given(setting)
        return gaps_in(self._configuration, holders, lambda item: patterns([item]))

    def _graph(self, tasks: list[Task], later: set[Function], without: set[str]) -> ImportGraph:
        """`without` has the apps and the modules that a deployment does not list."""
        configuration, django = self._configuration, Django(self._configuration, without)
        holders = (each for name in _LISTS for each in configuration.all_given(name))
        listed = patterns([item for each in holders for item in configuration.within(each)])
        graph = ImportGraph(self._project, later, {*(task.id for task in tasks), *listed, *without})
        graph.load(configuration.modules)
        for pattern in self._named(django) or ():
            if pattern not in without:
                graph.load_named(pattern)
        if django.is_used:
            django.set_up(graph)
            django.check(graph)
        graph.doubt(self._entries({module_of(task.definition) for task in tasks}))
        if not configuration.is_whole:
            graph.doubt_named("*")
        return graph

    def _unnamed(self, task: Task, graph: ImportGraph) -> Reach | None:
        """Where the configuration names no module, the command line may name any."""
        # `-A` may go on naming this module after the app has moved out of it.
        if module_of(task.definition) in map(module_of, self._configuration.apps):
            return None
        return "not-shown" if (reach := _reach(task, graph)) == "not-loaded" else reach

    def may_have(self, id: str) -> bool:
        """Whether the id is in a library that workers load."""
        top = id.partition(".")[0]
        is_ours = any(top in module.name.split(".") for module in self._project.modules)
        loaded = [*(self._all_named or ()), *self._django.apps]
        return "." in id and not is_ours and any(name.partition(".")[0] == top for name in loaded)

    @cached_property
    def _all_named(self) -> list[str] | None:
        return self._named(self._django)

    def _named(self, django: Django) -> list[str] | None:
        """The modules that the configuration names. None where it says nothing of how tasks are loaded."""
        lists = [items for name in _LISTS if (items := self._configuration.items(name)) is not None]
        searches = self._configuration.calls("autodiscover_tasks")
        if not lists and not searches:
            return None
        return [
            *(name for items in lists for name in patterns(items)),
            *(name for call in searches for name in self._discovered(call, django)),
        ]

    def _discovered(self, call: ast.Call, django: Django) -> Iterator[str]:
        given, related = argument(call, 0, "packages"), argument(call, 1, "related_name")
        packages = patterns(list(self._configuration.within(given))) if given else []
        for package in packages or (django.apps if django.is_used else []):
            if related and configured(related) is None:
                yield package
                continue
            for name in patterns([related]) if related else ["tasks"]:
                yield f"{package}.{name}"
                # Of a class's path, Celery takes the module.
                above, _, last = package.rpartition(".")
                if above and last[:1].isupper():
                    yield f"{above}.{name}"

    def _entries(self, with_tasks: set[Module]) -> Iterator[Module]:
        """Those that `celery -A` may name in place of the app's own module, or that start a worker."""
        yield from map(
            module_of,
            self._configuration.calls("worker_main", "Worker", "WorkController", "autodiscover_tasks"),
        )
        for module in self._project.modules:
            if module not in with_tasks and _ENTRY_NAME.search(module.file.stem):
                yield module
        for app in self._configuration.apps:
            if isinstance(statement := parent(app), ast.Assign) and last_word(
                variable := statement.targets[0]
            ):
                users = set(map(module_of, references(variable)))
                imports = (
                    node
                    for node in self._project.mentions(last_word(variable))
                    if isinstance(node, ast.alias) and _may_give(node, variable)
                )
                # To import the app and not use it is to offer it.
                yield from (
                    module_of(node)
                    for node in imports
                    if not module_of(node).mentions(node.asname or "") and module_of(node) not in users
                )
            elif factory := next(enclosing(app), None):
                yield from map(module_of, references(factory))


def _may_give(alias: ast.alias, variable: ast.AST) -> bool:
    module = module_of(alias)
    found = member(module, alias.asname or alias.name, module.project)
    return variable in found or not (found and all(isinstance(each, ast.Name) for each in found))


def _reach(task: Task, graph: ImportGraph) -> Reach | None:
    # A class is registered where it is used, and a function where it is decorated.
    places: list[ast.AST] = [*references(task.cls)] if task.cls else task.handles
    return graph.reach(places, task.handles)
