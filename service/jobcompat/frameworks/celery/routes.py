"""The queue that Celery's configuration gives a task."""

import ast
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from jobcompat.extract.model import Unknown, one_of
from jobcompat.extract.python.analysis.constants import configured, evaluated
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import COLLECTIONS, assigned, values
from jobcompat.extract.python.analysis.project import Project, parent

_ROUTES = ("task_routes", "CELERY_TASK_ROUTES", "CELERY_ROUTES")
_DEFAULT_QUEUE = ("task_default_queue", "CELERY_TASK_DEFAULT_QUEUE", "CELERY_DEFAULT_QUEUE")


class Routes:
    """The app's configuration, wherever it is written. Where files differ, a queue stands for them all."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def queue(self, id: str) -> str | Unknown:
        routed = {queue for table in self._tables if (queue := _routed(str(id), table))}
        return one_of(routed or self._defaults or {"celery"})

    @cached_property
    def _defaults(self) -> set[str | Unknown]:
        return {_name(node) for node in self._stated(_DEFAULT_QUEUE)}

    @cached_property
    def _tables(self) -> list[list[tuple[str, ast.AST]]]:
        return [list(_routes(node)) for node in self._stated(_ROUTES)]

    def _stated(self, names: tuple[str, ...]) -> Iterator[ast.expr]:
        for node in (node for name in names for node in self._project.mentions(name)):
            above = parent(node)
            if isinstance(node, ast.keyword):
                yield node.value
            elif isinstance(above, ast.Dict):
                yield from (value for key, value in zip(above.keys, above.values, strict=True) if key is node)
            else:
                target = above if isinstance(above, ast.Subscript) else node
                if isinstance(getattr(target, "ctx", None), ast.Store) and (value := assigned(target)):
                    yield value


def _routes(node: ast.AST, depth: int = 0) -> Iterator[tuple[str, ast.AST]]:
    """A dict, a list of pairs, or a sequence of either."""
    if depth > 3:
        return
    for value in values(node):
        if isinstance(value, COLLECTIONS):
            if len(value.elts) == 2 and isinstance(pattern := configured(value.elts[0]), str):
                yield pattern, value.elts[1]
            else:
                yield from (route for item in value.elts for route in _routes(item, depth + 1))
        elif isinstance(value, ast.AST):
            yield from entries(node)[-1].nodes.items()


def _routed(id: str, table: list[tuple[str, ast.AST]]) -> str | Unknown | None:
    exact = (route for name, route in table if name == id)
    patterns = (route for name, route in table if "*" in name and fnmatchcase(id, name))
    if (route := next(exact, None) or next(patterns, None)) is None:
        return None
    if any(isinstance(value, ast.Dict) for value in values(route)):
        queue = entries(route)[-1].nodes.get("queue")
        return _name(queue) if queue else None
    return _name(route)


def _name(queue: ast.AST) -> str | Unknown:
    return name if isinstance(name := evaluated(queue), Unknown) else str(name)
