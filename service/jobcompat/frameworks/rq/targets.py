"""The function that a job runs, and the id under which RQ stores it."""

import ast
import re
from itertools import product
from typing import NamedTuple

from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import configured, text_pattern
from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.extract.python.analysis.exports import is_gone
from jobcompat.extract.python.analysis.names import Seen, Value, last_word, only, outside, values
from jobcompat.extract.python.analysis.project import (
    Function,
    Module,
    Project,
    module_of,
    parent,
    placed,
    qualified_name,
)
from jobcompat.extract.python.analysis.reaching import (
    family,
    is_marked,
    is_property,
    own_class,
    owners_of,
    reaching,
)
from jobcompat.extract.python.arguments import NOTHING, Forms, joined, spread
from jobcompat.extract.python.wrappers import names_of
from jobcompat.frameworks.rq.paths import Target, by_path, of_class

_IMPORTERS = ("import_string", "import_attribute", "resolve_name", "locate")
_FIELD = re.compile(r"\{\}|%s")
_MOST_TEXTS = 64


class Aim(NamedTuple):
    """One thing that an expression may give RQ to run. Without a target, `pattern` is what its id matches."""

    target: Target | None = None
    pattern: str = "*"
    open: tuple[ast.arg, ...] = ()  # Parameters on which it depends, so that callers may tell more.
    bound: Forms = [NOTHING]  # noqa: RUF012 (What a `partial` passes before the job's own arguments.)
    lacks_object: bool = False  # The job's first argument is the method's `self`.
    is_guess: bool = False
    is_a_class: bool = False  # The class itself is given, and not its path.

    @property
    def function(self) -> Function | None:
        return self.target.function if self.target else None


def aims_of(node: ast.AST, seen: Seen = frozenset()) -> list[Aim]:
    unseen = (value for value in reaching(node) if value not in seen)
    return [aim for value in unseen for aim in _aims(value, module_of(node).project, seen | {value})]


def _aims(value: Value, project: Project, seen: Seen) -> list[Aim]:
    match value:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [Aim(of_function(value))]
        case ast.Lambda():
            return [Aim(Target(f"{module_of(value).name}.<lambda>"))]
        case str():
            return [Aim() if value.startswith("django.conf.settings.") else Aim(Target(value))]
        case ast.ClassDef():
            path = f"{module_of(value).name}.{qualified_name(value)}"
            return [
                Aim(of_class(path, value) if method(value, "__init__") else Target(path), is_a_class=True)
            ]
        case Module():
            return []
        case ast.Call(function, [inner, *_]) if outside(function) == "functools.partial":
            given = spread(value, 1)
            return [aim._replace(bound=joined(aim.bound, given)) for aim in aims_of(inner, seen)]
        case ast.Call(function, [path]) if last_word(function) in _IMPORTERS:
            return _imported_by(path, seen)
        case ast.Call(function) if "env" in ast.unparse(function) and isinstance(
            unless_overridden(value), str
        ):
            return [_by_text(unless_overridden(value), value, project)]
        case ast.Call(ast.Name("getattr"), [owner, name, *_]):
            return _looked_up(owner, name, seen)
        case ast.Attribute(owner, name) if not isinstance(configured(value), str):
            return _methods(owner, name) or _of_any_object(value)
    if not isinstance(value, ast.AST):
        return []
    own = (Aim(open=(value,)),) if isinstance(value, ast.arg) and not own_class(value) else ()
    return (
        list(own) or _methods(value, "__call__") or [_by_text(text, value, project) for text in _texts(value)]
    )


def _imported_by(path: ast.expr, seen: Seen) -> list[Aim]:
    """The function itself is enqueued, and so under the path of its definition."""
    return [
        aim._replace(target=of_function(aim.function))
        if aim.target and aim.function and not aim.target.cls
        else aim
        for aim in aims_of(path, seen)
    ]


def of_function(function: Function, decorator: ast.AST | None = None) -> Target:
    """No worker can import a function within another, as the wrapper of a decorator without `wraps` is."""
    names = names_of(function, decorator)
    is_lost = "<locals>" in names.qualname or is_gone(module_of(function), names.qualname)
    return Target(f"{names.module}.{names.qualname}", None if is_lost else function)


def of_method(cls: ast.ClassDef, function: Function) -> Target:
    if is_marked(function, "staticmethod"):
        return of_function(function)
    name, path = names_of(function).name, f"{module_of(cls).name}.{qualified_name(cls)}"
    return Target(
        f"{path}.{name}", function if name == function.name and "<locals>" not in path else None, cls
    )


def takes_an_object(target: Target) -> bool:
    function = target.function
    return bool(target.cls and function and not (target.is_of_a_global or is_marked(function, "classmethod")))


