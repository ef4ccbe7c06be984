"""The values of expressions, and a stable spelling for those that have none until the app runs."""

import ast
import glob
import math
import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.calls import passed, plain_function, results, running
from jobcompat.extract.python.analysis.names import (
    Seen,
    Value,
    bound,
    dotted,
    last_word,
    lineage,
    member,
    only,
    origins,
    outside,
    values,
)
from jobcompat.extract.python.analysis.project import (
    Function,
    module_of,
    note_setting,
    opened,
    parent,
    qualified_name,
    scope_of,
)
from jobcompat.extract.python.analysis.setting_bindings import in_settings, nodes_among
from jobcompat.values import MISSING, Json

_ARITHMETIC: dict[type, Callable[[Any, Any], Json]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
}
_EMPTY: dict[str, Json] = {"list": [], "tuple": [], "set": [], "frozenset": [], "dict": {}}
_DEEPEST = 20


def constant(node: Value) -> Json:
    """The one JSON value that it has, or MISSING."""
    return _Reader(configured=False).value(node)


def constants(node: ast.AST) -> list[Json]:
    """Each that it may have."""
    return [constant(value) for value in values(node)]


def configured(node: Value) -> Json:
    """As `constant`, with Django's and pydantic's settings as the source has them."""
    return _Reader(configured=True).value(node)


def evaluated(node: Value) -> Json:
    """As `configured`, with an Unknown in place of MISSING."""
    return _Reader(configured=True).evaluated(node)


def as_a_test(node: ast.expr) -> Json:
    """As `evaluated`, but a setting goes by its name, however the app loads its file of settings."""
    return _TestReader(configured=True).evaluated(node)


def stand_in(node: Value) -> Json:
    """As `evaluated`, for a contract to hold: what is unknown becomes text."""
    return str(value) if isinstance(value := evaluated(node), Unknown) else value


def text_pattern(value: Value) -> str:
    """What is known of a text, with `*` for the rest."""
    if isinstance(text := configured(value), str):
        return glob.escape(text)
    match value:
        case ast.JoinedStr(parts):
            return "".join(map(text_pattern, parts))
        case ast.BinOp(left, ast.Add(), right):
            return text_pattern(left) + text_pattern(right)
    return "*"


def is_enum(cls: ast.AST) -> bool:
    bases = lineage(cls) if isinstance(cls, ast.ClassDef) else []
    return any(isinstance(base, str) and base.endswith(("Enum", "Choices")) for base in bases)


def is_flag(cls: ast.ClassDef) -> bool:
    return any(base in ("enum.Flag", "enum.IntFlag") for base in lineage(cls))


def enum_members(cls: ast.ClassDef) -> dict[ast.AST, Json]:
    """The value of each, by its binding."""
    bases = " ".join(base for base in lineage(cls) if isinstance(base, str))
    members: dict[ast.AST, Json] = {}
    last = 0
    for name, (*_, binding) in opened(cls).bindings.items():
        if name.startswith("_") or not isinstance(binding, ast.Name):
            continue
        source = bound(binding)[0]
        if "Choices" in bases and isinstance(source, ast.Tuple) and source.elts:
            source = source.elts[0]
        if not (isinstance(source, ast.Call) and outside(source.func) == "enum.auto"):
            value = _Reader(configured=False, seen=frozenset([cls])).value(source)
        elif member(cls, "_generate_next_value_", module_of(cls).project):
            value = MISSING
        elif is_flag(cls):
            value = 1 << last.bit_length()
        else:
            value = name if "TextChoices" in bases else name.lower() if "StrEnum" in bases else last + 1
        members[binding] = value
        # `auto()` goes on from the highest so far.
        last = max((each for each in members.values() if isinstance(each, int)), default=0)
    return members


