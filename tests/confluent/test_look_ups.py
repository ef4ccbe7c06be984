"""A registered schema is found in the forms that clients send it in."""

import pytest

from confluent.door import avro, jsonschema, proto, record, reference

MONEY = {
    "type": "record",
    "name": "shop.Money",
    "aliases": ["shop.Sum", "old.Cash"],
    "fields": [
        {"name": "minor", "type": "long", "order": "ascending", "aliases": [], "x": 1, "y": 2},
        {"name": "rate", "type": "double", "default": 1},
        {"name": "currency", "type": "Currency"},
    ],
}
CURRENCY = {"type": "enum", "name": "Currency", "symbols": ["USD"]}
# As Java prints it.
INLINED_MONEY = {
    "type": "record",
    "name": "Money",
    "fields": [
        {"name": "minor", "type": "long", "y": 2, "x": 1},
        {"name": "rate", "type": "double", "default": 1.0},
        {"name": "currency", "type": CURRENCY},
    ],
    "aliases": ["old.Cash", "Sum"],
}


def order(money, **fields):
    return record("Order", net=money, gross="Money", **fields) | {"namespace": "shop"}


def numbered(version, **properties):
    return {"properties": {"confluent:version": str(version), **properties}}


@pytest.fixture
def references(door, subject):
    door.register(f"{subject}/currency", avro(CURRENCY | {"namespace": "shop"}))
    door.register(f"{subject}/money", avro(MONEY, references=[reference("Currency", f"{subject}/currency")]))
    return [reference("shop.Money", f"{subject}/money")]


def test_avro_is_found_with_its_references_inlined(door, subject, references):
    first = door.register(subject, avro(order("shop.Money"), references=references))
    door.register(subject, avro(order("Money", n=("int", 0)), references=references, metadata=numbered(2)))
    inlined = avro(order(INLINED_MONEY))
    assert door.ok("POST", "/subjects/{}", subject, inlined) == first
    assert door.find(subject, avro(order(INLINED_MONEY, n=("int", 0))), normalize=True) == 2
    assert door.register(subject, inlined) == first
    assert door.ok("GET", "/subjects/{}/versions", subject) == [1, 2]

    door.ok("DELETE", "/subjects/{}/versions/1", subject)
    assert (door.find(subject, inlined), door.find(subject, inlined, deleted=True)) == (None, 1)


def test_another_schema_is_not_taken_for_the_inlined_one(door, subject, references):
    door.register(subject, avro(order("Money"), references=references))
    minor, rate, currency = INLINED_MONEY["fields"]
    for change in [
        {"doc": "Another."},
        {"aliases": ["old.Cash", "old.Sum"]},
        {"fields": [rate, minor, currency]},
        {"fields": [minor | {"type": "int"}, rate, currency]},
        {"fields": [minor | {"order": "descending"}, rate, currency]},
        {"fields": [minor, rate | {"default": 2.0}, currency]},
    ]:
        assert door.find(subject, avro(order(INLINED_MONEY | change))) is None, change
    assert door.find(subject, avro(order(INLINED_MONEY), metadata={"properties": {"a": "b"}})) is None


@pytest.mark.parametrize("schema", [avro("int"), jsonschema({}), proto("message A {}")], ids=str)
@pytest.mark.parametrize("normalize", [False, True])
def test_either_side_can_leave_out_the_version_in_metadata(door, subject, schema, normalize):
    def find(metadata):
        return door.find(subject, schema | {"metadata": metadata}, normalize=normalize)

    team = {"properties": {"team": "a"}}
    door.register(subject, schema | {"metadata": team})
    second = door.register(subject, schema | {"metadata": numbered(2)})
    assert [find(None), find({}), find(numbered(2))] == [2, 2, 2]
    assert [find(team), find(numbered(1, team="a"))] == [1, 1]
    assert [find(numbered(1, team="b")), find(numbered(2, team="a")), find(numbered("x"))] == [None] * 3
    assert door.register(subject, schema) == second
    # This is how a client asks for a new version of the same schema.
    assert door.register(subject, schema | {"metadata": numbered(3)})["version"] == 3
    assert [find(None), find(numbered(2))] == [3, 2]
