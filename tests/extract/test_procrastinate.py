import pytest

APP = "import json, functools\nfrom procrastinate import App, Blueprint, PsycopgConnector\n"
PLAIN = "app = App(connector=PsycopgConnector())"
REJECTED, UNPROVEN = {"PAYLOAD_REJECTED"}, {"UNPROVEN"}


@pytest.fixture
def depot(app):
    def made(text, config=PLAIN, more=None):
        files = {"depot/config.py": APP + config, "depot/tasks.py": f"from depot.config import *\n{text}"}
        return app(**files | (more or {}))

    return made


def task(parameters="a", calls="job.defer(a=1)", options="", owner="app", body="..."):
    return f"@{owner}.task({options})\ndef job({parameters}): {body}\n{calls}\n"


def periodic(parameters="timestamp", options=""):
    return f"@app.periodic(cron='* * * * *', {options})\n" + task(parameters, "")


OTHER = "@app.task\ndef other(): ...\n"


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("job.defer(a=1); job(1, 2); job.func(1, 2)", {"0 a"}),
        ("job.configure(lock='x', schedule_in={'days': 1}).defer_async(a=1, b=2)", {"0 a b"}),
        ("job.configure(task_kwargs={'a': 1}).defer(b=2)", {"0 a b"}),
        ("def go():\n d = job.configure(task_kwargs={'a': 1})\n d.defer()\n d.defer(b=1)", {"0 a", "0 a b"}),
        ("job.batch_defer({'a': 1}, {'a': 2, 'b': 3})", {"0 a", "0 a b"}),
        ("job.configure(queue='q').batch_defer_async(*[{'a': n} for n in ids])", {"0 a"}),
        ("def go():\n rows = []\n rows.append({'a': 1})\n job.batch_defer(*rows)", {"0 a"}),
        ("def go(rows): job.batch_defer(*rows)", {"0 a", "?"}),
        ("app.configure_task('depot.tasks.job', task_kwargs={'b': 1}).defer(a=1)", {"0 a b"}),
        ("app.configure_task(name='earlier').defer(a=1)", {"0 a"}),
        ("app.configure_task(job.name).defer(a=1)", {"0 a"}),
        ("app.tasks['depot.tasks.job'].defer(a=1)", {"0 a"}),
        ("transaction.on_commit(functools.partial(job.defer, a=1))", {"0 a"}),
        ("def go(t, **k): t.configure(lock='x').defer(**k)\ngo(job, a=1)", {"0 a"}),
        ("job.defer(a=1); app.configure_task(row.name).defer(**row.args)", {"0 a", "?"}),
        ("job.defer(a=1); import_string(row.name).configure().defer(**row.args)", {"0 a", "?"}),
        ("from procrastinate.jobs import Job\nJob(task_name=job.name, task_kwargs={'a': 1})", {"0 a"}),
        ("job.defer(a=1); Row.objects.filter(task_name='depot.tasks.job')", {"0 a"}),
        ("job.defer(a=1); app.job_manager.list_jobs(task=job.name)", {"0 a"}),
        ("job.defer(a=1); rows().defer('body'); reply().defer(thinking=True)", {"0 a"}),
    ],
)
def test_calls(depot, calls, expected):
    found = depot(task("a, b=1", calls, "aliases=['earlier']"))
    assert found.calls("job") == expected
    assert found.jobs["earlier"].input is None


def test_an_argument_by_position_is_not_sent(depot):
    assert [remark.message for remark in depot(task(calls="job.defer(1)")).remarks] == [
        "the parameters of `depot.tasks.job` do not take this call"
    ]


