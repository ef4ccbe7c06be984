import pytest

HEAD = "from functools import partial\nfrom django.tasks import task\n"
REJECTED = {"PAYLOAD_REJECTED"}


@pytest.fixture
def depot(app):
    def made(text, more=None):
        files = {"tasks": text} | (more or {})
        return app(**{f"depot/{name}.py": HEAD + code for name, code in files.items()})

    return made


def task(parameters="a", calls="job.enqueue(1)", options="", body="..."):
    return f"@task{options}\ndef job({parameters}): {body}\n{calls}\n"


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("job.aenqueue(1, b=2)", {"1 b"}),
        ("job.using(priority=1).using(run_after=soon).enqueue(1, 2)", {"2"}),
        ("urgent = job.using(priority=1)\nurgent.enqueue(a=1)", {"0 a"}),
        ("job.call(1, 2); job.acall(1, 2); job.func(1, 2); job.get_result(7); job.enqueue(1)", {"1"}),
        ("transaction.on_commit(partial(job.enqueue, 1, b=2))", {"1 b"}),
        ("transaction.on_commit(partial(job.using(priority=1).enqueue, a=1))", {"0 a"}),
        ("def later(t, *a): transaction.on_commit(lambda: t.enqueue(*a))\nlater(job, 1, 2)", {"2"}),
        ("import django.utils.module_loading as m\nm.import_string('depot.tasks.job').enqueue(1)", {"1"}),
        ("job.enqueue(1); import_string(row.path).using(priority=1).enqueue(*row.args)", {"1", "?"}),
        ("job.enqueue(1); backend.enqueue(job, args, kwargs)", {"1", "?"}),
        ("job.enqueue(1); get_queue().enqueue(print, 1); rows().using('replica').all()", {"1"}),
    ],
)
def test_calls(depot, calls, expected):
    assert depot(task("a, b=1", calls)).calls("job") == expected


@pytest.mark.parametrize(
    "text",
    [
        task(options="()"),
        "def job(a): ...\njob = task(job)\njob.enqueue(1)",
        "def job(a): ...\njob = task(priority=1)(job)\njob.enqueue(1)",
        "from django_tasks import task as t\n" + task().replace("@task", "@t"),
        "from django import tasks\n" + task().replace("@task", "@tasks.task"),
        "def own(f): return task(priority=1)(f)\n" + task().replace("@task", "@own"),
    ],
)
def test_ways_to_make_a_task(depot, text):
    found = depot(text)
    assert (found.calls("job"), found.jobs["depot.tasks.job"].worker, found.remarks) == ({"1"}, "loaded", [])


def settings(backend="django_tasks_db.DatabaseBackend", queues=("default",)):
    return {"settings": f"TASKS = {{'default': {{'BACKEND': {backend!r}, 'QUEUES': {list(queues)}}}}}"}


IN_MAIL = task(options="(queue_name='mail')")
MOVED = {"store": task()}


@pytest.mark.parametrize(
    ("old", "new", "errors"),
    [
        (task(), task("context, a", options="(takes_context=True)"), set()),
        (
            task(),
            task(
                "context, a, b=1",
                options="(takes_context=True)",
                body="context.task_result.task.enqueue(a, 2)",
            ),
            REJECTED,
        ),
        (task(), task("a, b=1", "job.enqueue(1, 2)"), REJECTED),
        (task("a: list[int]", "job.enqueue(x)"), task("a: tuple[int, ...]", "job.enqueue(x)"), set()),
        (task("a", "job.enqueue({'x': 1})"), task("a", "job.enqueue({'x': 1})", body="a['y']"), REJECTED),
        (task(), "def job(a): ...\nqueued = task(job)\nqueued.enqueue(1)", {"JOB_REMOVED"}),
        (task(), "def job(a): ...\n@task\ndef other(): ...", {"JOB_REMOVED"}),
        (task(), ("", MOVED), {"DEFAULT_DERIVED_JOB_ID_RENAME"}),
        (task(), ("from depot.store import job", MOVED), {"NO_WORKER_READY"}),
        ((task(), {"store": "from depot.tasks import job"}), ("from depot.store import job", MOVED), set()),
        ((task(), {"store": "from .tasks import *"}), ("from . import store\njob = store.job", MOVED), set()),
        ((task(), {"store": "from depot.tasks import job"}), ("", MOVED), {"JOB_REMOVED"}),
        (
            (task(), {"store": "if TYPE_CHECKING: from depot.tasks import job"}),
            ("from depot.store import job", MOVED),
            {"NO_WORKER_READY"},
        ),
        (
            (task(), {"store": "def go(): from depot.tasks import job"}),
            ("from depot.store import job", MOVED),
            {"NO_WORKER_READY"},
        ),
        (
            (task(), {"store": "from depot.tasks import job"}),
            ("from depot.store import job", {"store": task("a, b", "job.enqueue(1, 2)")}),
            REJECTED,
        ),
        (task() + "new = job", task().replace("job", "new") + "job = new", set()),
        ((task(), {"views": "from depot.tasks import job"}), task(), set()),
        (task(), IN_MAIL, set()),
        (IN_MAIL, task(), {"QUEUE_CHANGED"}),
        (IN_MAIL, (task(), settings(queues=["default", "mail"])), set()),
        (task(calls="job.using(queue_name='mail').enqueue(1)"), task(), {"QUEUE_CHANGED"}),
        (task(options="(backend='slow')"), task(), {"QUEUE_CHANGED"}),
        ((task(), settings("django.tasks.backends.immediate.ImmediateBackend")), (task(), settings()), set()),
        ((task(), settings("django_tasks.backends.database.DatabaseBackend")), (task(), settings()), set()),
        ((task(), settings()), (task(), settings("django_tasks_rq.RQBackend")), {"UNPROVEN"}),
    ],
)
def test_changes(depot, old, new, errors):
    old, new = (depot(each) if isinstance(each, str) else depot(*each) for each in (old, new))
    assert new.errors_after(old) == errors


@pytest.mark.parametrize("backend", ["default_task_backend", "task_backends['default']", "job.get_backend()"])
def test_a_backend_takes_a_task_with_its_arguments(depot, backend):
    imports = "from django.tasks import default_task_backend, task_backends\n"
    calls = f"{imports}{backend}.enqueue(job, [1], {{'b': 2}})"
    assert depot(task("a, b=1", calls)).calls("job") == {"1 b"}


def test_a_worker_finds_no_task_behind_an_outer_wrapper(depot):
    hiding = "def timed(f):\n def run(*a): return f.enqueue(*a)\n return run\n@timed\n"
    assert depot(hiding + task(calls="job(1)")).errors_after(depot(task()))
