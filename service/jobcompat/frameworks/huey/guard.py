"""Whether Huey's consumers have jobcompat-guard."""

import ast
from collections.abc import Collection

from jobcompat.extract.python.analysis.calls import call_of
from jobcompat.extract.python.analysis.names import Value, bound, member, reads, values
from jobcompat.extract.python.analysis.project import Function, Project, module_of, parent
from jobcompat.extract.python.guard import may_turn_jobs_away, objects_of, owners, protected_by, sources
from jobcompat.extract.python.tasks import Task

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
    calls = filter(None, map(call_of, reads(project, "pre_execute")))
    hooks = (hook for call in calls for hook in _decorated(call) if isinstance(hook, Function))
    if any(map(may_turn_jobs_away, hooks)):
        for task in tasks:
            task.binds_late = True


def _decorated(decorator: ast.Call) -> list[Value]:
    call = call_of(decorator)
    return values(call.args[0]) if call and call.args else [parent(decorator)]
