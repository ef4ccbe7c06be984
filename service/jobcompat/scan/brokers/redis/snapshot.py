"""Reads lists and hashes between which jobs move, so that none is missed.

A sweep in batches can miss a job that moves from a part not yet read to one that is. So a scan is complete
only once it has caught a *moment*: an instant at which every message in Redis is one that it has read.
Either WATCH shows that nothing changed during the sweep, or one transaction shows what is new since.
"""

import time
from abc import abstractmethod
from collections.abc import Collection, Generator, Iterator
from functools import cached_property
from typing import Any, Final, NamedTuple, TypeAlias

import redis

from jobcompat.scan.brokers.redis.layout import BATCH, RedisLayout
from jobcompat.scan.job import Queued

# What one transaction takes: of each end of a list; of hashes, whole; and of larger hashes, only the ids.
END: Final = 250
MOST_ENTRIES: Final = 5000
MOST_IDS: Final = 200_000
TOO_BUSY: Final = "the queues changed too quickly to be sure that no job was missed"
_SWEEPS, _TRIES, _PAUSE = 3, 8, 0.05
_SOON: Final = 2  # Seconds.

# Yields the jobs that it reads, and returns whether it has missed none.
Attempt: TypeAlias = Generator[Queued, None, bool]


class Keys(NamedTuple):
    """New messages join a list at its head, and restored ones at either end. All leave at its tail.

    `timetables` are sorted sets by the time at which a message leaves. A moment has only those that are about
    to, so the others take a sweep after it.
    """

    lists: set[bytes]
    hashes: set[bytes]
    timetables: frozenset[bytes] = frozenset()


