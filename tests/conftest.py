"""Working folders, real Postgres and real servers for the tests that ask, and Hypothesis's settings."""

import gc
import os
import pty
import shutil
import subprocess
import tempfile
import textwrap
import uuid
import warnings
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
import redis
from hypothesis import settings

from databases import new_database
from guard.rabbit import SERVER, rabbitmq
from jobcompat.registry.db.embedded import embedded_postgres
from repositories import start
from scan.support import PASSWORD, eventually, free_port
from servers import Server

pytest.register_assert_rewrite("api.scenario", "confluent.door", "faults.tools")

# Seeded, so that a run fails only for a change. `--hypothesis-profile=long` searches further.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=5000)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if a test is skipped")


def pytest_collection_modifyitems(items):
    """The tests that mostly wait go first, so that the others run meanwhile."""
    items.sort(key=lambda item: item.path.parent.name not in ("guard", "faults"))


def pytest_sessionfinish(session):
    if session.config.getoption("--no-skips"):
        terminal = session.config.pluginmanager.get_plugin("terminalreporter")
        for report in terminal.stats.get("skipped", ()):
            # Nothing that can be installed makes a user root.
            if os.geteuid() == 0 or "only root can" not in str(report.longrepr):
                terminal.write_line(f"\nNo skip is allowed: {report.nodeid}: {report.longrepr[2]}", red=True)
                session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def clean_room(tmp_path, monkeypatch):
    """An empty working folder, and none of the user's variables."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("JOBCOMPAT_") and not name.startswith("JOBCOMPAT_TEST_"):
            monkeypatch.delenv(name)


@pytest.fixture
def write(clean_room, tmp_path):
    def write(name, content):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return name

    return write


@pytest.fixture
def repository(clean_room, monkeypatch, tmp_path):
    start(monkeypatch, tmp_path)


@pytest.fixture
def on_a_terminal():
    """Runs a command with `stream` on a terminal. Gives what is shown there, and what is piped."""

    def run(command, stream, **variables):
        ours, theirs = pty.openpty()
        streams = {"stdout": subprocess.PIPE, stream: theirs}
        environment = os.environ | {"TERM": "xterm"} | variables
        with (
            subprocess.Popen(command, env=environment, text=True, **streams) as child,
            os.fdopen(ours, "rb", 0) as terminal,
        ):
            os.close(theirs)
            shown = b""
            # Linux reports the end of a terminal as an error.
            with suppress(OSError):
                while chunk := terminal.read(4096):
                    shown += chunk
            return shown.decode(), child.communicate()[0]

    return run


@pytest.fixture(scope="session")
def frameworks_python():
    python = Path(__file__).parents[1] / ".tools/frameworks/bin/python"
    if not python.exists():
        pytest.skip("`make test` installs the frameworks")
    return python


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    """A server: JOBCOMPAT_TEST_DATABASE, else a container where Docker answers, else the embedded one."""
    if url := os.environ.get("JOBCOMPAT_TEST_DATABASE"):
        yield url
    elif container := postgres_container():
        with container:
            yield container.get_connection_url()
    else:
        with embedded_postgres(tmp_path_factory.mktemp("postgres")) as url:
            yield url


@pytest.fixture
def database_url(postgres_url):
    """A new, empty database, as a plain postgresql:// URL."""
    with new_database(postgres_url) as url:
        yield url


@pytest.fixture(scope="session")
def server(postgres_url):
    """One server for all tests, with no token. Keep to an app of your own: see `app_name`."""
    with new_database(postgres_url) as url, closing(Server("--database", url)) as server:
        server.url  # noqa: B018 - waits until it is ready
        yield server


@pytest.fixture
def start_server():
    """`start_server(*arguments, **environment_variables)` gives a server that ends with the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **variables: stack.enter_context(closing(Server(*arguments, **variables)))


@pytest.fixture
def app_name():
    return f"app-{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def redis_port():
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    port = free_port()
    reader = f"reader on >{PASSWORD} ~* +@read +@connection +@transaction -keys".split()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--user", *reader]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder) as server,
    ):
        try:
            with redis.Redis("127.0.0.1", port) as client:
                eventually(client.ping, redis.ConnectionError)
            yield port
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def management_port():
    """That of the RabbitMQ at `amqp_url`."""
    return free_port()


@pytest.fixture(scope="session")
def amqp_url(tmp_path_factory, management_port):
    if not SERVER.exists():
        pytest.skip("rabbitmq-server is not installed")
    with rabbitmq(tmp_path_factory.mktemp("rabbitmq"), management_port) as url:
        yield url


def postgres_container():
    # Slow to import, and most runs of a single test need no database.
    from docker.errors import DockerException
    from testcontainers.community.postgres import PostgresContainer

    # With no engine, Docker's client leaves a socket open. Collect it here, or it fails some test.
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        with suppress(DockerException):
            return PostgresContainer("postgres:18", driver=None)
        gc.collect()
    return None
