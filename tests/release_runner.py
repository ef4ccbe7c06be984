"""Runs each release's jobs on its neighbours. Takes `celery` or `dramatiq`, and the releases' folders.

A release sends its jobs in `shop.views.go`, and its tasks append to `shop.log.done`. This prints what they
appended, by "WRITER on READER".
"""

import json
import multiprocessing
import sys
from importlib import import_module
from pathlib import Path


def load(folder):
    sys.path.insert(0, folder)
    for file in sorted(Path(folder).glob("shop/**/*.py")):
        import_module(".".join(file.relative_to(folder).with_suffix("").parts))


class Celery:
    def __init__(self):
        import celery.signals

        self.jobs, self.app = [], celery.Celery(broker="memory://")
        self.app.set_default()
        celery.signals.before_task_publish.connect(self.note)

    def note(self, sender, body, **_):
        args, kwargs, more = body
        self.jobs.append((sender, args, kwargs))
        for step in [*reversed(more["chain"] or []), *(more["callbacks"] or [])]:
            result = [] if step["immutable"] else [1]
            self.jobs.append((step["task"], [*result, *step["args"]], step["kwargs"]))

    def function(self, id):
        return self.app.tasks[id]


class Dramatiq:
    def __init__(self):
        import dramatiq.brokers.stub

        self.jobs, self.broker = [], dramatiq.brokers.stub.StubBroker()
        self.broker.enqueue = self.note
        dramatiq.set_broker(self.broker)

    def note(self, message, **_):
        self.jobs.append((message.actor_name, message.args, message.kwargs))

    def function(self, id):
        return self.broker.get_actor(id).fn


def send(framework, folder):
    queue = framework()
    load(folder)
    sys.modules["shop.views"].go()
    return json.loads(json.dumps(queue.jobs))


def work(framework, folder, jobs):
    queue = framework()
    load(folder)
    for id, args, kwargs in jobs:
        queue.function(id)(*args, **kwargs)
    return sys.modules["shop.log"].done


def apart(function, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(function, arguments)


if __name__ == "__main__":
    name, *folders = sys.argv[1:]
    import_module("celery.app.amqp" if name == "celery" else name)
    framework, done = {"celery": Celery, "dramatiq": Dramatiq}[name], {}
    for writer, folder in enumerate(folders):
        jobs = apart(send, framework, folder)
        for reader in range(max(writer - 1, 0), min(writer + 2, len(folders))):
            done[f"{writer} on {reader}"] = apart(work, framework, folders[reader], jobs)
    print(json.dumps(done))
