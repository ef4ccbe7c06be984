"""From a Celery message, in kombu's envelope, to its jobs. Only JSON is decoded: never a pickle."""

import bz2
import lzma
import re
import zlib
from binascii import a2b_base64
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Final
from uuid import UUID

import msgspec

from jobcompat.frameworks.celery import riders
from jobcompat.messages import JobPlace
from jobcompat.scan.job import MALFORMED, Queued, Undecodable, call
from jobcompat.values import Json

MOST_MIB: Final = 16
BINDING: Final = b"_kombu.binding."
CONTROL_EXCHANGES: Final = (".pidbox", "celeryev")
# `rpc://` names a queue of results by its caller's UUID.
RESULT_QUEUE: Final = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A key of every signature, which is plain to see in these serializations even where they are not decoded.
_SIGNATURE: Final = b"subtask_type"
_PLAIN: Final = tuple(f"application/{kind}" for kind in ("json", "x-python-serialize", "x-msgpack", "x-yaml"))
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


class Properties(msgspec.Struct):
    delivery_info: Delivery
    body_encoding: str | None = None
    correlation_id: Any = None
    reply_to: Any = None

    @property
    def is_result(self) -> bool:
        """`rpc://` sends it straight to its caller's queue, and wants no reply."""
        if self.delivery_info.exchange or self.reply_to is not None or not self.correlation_id:
            return False
        return RESULT_QUEUE.fullmatch(self.delivery_info.routing_key or "") is not None


class Envelope(msgspec.Struct, rename={"content_type": "content-type"}):
    body: str
    properties: Properties
    content_type: str | None = None
    headers: Headers | None = None

    @property
    def is_control(self) -> bool:
        """Workers' commands, replies, events and results travel as jobs do."""
        if self.headers and self.headers.task:
            return False
        exchange = self.properties.delivery_info.exchange or ""
        return exchange.endswith(CONTROL_EXCHANGES) or self.properties.is_result

    def content(self) -> bytes:
        data = a2b_base64(self.body) if self.properties.body_encoding == "base64" else self.body.encode()
        if not self.headers or not (method := self.headers.compression):
            return data
        if method not in _DECOMPRESSORS:
            raise Undecodable("its compression is none of zlib, bzip2 and lzma")
        decompressor = _DECOMPRESSORS[method]()
        try:
            whole: bytes = decompressor.decompress(data, MOST_MIB * 2**20)
        except (zlib.error, lzma.LZMAError, OSError):
            raise Undecodable("it does not decompress") from None
        if not decompressor.eof:
            raise Undecodable(f"it is cut short, or decompresses to more than {MOST_MIB} MiB")
        return whole


envelope_of: Final = msgspec.json.Decoder(Envelope).decode


def decode(raw: bytes, *, id: str, queue: str, place: JobPlace) -> Iterator[Queued]:
    """`id`, `queue` and `place` say where the message was found. What it says of itself goes first."""
    job = Queued(id=id, queue=queue, place=place)
    steps, may_carry = [], True
    try:
        envelope = envelope_of(raw)
        if envelope.is_control:
            return
        if place == "reserved":
            job.queue = envelope.properties.delivery_info.routing_key or queue
        if headers := envelope.headers:
            job.name, job.id = headers.task, str(headers.id or id)
            job.place = "delayed" if headers.eta else place
        content = envelope.content()
        may_carry = _SIGNATURE in content or envelope.content_type not in _PLAIN
        if envelope.content_type != "application/json":
            raise Undecodable("it is not serialized as JSON")
        steps = _read_body(job, content, may_carry)
    except Undecodable as why:
        job.unreadable, job.forms = str(why), ()
    except MALFORMED:
        job.unreadable, job.forms = "it is not a Celery message in JSON", ()
    if job.name not in riders.BUILTINS:
        yield job
    if job.unreadable and job.name and may_carry:
        yield job.hidden_steps()
    yield from steps


def _read_body(job: Queued, content: bytes, may_carry: bool) -> list[Queued]:
    """Fills in `job`, and gives the steps that ride in it."""
    body = msgspec.json.decode(content)
    if b'"__type__"' in content:
        body = _untagged(body)
    if type(body) is dict:
        # The first protocol has it all in the body.
        job.name, job.id = job.name or msgspec.convert(body["task"], str), str(body.get("id") or job.id)
        job.place = "delayed" if body.get("eta") else job.place
        body = body.get("args", []), body.get("kwargs", {}), body
    if not job.name:
        job.name = None
        raise Undecodable("it names no task")
    args, kwargs, embedded = body
    job.forms = (call(args, kwargs),)
    steps = list(riders.linked(job, embedded or {}))
    if may_carry:
        steps += riders.passed(job, job.name, job.forms[0])
    return steps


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
