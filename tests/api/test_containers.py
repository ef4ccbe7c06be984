"""The server as Kubernetes runs it: with a Service's variables, as any uid, on a volume that can fill."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click
import httpx
import pytest

from api.scenario import App, job
from faults.tools import until
from jobcompat.cli.commands.serve import serve
from poolers import pgbouncer

DOCKERFILE = Path(__file__).parents[2] / "Dockerfile"
# Our own user under a number that has no name, which takes no root.
NAMELESS = ("unshare", "--user", "--map-user=1000680000", "--map-group=1000680000")
HOMELESS = ("env", *(f"--unset={name}" for name in ("HOME", "USER", "LOGNAME", "XDG_DATA_HOME", "PGUSER")))

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's namespaces")


def service_variables(port):
    """What a Service named jobcompat sets in every pod of its namespace."""
    link = f"tcp://127.0.0.1:{port}"
    return {
        "JOBCOMPAT_SERVICE_HOST": "127.0.0.1",
        "JOBCOMPAT_SERVICE_PORT": str(port),
        "JOBCOMPAT_SERVICE_PORT_HTTP": str(port),
        "JOBCOMPAT_PORT": link,
        f"JOBCOMPAT_PORT_{port}_TCP": link,
        f"JOBCOMPAT_PORT_{port}_TCP_PROTO": "tcp",
        f"JOBCOMPAT_PORT_{port}_TCP_PORT": str(port),
        f"JOBCOMPAT_PORT_{port}_TCP_ADDR": "127.0.0.1",
    }


def apply_fs_group(volume):
    """What the kubelet does to a volume at each mount."""
    for path in [volume, *volume.rglob("*")]:
        path.chmod(path.stat().st_mode | (0o2770 if path.is_dir() else 0o660))


def test_the_variables_of_a_service_change_no_setting(server, monkeypatch):
    before = serve.make_context("serve", []).params
    for name, value in service_variables(httpx.URL(server.url).port).items():
        monkeypatch.setenv(name, value)
    assert serve.make_context("serve", []).params == before


def test_a_port_that_the_user_gives_still_counts(server, monkeypatch):
    monkeypatch.setenv("JOBCOMPAT_PORT", "9000")
    assert serve.make_context("serve", []).params["port"] == 9000
    with pytest.raises(click.BadParameter):
        serve.make_context("serve", ["--port", server.url.replace("http", "tcp")])
    monkeypatch.setenv("JOBCOMPAT_PORT", "90o0")
    with pytest.raises(click.BadParameter):
        serve.make_context("serve", [])


@pytest.mark.parametrize("variable", ["9000", "", "tcp://127.0.0.1:{}"])
def test_the_images_health_check_asks_the_port_that_is_served(server, monkeypatch, variable):
    port, asked = httpx.URL(server.url).port, []
    connection = http.client.HTTPConnection("127.0.0.1", port)
    monkeypatch.setenv("JOBCOMPAT_PORT", variable.format(port))
    # The test's server stands in, as the port that is asked for may be someone else's.
    monkeypatch.setattr(http.client, "HTTPConnection", lambda *address: asked.append(address) or connection)
    command = re.search(r"HEALTHCHECK .* CMD (.*)", DOCKERFILE.read_text().replace("\\\n", ""))[1]
    with pytest.raises(SystemExit) as ending:
        exec(json.loads(command)[-1], {})
    connection.close()
    assert not ending.value.code
    assert asked == [("127.0.0.1", serve.make_context("serve", []).params["port"])]


@pytest.mark.parametrize("launcher", [(), pytest.param((*NAMELESS, *HOMELESS), marks=on_linux)])
def test_it_starts_and_starts_again_on_a_volume_with_an_fs_group(start_server, tmp_path, launcher):
    (tmp_path / "lost+found").mkdir()
    for name in ("first", "second"):
        apply_fs_group(tmp_path)
        server = start_server("--data", tmp_path, launcher=launcher)
        app = App(server.http, "shop")
        app.register(job(name))
        latest = app.latest()
        assert server.stop() == 0
    assert latest == {"first": 1, "second": 1}


@on_linux
def test_a_uid_with_no_name_serves_from_a_database(start_server, database_url):
    # Over TCP, where certificates and passwords are looked for in the home folder.
    with pgbouncer(database_url) as pooler:
        server = start_server("--database", pooler.url, launcher=(*NAMELESS, *HOMELESS))
        App(server.http, "shop").register(job("mail"))
        server = start_server(
            "--database", f"postgresql://{pooler.address}/x", launcher=(*NAMELESS, *HOMELESS)
        )
        assert server.process.wait(60) == 2
        assert "name the user" in server.errors


@on_linux
def test_a_uid_with_no_home_is_asked_for_a_folder(start_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server = start_server(launcher=(*NAMELESS, *HOMELESS))
    assert server.process.wait(60) == 2
    assert "give --data" in server.errors
    assert list(tmp_path.iterdir()) == []


@on_linux
def test_a_uid_with_no_name_is_told_what_to_install(tmp_path):
    without_it = (
        "from jobcompat.registry.db import pg_programs; pg_programs._NSS_WRAPPER = 'libnot_installed.so';"
        "from jobcompat.cli import main; main()"
    )
    command = [*NAMELESS, sys.executable, "-c", without_it, "serve", "--port", "0", "--data", tmp_path]
    ending = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ending.returncode == 2
    assert "install libnss-wrapper" in ending.stderr


@on_linux
def test_postgres_comes_back_when_a_full_disk_has_space_again(start_server, tmp_path):
    mount = 'mount -t tmpfs -o size=100m tmpfs "$0" && exec "$@"'
    launcher = (*NAMELESS, "--mount", "--keep-caps", "sh", "-c", mount, tmp_path)
    server = start_server("--data", tmp_path, launcher=launcher)
    app = App(server.http, "shop")
    app.register(job("before"))
    volume = Path(f"/proc/{server.process.pid}/root{tmp_path}")
    pid_file = volume / "postgres/postmaster.pid"
    pid = int(pid_file.read_text().split()[0])
    # With the server at rest, so that what Postgres frees as it stops is taken too.
    server.process.send_signal(signal.SIGSTOP)
    try:
        os.kill(pid, signal.SIGQUIT)
        until(lambda: not pid_file.exists())
        with suppress(OSError), (volume / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(2**20))
    finally:
        server.process.send_signal(signal.SIGCONT)
    until(lambda: "could not start" in server.errors)
    assert server.http.get("/health").status_code == 503
    (volume / "ballast").unlink()
    until(lambda: server.http.get("/health").is_success)
    app.register(job("after"))
    assert app.latest() == {"before": 1, "after": 1}
    assert "disk is full" in server.errors
