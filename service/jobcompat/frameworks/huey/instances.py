"""Huey's instances, made by a call or by Django's settings: the queue, the store and the encoding of each."""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from jobcompat.extract.model import Unknown, one_of, queue_name
from jobcompat.extract.python.analysis.calls import argument, call_of, calls_of
from jobcompat.extract.python.analysis.classes import is_app, method, subclasses
from jobcompat.extract.python.analysis.constants import configured, evaluated, stand_in
from jobcompat.extract.python.analysis.containers import entries, keyword_entries, later_entries
from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    bound,
    is_read,
    last_word,
    member,
    outside,
    reads,
    references,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.objects import class_names, own_class, sources_of, traced
from jobcompat.extract.python.analysis.project import Function, Project, module_of, parent, placed
from jobcompat.extract.python.code_digests import digest
from jobcompat.extract.python.encodings import codec_digest, editing_hooks
from jobcompat.frameworks.addresses import in_options
from jobcompat.frameworks.constructions import constructions

_CLASS = re.compile(r"\b\w*Huey\b")
_ENCODING = ("serializer", "compression", "use_zlib")
_CODING = ("serialize_task", "deserialize_task", "create_storage", "get_storage")
_HANDLING = ("enqueue", "dequeue", "execute", "_execute")
_FILES = ("filename", "path")
_STORELESS = ("", "Memory", "BlackHole")


class Instance(NamedTuple):
    """None is for what the source does not show."""

    queue: str | Unknown | None
    store: str | None
    encoding: str
    cls: ast.ClassDef | None = None  # The app's subclass.
    is_in_utc: bool = True
    addresses: frozenset[str] = frozenset()

    @property
    def stand_ins(self) -> Iterator[str]:
        """The times of queued jobs have no zone, and a subclass may write or read jobs in its own way."""
        if not self.is_in_utc:
            yield "utc #False"
        if cls := self.cls:
            module_of(cls).project.footprint.defined.add(cls.name)
            for own in filter(None, (method(cls, word) for word in _CODING)):
                yield f"{own.name} #{digest(own, cls=cls)}"
            yield from editing_hooks(filter(None, (method(cls, word) for word in _HANDLING)))


def instances_of(node: ast.AST) -> list[Instance]:
    return traced(node, _made)


def _made(source: Value) -> list[Instance]:
    return _constructed(source, _kind_of(source), own_class(source)) if isinstance(source, ast.Call) else []


def _constructed(call: ast.Call, kind: str, cls: ast.ClassDef | None) -> list[Instance]:
    found = []
    for made in constructions(call, cls):
        for nodes, is_open in keyword_entries(made):
            stated = argument(made, 0, "name")
            queue = queue_name(evaluated(stated)) if stated else None if is_open or made.args else "huey"
            found.append(_instance(queue, kind, cls, nodes, is_open))
    return found


def _configured(options: Mapping[str, ast.expr], name: str | Unknown | None) -> list[Instance]:
    forms = ({**options, **each.nodes} for each in entries(options.get("connection")))
    return [instance for form in forms for instance in _of_options(form, name)]


def _of_options(options: Mapping[str, ast.expr], name: str | Unknown | None) -> list[Instance]:
    stated = options.get("huey_class") or options.get("backend_class")
    kind = str(stand_in(stated)) if stated else "RedisHuey"
    queue = queue_name(evaluated(options["name"])) if "name" in options else name
    path = configured(stated) if stated else None
    named = resolved(module_of(stated).project, path) if stated and isinstance(path, str) else []
    cls = next((each for each in named if isinstance(each, ast.ClassDef)), None)
    if not (cls and queue and method(cls, "__init__")):
        return [_instance(queue, _kind_of(cls) if cls else kind, cls, options)]
    # Django's integrations pass the name by position, and the other options by keyword.
    keywords = [ast.keyword(key, node) for key, node in options.items() if key != "name"]
    call = ast.Call(placed(ast.Name(cls.name), cls), [placed(ast.Constant(str(queue)), cls)], keywords)
    return _constructed(placed(call, cls), _kind_of(cls), cls)


def _kind_of(source: Value) -> str:
    return next((name for name in class_names(source) if name.startswith("huey.")), "")


def _instance(
    queue: str | Unknown | None,
    kind: str,
    cls: ast.ClassDef | None,
    options: Mapping[str, ast.expr],
    is_open: bool = False,
) -> Instance:
    stored = member(cls, "storage_class", module_of(cls).project) if cls else []
    if stored and isinstance(stored[-1], ast.AST) and (storage := assigned(stored[-1])):
        options = {"storage_class": storage, **options}
    is_in_utc = "utc" not in options or unless_overridden(options["utc"]) is not False
    store = _store(kind, options)
    has_a_server = store and options.keys().isdisjoint(_FILES) and not store.startswith(("Sqlite", "File"))
    # The `database` of SqlHuey is a whole URL.
    named = {"url" if key == "database" else key: node for key, node in options.items()}
    addresses = in_options(named, is_open) if has_a_server else ()
    return Instance(queue, store, _encoding(options), cls, is_in_utc, frozenset(addresses))


