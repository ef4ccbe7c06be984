"""A change must be safe under each library. Seen with ajv 8.21, avsc 5.7 and Apache's avro 1.12."""

import pytest

from jobcompat import can_read
from scenarios import INT, NUMBER, TEXT, Result, avro, job, obj, reading, shape

INT32, NULLABLE = INT | {"format": "int32"}, TEXT | {"nullable": True}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#", "definitions": {"text": TEXT}}
REFERENCE = {"$ref": "#/definitions/text"}


def bounded(format, **bounds):
    return TEXT | {"format": format} | {f"format{name}": limit for name, limit in bounds.items()}


def component(schema):
    return obj(n={"$ref": "#/components/schemas/N"}) | {"components": {"schemas": {"N": schema}}}


def record(name, *aliases):
    return {"type": "record", "name": name, "aliases": list(aliases), "fields": []}


def enum(name):
    return {"type": "enum", "name": name, "symbols": ["A"]}


def defaulted(kind, default):
    return avro({"name": "note", "type": kind, "default": default}, n="int")


def verdicts(writer, reader, format="jsonschema"):
    """Under each library, and by the specification alone."""
    both = (can_read(writer=writer, reader=reader, format=format, literal=each) for each in (False, True))
    return tuple(answer.verdict for answer in both)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (INT, INT32),
        (INT | {"format": "int64"}, INT32),
        (NUMBER, NUMBER | {"format": "int64"}),
        (component(INT), component(INT32)),
        (NULLABLE, TEXT),
        (bounded("date"), bounded("date", Minimum="2020-01-01")),
        (bounded("date", Maximum="2020-01-01"), bounded("date", ExclusiveMaximum="2020-01-01")),
        (bounded("time"), bounded("time", Maximum="17:00:00Z")),
        tuple(bounded("date-time", Minimum=f"2020-01-01T00:00:00{zone}") for zone in ("+01:00", "Z")),
        (DRAFT_7 | obj(a=REFERENCE), DRAFT_7 | obj(a=REFERENCE | {"maxLength": 3})),
    ],
)
def test_what_only_ajv_refuses_is_refused(written, read):
    assert verdicts(written, read) == ("no", "yes")
    errors = [finding for finding in reading(written, read).findings if finding["severity"] == "error"]
    assert {finding["code"] for finding in errors} == {"PAYLOAD_REJECTED"}
    assert all("witness" in finding and "ajv" in finding["message"] for finding in errors)


@pytest.mark.parametrize(
    ("written", "read"),
    [(INT32, INT | {"maximum": 2**31}), ({"type": ["string", "null"]}, NULLABLE)],
)
def test_what_only_ajv_takes_is_not_relied_on(written, read):
    assert verdicts(written, read) == ("no", "no")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (INT32, INT | {"format": "int64"}),
        (INT, INT | {"format": "int64"}),
        (INT | {"minimum": 0, "maximum": 9}, INT32),
        (NUMBER, NUMBER | {"format": "float"}),
        (NULLABLE, {"type": ["string", "null"]}),
        (NULLABLE | {"enum": ["a"]}, TEXT),
        (bounded("date", Minimum="2020-01-01"), bounded("date", Minimum="2019-01-01")),
        (bounded("date", ExclusiveMinimum="2019-12-31"), bounded("date", Minimum="2020-01-01")),
        ({"const": "2021-01-01"}, bounded("date", Minimum="2020-01-01")),
    ],
)
def test_what_is_safe_under_each_validator_passes(written, read):
    assert verdicts(written, read)[0] == "yes"


@pytest.mark.parametrize(
    "kept", [INT32, NULLABLE, bounded("date", Minimum="2020-01-01"), bounded("iso-time", Maximum="17:00:00")]
)
def test_a_keyword_that_is_kept_allows_harmless_edits(kept):
    assert Result(obj(a=kept), obj(a=kept | {"title": "A"}, b=INT)).verdict == "compatible"


def test_a_bound_that_cannot_be_compared_is_unproven():
    assert verdicts(bounded("iso-time"), bounded("iso-time", Maximum="17:00:00"))[0] == "unknown"


def test_a_break_under_both_readings_is_one_finding():
    assert reading(obj(a=NULLABLE), obj(a=INT32)).found() == [("PAYLOAD_REJECTED", "/a")]


def test_an_example_that_only_ajv_refuses_is_no_error():
    assert Result([], job(INT32, INT32, TEXT, examples=[{"payload": 2**40}])).verdict == "compatible"


def test_a_payload_that_ajv_lands_in_another_shape_is_judged_there():
    sent = shape(obj("n", n=INT), n="payload.n")
    reads = shape(obj("n", n=INT32), n="payload.n"), shape(obj("n", n=INT), n="payload.n / 100")
    assert reading(sent, *reads).found() == [("INTENT_CHANGED", "/n")]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["null", record("a.R")], ["null", record("b.R")]),
        (enum("a.E"), ["null", enum("b.E")]),
        (record("a.R"), record("b.R")),
        (record("a.R"), record("R")),
        (record("a.R"), record("b.S", "R")),
        (record("R"), record("b.S", "R")),
        (avro(n="int")["schema"], defaulted(["string", "null"], None)["schema"]),
        (avro(n="int")["schema"], defaulted({"type": "array", "items": ["null", "int"]}, [1])["schema"]),
    ],
)
def test_what_only_avsc_and_apaches_avro_refuse_is_refused(written, read):
    assert verdicts(written, read, "avro") == ("no", "yes")
    sent, taken = ({"format": "avro", "schema": schema} for schema in (written, read))
    assert "avsc" in reading(sent, taken).only("PAYLOAD_REJECTED")["message"]


@pytest.mark.parametrize(
    ("written", "read"),
    [(["null", record("a.R")], ["null", record("b.R", "a.R")]), (record("a.R"), record("a.S", "R"))],
)
def test_an_alias_that_gives_the_full_name_passes(written, read):
    assert verdicts(written, read, "avro") == ("yes", "yes")


def test_a_default_of_a_later_branch_may_be_kept_or_mended_but_not_brought_in():
    late, first = defaulted(["string", "null"], None), defaulted(["null", "string"], None)
    wider = avro(*late["schema"]["fields"], {"name": "more", "type": "int", "default": 0})
    assert Result(late, wider).verdict == "compatible"
    assert Result(late, first).verdict == "compatible"
    assert "avsc" in Result(first, late).only("PAYLOAD_REJECTED")["message"]
