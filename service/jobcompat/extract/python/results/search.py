"""From the calls that enqueue, and those that fetch a job, to the readers of its result."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import ClassVar, NamedTuple

from jobcompat.extract.model import Span
from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import call_around, call_of
from jobcompat.extract.python.analysis.names import outside, values
from jobcompat.extract.python.analysis.project import Project, parent
from jobcompat.extract.python.analysis.spans import span_of
from jobcompat.extract.python.annotations import schema_of
from jobcompat.extract.python.flows import Holder, gathered, holders_after
from jobcompat.extract.python.results.readers import RESULT, Reader, as_read, as_unread, held_by_result
from jobcompat.extract.python.step_results import result_of
from jobcompat.extract.python.tasks import Outcome, Task
from jobcompat.formats.call.outline import Outline

# Beside a result itself, an expression may give the handle of a job, or an object that has its result.
JOB, RECORD = "job", "record"


class Handle(NamedTuple):
    """It is for a job of one of the `tasks`. Without any, it may be for a job of any task."""

    holder: Holder
    kind: str = JOB
    tasks: tuple[Task, ...] = ()


class Results:
    """A framework fills in the tables, and says how else its apps get hold of a job."""

    # From what an expression gives, by an attribute or a `method()`, to what that gives.
    steps: ClassVar[dict[tuple[str, str], str]] = {}
    gathering: ClassVar[str] = ""  # The function that waits for several jobs, and gives their records.
    kinds: ClassVar[tuple[str, ...]] = (RESULT,)  # Of a job's outcomes.

    def __init__(self, project: Project, tasks: list[Task]) -> None:
        self.project, self.settings = project, AppSettings(project)
        self.tasks = tasks

    def sent(self, call: ast.Call, tasks: tuple[Task, ...]) -> Iterable[Handle]:
        """What a call that enqueues gives."""
        return [Handle(Holder(call), JOB, tasks)]

    def looked_up(self) -> Iterable[Handle]:
        """Those that no such call gives, as where a job is fetched by its id."""
        return ()

    def outcome(self, task: Task, kind: str) -> Outcome:
        returns = task.function.returns if task.codec.validates else None
        return Outcome(kind, result_of(task), schema_of(returns, task.codec) if returns else None)

    def find(self) -> None:
        """Set `outcomes` on the tasks whose jobs are asked for one."""
        found: dict[Task, list[Reader]] = defaultdict(list)
        outcome_of = cache(self.outcome)
        handles = [each for call, tasks in self.calls.items() for each in self.sent(call, tasks)]
        for handle in (*handles, *self.looked_up()):
            for reader in (each for each in self._readers(handle) if not each.is_idle):
                for task in handle.tasks or self.tasks:
                    if reader.is_sure or reader.suits(outcome_of(task, reader.kind), task):
                        found[task].append(reader)
        for task, readers in found.items():
            for kind in self.kinds:
                own = [each for each in readers if each.kind == kind]
                task.outcomes.append(as_read(outcome_of(task, kind), own) if own else Outcome(kind, {}))
            if task.pickles and any(each.kind == RESULT for each in readers):
                task.pickled |= held_by_result(task)
        # An app that reads some results may start to read others, which then must have had those keys.
        for task in (each for each in self.tasks if found and each not in found):
            unread = [as_unread(outcome_of(task, kind)) for kind in self.kinds]
            task.outcomes = unread if any(Outline.of(each.given).keys for each in unread) else []

    @cached_property
    def calls(self) -> dict[ast.Call, tuple[Task, ...]]:
        """Those that enqueue, with their tasks."""
        by_span: dict[Span | None, list[Task]] = defaultdict(list)
        for task in self.tasks:
            for span in {site.span for site in task.sites if site.span}:
                by_span[span].append(task)
        places = [span.location for span in by_span if span]
        files, lines = {each.file for each in places}, {each.line for each in places}
        modules = (m for m in self.project.modules if self.project.tree.location(m.file, 1).file in files)
        nodes = (node for module in modules for node in ast.walk(module.scope.node))
        calls = (node for node in nodes if isinstance(node, ast.Call) and node.lineno in lines)
        found = {call: tasks for call in calls if (tasks := by_span.get(span_of(call)))}
        # A call is also a site of its job's callbacks.
        return {call: tuple([t for t in own if not t.is_called_back] or own) for call, own in found.items()}

    def _readers(self, handle: Handle) -> Iterator[Reader]:
        todo = [(handle.kind, handle.holder)]
        for kind, start in todo:
            for holder in holders_after(start):
                if kind in self.kinds and holder.is_fresh and not holder.places:
                    yield Reader(holder, kind, is_sure=kind == RESULT and len(handle.tasks) == 1)
                if (step := self._step(kind, holder)) and step not in todo:
                    todo.append(step)

    def _step(self, kind: str, holder: Holder) -> tuple[str, Holder] | None:
        above, call = parent(holder.node), call_around(holder.node)
        if kind == JOB and self.gathering and call and outside(call.func) == self.gathering:
            return RECORD, gathered(holder, call)
        if isinstance(above, ast.Attribute):
            node, word = call_of(above) or above, above.attr + ("()" if call_of(above) else "")
        elif call and call.func is holder.node:
            node, word = call, "()"
        else:
            return None
        if (kind, word) not in self.steps:
            return None
        if isinstance(above, ast.Attribute) and above.attr != "get":
            self.project.footprint.called.add(above.attr)
        return self.steps[kind, word], holder._replace(node=node, is_fresh=True)


def is_on_its_task(call: ast.Call, tasks: tuple[Task, ...]) -> bool:
    """Whether it is a method of the task itself, and not of a chain or a group."""
    owners = values(call.func.value) if isinstance(call.func, ast.Attribute) else []
    return any(each in owners for task in tasks for each in task.handles)
