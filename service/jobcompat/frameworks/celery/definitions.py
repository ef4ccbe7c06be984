"""How Celery names a task and picks its queue."""

import ast
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from jobcompat.extract.python.analysis.arguments import entries
from jobcompat.extract.python.analysis.classes import attribute, method, own_classes, subclasses
from jobcompat.extract.python.analysis.constants import configured, stand_in
from jobcompat.extract.python.analysis.names import (
    COLLECTIONS,
    assigned,
    last_word,
    lineage,
    references,
    values,
)
from jobcompat.extract.python.analysis.project import Function, Project, module_of, parent
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.tasks import Task

_ROUTES = ("task_routes", "CELERY_TASK_ROUTES", "CELERY_ROUTES")
_DEFAULT_QUEUE = ("task_default_queue", "CELERY_TASK_DEFAULT_QUEUE", "CELERY_DEFAULT_QUEUE")


def task(function: Function, namesake: Function, maker: Maker, routes: "Routes") -> Task:
    bases = [base for base in maker.bases if isinstance(base, ast.ClassDef)]
    name = maker.options.get("name")
    id = name or f"{module_of(namesake).name}.{namesake.name}"
    queue = maker.options.get("queue") or next((attribute(base, "queue") for base in bases), None)
    return Task(
        "celery",
        function,
        function,
        [function],
        id,
        is_named=bool(name),
        queue=queue or routes.queue(id),
        is_bound=bool(maker.options.get("bind")),
        options=maker.options,
        classes=[cls for base in bases for cls in own_classes(base)],
    )


def classes(project: Project, routes: "Routes") -> Iterator[Task]:
    """A class with `run` is a task unless it is only a base, of other classes or of functions."""
    found = subclasses(project, "Task", _is_task_class)
    bases = {base for cls in found for base in own_classes(cls)[1:]}
    for cls in found:
        if not (run := method(cls, "run")):
            continue
        uses, name = references(cls), attribute(cls, "name")
        is_base = cls in bases or any(getattr(parent(use), "arg", "") in ("base", "task_cls") for use in uses)
        if not is_base or _is_registered(cls, uses):
            id = name or f"{module_of(cls).name}.{cls.name}"
            queue = attribute(cls, "queue") or routes.queue(id)
            yield Task(
                "celery", cls, run, [cls], id, bool(name), queue, is_bound=True, classes=own_classes(cls)
            )


def _is_task_class(cls: ast.ClassDef) -> bool:
    # `app.Task` is an attribute of an object, and so has no name to be found by.
    bases = [base for each in own_classes(cls) for base in each.bases]
    return any(isinstance(b, str) and "celery" in b and b.endswith("Task") for b in lineage(cls)) or any(
        isinstance(base, ast.Attribute) and base.attr == "Task" and values(base) == [base] for base in bases
    )


def _is_registered(cls: ast.ClassDef, uses: list[ast.expr]) -> bool:
    callers = (
        call.func for use in uses for call in (parent(use), parent(parent(use))) if isinstance(call, ast.Call)
    )
    return any(last_word(node) in ("register_task", "register") for node in (*cls.decorator_list, *callers))


class Routes:
    """The app's configuration, wherever it is written. Where files differ, a queue stands for them all."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def queue(self, id: str) -> str:
        routed = {queue for table in self._tables if (queue := _routed(str(id), table))}
        queues = sorted(routed or self._defaults or {"celery"})
        return queues[0] if len(queues) == 1 else f"<{' or '.join(queues)}>"

    @cached_property
    def _defaults(self) -> set[str]:
        return {str(stand_in(node)) for node in self._stated(_DEFAULT_QUEUE)}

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
    for value in values(node) if depth < 4 else ():
        if isinstance(value, COLLECTIONS):
            if len(value.elts) == 2 and isinstance(pattern := configured(value.elts[0]), str):
                yield pattern, value.elts[1]
            else:
                yield from (route for item in value.elts for route in _routes(item, depth + 1))
        elif isinstance(value, ast.AST):
            yield from entries(node)[-1].nodes.items()


def _routed(id: str, table: list[tuple[str, ast.AST]]) -> str | None:
    exact = (route for name, route in table if name == id)
    patterns = (route for name, route in table if "*" in name and fnmatchcase(id, name))
    if (route := next(exact, None) or next(patterns, None)) is None:
        return None
    if any(isinstance(value, ast.Dict) for value in values(route)):
        queue = entries(route)[-1].nodes.get("queue")
        return str(stand_in(queue)) if queue else None
    return str(stand_in(route))
