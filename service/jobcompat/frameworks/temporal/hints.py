"""Annotations as Temporal's converters read them."""

import ast
import re

from jobcompat.extract.python import class_fields
from jobcompat.extract.python.analysis.constants import is_enum
from jobcompat.extract.python.analysis.names import Seen, Value, last_word, lineage, only, outside, values
from jobcompat.extract.python.analysis.project import Function, unquoted
from jobcompat.extract.python.annotations import Codec, Types, schema_of
from jobcompat.extract.python.code_digests import digest
from jobcompat.extract.python.type_notes import noted, union
from jobcompat.formats.call.outline import NAMES, STAND_IN
from jobcompat.frameworks.temporal.protobufs import message_note
from jobcompat.values import Json

# These are the same with their hints and without.
_AS_JSON_HAS_THEM = re.compile(
    r"(builtins|typing|collections)\.(?!(frozen)?set$|tuple$|deque$|abstractset$)|pydantic\.jsonvalue"
)
_CODING = re.compile(r"__init__|dict|parse_obj|(to|from)_\w+")


class Hints(Types):
    """As pydantic's converter reads them."""

    def _schema(self, value: Value, annotation: ast.AST) -> Json:
        if note := message_note(annotation):
            return {STAND_IN: note}
        if isinstance(value, ast.ClassDef):
            notes = [] if self.in_model else self._of_class(value)
            return noted(super()._schema(value, annotation), notes)
        if not self.in_model and len(members := _members(value)) > 1:
            return self._first_fit(members)
        return super()._schema(value, annotation)

    def _of_class(self, cls: ast.ClassDef) -> list[str]:
        """A class with no known fields is left to a converter of the app's, which will use its methods."""
        marks = [each for each in cls.decorator_list if "transfer_type" in last_word(_called(each))]
        converters = (only(arg) for mark in marks for arg in getattr(mark, "args", ()))
        code = [each for owner in converters if isinstance(owner, ast.ClassDef) for each in owner.body]
        if not class_fields.kind_of(cls) and not is_enum(cls):
            members = class_fields.members_of(cls).items()
            code += [each for name, each in members if isinstance(each, Function) and _CODING.fullmatch(name)]
        return [f"converted #{digest(*code, cls=cls)}"] if code else []

    def _first_fit(self, members: list[ast.expr]) -> Json:
        """The order of a union counts where an earlier member may take the values of a later one."""
        typed = [(member, self.of(member)) for member in members]
        branches = []
        for index, (_, schema) in enumerate(typed):
            takers = [_name(each) for each, earlier in typed[:index] if self._takes(each, earlier, schema)]
            branches.append(noted(schema, [f"tried after {', '.join(takers)}"] if takers else []))
        return union(branches)

    def _takes(self, member: ast.expr, earlier: Json, later: Json) -> bool:
        if not earlier.get("type") == later.get("type") == "object":
            return False
        own, other = earlier.get("properties", {}), later.get("properties", {})
        tags = ((own[key].get("enum"), other[key].get("enum")) for key in own.keys() & other.keys())
        if any(ours and theirs and not any(tag in theirs for tag in ours) for ours, theirs in tags):
            return False
        return not other or set(self._needed(member, earlier)) <= other.keys()

    def _needed(self, member: ast.expr, schema: Json) -> list[str]:
        return list(schema.get("required", ()))


