"""Past each stated limit, a server with little memory refuses, names the limit and goes on."""

import json
import resource

import psutil
import pytest

from api.scenario import App, checked, job
from jobcompat.api.inputs import MOST_BODY_BYTES
from servers import own_server

MOST_ADDED_BYTES = 400 * 2**20


def release(*jobs):
    return json.dumps({"release": "r1", "jobs": jobs}).encode()


def with_input(**more):
    return release({"name": "mail", "input": {"schema": {}} | more})


def nested(levels):
    return {"items": nested(levels - 1)} if levels else {}


PAST = {
    "body size": (lambda: b" " * (MOST_BODY_BYTES + 1), 413, "32 MiB"),
    "values": (lambda: b"[" + b"{}," * (MOST_BODY_BYTES // 3 - 2) + b"{}]", 413, "2,000,000 values"),
    "schema size": (lambda: with_input(schema={"title": "x" * 5 * 2**20}), 422, "4 MiB"),
    "nesting": (lambda: with_input(schema=nested(101)), 422, "100 levels"),
    "jobs": (lambda: release(*({"name": f"job{n}"} for n in range(20_001))), 422, "20000"),
    "reads": (lambda: release({"name": "mail", "reads": [{"schema": {}}] * 101}), 422, "100"),
    "facts": (lambda: with_input(intent={f"fact{n}": "1" for n in range(201)}), 422, "200"),
    "examples": (lambda: release(job() | {"examples": [{}] * 1001}), 422, "1000"),
    "an expression": (lambda: with_input(intent={"sum": "1+" * 1000 + "1"}), 422, "2000"),
}


@pytest.fixture(scope="module")
def capped(postgres_url):
    with own_server(postgres_url) as server:
        App(server.http, "warm").register(job())
        process = psutil.Process(server.process.pid)
        # Only Linux can cap another process.
        if psutil.LINUX:
            most = process.memory_info().data + MOST_ADDED_BYTES
            process.rlimit(resource.RLIMIT_DATA, (most, most))
        yield server


@pytest.mark.parametrize(("body", "status", "limit"), PAST.values(), ids=PAST)
def test_a_limit_is_named(capped, app_name, body, status, limit):
    problem = checked(capped.http.post(f"/v1/apps/{app_name}/releases", content=body()), status)
    assert limit.replace(",", "") in problem["detail"].replace(",", "")
    app = App(capped.http, app_name)
    app.get("jobs", 404)
    app.register(job())
