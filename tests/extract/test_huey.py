import pytest

from jobcompat.errors import InvalidInput

HUEY = "from huey import RedisHuey\nhuey = RedisHuey('depot')\n"
DJANGO = "from huey.contrib.djhuey import *\n"


@pytest.fixture
def depot(app):
    return lambda text, head=HUEY, **files: app(**{"depot/tasks.py": head + text}, **files)


def task(parameters, calls="", options=""):
    return f"@huey.task({options})\ndef job({parameters}): ...\n@huey.task()\ndef first(): ...\n{calls}"


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("job(1, b=2, delay=5)", {"1 b"}),
        ("job.schedule(args=(1, 2), eta=soon)", {"2"}),
        ("transaction.on_commit(lambda: job(1))", {"1"}),
        ("for each in (job,): each(1)", {"1"}),
        ("job.map((n, 2) for n in ids)", {"2"}),
        ("job.map(rows)", {"1", "?"}),
        ("job.call_local(1); job.revoke(); job(1, 2)", {"2"}),
        ("huey.enqueue(job.s(1).then(first))", {"1"}),
        ("huey.enqueue(first.s().then(job, 1))", {"1"}),
        ("@huey.task()\ndef pair(): return 1, 2\nhuey.enqueue(first.s().then(pair).then(job))", {"2"}),
        ("@huey.task()\ndef keys(): return {'b': 2}\nhuey.enqueue(keys.s().then(job, 1))", {"1 b"}),
        ("huey.enqueue(unknown.then(job.s(1)))", {"1", "2", "?"}),
        ("job(1); thread.start(job)", {"1", "?"}),
        ("job(1); huey.enqueue(job.task_class((1, 2)))", {"1", "2"}),
        ("job(1); job.delay(1, 2)", {"1", "2", "?"}),
    ],
)
def test_calls(depot, calls, expected):
    assert depot(task("a, b=1", calls)).calls("job") == expected


def test_a_keyword_is_sent_only_once_workers_take_it(depot):
    old, ready = depot(task("a", "job(1)")), depot(task("a, b=1", "job(1)"))
    sending = depot(task("a, b=1", "job(1, b=2)"))
    assert sending.errors_after(old)
    assert not ready.errors_after(old) and not sending.errors_after(ready)


def test_the_context_keeps_its_position(depot):
    old = depot(task("a", "job(1)"))
    assert not depot(task("a, task=None", "job(1)", "context=True")).errors_after(old)
    assert depot(task("task, a", "job(a=1)", "context=True")).errors_after(old)


@pytest.mark.parametrize("decorator", ["task", "db_task", "on_commit_task"])
@pytest.mark.parametrize("setting", ["{'name': 'site'}", "RedisHuey('site')"])
def test_django(depot, decorator, setting):
    settings = {"depot/settings.py": f"from huey import RedisHuey\nHUEY = {setting}"}
    found = depot(f"@{decorator}()\ndef job(a): ...\njob(1)", DJANGO, **settings)
    assert (found.jobs["depot.tasks.job"].queue, found.calls("job")) == ("site", {"1"})


def test_a_name_that_is_not_known_is_refused(depot):
    with pytest.raises(InvalidInput, match="is not known until the app runs"):
        depot(task("a", options="name=os.environ['NAME']"))


def test_a_plain_call_is_local_for_celery_in_the_same_app(app):
    found = app(HUEY + task("a", "job(1)\n@shared_task\ndef other(a, b=1): ...\nother(1, 2)\nother.delay(1)"))
    assert (found.calls("job"), found.calls("other")) == ({"1"}, {"1"})


def test_a_context_that_the_function_does_not_take_ends_the_job(depot):
    broken = depot(task("a", "job(1)", "context=True"))
    assert "JOB_REMOVED" in broken.errors_after(depot(task("a", "job(1)")))
    assert "needs a parameter `task`" in broken.remarks[0].message


def test_an_instance_that_cannot_be_found_is_hueys(depot):
    found = depot("@QUEUES['mail'].periodic_task(daily)\ndef job(): ...")
    assert (found.calls("job"), found.remarks) == ({"0"}, [])


OWN = """
import functools
from huey import RedisHuey
huey = RedisHuey()
def renaming(f):
    def inner(*args): return f(*args)
    inner.__name__ = f.__name__
    return inner
def unwrapped(f):
    def inner(*args): return f(*args)
    return huey.task(name=f.__name__)(inner)
def tracing(f):
    task = huey.task()(f)
    @functools.wraps(f)
    def front(*args, countdown=0, **kwargs): return task(*args, trace=1, delay=countdown, **kwargs)
    return front
"""


@pytest.mark.parametrize(
    ("decorators", "id", "call"),
    [
        ("@huey.task()\n@renaming", "depot.own.job", "1 countdown"),
        ("@unwrapped", "depot.own.job", "1 countdown"),
        ("@tracing", "depot.tasks.job", "1 trace"),
    ],
)
def test_the_apps_own_decorators(depot, decorators, id, call):
    source = f"{decorators}\ndef job(a, **options): ...\njob(1, countdown=5)"
    found = depot(source, "from depot.own import *\n", **{"depot/own.py": OWN, "depot/__init__.py": ""})
    assert (list(found.jobs), found.calls("job")) == ([id], {call})


def test_a_celery_app_is_not_hueys_for_its_path(app):
    source = "from shared.post_huey import app\n@app.task(bind=True)\ndef job(self, a): ...\njob.delay(1)"
    assert app(**{"tasks.py": source}).calls("job") == {"1"}


JOB = task("a", "job(1)")
TWO = HUEY + "slow = RedisHuey('slow')\n@slow.task()\ndef other(): ...\n"


