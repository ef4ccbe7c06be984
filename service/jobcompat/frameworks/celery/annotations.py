"""The options with which `task_annotations` overrules a task's own."""

import ast
import re
from collections.abc import Iterator
from itertools import product

from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.objects import sources_of
from jobcompat.frameworks.celery.configuration import Configuration
from jobcompat.frameworks.celery.tables import Table, Tables, Unread
from jobcompat.values import Json

_WORDS = ("queue", "routing_key", "exchange", "serializer")
_MENTION = re.compile(rf"\b({'|'.join(_WORDS)})\b")


class Annotations:
    def __init__(self, configuration: Configuration) -> None:
        tables = Tables(configuration, "task_annotations")
        self._tables = tables.read
        unread = (*tables.unread, *(Unread([own]) for own in tables.own_code))
        self._unread = [(each, each.fingerprint) for each in unread if _may_set_any(each)]

    def of(self, id: str) -> list[dict[str, Json]]:
        """Each set that it may get. Celery applies those for `*` last."""
        pairs = (pair for each in self._tables for pair in product(_options(each, id), _options(each, "*")))
        return [own | common for own, common in pairs] or [{}]

    def stand_ins(self, id: str) -> Iterator[str]:
        return (f"task_annotations #{code}" for each, code in self._unread if each.concerns(id))


def _options(table: Table, key: str) -> list[dict[str, Json]]:
    given = next((item for name, item in table if name == key), None)
    forms = entries(given)
    if given and not any(form.nodes for form in forms):
        # A function of the app's may make them.
        forms = [form for each in sources_of(given) if isinstance(each, ast.AST) for form in entries(each)]
    return [{word: evaluated(nodes[word]) for word in _WORDS if word in nodes} for nodes, _ in forms] or [{}]


def _may_set_any(unread: Unread) -> bool:
    """Most annotations only limit a rate or a time."""
    return any(map(_MENTION.search, (*unread.spellings, *map(ast.unparse, unread.functions))))
