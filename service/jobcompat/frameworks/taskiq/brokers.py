"""Taskiq's brokers: which queues each reads, and how it encodes and stores jobs."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

from jobcompat.extract.model import Unknown, queue_name
from jobcompat.extract.python.analysis.app_settings import AppSettings, given_to
from jobcompat.extract.python.analysis.calls import argument, at_each_call
from jobcompat.extract.python.analysis.classes import method, own_classes, subclasses
from jobcompat.extract.python.analysis.constants import evaluated, stand_in
from jobcompat.extract.python.analysis.containers import entries, possible
from jobcompat.extract.python.analysis.deployments import is_deployed
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import Value, assigned, is_read, last_word, only
from jobcompat.extract.python.analysis.objects import class_names, own_class, traced
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent, placed
from jobcompat.extract.python.code_digests import digest
from jobcompat.extract.python.encodings import codec_digest, editing_hooks
from jobcompat.frameworks.addresses import of_call
from jobcompat.frameworks.constructions import constructions

_BROKER = re.compile(r"taskiq\w*\.(\w+\.)*(\w*Broker|async_shared_broker)")
_SHARED = ("async_shared_broker", "AsyncSharedBroker")
# These say nothing of where production's jobs wait.
_STORELESS = ("InMemoryBroker", "AsyncBroker", *_SHARED)
_QUEUE_KEYWORDS = ("queue_name", "subject", "kafka_topic", "channel_name", "sqs_queue_url")
_DEFAULT_QUEUES = {"taskiq_nats": "taskiq_tasks", "taskiq_aio_kafka": "taskiq_topic"}
_GROUP_KEYWORDS = ("consumer_group_name", "stream_name", "durable", "table_name")
# Where the classes of taskiq-redis take `queue_name`, and then `consumer_group_name`.
_POSITIONS = {
    **dict.fromkeys(("ListQueueBroker", "PubSubBroker"), (3,)),
    **dict.fromkeys(("ListQueueSentinelBroker", "PubSubSentinelBroker"), (4,)),
    **dict.fromkeys(("RedisStreamBroker", "RedisStreamClusterBroker"), (1, 3)),
    "ListQueueClusterBroker": (1,),
    "RedisStreamSentinelBroker": (3, 4),
}
_ADDING = ("with_middlewares", "add_middlewares")
_ENCODINGS = {
    **dict.fromkeys(("JSONSerializer", "ORJSONSerializer", "JSONFormatter"), "json"),
    "MSGPackSerializer": "msgpack",
    "CBORSerializer": "cbor",
    "PickleSerializer": "pickle",
}


class Broker(NamedTuple):
    """`source` makes it. Jobs go to the first of its `queues`. `store` is None where it keeps none."""

    source: Value
    kind: str
    queues: tuple[str | Unknown, ...] = ()
    store: str | None = None
    addresses: frozenset[str] = frozenset()


def brokers_of(node: ast.AST) -> list[Broker]:
    """Those that the expression may be."""
    return traced(node, _broker)


def _broker(source: Value) -> list[Broker]:
    if not (name := next(filter(_BROKER.fullmatch, class_names(source)), None)):
        return []
    kind, cls = name.rpartition(".")[2], own_class(source)
    own_way = [each for word in ("kick", "listen") if cls and (each := method(cls, word))]
    if not isinstance(source, ast.Call) or (kind in _STORELESS and not own_way):
        return [Broker(source, kind)]
    found = []
    for made in constructions(source, cls):
        nodes = _options(source, made, kind)
        options = {
            word: evaluated(nodes[word]) for word in (*_QUEUE_KEYWORDS, *_GROUP_KEYWORDS) if word in nodes
        }
        queues = [queue_name(options[word]) for word in _QUEUE_KEYWORDS if options.get(word)][:1]
        queues = queues or _queues_in(nodes.get("task_queues"))
        queues = queues or [_DEFAULT_QUEUES.get(name.partition(".")[0], "taskiq")]
        queues += (stream for stream, _ in possible(entries(nodes.get("additional_streams"))))
        groups = (
            f"{word}={options[word]}" for word in _GROUP_KEYWORDS if options.get(word, "taskiq") != "taskiq"
        )
        # Sentinel is only another way to find the same server.
        store = [kind.replace("Sentinel", ""), *groups, *([digest(*own_way, cls=cls)] if own_way else [])]
        addresses = of_call(made, *(("sentinels", "master_name") if "Sentinel" in kind else ("url",)))
        found.append(Broker(source, kind, tuple(queues), " ".join(store), frozenset(addresses)))
    return list(dict.fromkeys(found))


def _options(call: ast.Call, made: ast.Call, kind: str) -> dict[str, ast.expr]:
    """The library's class gets `made`. A subclass may keep a keyword of `call`, and set it itself."""
    places = zip(("queue_name", "consumer_group_name"), _POSITIONS.get(kind, ()), strict=False)
    given = {word: node for word, place in places if (node := argument(made, place))}
    return {each.arg: each.value for each in (*call.keywords, *made.keywords) if each.arg} | given


def _queues_in(*holders: ast.AST | None) -> list[str | Unknown]:
    """The names of RabbitMQ's `Queue` objects, and then the routing keys that lead to them too."""
    made = [only(item) or item for holder in holders if holder for item in listed(holder)]
    names = [argument(each, "name") if isinstance(each, ast.Call) else each for each in made]
    names += filter(None, (argument(each, "routing_key") for each in made if isinstance(each, ast.Call)))
    return [queue_name(evaluated(name)) if name else "taskiq" for name in names]


