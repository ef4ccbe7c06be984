"""Which messages have been read. Only hashes are kept, in a temporary file, so memory stays flat."""

import sqlite3
from collections.abc import Sequence
from hashlib import blake2b


class Seen:
    def __init__(self) -> None:
        # With no name, SQLite holds a few megabytes and spills the rest into a file that it has unlinked.
        self._db = sqlite3.connect("")
        self._db.execute("PRAGMA journal_mode = OFF")
        self._db.execute("PRAGMA cache_size = -1024")
        self._db.execute("CREATE TABLE seen (hash BLOB PRIMARY KEY) WITHOUT ROWID")

    def close(self) -> None:
        self._db.close()

    def lacks(self, scope: bytes, tokens: Sequence[bytes]) -> list[bool]:
        """For each of a batch of tokens, whether it is new."""
        hashes = _hashes(scope, tokens)
        known = self._among(hashes)
        return [each not in known for each in hashes]

    def add(self, scope: bytes, tokens: Sequence[bytes]) -> list[bool]:
        """As `lacks`, and from now on they are not."""
        hashes = _hashes(scope, tokens)
        known, fresh = self._among(hashes), []
        self._db.executemany("INSERT OR IGNORE INTO seen VALUES (?)", zip(sorted(set(hashes) - known)))
        for each in hashes:
            fresh.append(each not in known)
            known.add(each)
        return fresh

    def _among(self, hashes: list[bytes]) -> set[bytes]:
        query = f"SELECT hash FROM seen WHERE hash IN ({','.join('?' * len(hashes))})"
        return {each for (each,) in self._db.execute(query, hashes)}


def _hashes(scope: bytes, tokens: Sequence[bytes]) -> list[bytes]:
    return [blake2b(scope + b"\0" + token, digest_size=16).digest() for token in tokens]
