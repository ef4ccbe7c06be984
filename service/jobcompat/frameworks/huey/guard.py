"""Whether Huey's consumers have jobcompat-guard."""

import ast
from collections.abc import Collection

from jobcompat.extract.python.analysis.calls import call_of
from jobcompat.extract.python.analysis.names import Value, bound, member, reads, values
from jobcompat.extract.python.analysis.project import Function, Project, parent
from jobcompat.extract.python.guard import owners, protected, sources
from jobcompat.extract.python.tasks import Task

_DJHUEY = "huey.contrib.djhuey"


def is_guarded(project: Project, tasks: list[Task], decorators: Collection[str]) -> bool:
    """It must have been given the instance of every task."""
    nodes = protected(project, "huey", tasks, project.django_settings)
    given: set[Value] = {value for node in nodes for value in values(node)}
    if not given or _may_turn_jobs_away(project):
        return False
    settings = (origin for module in project.django_settings for origin in member(module, "HUEY", project))
    stated = {each for origin in settings for each in bound(origin)}
    if f"{_DJHUEY}.HUEY" in given or (stated and stated <= given):
        given |= {_DJHUEY, f"{_DJHUEY}.HUEY", *stated}
    used = [owners(task, decorators) for task in tasks]
    return all(used) and all({*sources(owner, given)} <= given for found in used for owner in found)


def _may_turn_jobs_away(project: Project) -> bool:
    """A hook that has seen a job once, as to take a lock, may cancel it when it comes back."""
    calls = filter(None, map(call_of, reads(project, "pre_execute")))
    hooks = (hook for call in calls if isinstance(hook := parent(call), Function))
    return any(isinstance(node, ast.Raise) for hook in hooks for node in ast.walk(hook))
