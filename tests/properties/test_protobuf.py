"""Verdicts on random Protobuf messages, against what the real decoder makes of the bytes."""

import copy

from google.protobuf import message_factory
from google.protobuf.message import DecodeError

from jobcompat import can_read, compare
from jobcompat.formats.protobuf.compiler import compile_source
from jobcompat.formats.protobuf.payloads import fill
from properties.seeded import for_many_seeds

SMALL, LARGE = [0, 1, 2, 2**31 - 1], [2**31, 2**32, 2**63 - 1]
VALUES = {
    **dict.fromkeys(["int32", "sint32", "sfixed32"], (*SMALL, -1)),
    **dict.fromkeys(["int64", "sint64", "sfixed64"], (*SMALL, *LARGE, -1, -(2**40))),
    **dict.fromkeys(["uint32", "fixed32"], (*SMALL, 2**31)),
    **dict.fromkeys(["uint64", "fixed64"], (*SMALL, *LARGE, 2**63)),
    **dict.fromkeys(["float", "double"], (0.0, 0.5)),
    "bool": (True, False),
    "string": ("", "a", "é"),
    "bytes": (b"", b"a", b"\xff"),
}
TYPES = [*VALUES, "Kind", "Kind", "Part", "Part", "Job"]


def some_field(rng, syntax):
    labels = [
        "optional",
        "optional",
        "repeated",
        "unpacked",
        "oneof",
        "map",
        "required" if syntax == 2 else "",
    ]
    return {
        "label": rng.choice(labels),
        "type": rng.choice(TYPES),
        "key": rng.choice(["string", "int32", "int64", "bool"]),
    }


def some_file(rng):
    syntax = rng.choice([2, 3, 3])
    messages = {
        name: {n: some_field(rng, syntax) for n in rng.sample([1, 2, 3], rng.randint(1, 3))}
        for name in ("Job", "Part")
    }
    return {"syntax": syntax, "symbols": [0, *rng.sample([1, 2, 3], 2)], "messages": messages}


def edited(rng, file):
    file = copy.deepcopy(file)
    fields = rng.choice(list(file["messages"].values()))
    match rng.randrange(8):
        case 0:
            file["symbols"] = [0, *rng.sample([1, 2, 3], 2)]
        case 1:
            file["syntax"] = 5 - file["syntax"]
        case 2:
            fields[rng.randint(1, 4)] = some_field(rng, file["syntax"])
        case _:
            key = rng.choice(["label", "type", "key"])
            rng.choice(list(fields.values()))[key] = some_field(rng, file["syntax"])[key]
    return file


def source(file):
    proto3 = file["syntax"] == 3
    symbols = " ".join(f"K{number} = {number};" for number in file["symbols"])
    text = f'syntax = "proto{file["syntax"]}"; enum Kind {{ {symbols} }}'
    for name, fields in file["messages"].items():
        plain, oneof = [], []
        for number, field in fields.items():
            label, kind, option = field["label"], field["type"], ""
            if label == "map":
                label, kind = "", f"map<{field['key']}, {kind}>"
            elif label == "unpacked":
                packable = kind not in ("string", "bytes", "Part", "Job")
                label, option = "repeated", f" [packed = {str(not proto3).lower()}]" * packable
            elif label in ("", "required"):
                label = "" if proto3 else "optional" if kind in ("Part", "Job") else label or "optional"
            (oneof if label == "oneof" else plain).append(
                f"{label.replace('oneof', '')} {kind} f{number} = {number}{option};"
            )
        choice = f"oneof choice {{ {' '.join(oneof)} }}" * bool(oneof)
        text += f" message {name} {{ {' '.join(plain)} {choice} }}"
    return text


def message_class(text):
    return message_factory.GetMessageClass(compile_source(text).message_types_by_name["Job"])


