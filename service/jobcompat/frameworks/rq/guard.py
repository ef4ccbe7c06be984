"""Whether RQ's workers have jobcompat-guard. That goes by their class."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import argument, calls_of
from jobcompat.extract.python.analysis.classes import method, subclasses
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    bound,
    last_word,
    lineage,
    member,
    outside,
    reads,
    references,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.project import Module, Project, module_of, parent
from jobcompat.extract.python.guard import (
    classes_below,
    given_to,
    hides_errors,
    protected_by,
    replaces,
    uses_of_protect,
)
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.rq.queues import BELOW_WORKER, WORKER_CLASSES
from jobcompat.frameworks.rq.readings import Send

_RQS = re.compile(rf"rq\.(?:\w+\.)*({'|'.join(WORKER_CLASSES)})")
_GUARDS = re.compile(r"jobcompat_guard\.rq\.(Simple)?Worker")
_SETTINGS = ("WORKER_CLASS", "RQ_WORKER_CLASS")
# The guard is within these, so a subclass must pass them on.
_HOOKED = ("perform_job", "handle_execution_ended", "dequeue_job_and_maintain_ttl", "register_birth")


class _Start(NamedTuple):
    """Workers of one of the `classes` are made at `place`, or by the settings in that module."""

    classes: list[Value]
    place: ast.AST | Module


def is_guarded(project: Project, tasks: list[Task]) -> bool:
    """Every worker that the source starts must have it. With none, `--worker-class` names the app's."""
    if not any("jobcompat_guard" in module.text for module in project.modules):
        return False
    workers = _Workers(project, tasks)
    starts = [*workers.started(), *workers.of_django(), *workers.of_edits()]
    starts = starts or list(workers.for_the_command_line())
    is_seen = not any(map(_hides_a_failure, classes_below(project, "rq.Job")))
    return is_seen and bool(starts) and all(map(workers.are_protected, starts))


def limit(tasks: list[Task], sends: Iterable[Send]) -> None:
    """A job has started once it hands its arguments on, to a method or to a function that it was given."""
    within = {send.aim.target.id for send in sends if send.aim.target and send.forms and not send.named}
    for task in tasks:
        task.is_called_back |= task.id in within
        task.binds_late = bool(task.entries)


