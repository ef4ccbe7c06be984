"""The app's modules, and each node's place in them. A module is indexed only once it is asked about."""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path as File
from typing import NamedTuple, TypeVar

from jobcompat.contracts.sources import Location, Tree
from jobcompat.extract.config import ProjectConfig
from jobcompat.extract.model import Footprint, Unparsable
from jobcompat.extract.python.texts import Text
from jobcompat.python_syntax import parse

Function = ast.FunctionDef | ast.AsyncFunctionDef
N = TypeVar("N", bound=ast.AST)

_WORD = re.compile(r"\w+")
_HEADER = re.compile(r"def\s+(?=(\w+))")
_LIBRARIES = {*sys.stdlib_module_names, "pydantic", "django"}
# Past so many words, an index of them all costs less than going through the modules for each.
_MOST_SEARCHES = 100
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_OPENERS = {*_DEFINITIONS, ast.Lambda, *COMPREHENSIONS}
_NAMING = {ast.Name, ast.Attribute, ast.Constant, ast.keyword, ast.arg, ast.alias, ast.Global, ast.Nonlocal}
_NAMING |= {*_DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar}


@cache
def _branches(kind: type[ast.AST]) -> tuple[str, ...]:
    """The fields that may hold nodes of their own, last first."""
    leaves = ("ctx", "op", "ops", "id", "attr", "arg", "type_comment")
    return () if kind is ast.Constant else tuple(name for name in kind._fields[::-1] if name not in leaves)


class Vocabulary(NamedTuple):
    """The words of a framework that matter before it is known which task a line is about."""

    packages: tuple[str, ...] = ()  # An import of one means the library, and no module of the app.
    exports: tuple[str, ...] = ()  # What `import *` gives, as `package.name`.
    packing: tuple[str, ...] = ()  # Calls that take arguments in a list or a dict, and change neither.
    signing: tuple[str, ...] = ()  # Methods whose result stands where an id could.
    id_attributes: tuple[str, ...] = ()  # Where a task has its id.
    built_in_ids: tuple[str, ...] = ()  # How the ids of the framework's own jobs start.
    reserved: tuple[str, ...] = ()  # Keywords that never reach a task, whatever wrapper hands them on.

    @classmethod
    def joined(cls, vocabularies: list["Vocabulary"]) -> "Vocabulary":
        return cls(*(sum(words, ()) for words in zip(*vocabularies, strict=True)))


class Project:
    """It takes over those of the `earlier` modules whose text and name are the same, and adds its own."""

    def __init__(
        self,
        texts: dict[File, Text],
        names: dict[File, list[str]],
        settings: ProjectConfig,
        tree: Tree,
        vocabulary: Vocabulary,
        earlier: dict[Text, "Module"],
    ) -> None:
        self.settings, self.tree, self.vocabulary = settings, tree, vocabulary
        self.footprint, self.texts = Footprint(), list(texts.values())
        # The expressions whose values go into contracts as settings.
        self.settings_read: dict[ast.AST, None] = {}
        # What names stand for, as far as that is the same in every call.
        self.origins: dict[ast.Name, list[ast.AST | Module | str]] = {}
        self.members: dict[tuple[Module | str, str], list[ast.AST | Module | str]] = {}
        self.lineages: dict[ast.ClassDef, list[ast.ClassDef | str]] = {}
        self.owners: dict[ast.expr, list[tuple[ast.ClassDef, bool]]] = {}
        self.families: dict[ast.ClassDef, list[ast.ClassDef]] = {}
        self.own_stars: dict[Module, list[Module | str]] = {}
        self.star_sources: dict[Module, list[tuple[Module | str, bool]]] = {}
        self.reads_by_origin: dict[str, dict[object, list[tuple[int, ast.expr]]]] = {}
        self._by_name: dict[str, list[Module]] = defaultdict(list)
        self._by_word: dict[str, list[Module]] = {}
        self._mentions: dict[str, list[ast.AST]] = {}
        self._definitions: dict[str, list[Function]] = {}
        self._words: dict[Module, frozenset[str]] = {}
        # Also those that this release lacks, or each would keep a whole earlier project alive.
        for module in earlier.values():
            module.project = self
        for file, text in texts.items():
            if text not in earlier or earlier[text].name != names[file][0]:
                earlier[text] = Module(self, file, names[file][0], text.code)
            module = earlier[text]
            module.file, self._words[module] = file, text.words
            for name in names[file]:
                self._by_name[name].append(module)
        self.modules = list(self._words)

    def module(self, name: str, importer: "Module | None" = None) -> "Module | None":
        """Of several with that name, the nearest."""
        if not (found := self._by_name.get(name)):
            return None
        top = name.partition(".")[0]
        if top in _LIBRARIES or top in self.vocabulary.packages:
            # The import means the library, though an app's `email.tasks` hides no module of it.
            may_be_ours = name != top and top in sys.stdlib_module_names
            found = [module for module in found if may_be_ours and module.name == name]
        if len(found) == 1:
            return found[0]
        folders = importer.file.parents if importer else ()
        nearness = {each: (each.name == name, sum(map(each.file.is_relative_to, folders))) for each in found}
        return max(found, key=nearness.__getitem__, default=None)

    def mentions(self, word: str) -> Iterator[ast.AST]:
        """The names, attributes, imports and keywords that are `word`, and the texts that are."""
        if word not in self._mentions:
            having = self.having((_WORD.findall(word) or [""])[-1])
            self._mentions[word] = [
                node for each in having if word in each.text for node in each.mentions(word)
            ]
        return iter(self._mentions[word])

    def definitions(self, name: str) -> list[Function]:
        """The functions and methods with this name, at any depth."""
        if name not in self._definitions:
            homes = (module for module in self.having(name) if name in module.function_names)
            self._definitions[name] = [node for home in homes for node in home.functions if node.name == name]
        return list(self._definitions[name])

    def having(self, word: str) -> list["Module"]:
        if len(self._by_word) > _MOST_SEARCHES:
            return self._index.get(word, [])
        if word not in self._by_word:
            self._by_word[word] = [module for module, words in self._words.items() if word in words]
        return self._by_word[word]

    @cached_property
    def _index(self) -> dict[str, list["Module"]]:
        found = defaultdict(list)
        for module, words in self._words.items():
            for word in words:
                found[word].append(module)
        return found

    @cached_property
    def django_settings(self) -> list["Module"]:
        found = [module for module in self.modules if "settings" in module.name.split(".")[-2:]]
        return sorted(found, key=lambda module: module.name)


