"""The options that an app's messages are sent with, and what an actor reads of them."""

import ast
from functools import cached_property

from jobcompat.contracts.sources import Location
from jobcompat.extract.python.analysis.calls import call_of, uses_of_result
from jobcompat.extract.python.analysis.key_changes import keys_put_in
from jobcompat.extract.python.analysis.names import last_word, reads
from jobcompat.extract.python.analysis.project import Project, location, parent
from jobcompat.extract.python.job_keywords import part_of
from jobcompat.extract.python.labels import labels_of, reached_from, sent_by_all
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.dramatiq import CALLBACKS
from jobcompat.frameworks.dramatiq.middleware import Middleware

# These are for Dramatiq itself.
_OWN = [
    *CALLBACKS,
    "args",
    "delay",
    "eta",
    "kwargs",
    "max_age",
    "max_backoff",
    "max_retries",
    "min_backoff",
    "pipe_ignore",
    "pipe_target",
    "redis_message_id",
    "requeue_timestamp",
    "retries",
    "time_limit",
    "traceback",
]


class MessageOptions:
    def __init__(self, project: Project, middleware: Middleware) -> None:
        self._project, self._middleware = project, middleware

    def of(self, task: Task) -> Labels:
        tables = [*reached_from(task.function, self._tables), *self._in_middleware]
        sent = sent_by_all(task, self._at_calls) | self._stamped
        return labels_of(sent, tables, _OWN)

    @cached_property
    def _tables(self) -> list[ast.AST]:
        """Only those of which the app reads an option of its own, since finding who reaches one is slow."""
        calls = filter(None, map(call_of, reads(self._project, "get_current_message")))
        attributes = (parent(use) for call in calls for use in uses_of_result(call))
        tables = (each for each in attributes if last_word(each) == "options")
        return [each for each in tables if labels_of((), [each], _OWN).read]

    @cached_property
    def _in_middleware(self) -> list[ast.expr]:
        return list(
            part_of(self._middleware.messages("before_process_message", "after_process_message"), "options")
        )

    @cached_property
    def _at_calls(self) -> dict[Location, set[str]]:
        calls = map(call_of, reads(self._project, "send_with_options", "message_with_options"))
        return {location(call): {each.arg for each in call.keywords if each.arg} for call in calls if call}

    @cached_property
    def _stamped(self) -> set[str]:
        """Those that a middleware gives every message."""
        tables = part_of(self._middleware.messages("before_enqueue"), "options")
        return {key for table in tables for key in keys_put_in(table) if isinstance(key, str)}
