"""For the replay of a history: the parts of a file, and the lines that may bring a job."""

import ast
import re
from collections.abc import Iterator, Sequence
from importlib.util import decode_source

from jobcompat.extract.config import ProjectConfig
from jobcompat.extract.model import Definition
from jobcompat.extract.python.framework import Frameworks
from jobcompat.python_syntax import parse


def signs_of(frameworks: Frameworks, settings: ProjectConfig, jobs: Sequence[Definition]) -> list[str]:
    """For a task, a call by id, a framework's setting and an import of tasks."""
    decorators = {word for framework in frameworks for word in framework.decorators}
    decorators |= {name.rpartition(".")[2] for name in settings.decorators}
    senders = {word for framework in frameworks for word in framework.senders}
    senders |= {name.rpartition(".")[2] for name in settings.wrappers}
    modules = {"tasks", *(job.location.file.stem for job in jobs)} - {"__init__"}
    return [
        rf"\b{_either({framework.name.upper() for framework in frameworks})}(?![A-Z])|\.conf\.",
        rf"^\+\s*@(?:[\w.]*[._])?{_either(decorators)}\b",
        r"^\+\s*class \w+\(.*(?:Task|Actor)\b",
        rf"\b{_either(senders)}\(",
        rf"^\+(?:from \S+ import |import [\w.]*\b){_either(modules)}\b",
    ]


def _either(words: set[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(words)))})"


def parts_of(data: bytes) -> dict[str, list[str]] | None:
    try:
        code = decode_source(data)
        body = parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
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
