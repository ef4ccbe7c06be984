"""The queue that Celery's configuration gives a task."""

import ast
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from jobcompat.extract.model import Unknown, one_of
from jobcompat.extract.python.analysis.calls import argument, results
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import configured, evaluated
from jobcompat.extract.python.analysis.containers import entries, possible
from jobcompat.extract.python.analysis.names import only, values
from jobcompat.extract.python.analysis.project import Function
from jobcompat.extract.python.gaps import may_be_unset
from jobcompat.frameworks.celery.configuration import Configuration
from jobcompat.frameworks.celery.queues import Declared, declared_queues, gaps_in_queues, name_of
from jobcompat.frameworks.celery.tables import Table, Tables, Unread, fits
from jobcompat.values import MISSING, Json


class Routes:
    """The app's configuration, wherever it is written. Where files differ, a queue stands for them all."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        stated = list(configuration.values_of("task_default_queue"))
        self.defaults = {*map(name_of, stated), *(["celery"] if may_be_unset(stated) else [])}
        self._tables = Tables(configuration, "task_routes")
        routers = (Unread([router]) for router in self._tables.own_code if not _names_its_queues(router))
        self._unread = [(each, each.fingerprint) for each in (*self._tables.unread, *routers)]

    def queue(self, id: str) -> str | Unknown:
        routes = list(filter(None, (_route_in(table, str(id)) for table in self._tables.read)))
        routed = {queue for route in routes for queue in self._routed(route) if queue}
        return one_of(routed | self.defaults if not routed or may_be_unset(routes) else routed)

    def stand_ins(self, id: str) -> Iterator[str]:
        return (f"task_routes #{code}" for each, code in self._unread if each.concerns(id))

    def of_routers(self, id: str) -> set[str | Unknown]:
        """The queues that a router function names, if it has a text that the id starts or ends with.

        Any other id gets what the router returns last, under no condition.
        """
        queues: set[str | Unknown] = set()
        for router in self._tables.own_code:
            nodes = list(ast.walk(router))
            texts = (
                node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
            )
            if any(len(text) > 3 and (str(id).startswith(text) or str(id).endswith(text)) for text in texts):
                queues.update(each for node in nodes if isinstance(node, ast.Dict) for each in _named(node))
            else:
                queues.update(_fallbacks(router))
        return {queue for queue in queues if isinstance(queue, str)}

    def declares(self, queue: str | Unknown | None) -> bool:
        return isinstance(queue, str) and any(each.name == queue for each in self.declared)

    @property
    def read(self) -> set[str | Unknown]:
        """A worker reads the declared queues, and the default one only where there are none."""
        names = {queue.name for queue in self.declared}
        is_whole = bool(names) and all(isinstance(name, str) for name in names)
        sure = {name for name in names if name not in self.gaps}
        return sure if is_whole else sure | {one_of(self.defaults)}

    @cached_property
    def gaps(self) -> dict[str, set[str]]:
        return gaps_in_queues(self._configuration, self.defaults)

    def _routed(self, route: ast.AST) -> Iterator[str | Unknown | None]:
        forms = entries(route)
        if any(form.is_open and not form.nodes for form in forms):
            yield name_of(route)
        for options, _ in forms:
            if "queue" in options:
                yield name_of(options["queue"])
            elif "routing_key" in options:
                exchange = name_of(options["exchange"]) if "exchange" in options else None
                yield self.bound(evaluated(options["routing_key"]), exchange)

    def bound(self, key: Json, exchange: Json) -> str | Unknown | None:
        """The queue of a routing key. Celery ignores one that has no exchange, if the default is direct."""
        if not key or (not exchange and self._is_direct):
            return None
        queues = [queue for queue in self.declared if isinstance(key, str) and queue.takes(key)]
        if isinstance(exchange, str):
            queues = [queue for queue in queues if not queue.exchange or name_of(queue.exchange) == exchange]
        return one_of({queue.name for queue in queues}) if queues else Unknown(f"routing key {key}")

    def reached_by(self, key: str | Unknown, exchange: Json) -> set[str | Unknown]:
        """The queues for a call's routing key, in which `*` is what the data decides."""
        pattern = key.spelling if isinstance(key, Unknown) else key
        declared = (each.routing_key for each in self.declared if each.routing_key)
        keys = [each for each in declared if fnmatchcase(each, pattern)] if "*" in pattern else []
        return set(filter(None, (self.bound(each, exchange) for each in keys or [pattern])))

    @cached_property
    def _is_direct(self) -> bool:
        kinds: list[ast.AST | None] = [*self._configuration.values_of("task_default_exchange_type")]
        for queue in self.declared:
            is_default = queue.name in self.defaults
            if is_default and queue.exchange and isinstance(made := only(queue.exchange), ast.Call):
                kinds.append(argument(made, 1, "type"))
        return all(configured(kind) == "direct" for kind in kinds if kind)

    @cached_property
    def declared(self) -> list[Declared]:
        return declared_queues(self._configuration)


def _route_in(table: Table, id: str) -> ast.AST | None:
    exact = (route for name, route in table if name == id)
    patterns = (route for name, route in table if fits(name, id))
    return next(exact, None) or next(patterns, None)


def _functions(router: Function | ast.ClassDef) -> list[Function]:
    if isinstance(router, ast.ClassDef):
        return list(filter(None, [method(router, "route_for_task"), method(router, "__call__")]))
    return [router]


def _fallbacks(router: Function | ast.ClassDef) -> Iterator[str | Unknown]:
    for statement in (statement for function in _functions(router) for statement in function.body):
        if isinstance(statement, ast.Return) and statement.value:
            yield from (name for name in map(configured, values(statement.value)) if isinstance(name, str))
            yield from _named(statement.value)


def _named(route: ast.AST) -> Iterator[str | Unknown]:
    queues = (node for key, node in possible(entries(route)) if key == "queue")
    return map(name_of, queues)


def _names_its_queues(router: Function | ast.ClassDef) -> bool:
    """Whether `of_routers` can see each."""
    answers = (each for function in _functions(router) for each in results(function) if each)
    return all(
        configured(each) is not MISSING
        or not (any(form.is_open for form in entries(each)) or Unknown in map(type, _named(each)))
        for each in answers
    )
