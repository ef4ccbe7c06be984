"""The dashboard says of a subject what its check says."""

import pytest

from confluent.door import avro, jsonschema, proto, record

A, B = "message A { int32 a = 1; }", "message B { int32 b = 1; }"
# What version 2 makes of version 1's jobs, and the reverse.
CHANGES = {
    "second message": (proto(A + B), proto(A + B.replace("int32", "string")), ["changes-intent"] * 2),
    "swapped messages": (proto(A + B), proto(B + A), ["changes-intent"] * 2),
    "removed message": (proto(A + B), proto(A), ["rejected", "accepted"]),
    "renumbered": (proto(A), proto(A.replace("1", "2")), ["changes-intent"] * 2),
    "renamed": (proto(A), proto(A.replace("A", "B")), ["rejected"] * 2),
    "dropped field": (avro(record(a="int", b="int")), avro(record(a="int")), ["accepted", "rejected"]),
    "a bound that draft 7 ignores": (
        jsonschema({"$ref": "#/definitions/n", "minimum": 5, "definitions": {"n": {"type": "integer"}}}),
        jsonschema({"type": "integer", "minimum": 5}),
        ["rejected", "accepted"],
    ),
    "format": (proto(A + B), avro(record(a="int")), ["rejected"] * 2),
}


@pytest.fixture
def subject(subject):
    return subject.replace("/", "-")


@pytest.mark.parametrize(("old", "new", "outcomes"), CHANGES.values(), ids=CHANGES)
def test_the_grid_agrees_with_the_check(door, subject, old, new, outcomes):
    door.register(subject, old)
    door.register(subject, new, force=True)
    grid = door.http.get(f"/v1/apps/confluent/jobs/{subject}/overview").json()["grid"]
    cells = {cell["writer"] + cell["reader"]: cell for row in grid["cells"] for cell in row}
    assert [cells[pair]["outcome"] for pair in ("12", "21", "11", "22")] == outcomes + ["accepted"] * 2
    for level, cell in ("BACKWARD", cells["12"]), ("FORWARD", cells["21"]):
        door.level(subject, level)
        assert len(door.objections(subject, new, 1)) == len(cell["findings"])
    assert door.http.get(f"/apps/confluent/jobs/{subject}").status_code == 200


def test_nothing_is_offered_that_only_native_contracts_have(door, subject):
    door.register(subject, avro("int"))
    door.register(subject, avro("long"))
    job = f"/apps/confluent/jobs/{subject}"
    for page in job, f"{job}/diff":
        text = door.http.get(page).text
        assert subject in text and "in the lab" not in text and "jobcompat retire" not in text
    assert door.http.post(f"/v1{job}/lab", json={}).status_code == 422
    assert door.refusal(subject, avro("string")) == 40901
    refused = door.http.get("/v1/apps/confluent/submissions").json()["items"][0]["id"]
    assert not door.http.get(f"/v1/registrations/{refused}").json()["plannable"]
