"""What an Avro writer sends and what a reader takes of it, as terms."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from jobcompat.formats.avro.payloads import JSON_KINDS, from_default, is_tagged
from jobcompat.formats.avro.resolution import landings, matches_by_short_name, resolved
from jobcompat.formats.avro.types import BITS, Field, Type, has_late_default
from jobcompat.formats.binary import BYTES, FLOAT, integers
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.phrases import Form, Words
from jobcompat.values import MISSING, freeze

_UUID = t.Matches("format", "uuid")
_NOW = 1_768_469_400
_BELIEVABLE = {
    "date": _NOW // 86_400,
    **{
        f"{prefix}timestamp-{unit}": _NOW * 1000**power
        for prefix in ("", "local-")
        for power, unit in enumerate(("millis", "micros", "nanos"), 1)
    },
}
# The first integers that a float and a double cannot hold, and a byte that is no UTF-8.
_SUFFERING = {
    ("int", "float"): 2**24 + 1,
    ("long", "float"): 2**24 + 1,
    ("long", "double"): 2**53 + 1,
    ("bytes", "string"): "\xff",
}


class Pair(NamedTuple):
    """The digests of two whole schemas. `strict` resolves them as avsc and Apache's Avro do."""

    writer: str
    reader: str
    strict: bool

    def key(self, written: Type, read: Type) -> tuple[str, ...]:
        key = self.writer, self.reader, written.label, read.label
        return (*key, "strict") if self.strict else key


def sent(of: Type, schema: str) -> t.Term:
    """`schema` is a digest of the whole schema, within which a name means one type."""
    return _sent_plain(of) if of.is_plain else _sent(of, schema)


@lru_cache(maxsize=256)
def _sent_plain(of: Type) -> t.Term:
    return _sent(of, "")


def _sent(of: Type, schema: str) -> t.Term:
    match of.kind:
        case "union":
            return t.AnyOf(tuple(_in_union(of, branch, sent(branch, schema)) for branch in of.parts))
        case "record":
            key = schema, of.label
            return t.lazy(key, lambda: t.record({f.name: sent(f.type, schema) for f in of.fields}))
        case "array":
            return t.all_of(t.ARRAY, t.Items((), sent(of.parts[0], schema)))
        case "map":
            return t.all_of(t.OBJECT, t.Each(t.TRUE, sent(of.parts[0], schema)))
        case "enum":
            return t.all_of(t.STRING, t.Values(of.symbols))
        case "int" | "long":
            example = [t.Example(_BELIEVABLE[of.logical])] if of.logical in _BELIEVABLE else []
            return t.all_of(integers(BITS[of.kind]), *example)
        case "bytes" | "fixed":
            sizes = [t.Size("string", of.size, upper) for upper in (False, True) if of.kind == "fixed"]
            return t.all_of(BYTES, *sizes, t.Example(_decimal(1, of)) if of.logical == "decimal" else t.TRUE)
        case "string" if of.logical == "uuid":
            return t.all_of(t.STRING, _UUID)
    return FLOAT if of.kind == "float" else JSON_KINDS[of.kind]


def _in_union(union: Type, branch: Type, term: t.Term) -> t.Term:
    return t.record({branch.label: term}) if is_tagged(union, branch) else term