def _store(kind: str, options: Mapping[str, ast.expr]) -> str | None:
    """A priority queue in Redis is a sorted set, and no list. That results expire changes no queue."""
    kind = str(stand_in(options["storage_class"])) if "storage_class" in options else kind
    word = re.sub(r"Huey|Storage|Expire", "", kind.rpartition(".")[2])
    files = (str(unless_overridden(options[key])) for key in _FILES if key in options)
    return None if word in _STORELESS else " ".join([word, *files])


def _encoding(options: Mapping[str, ast.expr]) -> str:
    """Huey's own serialisers all pickle. A signed or a compressed pickle is not read as a plain one."""
    stated = [
        f"{word}={_spelled(node)}" for word, node in options.items() if word in _ENCODING and stand_in(node)
    ]
    return f"<pickle with {', '.join(sorted(stated))}>" if stated else "pickle"


def _spelled(node: ast.expr) -> str:
    own = [cls for source in sources_of(node) if (cls := own_class(source))]
    return f"own code #{codec_digest(node, *own)}" if own else str(stand_in(node))


class Instances:
    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def calls(self) -> list[ast.Call]:
        project = self._project
        words = sorted({word for module in project.modules for word in _CLASS.findall(module.text)})
        classes = [node for node in reads(project, *words) if outside(node).startswith("huey.")]
        own = (cls for word in words for cls in subclasses(project, word, lambda c: bool(_kind_of(c))))
        classes += (use for cls in own for use in references(cls))
        project.footprint.called.update(map(last_word, classes))
        return [call for node in classes for call in calls_of(node)]

    @cached_property
    def of_djhuey(self) -> list[Instance]:
        """The setting `HUEY` is an instance, or a dict of its options. Without it, the defaults hold."""
        found: list[Instance] = []
        if self._project.django_settings and not any(self._project.mentions("HUEY")):
            return _configured({}, self._database)
        for value in self._setting("HUEY"):
            forms = (
                []
                if isinstance(value, ast.Call) and outside(value.func) != "builtins.dict"
                else later_entries(value)
            )
            for nodes, is_open in forms:
                found += _configured(nodes, None if is_open else self._database)
            found += [] if forms else instances_of(value)
        return found

    @cached_property
    def _database(self) -> str | Unknown:
        """The name of Django's default database, which djhuey gives a queue that has none."""
        self._project.footprint.defined.add("DATABASES")
        forms = (form for value in self._setting("DATABASES") for form in later_entries(value))
        defaults = (each for form in forms for each in entries(form.nodes.get("default")))
        names = {
            queue_name(unless_overridden(each.nodes["NAME"])) for each in defaults if "NAME" in each.nodes
        }
        return one_of(names) if names else Unknown("the name of the default database")

    def of_django_huey(self, key: object) -> list[Instance]:
        """`DJANGO_HUEY` has the options of several, and says which is the default."""
        found: list[Instance] = []
        for nodes, _ in (form for value in self._setting("DJANGO_HUEY") for form in later_entries(value)):
            wanted = key or (evaluated(nodes["default"]) if "default" in nodes else None)
            for queues, _ in entries(nodes.get("queues")):
                if isinstance(wanted, str) and wanted in queues:
                    for form in entries(queues[wanted]):
                        found += _configured(form.nodes, wanted)
        return found

    def _setting(self, name: str) -> Iterator[ast.AST]:
        for module in self._project.django_settings:
            given = (each for origin in member(module, name, self._project) for each in bound(origin))
            yield from (each for each in given if isinstance(each, ast.AST))

    def encodings(self, instances: list[Instance]) -> set[str]:
        """A task whose instance was not found may have any. Code may also replace a serialiser later."""
        stores = (node for node in self._project.mentions("serializer") if isinstance(node, ast.Attribute))
        later = (assigned(node) for node in stores if not is_read(node) and is_app(node.value, "huey"))
        replaced = {_encoding({"serializer": node}) for node in later if node}
        instances = instances or [each for call in self.calls for each in _made(call)]
        return replaced or {each.encoding for each in instances} or {"pickle"}


def hooks_of(project: Project, word: str) -> list[Function]:
    """The app's functions that an instance's decorator of this name gets."""
    found: list[Value] = []
    for decorator in filter(None, map(call_of, reads(project, word))):
        call = call_of(decorator)
        found += values(call.args[0]) if call and call.args else [parent(decorator)]
    return [each for each in found if isinstance(each, Function)]
