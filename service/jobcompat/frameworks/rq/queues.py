"""Which objects are RQ's queues and schedulers, under which names, and how they encode their jobs."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.app_settings import given_to
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.instances import annotated
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    is_read,
    last_word,
    lineage,
    values,
)
from jobcompat.extract.python.analysis.project import Module, enclosing, module_of, parent
from jobcompat.extract.python.analysis.reaching import own_class, owners_of, reaching
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.call_queues import ANY, queues_at
from jobcompat.frameworks.rq.serializers import PICKLE, encodings_of

PACKAGES = ("rq", "django_rq", "rq_scheduler", "flask_rq", "flask_rq2")
DEFAULT = "default"
QUEUES = ("Queue", "DjangoRQ", "get_queue", "get_queue_by_index", "RQ")
SCHEDULERS = ("Scheduler", "DjangoScheduler", "CronScheduler", "DjangoCronScheduler", "get_scheduler")
BELOW_WORKER = ("RoundRobinWorker", "RandomWorker", "HerokuWorker")
WORKER_CLASSES = ("BaseWorker", "Worker", "SimpleWorker", "SpawnWorker", *BELOW_WORKER)
WORKERS = (*WORKER_CLASSES, "WorkerPool")

Name = str | Unknown | None


class Queue(NamedTuple):
    """None is what the source does not show."""

    name: Name = None
    encoding: str | None = None
    is_scheduler: bool = False
    cls: ast.ClassDef | None = None  # The app's subclass.


def words_of(value: Value | None) -> list[str]:
    """`package.Name` for what is RQ's, and for what a class of the app's has from it."""
    names = lineage(value) if isinstance(value, ast.ClassDef) else [value]
    # The guard has subclasses of RQ's workers, under their names.
    parts = (name.removeprefix("jobcompat_guard.").split(".") for name in names if isinstance(name, str))
    return [f"{each[0]}.{each[-1]}" for each in parts if each[0] in PACKAGES]


def is_one_of(value: Value | None, *words: str) -> bool:
    return any(word.partition(".")[2] in words for word in words_of(value))


def extension_of(node: ast.AST) -> str | None:
    """The package of the Flask extension that it is."""
    made = (value.func for value in reaching(node) if isinstance(value, ast.Call))
    words = (word for function in made for value in values(function) for word in words_of(value))
    return next((word.partition(".")[0] for word in words if word.endswith(".RQ")), None)


def queues_of(node: ast.AST, seen: Seen = frozenset()) -> list[Queue]:
    """Empty where nothing shows that it is one of RQ's."""
    found = [_queues(value, seen | {node}) for value in reaching(node, seen)]
    known = [queue for each in found for queue in each]
    return list(dict.fromkeys(known if all(found) or not known else [*known, known[0]._replace(name=None)]))


def _queues(value: Value, seen: Seen) -> list[Queue]:
    match value:
        case "django_rq" | "django_rq.queues":
            return [Queue(DEFAULT)]
        case "rq.cron":
            return [Queue(is_scheduler=True)]
        case ast.Call(ast.Attribute(app, "get_queue" | "get_scheduler" as word)) if extension_of(app):
            return _made(value, f"flask_rq.{word}", seen)
        case ast.Attribute(app, "queue" | "queues" as word) if extension_of(app):
            return [Queue(DEFAULT if word == "queue" else None)]
        case ast.Call(function):
            return [queue for made in values(function) for queue in _made(value, made, seen)]
        case ast.arg() if own := own_class(value):
            return _typed(own.cls)
        case ast.arg(annotation=ast.expr() as hint):
            return _typed(annotated(hint))
        case ast.Attribute() if (value,) not in seen:
            return [queue for each in _attributes(value) for queue in _stated(each, seen | {(value,)})]
    return _typed(value)


def _attributes(node: ast.Attribute) -> Iterator[ast.AST]:
    """What is declared in the object's class. Of an object such as `current_app`, what any is given."""
    owners = [each for owner in owners_of(node.value) for each in lineage(owner.cls)]
    for other in module_of(node).project.mentions(node.attr):
        if isinstance(above := parent(other), ast.AnnAssign) and parent(above) in owners:
            yield above
        elif isinstance(other, ast.Attribute) and not owners and not is_read(other):
            yield from given_to(other)


def _stated(node: ast.AST, seen: Seen) -> list[Queue]:
    return _typed(annotated(node.annotation)) if isinstance(node, ast.AnnAssign) else queues_of(node, seen)


def _typed(cls: Value | None) -> list[Queue]:
    if not is_one_of(cls, *QUEUES, *SCHEDULERS):
        return []
    return [Queue(None, None, is_one_of(cls, *SCHEDULERS), cls if isinstance(cls, ast.ClassDef) else None)]


def _made(call: ast.Call, maker: Value, seen: Seen) -> list[Queue]:
    if not (typed := _typed(maker)):
        return []
    (kind,) = typed
    if is_one_of(maker, "get_queue_by_index") or (kind.cls and _has_its_own_arguments(kind.cls)):
        return typed
    if kind.is_scheduler and (queue := argument(call, "queue")):
        return [kind._replace(name=each.name) for each in queues_of(queue, seen) or typed]
    if is_one_of(maker, "RQ"):
        return [Queue(DEFAULT)]
    # django-rq has the serialiser in its settings.
    plain = PICKLE if "rq.Queue" in words_of(maker) else None
    encodings: list[str | None] = [*encodings_of(call)] or [plain]
    return [
        kind._replace(name=name, encoding=encoding)
        for stated in option(call, 0, "name", "queue_name")
        for name in (names_of(stated) if isinstance(stated, ast.AST) else [None if stated else DEFAULT])
        for encoding in encodings
    ]


def _has_its_own_arguments(cls: ast.ClassDef) -> bool:
    own = method(cls, "__init__")
    return own is not None and [each.arg for each in own.args.args[1:2]] not in ([], ["name"], ["queue_name"])


def names_of(node: ast.AST) -> list[Name]:
    """None is any queue, as where the data decides all of its name."""
    if isinstance(name := evaluated(node), str):
        return [name]
    found: list[Name] = []
    for value in reaching(node):
        name = evaluated(value)
        if isinstance(name, str) or (isinstance(name, Unknown) and _is_a_setting(value)):
            found.append(name)
        else:
            built = queues_at(value) if isinstance(value, ast.expr) and _builds_a_text(value) else [ANY]
            found += (None if each == ANY else each for each in built)
    return list(dict.fromkeys(found)) or [DEFAULT]


def _builds_a_text(node: ast.expr) -> bool:
    is_by_a_method = isinstance(node, ast.Call) and last_word(node.func) in ("format", "join")
    return is_by_a_method or isinstance(node, ast.JoinedStr | ast.BinOp)


def _is_a_setting(value: Value) -> bool:
    if not isinstance(value, ast.AST) or not next(enclosing(value), None):
        return True
    names = (part for part in ast.walk(value) if isinstance(part, ast.Name | ast.arg))
    return all(isinstance(each, str | Module) for name in names for each in values(name))
