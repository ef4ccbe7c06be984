"""`jobcompat serve` as a process: starting, stopping, and what outlives it."""

import asyncio
import shlex
import signal
import socket

import pytest
from sqlalchemy import make_url, text

from api.scenario import App, checked, example, job
from databases import execute
from jobcompat.registry.db.database import connect


def failure(server):
    assert server.process.wait(60) == 2
    (line,) = server.errors.splitlines()
    return line


def send_printed_request(server):
    _, _, url, _, body = shlex.split(server.wait_for(r"(?m)^curl .*\n")[0])
    return server.http.post(url, content=body)


def test_the_embedded_postgres_stops_with_the_server_and_keeps_its_data(tmp_path, start_server):
    unset = {"JOBCOMPAT_DATA": "", "JOBCOMPAT_DATABASE": "", "JOBCOMPAT_ADMIN_TOKEN": ""}
    server = start_server("--log-level", "warning", HOME=str(tmp_path), XDG_DATA_HOME="", **unset)
    App(server.http, "shop").register(job("first"))
    (pid_file,) = tmp_path.glob("**/jobcompat/postgres/postmaster.pid")
    data = pid_file.parents[1]
    assert (server.stop(), server.errors, pid_file.exists()) == (0, "", False)

    server = start_server(JOBCOMPAT_DATA=str(data))
    App(server.http, "shop").register(job("second"))
    server.process.kill()
    server.process.wait()

    server = start_server(
        "--data", data, "--log-level", "warning", JOBCOMPAT_DATABASE="an option wins over this"
    )
    assert App(server.http, "shop").latest() == {"first": 1, "second": 1}
    server.process.send_signal(signal.SIGINT)
    assert (server.process.wait(60), server.errors, pid_file.exists()) == (0, "", False)


def test_two_servers_start_at_once_on_an_empty_database(database_url, start_server, tmp_path):
    one = start_server("--database", database_url)
    other = start_server(JOBCOMPAT_DATABASE=database_url, JOBCOMPAT_DATA=str(tmp_path))
    App(one.http, "shop").register(job("mail"))
    App(other.http, "shop").register(job("mail", "to"), 409)
    assert list(tmp_path.iterdir()) == []


def test_with_postgres_away_the_answer_is_503_until_it_is_back(postgres_url, database_url, start_server):
    def admit(allowed):
        execute(postgres_url, f"ALTER DATABASE {name} ALLOW_CONNECTIONS {allowed}")

    name = make_url(database_url).database
    server = start_server("--database", database_url)
    app = App(server.http, "shop")
    app.register(job("mail"))
    admit(False)
    everyone = f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{name}'"
    execute(postgres_url, everyone)
    checked(server.http.get("/health"), 503)
    app.get("jobs", 503)
    app.register(job("report"), 503)
    admit(True)
    checked(server.http.get("/health"), 200)
    assert app.latest() == {"mail": 1}


def test_the_examples_come_with_a_request_that_is_refused(database_url, start_server):
    server = start_server("--database", database_url, "--examples")
    checked(send_printed_request(server), 409)
    assert len(server.http.get("/v1/apps").json()["items"]) == 8
    charge = App(server.http, "example-charge")
    charge.retire("charge", workers=[1], payloads=[1, 2])
    charge.release("mine", [example("charge/3-drop-old")])
    finished = charge.get("jobs/charge")

    checked(send_printed_request(start_server("--database", database_url, JOBCOMPAT_EXAMPLES="1")), 409)
    assert charge.get("jobs/charge") == finished


def test_a_busy_port_is_one_line(start_server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        server = start_server("--port", busy.getsockname()[1], "--data", tmp_path)
        assert "already in use" in failure(server)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("sqlite:///jobs.db", "must look like"),
        ("postgresql://me:secret@/jobs?host={}", "cannot use the database"),
    ],
)
def test_a_bad_database_is_one_line(start_server, tmp_path, url, cause):
    line = failure(start_server("--database", url.format(tmp_path)))
    assert cause in line
    assert "secret" not in line


def test_with_no_token_it_will_not_start_on_another_address(start_server, tmp_path):
    server = start_server("--host", "0.0.0.0", "--data", tmp_path, JOBCOMPAT_ADMIN_TOKEN="")
    assert "JOBCOMPAT_ADMIN_TOKEN" in failure(server)


@pytest.mark.parametrize("status", [201, 503], ids=["the server is stopped", "the connection is lost"])
def test_a_write_in_hand_ends_whole_or_not_at_all(database_url, start_server, status):
    # Pruning would wait for the same table.
    server = start_server("--database", database_url, "--keep-refused", "forever")
    app = App(server.http, "shop")

    async def interrupt():
        async with connect(database_url) as engine, engine.connect() as db:
            # The write then waits at its last statement.
            await db.execute(text("LOCK submissions"))
            write = asyncio.create_task(asyncio.to_thread(app.release, "r1", [job("mail")], status))
            waiting = text(
                "SELECT pid FROM pg_locks WHERE relation = 'submissions'::regclass AND NOT granted"
            )
            while not (pid := await db.scalar(waiting)):
                assert not write.done()
            if status == 201:
                server.process.terminate()
            else:
                await db.execute(text(f"SELECT pg_terminate_backend({pid}, 60000)"))
            await db.rollback()
            await write
            return await db.scalar(text("SELECT count(*) FROM versions"))

    assert asyncio.run(interrupt()) == (status == 201)
