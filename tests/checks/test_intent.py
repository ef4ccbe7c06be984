"""Declared intent: proved where the expressions reduce to the same, and refuted with a payload."""

from functools import cmp_to_key

import pytest

from jobcompat.checks.intent import polynomials, reduction, tree
from jobcompat.checks.judge import judge
from scenarios import BOOL, INT, NUMBER, TEXT, Result, avro, job, obj, proto, reading, shape

LINES = {"type": "array", "items": obj("qty", qty=INT, sku=TEXT)}
SCHEMA = obj(
    "n",
    "kind",
    "name",
    "lines",
    "price",
    n=INT,
    m=INT,
    kind={"enum": ["a", "b"]},
    name=TEXT,
    lines=LINES,
    price=NUMBER,
    on=BOOL,
)


@pytest.fixture(params=["as sorted", "reversed"])
def any_order(request, monkeypatch):
    """No verdict may depend on which operand comes first."""
    judge.cache_clear()
    if request.param == "reversed":
        backwards = cmp_to_key(lambda one, other: -1 if tree.sort_key(one) > tree.sort_key(other) else 1)
        for module in (reduction, polynomials):
            monkeypatch.setattr(module, "sort_key", backwards)


def outcome(meant, read, schema=SCHEMA):
    return reading(shape(schema, x=meant), shape(schema, x=read)).pairs["previous>next"]["outcome"]


@pytest.mark.parametrize(
    ("meant", "read"),
    [
        ("payload.n * 60 * 60", "3600 * payload['n']"),
        ("payload.n * 1000 / 1000", "payload.n"),
        ("payload.n > 0", "payload.n >= 1"),
        ("payload.n > 0 ? payload.name : ''", "payload.n <= 0 ? '' : payload.name"),
        ("has(payload.m) ? payload.m : 0", "!('m' in payload) ? 0 : payload.m"),
        ("has(payload.on) && payload.on", "has(payload.on) ? payload.on : false"),
        ("payload.kind == 'a' ? 1 : 2", "{'a': 1, 'b': 2}[payload.kind]"),
        ("payload.kind.upperAscii()", "payload.kind in ['a'] ? 'A' : 'B'"),
        ("payload.lines.map(line, line.qty)", "payload.lines.map(l, l.qty)"),
        ("payload.lines.map(l, l.qty)", "payload.lines.map(l, has(l.count) ? l.count : l.qty)"),
        ("payload.lines.filter(l, l.qty > 0).map(l, l.qty)", "payload.lines.map(l, l.qty >= 1, l.qty)"),
        ("{'a': payload.n, 'b': payload.name}", "{'b': payload.name, 'a': payload.n}"),
        ("payload.name", "string(payload.name)"),
        ("size(payload.name)", "payload.name.size()"),
        ("payload.price * 100.0", "100.0 * payload.price"),
    ],
)
def test_expressions_that_mean_the_same_are_proved_to(any_order, meant, read):
    assert outcome(meant, read) == "preserves-intent"


@pytest.mark.parametrize(
    ("meant", "read"),
    [
        ("payload.n", "payload.n == 987654 ? 0 : payload.n"),
        ("payload.n > 5000", "payload.n >= 5000"),
        ("payload.n", "payload.n / 100 * 100"),
        ("payload.n", "math.abs(payload.n)"),
        ("payload.n", "payload.n % 1000000"),
        ("payload.name", "payload.name.lowerAscii()"),
        ("payload.name", "payload.name.trim()"),
        ("payload.name", "payload.name.startsWith('test-') ? '' : payload.name"),
        ("has(payload.m) ? payload.m : 0", "has(payload.m) ? payload.m : 1"),
        ("payload.lines.map(l, l.qty)", "payload.lines.map(l, l.qty * 2)"),
        ("payload.lines.all(l, l.qty > 0)", "payload.lines.exists(l, l.qty > 0)"),
        ("int(payload.price * 100.0)", "int(payload.price) * 100"),
        ("size(payload.lines)", "size(payload.lines) > 10 ? 10 : size(payload.lines)"),
        ("payload.lines.map(l, l.qty)", "payload.lines.map(l, payload.lines[0].qty)"),
        ("size(payload.lines)", "10 < size(payload.lines) ? 10 : size(payload.lines)"),
        ("payload.n", "string(payload.n)"),
        ("payload.n == 1", "payload.n"),
    ],
)
def test_expressions_that_differ_somewhere_are_refuted(any_order, meant, read):
    assert outcome(meant, read) == "changes-intent"


