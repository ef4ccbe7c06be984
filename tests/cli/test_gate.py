"""`deployment`, `can-i-deploy` and `status`, against a real registry."""

import json
import re
import shlex
import time

import pytest

from api.scenario import App
from jobcompat.assets import asset
from jobcompat.cli.output import FORMATS
from scenarios import TEXT, job

CHARGE = asset("schemas") / "examples/charge"


@pytest.fixture
def ask(run, server, app_name):
    """`ask(command, status)` gives the output. With the status None, any verdict will do."""

    def ask(command, status=0):
        variables = {"JOBCOMPAT_URL": server.url, "JOBCOMPAT_APP": app_name}
        environment = ["--environment", "production"] * command.startswith(("deployment", "can-i-deploy"))
        result = run(*shlex.split(command), *environment, **variables)
        assert result.exit_code in ((0, 1) if status is None else (status,)), result.output
        return result.output

    return ask


def ship(ask, path, label):
    ask(f"register {path} --release {label}")
    ask(f"deployment --release {label} --state started")
    ask(f"deployment --release {label}")


@pytest.fixture
def switched(ask):
    """Charge has been through r1, r2 and r3, and sends its new shape."""
    for number, folder in enumerate(("0-start", "1-read-both", "2-write-new"), 1):
        ship(ask, shlex.quote(str(CHARGE / folder)), f"r{number}")


def test_charge_goes_from_v1_to_v3_with_no_word_from_a_person_and_no_shortcut(ask):
    start, wanted = (shlex.quote(str(CHARGE / name)) for name in ("0-start", "3-drop-old"))
    ship(ask, start, "v1")
    ask("config --retention 1h")
    ask(f"plan {wanted} --output plan")

    def refused(*numbers):
        for number in numbers:
            assert "PAYLOAD_REJECTED" in ask(f"register plan/release-{number} --release shortcut", 1)

    refused(2, 3)
    ask("register plan/release-1 --release read-both")
    refused(2, 3)
    ask("deployment --release read-both --state started")
    refused(2, 3)
    ask("deployment --release read-both")
    refused(3)
    ask("register plan/release-2 --release write-new")
    refused(3)
    ask("deployment --release write-new --state started")
    refused(3)
    ask("deployment --release v1 --state started", 1)
    ask("deployment --release write-new")
    refused(3)

    # Shortened only now, so that no refusal above depends on the machine's speed.
    ask("config --retention 2s")
    for _ in range(600):
        if "error[" not in ask("check plan/release-3", None):
            break
        time.sleep(0.1)
    ship(ask, "plan/release-3", "v3")
    assert "0 of 1 task changed" in ask(f"check {wanted}")
    assert json.loads(ask("status charge --format json"))["retired"] == []
    for label in ("v1", "read-both"):
        assert ask(f"can-i-deploy --release {label}", 1).startswith("no: ")


def test_a_no_comes_first_and_a_refused_start_is_not_recorded(ask, switched, app_name, snapshot):
    shown = ask("can-i-deploy --release r1", 1) + ask("deployment --release r1 --state started", 1)
    assert (shown + ask("status")).replace(app_name, "shop") == snapshot


@pytest.mark.parametrize("format", [format for format in FORMATS if format != "text"])
def test_the_gate_answers_in_every_format(ask, switched, format):
    for command in ("can-i-deploy", "deployment --state started"):
        assert "is required" in ask(f"{command} --release r1 --format {format}", 1)
        assert "is required" not in ask(f"{command} --release r2 --format {format}")
    assert re.search('Recorded|"stored": true', ask(f"deployment --release r2 --format {format}"))


@pytest.mark.parametrize("retention", ["forever", "1h"])
def test_ten_versions_give_one_command_which_ends_them_all(ask, write, retention):
    ship(ask, write("none.json", json.dumps(job(TEXT) | {"name": "other"})), "r0")
    ask(f"config --retention {retention}")
    ask("deployment --release r0 --role worker")
    for number in range(1, 12):
        shape = {"type": "string", "title": str(number)}
        contracts = [job(TEXT) | {"name": "other"}, job(shape) if number < 11 else job(None, shape)]
        ask(f"register {write('jobs.json', json.dumps(contracts))} --release r{number}")
        ask(f"deployment --release r{number}")
    (command,) = re.findall("`jobcompat (retire [^`]*)`", ask("can-i-deploy --release r0", 1))
    assert " --payloads 1,2,3,4,5,6,7,8,9,10 " in command
    assert ask("status job").count("still live") == 1
    ask(command.replace("WHY", "drained"))
    assert ask("can-i-deploy --release r0").startswith("yes: ")
    assert "No earlier version is live." in ask("status job")


def test_status_shows_what_is_heard_and_where_it_differs(ask, switched, server, app_name, snapshot):
    app = App(server.http, app_name)
    app.report("r1", putBack=12, parked=3, parkedJobs={"charge": "2026-12-30T10:00:00+00:00"})
    for worker in ("host:2", "host:3"):
        app.report("r3", worker=worker, putBack=1, parked=3)
    app.report("dev", pool="mail")
    shown = ask("status") + ask("status charge")
    assert re.sub(r"[\d-]{10}\s+[\d:]{8}", "2030-01-01 00:00:00", shown).replace(app_name, "shop") == snapshot
    assert [pool["parked"] for pool in json.loads(ask("status --format json"))["heard"]] == [3, None]


def test_status_says_where_the_records_are_not_those_that_count(ask, switched):
    ask("config --environments prod")
    assert "Nothing is recorded as running in prod," in ask("status")
    assert [pool["releases"] for pool in json.loads(ask("status --format json"))["items"]] == [["r3"]] * 2


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("can-i-deploy", "Give --release"),
        ("can-i-deploy --release r1", "there is no app"),
        ("deployment --release r1 --pool ''", "--pool: "),
        ("status", "there is no app"),
    ],
)
def test_a_question_that_cannot_be_answered_exits_with_2(ask, command, cause):
    assert cause in ask(command, 2)
