"""Which files of a folder are read: its Ruby, and the YAML that configures it."""

import codecs
import re
from contextlib import suppress
from pathlib import Path as File
from typing import Final

from jobcompat.extract.language import Folder

CODE: Final = (".rb", ".rake")
DOCUMENTS: Final = (".yml", ".yaml", ".yml.erb")
_NOT_THE_APPS = ("spec", "test", "tests", "features", "vendor", "tmp", "log", "coverage")
_TESTS = ("_spec.rb", "_test.rb")
_CODING = re.compile(rb"\A(?:#!.*\n)?[ \t]*#.*coding[:=][ \t]*([\w.-]+)")


def ruby_files(folder: Folder) -> dict[File, bytes]:
    return _read(folder, CODE)


def document_files(folder: Folder) -> dict[File, bytes]:
    return _read(folder, DOCUMENTS)


def _read(folder: Folder, endings: tuple[str, ...]) -> dict[File, bytes]:
    def is_foreign(path: File) -> bool:
        above = path.relative_to(folder.path).parts[:-1]
        if path.name.endswith(DOCUMENTS):
            return bool(above) and ("config" not in above or "locales" in above)
        # Below app/, `Vendor` and `AbTest` are the app's own.
        if "app" in above:
            return False
        return path.name.endswith(_TESTS) or (path.name in _NOT_THE_APPS and "lib" not in above)

    return {file: in_utf8(folder.bytes_of(file)) for file in folder.files(endings, is_foreign)}


def in_utf8(data: bytes) -> bytes:
    """Ruby takes any bytes in a comment, so those that are no text are replaced."""
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    if data.isascii():
        return data
    if stated := _CODING.match(data):
        with suppress(LookupError, ValueError):
            return data.decode(stated[1].decode(), errors="replace").encode()
    return data.decode(errors="replace").encode()
