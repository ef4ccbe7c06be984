"""Protobuf, judged by what the bytes decode to."""

import pytest

from jobcompat import compare
from scenarios import Result, job, proto

PROTO2, PROTO3, EDITION = 'syntax = "proto2";', 'syntax = "proto3";', 'edition = "2023";'
TIMES = PROTO3 + 'import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";'
ENUM = "enum E {{ {} }} optional E e = 1;".format


def decoded(written, read, before=PROTO3):
    pair = Result(job(proto(written, before)), job(None, proto(read, before))).pairs["previous>next"]
    return pair["outcome"], pair.get("witness"), pair.get("read")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("int32 a = 1;", "int64 renamed = 1;"),
        ("int32 a = 1;", "optional int32 a = 1; string b = 2;"),
        ("bool a = 1;", "uint32 a = 1;"),
        ("string a = 1;", "bytes a = 1;"),
        ("string a = 1;", "repeated string a = 1;"),
        ("repeated int32 a = 1;", "repeated int32 a = 1 [packed = false];"),
        ("int32 a = 1;", "oneof o { int32 a = 1; int32 b = 2; }"),
        ("oneof o { int32 a = 1; int32 b = 2; }", "int32 a = 1; int32 b = 2;"),
        ("map<int32, int32> m = 1;", "map<int64, int64> m = 1;"),
        ("map<string, int32> m = 1;", "message E { string k = 1; int32 v = 2; } repeated E m = 1;"),
        ("message A { Job j = 1; } A a = 1;", "message B { Job j = 1; } B a = 1;"),
        (ENUM("A = 0; B = 1;"), ENUM("UNSET = 0; B = 1; C = 2;")),
    ],
)
def test_what_decodes_to_the_same_values_is_accepted(written, read):
    assert decoded(written, read)[0] == "accepted"


@pytest.mark.parametrize(
    ("written", "read", "sent", "got"),
    [
        ("int64 a = 1;", "int32 a = 1;", {"a": -(2**31) - 1}, {"a": 2**31 - 1}),
        ("int32 a = 1;", "uint32 a = 1;", {"a": -1}, {"a": 2**32 - 1}),
        ("int32 a = 1;", "sint32 a = 1;", {"a": 1}, {"a": -1}),
        ("int32 a = 1;", "string a = 1;", {"a": 1}, {"a": ""}),
        ("float a = 1;", "double a = 1;", {"a": 1}, {"a": 0}),
        ("int32 a = 1;", "int32 a = 2;", {"a": 1}, {"a": 0}),
        ("int32 a = 1; int32 b = 2;", "int32 a = 2; int32 b = 1;", {"a": 1}, {"a": 0, "b": 1}),
        ("repeated int32 a = 1;", "int32 a = 1;", {"a": [1]}, {"a": 0}),
        ("repeated string a = 1;", "string a = 1;", {"a": ["example"] * 2}, {"a": "example"}),
        ("int32 a = 1; int32 b = 2;", "oneof o { int32 a = 1; int32 b = 2; }", {"a": 1, "b": 1}, {"b": 1}),
        (
            "map<int64, bool> m = 1;",
            "map<int32, bool> m = 1;",
            {"m": {"2147483648": True}},
            {"m": {"-2147483648": True}},
        ),
        (ENUM("A = 0; B = 1; C = 2;"), ENUM("A = 0; C = 1; B = 2;"), {"e": "B"}, {"e": "C"}),
    ],
)
def test_what_decodes_to_other_values_changes_intent(written, read, sent, got):
    assert decoded(written, read) == ("changes-intent", sent, got)


@pytest.mark.parametrize(
    ("written", "read", "before"),
    [
        ("bytes a = 1;", "string a = 1;", PROTO3),
        ("string a = 1;", "Job a = 1;", PROTO3),
        ("optional int32 a = 1;", "required int32 a = 1;", PROTO2),
        ("optional int32 a = 1;", "optional int32 a = 1; required int32 b = 2;", PROTO2),
        ("int32 a = 1;", "int32 a = 1 [features.field_presence = LEGACY_REQUIRED];", EDITION),
    ],
)
def test_what_does_not_decode_is_rejected(written, read, before):
    assert decoded(written, read, before)[0] == "rejected"


def test_an_open_enum_keeps_a_number_that_it_does_not_know_and_a_closed_one_drops_it():
    sides = ENUM("A = 0;"), ENUM("A = 0; B = 1;")
    assert Result(*map(proto, sides)).found("warning") == [("LOSSY_PROMOTION", "/e")]
    assert decoded(*sides[::-1], PROTO2) == ("changes-intent", {"e": "B"}, {})


def test_editions_features_decide_the_encoding():
    delimited = "Job a = 1 [features.message_encoding = DELIMITED];"
    assert decoded("Job a = 1;", delimited, EDITION) == ("changes-intent", {"a": {}}, {})


def test_a_changed_default_changes_intent():
    assert decoded(*(f"optional int32 a = 1 [default = {n}];" for n in (3, 5)), PROTO2)[:2] == (
        "changes-intent",
        {},
    )


def test_a_timestamp_is_not_a_duration():
    assert (
        decoded("google.protobuf.Timestamp a = 1;", "google.protobuf.Duration a = 1;", TIMES)[0]
        == "changes-intent"
    )


def test_a_renumbered_field_is_lost_both_ways():
    assert Result(proto("int32 a = 1;"), proto("int32 a = 2;")).found() == [
        ("INTENT_CHANGED", "/a"),
        ("FIELD_REMOVED", "/a"),
    ]


def test_an_example_may_spell_out_its_zeros():
    sent = proto("int32 n = 1; repeated string tags = 2;", n="payload.n")
    result = Result([], job(sent, examples=[{"payload": {"n": 0, "tags": []}, "intent": {"n": 0}}]))
    assert result.pairs["next>next"]["examples"][0]["outcome"] == "preserves-intent"


def test_imports_are_found_from_the_root_of_the_tree_and_are_part_of_the_contract(tmp_path):
    for side, kind in ("old", "int64"), ("new", "int32"):
        (folder := tmp_path / side / "shop" / "v1").mkdir(parents=True)
        (folder / "money.proto").write_text(
            f"{PROTO3} package shop.v1; message Money {{ {kind} minor = 1; }}"
        )
        text = f'{PROTO3}\r\npackage shop.v1;\r\n// import "gone.proto";\r\nimport "shop/v1/money.proto";\r\n'
        (folder / "charge.proto").write_text(
            text + "message Charge { Money amount = 1; }", encoding="utf-8-sig"
        )
        (folder / "charge.job.yaml").write_text("name: charge\ninput: {schema: charge.proto}\n")
    findings = compare(tmp_path / "old", tmp_path / "new")["jobs"][0]["findings"]
    assert [(f["code"], f["path"]) for f in findings[1:]] == [("INTENT_CHANGED", "/amount/minor")]
