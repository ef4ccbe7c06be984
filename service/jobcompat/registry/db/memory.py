"""What a server keeps between requests. Nothing here is used before Postgres has confirmed it."""

from collections.abc import Hashable
from typing import Any, Final

from cachetools import LRUCache

# About the bytes that all of it may take.
_MOST_BYTES: Final = 64 * 2**20

# The last write to an app, as its audit entry. No row where other apps or workers' reports have a say too.
STAMP_OF_APP: Final = """
    SELECT clock_timestamp(), apps.serial, entry.id, entry.created_at
    FROM apps, LATERAL (SELECT id, created_at FROM audit WHERE app = apps.name ORDER BY id DESC LIMIT 1) entry
    WHERE apps.name = $1
      AND NOT EXISTS (SELECT FROM versions WHERE worker_app = apps.name)
      AND NOT EXISTS (SELECT FROM worker_reports WHERE app_id = apps.id)
"""


class Forgotten(Exception):
    """A request that was to be answered from memory needs the database after all."""


class Memory:
    def __init__(self) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_MOST_BYTES, lambda entry: entry[1])

    def get(self, key: Hashable) -> Any:
        entry = self._entries.get(key)
        return entry and entry[0]

    def keep(self, key: Hashable, value: object, size: int) -> None:
        """`size` is a guess, in bytes. What is large would only push out much else."""
        self._entries.pop(key, None)
        if size < _MOST_BYTES // 8:
            self._entries[key] = value, size + 500
