"""Answers by id or guid, from memory. No check and no write ever reads this.

What an id means never changes, but it can be erased, and come back with other comments. A server asks
once a second whether any subject was written to, and if so forgets everything.
"""

from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Final

from sqlalchemy import select

from jobcompat.confluent.model import SUBJECTS_APP, Stored
from jobcompat.confluent.store.queries import get_schemas
from jobcompat.registry.db.connections import Unavailable
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import apps

_TRUSTED_SECONDS: Final = 1.0
_MOST_BYTES: Final = 16 * 2**20


class SchemaCache:
    def __init__(self, store: Store, render: Callable[[Stored, bool], bytes]) -> None:
        self._store = store
        self._render = render
        self._trusted_until = 0.0
        self._serial: int | None = None
        self.forget()

    def forget(self) -> None:
        self._answers: dict[tuple[int | str, bool], bytes] = {}
        self._bytes = 0

    async def get(self, key: int | str, serialized: bool) -> bytes:
        if monotonic() > self._trusted_until:
            await self._renew()
        answers = self._answers
        if (answer := answers.get((key, serialized))) is None:
            answer = self._render((await get_schemas(self._store, key))[0], serialized)
            # What was read before a hard delete goes into the dictionary that the delete threw away.
            answers[key, serialized] = answer
            self._bytes += len(answer)
            if self._bytes > _MOST_BYTES:
                self.forget()
        return answer

    async def _renew(self) -> None:
        self._trusted_until = monotonic() + _TRUSTED_SECONDS
        # Workers can go on decoding while the database is away.
        with suppress(Unavailable):
            async with self._store.read() as tx:
                serial = await tx.db.scalar(select(apps.c.serial).where(apps.c.name == SUBJECTS_APP))
            if serial != self._serial:
                self._serial = serial
                self.forget()