def instance(call, more=""):
    return {"depot/tasks.py": f"import huey as h\n{more}\nhuey = h.{call}\n{JOB}"}


def serializer(code):
    cls = f"class S(h.serializer.Serializer):\n def _deserialize(self, data): return {code}"
    return instance("RedisHuey('depot', serializer=S())", cls)


def djhuey(setting):
    return {
        "depot/settings.py": f"HUEY = {setting}",
        "depot/tasks.py": f"{DJANGO}@task()\ndef job(): ...\njob()",
    }


UNSET_IN_DJANGO = {"depot/settings.py": "DEBUG = False"}


def django_huey(default, options="", name="b"):
    queues = f"{{'a': {{}}, 'b': {{'name': {name!r}}}}}"
    return {
        "depot/settings.py": f"DJANGO_HUEY = {{'default': {default!r}, 'queues': {queues}}}",
        "depot/tasks.py": f"from django_huey import task\n@task({options})\ndef job(): ...\njob()",
    }


def stacked(*names):
    return {
        "depot/tasks.py": HUEY + "".join(f"@huey.task(name={n!r})\n" for n in names) + "def job(): ...\njob()"
    }


@pytest.mark.parametrize(
    ("old", "new", "errors"),
    [
        (instance("RedisHuey('depot')"), instance("RedisExpireHuey('depot', results=False)"), set()),
        (instance("RedisHuey('depot')"), instance("PriorityRedisHuey('depot')"), {"UNPROVEN"}),
        (instance("MemoryHuey('depot')"), instance("RedisHuey('depot')"), set()),
        (serializer("loads(data)"), serializer("loads(data)  # The same."), set()),
        (serializer("loads(data)"), serializer("loads(unzip(data))"), {"UNPROVEN"}),
        (
            djhuey("{'name': 'a'}"),
            djhuey("{'name': 'a', 'huey_class': 'huey.RedisHuey', 'utc': True}"),
            set(),
        ),
        (djhuey("{'name': 'a'}"), djhuey("{'name': 'a', 'huey_class': 'huey.SqliteHuey'}"), {"UNPROVEN"}),
        (djhuey("{'name': 'a'}"), djhuey("{'name': 'a', 'compression': True}"), {"UNPROVEN"}),
        (djhuey("{'utc': True}"), djhuey("{'name': 'a'}"), {"QUEUE_CHANGED"}),
        (djhuey("{}") | UNSET_IN_DJANGO, djhuey("{'utc': True}"), set()),
        (djhuey("{}") | UNSET_IN_DJANGO, djhuey("{'name': 'a'}"), {"QUEUE_CHANGED"}),
        (django_huey("a"), django_huey("b"), {"QUEUE_CHANGED"}),
        (django_huey("a"), django_huey("b", "queue='a'"), set()),
        (django_huey("b"), django_huey("b", name="c"), {"QUEUE_CHANGED"}),
        ({"depot/tasks.py": HUEY + JOB}, {"depot/tasks.py": TWO + JOB}, set()),
        (
            {"depot/tasks.py": TWO + JOB},
            {"depot/tasks.py": TWO + JOB.replace("@huey", "@slow", 1)},
            {"QUEUE_CHANGED"},
        ),
        (stacked("old"), stacked("old", "new"), set()),
        (stacked("old"), stacked("new", "old"), {"NO_WORKER_READY"}),
        (stacked("old", "new"), stacked("new", "old"), set()),
    ],
)
def test_changes_around_the_task(app, old, new, errors):
    assert app(**new).errors_after(app(**old)) == errors


def subclassed(member):
    return f"from huey import *\nclass Own(RedisHuey):\n {member}\nhuey = Own('depot')\n"


def in_a_file(name):
    return f"from huey import SqliteHuey\nhuey = SqliteHuey('depot', filename={name})\n"


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        (HUEY, HUEY.replace("'depot'", "'depot', utc=False"), True),
        (HUEY, HUEY.replace("'depot'", "'depot', utc=True"), False),
        (HUEY, subclassed("def serialize_task(self, task): return dumps(task)"), True),
        (HUEY, subclassed("storage_class = storage.PriorityRedisStorage"), True),
        (HUEY, subclassed("def enqueue(self, t): t.kwargs['b'] = 1; return super().enqueue(t)"), True),
        (HUEY, subclassed("def enqueue(self, t): print(t.kwargs); return super().enqueue(t)"), False),
        (HUEY, HUEY + "@huey.pre_execute()\ndef hook(t): t.kwargs.pop('shop')\n", True),
        (HUEY, HUEY + "@huey.pre_execute()\ndef hook(t): print(t.kwargs)\n", False),
        (in_a_file("'a.db'"), in_a_file("'b.db'"), True),
        (in_a_file("'a.db'"), "import os\n" + in_a_file("os.getenv('JOBS', 'a.db')"), False),
    ],
)
def test_what_else_decides_how_jobs_are_kept(depot, old, new, is_refused):
    jobs = task("a, b=1", "job(1)")
    assert depot(jobs, new).errors_after(depot(jobs, old)) == ({"UNPROVEN"} if is_refused else set())


@pytest.mark.parametrize(("options", "errors"), [("{}", {"QUEUE_CHANGED"}), ("{'name': 'a'}", set())])
def test_djhuey_names_the_queue_after_the_database(depot, options, errors):
    def release(database, options):
        settings = f"DATABASES = {{'default': {{'NAME': '{database}'}}}}\nHUEY = {options}"
        return depot("@task()\ndef job(): ...\njob()", DJANGO, **{"depot/settings.py": settings})

    assert release("b", options).errors_after(release("a", "{}")) == errors
