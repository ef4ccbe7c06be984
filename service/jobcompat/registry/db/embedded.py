"""A real Postgres that lives as long as the service, for those who bring no database.

The data folder holds `jobcompat.lock`, which also marks it as ours, `postgres.log`, and the cluster
in `postgres/`.
"""

import fcntl
import logging
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from jobcompat.errors import JobcompatError
from jobcompat.registry.db.pg_programs import Programs, bundled_programs, finish

logger = logging.getLogger(__name__)

_LOCK = "jobcompat.lock"
_USER = "jobcompat"
_PORT = 5432  # Only names the socket. The URL states it, or a client would go by $PGPORT.
_PATIENCE_SECONDS = 60
_WATCH_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 10
_WAL_SEGMENT_BYTES = 16 * 2**20

# Programs start inside the cluster. Postgres turns "." into the full path, which may lead through a
# folder that is closed to its user; Linux has a name for the working directory that needs no such walk.
_HERE = "/proc/self/cwd" if sys.platform == "linux" else "."


@contextmanager
def embedded_postgres(data: Path) -> Iterator[str]:
    """Run Postgres on the folder `data`, on a private Unix socket, and yield its URL.

    The URL stays good throughout: a Postgres that dies is started again.
    """
    data = data.absolute()
    with ExitStack() as stack:
        try:
            stack.enter_context(_claimed(data))
            programs = stack.enter_context(bundled_programs())
            server = stack.enter_context(closing(_Server(data, programs)))
            server.start(may_create=True)
        except OSError as error:
            raise JobcompatError(f"Cannot run the embedded Postgres in {data}: {error}") from error
        stack.enter_context(_kept_alive(server))
        yield socket_url(programs.scratch, _PORT)


def socket_url(folder: Path, port: int) -> str:
    return f"postgresql://{_USER}@/postgres?host={folder}&port={port}"


class _Server:
    def __init__(self, data: Path, programs: Programs) -> None:
        self._cluster = data / "postgres"
        self._log = data / "postgres.log"
        self._programs = programs
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self, may_create: bool = False) -> None:
        """Return once Postgres takes connections, however long its crash recovery lasts."""
        self.close()
        with _sole_log(self._log) as log:
            if may_create and not self._cluster.exists():
                self._create(log)
            if self._cluster.stat().st_uid != self._programs.uid:
                cause = f"{self._cluster} belongs to another user. Run jobcompat as the user who made it"
                raise JobcompatError(f"{cause}, or hand it over with `chown -R {self._programs.uid}`.")
            # Kubernetes' fsGroup opens it to the group at each mount, and Postgres would refuse it.
            if self._cluster.stat().st_mode & (stat.S_IWGRP | stat.S_IRWXO):
                self._cluster.chmod(0o700)
            # Stale, as the log is ours. Postgres would believe it if its process id were in use again.
            (self._cluster / "postmaster.pid").unlink(missing_ok=True)
            places = "-D", _HERE, "-k", str(self._programs.scratch), "-p", str(_PORT)
            options = "--listen-addresses=", "--unix-socket-permissions=0700", "--log-checkpoints=off"
            self._process = self._programs.start("postgres", *places, *options, cwd=self._cluster, log=log)
        while not self._ready():
            if not self.running:
                raise self._failure("start")
            time.sleep(0.02)

    def close(self) -> None:
        if self._process is not None:
            self._process.send_signal(signal.SIGINT)  # A clean shutdown that waits for no client.
            finish(self._process)
            self._process = None

    def _create(self, log: IO[bytes]) -> None:
        # Built aside and renamed, so that a cluster is either whole or not there.
        draft = self._cluster.with_suffix(".new")
        if draft.exists():
            shutil.rmtree(draft)
        draft.mkdir(mode=0o700)
        os.chown(draft, self._programs.uid, -1)
        # The socket's folder keeps other users out.
        access = "-U", _USER, "--auth-local=trust", "--auth-host=reject"
        locale = "--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"
        command = "initdb", "-D", _HERE, *access, *locale, "--no-instructions"
        variables = self._programs.lend_name()
        self._process = self._programs.start(*command, cwd=draft, log=log, variables=variables)
        if self._process.wait() != 0:
            raise self._failure("create its database")
        self.close()
        draft.rename(self._cluster)

    def _ready(self) -> bool:
        with suppress(FileNotFoundError):
            return (self._cluster / "postmaster.pid").read_bytes().split()[-1:] == [b"ready"]
        return False

    def _failure(self, action: str) -> JobcompatError:
        ending = self._log.read_text("utf-8", "replace").splitlines()[-5:]
        summary = f"Postgres could not {action}."
        # The log cannot say so: it is on that disk.
        if shutil.disk_usage(self._log).free < _WAL_SEGMENT_BYTES:
            summary += " Its disk is full."
        if any("could not look up effective user ID" in line for line in ending[-1:]):
            summary += " For a user with no name it needs nss_wrapper: install libnss-wrapper."
        return JobcompatError("\n  ".join([f"{summary} {self._log} ends:", *ending]))


@contextmanager
def _kept_alive(server: _Server) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            if not server.running:
                logger.warning("The embedded Postgres has stopped. Starting it again.")
                _revive(server, done)

    watcher = threading.Thread(target=watch, name="embedded-postgres", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _revive(server: _Server, done: threading.Event) -> None:
    """Tries until it works, since a full disk passes. Only the first failure is logged."""
    pause, has_failed = _WATCH_SECONDS, False
    while not done.is_set():
        try:
            server.start()
        except Exception as error:
            if not has_failed:
                logger.error("The embedded Postgres is down, and is tried again until it starts. %s", error)
            has_failed = True
            done.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        else:
            if has_failed:
                logger.warning("The embedded Postgres is back.")
            return


@contextmanager
def _claimed(data: Path) -> Iterator[None]:
    """Have the data folder to ourselves. The kernel drops the lock with us, so it is never stale."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = {path.name for path in data.iterdir()} - {"lost+found"}  # A new volume is born with that.
    if names and _LOCK not in names:
        cause = f"{data} holds files that are not jobcompat's. Give --data a new or empty folder."
        raise JobcompatError(cause)
    with _open_private(data / _LOCK) as lock:
        if not _try_lock(lock):
            cause = f"Another jobcompat is using {data}. Stop it, or give --data another folder."
            raise JobcompatError(cause)
        yield


@contextmanager
def _sole_log(path: Path) -> Iterator[IO[bytes]]:
    """Open the log, once all that is left of an earlier Postgres has gone.

    Each of its processes inherits the open log, and with it this lock, until the last one ends.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with _open_private(path) as log:
        while not _try_lock(log):
            if time.monotonic() > deadline:
                raise JobcompatError(f"An earlier Postgres still has {path} open. Stop it, and try again.")
            time.sleep(0.02)
        yield log


def _open_private(path: Path) -> IO[bytes]:
    return open(path, "ab", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW, 0o600))


def _try_lock(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
