"""What a JSON Schema writer sends, and the keywords on which checkers go wrong."""

import sys

import pytest

from jobcompat import can_read, compare, formats
from jobcompat.formats.solver.membership import holds
from scenarios import INT, NUMBER, TEXT, Result, obj

DRAFT4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
ARRAY = {"type": "array"}
NO_B = {"not": {"type": "object", "required": ["b"]}}
ZOD_EMAIL = (
    r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$"
)


def text(**keywords):
    return TEXT | keywords


@pytest.mark.parametrize(
    ("writer", "sends_b"),
    [
        (obj(a=INT), False),
        ({"type": "object"}, True),
        (obj(a=INT) | {"additionalProperties": True}, True),
        (obj(a=INT) | {"unevaluatedProperties": INT}, True),
        (obj("b", a=INT), True),
        (obj(a=INT) | {"patternProperties": {"^b": INT}}, True),
        (obj(a=INT) | {"patternProperties": {"^c": INT}}, False),
        (obj(a=INT) | {"dependentRequired": {"a": ["b"]}}, True),
        (obj(a=INT) | {"if": obj("a", a={"const": 1}), "then": obj(b=INT)}, True),
        (obj(a=INT) | {"if": obj("a", a=TEXT), "then": obj(b=INT)}, False),
        ({"allOf": [obj(a=INT), obj(b=INT)]}, True),
        ({"anyOf": [obj(a=INT), {"type": "object"}]}, True),
        (obj(a=INT) | {"const": {"a": 1, "b": 2}}, True),
    ],
)
def test_a_writer_sends_the_fields_that_some_applying_keyword_names(writer, sends_b):
    assert can_read(writer=writer, reader=NO_B).verdict == ("no" if sends_b else "yes")


def test_a_branch_of_one_of_sends_only_its_own_fields_and_branches_of_any_of_may_mix():
    branches = [obj("a", a=INT), obj("b", b=INT)]
    not_both = {"not": {"required": ["a", "b"]}}
    assert can_read(writer={"oneOf": branches}, reader=not_both).verdict == "yes"
    assert can_read(writer={"anyOf": branches}, reader=not_both).witness == {"a": 1, "b": 1}


def test_many_independent_conditions_do_not_make_an_added_field_hard():
    rules = {
        "allOf": [
            {"if": obj(f"a{n}", **{f"a{n}": {"const": 1}}), "then": {"required": [f"b{n}"]}}
            for n in range(25)
        ]
    }
    assert Result(obj(id=INT) | rules, obj(id=INT, note=TEXT) | rules).verdict == "compatible"


@pytest.mark.parametrize(
    ("writer", "reader"),
    [
        (NUMBER | {"multipleOf": 0.3}, {"multipleOf": 0.1}),
        (INT | {"exclusiveMinimum": 0.5}, {"minimum": 1}),
        (INT | {"minimum": 1, "maximum": 3}, {"enum": [1, 2, 3]}),
        (INT, DRAFT4 | INT),
        ({"type": "boolean"}, {"oneOf": [{"const": True}, {"const": False}]}),
        (text(pattern="^[a-f]{4}$"), {"pattern": r"^\w+$", "maxLength": 4}),
        (text(pattern="^(ab)+$", minLength=204_799, maxLength=204_801), {"minLength": 204_800}),
        (text(pattern=r"^[\w-.]+$"), {"pattern": r"^\S+$"}),
        (text(pattern=ZOD_EMAIL), {"pattern": "@", "minLength": 6}),
        (text(pattern=r"^\p{Lu}$"), {"pattern": r"^\p{L}$"}),
        (text(format="uuid"), {"minLength": 36, "maxLength": 36}),
        (text(format="email"), {"maxLength": 320}),
        (text(pattern=r"(?i)\Aab\z"), {"enum": ["ab", "aB", "Ab", "AB"]}),
        (text(pattern=r"^\p{Extended_Pictographic}+$"), {"pattern": "^[^a-z]+$"}),
        (text(format="uuid4"), {"format": "uuid"}),
        (text(format="uri"), {"format": "uri-reference"}),
        (text(format="date"), {"pattern": r"^\d{4}-\d\d-\d\d$"}),
        (text(format="ticket"), {"format": "ticket", "title": "Ticket"}),
        (TEXT, {"format": "password"}),
        (ARRAY | {"items": {"type": "boolean"}, "uniqueItems": True}, {"maxItems": 2}),
        (ARRAY | {"contains": INT, "minContains": 2}, {"minItems": 2}),
        ({"type": "object", "propertyNames": {"enum": ["a", "b"]}}, {"maxProperties": 2}),
        (obj(next=obj(next={"$ref": "#"})), obj(next={"$ref": "#"}) | {"additionalProperties": False}),
    ],
)
def test_a_reader_that_takes_everything_is_proved_to(writer, reader):
    assert can_read(writer=writer, reader=reader).verdict == "yes"


