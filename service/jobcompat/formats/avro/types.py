"""An Avro schema, read by the letter of the specification. fastavro lets much of what it forbids pass.

Names are the exception, since registries hold others: a namespace is any text, and letters are Unicode's.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial

from jobcompat.errors import InvalidInput, inside
from jobcompat.formats.solver.phrases import Form, Words
from jobcompat.values import MISSING, Json, show, suggestion

PRIMITIVES = ("null", "boolean", "int", "long", "float", "double", "bytes", "string")
BITS = {"int": 32, "long": 64}
_NAME = re.compile(r"(?!\d)\w+")


@dataclass(eq=False)
class Type:
    """`parts` are a union's branches, an array's items or a map's values. `label` names it in a union."""

    kind: str
    label: str
    aliases: tuple[str, ...] = ()
    parts: list["Type"] = field(default_factory=list)
    fields: list["Field"] = field(default_factory=list)
    symbols: tuple[str, ...] = ()
    fallback: str | None = None
    size: int = 0
    logical: str | None = None
    precision: int = 0
    scale: int = 0

    @property
    def is_named(self) -> bool:
        return self.kind in ("record", "enum", "fixed")

    @cached_property
    def is_plain(self) -> bool:
        return not self.is_named and not self.logical and all(part.is_plain for part in self.parts)

    @property
    def described(self) -> Words:
        match self.kind:
            case "union":
                branches = [part.described for part in self.parts]
                return Form.ANY_OF(*branches) if branches else Form.EMPTY_UNION()
            case "array" | "map":
                return Form.COLLECTION(self.kind, self.parts[0].described)
            case "fixed":
                return Form.FIXED(self.label, self.size)
        return f"{self.kind} {self.label}" if self.is_named else self.kind

    def __str__(self) -> str:
        return str(self.described)


@dataclass(eq=False)
class Field:
    name: str
    type: Type
    aliases: tuple[str, ...]
    default: Json


_PLAIN = {name: Type(name, name) for name in PRIMITIVES}


@lru_cache(maxsize=256)
def _shared(kind: str, *parts: Type) -> Type:
    return Type(kind, kind, parts=list(parts))


def _made_of(kind: str, parts: list[Type]) -> Type:
    """Equal types with no name in them are one object, so that what is worked out about it can be kept."""
    return _shared(kind, *parts) if all(part.is_plain for part in parts) else Type(kind, kind, parts=parts)


def parse(source: Json) -> Type:
    parser = _Parser()
    root = parser.type(source, "")
    if unfit := next(iter(parser.unfit_defaults()), None):
        record, entry = unfit
        name = f"{record.label}.{entry.name}"
        raise InvalidInput(f"the default {show(entry.default)} of `{name}` is not {entry.type}")
    return root


def unfit_defaults(source: Json) -> list[tuple[Type, Field]]:
    """The fields whose default is not of their type, each with its record."""
    parser = _Parser()
    parser.type(source, "")
    return parser.unfit_defaults()


def full_name(source: dict[str, Json], namespace: str) -> str:
    name, space = source.get("name"), source.get("namespace", namespace)
    if not isinstance(name, str) or not isinstance(space, str | None):
        raise InvalidInput(f"an Avro {source['type']} needs a `name`, and names are text")
    return f"{space}.{name}" if space and "." not in name else name


def qualified(name: str, namespace: str) -> str:
    return f"{namespace}.{name}" if namespace and "." not in name and name not in PRIMITIVES else name


