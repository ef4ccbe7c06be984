"""From `.proto` text to descriptors, with protoc."""

import ast
import re
from contextlib import suppress
from functools import lru_cache
from importlib.resources import files
from pathlib import Path as File
from tempfile import TemporaryDirectory

import msgspec
from google.protobuf.descriptor import Descriptor, FileDescriptor
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_tools import _protoc_compiler as protoc

from jobcompat.errors import InvalidInput
from jobcompat.values import Json, canonical, show, suggestion

WELL_KNOWN = File(str(files("grpc_tools") / "_proto"))
IMPORT_NAME = re.compile(r"(?:\w[\w.@+-]{0,99}/){0,20}\w[\w.@+-]{0,99}", re.ASCII)
_MAIN = "jobcompat_schema.proto"


def compile_source(source: Json) -> FileDescriptor:
    """`source` is the text of a file, or `{source, imports}` with the text of each import by its name."""
    return _remembered(canonical(source))


@lru_cache(maxsize=64)
def _remembered(source: bytes) -> FileDescriptor:
    """Each message of a file may be checked as a schema of its own."""
    return compile_texts(msgspec.json.decode(source))


def compile_texts(source: Json) -> FileDescriptor:
    """As `compile_source`, into a pool that nobody else has."""
    texts = _texts(source)
    with TemporaryDirectory(prefix="jobcompat-") as folder:
        try:
            for name, text in texts.items():
                File(folder, name).parent.mkdir(parents=True, exist_ok=True)
                File(folder, name).write_text(text, encoding="utf-8")
        except (FileExistsError, IsADirectoryError, NotADirectoryError):
            raise InvalidInput("one import's name is the folder of another", ("imports",)) from None
        try:
            # Unlike protoc's command line, this raises its errors and does not print them.
            modules = protoc.get_protos(_MAIN.encode(), [folder.encode(), bytes(WELL_KNOWN)])
        except protoc.ProtocErrors as failure:
            raise InvalidInput(_complaint(str(failure))) from None
    pool = DescriptorPool()
    try:
        for _, code in modules:
            literal = re.search(r"AddSerializedFile\((b'.*')\)$", code.decode(errors="replace"), re.MULTILINE)
            assert literal, "protoc's Python modules hold their descriptor"
            pool.AddSerializedFile(ast.literal_eval(literal[1]))
    except TypeError as error:
        raise InvalidInput(str(error)) from None
    return pool.FindFileByName(_MAIN)


def _texts(source: Json) -> dict[str, str]:
    match source:
        case str():
            return {_MAIN: source}
        case {"source": str(text), "imports": dict(imports), **others} if not others:
            for name, imported in imports.items():
                if not IMPORT_NAME.fullmatch(name) or not isinstance(imported, str):
                    raise InvalidInput(
                        "an import is a relative path, with the text of that file", ("imports", name)
                    )
            return imports | {_MAIN: text}
    raise InvalidInput(
        f"a Protobuf schema is the text of a `.proto` file, or `{{source, imports}}`: {show(source)}"
    )


def _complaint(errors: str) -> str:
    first = errors.splitlines()[0]
    found = re.match(r"(.*?):(-?\d+):(-?\d+) error: (.*)", first)
    if not found:
        return first
    if found[2] == "-1":
        return f"`{found[1]}` is not among the schema's `imports`, and no file is opened here"
    file = "" if found[1] == _MAIN else f" of {found[1]}"
    return f"line {int(found[2]) + 1}{file}: {found[4]}"


def pick_message(file: FileDescriptor, name: str | None) -> Descriptor:
    """The message `name`, or else the only one that no other holds."""
    tops = list(file.message_types_by_name.values())
    everything = list(tops)
    for message in everything:
        everything += message.nested_types
    if name is None:
        held = {f.message_type for m in everything for f in m.fields if f.message_type is not m}
        roots = [message for message in tops if message not in held]
        if len(roots) != 1:
            names = ", ".join(message.name for message in tops) or "the file has none"
            raise InvalidInput(f"say with `message` which type is the payload: {names}")
        return roots[0]
    for full_name in (f"{file.package}.{name}", name.removeprefix(".")):
        with suppress(KeyError):
            found: Descriptor = file.pool.FindMessageTypeByName(full_name)
            return found
    hint = suggestion(name, (message.name for message in everything))
    raise InvalidInput(f"there is no message `{name}`{hint}")
