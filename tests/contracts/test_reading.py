"""`jobcompat.read`."""

import json
import os

import pytest

import jobcompat


def shape(field, kind, expression):
    schema = {"type": "object", "required": [field], "properties": {field: {"type": kind}}}
    return {"schema": schema, "intent": {"cents": expression}}


CENTS, EUROS = shape("cents", "integer", "payload.cents"), shape("euros", "integer", "payload.euros * 100")
CHARGE = {"name": "charge", "input": CENTS, "reads": [CENTS, EUROS]}


@pytest.mark.parametrize(
    ("payload", "cents"), [({"cents": 5}, 5), ({"euros": 2}, 200), ({"cents": 5, "euros": 2}, 5)]
)
def test_the_first_shape_that_fits_gives_the_facts(payload, cents):
    assert jobcompat.read(CHARGE, payload) == {"cents": cents}


@pytest.mark.parametrize("payload", [{}, {"cents": "5"}, None, {"euros": 2**62}])
def test_what_the_workers_reject_is_an_error(payload):
    with pytest.raises(jobcompat.InvalidInput, match="the workers of `charge` reject this payload"):
        jobcompat.read(CHARGE, payload)


def test_a_call_is_read_by_the_names_and_defaults_of_its_parameters():
    parameters = [{"name": "order"}, {"name": "notify", "default": False}]
    intent = {"order": "payload.order", "notify": "payload.notify"}
    contract = {
        "name": "a",
        "input": {"format": "call", "schema": {"parameters": parameters}, "intent": intent},
    }
    assert jobcompat.read(contract, {"args": [7], "kwargs": {}}) == {"order": 7, "notify": False}


def test_avro_is_resolved_as_the_check_does_it():
    def record(*fields):
        schema = {"type": "record", "name": "R", "fields": list(fields)}
        return {"format": "avro", "schema": schema, "intent": {"n": f"payload.{fields[0]['name']}"}}

    old, new = record({"name": "a", "type": "int"}), record({"name": "b", "type": "long", "aliases": ["a"]})
    assert jobcompat.read({"name": "a", "input": old, "reads": [new]}, {"a": 3}) == {"n": 3}


def test_a_file_is_read_again_once_it_has_changed(tmp_path):
    file = tmp_path / "charge.job.json"
    file.write_text(json.dumps(CHARGE))
    assert jobcompat.read(file, {"euros": 1}) == {"cents": 100}
    file.write_text(json.dumps(CHARGE).replace("* 100", "* 10"))
    os.utime(file, (0, 0))
    assert jobcompat.read(str(file), {"euros": 1}) == {"cents": 10}
    file.write_text(json.dumps([CHARGE, CHARGE | {"name": "other"}]))
    with pytest.raises(jobcompat.InvalidInput, match="give one contract"):
        jobcompat.read(file, {})


@pytest.mark.parametrize("value", [2**63, float("nan"), "a\0b"])
def test_what_cel_would_change_is_an_error(value):
    with pytest.raises(jobcompat.InvalidInput, match="cannot read"):
        jobcompat.read(CHARGE, {"cents": 1, "more": [value]})