class DefaultHints(Hints):
    """As the default converter reads them: it tries a union's members in turn, and builds few classes."""

    def _of_class(self, cls: ast.ClassDef) -> list[str]:
        kind = class_fields.kind_of(cls)
        if is_enum(cls):
            is_built = not is_plain_enum(cls)
        else:
            is_dataclass = any(name.endswith(".dataclass") for name in class_fields.decorator_names(cls))
            is_built = kind in (None, "model", "root", "dict") or is_dataclass
        return [*super()._of_class(cls), *([] if is_built else ["a class that Temporal does not build"])]

    def _takes(self, member: ast.expr, earlier: Json, later: Json) -> bool:
        match earlier.get("type"), later.get("type"):
            # A text is iterable, and a float is cut to an int.
            case ("array", "array" | "string" | "object") | ("integer", "number") | ("string", "string"):
                return True
            case (("integer" | "number"), "boolean"):
                return True
            case (("string" | "integer"), None):
                return NAMES in later
        return super()._takes(member, earlier, later)

    def _needed(self, member: ast.expr, schema: Json) -> list[str]:
        """A TypedDict takes any dict."""
        is_dict = isinstance(cls := only(member), ast.ClassDef) and class_fields.kind_of(cls) == "dict"
        return [] if is_dict else super()._needed(member, schema)


def is_plain_enum(cls: ast.ClassDef) -> bool:
    """Its members are neither texts nor numbers."""
    bases = (base for base in lineage(cls) if isinstance(base, str))
    return not any(re.search(r"\.(str|int)$|(Str|Int)Enum$|(Text|Integer)Choices$", base) for base in bases)


def codec_of(uses_pydantic: bool) -> Codec:
    return Codec(revives=True, validates=True, types=Hints if uses_pydantic else DefaultHints)


def is_built(annotation: ast.AST | None, seen: Seen = frozenset()) -> bool:
    """Whether a value of this type arrives as something else where its hint is dropped."""
    if annotation is None or message_note(annotation):
        return False
    return any(
        _is_built(value, annotation, seen | {value}) for value in values(annotation) if value not in seen
    )


def _is_built(value: Value, annotation: ast.AST, seen: Seen) -> bool:
    parts: list[ast.expr] = []
    match value:
        case str():
            # bytes have an encoding of their own, but not within JSON.
            is_bytes = value == "builtins.bytes" and any(map(_holds_items, seen))
            return is_bytes or not _AS_JSON_HAS_THEM.match(outside(annotation).lower())
        case ast.Constant(str(text)):
            parts = unquoted(text, value)
        case ast.BinOp(left, _, right):
            parts = [left, right]
        case ast.Subscript(base, inner) if last_word(base) != "Literal":
            parts = [base, *(inner.elts if isinstance(inner, ast.Tuple) else [inner])]
            if last_word(base) == "Annotated":
                parts = parts[1:2]
            elif len(parts) == 3 and re.search("dict|mapping", last_word(base).lower()):
                are_numbers = schema_of(parts[1], Codec()).get("type") in ("integer", "number", "boolean")
                return are_numbers or any(is_built(part, seen) for part in parts)
        case ast.Call(function, [_, ast.Dict(_, parts)]) if outside(function) == "typing.TypedDict":
            pass
        case ast.Call(function, [_, base]) if outside(function) == "typing.NewType":
            parts = [base]
        case ast.ClassDef() if class_fields.kind_of(value) == "dict":
            parts = [field.statement.annotation for field in class_fields.fields_of(value)]
        case ast.ClassDef():
            return True
    return any(is_built(part, seen) for part in parts)


def _holds_items(value: object) -> bool:
    is_generic = isinstance(value, ast.Subscript) and last_word(value.value) not in ("Optional", "Union")
    return is_generic or isinstance(value, ast.ClassDef)


def _members(value: Value | None, depth: int = 0) -> list[ast.expr]:
    """Those of a union, in their order."""
    match value:
        case ast.BinOp(left, ast.BitOr(), right):
            parts = [left, right]
        case ast.Subscript(base, ast.Tuple(parts)) if outside(base) == "typing.Union":
            pass
        case _:
            return []
    inner = (_members(part, depth + 1) if depth < 100 else [] for part in parts)
    return [each for part, members in zip(parts, inner, strict=True) for each in members or [part]]


def _called(decorator: ast.expr) -> ast.expr:
    return decorator.func if isinstance(decorator, ast.Call) else decorator


def _name(member: ast.expr) -> str:
    word = class_fields.outermost(member) or str(getattr(member, "value", ""))
    return word.lower() if word in ("List", "Dict", "Set", "Tuple") else word
