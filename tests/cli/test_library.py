"""The library and the client load a release as the command line does."""

import gc
import json
import logging
import subprocess
import sys
from pathlib import Path

import pytest

import jobcompat
from jobcompat import Client, InvalidInput, JobcompatError
from repositories import commit, git

OLD = """\
from celery import shared_task

@shared_task
def refund(order): ...

refund.delay(x)
"""
NEW = OLD.replace("(order)", "(order, reason=None)").replace("(x)", "(x, reason=y)")
UNRESOLVED = OLD + "register(refund)\n"


@pytest.fixture(autouse=True)
def changed(repository, write):
    """`src` is changed since `main`, and `old` is a copy of what it was."""
    write("src/shop/tasks.py", OLD)
    write("old/shop/tasks.py", OLD)
    commit()
    git("switch", "-c", "change")
    write("src/shop/tasks.py", NEW)


@pytest.fixture
def both(run):
    """The library's answer, which must be all that the command prints."""

    def both(against, path="src", command="check"):
        printed = run(command, path, "--against", against, "--format", "json").stdout
        answer = (jobcompat.compare if command == "check" else jobcompat.plan)(against, path)
        assert answer == json.loads(printed)
        return answer

    return both


@pytest.mark.parametrize(
    "against", ["old", "git:main", "git:HEAD", "git:main:src", "git:main:old", "git:main:./old"]
)
def test_every_previous_release_gives_the_commands_report_and_plan(both, against):
    assert both(against)["verdict"] == "incompatible"
    assert len(both(against, command="plan")["releases"]) == 2


def test_files_of_contracts_are_read_from_git_too(both, write):
    write("jobs/a.job.yaml", "name: a\ninput: {schema: {type: string}}")
    assert both("git:main", "jobs")["verdict"] == "compatible"
    commit()
    write("jobs/a.job.yaml", "name: a\ninput: {schema: {type: integer}}")
    assert both("git:HEAD", "jobs")["verdict"] == "incompatible"


def test_only_the_new_side_acknowledges(both, write):
    (job,) = both("git:main")["jobs"]
    keys = json.dumps([{"key": finding["key"], "reason": "drained"} for finding in job["findings"]])
    write("old/acknowledged.yaml", keys)
    assert both("old")["verdict"] == "incompatible"
    write("src/acknowledged.yaml", keys)
    assert both("git:main")["verdict"] == "compatible"


@pytest.mark.parametrize("against", ["old", "git:main"])
def test_the_new_settings_stand_in_for_missing_ones(both, write, against):
    for folder in ("src", "old"):
        write(f"{folder}/shop/tasks.py", OLD)
        write(f"{folder}/shop/broken.py", "import celery\ndef f(:")
    commit()
    git("branch", "--force", "main")
    write("src/pyproject.toml", '[tool.jobcompat]\nexclude = ["**/broken.py"]')
    assert both(against)["verdict"] == "compatible"


@pytest.mark.parametrize("against", ["git:", "git:nowhere", "git:main:", "git:main:nothing", "nothing"])
def test_an_error_is_the_commands(run, against):
    with pytest.raises(JobcompatError) as raised:
        jobcompat.compare(against, "src")
    assert run("check", "src", "--against", against).stderr == f"error: {raised.value}\n"


def test_an_empty_path_is_not_the_working_folder():
    with pytest.raises(InvalidInput, match="previous: the path is empty"):
        jobcompat.compare("", "src")


def test_a_path_object_is_never_a_commit():
    with pytest.raises(InvalidInput, match="cannot read git:main"):
        jobcompat.compare(Path("git:main"), "src")


def test_contracts_as_values_need_the_path_in_git():
    assert jobcompat.compare("git:main:src", [])["jobs"][0]["id"] == "shop.tasks.refund"
    with pytest.raises(InvalidInput, match="give `git:main:PATH`"):
        jobcompat.compare("git:main", [])


def test_the_library_logs_and_prints_nothing(write, caplog, capfd):
    write("src/shop/tasks.py", UNRESOLVED)
    with caplog.at_level(logging.INFO, "jobcompat"):
        jobcompat.compare("git:main", "src")
    warning, note = caplog.record_tuples
    assert warning[:2] == ("jobcompat", logging.WARNING) and "`jobcompat extract src`" in warning[2]
    assert note[2].startswith("Compared with main")
    assert capfd.readouterr() == ("", "")


def test_what_git_says_of_a_damaged_object_is_in_the_error_alone(capfd):
    id = git("rev-parse", "main:src/shop/tasks.py")
    damaged = Path(".git/objects", id[:2], id[2:])
    damaged.unlink()
    damaged.write_text("damaged")
    with pytest.raises(JobcompatError, match=r"lacks the object .*header"):
        jobcompat.compare("git:main", "src")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("switch", [gc.enable, gc.disable])
def test_the_garbage_collector_is_left_as_it_was(request, switch):
    request.addfinalizer(gc.enable)
    switch()
    before = gc.isenabled(), gc.get_threshold()
    frozen = gc.get_freeze_count()
    jobcompat.compare("git:main", "src")
    Client("http://127.0.0.1", "shop", contracts="src").close()
    assert (gc.isenabled(), gc.get_threshold()) == before
    assert gc.get_freeze_count() <= frozen


def test_files_of_contracts_import_neither_git_nor_extraction(releases):
    code = "import sys, jobcompat; jobcompat.compare('new', 'new'); print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not imported & {
        "jobcompat.loading.git",
        "jobcompat.extract.python",
        "jobcompat.cli",
        "click",
        "logging",
    }


def test_the_client_reads_source(run, server, app_name):
    with Client(server.url, app_name, contracts="old") as client:
        assert client.register("old", "r1")
        printed = run("check", "src", "--url", server.url, "--app", app_name, "--format", "json").stdout
        assert client.check("src").report.json() == json.loads(printed)
        assert len(client.plan("src").releases) == 2
        assert client.validate("shop.tasks.refund", {"args": [1], "kwargs": {}})
        assert not client.validate("shop.tasks.refund", {"args": [1, 2], "kwargs": {}})
