"""Servers to measure, and bare routes on the same stack to measure them by.

CPU is that of a server and its checkers, without Postgres. Time is the median that a client waits.
"""

import http.client
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from jobcompat.registry.db.embedded import embedded_postgres

HEADER = "| Work | CPU | Time | Ratio of CPU | Target |\n" + "| --- " * 5 + "|"


class Cost(NamedTuple):
    cpu: float
    seconds: float


class Server:
    def __init__(self, process: subprocess.Popen[bytes], port: int) -> None:
        self.port = port
        self._process = psutil.Process(process.pid)
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=600)

    def call(self, path: str, body: Any = None, method: str = "POST") -> Any:
        self._http.request("GET" if body is None else method, path, body and json.dumps(body).encode())
        answer = self._http.getresponse()
        text = answer.read()
        if answer.status >= 300:
            raise RuntimeError(f"{path}: {answer.status} {text[:300]!r}")
        return text

    def reconnect(self) -> None:
        """The server closes a connection that has been idle."""
        self._http.close()

    def _family(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]

    def memory(self) -> float:
        """In MB. Pages that the processes share count once."""
        return float(sum(process.memory_full_info().pss for process in self._family())) / 1e6

    def cpu(self) -> float:
        """To the nanosecond, where `cpu_times` counts in ticks."""
        threads = (
            file for each in self._family() for file in Path(f"/proc/{each.pid}").glob("task/*/schedstat")
        )
        return sum(int(file.read_text().split()[0]) for file in threads) / 1e9

    def cost(self, request: Callable[[], Any], times: int) -> Cost:
        self.reconnect()
        for _ in range(times // 10):
            request()
        before, waits = self.cpu(), []
        for _ in range(times):
            start = time.perf_counter()
            request()
            waits.append(time.perf_counter() - start)
        return Cost((self.cpu() - before) / times, statistics.median(waits))


@contextmanager
def serving(*command: str) -> Iterator[Server]:
    """`command` takes the port as its last word."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        [sys.executable, *command, str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            for _ in range(300):
                with socket.socket() as attempt:
                    if not attempt.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            yield Server(process, port)
        finally:
            process.terminate()


@contextmanager
def database() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, embedded_postgres(Path(folder) / "data") as url:
        yield url


def registry(url: str) -> AbstractContextManager[Server]:
    return serving("-m", "jobcompat", "serve", "--database", url, "--port")


def bare_costs(url: str) -> tuple[Cost, Cost]:
    """Of a route that answers from memory, and of one that reads a row."""
    with serving(str(Path(__file__).with_name("bare.py")), url) as bare:
        memory = bare.cost(lambda: bare.call("/memory/1"), 2000)
        read = bare.cost(lambda: bare.call("/row/one"), 2000)
    row("bare route, from memory", memory, "itself", memory, "")
    row("bare route, one row", read, "itself", read, "")
    return memory, read


def row(work: str, cost: Cost, beside: str, base: Cost, target: str) -> None:
    print(
        f"| {work} | {cost.cpu * 1000:.2f} ms | {cost.seconds * 1000:.2f} ms "
        f"| {cost.cpu / base.cpu:.1f}x {beside} | {target} |",
        flush=True,
    )
