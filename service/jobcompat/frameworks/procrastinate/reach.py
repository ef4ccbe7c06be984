"""Which tasks Procrastinate's workers have, and which queues they read."""

import ast
import re

from jobcompat.extract.model import Unknown, queue_name
from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.conditions import conditions_of
from jobcompat.extract.python.analysis.constants import constant, evaluated
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.project import Project, module_of
from jobcompat.extract.python.django import Django, find_reach_among_apps
from jobcompat.extract.python.entry_modules import EntryModules
from jobcompat.extract.python.imports import ImportGraph, imported_by, late_senders
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.procrastinate.blueprints import Blueprints, is_app

_SEARCHED = "PROCRASTINATE_AUTODISCOVER_MODULE_NAME"
# A command line may take the app from one of these, which then bring their own imports.
_MAINS = ("main", "__main__", "app", "run", "worker", "asgi", "wsgi")
_START = re.compile(r"\b(__name__|argv|args)\b")


def find_reach(project: Project, tasks: list[Task], blueprints: Blueprints) -> None:
    settings = AppSettings(project)
    project.footprint.called.update(["import_paths", "run_worker", "run_worker_async", "worker_defaults"])
    django = Django(settings)
    later: set[ast.AST] = {task.function for task in tasks}
    later |= late_senders(project, ("defer", "defer_async"))
    apps = [call for call in settings.calls("App", "DjangoApp") if is_app(call)]
    starts = EntryModules(project, tasks, apps)

    def started(*idle: str) -> ImportGraph:
        graph = ImportGraph(project, later, {*idle, *(task.id for task in tasks)})
        graph.load(module_of(addition.call) for addition in blueprints.additions)
        for path in (*settings.texts("import_paths"), *settings.texts("PROCRASTINATE_IMPORT_PATHS")):
            graph.load_named(path)
        return graph

    def graph_of(django: Django, without: set[str]) -> ImportGraph:
        graph = started(*without)
        _as_django_does(settings, django, graph)
        graph.doubt(starts.workers())
        return graph

    if django.installs("procrastinate.contrib.django") and not apps:
        find_reach_among_apps(settings, tasks, graph_of)
        return
    graph = started()
    graph.load(map(module_of, apps))
    starts.find_reach(graph, django)
    if settings.texts("import_paths"):
        widest = started()
        widest.load(graph.sure)
        widest.doubt(module for module in project.modules if module.file.stem in _MAINS)
        for task in tasks:
            if widest.reach(task.handles, task.handles) == "not-loaded":
                task.worker = "not-loaded"


def _as_django_does(settings: AppSettings, django: Django, graph: ImportGraph) -> None:
    django.set_up(graph)
    django.check(graph)
    for name in settings.texts(_SEARCHED) if any(settings.stated(_SEARCHED)) else ["tasks"]:
        for app in django.apps if name else ():
            graph.load_named(f"{app}.{name}")
    for path in settings.texts("PROCRASTINATE_ON_APP_READY"):
        graph.load_named(path)
        for hook in settings.project.definitions(path.rpartition(".")[2]):
            graph.load(imported_by(hook) if module_of(hook) in graph.sure else ())


def too_late(project: Project, tasks: list[Task], additions: list[ast.Call]) -> list[Task]:
    """An app gets only the tasks that a blueprint has when it is added."""
    graph = ImportGraph(project, (), AppSettings(project).texts("import_paths"))
    graph.load(map(module_of, additions))
    return [task for task in tasks if additions and graph.reach(task.handles, task.handles) == "not-loaded"]


def stated_queues(project: Project) -> list[str | Unknown]:
    """Those that the source limits its workers to. Without a limit, a worker reads every queue."""
    settings = AppSettings(project)
    holders: list[ast.AST | None] = [
        argument(call, "queues") for call in settings.calls("run_worker", "run_worker_async")
    ]
    for word in ("worker_defaults", "PROCRASTINATE_WORKER_DEFAULTS"):
        for node in settings.named(word):
            holders += (form.nodes.get("queues") for form in entries(node))
    return [_queue(item) for each in holders if each for item in settings.within(each)]


def _queue(item: ast.AST) -> str | Unknown:
    """A condition that only tells which process starts is no choice: a deployment runs them all."""
    tests = [each if isinstance(each, str) else ast.unparse(each[0]) for each in conditions_of(item)]
    if tests and all(map(_START.search, tests)) and isinstance(name := constant(item), str):
        return name
    return queue_name(evaluated(item))
