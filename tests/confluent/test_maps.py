"""Java's serializer spells a map out, as a list of messages with `option map_entry`."""

import base64

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from confluent.door import proto, reference


def entry(name, value="int32", label=""):
    return f"message {name} {{ option map_entry = true; {label} string key = 1; {label} {value} value = 2; }}"


def spelt(value="int32", after=""):
    return f"message A {{ repeated .A.CountsEntry counts = 1; {entry('CountsEntry', value)} {after} }}"


def short(value="int32", after=""):
    return f"message A {{ map<string, {value}> counts = 1; {after} }}"


SAME = {
    "plain": (proto(short()), proto(spelt())),
    "nested, after a message": (
        proto("package p; message A { message In { message V {} map<string, V> by_id = 1; } }"),
        proto(
            "package p; message A { message In { repeated .p.A.In.ByIdEntry by_id = 1; "
            f"message V {{}} {entry('ByIdEntry', '.p.A.In.V')} }} }}"
        ),
    ),
    "proto2": (
        proto(short(), "proto2"),
        proto(
            f"message A {{ repeated CountsEntry counts = 1; {entry('CountsEntry', label='optional')} }}",
            "proto2",
        ),
    ),
}


@pytest.mark.parametrize("forms", SAME.values(), ids=SAME)
@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("normalize", [False, True])
def test_both_spellings_are_one_schema(door, subject, forms, first, normalize):
    own = f'option go_package = "{subject}";'
    one, other = (form | {"schema": form["schema"] + own} for form in (forms[first], forms[1 - first]))
    registered = door.register(subject, one)
    assert door.ok("POST", "/subjects/{}", subject, other, normalize=normalize) == registered
    assert door.register(subject, other, normalize=normalize) == registered
    assert door.register(f"{subject}_", other, normalize=normalize)["id"] == registered["id"]
    assert registered["schema"] == one["schema"]


HARMLESS = {
    "respelt before a message": (spelt(after="message In {}"), short(after="message In {}")),
    "dropped": (spelt(after="message In {}"), "message A { message In {} }"),
    "added": ("message A {}", spelt()),
    "renamed": (spelt(), spelt().replace("Counts", "Sums").replace("counts", "sums")),
    "entry of another name": (spelt().replace("CountsEntry", "countsEntry"), short()),
    "entries in another order": (
        f"message A {{ repeated XEntry x = 1; repeated YEntry y = 2; {entry('YEntry')} {entry('XEntry')} }}",
        "message A { map<string, int32> x = 1; map<string, int32> y = 2; }",
    ),
}


@pytest.mark.parametrize(("old", "new"), HARMLESS.values(), ids=HARMLESS)
def test_an_entry_is_no_declared_message(door, subject, old, new):
    door.level(subject, "FULL")
    door.register(subject, proto(old))
    assert door.objections(subject, proto(new)) == []


def test_a_break_within_an_entry_is_told_as_for_a_map(door, subject):
    door.register(subject, proto(spelt()))
    door.register(f"{subject}_", proto(short()))
    expected = door.objections(f"{subject}_", proto(short("string")))
    assert door.objections(subject, proto(spelt("string"))) == expected != []


def test_an_imported_file_can_be_respelt(door, subject):
    def user(text):
        name = f"{subject}/{len(text)}"
        door.register(name, proto(text))
        return proto('import "a.proto"; message B { A a = 1; }', references=[reference("a.proto", name)])

    door.level(subject, "FULL")
    door.register(subject, user(spelt()))
    assert door.objections(subject, user(short())) == []


def test_a_message_without_the_option_is_declared(door, subject):
    door.register(subject, proto(spelt("sfixed32").replace("option map_entry = true;", "")))
    assert door.find(subject, proto(short("sfixed32"))) is None
    assert "[0, 0] is `A.CountsEntry`" in door.objections(subject, proto("message A {}"))[0]


@pytest.mark.parametrize(
    "text",
    [
        entry("A"),
        spelt().replace("string key", "double key"),
        spelt().replace("repeated", ""),
        spelt() + "message B { A.CountsEntry one = 1; }",
    ],
)
def test_an_entry_that_no_map_could_have_stays_a_message(door, subject, text):
    door.register(subject, proto(text))
    assert door.objections(subject, proto(text.replace("option map_entry = true;", ""))) == []


def test_spellings_that_give_a_message_two_indexes_share_no_id(door, subject):
    """A payload's index counts the entries that its writer spelt out, and is looked up in the id's text."""
    door.register(subject, proto(short(after="message In {}")))
    assert door.register(subject, proto(spelt(after="message In {}")))["version"] == 2


def test_with_normalize_no_index_counts_an_entry(door, subject):
    after = f"message In{subject[5:]} {{}}"
    first = door.register(subject, proto(spelt(after=after)), normalize=True)
    assert "map<string, int32> counts = 1;" in first["schema"]
    assert door.find(subject, proto(short(after=after))) == 1
    assert door.find(subject, proto(spelt(after=after)), normalize=True) == 1


def test_the_descriptor_has_a_map(door, subject):
    text = spelt() + f"message M{subject[5:]} {{}}"
    served = door.register(subject, proto(text), format="serialized")["schema"]
    file = FileDescriptorProto.FromString(base64.b64decode(served))
    assert file.message_type[0].nested_type[0].options.map_entry
    assert door.find(subject, {"schema": served, "schemaType": "PROTOBUF"}) == 1
