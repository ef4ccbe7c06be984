"""Which member of a parameter's union a call passes, so that the type can get wider before its callers."""

import ast

from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import Value, values
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.class_fields import fields_of, kind_of
from jobcompat.extract.python.plain_values import holds_its_annotation
from jobcompat.formats.call.outline import MEMBER, STAND_IN, Outline
from jobcompat.values import Json

_IDS = ("id", "pk")
_PLAIN = ({"type": "integer"}, {"type": "string"})


def member_for(node: ast.AST | None, type: Json, codec: Codec) -> Json:
    """The note. It is empty for what is no union, and where the call does not show one member."""
    union = Outline.of(type)
    if not node or not (union.members or len(union.alternatives) > 1):
        return {}
    members = {_member(value, union, codec) for value in values(node)}
    return {MEMBER: members.pop()} if len(members) == 1 and None not in members else {}


def _member(value: Value, union: Outline, codec: Codec) -> int | str | None:
    """Its place, or else its stand-in."""
    members, hint = union.members, _type_of(value)
    if hint:
        own = schema_of(hint, codec)
        if own in members:
            return int(members.index(own))
        return str(own[STAND_IN]) if own.get(STAND_IN) in union.alternatives else None
    if not isinstance(value, ast.Attribute) or value.attr not in _IDS:
        return None
    plain = [place for place, each in enumerate(members) if each in _PLAIN]
    return plain[0] if len(plain) == 1 else None


def _type_of(value: Value) -> ast.AST | None:
    match value:
        case ast.Call():
            return class_of(value)
        case ast.arg() if holds_its_annotation(value):
            return value.annotation
        case ast.Attribute(owner, name) if (cls := class_of(owner)) and kind_of(cls):
            return next((each.statement.annotation for each in fields_of(cls) if each.name == name), None)
    return None
