"""What the views say, and that the work for a page does not grow with the registry."""

import asyncio
from datetime import datetime, timedelta

import pytest
from sqlalchemy import event

from api.scenario import App, checked, job, kinds, waive
from jobcompat.registry.db.database import connect
from jobcompat.registry.db.store import Store
from jobcompat.registry.viewer import UNLIMITED
from jobcompat.registry.views import registrations
from jobcompat.registry.views.app import AppPages, app_view
from jobcompat.registry.views.job import JobPages, job_view
from jobcompat.registry.views.overview import OverviewPages, overview


def get(server, path, status=200, **query):
    return checked(server.http.get(f"/v1/{path}", params=query), status)


def test_the_demo_has_something_of_each_kind(demo):
    view = get(demo, "overview")
    assert view["totals"] == {
        "apps": 8,
        "jobs": 13,
        "rollouts": 1,
        "refusals": 3,
        "acknowledged": 1,
        "unknown": 12,
    }
    assert [(r["app"], r["followed"]) for r in view["refusals"]["items"]] == [
        *(("accounting", False), ("email", False), ("checkout", True))
    ]
    assert [(p["app"], p["role"], len(p["releases"])) for p in view["rollouts"]["items"]] == [
        ("dispatch", "both", 2)
    ]
    assert [entry["job"] for entry in view["unknownJobs"]["items"]] == ["sync_tax_rates"]


def test_the_timeline_follows_the_records_and_the_retention(demo):
    timeline = get(demo, "apps/accounting/jobs/charge_card/overview")["timeline"]

    def day(text):
        now = datetime.fromisoformat(timeline["now"])
        return text and round((datetime.fromisoformat(text) - now) / timedelta(days=1))

    lanes = {
        (track["version"], lane["role"], bool(lane["why"])): [
            (span["kind"], day(span["start"]), day(span["end"])) for span in lane["spans"]
        ]
        for track in timeline["versions"]["items"]
        for lane in track["lanes"]
    }
    assert lanes == {
        (3, "workers", True): [("ran", -9, None)],
        (3, "payloads", True): [("ran", -9, None)],
        (2, "workers", False): [("ran", -21, -8)],
        (2, "payloads", True): [("ran", -21, -8), ("queued", -8, 6)],
        (1, "workers", False): [("ran", -42, -20)],
        (1, "payloads", False): [("ran", -42, -20), ("queued", -20, -6)],
    }


def test_a_rollback_is_a_second_bar_and_a_stopped_pool_is_gone(app):
    app.release("r1", [job()])
    app.release("r2", [job() | {"queue": "slow"}])
    for release in ("r1", "r2", "r1"):
        app.deploy(release, role="worker")
    app.deploy("r2", role="worker", pool="canary")
    app.deploy(None, role="worker", pool="canary", state="stopped")
    first = app.get("jobs/mail/overview")["timeline"]["versions"]["items"][1]
    assert [span["end"] is None for span in first["lanes"][0]["spans"]] == [False, True]
    assert [(p["pool"], p["role"], p["releases"]) for p in app.get("overview")["pools"]["items"]] == [
        ("default", "worker", ["r1"])
    ]


def test_the_grid_pages_with_what_counts_first_and_shows_a_break_with_its_witness(app):
    app.register(kinds("a", "b"))
    app.register(kinds("a"), 201, waive(app.register(kinds("a"), 409)))
    for number in range(5):
        app.register(kinds("a") | {"scheduleIds": [f"s{number}"]})
    app.retire("sync", payloads=[2, 3, 4, 5])
    grid = app.get("jobs/sync/overview")["grid"]
    assert [side["label"] for side in grid["writers"]["items"]] == list("76154")
    cell = grid["cells"][2][0]
    assert (cell["outcome"], cell["witness"]) == ("rejected", {"kind": "b"})
    assert cell["findings"][0]["acknowledged"]["reason"] == "It is intended."
    rest = app.get("jobs/sync/overview", readers=grid["readers"]["next"])["grid"]
    assert ([cell["reader"] for cell in rest["cells"][0]], rest["readers"]["next"]) == (["2", "1"], None)


def test_the_grid_has_the_versions_of_linked_apps(demo):
    def pairs(app):
        cells = get(demo, f"apps/{app}/jobs/issue_invoice/overview")["grid"]["cells"]
        return [(cell["writer"], cell["reader"], cell["outcome"]) for row in cells for cell in row]

    assert pairs("checkout") == [("1", "accounting/1", "accepted")]
    assert pairs("accounting") == [("checkout/1", "1", "accepted"), ("1", "1", "accepted")]


