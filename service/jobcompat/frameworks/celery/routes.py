"""The queue that Celery's configuration gives a task."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property

from jobcompat.extract.model import Unknown, one_of
from jobcompat.extract.python.analysis.calls import argument, call_of
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import configured, evaluated
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import (
    COLLECTIONS,
    Value,
    assigned,
    only,
    outside,
    resolved,
    values,
)
from jobcompat.extract.python.analysis.objects import sources_of
from jobcompat.extract.python.analysis.project import parent
from jobcompat.frameworks.celery.configuration import Configuration
from jobcompat.frameworks.celery.queues import Declared, declared_queues, name_of
from jobcompat.values import Json

_Route = tuple[str | re.Pattern[str], ast.AST]


class Routes:
    """The app's configuration, wherever it is written. Where files differ, a queue stands for them all."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration, self._project = configuration, configuration.project

    def queue(self, id: str) -> str | Unknown:
        routed = {queue for table in self._tables if (queue := self._routed(str(id), table))}
        return one_of(routed or self._defaults or {"celery"})

    def of_routers(self, id: str) -> set[str | Unknown]:
        """The queues that a router function names, if it has a text that the id starts or ends with.

        Any other id gets what the router returns last, under no condition.
        """
        queues: set[str | Unknown] = set()
        for router in self._routers:
            nodes = list(ast.walk(router))
            texts = (
                node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
            )
            if any(len(text) > 3 and (str(id).startswith(text) or str(id).endswith(text)) for text in texts):
                routes = (entries(node)[-1].nodes for node in nodes if isinstance(node, ast.Dict))
                queues.update(name_of(route["queue"]) for route in routes if "queue" in route)
            else:
                queues.update(_fallbacks(router))
        return {queue for queue in queues if isinstance(queue, str)}

    @cached_property
    def _routers(self) -> list[ast.AST]:
        """Functions and classes, given as they are or by their paths."""
        found: list[Value] = []
        for item in (
            item for node in self._stated("task_routes") for item in self._configuration.within(node)
        ):
            path = configured(item)
            found += (
                resolved(self._project, path)
                if isinstance(path, str)
                else values(getattr(item, "func", item))
            )
        return [each for each in found if isinstance(each, ast.FunctionDef | ast.ClassDef)]

    def declares(self, queue: str | Unknown | None) -> bool:
        return isinstance(queue, str) and any(each.name == queue for each in self._declared)

    @property
    def read(self) -> set[str | Unknown]:
        """A worker reads the declared queues, and the default one only where there are none."""
        names = {queue.name for queue in self._declared}
        is_whole = bool(names) and all(isinstance(name, str) for name in names)
        return names if is_whole else names | (self._defaults or {"celery"})

    def _routed(self, id: str, table: list[_Route]) -> str | Unknown | None:
        exact = (route for name, route in table if name == id)
        patterns = (route for name, route in table if _fits(name, id))
        if (route := next(exact, None) or next(patterns, None)) is None:
            return None
        options = entries(route)[-1].nodes
        if not options and not any(isinstance(value, ast.Dict) for value in values(route)):
            return name_of(route)
        if "queue" in options:
            return name_of(options["queue"])
        if "routing_key" not in options:
            return None
        exchange = name_of(options["exchange"]) if "exchange" in options else None
        return self.bound(evaluated(options["routing_key"]), exchange)

    def bound(self, key: Json, exchange: Json) -> str | Unknown | None:
        """The queue of a routing key. Celery ignores one that has no exchange, if the default is direct."""
        if not key or (not exchange and self._is_direct):
            return None
        queues = [queue for queue in self._declared if isinstance(key, str) and queue.takes(key)]
        if isinstance(exchange, str):
            queues = [queue for queue in queues if not queue.exchange or name_of(queue.exchange) == exchange]
        return one_of({queue.name for queue in queues}) if queues else Unknown(f"routing key {key}")

    @cached_property
    def _is_direct(self) -> bool:
        kinds: list[ast.AST | None] = [*self._stated("task_default_exchange_type")]
        for queue in self._declared:
            is_default = queue.name in (self._defaults or {"celery"})
            if is_default and queue.exchange and isinstance(made := only(queue.exchange), ast.Call):
                kinds.append(argument(made, 1, "type"))
        return all(configured(kind) == "direct" for kind in kinds if kind)

    @cached_property
    def _declared(self) -> list[Declared]:
        return declared_queues(self._configuration)

    @cached_property
    def _defaults(self) -> set[str | Unknown]:
        return {name_of(node) for node in self._stated("task_default_queue")}

    @cached_property
    def _tables(self) -> list[list[_Route]]:
        stated = [list(_routes(each)) for node in self._stated("task_routes") for each in _choices(node)]
        return [*stated, *(list(_added_to(node)) for node in self._mentions("task_routes"))]

    def _mentions(self, setting: str) -> Iterator[ast.AST]:
        for name in setting, *self._configuration.other_names(setting):
            yield from self._project.mentions(name)

    def _stated(self, setting: str) -> Iterator[ast.expr]:
        for node in self._mentions(setting):
            above = parent(node)
            if isinstance(node, ast.keyword):
                yield node.value
            elif isinstance(above, ast.Dict):
                yield from (value for key, value in zip(above.keys, above.values, strict=True) if key is node)
            else:
                target = above if isinstance(above, ast.Subscript) else node
                if isinstance(getattr(target, "ctx", None), ast.Store) and (value := assigned(target)):
                    yield value


