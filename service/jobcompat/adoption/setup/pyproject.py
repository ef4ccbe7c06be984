"""Adding lines to the settings. The parser decides where one can stand, and no other line is touched."""

import codecs
import re
import tomllib
from collections.abc import Iterator

from jobcompat.adoption.setup.entries import Entry
from jobcompat.values import Json

_TABLE = ("tool", "jobcompat")


def with_entry(data: bytes, entry: Entry, is_own: bool = False) -> bytes | None:
    """None where no new line can add it, as to an inline table. `data` must be valid TOML.

    A file that `is_own` may have its keys at the top.
    """
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    text = data.removeprefix(mark).decode()
    newline = "\r\n" if "\r\n" in text else "\n"
    is_open = bool(text) and not text.endswith("\n")
    lines = re.findall(r"[^\n]*\n", text + newline if is_open else text)
    wanted = table = _parsed(text)
    path = (entry.table,) if is_own and wanted and "tool" not in wanted else (*_TABLE, entry.table)
    for name in path:
        if not isinstance(table := table.setdefault(name, {}), dict):
            return None
    table[entry.name] = entry.keys
    for index, new in _insertions(lines, entry, path):
        changed = "".join([*lines[:index], *(line + newline for line in new), *lines[index:]])
        if _parsed(changed) == wanted:
            return mark + (changed.removesuffix(newline) if is_open else changed).encode()
    return None


def _insertions(lines: list[str], entry: Entry, path: tuple[str, ...]) -> Iterator[tuple[int, list[str]]]:
    """Each way to try, from the tidiest on."""
    whole = len(path)
    gap = [""] if lines and lines[-1].strip() else []
    for depth in (whole, whole - 1):
        for index in _ends(lines, path[:depth]):
            yield index, [entry.line(*path[depth:])]
    for depth in (whole - 1 or whole, whole):
        yield len(lines), [*gap, f"[{'.'.join(path[:depth])}]", entry.line(*path[depth:])]
    # A table that dotted keys have made can only go on with such keys.
    for depth in (1, 0):
        for index in _ends(lines, path[:depth]):
            yield index, [entry.line(*path[depth:])]


def _ends(lines: list[str], table: tuple[str, ...]) -> Iterator[int]:
    """Where that table may end. What looks like a header may stand within a text or an array."""
    headers = {index: found for index, line in enumerate(lines) if (found := _header(line))}
    starts = [index + 1 for index, found in headers.items() if found == table] if table else [0]
    for start in starts:
        end = next((index for index in headers if index >= start), len(lines))
        while end > start and lines[end - 1].strip()[:1] in ("", "#"):
            end -= 1
        yield from (end, start)


def _header(line: str) -> tuple[str, ...]:
    table, names = _parsed(line) if line.lstrip().startswith("[") else None, []
    while isinstance(table, dict) and table:
        ((name, table),) = table.items()
        names.append(name)
    return tuple(names)


def _parsed(text: str) -> Json:
    try:
        # As text, `nan` is equal to itself.
        return tomllib.loads(text, parse_float=lambda number: (number,))
    except tomllib.TOMLDecodeError:
        return None
