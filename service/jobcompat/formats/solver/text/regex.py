"""ECMA 262 patterns, read into a tree.

Look-behinds and back-references are not regular. A tree is therefore read as wider or as narrower
than its pattern, and for all other patterns the two are the same.
"""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Final

import msgspec

from jobcompat.formats.validator import text_check

END = sys.maxunicode + 1


class Node(msgspec.Struct, frozen=True, cache_hash=True):
    pass


class Chars(Node, frozen=True):
    """Code points: the set starts at each even edge, and ends before each odd one."""

    edges: tuple[int, ...]

    def __contains__(self, point: int) -> bool:
        return bisect_right(self.edges, point) % 2 == 1

    def __invert__(self) -> "Chars":
        return Chars(tuple(sorted(set(self.edges) ^ {0, END})))

    def spans(self) -> Iterable[tuple[int, int]]:
        return zip(self.edges[::2], self.edges[1::2], strict=True)


class Sequence(Node, frozen=True):
    parts: tuple[Node, ...]


class Either(Node, frozen=True):
    parts: tuple[Node, ...]


class Repeat(Node, frozen=True):
    body: Node
    least: int
    most: int | None


class Ahead(Node, frozen=True):
    body: Node
    wanted: bool


class Anchor(Node, frozen=True):
    symbol: str


class Unreadable(Exception):
    """Syntax that ECMA 262 does not have."""


def _union(spans: Iterable[tuple[int, int]]) -> Chars:
    edges: list[int] = []
    for start, end in sorted(spans):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [start, end]
    return Chars(tuple(edges))


def chars(*ranges: str) -> Chars:
    """Each of `ranges` is one character, or the first and the last of a range."""
    return _union((ord(text[0]), ord(text[-1]) + 1) for text in ranges)


WORD: Final = chars("az", "AZ", "09", "_")
ANYTHING: Final = Repeat(Chars((0, END)), 0, None)
NOTHING: Final = Either(())
_CLASSES = {
    "d": chars("09"),
    "w": WORD,
    "s": chars("\t\r", "\u2000\u200a", *" \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"),
}
_DOT = ~chars(*"\n\r\u2028\u2029")
_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "0": "\0", "b": "\b"}
_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
# Past these, Unicode has only blocks whose code points are all alike.
_ASSIGNED = (range(0xD800), range(0xE000, 0x33480), range(0xE0000, 0xE1001))


@lru_cache(maxsize=64)
def _property(name: str) -> Chars:
    """Asked of the real engine, which knows every script and its own version of Unicode."""
    try:
        has = text_check("pattern", rf"^\p{{{name}}}$")
    except ValueError:
        raise Unreadable(name) from None
    points = [point for block in _ASSIGNED for point in block if has(chr(point))]
    blocks = [(0x33480, 0xE0000), (0xE1001, 0xF0000), (0xF0000, END)]
    spans = [(point, point + 1) for point in points]
    return _union(spans + [block for block in blocks if has(chr(block[0]))])


def _in_any_case(members: Chars) -> Chars:
    points = [point for pair in _case_pairs() if any(point in members for point in pair) for point in pair]
    return _union([*members.spans(), *((point, point + 1) for point in points)])


@cache
def _case_pairs() -> list[list[int]]:
    """The sets of code points that differ only in case."""
    by_fold: dict[str, list[int]] = {}
    for char in map(chr, range(0x1F000)):
        if char.lower() != char.upper():
            fold = char.casefold() if len(char.casefold()) == 1 else char.lower()
            by_fold.setdefault(fold, []).append(ord(char))
    return list(by_fold.values())


