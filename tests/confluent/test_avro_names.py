"""Avro names that the specification forbids, and that registries hold."""

import pytest

from confluent.door import avro, record, reference


@pytest.mark.parametrize("name", ["my-shop.db-1.Order", "shop.2024.Order", "shop.$v1.Order", "shop.Größe"])
def test_such_a_schema_is_imported_and_goes_on(door, subject, name):
    def order(**fields):
        line = record("Line", größe={"type": "enum", "name": "Size", "symbols": ["KLEIN", "GROSS"]})
        return avro(record(name, first=line, next=["null", "Line", name], **fields))

    known = door.register(f"{subject}/other", avro(record(subject[5:].join("J_"))))["id"]
    door.ok("PUT", "/mode/{}", subject, {"mode": "IMPORT"})
    id = door.register(subject, order(n="int") | {"id": known + 1})["id"]
    door.ok("DELETE", "/mode/{}", subject)
    assert door.ok("POST", "/subjects/{}", subject, order(n="int"))["id"] == id
    assert "For example: {" in door.objections(subject, order(n="string"))[0]
    assert door.register(subject, order(n="long"))["version"] == 2
    user = avro(record("User", order=name), references=[reference(name, subject)])
    assert door.register(f"{subject}/user", user)["version"] == 1


@pytest.mark.parametrize(
    "schema", [record("my-order"), record("1st"), record(**{"a-b": "int"}), record(".A")]
)
def test_other_bad_names_are_refused(door, subject, schema):
    assert door.refusal(subject, avro(schema)) == 42201