@pytest.mark.parametrize(
    ("adding", "prefix"),
    [
        ("app.add_tasks_from(bp, namespace='n')", "n:"),
        ("app.add_tasks_from(blueprint=bp, namespace='')", ""),
        (
            "outer = Blueprint()\nouter.add_tasks_from(bp, namespace='i')\n"
            "app.add_tasks_from(outer, namespace='o')",
            "o:i:",
        ),
        ("def ready(app): app.add_tasks_from(bp, namespace='n')", "n:"),
        (
            "def add(b, name): app.add_tasks_from(b, namespace=name)\nadd(bp, 'n'); add(Blueprint(), 'm')",
            "n:",
        ),
        ("for name, b in {'n': bp, 'm': Blueprint()}.items(): app.add_tasks_from(b, namespace=name)", "n:"),
        ("for b, name in [(Blueprint(), 'm'), (bp, 'n')]: app.add_tasks_from(b, namespace=name)", "n:"),
    ],
)
def test_namespaces(depot, adding, prefix):
    found = depot(f"bp = Blueprint()\n{task(options='aliases=[OLD]', owner='bp')}OLD = 'old'\n{adding}")
    assert set(found.jobs) == {f"{prefix}depot.tasks.job", f"{prefix}old"}
    assert not found.remarks and not any(job.lacks_workers for job in found.contracts)


def blueprint(adding):
    return f"bp = Blueprint()\n{OTHER}{task(owner='bp')}{adding}"


def connector(options, more=""):
    return task(), f"{more}\napp = App(connector=PsycopgConnector({options}))"


def encoder(code):
    cls = f"class E(json.JSONEncoder):\n def default(self, o): return {code}"
    return connector("json_dumps=functools.partial(json.dumps, cls=E)", cls)


def importing(paths):
    return task(), f"app = App(connector=c, import_paths={paths})"


def limited(queues, queue):
    return task(options=f"queue={queue!r}"), f"app = App(connector=c, worker_defaults={{'queues': {queues}}})"


def under_django(apps, settings=""):
    text = f"INSTALLED_APPS = ['procrastinate.contrib.django', {apps}]\n{settings}"
    return task(), "from procrastinate.contrib.django import app", {"site/settings.py": text}


OWN = """
def own(f):
    @functools.wraps(f)
    def inner(context, *a, **k): return f(*a, **k)
    return app.task(pass_context=True)(inner)
@own
def job(a): ...
job.defer(a=1)
"""
DYNAMIC = "for b in found(): app.add_tasks_from(b, namespace={!r})"


