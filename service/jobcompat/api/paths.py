"""Lets a name with a slash be one step of a path.

An ASGI server decodes `%2F` before the router sees it. So route on the path as it was sent, and decode
each parameter afterwards.
"""

from urllib.parse import quote, unquote

from litestar.types import ASGIApp, Receive, Scope, Send

from jobcompat.errors import InvalidInput


def keep_escapes(app: ASGIApp) -> ASGIApp:
    async def routed(scope: Scope, receive: Receive, send: Send) -> None:
        if raw := scope.get("raw_path"):
            scope["path"] = raw.decode(errors="replace")
        await app(scope, receive, send)

    return routed


def unescape_parameters(app: ASGIApp) -> ASGIApp:
    async def handled(scope: Scope, receive: Receive, send: Send) -> None:
        # A new dictionary: the router caches the one that it gave.
        scope["path_params"] = {name: _decoded(name, text) for name, text in scope["path_params"].items()}
        await app(scope, receive, send)

    return handled


def path_of(*steps: str) -> str:
    return "".join(f"/{quote(step, safe='')}" for step in steps)


def _decoded(name: str, text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInput(f"`{text}` is not percent-encoded UTF-8", (name,)) from None
