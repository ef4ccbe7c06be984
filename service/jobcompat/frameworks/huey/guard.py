"""Whether Huey's consumers have jobcompat-guard."""

import ast
import re
from collections.abc import Collection

from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.names import bound, member
from jobcompat.extract.python.analysis.project import Project, module_of
from jobcompat.extract.python.guard import (
    may_turn_jobs_away,
    objects_of,
    owners,
    protected_by,
    replaces,
    sources,
)
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.huey.instances import hooks_of

_DJHUEY = "huey.contrib.djhuey"


def is_guarded(project: Project, tasks: list[Task], decorators: Collection[str]) -> bool:
    """It must have been given the instance of every task, by a module that the tasks import."""
    loaded = [*project.django_settings, *(module_of(task.definition) for task in tasks)]
    given = objects_of(protected_by(project, "huey", tasks, loaded))
    if not given:
        return False
    settings = (origin for module in project.django_settings for origin in member(module, "HUEY", project))
    stated = {each for origin in settings for each in bound(origin)}
    if f"{_DJHUEY}.HUEY" in given or (stated and stated <= given):
        given |= {_DJHUEY, f"{_DJHUEY}.HUEY", *stated}
    used = [owners(task, decorators) for task in tasks]
    return all(used) and all({*sources(owner, given)} <= given for found in used for owner in found)


def limit(project: Project, tasks: list[Task]) -> None:
    """Only a job that the consumer knows gets as far as the hooks."""
    binds_late = any(map(may_turn_jobs_away, hooks_of(project, "pre_execute")))
    for task in tasks:
        classes = [each.cls for each in task.options.get("instances", ()) if each.cls]
        task.binds_late = binds_late or any(replaces(cls, "execute", "_execute") for cls in classes)
        task.can_be_guarded = not any(map(_loads_jobs_itself, classes))


def _loads_jobs_itself(cls: ast.ClassDef) -> bool:
    """The guard is within `deserialize_task`."""
    for own in filter(None, (method(cls, word) for word in ("dequeue", "read_schedule"))):
        called = {ast.unparse(node.func) for node in ast.walk(own) if isinstance(node, ast.Call)}
        if not any(
            re.fullmatch(rf"(super\(.*\)|\w*Huey)\.{own.name}|.*\.deserialize_task", each) for each in called
        ):
            return True
    return False
