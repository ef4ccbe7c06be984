"""The envelope in which kombu carries Celery's messages. Only JSON is decoded: never a pickle."""

import bz2
import lzma
import re
import zlib
from binascii import a2b_base64
from collections.abc import Callable
from functools import partial
from typing import Any, Final
from uuid import UUID

import msgspec

from jobcompat.scan.job import Unreadable
from jobcompat.values import Json

MOST_MIB: Final = 16
_DECOMPRESSORS: Final[dict[str, Callable[[], Any]]] = {
    # Despite its name, kombu fills this one with zlib's format.
    "application/x-gzip": zlib.decompressobj,
    "application/x-bz2": bz2.BZ2Decompressor,
    "application/x-lzma": partial(lzma.LZMADecompressor, memlimit=128 * 2**20),
}


class Headers(msgspec.Struct):
    task: str | None = None
    id: Any = None
    eta: Any = None
    compression: str | None = None


class Delivery(msgspec.Struct):
    exchange: str | None = None
    routing_key: str | None = None
    redelivered: Any = False


class Properties(msgspec.Struct):
    delivery_info: Delivery
    body_encoding: str | None = None


class Envelope(msgspec.Struct, rename={"content_type": "content-type"}):
    body: str
    properties: Properties
    content_type: str | None = None
    headers: Headers | None = None

    @property
    def is_control(self) -> bool:
        """Workers' commands, replies and events travel as jobs do."""
        return not (self.headers and self.headers.task) and is_control(self.properties.delivery_info.exchange)

    def content(self) -> bytes:
        data = a2b_base64(self.body) if self.properties.body_encoding == "base64" else self.body.encode()
        if not self.headers or not (method := self.headers.compression):
            return data
        if method not in _DECOMPRESSORS:
            raise Unreadable("its compression is none of zlib, bzip2 and lzma")
        decompressor = _DECOMPRESSORS[method]()
        try:
            whole: bytes = decompressor.decompress(data, MOST_MIB * 2**20)
        except (zlib.error, lzma.LZMAError, OSError):
            raise Unreadable("it does not decompress") from None
        if not decompressor.eof:
            raise Unreadable(f"it is cut short, or decompresses to more than {MOST_MIB} MiB")
        return whole


listed: Final = msgspec.json.Decoder(Envelope).decode
# With its exchange and its routing key.
unacked: Final = msgspec.json.Decoder(tuple[Envelope, Any, Any]).decode


def is_control(exchange: str | None) -> bool:
    return exchange is not None and exchange.endswith((".pidbox", "celeryev"))


def parsed(content: bytes) -> Json:
    body = msgspec.json.decode(content)
    return _untagged(body) if b'"__type__"' in content else body


def _untagged(value: Json) -> Json:
    """A UUID, a time, a decimal or bytes as the text that a schema knows it by."""
    if type(value) is list:
        return list(map(_untagged, value))
    if type(value) is not dict:
        return value
    if value.keys() != {"__type__", "__value__"}:
        return {key: _untagged(item) for key, item in value.items()}
    tag, inner = value["__type__"], value["__value__"]
    if tag in ("datetime", "time") and not re.search(r"[+-]\d\d:[\d:.]+$", inner):
        # A naive one is of its type all the same, though JSON Schema's formats want an offset.
        return inner + "Z"
    return str(UUID(**inner)) if tag == "uuid" else _untagged(inner)