class _Parser:
    def __init__(self) -> None:
        self.named: dict[str, Type] = {}

    def type(self, source: Json, namespace: str) -> Type:
        if isinstance(source, list):
            return self._union(source, namespace)
        if isinstance(source, str):
            return self._reference(source, namespace)
        kind = source.get("type") if isinstance(source, dict) else None
        if not isinstance(kind, str):
            raise InvalidInput(
                f"an Avro type is a name, a list, or an object whose `type` is a name: {show(source)}"
            )
        if kind in ("array", "map"):
            key = "items" if kind == "array" else "values"
            with inside(key):
                parsed = _made_of(kind, [self.type(_need(source, key, object), namespace)])
        elif kind in ("record", "error", "enum", "fixed"):
            parsed = self._named(source, namespace)
        elif kind in PRIMITIVES:
            parsed = _PLAIN[kind]
        else:
            raise InvalidInput(
                f"`{kind}` is no kind of Avro type; refer to a named type by its bare name", ("type",)
            )
        if isinstance(source.get("logicalType"), str):
            parsed = parsed if parsed.is_named else Type(kind, kind, parts=parsed.parts)
            parsed.logical = source["logicalType"]
        if parsed.logical == "decimal":
            parsed.precision = _need(source, "precision", int)
            parsed.scale = _need({"scale": 0} | source, "scale", int)
            if not 0 <= parsed.scale <= parsed.precision or not 0 < parsed.precision <= 1000:
                raise InvalidInput(
                    "a decimal's `precision` is from 1 to 1000, and its `scale` from 0 to that"
                )
        return parsed

    def _reference(self, name: str, namespace: str) -> Type:
        if name in PRIMITIVES:
            return _PLAIN[name]
        if named := self.named.get(qualified(name, namespace)):
            return named
        hint = suggestion(name, [*PRIMITIVES, *self.named])
        raise InvalidInput(f"`{name}` is not an Avro type, nor one that is defined before this place{hint}")

    def _union(self, sources: list[Json], namespace: str) -> Type:
        branches: list[Type] = []
        for index, source in enumerate(sources):
            with inside(index):
                branch = self.type(source, namespace)
                if branch.kind == "union":
                    raise InvalidInput("a union cannot hold another union")
                if any(other.label == branch.label for other in branches):
                    raise InvalidInput(f"a union cannot hold `{branch.label}` twice")
            branches.append(branch)
        return _made_of("union", branches)

    def _named(self, source: dict[str, Json], namespace: str) -> Type:
        name = full_name(source, namespace)
        *spaces, short = name.split(".")
        _check_names([short], "name")
        if not all(spaces):
            raise InvalidInput(f"the namespace of {show(name)} has an empty part", ("name",))
        if name in self.named or short in PRIMITIVES:
            raise InvalidInput(f"the type `{name}` is already defined", ("name",))
        named = self.named[name] = Type(source["type"].replace("error", "record"), name, _aliases(source))
        if named.kind == "fixed":
            named.size = _need(source, "size", int)
            if named.size < 0:
                raise InvalidInput("a size cannot be negative", ("size",))
        elif named.kind == "enum":
            named.symbols, named.fallback = tuple(_need(source, "symbols", list)), source.get("default")
            _check_names(list(named.symbols), "symbols")
            if "default" in source and named.fallback not in named.symbols:
                raise InvalidInput(f"{show(named.fallback)} is not one of the symbols", ("default",))
        else:
            for index, entry in enumerate(_need(source, "fields", list)):
                with inside("fields", index):
                    named.fields.append(self._field(entry, name.rpartition(".")[0]))
            _check_names([entry.name for entry in named.fields], "fields")
        return named

    def _field(self, source: Json, namespace: str) -> Field:
        name, declared = _need(source, "name", str), _need(source, "type", object)
        if source.get("order", "ignore") not in ("ascending", "descending", "ignore"):
            raise InvalidInput("`order` is `ascending`, `descending` or `ignore`", ("order",))
        with inside("type"):
            parsed = self.type(declared, namespace)
            return Field(name, parsed, _aliases(source), source.get("default", MISSING))

    def unfit_defaults(self) -> list[tuple[Type, Field]]:
        """Asked last, since a default may be of a record that was still being read."""
        return [
            (record, entry)
            for record in self.named.values()
            for entry in record.fields
            if entry.default is not MISSING and not is_default(entry.default, entry.type)
        ]


def _need(source: Json, key: str, kind: type) -> Json:
    if not isinstance(source, dict) or key not in source:
        raise InvalidInput(f"`{key}` is missing")
    if not isinstance(source[key], kind) or (kind is int and isinstance(source[key], bool)):
        raise InvalidInput(f"{show(source[key])} is of the wrong type", (key,))
    return source[key]


def _aliases(source: dict[str, Json]) -> tuple[str, ...]:
    aliases = source.get("aliases", [])
    if not isinstance(aliases, list) or not all(isinstance(alias, str) for alias in aliases):
        raise InvalidInput("`aliases` is a list of names", ("aliases",))
    return tuple(aliases)


def _check_names(names: list[Json], key: str) -> None:
    seen = set()
    for name in names:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise InvalidInput(f"{show(name)} is not an Avro name: use letters, digits and `_`", (key,))
        if name in seen:
            raise InvalidInput(f"`{name}` stands here twice", (key,))
        seen.add(name)


def named_types(root: Type) -> list[Type]:
    seen, todo = {root: None}, [root]
    while todo:
        of = todo.pop()
        inner = [part for part in (*of.parts, *(entry.type for entry in of.fields)) if part not in seen]
        seen |= dict.fromkeys(inner)
        todo += inner
    return [of for of in seen if of.is_named]


def has_late_default(entry: Field) -> bool:
    """Whether the default needs a branch of a union other than the first, which only Avro 1.12 allows."""
    return entry.default is not MISSING and not is_default(entry.default, entry.type, branches=1)


def is_default(value: Json, of: Type, branches: int | None = None) -> bool:
    """Whether `value` is of this type, as the specification writes defaults. Of a union, `branches` count."""
    fits = partial(is_default, branches=branches)
    match of.kind:
        case "union":
            return any(fits(value, branch) for branch in of.parts[:branches])
        case "int" | "long":
            return type(value) is int and -(2 ** (BITS[of.kind] - 1)) <= value < 2 ** (BITS[of.kind] - 1)
        case "float" | "double":
            return type(value) in (int, float) or value in ("NaN", "Infinity", "-Infinity")
        case "bytes" | "fixed":
            sized = isinstance(value, str) and (of.kind == "bytes" or len(value) == of.size)
            return sized and all(char <= "\xff" for char in value)
        case "enum":
            return value in of.symbols
        case "array":
            return isinstance(value, list) and all(fits(item, of.parts[0]) for item in value)
        case "map":
            return isinstance(value, dict) and all(fits(item, of.parts[0]) for item in value.values())
        case "record":
            return isinstance(value, dict) and all(
                fits(value[f.name], f.type) if f.name in value else f.default is not MISSING
                for f in of.fields
            )
    return type(value) is {"null": type(None), "boolean": bool, "string": str}[of.kind]
