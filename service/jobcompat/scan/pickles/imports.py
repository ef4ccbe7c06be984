"""Whether a release's source still has the classes that a pickle names. Contracts list only some of them."""

import ast
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property, lru_cache
from importlib.util import decode_source, resolve_name
from pathlib import Path as File
from typing import Final

from jobcompat.python_syntax import parse

_ANY_NAME: Final = frozenset(["__getattr__", "globals"])  # A module with one of these may have any.
_LONGEST_STEP: Final = 200  # A file's name has no room for more.


class Modules:
    def __init__(self, files: Mapping[str, File]) -> None:
        """`files` has that of each job, by its id, which may start with the path of its module."""
        self._files = files
        self._names_in, self._lacks = cache(_names_in), lru_cache(4096)(self._is_missing)

    @cached_property
    def _packages(self) -> set[File]:
        """The outermost ones that have jobs."""
        found = set()
        for id, file in self._files.items():
            module = (file.parent if file.stem == "__init__" else file.with_suffix("")).absolute()
            for count, package in enumerate([module, *module.parents], 1):
                if file.suffix == ".py" and tuple(id.split(".")[:count]) == module.parts[-count:]:
                    found.add(package)
        return found

    def missing(self, imports: Iterable[tuple[str, str]]) -> str | None:
        """The path of the first that a worker could not import. A library's is taken to be there."""
        return next((f"{module}.{name}" for module, name in imports if self._lacks(module, name)), None)

    def _is_missing(self, module: str, name: str) -> bool:
        wanted, todo = {name.partition(".")[0], *_ANY_NAME}, [module]
        for each in todo:
            if (files := self._source_of(each.split("."))) is None:
                return False
            for file in files:
                names, starred = self._names_in(file)
                if not wanted.isdisjoint(names):
                    return False
                package = each if file.stem == "__init__" else each.rpartition(".")[0]
                todo += {_absolute(other, package) for other in starred}.difference(todo)
        return True

    def _source_of(self, steps: list[str]) -> list[File] | None:
        """None for a module that is not of the app's packages."""
        if not all(step.isidentifier() and len(step.encode()) < _LONGEST_STEP for step in steps):
            return None
        beside = {package.parent / steps[0] for package in self._packages}
        if not (homes := [package for package in beside if package in self._packages or _files_of(package)]):
            return None
        return [file for package in homes for file in _files_of(package.joinpath(*steps[1:]))]


def _absolute(module: str, package: str) -> str:
    try:
        return resolve_name(module, package)
    except ImportError:
        return ""


def _files_of(module: File) -> list[File]:
    near = [*module.glob("__init__.*"), *module.parent.glob(f"{module.name}.*")]
    return [file for file in near if file.suffix in (".py", ".pyx", ".so", ".pyd")]


def _names_in(file: File) -> tuple[Collection[str], list[str]]:
    """With the modules from which it imports all."""
    try:
        todo: list[ast.AST] = [parse(decode_source(file.read_bytes()))]
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return _ANY_NAME, []
    names, starred = set(), []
    for node in todo:
        match node:
            case ast.ClassDef(name) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                names.add(name)
            case ast.ImportFrom(module, [ast.alias("*")], level):
                starred.append("." * level + (module or ""))
            case ast.alias(name, given):
                names.add(given or name)
            case ast.Name(name, ast.Store()) | ast.Name("globals" as name):
                names.add(name)
            case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(_, "TYPE_CHECKING"), _, otherwise):
                todo += otherwise
            case _:
                todo += ast.iter_child_nodes(node)
    return names, starred