def _fallbacks(router: ast.AST) -> Iterator[str | Unknown]:
    if isinstance(router, ast.ClassDef):
        functions: list[ast.AST | None] = [method(router, "route_for_task"), method(router, "__call__")]
    else:
        functions = [router]
    for statement in (statement for function in functions for statement in getattr(function, "body", ())):
        if isinstance(statement, ast.Return) and statement.value:
            if isinstance(name := configured(statement.value), str):
                yield name
            elif queue := entries(statement.value)[-1].nodes.get("queue"):
                yield name_of(queue)


def _choices(table: ast.expr) -> list[ast.AST]:
    """The tables that it may be. It stands for the last itself, with what is added to its variable."""
    last = values(table)[-1]
    return [table, *(each for each in sources_of(table) if isinstance(each, ast.AST) and each is not last)]


def _routes(node: ast.AST, depth: int = 0) -> Iterator[_Route]:
    """A dict, a list of pairs, or a sequence of either."""
    if depth > 3:
        return
    for value in values(node):
        if isinstance(value, COLLECTIONS):
            if len(value.elts) == 2 and (pattern := _pattern(value.elts[0])):
                yield pattern, value.elts[1]
            else:
                yield from (route for item in value.elts for route in _routes(item, depth + 1))
        elif isinstance(value, ast.AST):
            # The first pattern that fits counts, so a regex must keep its place among the others.
            if isinstance(value, ast.Dict):
                pairs = [
                    (key and _pattern(key), route)
                    for key, route in zip(value.keys, value.values, strict=True)
                ]
                if any(isinstance(pattern, re.Pattern) for pattern, _ in pairs):
                    yield from ((pattern, route) for pattern, route in pairs if pattern)
            yield from entries(node)[-1].nodes.items()


def _added_to(table: ast.AST) -> Iterator[_Route]:
    match above := parent(table):
        case ast.Subscript(base, key, ast.Store()) if base is table:
            if (pattern := _pattern(key)) and (route := assigned(above)):
                yield pattern, route
        case ast.Attribute(_, "update") if (call := call_of(above)) and call.args:
            yield from _routes(call.args[0])


def _pattern(node: ast.AST) -> str | re.Pattern[str] | None:
    if isinstance(text := configured(node), str):
        return text
    call = only(node)
    if isinstance(call, ast.Call) and outside(call.func) == "re.compile" and call.args:
        flags = argument(call, 1, "flags")
        ignores_case = flags is not None and outside(flags) in ("re.I", "re.IGNORECASE")
        with suppress(re.error, TypeError, OverflowError):
            return re.compile(configured(call.args[0]), re.IGNORECASE if ignores_case else 0)
    return None


def _fits(pattern: str | re.Pattern[str], id: str) -> bool:
    if isinstance(pattern, str):
        return "*" in pattern and fnmatchcase(id, pattern)
    return pattern.match(id) is not None
