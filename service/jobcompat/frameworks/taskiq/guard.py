"""Whether Taskiq's workers have jobcompat-guard."""

import ast

from jobcompat.extract.python.analysis.objects import own_class, sources_of
from jobcompat.extract.python.analysis.project import Project, module_of, parent
from jobcompat.extract.python.guard import (
    classes_below,
    may_turn_jobs_away,
    objects_of,
    owners,
    protected_by,
    replaces,
    sources,
)
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.taskiq.brokers import Broker, brokers_of

_DECORATORS = ("task", "register_task")
_SERVED = ("ListQueueBroker", "RedisStreamBroker")


def is_guarded(project: Project, tasks: list[Task]) -> bool:
    """It must have been given the broker of every task. A shared task has whichever the worker runs."""
    brokers = (broker.source for task in tasks for broker in _brokers(task) if broker.store)
    places = [*(task.definition for task in tasks), *(each for each in brokers if isinstance(each, ast.AST))]
    nodes = protected_by(project, "taskiq", tasks, map(module_of, places))
    if not nodes or not all(map(_is_surely_served, nodes)):
        return False
    given = objects_of(nodes)
    used = [owners(task, _DECORATORS) for task in tasks]
    own = (each for found in used for each in found if not str(each).endswith(".async_shared_broker"))
    return all(used) and all({*sources(owner, given)} <= given for owner in own)


def limit(project: Project, tasks: list[Task]) -> None:
    hooks = (each for each in project.definitions("pre_execute") if isinstance(parent(each), ast.ClassDef))
    binds_late = any(map(may_turn_jobs_away, hooks))
    is_reached = not any(replaces(cls, "callback") for cls in classes_below(project, "taskiq.Receiver"))
    for task in tasks:
        task.binds_late = binds_late
        task.can_be_guarded = is_reached and all(map(_is_served, _brokers(task)))


def _brokers(task: Task) -> list[Broker]:
    return list(task.options.get("brokers", ()))


def _is_surely_served(node: ast.expr) -> bool:
    brokers = brokers_of(node)
    are_known = {*sources_of(node)} == {broker.source for broker in brokers}
    return are_known and any(broker.store for broker in brokers) and all(map(_is_served, brokers))


def _is_served(broker: Broker) -> bool:
    """One that keeps no jobs has no workers. It stands in for a real one in tests."""
    cls = own_class(broker.source)
    return not broker.store or (broker.kind in _SERVED and not (cls and replaces(cls, "listen")))
