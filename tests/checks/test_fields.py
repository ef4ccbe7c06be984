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
    assert Result(usd, eur).found() == [("INTENT_CHANGED", path)]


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


def variants(email, sms):
    return {"oneOf": [obj("t", t={"const": "email"}, **email), obj("t", t={"const": "sms"}, **sms)]}


def test_a_rename_in_one_branch_is_seen_though_another_keeps_the_old_name():
    old, new, both = (
        variants(email, {"to": TEXT}) for email in ({"to": TEXT}, {"at": TEXT}, {"to": TEXT, "at": TEXT})
    )
    assert Result(old, job(new, both)).found() == [("INTENT_CHANGED", "/at")]


def test_each_branch_that_loses_a_field_is_a_finding_with_its_own_key():
    findings = Result(variants({"x": INT}, {"x": INT}), variants({}, {})).findings[1:]
    assert [f["message"].partition(": ")[2] for f in findings] == [
        f'they do not read `x` where `t` is "{tag}".' for tag in ("email", "sms")
    ]


LINES = {"type": "array", "items": obj("id", "on", id=INT, on=BOOL, note=TEXT)}
FEWER = {"type": "array", "items": obj("id", "on", id=INT, on=BOOL)}


@pytest.mark.parametrize(
    "expression",
    [
        "payload.l.filter(x, x.on).map(x, x.id)",
        "size(payload.l.filter(x, x.on))",
        "size(payload.l) > 0 && has(payload.l[0].note)",
        "payload.l",
    ],
)
def test_an_intent_covers_only_the_fields_that_it_names(expression):
    result = Result(*(shape(obj("l", l=lines), x=expression) for lines in (LINES, FEWER)))
    assert result.found() == [("FIELD_REMOVED", "/l/0/note")]


def test_an_intent_that_needs_a_field_does_not_excuse_a_change_of_its_default():
    def priced(default, expression):
        return shape(obj(c=TEXT | {"default": default}), currency=expression)

    assert Result(priced("USD", "payload.c"), priced("EUR", "payload.c")).found() == [
        ("INTENT_CHANGED", "/c")
    ]
    stated = "has(payload.c) ? payload.c : 'USD'"
    assert Result(priced("USD", stated), priced("EUR", stated)).verdict == "compatible"


def test_the_values_of_a_map_beside_named_fields_are_followed():
    old, new = (
        obj(v=INT) | {"additionalProperties": obj(**fields)} for fields in ({"a": INT, "b": INT}, {"a": INT})
    )
    assert Result(old, new).found() == [("FIELD_REMOVED", "/example/b")]


def test_a_position_of_a_tuple_has_a_default_too():
    old, new = (
        {"type": "array", "prefixItems": [INT, {"default": c}], "minItems": 1} for c in ("USD", "EUR")
    )
    assert Result(old, new).only("INTENT_CHANGED")["witness"] == [1]


def test_the_default_of_an_object_may_spell_out_a_new_field():
    def options(default, **fields):
        return obj(o=obj(a=INT | {"default": 1}, **fields) | {"default": default})

    assert (
        Result(options({"a": 1}), options({"a": 1, "b": None}, b={"default": None})).verdict == "compatible"
    )
    assert Result(options({}), options({"a": 1})).verdict == "compatible"
    assert Result(options({}), options({"a": 2})).found() == [("INTENT_CHANGED", "/o")]


def test_every_place_of_a_shared_type_is_a_finding():
    old, new = (obj(**{f"f{n}": obj(**fields) for n in range(25)}) for fields in ({"a": INT}, {}))
    assert len(Result(old, new).found()) == 25
