"""Which versions count, and what can-i-deploy makes of them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from api.scenario import blocking, codes, findings, held_by, job, kinds


def sync(sends, reads):
    """Each letter is a kind of payload."""
    shapes = {"input": kinds(*sends)["input"]} if sends else {}
    return {"name": "sync", **shapes, "reads": [kinds(*reads)["input"]]}


def generation(number):
    return job("flow", f"field{number}") | {"routing": "pinned", "taskVersion": number}


def ask(app, release, status=200, **more):
    named = {"release": release} if release else {}
    return app.get("can-i-deploy", status, **{"environment": "production", **named, **more})


@pytest.fixture
def widened(app):
    """r2 reads a kind that r1 does not. Nothing sends it yet, and nothing is recorded."""
    app.release("r1", [sync("a", "a")])
    app.release("r2", [sync("a", "ab")])
    return app


@pytest.fixture
def switched(widened):
    """r3 sends only the new kind. Production ran r1, and now runs r2."""
    widened.deploy("r1")
    widened.deploy("r2")
    widened.release("r3", [sync("b", "ab")])
    return widened


def test_workers_and_payloads_count_separately(switched):
    switched.deploy("r3")
    assert held_by(switched.release("r4", [sync("b", "b")], 409)) == {("1", "payloads"), ("2", "payloads")}


def test_every_unretired_version_counts_where_nothing_is_recorded(switched):
    ask(switched, "r3")
    assert held_by(ask(switched, "r3", 409, environment="staging")) == {("1", "workers")}
    switched.retire("sync", workers=[1], environment="staging")
    ask(switched, "r3", environment="staging")


def test_the_first_record_leaves_the_assumed_versions_in_the_default_pool(widened):
    widened.deploy("r2", pool="canary")
    assert held_by(widened.release("r3", [sync("b", "ab")], 409)) == {("1", "workers")}
    widened.deploy(None, state="stopped")
    widened.release("r3", [sync("b", "ab")])


def test_assumed_workers_serve_no_job(widened):
    assert codes(ask(widened, "r2", 409, role="producer")) == {"NO_WORKER_READY"}
    widened.deploy("r2", role="worker")
    ask(widened, "r2", role="producer")


def test_started_adds_and_finished_replaces(widened):
    widened.deploy("r1")
    widened.deploy("r2", state="started")
    assert held_by(widened.release("r3", [sync("b", "ab")], 409)) == {("1", "workers")}
    widened.deploy("r2")
    widened.release("r3", [sync("b", "ab")])


@pytest.mark.parametrize("elsewhere", [{"pool": "canary"}, {"role": "producer"}, {"environment": "staging"}])
def test_finished_replaces_only_its_own_pool_and_role(widened, elsewhere):
    widened.deploy("r1")
    widened.deploy("r2", **elsewhere)
    assert held_by(widened.release("r3", [sync("b", "ab")], 409)) == {("1", "workers")}


def test_a_failed_rollout_leaves_its_payloads_behind(switched):
    switched.deploy("r3", state="started")
    switched.deploy("r2")
    assert held_by(ask(switched, "r1", 409)) == {("3", "payloads")}


def test_a_new_job_waits_for_its_workers(app):
    app.release("r1", [job("mail")])
    app.deploy_by_role("r1")
    app.release("r2", [job("mail"), job("fax", "number")])
    for role in ("both", "producer"):
        assert codes(ask(app, "r2", 409, role=role)) == {"NO_WORKER_READY"}
    app.deploy("r2", role="worker", state="started")
    assert codes(ask(app, "r2", 409, role="producer")) == {"NO_WORKER_READY"}
    app.deploy("r2", role="worker")
    ask(app, "r2", role="producer")


def test_a_new_job_waits_for_the_workers_of_every_pool(app):
    app.release("r1", [job("mail")])
    app.deploy_by_role("r1")
    app.release("r2", [job("mail"), job("fax", "number")])
    app.deploy("r2", role="worker", pool="canary")
    assert codes(ask(app, "r2", 409, role="producer")) == {"NO_WORKER_READY"}


def test_workers_cannot_go_back_to_before_a_job_that_is_queued(app):
    app.release("r1", [job("mail")])
    app.deploy_by_role("r1")
    app.release("r2", [job("mail"), job("fax", "number")])
    app.deploy("r2")
    app.deploy("r1", role="producer")
    ask(app, "r1", 409, role="worker")
    app.retire("fax", payloads=[1])
    ask(app, "r1", role="worker")


def test_a_generation_stays_until_its_jobs_are_gone(app):
    app.release("r1", [generation(1)])
    app.deploy("r1")
    app.force("r2", [generation(2)])
    assert codes(ask(app, "r2", 409, role="worker")) == {"GENERATION_STILL_NEEDED"}
    app.deploy("r2", pool="green", state="started")
    app.deploy("r2", pool="green")
    ask(app, None, role="producer", state="stopped")
    app.deploy(None, role="producer", state="stopped")
    assert codes(ask(app, None, 409, state="stopped")) == {"GENERATION_STILL_NEEDED"}
    app.retire("flow", payloads=[1])
    ask(app, None, state="stopped")


def test_a_pool_that_is_leaving_a_generation_does_not_serve_it(app):
    app.release("r1", [generation(1)])
    app.deploy("r1")
    app.deploy("r1", role="worker", pool="spare")
    app.force("r2", [generation(2)])
    app.deploy("r2", role="worker", pool="spare", state="started")
    assert codes(ask(app, "r2", 409, role="worker")) == {"GENERATION_STILL_NEEDED"}
    assert codes(ask(app, "r2", 409, role="producer")) == {"NO_WORKER_READY"}


def test_payloads_count_until_they_are_retired(switched):
    switched.deploy("r3")
    switched.retire("sync", payloads=[1])
    assert held_by(switched.release("r4", [sync("b", "b")], 409)) == {("2", "payloads")}
    switched.retire("sync", payloads=[2])
    switched.release("r4", [sync("b", "b")])


def test_retention_ends_only_the_payloads_whose_producers_have_left(switched):
    switched.configure(retention="0s")
    assert held_by(switched.release("r4", [sync("b", "b")], 409)) == {("2", "payloads")}
    switched.deploy("r3")
    switched.release(None, [sync("b", "b")], 200, dryRun=True)
    switched.configure(retention="30d")
    assert held_by(switched.release("r4", [sync("b", "b")], 409)) == {("1", "payloads"), ("2", "payloads")}


@pytest.mark.parametrize("state", ["started", "finished"])
@pytest.mark.parametrize(
    ("role", "running", "idle"), [("worker", "workers", "payloads"), ("producer", "payloads", "workers")]
)
def test_what_runs_cannot_be_retired_in_that_role(widened, state, role, running, idle):
    widened.deploy("r1")
    widened.deploy("r2", role=role, state=state)
    widened.retire("sync", 409, **{running: [2]})
    widened.retire("sync", 409, **{running: [2]}, environment="production")
    widened.retire("sync", **{running: [2]}, environment="staging")
    widened.retire("sync", **{idle: [2]})


def test_a_retired_version_that_is_deployed_is_checked_anew_and_counts_again(switched):
    switched.retire("sync", workers=[1])
    switched.deploy("r1", role="worker", state="started")
    assert held_by(ask(switched, "r3", 409)) == {("1", "workers")}
    switched.deploy("r2")
    switched.deploy("r3")
    switched.retire("sync", workers=[1])
    assert held_by(switched.deploy("r1", 409, state="started")) == {("3", "payloads")}


def test_a_retired_version_that_is_submitted_counts_again(app):
    app.release("r1", [sync("a", "a")])
    app.retire("sync", workers=[1], payloads=[1])
    app.release(None, [sync("b", "b")], 200, dryRun=True)
    app.release("r2", [sync("a", "a")])
    assert {role for _, role in held_by(app.release("r3", [sync("b", "b")], 409))} == {"workers", "payloads"}


def test_registration_counts_only_the_apps_environments(widened):
    widened.deploy("r2")
    widened.deploy("r1", environment="staging")
    widened.release(None, [sync("b", "ab")], 200, dryRun=True)
    widened.configure(environments=["production", "staging"])
    assert held_by(widened.release("r3", [sync("b", "ab")], 409)) == {("1", "workers")}


def test_registration_counts_what_may_be_on_its_way_and_the_gate_does_not(app):
    app.release("r1", [sync("a", "ab")])
    app.deploy("r1")
    app.release("r2", [sync("a", "a")])
    refusal = app.release("r3", [sync("b", "ab")], 409)
    assert held_by(refusal) == {("2", "workers")}
    assert all(c["why"] and c["until"] for finding in blocking(refusal) for c in finding["stillCounts"])


def test_a_version_that_was_passed_over_may_have_left_payloads(app):
    app.release("r1", [sync("a", "ab")])
    app.deploy("r1")
    app.release("r2", [sync("b", "ab")])
    app.release("r3", [sync("a", "ab")])
    app.deploy("r3")
    assert held_by(app.release("r4", [sync("a", "a")], 409)) == {("2", "payloads")}


def test_the_gate_sees_a_rollback_that_registration_could_not(switched):
    switched.deploy("r1", state="started")
    switched.deploy("r1")
    assert held_by(ask(switched, "r3", 409)) == {("1", "workers")}


def test_workers_first_relaxes_only_both_roles_and_only_that_pool(widened):
    widened.configure(rollout="workers-first")
    widened.deploy("r1")
    widened.release("r3", [sync("b", "ab")])
    assert {f["severity"] for f in findings(ask(widened, "r3")) if f["code"] == "PAYLOAD_REJECTED"} == {
        "warning"
    }
    assert held_by(ask(widened, "r3", 409, role="producer")) == {("1", "workers")}
    assert held_by(ask(widened, "r3", 409, pool="canary")) == {("1", "workers")}
    widened.deploy("r1", role="worker", pool="canary")
    assert held_by(ask(widened, "r3", 409)) == {("1", "workers")}


def test_workers_first_still_refuses_a_rollback_onto_new_jobs(switched):
    switched.configure(rollout="workers-first")
    switched.deploy("r3")
    assert held_by(ask(switched, "r1", 409)) == {("3", "payloads")}


def test_the_gate_honours_an_acknowledgement(app):
    app.release("r1", [sync("a", "a")])
    app.deploy("r1")
    app.force("r2", [sync("b", "b")])
    broken = [f for f in findings(ask(app, "r2")) if f["code"] == "PAYLOAD_REJECTED"]
    assert {f["acknowledged"]["reason"] for f in broken} == {"It is intended."}
    assert app.deploy("r2", state="started")["stored"]


def test_a_refused_start_is_not_recorded_but_a_fact_always_is(switched):
    switched.deploy("r3")
    before = switched.get("deployments")
    assert codes(switched.deploy("r1", 409, state="started")) == {"PAYLOAD_REJECTED"}
    assert switched.get("deployments") == before
    switched.deploy("r1")
    assert [pool["releases"] for pool in switched.get("deployments")["items"]] == [["r1"], ["r1"]]
    switched.deploy(None, state="stopped")
    assert switched.get("deployments")["items"] == []


def test_of_two_conflicting_starts_exactly_one_wins(switched):
    def start(environment, release, role):
        body = {"environment": environment, "release": release, "role": role, "state": "started"}
        return switched.http.post(f"/v1/apps/{switched.name}/deployments", json=body).status_code

    with ThreadPoolExecutor(2) as threads:
        for environment in (f"region-{n}" for n in range(8)):
            switched.retire("sync", payloads=[3], environment=environment)
            switched.deploy("r2", environment=environment)
            statuses = threads.map(start, [environment] * 2, ["r1", "r3"], ["worker", "producer"])
            assert sorted(statuses) == [201, 409]
