"""Whether one server takes the reports of 2,000 workers: uv run benchmarks/reports.py

Each report has a token and a connection of its own, as a guard's has, and they are sent on time whether or
not the earlier ones are answered. CPU is that of the server, without Postgres.
"""

import http.client
import json
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from harness import Server, database, registry, serving
from payloads import contract

WORKERS, SECONDS = 2000, 30
ADMIN = "benchmark"


def call(server: Server, path: str, body: Any = None, token: str = ADMIN) -> bytes:
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        method, headers = "GET" if body is None else "POST", {"Authorization": f"Bearer {token}"}
        connection.request(method, path, body and json.dumps(body).encode(), headers)
        answer = connection.getresponse()
        text = answer.read()
    if answer.status >= 300:
        raise RuntimeError(f"{path}: {answer.status} {text[:300]!r}")
    return text


def paced(server: Server, request: Callable[[int], Any]) -> tuple[float, list[float]]:
    """The CPU of a request, and how long after it was due each was answered."""
    start, before = time.perf_counter(), server.cpu()

    def send(worker: int) -> float:
        due = start + worker * SECONDS / WORKERS
        time.sleep(max(0, due - time.perf_counter()))
        request(worker)
        return time.perf_counter() - due

    with ThreadPoolExecutor(50) as threads:
        waits = list(threads.map(send, range(WORKERS)))
    return (server.cpu() - before) / WORKERS, waits


def main() -> None:
    os.environ["JOBCOMPAT_ADMIN_TOKEN"] = ADMIN
    with ExitStack() as stack:
        url = stack.enter_context(database())
        server = stack.enter_context(registry(url))
        call(server, "/v1/apps/shop/releases", {"release": "r1", "jobs": [contract("job", 1)]})
        call(server, "/v1/apps/shop/deployments", {"environment": "production", "release": "r1"})
        token = json.loads(call(server, "/v1/tokens", {"name": "workers", "role": "reporter"}))["secret"]
        bare = stack.enter_context(serving(str(Path(__file__).with_name("bare.py")), url))

        def report(worker: int) -> None:
            body = {"environment": "production", "release": "r1", "worker": f"host:{worker}", "parked": 0}
            call(server, "/v1/apps/shop/worker-reports", body, token)

        def gate() -> float:
            path = "/v1/apps/shop/can-i-deploy?environment=production&release=r1"
            return server.cost(lambda: call(server, path), 100).seconds * 1000

        unheard = gate()
        results = {"a bare route that reads one row": paced(bare, lambda _: call(bare, "/row/shop"))}
        base, _ = next(iter(results.values()))
        results |= {name: paced(server, report) for name in ("a worker's first report", "its next")}
        print("| Work | CPU | Ratio | Of one core | Median | p99 |\n" + "| --- " * 6 + "|")
        for name, (cpu, waits) in results.items():
            median, p99 = statistics.median(waits), statistics.quantiles(waits, n=100)[-1]
            cost = f"{cpu * 1000:.1f} ms | {cpu / base:.1f}x | {cpu * WORKERS / SECONDS:.0%}"
            print(f"| {name} | {cost} | {median * 1000:.0f} ms | {p99 * 1000:.0f} ms |")
        (pool,) = json.loads(call(server, "/v1/apps/shop/worker-reports"))["items"]
        heard = pool["releases"][0]["workers"]
        print(
            f"\ncan-i-deploy: {unheard:.1f} ms with no reports, {gate():.1f} ms with {heard:,} workers heard"
        )


if __name__ == "__main__":
    main()
