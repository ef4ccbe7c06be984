"""The calls of RQ's own that are given a function, told from other methods with the same names."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.callers import calls_through
from jobcompat.extract.python.analysis.calls import positional
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.key_changes import keywords_taken
from jobcompat.extract.python.analysis.names import Value, last_word, outside, reads, values
from jobcompat.extract.python.analysis.project import (
    Function,
    Module,
    Project,
    enclosing,
    module_of,
    parent,
    placed,
)
from jobcompat.extract.python.analysis.reaching import owners_of, reaching
from jobcompat.frameworks.rq.forms import OF_JOBS, OF_QUEUES, OF_SCHEDULERS, Form
from jobcompat.frameworks.rq.queues import DEFAULT, QUEUES, Queue, is_one_of, queues_of

WORDS = tuple(dict.fromkeys([*OF_QUEUES, *OF_SCHEDULERS, *OF_JOBS]))
_OTHER_LIBRARIES = re.compile(
    r"huey|dramatiq|celery|django[._]tasks|^saq|pgqueuer|procrastinate|taskiq", re.I
)
_ONLY_RQS_KEYWORDS = {"job_timeout", "result_ttl", "failure_ttl", "at_front"}
_QUEUE_LIKE = re.compile(r"queue|\bq\b|rq\b", re.IGNORECASE)


class Site(NamedTuple):
    """One that is not sure counts only where it is given a function of the app's."""

    node: ast.AST  # The method, before it is called.
    call: ast.Call | None  # None where the method is handed on.
    form: Form
    is_sure: bool
    override: Function | None = None  # The method of that name in the app's subclass.

    def queues(self) -> list[Queue]:
        """Where the method only makes a job, those of the line beside it that enqueues jobs."""
        if not isinstance(self.node, ast.Attribute):
            return [Queue(DEFAULT if outside(self.node) == "django_rq.enqueue" else None)]
        receivers = [self.node.value]
        if self.node.attr in ("prepare_data", "create"):
            home = next(enclosing(self.node), None)
            later = (
                each
                for word in ("enqueue_many", "enqueue_job")
                for each in module_of(self.node).mentions(word)
            )
            receivers = [
                each.value
                for each in later
                if isinstance(each, ast.Attribute) and next(enclosing(each), None) is home
            ]
        return [queue for each in receivers for queue in queues_of(each)] or [Queue()]


def sites_in(project: Project) -> list[Site]:
    """The sure ones come first, and then those in the app's own methods of such a name."""
    found = [site for node in reads(project, *WORDS) for site in _sites(node, node)]
    found += (site for word in WORDS for node in project.mentions(word) for site in _looked_up(node))
    return sorted(
        found, key=lambda site: (not site.is_sure, not any(e.name in WORDS for e in enclosing(site.node)))
    )


def _looked_up(node: ast.AST) -> Iterator[Site]:
    match call := parent(node):
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(word)) as name, *_]) if name is node:
            yield from _sites(placed(ast.Attribute(owner, word, ast.Load()), call), call)


def _sites(node: ast.AST, written: ast.AST) -> Iterator[Site]:
    match node:
        case ast.Attribute(owner, "create"):
            if any(is_one_of(value, "Job") for value in values(owner)):
                yield from _calls(node, written, OF_JOBS["create"])
        case _ if outside(node) == "rq.EnqueueData":
            yield from _calls(node, written, OF_JOBS["EnqueueData"])
        case ast.Attribute(ast.Call(ast.Name("super")), word):
            # The calls of a method that overrides one of RQ's are read as those of RQ's own.
            match list(enclosing(node)):
                case [own, cls, *_] if own.name not in WORDS and is_one_of(cls, *QUEUES):
                    yield from _calls(node, written, OF_QUEUES[word]) if word in OF_QUEUES else ()
        case ast.Attribute(owner, word) if queues := queues_of(owner):
            form = (OF_SCHEDULERS if queues[0].is_scheduler else OF_QUEUES).get(word)
            override = method(queues[0].cls, word) if queues[0].cls else None
            if form:
                yield from _calls(node, written, _overridden(form, override), override)
        case ast.Attribute(owner, word) if word != "register" and not all(
            _is_foreign(each, word) for each in reaching(owner)
        ):
            is_scheduler = "schedul" in last_word(getattr(owner, "func", owner)).lower()
            form = (OF_SCHEDULERS.get(word) if is_scheduler else None) or OF_QUEUES.get(word)
            if form:
                yield from (
                    Site(node, call, form, _is_only_rqs(call, owner, word)) for call in calls_through(written)
                )
        case ast.Name() if outside(node) == "django_rq.enqueue":
            yield from _calls(node, written, OF_QUEUES["enqueue"])
        case ast.Name() if values(node) == ["rq.cron.register"]:
            yield from _calls(node, written, OF_SCHEDULERS["register"])


def _calls(node: ast.AST, written: ast.AST, form: Form, override: Function | None = None) -> list[Site]:
    calls: list[ast.Call | None] = [*calls_through(written)]
    return [Site(node, call, form, True, override) for call in calls or [None]]


def _overridden(form: Form, override: Function | None) -> Form:
    if not override or form.options is None:
        return form
    own = [each.arg for each in (*positional(override)[form.start + 1 :], *override.args.kwonlyargs)]
    return form._replace(options=(*form.options, *own, *sorted(keywords_taken(override))))


def _is_foreign(value: Value, word: str) -> bool:
    """Whether it is a task, another library's object, or something of the app's that has such a method."""
    match value:
        case str():
            return _OTHER_LIBRARIES.search(value) is not None
        case ast.FunctionDef() | ast.AsyncFunctionDef() | Module() | ast.Call(ast.Attribute(_, "using")):
            return True
        case ast.Call(made) | ast.arg(annotation=ast.expr() as made) if _OTHER_LIBRARIES.search(
            outside(made)
        ):
            return True
    return isinstance(value, ast.AST) and any(method(owner.cls, word) for owner in owners_of(value))


def _is_only_rqs(call: ast.Call, owner: ast.expr, word: str) -> bool:
    if module_of(call).project.definitions(word) or not _QUEUE_LIKE.search(ast.unparse(owner)):
        return False
    has_its_keywords = any(each.arg in _ONLY_RQS_KEYWORDS for each in call.keywords)
    hands_on = any(isinstance(each, ast.Starred) for each in call.args[1:])
    return word in ("enqueue_call", "enqueue_in", "enqueue_at") or has_its_keywords or hands_on
