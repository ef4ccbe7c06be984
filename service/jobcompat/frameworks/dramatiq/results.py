"""How an app takes the results of Dramatiq's messages."""

import ast
from collections.abc import Iterator
from typing import ClassVar

from jobcompat.extract.python.flows import Holder
from jobcompat.extract.python.results.readers import RESULT
from jobcompat.extract.python.results.search import JOB, Handle, Results, is_on_its_task
from jobcompat.extract.python.tasks import Task


class DramatiqResults(Results):
    steps: ClassVar = {(JOB, "get_result()"): RESULT}

    def sent(self, call: ast.Call, tasks: tuple[Task, ...]) -> Iterator[Handle]:
        yield Handle(Holder(call), JOB, tasks if is_on_its_task(call, tasks) else ())

    def looked_up(self) -> Iterator[Handle]:
        """Of a pipeline, of a message that is made anew, or from the backend."""
        return (Handle(Holder(call), RESULT) for call in self.settings.calls("get_result"))
