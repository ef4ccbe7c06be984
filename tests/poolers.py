"""A real PgBouncer in transaction mode. It also gives a test's Postgres a TCP port, a password and TLS."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import make_url

from scan.support import free_port

PASSWORD = "s3cret"


@dataclass(frozen=True)
class Pooler:
    port: int
    database: str
    pid: int

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    @property
    def url(self):
        return f"postgresql://app:{PASSWORD}@{self.address}/{self.database}"


@contextmanager
def pgbouncer(database_url, files=None, **settings):
    """It leads to every database of that server. `files` are the bytes that `settings` name."""
    url = make_url(database_url)
    target = {"host": url.host, "port": url.port, "user": url.username, "password": url.password, **url.query}
    port = free_port()
    settings = {
        "pool_mode": "transaction",
        "listen_addr": "127.0.0.1",
        "listen_port": port,
        "unix_socket_dir": "",
        "auth_type": "scram-sha-256",
        "auth_file": "users",
        **settings,
    }
    lines = [
        "[databases]",
        "* = " + " ".join(f"{name}={value}" for name, value in target.items() if value),
        "[pgbouncer]",
        *(f"{name} = {value}" for name, value in settings.items()),
    ]
    files = {"ini": "\n".join(lines).encode(), "users": f'"app" "{PASSWORD}"\n'.encode(), **(files or {})}
    program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
    # It refuses root. The embedded Postgres then runs as nobody too, and lets in no other.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, Path(folder, "log").open("w+") as log:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        if user:
            for path in [folder, *Path(folder).iterdir()]:
                shutil.chown(path, user)
        with subprocess.Popen([program, "ini"], cwd=folder, user=user, stderr=log) as process:
            try:
                while "process up" not in (printed := Path(log.name).read_text()):
                    assert process.poll() is None, printed
                    time.sleep(0.01)
                yield Pooler(port, url.database, process.pid)
            finally:
                process.kill()
