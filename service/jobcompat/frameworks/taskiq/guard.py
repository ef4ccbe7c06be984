"""Whether Taskiq's workers have jobcompat-guard."""

import ast

from jobcompat.extract.python.analysis.names import Value, lineage, values
from jobcompat.extract.python.analysis.project import Project
from jobcompat.extract.python.guard import owners, protected, sources
from jobcompat.extract.python.tasks import Task

_DECORATORS = ("task", "register_task")
# It does nothing on others. The last has no workers, and stands in for a real one in tests.
_SERVED = {"ListQueueBroker", "RedisStreamBroker", "InMemoryBroker"}


def is_guarded(project: Project, tasks: list[Task]) -> bool:
    """It must have been given the broker of every task. A shared task has whichever the worker runs."""
    given = {value for node in protected(project, "taskiq", tasks, ()) for value in values(node)}
    if not given or not all(_is_served(source) for value in given for source in sources(value)):
        return False
    used = [owners(task, _DECORATORS) for task in tasks]
    own = (each for found in used for each in found if not str(each).endswith(".async_shared_broker"))
    return all(used) and all({*sources(owner, given)} <= given for owner in own)


def _is_served(broker: Value) -> bool:
    def is_one(cls: Value) -> bool:
        names = lineage(cls) if isinstance(cls, ast.ClassDef) else [cls]
        return any(isinstance(name, str) and name.rpartition(".")[2] in _SERVED for name in names)

    return isinstance(broker, ast.Call) and all(map(is_one, values(broker.func)))
