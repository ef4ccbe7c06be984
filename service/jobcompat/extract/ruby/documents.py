"""YAML files as Rails reads them, with what ERB puts into them left unknown."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path as File
from typing import NamedTuple

from jobcompat.contracts.documents import Bare, Node
from jobcompat.contracts.yaml_parser import yaml_nodes
from jobcompat.extract.ruby.analysis.values import Array, Entry, Hash, Key, Literal, Opaque, Symbol, Value
from jobcompat.values import digest

_COMPUTED = "computed_by_erb"
_TAG = re.compile(r"<%(=?)(?:(?!<%)(?s:.))*?%>")
_OTHER_ENVIRONMENTS = ("development", "test", "staging")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}


class Section(NamedTuple):
    """A mapping, and the keys that lead to it. Keys that are symbols have lost their colon."""

    file: File
    keys: tuple[str, ...]
    line: int
    entries: dict[str, Node]

    def text(self, key: str) -> str:
        node = self.entries.get(key)
        return node.value.removeprefix(":") if node and isinstance(node.value, str) else ""


def sections_of(file: File, data: bytes) -> list[Section]:
    """Those that count in production. Raises Malformed."""
    text = _TAG.sub(_marked, data.decode())
    return [section for node in yaml_nodes(text) for section in _sections(file, (), node)]


def _marked(tag: re.Match[str]) -> str:
    output = f"{_COMPUTED}_{digest(tag[0].strip('<%=->').split())[:8]}" if tag[1] else ""
    return output + "\n" * tag[0].count("\n")


def _sections(file: File, keys: tuple[str, ...], node: Node) -> Iterator[Section]:
    if isinstance(node.value, list):
        for item in node.value:
            yield from _sections(file, (*keys, ""), item)
    elif isinstance(node.value, dict):
        entries = {key.removeprefix(":"): inner for key, inner in node.value.items()}
        yield Section(file, keys, node.line, entries)
        for key, inner in entries.items():
            if key != "args" and (keys or key not in _OTHER_ENVIRONMENTS):
                yield from _sections(file, (*keys, key), inner)


def value_of(node: Node) -> Value:
    if isinstance(node.value, list):
        return Array(tuple([value_of(item)] for item in node.value))
    if isinstance(node.value, dict):
        return Hash({key_of(key): Entry([value_of(inner)]) for key, inner in node.value.items()})
    if _COMPUTED in node.value:
        return Opaque()
    if not isinstance(node.value, Bare):
        return Literal(node.value)
    with suppress(ValueError):
        return Literal(int(node.value))
    return Literal(_WORDS[node.value]) if node.value in _WORDS else key_of(str(node.value))


def queue_of(node: Node) -> Value:
    """One that ERB makes is known by the code of its tags."""
    return Opaque(node.value) if isinstance(node.value, str) and _COMPUTED in node.value else value_of(node)


def key_of(text: str) -> Key:
    return Symbol(text[1:]) if re.fullmatch(r":\w+", text) else Literal(text)
