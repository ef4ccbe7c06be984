"""Two releases of an app. A worker whose name starts with `new` has more tasks, and more parameters."""

import fcntl
import os
import signal
import time

import pydantic
from celery import Celery, Task, current_task, signals
from celery.worker.consumer import Consumer
from kombu import Exchange, Queue
from ledger import FOLDER, IS_NEW, NAME, PARK_AFTER, SETTINGS, note, note_keys, passing_a_session

from jobcompat_guard.celery import protect

IS_QUORUM = SETTINGS["celery"].get("task_default_queue_type") == "quorum"

app = Celery("shop")
app.conf.update(
    SETTINGS["celery"],
    accept_content=["json", "pickle"],
    worker_consumer="celery_app:Noting",
    task_queues=[
        Queue("celery", queue_arguments={"x-queue-type": "quorum"} if IS_QUORUM else None),
        *(Queue(name, Exchange("events", "topic"), "order.*") for name in ("audit", "billing")),
    ],
)
if SETTINGS.get("is_guarded", True):
    protect(app, park_after=PARK_AFTER)


class Noting(Consumer):
    def create_task_handler(self):
        handle = super().create_task_handler()

        def noting(message):
            note_keys("seen", message.decode(), is_marked="jobcompat_waiting" in message.headers)
            handle(message)
            # Not at any moment: Kombu itself loses the message that Redis is handing to a worker which dies,
            # and Celery a chord's body if the worker dies that has claimed to send it.
            if (FOLDER / f"{NAME}.doomed").exists():
                with (FOLDER / f"{NAME}.chords").open("a") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX)
                    os.killpg(0, signal.SIGKILL)

        return noting


@signals.task_failure.connect
def failed(args, exception, kwargs, **_):
    note_keys("failed", (args, kwargs), error=type(exception).__name__)


@signals.task_unknown.connect
def unknown(message, **_):
    note_keys("failed", message.decode(), error="NotRegistered")


@signals.task_retry.connect
def retried(request, **_):
    note_keys("retried", request.args)


@signals.task_postrun.connect
def unlock(task, **_):
    if task.request.get("lock"):
        task.request.lock.close()


def pop_tenant(kwargs, **_):
    kwargs.pop("tenant", None)


def connect_late(**_):
    signals.task_prerun.connect(pop_tenant, sender=app.tasks["popped_late"])


def ran(key):
    request = current_task.request
    if request.chord:
        request.lock = (FOLDER / f"{NAME}.chords").open("a")
        fcntl.flock(request.lock, fcntl.LOCK_SH)
    facts = {name: getattr(request, name) for name in ("id", "eta", "retries", "expires")}
    note("ran", key, task=current_task.name, priority=(request.delivery_info or {}).get("priority"), **facts)
    return key


class Noted(Task):
    def on_failure(self, exc, task_id, args, kwargs, einfo):
        note_keys("on_failure", args)


class WithSession(Noted):
    def __call__(self, *args, **kwargs):
        kwargs.pop("trace", None)
        return super().__call__(*args, session="session", **kwargs)


class Slow(Noted):
    def __call__(self, key, **kwargs):
        note("called", key)
        while not (FOLDER / "go").exists():
            time.sleep(0.02)
        return super().__call__(key, **kwargs)


class Order(pydantic.BaseModel):
    number: str if IS_NEW else int


def task(name, **options):
    return app.task(name=name, **{"base": Noted, **options})


if IS_NEW:

    def grown(key, colour=None):
        return ran(key)

    def grown_with_session(key, session, colour=None):
        return ran(key)

    def grown_method(self, key, colour=None):
        return ran(key)

    @task("added")
    def added(key):
        return ran(key)

    @task("added_total")
    def added_total(keys):
        return ran(keys[0])

else:

    def grown(key):
        return ran(key)

    def grown_with_session(key, session):
        return ran(key)

    def grown_method(self, key):
        return ran(key)


task("grown")(grown)
task("bound", bind=True)(grown_method)
task("retrying", autoretry_for=(Exception,))(grown)
task("based", base=WithSession)(grown_with_session)
task("decorated")(passing_a_session(grown_with_session))
task("decorated_retrying", autoretry_for=(Exception,))(passing_a_session(grown_with_session))
app.register_task(type("Classy", (Noted,), {"name": "classy", "run": grown_method})())
task("slow", base=Slow)(grown)
task("popped")(grown)
task("popped_late")(grown)
signals.task_prerun.connect(pop_tenant, sender=app.tasks["popped"])
if SETTINGS.get("connects_late"):
    signals.worker_process_init.connect(connect_late)
else:
    connect_late()


@task("same")
def same(key):
    return ran(key)


@task("validated", pydantic=True)
def validated(key, order: Order):
    return ran(key)


@task("faulty", pydantic=True)
def faulty(key, how):
    ran(key)
    {
        "own": lambda: len(1),
        "inline": lambda: same(),
        "run": lambda: same.run(),
        "eager": lambda: same.apply(throw=True),
        "recursive": lambda: faulty(),
        "sending": lambda: same.delay(),
        "model": lambda: validated(key, {}),
    }[how]()


@task("errback")
def errback(request, error, traceback):
    note_keys("errback", request.args)


@task("errback_by_id")
def errback_by_id(id):
    note("errback", id)


@task("bound_errback", bind=True)
def bound_errback(self, id):
    note("errback", id)
