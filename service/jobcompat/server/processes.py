"""Keeps several processes running, for no longer than this one lives.

Uvicorn's own supervisor leaves its workers running when it is killed.
"""

import logging
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Final, NoReturn

from jobcompat.server.metrics import FOLDER_VARIABLE

logger = logging.getLogger(__name__)

# Not a fork: this process has threads, and the pipe whose end tells the embedded Postgres to stop.
_SPAWN: Final = multiprocessing.get_context("spawn")
_signalled: Final = threading.Event()


def exit_on_signals() -> None:
    """As an exception, a signal unwinds the stack: the server stops first, and then its database."""

    def leave(*_: object) -> None:
        # Ctrl-C reaches a worker twice, the second time from its parent.
        handle_with(lambda *_: None)
        _signalled.set()
        sys.exit(0)

    def handle_with(handler: Callable[..., None]) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handler)

    handle_with(leave)


def exit_if_signalled() -> None:
    """That exception is lost where the signal lands in a finalizer, or in a library that catches all."""
    if _signalled.is_set():
        sys.exit(0)


def supervise(work: Callable[[], None], count: int, stopping: Callable[[], None], seconds: float) -> NoReturn:
    """Until a signal ends it. Then it calls `stopping`, and the workers have `seconds` to finish."""
    workers: dict[int, BaseProcess] = {}
    with tempfile.TemporaryDirectory(prefix="jobcompat-metrics-") as folder:
        os.environ[FOLDER_VARIABLE] = folder
        try:
            while True:
                while len(workers) < count:
                    worker: BaseProcess = _SPAWN.Process(target=_as_worker, args=(work, folder))
                    worker.start()
                    workers[worker.sentinel] = worker
                exit_if_signalled()
                for sentinel in workers.keys() & wait(workers):
                    worker = workers.pop(sentinel)
                    worker.join()
                    notice = "Worker %d has ended with %d. Starting another."
                    logger.warning(notice, worker.pid, worker.exitcode)
                time.sleep(1)  # One that cannot start must not take a whole core.
        finally:
            stopping()
            _stop(list(workers.values()), seconds)


def _stop(workers: list[BaseProcess], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join(max(deadline - time.monotonic(), 0))
        worker.kill()
        worker.join()


def _as_worker(work: Callable[[], None], folder: str) -> None:
    def die_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=die_with_parent, name="parent", daemon=True).start()
    exit_on_signals()
    work()
