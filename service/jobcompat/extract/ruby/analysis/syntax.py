"""Syntax trees. A file is parsed, and a node's children are made, only when they are asked for."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path as File
from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    import tree_sitter

METHODS: Final = ("method", "singleton_method")
BLOCKS: Final = ("block", "do_block")
NAMESPACES: Final = ("class", "module")
CONSTANTS: Final = ("constant", "scope_resolution")
SYMBOLS: Final = ("simple_symbol", "delimited_symbol", "hash_key_symbol", "bare_symbol")
# These run their children in turn, and give the value of the last.
SEQUENCES: Final = (
    *("program", "body_statement", "block_body", "then", "else", "do", "begin"),
    "parenthesized_statements",
)
HANDLERS: Final = ("rescue", "ensure")
CONDITIONALS: Final = ("if", "unless", "elsif", "if_modifier", "unless_modifier")
LOOPS: Final = (
    *("each", "map", "flat_map", "filter_map", "collect", "each_with_index", "each_with_object", "select"),
    *("reject", "find_each", "reverse_each", "each_pair", "each_value", "sum", "any?", "all?", "find"),
)
_PROSE = ("comment", "empty_statement")
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\s": " "}
_LOG_LEVELS = ("debug", "info", "warn", "error", "fatal")


@cache
def _parser() -> "tree_sitter.Parser":
    # The launcher installs these at the first import, which an app without jobs in Ruby is spared.
    import tree_sitter
    import tree_sitter_ruby

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_ruby.language()))


class SourceFile:
    """`code` is in UTF-8."""

    def __init__(self, path: File, code: bytes) -> None:
        self.path, self.code = path, code
        self._found: dict[str, list[Node]] = {}

    @cached_property
    def root(self) -> "Node":
        return Node(_parser().parse(self.code).root_node, self, None, None)

    @cached_property
    def lines(self) -> list[str]:
        return self.code.decode().split("\n")

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.code.decode()))

    def mentions(self, word: str) -> list["Node"]:
        """The innermost node at each place where the word stands."""
        if word.rstrip("?!") not in self._words:
            return []
        if word not in self._found:
            whole = rb"(?<![\w@])" + re.escape(word.encode()) + rb"(?![\w?!])"
            self._found[word] = [self.root.at(place.start()) for place in re.finditer(whole, self.code)]
        return self._found[word]


class Node:
    """`role` is the name of the parent's field that holds it."""

    def __init__(
        self, raw: "tree_sitter.Node", file: SourceFile, parent: "Node | None", role: str | None
    ) -> None:
        self._raw, self.file, self.role = raw, file, role
        self.parent: Node = parent or self
        self.kind, self.start, self.end = raw.type, raw.start_byte, raw.end_byte

    @cached_property
    def children(self) -> list["Node"]:
        found, cursor = [], self._raw.walk()
        has_more = cursor.goto_first_child()
        while has_more:
            raw = cursor.node
            if raw and raw.is_named and raw.type not in _PROSE:
                found.append(Node(raw, self.file, self, cursor.field_name))
            has_more = cursor.goto_next_sibling()
        return found

    @cached_property
    def parts(self) -> list["Node"]:
        """The children but for the text of heredocs, which stands wherever its line ends."""
        return [child for child in self.children if child.kind != "heredoc_body"]

    @cached_property
    def names(self) -> dict[str, list["Node"]]:
        """Where each name of a variable or a method stands in it."""
        found: dict[str, list[Node]] = {}
        for node in self.walk():
            if node.kind in ("identifier", "instance_variable", "super") or node.is_shorthand:
                found.setdefault(node.text, []).append(node)
        return found

    def __getitem__(self, role: str) -> "Node | None":
        return next((child for child in self.children if child.role == role), None)

    @cached_property
    def text(self) -> str:
        return self.file.code[self.start : self.end].decode(errors="replace")

    @property
    def line(self) -> int:
        return self._raw.start_point[0] + 1

    @property
    def last_line(self) -> int:
        return self._raw.end_point[0] + 1

    @property
    def has_error(self) -> bool:
        return self._raw.has_error

    @property
    def operator(self) -> str:
        found = self._raw.child_by_field_name("operator")
        return found.type if found else ""

    @property
    def is_shorthand(self) -> bool:
        """The `name:` that stands for `name: name`."""
        return self.role == "key" and self.kind == "hash_key_symbol" and self.parent["value"] is None

    @property
    def is_assigned(self) -> bool:
        return self.role == "left" and self.parent.kind != "binary"

    @cached_property
    def name(self) -> str:
        """Of the method that it calls."""
        if self.kind == "call":
            return method.text if (method := self["method"]) else "call"
        if self.kind == "element_reference":
            return "[]"
        return self.text if self.kind in ("identifier", "super") or self.is_shorthand else ""

    @cached_property
    def receiver(self) -> "Node | None":
        return self["receiver"] or self["object"]

    @property
    def arguments(self) -> list["Node"]:
        if self.kind == "element_reference":
            return self.parts[1:]
        listed = self["arguments"] or next((c for c in self.parts if c.kind == "argument_list"), None)
        return [each for each in listed.parts if each.kind != "block_argument"] if listed else []

    @property
    def block_symbol(self) -> str | None:
        """The `name` of `&:name`."""
        listed = self["arguments"]
        last = listed.parts[-1] if listed and listed.parts else None
        return text_of(last.parts[0]) if last and last.kind == "block_argument" and last.parts else None

    @property
    def value(self) -> "Node":
        """Of a pair."""
        return self["value"] or self.parts[0]

    @property
    def statements(self) -> list["Node"]:
        """Of a definition or a block."""
        body = self["body"]
        return [] if body is None else body.parts if body.kind in SEQUENCES else [body]

    def at(self, offset: int) -> "Node":
        node = self
        while index := bisect_right(node.children, offset, key=lambda child: child.start):
            if node.children[index - 1].end <= offset:
                break
            node = node.children[index - 1]
        return node

    def walk(self) -> Iterator["Node"]:
        todo = [self]
        while todo:
            yield (node := todo.pop())
            todo += reversed(node.children)

    def outwards(self) -> Iterator["Node"]:
        """Itself, and all that it stands in."""
        node = self
        while node.parent is not node:
            yield node
            node = node.parent
        yield node

    def holds(self, other: "Node") -> bool:
        return self.file is other.file and self.start <= other.start and other.end <= self.end

    def enclosing(self, *kinds: str) -> "Node | None":
        return next((each for each in self.parent.outwards() if each.kind in kinds), None)


