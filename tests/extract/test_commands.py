"""`extract`, and the commands that take a folder of source."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from jobcompat.cli import main
from jobcompat.loading.release import read
from repositories import commit, git

OLD = "import dramatiq\n\n@dramatiq.actor\ndef audit(a): ...\n\naudit.send(x)\n"
NEW = OLD.replace("(a)", "(a, b=None)").replace("(x)", "(x, b=y)")


@pytest.fixture(autouse=True)
def committed(repository):
    write("src/shop/tasks.py", OLD)
    commit()


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


def test_the_file_loads_as_what_was_extracted():
    write(
        "src/shop/odd.py",
        "import dramatiq\n@dramatiq.actor\ndef no(a='1e3', b='null', c=1e22, d='a\\n b ', e={1: 2}): ...",
    )
    assert run("extract src --output out/tasks.job.yaml").exit_code == 0
    assert read(Path("out")).contracts == read(Path("src")).contracts
    assert run("extract src").stdout == Path("out/tasks.job.yaml").read_text(encoding="utf-8")


def test_the_source_is_never_run():
    write("src/shop/__init__.py", "open('ran', 'w')")
    assert run("extract src").exit_code == 0
    assert not Path("ran").exists()


def test_what_is_unresolved_is_listed_with_its_setting():
    write("src/shop/tasks.py", OLD + "register(audit)\n")
    listed = run("extract src").stderr
    assert "src/shop/tasks.py:7: `audit` is handed to code" in listed and "other-calls = false" in listed
    assert "`jobcompat extract src` lists them" in run("check src").stderr


@pytest.mark.parametrize("command", ["extract", "check"])
def test_a_file_that_does_not_parse_and_a_folder_with_no_task_give_no_verdict(command):
    write("src/broken.py", "def f(:")
    write("plain/util.py", "x = 1")
    broken, plain = run(f"{command} src"), run(f"{command} plain")
    assert (broken.exit_code, plain.exit_code) == (2, 2)
    assert "src/broken.py:1" in broken.stderr


@pytest.mark.parametrize("path", [".", "src", "src/shop"])
def test_a_check_against_git_points_at_the_function(path):
    write("src/shop/tasks.py", NEW)
    result = run(f"check {path} --against git:main")
    assert (result.exit_code, "--> src/shop/tasks.py:4" in result.stdout) == (1, True)


def test_a_package_has_the_same_name_in_git_as_on_disk():
    write("src/shop/__init__.py", "")
    write("src/shop/mail/tasks.py", "import celery\n@celery.shared_task\ndef send(): ...")
    commit()
    assert "compatible: 0 of 1 task changed" in run("check src/shop/mail --against git:main").stdout


def test_the_top_of_the_repository_is_no_package():
    write("__init__.py", "")
    write("tasks.py", "import celery\n@celery.shared_task\ndef send(): ...")
    commit()
    assert "compatible: 0 of 2 tasks changed" in run("check . --against git:main").stdout


def test_a_removed_task_is_found_at_the_base():
    write("src/shop/tasks.py", "import dramatiq\n@dramatiq.actor\ndef other(): ...")
    assert "--> main:src/shop/tasks.py:4" in run("check src --against git:main").stdout


def test_a_moved_folder_is_no_first_release():
    git("mv", "src", "app")
    write("app/shop/tasks.py", NEW)
    assert "--against git:main:src" in run("check app --against git:main").stderr
    assert run("check app --against git:main:src").exit_code == 1


def test_new_settings_also_describe_the_base():
    tasks = "from lib import job\n@job\ndef audit({}): ..."
    write("src/shop/tasks.py", tasks.format("a"))
    commit()
    write("src/shop/tasks.py", tasks.format("a, b"))
    write("pyproject.toml", '[tool.jobcompat]\ndecorators."lib.job".framework = "celery"')
    assert "PAYLOAD_REJECTED" in run("check src --against git:main").stdout


def test_an_extracted_file_never_hides_the_source_and_a_written_one_stands_for_it():
    run("extract src --output src/tasks.job.yaml")
    write("src/other.job.yaml", "name: other\ninput: {schema: {type: string}}")
    commit()
    write("src/shop/tasks.py", NEW)
    assert "incompatible: 1 of 2 tasks changed" in run("check src --against git:main").stdout
    Path("src/tasks.job.yaml").unlink()
    write("src/audit.job.yaml", "name: audit\nqueue: written")
    assert [job.queue for job in read(Path("src")).contracts if job.id == "audit"] == ["written"]


def test_a_break_is_acknowledged_beside_the_source():
    write("src/shop/tasks.py", NEW)
    (job,) = json.loads(run("check src --against git:main --format json").stdout)["jobs"]
    keys = [{"key": finding["key"], "reason": "drained"} for finding in job["findings"]]
    write("src/acknowledged.yaml", json.dumps(keys))
    assert run("check src --against git:main").exit_code == 0


def test_a_faulty_overlay_names_the_function():
    write("pyproject.toml", '[tool.jobcompat]\njobs.audit.intent = {a = "payload.("}')
    assert [run(f"{command} src").stderr[:27] for command in ("extract", "check")] == [
        "error: src/shop/tasks.py:4:"
    ] * 2


def test_a_plan_starts_from_source():
    write("src/shop/tasks.py", NEW)
    assert len(json.loads(run("plan src --against git:main --format json").stdout)["releases"]) == 2


def test_source_is_registered(start_server, database_url):
    registry = f"--url {start_server('--database', database_url).url} --app shop"
    assert run(f"register src {registry} --release 1").exit_code == 0
    write("src/shop/tasks.py", NEW)
    assert "--> src/shop/tasks.py:4" in run(f"register src {registry} --release 2").stdout


def test_the_manual_shows_what_is_extracted():
    page = (Path(__file__).parents[2] / "docs/extract.md").read_text(encoding="utf-8")
    source, shown, settings = (
        re.search(rf"```{info}\n(.*?)```", page, re.S)[1] for info in ("py", "yaml", "toml")
    )
    write("src/shop/tasks.py", source)
    assert run("extract src").stdout.partition("---\n")[2] == shown
    write("pyproject.toml", settings)
    assert read(Path("src")).contracts[0].examples
