"""What a request costs one server, as an app or a job grows: uv run benchmarks/server.py"""

import argparse
import asyncio
import json
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

from harness import HEADER, Cost, Server, bare_costs, database, registry, row
from payloads import contract

from jobcompat.checks.report import JobReport, Report
from jobcompat.contracts.model import Contract
from jobcompat.contracts.parser import parse
from jobcompat.registry.db.database import connect
from jobcompat.registry.db.store import Store
from jobcompat.registry.releases.registration import register_job

FRESH = count(1000)


def register(server: Server, app: str, dry: bool = False) -> None:
    server.call(f"/v1/apps/{app}/jobs/job/versions{'?dryRun=true' * dry}", contract("job", next(FRESH)))


def add_a_job(server: Server, app: str) -> None:
    name = f"new{next(FRESH)}"
    server.call(f"/v1/apps/{app}/jobs/{name}/versions", contract(name, next(FRESH)))


def release(server: Server, app: str, jobs: int) -> None:
    contracts = [contract(f"job{n}", next(FRESH)) for n in range(jobs)]
    server.call(f"/v1/apps/{app}/releases", {"release": "r1", "jobs": contracts})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="how long to watch the memory under load")
    minutes = parser.parse_args().minutes
    with database() as url, registry(url) as server:
        for app, versions in ("one", 1), ("fifty", 50):
            for _ in range(versions):
                register(server, app)
        id = json.loads(server.call("/confluent/subjects/a/versions", {"schema": '"long"'}))["id"]
        by_id = partial(server.call, f"/confluent/schemas/ids/{id}")
        print(HEADER)
        memory, _ = bare_costs(url)
        row("a stored schema by id", server.cost(by_id, 5000), "memory", memory, "2x")
        scaling(url)

        server.reconnect()
        levels, start = [], time.monotonic()
        for tenth in range(1, 11):
            while time.monotonic() < start + tenth * minutes * 6:
                for _ in range(12):
                    by_id()
                    register(server, "one", dry=True)
                register(server, "fifty", dry=True)
            levels.append(f"{server.memory():.0f}")
        print(f"\nMemory in MB, at each tenth of {minutes:g} minutes of dry runs: {', '.join(levels)}")


def scaling(url: str) -> None:
    """Each size gets a new server, so that the memory which it adds is its own."""
    grown = {}

    def on_a_new_server(name: str, request: Callable[[Server], None], times: int = 1) -> Cost:
        with registry(url) as server:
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
    with registry(url) as server:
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
