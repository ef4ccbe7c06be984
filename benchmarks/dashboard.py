"""How long the dashboard's pages take in a large registry, and how many queries, beside a bare route.

    uv run benchmarks/dashboard.py [--jobs N] [--versions N] [--rounds N] [--data FOLDER] [--plans]

One app has many jobs, all of them halfway through a migration, with a scan and a refusal of them all. Another
has one job with many versions, no two alike, each deployed, and the payloads of all still counting. Both are
loaded through the API. The times are those of whole requests over loopback. `first` is a page's first
request, when its pairs have not been judged and its templates may not have been compiled. On a busy
machine go by `CPU`: the mean for a request, of all processes together.
"""

import argparse
import asyncio
import gc
import statistics
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil
import uvicorn
from litestar import Litestar, get
from sqlalchemy import event

from jobcompat.api.access import Access
from jobcompat.registry.checkers.pool import Checkers
from jobcompat.registry.db.database import connect
from jobcompat.registry.db.embedded import embedded_postgres
from jobcompat.registry.db.store import Store
from jobcompat.server.app import create_app
from jobcompat.server.runner import listen


def shape(*required: str, variant: int = 0) -> dict[str, Any]:
    """About ten fields. `variant` makes it differ from others, and not conflict with them."""
    fields: dict[str, Any] = {
        name: {"type": "string"} for name in (*required, *(f"note{n}" for n in range(8)))
    }
    fields["note0"] = {"type": "string", "not": {"type": "integer", "minimum": variant}}
    return {"schema": {"type": "object", "required": [*required], "properties": fields}}


async def send(api: httpx.AsyncClient, path: str, status: int, method: str = "POST", **body: Any) -> None:
    answer = await api.request(method, f"/v1/apps/{path}", json=body)
    assert answer.status_code == status, answer.text[:1000]


async def load_wide(api: httpx.AsyncClient, count: int) -> None:
    names, old, new = [f"job_{n:04}" for n in range(count)], shape("user"), shape("account")
    releases = {"r1": {"input": old}, "r2": {"input": old, "reads": [old, new]}, "bad": {"input": new}}
    for label, said in releases.items():
        jobs = [{"name": name, **said} for name in names]
        await send(api, "wide/releases", 409 if label == "bad" else 201, release=label, jobs=jobs)
    await send(api, "wide/deployments", 201, environment="production", release="r1")
    tally = {"places": {"ready": 3}, "versions": {"1": {"count": 2}}, "unknown": {"count": 1}}
    counts = {"framework": "celery", "queues": ["celery"], "gaps": [], "total": 3 * count, "nameless": 0}
    counts["jobs"] = dict.fromkeys(names, tally)
    await send(api, "wide/scans", 200, environment="production", serial=0, counts=counts)


async def load_deep(api: httpx.AsyncClient, count: int) -> None:
    for number in range(count):
        sent = shape("user", variant=number)
        job = {"name": "sync", "input": sent, "reads": [sent, shape("account")]}
        await send(api, "deep/releases", 201, release=f"r{number}", jobs=[job])
        await send(api, "deep/deployments", 201, environment="production", release=f"r{number}")
        # So that loading is quick, old payloads count only once all are there.
        await send(api, "deep/config", 200, "PUT", retention="0s" if number + 1 < count else "forever")
    await send(api, "deep/releases", 409, release="bad", jobs=[{"name": "sync", "input": shape("account")}])


@asynccontextmanager
async def served(app: Any) -> AsyncIterator[httpx.AsyncClient]:
    listener = listen("127.0.0.1", 0, Access())
    server = uvicorn.Server(
        uvicorn.Config(app, interface="asgi3", lifespan="off", ws="none", log_config=None)
    )
    serving = asyncio.create_task(server.serve([listener]))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    async with httpx.AsyncClient(base_url=url, timeout=600, trust_env=False) as client:
        yield client
    server.should_exit = True
    await serving


@get("/")
async def bare() -> str:
    return "ok"


def cpu_seconds() -> float:
    """Of this process, which is both server and client, and of its checkers and its Postgres."""
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children(recursive=True)))


async def measure(name: str, client: httpx.AsyncClient, path: str, rounds: int, queries: list[str]) -> None:
    async def timed() -> tuple[float, int]:
        queries.clear()
        start = time.perf_counter()
        answer = (await client.get(path)).raise_for_status()
        return time.perf_counter() - start, len(answer.content)

    (first, size), before = await timed(), cpu_seconds()
    later = [(await timed())[0] for _ in range(rounds)]
    seconds = first, min(later), statistics.median(later), max(later), (cpu_seconds() - before) / rounds
    figures = " | ".join(f"{each * 1000:.1f}" for each in seconds)
    print(f"| {name} | {len(queries)} | {figures} | {size // 1000} |", flush=True)


async def run(database: str, options: argparse.Namespace) -> None:
    async with connect(database) as engine:
        async with Checkers() as checkers, served(create_app(Store(engine, checkers), Access())) as api:
            if not (await api.get("/v1/apps")).json()["items"]:
                await load_wide(api, options.jobs)
                await load_deep(api, options.versions)
            refusals = {
                r["app"]: r["id"] for r in (await api.get("/v1/overview")).json()["refusals"]["items"]
            }
        many, deep = f"{options.jobs:,} jobs", f"{options.versions:,} versions"
        pages = {
            "overview": "/",
            f"search, {many}": "/jobs?q=job_1",
            f"app, {many}": "/apps/wide",
            f"app, {deep}": "/apps/deep",
            f"job, one of {many}": "/apps/wide/jobs/job_0001",
            f"job, {deep}": "/apps/deep/jobs/sync",
            f"job, {deep}, other pairs": "/apps/deep/jobs/sync?writers=10&readers=20&versions=40",
            f"diff, {deep}": "/apps/deep/jobs/sync/diff?old=1",
            f"refusal of {many}": f"/registrations/{refusals['wide']}",
            f"refusal against {deep}": f"/registrations/{refusals['deep']}",
            "lab, the charge job": "/lab",
            f"lab, {deep}": "/apps/deep/jobs/sync/lab",
        }
        pages["overview, with that job's migration"] = f"/?migrations={options.jobs}"
        queries: list[str] = []
        event.listen(engine.sync_engine, "before_cursor_execute", lambda *said: queries.append(said[2]))
        print("| Page | Queries | First, ms | Best | Median | Worst | CPU | kB |\n" + "| --- " * 8 + "|")
        async with served(Litestar([bare], logging_config=None)) as client:
            await measure("a bare route", client, "/", options.rounds, queries)
        # New checkers remember no pair from the loading.
        async with Checkers() as checkers, served(create_app(Store(engine, checkers), Access())) as client:
            for name, path in pages.items():
                await measure(name, client, path, options.rounds, queries)
            # A plan is a check of each of its releases, so a large one waits to be asked for.
            for name, app in ((many, "wide"), (deep, "deep")) if options.plans else ():
                await measure(f"plan, {name}", client, f"/registrations/{refusals[app]}/plan", 1, queries)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--versions", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--data", type=Path, help="keep the database here, and load it only once")
    parser.add_argument("--plans", action="store_true", help="also time the refusals' plans, which is slow")
    options = parser.parse_args()
    gc.set_threshold(50_000)  # As `jobcompat serve` does.
    with TemporaryDirectory() as folder, embedded_postgres(options.data or Path(folder)) as database:
        asyncio.run(run(database, options))


if __name__ == "__main__":
    main()
