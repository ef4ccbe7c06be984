"""Settings, retiring and deployment records."""

from api.scenario import codes, held_by, job, kinds

DEFAULTS = {"rollout": "mixed", "retention": "forever", "environments": ["production"]}


def test_workers_first_lets_new_payloads_pass_old_workers_and_nothing_else(app):
    app.register(kinds("a", "b"))
    app.register(kinds("a", "b", "c"), 409)
    assert app.configure(rollout="workers-first") == DEFAULTS | {"rollout": "workers-first"}
    app.register(kinds("a"), 409)
    app.register(kinds("a", "b", "c"))


def test_the_rollout_of_a_job_wins_over_that_of_its_app(app):
    def passing():
        path = f"/v1/apps/{app.name}/releases?dryRun=true"
        grown = app.http.post(path, json={"jobs": [kinds("a", "b", name=name) for name in ("one", "two")]})
        return [job["id"] for job in grown.json()["report"]["jobs"] if job["verdict"] == "compatible"]

    app.release("r1", [kinds("a", name="one"), kinds("a", name="two")])
    app.configure("one", rollout="workers-first")
    assert passing() == ["one"]
    app.configure(rollout="workers-first")
    app.configure("one", rollout="mixed")
    assert passing() == ["two"]
    app.configure("one", rollout=None)
    assert passing() == ["one", "two"]


def test_settings_change_one_at_a_time(app):
    app.register(job("mail"))
    assert app.get("config") == DEFAULTS
    app.configure(retention="30d")
    app.configure(environments=["eu", "us"])
    app.configure("mail", retention="12h")
    assert app.get("config") == {"rollout": "mixed", "retention": "30d", "environments": ["eu", "us"]}
    assert app.get("jobs/mail/config") == app.get("config") | {"retention": "12h"}
    assert app.call("PUT", "config", 422, {"retention": "a month"})["place"] == ["retention"]


def test_a_retirement_is_kept_with_its_reason_and_for_its_environment(app):
    app.register(kinds("a"))
    app.retire("sync", 422)
    app.retire("sync", 404, workers=[1, 2])
    (retired,) = app.retire("sync", workers=[1], environment="staging")["retired"]
    assert (retired["version"], retired["reason"], retired["environment"]) == (1, "They are gone.", "staging")
    app.register(kinds("a", "b"), 409)
    app.retire("sync", workers=[1], environment="production")
    app.register(kinds("a", "b"))


def test_what_is_recorded_as_running_cannot_be_retired(app):
    app.release("r1", [kinds("a")])
    app.deploy("r1")
    assert "running in production" in app.retire("sync", 409, workers=[1])["detail"]


def test_deployments_retire_workers_and_gate_a_rollback(app):
    app.release("r1", [kinds("a")])
    app.deploy("r1")
    app.release("r2", [kinds("a") | {"reads": [kinds("a", "b")["input"]]}])
    assert app.deploy("r2", state="started")["report"]["verdict"] == "compatible"
    assert [pool["releases"] for pool in app.get("deployments")["items"]] == [["r1", "r2"]] * 2
    assert held_by(app.release("r3", [kinds("a", "b")], 409)) == {("1", "workers")}
    app.deploy("r2")
    app.release("r3", [kinds("a", "b")])
    assert (
        app.get("can-i-deploy", environment="production", release="r3")["report"]["verdict"] == "compatible"
    )
    app.deploy("r3")

    assert held_by(app.get("can-i-deploy", 409, environment="production", release="r1")) == {
        ("3", "payloads")
    }
    assert codes(app.deploy("r1", 409, state="started")) == {"PAYLOAD_REJECTED"}
    assert [pool["releases"] for pool in app.get("deployments")["items"]] == [["r3"]] * 2


def test_the_last_pool_cannot_stop_while_jobs_may_be_queued(app):
    app.release("r1", [kinds("a")])
    app.deploy("r1")
    stop = {"environment": "production", "role": "worker", "state": "stopped"}
    assert codes(app.get("can-i-deploy", 409, **stop)) == {"GENERATION_STILL_NEEDED"}
    app.deploy("r1", role="worker", pool="spare")
    app.get("can-i-deploy", 200, **stop)


def test_can_i_deploy_needs_a_known_release(app):
    app.release("r1", [kinds("a")])
    assert app.get("can-i-deploy", 422, environment="production")["place"] == ["release"]
    assert (
        "register it first" in app.get("can-i-deploy", 404, environment="production", release="r2")["detail"]
    )
