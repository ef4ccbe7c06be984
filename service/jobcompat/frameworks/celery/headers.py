"""The headers that an app's jobs are sent with, and what a task reads of them."""

import ast
from functools import cached_property

from jobcompat.contracts.sources import Location
from jobcompat.extract.python.analysis.calls import call_of, positional
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.key_changes import keys_put_in
from jobcompat.extract.python.analysis.names import last_word, outside, reads, references
from jobcompat.extract.python.analysis.project import Project, location, parent
from jobcompat.extract.python.body.conditions import is_tried
from jobcompat.extract.python.labels import common, labels_of, reached_from, sent_by_all
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.celery.hooks import handlers_of

_SENDING = ("apply_async", "apply_async_on_commit", "send_task", "signature")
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
        uses = [use for use in map(parent, self._as_itself(task)) if last_word(use) == "request"]
        attributes = [each for each in map(parent, uses) if isinstance(each, ast.Attribute)]
        tables = [
            each if each.attr == "headers" else each.value for each in attributes if each.attr in _TABLES
        ]
        named = {each.attr for each in attributes if not call_of(each) and not is_tried(each)}
        return labels_of(sent_by_all(task, self._at_calls) | self._stamped, tables, _OWN, needed=named)

    def _as_itself(self, task: Task) -> list[ast.AST]:
        """Where the code that runs for a job has the task: as `self`, or as `current_task`."""
        bound = [*task.entries, *([task.function] if task.is_bound else [])]
        own = (use for function in bound for first in positional(function)[:1] for use in references(first))
        return [*own, *reached_from(task.function, self._current)]

    @cached_property
    def _current(self) -> list[ast.AST]:
        """Only where more than Celery's own attributes may be read, since finding who reaches one is slow."""
        nodes = (
            node for node in reads(self._project, "current_task") if outside(node) == "celery.current_task"
        )
        return [node for node in nodes if last_word(parent(parent(node))) not in {"", *_OWN} - {"headers"}]

    @cached_property
    def _at_calls(self) -> dict[Location, set[str]]:
        calls = (call_of(node) for word in _SENDING for node in self._project.mentions(word))
        given = (
            (call, each.value) for call in calls if call for each in call.keywords if each.arg == "headers"
        )
        return {location(call): common([set(form.nodes) for form in entries(node)]) for call, node in given}

    @cached_property
    def _stamped(self) -> set[str]:
        """Those that a handler of `before_task_publish` gives every job."""
        hooks = (next(handlers_of(node), None) for node in self._project.mentions("before_task_publish"))
        nodes = (node for hook in hooks if hook for node in ast.walk(hook) if isinstance(node, ast.Name))
        return {
            key for node in nodes if node.id == "headers" for key in keys_put_in(node) if isinstance(key, str)
        }
