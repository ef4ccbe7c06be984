"""Identity, the matrix, acknowledgements, and what holds for the whole catalogue."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from jobcompat.checks.catalogue import catalogue
from scenarios import INT, TEXT, Result, avro, job, obj, shape

USER = obj("id", id=INT)
BASE = job(USER, id="a")
HARD = obj("code", code=TEXT | {"format": "ticket-number"})


def reading(*keys):
    parameter = {"name": "p", "uses": {"properties": {key: {} for key in keys}, "required": list(keys)}}
    return job({"format": "call", "schema": {"parameters": [parameter], "traced": True}})


def relaying(*keys):
    parameter = {"name": "p", "uses": {"x-handed-on": True, "x-relayed": [{"path": [], "to": "a"}]}}
    call = {"args": [obj(*keys, **dict.fromkeys(keys, INT))]}
    return job({"format": "call", "schema": {"parameters": [parameter], "calls": [call], "traced": True}})


# For each code, a change that gives it and a near miss that does not.
CASES = {
    "LEGACY_JOBS_DISABLED": (
        BASE,
        *({"legacy": {"usesFunctionTarget": True, "legacyJobsEnabled": on}} for on in (False, True)),
    ),
    "LEGACY_ALIAS_CONFLICT": (
        BASE,
        *({"legacy": {"legacyKeys": ["profile"], "newKeys": [key]}} for key in ("service", "jobs")),
    ),
    "LEGACY_ALIAS_DEPRECATED": (BASE, {"legacy": {"legacyKeys": ["job"]}}, {"legacy": {"newKeys": ["jobs"]}}),
    "PINNED_JOB_ID_CHANGED": (BASE, {"id": "b"}, {"name": "other"}),
    "DEFAULT_DERIVED_JOB_ID_RENAME": (job(USER), {"name": "other"}, {"name": "other", "id": "job"}),
    "IMPLICIT_TO_EXPLICIT_BINDING": (BASE, {"binding": "default"}, {"binding": "implicit"}),
    "TASK_ID_CHANGED": (BASE, {"taskId": "b"}, {"id": "b"}),
    "TASK_VERSION_CHANGED": (BASE, {"taskVersion": 2}, {"taskVersion": 1}),
    "TASK_INPUT_SCHEMA_CHANGED": (
        BASE,
        {"input": {"schema": obj(id=INT)}},
        {"reads": [{"schema": obj(id=INT)}]},
    ),
    "TASK_OUTPUT_SCHEMA_CHANGED": (
        BASE | {"output": shape(INT)},
        {"output": shape(TEXT)},
        {"output": {"schema": INT}},
    ),
    "PUBLIC_CLIENT_FINGERPRINT_CHANGED": (BASE, {"clientFingerprint": "x"}, {"clientFingerprint": None}),
    "DEDUPE_SCOPE_CHANGED": (BASE, {"dedupeScope": "tenant"}, {"dedupeScope": None}),
    "SCHEDULE_TARGET_CHANGED": (
        BASE | {"scheduleIds": ["x", "y"]},
        {"scheduleIds": ["x"]},
        {"scheduleIds": ["y", "x"]},
    ),
    "HISTORICAL_RUNS_PINNED": (BASE | {"hasHistoricalRuns": True}, {"id": "b"}, {"name": "other"}),
    "QUEUE_CHANGED": (BASE | {"queue": "low"}, {"queue": "high"}, {}),
    "JOB_ADDED": (BASE, job(TEXT, id="b") | {"name": "b"}, {"id": "b"}),
    "JOB_REMOVED": (BASE, job(TEXT, id="b") | {"name": "b"}, {"id": "b", "name": "b"}),
    "PAYLOAD_REJECTED": (BASE, job(obj("id", id=TEXT)), job(obj("id", id=INT, note=TEXT))),
    "INTENT_CHANGED": (
        job(shape(USER, x="payload.id")),
        *(job(shape(USER, x=f"payload.id * {n}")) for n in (2, 1)),
    ),
    "FIELD_REMOVED": (job(obj(a=INT, b=INT)), job(obj(a=INT)), job(obj(a=INT), obj(a=INT, b=INT))),
    "READER_DROPPED": (job(USER, USER, TEXT), job(USER, USER), job(USER, TEXT, USER)),
    "UNPROVEN": (job(obj("code", code=TEXT)), job(HARD), job(HARD, obj("code", code=TEXT))),
    "FIELD_IGNORED": (BASE, job(obj("id", id=INT, note=TEXT)), job(USER, obj("id", id=INT, note=TEXT))),
    "KEYS_READ_CHANGED": (reading("a"), reading("a", "b"), reading("a") | {"queue": "other"}),
    "RELAYED_KEYS_CHANGED": (relaying("a"), relaying("a", "b"), relaying("b")),
    "UNKNOWN_KEYWORD": (
        BASE,
        job(USER | {"mexProperties": 3}),
        job(USER | {"x-owner": "a", "markdownDescription": ""}),
    ),
    "LOSSY_PROMOTION": (
        job(avro(n="int")),
        *(job(avro(n="int"), avro(n=kind)) for kind in ("float", "double")),
    ),
}


def test_every_code_has_a_case_but_those_of_deployments():
    assert [code for code in catalogue() if code not in CASES] == [
        "NO_WORKER_READY",
        "DEPLOY_FIRST",
        "GENERATION_STILL_NEEDED",
    ]


@pytest.mark.parametrize("code", CASES)
def test_a_code_is_given_for_its_break_and_not_for_a_near_miss(code):
    before, breaking, near_miss = CASES[code]
    findings = [f for f in Result(before, before | breaking).findings if f["code"] == code]
    assert findings
    assert all(f["message"] and (f["help"] or f["severity"] == "info") for f in findings)
    assert code not in [f["code"] for f in Result(before, before | near_miss).findings]
    assert Result(before, before).findings == []


@pytest.mark.parametrize("code", CASES)
def test_acknowledging_every_key_passes_and_keeps_the_findings(code):
    before, breaking, _ = CASES[code]
    findings = Result(before, before | breaking).findings
    result = Result(
        before, before | breaking, acknowledge=[{"key": f["key"], "reason": "drained"} for f in findings]
    )
    assert result.verdict == "compatible"
    assert [f["acknowledged"]["reason"] for f in result.findings] == ["drained"] * len(findings)


def test_a_key_covers_no_other_break():
    def change(new, id="a", field="kind"):
        return Result(*(job(obj(**{field: {"enum": kinds}}), id=id) for kinds in (["x"], new))).only(
            "PAYLOAD_REJECTED"
        )["key"]

    key = change(["x", "y"])
    assert key == change(["y", "x"])
    assert (
        len(
            {
                key,
                change(["x", "z"]),
                change(["x", "y", "z"]),
                change(["x", "y"], id="b"),
                change(["x", "y"], field="b"),
            }
        )
        == 5
    )


def test_a_key_outlasts_changes_elsewhere():
    def key(**others):
        return Result(obj(n=INT, **others), obj("n", n=INT, **others)).only("PAYLOAD_REJECTED")["key"]

    assert key() == key(note=TEXT)


def test_a_report_is_the_same_in_every_process():
    old = obj(
        a={"enum": list("abcdef")}, b={"oneOf": [obj(x=TEXT), obj(y=INT)]}, c={"not": {"enum": list("xyz")}}
    )
    new = obj(
        "d",
        a={"enum": list("abgh")},
        b=obj(z=INT),
        c={"type": ["string", "null"], "not": {"enum": list("uvw")}},
    )
    script = f"import jobcompat; print(jobcompat.compare({job(old)}, {job(new)}))"
    runs = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": s})
        for s in "123"
    )
    assert len(set(runs)) == 1


def test_the_matrix_counts_the_pairs_of_each_phase():
    (report,) = Result(USER, obj("id", "org", id=INT, org=TEXT)).report["jobs"]
    counts = [(phase["phase"], phase["incompatible"], phase["reachable"]) for phase in report["phases"]]
    assert counts == [
        ("before", 0, 1),
        ("mixed", 1, 4),
        ("delayed", 1, 2),
        ("rollback", 0, 2),
        ("replay", 1, 2),
    ]


def test_workers_first_excuses_only_new_payloads_on_old_workers():
    narrow, wide = obj("n", n={"enum": [1]}), obj("n", n={"enum": [1, 2]})
    assert Result(narrow, wide, rollout="workers-first").found("warning") == [("PAYLOAD_REJECTED", "/n")]
    assert Result(wide, narrow, rollout="workers-first").verdict == "incompatible"
    assert Result(job(narrow), job(wide, narrow), rollout="workers-first").verdict == "incompatible"


def test_an_assumed_input_only_warns_on_older_workers():
    narrow, wide = ({"schema": obj("n", n={"enum": kinds}), "assumed": True} for kinds in ([1], [1, 2]))
    assert Result(narrow, wide).verdict == "compatible"
    assert Result(wide, narrow).verdict == "incompatible"


def test_pinned_workers_meet_only_their_own_task_version():
    result = Result(job(USER, routing="pinned"), job(TEXT, taskVersion=2))
    assert list(result.pairs) == ["previous>previous", "previous>next", "next>next"]
    assert Result(job(USER, routing="pinned"), job(TEXT, routing="pinned")).outcomes() == (
        "rejected",
        "rejected",
    )


def test_jobs_are_not_paired_by_a_clue_that_fits_two():
    previous = [job(USER) | {"name": name} for name in ("a", "b")]
    codes = [f["code"] for f in Result(previous, [job(USER) | {"name": "c"}]).findings]
    assert codes == ["JOB_ADDED", "NO_WORKER_READY", "JOB_REMOVED", "JOB_REMOVED"]


def test_a_job_that_is_no_longer_enqueued_cannot_be_seen_to_have_drained_offline():
    assert Result(job(USER), job(None, USER)).verdict == "compatible"
    assert Result(job(None, USER), []).found() == [("READER_DROPPED", None)]


def test_a_changed_payload_for_another_apps_workers_is_unproven_offline():
    assert Result(job(USER, workerApp="b"), job(TEXT, workerApp="b")).verdict == "unproven"


@pytest.mark.parametrize(
    ("result", "severity"),
    [(obj("url", url=TEXT, size=INT), "info"), (obj("url", "size", url=TEXT, size=INT), "error")],
)
def test_a_result_may_change_where_each_side_reads_the_others(result, severity):
    change = Result(job(USER, output=shape(obj("url", url=TEXT))), job(USER, output=shape(result)))
    assert change.only("TASK_OUTPUT_SCHEMA_CHANGED")["severity"] == severity


def test_a_result_field_named_producers_keeps_its_name():
    change = Result(*(job(USER, output=shape(obj("producers", producers=kind))) for kind in (INT, TEXT)))
    message = change.only("TASK_OUTPUT_SCHEMA_CHANGED")["message"]
    assert message.endswith("`producers` must be an integer, but workers may send a string.")


def test_an_error_about_pairs_must_say_what_becomes_of_the_pair():
    with pytest.raises(ValueError, match="outcome"):
        replace(catalogue()["PAYLOAD_REJECTED"], outcome=None)


def test_a_new_file_among_the_rules_is_all_that_a_finding_takes(tmp_path):
    (tmp_path / "names.py").write_text("""
from jobcompat.checks.rule import Rule, changed_key
NAME_CHANGED = Rule("NAME_CHANGED", "error", rank=1, when="when", why="why", help="help")
def in_change(old, new):
    return changed_key(NAME_CHANGED, "name", old.name, new.name)
""")
    script = f"""
from jobcompat import compare
from jobcompat.checks import rules
rules.__path__.append({str(tmp_path)!r})
print(compare({BASE}, {BASE | {"name": "other"}})["jobs"][0]["findings"][0]["code"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "NAME_CHANGED\n"