def _decimal(unscaled: int, of: Type) -> str:
    return unscaled.to_bytes(max(of.size, unscaled.bit_length() // 8 + 1), "big").decode("latin-1")


def taken(writer: Type, reader: Type, pair: Pair) -> t.Term:
    if writer.kind != "union":
        return _read(writer, reader, pair, tagged=False)
    cases: list[t.Term] = []
    tags = []
    for branch in writer.parts:
        term = _read(branch, reader, pair, tagged=is_tagged(writer, branch))
        if not is_tagged(writer, branch):
            cases.append(t.If(JSON_KINDS[branch.kind], term, t.TRUE))
            continue
        read = resolved(branch, reader)
        name = read.label if read and is_tagged(reader, read) else None
        tags.append((branch.label, t.all_of(term, t.ReadAs(name)) if name else term))
        if name != branch.label:
            cases.append(t.Converted())
    # A branch that only the reader has is simply never there.
    reached = [resolved(branch, reader) for branch in writer.parts]
    unreached = [part for part in reader.parts if is_tagged(reader, part) and part not in reached]
    tags += [(f"{part.label} (new)", t.ReadAs(part.label)) for part in unreached if tags]
    return t.all_of(*cases, t.Props(tuple(tags)) if tags else t.TRUE)


def _read(written: Type, reader: Type, pair: Pair, tagged: bool) -> t.Term:
    read = resolved(written, reader)
    if read is None:
        return t.Refusal("type", Form.MUST_BE(reader.described), Form.SEND(written.described))
    if pair.strict and matches_by_short_name(written, read):
        return t.Refusal("name", Form.MUST_BE(read.described), Form.SEND(written.described))
    notes = [t.Converted(addressable=False)] if is_tagged(reader, read) and not tagged else []
    return t.all_of(_contents(written, read, pair), *_meaning(written, read), *notes)


def _contents(written: Type, read: Type, pair: Pair) -> t.Term:
    match read.kind:
        case "record":
            return t.lazy(pair.key(written, read), lambda: t.all_of(*_fields(written, read, pair)))
        case "array":
            return t.Items((), taken(written.parts[0], read.parts[0], pair))
        case "map":
            return t.Each(t.TRUE, taken(written.parts[0], read.parts[0], pair))
        case "enum" if not read.fallback:
            return t.Values(read.symbols)
        case "enum" if unknown := tuple(s for s in written.symbols if s not in read.symbols):
            symbols, default = Form.ANY_OF(*unknown), Form.THE_DEFAULT(str(read.fallback))
            return t.all_of(t.Misread("lossy", symbols, default, t.Values(unknown)), t.Converted())
    return JSON_KINDS[read.kind]


def _fields(written: Type, read: Type, pair: Pair) -> Iterator[t.Term]:
    landed = landings(written, read)
    arrivals = Counter(to.name for _, to in landed)
    fields = {field.name: _landed(field.type, to, pair) for field, to in landed}
    for field in read.fields:
        if arrivals[field.name] > 1:
            yield t.Refusal("aliases", Form.FROM_ONE_FIELD(), Form.SEND_UNDER_TWO_NAMES(), field.name)
        elif not arrivals[field.name] and field.default is MISSING:
            yield t.Refusal("default", Form.HAS_NO_DEFAULT(), Form.DO_NOT_SEND(), field.name)
        elif not arrivals[field.name] and pair.strict and has_late_default(field):
            yield t.Refusal("default", Form.HAS_LATE_DEFAULT(), Form.DO_NOT_SEND(), field.name)
        elif not arrivals[field.name]:
            default = t.Default(freeze(from_default(field.default, field.type)))
            fields[field.name] = t.all_of(t.ReadAs(field.name), default)
    yield t.Props(tuple(fields.items()))
    if {field.name for field in written.fields} != {field.name for field in read.fields}:
        yield t.Converted()


def _landed(written: Type, read: Field, pair: Pair) -> t.Term:
    if written.is_plain and read.type.is_plain:
        return _landed_plain(written, read.type, read.name)
    return t.all_of(t.ReadAs(read.name), taken(written, read.type, pair))


@lru_cache(maxsize=4096)
def _landed_plain(written: Type, read: Type, name: str) -> t.Term:
    return t.all_of(t.ReadAs(name), taken(written, read, Pair("", "", strict=False)))


def _meaning(written: Type, read: Type) -> Iterator[t.Term]:
    kinds = written.kind, read.kind
    if kinds in (("string", "bytes"), ("bytes", "string"), ("long", "double"), ("long", "float")):
        yield t.Converted()
    if suffering := _SUFFERING.get(kinds):
        yield t.Misread("promoted", written.kind, read.kind, t.Values((suffering,)))
    if kinds == ("string", "string") and {written.logical, read.logical} == {"uuid", None}:
        when: t.Term = t.Not(_UUID) if read.logical else t.FALSE
    elif (written.logical, written.scale) != (read.logical, read.scale):
        when = t.TRUE
    elif written.precision > read.precision:
        when = t.Values((_decimal(10**read.precision, written),))
    else:
        return
    yield t.Misread("unit", _unit(written), _unit(read), when)


def _unit(of: Type) -> Words:
    if of.logical == "decimal":
        return Form.DECIMAL(of.precision, of.scale)
    return of.logical or Form.PLAIN(of.kind)
