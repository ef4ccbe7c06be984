"""Reads lists and hashes between which jobs move, so that none is missed.

A sweep in batches can miss a job that moves from a part not yet read to one that is. So a scan is complete
only once it has caught a *moment*: an instant at which every message in Redis is one that it has read.
Either WATCH shows that nothing changed during the sweep, or one transaction shows what is new since.
"""

import time
from abc import abstractmethod
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import compress
from typing import Any, Final, NamedTuple, TypeAlias

import redis

from jobcompat.scan.brokers.redis.connection import BATCH, Broker
from jobcompat.scan.job import Queued
from jobcompat.scan.reader import Reader, Setup
from jobcompat.scan.seen_messages import Seen

# What one transaction takes: of each end of a list; of hashes, whole; and of larger hashes, only the ids.
END: Final = 250
MOST_ENTRIES: Final = 5000
MOST_IDS: Final = 200_000
_SWEEPS, _TRIES, _PAUSE = 3, 8, 0.05

Attempt: TypeAlias = Generator[Queued, None, bool]


class Keys(NamedTuple):
    """New messages join a list at its head, and restored ones at either end. All leave at its tail."""

    lists: frozenset[bytes]
    hashes: frozenset[bytes]


class MovingReader(Reader):
    def __init__(self, broker: Broker, setup: Setup, seen: Seen) -> None:
        super().__init__(broker, setup, seen)
        self._client = broker.client
        # For each list, a message that has never moved, and behind which all have been read.
        self._marks: dict[bytes, bytes | None] = {}

    @abstractmethod
    def discover(self) -> Keys:
        """Also those that are empty now, and so do not exist."""

    @abstractmethod
    def decode(self, key: bytes, field: bytes | None, raw: bytes) -> Iterator[Queued]: ...

    def was_restored(self, raw: bytes) -> bool:
        return False

    @cached_property
    def _keys(self) -> Keys:
        return self.discover()

    def size(self) -> int:
        sizes = self._client.pipeline(transaction=False)
        for command, keys in zip((sizes.llen, sizes.hlen), self._keys, strict=True):
            for key in keys:
                command(key)
        return sum(sizes.execute())

    def jobs(self) -> Generator[Queued, None, None]:
        until = None
        for _ in range(_SWEEPS):
            with ExitStack() as stack:
                guards = [stack.enter_context(self._client.pipeline()) for _ in range(2)]
                self._watch(guards[0])
                swept = yield from self._sweep()
                while swept:
                    # The two overlap, so that no change falls between them.
                    self._watch(guards[1])
                    if not _unchanged(guards[0]) and not (yield from self._catch_a_moment()):
                        break
                    guards.reverse()
                    until = until or time.monotonic() + self.setup.watch
                    if time.monotonic() < until:
                        time.sleep(_PAUSE)
                    elif self._found_more_keys():
                        break
                    else:
                        return
        self.gaps.add("the queues changed too quickly to be sure that no job was missed")

    def _watch(self, guard: Any) -> None:
        guard.watch(*self._keys.lists, *self._keys.hashes)

    def _found_more_keys(self) -> bool:
        before, now = self._keys, self.discover()
        self._keys = Keys(before.lists | now.lists, before.hashes | now.hashes)
        return self._keys != before

    def _sweep(self) -> Attempt:
        for key in sorted(self._keys.lists):
            if not (yield from self._sweep_list(key, None)):
                return False
        for key in sorted(self._keys.hashes):
            cursor = None
            while cursor != 0:
                cursor, entries = self._client.hscan(key, cursor or 0, count=BATCH)
                yield from self._entries(key, entries)
        return True

    def _sweep_list(self, key: bytes, mark: bytes | None) -> Attempt:
        """From the head to `mark`, or the tail. A push only moves messages away, so none slips behind."""
        is_first, newest, last = key not in self._marks, None, None
        self._marks.setdefault(key, None)
        for start in range(0, 4 * self._client.llen(key) + 50 * BATCH, BATCH):
            items = self._client.lrange(key, max(start - 1, 0), start + BATCH - 1)
            # While nothing has shifted, equal messages are so many jobs.
            is_first = is_first and (not start or items[:1] == [last])
            items = items[1:] if start else items
            newest = newest or next((raw for raw in items if not self.was_restored(raw)), None)
            yield from self._items(key, items, all_new=is_first)
            if len(items) < BATCH or mark in items:
                self._marks[key] = newest
                return True
            last = items[-1]
        return False

    def _catch_a_moment(self) -> Attempt:
        for _ in range(_TRIES):
            if (yield from self._moment()):
                return True
        return False

    def _moment(self) -> Attempt:
        lists, sizes = sorted(self._keys.lists), self._hash_sizes()
        whole, room = [], MOST_ENTRIES
        for key in sorted(sizes, key=sizes.__getitem__):
            if (room := room - sizes[key]) >= 0:
                whole.append(key)
        large = [key for key in sizes if key not in whole]
        if sum(sizes[key] for key in large) > MOST_IDS:
            return False
        at_once = self._client.pipeline()
        for key in lists:
            at_once.lrange(key, 0, END - 1).lrange(key, -END, -1)
        for key in whole:
            at_once.hscan(key, 0, count=2 * MOST_ENTRIES)
        for key in large:
            at_once.hkeys(key)
        replies = iter(at_once.execute())
        ends = {key: (next(replies), next(replies)) for key in lists}
        scanned = {key: next(replies) for key in whole}

        caught = True
        # These first: a message that is gone before it is fetched spoils the moment.
        for key in large:
            caught &= yield from self._fetch_new(key, next(replies))
        for key, (cursor, entries) in scanned.items():
            caught &= not cursor
            yield from self._entries(key, entries)
        for key, (head, tail) in ends.items():
            yield from self._items(key, head + tail)
            if len(head) == END:
                caught &= self._marks[key] in head and not all(map(self.was_restored, tail))
                yield from self._sweep_list(key, self._marks[key])
        return caught

    def _hash_sizes(self) -> dict[bytes, int]:
        sizes = self._client.pipeline(transaction=False)
        for key in self._keys.hashes:
            sizes.hlen(key)
        return dict(zip(self._keys.hashes, sizes.execute(), strict=True))

    def _fetch_new(self, key: bytes, fields: list[bytes]) -> Attempt:
        all_there = True
        for start in range(0, len(fields), BATCH):
            batch = fields[start : start + BATCH]
            if new := list(compress(batch, self.seen.lacks(key, batch))):
                entries = zip(new, self._client.hmget(key, new), strict=True)
                found = {field: raw for field, raw in entries if raw is not None}
                all_there &= len(found) == len(new)
                yield from self._entries(key, found)
        return all_there

    def _items(self, key: bytes, items: list[bytes], all_new: bool = False) -> Iterator[Queued]:
        fresh = self.seen.add(key, items)
        for raw in items if all_new else compress(items, fresh):
            yield from self.decode(key, None, raw)

    def _entries(self, key: bytes, entries: dict[bytes, bytes]) -> Iterator[Queued]:
        for field in compress(entries, self.seen.add(key, list(entries))):
            yield from self.decode(key, field, entries[field])


def _unchanged(guard: Any) -> bool:
    guard.multi()
    try:
        guard.execute()
    except redis.WatchError:
        return False
    return True
