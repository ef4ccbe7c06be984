"""What the two sides of a pickle must agree on, for each class or function that it names."""

import ast
from collections.abc import Collection
from typing import Literal, NamedTuple, TypeGuard

from jobcompat.extract.python.analysis.constants import is_enum
from jobcompat.extract.python.analysis.names import Value, outside
from jobcompat.extract.python.analysis.project import Function, module_of, qualified_name
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.class_fields import fields_of, kind_of
from jobcompat.extract.python.class_notes import pickling
from jobcompat.formats.call.outline import NAMES, STAND_IN
from jobcompat.values import MISSING, Json

Class = ast.ClassDef | ast.Call


class Held(NamedTuple):
    """Something in a pickle. Of an enum, it is one `member`."""

    definition: Class | Function
    kind: Literal["object", "type", "function"] = "object"
    member: str = ""


def is_a_class(value: Value | None) -> TypeGuard[Class]:
    makers = ("collections.namedtuple", "typing.NamedTuple")
    return isinstance(value, ast.ClassDef) or (isinstance(value, ast.Call) and outside(value.func) in makers)


def of_objects(cls: Class) -> Json:
    """Empty for one that has no objects of its own, as a TypedDict."""
    if isinstance(cls, ast.Call):
        return schema_of(cls, Codec(pickles=True))
    schema: Json = {STAND_IN: "; ".join(notes)} if (notes := pickling(cls)) else {}
    if kind_of(cls) == "tuple":
        fields = fields_of(cls)
        places = {field.name: place for place, field in enumerate(fields)}
        return schema | {NAMES: places, "minItems": sum(field.default is MISSING for field in fields)}
    members = schema_of(cls, Codec()) if is_enum(cls) else {}
    return schema | {key: members[key] for key in ("enum", NAMES) if key in members}


def of_contents(contents: Collection[Held]) -> list[Json]:
    members: dict[Held, set[str]] = {}
    for each in contents:
        members.setdefault(each._replace(member=""), set()).add(each.member)
    schemas = (_of_held(each, names) for each, names in members.items())
    by_stand_in = {schema[STAND_IN]: schema for schema in schemas if STAND_IN in schema}
    return [by_stand_in[each] for each in sorted(by_stand_in)]


def _of_held(held: Held, members: set[str]) -> Json:
    match held:
        case Held(ast.ClassDef() | ast.Call() as cls, "object"):
            schema = of_objects(cls)
            if "enum" not in schema:
                return schema
            names = {name: value for name, value in schema.get(NAMES, {}).items() if name in members}
            return {STAND_IN: schema[STAND_IN]} | ({"enum": [*names.values()], NAMES: names} if names else {})
        case Held(ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef() as named, kind):
            return {STAND_IN: f"{kind}[{module_of(named).name}.{qualified_name(named)}]"}
    return {}
