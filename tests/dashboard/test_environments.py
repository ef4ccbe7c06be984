"""What the pages say of rollouts and environments, and what their commands record."""

import pytest

from api.scenario import checked, job, kinds, waive
from dashboard.reading import commands, markup, run, text


@pytest.fixture
def released(app):
    app.release("r1", [job()])
    app.release("r2", [job() | {"scheduleIds": ["daily"]}])
    return f"/apps/{app.name}"


def test_the_command_of_a_rollback_records_the_old_release(app, released):
    app.deploy("r1")
    for label in ("r2", "r1"):
        app.deploy(label, state="started")
    assert "r2 then r1 Rolling back" in text(app.http, released, "pools")
    (command,) = commands(markup(app.http, released, "pools"))
    assert run(command).exit_code == 0
    assert {tuple(pool["releases"]) for pool in app.get("deployments")["items"]} == {("r1",)}


def test_no_finish_is_offered_while_old_workers_report(app, released):
    app.deploy("r1")
    app.deploy("r2", state="started")
    app.report("r1")
    assert "Workers of r1 reported" in text(app.http, released, "pools")
    assert commands(markup(app.http, released, "pools")) == []


def test_no_command_guesses_a_release_a_framework_or_a_reason(app, released):
    offered = commands(markup(app.http, released)) + commands(markup(app.http, f"{released}/jobs/mail"))
    before = app.get("audit")
    guesses = [command for command in offered if not command.startswith("jobcompat config")]
    assert {command.split()[1] for command in guesses} == {"deployment", "scan", "retire"}
    assert {run(command).exit_code for command in guesses} == {2}
    assert app.get("audit") == before
    assert run(guesses[-1].replace("WHY", "'The queue is empty.'")).exit_code == 0


@pytest.mark.parametrize("reason", ["WHY", " TEXT\n", "<why>", "..."])
def test_a_placeholder_is_no_reason(app, reason):
    app.register(kinds("a"))
    refused = app.register(kinds("b"), 422, waive(app.register(kinds("b"), 409), reason))
    assert "is a placeholder" in refused["cause"]
    assert app.retire("sync", 422, workers=[1], reason=reason)["place"] == ["reason"]
    app.retire("sync", workers=[1], reason=f"{reason} not: they are gone.")


def test_a_guarded_environment_with_no_record_is_pointed_out(app, released):
    app.deploy("r1", environment="prod")
    assert "Nothing is recorded to run in production" in text(app.http, released, "pools")


def test_the_whole_page_is_for_the_chosen_environment(app, released):
    app.configure(retention="0s")
    app.deploy("r2")
    app.deploy("r1", environment="staging")

    def in_use(name):
        view = app.get("jobs/mail/overview", environment=name)
        sides = (view["grid"][side]["items"] for side in ("writers", "readers"))
        labels = {each["label"] for side in sides for each in side if each["counts"]}
        return labels, len(view["holds"]), view["heldElsewhere"]

    assert in_use("production") == ({"2"}, 0, ["staging"])
    assert in_use("staging") == ({"1"}, 2, [])
    page = f"{released}/jobs/mail"
    assert "in production. Earlier versions are still live in staging." in text(app.http, page, "holds")
    assert "they run in staging" in text(app.http, f"{page}?environment=staging", "holds")


def test_an_unknown_environment_is_not_drawn(app, released):
    assert app.http.get(f"{released}/jobs/mail?environment=prod").status_code == 404
    refusal = checked(app.http.get(f"/v1{released}/jobs/mail/overview?environment=prod"), 404)
    assert "no environment `prod`: it has `production`" in refusal["detail"]


def test_the_last_version_of_a_removed_task_is_an_earlier_one(app):
    app.release("r1", [job(), job("kept")])
    app.deploy("r1")
    app.force("r2", [job("kept")])
    assert "The workers of version 1: they run" in text(app.http, f"/apps/{app.name}/jobs/mail", "holds")


def test_the_timeline_says_how_workers_ended(app, released):
    app.retire("mail", workers=[1])
    app.deploy("r1")
    app.deploy("r2")
    app.deploy(None, state="stopped")
    said = text(app.http, f"{released}/jobs/mail", "timeline")
    second, first = said.split("Version 1")
    assert ("Stopped" in second, "Replaced" in second) == (True, False)
    assert ("Replaced" in first, "Retired" in first) == (True, False)