def test_expressions_that_agree_on_all_that_was_tried_are_unproven():
    assert outcome("payload.name.trim()", "payload.name.trim().trim()") == "unproven"


@pytest.mark.parametrize(
    "read",
    [
        "payload.m",
        "payload.lines[0].qty",
        "payload.lines.map(l, l.sku)",
        "payload.lines.map(l, l.qty > 4000 ? l.sku : '')",
        "1 / (payload.n - 37)",
    ],
)
def test_a_reader_whose_expression_fails_rejects_the_payload_whether_or_not_the_writer_declares_it(read):
    assert reading(shape(SCHEMA), shape(SCHEMA, x=read)).pairs["previous>next"]["outcome"] == "rejected"


@pytest.mark.parametrize(
    "read",
    [
        "payload.n * 1000",
        "has(payload.m) ? payload.m : 0",
        "payload.lines.map(l, l.qty)",
        "int(payload.n / 60)",
        "payload.name.split('@')[0]",
        "payload.lines.filter(l, has(l.sku)).map(l, l.sku)",
    ],
)
def test_an_intent_can_be_added_to_a_job_as_it_is(read):
    assert Result(SCHEMA, shape(SCHEMA, x=read)).verdict == "compatible"


def test_an_expression_that_might_fail_is_not_waved_through():
    assert reading(shape(SCHEMA), shape(SCHEMA, x="1 / (payload.n * 3 - 111111)")).verdict == "unproven"


def test_numbers_are_typed_by_the_schema():
    whole, any_number = obj("n", n=INT), obj("n", n=NUMBER)
    assert reading(shape(whole, x="payload.n"), shape(any_number, x="payload.n")).verdict == "compatible"
    assert (
        reading(shape(whole, x="payload.n / 2"), shape(any_number, x="payload.n / 2")).outcomes()[0]
        == "rejected"
    )


def test_a_writer_sends_only_what_its_own_intent_evaluates_on():
    assert (
        reading(shape(obj(n=INT), x="payload.n"), shape(obj("n", n=INT), x="payload.n")).verdict
        == "compatible"
    )


def test_a_list_of_expressions_is_kept_equal_in_a_witness():
    sent = shape(obj("s", "ms", s=INT, ms=INT), x=["payload.ms", "payload.s * 1000"])
    assert reading(sent, shape(obj("s", s=INT), x="1000 * payload.s")).verdict == "compatible"
    witness = reading(sent, shape(obj("s", s=INT), x="payload.s")).only("INTENT_CHANGED")["witness"]
    assert witness["ms"] == witness["s"] * 1000 != 0


def test_where_only_the_writer_declares_a_fact_the_reader_must_name_each_field_that_it_uses():
    without_qty = obj("lines", lines={"type": "array", "items": obj(sku=TEXT)})
    new = obj("lines", lines={"type": "array", "items": obj(sku=TEXT, qty=INT)})
    needs_qty = Result(without_qty, shape(new, x="payload.lines.map(l, has(l.qty) ? l.qty : 1)"))
    assert needs_qty.found() == [("INTENT_CHANGED", "/lines/0/qty")]
    assert Result(without_qty, shape(new, x="payload.lines")).found() == [("INTENT_CHANGED", "/lines/0/qty")]
    assert Result(without_qty, shape(new, x="size(payload.lines)")).verdict == "compatible"


def test_a_fact_that_no_workers_ever_declared_is_not_missed():
    contract = job(shape(SCHEMA, x="payload.n"), SCHEMA)
    assert Result(contract, contract).verdict == "compatible"


def test_each_example_is_held_to_the_intent_that_it_states():
    examples = [{"payload": {"n": 5}, "intent": {"x": 5.0}}, {"payload": {"n": 5}, "intent": {"x": 500}}]
    result = Result([], job(shape(obj("n", n=INT), x="payload.n"), examples=examples))
    assert result.pairs["next>next"]["examples"] == [
        {"outcome": "preserves-intent", "intended": {"x": 5.0}, "read": {"x": 5}},
        {"outcome": "changes-intent", "intended": {"x": 500}, "read": {"x": 5}},
    ]


