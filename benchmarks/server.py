"""What a request costs one server, beside bare routes on the same stack: uv run benchmarks/server.py

CPU is that of the server and its checkers, without Postgres. Time is the median that a client waits.
"""

import argparse
import asyncio
import http.client
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from jobcompat.checks.report import JobReport, Report
from jobcompat.contracts.model import Contract
from jobcompat.contracts.parser import parse
from jobcompat.registry.db.database import connect
from jobcompat.registry.db.embedded import embedded_postgres
from jobcompat.registry.db.store import Store
from jobcompat.registry.releases.registration import register_job

TYPES = [
    {"type": "string", "maxLength": 200},
    {"type": "integer", "minimum": 0},
    {"type": "boolean"},
    {"enum": ["a", "b", "c"]},
    {"type": "array", "items": {"type": "string"}},
]
FRESH = count(1000)


class Cost(NamedTuple):
    cpu: float
    seconds: float


class Server:
    def __init__(self, process: subprocess.Popen[bytes], port: int) -> None:
        self.port = port
        self._process = psutil.Process(process.pid)
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=600)

    def call(self, path: str, body: Any = None) -> Any:
        self._http.request("GET" if body is None else "POST", path, body and json.dumps(body).encode())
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
        return float(sum(sum(process.cpu_times()[:2]) for process in self._family()))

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


def contract(name: str, revision: int) -> dict[str, Any]:
    """Twenty fields. Each revision sends another value in one of them, and reads any."""
    fields = {f"field{n}": TYPES[n % len(TYPES)] for n in range(19)}
    schema = {"type": "object", "required": [*list(fields)[:8], "revision"]}
    sent, read = (
        schema | {"properties": fields | {"revision": each}} for each in ({"const": revision}, TYPES[1])
    )
    return {
        "name": name,
        "input": {"schema": sent},
        "reads": [{"schema": read | {"title": f"Revision {revision}"}}],
    }


def register(server: Server, app: str, dry: bool = False) -> None:
    server.call(f"/v1/apps/{app}/jobs/job/versions{'?dryRun=true' * dry}", contract("job", next(FRESH)))


def add_a_job(server: Server, app: str) -> None:
    name = f"new{next(FRESH)}"
    server.call(f"/v1/apps/{app}/jobs/{name}/versions", contract(name, next(FRESH)))


def release(server: Server, app: str, jobs: int) -> None:
    contracts = [contract(f"job{n}", next(FRESH)) for n in range(jobs)]
    server.call(f"/v1/apps/{app}/releases", {"release": "r1", "jobs": contracts})


def row(work: str, cost: Cost, beside: str, base: Cost, target: str) -> None:
    print(
        f"| {work} | {cost.cpu * 1000:.2f} ms | {cost.seconds * 1000:.2f} ms "
        f"| {cost.cpu / base.cpu:.1f}x {beside} | {target} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="how long to watch the memory under load")
    minutes = parser.parse_args().minutes
    with ExitStack() as stack:
        url = stack.enter_context(
            embedded_postgres(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "data")
        )
        serve = "-m", "jobcompat", "serve", "--database", url, "--port"
        server = stack.enter_context(serving(*serve))
        for app, versions in ("one", 1), ("fifty", 50):
            for _ in range(versions):
                register(server, app)
        id = json.loads(server.call("/confluent/subjects/a/versions", {"schema": '"long"'}))["id"]
        bare = stack.enter_context(serving(str(Path(__file__).with_name("bare.py")), url))

        print("| Work | CPU | Time | Ratio of CPU | Target |\n" + "| --- " * 5 + "|")
        memory = bare.cost(lambda: bare.call("/memory/1"), 10_000)
        read = bare.cost(lambda: bare.call("/row/one"), 3000)
        row("bare route, from memory", memory, "itself", memory, "")
        row("bare route, one row", read, "itself", read, "")
        loads: list[tuple[str, Callable[[], Any], int, str, Cost, str]] = [
            (
                "a stored schema by id",
                lambda: server.call(f"/confluent/schemas/ids/{id}"),
                10_000,
                "memory",
                memory,
                "2x",
            ),
            (
                "a dry run of a new 20-field schema",
                lambda: register(server, "one", True),
                500,
                "one row",
                read,
                "3x",
            ),
            (
                "the same against 50 versions",
                lambda: register(server, "fifty", True),
                40,
                "one row",
                read,
                "30x",
            ),
        ]
        for work, request, times, beside, base, target in loads:
            row(work, server.cost(request, times), beside, base, target)

        scaling(serve, url)

        server.reconnect()
        levels, start = [], time.monotonic()
        for tenth in range(1, 11):
            while time.monotonic() < start + tenth * minutes * 6:
                for _, request, times, *_ in loads:
                    for _ in range(min(times // 40, 20)):
                        request()
            levels.append(f"{server.memory():.0f}")
        print(
            f"\nMemory in MB, at each tenth of {minutes:g} minutes under the three loads: {', '.join(levels)}"
        )


def scaling(serve: tuple[str, ...], url: str) -> None:
    """Each size gets a new server, so that the memory which it adds is its own."""
    grown = {}

    def on_a_new_server(name: str, request: Callable[[Server], None], times: int = 1) -> Cost:
        with serving(*serve) as server:
            register(server, "one", dry=True)
            before = server.memory()
            cost = server.cost(lambda: request(server), times)
            grown[name] = server.memory() - before
        return cost

    for versions in 100, 1000:
        store_versions(url, f"history{versions}", versions)
    few, many = (
        on_a_new_server(f"{n:,} versions", lambda s, n=n: register(s, f"history{n}", True))
        for n in (100, 1000)
    )
    row("a dry run against 1,000 versions", many, "100 versions", few, "10x")
    few, many = (on_a_new_server(f"{n:,} jobs", lambda s, n=n: release(s, f"app{n}", n)) for n in (200, 2000))
    row("a release of 2,000 jobs", many, "200 jobs", few, "10x")
    with serving(*serve) as server:
        costs = []
        for jobs in 10, 10_000:
            small = [{"name": f"job{n}", "inputSchemaHash": "0"} for n in range(jobs)]
            server.call(f"/v1/apps/of{jobs}/releases", {"release": "r1", "jobs": small})
            costs.append(server.cost(partial(add_a_job, server, f"of{jobs}"), 100))
        row("one job in an app of 10,000", costs[1], "an app of 10", costs[0], "1.5x")
    print(
        "\nMemory added, in MB: " + "; ".join(f"{name}, {added:.0f}" for name, added in grown.items()),
        flush=True,
    )


def store_versions(url: str, app: str, versions: int) -> None:
    """Through the registry, with the checks left out: each would be against all the versions before it."""

    async def unchecked(function: Any, submitted: Any, changes: Any) -> Report:
        return Report.of(JobReport(change.id, "compatible") for change in changes)

    async def store() -> None:
        async with connect(url) as engine:
            for _ in range(versions):
                await register_job(
                    Store(engine, unchecked), app, parse(contract("job", next(FRESH)), Contract)
                )

    asyncio.run(store())


if __name__ == "__main__":
    main()