def text_of(node: Node | None) -> str | None:
    """What a text or a symbol says, where nothing is put into it."""
    if node is None or node.kind not in (*SYMBOLS, "string", "bare_string"):
        return None
    if node.kind in ("simple_symbol", "hash_key_symbol"):
        return node.text.removeprefix(":")
    if any(part.kind == "interpolation" for part in node.parts):
        return None
    return "".join(map(unescaped, node.parts))


def unescaped(part: Node) -> str:
    if part.kind != "escape_sequence":
        return part.text
    return _ESCAPES.get(part.text, part.text[1:] if part.text[1:] in "\\\"'#" else part.text)


def option(call: Node, name: str) -> Node | None:
    """What a call is given under this key, with braces or without."""
    pairs = (pair for each in call.arguments for pair in (each.parts if each.kind == "hash" else [each]))
    return next((p.value for p in pairs if p.kind == "pair" and text_of(p["key"]) == name), None)


def applies_to(macro: Node, action: str) -> bool:
    """Whether a callback runs for this action."""
    only, but = option(macro, "only"), option(macro, "except")
    is_listed = (listed := only or but) is not None and action in map(text_of, listed.walk())
    return is_listed if only else not is_listed


def call_named_by(word: Node) -> Node | None:
    """The call of which this is the method's name. A name that stands alone may be a variable's."""
    if word.role == "method":
        return word.parent
    is_alone = word.kind in ("identifier", "super") and word.role not in ("name", "alias")
    return word if is_alone or word.is_shorthand else None


def call_around(argument: Node) -> Node | None:
    above = argument.parent
    if above.kind == "element_reference" and argument.role != "object":
        return above
    return above.parent if above.kind == "argument_list" else None


def is_on_self(call: Node) -> bool:
    return call.receiver is None or call.receiver.kind == "self"


def is_logging(node: Node) -> bool:
    if node.kind != "call":
        return False
    if node.receiver is None:
        return node.name in ("puts", "p", "pp", "warn")
    return node.name in _LOG_LEVELS and "log" in node.receiver.text.lower()


def is_logged(node: Node) -> bool:
    return any(map(is_logging, node.outwards()))


def raises(node: Node | None) -> bool:
    """Whether the code ends by raising."""
    while node and node.kind in SEQUENCES and node.parts:
        node = node.parts[-1]
    return node is not None and node.name in ("raise", "fail") and node.receiver is None
