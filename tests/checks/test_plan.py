"""Plans: the fewest releases, what to wait for between them, and an honest word where there is none."""

from itertools import pairwise

import pytest

from jobcompat.checks import offline
from jobcompat.contracts.parser import parse_contracts
from scenarios import INT, TEXT, Result, avro, job, obj, proto, shape

USER = obj("id", id=INT)
V1 = shape(obj("v", "cents", v={"const": 1}, cents=INT), amount="payload.cents")
V2 = shape(obj("v", "total", v={"const": 2}, total=obj("minor", minor=INT)), amount="payload.total.minor")
NULLABLE = {"type": ["null", "string"], "default": None}
W, P = ["workers"], ["payloads"]


def plan(today, wanted, rollout="mixed"):
    sides = (side if isinstance(side, list) or "name" in side else job(side) for side in (today, wanted))
    return offline.plan(*map(parse_contracts, sides), rollout)


def waits(found):
    return [[wait.role for wait in release.wait_for] for release in found.releases]


@pytest.mark.parametrize(
    ("today", "wanted", "expected"),
    [
        (USER, USER, []),
        (USER, obj("id", id=INT, note=TEXT), [[]]),
        (V1, V2, [[], W, P]),
        (job(V1, V2, V1), V2, [[], P]),
        (job(V2, V2, V1), V2, [P]),
        (USER, obj("id", "org", id=INT, org=TEXT), [[], P]),
        ({"enum": [1]}, {"enum": [1, 2]}, [[], W]),
        ({"enum": [1, 2]}, {"enum": [1]}, [[], P]),
        (obj(id=INT, note=TEXT), obj(id=INT), [[], P]),
        (obj(email=TEXT), obj(address=TEXT), [[], W, P]),
        (obj("to", to=obj(email=TEXT)), obj("to", to=obj(address=TEXT)), [[], W, P]),
        (obj(tries=INT | {"default": 3}), obj(tries=INT | {"default": 5}), [[], P, W]),
        (USER, avro(id="long"), [[], W, P]),
        (avro(n="int"), avro(n="long"), [[], W]),
        (avro({"name": "a"} | NULLABLE), avro({"name": "b"} | NULLABLE), [[], W, P]),
        (proto("int32 a = 1; string b = 2;"), proto("int32 a = 1; reserved 2; bool c = 3;"), [[], W, P]),
    ],
)
def test_a_plan_is_as_short_as_can_be_and_each_release_passes(today, wanted, expected):
    found = plan(today, wanted)
    assert (found.found, waits(found)) == (True, expected)
    start, end = ([side if "name" in side else job(side)] for side in (today, wanted))
    stages = [start, *(list(release.contracts) for release in found.releases)]
    assert parse_contracts(stages[-1]) == parse_contracts(end)
    for (before, after), waited in zip(pairwise(stages), expected, strict=True):
        excused = {"READER_DROPPED"} if "payloads" in waited else set()
        assert {code for code, _ in Result(before, after).found()} <= excused


def test_workers_first_saves_the_release_that_only_reads():
    assert waits(plan(V1, V2, "workers-first")) == [[], P]


def test_the_releases_say_what_changes():
    assert [release.actions[0].does for release in plan(V1, V2).releases] == [
        "Workers also read the new schema, which has `total`. Producers send what they did.",
        "Producers start to send `total`. Producers stop sending `cents`. "
        "Producers send other values in `v`.",
        "Workers stop reading the old schema, which has `cents`. Producers send what they did.",
    ]


@pytest.mark.parametrize(
    ("today", "wanted", "expected"),
    [
        (
            obj("to", to=obj(email=TEXT)),
            obj("to", to=obj(address=TEXT)),
            [
                "add-optional to.address, send-as-before",
                "start-passing to.address, stop-passing to.email",
                "drop to.email, send-as-before",
            ],
        ),
        (USER, obj("id", "org", id=INT, org=TEXT), ["start-passing org", "add-required org, send-as-before"]),
        (avro(n="int"), avro(n="long"), ["change-type n, send-as-before", "pass-other-values n"]),
        (
            proto("int32 a = 1; string b = 2;"),
            proto("int32 a = 1; reserved 2;"),
            ["stop-passing b", "drop b, send-as-before"],
        ),
    ],
)
def test_each_step_names_its_fields(today, wanted, expected):
    actions = [release.actions[0] for release in plan(today, wanted).releases]
    assert [", ".join(" ".join([s.kind, *s.names]) for s in each.steps) for each in actions] == expected


def enqueued(found):
    return [{c.get("id", c["name"]): "input" in c for c in release.contracts} for release in found.releases]


def test_a_job_is_known_before_it_is_enqueued_and_until_it_has_drained():
    assert enqueued(plan([], USER)) == [{"job": False}, {"job": True}]
    assert enqueued(plan(USER, [])) == [{"job": False}, {}]
    renamed = plan(job(USER, id="a"), job(USER, id="b"))
    assert enqueued(renamed) == [{"a": True, "b": False}, {"a": False, "b": True}, {"b": True}]
    assert waits(renamed) == [[], W, P]


def test_jobs_move_side_by_side_and_the_others_stay():
    def app(charge, other):
        return [
            job(charge) | {"name": "charge"},
            job(other) | {"name": "other"},
            job(TEXT) | {"name": "still"},
        ]

    found = plan(app(V1, USER), app(V2, obj("id", id=INT, note=TEXT)))
    assert [[action.job for action in release.actions] for release in found.releases] == [
        ["charge", "other"],
        ["charge"],
        ["charge"],
    ]
    assert {len(release.contracts) for release in found.releases} == {3}


def test_a_break_that_no_order_avoids_is_left_to_a_person():
    (release,) = plan(job(USER, dedupeScope="tenant"), job(USER, dedupeScope="user")).releases
    assert [finding.code for finding in release.acknowledge] == ["DEDUPE_SCOPE_CHANGED"]


def test_the_same_shape_with_a_new_meaning_has_no_plan():
    found = plan(shape(USER, millis="payload.id * 1000"), shape(USER, millis="payload.id"))
    (dead_end,) = found.dead_ends
    assert (found.found, found.releases) == (False, ())
    assert {finding.code for finding in dead_end.findings} == {"INTENT_CHANGED"}
    assert all(way in " ".join(dead_end.proposals) for way in ("version field", "new field", "new task id"))


def test_a_contract_that_cannot_read_itself_has_no_plan():
    for today in ([], USER):
        assert "errors of its own" in plan(today, job(V1, V2)).dead_ends[0].why
