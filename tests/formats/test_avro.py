"""Avro's schema resolution, and logical types as part of the meaning."""

import pytest

from jobcompat import can_read
from jobcompat.checks.change import Party
from jobcompat.confluent.compatibility import levels
from jobcompat.contracts.model import Contract, Shape
from scenarios import Result, avro, job


def enum(*symbols, **more):
    return {"type": "enum", "name": "Plan", "symbols": list(symbols), **more}


def record(name, **fields):
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": key, "type": kind} for key, kind in fields.items()],
    }


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


def decimal(precision, scale):
    return logical("bytes", "decimal", precision=precision, scale=scale)


def outcome(written, read):
    result = Result(job(avro(x=written)), job(None, avro(x=read)))
    return result.outcomes()[0], [code for code, _ in result.found("warning")]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("int", "long"),
        ("int", "double"),
        ("string", "bytes"),
        ("int", ["null", "long"]),
        (["int", "long"], "long"),
        ("long", ["double", "long"]),
        (enum("A"), enum("B", "A")),
        (record("a.Old", n="int"), record("b.Old", n="long") | {"aliases": ["a.Old"]}),
        (record("Old", n="int"), record("New", n="int") | {"aliases": ["Old"]}),
        (record("Node", n="int", next=["null", "Node"]), record("Node", n="long", next=["null", "Node"])),
        (decimal(5, 2), decimal(9, 2)),
        (logical("string", "uuid"), "string"),
        (["bytes", {"type": "array", "items": "int"}], [{"type": "array", "items": "long"}, "bytes"]),
    ],
)
def test_what_resolves_is_accepted(written, read):
    assert outcome(written, read) == ("accepted", [])


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("long", "int"),
        (["null", "int"], "int"),
        (enum("A", "B"), enum("A")),
        (record("Old", n="int"), record("New", n="int")),
        ({"type": "map", "values": "string"}, {"type": "map", "values": "int"}),
        ([record("A", n="int"), record("B", n="int")], ["null", record("A", n="int")]),
        (*({"type": "fixed", "name": "Hash", "size": size} for size in (16, 32)),),
    ],
)
def test_what_does_not_resolve_is_rejected(written, read):
    assert outcome(written, read) == ("rejected", [])


@pytest.mark.parametrize(
    ("written", "read", "value"),
    [
        ("long", "double", 2**53 + 1),
        ("long", "float", 2**24 + 1),
        ("int", ["null", "float"], 2**24 + 1),
        ("bytes", "string", "\xff"),
        (["int", "long"], "double", {"long": 2**53 + 1}),
        (*({"type": "array", "items": ["null", kind]} for kind in ("long", "double")), [2**53 + 1]),
    ],
)
def test_a_promotion_that_changes_a_value_is_an_error_in_a_contract_only(written, read, value):
    result = Result(job(avro(x=written)), job(None, avro(x=read)))
    finding = result.only("LOSSY_PROMOTION")
    assert (finding["severity"], finding["witness"]) == ("error", {"x": value})
    assert result.outcomes()[0] == "changes-intent"
    assert can_read(writer=written, reader=read, format="avro").verdict == "yes"
    old, new = (Contract("s", input=Shape(kind, "avro")) for kind in (written, read))
    assert levels.judge(new, [Party("1", old, 1)], "BACKWARD").verdict == "compatible"


def test_a_promotion_is_found_in_the_values_of_a_map():
    written, read = ({"type": "map", "values": kind} for kind in ("long", "double"))
    assert outcome(written, read) == ("changes-intent", [])


def test_a_symbol_that_becomes_the_enums_default_only_warns():
    assert outcome(enum("A", "B"), enum("A", default="A")) == ("accepted", ["LOSSY_PROMOTION"])


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (logical("long", "timestamp-millis"), logical("long", "timestamp-micros")),
        (logical("long", "timestamp-millis"), logical("long", "local-timestamp-millis")),
        (logical("int", "time-millis"), logical("long", "time-micros")),
        (logical("int", "date"), "long"),
        ("string", logical("string", "uuid")),
        (decimal(9, 2), decimal(9, 4)),
        (decimal(9, 2), decimal(5, 2)),
        (*(["null", {"type": "array", "items": decimal(9, scale)}] for scale in (2, 3)),),
    ],
)
def test_another_logical_type_scale_or_unit_changes_intent(written, read):
    assert outcome(written, read) == ("changes-intent", [])
    assert can_read(writer=written, reader=read, format="avro").verdict == "no"


def test_a_witness_is_json_in_a_report_and_fastavros_own_from_can_read():
    written, read = ["string", "bytes"], ["null", {"type": "array", "items": "int"}]
    assert can_read(writer=written, reader=read, format="avro").witness == ("string", "example")
    witnesses = [
        f["witness"] for f in Result(job(avro(x=written)), job(None, avro(x=read))).findings if "witness" in f
    ]
    assert witnesses == [{"x": {"string": "example"}}, {"x": {"bytes": "example"}}]


def test_a_rename_with_an_alias_is_safe_only_for_the_new_workers():
    old, new = (
        avro({"name": "a", "type": "int", "default": 0}),
        avro({"name": "b", "type": "int", "default": 0, "aliases": ["a"]}),
    )
    assert Result(old, new).outcomes() == ("accepted", "changes-intent")


def test_a_default_matters_only_for_jobs_whose_schema_lacks_the_field():
    usd, eur = (avro({"name": "currency", "type": "string", "default": c}, n="int") for c in ("USD", "EUR"))
    assert Result(usd, eur).verdict == "compatible"
    assert Result(job(avro(n="int"), usd), job(avro(n="int"), eur)).found() == [
        ("INTENT_CHANGED", "/currency")
    ]


def test_an_example_may_leave_out_fields_with_defaults_and_keeps_its_floats_as_written():
    sent = avro(
        {"name": "note", "type": ["null", "string"], "default": None},
        rate="float",
        intent={"rate": "payload.rate"},
    )
    result = Result([], job(sent, examples=[{"payload": {"rate": 0.1}, "intent": {"rate": 0.1}}]))
    assert result.pairs["next>next"]["examples"][0]["outcome"] == "preserves-intent"


def test_an_empty_union_reads_nothing():
    result = Result(job(avro(n="int")), job(avro(n="int"), avro(n=[])))
    assert result.only("PAYLOAD_REJECTED")["message"].endswith(
        "must be an empty union, but producers send int."
    )
