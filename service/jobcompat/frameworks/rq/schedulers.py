"""The scheduler in RQ's workers, without which no job that waits for its time is ever queued."""

import ast
from functools import cached_property

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import call_around
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.names import outside
from jobcompat.extract.python.analysis.objects import sources_of
from jobcompat.extract.python.analysis.project import Project
from jobcompat.extract.python.labels import run_for
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.frameworks.rq.configuration import Queues, listed_in, queues_given
from jobcompat.frameworks.rq.labels import DELAYED, Sent, waits
from jobcompat.frameworks.rq.queues import Name


class Schedulers:
    def __init__(self, project: Project, queues: Queues) -> None:
        self._settings, self._queues = AppSettings(project), queues

    def stand_ins(self, task: Task, calls: list[Sent]) -> tuple[str, ...]:
        """A scheduler serves only the queues of its own worker. To add one strands nothing."""
        own = {task.queue, *task.other_queues}
        if not self._served or (_are_known(own | self._served) and own.isdisjoint(self._served)):
            return ()
        is_delayed = any(DELAYED in each for each in calls) or task.has_other_callers or self._retries(task)
        carried: Carried = "perhaps sent" if is_delayed else "never sent"
        return (str(TypeHook("the workers' with_scheduler", "0", carried)),)

    def _retries(self, task: Task) -> bool:
        """A function may return a `Retry`."""
        functions = run_for(task.function) if task.sites and self._settings.mentions("Retry") else []
        return any(waits(node) for each in functions for node in ast.walk(each))

    @cached_property
    def _served(self) -> set[Name]:
        given = [each for each in self._settings.named("with_scheduler") if configured(each)]
        found = {name for each in given for name in self._queues_at(each)}
        # A pool's workers always have one.
        pools = (call for call in self._settings.calls("WorkerPool") if outside(call.func) == "rq.WorkerPool")
        found.update(name for call in pools for name in _queues_of(call))
        if self._settings.mentions("--with-scheduler"):
            found.add(None)
        self._settings.project.footprint.called.update(["with_scheduler"] if found else ())
        return found

    def _queues_at(self, option: ast.AST) -> list[Name]:
        match call_around(option):
            case ast.Call(ast.Attribute(worker, "work")):
                made = [each for each in sources_of(worker) if isinstance(each, ast.Call)]
                if made and all(each in self._queues.workers for each in made):
                    return [name for call in made for name in _queues_of(call)]
        return [None]


def _queues_of(worker: ast.Call) -> list[Name]:
    return [name for each in queues_given(worker) for name in listed_in(each)] or [None]


def _are_known(queues: set[Name]) -> bool:
    return all(isinstance(each, str) for each in queues)
