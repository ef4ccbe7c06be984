"""Which objects a job carries that JSON has no type for, by its annotations and by what callers pass."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.calls import call_around, call_of, plain_function
from jobcompat.extract.python.analysis.constants import is_enum
from jobcompat.extract.python.analysis.names import Value, dotted, last_word, lineage, references, values
from jobcompat.extract.python.analysis.project import module_of, parent, unquoted
from jobcompat.extract.python.class_fields import fields_of
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.type_hooks import Carried

_PLAIN = {"int", "float", "str", "bool", "LiteralString"}
_HOLDERS = {"list", "List", "tuple", "Tuple", "dict", "Dict", "Optional", "Union", "Required", "NotRequired"}
# No other object is within one of these.
_ATOMS = {"UUID", "Decimal", "datetime", "date", "time", "timedelta", "bytes"}
_LIBRARY_BASES = {"datetime": "date", "UUID4": "UUID", "IntEnum": "Enum", "StrEnum": "Enum", "Flag": "Enum"}
_MAKERS = {"uuid1": "UUID", "uuid4": "UUID", "uuid5": "UUID", "uuid7": "UUID", "now": "datetime"}


def name_of_type(cls: Value) -> str:
    return dotted(cls).rpartition(".")[2]


def kinds_of(cls: Value) -> set[str]:
    """The names of the class and of its bases."""
    names = set(map(name_of_type, lineage(cls) if isinstance(cls, ast.ClassDef) else [cls]))
    return names | {_LIBRARY_BASES[name] for name in names if name in _LIBRARY_BASES}


class Cargo:
    def __init__(self, task: Task) -> None:
        self._kinds: set[str] = set()
        self._is_open = False  # It may carry anything.
        self._seen: set[Value] = set()
        names = {parameter.name for parameter in task.parameters}
        for node in ast.iter_child_nodes(task.function.args):
            if isinstance(node, ast.arg) and node.arg in names:
                self._annotated(node.annotation)
        # What callers pass adds only the types that are in sight.
        is_open = self._is_open
        for call in _calls(task):
            for given in (*call.args, *(keyword.value for keyword in call.keywords)):
                self._passed(given)
        self._is_open = is_open

    def carries(self, cls: Value | None) -> Carried:
        """None stands for any class that is not JSON's."""
        if cls and name_of_type(cls) in self._kinds:
            return "sent"
        # Where a `date` is asked for, a `datetime` will do.
        fitting = self._kinds & kinds_of(cls) & _ATOMS if cls else self._kinds
        return "perhaps sent" if self._is_open or fitting else "never sent"

    def _annotated(self, annotation: ast.AST | None) -> None:
        if annotation is None:
            self._is_open = True
            return
        for value in values(annotation):
            if value not in self._seen:
                self._seen.add(value)
                self._type(value)

    def _type(self, value: Value) -> None:
        parts: list[ast.expr] = []
        match value:
            case ast.Constant(str(text)):
                parts = unquoted(text, value)
                self._is_open |= not parts
            case ast.Constant():
                pass
            case ast.BinOp(left, ast.BitOr(), right):
                parts = [left, right]
            case ast.Subscript(base, inner):
                parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                if last_word(base) in ("Literal", "Annotated"):
                    parts = parts[:1] if last_word(base) == "Annotated" else []
                elif last_word(base) not in _HOLDERS:
                    parts = [base, *parts]
            case ast.Call(function, [_, base]) if last_word(function) == "NewType":
                parts = [base]
            case ast.ClassDef():
                parts = [field.statement.annotation for field in fields_of(value)]
                if "TypedDict" not in kinds_of(value):
                    self._kinds |= kinds_of(value)
                    self._is_open |= not is_enum(value)
            case str() if name_of_type(value) in _PLAIN:
                pass
            case str() if name_of_type(value) not in (*_HOLDERS, "Any"):
                self._kinds |= kinds_of(value)
                self._is_open |= _ATOMS.isdisjoint(kinds_of(value))
            case _:
                self._is_open = True
        for part in parts:
            self._annotated(part)

    def _passed(self, node: ast.AST) -> None:
        for value in values(node):
            if isinstance(value, ast.AST) and value not in self._seen:
                self._seen.add(value)
                self._object(value)

    def _object(self, value: ast.AST) -> None:
        match value:
            case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items):
                for item in items:
                    self._passed(item)
            case ast.Starred(item) | ast.ListComp(item) | ast.DictComp(_, item) | ast.Await(item):
                self._passed(item)
            case ast.arg(annotation=annotation):
                self._annotated(annotation)
            case ast.Call(function) if own := plain_function(function):
                self._annotated(own.returns)
            case ast.Call(function, _, keywords) if last_word(function) == "dict":
                for keyword in keywords:
                    self._passed(keyword.value)
            case ast.Call(function) if last_word(function) in _MAKERS:
                self._kinds |= kinds_of(_MAKERS[last_word(function)])
            case ast.Call(function):
                for cls in values(function):
                    name = name_of_type(cls)
                    if name[:1].isupper() or name in (*_ATOMS, "set", "frozenset"):
                        self._kinds |= kinds_of(cls)


def _calls(task: Task) -> Iterator[ast.Call]:
    """Those of the task's methods, and those that are given the task or its id."""
    mentions = module_of(task.function).project.mentions(task.id) if isinstance(task.id, str) else ()
    for use in (*references(task.definition), *(n for n in mentions if isinstance(n, ast.Constant))):
        node = parent(use) if isinstance(parent(use), ast.Attribute) else use
        # A plain call runs the function in place.
        if (call := call_around(node)) and not call_of(use):
            yield call