def test_intent_follows_an_avro_alias_and_sees_an_avro_default():
    sent = avro(cents="long", intent={"amount": "payload.cents", "currency": "'USD'"})
    for currency, verdict in ("USD", "compatible"), ("EUR", "incompatible"):
        fields = (
            {"name": "minor", "type": "long", "aliases": ["cents"]},
            {"name": "currency", "type": "string", "default": currency},
        )
        read = avro(*fields, intent={"amount": "payload.minor", "currency": "payload.currency"})
        assert Result(job(sent), job(None, read)).verdict == verdict


def test_intent_sees_an_enum_symbol_fall_back_to_the_default():
    def plan(*symbols):
        return avro(
            plan={"type": "enum", "name": "Plan", "symbols": list(symbols), "default": "FREE"},
            intent={"plan": "payload.plan"},
        )

    assert Result(plan("FREE"), plan("FREE", "PRO")).outcomes() == ("preserves-intent", "changes-intent")


def test_a_field_may_be_added_to_records_that_an_intent_runs_over():
    def lines(*more):
        line = {"type": "record", "name": "Line", "fields": [{"name": "qty", "type": "int"}, *more]}
        return avro(lines={"type": "array", "items": line}, intent={"x": "payload.lines.map(l, l.qty)"})

    assert Result(lines(), lines({"name": "note", "type": "string", "default": ""})).verdict == "compatible"


def test_the_same_expression_does_not_excuse_a_changed_unit():
    millis, micros = (
        avro(at={"type": "long", "logicalType": f"timestamp-{unit}"}, intent={"at": "payload.at"})
        for unit in ("millis", "micros")
    )
    assert Result(millis, micros).outcomes() == ("changes-intent", "changes-intent")


def test_intent_follows_a_protobuf_number_and_sees_zero_for_what_is_left_off_the_wire():
    sent = proto("int64 cents = 1;", amount="payload.cents", tip="0")
    read = proto("int64 minor = 1; int64 tip = 2;", amount="payload.minor", tip="payload.tip")
    assert Result(job(sent), job(None, read)).outcomes()[0] == "preserves-intent"
    optional = proto("optional int64 cents = 1;", amount="payload.cents", tip="0")
    assert Result(job(sent), job(None, optional)).only("PAYLOAD_REJECTED")["witness"] == {}


def test_a_conversion_is_harmless_where_it_keeps_every_value():
    assert (
        outcome("payload.n", "double(payload.n)", obj("n", n=INT | {"minimum": 0, "maximum": 9999}))
        == "preserves-intent"
    )
    assert outcome("payload.n", "double(payload.n)") == "changes-intent"
    assert outcome("payload.n", "int(payload.n)") == "preserves-intent"


def test_a_time_can_be_declared_where_the_schema_promises_one():
    schema = obj("at", at=TEXT | {"format": "date-time"})
    assert Result(schema, shape(schema, at="timestamp(payload.at)")).verdict == "compatible"
    assert (
        Result(obj("at", at=TEXT), shape(obj("at", at=TEXT), at="timestamp(payload.at)")).outcomes()[0]
        == "rejected"
    )


def test_a_macro_over_a_map_is_judged_by_its_entries():
    counts = obj("m", m={"type": "object", "additionalProperties": obj("a", a=INT, b=INT)})
    assert (
        outcome("payload.m.all(k, payload.m[k].a > 0)", "payload.m.all(k, payload.m[k].a >= 1)", counts)
        == "preserves-intent"
    )
    assert (
        outcome("payload.m.all(k, payload.m[k].a > 0)", "payload.m.all(k, payload.m[k].b > 0)", counts)
        == "rejected"
    )


def test_a_declared_fact_does_not_survive_a_lossy_promotion():
    exact, rounded = (avro(id=kind, intent={"id": "payload.id"}) for kind in ("long", "double"))
    assert reading(exact, rounded).only("INTENT_CHANGED")["witness"] == {"id": 2**53 + 1}
