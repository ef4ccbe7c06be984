"""arq's jobs are the functions that a worker lists, and they are sent by name."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from jobcompat.extract.model import Remark, Unknown, one_of
from jobcompat.extract.python.analysis.arguments import option, spread
from jobcompat.extract.python.analysis.calls import argument, positional
from jobcompat.extract.python.analysis.constants import configured, evaluated
from jobcompat.extract.python.analysis.names import Value, bound, last_word, outside, resolved, values
from jobcompat.extract.python.analysis.project import Function, Vocabulary, location, qualified_name
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.extract.python.decorators import namesake
from jobcompat.extract.python.framework import PythonFramework
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.usage import Usage
from jobcompat.frameworks.arq.workers import listed, workers
from jobcompat.values import MISSING

_OPTIONS = ("function", "_job_id", "_queue_name", "_defer_until", "_defer_by", "_expires", "_job_try")


class ArqUsage(Usage):
    def find_sites_by_name(self) -> None:
        self.senders.read_method("enqueue_job", (0, "function"), lambda call: spread(call, 1, _OPTIONS))

    def use(self, node: ast.AST, ref: TaskRef) -> bool:
        """The function itself enqueues nothing, wherever it goes."""
        return ref.kind != "name"


class Source(PythonFramework):
    name = "arq"
    marks = r"\barq\b|\bclass WorkerSettings\b"
    vocabulary = Vocabulary(
        packages=("arq",), exports=("arq.func", "arq.cron", "arq.Worker", "arq.run_worker")
    )
    usage = ArqUsage

    def other_tasks(self) -> list[Task]:
        tasks: list[Task] = []
        queues: dict[str, set[str | Unknown]] = defaultdict(set)
        for worker in workers(self.project):
            for entry in (entry for holder in worker.lists for entry in listed(holder)):
                found = [task for value in values(entry) for task in self._tasks(value, entry)]
                for task in filter(None, found):
                    queues[str(task.id)].add(worker.queue)
                    tasks.append(task)
                if not all(found):
                    message = (
                        "the functions that this gives the worker cannot be found, so they have no contract"
                    )
                    self.remarks.append(Remark(location(entry), message))
        for task in tasks:
            task.queue = one_of(queues[str(task.id)])
        return tasks

    def _tasks(self, value: Value, entry: ast.AST) -> Iterator[Task | None]:
        """A function, its import path, or `func` or `cron` of either. None for what cannot be found."""
        if not (isinstance(value, ast.Call) and outside(value.func) in ("arq.func", "arq.cron")):
            yield from self._functions(value, entry)
            return
        coroutine, stated = argument(value, 0, "coroutine"), option(value, "name")[-1]
        name = Unknown("name") if stated is MISSING else stated and evaluated(stated)
        for task in (task for each in values(coroutine or value) for task in self._functions(each, value)):
            if task and outside(value.func) == "arq.cron":
                task.id, task.options = f"cron:{task.id}", {"periodic": True}
            if task and name:
                task.id, task.is_named = name, True
            yield task

    def _functions(self, value: Value, handle: ast.AST) -> Iterator[Task | None]:
        path = None if isinstance(value, Function) else configured(value)
        origins = resolved(self.project, path) if isinstance(path, str) else [value]
        found = [each for origin in origins for each in bound(origin)]
        for function in found or [value]:
            if not isinstance(function, Function):
                yield None
                continue
            # The context comes first, under any name.
            own = 2 if "classmethod" in map(last_word, function.decorator_list) else 1
            yield Task(
                framework=self.name,
                function=function,
                handles=[handle],
                id=path or qualified_name(namesake(function, function)),
                is_named=False,
                injected=tuple(parameter.arg for parameter in positional(function)[:own]),
                revives=True,
            )