@pytest.mark.parametrize(
    ("writer", "reader", "witness"),
    [
        (NUMBER | {"multipleOf": 1}, DRAFT4 | INT, 1.0),
        ({"const": 1}, {"const": True}, 1),
        (INT | {"minimum": 2**53}, {"const": 2**53}, 2**53 + 1),
        (text(maxLength=204_801), {"maxLength": 204_800}, "example".ljust(204_801, "a")),
        (text(pattern=r"^a\n?$"), {"pattern": "^a$"}, "a\n"),
        (text(pattern="^[0-9\u0661]$"), {"pattern": r"^\d$"}, "\u0661"),
        (text(pattern=r"^([ab])\1$"), {"const": "aa"}, "bb"),
        (text(pattern=r"^\d{4}-02-30$"), {"format": "date"}, "1111-02-30"),
        (DRAFT7 | TEXT, DRAFT7 | {"format": "uuid"}, "example"),
        (text(examples=["acct_42"]), INT, "acct_42"),
        (
            ARRAY | {"items": {"anyOf": [INT, TEXT]}},
            {"anyOf": [{"items": INT}, {"items": TEXT}]},
            [1, "example"],
        ),
        (obj("a", a=INT), {"anyOf": [{"properties": {"b": INT}}], "unevaluatedProperties": False}, {"a": 1}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_break_comes_with_a_small_witness(writer, reader, witness):
    answer = can_read(writer=writer, reader=reader)
    assert (answer.verdict, answer.witness, type(answer.witness)) == ("no", witness, type(witness))


def test_read_literally_objects_are_open_and_a_format_is_a_note():
    assert can_read(writer=obj(a=INT), reader=obj(a=INT, b=INT), literal=True).verdict == "no"
    assert can_read(writer=TEXT, reader={"format": "uuid"}, literal=True).verdict == "yes"


def test_in_draft_4_a_listed_number_may_come_with_a_fraction():
    answer = can_read(writer=DRAFT4 | {"enum": [{"n": 2}]}, reader=DRAFT4 | obj(n=INT), literal=True)
    assert repr(answer.witness) == "{'n': 2.0}"


def test_a_large_listed_number_is_sent():
    answer = can_read(writer={"enum": [1, 1e16]}, reader={"enum": [1]})
    assert (answer.verdict, answer.witness) == ("no", 10**16)


def test_the_largest_double_may_be_a_bound():
    bounded = NUMBER | {"minimum": -sys.float_info.max, "maximum": sys.float_info.max}
    old, new = ({"name": "job", "input": {"schema": obj(a=bounded, **more)}} for more in ({}, {"b": INT}))
    assert compare(old, new)["verdict"] == "compatible"


def test_equal_text_is_not_taken_for_equal_meaning_where_a_reference_leads_elsewhere():
    writer, reader = (
        obj(a={"$ref": "#/$defs/b"}) | {"$defs": {"b": {"$ref": "#/$defs/c"}, "c": c}} for c in (TEXT, INT)
    )
    assert can_read(writer=writer, reader=reader).witness == {"a": "example"}


def test_a_dynamic_reference_goes_to_the_outermost_anchor():
    items = {"$id": "list", "items": {"$dynamicRef": "#item"}, "$defs": {"item": {"$dynamicAnchor": "item"}}}
    of_text = {
        "$id": "https://example.com/a",
        "$ref": "list",
        "$defs": {"list": items, "item": {"$dynamicAnchor": "item", **TEXT}},
    }
    assert can_read(writer=ARRAY | {"items": INT}, reader=of_text).witness == [1]


def test_a_recursive_union_with_unevaluated_properties_is_decided():
    def schema(n):
        return {"anyOf": [obj(a={"$ref": "#"}), obj(n=n)], "unevaluatedProperties": False}

    assert can_read(writer=schema(INT), reader=schema(NUMBER), literal=True).verdict == "yes"


def test_a_schema_that_names_no_draft_is_read_in_the_newest_that_takes_it():
    tuple_of_one = ARRAY | {"items": [INT], "additionalItems": False}
    assert can_read(writer=tuple_of_one, reader={"maxItems": 1}).verdict == "yes"
    assert (
        can_read(
            writer=NUMBER | {"minimum": 0, "exclusiveMinimum": True}, reader={"not": {"const": 0}}
        ).verdict
        == "yes"
    )


@pytest.mark.parametrize(
    ("writer", "reader", "reason"),
    [
        (TEXT, {"format": "ticket"}, "the format `ticket` is not one that can be checked"),
        (TEXT, {"maxLength": 2**31}, "a text of 2147483649 characters is too long to show"),
        (text(pattern=r"^(a+)-\1$"), {"pattern": r"^(a+)-(?:\1)$"}, "cannot be compared exactly"),
    ],
)
def test_what_cannot_be_decided_is_unknown_with_the_reason(writer, reader, reason):
    answer = can_read(writer=writer, reader=reader)
    assert answer.verdict == "unknown"
    assert reason in answer.reason


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (
            obj(a=text(mexLength=3)),
            "`mexLength`, at /properties/a/mexLength in the schema, constrains nothing: did you "
            "mean `maxLength`?",
        ),
        (
            DRAFT4 | {"const": 1},
            "`const`, at /const in the schema, constrains nothing: draft 4 does not have it.",
        ),
    ],
)
def test_a_keyword_that_validators_pass_over_is_pointed_out(schema, message):
    assert Result([], schema).only("UNKNOWN_KEYWORD")["message"] == message


def test_a_field_may_have_the_name_of_a_misspelt_keyword():
    assert Result([], obj(mexLength=INT) | {"examples": [{"requierd": 1}]}).found("warning") == [
        ("JOB_ADDED", None)
    ]


def test_a_discriminator_is_always_sent_even_where_it_has_a_default():
    def union(*tags):
        branches = [obj("x", k={"const": tag, "default": tag}, x=INT) for tag in tags]
        return {"oneOf": branches, "discriminator": {"propertyName": "k"}}

    assert can_read(writer=union("a"), reader=union("a", "b")).verdict == "yes"
    assert can_read(writer=obj("x", x=INT), reader=union("a")).verdict == "no"


def test_a_type_that_holds_itself_in_two_ways_is_asked_once_about_each_part():
    within = {"properties": {"a": {"$ref": "#"}}}
    schema, value = {"oneOf": [within, within | {"required": ["b"]}]}, {}
    for _ in range(40):
        value = {"a": value}
    assert holds(formats.parse("jsonschema", schema).declared, value)