def test_search_takes_words_literally_and_pages(server, app):
    names = [f"job{number:02}" for number in range(30)]
    app.release("r1", [job(name) for name in [*names, "100%"]])
    first = get(server, "jobs", q=f"JOB {app.name}")
    second = get(server, "jobs", q=f"JOB {app.name}", after=first["next"])
    assert ([found["id"] for found in first["items"] + second["items"]], second["next"]) == (names, None)
    assert [found["id"] for found in app.get("overview", q="%")["jobs"]["items"]] == ["100%"]


@pytest.mark.parametrize(
    ("name", "typed"),
    [("Überweisung", "üBER"), ("straße", "STRASSE"), ("ОТЧЁТ", "отчёт"), ("İade", "iade"), ("é", "E\u0301")],
)
def test_search_folds_case_in_every_script(app, name, typed):
    app.release("r1", [job(name), job("other")])
    assert [found["id"] for found in app.get("overview", q=f"{typed} {app.name}")["jobs"]["items"]] == [name]


def test_keys_that_only_moved_are_no_change(app):
    def backwards(value):
        if isinstance(value, dict):
            return {key: backwards(value[key]) for key in reversed(value)}
        return list(map(backwards, value)) if isinstance(value, list) else value

    old = job("mail", "to", "body", kind={"anyOf": [{"type": "string", "minLength": 1}, {"type": "null"}]})
    app.register(old)
    app.register(
        backwards(old) | {"dedupeScope": "user"}, 201, waive(app.register(old | {"dedupeScope": "user"}, 409))
    )
    hunks = [(h["kind"], h["lines"]) for h in app.get("jobs/mail/diff")["hunks"] if h["kind"] != "same"]
    assert hunks == [("added", ["dedupeScope: user"])]


def test_a_diff_of_any_two_versions(app):
    for queue in ("fast", "bulk", "slow"):
        app.register(job() | {"queue": queue, "workerQueues": ["fast", "bulk"]})
    changed = [(h["kind"], h["lines"]) for h in app.get("jobs/mail/diff", old=3, new=1)["hunks"]]
    assert changed[1:3] == [("removed", ["queue: slow"]), ("added", ["queue: fast"])]
    app.get("jobs/mail/diff", 404, old=4)


@pytest.mark.parametrize("wanted", [[job("kept")], [job("kept"), job("mail") | {"id": "post"}]])
def test_a_refusals_plan_is_that_of_the_release_that_was_sent(server, app, wanted):
    app.release("r1", [job("kept"), job("mail")])
    refusal = app.release("r2", wanted, 409)
    assert refusal["page"] in refusal["detail"]
    planned = get(server, f"{refusal['page'][1:]}/plan"), app.call("POST", "plan", 200, {"jobs": wanted})
    ours, theirs = ([release["actions"] for release in plan["releases"]] for plan in planned)
    assert ours == theirs != []


def test_a_page_takes_as_many_queries_however_much_is_stored(database_url, start_server):
    http = start_server("--database", database_url).http

    def grow(name, size):
        app = App(http, name)
        for number in range(size):
            jobs = [kinds("a", name=f"job{n}") | {"scheduleIds": [f"s{number}"]} for n in range(size)]
            app.release(f"r{number}", [each | {"reads": [each["input"], job()["input"]]} for each in jobs])
            app.deploy(f"r{number}", environment=f"place{number}")
        return app.release("bad", [kinds("b", name=f"job{n}") for n in range(size)], 409)["submission"]

    async def queries(name, submission):
        async with connect(database_url) as engine:
            store, seen, counts = Store(engine), [], []
            event.listen(engine.sync_engine, "before_cursor_execute", lambda *_: seen.append(1))
            for view in (
                overview(store, UNLIMITED, OverviewPages()),
                app_view(store, UNLIMITED, name, AppPages()),
                job_view(store, UNLIMITED, name, "job0", JobPages()),
                registrations.registration(store, UNLIMITED, submission),
            ):
                await view
                counts.append(len(seen))
            return counts

    small = asyncio.run(queries("small", grow("small", 2)))
    assert asyncio.run(queries("large", grow("large", 9))) == small