def _methods(node: ast.AST, name: str) -> list[Aim]:
    owners, found = owners_of(node), []
    open = tuple(each for each in reaching(node) if isinstance(each, ast.arg)) if len(owners) > 1 else ()
    for owner in owners:
        if (function := method(owner.cls, name)) and not is_property(function):
            target = of_method(owner.cls, function)
            if not owner.is_object and takes_an_object(target):
                home = parent(function)
                assert isinstance(home, ast.ClassDef)
                found.append(Aim(of_method(home, function), lacks_object=True))
            else:
                found.append(Aim(target, open=open))
    return found


def _of_any_object(node: ast.Attribute) -> list[Aim]:
    """An object of no known class most likely has the app's only method of this name, or a library's."""
    bases = list(reaching(node.value))
    if owners := owners_of(node.value):
        is_a_field = any(
            isinstance(each, ast.Name) and parent(parent(each)) in [owner.cls for owner in owners]
            for each in module_of(node).project.mentions(node.attr)
        )
        return [Aim()] if is_a_field else []
    if bases and all(isinstance(each, ast.Call) and _is_a_librarys_class(each.func) for each in bases):
        return []
    open = tuple(each for each in bases if isinstance(each, ast.arg))
    named = (each for each in module_of(node).project.definitions(node.attr) if not is_property(each))
    homes = [home for home in map(parent, named) if isinstance(home, ast.ClassDef)]
    classes = next((family(home) for home in homes if set(homes) <= set(family(home))), [])
    targets = [of_method(cls, function) for cls in classes if (function := method(cls, node.attr))]
    return [Aim(target, open=open, is_guess=len(targets) > 1) for target in targets] or [Aim(open=open)]


def _is_a_librarys_class(node: ast.expr) -> bool:
    return outside(node).rpartition(".")[2][:1].isupper()


def _looked_up(owner: ast.expr, name: ast.expr, seen: Seen) -> list[Aim]:
    found: list[Aim] = []
    for text in (text for value in reaching(name) for text in _texts(value)):
        if (
            isinstance(made := only(owner), ast.Call)
            and last_word(made.func) == "import_module"
            and made.args
        ):
            paths = (f"{start}.{text}" for value in reaching(made.args[0]) for start in _texts(value))
            aims = (_by_text(path, name, module_of(owner).project) for path in paths)
            found += (aim if aim.target else aim._replace(open=_parameters_in(name)) for aim in aims)
        elif "*" not in text:
            found += aims_of(placed(ast.Attribute(owner, text, ast.Load()), owner), seen)
        elif isinstance(module := only(owner), Module):
            found.append(Aim(pattern=f"{module.name}.{text}", open=_parameters_in(name)))
        elif owners := owners_of(owner):
            paths = (f"{module_of(each.cls).name}.{qualified_name(each.cls)}" for each in owners)
            found += (Aim(pattern=f"{path}.{text}", open=_parameters_in(name)) for path in paths)
        else:
            found.append(Aim(open=_parameters_in(name)))
    return found


def _texts(value: Value) -> list[str]:
    """What it may be, with `*` for what is not known."""
    parts: list[ast.expr | str]
    match value:
        case _ if isinstance(configured(value), str):
            return [text_pattern(value)]
        case ast.JoinedStr(pieces):
            parts = [each.value if isinstance(each, ast.FormattedValue) else each for each in pieces]
        case ast.BinOp(left, ast.Add(), right):
            parts = [left, right]
        case ast.BinOp(template, ast.Mod(), field) | ast.Call(ast.Attribute(template, "format"), [field]):
            before, *after = _FIELD.split(text_pattern(template), maxsplit=1)
            parts = [before, field, *after] if after else ["*"]
        case _:
            return ["*"]
    options = [[part] if isinstance(part, str) else _choices(part) for part in parts]
    texts = ["".join(choice) for choice, _ in zip(product(*options), range(_MOST_TEXTS), strict=False)]
    return texts if len(texts) < _MOST_TEXTS else ["*"]


def _choices(part: ast.expr) -> list[str]:
    return [text_pattern(value) for value in values(part)] if isinstance(part, ast.Name) else _texts(part)


def _parameters_in(node: ast.AST) -> tuple[ast.arg, ...]:
    """Those that are a part of a text as they are, and not by an attribute."""
    parts = (part for value in values(node) if isinstance(value, ast.AST) for part in ast.walk(value))
    names = (part for part in parts if isinstance(part, ast.Name | ast.arg))
    found = (value for name in names for value in values(name) if isinstance(value, ast.arg))
    return tuple(each for each in found if not own_class(each))


def _by_text(text: str, value: ast.AST, project: Project) -> Aim:
    if "*" in text:
        is_text = isinstance(value, ast.JoinedStr | ast.BinOp) or text != "*"
        return Aim(pattern=text, open=_parameters_in(value) if is_text else ())
    target = by_path(project, text)
    return Aim(target, lacks_object=takes_an_object(target))
