"""What the guard costs an empty task, and what 10,000 waiting jobs cost an old worker.

    uv run --group bench benchmarks/guard.py [--jobs 5000] [--rounds 7] [--minutes 6] [--only rq huey]

It starts its own `redis-server`, and takes RQ, Huey, arq and Taskiq from where `make test` installs them.
Costs are the CPU time of all a worker's processes. The workers with and without the guard run side by side,
so that whatever else the machine does weighs on both.
"""

import argparse
import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import redis

ROOT = Path(__file__).resolve().parents[1]
OTHER_PYTHON = str(ROOT / ".tools/frameworks/bin/python")
WAITING = 10_000
APP = """
import asyncio, os, sys, time, redis
from jobcompat_guard.{package} import protect

url = os.environ["URL"]
client = redis.Redis.from_url(url)

{define} empty(number):
    pass

{define} probe(sent):
    client.rpush("delays", time.time() - sent)

{setup}
if os.environ["GUARD"]:
    protect(app)

def produce():
    for line in sys.stdin:
        name, count = line.split()
        for _ in range(int(count)):
            send(name, time.time())
        print(flush=True)
"""
CELERY = """import celery
app = celery.Celery(broker=url)
for each in empty, probe: app.task(name=each.__name__)(each)
def send(name, argument): app.send_task(name, [argument])"""
DRAMATIQ = """import dramatiq.brokers.redis
app = dramatiq.brokers.redis.RedisBroker(url=url)
for each in empty, probe: dramatiq.actor(each, broker=app)
def send(name, argument): app.enqueue(dramatiq.Message("default", name, (argument,), {}, {}))"""
RQ = """import rq
class app(rq.{}): pass
queue = rq.Queue(connection=client)
def send(name, argument): queue.enqueue(f"app.{{name}}", argument)"""
HUEY = """import huey
app = huey.RedisHuey(url=url)
tasks = {each.__name__: app.task()(each) for each in (empty, probe)}
def send(name, argument): (tasks.get(name) or tasks.setdefault(name, app.task(name=name)(empty)))(argument)"""
ARQ = """import arq, functools
from arq import Worker as app
async def call(function, ctx, argument): function(argument)
class Settings:
    functions = [arq.func(functools.partial(call, each), name=each.__name__) for each in (empty, probe)]
    redis_settings, poll_delay = arq.connections.RedisSettings.from_dsn(url), 0.02
run = asyncio.new_event_loop().run_until_complete
pool = arq.ArqRedis(redis.asyncio.ConnectionPool.from_url(url))
def send(name, argument): run(pool.enqueue_job(name, argument))"""
# The taskiq-redis that can be installed beside arq wants two names that Taskiq has dropped.
TASKIQ = """import taskiq.compat, taskiq.kicker
for each in "model_dump", "model_validate": vars(taskiq.compat).setdefault(each, None)
import taskiq_redis
app = taskiq_redis.ListQueueBroker(url)
for each in empty, probe: app.task(each.__name__)(each)
run = asyncio.new_event_loop().run_until_complete
def send(name, argument): run(taskiq.kicker.AsyncKicker(name, app, {}).kiq(argument))"""


class Kind(NamedTuple):
    """CPU time is counted in hundredths of a second, so cheaper jobs come in a greater `share`."""

    setup: str
    command: str
    share: float = 1
    python: str = OTHER_PYTHON
    define: str = "def"


KINDS = {
    "celery": Kind(
        CELERY, "celery -A app worker --concurrency 2 --without-mingle --without-gossip", 1, sys.executable
    ),
    "dramatiq": Kind(DRAMATIQ, "dramatiq app:app --processes 1", 4, sys.executable),
    "rq": Kind(RQ.format("Worker"), "rq.cli worker --url {url} --worker-class app.app", 0.1),
    "rq-simple": Kind(RQ.format("SimpleWorker"), "rq.cli worker --url {url} --worker-class app.app", 0.4),
    "huey": Kind(HUEY, "huey.bin.huey_consumer app.app", 2),
    "arq": Kind(ARQ, "arq app.Settings", 0.5),
    "taskiq": Kind(TASKIQ, "taskiq worker app:app --workers 1", 2, define="async def"),
}


