"""What a worker imports because the app is Django's: Celery runs `django.setup()` and the system checks."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.classes import attribute
from jobcompat.extract.python.analysis.names import outside, resolved
from jobcompat.extract.python.analysis.project import module_of
from jobcompat.extract.python.imports import ImportGraph
from jobcompat.frameworks.celery.configuration import Configuration, patterns

# The modules of an installed app that Django's own apps, or common ones, look for.
_DISCOVERED = (
    "admin", "templatetags.*", "wagtail_hooks", "search_indexes", "documents", "translation", "rules",
    "cms_*", "receivers", "handlers", "dynamic_preferences_registry",
)  # fmt: skip


class Django:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration, self._project = configuration, configuration.project
        self._lists = list(configuration.stated("INSTALLED_APPS"))
        items = [item for holder in self._lists for item in configuration.within(holder)]
        self._entries = list(dict.fromkeys(patterns(items)))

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

    def start(self, graph: ImportGraph) -> None:
        graph.load(map(module_of, self._lists))
        graph.doubt(self._project.django_settings)
        for entry in self._entries:
            graph.load_named(entry)
        for app in self.apps:
            for name in (app, f"{app}.apps", f"{app}.models"):
                graph.load_named(name)
            for name in (*_DISCOVERED, *self._discovered()):
                graph.doubt_named(f"{app}.{name}")
        for urls in patterns(
            [
                item
                for holder in self._configuration.stated("ROOT_URLCONF")
                for item in self._configuration.within(holder)
            ]
        ):
            graph.load_named(urls)
        for ready in self._project.definitions("ready"):
            if module_of(ready) in graph.sure:
                graph.load(graph.imported_by(ready))
        self._follow_urls(graph)

    def _discovered(self) -> list[str]:
        return patterns(
            [name for call in self._configuration.calls("autodiscover_modules") for name in call.args]
        )

    def _follow_urls(self, graph: ImportGraph) -> None:
        waiting = [
            call for call in self._configuration.calls("include") if outside(call.func) == "django.include"
        ]
        while reached := [call for call in waiting if module_of(call) in graph.sure]:
            waiting = [call for call in waiting if call not in reached]
            for call in reached:
                # Anything but a text holds the patterns themselves, which were imported.
                if isinstance(urls := argument(call, 0), ast.Constant | ast.JoinedStr):
                    graph.load_named(patterns([urls])[0])
