"""Arguments, bound as Python binds them."""

import pytest

from jobcompat import InvalidInput
from jobcompat.checks import offline
from jobcompat.contracts.parser import parse_contracts
from scenarios import INT, TEXT, Result, job, obj

OPTIONAL = {"default": None}
ARGS, KWARGS = {"name": "args", "kind": "var-positional"}, {"name": "kwargs", "kind": "var-keyword"}


def task(*calls, more=(), intent=None, assumed=False, **parameters):
    """Each call is a count of positional arguments, then the names of the others."""
    listed = [*({"name": name, **rest} for name, rest in parameters.items()), *more]
    made = [call if isinstance(call, dict) else {"args": call[0], "kwargs": list(call[1:])} for call in calls]
    schema = {"parameters": listed, "calls": made, "otherCalls": assumed}
    return {"format": "call", "schema": schema, "assumed": assumed or not calls, "intent": intent or {}}


@pytest.mark.parametrize(
    ("old", "new", "outcomes"),
    [
        (task([1], a={}), task([1], a={}, b=OPTIONAL), ("accepted", "accepted")),
        (task([1], a={}), task([1, "b"], a={}, b=OPTIONAL), ("accepted", "rejected")),
        (task([1], a={}), task([2], a={}, b={}), ("rejected", "rejected")),
        (task([1], a={}), task([1], b={}), ("accepted", "accepted")),
        (task([0, "a"], a={}), task([0, "b"], b={}), ("rejected", "rejected")),
        (task([1], a={}), task([0, "a"], a={"kind": "keyword-only"}), ("rejected", "accepted")),
        (task([2], a={}, b={}), task([2], b={}, a={}), ("changes-intent", "changes-intent")),
        (task([0, "a", "b"], a={}, b={}), task([0, "a", "b"], b={}, a={}), ("accepted", "accepted")),
        (task([1, "b"], a={}, b={}), task([0, "a", "b"], b={}, a={}), ("rejected", "accepted")),
        (
            task([1], a={}, b={"default": 1}),
            task([1], a={}, b={"default": 2}),
            ("changes-intent", "changes-intent"),
        ),
        (
            task([1], a={}, b={"default": 1}),
            task([1], a={}, c={"default": 2}),
            ("changes-intent", "changes-intent"),
        ),
        (task([2], a={}, b={"default": 1}), task([2], a={}, b={"default": 2}), ("accepted", "accepted")),
        (task([1], a={}, more=[KWARGS]), task([1, "b"], a={}, b=OPTIONAL), ("accepted", "accepted")),
        (task([1], a={}, more=[ARGS]), task([2], a={}, b=OPTIONAL), ("accepted", "accepted")),
        (task([1, "b"], a={}, b={}), task([1], a={}, more=[KWARGS]), ("changes-intent", "rejected")),
        (task([2], a={}, b=OPTIONAL), task([1], a={}, more=[ARGS]), ("changes-intent", "accepted")),
        (
            task([0, "a"], a=OPTIONAL, more=[KWARGS]),
            task([0, "b"], b=OPTIONAL, more=[KWARGS]),
            ("changes-intent",) * 2,
        ),
    ],
)
def test_arguments_bind_as_in_python(old, new, outcomes):
    assert Result(old, new).outcomes() == outcomes


LIST = {"type": "array"}


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ({"type": INT}, {"type": TEXT}, "incompatible"),
        ({}, {"type": TEXT}, "compatible"),
        ({"type": LIST}, {"type": LIST | {"items": INT}}, "compatible"),
        ({"type": {"type": "object"}}, {"type": obj("n", n=INT)}, "compatible"),
        ({"type": obj(n={})}, {"type": obj(n=INT)}, "compatible"),
        ({"type": obj(n=INT)}, {"type": obj("n", n=INT)}, "incompatible"),
        ({"type": obj(n={"default": 1})}, {"type": obj(n=INT | {"default": 2})}, "incompatible"),
        ({"type": obj(n=INT, m=INT)}, {"type": obj(n=INT)}, "incompatible"),
    ],
)
def test_a_type_blocks_only_where_both_sides_have_one(old, new, verdict):
    assert Result(task([1], a=old), task([1], a=new)).verdict == verdict


