"""JSON values, and paths into them."""

import hashlib
import json
from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from enum import Enum
from fractions import Fraction
from typing import Any, Final, TypeAlias

import msgspec

Json: TypeAlias = Any
Step: TypeAlias = str | int
Path: TypeAlias = tuple[Step, ...]


class Missing(Enum):
    """No value at all, which `None` cannot say: that is JSON's null."""

    MISSING = "missing"


MISSING: Final = Missing.MISSING


class _Truth(Enum):
    FALSE = False
    TRUE = True


_sorted_json = msgspec.json.Encoder(order="sorted")


def canonical(value: object) -> bytes:
    return _sorted_json.encode(value)


def digest(value: object) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def exact(number: float) -> Fraction | int:
    """The number as it was written: 0.1 is one tenth, not the nearest double."""
    return number if isinstance(number, int) else Fraction(repr(number))


def freeze(value: Json) -> Hashable:
    """A form that is equal where JSON values are: 1 equals 1.0, and does not equal true."""
    if isinstance(value, bool):
        return _Truth(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, list):
        return tuple(map(freeze, value))
    if isinstance(value, dict):
        return frozenset((key, freeze(item)) for key, item in value.items())
    frozen: Hashable = value
    return frozen


def thaw(frozen: Hashable) -> Json:
    if isinstance(frozen, _Truth):
        return frozen.value
    if isinstance(frozen, tuple):
        return list(map(thaw, frozen))
    if isinstance(frozen, frozenset):
        return {key: thaw(item) for key, item in sorted(frozen, key=lambda entry: entry[0])}
    return frozen


def same(one: Json, other: Json) -> bool:
    return freeze(one) == freeze(other)


def get(value: Json, path: Path) -> Json:
    """The value at `path`, or MISSING."""
    for step in path:
        if isinstance(step, str):
            found = isinstance(value, dict) and step in value
        else:
            found = isinstance(value, list) and 0 <= step < len(value)
        if not found:
            return MISSING
        value = value[step]
    return value


def put(value: Json, path: Path, item: Json) -> Json:
    """A copy of `value` with `item` at `path`, whose parent must be there."""
    if not path:
        return item
    copy = value.copy()
    copy[path[0]] = put(get(value, path[:1]), path[1:], item)
    return copy


def put_all(value: Json, items: Iterable[tuple[Path, Json]]) -> Json:
    for path, item in items:
        value = put(value, path, item)
    return value


def pointer(path: Path) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def show(value: Json, limit: int = 80) -> str:
    """A value for a message: JSON on one line, cut short where it is long."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, if any is near."""
    nearest = get_close_matches(word, list(known), n=1)
    return f"; did you mean `{nearest[0]}`?" if nearest else ""


def is_stand_in(text: str) -> bool:
    """How a contract spells a value that only the running app has."""
    return text.startswith("<") and text.endswith(">")
