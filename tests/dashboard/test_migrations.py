"""A migration is held up for as long as its next step would be refused, and says by what."""

import pytest

from api.scenario import App, blocking, example, job, waive
from dashboard.reading import migration_pages, migrations, run
from jobcompat.loading.release import extraction

START, READ_BOTH, WRITE_NEW, DROP_OLD = (
    example(f"charge/{name}") for name in ("0-start", "1-read-both", "2-write-new", "3-drop-old")
)


def held_by(app, id="charge"):
    return [hold["why"].split(":")[0] for hold in migrations(app)[id]["holds"]]


def ship(app, label, *contracts, **where):
    app.release(label, contracts)
    app.deploy(label, **where)


def test_a_migration_is_held_until_the_next_step_would_pass(app):
    app.release("r1", [START])
    app.release("r2", [READ_BOTH])
    assert migrations(app)["charge"]["nextStep"].startswith("Send the new schema")
    assert held_by(app) == ["the workers of version 1"]
    app.deploy("r2")
    assert held_by(app) == []
    ship(app, "r3", WRITE_NEW)
    assert migrations(app)["charge"]["nextStep"].startswith("Drop the old schema")
    assert held_by(app) == ["the payloads of versions 1 and 2"]
    app.retire("charge", payloads=[1, 2])
    assert held_by(app) == []

    sender = App(app.http, f"{app.name}-shop")
    sender.register(START | {"workerApp": app.name})
    assert held_by(app) == [f"the payloads of version {sender.name}/1"]
    assert app.get("jobs/charge/overview")["holds"] == migrations(app)["charge"]["holds"]
    sender.retire("charge", payloads=[1])
    app.release("r4", [DROP_OLD])
    assert migrations(app) == {}


def test_a_hold_names_every_environment_and_what_still_runs_first(app):
    app.release("r1", [READ_BOTH])
    app.configure(environments=["eu", "us"], retention="14d")
    for name in ("eu", "us"):
        app.deploy("r1", environment=name)
    ship(app, "r2", WRITE_NEW, environment="eu")
    us, eu = migrations(app)["charge"]["holds"]
    assert us["why"] == "the payloads of version 1: their producers run in us, pool default."
    assert "in eu until" in eu["why"] and eu["until"].startswith("wait until")


def test_during_a_rollback_nobody_is_told_to_finish_the_release_that_is_taken_back(app):
    def way_out():
        (hold,) = migrations(app)["charge"]["holds"]
        return hold["wayOut"]["words"]

    ship(app, "r1", START)
    ship(app, "r2", READ_BOTH, state="started")
    assert way_out().startswith("record a finished deployment of a release without version 1")
    app.deploy("r1", state="started")
    assert way_out().startswith("first finish the rollback to `r1`")


def test_only_migrations_fill_a_page_and_those_held_up_come_first(app):
    for label in ("r1", "r2"):
        workers = [{"name": f"a{n}", "reads": [job()["input"]], "scheduleIds": [label]} for n in range(6)]
        clear = [(START if label == "r1" else READ_BOTH) | {"name": f"b{n}"} for n in range(6)]
        app.release(label, [*workers, *clear, (READ_BOTH if label == "r1" else WRITE_NEW)])
        app.deploy(label)
    assert list(migrations(app)) == ["charge", *(f"b{n}" for n in range(6))]
    *full, last = migration_pages(app)
    assert {len(page) for page in full} == {5} and last
    held = [bool(each["holds"]) for page in (*full, last) for each in page]
    assert held == sorted(held, reverse=True)


def test_workers_for_another_app_wait_only_for_its_old_payloads(app):
    sender = App(app.http, f"{app.name}-shop")
    ship(app, "r1", {"name": "charge", "reads": [START["input"]]})
    ship(sender, "r1", START | {"workerApp": app.name})
    ship(app, "r2", {"name": "charge", "reads": READ_BOTH["reads"]})
    ship(sender, "r2", DROP_OLD | {"workerApp": app.name})
    assert held_by(app) == [f"the payloads of version {sender.name}/1"]
    sender.retire("charge", payloads=[1])
    assert held_by(app) == []
    app.release("r3", [{"name": "charge", "reads": [DROP_OLD["input"]]}])


