"""What an app's deployment records say about one environment, and what its workers' reports add.

A release is known by its serial: the number of the write to the app that stored it.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import Final, Literal, NamedTuple, TypeAlias, TypeVar

from jobcompat.checks.history.hearings import Hearing, Parked, Stray
from jobcompat.checks.report import Role

State: TypeAlias = Literal["started", "finished", "stopped"]
T = TypeVar("T")

DEFAULT_POOL: Final = "default"
ROLES: Final[tuple[Role, ...]] = ("workers", "payloads")


@dataclass(frozen=True)
class Record:
    """`role` is what the deployed processes stand for: `payloads` for producers."""

    serial: int
    environment: str
    pool: str
    role: Role
    state: State
    release: int | None
    at: datetime


def running_after(before: tuple[int, ...], record: Record) -> tuple[int, ...]:
    """The releases in a pool, in the order of their coming. A start adds one, and a finish leaves only it."""
    if record.state == "stopped" or record.release is None:
        return ()
    kept = before if record.state == "started" else ()
    return kept if record.release in kept else (*kept, record.release)


class _Sweep(NamedTuple):
    """A `finished` or `stopped` for a pool's workers. It ended `before`, and the releases `below` this."""

    at: datetime
    before: tuple[int, ...]
    below: int


class Environment:
    """`pools`, `running` and `left` are by the records alone: to be heard is no proof of serving a job."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.hearings: tuple[Hearing, ...] = ()
        self.parked: tuple[Parked, ...] = ()
        self.first_record: float = float("inf")
        self.pools: dict[Role, dict[str, tuple[int, ...]]] = {role: {} for role in ROLES}
        # Whether what ran before the first record may still run, in the default pool.
        self.assumes = dict.fromkeys(ROLES, True)
        self.assumed_producers_left: datetime | None = None
        # The oldest release that runs, or that last did.
        self.oldest = dict.fromkeys(ROLES, 0)
        self._deployed: dict[Role, dict[int, int]] = {role: {} for role in ROLES}
        self._left: dict[Role, dict[int, datetime]] = {role: {} for role in ROLES}
        self._advances: list[tuple[int, datetime]] = []
        self._sweeps: dict[str, list[_Sweep]] = {}
        # In rising order: the oldest release that a record is about, where no later one is about an older.
        self._mentions: list[tuple[int, Record]] = []
        self._releases: list[int] = []
        self._strays: list[Stray] = []
        self._stray_hashes = [0]
        # Those that run where the records do not have them.
        self.heard_running: list[Hearing] = []

    def after(self, records: Iterable[Record]) -> "Environment":
        """With these further records. This one stays as it is, since other requests may hold it."""
        later = copy(self)
        later.assumes, later.oldest = dict(self.assumes), dict(self.oldest)
        later._advances, later._mentions = list(self._advances), list(self._mentions)
        later.pools = {role: dict(self.pools[role]) for role in ROLES}
        later._deployed = {role: dict(self._deployed[role]) for role in ROLES}
        later._left = {role: dict(self._left[role]) for role in ROLES}
        later._sweeps = {pool: list(sweeps) for pool, sweeps in self._sweeps.items()}
        for record in records:
            later._apply(record)
        later._releases = sorted(later._deployed["workers"] | later._deployed["payloads"])
        return later

    def with_reports(self, hearings: Iterable[Hearing], parked: Iterable[Parked]) -> "Environment":
        heard = copy(self)
        heard.hearings, heard.parked = tuple(hearings), tuple(parked)
        heard._strays = sorted(filter(None, map(self.stray, heard.hearings)), key=_release_of)
        heard._stray_hashes = list(accumulate(heard._strays, lambda *both: hash(both), initial=0))
        heard.heard_running = [stray.hearing for stray in heard._strays if stray.state == "running"]
        return heard

    def stamp_before(self, release: int) -> Hashable:
        """It changes whenever what is known of the releases before this one does."""
        index = bisect_left(self._mentions, release, key=lambda mention: mention[0])
        strays = self._stray_hashes[bisect_left(self._strays, release, key=_release_of)]
        assumed = self.first_record, *self.assumes.values(), self.assumed_producers_left
        return self._mentions[index - 1][1] if index else None, strays, assumed

    def _apply(self, record: Record) -> None:
        role, pools = record.role, self.pools[record.role]
        self.first_record = min(self.first_record, record.serial)
        before = pools.pop(record.pool, ())
        after = running_after(before, record)
        if mentioned := before + after:
            del self._mentions[bisect_left(self._mentions, min(mentioned), key=lambda mention: mention[0]) :]
            self._mentions.append((min(mentioned), record))
        if after and record.release is not None:
            pools[record.pool] = after
            self._deployed[role][record.release] = record.serial
        if role == "workers" and record.state != "started":
            sweep = _Sweep(record.at, before, below=record.release or record.serial)
            self._sweeps.setdefault(record.pool, []).append(sweep)
        ends_assumption = self.assumes[role] and record.pool == DEFAULT_POOL and record.state != "started"
        if ends_assumption:
            self.assumes[role] = False
        self.oldest[role] = min((min(releases) for releases in pools.values()), default=self.oldest[role])
        self._left[role] |= dict.fromkeys(set(before) - set(after), record.at)
        if role == "payloads":
            self._advance(self.oldest[role], record.at)
            if ends_assumption:
                self.assumed_producers_left = record.at
                # Until now, an older producer than any that is recorded may have run.
                self._advances = [(self.oldest[role], record.at)]

    def _advance(self, oldest: int, at: datetime) -> None:
        """Keep, in rising order, when the oldest running producer last moved up to each release."""
        while self._advances and self._advances[-1][0] >= oldest:
            at = self._advances.pop()[1]
        self._advances.append((oldest, at))

    def running(self, role: Role, releases: range) -> list[str]:
        return [pool for pool, running in self.pools[role].items() if any(r in releases for r in running)]

    def last_deployed(self, role: Role, releases: range) -> int:
        """The serial of the last record that says one of `releases` runs, or 0."""
        return max(self._among(self._deployed[role], releases), default=0)

    def left(self, role: Role, releases: range) -> datetime | None:
        return max(self._among(self._left[role], releases), default=None)

    def passed(self, release: int) -> datetime | None:
        """When the last producer that is older than `release` went."""
        index = bisect_left(self._advances, release, key=lambda advance: advance[0])
        return self._advances[index][1] if index < len(self._advances) else None

    def workers(self) -> dict[str, tuple[int, ...]]:
        """By pool, the registered releases whose workers are recorded or heard to run."""
        pools = dict(self.pools["workers"])
        for hearing in self.heard_running:
            if hearing.release is not None:
                pools[hearing.pool] = (*pools.get(hearing.pool, ()), hearing.release)
        return pools

    def strays(self, releases: range) -> list[Stray]:
        first, end = (bisect_left(self._strays, r, key=_release_of) for r in (releases.start, releases.stop))
        return self._strays[first:end]

    def stray(self, hearing: Hearing) -> Stray | None:
        """None where the records have the release in that pool, or had when it was heard."""
        release, sweeps = hearing.release, self._sweeps.get(hearing.pool, [])
        earlier = bisect_left(sweeps, hearing.at, key=lambda sweep: sweep.at)
        following = sweeps[earlier] if earlier < len(sweeps) else None
        if release in (following.before if following else self.pools["workers"].get(hearing.pool, ())):
            return None
        produces = release is None or not self._is_only_workers(release)
        if hearing.is_recent and not following:
            return Stray(hearing, "running", hearing.at, produces)
        if (
            release is None
            or release in self._left["workers"]
            or (earlier and release < sweeps[earlier - 1].below)
        ):
            return Stray(hearing, "gone", hearing.at, produces)
        # Silence ends nothing that a record has not ended.
        if following:
            return Stray(hearing, "gone", following.at, produces)
        return Stray(hearing, "silent", hearing.at, produces)

    def _is_only_workers(self, release: int) -> bool:
        """Whether that is how the records have the release, or last had it."""
        runs = {role: bool(self.running(role, range(release, release + 1))) for role in ROLES}
        if any(runs.values()):
            return not runs["payloads"]
        workers, producers = (self._left[role].get(release) for role in ROLES)
        return workers is not None and (producers is None or producers < workers)

    def _among(self, by_release: dict[int, T], releases: range) -> Iterator[T]:
        first, end = bisect_left(self._releases, releases.start), bisect_left(self._releases, releases.stop)
        return (by_release[release] for release in self._releases[first:end] if release in by_release)


def _release_of(stray: Stray) -> int:
    return stray.hearing.release or 0
