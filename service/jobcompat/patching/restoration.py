"""Bringing back code of the previous release, with the imports, helpers and files that it needs."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from jobcompat.extract.python.analysis.project import Function
from jobcompat.patching.codebase import Codebase
from jobcompat.patching.draft import Draft
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.source_file import SourceFile
from jobcompat.patching.syntax import (
    bound_by,
    defaults,
    free_names,
    imported_as,
    last_word,
    locals_of,
    parameters,
    walked,
    without_docstring,
)

Import = ast.Import | ast.ImportFrom


class Restorer:
    """Files go by name, and nodes are those of the `old` release unless it says otherwise."""

    def __init__(self, draft: Draft, old: Codebase, new: Codebase) -> None:
        self.draft, self.old, self.new = draft, old, new
        self._done: set[object] = set()

    def provide(self, source: SourceFile, code: Sequence[ast.AST], file: SourceFile, place: ast.AST) -> None:
        """See that old code from `source` finds its names at `place` in the new `file`."""
        was_local = set().union(*map(locals_of, source.functions_around(code[0])))
        is_local = set().union(*map(locals_of, file.functions_around(place)))
        names = free_names(code)
        if source.functions_around(code[0]) and (lost := (names & was_local) - is_local - bound_by(code)):
            raise CannotPatch(f"the old code needs `{min(lost)}`, which {file.where(place)} no longer has")
        self.provide_globals(source, code, names - was_local - bound_by(code), file)

    def provide_globals(
        self, source: SourceFile, code: Sequence[ast.AST], names: set[str], file: SourceFile
    ) -> None:
        if file.name != source.name:
            if lost := (names & bound_by(source.tree.body)) - bound_by(file.tree.body):
                raise CannotPatch(f"the old code needs `{min(lost)}`, which {file.name} does not have")
        else:
            for name in sorted(names):
                self.name(source.name, name)
        self._follow(source, code)

    def name(self, file: str, name: str) -> None:
        """See that the file has this name again at its top level."""
        source = self.old.file(file)
        if name in bound_by(self.new.file(file).tree.body):
            return
        binding = [each for each in source.tree.body if name in bound_by([each])]
        if not binding and not hasattr(builtins, name):
            name, binding = "*", [each for each in source.tree.body if "*" in bound_by([each])]
        for statement in binding:
            self.statement(source, statement, name)

    def statement(self, source: SourceFile, statement: ast.stmt, name: str = "") -> None:
        """Put a statement of the top level back. Of an import, only the part that gives `name`."""
        key = (statement, name) if isinstance(statement, Import) else statement
        if key in self._done:
            return
        self._done.add(key)
        self.file(source.name)
        lines = source.lines(statement)
        text = source.text[lines.start : lines.stop]
        if isinstance(statement, Import):
            aliases = [alias for alias in statement.names if imported_as(alias) == name or not name]
            if aliases != statement.names:
                statement = _with_only(statement, aliases)
                text = ast.unparse(statement)
        else:
            self._check_may_return(source, statement)
        file, is_block = self.new.file(source.name), isinstance(statement, Function | ast.ClassDef)
        at = _place(source, statement.lineno, file)
        self.draft.insert_lines(file, at, f"\n\n{text}" if is_block else text, statement.lineno - 10**9)
        self.provide_globals(source, [statement], free_names([statement]), file)

    def file(self, name: str) -> None:
        """A file that is gone comes back with its packages, and with what importing it does."""
        if name in self.new.texts or name not in self.old.texts or name in self._done:
            return
        self._done.add(name)
        source = self.old.file(name)
        self.draft.insert(self.new.file(name), 0, "")
        for folder in PurePosixPath(name).parents:
            self.file((folder / "__init__.py").as_posix())
        used = free_names(source.tree.body)
        for each in source.tree.body:
            if isinstance(each, Import):
                for alias in each.names:
                    if imported_as(alias) not in used and not name.endswith("__init__.py"):
                        self.statement(source, each, imported_as(alias))
            elif isinstance(each, ast.Expr) and not self.old.sites_in(source, each, each):
                self.statement(source, each)

    def imported(self, source: SourceFile, statement: Import, alias: ast.alias) -> tuple[str | None, str]:
        """The app's file that an import leads to, if any, and the name that it takes from there."""
        modules = self.old.modules
        if isinstance(statement, ast.Import):
            return modules.get(alias.name), ""
        module = statement.module or ""
        if statement.level:
            own = next((name for name, file in modules.items() if file == source.name), "").split(".")
            depth = statement.level - source.name.endswith("__init__.py")
            module = ".".join(filter(None, [*own[: len(own) - depth], module]))
        whole = modules.get(f"{module}.{alias.name}".lstrip("."))
        return (whole, "") if whole else (modules.get(module), alias.name)

    def _follow(self, source: SourceFile, code: Sequence[ast.AST]) -> None:
        """Into the other files that the code uses."""
        for each, alias in _aliases(code):
            target, name = self.imported(source, each, alias)
            if target:
                self.file(target)
            if target and name not in ("", "*"):
                self.name(target, name)
        modules = {}
        for each, alias in _aliases([source.tree]):
            target, name = self.imported(source, each, alias)
            if target and not name:
                modules[alias.asname or alias.name] = target
        for node in walked(code):
            if isinstance(node, ast.Attribute) and (target := modules.get(ast.unparse(node.value))):
                self.name(target, node.attr)
            elif isinstance(node, ast.Attribute) and node.attr in self._lost_members:
                raise CannotPatch(f"{source.where(node)} used `{node.attr}`, which is gone")
            if isinstance(node, ast.Call) and not all(
                _takes(f, node) for f in self._changed(last_word(node))
            ):
                raise CannotPatch(f"{source.where(node)} called `{last_word(node)}`, which has changed")

    def _check_may_return(self, source: SourceFile, statement: ast.stmt) -> None:
        """A second copy of a task, a class or an app is not the first. A model has lost its table."""
        names = bound_by([statement])
        for id, task in self.old.tasks.items():
            if id in self.new.tasks and task.name in names and self.old.holding(task.location) is source:
                raise CannotPatch(f"the old code needs the task `{id}` as it was in {source.name}")
        is_class = isinstance(statement, ast.ClassDef)
        if is_class and "models" in PurePosixPath(source.name).with_suffix("").parts:
            raise CannotPatch(f"the old code needs the model `{min(names)}`, which is gone")
        is_made = isinstance(getattr(statement, "value", None), ast.Call)
        if is_class or (is_made and "__name__" not in free_names([statement])):
            for before, after in self._edited:
                defined = bound_by(each for each in after.tree.body if not isinstance(each, Import))
                if moved := names & (defined - bound_by(before.tree.body)):
                    raise CannotPatch(f"the old code needs `{min(moved)}`, which has moved to {after.name}")

    @cached_property
    def _edited(self) -> list[tuple[SourceFile, SourceFile]]:
        names = sorted(self.old.texts.keys() | self.new.texts.keys())
        changed = (name for name in names if self.old.texts.get(name) != self.new.texts.get(name))
        return [(self.old.file(name), self.new.file(name)) for name in changed]

    @cached_property
    def _lost_members(self) -> set[str]:
        """Those of classes that stay, and constants such as settings."""
        before, after = ([*_classes(pair[side] for pair in self._edited)] for side in (0, 1))
        staying = {cls.name for cls in after}
        kept = set().union(*(bound_by(cls.body) for cls in after))
        members = set().union(*(bound_by(cls.body) for cls in before if cls.name in staying))
        tops = [set().union(*(bound_by(pair[side].tree.body) for pair in self._edited)) for side in (0, 1)]
        return (members | {name for name in tops[0] - tops[1] if name.isupper()}) - kept

    def _changed(self, name: str) -> Iterator[Function]:
        """The new functions of this name whose parameters are not what they were."""
        for before, after in self._edited:
            if f"def {name}(" in before.text:
                earlier = {ast.dump(each.args) for each in _functions(before, name)}
                yield from (each for each in _functions(after, name) if ast.dump(each.args) not in earlier)


