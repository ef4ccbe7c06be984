"""The functions and statements that a commit changes. Git's own context would be the whole of a class."""

import ast
from collections.abc import Iterator
from difflib import unified_diff
from functools import lru_cache
from importlib.util import decode_source
from typing import NamedTuple

from jobcompat.extract.python.analysis.syntax import parse
from jobcompat.loading.branch import Edit
from jobcompat.loading.git import GitError, Repository

# A file's new version is the old one of the next commit that changes it.
_MOST_FILES = 2000


class Change(NamedTuple):
    """A function, or the statements of a class or a module that set one name, before and after."""

    name: str
    old: list[str]
    new: list[str]

    @property
    def whole(self) -> str:
        """As the lines of a patch."""
        return "\n".join(f"+{line}" for line in (*self.old, *self.new))

    @property
    def nearby(self) -> str:
        """Only the lines that differ, and those around them."""
        return "\n".join(f"+{line[1:]}" for line in unified_diff(self.old, self.new, n=3, lineterm=""))


class ChangedCode:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._parts = lru_cache(_MOST_FILES)(self._parts_of)

    def of(self, edit: Edit) -> list[Change] | None:
        """None where the file cannot be read, before or after."""
        old, new = self._parts(edit.old), self._parts(edit.new)
        if old is None or new is None:
            return None
        changes = (Change(name, old.get(name, []), new.get(name, [])) for name in old | new)
        return [change for change in changes if change.old != change.new]

    def _parts_of(self, blob: str) -> dict[str, list[str]] | None:
        try:
            code = decode_source(self._repository.read(blob)) if blob else ""
            body = parse(code).body
        except (GitError, SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        found: dict[str, list[str]] = {}
        for name, lines in _parts(body, code.split("\n"), "", []):
            found.setdefault(name, []).extend(lines)
        return found


def _parts(
    body: list[ast.stmt], lines: list[str], owner: str, header: list[str]
) -> Iterator[tuple[str, list[str]]]:
    """Each statement of a class comes with the class's header, and each name of an import by itself."""
    for statement in body:
        start = _first_line(statement)
        own = [*header, *lines[start : statement.end_lineno]]
        match statement:
            case ast.ClassDef(name):
                end = max(_first_line(statement.body[0]), statement.lineno)
                yield from _parts(statement.body, lines, f"{owner}{name}.", [*header, *lines[start:end]])
            case ast.ImportFrom(module, names, level):
                for each in names:
                    line = f"from {'.' * level}{module or ''} import {ast.unparse(each)}"
                    yield line, [line]
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                yield owner + name, own
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                yield owner + name, own
            case _:
                yield owner + lines[start], own


def _first_line(statement: ast.stmt) -> int:
    """Its index, with the decorators."""
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ()))) - 1
