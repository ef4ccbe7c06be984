"""The queues that the app makes and declares, and those that its workers read."""

import ast
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.app_settings import AppSettings, given_to
from jobcompat.extract.python.analysis.callers import calls_through
from jobcompat.extract.python.analysis.calls import calls_of
from jobcompat.extract.python.analysis.classes import subclasses
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import (
    assigned,
    is_read,
    last_word,
    only,
    outside,
    reads,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Project, module_of, parent, placed
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.guard import uses_of_protect
from jobcompat.frameworks.rq.queues import (
    DEFAULT,
    QUEUES,
    WORKERS,
    Name,
    Queue,
    is_one_of,
    names_of,
    queues_of,
)
from jobcompat.frameworks.rq.serializers import PICKLE, encodings_in, encodings_of


class Queues:
    """What the app says of its queues and workers as a whole."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def calls(self, words: tuple[str, ...]) -> list[ast.Call]:
        uses = [node for node in reads(self._project, *words) if is_one_of(values(node)[0], *words)]
        for word in words:
            own = subclasses(self._project, word, lambda cls: is_one_of(cls, *words))
            uses += (use for cls in own for use in references(cls))
        return [call for use in dict.fromkeys(uses) for call in calls_of(use)]

    @cached_property
    def made(self) -> list[Queue]:
        return [queue for call in self.calls(QUEUES) for queue in queues_of(call)]

    def _tables(self) -> Iterator[tuple[ast.AST, ast.AST | None]]:
        """Each `RQ_QUEUES`, and its value."""
        for stated in AppSettings(self._project).stated("RQ_QUEUES"):
            yield stated, assigned(stated) if isinstance(stated, ast.Name) and not is_read(stated) else stated

    @cached_property
    def options_in_settings(self) -> list[tuple[Name, ast.expr]]:
        found: list[tuple[Name, ast.expr]] = []
        for stated, table in self._tables():
            pairs = [each for form in entries(table) for each in form.nodes.items()]
            for use in map(parent, references(stated) if table is not stated else ()):
                if isinstance(use, ast.Subscript):
                    pairs += (
                        (constant(use.slice), each) for each in given_to(use) if isinstance(each, ast.expr)
                    )
            pairs += [("", table.value)] if isinstance(table, ast.DictComp) else []
            found += ((name if name and isinstance(name, str) else None, options) for name, options in pairs)
        return list(dict.fromkeys(found))

    @cached_property
    def _in_settings(self) -> list[Queue]:
        found: list[Queue] = []
        for name, options in self.options_in_settings:
            nodes = (form.nodes["SERIALIZER"] for form in entries(options) if "SERIALIZER" in form.nodes)
            encodings = [each for node in nodes for each in encodings_in(node)] or [PICKLE]
            found += (Queue(name, each) for each in encodings)
        for stated, table in self._tables():
            found += (
                Queue(name, PICKLE)
                for each in listed(table or stated)
                if isinstance(name := constant(each), str)
            )
        return found

    @cached_property
    def workers(self) -> list[ast.Call]:
        """`protect` gives its class back, as in `protect(Worker)(queues)`."""
        protected = (call for use in uses_of_protect(self._project, "rq") for call in calls_of(use))
        return [
            *self.calls((*WORKERS, "get_worker")),
            *(call for cls in protected for call in calls_through(cls)),
        ]

    @cached_property
    def declared(self) -> set[str | Unknown]:
        """Those that the workers in the source list, or else those of the settings."""
        lists = (each for call in self.workers for each in queues_given(call))
        names = [name for each in (*lists, *self.in_worker_settings()) for name in listed_in(each)]
        return {name for name in names if name} or {queue.name for queue in self._in_settings if queue.name}

    def in_worker_settings(self) -> Iterator[ast.expr]:
        """The `QUEUES` of a module for `rq worker -c`, which nothing else reads."""
        for node in self._project.mentions("QUEUES"):
            names = module_of(node).scope.bindings
            is_for_rq = node in names.get("QUEUES", ()) and not names.keys().isdisjoint(
                ("REDIS_URL", "REDIS_HOST")
            )
            if is_for_rq and not references(node) and (value := assigned(node)):
                yield value

    def encodings(self, queue: Queue) -> set[str]:
        if queue.encoding:
            return {queue.encoding}
        known = [each for each in (*self._in_settings, *self.made) if each.encoding]
        alike = [each for each in known if each.name == queue.name] if queue.name else []
        return {str(each.encoding) for each in alike or known} or {PICKLE}

    @cached_property
    def accepted(self) -> set[str]:
        """Empty unless a worker in the source is given a serialiser. A command line may give it any."""
        stated = list(map(encodings_of, self.workers))
        return {encoding for each in stated for encoding in each or [PICKLE]} if any(stated) else set()


def is_djangos_worker(call: ast.Call) -> bool:
    return outside(call.func) == "django_rq.get_worker"


def queues_given(worker: ast.Call) -> list[ast.expr]:
    if is_djangos_worker(worker):
        return [_names_given(worker)]
    return [each for each in option(worker, 0, "queues") if isinstance(each, ast.expr)]


def _names_given(call: ast.Call) -> ast.expr:
    """django-rq takes each as an argument of its own."""
    return placed(ast.Tuple(call.args or [placed(ast.Constant(DEFAULT), call)]), call)


def listed_in(queues: ast.expr | None) -> list[Name]:
    items = listed(_mapped(queues)) if queues else ()
    return [name for item in items for name in [each.name for each in queues_of(item)] or names_of(item)]


def _mapped(node: ast.expr) -> ast.expr:
    """The names in `list(map(Queue, names))` or `get_queues(*names)`."""
    match node:
        case ast.Call(function, [*_, names]) if last_word(function) in ("map", "list"):
            return _mapped(names)
    if isinstance(call := only(node), ast.Call) and outside(call.func) == "django_rq.get_queues":
        return _names_given(call)
    return node
