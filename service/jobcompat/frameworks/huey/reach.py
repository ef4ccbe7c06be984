"""Which tasks a Huey consumer registers: those in the modules that it imports as it starts."""

import ast

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.project import Project, module_of
from jobcompat.extract.python.django import Django
from jobcompat.extract.python.entry_modules import EntryModules
from jobcompat.extract.python.imports import ImportGraph, late_senders
from jobcompat.extract.python.tasks import Task

_DJANGO_APPS = ("huey.contrib.djhuey", "django_huey")
# The app's own command or script, which starts a consumer.
_STARTING = ("run_huey", "djangohuey", "create_consumer")


def find_reach(project: Project, tasks: list[Task], instances: list[ast.Call]) -> None:
    django = Django(AppSettings(project))
    later: set[ast.AST] = {task.function for task in tasks}
    later |= late_senders(project, {task.function.name for task in tasks})
    graph = ImportGraph(project, later, {task.id for task in tasks})
    entries = EntryModules(project, tasks, instances)
    if not any(map(django.installs, _DJANGO_APPS)):
        entries.find_reach(graph, django)
        return
    django.set_up(graph)
    django.check(graph)
    for app in django.apps:
        graph.load_named(f"{app}.tasks")
    graph.doubt(entries.workers())
    graph.doubt(module for module in project.modules if any(word in module.text for word in _STARTING))
    # An instance outside the settings may have a consumer of its own, which starts anywhere.
    has_others = any(module_of(instance) not in project.django_settings for instance in instances)
    for task in tasks:
        reach = graph.reach(task.handles, task.handles)
        task.worker = "not-shown" if has_others and reach == "not-loaded" else reach
