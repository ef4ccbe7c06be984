"""Clients disagree on the draft of a JSON Schema that names none."""

from confluent.door import jsonschema

NEWEST = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def field(schema, **more):
    definitions = {"n": {"type": "integer"}}
    return jsonschema({"type": "object", "properties": {"a": schema}, "definitions": definitions, **more})


def test_a_bound_that_draft_7_ignores_is_not_relied_on(door, subject):
    beside, inline = {"$ref": "#/definitions/n", "minimum": 5}, {"type": "integer", "minimum": 5}
    door.register(subject, field(beside))
    (message,) = door.objections(subject, field(inline))
    assert message.startswith("PAYLOAD_REJECTED")
    assert door.objections(subject, field(beside, title="The same")) == []

    door.register(subject + "/stated", field(beside, **NEWEST))
    assert door.objections(subject + "/stated", field(inline, **NEWEST)) == []


def test_a_keyword_that_draft_7_lacks_is_not_relied_on(door, subject):
    integer = {"type": "integer"}
    door.register(subject, jsonschema({"type": "array", "prefixItems": [integer], "maxItems": 1}))
    (message,) = door.objections(subject, jsonschema({"type": "array", "items": integer}))
    assert message.startswith("PAYLOAD_REJECTED")
