"""How each call of RQ's takes a job's function and its arguments."""

import ast
from dataclasses import replace
from typing import Literal, NamedTuple

from jobcompat.extract.config import Slot
from jobcompat.extract.model import ArgumentList, Arguments
from jobcompat.extract.python.analysis.callers import Caller, spelled_out
from jobcompat.extract.python.analysis.calls import argument, positional
from jobcompat.extract.python.analysis.containers import latest_entries
from jobcompat.extract.python.analysis.key_changes import keywords_taken
from jobcompat.extract.python.analysis.project import placed
from jobcompat.extract.python.analysis.spans import span_of
from jobcompat.extract.python.arguments import Forms, packed, spread
from jobcompat.frameworks.rq.labels import DELAYED, Sent, in_options

# How many arguments a worker gives each callback.
CALLBACKS = {"on_success": 3, "on_failure": 5, "on_stopped": 2}
QUEUE_OPTIONS = (
    *("job_timeout", "description", "result_ttl", "ttl", "failure_ttl", "depends_on", "job_id", "at_front"),
    *("meta", "retry", "repeat", "rate_limit", "webhooks", "pipeline", "unique", *CALLBACKS),
)
DELAY_OPTIONS = ("depends_on", "job_id", "at_front")
_SCHEDULER_OPTIONS = (
    *("timeout", "job_id", "job_ttl", "job_result_ttl", "job_description", "depends_on", "meta"),
    *("queue_name", "on_success", "on_failure", "at_front"),
)
_FLASK_OPTIONS = ("queue", "timeout", "description")

# A `stored` schedule stays in Redis when its code has gone.
Timing = Literal["once", "recurring", "stored"]


class Form(NamedTuple):
    job: tuple[Slot, ...]
    start: int  # Where the job's arguments start, or its `args` and `kwargs`.
    options: tuple[str, ...] | None = None  # The keywords that it keeps. None where the arguments are packed.
    unpacks: bool = False  # With `args=` or `kwargs=`, the job gets those and nothing else.
    queue: tuple[Slot, ...] = ()
    repeats: tuple[Slot, ...] = ()  # With one of these arguments, it saves a schedule.
    timing: Timing = "once"
    is_delayed: bool = False  # The workers' own scheduler queues the job.

    def arguments(self, call: ast.Call) -> Forms:
        forms = spelled_out(call)
        is_hidden = self.job and not argument(call, *self.job)
        is_reused = any(latest_entries(each.value) for each in call.keywords if not each.arg)
        if forms != [call] and (is_hidden or is_reused or any(map(self._is_unpacked, forms))):
            return unplaced([each for form in forms for each in self._arguments(form)])
        return self._arguments(call)

    def _arguments(self, call: ast.Call) -> Forms:
        if self.options is None:
            return packed(call, (self.start, "args"), (self.start + 1, "kwargs"))
        if self._is_unpacked(call):
            return packed(call, ("args",), ("kwargs",))
        return spread(
            call, self.start, (*self.options, *(slot for slot in self.job if isinstance(slot, str)))
        )

    def _is_unpacked(self, call: ast.Call) -> bool:
        return self.unpacks and argument(call, "args", "kwargs") is not None

    def as_run(self, call: ast.Call) -> ast.Call:
        """The call that a worker makes of the job's function."""
        if self.options is not None and not self._is_unpacked(call):
            own = [each for each in call.keywords if each.arg not in (*self.options, *self.job)]
            return placed(ast.Call(call.func, call.args[self.start :], own), call)
        is_packed = self.options is None
        args = argument(call, self.start if is_packed else None, "args")
        kwargs = argument(call, self.start + 1 if is_packed else None, "kwargs")
        starred: list[ast.expr] = [placed(ast.Starred(args, ast.Load()), call)] if args else []
        keywords = [placed(ast.keyword(None, kwargs), call)] if kwargs else []
        return placed(ast.Call(call.func, starred, keywords), call)

    def ties(self, call: ast.Call) -> Sent:
        """The labels for what the job waits for."""
        return in_options(call) | ({DELAYED} if self.is_delayed else set())

    def timing_of(self, call: ast.Call) -> Timing:
        stated = argument(call, *self.repeats)
        return "stored" if stated and getattr(stated, "value", True) is not None else self.timing