class Reader:
    """Reads one pattern. `loose` gathers the places of characters that only Annex B lets go unescaped."""

    def __init__(self, source: str, wider: bool) -> None:
        self.source, self.wider, self.position = source, wider, 0
        self.groups: list[Node] = []
        self.anchors = 0
        self.cased: Callable[[Chars], Chars] = lambda members: members
        self.loose: list[int] = []

    def read(self) -> Node:
        # This, `\A` and `\z` are not ECMA 262, but pydantic writes them and the validator takes them.
        self.cased = _in_any_case if self._take(r"\(\?i\)") else self.cased
        node = self._either()
        if self.position < len(self.source):
            raise Unreadable(self.source)
        return node

    def _take(self, pattern: str) -> re.Match[str] | None:
        match = re.compile(pattern, re.DOTALL | re.ASCII).match(self.source, self.position)
        self.position = match.end() if match else self.position
        return match

    def _need(self, pattern: str) -> str:
        if match := self._take(pattern):
            return match[0]
        raise Unreadable(self.source)

    def _either(self) -> Node:
        parts = [self._sequence()]
        while self._take(r"\|"):
            parts.append(self._sequence())
        return parts[0] if len(parts) == 1 else Either(tuple(parts))

    def _sequence(self) -> Node:
        parts = []
        while not self._take(r"(?=[|)]|\Z)"):
            node = self._atom()
            if match := self._take(r"([*+?])\??"):
                node = Repeat(node, *_COUNTS[match[1]])
            elif match := self._take(r"\{(\d{1,9})(,?)(\d{0,9})\}\??"):
                least, comma, most = match.groups()
                is_unbounded = comma and not most
                node = Repeat(node, int(least), None if is_unbounded else int(most or least))
            parts.append(node)
        return parts[0] if len(parts) == 1 else Sequence(tuple(parts))

    def _atom(self) -> Node:
        if match := self._take(r"\^|\$|\\[bBAz]"):
            self.anchors += 1
            return Anchor(match[0][-1].replace("A", "^").replace("z", "$"))
        if match := self._take(r"\(\?(<?)([=!])"):
            return self._look(behind=bool(match[1]), wanted=match[2] == "=")
        if match := self._take(r"\((?:(\?:)|\?P?<\w+>|(?!\?))"):
            return self._group(capturing=not match[1])
        if match := self._take(r"\\(?:([1-9]\d{0,3})|k<\w+>)"):
            group = self.groups[int(match[1]) - 1 :][:1] if match[1] else []
            return Repeat(group[0] if group else ANYTHING, 0, 1) if self.wider else NOTHING
        if match := self._take(r"\[(\^?)"):
            members = self.cased(self._class())
            return ~members if match[1] else members
        if self._take(r"\."):
            return _DOT
        if self._take(r"(?=[(*+?]|\{\d+,?\d*\})"):
            raise Unreadable(self.source)
        if self._take(r"(?=[{}\]])"):
            self.loose.append(self.position)
        return self.cased(self._character())

    def _group(self, capturing: bool) -> Node:
        index, anchors = len(self.groups), self.anchors
        if capturing:
            self.groups.append(ANYTHING)
        body = self._either()
        self._need(r"\)")
        # A back-reference repeats the group's text, but not what the group asked of its surroundings.
        if capturing and anchors == self.anchors and self.wider:
            self.groups[index] = body
        return body

    def _look(self, behind: bool, wanted: bool) -> Node:
        self.anchors += 1
        wider = self.wider
        self.wider = wider == wanted
        body = self._group(capturing=False)
        self.wider = wider
        if behind:
            return Sequence(()) if wider else NOTHING
        return Ahead(body, wanted)

    def _class(self) -> Chars:
        members = []
        while not self._take(r"\]"):
            low = self._character()
            if self._take(r"-(?!\])"):
                dash, high = self.position - 1, self._character()
                if all(len(end.edges) == 2 and end.edges[1] - end.edges[0] == 1 for end in (low, high)):
                    low = Chars((low.edges[0], high.edges[1]))
                else:
                    self.loose.append(dash)
                    members += [chars("-"), high]
            members.append(low)
        return _union(span for member in members for span in member.spans())

    def _character(self) -> Chars:
        if not self._take(r"\\"):
            return chars(self._need("."))
        if match := self._take(r"[dws]|([DWS])"):
            return ~_CLASSES[match[0].lower()] if match[1] else _CLASSES[match[0]]
        if match := self._take(r"([pP])\{([\w=]+)\}"):
            return _property(match[2]) if match[1] == "p" else ~_property(match[2])
        if match := self._take(r"u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})"):
            return chars(bytes.fromhex(match[1] + match[2]).decode("utf-16-be"))
        if match := self._take(
            r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{((?:10|0?[0-9a-fA-F])?[0-9a-fA-F]{1,4})\}"
        ):
            return chars(chr(int(match[1] or match[2] or match[3], 16)))
        if match := self._take(r"c([a-zA-Z])"):
            return chars(chr(ord(match[1]) % 32))
        letter = self._need(r"[tnvfrb]|0(?!\d)|[^a-zA-Z0-9<>]")
        return chars(_CONTROLS.get(letter, letter))


def read_pattern(source: str, wider: bool) -> Node:
    try:
        return Reader(source, wider).read()
    except Unreadable:
        return ANYTHING if wider else NOTHING


def strictly_written(source: str) -> str:
    """The same pattern with the escapes that JavaScript lets people leave out, as in `[\\w-.]`."""
    reader = Reader(source, wider=True)
    try:
        reader.read()
    except Unreadable:
        return source
    return "".join("\\" + char if index in reader.loose else char for index, char in enumerate(source))
