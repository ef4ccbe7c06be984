"""The methods of a task's class, and the handlers of signals, that get a job's arguments."""

import ast
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.python.analysis.calls import argument, call_of, positional
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.names import only, references, values
from jobcompat.extract.python.analysis.project import Function, Project, parent
from jobcompat.extract.python.injections import needed_keywords, needed_places
from jobcompat.extract.python.job_keywords import KeywordHooks, Uses, arguments_in, part_of, uses_of_given
from jobcompat.extract.python.rewrites import edits_of, replacements_of
from jobcompat.extract.python.tasks import Task

# The place of `args` among each one's parameters. `kwargs` comes next.
_METHODS = {"before_start": 2, "on_success": 3, "on_failure": 3, "on_retry": 3, "after_return": 4}
SIGNALS = ("task_prerun", "task_postrun", "task_failure")


def handlers_of(signal: ast.AST) -> Iterator[Function]:
    connect = parent(signal)
    call = call_of(connect)
    for each in parent(call or connect), call and call.args and only(call.args[0]):
        if isinstance(each, Function):
            yield each


def connected(project: Project, *signals: str) -> Iterator[tuple[ast.expr | None, Function]]:
    """Each handler, after the sender that it is for."""
    for signal in (node for name in signals for node in project.mentions(name)):
        connecting = call_of(parent(signal))
        for handler in handlers_of(signal):
            project.footprint.defined.add(handler.name)
            yield argument(connecting, "sender") if connecting else None, handler


def given(handler: Function, *names: str) -> Uses:
    """Where it has what the signal gives under these names."""
    spec = handler.args
    own = (use for each in (*spec.args, *spec.kwonlyargs) if each.arg in names for use in references(each))
    others = uses_of_given(references(spec.kwarg) if spec.kwarg else [])
    return uses_of_given(own) | part_of(others, *names)


class Hooks:
    def __init__(self, project: Project) -> None:
        self._project = project

    def note_needs(self, task: Task, bases: list[ast.ClassDef]) -> None:
        for name, place in _METHODS.items():
            if hook := next(filter(None, (method(base, name) for base in bases)), None):
                args, kwargs, *_ = [*positional(hook)[place:], None, None]
                task.needed_places = max(task.needed_places, needed_places(args))
                task.needed += tuple(each for each in needed_keywords(kwargs) if each not in task.needed)
                if name == "before_start":
                    task.seen_as += (*arguments_in(args, kwargs),)
                    task.rewrites += (
                        *edits_of(use for each in (args, kwargs) if each for use in references(each)),
                    )
        for sender, keywords in self._of_signals:
            if sender is None or task.definition in values(sender) or configured(sender) == task.id:
                keywords.apply_to(task)

    @cached_property
    def _of_signals(self) -> list[tuple[ast.expr | None, KeywordHooks]]:
        """The task that each handler is for, if it names one, and what it does to the keywords."""
        found = []
        for sender, handler in connected(self._project, "before_task_publish"):
            # The body is `(args, kwargs, embed)`, and a dict in the first protocol.
            body = given(handler, "body")
            rewrites = (
                *edits_of(part_of(body, 0, 1, "args", "kwargs"), may_take_keywords=False),
                *replacements_of([*body, *given(handler, "headers")], "args", "kwargs", "task"),
            )
            found.append((sender, KeywordHooks.of(part_of(body, 1, "kwargs"), {}, rewrites)))
        for sender, handler in connected(self._project, "task_prerun"):
            edits = edits_of(given(handler, "args", "kwargs"))
            found.append((sender, KeywordHooks.of({}, given(handler, "kwargs"), edits)))
        for sender, handler in connected(self._project, *SIGNALS[1:]):
            # The task has run by then, with whatever these take out.
            found.append((sender, KeywordHooks.of({}, given(handler, "kwargs"))._replace(taken=frozenset())))
        return found
