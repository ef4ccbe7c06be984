"""The commands that talk to a registry, against a real one."""

import json
import re

import pytest

pytestmark = pytest.mark.usefixtures("releases")


@pytest.fixture
def ask(run, server, app_name):
    return lambda *arguments: run(*arguments, JOBCOMPAT_URL=server.url, JOBCOMPAT_APP=app_name)


@pytest.fixture
def registered(ask, releases):
    assert ask("register", "old", "--release", "r1").exit_code == 0


def test_a_change_is_refused_until_the_old_jobs_are_retired(ask, app_name, snapshot):
    steps = [
        ("register old --release r1", 0),
        ("register old --release r1", 0),
        ("check new", 1),
        ("register new --release r2", 1),
        ("retire send_invoice --payloads 1 --reason drained", 0),
        ("register new --release r2", 0),
        ("retire send_invoice --payloads 1 --environment production --reason again", 0),
        ("check new", 0),
    ]
    transcript = ""
    for command, status in steps:
        result = ask(*command.split())
        assert result.exit_code == status, result.output
        transcript += f"$ jobcompat {command}\n{result.output}\n"
    transcript = re.sub(r"http://\S+/registrations/\d+", "URL/registrations/N", transcript)
    assert transcript.replace(app_name, "shop") == snapshot


def test_a_dry_run_stores_nothing(ask, server, app_name):
    assert ask("check", "old").exit_code == 0
    assert server.http.get(f"/v1/apps/{app_name}/jobs").status_code == 404


def test_the_key_that_is_shown_acknowledges_the_finding(ask, registered):
    key = re.search(r"--acknowledge (\w+)", ask("check", "new").output)[1]
    result = ask(
        "register", "new", "--release", "r2", "--acknowledge", key, "--reason", "Empty.", "--format", "json"
    )
    findings = [finding for job in json.loads(result.stdout)["jobs"] for finding in job["findings"]]
    assert result.exit_code == 0
    assert [f["acknowledged"]["reason"] for f in findings if f["key"] == key] == ["Empty."]


def test_a_job_that_only_the_registry_knows_is_reported_as_removed(ask, registered):
    result = ask("check", "old/quiet.job.yaml")
    assert (result.exit_code, "error[JOB_REMOVED] send_invoice" in result.output) == (1, True)


def test_the_registrys_complaint_gets_its_file_and_line(ask, write):
    write("new/invoice.yaml", "type: object\nminProperties: few")
    result = ask("register", "new", "--release", "r1")
    assert (result.exit_code, result.stderr.startswith("error: new/invoice.yaml:2: ")) == (2, True)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("register new --release r1", "is stored with other contracts"),
        ("retire nobody --workers 1 --reason x", "nobody"),
        ("retire quiet --workers 1,9 --reason x", "no version 9"),
        ("retire quiet --workers v1 --reason x", "takes version numbers"),
        ("retire quiet --workers 0 --reason x", "--workers: "),
        ("retire quiet --reason x", "List the versions"),
        ("config --retention soon", "--retention: "),
        ("config --rollout mixed --reset rollout", "not both"),
    ],
)
def test_a_request_that_cannot_be_met_exits_with_2(ask, registered, command, cause):
    result = ask(*command.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_settings_are_shown_changed_and_reset(ask, registered):
    assert ask("config").output == "rollout: mixed\nretention: forever\nenvironments: production\n"
    ask("config", "--retention", "30d", "--environments", "eu, us")
    own = ask("config", "quiet", "--rollout", "workers-first", "--retention", "1h", "--format", "json")
    assert json.loads(own.stdout) == {
        "rollout": "workers-first",
        "retention": "1h",
        "environments": ["eu", "us"],
    }
    assert "retention: 30d" in ask("config", "quiet", "--reset", "retention").output
    assert "rollout: mixed" in ask("config").output


@pytest.mark.parametrize("name", ["billing/charge", "..", "a b?c#d%2F", "café.v1", "-dash"])
def test_any_name_reaches_its_own_job_and_app(run, server, app_name, write, name):
    registry = {"JOBCOMPAT_URL": server.url + "/", "JOBCOMPAT_APP": f"{app_name}/{name}"}
    write("a.json", json.dumps({"name": name, "input": {"schema": True}}))
    assert run("register", "a.json", "--release", "r1", **registry).exit_code == 0
    result = run("retire", "--workers", "1", "--reason", "x", "--format", "json", "--", name, **registry)
    assert json.loads(result.stdout)["id"] == name


def test_a_token_is_asked_for_and_sent(run, start_server, database_url):
    token = "a-token-that-is-long-enough-0123456789"
    server = start_server("--database", database_url, JOBCOMPAT_ADMIN_TOKEN=token)
    check = ("check", "old", "--url", server.url, "--app", "shop")
    refused = run(*check)
    assert (refused.exit_code, "JOBCOMPAT_TOKEN" in refused.stderr) == (2, True)
    assert run(*check, JOBCOMPAT_TOKEN=f"{token}\n").exit_code == 0
