"""How an app takes the results of Celery's jobs."""

import ast
from collections.abc import Iterator
from typing import ClassVar

from jobcompat.extract.python.analysis.names import last_word
from jobcompat.extract.python.flows import Holder
from jobcompat.extract.python.results.readers import RESULT
from jobcompat.extract.python.results.search import JOB, Handle, Results, is_on_its_task
from jobcompat.extract.python.tasks import Task


class CeleryResults(Results):
    steps: ClassVar = {(JOB, "get()"): RESULT, (JOB, "wait()"): RESULT, (JOB, "result"): RESULT}

    def sent(self, call: ast.Call, tasks: tuple[Task, ...]) -> Iterator[Handle]:
        """A chain gives the handle of its last step."""
        is_single = last_word(call.func) == "send_task" or is_on_its_task(call, tasks)
        yield Handle(Holder(call), JOB, tasks if is_single else ())

    def looked_up(self) -> Iterator[Handle]:
        return (Handle(Holder(call)) for call in self.settings.calls("AsyncResult"))
