"""Which modules a process imports as it starts: those that it surely does, and those that it may."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from fnmatch import translate
from functools import cached_property

from jobcompat.contracts.model import Reach
from jobcompat.extract.python.analysis.calls import argument, call_around, call_of
from jobcompat.extract.python.analysis.constants import text_pattern
from jobcompat.extract.python.analysis.names import (
    aliased,
    is_read,
    last_word,
    outside,
    reads,
    source_name,
    values,
)
from jobcompat.extract.python.analysis.project import (
    Function,
    Module,
    Project,
    enclosing,
    module_of,
    opened,
    parent,
)

_PATH = re.compile(r"\w+([.:]\w+)+")
# These import what their first argument names. The others may import anything.
_BY_NAME = (
    "import_module",
    "__import__",
    "import_string",
    "symbol_by_name",
    "resolve_name",
    "import_from_cwd",
)
_ANYTHING = (
    "walk_packages",
    "iter_modules",
    "exec_module",
    "load_module",
    "run_module",
    "run_path",
    "entry_points",
)
_SCANNERS = ("builtins.exec", "venusian.Scanner", "pydoc.locate")
# How a function is tied to a signal, and the methods that Python, Django or Celery call by themselves.
_HOOK = re.compile(r"connect|receiver")
_AT_START = re.compile(r"__\w+__|ready|create|start|on_(init|configure|worker\w*)")
_MOST_CALLERS = 50


class ImportGraph:
    """Add where the process starts, and then ask.

    The bodies of `later` run only once it has started, and the texts in `ids` name no module.
    """

    def __init__(self, project: Project, later: Collection[ast.AST], ids: Collection[str]) -> None:
        self._project, self._later, self._ids = project, later, ids
        self.sure: set[Module] = set()
        self._doubted: list[Module] = []
        self._by_pattern: dict[str, list[Module]] = {}
        self._by_last_word: dict[str, list[Module]] = defaultdict(list)
        for module in project.modules:
            self._by_last_word[module.name.rpartition(".")[2]].append(module)

    def load(self, modules: Iterable[Module]) -> None:
        """These are imported, and so is what they import without a condition."""
        todo = list(modules)
        for module in todo:
            if module not in self.sure:
                self.sure.add(module)
                todo += _along(self._project, module.package, module)
                todo += imported_by(module.scope.node)

    def load_named(self, pattern: str) -> None:
        """A module's name, with `*` for what is not known of it."""
        if "*" not in pattern:
            self.load(_along(self._project, pattern))
        self.doubt_named(pattern)

    def doubt(self, modules: Iterable[Module]) -> None:
        self._doubted += modules

    def doubt_named(self, pattern: str) -> None:
        self.doubt(self._matching(pattern))

    def reach(self, registering: Iterable[ast.AST], handles: Iterable[ast.AST]) -> Reach | None:
        """Whether the process has the task that any of `registering` registers, and `handles` give."""
        if any(module_of(place) in self.sure and not any(enclosing(place)) for place in registering):
            return "loaded"
        return None if any(module_of(handle) in self.possible for handle in handles) else "not-loaded"

    @cached_property
    def possible(self) -> set[Module]:
        found = {*self.sure, *self._doubted}
        todo = list(found)
        while todo and len(found) < len(self._project.modules):
            module = todo.pop()
            for pattern in {module.package, *self._dynamic[module], *self._mentioned(module)}:
                more = set(self._matching(pattern, module)) - found
                found |= more
                todo += more
        return found

    def _matching(self, pattern: str, importer: Module | None = None) -> list[Module]:
        if "*" in pattern:
            if pattern not in self._by_pattern:
                fits = re.compile(rf"(?:.*\.)?{translate(pattern)}").match
                clue = max(re.split(r"[*?]|\[.*", pattern), key=len)
                self._by_pattern[pattern] = [
                    m for m in self._project.modules if clue in m.name and fits(m.name)
                ]
            return self._by_pattern[pattern]
        found = _along(self._project, pattern, importer)
        if self._project.module(pattern, importer):
            return found
        if self._is_left_out(pattern, found):
            return self._project.modules
        # The import path may start at another folder than it seems to.
        alike = self._by_last_word.get(pattern.rpartition(".")[2], [])
        return found + [
            m for m in alike if f".{m.name}".endswith(f".{pattern}") or pattern.endswith(f".{m.name}")
        ]

    def _is_left_out(self, name: str, packages: list[Module]) -> bool:
        """Whether it is a module of the app that was not read, and so may import any other."""
        if not (self._project.settings.exclude and packages and packages[-1].file.stem == "__init__"):
            return False
        step = name.removeprefix(f"{packages[-1].name}.").partition(".")[0]
        place = packages[-1].file.parent / step
        files = (place.with_name(f"{step}.py"), place / "__init__.py") if step else ()
        return any(map(self._project.tree.holds, files))

    def _mentioned(self, module: Module) -> Iterator[str]:
        """Imports under a condition or in a function, and the paths in texts that a library may import."""
        todo = [module.scope.node]
        while todo:
            match node := todo.pop():
                case ast.Import() | ast.ImportFrom():
                    yield from _names(node)
                    # `__all__` may name the package's modules.
                    if node.names[0].name == "*" and (
                        source := self._project.module(_names(node)[0], module)
                    ):
                        yield from [f"{source.name}.*"] if source.mentions("__all__") else ()
                case ast.If(test, _, otherwise) if last_word(test) == "TYPE_CHECKING":
                    todo += otherwise
                case ast.Constant(str(text)) if _PATH.fullmatch(text) and text not in self._ids:
                    yield text.replace(":", ".")
                case _ if not (isinstance(node, Function) and node in self._later):
                    todo += ast.iter_child_nodes(node)

    @cached_property
    def _dynamic(self) -> dict[Module, list[str]]:
        """The patterns of what each module imports by a call."""
        found: dict[Module, list[str]] = defaultdict(list)
        for word in (*_BY_NAME, *_ANYTHING):
            for node in filter(is_read, aliased(self._project, [word])):
                call = call_of(node) if word in _BY_NAME else None
                name = argument(call, 0, "name") if call else None
                patterns = [text_pattern(value) for value in values(name)] if name else ["*"]
                # A relative name starts at a package that is not looked for.
                found[module_of(node)] += (re.sub(r"^\.+", "*.", each).replace(":", ".") for each in patterns)
        for scanner in _SCANNERS:
            for node in filter(is_read, aliased(self._project, [scanner.rpartition(".")[2]])):
                if outside(node) == scanner:
                    found[module_of(node)].append("*")
        return found


