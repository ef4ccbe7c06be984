"""The queues that Celery's configuration declares, and the routing keys that lead to them."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.model import Unknown, queue_name
from jobcompat.extract.python.analysis.calls import argument, plain_function
from jobcompat.extract.python.analysis.constants import configured, evaluated
from jobcompat.extract.python.analysis.containers import entries, keyword_entries, later_entries, possible
from jobcompat.extract.python.analysis.names import Value, outside, values
from jobcompat.extract.python.analysis.reaching import reaching
from jobcompat.extract.python.gaps import gaps_in
from jobcompat.frameworks.celery.configuration import Configuration


class Declared(NamedTuple):
    name: str | Unknown
    routing_key: str | None = None
    exchange: ast.AST | None = None
    options: tuple[tuple[str, ast.expr], ...] = ()

    def takes(self, key: str) -> bool:
        """A topic's `*` is one word, and its `#` any number."""
        words = (self.routing_key or "").split(".")
        pattern = "".join({"*": r"\.[^.]+", "#": r"(\.[^.]+)*"}.get(w, re.escape(f".{w}")) for w in words)
        return re.fullmatch(pattern, f".{key}") is not None


def declared_queues(configuration: Configuration) -> list[Declared]:
    items = configuration.items("task_queues") or []
    return [queue for item in items for queue in _declared(item)]


def gaps_in_queues(configuration: Configuration, defaults: set[str | Unknown]) -> dict[str, set[str]]:
    def names_in(item: ast.AST) -> list[str]:
        return [str(queue.name) for queue in _declared(item)]

    return gaps_in(configuration, configuration.all_given("task_queues"), names_in, [*map(str, defaults)])


def _declared(item: ast.AST) -> Iterator[Declared]:
    for value in _made(item):
        if isinstance(value, ast.Call) and outside(value.func) == "kombu.Queue":
            name, key = argument(value, 0, "name"), argument(value, 2, "routing_key")
            exchange, options = argument(value, 1, "exchange"), (*possible(keyword_entries(value)),)
            # In a comprehension, one call makes several.
            for each in values(name) if name else ():
                yield Declared(queue_name(evaluated(each)), _key(key), exchange, options)
        elif isinstance(value, ast.Dict):
            for queue, given in possible(later_entries(value)):
                for nodes, _ in entries(given):
                    key = nodes.get("routing_key") or nodes.get("binding_key")
                    yield Declared(queue, _key(key), nodes.get("exchange"), (*nodes.items(),))
        else:
            yield Declared(queue_name(evaluated(value)))


def _made(item: ast.AST) -> Iterator[Value]:
    """Also by a function of the app's."""
    for value in values(item):
        is_own = isinstance(value, ast.Call) and plain_function(value.func)
        yield from reaching(value) if isinstance(value, ast.Call) and is_own else [value]


def name_of(node: ast.AST) -> str | Unknown:
    """Of a queue or an exchange, which is given as its name or as kombu's object."""
    for value in values(node):
        is_object = isinstance(value, ast.Call) and outside(value.func) in ("kombu.Queue", "kombu.Exchange")
        if isinstance(value, ast.Call) and is_object and (name := argument(value, 0, "name")):
            return queue_name(evaluated(name))
    return queue_name(evaluated(node))


def _key(node: ast.AST | None) -> str | None:
    return key if node and isinstance(key := configured(node), str) else None
