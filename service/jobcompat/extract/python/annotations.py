"""Annotations as the JSON Schemas of what is on the queue. `{}` is a type that is not known."""

import ast
from itertools import takewhile
from typing import NamedTuple

from jobcompat.extract.python import class_fields, class_notes, class_schemas
from jobcompat.extract.python.analysis.classes import own_classes
from jobcompat.extract.python.analysis.constants import constant, enum_members, is_enum, is_flag
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    last_word,
    lineage,
    only,
    outside,
    short_path,
    values,
)
from jobcompat.extract.python.analysis.project import module_of, unquoted
from jobcompat.extract.python.code_digests import digest, digest_of
from jobcompat.extract.python.constraints import constrained, unmodelled
from jobcompat.extract.python.type_notes import NULL, built, hides_notes, is_unknown, noted, union
from jobcompat.formats.call.outline import NAMES, STAND_IN
from jobcompat.values import MISSING, Json

__all__ = ["NULL", "Codec", "Types", "schema_of", "union"]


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
_PARSED_FROM_PLAIN = {"builtins.bytes", "decimal.Decimal", "pathlib.Path", "pydantic.SecretStr"}
_PARSED_FROM_PLAIN |= {"pydantic.AnyUrl", "pydantic.HttpUrl"}
_CONSTRAINED = {"pydantic.conint": "integer", "pydantic.confloat": "number", "pydantic.constr": "string"}
_ARRAYS = {"list", "tuple", "set", "frozenset", "deque"}
_ARRAYS |= {"sequence", "mutablesequence", "iterable", "collection", "abstractset"}
_OBJECTS = {"dict", "mapping", "mutablemapping", "defaultdict", "ordereddict"}
_SEE_THROUGH = {"typing.Required", "typing.NotRequired", "typing.ReadOnly", "typing.Final"}
# What kombu hands back as an object. A field of pydantic's that asks for text refuses these too.
_REVIVED = {"builtins.bytes", "uuid.UUID", "datetime.datetime", "datetime.date", "datetime.time"}
_REVIVED_AS = {"pydantic.UUID4": "uuid.UUID", "pydantic.AwareDatetime": "datetime.datetime"}
# Those that pydantic and msgspec parse as their schema says.
_EXACT = {*_REVIVED, "decimal.Decimal", "datetime.timedelta", "pathlib.Path", "pydantic.JsonValue"}
_EXACT |= {f"pydantic.{sign}{kind}" for sign in ("Positive", "NonNegative") for kind in ("Int", "Float")}
_NO_OBJECTS = (
    "pydantic.Strict",
    "pydantic.Positive",
    "pydantic.NonNegative",
    "pydantic.Finite",
    "pydantic.Email",
)
_LANGUAGE = ("builtins", "typing", "collections")
_DEEPEST = 25


class Codec(NamedTuple):
    """How a value gets from the caller to the function."""

    revives: bool = False  # A UUID or a date arrives as one, and not as text.
    pickles: bool = False  # Any object does, by the path of its class.
    validates: bool = False  # pydantic parses the arguments by their annotations.
    is_strict: bool = False  # It does so in strict mode.
    types: "type[Types] | None" = None  # For a framework with ways of its own to read a type.


def schema_of(annotation: ast.AST, codec: Codec) -> Json:
    types = (codec.types or Types)(codec)
    schema = types.of(annotation)
    # The top level stays in sight, for the `call` format to tell a bare `dict` from it.
    if "$ref" in schema:
        schema = types.recursive[schema["$ref"].rpartition("/")[2]]
    return schema | {"$defs": types.recursive} if types.recursive and not is_unknown(schema) else schema


def _listed(arguments: ast.expr) -> list[ast.expr]:
    return arguments.elts if isinstance(arguments, ast.Tuple) else [arguments]


def _one_of(options: list[Json]) -> Json:
    return {} if MISSING in options else union([{"enum": options}])


def _enum(cls: ast.ClassDef) -> Json:
    members = enum_members(cls)
    names = {last_word(binding): value for binding, value in members.items() if value is not MISSING}
    if len(names) < len(members):
        sources = [*filter(None, map(assigned, members))]
        counting = [
            code for name, code in class_fields.members_of(cls).items() if name == "_generate_next_value_"
        ]
        return {STAND_IN: f"an enum #{digest_of([[*map(last_word, members)], digest(*sources, *counting)])}"}
    # The members of a flag combine, so they are not all of its values.
    schema = {} if is_flag(cls) else _one_of([*names.values()])
    if "anyOf" in schema:
        return union(branch if branch == NULL else branch | {NAMES: names} for branch in schema["anyOf"])
    return schema | {NAMES: names} if names and schema != NULL else schema


