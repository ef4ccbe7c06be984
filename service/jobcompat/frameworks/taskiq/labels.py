"""The labels that Taskiq's jobs are sent with, and what a task reads of its message."""

import ast
from functools import cached_property

from jobcompat.extract.model import EnqueueSite
from jobcompat.extract.python.analysis.calls import as_dict, call_of, results
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.key_changes import keys_put_in
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    assigned,
    is_read,
    last_word,
    only,
    references,
)
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent
from jobcompat.extract.python.body.bindings import reaching
from jobcompat.extract.python.body.conditions import always_runs
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.extract.python.labels import common, labels_of, run_for
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.taskiq.dependencies import providers_of

# These are for Taskiq itself.
_OPTIONS = {"task_name", "func", "queue_name", "schedule", "retry_on_error", "max_retries", "timeout"}
_OPTIONS |= {"delay", "priority"}
_DEEPEST = 12


class JobLabels:
    """`middleware` has the app's `pre_send` and `pre_execute` hooks."""

    def __init__(self, project: Project, middleware: list[Function]) -> None:
        self._project, self._middleware = project, middleware
        self._sent: dict[Task, list[set[str]]] = {}  # For each call that a kicker makes.

    def note(self, task: Task, sites: list[EnqueueSite], kicker: ast.AST) -> None:
        self._sent.setdefault(task, []).extend(_labels_of(kicker) for _ in sites)

    def of(self, task: Task) -> Labels:
        noted = self._sent.get(task, [])
        sent = common(noted) if len(noted) == len(task.sites) else set()
        sent |= _keywords(task.made_by) | self._stamped
        functions = [*self._middleware, *run_for(task.function, providers_of)] if self._reads else []
        return labels_of(sent, (node for each in functions for node in self._reads.get(each, ())), _OPTIONS)

    @cached_property
    def _stamped(self) -> set[str]:
        nodes = (node for hook in self._middleware for node in self._reads.get(hook, ()))
        return {key for node in nodes for key in keys_put_in(node) if isinstance(key, str)}

    @cached_property
    def _reads(self) -> dict[ast.AST | None, list[ast.expr]]:
        """By function, each `labels` of a message."""
        found: dict[ast.AST | None, list[ast.expr]] = {}
        for node in self._project.mentions("labels"):
            if isinstance(node, ast.Attribute) and is_read(node):
                function = next(enclosing(node), None)
                if function in self._middleware or _is_a_message(node.value):
                    found.setdefault(function, []).append(node)
        return found


def _labels_of(kicker: Value | None, seen: Seen = frozenset()) -> set[str]:
    """Those that it surely has, whichever way it was made."""
    if kicker in seen or len(seen) > _DEEPEST:
        return set()
    seen |= {kicker}
    match kicker:
        case ast.Name():
            made = (assigned(each) or only(kicker) for each in reaching(kicker))
            return common([_labels_of(each, seen) for each in made]) | _added_before(kicker)
        case ast.Call() if found := callee(kicker):
            return common([_labels_of(each, seen) for each in results(found[0])])
        case ast.Call(ast.Attribute(before, word)):
            return _labels_of(before, seen) | (_keywords(kicker) if word == "with_labels" else set())
    return set()


def _added_before(kicker: ast.Name) -> set[str]:
    """`with_labels` changes the kicker itself, so it may be a statement of its own."""
    added: set[str] = set()
    for use in (use for binding in reaching(kicker) for use in references(binding)):
        call = call_of(parent(use)) if last_word(parent(use)) == "with_labels" else None
        if call and use.lineno < kicker.lineno and always_runs(call, (), ()):
            added |= _keywords(call)
    return added


def _keywords(call: ast.AST | None) -> set[str]:
    forms = entries(as_dict(call.keywords, call)) if isinstance(call, ast.Call) else []
    return common([set(form.nodes) for form in forms])


def _is_a_message(node: ast.AST) -> bool:
    match value := only(node):
        case ast.arg(annotation=ast.expr() as annotation):
            return last_word(annotation) == "TaskiqMessage"
    return isinstance(value, ast.Attribute) and value.attr == "message"


def needed_keywords(function: Function) -> tuple[str, ...]:
    """The keys of its message's `kwargs` that it fails without."""
    nodes = (node for node in ast.walk(function) if isinstance(node, ast.Attribute) and node.attr == "kwargs")
    return tuple(uses_at(node for node in nodes if _is_a_message(node.value)).get("required", ()))
