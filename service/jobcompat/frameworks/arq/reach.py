"""Which functions arq's workers have. Any worker of a queue may get a job, so each must list it."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable

from jobcompat.contracts.model import Reach
from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.project import Project, module_of
from jobcompat.extract.python.imports import ImportGraph
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.arq.workers import Worker, workers


class Listings:
    """`read` gives the tasks of an entry in a list, or None where it cannot be read."""

    def __init__(self, started: list[Worker], read: Callable[[ast.AST], list[Task] | None]) -> None:
        # By queue and worker, the ids that it lists. None is an entry that cannot be read.
        self._ids: dict[str | Unknown, dict[ast.AST, set[str | Unknown | None]]] = defaultdict(dict)
        for worker in started:
            ids = self._ids[worker.queue].setdefault(worker.holder, set())
            for entry in (entry for holder in worker.lists for entry in listed(holder)):
                tasks = read(entry)
                ids.update([None] if tasks is None else (task.id for task in tasks))

    def reach(self, id: str) -> Reach | None:
        queues = [list(workers.values()) for workers in self._ids.values()]
        own = [workers for workers in queues if any(id in ids for ids in workers)]
        lacking = [ids for workers in own or queues for ids in workers if id not in ids]
        if not lacking:
            return "loaded" if own else None
        are_whole = [all(isinstance(each, str) for each in ids) for ids in lacking]
        is_sure = any(are_whole) if own else all(are_whole)
        return "not-loaded" if is_sure else None

    def only_queues(self, id: str) -> frozenset[str | Unknown]:
        """Those whose workers may list it. Empty where all may."""
        having = {queue for queue in self._ids if self._may_list(queue, id)}
        return frozenset(having if len(having) < len(self._ids) else ())

    def lacks(self, id: str, queues: Iterable[str | Unknown]) -> bool:
        """Whether it is known of one of these queues that no worker runs the function there."""
        if any(isinstance(queue, Unknown) for queue in self._ids):
            return False
        return any(isinstance(queue, str) and not self._may_list(queue, id) for queue in queues)

    def _may_list(self, queue: str | Unknown, id: str) -> bool:
        listed_ids = (each for ids in self._ids.get(queue, {}).values() for each in ids)
        return any(each == id or not isinstance(each, str) for each in listed_ids)


def check_imports(project: Project, tasks: list[Task]) -> None:
    """For functions that their decorator lists: a worker has one only if it imports its module."""
    if not tasks:
        return
    graph = ImportGraph(project, {task.function for task in tasks}, {task.id for task in tasks})
    graph.load(module_of(worker.holder) for worker in workers(project))
    for task in (each for each in tasks if each.worker == "loaded"):
        reach = graph.reach(task.handles, task.handles)
        task.worker = "not-shown" if reach == "not-loaded" else reach
