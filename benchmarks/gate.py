"""What the gate costs after a year of releases: uv run benchmarks/gate.py

An app has 150 jobs and the default settings, so every version that was ever deployed counts. Each release
changes two jobs, is registered, and is recorded as started and as finished. The figures are medians of the
last twenty releases, and each request is the first of its kind for its release.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from harness import HEADER, Cost, Server, bare_costs, database, registry, row
from payloads import contract

JOBS = 150
MEASURED = 20


def once(server: Server, request: Callable[[], object]) -> Cost:
    before, start = server.cpu(), time.perf_counter()
    request()
    seconds = time.perf_counter() - start
    return Cost(server.cpu() - before, seconds)


def requests(server: Server, number: int) -> dict[str, Callable[[], object]]:
    # The last release that changed each job.
    revisions = [max(number - (number - job // 2) % (JOBS // 2), 0) for job in range(JOBS)]
    jobs = [contract(f"job{job}", revision * JOBS + job) for job, revision in enumerate(revisions)]
    release = {"release": f"r{number}", "jobs": jobs}
    place = {"environment": "production", "release": f"r{number}"}
    call = lambda path, body=None: partial(server.call, f"/v1/apps/shop/{path}", body)  # noqa: E731
    return {
        "a dry run of the release": call("releases?dryRun=true", release),
        "its registration": call("releases", release),
        "can-i-deploy": call(f"can-i-deploy?environment=production&release=r{number}"),
        "started": call("deployments", place | {"state": "started"}),
        "finished": call("deployments", place),
    }


def ship(server: Server, numbers: range) -> dict[str, Cost]:
    costs: dict[str, list[Cost]] = defaultdict(list)
    for number in numbers:
        for work, request in requests(server, number).items():
            if number >= numbers.stop - MEASURED:
                costs[work].append(once(server, request))
            elif work in ("its registration", "started", "finished"):
                request()
    return {work: Cost(*map(statistics.median, zip(*each, strict=True))) for work, each in costs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--releases", type=int, default=1500)
    many = parser.parse_args().releases
    targets = {
        "can-i-deploy": ("100x", "2x"),
        "started": ("100x", "2x"),
        "a dry run of the release": ("150x", ""),
    }
    with database() as url:
        print(HEADER)
        with registry(url) as server:
            early, late = ship(server, range(many // 10)), ship(server, range(many // 10, many))
            _, bare = bare_costs(url)
            for work, cost in late.items():
                against_bare, against_early = targets.get(work, ("", ""))
                row(f"{work}, at {many:,} releases", cost, "one row", bare, against_bare)
                row("the same", cost, f"that at {many // 10}", early[work], against_early)
        with registry(url) as server:
            server.call("/health")
            cold = once(server, requests(server, many - 1)["can-i-deploy"])
            row("can-i-deploy as a server's first request", cold, "one row", bare, "")


if __name__ == "__main__":
    main()
