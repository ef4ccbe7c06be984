"""Jobs that one app enqueues and another runs."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from api.scenario import App, blocking, codes, findings, held_by, job, kinds, waive


def reads(values, name="sync"):
    return {"name": name, "reads": [kinds(*values)["input"]]}


def sends(values, workers, name="sync"):
    return kinds(*values, name=name) | {"workerApp": workers.name}


def at_once(*calls):
    """Each call is an app, a path and a body. Gives their statuses, in order of size."""

    def post(call):
        app, path, body = call
        return app.http.post(f"/v1/apps/{app.name}/{path}", json=body).status_code

    with ThreadPoolExecutor(len(calls)) as threads:
        return sorted(threads.map(post, calls))


def two_apps(app, number=0):
    return App(app.http, f"{app.name}-shop-{number}"), App(app.http, f"{app.name}-workers-{number}")


@pytest.fixture
def shop(app):
    return two_apps(app)[0]


@pytest.fixture
def workers(app):
    app.release("w1", [reads("ab"), job("mail")])
    return app


def test_a_producer_cannot_register_what_the_workers_refuse(shop, workers):
    (finding,) = blocking(shop.release("s1", [sends("ac", workers)], 409))
    assert (finding["code"], finding["witness"]) == ("PAYLOAD_REJECTED", {"kind": "c"})
    shop.release("s1", [sends("ab", workers)])


def test_a_producer_needs_workers_that_have_the_job(shop, workers):
    assert codes(shop.release("s1", [sends("a", workers, "fax")], 409)) == {"NO_WORKER_READY"}
    assert codes(shop.release("s1", [sends("a", two_apps(workers)[1])], 409)) == {"NO_WORKER_READY"}


def test_a_producer_waits_until_the_old_workers_are_gone(shop, workers):
    workers.deploy("w1")
    workers.release("w2", [reads("abc"), job("mail")])
    assert codes(shop.release("s1", [sends("c", workers)], 409)) == {"PAYLOAD_REJECTED"}
    workers.deploy("w2")
    shop.release("s1", [sends("c", workers)])


@pytest.mark.parametrize(("left", "code"), [([reads("a")], "PAYLOAD_REJECTED"), ([], "JOB_REMOVED")])
def test_workers_cannot_drop_what_is_still_sent(shop, workers, left, code):
    shop.release("s1", [sends("b", workers)])
    assert codes(workers.release("w2", [*left, job("mail")], 409)) == {code}
    shop.retire("sync", payloads=[1])
    workers.release("w2", [*left, job("mail")])


def test_a_producer_cannot_start_before_the_workers(shop, workers):
    shop.release("s1", [sends("a", workers)])
    assert codes(shop.deploy("s1", 409, state="started")) == {"NO_WORKER_READY"}
    workers.deploy("w1")
    shop.deploy("s1", state="started")


def test_the_last_workers_cannot_stop_while_another_app_sends(shop, workers):
    workers.deploy("w1", role="worker")
    workers.deploy(None, role="producer", state="stopped")
    workers.retire("mail", payloads=[1])
    shop.release("s1", [sends("a", workers)])
    shop.deploy("s1")
    refusal = workers.get("can-i-deploy", 409, environment="production", state="stopped")
    assert codes(refusal) == {"GENERATION_STILL_NEEDED"}


def test_a_new_payload_and_narrower_workers_do_not_both_register(app):
    for number in range(6):
        shop, workers = two_apps(app, number)
        workers.release("w1", [reads("ab")])
        assert at_once(
            (shop, "releases", {"release": "s1", "jobs": [sends("b", workers)]}),
            (workers, "releases", {"release": "w2", "jobs": [reads("a")]}),
        ) == [201, 409]


def test_a_new_payload_and_older_workers_do_not_both_start(app):
    for number in range(6):
        shop, workers = two_apps(app, number)
        workers.release("w1", [reads("a")])
        workers.release("w2", [reads("ab")])
        workers.deploy("w2")
        shop.release("s1", [sends("a", workers)])
        shop.deploy("s1")
        shop.release("s2", [sends("b", workers)])
        start = {"environment": "production", "state": "started"}
        assert at_once(
            (shop, "deployments", start | {"release": "s2"}),
            (workers, "deployments", start | {"release": "w1"}),
        ) == [201, 409]


@pytest.mark.parametrize(("still_read", "statuses"), [("ab", [201, 201]), ("a", [201, 409])])
def test_two_apps_that_send_to_each_other_take_turns(app, still_read, statuses):
    for number in range(6):
        east, west = two_apps(app, number)
        east.release("r1", [reads("ab", "ping")])
        west.release("r1", [reads("ab", "pong")])
        to_west = {"release": "r2", "jobs": [reads(still_read, "ping"), sends("b", west, "pong")]}
        to_east = {"release": "r2", "jobs": [reads(still_read, "pong"), sends("b", east, "ping")]}
        assert at_once((east, "releases", to_west), (west, "releases", to_east)) == statuses


def hand_over(shop, workers):
    """The shop acknowledges a break of its own, and then sends the job to the workers."""
    shop.release("s1", [kinds("a", "b")])
    shop.force("s2", [kinds("a")])
    shop.release("s3", [sends("a", workers)])


def test_an_acknowledgement_covers_no_pair_that_its_app_has_no_part_in(app, shop):
    app.release("w1", [kinds("a", "b")])
    app.deploy("w1")
    hand_over(shop, app)
    refusal = app.release("w2", [kinds("a")], 409)
    assert ("1", "payloads") in held_by(refusal)

    app.retire("sync", payloads=[1], environment="staging")
    shop.retire("sync", payloads=[1])
    app.configure(environments=["staging"])
    app.release("w2", [kinds("a")])
    assert codes(app.deploy("w2", 409, state="started")) == {"PAYLOAD_REJECTED"}


def test_an_acknowledged_removal_lets_no_other_app_remove_the_job(app, shop):
    app.release("w1", [kinds("a")])
    shop.release("s1", [kinds("a")])
    shop.force("s2", [])
    shop.release("s3", [sends("a", app)])
    shop.retire("sync", payloads=[2])
    assert codes(app.release("w2", [], 409)) == {"JOB_REMOVED"}


def test_a_break_that_an_app_has_with_itself_is_acknowledged_for_no_other(app, shop):
    app.release("w1", [reads("ab")])
    broken = kinds("a", "b") | reads("a")
    shop.force("s1", [broken])
    shop.release("s2", [sends("ab", app)])
    assert codes(app.release("w2", [reads("a")], 409)) == {"PAYLOAD_REJECTED"}


def test_a_break_between_two_apps_is_acknowledged_once_and_names_who_did(shop, workers):
    workers.deploy("w1")
    shop.release("s1", [sends("ab", workers)])
    narrower = [reads("a"), job("mail")]
    workers.force("w2", narrower)
    workers.deploy("w2")
    (finding,) = findings(shop.deploy("s1", state="started"))
    assert finding["acknowledged"]["app"] == workers.name


def test_an_acknowledgement_from_before_a_hand_over_covers_none_of_the_new_workers(app, shop):
    app.release("w1", [reads("ab")])
    hand_over(shop, app)
    assert codes(app.release("w2", [reads("a")], 409)) == {"PAYLOAD_REJECTED"}


def test_nor_does_one_of_the_workers_cover_an_app_that_came_later(app, shop):
    shop.release("s1", [kinds("a", "b")])
    app.release("w1", [kinds("a", "b")])
    app.force("w2", [kinds("a")])
    assert codes(shop.release("s2", [sends("a", app)], 409)) == {"PAYLOAD_REJECTED"}


def test_an_acknowledgement_does_not_follow_a_job_to_a_third_app(app):
    shop, first = two_apps(app)
    for workers in app, first:
        workers.release("w1", [reads("a")])
    shop.force("s1", [sends("ab", first)])
    refusal = shop.release("s2", [sends("ab", app)], 409)
    shop.release("s2", [sends("ab", app)], 201, waive(refusal, "These workers may refuse it too."))
    app.deploy("w1")
    shop.deploy("s2", state="started")


def test_producers_are_told_whose_workers_must_go_first(shop, workers):
    (finding,) = blocking(shop.release("s1", [sends("ac", workers)], 409))
    assert workers.name in finding["help"] and "`reads`" not in finding["help"]
