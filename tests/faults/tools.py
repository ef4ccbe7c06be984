"""Ways to catch a write half done, and to harm the processes that a test has started."""

import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import asyncpg
import httpx
import psutil

from api.scenario import App, job

STALLING = os.pathsep.join([str(Path(__file__).with_name("stalling")), os.environ.get("PYTHONPATH", "")])


def until(condition):
    """The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to that"
        time.sleep(0.02)
    return result


def family(pid):
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def each(processes, action):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)


@contextmanager
def frozen(pid):
    # The parent first, so that it starts no child meanwhile.
    psutil.Process(pid).suspend()
    processes = family(pid)
    try:
        each(processes, psutil.Process.suspend)
        yield
    finally:
        each(processes, psutil.Process.resume)


class Postgres:
    def __init__(self, data, url):
        self.data, self.url = data, url
        # For a server. Its pruning would be counted among the writes that wait.
        self.options = "--database", url, "--keep-refused", "forever"

    @property
    def pid(self):
        return int((self.data / "postgres/postmaster.pid").read_text().split()[0])

    def kill(self):
        each(family(self.pid), psutil.Process.kill)


@contextmanager
def session(url):
    """Yields a function from a statement to its first value. What it locks, it holds until `ROLLBACK`."""
    with asyncio.Runner() as runner:
        connection = runner.run(asyncpg.connect(url))
        try:
            runner.run(connection.execute("BEGIN"))
            yield lambda statement: runner.run(connection.fetchval(statement))
        finally:
            connection.terminate()
            runner.run(asyncio.sleep(0))


def waiting(sql):
    return sql("SELECT count(*) FROM pg_locks WHERE NOT granted")


def hold_app(sql, name):
    sql(f"SELECT pg_advisory_xact_lock(hashtextextended('{name}', 0))")


def hold_last_statement(sql):
    """A registration then waits with all else written."""
    sql("LOCK submissions IN EXCLUSIVE MODE")


def send_release(server, app, number):
    """The status, or None where no answer came."""
    body = {"release": f"r{number}", "jobs": [job(n) | {"taskVersion": number} for n in "abc"]}
    try:
        return server.http.post(f"/v1/apps/{app}/releases", json=body).status_code
    except httpx.TransportError:
        return None


def stored_releases(server, name):
    """Their numbers, once it is seen that each is whole: it has changed each of the three jobs."""
    app = App(server.http, name)
    labels = [entry["release"] for entry in app.get("releases", limit=1000)["items"]]
    assert app.latest() == dict.fromkeys("abc", len(labels))
    return sorted(int(label[1:]) for label in labels)


@contextmanager
def releasing(server, apps):
    """A writer for each app, until its first failure. Yields what each has had confirmed, and them."""
    confirmed = {app: [] for app in apps}
    is_over = False
    assert server.http.get("/health").is_success  # Only one thread can wait for its start.

    def write(app):
        status, numbers = None, confirmed[app]
        while not is_over and (status := send_release(server, app, len(numbers) + 1)) == 201:
            numbers.append(len(numbers) + 1)
        return status

    with ThreadPoolExecutor(len(apps)) as pool:
        writers = [pool.submit(write, app) for app in apps]
        try:
            until(lambda: all(len(numbers) >= 3 for numbers in confirmed.values()))
            yield confirmed, writers
        finally:
            is_over = True