@dataclass(eq=False)
class Scope:
    """`given` has the arguments of a call, while the function is read as that call runs it."""

    node: ast.AST
    outer: "Scope | None"
    module: "Module"
    bindings: dict[str, list[ast.AST]] = field(default_factory=dict)
    shared: dict[str, "Scope"] = field(default_factory=dict)
    given: dict[ast.AST, ast.AST] = field(default_factory=dict)

    @cached_property
    def returns(self) -> list[ast.Return]:
        """Not those of the functions within."""
        found = (node for node in ast.walk(self.node) if isinstance(node, ast.Return))
        return [statement for statement in found if scope_of(statement) is self]

    @cached_property
    def has_a_yield(self) -> bool:
        return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(self.node))

    def bind(self, name: str, node: ast.AST) -> None:
        self.shared.get(name, self).bindings.setdefault(name, []).append(node)

    def lookup(self, name: str) -> list[ast.AST]:
        """A class's names are seen only from its own body."""
        scope: Scope | None = self
        while scope:
            if name in scope.bindings and (scope is self or not isinstance(scope.node, ast.ClassDef)):
                return scope.bindings[name]
            scope = scope.shared.get(name, scope.outer)
        return []


class Module:
    """It may outlast its project, so nothing that depends on another module is kept here."""

    def __init__(self, project: Project, file: File, name: str, text: str) -> None:
        self.project, self.file, self.name, self.text = project, file, name, text
        self._mentions: dict[str, list[ast.AST]] = defaultdict(list)
        self._is_checked = False

    @cached_property
    def package(self) -> str:
        return self.name if self.file.stem == "__init__" else self.name.rpartition(".")[0]

    def mentions(self, word: str) -> list[ast.AST]:
        return self.scope.module._mentions.get(word, [])

    @cached_property
    def function_names(self) -> set[str]:
        """Told without parsing, so it may have more."""
        return set(_HEADER.findall(self.text))

    @cached_property
    def functions(self) -> list[Function]:
        return [node for node in ast.walk(self.scope.node) if isinstance(node, Function)]

    def check(self) -> None:
        if "scope" not in vars(self) and not self._is_checked:
            self._parse()
            self._is_checked = True

    @cached_property
    def scope(self) -> Scope:
        top = Scope(self._parse(), None, self)
        # A stack, since long chains of operators nest deeper than Python recurses.
        todo: list[tuple[ast.AST, ast.AST, Scope]] = [(top.node, top.node, top)]
        while todo:
            node, above, scope = todo.pop()
            kind: type = type(node)
            fields = node.__dict__
            fields["above"], fields["within"] = above, scope
            if kind in _NAMING:
                self._record(node, above, scope, top)
            inner = scope
            if kind in _OPENERS:
                inner = fields["opens"] = Scope(node, scope, self)
                scope = inner if kind in COMPREHENSIONS else scope
            for name in _branches(kind):
                value, home = fields.get(name), inner if name == "body" else scope
                if type(value) is list:
                    todo += [(child, node, home) for child in value[::-1] if isinstance(child, ast.AST)]
                elif isinstance(value, ast.AST):
                    todo.append((value, node, home))
        return top

    def _record(self, node: ast.AST, above: ast.AST, scope: Scope, top: Scope) -> None:
        match node:
            case ast.Name(name, context):
                self._mentions[name].append(node)
                while isinstance(above, ast.NamedExpr) and isinstance(scope.node, COMPREHENSIONS):
                    scope = scope.outer or top
                if isinstance(context, ast.Store) and not (
                    isinstance(above, ast.AnnAssign) and not above.value
                ):
                    scope.bind(name, node)
            case ast.Attribute(_, name) | ast.Constant(str(name)) | ast.keyword(str(name)):
                self._mentions[name].append(node)
            case ast.arg(name):
                opened(parent(above)).bind(name, node)
            case ast.alias(name, other):
                self._mentions[name].append(node)
                scope.bind(other or name.partition(".")[0], node)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                scope.bind(name, node)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                scope.bind(name, node)
            case ast.Global(names):
                scope.shared |= dict.fromkeys(names, top) if scope is not top else {}
            case ast.Nonlocal(names):
                scope.shared |= dict.fromkeys(names, scope.outer) if scope.outer else {}

    def _parse(self) -> ast.Module:
        try:
            return parse(self.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            where = self.project.tree.location(self.file, getattr(error, "lineno", None) or 1)
            cause = error.msg if isinstance(error, SyntaxError) else str(error) or "it nests too deeply"
            raise Unparsable(
                f"{where}: this does not parse as Python: {cause}. "
                "If it is no part of the app, list it under `exclude` in [tool.jobcompat]"
            ) from None


def parent(node: ast.AST) -> ast.AST:
    above: ast.AST = vars(node)["above"]
    return above


def scope_of(node: ast.AST) -> Scope:
    scope: Scope = vars(node)["within"]
    return scope


def opened(node: ast.AST) -> Scope:
    """The scope within a function or a class."""
    scope: Scope = vars(node)["opens"]
    return scope


def module_of(node: ast.AST) -> Module:
    return scope_of(node).module


def note_setting(node: object) -> None:
    if isinstance(node, ast.expr):
        module_of(node).project.settings_read[node] = None


def placed(made: N, where: ast.AST) -> N:
    """Let a node that is not in the source stand where another does."""
    vars(made).update(above=parent(where), within=scope_of(where), lineno=getattr(where, "lineno", 1))
    return made


def unquoted(text: str, where: ast.AST) -> list[ast.expr]:
    """The annotation in a text, if there is one."""
    with suppress(SyntaxError, ValueError):
        match parse(f"({text}\n)").body:
            case [ast.Expr(annotation)]:
                for node in ast.walk(annotation):
                    if isinstance(node, ast.expr | ast.keyword):
                        placed(node, where)
                return [annotation]
    return []


def enclosing(node: ast.AST) -> Iterator[Function | ast.ClassDef]:
    """From the innermost outwards."""
    scope: Scope | None = scope_of(node)
    while scope:
        if isinstance(scope.node, Function | ast.ClassDef):
            yield scope.node
        scope = scope.outer


def place_name(node: ast.AST) -> str:
    """The dotted name of what the node is in."""
    return ".".join([module_of(node).name, *reversed([outer.name for outer in enclosing(node)])])


def qualified_name(definition: Function | ast.ClassDef) -> str:
    """Its `__qualname__`."""
    outers = (f"{o.name}.<locals>" if isinstance(o, Function) else o.name for o in enclosing(definition))
    return ".".join([*reversed(list(outers)), definition.name])


def code_of(node: ast.AST) -> str:
    """Its lines as one. Of a function or a class, those before its body."""
    first = getattr(node, "lineno", 1)
    last = getattr(node, "end_lineno", None)
    if isinstance(node, _DEFINITIONS):
        last = (getattr(node.body[0], "decorator_list", None) or node.body)[0].lineno - 1
    lines = module_of(node).text.split("\n")[first - 1 : max(last or first, first)]
    code = " ".join(line.strip() for line in lines if not line.lstrip().startswith("#"))
    return re.sub(r"(?<=[(\[{]) |,? (?=[)\]}])", "", code).strip() if len(lines) > 1 else code


def location(node: ast.AST) -> Location:
    module = module_of(node)
    return module.project.tree.location(module.file, getattr(node, "lineno", 1))
