"""Git as the registry: the commits within `retention` are versions whose jobs may be queued."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from repositories import git


@pytest.fixture
def check(run):
    return lambda *options, path=".": run("check", path, "--against", "git:main", *options)


def errors(result):
    assert result.exit_code in (0, 1), result.output
    return [line[6:].partition("]")[0] for line in result.stdout.split("\n") if line.startswith("error[")]


def stop_sending_sugar(edit, merge, days_ago):
    edit("cup, sugar=0", "tasks.brew.delay(cup, sugar=1)")
    sender = merge(40)
    edit("cup, sugar=0", "tasks.brew.delay(cup)")
    merge(days_ago)
    return sender


def test_a_parameter_cannot_go_while_a_commit_that_sent_it_counts(edit, merge, check):
    sender = stop_sending_sugar(edit, merge, days_ago=3)
    edit("cup", "tasks.brew.delay(cup)")
    result = check()
    assert errors(result) == ["PAYLOAD_REJECTED"]
    assert f"still live: the payloads of commit {sender[:7]}" in result.stdout
    assert f"wait until {datetime.now(UTC) + timedelta(days=11):%Y-%m-%d}" in result.stdout


@pytest.mark.parametrize(
    ("days_ago", "setting", "options", "refused"),
    [
        (15, "", [], False),
        (13, "", [], True),
        (3, "2d", [], False),
        (15, "30d", [], True),
        (15, "30d", ["--retention", "7d"], False),
        (39, "forever", [], True),
    ],
)
def test_retention_ends_that(edit, merge, check, write, days_ago, setting, options, refused):
    stop_sending_sugar(edit, merge, days_ago)
    edit("cup", "tasks.brew.delay(cup)")
    if setting:
        write("pyproject.toml", f"[tool.jobcompat]\nretention = '{setting}'")
    assert bool(errors(check(*options))) == refused


def test_a_key_that_a_builder_sent_for_a_day_counts(edit, merge, check, write):
    edit("cup", "tasks.brew.delay(orders.build())", body="cup['a'], cup.get('b')")
    for days_ago, keys in (40, "'a': 1"), (5, "'a': 1, 'b': 2"), (4, "'a': 1"):
        write("mill/orders.py", f"def build():\n    return {{{keys}}}")
        merge(days_ago)
    edit("cup", "tasks.brew.delay(orders.build())", body="cup['a']")
    assert errors(check()) == ["FIELD_REMOVED"]


def test_a_break_that_was_merged_is_not_held_against_the_next_change(edit, merge, check):
    edit("cup, sugar=0, milk=0", "tasks.brew.delay(cup, sugar=1)")
    merge(40)
    edit("cup, milk=0", "tasks.brew.delay(cup)")
    merge(3)
    edit("cup", "tasks.brew.delay(cup)")
    assert not errors(check())


@pytest.mark.parametrize("leftover", ["pass", "tasks.brew(cup)"])
@pytest.mark.parametrize(("days_ago", "expected"), [(3, ["JOB_REMOVED"]), (100, [])])
def test_a_task_can_go_once_its_last_caller_is_long_gone(edit, merge, check, leftover, days_ago, expected):
    edit("cup", "tasks.brew.delay(cup)")
    merge(200)
    edit("cup", leftover)
    merge(days_ago)
    edit("cup", leftover, body="print(cup)")
    merge(2)
    edit(None)
    assert errors(check()) == expected


def test_a_task_that_never_had_a_caller_takes_an_acknowledgement(edit, merge, check):
    for days_ago, parameters in (200, None), (100, "cup"):
        edit(parameters)
        merge(days_ago)
    edit(None)
    (job,) = (job for job in json.loads(check("--format", "json").stdout)["jobs"] if job["findings"])
    (finding,) = job["findings"]
    assert (finding["code"], "No caller is in sight" in finding["help"]) == ("JOB_REMOVED", True)
    assert not errors(check("--acknowledge", finding["key"], "--reason", "Nothing sends it."))


@pytest.mark.parametrize(("days_ago", "expected"), [(3, ["PAYLOAD_REJECTED"]), (20, [])])
def test_git_settles_a_dropped_reader(write, merge, check, days_ago, expected):
    text, number = "{schema: {type: string}}", "{schema: {type: integer}}"
    write("jobs/a.job.yaml", f"{{name: a, input: {text}, reads: [{text}, {number}]}}")
    merge(40)
    write("jobs/a.job.yaml", f"{{name: a, input: {number}, reads: [{text}, {number}]}}")
    merge(days_ago)
    write("jobs/a.job.yaml", f"{{name: a, input: {number}}}")
    assert errors(check(path="jobs")) == expected


def test_git_does_not_settle_what_only_others_send(write, merge, check):
    write("jobs/a.job.yaml", "{name: a, reads: [{schema: {type: string}}, {schema: {type: integer}}]}")
    merge(40)
    write("jobs/a.job.yaml", "{name: a, reads: [{schema: {type: integer}}]}")
    assert errors(check(path="jobs")) == ["READER_DROPPED"]


@pytest.mark.parametrize("before", ["cup", None])
@pytest.mark.parametrize("days_ago", [0.1, 2])
def test_a_commit_of_the_last_day_must_be_out_first(edit, merge, check, before, days_ago):
    edit(before, "tasks.brew.delay(cup)" if before else "pass")
    merge(40)
    edit("cup, sugar=0", "tasks.brew.delay(cup)" if before else "pass")
    needed = merge(days_ago)
    merge(days_ago / 2)
    edit("cup, sugar=0", "tasks.brew.delay(cup, sugar=1)")
    result = check()
    assert not errors(result)
    assert (f"commit {needed[:7]}, of the last day. That one must be out first" in result.stdout) == (
        days_ago < 1
    )


def test_only_commits_that_touch_the_job_are_read_and_only_for_a_loss(edit, merge, check, write, readings):
    stop_sending_sugar(edit, merge, days_ago=10)
    for number in range(30):
        write("mill/pages.py", f"def page(): return {number}")
        merge(9)
    edit("cup, sugar=0, milk=0", "tasks.brew.delay(cup)")
    assert (errors(check()), readings) == ([], [])
    edit("cup", "tasks.brew.delay(cup)")
    assert (errors(check()), sorted(readings)) == (["PAYLOAD_REJECTED"], [30, 31])


def test_a_commit_that_does_not_parse_never_ran(edit, merge, check):
    for days_ago, call in (
        (40, "tasks.brew.delay(cup)"),
        (3, "tasks.brew.delay(cup,"),
        (2, "tasks.brew.delay(1)"),
    ):
        edit("cup, sugar=0", call)
        merge(days_ago)
    edit("cup", "tasks.brew.delay(1)")
    assert not errors(check())


def test_the_look_goes_past_a_move_of_the_folder(edit, merge, check):
    stop_sending_sugar(edit, merge, days_ago=3)
    git("mv", "mill", "plant")
    merge(2)
    edit("cup", "tasks.brew.delay(cup)", app="plant")
    assert errors(check(path="plant")) == ["PAYLOAD_REJECTED"]


@pytest.mark.parametrize(("depth", "exit_code"), [(1, 2), (2, 1)])
def test_a_shallow_clone_must_reach_past_retention(edit, merge, check, monkeypatch, write, depth, exit_code):
    merge(50)
    stop_sending_sugar(edit, merge, days_ago=3)
    git("clone", f"--depth={depth}", Path.cwd().as_uri(), "clone")
    edit("cup", "tasks.brew.delay(cup)", app="clone/mill")
    monkeypatch.chdir("clone")
    result = check()
    assert (result.exit_code, "git fetch --unshallow" in result.stderr) == (exit_code, exit_code == 2)


@pytest.mark.parametrize(("days_ago", "expected"), [(1, {"QUEUE_CHANGED"}), (20, set())])
@pytest.mark.parametrize(
    "keeper",
    [
        "app.conf.task_queues = [Queue('celery'), Queue('slow')]\n",
        "@shared_task(queue='slow')\ndef stir(): ...\ndef now(): stir()\n",
    ],
)
def test_a_queue_stays_while_a_commit_that_used_it_counts(write, merge, check, keeper, days_ago, expected):
    def release(option, more):
        head = "from celery import Celery, shared_task\nfrom kombu import Queue\napp = Celery()\n"
        call = f"def view(): brew.apply_async((1,){option})\n"
        write("mill/__init__.py", "")
        write("mill/tasks.py", f"{head}@shared_task\ndef brew(cup): ...\n{call}{more}")

    release(", queue='slow'", keeper)
    merge(60)
    release("", keeper)
    merge(days_ago)
    release("", "")
    assert set(errors(check())) == expected


def test_a_task_that_enqueues_itself_never_drains(edit, merge, check, write):
    edit("cup", "brew.delay(1)", body="brew.apply_async((cup,), countdown=60)")
    merge(90)
    edit("cup", body="brew.apply_async((cup,), countdown=60)")
    merge(60)
    edit(None)
    assert "The task enqueues itself" in (result := check()).output and result.exit_code == 1


def test_a_caller_is_found_in_a_file_whose_name_git_quotes(edit, merge, check, write):
    edit("cup, sugar=0", "tasks.brew.delay(cup)")
    merge(40)
    write('mill/a"b.py', "from . import tasks\ntasks.brew.delay(1, sugar=1)\n")
    merge(5)
    write('mill/a"b.py', "")
    merge(3)
    edit("cup", "tasks.brew.delay(cup)")
    assert errors(check()) == ["PAYLOAD_REJECTED"]
