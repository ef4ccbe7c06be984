"""One file of Python, with each node's place in its text. The text has the file's own line ends."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from tokenize import detect_encoding
from typing import Any

from jobcompat.extract.model import Span
from jobcompat.extract.python.analysis.project import Function
from jobcompat.patching.refusal import CannotPatch
from jobcompat.python_syntax import parse, respelled

LINE_END = re.compile(r"\r\n|\r|\n")


class SourceFile:
    """`name` is its path within the release's folder."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.encoding = detect_encoding(BytesIO(data).readline)[0]
        self.text = data.decode(self.encoding)
        self.newline = found[0] if (found := LINE_END.search(self.text)) else "\n"
        self._starts = [0, *(end.end() for end in LINE_END.finditer(self.text)), len(self.text)]

    @cached_property
    def tree(self) -> ast.Module:
        return parse(LINE_END.sub("\n", self.text))

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    @cached_property
    def _parsed_lines(self) -> list[str] | None:
        """Where newer syntax had to be respelled, the lines that the tree's columns count in."""
        if compiles(self.text):
            return None
        return respelled(LINE_END.sub("\n", self.text)).split("\n")

    def parent(self, node: ast.AST) -> ast.AST:
        return self._parents[node]

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """The node, and then what it is in."""
        yield node
        while node in self._parents:
            yield (node := self._parents[node])

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(each for each in self.around(node) if isinstance(each, ast.stmt))

    def functions_around(self, node: ast.AST) -> list[Function]:
        return [each for each in self.around(node) if isinstance(each, Function)]

    def at(self, span: Span) -> ast.expr:
        wanted = span.location.line, span.column, span.end_line, span.end_column
        for node in ast.walk(self.tree):
            if isinstance(node, ast.expr) and wanted == (
                node.lineno,
                node.col_offset,
                node.end_lineno,
                node.end_col_offset,
            ):
                return node
        raise CannotPatch(f"{span.location} has changed since it was read")

    def where(self, node: Any) -> str:
        return f"{self.name}:{node.lineno}"

    def span(self, node: Any) -> range:
        return range(self.start(node), self._offset(node.end_lineno, node.end_col_offset))

    def start(self, node: Any) -> int:
        return self._offset(node.lineno, node.col_offset)

    def code(self, node: ast.AST) -> str:
        span = self.span(node)
        return self.text[span.start : span.stop]

    def line_start(self, line: int) -> int:
        return self._starts[min(line, len(self._starts)) - 1]

    def line(self, number: int) -> str:
        return self.text[self.line_start(number) : self.line_start(number + 1)]

    def indent(self, node: Any) -> str:
        line = self.line(node.lineno)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def starts_its_line(self, node: Any) -> bool:
        return bool(node.col_offset == len(self.indent(node)))

    def lines(self, statement: ast.stmt) -> range:
        """Its whole lines, with its decorators and the comments right above it."""
        first = min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))
        ends = (getattr(node, "end_lineno", 0) for node in self._parents if isinstance(node, ast.stmt))
        # The first two lines may name the interpreter and the encoding.
        floor = max([2, *(end for end in ends if end < first)])
        while first - 1 > floor and self.line(first - 1).lstrip().startswith("#"):
            first -= 1
        return range(self.line_start(first), self.line_start((statement.end_lineno or first) + 1))

    @cached_property
    def indent_step(self) -> str:
        blocks = (node.body[0] for node in self.tree.body if isinstance(node, Function | ast.ClassDef))
        return next(filter(None, map(self.indent, blocks)), "    ")

    def _offset(self, line: int, column: int) -> int:
        before = (self._parsed_lines[line - 1] if self._parsed_lines else self.line(line)).encode()[:column]
        if not self.line(line).encode().startswith(before):
            raise CannotPatch(f"{self.name}:{line} has syntax that this Python is too old to edit")
        return self.line_start(line) + len(before.decode())


def compiles(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True
