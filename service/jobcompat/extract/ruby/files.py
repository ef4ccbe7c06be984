"""Which files of a folder are read: its Ruby, its views, and the YAML that configures it."""

import codecs
import re
from contextlib import suppress
from pathlib import Path as File
from typing import Final

from jobcompat.extract.language import Folder
from jobcompat.extract.ruby.templates import ruby_in_erb, ruby_in_outline

CODE: Final = (".rb", ".rake")
DOCUMENTS: Final = (".yml", ".yaml", ".yml.erb")
TEMPLATES: Final = (".erb", ".haml", ".slim")
PROCFILE: Final = "Procfile"
_NOT_THE_APPS = ("spec", "test", "tests", "features", "vendor", "tmp", "log", "coverage")
_TESTS = ("_spec.rb", "_test.rb")
_CODING = re.compile(rb"\A(?:#!.*\n)?[ \t]*#.*coding[:=][ \t]*([\w.-]+)")


def ruby_files(folder: Folder) -> dict[File, bytes]:
    """With the Ruby in the templates of its views."""
    found = _read(folder, (*CODE, *TEMPLATES))
    return {file: code for file, data in found.items() if (code := ruby_in(file, data)) is not None}


def ruby_in(file: File, data: bytes) -> bytes | None:
    """A template's code keeps its lines. None for a template that is no view."""
    if file.suffix not in TEMPLATES:
        return data
    if "views" not in file.parts:
        return None
    return (
        ruby_in_erb(data) if file.suffix == ".erb" else ruby_in_outline(data, is_slim=file.suffix == ".slim")
    )


def procfile_lines(folder: Folder) -> list[str]:
    """Its commands, without the names of their processes."""
    procfile = folder.path / PROCFILE
    if not (folder.tree.holds(procfile) and procfile.is_file()) or folder.excludes(procfile):
        return []
    lines = in_utf8(folder.bytes_of(procfile)).decode().splitlines()
    return [line.partition("#")[0].partition(":")[2] for line in lines]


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
