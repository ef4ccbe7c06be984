import json
from contextlib import ExitStack
from pathlib import Path

import dramatiq
import pytest
import redis
from celery import Celery
from click.testing import CliRunner
from dramatiq.brokers.redis import RedisBroker

from api.scenario import App
from jobcompat.cli import main
from scan.support import PASSWORD, task

# What docs/scan.md gives a user who may ask the workers.
ASKER = ["~*", "+@read", "+@connection", "+@transaction", "&*celery.pidbox", "+publish"]
ASKER.append("(~*reply.jobcompat.pidbox +sadd +srem +expire +blpop +del)")


@pytest.fixture
def db(redis_port):
    """An empty Redis, with all rights."""
    with redis.Redis("127.0.0.1", redis_port, protocol=2) as client:
        client.flushall()
        client.url = f"redis://127.0.0.1:{redis_port}/0"
        client.read_only = f"redis://reader:{PASSWORD}@127.0.0.1:{redis_port}/0"
        yield client


@pytest.fixture
def celery(db):
    """`celery(**transport_options)` gives an app that enqueues."""
    with ExitStack() as stack:

        def app(**options):
            made = stack.enter_context(Celery(broker=db.url, set_as_current=False))
            made.conf.update(broker_transport_options=options, broker_pool_limit=None)
            return made

        yield app


@pytest.fixture
def broker(db):
    """Dramatiq's."""
    dramatiq.set_broker(broker := RedisBroker(client=db))
    return broker


@pytest.fixture
def run(clean_room):
    """Runs a command, with each list of contracts among its arguments in a file: v1, v2…"""

    def run(*arguments):
        words, files = [], 0
        for argument in arguments:
            if isinstance(argument, list):
                Path(f"v{(files := files + 1)}.json").write_text(json.dumps(argument))
            words.append(f"v{files}.json" if isinstance(argument, list) else str(argument))
        return CliRunner().invoke(main, words, env={"COLUMNS": "200"}, catch_exceptions=False)

    return run


@pytest.fixture
def scan_text(db, run):
    """Always as a user who may only read, and not use KEYS."""
    return lambda framework, *more: run("scan", db.read_only, "--framework", framework, "--watch", 0, *more)


@pytest.fixture
def scan(scan_text):
    """Gives the JSON, with the exit code as `exit`."""

    def scan(*arguments):
        result = scan_text(*arguments, "--format", "json")
        assert result.stdout, result.stderr
        return json.loads(result.stdout) | {"exit": result.exit_code}

    return scan


@pytest.fixture
def retirable(server, app_name, db, run):
    """Version 1 sends one argument, and has given way to version 2, whose contract also has `keys`."""
    app = App(server.http, app_name)
    db.execute_command("ACL", "SETUSER", "asker", "on", ">word", *ASKER)

    def retirable(**keys):
        for number, more in (1, {}), (2, keys):
            app.release(f"r{number}", [task("mail", "user", calls=[{"args": number}], b=0) | more])
            app.deploy(f"r{number}")
        return retire

    def retire(*more, framework="celery", url=None):
        """Gives why version 1 is kept, if it is."""
        url = url or (db.url.replace("//", "//asker:word@") if "--ask-workers" in more else db.read_only)
        registry = "--url", server.url, "--app", app_name, "--environment", "production"
        options = "--framework", framework, "--watch", 0, "--format", "json", "--retire"
        found = json.loads(run("scan", url, *registry, *options, *more).stdout)
        (decision,) = found["decisions"]
        assert bool(app.get("jobs/mail")["retired"]) == (decision["kept"] is None)
        return " ".join(found["counts"]["gaps"]) or decision["kept"]

    return retirable
