"""The checkers of one server: one as a rule, and more while that one is held up."""

import asyncio
import logging
import pickle
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, Final, TypeVar

from jobcompat.checks.attempts import JOBS_TO_GIVE_UP, SECONDS_FOR_A_JOB
from jobcompat.errors import InvalidInput
from jobcompat.registry.checkers.protocol import LENGTH, OUT_OF_MEMORY, Message, Task, framed
from jobcompat.registry.checkers.shares import MOST_CHECKERS, Shares
from jobcompat.registry.db import callers
from jobcompat.registry.db.connections import Unavailable

logger = logging.getLogger(__name__)
T = TypeVar("T")

MOST_MEMORY_MIB: Final = 2048
_MOST_LOST_CHECKERS: Final = 3
_AT_A_LIMIT: Final = (-signal.SIGPROF, OUT_OF_MEMORY)
# How native code ends where it runs out of memory or of stack.
_CRASHED: Final = (-signal.SIGABRT, -signal.SIGSEGV)
# A checker costs memory, so another is started only where none has come free for this long.
_PATIENCE: Final = 0.25
_SPARE_SECONDS: Final = 30


class CheckerLost(Unavailable):
    def __str__(self) -> str:
        return "the process that ran this check was killed, and nothing is stored: try again shortly"


class _Died(Exception):
    """`job` is the one that the checker was at, and `status` its exit status."""

    def __init__(self, job: str | None, status: int) -> None:
        self.job = job
        self.status = status


class Checkers:
    """A `Runner`. Use it as a context manager."""

    def __init__(self, seconds: float = SECONDS_FOR_A_JOB) -> None:
        self._seconds = seconds
        self._shares = Shares()
        self._all: set[Process] = set()
        self._starting = 0
        self._idle: asyncio.LifoQueue[Process] = asyncio.LifoQueue()
        self._last_used: dict[Process, float] = {}
        self._last_freed = 0.0

    async def __aenter__(self) -> "Checkers":
        self._free(await self._start())
        self._trimming = asyncio.create_task(self._trim())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._trimming.cancel()
        await asyncio.gather(*map(self._end, list(self._all)))

    async def __call__(self, function: Callable[..., T], /, *arguments: Any) -> T:
        caller = callers.current.get()
        async with self._shares.turn(caller and caller.token):
            answer = await self._within_limits(Task(function, arguments, self._seconds, frozenset()))
        if answer.kind == "error":
            raise answer.content
        result: T = answer.content
        return result

    def count_stop(self) -> None:
        """Called for each check that passes a limit."""

    async def _within_limits(self, task: Task) -> Message:
        """Where a job passes a limit, the check runs again with that job given up, and so `unproven`."""
        while True:
            try:
                return await self._despite_kills(task)
            except _Died as death:
                self.count_stop()
                if death.job is None or task.given_up is None or death.job in task.given_up:
                    whose = "this" if death.job is None else f"the contract of `{death.job}`"
                    limits = f"{self._seconds:g} seconds or {MOST_MEMORY_MIB} MiB"
                    raise InvalidInput(
                        f"reading {whose} takes more than {limits}, which are the limits"
                    ) from None
                given_up = task.given_up | {death.job}
                task = task._replace(given_up=given_up if len(given_up) < JOBS_TO_GIVE_UP else None)

    async def _despite_kills(self, task: Task) -> Message:
        """A kill from outside says nothing of the contracts. A crash does, once it has been repeated."""
        deaths: list[tuple[str | None, int]] = []
        while len(deaths) < _MOST_LOST_CHECKERS:
            try:
                async with self._checker() as checker:
                    return await _ask(checker, task)
            except _Died as death:
                how = death.job, death.status
                if death.status in _AT_A_LIMIT or (death.status in _CRASHED and how in deaths):
                    raise
                logger.warning("A checker has ended with %d in the middle of a check.", death.status)
                deaths.append(how)
        raise CheckerLost

    @asynccontextmanager
    async def _checker(self) -> AsyncIterator[Process]:
        checker = await self._take()
        try:
            yield checker
        except BaseException:
            await self._end(checker)
            raise
        self._free(checker)

    async def _take(self) -> Process:
        clock = asyncio.get_running_loop().time
        while self._all or self._starting:
            try:
                async with asyncio.timeout(_PATIENCE):
                    checker = await self._idle.get()
            except TimeoutError:
                has_room = len(self._all) + self._starting < MOST_CHECKERS
                if has_room and clock() - self._last_freed >= _PATIENCE:
                    break
            else:
                if checker.returncode is None:
                    return checker
                await self._end(checker)
        # Those who wait beside this request give the new checker time to come free, too.
        self._last_freed = clock()
        return await self._start()

    def _free(self, checker: Process) -> None:
        self._last_freed = self._last_used[checker] = asyncio.get_running_loop().time()
        self._idle.put_nowait(checker)

    async def _start(self) -> Process:
        self._starting += 1
        try:
            command = sys.executable, "-P", "-m", __package__, str(MOST_MEMORY_MIB * 2**20)
            # In a session of its own, Ctrl-C leaves it to finish the request in hand.
            checker = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, start_new_session=True
            )
        finally:
            self._starting -= 1
        self._all.add(checker)
        return checker

    async def _end(self, checker: Process) -> None:
        self._all.discard(checker)
        self._last_used.pop(checker, None)
        with suppress(ProcessLookupError):
            checker.kill()
        await checker.communicate()

    async def _trim(self) -> None:
        while True:
            await asyncio.sleep(_SPARE_SECONDS)
            idle = [self._idle.get_nowait() for _ in range(self._idle.qsize())]
            long_ago = asyncio.get_running_loop().time() - _SPARE_SECONDS
            spare = [checker for checker in idle[1:] if self._last_used[checker] < long_ago]
            for checker in reversed(idle):
                if checker not in spare:
                    self._idle.put_nowait(checker)
            await asyncio.gather(*map(self._end, spare))


async def _ask(checker: Process, task: Task) -> Message:
    assert checker.stdin and checker.stdout
    job = None
    try:
        checker.stdin.write(framed(task))
        await checker.stdin.drain()
        while True:
            (length,) = LENGTH.unpack(await checker.stdout.readexactly(LENGTH.size))
            message: Message = pickle.loads(await checker.stdout.readexactly(length))
            if message.kind != "job":
                return message
            job = message.content
    except (asyncio.IncompleteReadError, ConnectionError):
        raise _Died(job, await checker.wait()) from None
