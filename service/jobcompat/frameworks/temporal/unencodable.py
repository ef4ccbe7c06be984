"""The types that the SDK's own converters cannot write at all."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python import class_fields
from jobcompat.extract.python.analysis.constants import is_enum
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import Seen, Value, last_word, lineage, only, outside, values
from jobcompat.extract.python.analysis.project import unquoted
from jobcompat.frameworks.temporal.hints import is_plain_enum

# pydantic's converter writes these, and the default one does not.
_OF_LIBRARIES = {f"datetime.{each}" for each in ("date", "time", "timedelta")}
_OF_LIBRARIES |= {
    "decimal.Decimal",
    "fractions.Fraction",
    "builtins.complex",
    "pathlib.Path",
    "pathlib.PurePath",
}
_NO_BASES = ("builtins.object", "abc.ABC", "typing.Generic")


def in_type(annotation: ast.AST, has_pydantic: bool) -> set[str]:
    """The names of those that it is, or holds at any depth."""
    found: set[str] = set()
    todo, seen = [annotation], set[Value]()
    for node in todo:
        for value in (each for each in values(node) if each not in seen):
            seen.add(value)
            if _is_refused(value, node, has_pydantic):
                found.add(value.name if isinstance(value, ast.ClassDef) else last_word(node))
            else:
                todo += _parts(value)
    return found


def in_value(node: ast.AST, has_pydantic: bool, seen: Seen = frozenset()) -> set[str]:
    """Those that an argument is seen to be made of."""
    found: set[str] = set()
    for value in (each for each in values(node) if each not in seen):
        match value:
            case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items):
                inner = (each for each in items if not isinstance(each, ast.Name))
                found.update(*(in_value(each, has_pydantic, seen | {value}) for each in inner))
            case ast.Call(made) if outside(made) in _OF_LIBRARIES or isinstance(only(made), ast.ClassDef):
                found |= in_type(made, has_pydantic)
            case ast.arg(annotation=ast.expr() as annotation) if not class_of(value):
                found |= in_type(annotation, has_pydantic)
    return found


def _is_refused(value: Value, node: ast.AST, has_pydantic: bool) -> bool:
    if not isinstance(value, ast.ClassDef):
        return isinstance(value, str) and outside(node) in _OF_LIBRARIES and not has_pydantic
    if is_enum(value):
        return is_plain_enum(value) and not has_pydantic
    # A decorator or a library's base may give it a way to be written.
    is_bare = all(
        each in _NO_BASES if isinstance(each, str) else not each.decorator_list for each in lineage(value)
    )
    members = () if has_pydantic else class_fields.members_of(value)
    return is_bare and "dict" not in members and "__iter__" not in members


def _parts(value: Value) -> Iterator[ast.AST]:
    match value:
        case ast.Constant(str(text)):
            yield from unquoted(text, value)
        case ast.BinOp(left, ast.BitOr(), right):
            yield from (left, right)
        case ast.Subscript(base, inner) if last_word(base) not in ("Literal", "ClassVar", "type", "Type"):
            items = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            yield from (base, *(items[:1] if last_word(base) == "Annotated" else items))
        case ast.ClassDef() if class_fields.kind_of(value) and not _converts_itself(value):
            yield from (field.statement.annotation for field in class_fields.fields_of(value))


def _converts_itself(cls: ast.ClassDef) -> bool:
    marks = [*cls.decorator_list, *(use for each in cls.body for use in getattr(each, "decorator_list", ()))]
    words = [last_word(getattr(each, "func", each)) for each in marks]
    return "dict" in class_fields.members_of(cls) or any(
        "transfer_type" in w or "serializer" in w for w in words
    )
