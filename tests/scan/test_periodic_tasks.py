"""django-celery-beat's table. periodic_tasks.json is what `dumpdata` wrote, with 2.9 on Django 5.2."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner
from kombu.utils.json import dumps

from jobcompat.cli import main
from scan.support import TEXT, message, places, task, troubles

DUMP = Path(__file__).with_name("periodic_tasks.json")


def table(*changes):
    """The option, with a file that has the real row of `mail(1)` once for each change to its fields."""
    cleanup, mail = json.loads(DUMP.read_text())
    rows = [mail | {"fields": mail["fields"] | change} for change in changes]
    Path("rows.json").write_text(json.dumps([cleanup, *rows]))
    return "--periodic-tasks", "rows.json"


@pytest.fixture(autouse=True)
def _queue(celery):
    celery().send_task("mail", [1, 2])


def test_a_contract_that_names_a_database_needs_its_rows(retirable):
    retire = retirable(scheduleStore="database")
    assert "--periodic-tasks" in retire()
    assert retire(*table({})) == "its jobs are still queued"
    assert retire(*table({"enabled": False})) == "its jobs are still queued"
    assert "cannot be read" in retire(*table({"args": "[1,"}))
    assert retire(*table({"args": "[1, 2]"})) is None


def test_an_empty_table_will_do_but_not_an_old_file(retirable):
    retire, rows = retirable(scheduleStore="database"), Path("rows.json")
    rows.write_text("[]")
    os.utime(rows, (0, 0))
    assert "dump the table again" in retire("--periodic-tasks", rows)
    rows.touch()
    assert retire("--periodic-tasks", rows) is None


def test_a_message_from_the_table_shows_that_there_is_one(retirable, celery):
    retire = retirable()
    celery().send_task("mail", [1, 2], headers={"periodic_task_name": "daily"})
    assert "--periodic-tasks" in retire()
    assert retire(*table()) is None


def test_unless_it_is_another_apps(retirable, celery):
    celery().send_task("theirs", queue="other", headers={"periodic_task_name": "daily"})
    assert retirable()("--queue", "celery") is None


def test_a_scan_for_another_framework_does_not_see_the_table(retirable, broker):
    broker.enqueue(message("mail", 1, 2))
    assert "`scheduleStore`" in retirable(scheduleStore="database")(framework="dramatiq")


def test_the_rows_can_be_piped(db, tmp_path):
    (release := tmp_path / "jobs.json").write_text(json.dumps([task("mail", "a", b=0)]))
    words = ["scan", db.read_only, "--framework", "celery", "--watch", "0", "--against", str(release)]
    result = CliRunner().invoke(main, [*words, "--periodic-tasks", "-"], input=DUMP.read_bytes())
    assert "1 ready, 1 to follow" in result.stdout


def test_rows_are_tried_on_the_new_workers(scan):
    release = [task("mail", "a", "b"), task("remind", ("at", TEXT | {"format": "date-time"}))]
    remind = {"task": "remind", "args": "", "kwargs": dumps({"at": datetime(2026, 1, 2, tzinfo=UTC)})}
    found = scan("celery", "--next", release, *table({}, remind, remind | {"enabled": False}))
    assert places(found) == {"mail": {"ready": 1, "step": 1}, "remind": {"step": 1, "dead": 1}}
    assert troubles(found) == {("rejected", "mail"): 1}


def test_only_retiring_needs_the_rows(scan):
    release = [task("mail", "a", "b") | {"scheduleStore": "database"}]
    assert scan("celery", "--next", release)["verdict"] == "compatible"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        '[{"model": "django_celery_beat.periodictasks", "fields": {}}]',
        '[{"model": "django_celery_beat.periodictask", "fields": {"name": "daily"}}]',
    ],
)
def test_any_other_file_is_refused(scan_text, text):
    Path("rows.json").write_text(text)
    result = scan_text("celery", "--next", [task("mail", "a")], "--periodic-tasks", "rows.json")
    assert (result.exit_code, "dumpdata" in result.stderr) == (2, True)