class _Reader:
    def __init__(self, configured: bool, seen: Seen = frozenset()) -> None:
        self._configured, self._seen = configured, seen

    def _within(self, node: Value) -> "_Reader | None":
        is_circular = node in self._seen or len(self._seen) > _DEEPEST
        return None if is_circular else type(self)(self._configured, self._seen | {node})

    def _values(self, node: Value) -> list[Value]:
        found = values(node) if isinstance(node, ast.AST) else [node]
        return [value for each in found for value in self._setting(each, node) or [each]]

    def _setting(self, value: Value, asked: Value) -> list[Value]:
        bindings = in_settings(value, asked) if self._configured and isinstance(asked, ast.AST) else []
        return list(dict.fromkeys(each for binding in bindings for each in bound(binding)))

    def evaluated(self, node: Value) -> Json:
        note_setting(node)
        return Unknown(self.spelled(node)) if (value := self.value(node)) is MISSING else value

    def value(self, node: Value) -> Json:
        if not (inner := self._within(node)):
            return MISSING
        first, *others = map(inner._terminal, self._values(node))
        return first if all(repr(other) == repr(first) for other in others) else MISSING

    def _terminal(self, node: Value) -> Json:
        if not isinstance(node, ast.AST):
            return MISSING
        if isinstance(statement := parent(node), ast.Assign) and isinstance(node, ast.Call | ast.Tuple):
            cls = scope_of(node).node
            if isinstance(cls, ast.ClassDef) and cls not in self._seen and is_enum(cls):
                return enum_members(cls).get(statement.targets[0], MISSING)
        with suppress(ArithmeticError, LookupError, TypeError, ValueError):
            value = self._computed(node)
            if isinstance(value, str):
                value.encode()
            if not isinstance(value, int | float) or math.isfinite(value):
                return value
        return MISSING

    def _known(self, node: ast.AST | None) -> Json:
        if node is None or (value := self.value(node)) is MISSING:
            raise ValueError
        return value

    def _computed(self, node: ast.AST) -> Json:
        known = self._known
        match node:
            case ast.Constant(None | bool() | int() | float() | str() as value):
                return value
            case ast.List(items) | ast.Tuple(items):
                return list(map(known, items))
            case ast.Set(items):
                return sorted(map(known, items), key=repr)
            case ast.Dict(keys, items):
                return {str(known(key)): known(item) for key, item in zip(keys, items, strict=True)}
            case ast.UnaryOp(ast.USub(), operand):
                return -known(operand)
            case ast.UnaryOp(ast.Not(), operand):
                return not known(operand)
            case ast.BinOp(left, op, right):
                sides = known(left), known(right)
                if isinstance(op, ast.Add) or all(isinstance(side, int | float) for side in sides):
                    return _ARITHMETIC[type(op)](*sides)
            case ast.JoinedStr(parts):
                return "".join(map(known, parts))
            case ast.FormattedValue(value, -1, None) if not _is_enum_member(value):
                return str(known(value))
            case ast.Name("__name__"):
                return module_of(node).name
            case ast.Attribute(base, "value") if any(
                is_enum(scope_of(v).node) for v in nodes_among(values(base))
            ):
                return known(base)
            case ast.Attribute(base, "name") if _is_enum_member(base):
                return last_word(base)
            case ast.Attribute(base, "__name__" | "__qualname__" | "__module__" as which):
                (named,) = values(base)
                if isinstance(named, Function | ast.ClassDef):
                    names = {"__name__": named.name, "__qualname__": qualified_name(named)}
                    return names.get(which) or module_of(named).name
            case ast.Subscript(base, key) if self._configured:
                return known(base)[known(key)]
            case ast.Call() if self._configured and (helper := _text_builder(node)):
                with running(helper, passed(helper, node)):
                    (text,) = {known(each) for each in results(helper)}
                    return text
            case ast.Call(function, [], []):
                return _EMPTY[outside(function).removeprefix("builtins.")].copy()
        return MISSING

    def spelled(self, node: Value) -> str:
        if (value := self.value(node)) is not MISSING:
            return repr(value)
        if not (inner := self._within(node)):
            return "..."
        return " or ".join(sorted(set(map(inner._spelled, self._values(node)))))

    def _spelled(self, node: Value) -> str:
        if not isinstance(node, ast.AST):
            return dotted(node).removeprefix("builtins.").replace("os.getenv", "os.environ.get")
        if (value := self._terminal(node)) is not MISSING:
            return repr(value)
        match node:
            # By its bare name, since moving it to another module changes nothing.
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.arg(name):
                return name
            case ast.Call() if helper := _text_builder(node):
                with running(helper, passed(helper, node)):
                    return " or ".join(sorted({self.spelled(each) for each in results(helper) if each}))
            case ast.Call(function, args, keywords):
                if outside(function) == "datetime.timedelta":
                    with suppress(TypeError, ValueError, OverflowError):
                        units = {str(keyword.arg): self._known(keyword.value) for keyword in keywords}
                        span = timedelta(*map(self._known, args), **units)
                        return f"datetime.timedelta(seconds={span.total_seconds():.15g})"
                if scheme := _environ_scheme(function):
                    return self._variable(node, scheme)
                named = sorted(f"{keyword.arg or '**'}={self.spelled(keyword.value)}" for keyword in keywords)
                return f"{self.spelled(function)}({', '.join([*map(self.spelled, args), *named])})"
            case ast.Attribute(base, name):
                return f"{self.spelled(base)}.{name}"
            case ast.Subscript(base, key):
                return f"{self.spelled(base)}[{self.spelled(key)}]"
            case ast.Name() | ast.Constant() | ast.Lambda():
                return ast.unparse(node)
        children = list(ast.iter_child_nodes(node))
        operators = [
            c for c in children if isinstance(c, ast.operator | ast.unaryop | ast.boolop | ast.cmpop)
        ]
        parts = (self.spelled(child) for child in children if isinstance(child, ast.expr | ast.comprehension))
        return f"{type(operators[-1] if operators else node).__name__}({', '.join(parts)})"

    def _variable(self, call: ast.Call, scheme: ast.Call) -> str:
        """Of django-environ's scheme, only this variable's own entry counts."""
        name = self.value(call.args[0]) if call.args else None
        declared = _declared(scheme, name)
        given = [*call.args, *(keyword.value for keyword in call.keywords), *declared]
        cast = (
            f".{call.func.attr}"
            if isinstance(call.func, ast.Attribute) and values(call.func) == [call.func]
            else ""
        )
        return f"environ{cast}({', '.join(map(self.spelled, given))})"