def test_old_workers_hold_nothing_up_under_workers_first(app):
    ship(app, "r1", START)
    app.configure(rollout="workers-first")
    app.release("r2", [READ_BOTH])
    assert held_by(app) == []
    app.release("r3", [WRITE_NEW])


@pytest.fixture
def register(server, app, tmp_path):
    """Registers a Celery app from source, and says whether that passed."""

    def register(label, parameters, call):
        task = f"@app.task\ndef mail({parameters}):\n    print(to)\n" if parameters else ""
        other = f"@app.task\ndef other():\n    pass\ndef view():\n    other.delay()\n    {call}\n"
        (tmp_path / "tasks.py").write_text(f"import celery\napp = celery.Celery()\n{task}{other}")
        command = f"jobcompat register {tmp_path} --url {server.url} --app {app.name} --release {label}"
        return run(command).exit_code == 0

    return register


@pytest.mark.parametrize(
    ("first", "second", "third", "step"),
    [
        (
            ("to, locale='en'", "mail.delay(1, 'de')"),
            ("to, locale='en'", "mail.delay(1)"),
            ("to", "mail.delay(1)"),
            "Drop the parameter `locale`",
        ),
        (("to", "mail.delay(1)"), ("to", "pass"), (None, "pass"), "Delete the task"),
        (
            ("to", "mail.delay(1)"),
            ("to, locale='en'", "mail.delay(1)"),
            ("to, locale='en'", "mail.delay(1, locale='de')"),
            "Start to pass `locale`",
        ),
    ],
)
def test_a_task_from_source(app, register, first, second, third, step):
    assert register("r1", *first)
    app.deploy("r1")
    assert register("r2", *second)
    assert migrations(app)["tasks.mail"]["nextStep"].startswith(step)
    assert held_by(app, "tasks.mail") and not register("r3", *third)
    app.deploy("r2")
    app.configure(retention="0s")
    assert not held_by(app, "tasks.mail") and register("r3", *third)
    app.deploy("r3")
    assert migrations(app) == {}


def test_a_parameter_that_an_unseen_call_may_pass_is_not_to_be_dropped(app, register):
    assert register("r1", "to, locale='en'", "mail.delay(1, locale='de')")
    assert register("r2", "to, locale='en'", "mail.delay(1); mail.delay(1, **load())")
    assert migrations(app) == {}


def test_a_second_migration_does_not_hide_the_first(app, register):
    app_steps = {
        "r1": ("to, old=1", "mail.delay(1, old=2)"),
        "r2": ("to, old=1, new=1", "mail.delay(1)"),
        "r3": ("to, old=1, new=1, later=1", "mail.delay(1, new=2)"),
    }
    for label, code in app_steps.items():
        assert register(label, *code)
        app.deploy(label)
    listed = [each for page in migration_pages(app) for each in page if each["app"] == app.name]
    steps = {each["nextStep"][:20]: bool(each["holds"]) for each in listed}
    assert steps == {
        "If `new` is to be re": True,
        "Drop the parameter `": True,
        "Start to pass `later": False,
    }


def test_a_finding_with_parts_is_one_acknowledged_break(app, tmp_path):
    def contracts(parameters, call):
        (tmp_path / "tasks.py").write_text(
            f"import celery\n@celery.shared_task\ndef mail({parameters}): ...\n{call}"
        )
        return extraction(tmp_path).contracts

    app.release("r1", contracts("to", "mail.delay(1)"))
    breaking = contracts("to, why", "mail.delay(1, why=2)")
    refusal = app.release("r2", breaking, 409)
    assert [len(each["parts"]) for each in blocking(refusal)] == [2]
    app.release("r2", breaking, acknowledge=waive(refusal))
    assert len(app.get("jobs/tasks.mail/overview")["acknowledged"]["items"]) == 1