@pytest.mark.parametrize(
    ("old", "new", "errors"),
    [
        (task("a, b=1"), task("b=1, *, a"), set()),
        (task("a, b=1", ""), task("ctx, c=0, b=1, a=0", "", "pass_context=True"), set()),
        (task(), task("context, a"), REJECTED),
        (task(), OWN, set()),
        (OTHER + task("*, a"), OTHER + task("*, a", options="pass_context=True"), {"JOB_REMOVED"}),
        (
            task("ctx, a", options="pass_context=True"),
            task("ctx, a, b=1", options="pass_context=True", body="ctx.task.configure().defer(a=a, b=2)"),
            REJECTED,
        ),
        (task(), task("b", "job.defer(b=1)"), REJECTED),
        (task(), task("a, b=1", "job.configure(task_kwargs={'b': 2}).defer(a=1)"), REJECTED),
        (task("a", "job.defer(a={'x': 1})"), task("a", "job.defer(a={'x': 1})", body="a['y']"), REJECTED),
        (periodic(), periodic("timestamp: int, a=1", "periodic_id='x', queue='q'"), set()),
        (periodic(), periodic("tick"), REJECTED),
        (periodic(), periodic("timestamp, a=1", "task_kwargs={'a': 2}"), REJECTED),
        (periodic(), task("timestamp", "app.periodic(cron='1 * * * *')(job)"), set()),
        (task("", "job.defer()"), periodic("timestamp=None"), REJECTED),
        (OTHER, OTHER + periodic(), set()),
        (OTHER + periodic(), OTHER, set()),
        (task(), task(options="aliases=['new']"), set()),
        (task(), task(options="name='new', aliases=['depot.tasks.job']"), {"NO_WORKER_READY"}),
        (task(options="aliases=['old']"), task(), {"READER_DROPPED"}),
        (
            task(options="aliases=['old']"),
            task(calls="job.defer(a=1)\napp.add_task_alias(job, 'old')"),
            set(),
        ),
        (
            task(options="aliases=['new']"),
            task("b", "job.defer(b=1)", "name='new', aliases=['depot.tasks.job']"),
            {*REJECTED, "READER_DROPPED"},
        ),
        (OTHER, blueprint(""), {"NO_WORKER_READY"}),
        (OTHER + task(), blueprint("app.add_tasks_from(bp, namespace='')"), set()),
        (blueprint(DYNAMIC.format("a")), blueprint(DYNAMIC.format("a") + "  # The same."), set()),
        (blueprint(DYNAMIC.format("a")), blueprint(DYNAMIC.format("b")), UNPROVEN),
        (task(options="queue='a'"), task(options="queue='b'"), set()),
        (limited(["a"], "a"), limited(["a", "b"], "b"), set()),
        (limited(["a"], "a"), limited(["b"], "b"), {"QUEUE_CHANGED"}),
        (limited(["a", "b"], "b"), limited(["a"], "b"), UNPROVEN),
        (task(options="queue='b'"), limited(["a"], "b"), UNPROVEN),
        (task(), encoder("str(o)"), set()),
        (encoder("str(o)"), encoder("o.timestamp()"), UNPROVEN),
        (task(), connector("json_loads=functools.partial(json.loads, object_hook=revive)"), UNPROVEN),
        (importing(["depot.tasks"]), importing(["depot.tasks", "depot.more"]), set()),
        (importing(["depot.tasks"]), importing(["depot.more"]), {"JOB_REMOVED"}),
        (importing(["depot.tasks"]), task(), UNPROVEN),
        (under_django("'depot'"), under_django(""), {"JOB_REMOVED"}),
        (under_django("'depot'"), under_django("", "PROCRASTINATE_IMPORT_PATHS = ['depot.tasks']"), set()),
        (
            under_django("'depot'"),
            under_django("'depot'", "PROCRASTINATE_AUTODISCOVER_MODULE_NAME = 'jobs'"),
            {"JOB_REMOVED"},
        ),
    ],
)
def test_changes(depot, old, new, errors):
    old, new = (depot(each) if isinstance(each, str) else depot(*each) for each in (old, new))
    assert new.errors_after(old) == errors


def test_a_blueprint_must_have_its_tasks_when_it_is_added(depot):
    def release(imports):
        main = f"from depot.config import app, bp\n{imports}\napp.add_tasks_from(bp, namespace='n')"
        config = "app = App(connector=c, import_paths=['depot.tasks'])\nbp = Blueprint()"
        return depot(task(owner="bp"), config, {"depot/main.py": main})

    assert release("").errors_after(release("import depot.tasks")) == UNPROVEN


def test_an_app_from_another_package_is_known_by_its_calls(app):
    text = "from company import procrastinate_app as app\n" + task() + OTHER
    found = app(**{"depot/tasks.py": text})
    assert set(found.jobs) == {"depot.tasks.job", "depot.tasks.other"} and not found.remarks


def test_an_unknown_decorator_is_pointed_out(depot):
    (remark,) = depot(f"from company import job\n{OTHER}@job\ndef f(): ...\nf.defer()").remarks
    assert remark.setting == 'decorators."company.job" = {framework = "procrastinate"}'


def test_a_bound_method_gets_the_context_after_itself(depot):
    found = depot("class M:\n def go(self, context, a): ...\napp.task(pass_context=True)(M().go).defer(a=1)")
    assert [each["name"] for each in found.schema("go")["parameters"]] == ["a"]


def test_a_keyword_may_be_needed_through_the_context(depot):
    old = task("context, **rest", options="pass_context=True")
    new = task(
        "context, **rest", "job.defer(a=1, b=2)", "pass_context=True", body="context.job.task_kwargs['b']"
    )
    assert depot(new).errors_after(depot(old)) == REJECTED
