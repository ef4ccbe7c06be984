"""Which tasks a Huey consumer registers: those in the modules that it imports as it starts."""

import ast

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.project import Project, module_of
from jobcompat.extract.python.django import Django, find_reach_among_apps
from jobcompat.extract.python.entry_modules import EntryModules
from jobcompat.extract.python.imports import ImportGraph, late_senders
from jobcompat.extract.python.tasks import Task

_DJANGO_APPS = ("huey.contrib.djhuey", "django_huey")
# The app's own command or script, which starts a consumer.
_STARTING = ("run_huey", "djangohuey", "create_consumer")


def find_reach(project: Project, tasks: list[Task], instances: list[ast.Call]) -> None:
    settings = AppSettings(project)
    django, ids = Django(settings), {task.id for task in tasks}
    later: set[ast.AST] = {task.function for task in tasks}
    later |= late_senders(project, {task.function.name for task in tasks})
    entries = EntryModules(project, tasks, instances)
    if not any(map(django.installs, _DJANGO_APPS)):
        entries.find_reach(ImportGraph(project, later, ids), django)
        return

    def graph_of(django: Django, without: set[str]) -> ImportGraph:
        graph = ImportGraph(project, later, ids | without)
        django.set_up(graph)
        django.check(graph)
        for app in django.apps:
            graph.load_named(f"{app}.tasks")
        graph.doubt(entries.workers())
        graph.doubt(module for module in project.modules if any(word in module.text for word in _STARTING))
        return graph

    find_reach_among_apps(settings, tasks, graph_of)
    # An instance outside the settings may have a consumer of its own, which starts anywhere.
    if any(module_of(instance) not in project.django_settings for instance in instances):
        for task in (each for each in tasks if each.worker == "not-loaded"):
            task.worker = "not-shown"
