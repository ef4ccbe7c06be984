"""A large app's readings are kept on disk, and none is used once anything that it rests on has changed."""

import time

import pytest

from jobcompat.extract.python.reader import PythonReader
from repositories import commit

TASKS = "from celery import shared_task\n@shared_task\ndef mail(to{}): ...\n"
CALLER = "from shop.tasks import mail\ndef send(to):\n    mail.delay(to{})\n"


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("JOBCOMPAT_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture
def check(run, write, cache, repository, monkeypatch):
    """Gives the exit status, and how many releases were read for it."""
    monkeypatch.setattr("jobcompat.loading.readers._LARGE", 1)
    readings, read = [], PythonReader.read
    monkeypatch.setattr(PythonReader, "read", lambda *given: readings.append(1) or read(*given))
    write("shop/__init__.py", "")
    write("shop/tasks.py", TASKS.format(""))
    write("shop/views.py", CALLER.format(""))
    commit()

    def checked():
        readings.clear()
        time.sleep(0.1)  # A file that is as young as the reading may have changed during it.
        return run("check", "shop", "--against", "git:main").exit_code, len(readings)

    assert (checked(), checked()) == ((0, 2), (0, 0))
    return checked


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shop/tasks.py", TASKS.format(", cc")),
        ("shop/more.py", CALLER.format(", 1")),
        ("shop/inner/more.py", CALLER.format(", 1")),
        ("pyproject.toml", '[tool.jobcompat]\njobs."shop.tasks.mail".calls = [{args = 2}]\n'),
    ],
)
def test_a_change_is_seen(check, write, name, text):
    write(name, text)
    assert check()[0] == 1
    assert check() == (1, 0)


def test_a_new_commit_is_read(check, write):
    write("shop/tasks.py", TASKS.format(", cc=None"))
    write("shop/views.py", CALLER.format(", cc=1"))
    commit()
    write("shop/tasks.py", TASKS.format(""))
    write("shop/views.py", CALLER.format(""))
    assert check()[0] == 1


def test_a_broken_entry_is_passed_over(check, cache, monkeypatch):
    for entry in cache.glob("readings/*"):
        entry.write_bytes(entry.read_bytes()[:-10])
    assert check() == (0, 2)
    monkeypatch.setenv("JOBCOMPAT_CACHE", "off")
    assert check() == (0, 2)


def test_the_copies_that_a_plan_tries_are_not_kept(check, run, write, cache):
    write("shop/tasks.py", TASKS.format(", cc=None"))
    write("shop/views.py", CALLER.format(", cc=1"))
    assert check()[0] == 1
    kept = set(cache.glob("readings/*"))
    assert "plan: 2 releases" in run("plan", "shop", "--against", "git:main").stdout
    assert set(cache.glob("readings/*")) == kept
