"""How arq's jobs are sent: always by name."""

import ast

from jobcompat.extract.python.analysis.calls import call_around
from jobcompat.extract.python.analysis.names import last_word
from jobcompat.extract.python.analysis.project import Project, location
from jobcompat.extract.python.arguments import option, spread
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.extract.python.call_queues import ANY
from jobcompat.extract.python.fluent_usage import stated_names
from jobcompat.extract.python.usage import Usage

OPTIONS = ("_job_id", "_queue_name", "_defer_until", "_defer_by", "_expires", "_job_try")
_LOG_CONTEXTS = ("bind", "bind_contextvars", "bound_contextvars", "contextualize")


class ArqUsage(Usage):
    def find_sites_by_name(self) -> None:
        # The app's own method of that name keeps its own parameters.
        own = [*_own_options(self.project), "function", *OPTIONS]
        self.senders.read_method(
            "enqueue_job", (0, "function"), lambda call: spread(call, 1, own), _note_queue
        )

    def use(self, node: ast.AST, ref: TaskRef) -> bool:
        """The function itself enqueues nothing, wherever it goes. Nor does its name in a log's context."""
        call = call_around(node)
        return ref.kind != "name" or (call is not None and last_word(call.func) in _LOG_CONTEXTS)

    def lose(self, node: ast.AST, ref: TaskRef) -> None:
        pass


def _note_queue(call: ast.Call, ref: TaskRef) -> None:
    for task in () if ref.is_guess or option(call, "_queue_name") == [None] else ref.tasks:
        task.options = task.options | {"routed": [*task.options.get("routed", ()), location(call)]}
        task.other_queues.update({*stated_names(call, "_queue_name")} - {ANY})


def _own_options(project: Project) -> list[str]:
    methods = project.definitions("enqueue_job")
    return [parameter.arg for method in methods for parameter in method.args.kwonlyargs]
