"""What a worker imports because the app is Django's."""

import ast
from collections.abc import Callable, Collection, Iterator

from jobcompat.extract.python.analysis.app_settings import AppSettings, patterns
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.classes import attribute
from jobcompat.extract.python.analysis.deployments import is_deployed
from jobcompat.extract.python.analysis.names import lineage, outside, resolved
from jobcompat.extract.python.analysis.project import module_of
from jobcompat.extract.python.gaps import gaps_in, note_gaps
from jobcompat.extract.python.imports import ImportGraph, imported_by
from jobcompat.extract.python.tasks import Task

# The modules of an installed app that Django's own apps, or common ones, look for.
_DISCOVERED = (
    "admin", "templatetags.*", "wagtail_hooks", "search_indexes", "documents", "translation", "rules",
    "cms_*", "receivers", "handlers", "dynamic_preferences_registry",
)  # fmt: skip


class Django:
    def __init__(self, settings: AppSettings, without: Collection[str] = ()) -> None:
        """`without` has the entries of `INSTALLED_APPS` that a deployment lacks."""
        self._settings, self._project = settings, settings.project
        self._lists = list(settings.stated("INSTALLED_APPS"))
        self._entries = [
            each for each in dict.fromkeys(settings.texts("INSTALLED_APPS")) if each not in without
        ]

    @property
    def gaps(self) -> dict[str, set[str]]:
        holders = list(self._settings.holders("INSTALLED_APPS"))
        return gaps_in(self._settings, holders, lambda item: patterns([item]))

    @property
    def is_used(self) -> bool:
        return bool(self._lists) or any(self._project.mentions("DJANGO_SETTINGS_MODULE"))

    @property
    def apps(self) -> list[str]:
        """The package of each installed app. Any may be one, where the settings are out of sight."""
        if not self._lists:
            return ["*"]
        return [package for entry in self._entries for package in self._packages(entry)]

    def _packages(self, entry: str) -> Iterator[str]:
        classes = [each for each in resolved(self._project, entry) if isinstance(each, ast.ClassDef)]
        for name in [attribute(cls, "name") for cls in classes] or [entry]:
            yield name if isinstance(name, str) else "*"

    def installs(self, package: str) -> bool:
        """Whether a library's app is installed: by its name, its config, or a subclass of that."""
        found = (each for entry in self._entries for each in resolved(self._project, entry))
        bases = (base for cls in found if isinstance(cls, ast.ClassDef) for base in lineage(cls))
        return any(f"{name}.".startswith(f"{package}.") for name in (*self._entries, *bases))

    def set_up(self, graph: ImportGraph) -> None:
        """As `django.setup()` does."""
        graph.load(map(module_of, self._settings.holders("INSTALLED_APPS")))
        graph.doubt(filter(is_deployed, self._project.django_settings))
        for entry in self._entries:
            graph.load_named(entry)
        for app in self.apps:
            for name in (app, f"{app}.apps", f"{app}.models"):
                graph.load_named(name)
            for name in (*_DISCOVERED, *self._discovered()):
                graph.doubt_named(f"{app}.{name}")
        for ready in self._project.definitions("ready"):
            if module_of(ready) in graph.sure:
                graph.load(imported_by(ready))

    def check(self, graph: ImportGraph) -> None:
        """The system checks import the URLs."""
        for urls in self._settings.texts("ROOT_URLCONF"):
            graph.load_named(urls)
        self._follow_urls(graph)

    def _discovered(self) -> list[str]:
        return patterns([name for call in self._settings.calls("autodiscover_modules") for name in call.args])

    def _follow_urls(self, graph: ImportGraph) -> None:
        waiting = [call for call in self._settings.calls("include") if outside(call.func) == "django.include"]
        while reached := [call for call in waiting if module_of(call) in graph.sure]:
            waiting = [call for call in waiting if call not in reached]
            for call in reached:
                # Anything but a text holds the patterns themselves, which were imported.
                if isinstance(urls := argument(call, 0), ast.Constant | ast.JoinedStr):
                    graph.load_named(patterns([urls])[0])


def find_reach_among_apps(
    settings: AppSettings, tasks: list[Task], graph_of: Callable[[Django, set[str]], ImportGraph]
) -> None:
    """`graph_of` says what a worker imports. It gets the apps that a deployment lacks, too."""
    django = Django(settings)
    graph = graph_of(django, set())
    for task in tasks:
        task.worker = graph.reach(task.handles, task.handles)
    note_gaps(tasks, [django.gaps], lambda without: graph_of(Django(settings, without), without))
