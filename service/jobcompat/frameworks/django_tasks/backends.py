"""The setting `TASKS`: each backend's queues, and the kind of store that it has."""

import ast
from collections import defaultdict

from jobcompat.extract.model import Unknown, queue_name
from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.extract.python.analysis.names import values
from jobcompat.extract.python.analysis.project import Project
from jobcompat.frameworks.addresses import addresses_of, entries_in, of_djangos_database

DEFAULT = "default"
_STORELESS = ("ImmediateBackend", "DummyBackend")


def queue_of(backend: object, queue: object) -> str | Unknown:
    """A worker serves one backend, so a queue of the same name in another is another queue."""
    if backend == DEFAULT:
        return queue_name(queue)
    is_known = not isinstance(backend, Unknown) and not isinstance(queue, Unknown)
    return f"{backend}:{queue}" if is_known else Unknown(f"{backend}:{queue}")


class Backends:
    """Where files differ, as those for production and for development may, all of them count."""

    def __init__(self, project: Project) -> None:
        self.queues: set[str | Unknown] = set()
        self.kinds: dict[str, set[str]] = defaultdict(set)
        self._settings = AppSettings(project)
        for node in self._settings.named("TASKS"):
            for alias, backend in (each for form in entries(node) for each in form.nodes.items()):
                for form in entries(backend):
                    self._add(alias, form.nodes)

    def addresses(self, alias: str, queue: object) -> set[str]:
        """A backend keeps its jobs in Django's database, or in a queue of django-rq's."""
        project, found = self._settings.project, set()
        if "DatabaseBackend" in self.kinds.get(alias, ()):
            found |= of_djangos_database(project, "django_tasks")
        if "RQBackend" in self.kinds.get(alias, ()):
            found.update(*map(addresses_of, entries_in(project, "RQ_QUEUES", [str(queue)])))
        return found

    def _add(self, alias: str, options: dict[str, ast.expr]) -> None:
        if "BACKEND" not in options:
            return
        paths = (each for each in values(options["BACKEND"]) if isinstance(each, ast.AST))
        # By the class alone: the one for the database has moved between packages, and kept its table.
        kinds = {str(unless_overridden(path)).rpartition(".")[2] for path in paths}
        self.kinds[alias] |= kinds.difference(_STORELESS)
        listed = self._settings.within(options["QUEUES"]) if "QUEUES" in options else ()
        self.queues.update(queue_of(alias, name) for name in [*map(evaluated, listed)] or [DEFAULT])
