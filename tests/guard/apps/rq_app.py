"""Also the settings of a Django project."""

import redis
import rq
import shop
from ledger import PARK_AFTER, SETTINGS, note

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


def send(key, steps, retries=0, limit=None, **options):
    options |= {
        "job_id": key[4:],
        "description": key,
        "on_success": rq.Callback("rq_app.succeeded"),
        "on_failure": rq.Callback("rq_app.failed"),
        "retry": rq.Retry(retries) if retries else None,
    }
    if limit:
        options["rate_limit"] = rq.RateLimit(key=limit, concurrency=1)
    for name, kwargs in steps:
        options = {"depends_on": queue.enqueue(f"shop.{name}", args=(key,), kwargs=kwargs, **options)}


if __name__ == "__main__":
    shop.produce(send)
