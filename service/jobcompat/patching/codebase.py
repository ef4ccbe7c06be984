"""The source of one release: its files by their paths within its folder, and its tasks."""

import ast
import os
from collections.abc import Iterator, Mapping
from copy import copy
from functools import cached_property
from pathlib import Path as File
from typing import NamedTuple

from jobcompat.contracts.sources import Location, Tree
from jobcompat.extract.config import ProjectConfig, nearest
from jobcompat.extract.language import Folder
from jobcompat.extract.model import Definition, EnqueueSite, Span
from jobcompat.extract.python.analysis.project import Function
from jobcompat.extract.python.cache import SourceCache
from jobcompat.extract.python.files import module_names, python_files
from jobcompat.frameworks import FRAMEWORKS
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.source_file import SourceFile


class TaskCode(NamedTuple):
    """`node` is its function or its class. `function` is what workers run."""

    file: SourceFile
    node: Function | ast.ClassDef
    function: Function


class Codebase:
    def __init__(self, folder: File, tree: Tree, tasks: Mapping[str, Definition]) -> None:
        self.folder, self.tasks, self._tree = File(os.path.abspath(folder)), tasks, tree  # noqa: PTH100
        stated, home = nearest(self.folder, tree)
        settings = stated or ProjectConfig()
        self._roots = [File(os.path.normpath(home / root)) for root in settings.roots]
        self._texts = python_files(Folder(self.folder, tree, settings, home), SourceCache())
        self.texts = {self._name(file): text.code for file, text in self._texts.items()}
        self._by_location = {tree.location(file, 1).file: self._name(file) for file in self._texts}
        self._files: dict[str, SourceFile] = {}

    def edited(self, files: Mapping[str, bytes], tasks: Mapping[str, Definition]) -> "Codebase":
        """With other contents for some of its files."""
        other = copy(self)
        other.tasks = tasks
        other._files = self._files | {name: SourceFile(name, data) for name, data in files.items()}
        return other

    def file(self, name: str) -> SourceFile:
        """It is empty where the release has no such file."""
        if name not in self._files:
            if name not in self.texts and (self.folder / name).exists():
                raise CannotPatch(f"{name} is not among the files that are checked")
            data = (self.folder / name).read_bytes() if name in self.texts else b""
            self._files[name] = SourceFile(name, data)
        return self._files[name]

    def mentioning(self, word: str) -> Iterator[SourceFile]:
        return (self.file(name) for name, text in self.texts.items() if word in text)

    def holding(self, location: Location) -> SourceFile:
        if location.file not in self._by_location:
            raise CannotPatch(f"{location} is not in the source that is checked")
        return self.file(self._by_location[location.file])

    def at(self, span: Span) -> tuple[SourceFile, ast.expr]:
        file = self.holding(span.location)
        return file, file.at(span)

    def task(self, id: str) -> TaskCode:
        location = self.tasks[id].location
        file, methods = self.holding(location), {each.class_method for each in FRAMEWORKS.values()}
        for node in ast.walk(file.tree):
            if isinstance(node, Function) and node.lineno == location.line:
                return TaskCode(file, node, node)
            if isinstance(node, ast.ClassDef) and node.lineno == location.line:
                for method in node.body:
                    if isinstance(method, Function) and method.name in methods:
                        return TaskCode(file, node, method)
        raise CannotPatch(f"the task's own function is not at {location}")

    def sites_in(self, file: SourceFile, first: ast.stmt, last: ast.stmt) -> dict[str, list[EnqueueSite]]:
        """By job, those in these statements and between them."""
        found: dict[str, list[EnqueueSite]] = {}
        for id, task in self.tasks.items():
            for site in task.sites:
                is_here = self._by_location.get(site.location.file) == file.name
                if is_here and first.lineno <= site.location.line <= (last.end_lineno or 0):
                    found.setdefault(id, []).append(site)
        return found

    @cached_property
    def modules(self) -> dict[str, str]:
        """The file of each module's name."""
        names = module_names(self._texts, self.folder, self._roots, self._tree)
        return {each[0]: self._name(file) for file, each in names.items()}

    def _name(self, file: File) -> str:
        return file.relative_to(self.folder).as_posix()