class _Workers:
    def __init__(self, project: Project, tasks: list[Task]) -> None:
        self._project, self._tasks = project, tasks
        self._uses = uses_of_protect(project, "rq")
        self._calls = [call for use in self._uses for call in calls_of(use)]
        own = (cls for word in WORKER_CLASSES for cls in subclasses(project, word, _is_a_worker))
        self._own = list(dict.fromkeys(own))

    def started(self) -> Iterator[_Start]:
        named = (
            node for node in reads(self._project, *WORKER_CLASSES) if any(map(_is_a_worker, values(node)))
        )
        for node in dict.fromkeys([*named, *(use for cls in self._own for use in references(cls))]):
            yield from (_Start(values(node), call) for call in calls_of(node))
        for made in self._calls:  # As in `protect(Worker)(queues)`.
            yield from (_Start([made], call) for call in calls_of(made))
        for node in reads(self._project, "WorkerPool", "get_worker", "call_command"):
            for call in calls_of(node):
                if stated := argument(call, "worker_class"):
                    yield _Start(self._classes(stated), call)
                elif outside(node) == "rq.WorkerPool":
                    yield _Start(["rq.Worker"], call)

    def of_django(self) -> Iterator[_Start]:
        homes = map(module_of, filter(assigned, self._project.mentions("RQ_QUEUES")))
        for module in dict.fromkeys([*self._project.django_settings, *homes]):
            if member(module, "RQ_QUEUES", self._project):
                stated = [each for origin in member(module, "RQ", self._project) for each in bound(origin)]
                forms = [form for each in stated if isinstance(each, ast.AST) for form in entries(each)]
                classes = [form.nodes.get("WORKER_CLASS") for form in forms]
                for node in classes if any(map(_is_always_set, stated)) else [None]:
                    yield _Start(self._classes(node) if node else ["rq.Worker"], module)

    def of_edits(self) -> Iterator[_Start]:
        """Wherever else a setting gets its value, as by `RQ.update` or in Flask's configuration."""
        for node in (each for word in _SETTINGS for each in self._project.mentions(word)):
            if value := _value_of(node):
                yield _Start(self._classes(value), module_of(node))

    def for_the_command_line(self) -> Iterator[_Start]:
        bases = {base for cls in self._own for base in lineage(cls)[1:]}
        yield from (_Start([cls], cls) for cls in self._own if cls not in bases)
        # `rq worker` imports nothing else of the app's before a job has started.
        yield from (_Start([call], call) for call in self._calls if _is_always_set(call))

    def _classes(self, node: ast.AST) -> list[Value]:
        if not isinstance(path := evaluated(node), str):
            return values(node)
        return [each for origin in resolved(self._project, path) for each in bound(origin)] or [path]

    def are_protected(self, start: _Start) -> bool:
        return all(self._is_protected(cls, start.place) for cls in start.classes)

    def _is_protected(self, cls: Value, place: ast.AST | Module) -> bool:
        if isinstance(cls, ast.Call):  # `protect` gives the class back.
            given = given_to(cls) if cls in self._calls else None
            return given is not None and self.are_protected(_Start(values(given), cls))
        family = lineage(cls) if isinstance(cls, ast.ClassDef) else [cls]
        own = [each for each in family if isinstance(each, ast.ClassDef)]
        if not _is_a_worker(cls) or any(map(_goes_around_it, own)):
            return False
        if any(_GUARDS.fullmatch(str(each)) for each in family) or any(map(self._is_decorated, own)):
            return True
        words = {found[1] for each in family if (found := _RQS.fullmatch(str(each)))}
        words |= {"Worker"} if words & {*BELOW_WORKER} else set()
        # A spawned process imports the class, and nothing else.
        is_spawned = "SpawnWorker" in words
        homes = [*map(module_of, own)]
        if not is_spawned:
            homes.append(place if isinstance(place, Module) else module_of(place))
        nodes = [
            *protected_by(self._project, "rq", self._tasks, homes),
            *([] if is_spawned else self._beside(place)),
        ]
        protected = [value for node in nodes for each in values(node) for value in _class_of(each)]
        named = {found[1] for each in protected if (found := _RQS.fullmatch(str(each)))}
        return any(each in protected for each in own) or bool(
            not is_spawned and named & {*words, "BaseWorker"}
        )

    def _is_decorated(self, cls: ast.ClassDef) -> bool:
        return any(each in self._uses for each in cls.decorator_list)

    def _beside(self, place: ast.AST | Module) -> Iterator[ast.expr]:
        """What is protected in the block that starts the worker, or in one around it, before it works."""
        if isinstance(place, Module):
            return
        around = [*_ancestors(place)]
        for call in self._calls:
            statement = next(each for each in _ancestors(call) if isinstance(each, ast.stmt))
            blocks = (value for _, value in ast.iter_fields(parent(statement)) if isinstance(value, list))
            block = next(each for each in blocks if statement in each)
            earlier = (node for each in block[: block.index(statement)] for node in ast.walk(each))
            is_in_time = "work" not in map(last_word, earlier) and not _is_conditional(call, statement)
            if is_in_time and any(each in around for each in block) and (given := given_to(call)):
                yield given


def _is_always_set(value: Value) -> bool:
    statement = parent(value) if isinstance(value, ast.AST) else None
    return isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(parent(statement), ast.Module)


def _value_of(key: ast.AST) -> ast.expr | None:
    match key, parent(key):
        case ast.keyword(_, value), _:
            return value
        case _, ast.Dict(keys, items) if key in keys:
            return items[keys.index(key)]
        case _, ast.Subscript(ctx=ast.Store()) as item:
            return assigned(item)
    return assigned(key) if last_word(key).startswith("RQ_") else None  # Gunicorn has such a setting too.


def _ancestors(node: ast.AST) -> Iterator[ast.AST]:
    while not isinstance(node, ast.Module):
        yield node
        node = parent(node)


def _is_conditional(call: ast.Call, statement: ast.AST) -> bool:
    between = (each for each in _ancestors(call) if statement in _ancestors(each))
    return any(isinstance(each, ast.IfExp | ast.BoolOp | ast.Lambda) for each in between)


def _class_of(value: Value) -> list[Value]:
    """A worker stands for its class."""
    return values(value.func) if isinstance(value, ast.Call) else [value]


def _is_a_worker(cls: Value) -> bool:
    names = lineage(cls) if isinstance(cls, ast.ClassDef) else [cls]
    return any(isinstance(name, str) and (_RQS.fullmatch(name) or _GUARDS.fullmatch(name)) for name in names)


def _goes_around_it(worker: ast.ClassDef) -> bool:
    return replaces(worker, *_HOOKED) or "perform" in map(last_word, ast.walk(worker))


def _hides_a_failure(job: ast.ClassDef) -> bool:
    return any(map(hides_errors, filter(None, (method(job, name) for name in ("perform", "_execute")))))