class SnapshotLayout(RedisLayout):
    @abstractmethod
    def discover(self) -> Keys:
        """The keys that may hold messages, even if they are empty now and so do not exist."""

    @abstractmethod
    def jobs_in(self, key: bytes, field: bytes | None, raw: bytes) -> Iterator[Queued]:
        """Hands a message to the framework's decoding. Only one from a hash has a `field`."""

    def was_restored(self, raw: bytes) -> bool:
        """Whether a worker has put this message back into its list."""
        return False

    @cached_property
    def _keys(self) -> Keys:
        return self.discover()

    def size(self) -> int:
        sizes = self._sizes("LLEN", self._keys.lists) | self._sizes("HLEN", self._keys.hashes)
        return sum(sizes.values()) + sum(self._sizes("ZCARD", self._keys.timetables).values())

    def jobs(self) -> Generator[Queued, None, None]:
        # For each list, a message that has never moved, and behind which all have been read.
        self._marks: dict[bytes, bytes | None] = {}
        until = None
        for _ in range(_SWEEPS):
            with self.client.pipeline() as guard, self.client.pipeline() as next_guard:
                self._watch(guard)
                swept = yield from self._sweep()
                while swept:
                    # The two guards overlap, so that no change falls between them.
                    self._watch(next_guard)
                    caught = unchanged(guard) or (yield from self.catch_a_moment())
                    if not caught:
                        break
                    guard, next_guard = next_guard, guard
                    until = until or time.monotonic() + self.setup.watch
                    if time.monotonic() < until:
                        time.sleep(_PAUSE)
                    elif self._found_more_keys():
                        break
                    else:
                        return
        self.gaps.add(TOO_BUSY)

    def read_again(self) -> Attempt:
        """After a complete scan, catches one more moment."""
        caught = yield from self.catch_a_moment()
        if not self._found_more_keys():
            return caught
        if not (yield from self._sweep()):
            self.gaps.add(TOO_BUSY)
        return False

    def sweep_timetables(self) -> Attempt:
        """After a complete scan, reads what has joined them since, while none leaves unread."""
        for key in sorted(self._keys.timetables):
            for members in self.members(key):
                yield from self._items(key, members)
                if not (yield from self.catch_a_moment()):
                    return False
        return True

    def members(self, key: bytes) -> Iterator[list[bytes]]:
        """Each that is in a sorted set throughout comes at least once."""
        cursor = None
        while cursor != 0:
            cursor, entries = self.client.zscan(key, cursor or 0, count=BATCH)
            yield [member for member, _ in entries]

    def _watch(self, guard: Any) -> None:
        guard.watch(*self._keys.lists, *self._keys.hashes, *self._keys.timetables)

    def _found_more_keys(self) -> bool:
        before, now = self._keys, self.discover()
        self._keys = Keys(
            before.lists | now.lists, before.hashes | now.hashes, before.timetables | now.timetables
        )
        return self._keys != before

    def _sweep(self) -> Attempt:
        for key in sorted(self._keys.timetables):
            for members in self.members(key):
                yield from self._items(key, members)
        for key in sorted(self._keys.lists):
            if not (yield from self._sweep_list(key, None)):
                return False
        for key in sorted(self._keys.hashes):
            cursor = None
            while cursor != 0:
                cursor, entries = self.client.hscan(key, cursor or 0, count=BATCH)
                yield from self._entries(key, entries)
        return True

    def _sweep_list(self, key: bytes, mark: bytes | None) -> Attempt:
        """From the head to `mark`, or the tail. A push only moves messages away, so none slips behind."""
        all_new = key not in self._marks
        newest = last = None
        self._marks.setdefault(key, None)
        for start in range(0, 4 * self.client.llen(key) + 50 * BATCH, BATCH):
            items = self.client.lrange(key, max(start - 1, 0), start + BATCH - 1)
            # Batches overlap by one message. Until that shows a shift, equal messages are separate jobs.
            if start:
                all_new &= items[:1] == [last]
                items = items[1:]
            newest = newest or next((raw for raw in items if not self.was_restored(raw)), None)
            yield from self._items(key, items, all_new)
            if len(items) < BATCH or mark in items:
                self._marks[key] = newest
                return True
            last = items[-1]
        return False

    def catch_a_moment(self) -> Attempt:
        for _ in range(_TRIES):
            if (yield from self._moment()):
                return True
        return False

    def _moment(self) -> Attempt:
        lists, sizes = sorted(self._keys.lists), self._sizes("HLEN", self._keys.hashes)
        whole, room = [], MOST_ENTRIES
        for key in sorted(sizes, key=lambda key: sizes[key]):
            room -= sizes[key]
            if room >= 0:
                whole.append(key)
        large = [key for key in sizes if key not in whole]
        if sum(sizes[key] for key in large) > MOST_IDS:
            return False
        at_once, timetables = self.client.pipeline(), sorted(self._keys.timetables)
        for key in timetables:
            at_once.zrangebyscore(key, "-inf", time.time() + _SOON, 0, MOST_ENTRIES)
            # For a worker whose clock is ahead of this one.
            at_once.zrange(key, 0, END - 1)
        for key in lists:
            at_once.lrange(key, 0, END - 1).lrange(key, -END, -1)
        for key in whole:
            at_once.hscan(key, 0, count=2 * MOST_ENTRIES)
        for key in large:
            at_once.hkeys(key)
        replies = iter(at_once.execute())
        due = {key: (next(replies), next(replies)) for key in timetables}
        ends = {key: (next(replies), next(replies)) for key in lists}
        scanned = {key: next(replies) for key in whole}

        caught = True
        # These first: a message that is gone before it is fetched spoils the moment.
        for key in large:
            caught &= yield from self._fetch_new(key, next(replies))
        for key, (members, first) in due.items():
            caught &= len(members) < MOST_ENTRIES
            yield from self._items(key, max(members, first, key=len))
        for key, (cursor, entries) in scanned.items():
            caught &= not cursor
            yield from self._entries(key, entries)
        for key, (head, tail) in ends.items():
            yield from self._items(key, head + tail)
            if len(head) == END:
                caught &= self._marks[key] in head and not all(map(self.was_restored, tail))
                yield from self._sweep_list(key, self._marks[key])
        return caught

    def _sizes(self, command: str, keys: Collection[bytes]) -> dict[bytes, int]:
        sizes = self.client.pipeline(transaction=False)
        for key in keys:
            sizes.execute_command(command, key)
        return dict(zip(keys, sizes.execute(), strict=True))

    def _fetch_new(self, key: bytes, fields: list[bytes]) -> Attempt:
        all_there = True
        for start in range(0, len(fields), BATCH):
            if new := list(self.seen.unseen(key, fields[start : start + BATCH]).values()):
                entries = zip(new, self.client.hmget(key, new), strict=True)
                found = {field: raw for field, raw in entries if raw is not None}
                all_there &= len(found) == len(new)
                yield from self._entries(key, found)
        return all_there

    def _items(self, key: bytes, items: list[bytes], all_new: bool = False) -> Iterator[Queued]:
        fresh = self.seen.add(key, items)
        for raw in items if all_new else fresh:
            yield from self.jobs_in(key, None, raw)

    def _entries(self, key: bytes, entries: dict[bytes, bytes]) -> Iterator[Queued]:
        for field in self.seen.add(key, entries):
            yield from self.jobs_in(key, field, entries[field])


def unchanged(guard: Any) -> bool:
    guard.multi()
    try:
        guard.execute()
    except redis.WatchError:
        return False
    return True
