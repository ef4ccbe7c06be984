"""What the guard costs an empty task, and what 10,000 waiting jobs cost an old worker.

    uv run --group bench benchmarks/guard.py [--jobs 5000] [--rounds 7] [--minutes 6]

It starts its own `redis-server`. Costs are the CPU time of all a worker's processes. The workers with and
without the guard run side by side, so that whatever else the machine does weighs on both.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import redis
from celery import Celery
from dramatiq import Message
from dramatiq.brokers.redis import RedisBroker

WAITING = 10_000
APP = """
import os, time, redis
from jobcompat_guard.{framework} import protect

url = os.environ["URL"]
client = redis.Redis.from_url(url)
{setup}
if os.environ["GUARD"]:
    protect(app)

@task("empty")
def empty(number):
    pass

@task("probe")
def probe(sent):
    client.rpush("delays", time.time() - sent)
"""
SETUPS = {
    "celery": "import celery; app = celery.Celery(broker=url); task = lambda name: app.task(name=name)",
    "dramatiq": "import dramatiq.brokers.redis; app = dramatiq.brokers.redis.RedisBroker(url=url)\n"
    "dramatiq.set_broker(app); task = lambda name: dramatiq.actor(actor_name=name)",
}
COMMANDS = {
    "celery": "celery -A app worker --concurrency 2 --without-mingle --without-gossip",
    "dramatiq": "dramatiq app:app --processes 1",
}


class Worker:
    def __init__(self, framework: str, url: str, pid: int) -> None:
        self.framework, self.process, self.redis = framework, psutil.Process(pid), redis.Redis.from_url(url)
        self.celery, self.broker = Celery(broker=url), RedisBroker(url=url)

    def send(self, name: str, argument: float) -> None:
        if self.framework == "celery":
            self.celery.send_task(name, [argument])
        else:
            self.broker.enqueue(Message("default", name, (argument,), {}, {}))

    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self.processes())

    def is_idle(self) -> bool:
        return not self.redis.exists("celery", "unacked", "dramatiq:default.msgs")


def until(condition: Callable[[], object]) -> None:
    while True:
        with suppress(redis.ConnectionError):
            if condition():
                return
        time.sleep(0.05)


@contextmanager
def running(command: list[str], folder: str, **variables: str) -> Iterator[int]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | variables, stdout=quiet, stderr=quiet
    ) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


@contextmanager
def started(framework: str, *, is_guarded: bool) -> Iterator[Worker]:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
    url, guard = f"redis://127.0.0.1:{port}", Path(__file__).resolve().parents[1] / "guard"
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        Path(folder, "app.py").write_text(APP.format(framework=framework, setup=SETUPS[framework]))
        stack.enter_context(
            running(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], folder)
        )
        until(redis.Redis.from_url(url).ping)
        command = [sys.executable, "-m", *COMMANDS[framework].split()]
        variables = {
            "URL": url,
            "GUARD": "1" if is_guarded else "",
            "PYTHONPATH": str(guard),
            "JOBCOMPAT_URL": "",
        }
        worker = Worker(framework, url, stack.enter_context(running(command, folder, **variables)))
        worker.send("empty", 0)
        until(worker.is_idle)
        yield worker


@contextmanager
def paused(*workers: Worker) -> Iterator[None]:
    """So that they find their queues full."""
    processes = [each for worker in workers for each in worker.processes()]
    for each in processes:
        each.suspend()
    try:
        yield
    finally:
        for each in processes:
            each.resume()


def overhead(framework: str, jobs: int, rounds: int) -> None:
    costs = []
    for _ in range(rounds):
        # New processes each time, since two that are alike differ by some percent.
        with started(framework, is_guarded=False) as bare, started(framework, is_guarded=True) as guarded:
            with paused(bare, guarded):
                for number in range(jobs):
                    bare.send("empty", number)
                    guarded.send("empty", number)
                before = bare.cpu(), guarded.cpu()
            until(lambda: bare.is_idle() and guarded.is_idle())
            costs.append(((bare.cpu() - before[0]) / jobs, (guarded.cpu() - before[1]) / jobs))
    ratios = [guarded / bare for bare, guarded in costs]
    print(
        f"{framework}: {statistics.median(bare for bare, _ in costs) * 1e6:.0f} µs a job without the guard,"
        f" and {statistics.median(ratios):.3f} times that with it ({min(ratios):.3f} to {max(ratios):.3f})"
    )


def waiting(minutes: int) -> None:
    with ExitStack() as stack:
        workers = [stack.enter_context(started(framework, is_guarded=True)) for framework in SETUPS]
        with paused(*workers):
            for number in range(WAITING):
                for worker in workers:
                    worker.send("unknown", number)
        for minute in range(1, minutes + 1):
            start, before = time.monotonic(), [worker.cpu() for worker in workers]
            while (passed := time.monotonic() - start) < 60:
                for worker in workers:
                    worker.send("probe", time.time())
                time.sleep(0.5)
            for worker, cpu in zip(workers, before, strict=True):
                delays = [float(each) for each in worker.redis.lpop("delays", 1000) or ()]
                line = f"{(worker.cpu() - cpu) / passed:.1%} of a core; {len(delays)} other jobs started"
                if delays:
                    line += f" after {statistics.median(delays):.3f} s, and at most {max(delays):.1f} s"
                print(f"{worker.framework}, minute {minute} with {WAITING:,} waiting: {line}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--minutes", type=int, default=6)
    options = parser.parse_args()
    for framework in SETUPS if options.rounds else ():
        # Dramatiq's jobs are cheaper, and CPU time is counted in hundredths of a second.
        overhead(framework, options.jobs * (4 if framework == "dramatiq" else 1), options.rounds)
    if options.minutes:
        waiting(options.minutes)


if __name__ == "__main__":
    main()
