"""Annotations as the JSON Schemas of what is on the queue. `{}` is a type that is not known."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from jobcompat.extract.python import class_schemas
from jobcompat.extract.python.analysis.constants import constant, enum_members, is_enum
from jobcompat.extract.python.analysis.names import Value, last_word, lineage, outside, values
from jobcompat.extract.python.analysis.project import placed
from jobcompat.extract.python.analysis.syntax import parse
from jobcompat.values import MISSING, Json, canonical

NULL: Json = {"type": "null"}


def _each(names: str, schema: Json) -> dict[str, Json]:
    return dict.fromkeys(names.split(), schema)


_PLAIN = {
    **_each("builtins.int pydantic.StrictInt", {"type": "integer"}),
    **_each("builtins.float pydantic.StrictFloat pydantic.FiniteFloat", {"type": "number"}),
    **_each("builtins.bool pydantic.StrictBool", {"type": "boolean"}),
    **_each("builtins.str typing.LiteralString pydantic.StrictStr pydantic.SecretStr", {"type": "string"}),
    **_each(
        "builtins.bytes pathlib.Path pydantic.EmailStr pydantic.AnyUrl pydantic.HttpUrl", {"type": "string"}
    ),
    "decimal.Decimal": {"anyOf": [{"type": "number"}, {"type": "string"}]},
    "pydantic.PositiveInt": {"type": "integer", "exclusiveMinimum": 0},
    "pydantic.NonNegativeInt": {"type": "integer", "minimum": 0},
    "pydantic.PositiveFloat": {"type": "number", "exclusiveMinimum": 0},
    "pydantic.NonNegativeFloat": {"type": "number", "minimum": 0},
}
_FORMATS = {
    **_each("uuid.UUID pydantic.UUID4", "uuid"),
    **_each("datetime.datetime pydantic.AwareDatetime", "date-time"),
    "datetime.date": "date",
    "datetime.time": "time",
    "datetime.timedelta": "duration",
}
_CONSTRAINED = {"pydantic.conint": "integer", "pydantic.confloat": "number", "pydantic.constr": "string"}
_ARRAYS = {"list", "tuple", "set", "frozenset", "deque"}
_ARRAYS |= {"sequence", "mutablesequence", "iterable", "collection", "abstractset"}
_OBJECTS = {"dict", "mapping", "mutablemapping", "defaultdict", "ordereddict"}
_SEE_THROUGH = {"typing.Required", "typing.NotRequired", "typing.ReadOnly", "typing.Final"}
_DEEPEST = 25


class Codec(NamedTuple):
    """How a value gets from the caller to the function."""

    revives: bool = False  # A UUID or a date arrives as one, and not as text.
    pickles: bool = False  # Any object does, by the path of its class.
    validates: bool = False  # pydantic parses the arguments by their annotations.
    is_strict: bool = False  # It does so in strict mode.


def schema_of(annotation: ast.expr, codec: Codec) -> Json:
    types = Types(codec)
    schema = types.of(annotation)
    # The top level stays in sight, for the `call` format to tell a bare `dict` from it.
    if "$ref" in schema:
        schema = types.recursive[schema["$ref"].rpartition("/")[2]]
    return schema | {"$defs": types.recursive} if types.recursive and schema else schema


def union(schemas: Iterable[Json]) -> Json:
    """In one order and form, however it was written."""
    nested = (schema["anyOf"] if [*schema] == ["anyOf"] else [schema] for schema in schemas)
    branches = [branch for each in nested for branch in each]
    if {} in branches:
        return {}
    listed = [value for branch in branches if [*branch] == ["enum"] for value in branch["enum"]]
    branches = [branch for branch in branches if [*branch] != ["enum"]]
    if None in listed:
        branches.append(NULL)
    if listed := _distinct(value for value in listed if value is not None):
        branches.append({"enum": listed})
    branches = sorted(_distinct(branches), key=lambda branch: branch == NULL)
    return branches[0] if len(branches) == 1 else {"anyOf": branches} if branches else {}


def _distinct(items: Iterable[Json]) -> list[Json]:
    return [item for _, item in sorted({canonical(item): item for item in items}.items())]


def _one_of(options: list[Json]) -> Json:
    return {} if MISSING in options else union([{"enum": options}])


class Types:
    def __init__(self, codec: Codec) -> None:
        self.revives = codec.revives
        self.recursive: dict[str, Json] = {}
        self.variables: dict[str, Json] = {}
        self._open: list[Value] = []
        self._labels: dict[Value, str] = {}

    def of(self, annotation: ast.AST) -> Json:
        if isinstance(annotation, ast.Name) and annotation.id in self.variables:
            return self.variables[annotation.id]
        return union(self._once(value, annotation) for value in values(annotation))

    def _once(self, value: Value, annotation: ast.AST) -> Json:
        """What contains itself goes into `$defs`."""
        if value in self._open:
            label = last_word(annotation) or "Type"
            is_taken = label in self._labels.values()
            self._labels.setdefault(value, f"{label}{len(self._labels)}" if is_taken else label)
        elif value not in self._labels:
            if len(self._open) > _DEEPEST:
                return {}
            self._open.append(value)
            schema = self._schema(value, annotation)
            self._open.pop()
            if value not in self._labels:
                return schema
            itself = {"$ref": f"#/$defs/{self._labels[value]}"}
            self.recursive[self._labels[value]] = {} if itself in schema.get("anyOf", [schema]) else schema
        return {"$ref": f"#/$defs/{self._labels[value]}"}

    def _schema(self, value: Value, annotation: ast.AST) -> Json:
        match value:
            case str():
                return self._named(outside(annotation), [])
            case ast.Constant(None):
                return NULL
            case ast.Constant(str(text)):
                return self._quoted(text, value)
            case ast.BinOp(left, ast.BitOr(), right):
                return union([self.of(left), self.of(right)])
            case ast.Subscript(base, inner):
                arguments = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                name = outside(base)
                return self._named(name, arguments) if name else self._generic(base, arguments)
            case ast.Call(function, [_, base]) if outside(function) == "typing.NewType":
                return self.of(base)
            case ast.Call(function, [_, ast.Dict()]) if outside(function) == "typing.TypedDict":
                return class_schemas.typed_dict(value, self.of)
            case ast.Call(function) if kind := _CONSTRAINED.get(outside(function)):
                return class_schemas.constrained({"type": kind}, [value])
            case ast.ClassDef() if is_enum(value):
                return _one_of([*enum_members(value).values()])
            case ast.ClassDef():
                plain = (_PLAIN[base] for base in lineage(value) if isinstance(base, str) and base in _PLAIN)
                return next(plain, None) or self._model(value)
        return {}

    def _model(self, cls: ast.ClassDef) -> Json:
        if not (kind := class_schemas.kind_of(cls)):
            return {}
        # pydantic parses what it is given, whatever the framework does.
        before, self.revives = self.revives, self.revives or kind in ("model", "root")
        schema = class_schemas.schema(cls, kind, self.of)
        self.revives = before
        return schema

    def _annotated(self, first: ast.expr, extras: list[ast.expr]) -> Json:
        return self.limited(self.of(first), class_schemas.calls_among(extras))

    def limited(self, typed: Json, specs: list[ast.Call]) -> Json:
        return class_schemas.constrained(typed, specs)

    def _quoted(self, text: str, where: ast.AST) -> Json:
        with suppress(SyntaxError, ValueError):
            match parse(f"({text}\n)").body:
                case [ast.Expr(annotation)]:
                    for node in ast.walk(annotation):
                        if isinstance(node, ast.expr | ast.keyword):
                            placed(node, where)
                    return self.of(annotation)
        return {}

    def _generic(self, base: ast.expr, arguments: list[ast.expr]) -> Json:
        before = self.variables
        self.variables = dict(zip(class_schemas.type_variables(base), map(self.of, arguments), strict=False))
        schema = self.of(base)
        self.variables = before
        return schema

    def _named(self, name: str, arguments: list[ast.expr]) -> Json:
        package, _, word = name.lower().partition(".")
        if name in _FORMATS:
            return {"type": "string"} | ({"format": _FORMATS[name]} if self.revives else {})
        if name in _PLAIN or package not in ("builtins", "typing", "collections"):
            return _PLAIN.get(name, {})
        match arguments:
            case [first, *notes] if name == "typing.Annotated":
                return self._annotated(first, notes)
            case [first] if name in _SEE_THROUGH:
                return self.of(first)
            case [_, *_] if name == "typing.Union":
                return union(map(self.of, arguments))
            case [first] if name == "typing.Optional":
                return union([self.of(first), NULL])
            case [_, *_] if name == "typing.Literal":
                return union(self.of(a) if (v := constant(a)) is MISSING else _one_of([v]) for a in arguments)
            case [*_, last] if word == "tuple" and not (isinstance(last, ast.Constant) and last.value is ...):
                places, count = [*map(self.of, arguments)], len(arguments)
                return {"type": "array", "prefixItems": places, "minItems": count, "maxItems": count}
        if word in _ARRAYS:
            items = self.of(arguments[0]) if arguments else {}
            return {"type": "array"} | ({"items": items} if items else {})
        if word in _OBJECTS:
            items = self.of(arguments[-1]) if arguments else {}
            return {"type": "object"} | ({"additionalProperties": items} if items else {})
        return {}
