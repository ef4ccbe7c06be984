"""The rules that hold where no intent is declared."""

import pytest

from scenarios import BOOL, INT, TEXT, Result, job, obj, reading, shape


def within(inner):
    """The same object in each kind of place that a payload has."""
    return {
        "/a": inner,
        "/in/a": obj(**{"in": inner}),
        "/0/a": {"type": "array", "items": inner},
        "/1/a": {"type": "array", "prefixItems": [INT, inner], "items": False},
        "/example/a": {"type": "object", "additionalProperties": inner},
        "/x_/a": {"type": "object", "patternProperties": {"^x_$": inner}, "additionalProperties": False},
        "/maybe/a": obj(maybe={"anyOf": [inner, {"type": "null"}]}),
        "/ref/a": obj(ref={"$ref": "#/$defs/inner"}) | {"$defs": {"inner": inner}},
        "/all/a": obj(all={"allOf": [obj(id=INT), inner]}),
    }


@pytest.mark.parametrize("path", within({}))
def test_a_field_is_followed_into_every_kind_of_place(path):
    with_it, without = within(obj(a=TEXT, b=TEXT))[path], within(obj(b=TEXT))[path]
    assert Result(with_it, without).found() == [("FIELD_REMOVED", path)]
    added = Result(without, with_it)
    assert (added.verdict, added.found("warning")) == ("compatible", [("FIELD_IGNORED", path)])
    usd, eur = (within(obj(a={"default": currency}))[path] for currency in ("USD", "EUR"))
    assert Result(usd, eur).found() == [("INTENT_CHANGED", path)] * 2


def test_an_ignored_object_is_one_finding():
    assert Result(obj(id=INT, to=obj(a=TEXT, b=TEXT)), obj(id=INT)).found() == [("FIELD_REMOVED", "/to")]


def test_a_field_of_a_recursive_type_is_one_finding():
    old, new = (obj(**fields, left={"$ref": "#"}, right={"$ref": "#"}) for fields in ({"v": INT}, {}))
    assert Result(old, new).found() == [("FIELD_REMOVED", "/v")]


def test_a_field_that_only_one_branch_loses_is_removed():
    def either(**bank):
        return {"oneOf": [obj("t", t={"const": "card"}, note=TEXT), obj("t", t={"const": "bank"}, **bank)]}

    assert Result(either(note=TEXT), either()).only("FIELD_REMOVED")["witness"] == {
        "t": "bank",
        "note": "example",
    }


def test_a_field_that_its_own_workers_never_read_may_go():
    assert Result(job(obj(id=INT, debug=TEXT), obj(id=INT)), job(obj(id=INT))).verdict == "compatible"


@pytest.mark.parametrize(
    ("schema", "verdict"),
    [
        (obj("v", v={"const": 1}), "compatible"),
        (obj(v={"const": 1, "default": 1}), "compatible"),
        (obj(v={"const": True}), "incompatible"),
        (obj("v", v=BOOL), "incompatible"),
    ],
)
def test_a_field_with_one_possible_value_is_passed_over_unless_its_presence_says_something(schema, verdict):
    assert reading(schema, obj()).verdict == verdict


def test_a_map_reads_every_field_but_a_catch_all_beside_named_ones_does_not():
    assert reading(obj(a=TEXT), {"type": "object", "additionalProperties": TEXT}).verdict == "compatible"
    assert reading(obj(a=TEXT), obj(b=TEXT) | {"additionalProperties": TEXT}).found() == [
        ("FIELD_REMOVED", "/a")
    ]


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ({}, {"default": None}, "compatible"),
        ({}, {"default": []}, "compatible"),
        ({"default": 1}, {"default": 1.0}, "compatible"),
        ({}, {"default": 3}, "incompatible"),
        ({"default": None}, {"default": 3}, "incompatible"),
        ({"default": 1}, {"default": True}, "incompatible"),
    ],
)
def test_defaults_are_compared_as_json(old, new, verdict):
    assert Result(obj(tries=old), obj(tries=new)).verdict == verdict


def test_a_default_may_change_where_no_job_leaves_the_field_out():
    assert Result(*(obj("n", n={"default": n}) for n in (1, 2))).verdict == "compatible"


def test_a_default_beside_a_reference_wins_over_the_one_in_it():
    def schema(default):
        return obj(n={"$ref": "#/$defs/n", "default": default}) | {"$defs": {"n": INT | {"default": 0}}}

    assert Result(schema(1), schema(2)).outcomes() == ("changes-intent", "changes-intent")


def test_an_intent_that_agrees_covers_a_rename_and_nothing_beside_it():
    def contact(name, **others):
        return shape(obj("to", to=obj(name, **{name: TEXT}, **others)), to=f"payload.to.{name}")

    both = shape(
        obj("to", to=obj(email=TEXT, address=TEXT)),
        to="has(payload.to.address) ? payload.to.address : payload.to.email",
    )
    assert Result(job(contact("email"), both), job(contact("address"), both)).verdict == "compatible"
    assert reading(contact("email", cc=TEXT), contact("email")).found() == [("FIELD_REMOVED", "/to/cc")]


def test_a_field_that_was_given_up_earlier_does_not_turn_a_new_one_into_a_rename():
    workers = obj(id=INT, email=TEXT)
    result = Result(
        job(obj(id=INT), workers), job(obj(id=INT, locale=TEXT), obj(id=INT, email=TEXT, locale=TEXT))
    )
    assert (result.verdict, result.found("warning")) == ("compatible", [("FIELD_IGNORED", "/locale")])


@pytest.mark.parametrize("rollout", ["mixed", "workers-first"])
def test_producers_cannot_switch_to_a_name_that_no_workers_read(rollout):
    result = Result(obj(email=TEXT), job(obj(address=TEXT), obj(email=TEXT)), rollout=rollout)
    assert result.found() == [("INTENT_CHANGED", "/address")]


def test_a_field_that_was_never_read_does_not_turn_a_removal_into_a_rename():
    workers = obj(id=INT, note=TEXT)
    assert (
        Result(
            job(obj(id=INT, note=TEXT, debug=TEXT), workers), job(obj(id=INT, debug=TEXT), workers)
        ).verdict
        == "compatible"
    )
