"""Which actors a Dramatiq worker declares: those in the modules that it imports as it starts."""

import ast
import glob
from collections.abc import Iterator
from fnmatch import fnmatchcase

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.project import Module, Project
from jobcompat.extract.python.django import Django, find_reach_among_apps
from jobcompat.extract.python.entry_modules import EntryModules
from jobcompat.extract.python.imports import ImportGraph, late_senders
from jobcompat.extract.python.tasks import Task

_SEARCHED, _IGNORED = "DRAMATIQ_AUTODISCOVER_MODULES", "DRAMATIQ_IGNORED_MODULES"


def find_reach(project: Project, tasks: list[Task]) -> None:
    settings = AppSettings(project)
    django = Django(settings)
    later: set[ast.AST] = {task.function for task in tasks}
    later |= late_senders(project, ("send", "send_with_options"))
    # `rundramatiq` hands over to a new process, which runs no system checks and so imports no URLs.
    idle = {*(task.id for task in tasks), *settings.texts(_IGNORED), *settings.texts("ROOT_URLCONF")}
    entries = EntryModules(project, tasks, settings.calls("set_broker"))
    if not django.installs("django_dramatiq"):
        entries.find_reach(ImportGraph(project, later, idle), django)
        return

    def graph_of(django: Django, without: set[str]) -> ImportGraph:
        graph = ImportGraph(project, later, idle | without)
        django.set_up(graph)
        _discover(settings, django, graph)
        graph.doubt(entries.workers())
        if project.definitions("discover_tasks_modules"):
            graph.doubt_named("*")
        return graph

    find_reach_among_apps(settings, tasks, graph_of)


def _discover(settings: AppSettings, django: Django, graph: ImportGraph) -> None:
    """As django_dramatiq's command `rundramatiq` does."""
    names = settings.texts(_SEARCHED) if any(settings.stated(_SEARCHED)) else ["tasks"]
    ignored = settings.texts(_IGNORED)
    unknown = [pattern for pattern in ignored if "*" in pattern.replace(glob.escape("*"), "")]
    for path in (f"{app}.{name}" for app in django.apps for name in names):
        if _is_ignored(path, ignored):
            continue
        if "*" in path or not (found := settings.project.module(path)):
            graph.doubt_named(path)
            graph.doubt_named(f"{path}.*")
            continue
        for name, module in _modules(path, found):
            if any(fnmatchcase(name, pattern) for pattern in unknown):
                graph.doubt([module])
            elif not _is_ignored(name, ignored):
                graph.load([module])


def _modules(path: str, found: Module) -> Iterator[tuple[str, Module]]:
    """Of a package, workers get the modules. One that has none is left out."""
    if found.file.stem != "__init__":
        yield path, found
    for module in found.project.modules:
        if module.name.startswith(f"{found.name}."):
            yield path + module.name.removeprefix(found.name), module


def _is_ignored(name: str, ignored: list[str]) -> bool:
    parts = name.split(".")
    wildcards = (".".join([*parts[:end], "*"]) for end in range(1, len(parts)))
    return any(glob.escape(each) in ignored for each in (name, *wildcards))
