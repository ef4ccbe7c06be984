"""A patch for `git apply`, to the byte."""

import os
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

_CONTEXT = 3


def file_patch(path: str, old: bytes | None, new: bytes | None) -> bytes:
    """None is for a file that is not there."""
    if old == new:
        return b""
    before, after = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    head = [f"diff --git {before} {after}"]
    if old is None or new is None:
        head.append(f"{'new' if old is None else 'deleted'} file mode 100644")
    if old or new:
        head += [
            f"--- {'/dev/null' if old is None else before}",
            f"+++ {'/dev/null' if new is None else after}",
        ]
    return "\n".join([*head, ""]).encode() + b"".join(_hunks(_lines(old), _lines(new)))


def _lines(data: bytes | None) -> list[bytes]:
    """For git, only a line feed ends one."""
    return re.findall(rb"[^\n]*\n|[^\n]+", data or b"")


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT):
        first, last = group[0], group[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n".encode()
        for tag, start, stop, new_start, new_stop in group:
            yield from _marked(b" " if tag == "equal" else b"-", old[start:stop])
            if tag != "equal":
                yield from _marked(b"+", new[new_start:new_stop])


def _range(start: int, stop: int) -> str:
    return f"{start + 1 if stop > start else start},{stop - start}"


def _marked(sign: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")


def _quoted(path: str) -> str:
    if re.fullmatch(r"[\w./+@-]*", path, re.ASCII):
        return path
    signs = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\' else f"\\{b:03o}" for b in os.fsencode(path))
    return f'"{"".join(signs)}"'
