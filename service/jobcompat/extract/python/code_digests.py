"""A short digest of what code does, whatever its layout and whichever Python reads it."""

import ast
import hashlib

from jobcompat.extract.python.analysis.constants import constant, enum_members, is_enum
from jobcompat.extract.python.analysis.containers import LOGGING
from jobcompat.extract.python.analysis.names import Value, assigned, dotted, last_word, outside, values
from jobcompat.extract.python.analysis.project import Function, scope_of
from jobcompat.extract.python.class_fields import fields_of, members_of
from jobcompat.values import MISSING, Json, canonical

_IDLE = {"ctx", "kind", "type_comment", "type_params", "annotation", "returns", "simple", "msg"}
_DEEPEST_HELPER = 3


def digest(*nodes: ast.AST, cls: ast.ClassDef | None = None) -> str:
    """`cls` is the class whose methods and constants `self` and `cls` reach."""
    return digest_of([_Normaliser(cls, ()).form(node) for node in nodes])


def digest_of(form: Json) -> str:
    return hashlib.sha256(canonical(form)).hexdigest()[:8]


def spelled(node: ast.expr) -> str:
    """For a person to read: a value or a library's name as it is, and anything else by its digest."""
    if (value := constant(node)) is not MISSING:
        return ascii(value)
    return outside(node).removeprefix("builtins.") or f"#{digest(node)}"


class _Normaliser:
    """Code as nested lists, with variables numbered and the app's names replaced by what they stand for."""

    def __init__(self, cls: ast.ClassDef | None, within: tuple[ast.AST, ...]) -> None:
        self._cls, self._within = cls, within
        self._variables: dict[str, int] = {}

    def form(self, node: object) -> Json:
        match node:
            case list():
                return [self.form(each) for each in node if not _is_idle(each)]
            case ast.Constant(value):
                return ascii(value)
            case ast.Name(name) if _is_local(node):
                return self._variable(name)
            case ast.arg(name):
                return self._variable(name)
            case ast.Name() | ast.Attribute():
                return self._reference(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return ["def", self.form(node.args), self.form(node.body)]
            case ast.AnnAssign(target, _, value) | ast.Assign([target], value):
                return ["=", self.form(target), self.form(value)]
            # The wording of a refusal decides nothing.
            case ast.Raise(ast.Call(error) | (ast.Name() as error)):
                return ["raise", self.form(error)]
            case ast.ExceptHandler(caught, name, body):
                return ["except", self.form(caught), name and self._variable(name), self.form(body)]
            case ast.MatchAs(pattern, name):
                return ["as", self.form(pattern), name and self._variable(name)]
            # Versions of Python differ in where they put empty texts.
            case ast.JoinedStr(parts):
                return ["f", *(self.form(part) for part in parts if getattr(part, "value", None) != "")]
            case ast.AST():
                fields = (
                    (name, self.form(value)) for name, value in ast.iter_fields(node) if name not in _IDLE
                )
                return [type(node).__name__, {name: form for name, form in fields if form not in (None, [])}]
        return node

    def _variable(self, name: str) -> str:
        return f"${self._variables.setdefault(name, len(self._variables))}"

    def _reference(self, node: ast.Name | ast.Attribute) -> Json:
        root: ast.expr = node
        while isinstance(root, ast.Attribute):
            root = root.value
        found = values(node) if isinstance(root, ast.Name) and not _is_local(root) else self._own(node)
        if found and node not in found:
            return [self._value(value) for value in found]
        return node.id if isinstance(node, ast.Name) else [".", self.form(node.value), node.attr]

    def _own(self, node: ast.expr) -> list[Value]:
        """What `self.name` is, where that is no field."""
        match node:
            case ast.Attribute(ast.Name("self" | "cls"), name, ast.Load()) if self._cls:
                binding = members_of(self._cls).get(name)
                if binding and name not in {field.name for field in fields_of(self._cls)}:
                    return [assigned(binding) or binding]
        return []

    def _value(self, value: Value) -> Json:
        if not isinstance(value, ast.AST):
            return dotted(value)
        if isinstance(value, ast.ClassDef):
            members = enum_members(value) if is_enum(value) else {}
            return ["class", *("?" if each is MISSING else each for each in members.values())]
        depth = sum(isinstance(each, Function) for each in self._within)
        if value in self._within or len(self._within) > 3 * _DEEPEST_HELPER:
            return "..."
        if isinstance(value, Function) and depth >= _DEEPEST_HELPER:
            return "def"
        if isinstance(value, ast.Name):
            return value.id
        return _Normaliser(self._cls, (*self._within, value)).form(value)


def _is_local(name: ast.Name) -> bool:
    bindings = scope_of(name).lookup(name.id)
    return any(
        isinstance(each, ast.arg)
        or not (isinstance(each, ast.alias) or isinstance(scope_of(each).node, ast.Module | ast.ClassDef))
        for each in bindings
    )


def _is_idle(statement: object) -> bool:
    match statement:
        case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.AnnAssign(value=None):
            return True
        case ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(ast.Attribute(logger, level))):
            return level in LOGGING and "log" in last_word(logger).lower()
    return False
