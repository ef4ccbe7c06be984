"""Whose request is being served, so that its checks take their turn, and end once nobody waits for them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Caller(NamedTuple):
    """`token` is a token's name. `leaving` returns once the caller has hung up."""

    token: str | None
    leaving: Callable[[], Awaitable[object]]


class CallerGone(Exception):
    """The caller has hung up."""


current: ContextVar[Caller | None] = ContextVar("caller", default=None)


async def while_awaited(work: Awaitable[T]) -> T:
    """Raises CallerGone, and cancels `work`, where the caller hangs up first."""
    if (caller := current.get()) is None:
        return await work
    leaving, working = asyncio.ensure_future(caller.leaving()), asyncio.ensure_future(work)
    try:
        await asyncio.wait([leaving, working], return_when=asyncio.FIRST_COMPLETED)
        if leaving.done():
            raise CallerGone
        return working.result()
    finally:
        leaving.cancel()
        working.cancel()
        await asyncio.gather(leaving, working, return_exceptions=True)


async def check_still_there() -> None:
    await while_awaited(asyncio.sleep(0))