def unplaced(forms: Forms) -> Forms:
    """For a call that is not written as it is read, so that no plan edits it."""
    return [replace(form, lists=()) for form in forms]


def placed_at(caller: Caller, form: Arguments, options: tuple[str, ...]) -> Arguments:
    """A plan edits the call of a wrapper that hands on its `*args` and `**kwargs`."""
    if not (caller.frames and isinstance(caller.node, ast.Call) and (span := span_of(caller.node))):
        return form
    function, call = caller.frames[-1]
    if caller.decorated or not (function.args.vararg and function.args.kwarg):
        return form
    handed = len(call.args[len(positional(function)) :])
    own = (each.arg for each in (*function.args.args, *function.args.kwonlyargs))
    kept = (*options, *own, *sorted(keywords_taken(function)))
    place = ArgumentList(span, len(caller.node.args) - handed, kept, offset=max(len(form.args) - handed, 0))
    return replace(form, lists=(place,))


_PACKED = Form((0, "func"), 1)
OF_QUEUES = {
    "enqueue": Form((0, "f", "func"), 1, QUEUE_OPTIONS, unpacks=True),
    "enqueue_at": Form((1, "f"), 2, (*QUEUE_OPTIONS, "datetime"), unpacks=True, is_delayed=True),
    "enqueue_in": Form((1, "func"), 2, (*QUEUE_OPTIONS, "time_delta"), unpacks=True, is_delayed=True),
    "enqueue_call": _PACKED,
    "create_job": _PACKED,
    "prepare_data": _PACKED,
    "cron_register": Form((0, "f"), 2, queue=("queue",), timing="recurring"),
}
OF_SCHEDULERS = {
    "enqueue_at": Form((1, "func"), 2, (*_SCHEDULER_OPTIONS, "scheduled_time"), queue=("queue_name",)),
    "enqueue_in": Form((1, "func"), 2, (*_SCHEDULER_OPTIONS, "time_delta"), queue=("queue_name",)),
    "schedule": Form((1, "func"), 2, queue=("queue_name",), repeats=(4, "interval")),
    "cron": Form((1, "func"), 2, queue=(5, "queue_name"), timing="stored"),
    "register": Form((0, "func"), 2, queue=(1, "queue_name"), timing="recurring"),
}
OF_JOBS = {"create": Form((0, "func"), 1, queue=("origin",)), "EnqueueData": _PACKED}

# In a task's options, the package of the `job` that decorates it.
DECORATOR = "decorator"
# The methods that a function gets from `job`, by the package of that decorator.
_DELAY = Form((), 0, DELAY_OPTIONS)
OF_FUNCTIONS = {
    "rq": {"delay": _DELAY, "enqueue": _DELAY},
    "flask_rq": {
        "delay": _DELAY,
        "enqueue": Form((), 0, QUEUE_OPTIONS, unpacks=True),
        "enqueue_at": Form((), 1, QUEUE_OPTIONS, unpacks=True, is_delayed=True),
        "enqueue_in": Form((), 1, QUEUE_OPTIONS, unpacks=True, is_delayed=True),
        "cron_register": Form((), 1, (), timing="recurring"),
    },
    "flask_rq2": {
        "queue": Form(
            (), 0, (*_FLASK_OPTIONS, *DELAY_OPTIONS, "result_ttl", "ttl", "meta"), queue=("queue",)
        ),
        "schedule": Form(
            (),
            1,
            (*_FLASK_OPTIONS, "result_ttl", "ttl", "repeat", "interval", "job_id"),
            queue=("queue",),
            repeats=("interval",),
        ),
        "cron": Form(
            (), 2, (*_FLASK_OPTIONS, "repeat", "pattern", "name"), queue=("queue",), timing="stored"
        ),
    },
}
