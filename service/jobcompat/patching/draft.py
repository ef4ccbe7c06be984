"""Edits to a release's files. All are placed in the files as they are, and one may lie within another."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jobcompat.extract.python.analysis.project import Function
from jobcompat.patching.listing import Bracketed, Listing, Part
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.source_file import LINE_END, SourceFile, compiles
from jobcompat.patching.syntax import without_docstring


class _Edit(NamedTuple):
    """Insertions in one place go by their `rank`."""

    start: int
    stop: int
    parts: tuple[Part, ...]
    rank: int = 0


class Draft:
    def __init__(self) -> None:
        self._edits: dict[SourceFile, dict[_Edit, None]] = defaultdict(dict)
        self._listings: dict[SourceFile, dict[Bracketed, Listing]] = defaultdict(dict)

    def replace(self, file: SourceFile, span: range, *parts: Part) -> None:
        self._edits[file][_Edit(span.start, span.stop, parts)] = None

    def insert(self, file: SourceFile, at: int, text: str, rank: int = 0) -> None:
        self._edits[file][_Edit(at, at, (text,), rank)] = None

    def insert_lines(self, file: SourceFile, at: int, text: str, rank: int = 0) -> None:
        """`at` starts a line or ends the file, whose last line end stays away if it had none."""
        is_open = at == len(file.text) and file.text[-1:] not in "\r\n"
        text = LINE_END.sub("\n", text).removesuffix("\n")
        self.insert(file, at, f"\n{text}" if is_open else f"{text}\n", rank)

    def comment(self, file: SourceFile, statement: ast.stmt, *lines: str) -> None:
        text = "".join(f"{file.indent(statement)}# {line}".rstrip() + "\n" for line in lines)
        self.insert(file, file.line_start(statement.lineno), text, rank=1)

    def begin_with(self, file: SourceFile, block: Function | ast.ClassDef, lines: Sequence[str]) -> None:
        """Put statements first in its body. A tab that starts one of the lines is one level deeper."""
        first = block.body[0]
        is_inline = not file.starts_its_line(first)
        indent = file.indent(block) + file.indent_step if is_inline else file.indent(first)
        text = "".join(indent + line.replace("\t", file.indent_step) + "\n" for line in lines)
        if is_inline:
            start = file.start(first)
            self.replace(file, range(len(file.text[:start].rstrip(" \t")), start), f"\n{text}{indent}")
        elif rest := without_docstring(block):
            self.insert_lines(file, file.lines(rest[0]).start, text)
        else:
            self.insert_lines(file, file.lines(first).stop, text)

    def listing(self, file: SourceFile, node: Bracketed) -> Listing:
        if node not in self._listings[file]:
            self._listings[file][node] = Listing(file, node)
        return self._listings[file][node]

    def files(self) -> dict[str, bytes]:
        """The new content of each file that was edited."""
        return {file.name: self._content(file) for file in [*self._edits, *self._listings]}

    def _content(self, file: SourceFile) -> bytes:
        lists = self._listings[file].values()
        edits = [*self._edits[file], *(_Edit(x.span.start, x.span.stop, tuple(x.parts())) for x in lists)]
        edits.sort(key=lambda edit: (edit.start, edit.stop > edit.start, -edit.stop, edit.rank))
        text = "".join(_applied(file, edits, range(len(file.text))))
        if not compiles(text) and compiles(file.text):
            raise CannotPatch(f"the edits to {file.name} do not give valid Python")
        try:
            return text.encode(file.encoding)
        except UnicodeEncodeError:
            raise CannotPatch(f"the encoding of {file.name} cannot hold the code that it needs") from None


def _applied(file: SourceFile, edits: list[_Edit], span: range) -> Iterator[str]:
    at = span.start
    inside = [edit for edit in edits if span.start <= edit.start and edit.stop <= span.stop]
    for index, edit in enumerate(inside):
        if edit.start < at < edit.stop:
            raise CannotPatch(f"two edits to {file.name} are in each other's way")
        if edit.start < at:
            continue
        yield file.text[at : edit.start]
        for part in edit.parts:
            if isinstance(part, str):
                yield LINE_END.sub(file.newline, part)
            else:
                yield from _applied(file, inside[index + 1 :], part)
        at = edit.stop
    yield file.text[at : span.stop]
