"""What each level lets through."""

import pytest

from confluent.door import avro, jsonschema, proto, record, reference


def field(schema, **more):
    return jsonschema({"type": "object", "properties": {"a": schema}, **more})


def decimal(scale):
    return avro(record(a={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": scale}))


def timestamp(unit):
    return avro(record(a={"type": "long", "logicalType": f"timestamp-{unit}"}))


INTEGER, LIST = {"type": "integer"}, {"type": "array", "items": {"type": "integer"}}
REJECTED, MISREAD = "PAYLOAD_REJECTED", "INTENT_CHANGED"
BREAKS = {
    "optional to required": (field(INTEGER), field(INTEGER, required=["a"]), REJECTED),
    "const": (field({"const": 1}), field({"const": 2}), REJECTED),
    "integer enum": (field(INTEGER | {"enum": [1, 2]}), field(INTEGER | {"enum": [1]}), REJECTED),
    "multipleOf": (field(INTEGER), field(INTEGER | {"multipleOf": 5}), REJECTED),
    "uniqueItems": (field(LIST), field(LIST | {"uniqueItems": True}), REJECTED),
    "decimal scale": (decimal(2), decimal(3), MISREAD),
    "millis to micros": (timestamp("millis"), timestamp("micros"), MISREAD),
    "format": (proto("message A { int32 a = 1; }"), avro(record("A", a="int")), REJECTED),
}
HARMLESS = {
    "added optional property": (field(INTEGER), field(INTEGER, properties={"a": INTEGER, "b": INTEGER})),
    "JSON default": (field(INTEGER | {"default": 1}), field(INTEGER | {"default": 2})),
    "dropped Avro field": (avro(record(a="int", b=("int", 0))), avro(record(a="int"))),
    "Avro default": (avro(record(a=("int", 1))), avro(record(a=("int", 2)))),
    "dropped Protobuf field": (proto("message A { int32 a = 1; }"), proto("message A {}")),
    "Protobuf default": tuple(
        proto(f"message A {{ optional int32 a = 1 [default = {n}]; }}", "proto2") for n in (1, 2)
    ),
    "added map": (
        proto("message A { message In {} }"),
        proto("message A { map<int32, In> m = 1; message In {} }"),
    ),
}


@pytest.mark.parametrize(("old", "new", "code"), BREAKS.values(), ids=BREAKS)
def test_a_break_is_refused_with_its_witness(door, subject, old, new, code):
    door.register(subject, old)
    (message,) = door.objections(subject, new)
    assert message.startswith(code) and "For example: {" in message
    assert door.refusal(subject, new) == 40901


@pytest.mark.parametrize(("old", "new"), HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_change_passes_both_ways(door, subject, old, new):
    door.level(subject, "FULL_TRANSITIVE")
    door.register(subject, old)
    assert door.register(subject, new)["version"] == 2


def test_what_is_unproven_is_refused(door, subject):
    door.register(subject, field({"type": "string"}))
    (message,) = door.objections(subject, field({"type": "string", "format": "sku"}))
    assert message.startswith("UNPROVEN")


def test_each_level_chooses_its_pairs(door, subject):
    def values(*allowed):
        return jsonschema({"enum": allowed})

    door.level(subject, "NONE")
    door.register(subject, values(1, 2))
    door.register(subject, values(2, 3))
    offers = {
        "reads the latest": values(2, 3, 4),
        "reads both": values(1, 2, 3),
        "read by the latest": values(3),
        "read by both": values(2),
        "as the latest": values(3, 2),
        "neither": values(9),
    }
    passing = {
        "NONE": set(offers),
        "BACKWARD": {"reads the latest", "reads both", "as the latest"},
        "BACKWARD_TRANSITIVE": {"reads both"},
        "FORWARD": {"read by the latest", "read by both", "as the latest"},
        "FORWARD_TRANSITIVE": {"read by both"},
        "FULL": {"as the latest"},
        "FULL_TRANSITIVE": set(),
    }
    for level, expected in passing.items():
        door.level(subject, level)
        assert {name for name in offers if not door.objections(subject, offers[name])} == expected, level
    # One version that is asked for is the only one, whatever the level.
    assert door.objections(subject, values(3, 2), "latest") == door.objections(subject, values(2, 1), 1) == []
    assert door.refusal(subject, values(3, 2)) == 40901
    door.ok("DELETE", "/subjects/{}/versions/1", subject)
    assert door.register(subject, values(3, 2))["version"] == 3


def test_checking_with_no_history_or_a_bad_schema(door, subject):
    path = "/compatibility/subjects/{}/versions/"
    assert door.ok("POST", path + "latest", subject, avro("int")) == {"is_compatible": True}
    assert door.error("POST", path + "1", subject, avro("int")) == 40402
    assert door.error("POST", path + "latest", subject, avro("integer")) == 42201
    assert "`integer`" in door.objections(subject, avro("integer"))[0]


FILE = "message A { int32 a = 1; message X { int32 x = 1; } message Y {} } message B { int32 b = 1; }"
EDITS = {
    "second message": ("int32 b", "string b", "INTENT_CHANGED: In `B`"),
    "unused nested message": ("int32 x", "string x", "INTENT_CHANGED: In `A.X`"),
    "removed": ("message Y {}", "", "[0, 1] is `A.Y` in version 1, and no message in the new schema"),
    "inserted": ("message B", "message C { int32 b = 1; } message B", "[1] is `B` in version 1, and `C` in"),
    "nested swapped": (
        "message X { int32 x = 1; } message Y {}",
        "message Y {} message X { int32 x = 1; }",
        "INTENT_CHANGED: A payload names its message by index: [0, 0] is `A.X`",
    ),
}


@pytest.mark.parametrize(("old", "new", "said"), EDITS.values(), ids=EDITS)
def test_every_message_of_a_file_is_judged(door, subject, old, new, said):
    door.register(subject, proto(FILE))
    assert said in door.objections(subject, proto(FILE.replace(old, new)))[0]


def test_an_appended_message_is_one_that_old_workers_lack(door, subject):
    door.register(subject, proto(FILE))
    assert door.objections(subject, proto(FILE + "message C {}")) == []
    door.level(subject, "FORWARD")
    (message,) = door.objections(subject, proto(FILE + "message C {}"))
    assert "[2] is `C` in the new schema, and no message in version 1" in message


def test_a_message_that_is_wrapped_in_a_new_one_has_moved(door, subject):
    door.register(subject, proto("message A { int32 a = 1; }"))
    (message,) = door.objections(subject, proto("message W { message A { int32 a = 1; } A inner = 2; }"))
    assert "[0] is `A` in version 1, and `W` in the new schema" in message


@pytest.mark.parametrize("level", ["BACKWARD", "FORWARD"])
@pytest.mark.parametrize("imported", [False, True])
def test_a_renumbered_field_loses_its_value(door, subject, level, imported):
    def file(fields):
        body = proto(f"package p; message M {{ {fields} M next = 9; }}")
        if not imported:
            return body
        version = door.register(f"{subject}/m", body, force=True)["version"]
        references = [reference("m.proto", f"{subject}/m", version)]
        return proto('import "m.proto"; message A { map<string, p.M> m = 1; }', references=references)

    door.level(subject, level)
    door.register(subject, file("int32 a = 1;"))
    (message,) = door.objections(subject, file("int32 a = 2;"))
    assert message.startswith("INTENT_CHANGED: `p.M.a` has the number")
    assert door.objections(subject, file("reserved 1; string a = 2;")) == []
