"""How an app takes the results of Taskiq's jobs."""

import ast
from collections.abc import Iterator
from typing import ClassVar

from jobcompat.extract.python.analysis.names import outside
from jobcompat.extract.python.flows import Holder
from jobcompat.extract.python.results.readers import RESULT
from jobcompat.extract.python.results.search import JOB, RECORD, Handle, Results
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.taskiq.senders import is_pipeline


class TaskiqResults(Results):
    steps: ClassVar = {
        (JOB, "wait_result()"): RECORD,
        (JOB, "get_result()"): RECORD,
        (RECORD, "raise_for_error()"): RECORD,
        (RECORD, "return_value"): RESULT,
    }
    gathering = "taskiq.gather"

    def sent(self, call: ast.Call, tasks: tuple[Task, ...]) -> Iterator[Handle]:
        """A pipeline gives the handle of its last step."""
        is_piped = isinstance(call.func, ast.Attribute) and is_pipeline(call.func.value)
        yield Handle(Holder(call), JOB, () if is_piped else tasks)

    def looked_up(self) -> Iterator[Handle]:
        for call in self.settings.calls("AsyncTaskiqTask", "kiq"):
            if call not in self.calls and (outside(call.func) or "taskiq.").startswith("taskiq."):
                yield Handle(Holder(call))
        # That of a result backend takes the job's id.
        for call in self.settings.calls("get_result"):
            if call.args or any(each.arg == "task_id" for each in call.keywords):
                yield Handle(Holder(call), RECORD)
