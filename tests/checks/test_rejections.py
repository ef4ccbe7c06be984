"""Each independent break has a finding of its own, in plain words, with a payload that shows it."""

import pytest

from scenarios import INT, NUMBER, TEXT, Result, job, obj, reading, shape


@pytest.mark.parametrize(
    ("sent", "read", "keyword", "words", "value"),
    [
        (TEXT, INT, "type", "must be an integer, but producers may send a string", "example"),
        (NUMBER, INT, "type", "must be an integer, but producers may send a number", 0.5),
        (
            {"enum": ["a", "b", "c"]},
            {"enum": ["a", "b"]},
            "enum",
            'must be "a" or "b", but producers may send "c"',
            "c",
        ),
        (INT, INT | {"minimum": 0}, "minimum", "must be at least 0, but producers have no such limit", -1),
        (
            INT | {"maximum": 9},
            {"exclusiveMaximum": 9},
            "exclusiveMaximum",
            "only promise that it is at most 9",
            9,
        ),
        (
            TEXT | {"maxLength": 9},
            {"maxLength": 3},
            "maxLength",
            "only promise that it has at most 9 characters",
            "example",
        ),
        (NUMBER | {"multipleOf": 0.01}, {"multipleOf": 0.1}, "multipleOf", "must be a multiple of 0.1", 0.01),
        (
            TEXT | {"format": "date"},
            {"format": "uuid"},
            "format",
            'must match the format "uuid"',
            "2026-01-15",
        ),
        (
            TEXT | {"pattern": "^[A-Z]{2,3}$"},
            {"pattern": "^..$"},
            "pattern",
            'must match the pattern "^..$"',
            "AAA",
        ),
        (
            {"type": "array", "items": INT},
            {"uniqueItems": True},
            "uniqueItems",
            "must have no item twice",
            [1, 1],
        ),
        ({"type": "array"}, {"contains": INT}, "contains", "must have at least 1 of the items", []),
        (INT, {"oneOf": [INT, NUMBER, {"minimum": 0}]}, "oneOf", "must fit only one branch", 1),
        (INT, {"not": {"const": 7}}, "not", "must not fit the schema under `not`", 7),
    ],
)
def test_a_finding_names_the_path_the_keyword_and_both_constraints(sent, read, keyword, words, value):
    result = Result(job(obj("x", x=sent)), job(None, obj("x", x=read)))
    finding = result.only("PAYLOAD_REJECTED")
    assert (finding["path"], finding["keyword"], finding["witness"]) == ("/x", keyword, {"x": value})
    assert words in finding["message"]
    assert finding["phases"] == ["mixed", "delayed", "replay"]


def test_a_pattern_is_quoted_as_it_is_whatever_words_it_holds():
    sent, read = TEXT | {"pattern": "^must be|must have|must match$"}, {"pattern": "^x$"}
    finding = Result(job(obj("x", x=sent)), job(None, obj("x", x=read))).only("PAYLOAD_REJECTED")
    assert 'only promise that it matches the pattern "^must be|must have|must match$"' in finding["message"]


def test_every_independent_cause_is_reported():
    line = obj("sku", sku=TEXT, count=INT)
    old = obj("id", id=INT, note=TEXT, lines={"type": "array", "items": line}, gone=TEXT)
    line = obj("sku", "count", sku=TEXT | {"minLength": 1}, count=INT)
    new = obj(
        "id", "org", id=TEXT, org=TEXT, note=TEXT | {"maxLength": 3}, lines={"type": "array", "items": line}
    )
    assert sorted(Result(job(old), job(None, new)).found()) == [
        ("FIELD_REMOVED", "/gone"),
        *(("PAYLOAD_REJECTED", path) for path in ["/id", "/lines/0/count", "/lines/0/sku", "/note", "/org"]),
    ]


def test_each_new_field_that_closed_workers_refuse_is_a_cause_and_so_are_all_the_unnamed_ones():
    closed = obj(id=INT) | {"additionalProperties": False}
    result = Result(closed, obj(id=INT, a=INT, b=INT) | {"additionalProperties": True})
    assert sorted(result.found()) == [("PAYLOAD_REJECTED", path) for path in ["/a", "/b", "/example"]]


def kinds(*branches):
    return {"oneOf": [obj("kind", *fields, kind={"const": kind}, **fields) for kind, fields in branches]}


def test_a_new_branch_of_a_union_is_one_cause():
    known = ("card", {"last4": TEXT}), ("bank", {"iban": TEXT})
    result = Result(kinds(*known), kinds(*known, ("cash", {"till": INT})))
    assert result.found() == [("PAYLOAD_REJECTED", "/kind")]
    assert (
        'must be "card" or "bank", but producers may send "cash"'
        in result.only("PAYLOAD_REJECTED")["message"]
    )


