"""Plans and single payloads, over HTTP."""

import re

import jobcompat
from api.scenario import App, checked, example, job, kinds, waive

START, WANTED = example("charge/0-start"), example("charge/shortcut")


def validate(app, id, payload, status=200, **more):
    return app.call("POST", f"jobs/{id}/validate", status, {"payload": payload, **more})


def test_the_offline_plan_is_the_one_that_python_gives(server):
    plan = checked(server.http.post("/v1/plan", json={"previous": [START], "next": [WANTED]}), 200)
    assert (plan, len(plan["releases"])) == (jobcompat.plan(START, WANTED), 3)


def test_a_refusal_names_the_route_that_plans_the_same_body(server, app_name):
    app = App(server.http, f"{app_name}/eu")
    app.release("r1", [START, job()])
    for path, body, jobs in (
        ("releases", {"release": "r2", "jobs": [WANTED, job()]}, 2),
        ("jobs/charge/versions", WANTED, 1),
    ):
        route = re.search(r"`POST (\S+)`", app.call("POST", path, 409, body)["detail"])[1]
        plan = checked(server.http.post(route, json=body), 200)
        assert [len(release["contracts"]) for release in plan["releases"]] == [jobs] * 3
    assert app.latest() == {"charge": 1, "mail": 1}


def test_a_refusal_that_no_order_avoids_names_no_plan(app):
    app.register(kinds("a"))
    for contract in (kinds("a") | {"dedupeScope": "user"}, kinds("a") | {"reads": [kinds("b")["input"]]}):
        assert "/plan" not in app.register(contract, 409)["detail"]


def test_a_payload_is_refused_for_as_long_as_workers_that_reject_it_count(app):
    app.register(kinds("a"))
    app.register(kinds("a") | {"reads": [kinds("a", "b")["input"]]})
    assert validate(app, "sync", {"kind": "a"}) == {"valid": True, "objections": []}
    refused = validate(app, "sync", {"kind": "b"}, 409)
    assert [objection["version"] for objection in refused["objections"]] == ["1"]
    assert refused["detail"].startswith("The workers of version 1 reject it: ")
    assert list(app.get("jobs/sync/workers")["workers"]) == ["1", "2"]
    app.retire("sync", workers=[1])
    validate(app, "sync", {"kind": "b"})
    validate(app, "sync", None, 409)
    validate(app, "nobody", {}, 404)


def test_a_producer_can_name_its_generation(app):
    first, second = (kinds(n) | {"routing": "pinned", "taskVersion": n} for n in "ab")
    app.register(first)
    app.register(second, 201, waive(app.register(second, 409)))
    validate(app, "sync", {"kind": "a"}, 409)
    validate(app, "sync", {"kind": "a"}, contract=first)
    assert validate(app, "sync", {}, 422, contract=job())["place"] == ["contract"]
    broken = first | {"input": {"schema": {"type": "text"}}}
    assert validate(app, "sync", {}, 422, contract=broken)["place"][:2] == ["contract", "input"]


def test_running_workers_that_do_not_know_the_job_object_to_every_payload(app):
    app.release("r1", [job()])
    app.deploy_by_role("r1")
    app.release("r2", [job(), kinds("a")])
    answer = app.call("POST", "jobs/sync/validate", 409, {"payload": {"kind": "a"}})
    assert [objection["version"] for objection in answer["objections"]] == ["production/default"]
    app.deploy("r2")
    assert app.call("POST", "jobs/sync/validate", 200, {"payload": {"kind": "a"}})["valid"]


def test_a_refusal_in_one_environment_offers_to_retire_only_there(app):
    app.release("r1", [job()])
    app.deploy_by_role("r1")
    app.release("r2", [job(), kinds("a")])
    app.deploy("r2", environment="staging")
    app.release("r3", [job(), {"name": "sync", "reads": [kinds("a")["input"]]}])
    app.deploy("r3", environment="staging")
    answer = app.get("can-i-deploy", 409, environment="staging", release="r1")
    assert "--environment staging --payloads 1 " in answer["detail"]
