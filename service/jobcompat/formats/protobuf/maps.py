"""A map's two spellings: `map<K, V>`, and Java's list of messages with `option map_entry`.

protoc refuses that option in a file. Without it the bytes are the same, but the entry is a message like any.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Final, TypeAlias

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import DescriptorProto

from jobcompat.errors import InvalidInput
from jobcompat.formats.protobuf.compiler import compile_source
from jobcompat.formats.protobuf.descriptors import as_text
from jobcompat.formats.protobuf.printer import described, messages_in
from jobcompat.values import Json

_Imports: TypeAlias = tuple[tuple[str, str], ...]

_OPTION: Final = re.compile(r"\boption\s+map_entry\s*=\s*true\s*;")
# Stands in for the option while protoc reads the file. No field can have this number.
_MARK: Final = DescriptorProto.ReservedRange(start=19777, end=19778)


def plain(text: str) -> str:
    return _OPTION.sub("", text)


def without_option(text: str, imports: Mapping[str, str]) -> Json:
    """A source in which each spelt-out entry is a plain message."""
    return _source(plain(text), {name: plain(other) for name, other in imports.items()})


def with_maps(text: str, imports: Mapping[str, str]) -> Json:
    """A source with `map<>` for each spelt-out entry. Where protoc takes no such map, they stay messages."""
    if not any(map(_OPTION.search, [text, *imports.values()])):
        return _source(text, imports)
    others = tuple((name, plain(other)) for name, other in imports.items())
    try:
        source = _source(_folded(text, others), {name: _folded(t, others) for name, t in imports.items()})
        compile_source(source)
    except InvalidInput:
        return without_option(text, imports)
    return source


def without_maps(source: Json) -> Json:
    """What `without_option` gives for Java's spelling of this source."""
    text, imports = text_of(source), {} if isinstance(source, str) else source["imports"]
    try:
        return _source(_unfolded(text, tuple(imports.items())), imports)
    except InvalidInput:
        return source


def text_of(source: Json) -> str:
    return str(source if isinstance(source, str) else source["source"])


def shifts_an_index(file: FileDescriptor) -> bool:
    """Whether a declared message comes after an entry: its index then depends on the spelling."""
    for _, message in messages_in(described(file)):
        are_entries = [inner.options.map_entry for inner in message.nested_type]
        if are_entries != sorted(are_entries):
            return True
    return False


@lru_cache(maxsize=64)
def _folded(text: str, imports: _Imports) -> str:
    if not _OPTION.search(text):
        return text
    marked = _OPTION.sub(f"reserved {_MARK.start};", text)
    proto = described(compile_source(_source(marked, dict(imports))))
    for name, message in list(messages_in(proto)):
        _make_entries(message, name)
    for _, message in messages_in(proto):
        if _MARK in message.reserved_range:
            message.reserved_range.remove(_MARK)
    return as_text(proto, dict(imports))


def _make_entries(message: DescriptorProto, name: str) -> None:
    """Names and orders the entries as protoc would. The other messages keep their places."""
    marked = {f"{name}.{inner.name}": inner for inner in message.nested_type if _MARK in inner.reserved_range}
    fields = [field for field in message.field if field.type_name in marked]
    used = {field.type_name for field in fields}
    if len(used) < len(fields):
        return
    places = [inner for full_name, inner in marked.items() if full_name in used]
    entries = [DescriptorProto(field=marked[field.type_name].field) for field in fields]
    for field, entry, place in zip(fields, entries, places, strict=True):
        entry.name = "".join(word[:1].upper() + word[1:] for word in field.name.split("_")) + "Entry"
        entry.options.map_entry = True
        field.type_name = f"{name}.{entry.name}"
        place.CopyFrom(entry)


@lru_cache(maxsize=64)
def _unfolded(text: str, imports: _Imports) -> str:
    proto = described(compile_source(_source(text, dict(imports))))
    entries = [message for _, message in messages_in(proto) if message.options.map_entry]
    for entry in entries:
        entry.ClearField("options")
    return as_text(proto, dict(imports)) if entries else text


def _source(text: str, imports: Mapping[str, str]) -> Json:
    return {"source": text, "imports": dict(imports)} if imports else text
