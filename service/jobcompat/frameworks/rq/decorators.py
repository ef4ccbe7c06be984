"""The `job` decorators of RQ, django-rq and the extensions for Flask."""

import ast
from dataclasses import dataclass, replace

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.names import Value, outside, values
from jobcompat.extract.python.analysis.project import Function
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.decorators import Maker
from jobcompat.frameworks.rq.forms import CALLBACKS
from jobcompat.frameworks.rq.labels import Sent, in_meta, in_options
from jobcompat.frameworks.rq.queues import DEFAULT, Queue, extension_of, names_of, queues_of, words_of
from jobcompat.frameworks.rq.readings import Send, callbacks
from jobcompat.frameworks.rq.serializers import PICKLE


@dataclass(frozen=True)
class JobMaker(Maker):
    package: str = "rq"
    queues: tuple[Queue, ...] = (Queue(),)
    callbacks: tuple[Send, ...] = ()
    labels: Sent = frozenset()
    connection: ast.expr | None = None

    def given(self, call: ast.Call) -> "JobMaker":
        maker = super().given(call)
        assert isinstance(maker, JobMaker)
        first = 1 if outside(call.func) == "functools.partial" else 0
        slots = [self.setting.queue] if self.setting.queue else (first, "queue", "func_or_queue")
        queue = next((each for each in option(call, *slots) if isinstance(each, ast.expr)), None)
        if queue and not any(isinstance(value, Function) for value in values(queue)):
            # RQ's own makes a plain queue of a name, and the others look it up.
            encoding = PICKLE if self.package == "rq" and not self.setting.framework else None
            maker = replace(
                maker, queues=tuple(queues_of(queue) or (Queue(n, encoding) for n in names_of(queue)))
            )
        found = (
            each
            for word in CALLBACKS
            if (node := argument(call, word))
            for each in callbacks(node, word, call)
        )
        return replace(
            maker,
            callbacks=(*self.callbacks, *found),
            labels=self.labels | in_meta(call) | in_options(call),
            connection=argument(call, first + 1, "connection") or self.connection,
            is_open=False,
        )


def package_of(value: Value) -> str | None:
    """That of the decorator, if this is one."""
    if isinstance(value, ast.Attribute) and value.attr == "job":
        return extension_of(value.value)
    return next((word.partition(".")[0] for word in words_of(value) if word.endswith(".job")), None)


def maker_of(bare: JobMaker, package: str) -> JobMaker:
    return replace(bare, package=package, queues=(Queue(None if package == "rq" else DEFAULT),))
