"""Repositories that lack the content of some files, and cannot fetch it."""

import json
from pathlib import Path

import pytest

from jobcompat.extract.python.reader import PythonReader
from repositories import commit, git

TASKS = "from celery import shared_task\n@shared_task\ndef brew({}): ...\n"
VIEWS = "from mill.tasks import brew\ndef view(cup):\n    brew.delay({})\n"
SETTINGS = 'exclude = ["mill/scripts"]\n'
SCRIPT = "mill/scripts/once.py"


@pytest.fixture(autouse=True)
def app(repository, write):
    """Three commits. The second stops sending `sugar`, and each has another script than the work tree."""
    write("jobcompat.toml", SETTINGS)
    write("mill/__init__.py", "")
    write("mill/tasks.py", TASKS.format("cup, sugar=0"))
    for number, sent in enumerate(["cup, sugar=1", "cup", "cup"]):
        write("mill/views.py", VIEWS.format(sent))
        write(SCRIPT, f"number = {number}\n")
        commit()
    write(SCRIPT, "")


@pytest.fixture(params=["no remote", "a remote that is gone"])
def lose(request, tmp_path):
    def lose(*names):
        if request.param != "no remote":
            git("remote", "add", "origin", str(tmp_path / "gone"))
            git("config", "remote.origin.promisor", "true")
        for id in git("rev-parse", *names).split():
            Path(".git/objects", id[:2], id[2:]).unlink()

    return lose


@pytest.fixture
def check(run):
    return lambda: run("check", "mill", "--against", "git:main")


def lacks(result, name):
    return result.exit_code == 2 and f"cannot read main:{name}: " in result.stderr


def test_an_excluded_file_is_not_needed(lose, check, run, write):
    lose(*(f"main~{age}:{SCRIPT}" for age in range(3)))
    assert check().exit_code == 0
    found = json.loads(run("history", "mill", "--format", "json").stdout)
    assert (found["commits"], found["changed"], found["unreadable"]) == (3, 2, [])
    # Only the oldest commit shows that this breaks.
    write("mill/tasks.py", TASKS.format("cup"))
    assert "error[PAYLOAD_REJECTED]" in check().stdout


def test_a_commit_without_settings_has_todays_exclusions(lose, check, write):
    git("rm", "jobcompat.toml")
    git("commit", "-m", "No settings")
    write("jobcompat.toml", SETTINGS)
    lose(f"main:{SCRIPT}")
    assert check().exit_code == 0


def test_a_call_is_found_between_commits_whose_patches_git_cannot_give(lose, check, write):
    git("checkout", "--orphan", "other")
    for number, sent in enumerate(["cup", "cup, sugar=1", "cup"]):
        write("mill/views.py", VIEWS.format(sent))
        write(SCRIPT, f"other = {number}\n")
        commit()
    git("branch", "-M", "main")
    lose(f"main~1:{SCRIPT}")
    write("mill/tasks.py", TASKS.format("cup"))
    assert "error[PAYLOAD_REJECTED]" in check().stdout


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mill/more.py", "import os\n"),
        ("mill/scripts/grind.job.yaml", "name: grind\n"),
        ("mill/acknowledged.yaml", "[]\n"),
        ("jobcompat.toml", f"{SETTINGS}\n"),
    ],
)
def test_a_needed_file_is_named(lose, check, write, name, text):
    write(name, text)
    commit()
    write(name, f"{text}\n")
    lose(f"main:{name}")
    assert lacks(check(), name)


@pytest.mark.parametrize(("link", "target"), [("once.py", "mill/scripts/once.py"), ("more", "scripts")])
def test_an_excluded_file_is_needed_where_a_link_leads_to_it(lose, check, write, link, target):
    write("jobcompat.toml", 'exclude = ["scripts", "mill/scripts"]\n')
    lost = write("scripts/other.py" if link == "more" else target, "import os\n")
    Path("mill", link).symlink_to(f"../{target}")
    commit()
    write(lost, "")
    lose(f"main:{lost}")
    assert lacks(check(), "mill/more/other.py" if link == "more" else "mill/once.py")


def test_a_deleted_file_that_may_have_had_the_tasks_is_named(lose, run):
    git("mv", "mill", "works")
    lose("main:mill/tasks.py")
    result = run("check", "works", "--against", "git:main")
    assert result.exit_code == 2 and "lacks the object mill/tasks.py" in result.stderr


def test_history_needs_a_file_from_the_commit_that_stops_excluding_it(lose, run, write):
    write("jobcompat.toml", "")
    git("commit", "-m", "Read the scripts", "jobcompat.toml")
    lose(f"main:{SCRIPT}")
    (entry,) = json.loads(run("history", "mill", "--format", "json").stdout)["unreadable"]
    assert entry["subject"] == "Read the scripts" and SCRIPT in entry["cause"]


def test_a_commit_that_lacks_a_file_is_not_read(lose, check, write, monkeypatch):
    """In a large app, a replay would spend seconds on each such commit."""
    lose("main:mill/views.py")
    write("mill/views.py", "")
    folders, read = [], PythonReader.read
    monkeypatch.setattr(PythonReader, "read", lambda own, folder: folders.append(folder) or read(own, folder))
    assert lacks(check(), "mill/views.py") and len(folders) == 1