def scalar(rng, field):
    if field.enum_type:
        return rng.choice(field.enum_type.values).number
    name = next(n for n in VALUES if getattr(field, f"TYPE_{n.upper()}") == field.type)
    return rng.choice(VALUES[name])


def is_map(field):
    return bool(field.message_type) and field.message_type.GetOptions().map_entry


def randomise(rng, message, depth=2):
    message.SetInParent()
    for field in message.DESCRIPTOR.fields:
        held = getattr(message, field.name)
        inner = field.message_type.fields_by_number[2] if is_map(field) else field
        if (rng.random() < 0.3 and not field.is_required) or (inner.message_type and not depth):
            continue
        for _ in range(rng.randint(1, 2) if field.is_repeated else 1):
            key = scalar(rng, field.message_type.fields_by_number[1]) if is_map(field) else None
            if inner.message_type:
                randomise(
                    rng, held[key] if is_map(field) else held.add() if field.is_repeated else held, depth - 1
                )
            elif is_map(field):
                held[key] = scalar(rng, inner)
            elif field.is_repeated:
                held.append(scalar(rng, field))
            else:
                setattr(message, field.name, scalar(rng, field))
    return message


def items(message, field):
    """A field's values as a list, with a map's entries as messages."""
    held = getattr(message, field.name)
    if is_map(field):
        entry = message_factory.GetMessageClass(field.message_type)
        return [entry(key=key, value=held[key]) for key in held]
    return list(held) if field.is_repeated else [held]


def same_value(sent, got):
    if hasattr(sent, "DESCRIPTOR"):
        if isinstance(got, bytes):
            return type(sent).FromString(got) == sent
        return hasattr(got, "DESCRIPTOR") and survives(sent, got)
    sent, got = (value.encode() if isinstance(value, str) else value for value in (sent, got))
    return sent == got


def survives(sent, got):
    """Whether each field that both sides have holds the values that were sent."""
    for field, _ in sent.ListFields():
        if other := got.DESCRIPTOR.fields_by_number.get(field.number):
            ours, theirs = items(sent, field), items(got, other)
            lost = other.has_presence and not got.HasField(other.name) and not is_map(field) and any(ours)
            if (
                lost
                or len(ours) != len(theirs)
                or not all(any(same_value(a, b) for b in theirs) for a in ours)
            ):
                return False
    return True


def is_read(sent, reader):
    try:
        got = reader.FromString(sent.SerializeToString())
    except DecodeError:
        return False
    try:
        return got.IsInitialized() and survives(sent, got)
    except UnicodeDecodeError:
        # proto2 parses a map's key that is not UTF-8, and fails when the key is used.
        return False


def pair(rng):
    file = some_file(rng)
    return rng.sample([source(file), source(edited(rng, file))], 2)


@for_many_seeds
def test_a_yes_is_never_refuted_and_a_witness_always_holds(rng):
    writer, reader = pair(rng)
    answer = can_read(writer=writer, reader=reader, format="protobuf", message="Job")
    writes, reads = message_class(writer), message_class(reader)
    case = f"{writer} -> {reader}: {answer}"
    if answer.verdict == "no":
        fill(witness := writes(), answer.witness)
        assert not is_read(witness, reads), case
    else:
        assert answer.verdict == "yes", case
        for sent in (randomise(rng, writes()) for _ in range(30)):
            assert is_read(sent, reads), f"{case}, refuted by {sent}"


@for_many_seeds
def test_a_schema_reads_itself_and_a_report_decides_every_pair(rng):
    old, new = pair(rng)
    shapes = ({"format": "protobuf", "schema": side, "message": "Job"} for side in (old, new))
    (job,) = compare(*({"name": "job", "input": shape} for shape in shapes))["jobs"]
    assert "unproven" not in [p["outcome"] for p in job["pairs"]], (old, new, job["findings"])
    assert (
        can_read(writer=old, reader=f"{old} // the same", format="protobuf", message="Job").verdict == "yes"
    )
