"""The Ruby in templates, each piece on its line."""

import re
from collections.abc import Iterator
from functools import lru_cache

_TAG = re.compile(rb"<%(?![%#])[=-]*((?:(?!<%).)*?)-?%>", re.DOTALL)
_COMMENT = re.compile(r"""(?:^|\s)#(?!\{)[^\n"']*\Z""")
_HAML_TAG = re.compile(r"(?:[%.#][\w:-]+)*")
_SLIM_TAG = re.compile(r"(?:[.#]?[\w-]+(?:: +)?)*[<>]*")
_ATTRIBUTE = re.compile(r"\s*[\w:@.-]+==?(?=\S)")
_CODE = re.compile(r"[<>\s]*(?:-|~|[!&=]?=[<>']*)")
_OPENING = re.compile(
    r"\s*(?:\w+ *= *)?(?:if|unless|case|while|until|for|begin)\b|.*\bdo(?: *\|[^|]*\|)?\s*\Z", re.S
)
_CONTINUING = re.compile(r"-\s*(?:else|elsif|when|in|rescue|ensure)\b")
_CLOSERS = {"(": ")", "[": "]", "{": "}", '"': '"', "'": "'"}


def ruby_in_erb(data: bytes) -> bytes:
    pieces = _TAG.split(data)
    # A comment ends with its tag.
    code = (_COMMENT.sub("", each.decode()).encode() + b";" for each in pieces[1::2])
    return b"".join(b"\n" * text.count(b"\n") + tag for text, tag in zip(pieces[::2], code, strict=False))


@lru_cache(maxsize=4096)
def ruby_in_outline(data: bytes, is_slim: bool) -> bytes:
    """Haml and Slim, in which the indentation ends a block."""
    found: list[str] = []
    blocks: list[int] = []
    for depth, kind, text in _entries(data.decode(), is_slim):
        ends = ""
        while text and blocks and blocks[-1] >= depth + bool(_CONTINUING.match(text)):
            ends += "end;"
            blocks.pop()
        pieces = {"ruby": [text], "text": _interpolated(text), "comment": []}.get(kind)
        pieces = list(_pieces(text, is_slim) if pieces is None else pieces)
        if kind == "line" and pieces and _OPENING.match(pieces[-1]):
            blocks.append(depth)
        code = ends + (text if kind == "ruby" else "".join(f"{each};" for each in pieces))
        found.append(code + "\n" * (text.count("\n") - code.count("\n")))
    return "\n".join([*found, "end;" * len(blocks)]).encode()


def _entries(source: str, is_slim: bool) -> Iterator[tuple[int, str, str]]:
    """Each line, with those that continue it. What is nested in a filter or a comment is of its kind."""
    lines, outer, kind = source.split("\n")[::-1], 0, "line"
    while lines:
        line = lines.pop()
        text, depth = line.strip(), len(line) - len(line.lstrip())
        if not text or (kind != "line" and depth > outer):
            yield depth, kind, text
            continue
        outer, kind = depth, _kind_within(text, is_slim)
        while kind == "line" and lines and _goes_on(text, is_slim):
            text += "\n" + lines.pop().strip()
        yield depth, "text" if kind == "ruby" else kind, text


def _kind_within(text: str, is_slim: bool) -> str:
    if text.startswith("/" if is_slim else "-#"):
        return "comment"
    if text == ("ruby:" if is_slim else ":ruby"):
        return "ruby"
    return "text" if re.match(r"[|']|\w+:$" if is_slim else r":\w+$", text) else "line"


def _goes_on(text: str, is_slim: bool) -> bool:
    """Prose may end in a comma too."""
    rest = text[_tag_end(text, is_slim) :]
    if rest[:1] in ("(", "{", "[") and rest != text:
        if (end := _end_of(rest, 0)) is None:
            return True
        rest = rest[end:]
    return text.endswith((",", "\\")) and bool(_CODE.match(rest) or _ATTRIBUTE.match(rest))


def _tag_end(text: str, is_slim: bool) -> int:
    tag = (_SLIM_TAG if is_slim else _HAML_TAG).match(text)
    return tag.end() if tag and not text.startswith("-") else 0


def _pieces(text: str, is_slim: bool) -> Iterator[str]:
    """Those of a tag's attributes, and then that of its content."""
    rest = text[_tag_end(text, is_slim) :]
    has_a_tag = rest != text
    while has_a_tag and rest:
        if attribute := is_slim and _ATTRIBUTE.match(rest):
            value = _value_at(rest, attribute.end())
            yield value
            rest = rest[attribute.end() + len(value) :]
        elif rest[0] in "({[" and (end := _end_of(rest, 0)):
            if rest[0] == "{" and not is_slim:
                yield f"[{rest[1 : end - 1]}]"
            else:
                yield from _values_in(rest[1 : end - 1])
            rest = rest[end:]
        else:
            break
    if code := _CODE.match(rest):
        yield _COMMENT.sub("", rest[code.end() :])
    else:
        yield from _interpolated(rest)


def _values_in(attributes: str) -> Iterator[str]:
    place = 0
    while attribute := _ATTRIBUTE.search(attributes, place):
        yield (value := _value_at(attributes, attribute.end()))
        place = attribute.end() + len(value)


def _value_at(text: str, start: int) -> str:
    """Up to the first space that is within no brackets or quotes."""
    end = start
    while end < len(text) and not text[end].isspace():
        end = (_end_of(text, end) or len(text)) if text[end] in _CLOSERS else end + 1
    return text[start:end]


def _interpolated(text: str) -> list[str]:
    found, place = [], 0
    while (start := text.find("#{", place)) >= 0 and (end := _end_of(text, start + 1)):
        found += [] if text[:start].endswith("\\") else [text[start + 2 : end - 1]]
        place = end
    return found


def _end_of(text: str, start: int) -> int | None:
    """Of the brackets or the quotes that open at `start`."""
    awaited: list[str] = []
    for place in range(start, len(text)):
        char, is_quoted = text[place], awaited[-1:] in (['"'], ["'"])
        if is_quoted and text[place - 1] == "\\":
            continue
        if awaited[-1:] == [char]:
            awaited.pop()
        elif char in _CLOSERS and (not is_quoted or text[place - 1 : place + 1] == "#{"):
            awaited.append(_CLOSERS[char])
        if not awaited:
            return place + 1
    return None
