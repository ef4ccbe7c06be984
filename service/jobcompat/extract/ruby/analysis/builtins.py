"""What the methods of Ruby's and Active Support's own hashes, arrays and texts give."""

from collections.abc import Callable
from dataclasses import replace
from typing import Final

from jobcompat.extract.ruby.analysis.constants import camelized, underscored
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import (
    Array,
    Class,
    Entry,
    Hash,
    Key,
    Literal,
    Opaque,
    Passed,
    Symbol,
    Text,
    Value,
    Values,
    as_array,
    pattern_of,
    text_like,
    texts,
    without_nil,
)

COPYING: Final = ("dup", "clone", "deep_dup", "freeze", "itself", "presence")
MERGING: Final = ("merge", "deep_merge", "update")
DEFAULTING: Final = ("reverse_merge", "with_defaults")
SELECTING: Final = (
    *("select", "filter", "reject", "uniq", "compact", "compact_blank", "sort", "sort_by", "shuffle"),
    *("reverse", "take", "drop"),
)
_PICKING = ("[]", "fetch", "first", "last", "sample", "find", "detect")
_BY_KEYS: dict[str, type[Key]] = {"stringify_keys": Literal, "symbolize_keys": Symbol, "as_json": Literal}


def plain_name(call: Node) -> str:
    """The name of its method, or of the one that does the same."""
    name = call.name.removesuffix("!")
    if not name.endswith("transform_keys"):
        return name
    block = call["block"]
    each = call.block_symbol or (block.statements[-1].name if block and block.statements else "")
    same = {"to_sym": "symbolize_keys", "to_s": "stringify_keys"}.get(each, "transform_keys")
    return name.removesuffix("transform_keys") + same


def of_builtin(receiver: Value, name: str, passed: Passed) -> Values | None:
    """None where it is not known. A method that ends in `!` gives what it makes of its receiver."""
    name = name.removesuffix("!")
    if name in COPYING:
        return [receiver]
    if isinstance(receiver, Hash):
        return _of_hash(receiver, name, passed)
    if isinstance(receiver, Array):
        return _of_array(receiver, name, passed)
    if name in (*MERGING, *DEFAULTING) and any(isinstance(each, Hash) for each in passed.at(0)):
        return _of_hash(Hash(others=receiver), name, passed)
    return _of_text(receiver, name, passed)


def _of_text(receiver: Value, name: str, passed: Passed) -> Values | None:
    pattern = pattern_of(receiver)
    if isinstance(receiver, Class):
        return [Literal(pattern)] if name in ("name", "to_s") else None
    if not isinstance(receiver, Literal | Symbol | Text):
        return [Text()] if name in ("camelize", "classify") else None
    match name:
        case "to_s" | "to_str":
            return [text_like(pattern)]
        case "to_sym":
            return [Text(pattern) if "*" in pattern else Symbol(pattern)]
        case "camelize" | "classify" | "camelcase":
            return [text_like(camelized(pattern).replace("_*", "*").replace("/*", "::*"))]
        case "gsub" | "sub" | "remove" | "delete_prefix" | "delete_suffix" if "*" not in pattern:
            return _replaced(pattern, name, texts(passed.positional.members))
        case "demodulize":
            return [text_like(pattern.rpartition("::")[2])]
        case "underscore":
            return [text_like(underscored(pattern))]
        case "+" if isinstance(receiver, Text) or isinstance(receiver.value, str):
            return [text_like(pattern + pattern_of(each)) for each in passed.at(0)]
    return None


def _replaced(text: str, name: str, given: list[str] | None) -> Values | None:
    match name, given:
        case "gsub" | "sub", [old, new]:
            return [Literal(text.replace(old, new, 1 if name == "sub" else -1))]
        case "remove", [old]:
            return [Literal(text.replace(old, ""))]
        case "delete_prefix", [old]:
            return [Literal(text.removeprefix(old))]
        case "delete_suffix", [old]:
            return [Literal(text.removesuffix(old))]
    return None


