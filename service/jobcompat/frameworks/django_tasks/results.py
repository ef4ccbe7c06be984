"""How an app takes the results of Django's tasks."""

import ast
from collections.abc import Iterator
from typing import ClassVar

from jobcompat.extract.python.analysis.names import values
from jobcompat.extract.python.flows import Holder
from jobcompat.extract.python.results.readers import RESULT
from jobcompat.extract.python.results.search import JOB, Handle, Results


class DjangoResults(Results):
    steps: ClassVar = {(JOB, "return_value"): RESULT}

    def looked_up(self) -> Iterator[Handle]:
        """A task gives only the results of its own jobs, and a backend those of any."""
        for call in self.settings.calls("get_result", "aget_result"):
            owners = values(call.func.value) if isinstance(call.func, ast.Attribute) else []
            tasks = tuple(task for task in self.tasks if any(each in owners for each in task.handles))
            yield Handle(Holder(call), JOB, tasks)
