"""How an app takes the results of Huey's jobs."""

import ast
from collections.abc import Iterator
from typing import ClassVar

from jobcompat.extract.python.analysis.classes import is_app
from jobcompat.extract.python.analysis.names import last_word, outside
from jobcompat.extract.python.flows import Holder
from jobcompat.extract.python.results.readers import RESULT
from jobcompat.extract.python.results.search import JOB, Handle, Results
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.huey.instances import instances_of


class HueyResults(Results):
    steps: ClassVar = {(JOB, "()"): RESULT, (JOB, "get()"): RESULT}

    def sent(self, call: ast.Call, tasks: tuple[Task, ...]) -> Iterator[Handle]:
        """`map` gives a group. So does `enqueue` of a pipeline, whose steps are of other tasks too."""
        word = last_word(call.func)
        if word == "enqueue":
            yield from (Handle(Holder(call, places)) for places in ((), (None,)))
        else:
            yield Handle(Holder(call, (None,) if word == "map" else ()), JOB, tasks)

    def looked_up(self) -> Iterator[Handle]:
        for call in self.settings.calls("Result"):
            if outside(call.func) == "huey.Result":
                yield Handle(Holder(call))
        for call in self.settings.calls("result"):
            owner = getattr(call.func, "value", None)
            is_hueys = owner and (is_app(owner, "huey") or instances_of(owner))
            if call.args and (is_hueys or outside(call.func) == "huey.result"):
                yield Handle(Holder(call), RESULT)
