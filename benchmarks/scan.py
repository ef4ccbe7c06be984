"""How long a scan takes and how much memory, beside a bare read of the same queue.

    uv run benchmarks/scan.py [--profile FRAMEWORK] [SIZE ...]

It starts its own `redis-server`. The queue holds ten kinds of job, from three releases, and every job is
tried on the workers of a fourth. Each time is that of a whole process, and the median of three.
"""

import argparse
import base64
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import redis

JOBS, RELEASES, ROUNDS = 10, 3, 3
# The same batches, fetched and parsed as JSON, and nothing else.
BARE = """
import json, sys, redis
client, framework = redis.Redis.from_url(sys.argv[1], protocol=2), sys.argv[2]
if framework == "celery":
    starts = range(0, client.llen("celery"), 1000)
    raws = (raw for start in starts for raw in client.lrange("celery", start, start + 999))
elif framework == "dramatiq":
    raws = (raw for _, raw in client.hscan_iter("dramatiq:default.msgs", count=1000))
else:
    def fetched(cursor=None):
        while cursor != 0:
            cursor, keys = client.scan(cursor or 0, "bull:jobs:[0-9]*", 1000)
            reads = client.pipeline(transaction=False)
            for key in keys:
                reads.hget(key, "data")
            yield from reads.execute()
    raws = fetched()
print(json.dumps({"counts": {"total": sum(json.loads(raw) is not None for raw in raws)}}))
"""
TYPES = {
    "order_id": {"type": "integer"},
    "customer": {"type": "string", "format": "uuid"},
    "lines": {"type": "array", "items": {"type": "object", "properties": {"sku": {"type": "string"}}}},
}


def contract(framework: str, job: int, release: int) -> dict[str, Any]:
    """Each release sends one more option, which the one before it has learnt to read."""
    known = {f"option_{number}": {"type": "boolean"} for number in range(release + 1)}
    sent = list(known)[:-1]
    if framework == "bullmq":
        shape = {"schema": {"type": "object", "required": [*TYPES], "properties": TYPES | known}}
    else:
        parameters = [{"name": name, "type": kind} for name, kind in TYPES.items()]
        parameters += [{"name": name, "type": kind, "default": False} for name, kind in known.items()]
        shape = {
            "format": "call",
            "schema": {"parameters": parameters, "calls": [{"args": 3, "kwargs": sent}]},
        }
    return {"name": f"job_{job}", "input": shape}


def fill(client: redis.Redis, framework: str, size: int) -> None:
    """In the frameworks' layouts, without them: they take minutes to enqueue so many."""
    client.flushall()
    writes = client.pipeline(transaction=False)
    for number in range(size):
        id, name, now = str(uuid.uuid4()), f"job_{number % JOBS}", int(time.time() * 1000)
        args = [number, str(uuid.uuid4()), [{"sku": f"sku-{number}"}, {"sku": "gift-wrap"}]]
        kwargs = {f"option_{option}": True for option in range(number % RELEASES)}
        if framework == "celery":
            writes.lpush("celery", json.dumps(celery_message(id, name, args, kwargs)))
        elif framework == "dramatiq":
            message = {"queue_name": "default", "actor_name": name, "args": args, "kwargs": kwargs}
            message |= {"options": {"redis_message_id": id}, "message_id": id, "message_timestamp": now}
            writes.hset("dramatiq:default.msgs", id, json.dumps(message)).rpush("dramatiq:default", id)
        else:
            data = json.dumps(dict(zip(TYPES, args, strict=True)) | kwargs)
            fields = {"name": name, "data": data, "opts": '{"attempts":0}', "timestamp": now, "delay": 0}
            writes.hset(f"bull:jobs:{number}", mapping=fields).lpush("bull:jobs:wait", number)
        if number % 1000 == 0:
            writes.execute()
    writes.execute()


def celery_message(id: str, name: str, args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    body = json.dumps([args, kwargs, dict.fromkeys(["callbacks", "errbacks", "chain", "chord"])])
    headers = dict.fromkeys(["shadow", "eta", "expires", "group", "group_index", "parent_id"])
    headers |= {"lang": "py", "task": name, "id": id, "root_id": id, "retries": 0, "origin": "gen1@web"}
    headers |= {"argsrepr": repr(args), "kwargsrepr": repr(kwargs), "timelimit": [None, None], "stamps": {}}
    properties = {"correlation_id": id, "reply_to": id, "delivery_mode": 2, "delivery_tag": id}
    properties |= {"delivery_info": {"exchange": "", "routing_key": "celery"}, "body_encoding": "base64"}
    envelope = {"body": base64.b64encode(body.encode()).decode(), "content-type": "application/json"}
    return envelope | {"content-encoding": "utf-8", "headers": headers, "properties": properties}


@contextmanager
def redis_server(folder: Path) -> Iterator[str]:
    socket = folder / "redis.sock"
    command = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder) as server:
        try:
            while not socket.exists() and server.poll() is None:
                time.sleep(0.05)
            yield f"unix://{socket}"
        finally:
            server.terminate()


def measured(arguments: list[str], size: int) -> tuple[float, float, float]:
    """Seconds on the clock and on the processor, and the most memory in MiB."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and json.loads(output)["counts"]["total"] == size, output
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit


def scan_command(folder: Path, url: str, framework: str) -> list[str]:
    command = ["-m", "jobcompat", "scan", url, "--framework", framework, "--format", "json"]
    for release in range(RELEASES + 1):
        file = folder / f"{framework}-{release}.json"
        file.write_text(json.dumps([contract(framework, job, release) for job in range(JOBS)]))
        command += ["--against" if release < RELEASES else "--next", str(file)]
    return command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--profile", metavar="FRAMEWORK", help="write scan.prof for the last size instead")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, redis_server(folder := Path(name)) as url:
        client = redis.Redis.from_url(url)
        if asked.profile:
            fill(client, asked.profile, asked.sizes[-1])
            measured(
                ["-m", "cProfile", "-o", "scan.prof", *scan_command(folder, url, asked.profile)],
                asked.sizes[-1],
            )
            return
        print("| Framework | Jobs | Scan, s | Its CPU, s | Scan, MiB | Bare read, s | Bare read, MiB |")
        print("| --- " * 7 + "|")
        for framework in "celery", "dramatiq", "bullmq":
            for size in asked.sizes:
                fill(client, framework, size)
                commands = scan_command(folder, url, framework), ["-c", BARE, url, framework]
                rounds = [[x for command in commands for x in measured(command, size)] for _ in range(ROUNDS)]
                wall, cpu, memory, bare, _, least = map(statistics.median, zip(*rounds, strict=True))
                figures = f"{wall:.1f} | {cpu:.1f} | {memory:.0f} | {bare:.1f} | {least:.0f}"
                print(f"| {framework} | {size:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
