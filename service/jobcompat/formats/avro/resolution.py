"""Avro's schema resolution: which type and which field of the reader each of the writer's lands in."""

from itertools import repeat

from jobcompat.formats.avro.types import Field, Type, qualified
from jobcompat.values import MISSING

_PROMOTIONS = {
    "int": ("long", "float", "double"),
    "long": ("float", "double"),
    "float": ("double",),
    "string": ("bytes",),
    "bytes": ("string",),
}


def resolved(written: Type, reader: Type) -> Type | None:
    """The type, of `reader` or of its branches, that reads a value which is not itself a union."""
    candidates = reader.parts if reader.kind == "union" else [reader]
    matching = [candidate for candidate in candidates if _matches(written, candidate)]

    # Decoders prefer the same full name, then the same kind, and only then a promotion.
    def distance(candidate: Type) -> tuple[bool, bool]:
        return candidate.kind != written.kind, written.label not in full_names(candidate)

    return min(matching, key=distance, default=None)


def full_names(of: Type) -> list[str]:
    """Its own and its aliases. A relative alias is within the type's namespace."""
    namespace = of.label.rpartition(".")[0]
    return [of.label, *(qualified(alias, namespace) for alias in of.aliases)]


def matches_by_short_name(written: Type, reader: Type) -> bool:
    """fastavro reads such a type. avsc and Apache's Avro want the full name."""
    return written.is_named and _matches(written, reader) and written.label not in full_names(reader)


def _matches(written: Type, reader: Type) -> bool:
    if not written.is_named:
        return reader.kind == written.kind or reader.kind in _PROMOTIONS.get(written.kind, ())
    short = written.label.rpartition(".")[2]
    is_alias = written.label in reader.aliases or short in reader.aliases
    named = is_alias or short == reader.label.rpartition(".")[2]
    return named and (written.kind, written.size) == (reader.kind, reader.size)


def is_extension(read: Type, written: Type, assumed: set[tuple[Type, Type]]) -> bool:
    """Whether it is the same type, but for further fields that have defaults."""
    if read is written or (read, written) in assumed:
        return True
    assumed.add((read, written))
    if _outline(read) != _outline(written):
        return False
    unread = {field.name: field for field in written.fields}
    for field in read.fields:
        if field.aliases:
            return False
        if (twin := unread.pop(field.name, None)) is None:
            if field.default is MISSING:
                return False
        elif (field.type is not twin.type and not is_extension(field.type, twin.type, assumed)) or (
            field.default is not twin.default and not _is_same_default(field, twin)
        ):
            return False
    return not unread and all(map(is_extension, read.parts, written.parts, repeat(assumed)))


def _is_same_default(one: Field, other: Field) -> bool:
    """As text, since 1 equals true. That of a record would be filled in from further fields."""
    return one.type is other.type and repr(one.default) == repr(other.default)


def _outline(of: Type) -> tuple[object, ...]:
    numbers = len(of.parts), of.size, of.precision, of.scale
    return of.kind, of.label, of.aliases, of.symbols, of.fallback, of.logical, numbers


def landings(written: Type, reader: Type) -> list[tuple[Field, Field]]:
    """The writer's fields that the reader has, by name or by alias, each with the reader's."""
    fields = {alias: field for field in reader.fields for alias in field.aliases}
    fields |= {field.name: field for field in reader.fields}
    return [(field, fields[field.name]) for field in written.fields if field.name in fields]
