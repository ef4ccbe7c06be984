"""The classes that an app registers as tasks. Since Celery 4, to derive from `Task` is not enough."""

import ast

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.names import last_word, lineage, values
from jobcompat.extract.python.analysis.objects import own_class
from jobcompat.frameworks.celery.configuration import Configuration


def registered_classes(configuration: Configuration) -> set[ast.ClassDef] | None:
    """None where a call may register any."""
    older = (
        call
        for call in configuration.calls("register")
        if last_word(getattr(call.func, "value", call)) == "tasks"
    )
    given = (argument(call, 0, "task") or call for call in (*configuration.calls("register_task"), *older))
    found = [own_class(value) for node in given for value in values(node)]
    return set(filter(None, found)) if all(found) else None


def needs_registering(cls: ast.ClassDef, registered: set[ast.ClassDef]) -> bool:
    """A decorator may register it, and so do the bases in `celery.task` of Celery 4."""
    is_of_old = any(isinstance(base, str) and base.startswith("celery.task.") for base in lineage(cls))
    return cls not in registered and not cls.decorator_list and not is_of_old