class Types:
    def __init__(self, codec: Codec) -> None:
        self.codec = codec
        self.parses = codec.validates  # A library parses the value that is being looked at.
        self.in_model = False
        self._hidden: list[str] = []  # Notes that the class around the value must carry for it.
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
                return self._named(short_path(value), [])
            case ast.Constant(None):
                return NULL
            case ast.Constant(str(text)):
                return union(map(self.of, unquoted(text, value)))
            case ast.BinOp(left, ast.BitOr(), right):
                return union([self.of(left), self.of(right)])
            case ast.Subscript(base, inner):
                name, arguments = outside(base), _listed(inner)
                return self._named(name, arguments) if name else self._generic(base, arguments)
            case ast.Call(function, [_, base]) if outside(function) == "typing.NewType":
                return self.of(base)
            case ast.Call(function, [_, _]) if outside(function) == "typing.TypedDict":
                return class_schemas.typed_dict(value, self.of)
            case ast.Call(function) if kind := _CONSTRAINED.get(outside(function)):
                return self._limited({"type": kind}, [value])
            case ast.Call():
                return self._made(value)
            case ast.ClassDef():
                return noted(self._class(value), class_notes.pickling(value) if self.codec.pickles else ())
        return {}

    @property
    def _builds(self) -> bool:
        """Whether an object is built from data, which runs its validators. Out of a pickle it is not."""
        return self.codec.validates or not self.codec.pickles

    def _made(self, call: ast.Call) -> Json:
        """A type that a call makes."""
        name = outside(call.func)
        match call.args:
            case [_, listing] if name in ("collections.namedtuple", "typing.NamedTuple"):
                names = class_schemas.listed_names(listing, first=0)
            case [_, listing] if name in ("enum.Enum", "enum.IntEnum"):
                names = class_schemas.listed_names(listing, first=1)
            case _ if self.parses and name.partition(".")[0] not in _LANGUAGE:
                inner = [self.of(arg) for arg in call.args]
                return {STAND_IN: f"{name or 'a type'} #{digest_of([digest(call), inner])}"}
            case _:
                return {}
        path = f"{module_of(call).name}.{constant(call.args[0])}"
        return noted(names, [path] if self.codec.pickles else ())

    def _class(self, cls: ast.ClassDef) -> Json:
        plain = [base for base in lineage(cls) if isinstance(base, str) and base in _PLAIN]
        if is_enum(cls) or is_flag(cls):
            schema = self._built(_enum(cls))
        elif plain:
            schema = self._named(plain[0], [])
        elif class_fields.kind_of(cls):
            return self._model(cls)
        else:
            schema = self._opaque(cls)
        return noted(schema, class_notes.parsing(cls) if self.parses else ())

    def _opaque(self, cls: ast.ClassDef) -> Json:
        bases = class_fields.foreign_bases(cls)
        if not (self.parses and self.in_model and bases):
            return {}
        fields = {field.name: self.of(field.statement.annotation) for field in class_fields.fields_of(cls)}
        return {STAND_IN: f"extends {', '.join(bases)} #{digest_of(fields)}"}

    def _model(self, cls: ast.ClassDef) -> Json:
        before = self.parses, self.in_model, self._hidden
        kind, config = class_fields.kind_of(cls), class_fields.config_of(cls)
        # pydantic and msgspec parse what they are given, whatever the framework does.
        self.parses |= self._builds and (class_fields.is_struct(cls) or class_fields.is_pydantic(cls))
        self.in_model |= kind in ("model", "root")
        self._hidden = []
        types = {field: self._field(cls, field, config) for field in class_fields.fields_of(cls)}
        schema = class_schemas.schema(cls, types, self.of, is_built=self._builds)
        notes = [*class_notes.parsing(cls), *sorted(self._hidden)] if self._builds else []
        if self.codec.is_strict and self.parses:
            notes.append("parsed strictly")
        self.parses, self.in_model, self._hidden = before
        return noted(schema if kind == "dict" else self._built(schema), notes)

    def _built(self, schema: Json) -> Json:
        return built(schema) if self.codec.validates else schema

    def _field(self, cls: ast.ClassDef, field: class_fields.Field, config: class_fields.Options) -> Json:
        typed = self._of_field(cls, field)
        if not self._builds:
            return constrained(typed, field.stated)
        notes = [*unmodelled(typed, field.stated), *class_notes.of_field(cls, field, config)]
        return self._noted(constrained(typed, field.stated), notes)

    def _of_field(self, cls: ast.ClassDef, field: class_fields.Field) -> Json:
        """`class Mail(Envelope[Body])` says what the type variables in the fields of `Envelope` are."""
        before = self.variables
        for each in takewhile(lambda each: each is not field.owner, own_classes(cls)):
            for base in each.bases:
                if isinstance(base, ast.Subscript) and isinstance(only(base.value), ast.ClassDef):
                    self.variables = self.variables | self._bound(base.value, _listed(base.slice))
        schema = self.of(field.statement.annotation)
        self.variables = before
        return schema

    def _bound(self, generic: ast.expr, arguments: list[ast.expr]) -> dict[str, Json]:
        return dict(zip(class_schemas.type_variables(generic), map(self.of, arguments), strict=False))

    def _annotated(self, first: ast.expr, extras: list[ast.expr]) -> Json:
        typed = self.of(first)
        notes = unmodelled(typed, extras) if self.parses else []
        return self._noted(constrained(typed, class_fields.calls_among(extras)), notes)

    def _limited(self, typed: Json, specs: list[ast.Call]) -> Json:
        return self._noted(constrained(typed, specs), unmodelled(typed, specs) if self.parses else [])

    def _noted(self, schema: Json, notes: list[str]) -> Json:
        if hides_notes(schema):
            self._hidden += notes
        return noted(schema, notes)

    def _generic(self, base: ast.expr, arguments: list[ast.expr]) -> Json:
        before = self.variables
        self.variables = self._bound(base, arguments)
        schema = self.of(base)
        self.variables = before
        return schema

    def _named(self, name: str, arguments: list[ast.expr]) -> Json:
        package, _, word = name.lower().partition(".")
        if name in _FORMATS:
            is_typed = self.codec.revives or self.codec.validates or self.in_model
            stated = {"format": _FORMATS[name]} if is_typed else {}
            return noted(self._built({"type": "string"} | stated), self._about(name, []))
        if name in _PLAIN or package not in _LANGUAGE:
            schema = noted(_PLAIN.get(name, {}), self._about(name, arguments))
            return self._built(schema) if name in _PARSED_FROM_PLAIN or name not in _PLAIN else schema
        match arguments:
            case [first, *extras] if name == "typing.Annotated":
                return self._annotated(first, extras)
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
                fixed = {"type": "array", "prefixItems": places, "minItems": count, "maxItems": count}
                return noted(fixed, self._kind_of_array(word))
        if word in _ARRAYS:
            items = self.of(arguments[0]) if arguments else {}
            array = noted({"type": "array"} | ({"items": items} if items else {}), self._kind_of_array(word))
            return self._built(array) if word in ("set", "frozenset") else array
        if word in _OBJECTS:
            items = self.of(arguments[-1]) if arguments else {}
            notes = self._keys(arguments[0]) if len(arguments) == 2 else []
            if not self.parses and not hides_notes(items):
                # On the values, so that a bare `dict` can gain its arguments.
                items, notes = noted(items, notes), []
            return noted({"type": "object"} | ({"additionalProperties": items} if items else {}), notes)
        return {}

    def _kind_of_array(self, word: str) -> list[str]:
        """A pickle keeps the kind that was sent. Parsing converts it, which only for a set loses items."""
        if word in ("set", "frozenset"):
            return ["a set"] if self.parses or self.codec.pickles else []
        return [f"a {word}"] if word in ("tuple", "deque") and self.codec.pickles and not self.parses else []

    def _about(self, name: str, arguments: list[ast.expr]) -> list[str]:
        """The notes for a type of a library's."""
        is_common = name.startswith(_LANGUAGE) and name not in _REVIVED
        if is_common or not name or name == "pydantic.JsonValue":
            return []
        arrives_as, notes = _REVIVED_AS.get(name, name), []
        if self.codec.pickles and not self.parses:
            notes = [] if name.startswith(_NO_OBJECTS) else [arrives_as]
        elif self.codec.revives and (
            arrives_as in _REVIVED or (name == "decimal.Decimal" and not self.in_model)
        ):
            notes = [arrives_as]
        if self.parses and name not in _EXACT:
            inner = [self.of(argument) for argument in arguments]
            notes.append(f"{name} #{digest_of(inner)}" if inner else name)
        return [note.removeprefix("builtins.") for note in notes]

    def _keys(self, annotation: ast.expr) -> list[str]:
        """JSON has only text for keys, so their type counts where they are parsed or pickled."""
        keys = self.of(annotation) if self.parses or self.codec.pickles else {}
        if keys in ({}, {"type": "string"}):
            return []
        if keys.keys() <= {"type", "format", STAND_IN}:
            return [f"keys of {keys.get(STAND_IN) or keys.get('format') or keys['type']}"]
        return [f"keys of #{digest_of(keys)}"]
