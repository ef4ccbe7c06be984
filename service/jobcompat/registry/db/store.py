"""The registry's hold on its database: snapshots for reading, and one write to an app at a time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from ipaddress import IPv4Network, IPv6Network
from time import monotonic
from typing import Any, Final, NamedTuple, Protocol, TypeAlias, TypeVar, cast

from sqlalchemy import Row, exc, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from jobcompat.checks.change import Change
from jobcompat.checks.check import check_submitted
from jobcompat.checks.pair_report import Meeting
from jobcompat.checks.report import Report
from jobcompat.contracts.model import Contract
from jobcompat.errors import InvalidInput
from jobcompat.registry.db import locks
from jobcompat.registry.db.answers import Answers, Unanswered
from jobcompat.registry.db.callers import while_awaited
from jobcompat.registry.db.clock import DatabaseClock
from jobcompat.registry.db.connections import DRIVER_ERRORS, Glance, Unavailable
from jobcompat.registry.db.locks import Busy
from jobcompat.registry.db.memory import STAMP_OF_APP, Forgotten, Memory
from jobcompat.registry.db.tables import apps, audit, json_text
from jobcompat.values import MISSING, Missing, Path

T = TypeVar("T")

_LOCK_TIMEOUT: Final = "55P03"
# SQLSTATEs that are no fault of the request: a lost connection, a standby after a failover, a deadlock,
# a full disk, a shutdown.
_PASSING: Final = ("08", "25006", "25P03", "40", "53", "57")


class ReservedApp(NamedTuple):
    """An app whose jobs only another protocol, at `path`, writes. They have no rollouts.

    `meet` judges pairs of their versions, as `meet_all` does for the other apps.
    """

    path: str
    meet: Callable[[Iterable[Iterable[Change]]], list[list[Meeting]]]


class Runner(Protocol):
    """Runs a check away from the event loop."""

    def __call__(self, function: Callable[..., T], /, *arguments: Any) -> Awaitable[T]: ...


class QuickRunner(Protocol):
    """Runs a check at once, or gives MISSING where it is not a small one."""

    def __call__(self, function: Callable[..., T], /, *arguments: Any) -> T | Missing: ...


@dataclass(frozen=True)
class Transaction:
    """It has `answers` only within `Store.with_checks`, and an app's `state` only within `recalling`."""

    connection: AsyncConnection | None
    now: datetime
    memory: Memory
    by: str | None = None
    answers: Answers | None = None
    state: Hashable = None

    @property
    def db(self) -> AsyncConnection:
        if self.connection is None:
            raise Forgotten
        return self.connection

    async def recall(self, key: Hashable, load: Callable[[], Awaitable[T]], size: Callable[[T], int]) -> T:
        """What `load` gives, or gave while the app was in this very state. Nobody may change it."""
        if self.state is None:
            return await load()
        state, value = self.memory.get(key) or (None, None)
        if state != self.state:
            value = await load()
            self.memory.keep(key, (self.state, value), size(value))
        return cast(T, value)

    @property
    def stamp(self) -> dict[str, Any]:
        return {"created_at": self.now, "created_by": self.by}

    async def audit(self, action: str, app: str | None, *details: Mapping[str, Any]) -> None:
        """An entry for each of `details`, which stands or falls with the write itself."""
        rows = [{"action": action, "app": app, "detail": json_text(each), **self.stamp} for each in details]
        await self.db.execute(insert(audit), rows)

    async def advance(self, app: str) -> Row[Any]:
        """The app's id and its next serial. An app comes to be with its first."""
        first = insert(apps).values(name=app, serial=1, **self.stamp)
        upsert = first.on_conflict_do_update(index_elements=[apps.c.name], set_={"serial": apps.c.serial + 1})
        return (await self.db.execute(upsert.returning(apps.c.id, apps.c.serial))).one()


Begin: TypeAlias = Callable[[], AbstractAsyncContextManager[Transaction]]