def test_a_break_within_a_union_is_laid_to_the_branch_that_the_payload_is_meant_for():
    sent = kinds(("card", {"last4": TEXT}), ("bank", {"iban": TEXT}))
    read = kinds(("card", {"last4": TEXT}), ("bank", {"iban": TEXT | {"minLength": 15}}))
    assert Result(job(sent), job(None, read)).found() == [("PAYLOAD_REJECTED", "/iban")]


def test_a_break_in_a_recursive_type_is_one_cause():
    def tree(value):
        return obj(value=value, left={"$ref": "#"}, right={"$ref": "#"})

    assert Result(job(tree(NUMBER)), job(None, tree(INT))).found() == [("PAYLOAD_REJECTED", "/value")]


def test_a_large_union_with_one_more_branch_is_decided():
    branches = [(f"kind{n}", {f"field{n}": TEXT, "shared": INT}) for n in range(120)]
    assert reading(kinds(*branches[:-1]), kinds(*branches)).verdict == "compatible"


def test_a_witness_starts_from_an_example():
    example = {"id": 4711, "plan": "pro", "seats": 3}
    old = obj("id", "plan", "seats", id=INT, plan=TEXT, seats=INT)
    new = obj("id", "plan", "seats", id=INT, plan=TEXT, seats=INT | {"maximum": 50})
    result = Result(job(old, examples=[{"payload": example}]), job(new))
    assert result.only("PAYLOAD_REJECTED")["witness"] == example | {"seats": 51}


def test_an_example_counts_even_where_it_has_a_field_that_the_schema_does_not_name():
    sent = obj(id=INT)
    result = Result(
        [], job(sent, sent | {"additionalProperties": False}, examples=[{"payload": {"trace": "t"}}])
    )
    assert result.only("PAYLOAD_REJECTED")["witness"] == {"trace": "t"}


def test_a_schema_made_to_be_hard_is_unproven_and_says_which_part():
    sent, read = (obj("code", code=TEXT | {"pattern": f"^[ab]*a[ab]{{30}}{end}"}) for end in ("$", "(?:$)"))
    result = Result(job(sent), job(None, read))
    assert result.verdict == "unproven"
    assert "at `code`, there are too many cases to try in the patterns" in result.only("UNPROVEN")["message"]


def test_more_causes_than_can_be_listed_end_in_one_for_the_rest():
    names = [f"f{n}" for n in range(110)]
    result = Result(job(obj(**dict.fromkeys(names, TEXT))), job(None, obj(**dict.fromkeys(names, INT))))
    assert len(result.found()) == 101
    assert "more constraints than can be listed" in result.findings[-1]["message"]


def test_the_same_break_in_two_branches_has_two_keys():
    def schema(*required):
        return {"oneOf": [obj("t", *required, t={"const": tag}, x=INT) for tag in ("email", "sms")]}

    findings = Result(schema(), schema("x")).findings[1:]
    assert [finding["witness"] for finding in findings] == [{"t": "email"}, {"t": "sms"}]


def test_a_change_that_breaks_both_ways_is_one_finding():
    finding = Result(obj("n", n=INT), obj("n", n=TEXT)).only("PAYLOAD_REJECTED")
    assert finding["message"] == (
        "New workers reject queued jobs: `n` must be a string, but producers may send an integer. "
        "Old workers reject new jobs: `n` must be an integer, but producers may send a string."
    )
    assert finding["phases"] == ["mixed", "delayed", "rollback", "replay"]


def test_a_field_added_to_a_closed_recursive_type_is_one_cause():
    def node(**fields):
        return obj(kids={"type": "array", "items": {"$ref": "#"}}, **fields) | {"additionalProperties": False}

    assert Result(node(), node(w=INT)).found() == [("PAYLOAD_REJECTED", "/w")]


def test_a_branch_that_workers_no_longer_take_is_one_cause():
    both = kinds(("card", {"last4": TEXT}), ("bank", {"iban": TEXT}))
    assert reading(both, both["oneOf"][0]).found() == [("PAYLOAD_REJECTED", "/kind")]


def test_a_changed_intent_is_reported_beside_a_refusal_of_every_payload():
    old, new = (
        shape(obj("b", "s", b=b, s=INT), ms=ms) for b, ms in ((TEXT, "payload.s"), (INT, "payload.s * 1000"))
    )
    assert Result(old, new).found() == [("PAYLOAD_REJECTED", "/b"), ("INTENT_CHANGED", "/s")]


def test_one_changed_branch_among_many_in_a_list_is_decided():
    def events(**more):
        fields = {f"f{n}": {"anyOf": [TEXT, {"type": "null"}], "default": None} for n in range(12)}
        branches = [obj("k", k={"const": n}, **fields) for n in range(59)] + [
            obj("k", *more, k={"const": 59}, **fields, **more)
        ]
        return obj("e", e={"type": "array", "items": {"anyOf": branches}})

    assert Result(events(), events(n=INT)).found() == [("PAYLOAD_REJECTED", "/e/0/n")]
