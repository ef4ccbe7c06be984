"""Runs the API on a socket, until a signal says to stop."""

import asyncio
import os
import socket
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Final

import uvicorn

from jobcompat.api.access import Access
from jobcompat.errors import JobcompatError
from jobcompat.registry.checkers.garbage import collect_for_checks
from jobcompat.registry.checkers.pool import Checkers
from jobcompat.registry.db.database import migrate, serving_engines
from jobcompat.registry.db.store import Store
from jobcompat.registry.upkeep import upkeep
from jobcompat.registry.webhooks.addresses import Networks
from jobcompat.server.app import create_app
from jobcompat.server.examples import load_examples
from jobcompat.server.logs import logging_as_json
from jobcompat.server.metrics import MeteredCheckers, MeteredQuickChecks
from jobcompat.server.middleware import observed
from jobcompat.server.processes import exit_if_signalled, supervise

_SECONDS_TO_FINISH: Final = 30
# Longer than proxies keep an idle connection, or one would now and then send into a socket that is closing.
_KEEP_ALIVE_SECONDS: Final = 75


@dataclass(frozen=True)
class ServerOptions:
    database: str = field(repr=False)
    workers: int
    trusted_proxies: list[str]
    check_seconds: float
    lock_seconds: float
    keep_refused: timedelta | None
    webhook_networks: Networks
    log_level: str
    examples: bool


def listen(host: str, port: int, access: Access) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        # IPv4 first: `localhost` has an IPv6 address even where IPv6 is off.
        family, *_, address = min(found, key=lambda entry: entry[0])
        access.check_address(str(address[0]))
        listener = socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        raise JobcompatError(f"cannot listen on `{host}`: there is no such address") from None
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise JobcompatError(f"cannot listen on {host}, port {port}: {cause}") from None
    # asyncio sets this only on sockets of its own making. Without it an answer can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(settings: ServerOptions, listener: socket.socket) -> None:
    """SIGTERM and SIGINT let the requests in hand finish, and then go to the handlers that were there."""
    host, port, *_ = listener.getsockname()
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    greeting = f"jobcompat is serving at {url}\nThe API is described at {url}/docs"
    asyncio.run(migrate(settings.database))
    if settings.examples:
        request = asyncio.run(_load_examples(settings, url))
        greeting += f"\n\nThe examples are loaded. This change would break a rollout:\n\n{request}\n"
    # The socket listens already, so a request that comes at once only waits its turn.
    print(greeting, flush=True)
    if settings.workers == 1:
        asyncio.run(_serve(settings, listener))
    else:
        work = partial(_work, settings, listener)
        supervise(work, settings.workers, listener.close, _SECONDS_TO_FINISH + 10)


async def _load_examples(settings: ServerOptions, url: str) -> str:
    access = Access.from_environment()
    async with Checkers() as checkers, serving_engines(settings.database) as engines:
        return await load_examples(Store(engines.main, checkers), access, url)


def _work(settings: ServerOptions, listener: socket.socket) -> None:
    with logging_as_json(settings.log_level):
        asyncio.run(_serve(settings, listener))


async def _serve(settings: ServerOptions, listener: socket.socket) -> None:
    metered = MeteredCheckers(settings.check_seconds)
    async with metered as checkers, serving_engines(settings.database) as engines:
        store = Store(
            engines.main,
            checkers,
            lease=settings.lock_seconds,
            spare=engines.spare,
            glance=engines.glance,
            webhook_networks=settings.webhook_networks,
            quick=MeteredQuickChecks(),
        )
        config = uvicorn.Config(
            observed(create_app(store, Access.from_environment())),
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=bool(settings.trusted_proxies),
            forwarded_allow_ips=settings.trusted_proxies,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        async with upkeep(store, settings.keep_refused):
            config.load()
            collect_for_checks()
            exit_if_signalled()
            await uvicorn.Server(config).serve([listener])