def _aliases(code: Sequence[ast.AST]) -> Iterator[tuple[Import, ast.alias]]:
    return ((node, alias) for node in walked(code) if isinstance(node, Import) for alias in node.names)


def _classes(files: Iterator[SourceFile]) -> Iterator[ast.ClassDef]:
    return (node for file in files for node in ast.walk(file.tree) if isinstance(node, ast.ClassDef))


def _functions(file: SourceFile, name: str) -> list[Function]:
    return [node for node in ast.walk(file.tree) if isinstance(node, Function) and node.name == name]


def _takes(function: Function, call: ast.Call) -> bool:
    spec = function.args
    placed = [each.arg for each in (*spec.posonlyargs, *spec.args) if each.arg not in ("self", "cls")]
    named = {each.arg for each in call.keywords}
    required = {*placed[len(call.args) :], *(each.arg for each in spec.kwonlyargs)} - defaults(
        function
    ).keys()
    has_room = spec.vararg or len(call.args) <= len(placed)
    knows_all = spec.kwarg or named <= {each.arg for each in parameters(function)}
    return bool(has_room and knows_all and required <= named)


def _with_only(statement: Import, aliases: list[ast.alias]) -> Import:
    if isinstance(statement, ast.Import):
        return ast.copy_location(ast.Import(aliases), statement)
    return ast.copy_location(ast.ImportFrom(statement.module, aliases, statement.level), statement)


def _place(source: SourceFile, line: int, file: SourceFile) -> int:
    """After all that stood before that line and is still there."""
    earlier = [each for each in source.tree.body if each.lineno < line]
    names, unnamed = bound_by(earlier), {ast.dump(each) for each in earlier if not bound_by([each])}
    rest = without_docstring(file.tree)
    anchors = [
        each
        for each in file.tree.body
        if each not in rest
        or getattr(each, "module", "") == "__future__"
        or bound_by([each]) & names
        or ast.dump(each) in unnamed
    ]
    if anchors:
        return file.lines(anchors[-1]).stop
    return file.lines(rest[0]).start if rest else len(file.text)
