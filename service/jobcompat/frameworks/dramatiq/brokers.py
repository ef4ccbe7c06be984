"""Where an app keeps Dramatiq's messages. In another place, every queue is another one."""

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument, calls_of
from jobcompat.extract.python.analysis.classes import is_app, subclasses
from jobcompat.extract.python.analysis.constants import constant, stand_in
from jobcompat.extract.python.analysis.containers import Entries, entries, keyword_entries
from jobcompat.extract.python.analysis.deployments import is_deployed
from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.extract.python.analysis.names import Value, last_word, reads, references
from jobcompat.extract.python.analysis.objects import class_names, own_class, traced
from jobcompat.extract.python.analysis.project import Project, module_of, parent
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.encodings import stored_in
from jobcompat.frameworks.addresses import (
    LOCAL,
    UNSTATED,
    are_fixed,
    in_options,
    stand_ins_at,
    stand_ins_for_variables,
)
from jobcompat.frameworks.constructions import constructions
from jobcompat.frameworks.homes import Home

_KINDS = ("RedisBroker", "RabbitmqBroker")
_ADDRESSING = ("url", "host", "port", "db", "client", "connection_pool", "parameters", "virtual_host")


class Store(NamedTuple):
    """That of one broker, or of any of several. `variables` spell the addresses that are not stated."""

    kinds: frozenset[str] = frozenset()
    namespaces: frozenset[str] = frozenset()
    addresses: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()
    # RabbitMQ refuses another `max_priority` for a queue that it has.
    priorities: frozenset[str] = frozenset()
    fixed: frozenset[str] = frozenset()  # The addresses in which the environment has no say.
    of_the_environment: frozenset[str] = frozenset()

    @property
    def stand_ins(self) -> tuple[str, ...]:
        return (
            *sorted(f"namespace #{name}" for name in self.namespaces - {"dramatiq"}),
            *sorted(f"max_priority #{each}" for each in self.priorities - {"None", "0"}),
            *stored_in("the kind of broker", self.kinds),
            *stand_ins_at("the broker", self.addresses, self.addresses <= self.fixed),
            *sorted(self.of_the_environment),
        )

    @property
    def home(self) -> Home:
        return Home(self.addresses, self.variables)


class Stores:
    def __init__(self, project: Project) -> None:
        self._project, self._settings = project, AppSettings(project)

    def of(self, actor: ast.stmt, given: Iterable[Value]) -> Store:
        """`given` is its option `broker`. Without one, it gets the global broker as it is declared."""
        stated = [each for each in given if constant(each) is not None and not _is_the_global(each)]
        if stated:
            return self._traced(stated)
        own = (call for call in self._setters if module_of(call) is module_of(actor))
        earlier = (call for call in own if call.lineno < actor.lineno)
        last = max(earlier, key=lambda call: call.lineno, default=None)
        return self._set_by([last]) if last and isinstance(parent(parent(last)), ast.Module) else self._global

    def others(self, own: Store) -> Iterator[str]:
        """A stand-in for each other broker on which code sends or runs messages, which may be any actor's."""
        for store in self._in_direct_use:
            if not set(store.stand_ins) <= set(own.stand_ins):
                yield f"another broker #{digest_of(store.stand_ins)}"

    @cached_property
    def _in_direct_use(self) -> list[Store]:
        uses = [
            getattr(call.func, "value", None) for call in self._settings.calls("enqueue", "declare_actor")
        ]
        uses += (argument(call, 0, "broker") for call in self._settings.calls("Worker"))
        brokers = (node for node in uses if node and is_app(node, "broker"))
        return [store for node in brokers for store in traced(node, _of_source)]

    @cached_property
    def _setters(self) -> list[ast.Call]:
        return list(filter(is_deployed, self._settings.calls("set_broker")))

    def _set_by(self, calls: list[ast.Call]) -> Store:
        return self._traced([argument(call, 0, "broker") or call for call in calls])

    @cached_property
    def _global(self) -> Store:
        return _any_of([self._set_by(self._setters), *self._of_django]) if self._setters else self._all

    def _traced(self, given: Iterable[Value]) -> Store:
        found = (
            traced(each, self._read) if isinstance(each, ast.AST) else self._read(each) for each in given
        )
        return _any_of(store for stores in found for store in stores or [self._all])

    def _read(self, source: Value) -> list[Store]:
        """One that cannot be found may be any that the app makes."""
        if any(name.endswith("StubBroker") for name in class_names(source)):
            return [Store()]
        if isinstance(source, ast.Call) and not is_deployed(source):
            return [Store()]
        return _of_source(source) or [self._all, Store(variables=frozenset([str(stand_in(source))]))]

    @cached_property
    def _all(self) -> Store:
        found = list(self._of_django)
        for kind in _KINDS:
            own = (use for cls in subclasses(self._project, kind, lambda _: True) for use in references(cls))
            calls = (call for node in (*reads(self._project, kind), *own) for call in calls_of(node))
            found += (store for call in filter(is_deployed, calls) for store in _made(call, kind))
        return _any_of(found)

    @cached_property
    def _of_django(self) -> list[Store]:
        found: list[Store] = []
        for stated, _ in (form for node in self._settings.named("DRAMATIQ_BROKER") for form in entries(node)):
            kinds = [
                kind for kind in _KINDS if "BROKER" in stated and kind in str(stand_in(stated["BROKER"]))
            ]
            found += (_store(kinds, options) for options in entries(stated.get("OPTIONS")))
        return found


def _of_source(source: Value) -> list[Store]:
    kind = next((kind for kind in _KINDS for name in class_names(source) if name.endswith(kind)), None)
    return _made(source, kind) if kind and isinstance(source, ast.Call) else []


def _made(call: ast.Call, kind: str) -> list[Store]:
    """A subclass may keep an option, and use it in a way of its own."""
    made = chain([call], constructions(call, own_class(call)))
    return [_store([kind], options) for each in made for options in keyword_entries(each)]


def _store(kinds: list[str], options: Entries) -> Store:
    namespaces = (str(stand_in(node)) for word, node in options.nodes.items() if word == "namespace")
    addresses = in_options(*options) - {UNSTATED, LOCAL}
    addressing = [node for word, node in options.nodes.items() if word in _ADDRESSING]
    priority = options.nodes.get("max_priority")
    return Store(
        frozenset(kinds),
        frozenset(namespaces),
        frozenset(addresses),
        frozenset(() if addresses else (str(stand_in(node)) for node in addressing)),
        frozenset([str(unless_overridden(priority))] if priority else ()),
        frozenset(addresses if are_fixed(addressing) else ()),
        frozenset(stand_ins_for_variables(addressing)),
    )


def _any_of(stores: Iterable[Store]) -> Store:
    return Store(*(frozenset().union(*part) for part in zip(*stores, strict=True)))


def _is_the_global(broker: Value) -> bool:
    return isinstance(broker, ast.Call) and last_word(broker.func) == "get_broker"