def test_a_wider_type_passes_until_a_caller_may_use_it():
    narrow, wide = {"type": {"enum": ["a"]}}, {"type": {"enum": ["a", "b"]}}
    literal = {"args": [{"const": "a"}]}
    assert Result(task(literal, kind=narrow), task(literal, kind=wide)).verdict == "compatible"
    assert Result(task(literal, kind=narrow), task([1], kind=wide)).only("PAYLOAD_REJECTED")["witness"] == {
        "args": ["b"],
        "kwargs": {},
    }


def test_a_call_that_goes_against_its_annotation_still_counts():
    old = task({"args": [{"const": None}, {}]}, a={"type": INT}, b=OPTIONAL)
    assert Result(old, task([1], a={"type": INT})).outcomes()[0] == "rejected"


def test_a_call_that_its_own_function_refuses_is_found():
    assert Result([], task([1, "typo"], a={})).found() == [("PAYLOAD_REJECTED", "/kwargs/typo")]


def test_what_is_only_assumed_warns_on_old_workers_and_what_was_seen_blocks():
    old = task([1], a={})
    assert Result(old, task(a={}, b=OPTIONAL)).verdict == "compatible"
    assert Result(old, task([1], a={}, b=OPTIONAL, assumed=True)).verdict == "compatible"
    assert Result(old, task([1, "b"], a={}, b=OPTIONAL, assumed=True)).found() == [
        ("PAYLOAD_REJECTED", "/kwargs/b")
    ]
    assert Result(task(a={}), task(b={})).outcomes()[0] == "rejected"


def test_intent_sees_the_bound_arguments_however_they_were_passed():
    def charge(name, factor, **more):
        return task(
            [1], [0, name], **{name: {"type": INT}}, **more, intent={"cents": f"payload.{name} * {factor}"}
        )

    assert (
        Result(charge("amount", 1), charge("amount", 1, note=OPTIONAL)).outcomes()
        == ("preserves-intent",) * 2
    )
    assert Result(charge("amount", 1), charge("amount", 100)).outcomes() == ("changes-intent",) * 2


def test_a_fact_in_an_argument_that_old_workers_swallow_changes_intent():
    new = task([1, "dry"], a={}, dry={"default": False}, intent={"dry": "payload.dry"})
    assert Result(task([1], a={}, more=[KWARGS]), new).found() == [("INTENT_CHANGED", "/kwargs/dry")]


def test_an_example_may_leave_out_args_or_kwargs():
    examples = [{"payload": {"kwargs": {"n": 5}}, "intent": {"n": 5}}]
    result = Result([], job(task([1], n={}, intent={"n": "payload.n"}), examples=examples))
    assert result.pairs["next>next"]["examples"][0]["outcome"] == "preserves-intent"


def test_a_plan_has_one_signature_in_each_release():
    found = offline.plan(*(parse_contracts(job(side)) for side in (task([1], a={}), task([2], a={}, b={}))))
    reads = [release.contracts[0].get("reads") for release in found.releases]
    assert [each and [s["schema"]["parameters"] for s in each] for each in reads] == [
        [[{"name": "a"}, {"name": "b", "default": None}]]
    ] * 2 + [None]


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (
            task([2], a=OPTIONAL, b={}),
            "parameters: no function has these: non-default argument follows default",
        ),
        (task([1], a={"kind": "named"}), "parameters[0].kind: invalid enum value"),
        (task([1], a={"type": "int"}), "parameters[0].type: a type is a JSON Schema"),
    ],
)
def test_a_signature_that_python_would_refuse_is_refused(shape, message):
    with pytest.raises(InvalidInput) as raised:
        Result([], shape)
    assert message in str(raised.value)


def test_the_witness_for_swapped_arguments_has_values_that_differ():
    result = Result(task([2], a={"type": INT}, b={"type": INT}), task([2], b={"type": INT}, a={"type": INT}))
    assert result.pairs["previous>next"]["witness"]["args"] == [0, 1]


def test_a_refusal_speaks_of_parameters_and_not_of_shapes():
    missing, surplus = (
        f for f in Result(task([1], a={}), task([2], a={}, b={})).findings if f["severity"] == "error"
    )
    assert missing["message"].endswith("`b` is a required parameter, but producers do not pass it.")
    assert ("give new ones a default" in missing["help"], "one release later" in surplus["help"]) == (
        True,
        True,
    )
