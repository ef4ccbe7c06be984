"""From YAML text to nodes. ruamel parses; anchors, merge keys and limits are dealt with here."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from jobcompat.contracts.documents import Bare, Malformed, Node, duplicate
from jobcompat.contracts.parser import MOST_NESTING, TOO_DEEP

MOST_ALIASED_MB = 10
# What any value counts for, beside its text.
_VALUE_BYTES = 16
_STANDARD = "tag:yaml.org,2002:"
_BARE_TAGS = {_STANDARD + name for name in ("null", "bool", "int", "float")}
_TAGS = {None, "!", *_BARE_TAGS, *(_STANDARD + name for name in ("str", "timestamp", "seq", "map"))}
_HINTS = {
    "character '\\t'": "use spaces, not tabs",
    "mapping values are not allowed": "check the indentation, and put text that has `: ` in quotes",
}


def yaml_nodes(text: str) -> list[Node]:
    """A node for each document that is not empty. Raises Malformed."""
    try:
        return _Composer(YAML(typ="safe").parse(text)).documents()
    except YAMLError:
        # The C parser is ten times as quick, and refuses some of YAML 1.2, such as a bare URL in braces.
        pass
    try:
        return _Composer(YAML(typ="safe", pure=True).parse(text)).documents()
    except MarkedYAMLError as error:
        raise _explained(error, text) from None
    except ReaderError as error:
        cause = f"YAML does not allow the character U+{error.character:04X}"
        raise Malformed(cause, text.count("\n", 0, error.position) + 1) from None
    except (AssertionError, ValueError, OverflowError) as error:
        # What ruamel raises for an unknown `%YAML` version, and for an escape beyond Unicode.
        raise Malformed(f"this is not YAML 1.2: {error}", 1) from None


def _explained(error: Any, text: str) -> Malformed:
    line = error.problem_mark.line + 1
    cause = f"this is not YAML: {error.problem}"
    if error.context_mark and error.context_mark.line + 1 != line:
        cause += f", {error.context} from line {error.context_mark.line + 1}"
    hints = [hint for sign, hint in _HINTS.items() if sign in cause]
    if pasted := re.search("(?m)(?:^ *-?|:)\xa0", text):
        where = text.count("\n", 0, pasted.end()) + 1
        hints = [f"line {where} has a no-break space where YAML needs a plain one"]
    return Malformed("; ".join([cause, *hints]), line)


class _Anchored(NamedTuple):
    node: Node
    size: int
    height: int


class _Composer:
    """An alias shares its anchor's node, and is charged for what it will expand to."""

    def __init__(self, stream: Iterator[Any]) -> None:
        self._stream = stream
        self._anchors: dict[str, _Anchored | None] = {}
        self._size = self._aliased = self._deepest = 0

    def documents(self) -> list[Node]:
        starts = (event for event in self._stream if isinstance(event, events.DocumentStartEvent))
        nodes = [self._node(next(self._stream), 0) for _ in starts]
        return [node for node in nodes if node.value != ""]

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, line, depth)
        if not event.anchor:
            return self._content(event, line, depth)
        self._anchors[event.anchor] = None
        size, deepest, self._deepest = self._size, self._deepest, depth
        node = self._content(event, line, depth)
        self._anchors[event.anchor] = _Anchored(node, self._size - size, self._deepest - depth)
        self._deepest = max(self._deepest, deepest)
        return node

    def _content(self, event: Any, line: int, depth: int) -> Node:
        tag = event.ctag and str(event.ctag)
        if tag not in _TAGS:
            raise Malformed(
                f"the tag `{tag.replace(_STANDARD, '!!')}` is not known; if it is text, quote it", line
            )
        self._size += _VALUE_BYTES
        if isinstance(event, events.ScalarEvent):
            self._size += len(event.value)
            is_bare = tag in _BARE_TAGS or not (tag or event.style)
            return Node(Bare(event.value) if is_bare else _paired(event.value), line)
        self._reach(depth + 1, line)
        children = []
        while not isinstance(child := next(self._stream), events.CollectionEndEvent):
            children.append(self._node(child, depth + 1))
        return Node(_mapping(children) if isinstance(event, events.MappingStartEvent) else children, line)

    def _alias(self, name: str, line: int, depth: int) -> Node:
        if name not in self._anchors:
            raise Malformed(f"no anchor `&{name}` comes before `*{name}`; if it is text, quote it", line)
        if (anchored := self._anchors[name]) is None:
            raise Malformed(f"`*{name}` stands inside its own anchor; a recursive schema needs `$ref`", line)
        self._reach(depth + anchored.height, line)
        self._size += anchored.size
        self._aliased += anchored.size
        if self._aliased > MOST_ALIASED_MB * 1_000_000:
            raise Malformed(f"the aliases expand to more than {MOST_ALIASED_MB} MB, which is the limit", line)
        return Node(anchored.node.value, line)

    def _reach(self, depth: int, line: int) -> None:
        if depth > MOST_NESTING:
            raise Malformed(TOO_DEEP, line)
        self._deepest = max(self._deepest, depth)


def _mapping(children: list[Node]) -> dict[str, Node]:
    own: dict[str, Node] = {}
    for name, item in zip(children[::2], children[1::2], strict=True):
        key, line = name.value, name.line
        if not isinstance(key, str):
            raise Malformed("a key must be text; if this is a value in braces, quote it", line)
        if key in own:
            raise duplicate(key, own[key], line)
        own[str(key)] = Node(item.value, line)
    merges = any(isinstance(name.value, Bare) and name.value == "<<" for name in children[::2])
    return _merged(own.pop("<<")) | own if merges else own


def _merged(sources: Node) -> dict[str, Node]:
    merged: dict[str, Node] = {}
    for source in sources.value if isinstance(sources.value, list) else [sources]:
        if not isinstance(source.value, dict):
            raise Malformed("`<<` merges a mapping, or a list of mappings", sources.line)
        merged |= {key: node for key, node in source.value.items() if key not in merged}
    return merged


def _paired(text: str) -> str:
    """JSON escapes an emoji as two surrogates. YAML 1.2 takes that too, and ruamel leaves them apart."""
    if text.isascii():
        return text
    pair = "[\ud800-\udbff][\udc00-\udfff]"
    return re.sub(pair, lambda match: match[0].encode("utf-16", "surrogatepass").decode("utf-16"), text)