class _TestReader(_Reader):
    def _spelled(self, node: Value) -> str:
        match node:
            case ast.Attribute(base, name) if name.isupper() and _is_loaded(base):
                return f"the setting {name}"
            case ast.Call(ast.Name("getattr"), [base, ast.Constant(str(name)), *default]):
                if name.isupper() and _is_loaded(base):
                    return " or ".join([f"the setting {name}", *map(self.spelled, default)])
        return super()._spelled(node)


def _is_loaded(node: ast.expr) -> bool:
    """Whether a function gives it, so that the source does not show what it holds."""
    made = [each.func for each in values(node) if isinstance(each, ast.Call)]
    return len(made) == len(values(node)) and not any(isinstance(only(each), ast.ClassDef) for each in made)


def _text_builder(call: ast.Call) -> Function | None:
    """The function of the app's that it calls, if that only puts a name together."""
    function = plain_function(call.func)
    # Stored contracts have the call itself as a parameter's default.
    if not function or function.decorator_list or isinstance(parent(call), ast.arguments):
        return None
    made = [value for each in results(function) if each for value in values(each)]
    return function if made and all(map(_is_a_built_text, made)) else None


def _is_a_built_text(value: Value) -> bool:
    match value:
        case ast.Constant(str()) | ast.arg() | ast.JoinedStr() | ast.BinOp(_, ast.Add() | ast.Mod()):
            return True
        case ast.Call(ast.Attribute(_, "format" | "join")):
            return True
    return False


def _environ_scheme(function: ast.expr) -> ast.Call | None:
    """The `environ.Env(…)` of `env("NAME")` or `env.int("NAME")`."""
    for node in (function, getattr(function, "value", function)):
        match values(node) if isinstance(node, ast.AST) else None:
            case [ast.Call(made) as scheme] if outside(made) in ("environ.Env", "environ.FileAwareEnv"):
                return scheme
    return None


def _declared(scheme: Value, name: Json, depth: int = 0) -> Iterator[ast.expr]:
    """The entries for this variable, also in the dicts that are spread into the scheme."""
    pairs: list[tuple[Json, ast.expr]] = []
    if isinstance(scheme, ast.Call):
        pairs = [(each.arg, each.value) for each in scheme.keywords]
    elif isinstance(scheme, ast.Dict):
        pairs = [(key and constant(key), item) for key, item in zip(scheme.keys, scheme.values, strict=True)]
    for key, entry in pairs:
        if key is None and depth < _DEEPEST:
            yield from (each for inner in values(entry) for each in _declared(inner, name, depth + 1))
        elif key == name:
            yield entry


def _is_enum_member(node: ast.AST) -> bool:
    return any(is_enum(scope_of(origin).node) for origin in nodes_among(origins(node)))
