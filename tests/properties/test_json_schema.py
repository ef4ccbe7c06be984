"""Verdicts on random JSON Schemas, against Python's `jsonschema` and against jsonschema-rs's own prover."""

from contextlib import suppress

import jsonschema_rs

from jobcompat import InvalidInput, can_read, compare
from properties.json_schemas import only_named_fields, pair, validator, value
from properties.seeded import for_many_seeds


def check_pair(rng, literal):
    writer, reader = pair(rng)
    answer = can_read(writer=writer, reader=reader, literal=literal)
    sends, takes = validator(writer).is_valid, validator(reader).is_valid
    case = f"{writer} -> {reader}: {answer}"
    assert answer.verdict != "unknown", case
    if answer.verdict == "no":
        assert sends(answer.witness) and not takes(answer.witness), case
        return
    for payload in (value(rng) for _ in range(150)):
        if sends(payload) and (literal or only_named_fields(writer, payload)):
            assert takes(payload), f"{case}, refuted by {payload}"
    if literal:
        with suppress(ValueError):
            covers = jsonschema_rs.canonicalize(reader).covers(jsonschema_rs.canonicalize(writer))
            assert covers != jsonschema_rs.canonical.Containment.NO, case


@for_many_seeds
def test_read_literally_a_yes_is_never_refuted_and_a_witness_always_holds(rng):
    for _ in range(4):
        check_pair(rng, literal=True)


@for_many_seeds
def test_with_a_closed_writer_a_yes_is_never_refuted_and_a_witness_always_holds(rng):
    for _ in range(4):
        check_pair(rng, literal=False)


@for_many_seeds
def test_a_schema_reads_itself_however_it_is_annotated(rng):
    schema, _ = pair(rng)

    def annotated(node):
        """Equal subtrees are skipped, so every one that can be is made to differ."""
        if isinstance(node, dict):
            noted = {key: held if key in ("enum", "const") else annotated(held) for key, held in node.items()}
            return (
                noted | {"title": "x"} if {"type", "required", "properties", "items"} & node.keys() else noted
            )
        return list(map(annotated, node)) if isinstance(node, list) else node

    assert can_read(writer=schema, reader=annotated(schema), literal=True).verdict == "yes", schema


@for_many_seeds
def test_a_report_agrees_with_can_read_and_each_rejection_has_its_witness(rng):
    old, new = pair(rng)
    try:
        report = compare(*({"name": "job", "input": {"schema": side}} for side in (old, new)))
    except InvalidInput as error:
        assert "send nothing" in str(error)
        return
    (job,) = report["jobs"]
    outcomes = {(p["writer"], p["reader"]): p["outcome"] for p in job["pairs"]}
    assert "unproven" not in outcomes.values(), (old, new, job["findings"])
    assert outcomes["next", "next"] == "accepted"
    assert (outcomes["previous", "next"] == "rejected") == (can_read(writer=old, reader=new).verdict == "no")
    for finding in job["findings"]:
        if finding["code"] == "PAYLOAD_REJECTED":
            assert validator(old).is_valid(finding["witness"]) != validator(new).is_valid(finding["witness"])
    assert len({finding["key"] for finding in job["findings"]}) == len(job["findings"])
