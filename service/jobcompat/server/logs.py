"""The server's log: a line of JSON for each event, on standard error."""

import logging
import os
import select
import threading
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Final

import msgspec

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_MOST_WAITING_LINES: Final = 10_000
_LONGEST_TEXT: Final = 4000
# A thread writes them, so that a reader who stops reading costs the oldest lines and stalls no request.
_waiting: deque[bytes] = deque(maxlen=_MOST_WAITING_LINES)
_encode: Final = msgspec.json.Encoder().encode


def log(level: str, message: str, **fields: object) -> None:
    """For the path of every request, where `logging` would cost several times as much."""
    event = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    if (id := request_id.get()) is not None:
        event["requestId"] = id
    _waiting.append(_encode(event) + b"\n")


@contextmanager
def logging_as_json(level: str) -> Iterator[None]:
    """`level` is jobcompat's own. Libraries only warn: below that they show URLs and statements."""
    ours = logging.getLevelNamesMapping()[level.upper()]
    logging.basicConfig(handlers=[_Handler()], level=max(ours, logging.WARNING), force=True)
    logging.getLogger("jobcompat").setLevel(ours)
    logging.captureWarnings(True)
    done = threading.Event()
    writer = threading.Thread(target=_write_until, args=[done], name="log", daemon=True)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join(2)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info and record.exc_info[1]
        more = {"error": _described(error)} if error else {}
        log(record.levelname.lower(), _text(record.getMessage()), logger=record.name, **more)


def _described(error: BaseException) -> str:
    """Without its causes: that of a database's error quotes the row."""
    return "".join([*traceback.format_tb(error.__traceback__), f"{type(error).__name__}: {_text(error)}"])


def _text(value: object) -> str:
    return str(value)[:_LONGEST_TEXT].encode(errors="backslashreplace").decode()


def _write_until(done: threading.Event) -> None:
    is_over = False
    while not is_over:
        is_over = done.wait(0.05)
        while _waiting:
            # A pipe keeps a write of this size in one piece, whatever other workers write.
            lines = _waiting.popleft()
            while _waiting and len(lines) + len(_waiting[0]) <= select.PIPE_BUF:
                lines += _waiting.popleft()
            with suppress(OSError):
                while lines:
                    lines = lines[os.write(2, lines) :]
