"""Real workers of RQ, Huey, arq and Taskiq. They have a Python of their own, and each fleet has a Redis."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest
import redis

from guard.fleets import APPS, GUARD, Fleet
from scan.support import eventually, free_port

PYTHON = os.environ.get("JOBCOMPAT_TEST_OTHER_WORKER_PYTHON", GUARD.parent / ".tools/frameworks/bin/python")
installed = [
    pytest.mark.skipif(not shutil.which(PYTHON), reason="`make test` installs these frameworks"),
    pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed"),
]
_CHOOSING_A_PORT = threading.Lock()


class OtherFleet(Fleet):
    python = PYTHON
    has_later_steps = pickles = True

    def __init__(self, folder, is_guarded=True, **settings):
        with _CHOOSING_A_PORT:
            port = free_port()
            server = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
            self.server = subprocess.Popen(server, cwd=folder, stdout=subprocess.DEVNULL)
            self.redis = redis.Redis("127.0.0.1", port, retry=None)
            eventually(self.redis.ping, redis.ConnectionError)
        super().__init__(folder, redis=f"redis://127.0.0.1:{port}/0", is_guarded=is_guarded, **settings)
        self.producer = subprocess.Popen(
            [PYTHON, f"{self.target.partition(':')[0]}.py"],
            env=self.environment("new-producer"),
            cwd=APPS,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def settings_of(self, name):
        return self.settings | {"redis": f"{self.settings['redis']}?client_name={name}"}

    def send(self, key, *steps, **options):
        print(json.dumps([key, steps, options]), file=self.producer.stdin, flush=True)
        assert self.producer.stdout.readline() == "sent\n"

    def kill(self, name, count_unfinished):
        """At a moment when the framework has no job in hand, since it would lose that by itself."""

        def is_empty_handed():
            self._signal_all(signal.SIGSTOP)
            if self._come_to_rest() and self.count_stored() == count_unfinished() == self.count_stored():
                return True
            return self._go_on()

        eventually(is_empty_handed)
        self._kill(name)
        self._go_on()

    def _come_to_rest(self):
        """Some never do until the others go on, as one that waits for a child which was stopped at birth."""
        for _ in range(50):
            with suppress(psutil.NoSuchProcess):
                if self._are_stopped():
                    return True
            time.sleep(0.02)
        return False

    def _are_stopped(self):
        return all(each.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE) for each in self._family())

    def _family(self):
        parents = [psutil.Process(each.pid) for each in self.workers.values() if each.returncode is None]
        return [each for parent in parents for each in (parent, *parent.children())]

    def _go_on(self):
        """RQ's work horse may have left its worker's group in the moment that it was stopped."""
        self._signal_all(signal.SIGCONT)
        for each in self._family():
            with suppress(psutil.NoSuchProcess):
                each.resume()

    def _kill(self, name):
        os.killpg(self.workers[name].pid, signal.SIGKILL)
        self.workers[name].wait()
        # Until then Redis would hand a job to the dead.
        eventually(lambda: all(client["name"] != name for client in self.redis.client_list()))

    def _signal_all(self, number):
        for worker in self.workers.values():
            if worker.returncode is None:
                os.killpg(worker.pid, number)

    def close(self):
        super().close()
        self.redis.close()
        for process in self.producer, self.server:
            with process:
                process.kill()


class RqFleet(OtherFleet):
    target = "rq_app:queue"

    def worker_command(self, name):
        return ["rq.cli", "worker", "--url", self.settings["redis"], "-w", "rq_app.Worker", "--name", name]

    def count_stored(self):
        return sum(self.redis.pipeline().llen("rq:queue:default").zcard("rq:scheduled:default").execute())


class DjangoRqFleet(RqFleet):
    def worker_command(self, name):
        return ["django", "rqworker", "--with-scheduler"]

    def environment(self, name):
        return super().environment(name) | {"DJANGO_SETTINGS_MODULE": "rq_app"}

    def command(self, *arguments):
        self.target = "django_rq:get_queue"
        return super().command(*arguments)


class HueyFleet(OtherFleet):
    target = "huey_app:huey"

    def worker_command(self, name):
        options = ["--workers", "2", "--worker-type", self.settings.get("worker", "thread")]
        return ["huey.bin.huey_consumer", "huey_app.huey", *options, "--max-delay", "0.1"]

    def stop(self, name):
        self.workers[name].send_signal(signal.SIGINT)  # At SIGTERM it drops the jobs that are running.
        assert self.workers[name].wait(60) == 0, self.log(name)

    def count_stored(self):
        return sum(self.redis.pipeline().zcard("huey.redis.huey").zcard("huey.schedule.huey").execute())


class ArqFleet(OtherFleet):
    target, has_later_steps = "arq_app:Settings", False

    def worker_command(self, name):
        return ["arq", "arq_app.Settings"]

    def kill(self, name, count_unfinished):
        """At any moment. Its claims on jobs time out, here sooner than in life."""
        self._kill(name)
        for claim in self.redis.keys("arq:in-progress:*"):
            self.redis.pexpire(claim, 1000)

    def count_stored(self):
        return self.redis.zcard("arq:queue")


class TaskiqFleet(OtherFleet):
    target, has_later_steps, pickles = "taskiq_app:broker", False, False

    def worker_command(self, name):
        return ["taskiq", "worker", self.target, "--workers", "1", "--log-level", "INFO"]

    def count_stored(self):
        return sum(self.redis.pipeline().llen("taskiq").zcard("jobcompat.waiting:taskiq").execute())


FLEETS = {"rq": RqFleet, "huey": HueyFleet, "arq": ArqFleet, "taskiq": TaskiqFleet}


def side_by_side(tmp_path_factory, play, kinds):
    """What `play` gives for a fleet of each kind, as futures. They mostly wait, so all run at once."""

    def played(cls, folder, settings):
        with closing(cls(folder, **settings)) as fleet:
            return play(fleet)

    with ThreadPoolExecutor(len(kinds)) as pool:
        return {
            kind: pool.submit(played, cls, tmp_path_factory.mktemp(kind), settings)
            for kind, (cls, settings) in kinds.items()
        }