@dataclass(frozen=True)
class Store:
    """A write waits `wait` seconds for its turn, and loses it where its server is silent for `lease`.

    `shift` moves Postgres's time, to play out a story. `spare` is the engine for `ping`.
    Webhooks may lead to the `webhook_networks`, though those are private.
    """

    engine: AsyncEngine
    runner: Runner = asyncio.to_thread
    shift: Callable[[datetime], datetime] = lambda now: now
    wait: float = locks.WAIT_SECONDS
    lease: float = locks.LEASE_SECONDS
    spare: AsyncEngine | None = None
    glance: Glance | None = None
    quick: QuickRunner = lambda function, *arguments: MISSING
    reserved: Mapping[str, ReservedApp] = field(default_factory=dict)
    webhook_networks: Sequence[IPv4Network | IPv6Network] = ()
    _turns: locks.Turns = field(default_factory=locks.Turns, repr=False)
    _check_turns: locks.Turns = field(default_factory=locks.Turns, repr=False)
    _memory: Memory = field(default_factory=Memory, repr=False)
    _clock: DatabaseClock = field(default_factory=DatabaseClock, repr=False)

    def now(self) -> datetime:
        return self.shift(self._clock.now())

    @asynccontextmanager
    async def read(self, by: str | None = None) -> AsyncIterator[Transaction]:
        """All that is read within comes from one moment."""
        async with self._connection() as db:
            await db.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            if not self._clock.is_fresh:
                await self._clock.set_by(db)
            yield Transaction(db, self.now(), self._memory, by)

    async def recalling(
        self, app: str, work: Callable[[Transaction], Awaitable[T]], by: str | None = None
    ) -> T:
        """Does `work`, which reads of no other app. Where it recalls all that, this takes one round trip."""
        if self.glance and (stamp := await self.glance.row(STAMP_OF_APP, app)):
            self._clock.set_to(stamp[0])
            with suppress(Forgotten):
                return await work(Transaction(None, self.now(), self._memory, by, state=stamp[1:]))
        async with self.read(by) as tx:
            row = (await tx.db.exec_driver_sql(STAMP_OF_APP, (app,))).first()
            return await work(replace(tx, state=row and tuple(row[1:])))

    def write(self, names: Iterable[str], by: str | None) -> AbstractAsyncContextManager[Transaction]:
        """Holds the apps `names` from the first read to the commit.

        A producer also takes the apps of its workers. Every writer takes them in one order.
        """
        ordered = sorted(set(names))
        self.check_native(ordered)
        return self._write(ordered, by)

    def write_reserved(self, name: str, by: str | None) -> AbstractAsyncContextManager[Transaction]:
        return self._write([name], by)

    def check_native(self, names: Iterable[str]) -> None:
        if name := next((name for name in names if name in self.reserved), None):
            cause = f"the app `{name}` holds the subjects of the protocol at {self.reserved[name].path}"
            rule = "they change only there, and no task can name it as its `workerApp`"
            raise InvalidInput(f"{cause}: {rule}")

    @asynccontextmanager
    async def _write(self, ordered: list[str], by: str | None) -> AsyncIterator[Transaction]:
        async with self._turns.take(ordered, self.wait), self._connection() as db:
            await db.execution_options(isolation_level="READ COMMITTED")
            async with db.begin():
                await locks.lock(db, ordered, self.wait, self.lease)
                await self._clock.set_by(db)
                yield Transaction(db, self.now(), self._memory, by)

    async def run(self, function: Callable[..., T], /, *arguments: Any) -> T:
        """Runs a check, with no transaction open. Within one, use `conclude` or `with_checks`."""
        return await while_awaited(self.runner(function, *arguments))

    async def conclude(self, tx: Transaction, function: Callable[..., T], /, *arguments: Any) -> T:
        """Runs a check for `tx`. Outside `with_checks`, that must be a read, and it ends here."""
        if tx.answers:
            return tx.answers.get(function, *arguments)
        if tx.connection:
            await tx.connection.close()
        return await self.run(function, *arguments)

    async def conclude_quickly(self, tx: Transaction, function: Callable[..., T], /, *arguments: Any) -> T:
        """As `conclude`, for a function that heeds `formats.haste`."""
        result = self.quick(function, *arguments)
        return await self.conclude(tx, function, *arguments) if result is MISSING else result

    async def check(
        self, tx: Transaction, changes: Sequence[Change], submitted: Sequence[tuple[Path, Contract]] = ()
    ) -> Report:
        """As `conclude`, for the check of some jobs. `submitted` are the new contracts among them."""
        if not changes:
            return Report.of(())
        if (report := self.quick(check_submitted, submitted, changes)) is not MISSING:
            return report
        if tx.answers:
            return tx.answers.report(submitted, changes)
        return await self.conclude(tx, check_submitted, submitted, changes)

    async def with_checks(
        self, begin: Begin, work: Callable[[Transaction], Awaitable[T]], answers: Answers | None = None
    ) -> T:
        """Does `work` in a transaction, and yet holds no connection and no app during its checks.

        At each check the transaction is undone. Once there is an answer, `work` starts over in a new one.
        Where another write has changed what it asks meanwhile, it is checked anew.
        """
        answers, deadline = answers or Answers(), monotonic() + self.wait
        while True:
            try:
                async with begin() as tx:
                    return await work(replace(tx, answers=answers))
            except Unanswered as unanswered:
                question = unanswered.question
            if answers.is_outdated_by(question) and monotonic() > deadline:
                raise Busy
            await answers.add(question, self.run(question.function, *question.arguments))

    def turn_to_check(self, by: str | None, app: str, subject: str = "") -> AbstractAsyncContextManager[None]:
        """A token's writes to one app or subject are checked in turn, or each would outdate the others."""
        return self._check_turns.take([f"{by}\0{app}\0{subject}"], self.wait)

    async def ping(self) -> None:
        async with self._connection(self.spare) as db:
            await db.execute(select(1))

    @asynccontextmanager
    async def _connection(self, engine: AsyncEngine | None = None) -> AsyncIterator[AsyncConnection]:
        db = None
        try:
            async with (engine or self.engine).connect() as db:
                try:
                    yield db
                except exc.DBAPIError as error:
                    await _explain(db, error)
                    raise
                except DRIVER_ERRORS as error:
                    # SQLAlchemy passes the socket's own errors on as they are.
                    if db.invalidated or isinstance(error, ConnectionError):
                        await db.invalidate()
                        raise Unavailable from error
                    raise
        except (exc.SQLAlchemyError, *DRIVER_ERRORS) as error:
            # It could not be had, or was lost as it was given back.
            if db is None or getattr(error, "connection_invalidated", False):
                raise Unavailable from error
            raise


async def _explain(db: AsyncConnection, error: exc.DBAPIError) -> None:
    """Raises where the same request may well succeed later."""
    state = getattr(error.orig, "sqlstate", None) or ""
    if state == _LOCK_TIMEOUT:
        raise Busy from error
    if error.connection_invalidated or state.startswith(_PASSING):
        await db.invalidate()
        raise Unavailable from error
