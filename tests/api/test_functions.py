"""Workers that run any function which they can import: the registry and the offline check agree."""

import pytest

from api.scenario import codes, findings
from jobcompat.checks import offline
from jobcompat.checks.report import app_of
from jobcompat.client import Client
from jobcompat.contracts.parser import parse_contracts


def function(*names):
    return {"parameters": [{"name": name} for name in names], "accepts": ["rq:pickle"], "traced": True}


def job(id, *names):
    schema = function(*names) | {"calls": [{"args": len(names)}], "serializers": ["rq:pickle"]}
    return {"name": id, "queue": "default", "input": {"format": "call", "schema": schema}}


def release(*jobs, **functions):
    return [job("mail", "to"), *jobs, {"name": "*", "functions": {"other": function()} | functions}]


SENT, IDLE = release(job("sweep", "shop")), release(sweep=function("shop"))
CUP = {"x-stand-in": "shop.Cup(size)"}
WIDER = release(sweep=function("shop", "day"))


@pytest.mark.parametrize(
    ("old", "new", "errors"),
    [
        (SENT, IDLE, set()),
        (IDLE, SENT, set()),
        (IDLE, release(), set()),
        (IDLE, [job("mail", "to")], set()),
        ([job("mail", "to")], IDLE, set()),
        (SENT, WIDER, {"PAYLOAD_REJECTED"}),
        (WIDER, SENT, {"PAYLOAD_REJECTED"}),
        (SENT, release(), {"JOB_REMOVED"}),
        (release(), SENT, {"NO_WORKER_READY"}),
    ],
)
@pytest.mark.parametrize("is_recorded", [False, True])
def test_one_verdict(app, old, new, errors, is_recorded):
    report = offline.compare(parse_contracts(old), parse_contracts(new))
    found = [finding for each in report.jobs for finding in each.findings]
    assert {finding.code for finding in found if finding.blocks} == errors
    app.release("r1", old)
    if is_recorded:
        app.deploy("r1")
    answer = app.release("r2", new, 409 if errors else 201)
    assert codes(answer) == errors
    assert "*" not in {each["id"] for each in answer["report"]["jobs"]} | {each.id for each in report.jobs}
    if not errors:
        assert {each.severity for each in found} | {each["severity"] for each in findings(answer)} <= {"info"}
        for label in ("r2", "r1"):
            app.deploy(label, state="started")
            app.deploy(label)


def test_a_function_that_was_a_job_is_held_until_its_jobs_have_drained(app):
    app.release("r1", SENT)
    app.release("r2", IDLE)
    assert not app.release(None, IDLE, 200, dryRun=True)["stored"]
    assert codes(app.release("r3", release(), 409)) == {"JOB_REMOVED"}
    assert codes(app.release("r3", WIDER, 409)) == {"PAYLOAD_REJECTED"}
    assert app.latest() == {"mail": 1, "sweep": 2}
    app.retire("sweep", payloads=[1])
    app.release("r3", release())


def test_producers_may_go_first_where_the_workers_have_the_function(app):
    app.release("r0", release())
    app.release("r1", IDLE)
    app.deploy("r1")
    app.release("r2", SENT)
    app.deploy("r2", state="started", role="producer")
    assert codes(app.deploy("r0", 409, state="started", role="worker")) == {"JOB_REMOVED"}


def test_a_rollback_onto_another_signature_is_refused(app):
    app.release("r0", WIDER)
    app.release("r1", IDLE)
    app.deploy("r1")
    app.release("r2", SENT)
    app.deploy("r2")
    assert codes(app.deploy("r0", 409, state="started")) == {"PAYLOAD_REJECTED"}


def test_functions_are_checked_and_stand_alone(app):
    assert "functions" in app.release("r1", [job("mail") | {"functions": {"a": function()}}], 422)["detail"]
    assert "functions" in app.release("r1", release(broken={"parameters": 1}), 422)["detail"]


def with_a_cup(contracts, has_it=True):
    *jobs, index = contracts
    return [*jobs, index | {"classes": {"shop.Cup": CUP} if has_it else {}}]


def test_a_class_comes_before_its_first_call_and_outlasts_its_last(app):
    sweep = job("sweep", "shop")
    sweep["input"]["schema"]["calls"] = [{"args": [CUP]}]
    sent = with_a_cup(release(sweep))
    app.release("r1", with_a_cup(IDLE, has_it=False))
    app.deploy("r1")
    assert codes(app.release("r2", sent, 409)) == {"UNPROVEN"}
    for label, contracts in {"r2": with_a_cup(IDLE), "r3": sent, "r4": with_a_cup(IDLE)}.items():
        app.release(label, contracts)
        app.deploy(label)
    assert codes(app.deploy("r1", 409, state="started")) == {"UNPROVEN"}
    assert codes(app.release("r5", with_a_cup(IDLE, has_it=False), 409)) == {"UNPROVEN"}


def test_the_client_registers_and_plans_a_release_with_functions(server, app_name):
    with Client(server.url, app_name) as client:
        assert client.register(IDLE, "r1").versions == {"mail": 1}
        assert len(client.plan(SENT).releases) == 1
        assert len(client.plan(release(job("sweep", "shop", "day"))).releases) > 1


def test_the_functions_are_not_taken_for_another_app(app):
    app.release("r1", WIDER)
    app.deploy("r1")
    (report,) = [job for job in app.release("r2", SENT, 409)["report"]["jobs"] if job["id"] == "sweep"]
    assert {app_of(pair["reader"]) for pair in report["pairs"]} == {None}
    assert len(report["pairs"]) == 2


def test_a_check_asks_for_the_versions_of_the_functions_that_run_or_may(app):
    """Those between are not loaded."""
    for number in range(1, 6):
        app.release(f"r{number}", release(sweep=function("shop"), **{f"f{number}": function()}))
        app.deploy(f"r{number}")
    app.release("r6", WIDER)
    app.release("r7", IDLE)
    assert codes(app.release("r8", SENT, 409)) == {"PAYLOAD_REJECTED"}
    app.retire("*", workers=[6])
    app.release("r8", SENT)
    app.deploy("r8")
    assert codes(app.deploy("r6", 409, state="started")) == {"PAYLOAD_REJECTED"}
    app.deploy("r3", state="started")


def test_a_call_cannot_bring_a_class_that_running_workers_lack(app):
    sweep = job("sweep", "shop")
    app.release("r1", with_a_cup(release(sweep), has_it=False))
    app.deploy("r1")
    app.release("r2", with_a_cup(release(sweep)))
    sweep["input"]["schema"]["calls"] = [{"args": [CUP]}]
    assert codes(app.release("r3", with_a_cup(release(sweep)), 409)) == {"UNPROVEN"}
    app.deploy("r2")
    app.release("r3", with_a_cup(release(sweep)))


def test_classes_need_no_functions_beside_them(app):
    def sweeping(calls, classes):
        sweep = job("sweep", "shop")
        sweep["input"]["schema"]["calls"] = [{"args": [each]} for each in calls]
        return [sweep, {"name": "*", "classes": classes}]

    assert app.release("r1", sweeping([{}], {}))["versions"] == {"sweep": 1}
    app.deploy("r1")
    assert codes(app.release("r2", sweeping([{}, CUP], {"shop.Cup": CUP}), 409)) == {"UNPROVEN"}
    for label, calls in {"r2": [{}], "r3": [{}, CUP], "r4": [{}]}.items():
        app.release(label, sweeping(calls, {"shop.Cup": CUP}))
        app.deploy(label)
    assert codes(app.release("r5", sweeping([{}], {}), 409)) == {"UNPROVEN"}
