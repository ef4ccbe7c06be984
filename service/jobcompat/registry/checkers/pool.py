"""The checkers of one server: one as a rule, and more while that one is held up."""

import asyncio
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, Final, TypeVar

from jobcompat.errors import InvalidInput
from jobcompat.registry.checkers.protocol import LENGTH, Message, Task, framed

T = TypeVar("T")

SECONDS_FOR_A_JOB: Final = 20.0
MOST_MEMORY_MIB: Final = 2048
_MOST_CHECKERS: Final = 8
_JOBS_TO_GIVE_UP: Final = 3
# A checker costs memory, so another is started only where none has come free for this long.
_PATIENCE: Final = 0.25
_SPARE_SECONDS: Final = 30


class _Died(Exception):
    def __init__(self, job: str | None) -> None:
        self.job = job


class Checkers:
    """A `Runner`. Use it as a context manager."""

    def __init__(self, seconds: float = SECONDS_FOR_A_JOB) -> None:
        self._seconds = seconds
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
        """Where a checker dies on a job, the check runs again with that job given up, and so `unproven`."""
        given_up: frozenset[str] | None = frozenset()
        while True:
            try:
                async with self._checker() as checker:
                    answer = await _ask(checker, Task(function, arguments, self._seconds, given_up))
            except _Died as death:
                if death.job is None or given_up is None or death.job in given_up:
                    whose = "this" if death.job is None else f"the contract of `{death.job}`"
                    raise InvalidInput(
                        f"reading {whose} takes more than {self._seconds:g} seconds or "
                        f"{MOST_MEMORY_MIB} MiB, "
                        "which are the limits"
                    ) from None
                given_up = given_up | {death.job} if len(given_up) + 1 < _JOBS_TO_GIVE_UP else None
                continue
            if answer.kind == "error":
                raise answer.content
            result: T = answer.content
            return result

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
                if (
                    clock() - self._last_freed >= _PATIENCE
                    and len(self._all) + self._starting < _MOST_CHECKERS
                ):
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
            # In a session of its own, Ctrl-C leaves it to finish the request in hand.
            checker = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", __package__, str(MOST_MEMORY_MIB * 2**20)),
                stdin=PIPE,
                stdout=PIPE,
                start_new_session=True,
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
        raise _Died(job) from None
