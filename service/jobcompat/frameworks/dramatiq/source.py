"""How Dramatiq names an actor and picks its queue."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.classes import attribute, method, own_classes, subclasses
from jobcompat.extract.python.analysis.names import lineage, member
from jobcompat.extract.python.analysis.project import Function, Project, opened
from jobcompat.extract.python.decorators import Maker
from jobcompat.extract.python.tasks import Task


def actor(function: Function, namesake: Function, maker: Maker) -> Task:
    # A decorator that the settings describe may pick a queue of its own.
    default = None if maker.setting.framework else "default"
    name, queue = maker.options.get("actor_name"), maker.options.get("queue_name", default)
    return Task(
        "dramatiq",
        function,
        function,
        [function],
        name or namesake.name,
        bool(name),
        queue,
        options=maker.options,
    )


def classes(project: Project) -> Iterator[Task]:
    """`GenericActor`s. Dramatiq takes only what the nearest `Meta` says itself, and none of its bases."""
    for cls in subclasses(project, "GenericActor", _is_generic):
        metas = [meta for meta in member(cls, "Meta", project) if isinstance(meta, ast.ClassDef)]
        options = {name: attribute(meta, name) for meta in metas for name in opened(meta).bindings}
        is_abstract = "Meta" in opened(cls).bindings and options.get("abstract")
        if not is_abstract and (perform := method(cls, "perform")):
            name, queue = options.get("actor_name"), options.get("queue_name", "default")
            yield Task(
                "dramatiq",
                cls,
                perform,
                [cls],
                name or cls.name,
                bool(name),
                queue,
                True,
                (),
                options,
                own_classes(cls),
            )


def _is_generic(cls: ast.ClassDef) -> bool:
    return any(
        isinstance(b, str) and b.startswith("dramatiq.") and b.endswith(".GenericActor") for b in lineage(cls)
    )
