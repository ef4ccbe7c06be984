"""Which objects are RQ's queues and schedulers, under which names, and how they encode their jobs."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.app_settings import AppSettings, given_to
from jobcompat.extract.python.analysis.calls import argument, calls_of
from jobcompat.extract.python.analysis.classes import method, subclasses
from jobcompat.extract.python.analysis.constants import constant, evaluated
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.instances import annotated
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    assigned,
    is_read,
    last_word,
    lineage,
    reads,
    references,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.project import Module, Project, enclosing, module_of, opened, parent
from jobcompat.extract.python.analysis.reaching import own_class, owners_of, reaching
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.code_digests import digest

PACKAGES = ("rq", "django_rq", "rq_scheduler", "flask_rq", "flask_rq2")
DEFAULT, PICKLE = "default", "pickle"
_QUEUES = ("Queue", "DjangoRQ", "get_queue", "get_queue_by_index", "RQ")
_SCHEDULERS = ("Scheduler", "DjangoScheduler", "CronScheduler", "DjangoCronScheduler", "get_scheduler")
_WORKERS = ("Worker", "SimpleWorker", "SpawnWorker", "HerokuWorker", "RoundRobinWorker", "WorkerPool")
_BUILT_IN = re.compile(r"(?:rq\.serializers\.)?(json|pickle|default)(?:serializer)?")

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
    parts = (name.split(".") for name in names if isinstance(name, str))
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
            return _made(value, f"flask_rq.{word}")
        case ast.Attribute(app, "queue" | "queues" as word) if extension_of(app):
            return [Queue(DEFAULT if word == "queue" else None)]
        case ast.Call(function):
            return [queue for made in values(function) for queue in _made(value, made)]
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
    if not is_one_of(cls, *_QUEUES, *_SCHEDULERS):
        return []
    return [Queue(None, None, is_one_of(cls, *_SCHEDULERS), cls if isinstance(cls, ast.ClassDef) else None)]


def _made(call: ast.Call, maker: Value) -> list[Queue]:
    if not (typed := _typed(maker)):
        return []
    (kind,) = typed
    if is_one_of(maker, "get_queue_by_index") or (kind.cls and _has_its_own_arguments(kind.cls)):
        return typed
    if kind.is_scheduler and (queue := argument(call, "queue")):
        return [kind._replace(name=each.name) for each in queues_of(queue) or typed]
    if is_one_of(maker, "RQ"):
        return [Queue(DEFAULT)]
    # django-rq has the serialiser in its settings.
    plain = PICKLE if "rq.Queue" in words_of(maker) else None
    return [
        kind._replace(name=name, encoding=encoding)
        for stated in option(call, 0, "name", "queue_name")
        for name in (names_of(stated) if isinstance(stated, ast.AST) else [None if stated else DEFAULT])
        for encoding in _encodings(call) or [plain]
    ]


def _has_its_own_arguments(cls: ast.ClassDef) -> bool:
    own = method(cls, "__init__")
    return own is not None and [each.arg for each in own.args.args[1:2]] not in ([], ["name"], ["queue_name"])


def names_of(node: ast.AST) -> list[Name]:
    """Only a setting has a stand-in. What a function works out may be any queue."""
    if isinstance(name := evaluated(node), str):
        return [name]
    found: list[Name] = []
    for value in reaching(node):
        name = evaluated(value)
        found.append(
            name if isinstance(name, str) or (isinstance(name, Unknown) and _is_a_setting(value)) else None
        )
    return list(dict.fromkeys(found)) or [DEFAULT]


def _is_a_setting(value: Value) -> bool:
    if not isinstance(value, ast.AST) or not next(enclosing(value), None):
        return True
    names = (part for part in ast.walk(value) if isinstance(part, ast.Name | ast.arg))
    return all(isinstance(each, str | Module) for name in names for each in values(name))


def _encodings(call: ast.Call) -> list[str]:
    stated = [node for node in option(call, "serializer") if isinstance(node, ast.AST)]
    for cls in (each for each in values(call.func) if isinstance(each, ast.ClassDef)):
        own = method(cls, "__init__")
        inner = ast.walk(own) if own and "serializer" not in opened(own).bindings else ()
        stated += (each.value for each in inner if isinstance(each, ast.keyword) and each.arg == "serializer")
    return [encoding for node in stated for encoding in _encodings_in(node)]


def _encodings_in(node: ast.AST) -> Iterator[str]:
    for value in reaching(node):
        named = value if isinstance(value, str) else constant(value)
        if isinstance(named, str) and (built_in := _BUILT_IN.fullmatch(named.lower())):
            yield "json" if built_in[1] == "json" else PICKLE
            continue
        found = resolved(module_of(node).project, named) if isinstance(named, str) else [value]
        classes = [owner.cls for each in found if isinstance(each, ast.AST) for owner in owners_of(each)]
        for cls in classes:
            code = list(filter(None, (method(cls, name) for name in ("dumps", "loads"))))
            pickles = any("pickle" in ast.unparse(each).lower() for each in code or [cls])
            yield f"<{'pickle' if pickles else 'code'} #{digest(*code or cls.bases, cls=cls)}>"
        if not classes:
            yield f"<{named}>" if isinstance(named, str) else str(evaluated(value))


class Queues:
    """What the app says of its queues and workers as a whole."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def _calls(self, words: tuple[str, ...]) -> list[ast.Call]:
        uses = [node for node in reads(self._project, *words) if is_one_of(values(node)[0], *words)]
        for word in words:
            own = subclasses(self._project, word, lambda cls: is_one_of(cls, *words))
            uses += (use for cls in own for use in references(cls))
        return [call for use in dict.fromkeys(uses) for call in calls_of(use)]

    @cached_property
    def made(self) -> list[Queue]:
        return [queue for call in self._calls(_QUEUES) for queue in queues_of(call)]

    @cached_property
    def _in_settings(self) -> list[Queue]:
        found = []
        for stated in AppSettings(self._project).stated("RQ_QUEUES"):
            table = assigned(stated) if isinstance(stated, ast.Name) and not is_read(stated) else stated
            pairs = [each for form in entries(table) for each in form.nodes.items()]
            for use in map(parent, references(stated) if table is not stated else ()):
                if isinstance(use, ast.Subscript):
                    pairs += (
                        (constant(use.slice), each) for each in given_to(use) if isinstance(each, ast.expr)
                    )
            for name, options in dict.fromkeys(pairs):
                nodes = (form.nodes["SERIALIZER"] for form in entries(options) if "SERIALIZER" in form.nodes)
                encodings = [each for node in nodes for each in _encodings_in(node)] or [PICKLE]
                found += (Queue(name if isinstance(name, str) else None, each) for each in encodings)
            found += (
                Queue(name, PICKLE)
                for each in listed(table or stated)
                if isinstance(name := constant(each), str)
            )
        return found

    @cached_property
    def _workers(self) -> list[ast.Call]:
        return self._calls(_WORKERS)

    @cached_property
    def declared(self) -> set[str | Unknown]:
        """Those that the workers in the source list, or else those of the settings."""
        lists = filter(None, (argument(call, 0, "queues") for call in self._workers))
        items = [item for each in lists for item in listed(_mapped(each))]
        names = [name for item in items for name in [each.name for each in queues_of(item)] or names_of(item)]
        return {name for name in names if name} or {queue.name for queue in self._in_settings if queue.name}

    def encodings(self, queue: Queue) -> set[str]:
        if queue.encoding:
            return {queue.encoding}
        known = [each for each in (*self._in_settings, *self.made) if each.encoding]
        alike = [each for each in known if each.name == queue.name] if queue.name else []
        return {str(each.encoding) for each in alike or known} or {PICKLE}

    @cached_property
    def accepted(self) -> set[str]:
        """Empty unless a worker in the source is given a serialiser. A command line may give it any."""
        stated = list(map(_encodings, self._workers))
        return {encoding for each in stated for encoding in each or [PICKLE]} if any(stated) else set()


def _mapped(node: ast.expr) -> ast.expr:
    """The names in `list(map(Queue, names))`."""
    match node:
        case ast.Call(function, [*_, names]) if last_word(function) in ("map", "list"):
            return _mapped(names)
    return node
