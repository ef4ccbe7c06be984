"""Runs the API on a socket, until a signal says to stop."""

import asyncio
import os
import socket
from typing import Final

import uvicorn

from jobcompat.api.access import Access
from jobcompat.api.app import create_app
from jobcompat.api.examples import load_examples
from jobcompat.errors import JobcompatError
from jobcompat.registry.checkers.pool import Checkers
from jobcompat.registry.database import connect
from jobcompat.registry.store import Store

_SECONDS_TO_FINISH: Final = 30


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


def run(database: str, listener: socket.socket, access: Access, examples: bool) -> None:
    """SIGTERM and SIGINT let the requests in hand finish, and then go to the handlers that were there."""
    asyncio.run(_run(database, listener, access, examples))


async def _run(database: str, listener: socket.socket, access: Access, examples: bool) -> None:
    host, port, *_ = listener.getsockname()
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    greeting = f"jobcompat is serving at {url}\nThe API is described at {url}/docs"
    async with Checkers() as checkers, connect(database) as engine:
        app = create_app(Store(engine, checkers), access)
        if examples:
            request = await load_examples(app, access, url)
            greeting += f"\n\nThe examples are loaded. This change would break a rollout:\n\n{request}\n"
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        # The socket listens already, so a request that comes at once only waits its turn.
        print(greeting, flush=True)
        await uvicorn.Server(config).serve([listener])
