"""Real workers of the apps in apps/, each fleet with queues of its own."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import dramatiq
import redis
from celery import Celery
from dramatiq.brokers.redis import RedisBroker
from kombu import Connection, pools

from scan.support import eventually

APPS = Path(__file__).parent / "apps"
GUARD = Path(__file__).parents[2] / "guard"
# To try another Python, or other versions of the frameworks.
PYTHON = os.environ.get("JOBCOMPAT_TEST_WORKER_PYTHON", sys.executable)


class Fleet:
    python = PYTHON

    def __init__(self, folder, **settings):
        self.folder, self.settings = folder, {"folder": str(folder), **settings}
        self.workers = {}
        (folder / "ledger").touch()

    def start(self, name, *arguments, **variables):
        with (self.folder / f"{name}.log").open("w") as log:
            self.workers[name] = subprocess.Popen(
                [self.python, "-m", *self.worker_command(name), *arguments],
                env=self.environment(name) | variables,
                cwd=APPS,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def environment(self, name):
        dropped = ("JOBCOMPAT_", "PYTHONDONTWRITEBYTECODE")
        return {key: value for key, value in os.environ.items() if not key.startswith(dropped)} | {
            "SETTINGS": json.dumps(self.settings_of(name) | {"name": name}),
            "PYTHONPATH": str(GUARD),
            # Compiling is most of a worker's start.
            "PYTHONPYCACHEPREFIX": str(self.folder.parent / "bytecode"),
            "C_FORCE_ROOT": "1",
        }

    def settings_of(self, name):
        return self.settings

    def command(self, action, *options):
        """The lines that `jobcompat-guard` prints, each as its fields."""
        main = "from jobcompat_guard.command import main; main()"
        command = [self.python, "-c", main, action, self.target, *options]
        done = subprocess.run(command, env=self.environment("new"), cwd=APPS, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [line.split("\t") for line in done.stdout.splitlines()]

    def stop(self, name):
        self.workers[name].terminate()
        assert self.workers[name].wait(60) == 0, self.log(name)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def logged(self, what):
        """The ids of the jobs that the old worker says this of."""
        return re.findall(rf"{what} \w+\[([\w-]+)\]", self.log("old"))

    def notes(self, event, key=None, **facts):
        *lines, _ = (self.folder / "ledger").read_text().split("\n")
        wanted = {"event": event, **facts} | ({"key": key} if key else {})
        return [note for note in map(json.loads, lines) if wanted.items() <= note.items()]

    def keys(self, event, **facts):
        return {note["key"] for note in self.notes(event, **facts)}

    def close(self):
        for worker in self.workers.values():
            if worker.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(worker.pid, signal.SIGKILL)
                worker.wait()


class CeleryFleet(Fleet):
    target = "celery_app:app"

    def __init__(self, folder, redis_port, amqp_url=None, pool="prefork", celery=(), **settings):
        super().__init__(folder, **settings)
        self.pool, self.is_on_redis = pool, not amqp_url
        redis_url, prefix = f"redis://127.0.0.1:{redis_port}/9", f"{folder.name}:"
        self.redis = redis.Redis.from_url(redis_url)
        self.config = {
            "broker_url": amqp_url or redis_url,
            "broker_transport_options": {"confirm_publish": True}
            if amqp_url
            else {"global_keyprefix": prefix},
            "result_backend": redis_url,
            "result_backend_transport_options": {"global_keyprefix": prefix},
            "worker_enable_remote_control": False,
            **dict(celery),
        }
        self.app = Celery(set_as_current=False)
        self.app.conf.update(self.config)
        # No test waits for a result, so none is subscribed to.
        self.app.backend.result_consumer.consume_from = lambda id: None
        if amqp_url:
            with self.app.connection_for_write() as connection:
                for queue in "celery", "audit", "billing", "jobcompat.parked":
                    connection.default_channel.queue_delete(queue)
                for power in range(9):
                    connection.default_channel.queue_delete(f"jobcompat.waiting.{2**power}s")

    def worker_command(self, name):
        quiet = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
        return [
            "celery",
            "-A",
            self.target,
            "worker",
            "-n",
            name,
            "-P",
            self.pool,
            "-c",
            "2",
            "-l",
            "info",
            *quiet,
        ]

    def settings_of(self, name):
        options = self.config["broker_transport_options"]
        if self.is_on_redis:
            options = options | {"unacked_key": f"{name}.unacked", "unacked_index_key": f"{name}.index"}
        return self.settings | {"celery": self.config | {"broker_transport_options": options}}

    def job(self, name, *args, **kwargs):
        return self.app.signature(name, args, kwargs)

    def kill(self, name, load):
        """Gives the keys of the jobs that the worker had to do with."""
        (self.folder / f"{name}.doomed").touch()
        assert eventually(lambda: load() or self.workers[name].poll()) == -signal.SIGKILL
        if self.is_on_redis:
            # As when the visibility timeout has passed, for this worker alone.
            options = self.settings_of(name)["celery"]["broker_transport_options"] | {"visibility_timeout": 0}
            with Connection(self.config["broker_url"], transport_options=options) as connection:
                connection.default_channel.qos.restore_visible(num=100_000)
        return self.keys("seen", worker=name)

    def drain(self):
        self.job("same", "key:last").delay()
        eventually(lambda: self.notes("ran", "key:last"))

    def close(self):
        super().close()
        self.app.close()
        pools.reset()
        self.app.backend.client.connection_pool.disconnect()
        self.redis.close()


class DramatiqFleet(Fleet):
    target = "dramatiq_app:broker"

    def __init__(self, folder, redis_port, **settings):
        url = f"redis://127.0.0.1:{redis_port}/9"
        super().__init__(folder, redis=url, namespace=folder.name, **settings)
        # Each of its commands also gives back what dead workers had taken.
        self.broker = RedisBroker(url=url, namespace=folder.name, middleware=[], maintenance_chance=1_000_000)
        self.redis, self.namespace = self.broker.client, folder.name

    def worker_command(self, name):
        return ["dramatiq", self.target, "--processes", "1", "--threads", "2"]

    def job(self, name, *args, **kwargs):
        return dramatiq.Message("default", name, args, kwargs, {})

    def kill(self, name, load):
        """Gives the keys of the jobs that the worker had not acknowledged."""
        load()
        os.killpg(self.workers[name].pid, signal.SIGKILL)
        self.workers[name].wait()
        return self._bury(name)

    def stop(self, name):
        super().stop(name)
        self._bury(name)  # Dramatiq leaves what it has fetched and not yet looked at.

    def _bury(self, name):
        """As when its heartbeat has timed out."""
        eventually(
            lambda: all(client["name"] != f"{self.namespace}.{name}" for client in self.redis.client_list())
        )
        keys = set()
        for queue in "default", "default.DQ":
            for id in self.redis.smembers(f"{self.namespace}:__acks__.{name}.{queue}"):
                keys.update(json.loads(self.redis.hget(f"{self.namespace}:{queue}.msgs", id))["args"][:1])
        self.redis.zadd(f"{self.namespace}:__heartbeats__", {name: 0})
        for queue in "default", "default.DQ":
            self.broker.do_qsize(queue)
        return keys

    def drain(self):
        queues = [f"{self.namespace}:{queue}.msgs" for queue in ("default", "default.DQ")]
        eventually(lambda: not self.redis.exists(*queues))

    def close(self):
        super().close()
        self.redis.connection_pool.disconnect()