class Brokers:
    """What the app does with its brokers once it has made them."""

    def __init__(self, project: Project) -> None:
        self._project, self._settings = project, AppSettings(project)
        project.footprint.called.update(
            ["with_serializer", "with_formatter", "with_queues", "default_broker"]
        )

    def behind(self, owner: ast.AST | None) -> list[Broker]:
        """Those that carry the jobs of this one's tasks."""
        found = brokers_of(owner) if owner else []
        if not any(isinstance(each.source, ast.Call) for each in found) and len(self.made) == 1:
            # One that is only annotated, or that the settings describe, can be no other.
            return self.made
        return [self._with_later_queues(each) for each in found if each.store] or found

    def of_shared_tasks(self) -> list[Broker]:
        given = (argument(call, 0, "new_broker") for call in self._settings.calls("default_broker"))
        return [broker for node in given if node for broker in self.behind(node)]

    @cached_property
    def made(self) -> list[Broker]:
        """Those that keep jobs. One in a factory counts once for each call of that."""
        found: list[Broker] = []
        for call in self.calls:
            factory = next(enclosing(call), None)
            each = at_each_call(factory, partial(_at_a_call, call)) if isinstance(factory, Function) else []
            found += chain(*each or [_broker(call)])
        return [self._with_later_queues(broker) for broker in dict.fromkeys(found) if broker.store]

    @cached_property
    def calls(self) -> list[ast.Call]:
        texts = (module.text for module in self._project.modules if "Broker" in module.text)
        words = sorted({word for text in texts for word in re.findall(r"\b\w*Broker\b", text)})
        own = (
            cls.name for word in words for cls in subclasses(self._project, word, lambda c: bool(_broker(c)))
        )
        calls = [call for call in dict.fromkeys(self._settings.calls(*words, *own)) if _broker(call)]
        self._project.footprint.called.update(last_word(call.func) for call in calls)
        return calls

    def _with_later_queues(self, broker: Broker) -> Broker:
        for call in self._calls_on([broker], "with_queues"):
            broker = broker._replace(queues=tuple(_queues_in(*call.args)) or broker.queues)
        added = (each for call in self._calls_on([broker], "with_queue") for each in _queues_in(*call.args))
        return broker._replace(queues=(*broker.queues, *added))

    def encodings(self, brokers: list[Broker]) -> set[str]:
        """A formatter takes the serialiser's place."""
        for word in ("formatter", "serializer"):
            given = [argument(call, 0, word) for call in self._calls_on(brokers, f"with_{word}")]
            stores = (each for each in self._project.mentions(word) if isinstance(each, ast.Attribute))
            owned = (each for each in stores if not is_read(each) and brokers_of(each.value))
            given += (assigned(each) for each in owned if _may_be(each.value, brokers))
            if names := {name for node in given if node for name in encodings_of(node)}:
                return names
        return {"json"}

    def has_middleware(self, brokers: list[Broker], name: str) -> bool:
        """Whether they are given the library's class of that name, or a subclass."""
        calls = (call for word in _ADDING for call in self._calls_on(brokers, word) if is_deployed(call))
        given = [placed(ast.Tuple(call.args), call) for call in calls]
        lists = (each for each in self._settings.mentions("middlewares") if isinstance(each, ast.Attribute))
        later = [value for each in lists if _may_be(each.value, brokers) for value in given_to(each)]
        items = (item for each in (*given, *later) for item in self._settings.within(each))
        if has_it := any(cls.endswith(f".{name}") for item in items for cls in traced(item, class_names)):
            self._project.footprint.called.add(name)
        return has_it

    def _calls_on(self, brokers: list[Broker], word: str) -> Iterator[ast.Call]:
        for call in self._settings.calls(word):
            if isinstance(call.func, ast.Attribute) and _may_be(call.func.value, brokers):
                yield call

    @cached_property
    def middleware(self) -> tuple[str, ...]:
        return editing_hooks(middleware_hooks(self._project))


def middleware_hooks(project: Project) -> list[Function]:
    """The app's own, which get each job as it is sent or before it is run."""
    hooks = (each for word in ("pre_send", "pre_execute") for each in project.definitions(word))
    return [
        hook
        for hook in hooks
        if isinstance(cls := parent(hook), ast.ClassDef)
        and any(name.startswith("taskiq") for name in class_names(cls))
    ]


def _at_a_call(making: ast.Call, _: ast.Call) -> list[Broker]:
    return _broker(making)


def is_shared(brokers: list[Broker]) -> bool:
    return any(broker.kind in _SHARED for broker in brokers)


def _may_be(node: ast.AST, brokers: list[Broker]) -> bool:
    these, those = (
        {b.source for b in each if isinstance(b.source, ast.Call)} for each in (brokers_of(node), brokers)
    )
    return not these or not those or not these.isdisjoint(those)


def encodings_of(serializer: ast.AST) -> set[str]:
    return set(traced(serializer, _encoding))


def _encoding(source: Value) -> list[str]:
    cls = own_class(source)
    known = [
        _ENCODINGS[word] for name in class_names(source) if (word := name.rpartition(".")[2]) in _ENCODINGS
    ]
    if cls and not (known and not any(isinstance(n, Function) for c in own_classes(cls) for n in c.body)):
        return [f"<own code #{codec_digest(cls)}>"]
    if any(name.endswith(".ProxyFormatter") for name in class_names(source)):
        return []
    return known[:1] or [str(stand_in(source))]
