"""The headers that an app's jobs are sent with, and what a task reads of them."""

import ast
from collections.abc import Iterator
from functools import cached_property

from jobcompat.contracts.sources import Location
from jobcompat.extract.python.analysis.calls import call_of, positional
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.key_changes import keys_put_in
from jobcompat.extract.python.analysis.names import is_read, last_word, outside, reads, references, values
from jobcompat.extract.python.analysis.project import Project, location, parent
from jobcompat.extract.python.body.conditions import is_tried
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.extract.python.job_keywords import part_of
from jobcompat.extract.python.labels import common, labels_of, reached_from, sent_by_all
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.outline import NOT_NONE
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.celery.hooks import SIGNALS, connected, given

_SENDING = ("apply_async", "apply_async_on_commit", "send_task", "signature")
_ASKING = (("hasattr", 2), ("getattr", 3))
_TABLES = ("headers", "get")
# What a request has of itself. Any other attribute of it is a header.
_OWN = [
    *("args", "argsrepr", "callbacks", "called_directly", "chain", "children", "chord"),
    *("correlation_id", "delivery_info", "errbacks", "eta", "expires", "group", "group_index"),
    *("headers", "hostname", "id", "ignore_result", "is_eager", "kwargs", "kwargsrepr"),
    *("lang", "logfile", "loglevel", "origin", "parent_id", "properties", "replaced_task_nesting"),
    *("reply_to", "retries", "root_id", "shadow", "stamped_headers", "stamps", "task"),
    *("taskset", "timelimit", "utc"),
]


class Headers:
    def __init__(self, project: Project) -> None:
        self._project = project

    def of(self, task: Task) -> Labels:
        itself = [*self._as_itself(task), *self._in_handlers(task)]
        uses = list(part_of(dict.fromkeys(itself, True), "request"))
        attributes = [each for each in map(parent, uses) if isinstance(each, ast.Attribute)]
        tables = [
            each if each.attr == "headers" else each.value for each in attributes if each.attr in _TABLES
        ]
        named = {each.attr for each in attributes if not call_of(each) and not is_tried(each)}
        named -= {each.attr for each in attributes if not is_read(each)} | {
            name for name, _ in _asked_for(uses)
        }
        named |= {name for name, call in _asked_for(uses) if NOT_NONE in uses_at([call])}
        sent = sent_by_all(task, self._at_calls).union(self._stamped, task.labels.sent)
        return labels_of(sent, tables, _OWN, needed=named)

    def _as_itself(self, task: Task) -> list[ast.expr]:
        """Where the code that runs for a job has the task: as `self`, or as `current_task`."""
        bound = [*task.entries, *([task.function] if task.is_bound else [])]
        own = (use for function in bound for first in positional(function)[:1] for use in references(first))
        return [*own, *reached_from(task.function, self._current)]

    def _in_handlers(self, task: Task) -> Iterator[ast.expr]:
        for sender, uses in self._of_signals:
            yield from uses if sender is None or task.definition in values(sender) else ()

    @cached_property
    def _of_signals(self) -> list[tuple[ast.expr | None, list[ast.expr]]]:
        return [
            (sender, [*given(handler, "task", "sender"), *reached_from(handler, self._current)])
            for sender, handler in connected(self._project, *SIGNALS)
        ]

    @cached_property
    def _current(self) -> list[ast.expr]:
        """Only where more than Celery's own attributes may be read, since finding who reaches one is slow."""
        nodes = (
            node
            for node in reads(self._project, "current_task")
            if isinstance(node, ast.expr) and outside(node) == "celery.current_task"
        )
        return [node for node in nodes if last_word(parent(parent(node))) not in {"", *_OWN} - {"headers"}]

    @cached_property
    def _at_calls(self) -> dict[Location, set[str]]:
        calls = (call_of(node) for word in _SENDING for node in self._project.mentions(word))
        stated = (
            (call, each.value) for call in calls if call for each in call.keywords if each.arg == "headers"
        )
        return {location(call): common([set(form.nodes) for form in entries(node)]) for call, node in stated}

    @cached_property
    def _stamped(self) -> set[str]:
        """Those that a handler of `before_task_publish` gives every job."""
        handlers = connected(self._project, "before_task_publish")
        uses = (use for _, handler in handlers for use in given(handler, "headers"))
        return {key for use in uses for key in keys_put_in(use) if isinstance(key, str)}


def _asked_for(requests: list[ast.expr]) -> list[tuple[str, ast.Call]]:
    """The attributes that the code asks about, each with the call that does."""
    calls = (call for call in map(parent, requests) if isinstance(call, ast.Call))
    asking = (call for call in calls if (last_word(call.func), len(call.args)) in _ASKING)
    return [(str(constant(call.args[1])), call) for call in asking]
