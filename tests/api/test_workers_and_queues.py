"""The registry judges `worker` and `queue` as the offline check does."""

from api.scenario import codes, findings, job, waive

LOADED, UNLOADED, MISSING = (job() | {"worker": worker} for worker in ("loaded", "not-loaded", "none"))


def on(queue, name="mail"):
    return job(name) | {"queue": queue}


def test_a_queue_may_be_left_while_another_job_keeps_it(app):
    app.release("r1", [on("slow"), on("slow", "report")])
    assert [finding["severity"] for finding in findings(app.register(on("fast")))] == ["warning"]
    assert codes(app.register(on("fast", "report"), 409)) == {"QUEUE_CHANGED"}
    assert codes(app.release("r2", [on("fast"), on("fast", "report")], 409)) == {"QUEUE_CHANGED"}
    app.release("r2", [on("fast") | {"workerQueues": ["slow"]}, on("fast", "report")])


def test_an_unlisted_queue_must_have_been_in_use(app):
    listed = {"servedIn": ["fast"], "waitsForWorkers": True}
    jobs = [on("fast") | listed, on("slow", "report") | listed]
    app.release("r1", jobs)
    assert codes(app.release("r2", [*jobs, on("other", "export") | listed], 409)) == {"UNPROVEN"}
    app.release("r2", [*jobs, on("slow", "export") | listed])


def test_a_job_may_move_to_an_unlisted_queue_that_an_unchanged_job_uses(app):
    listed = {"servedIn": ["fast"], "workerQueues": ["fast"]}
    app.release("r1", [on("fast") | listed, on("slow", "report") | listed])
    app.release("r2", [on("slow") | listed, on("slow", "report") | listed])


def test_a_task_that_workers_lose_is_removed(app):
    app.release("r1", [LOADED])
    app.deploy("r1")
    assert codes(app.register(MISSING, 409)) == {"JOB_REMOVED"}
    refused = app.release("r2", [UNLOADED], 409)
    assert codes(refused) == {"JOB_REMOVED"}
    app.release("r2", [UNLOADED], acknowledge=waive(refused))
    app.get("can-i-deploy", environment="production", release="r2")


def test_a_known_fault_blocks_neither_a_deploy_nor_its_removal(app):
    refused = app.release("r1", [MISSING, job("report")], 409)
    assert codes(refused) == {"NO_WORKER_READY"}
    app.release("r1", [MISSING, job("report")], acknowledge=waive(refused))
    app.deploy_by_role("r1")
    app.release("r2", [job("report"), job("other")])
    app.get("can-i-deploy", environment="production", release="r2", role="worker")


def test_workers_that_do_not_load_the_task_cannot_come_back(app):
    app.release("r1", [job()])
    app.release("r2", [UNLOADED])
    app.release("r3", [LOADED])
    app.deploy("r3")
    assert codes(app.get("can-i-deploy", 409, environment="production", release="r2")) == {"JOB_REMOVED"}
