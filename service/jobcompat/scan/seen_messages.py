"""Which messages have been read. Only hashes are kept, in a temporary file, so memory stays flat."""

import sqlite3
from collections.abc import Iterable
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

    def unseen(self, scope: bytes, tokens: Iterable[bytes]) -> dict[bytes, bytes]:
        """Those of a batch of tokens that are new in `scope`, in their order, by their hashes."""
        new = {blake2b(scope + b"\0" + token, digest_size=16).digest(): token for token in tokens}
        query = f"SELECT hash FROM seen WHERE hash IN ({','.join('?' * len(new))})"
        for (known,) in self._db.execute(query, list(new)):
            del new[known]
        return new

    def add(self, scope: bytes, tokens: Iterable[bytes]) -> list[bytes]:
        """Remembers a batch of tokens, and gives those that were new."""
        new = self.unseen(scope, tokens)
        self._db.executemany("INSERT INTO seen VALUES (?)", zip(sorted(new)))
        return list(new.values())