def _of_hash(hash: Hash, name: str, passed: Passed) -> Values | None:
    first, entries = passed.at(0), hash.entries
    if kind := _BY_KEYS.get(name.removeprefix("deep_")):
        return [with_keys(hash, kind, is_deep=name.startswith("deep_") or name == "as_json")]
    if name in MERGING and len(passed.gathered.items) == 1:
        return [hash.merged(each) for each in first]
    if name in DEFAULTING:
        return [Hash().merged(each).merged(hash) for each in first]
    match name:
        case "to_h" | "to_hash":
            return [hash]
        case "with_indifferent_access":
            return [_indifferent(hash)]
        case "to_json":
            return [Text(content=[hash])]
        case "compact" | "compact_blank":
            return [replace(hash, entries={key: _unless_nil(entry) for key, entry in entries.items()})]
        case "slice" | "except" | "without" | "delete" if listed := texts(passed.positional.members):
            kept = {k: entry for k, entry in entries.items() if (k.value in listed) == (name == "slice")}
            return [replace(hash, entries=kept)]
        case "values":
            return [Array(rest=_all_in(hash))]
        case "keys":
            return [Array(rest=[*entries, *([Opaque()] if hash.others else [])])]
        case "[]" | "fetch" | "dig" if name != "dig" or len(passed.gathered.items) == 1:
            names = texts(first)
            found = _all_in(hash) if names is None else [value for key in names for value in hash.get(key)]
            if names is not None and hash.others:
                found.append(Opaque())
            is_there = names is not None and all(
                any(key.value == each and entry.is_sure for key, entry in entries.items()) for each in names
            )
            return found + ([] if is_there else passed.at(1)) or [Literal(None)]
    return None


def _all_in(hash: Hash) -> Values:
    known = [value for entry in hash.entries.values() for value in entry.values]
    return [*known, Opaque()] if hash.others or not known else known


def _unless_nil(entry: Entry) -> Entry:
    is_there = all(each != Literal(None) and isinstance(each, Key | Text | Hash) for each in entry.values)
    return Entry(without_nil(entry.values), entry.is_sure and is_there)


def with_keys(value: Value, kind: type[Key], is_deep: bool) -> Value:
    if is_deep:
        value = _within(value, lambda each: with_keys(each, kind, is_deep))
    if not isinstance(value, Hash):
        return value
    return Hash({kind(str(key.value)): entry for key, entry in value.entries.items()}, value.others)


def _indifferent(value: Value) -> Value:
    """So are the hashes within it."""
    value = _within(value, _indifferent)
    return replace(value, is_indifferent=True) if isinstance(value, Hash) else value


def _within(value: Value, change: Callable[[Value], Value]) -> Value:
    def changed(values: Values) -> Values:
        return list(map(change, values))

    if isinstance(value, Array):
        return replace(value, items=tuple(map(changed, value.items)), rest=changed(value.rest))
    if isinstance(value, Hash):
        return replace(
            value, entries={k: Entry(changed(e.values), e.is_sure) for k, e in value.entries.items()}
        )
    return value


def _of_array(array: Array, name: str, passed: Passed) -> Values | None:
    index = passed.at(0)[0] if len(passed.at(0)) == 1 else None
    if name in ("[]", "first") and array.items:
        place = (
            0 if index is None and name == "first" else index.value if isinstance(index, Literal) else None
        )
        if isinstance(place, int) and 0 <= place < len(array.items) and (name == "[]" or index is None):
            return array.items[place]
    if name in _PICKING:
        return array.members or None
    if name in SELECTING:
        drops_nil = name in ("compact", "compact_blank", "select", "filter", "reject")
        return [Array(rest=without_nil(array.members) if drops_nil else array.members)]
    match name:
        case "to_a":
            return [array]
        case "to_json":
            return [Text(content=[array])]
        case "<<" | "push" | "append":
            return [array + passed.gathered]
        case "unshift" | "prepend":
            return [passed.gathered + array]
        case "+" | "concat":
            return [array + as_array(each) for each in passed.at(0)]
        case "flatten":
            return [Array(rest=flat(array.members))]
    return None


def flat(values: Values) -> Values:
    return [inner for each in values for inner in (each.members if isinstance(each, Array) else [each])]
