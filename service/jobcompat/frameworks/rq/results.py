"""How an app takes the results of RQ's jobs, and what they save in their `meta`."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import ClassVar

from jobcompat.extract.python.analysis.calls import argument, call_around
from jobcompat.extract.python.analysis.names import last_word, outside, values
from jobcompat.extract.python.analysis.project import Project, parent
from jobcompat.extract.python.flows import Holder, holders_after
from jobcompat.extract.python.results.readers import RESULT
from jobcompat.extract.python.results.search import JOB, RECORD, Handle, Results
from jobcompat.extract.python.tasks import Outcome, Task
from jobcompat.extract.shapes import object_of
from jobcompat.frameworks.rq.labels import DEPENDENCY
from jobcompat.frameworks.rq.needs import Needs
from jobcompat.frameworks.rq.queues import is_one_of

_META = "meta"


class RQResults(Results):
    steps: ClassVar = {
        (JOB, "return_value()"): RESULT,
        (JOB, "result"): RESULT,
        (JOB, "latest_result()"): RECORD,
        (RECORD, "return_value"): RESULT,
        (JOB, "meta"): _META,
        (JOB, "get_meta()"): _META,
    }
    kinds = (RESULT, _META)

    def __init__(self, project: Project, tasks: list[Task], needs: Needs) -> None:
        super().__init__(project, tasks)
        self._needs = needs

    def outcome(self, task: Task, kind: str) -> Outcome:
        if kind != _META:
            return super().outcome(task, kind)
        keys = self._needs.keys_in_meta(task)
        return Outcome(kind, object_of({key: {} for key in sorted(keys)}, keys, closed=True))

    def looked_up(self) -> Iterator[Handle]:
        for call in self.settings.calls("fetch", "fetch_many", "fetch_job"):
            word, owner = last_word(call.func), getattr(call.func, "value", call.func)
            if word == "fetch_job" or any(is_one_of(each, "Job") for each in values(owner)):
                yield Handle(Holder(call, (None,) if word == "fetch_many" else ()))
        asking = {task: parts for task in self.tasks if (parts := self._needs.dependencies(task))}
        awaited = self._awaited() if asking else {}
        for task, parts in asking.items():
            calls = [call for call, tasks in self.calls.items() if task in tasks]
            given = [awaited.get(call, []) for call in calls if argument(call, "depends_on")]
            tasks = tuple(dict.fromkeys(each for some in given for each in some)) if all(given) else ()
            for name, node in parts:
                yield Handle(Holder(node, () if name == DEPENDENCY else (None,)), JOB, tasks)

    def _awaited(self) -> dict[ast.Call, list[Task]]:
        """For each call with `depends_on`, the tasks of the jobs that are seen to get there."""
        found: dict[ast.Call, list[Task]] = defaultdict(list)
        for call, tasks in self.calls.items():
            for later in _depending_on(Holder(call)):
                found[later] += tasks
        return found


def _depending_on(job: Holder) -> Iterator[ast.Call]:
    todo = [job]
    for start in todo:
        for holder in holders_after(start):
            above, call = parent(holder.node), call_around(holder.node)
            if call and isinstance(above, ast.keyword) and above.arg == "depends_on":
                yield call
            is_wrapped = call and outside(call.func) == "rq.Dependency"
            same = above if last_word(above) == "id" else call if is_wrapped else None
            if same and all(each.node is not same for each in todo):
                todo.append(holder.on(same))