def imported_by(block: ast.AST) -> Iterator[Module]:
    """What running the block imports in any case."""
    module = module_of(block)
    for statement in getattr(block, "body", ()):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for name in _names(statement):
                yield from _along(module.project, name, module)
        elif isinstance(statement, ast.Try | ast.With | ast.ClassDef):
            yield from imported_by(statement)
        elif isinstance(statement, ast.Expr | ast.Assign):
            match statement.value:
                case ast.Call(function, [path]) if outside(function) == "importlib.import_module":
                    yield from _along(module.project, text_pattern(path), module)


def taken_by(alias: ast.alias) -> Module | None:
    """The module that one name of an import is, or is taken from."""
    module, statement, name = module_of(alias), parent(alias), alias.name
    if isinstance(statement, ast.ImportFrom):
        name = f"{_names(statement)[0]}.{name}".lstrip(".").removesuffix(".*")
    return next(reversed(_along(module.project, name, module)), None)


def _along(project: Project, name: str, importer: Module | None = None) -> list[Module]:
    """The module, and the packages that it is in."""
    found, outer = [], ""
    for part in name.split("."):
        if module := project.module(outer + part, importer):
            found.append(module)
        outer += f"{part}."
    return found


def late_senders(project: Project, methods: Collection[str]) -> set[Function]:
    """The functions that import something and enqueue, and that nothing runs as a process starts."""
    around = {_function_of(node) for word in methods for node in project.mentions(word)}
    return {
        function
        for function in filter(None, around)
        if any(isinstance(b, ast.alias) for bindings in opened(function).bindings.values() for b in bindings)
        and not _may_run_at_start(function)
    }


def _may_run_at_start(function: Function) -> bool:
    """Calls are matched by name alone, which errs towards yes."""
    todo, project = [function], module_of(function).project
    for each in todo:
        is_hook = any(_HOOK.search(ast.unparse(decorator)) for decorator in each.decorator_list)
        if is_hook or _AT_START.fullmatch(each.name) or len(todo) > _MOST_CALLERS:
            return True
        for use in reads(project, each.name):
            caller, call = _function_of(use), call_around(use)
            if call_of(use) and caller:
                todo += [] if caller in todo else [caller]
            elif call_of(use) or (call and _HOOK.search(last_word(call.func))):
                return True
    return False


def _function_of(node: ast.AST) -> Function | None:
    return next((outer for outer in enclosing(node) if isinstance(outer, Function)), None)


def _names(statement: ast.Import | ast.ImportFrom) -> list[str]:
    """What `from` takes out of a package may be a module too."""
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    source = source_name(statement)
    taken = (alias.name for alias in statement.names if alias.name != "*")
    return [source, *(f"{source}.{name}".lstrip(".") for name in taken)]
