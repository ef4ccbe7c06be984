"""A class counts for as long as a pickle of it may be queued, in other frameworks as in RQ."""

import json

import pytest

TASKS = "import cups, huey\nq = huey.RedisHuey('q')\n@q.task()\ndef brew(cup): ...\nbrew(anything)\n"


@pytest.fixture
def release(write):
    def release(classes, call=""):
        write("app/cups.py", classes)
        write("app/work.py", TASKS + call)

    return release


@pytest.mark.parametrize(("days_ago", "exit_code"), [(3, 1), (20, 0)])
def test_git_shows_the_jobs_that_hold_a_deleted_class(release, merge, run, days_ago, exit_code):
    release("class Cup: ...")
    merge(60)
    release("class Cup: ...", "brew(cups.Cup())")
    merge(days_ago + 2)
    release("class Cup: ...")
    merge(days_ago)
    release("")
    assert run("check", "app", "--against", "git:main").exit_code == exit_code
    merge(0)
    assert len(json.loads(run("history", "app", "--format", "json").stdout)["refused"]) == exit_code


def test_extracted_contracts_keep_the_classes(release, run):
    release("class Cup: ...")
    assert run("extract", "app", "--output", "before.job.yaml").exit_code == 0
    release("class Cup: ...\nclass Mug: ...", "brew(cups.Cup())")
    assert run("check", "app", "--against", "before.job.yaml").exit_code == 0
    release("class Cup: ...\nclass Mug: ...", "brew(cups.Mug())")
    assert "the class `cups.Mug`" in run("check", "app", "--against", "before.job.yaml").stdout


def test_no_plan_sends_a_class_before_workers_have_it(release, merge, run):
    release("class Cup: ...")
    merge(60)
    release("class Cup: ...\nclass Mug: ...", "brew(cups.Mug())")
    result = run("plan", "app", "--against", "git:main")
    assert "plan: 2 releases" in result.stdout and "the class `cups.Mug`" in result.stdout


def test_a_plans_first_release_brings_its_classes(release, write, merge, run):
    release("class Cup: ...")
    merge(60)
    write("app/cups.py", "class Cup: ...\nclass Mug: ...")
    write("app/work.py", TASKS.replace("(cup)", "(cup, spare=None)") + "brew(anything, spare=cups.Mug())")
    assert "plan: 2 releases" in run("plan", "app", "--against", "git:main").stdout