class Worker:
    def __init__(self, name: str, url: str, pid: int, producer: subprocess.Popen[str]) -> None:
        self.name, self.process, self.redis = name, psutil.Process(pid), redis.Redis.from_url(url)
        self.producer = producer

    def send(self, task: str, count: int = 1) -> None:
        assert self.producer.stdin and self.producer.stdout
        print(task, count, file=self.producer.stdin, flush=True)
        if not self.producer.stdout.readline():
            raise SystemExit(f"The producer for {self.name} has failed.")

    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu(self) -> float:
        """With that of the processes that have ended, as RQ's do after each job."""
        total = 0.0
        for each in self.processes():
            with suppress(psutil.NoSuchProcess):
                total += sum(each.cpu_times()[:4])
        return total

    def delays(self) -> list[float]:
        return [float(each) for each in self.redis.lpop("delays", 1000) or ()]


def until(condition: Callable[[], object]) -> None:
    while True:
        with suppress(redis.ConnectionError):
            if condition():
                return
        time.sleep(0.05)


@contextmanager
def running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[str]]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, start_new_session=True, **quiet | options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def started(name: str, *, is_guarded: bool) -> Iterator[Worker]:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
    url, kind = f"redis://127.0.0.1:{port}", KINDS[name]
    variables = {"URL": url, "GUARD": "1" if is_guarded else "", "JOBCOMPAT_URL": ""}
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        variables["PYTHONPATH"] = os.pathsep.join([str(ROOT / "guard"), folder])

        def start(*command: str, **options: Any) -> subprocess.Popen[str]:
            return stack.enter_context(running([*command], cwd=folder, env=os.environ | variables, **options))

        Path(folder, "app.py").write_text(APP.format(package=name.partition("-")[0], **kind._asdict()))
        start("redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "")
        until(redis.Redis.from_url(url).ping)
        pid = start(kind.python, "-m", *kind.command.format(url=url).split()).pid
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": None}
        worker = Worker(name, url, pid, start(kind.python, "-c", "import app; app.produce()", **pipes))
        worker.send("probe")
        until(worker.delays)
        yield worker


@contextmanager
def paused(*workers: Worker) -> Iterator[None]:
    """So that they find their queues full."""
    for worker in workers:
        os.killpg(worker.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for worker in workers:
            os.killpg(worker.process.pid, signal.SIGCONT)


def overhead(framework: str, jobs: int, rounds: int) -> None:
    costs = []
    for _ in range(rounds):
        # New processes each time, since two that are alike differ by some percent.
        with started(framework, is_guarded=False) as bare, started(framework, is_guarded=True) as guarded:
            with paused(bare, guarded):
                for worker in bare, guarded:
                    worker.send("empty", jobs)
                    worker.send("probe")
                before = bare.cpu(), guarded.cpu()
            until(bare.delays)
            until(guarded.delays)
            costs.append(((bare.cpu() - before[0]) / jobs, (guarded.cpu() - before[1]) / jobs))
    ratios = [guarded / bare for bare, guarded in costs]
    print(
        f"{framework}: {statistics.median(bare for bare, _ in costs) * 1e6:.0f} µs a job without the guard,"
        f" and {statistics.median(ratios):.3f} times that with it ({min(ratios):.3f} to {max(ratios):.3f})"
    )


def waiting(frameworks: list[str], minutes: int) -> None:
    with ExitStack() as stack:
        workers = [stack.enter_context(started(framework, is_guarded=True)) for framework in frameworks]
        with paused(*workers):
            for worker in workers:
                worker.send("unknown", WAITING)
        for minute in range(1, minutes + 1):
            start, before = time.monotonic(), [worker.cpu() for worker in workers]
            while (passed := time.monotonic() - start) < 60:
                for worker in workers:
                    worker.send("probe")
                time.sleep(0.5)
            for worker, cpu in zip(workers, before, strict=True):
                delays = worker.delays()
                line = f"{(worker.cpu() - cpu) / passed:.1%} of a core; {len(delays)} other jobs started"
                if delays:
                    line += f" after {statistics.median(delays):.3f} s, and at most {max(delays):.1f} s"
                print(f"{worker.name}, minute {minute} with {WAITING:,} waiting: {line}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--minutes", type=int, default=6)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    for framework in options.only if options.rounds else ():
        overhead(framework, int(options.jobs * KINDS[framework].share), options.rounds)
    if options.minutes:
        waiting(options.only, options.minutes)


if __name__ == "__main__":
    main()
