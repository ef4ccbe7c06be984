"""Also the settings of a Django project."""

import sys
from functools import partial

import redis
import rq
import shop
from ledger import IS_NEW, PARK_AFTER, SETTINGS, note

from jobcompat_guard.rq import protect

queue = rq.Queue(connection=redis.Redis.from_url(SETTINGS["redis"]))

SECRET_KEY, INSTALLED_APPS = "-", ["django_rq"]
RQ, RQ_QUEUES = {"WORKER_CLASS": "rq_app.Worker"}, {"default": {"URL": SETTINGS["redis"]}}


class Worker(getattr(rq, SETTINGS.get("worker", "Worker"))):
    pass


if SETTINGS["is_guarded"]:
    protect(Worker, park_after=PARK_AFTER)


def succeeded(job, *_):
    note("done", job.args[0], id=job.id, retries=job.retries_left)


def failed(job, *_):
    note("failed", f"key:{job.id}")


class Till:
    def count(self, key, *args, **kwargs):
        return shop.grown(key, *args, **kwargs)

    def ring(self, key):
        return shop.ran(key, "ring")

    if IS_NEW:

        def ring(self, key, colour=None):
            return shop.ran(key, "ring")

        def close(self, key):
            return shop.ran(key, "close")


if IS_NEW:
    sys.modules["annex"] = shop

    def thanked(job, *_):
        pass


def enqueue(function, key, *args, **kwargs):
    queue.enqueue(function, key, *args, job_id=key[4:], on_failure=rq.Callback("rq_app.failed"), **kwargs)


def send(key, steps, retries=0, **options):
    options |= {
        "job_id": key[4:],
        "description": key,
        "on_success": rq.Callback("rq_app.succeeded"),
        "on_failure": rq.Callback("rq_app.failed"),
        "retry": rq.Retry(retries) if retries else None,
    }
    for name, kwargs in steps:
        options = {"depends_on": queue.enqueue(f"shop.{name}", args=(key,), kwargs=kwargs, **options)}


if __name__ == "__main__":
    from rq_app import Till  # Workers have no such `__main__`.

    others = {
        "longer": lambda key: enqueue(shop.longer, key, 1),
        "shorter": lambda key: enqueue(shop.shorter, key),
        "awaited": lambda key: enqueue(shop.awaited, key, colour=1),
        "partial": lambda key: enqueue(partial(shop.grown, colour=1), key),
        "grown-method": lambda key: enqueue(Till().ring, key, colour=1),
        "added-method": lambda key: enqueue(Till().close, key),
        "added-class": lambda key: enqueue(shop.Van().deliver, key),
        "added-module": lambda key: enqueue("annex.added", key),
        "limited": lambda key: enqueue(shop.added, key, rate_limit=rq.RateLimit(key="one", concurrency=1)),
        "handed-on": lambda key: enqueue(Till().count, key, colour=1),
        "added-callback": lambda key: enqueue(shop.same, key, on_success=rq.Callback("rq_app.thanked")),
    }
    shop.produce(send, others)
