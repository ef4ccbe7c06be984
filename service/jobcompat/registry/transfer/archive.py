"""The file: gzip of a line of JSON, and then each table as COPY prints it, closed by a line `\\.`.

Gzip ends with a length and a checksum, so a file that is cut off or damaged shows itself.
"""

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

import msgspec

from jobcompat.errors import JobcompatError

_MAGIC: Final = b"jobcompat export "
_FIRST_LINE: Final = _MAGIC + b"1\n"
_END_OF_TABLE: Final = b"\\.\n"
_CHUNK_BYTES: Final = 2**18


class Header(msgspec.Struct, frozen=True):
    """`tables` has the columns of each, in an order that they load in; `sequences` the next value of each."""

    revision: str
    tables: dict[str, list[str]]
    sequences: dict[str, int]


class Writer:
    def __init__(self, path: Path, stream: gzip.GzipFile) -> None:
        self._path = path
        self._stream = stream

    def begin(self, header: Header) -> None:
        self.write(_FIRST_LINE + msgspec.json.encode(header) + b"\n")

    def write(self, data: bytes) -> None:
        with _writing(self._path):
            self._stream.write(data)

    def end_table(self) -> None:
        self.write(_END_OF_TABLE)


class Reader:
    def __init__(self, path: Path, stream: gzip.GzipFile) -> None:
        self.path = path
        self._stream = stream
        with _reading(path):
            first = stream.readline(100) if _is_gzip(stream) else b""
            if not first.startswith(_MAGIC):
                raise JobcompatError(f"{path} is not an export of jobcompat")
            if first != _FIRST_LINE:
                raise self.too_new()
            self.header = msgspec.json.decode(stream.readline(2**20), type=Header)

    def too_new(self) -> JobcompatError:
        return JobcompatError(f"a newer jobcompat has written {self.path}: upgrade this one")

    def table(self) -> Iterator[bytes]:
        """The rows of the next table, some at a time."""
        chunk = bytearray()
        with _reading(self.path):
            while (row := self._stream.readline()) != _END_OF_TABLE:
                if not row:
                    raise EOFError
                chunk += row
                if len(chunk) >= _CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
        yield bytes(chunk)

    def verify(self) -> None:
        """Reads to the end, where the checksum is."""
        with _reading(self.path):
            if self._stream.read(1):
                raise EOFError


@contextmanager
def create(path: Path) -> Iterator[Writer]:
    """The file is made aside, for its owner alone, and gets its name only once it is whole and on disk."""
    with _writing(path):
        target = path.resolve()
        if target.exists() and not target.is_file():
            raise JobcompatError(f"cannot write {path}: it is not a regular file")
        descriptor, draft = tempfile.mkstemp(".partial", f".{target.name}.", target.parent)
    try:
        with _writing(path), os.fdopen(descriptor, "wb") as file:
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as stream:
                yield Writer(path, stream)
            file.flush()
            os.fsync(file)
            Path(draft).replace(target)
            _sync(target.parent)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def read(path: Path) -> Iterator[Reader]:
    with _reading(path):
        stream = gzip.GzipFile(path)
    with stream:
        yield Reader(path, stream)


def _is_gzip(stream: gzip.GzipFile) -> bool:
    try:
        return bool(stream.peek(1))
    except gzip.BadGzipFile:
        return False


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JobcompatError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zlib.error, msgspec.DecodeError, UnicodeError):
        raise JobcompatError(f"{path} is cut off or damaged, and nothing is imported") from None
    except OSError as error:
        raise JobcompatError(f"cannot read {path}: {error.strerror}") from None
