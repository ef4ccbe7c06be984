"""Whether arq's workers have jobcompat-guard."""

import ast

from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import outside, values
from jobcompat.extract.python.analysis.project import Project, module_of
from jobcompat.extract.python.guard import classes_below, protected_by, replaces
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.arq.workers import workers


def is_guarded(project: Project, tasks: list[Task]) -> bool:
    """The module with each worker's settings must protect arq's own class, which is what its command runs."""
    homes = {module_of(worker.holder) for worker in workers(project)}
    given = (protected_by(project, "arq", tasks, [home]) for home in homes)
    if not homes or not all("arq.Worker" in map(outside, nodes) for nodes in given):
        return False
    return not any(replaces(cls, "start_jobs", "run_job") for cls in classes_below(project, "arq.Worker"))


def limit(project: Project, tasks: list[Task]) -> None:
    lists = (holder for worker in workers(project) for holder in worker.lists)
    is_wrapped = any(_is_wrapped(entry) for holder in lists for entry in listed(holder))
    for task in tasks:
        task.binds_late = is_wrapped


def _is_wrapped(entry: ast.AST) -> bool:
    """As in `functions = [traced(brew)]`, with or without arq's own `func` around that."""
    calls = (
        each for value in values(entry) if isinstance(value, ast.Call) for each in (value, *value.args[:1])
    )
    return any(
        isinstance(each, ast.Call) and each.args and not outside(each.func).startswith("arq.")
        for each in calls
    )
