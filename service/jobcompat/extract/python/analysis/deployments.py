"""The deployments that the files of settings show, and which of a setting's values are in force in each.

Files and branches for tests, CI and a developer's machine are no deployment.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from jobcompat.extract.python.analysis.conditions import environment_in, is_config, is_for_development
from jobcompat.extract.python.analysis.names import is_read, last_word, source_name
from jobcompat.extract.python.analysis.project import Module, N, Project, module_of, parent, scope_of

_LOCAL = re.compile(r"(?<![a-z])(local|dev|development|tests?|testing|pytest|ci)(?![a-z])")


class Deployment(NamedTuple):
    """`places` has the statements that it surely runs, in their order. `others` are not its files."""

    name: str
    places: dict[ast.AST, int]
    others: frozenset[Module]

    def in_force(self, holders: Iterable[N]) -> list[N]:
        """`holders` are the variables and the values of one setting."""
        own = [each for each in holders if module_of(each) not in self.others and is_deployed(each)]
        last = [each for each in own if is_whole(each) and _is_unconditional(each)]
        return [each for each in own if not any(self.is_before(each, other) for other in last)]

    def is_before(self, first: ast.AST, second: ast.AST) -> bool:
        """Whether both are assigned to one variable as a file of settings runs, and in this order."""
        if not _target(first) or _target(first) != _target(second):
            return False
        if module_of(first) is module_of(second):
            return getattr(parent(first), "lineno", 0) < getattr(parent(second), "lineno", 0)
        one, other = _outermost(first), _outermost(second)
        return one in self.places and other in self.places and self.places[one] < self.places[other]


# Where no file is known to be a deployment's, any may be.
ANY = Deployment("", {}, frozenset())


def deployments(project: Project) -> list[Deployment]:
    return _files(project).deployments


def in_force(holders: Iterable[N]) -> list[N]:
    """Those that any deployment is left with."""
    found = list(holders)
    each_ones = (each.in_force(found) for each in deployments(module_of(found[0]).project)) if found else ()
    kept = {holder for own in each_ones for holder in own}
    return [holder for holder in found if holder in kept]


def is_deployed(node: ast.AST | Module) -> bool:
    module = node if isinstance(node, Module) else module_of(node)
    if _is_local(module) and module in _files(module.project).undeployed:
        return False
    return isinstance(node, Module) or not is_for_development(node)


def is_whole(holder: ast.AST) -> bool:
    """Whether it takes the place of what the setting had, and does not add to that."""
    statement = parent(holder)
    if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
        name = re.split(r"\W+", _target(holder).rstrip("']"))[-1]
        by_key = rf"(conf|globals\(\)|locals\(\))(\[|\.get\()'{name}'"
        is_named = any(is_read(each) and last_word(each) == name for each in ast.walk(statement.value))
        return not is_named and not re.search(by_key, ast.unparse(statement.value))
    return not isinstance(statement, ast.AugAssign | ast.Call)


def _target(holder: ast.AST) -> str:
    """What it is assigned to, outside all functions and classes."""
    match statement := parent(holder):
        case ast.Assign([target]) | ast.AnnAssign(target, value=ast.expr()) | ast.AugAssign(target):
            return ast.unparse(target) if scope_of(statement) is module_of(statement).scope else ""
    return ""


def _is_unconditional(holder: ast.AST) -> bool:
    return parent(holder) is _outermost(holder)


def _outermost(node: ast.AST) -> ast.AST:
    while not isinstance(parent(node), ast.Module):
        node = parent(node)
    return node


def _is_local(module: Module) -> bool:
    return is_config(module) and bool(_LOCAL.search(module.name.rpartition(".")[2]))


def _is_remote(module: Module) -> bool:
    return bool(environment_in(module)) and not _is_local(module)


class _Files:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._modules = [module for module in project.modules if is_config(module)]

    @cached_property
    def undeployed(self) -> set[Module]:
        found = set(filter(self._stands_apart, filter(_is_local, self._modules)))
        while used := {each for each in found if self._is_imported(each, found)}:
            found -= used
        return found

    def _stands_apart(self, local: Module) -> bool:
        """Whether it is one choice of settings, and another is made. Else it may only add to the others."""
        bases = self._bases(local)
        siblings = [each for each in self._modules if each.package == local.package and not _is_local(each)]
        if any(map(_is_remote, siblings)):
            return bool(bases) or bool(_LOCAL.fullmatch(local.name.rpartition(".")[2]))
        is_for_tests = environment_in(local) not in ("dev", "local")
        is_another_chosen = is_for_tests or any(map(self._is_named, (*siblings, *bases)))
        return bool(bases) and is_another_chosen and not self._is_named(local)

    def _is_imported(self, local: Module, undeployed: set[Module]) -> bool:
        word = local.name.rpartition(".")[2]
        for module in (each for each in self._project.having(word) if each not in undeployed):
            # As django-split-settings and `exec` take it.
            if re.search(rf"""['"/]{word}\.py['"]""", module.text):
                return True
            aliases = (each for bindings in module.scope.bindings.values() for each in bindings)
            for alias in (each for each in aliases if isinstance(each, ast.alias)):
                if local in _taken(alias) and not is_for_development(alias):
                    return True
        return False

    @cached_property
    def deployments(self) -> list[Deployment]:
        deployed = [each for each in self._modules if each not in self.undeployed]
        bases = {base for each in deployed for base in self._bases(each)}
        chosen = {each for module in deployed for star in _stars(module) for each in _taken(star)} - bases
        named = {each for each in deployed if (self._bases(each) or each in bases) and self._is_named(each)}
        leaves = {each for each in deployed if each not in bases and self._bases(each)}
        known = {*filter(_is_remote, deployed), *named}
        # One that chooses among files runs with one of them.
        entries = [
            each
            for each in deployed
            if each in (*known, *leaves, *chosen)
            if _is_remote(each) or not any(chosen.intersection(_taken(star)) for star in _stars(each))
        ]
        found = [] if known.intersection(entries) else [ANY]
        for entry in entries:
            statements = list(_run(entry, []))
            others = frozenset(entries) - {entry, *map(module_of, statements)}
            found.append(
                Deployment(environment_in(entry), {each: i for i, each in enumerate(statements)}, others)
            )
        return found

    def _bases(self, module: Module) -> list[Module]:
        """Those that it takes all of, in any case."""
        stars = (each for each in _stars(module) if _is_unconditional(each))
        return [base for each in stars for base in _taken(each)]

    def _is_named(self, module: Module) -> bool:
        """As in `DJANGO_SETTINGS_MODULE`."""
        return any(isinstance(each, ast.Constant) for each in self._project.mentions(module.name))


def _files(project: Project) -> _Files:
    if "files_of_settings" not in vars(project):
        vars(project)["files_of_settings"] = _Files(project)
    found: _Files = vars(project)["files_of_settings"]
    return found


def _stars(module: Module) -> list[ast.alias]:
    found = module.scope.bindings.get("*", []) if "*" in module.text else []
    return [each for each in found if isinstance(each, ast.alias) and not is_for_development(each)]


def _taken(alias: ast.alias) -> list[Module]:
    module, statement = module_of(alias), parent(alias)
    source = source_name(statement) if isinstance(statement, ast.ImportFrom) else ""
    names = (source, f"{source}.{alias.name}".lstrip("."))
    return [found for name in names if (found := module.project.module(name, module))]


def _run(module: Module, seen: list[Module]) -> Iterator[ast.AST]:
    """Its statements, with those of the files that it takes all of."""
    seen.append(module)
    stars = {parent(each): each for each in _stars(module)}
    for statement in getattr(module.scope.node, "body", ()):
        for base in _taken(stars[statement]) if statement in stars else ():
            yield from _run(base, seen) if base not in seen else ()
        yield statement
