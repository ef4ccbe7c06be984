"""Java loads a Protobuf payload's class by the name that the writer's schema gives it."""

import pytest

from confluent.door import proto, reference

NESTED = "message %s { message In { int32 a = 1; } In b = 1; }"
MANY = "option java_multiple_files = true;"
RENAMES = {
    "message": (NESTED % "A", NESTED % "B", "`A` in version 1 is `B` in the new schema"),
    "nested": ("message A { message X {} }", "message A { message Y {} }", "`A.X` in version 1 is `A.Y`"),
    "name that another has": (
        "message A { message In {} } message B { message In {} }",
        "message A { message Out {} } message B { message In {} }",
        "`A.In` in version 1 is `A.Out`",
    ),
    "package": ("package p;" + NESTED % "A", "package q;" + NESTED % "A", "`p.A` in version 1 is `q.A`"),
    "first package": ("message A {}", "package q; message A {}", "`A` in version 1 is `q.A`"),
    "java_package": (
        f'{MANY} option java_package = "p"; message A {{}}',
        f'{MANY} option java_package = "{{q}}"; message A {{}}',
        "`p.A` in version 1",
    ),
    "java_outer_classname": (
        'package p; option java_outer_classname = "Old"; message A {}',
        'package p; option java_outer_classname = "New"; message A {}',
        "`p.Old$A` in version 1",
    ),
    "java_multiple_files": (f"package p; {MANY} message A {{}}", "package p; message A {}", "`p.A` in"),
}
HARMLESS = {
    "enum": tuple(f"message A {{ enum {name} {{ X = 0; }} {name} e = 1; }}" for name in "EF"),
    "map": tuple(f"message A {{ map<string, int32> {name} = 1; }}" for name in "mn"),
    "no class to load": tuple(f'option java_package = "{name}"; message A {{}}' for name in "pq"),
    "unused outer class": tuple(f'{MANY} option java_outer_classname = "{n}"; message A {{}}' for n in "XY"),
}


@pytest.mark.parametrize(("old", "new", "said"), RENAMES.values(), ids=RENAMES)
def test_a_rename_is_refused_once(door, subject, old, new, said):
    door.register(subject, proto(old))
    (message,) = door.objections(subject, proto(new))
    assert message.startswith("PAYLOAD_REJECTED") and said in message
    assert door.refusal(subject, proto(new)) == 40901


@pytest.mark.parametrize(("level", "count"), [("FORWARD", 1), ("FULL", 2), ("NONE", 0)])
def test_the_level_says_whose_payloads_count(door, subject, level, count):
    door.level(subject, level)
    door.register(subject, proto("message A {}"))
    assert len(door.objections(subject, proto("message B {}"))) == count


@pytest.mark.parametrize(("old", "new"), HARMLESS.values(), ids=HARMLESS)
def test_a_name_that_nothing_is_loaded_by_can_change(door, subject, old, new):
    door.level(subject, "FULL")
    door.register(subject, proto(old))
    assert door.objections(subject, proto(new)) == []


def test_a_field_can_take_an_equal_message_of_another_name(door, subject):
    def order(name):
        door.register(f"{subject}/{name}", proto(f"message {name} {{ int32 minor = 1; }}"))
        text = f'import "m.proto"; message Order {{ {name} net = 1; }}'
        return proto(text, references=[reference("m.proto", f"{subject}/{name}")])

    door.register(subject, order("Money"))
    assert door.objections(subject, order("Cash")) == []


def test_a_native_contract_can_rename(server, app_name):
    for text in ("package p; message A { int32 a = 1; }", "package q; message B { int32 a = 1; }"):
        contract = {"name": "a", "input": {"format": "protobuf", "schema": proto(text)["schema"]}}
        assert server.http.post(f"/v1/apps/{app_name}/jobs/a/versions", json=contract).status_code == 201
