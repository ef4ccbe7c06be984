"""From a request's text to models. Nothing unknown is passed over: a misspelt `dryRun` would publish."""

import asyncio
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Final, TypeVar
from urllib.parse import parse_qsl, unquote

from litestar import Request
from litestar.exceptions import ClientException, HTTPException, InternalServerException
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from litestar.types import ASGIApp, Receive, Scope, Send
from msgspec import Struct, inspect

from jobcompat.contracts.documents import decode, json_value
from jobcompat.contracts.parser import parse
from jobcompat.errors import InvalidInput
from jobcompat.values import Json, suggestion

S = TypeVar("S", bound=Struct)
T = TypeVar("T")

MOST_BODY_MIB: Final = 32
MOST_BODY_BYTES: Final = MOST_BODY_MIB * 2**20
# Parsed, a small value takes fifty times its bytes.
MOST_BODY_VALUES: Final = 2_000_000
_SMALL_BODY_BYTES: Final = 2**14
_TRUTHS: Final = {"true": True, "1": True, "false": False, "0": False}


async def read_body(request: Request[Any, Any, Any], model: type[S]) -> S:
    """As JSON, whatever the Content-Type: curl's default says it is a form. `access` keeps real forms out."""
    body = await read_bytes(request)
    return await parsed(lambda: parse(json_value(decode(body)), model), body)


async def parsed(read: Callable[[], T], body: bytes) -> T:
    """A large body is read in a thread, so that other requests go on."""
    return read() if len(body) < _SMALL_BODY_BYTES else await asyncio.to_thread(read)


async def read_bytes(request: Request[Any, Any, Any]) -> bytes:
    try:
        body = await request.body()
    except RequestEntityTooLarge:
        raise HTTPException(f"A body can have {MOST_BODY_MIB} MiB at most.", status_code=413) from None
    except InternalServerException:
        raise ClientException("The connection closed before the body ended.") from None
    if len(body) > MOST_BODY_VALUES and sum(map(body.count, b",[{")) > MOST_BODY_VALUES:
        limit = f"A body can have {MOST_BODY_VALUES:,} values at most"
        raise HTTPException(f"{limit}, counted as commas and opening brackets.", status_code=413)
    if not body.strip():
        raise InvalidInput("the body is empty, and this call needs a JSON object")
    return body


def read_query(request: Request[Any, Any, Any], model: type[S]) -> S:
    try:
        pairs = parse_qsl(request.scope["query_string"].decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInput("the query is not percent-encoded UTF-8") from None
    known = _fields(model)
    texts: dict[str, str] = {}
    for name, text in pairs:
        if name not in known:
            hint = suggestion(name, known) or f"; this call takes {', '.join(known) or 'none'}"
            raise InvalidInput(f"unknown query parameter `{name}`{hint}", (name,))
        if name in texts:
            raise InvalidInput("this query parameter is given twice", (name,))
        texts[name] = text
    return read_texts(texts, model)


def read_texts(texts: Mapping[str, str], model: type[S]) -> S:
    """The parameters of a path or a query, where numbers and booleans are text too."""
    return parse({name: _value(text, _fields(model)[name]) for name, text in texts.items()}, model)


@cache
def _fields(model: type[Struct]) -> dict[str, inspect.Type]:
    described = inspect.type_info(model)
    assert isinstance(described, inspect.StructType)
    return {field.encode_name: field.type for field in described.fields}


def _value(text: str, kind: inspect.Type) -> Json:
    match kind:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, *_)):
            return _value(text, inner)
        case inspect.BoolType():
            return _TRUTHS.get(text.lower(), text)
        case inspect.IntType() if re.fullmatch(r"-?[0-9]{1,100}", text):
            return int(text)
    return text


def keep_escapes(app: ASGIApp) -> ASGIApp:
    """Routes on the path as it was sent, since a server decodes `%2F`, and a name may hold a slash."""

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


def _decoded(name: str, text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInput(f"`{text}` is not percent-encoded UTF-8", (name,)) from None
