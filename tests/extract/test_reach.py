"""Whether workers have a task, and read its queue."""

import subprocess
import sys

import pytest

JOB = "@shared_task\ndef pack(): ...\ndef order(): pack.delay()\n"
ID = "shop.jobs.pack"
DISCOVER = "app.autodiscover_tasks(['shop'])\n"
NOTHING = "app.conf.imports = []\n"

# What is in shop/main.py, what is in shop/tasks.py, and whether workers load shop/jobs.py.
LOADS = [
    ("app = Celery(include=['shop.jobs'])", "", "loaded"),
    ("app.conf.imports = ('shop.jobs',)", "", "loaded"),
    ("app.conf.update(imports=['shop.jobs'])", "", "loaded"),
    ("app.conf['include'] = ['shop.jobs']", "", "loaded"),
    (NOTHING + "app.conf.imports += ['shop.jobs']", "", "loaded"),
    ("M = []\nM.append('shop.jobs')\napp.conf.imports = M", "", "loaded"),
    ("class C:\n imports = ['shop.jobs']\napp.config_from_object(C)", "", "loaded"),
    ("app.config_from_object('shop.tasks')", "imports = ['shop.jobs']", "loaded"),
    ("app.config_from_object({'imports': ['shop.jobs']})", "", "loaded"),
    ("app.autodiscover_tasks(['shop'], related_name='jobs')", "", "loaded"),
    ("app.autodiscover_tasks(lambda: ['shop.jobs'], related_name=None)", "", "loaded"),
    (DISCOVER, "from . import jobs", "loaded"),
    (DISCOVER, "from shop.jobs import pack", "loaded"),
    (DISCOVER, "import importlib\nimportlib.import_module('shop.jobs')", "loaded"),
    (DISCOVER, "", "not-loaded"),
    (DISCOVER, "if TYPE_CHECKING:\n from . import jobs", "not-loaded"),
    (DISCOVER, "@shared_task\ndef other():\n from . import jobs", "not-loaded"),
    (
        DISCOVER + "app.conf.beat_schedule = {'p': {'task': 'shop.jobs.pack', 'schedule': 1}}",
        "",
        "not-loaded",
    ),
    (NOTHING, "from . import jobs", "not-loaded"),
]
UNSURE = [
    ("import importlib\nimportlib.import_module(os.environ['M'])", ""),
    (DISCOVER, "if os.environ.get('ALL'):\n from . import jobs"),
    (DISCOVER, "def setup():\n from . import jobs"),
    (DISCOVER, "import importlib\nimportlib.import_module(os.environ['M'])"),
    (DISCOVER, "import pkgutil\nfound = pkgutil.walk_packages()"),
    (DISCOVER + "app.config_from_envvar('CONFIG')", ""),
    (DISCOVER + "app.config_from_object(os.environ['CONFIG'])", ""),
    (DISCOVER + "app.conf.update(**load())", ""),
    ("app.conf.imports = os.environ['M'].split()", ""),
    ("app.conf.imports = [f'shop.{name}' for name in names()]", ""),
    ("app.conf.imports = ['src.shop.jobs']", ""),
]
REAL = """
from shop.main import app
app.loader.import_default_modules()
print("loaded" if "shop.jobs.pack" in app.tasks else "not-loaded")
"""


def loading(app, main, tasks="", **files):
    """The files below shop/ each make an app, so these are written without the usual imports."""
    head = "import os\nfrom typing import *\nfrom celery import Celery, shared_task\n"
    texts = {"main": "app = Celery()\n" + main, "tasks": tasks, "jobs": JOB} | files
    return app(**{f"./shop/{name}.py": head + text for name, text in texts.items()})


def findings(old, new):
    return {(finding.code, finding.severity) for finding in new.findings_after(old)}


@pytest.mark.parametrize(("main", "tasks", "expected"), LOADS)
def test_reach_is_that_of_celerys_own_loader(app, main, tasks, expected):
    release = loading(app, main, tasks)
    real = subprocess.run(
        [sys.executable, "-c", REAL], cwd=release.folder, capture_output=True, text=True, check=True
    )
    assert release.jobs[ID].worker == real.stdout.strip() == expected


@pytest.mark.parametrize(("main", "tasks"), UNSURE)
def test_nothing_is_said_where_workers_may_reach_the_task(app, main, tasks):
    assert loading(app, main, tasks).jobs[ID].worker is None


def test_a_module_that_offers_the_app_may_be_where_workers_start(app):
    assert loading(app, DISCOVER, run="from .main import app\nfrom . import jobs").jobs[ID].worker is None


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "not-loaded"),
        ({"views": "from . import jobs"}, "not-loaded"),
        ({"tasks": "from . import jobs"}, "loaded"),
        ({"models": "from . import jobs"}, "loaded"),
        ({"apps": "class Shop:\n def ready(self):\n  from . import jobs"}, "loaded"),
        (
            {"urls": "from django.urls import include\nu = include('shop.api')", "api": "from . import jobs"},
            "loaded",
        ),
        ({"admin": "from . import jobs"}, None),
        ({"guard": "from . import jobs"}, None),
    ],
)
def test_django_imports_more(app, files, expected):
    main = "app.config_from_object('django.conf:settings', namespace='CELERY')\napp.autodiscover_tasks()"
    settings = "INSTALLED_APPS = ['django.contrib.admin', 'shop']\nROOT_URLCONF = 'shop.urls'\n"
    settings += "MIDDLEWARE = ['shop.guard.Guard']"
    assert loading(app, main, settings=settings, **files).jobs[ID].worker == expected


def test_only_a_new_fault_is_refused(app):
    loaded, unloaded, unknown = (
        loading(app, *each) for each in [(DISCOVER, "from . import jobs"), (DISCOVER,), ("",)]
    )
    without = loading(app, DISCOVER, jobs="")
    unsent = loading(app, DISCOVER, jobs="@shared_task\ndef pack(): ...")
    assert unloaded.errors_after(loaded) == {"JOB_REMOVED"}
    assert unloaded.errors_after(without) == unloaded.errors_after(unsent) == {"NO_WORKER_READY"}
    assert findings(unloaded, unloaded) == findings(unknown, unloaded) == {("NO_WORKER_READY", "warning")}
    assert not unsent.errors_after(without)
    assert not findings(unloaded, without) | findings(unloaded, loaded)


def test_a_name_that_no_task_has(app):
    other = "@shared_task\ndef other(): ...\n"
    sent = other + "app.send_task('ship', [1])\n"
    plain, stray, served = app(other), app(sent), app(sent + "@shared_task(name='ship')\ndef ship(id): ...")
    assert stray.jobs["ship"].worker == "none"
    assert stray.errors_after(plain) == {"NO_WORKER_READY"}
    assert stray.errors_after(served) == {"JOB_REMOVED"}
    assert findings(stray, stray) == {("NO_WORKER_READY", "warning")}
    assert not plain.errors_after(stray) | served.errors_after(stray)
    assert app(sent.replace("ship", "post")).errors_after(stray) == {"NO_WORKER_READY"}
    assert not app(sent, 'jobs.ship.worker-app = "depot"').errors_after(plain)


@pytest.mark.parametrize("more", ["app.task(make())", "@registry.job(name='ship')\ndef ship(): ..."])
def test_a_name_is_not_missed_where_a_task_may_be_out_of_sight(app, more):
    assert "ship" not in app(f"@shared_task\ndef other(): ...\napp.send_task('ship')\n{more}").jobs


ARQ = """
from arq import run_worker
async def pack(ctx): ...
async def ship(ctx): ...
async def order(redis): await redis.enqueue_job("pack")
class WorkerSettings:
    functions = [pack, ship]
"""


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("run_worker(WorkerSettings)", "loaded"),
        ("run_worker(WorkerSettings, functions=[ship])", "not-loaded"),
        ("run_worker(WorkerSettings, functions=chosen())", None),
        ("class SecondWorker:\n    functions = [ship]", "not-loaded"),
        ("class SecondWorker:\n    functions = [ship]\n    queue_name = 'slow'", "loaded"),
        ("class SecondWorker:\n    functions = [ship, *plugins()]", None),
    ],
)
def test_each_arq_worker_of_a_queue_must_list_the_function(app, more, expected):
    assert app(ARQ + more).jobs["pack"].worker == expected


def test_arq_misses_a_name_only_where_its_lists_are_whole(app):
    unlisted = ARQ.replace("[pack, ship]", "[ship]")
    assert app(unlisted).errors_after(app(ARQ)) == {"JOB_REMOVED"}
    assert "post" not in app(ARQ.replace('"pack"', '"post"').replace("ship]", "*plugins()]")).jobs


def test_routes_in_a_namespace_of_the_apps(app):
    source = "app.config_from_object('django.conf:settings', namespace='JOBS')\n"
    source += "JOBS_TASK_ROUTES = {'shop.*': 'bulk'}\n"
    assert app(source + JOB).jobs["shop.tasks.pack"].queue == "bulk"


def routed(app, route, queues=""):
    return app(
        f"import re\nfrom kombu import Exchange, Queue\napp.conf.task_routes = {route}\n{queues}\n{JOB}"
    )


BOUND = "app.conf.task_queues = [Queue('celery'), Queue('bulk', Exchange('x', 'topic'), routing_key='b.#')]"


@pytest.mark.parametrize(
    ("route", "queue"),
    [
        ("{re.compile(r'shop\\..*k$'): {'queue': 'bulk'}, 'shop.*': 'rest'}", "bulk"),
        ("([(re.compile('shop'), {'queue': 'bulk'})],)", "bulk"),
        ("{re.compile('tasks'): {'queue': 'bulk'}}", "celery"),
        ("{'shop.*': {'queue': Queue('bulk')}}", "bulk"),
        ("{'shop.*': 'bulk'} if IS_LIVE else {}", "<bulk or celery>"),
        ("made()\ndef made(): return {'shop.*': 'bulk'}", "bulk"),
        ("{'shop.*': dict(queue='bulk', priority=1)}", "bulk"),
        ("{}\napp.conf.task_routes['shop.*'] = {'queue': 'bulk'}", "bulk"),
        ("{}\napp.conf.task_routes.update({'shop.*': 'bulk'})", "bulk"),
        ("{'shop.*': {'exchange': 'x', 'routing_key': 'b.pack'}}", "bulk"),
        ("{'shop.*': {'routing_key': 'b.pack'}}", "celery"),
        ("{'shop.*': {'exchange': 'x', 'routing_key': 'c'}}", "<routing key c>"),
    ],
)
def test_routes(app, route, queue):
    assert routed(app, route, BOUND).jobs["shop.tasks.pack"].queue == queue


@pytest.mark.parametrize("base", ["Base", "'shop.tasks:Base'"])
@pytest.mark.parametrize("options", ["queue = 'bulk'", "exchange, routing_key = 'x', 'b.pack'"])
def test_the_apps_base_class_gives_the_queue(app, base, options):
    source = f"class Base(celery.Task): {options}\napp = Celery(task_cls={base})\n{BOUND}"
    assert routed(app, "{}", source).jobs["shop.tasks.pack"].queue == "bulk"


@pytest.mark.parametrize(
    ("old", "new", "queues", "severity"),
    [
        ("'bulk'", "'fast'", "", "error"),
        ("'bulk'", "'fast'", BOUND, "warning"),
        ("'celery'", "'fast'", "", "warning"),
        ("'celery'", "'fast'", "app.conf.task_queues = {'fast': {}}", "error"),
        ("'celery'", "'fast'", "app.conf.task_default_queue = 'fast'", "error"),
        ("'bulk'", "os.environ['QUEUE']", "", "error"),
        ("os.environ['QUEUE']", "'bulk'", "", "error"),
        ("'bulk'", "os.getenv('QUEUE', 'bulk')", "", "warning"),
    ],
)
def test_a_queue_is_left_only_where_workers_still_read_it(app, old, new, queues, severity):
    before, after = routed(app, f"{{'*': {old}}}"), routed(app, f"{{'*': {new}}}", queues)
    assert findings(before, after) == {("QUEUE_CHANGED", severity)}


@pytest.mark.parametrize("packages", [[], ["lib"], ["lib", "lib/depot"], ["lib/depot"]])
def test_a_longer_import_path_renames_the_tasks(app, packages):
    files = {f"{package}/__init__.py": "" for package in packages}
    files["lib/depot/jobs.py"] = "from celery import shared_task\n" + JOB
    old, new = (
        app(**files, **{"web.py": f"from {path}.jobs import pack"}) for path in ("depot", "lib.depot")
    )
    assert new.errors_after(old) == {"DEFAULT_DERIVED_JOB_ID_RENAME"}


def test_a_tasks_own_routing_key(app):
    task = "@shared_task(exchange='x', routing_key='b.one')\ndef pack(): ..."
    assert app(f"from kombu import Exchange, Queue\n{BOUND}\n{task}").jobs["shop.tasks.pack"].queue == "bulk"


@pytest.mark.parametrize(
    "line",
    [
        "chain(other.s(), signature('ship', args=[1])).delay()",
        "app.tasks['ship'].delay(*things())",
        "app.conf.beat_schedule = {'s': {'task': 'ship', 'schedule': 1}}",
        "dramatiq.get_broker().get_actor('ship').send(1)",
    ],
)
def test_each_way_to_name_a_job_may_miss(app, line):
    tasks = "@shared_task\ndef other(): ...\n@dramatiq.actor\ndef actor(): ...\n"
    assert app(tasks + line).errors_after(app(tasks)) == {"NO_WORKER_READY"}


@pytest.mark.parametrize("main", ["app.conf.imports = ['shop.jobs']", "from . import jobs"])
def test_the_only_way_to_a_task_must_not_go(app, main):
    old, bare = loading(app, main), loading(app, "")
    assert bare.jobs[ID].worker == "not-shown"
    assert bare.errors_after(old) == {"UNPROVEN"}
    assert not bare.errors_after(bare) | bare.errors_after(loading(app, "", jobs="")) | old.errors_after(bare)
    moved = [
        loading(app, "from . import tasks", "from . import jobs"),
        loading(app, "", worker="from . import jobs"),
        loading(app, main + "\nimport importlib\nimportlib.import_module(os.environ['M'])"),
    ]
    assert not any(new.errors_after(old) for new in moved)


def test_the_app_may_move_out_of_the_module_of_its_tasks(app):
    head = "from celery import Celery, shared_task\n"
    old = app(**{"./shop/jobs.py": head + "app = Celery()\n" + JOB})
    assert not loading(app, "", jobs="from .main import app\n" + JOB).errors_after(old)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "", "not-loaded"),
        ("", "def view(): go()", "not-loaded"),
        ("", "go()", None),
        ("", "def setup(): go()\nsetup()", None),
        ("", "worker_ready.connect(go)", None),
        ("@worker_ready.connect", "", None),
    ],
)
def test_a_function_that_imports_a_task_to_send_it_does_not_load_it(app, before, after, expected):
    tasks = f"{before}\ndef go():\n from .jobs import pack\n pack.delay()\n{after}"
    assert loading(app, DISCOVER, tasks).jobs[ID].worker == expected


@pytest.mark.parametrize("route", ["{'queue': 'QUEUE'}", "'QUEUE'"])
def test_a_router_sends_other_tasks_to_its_last_queue(app, route):
    def release(queue, queues=""):
        router = f"def route(name, *args, **options): return {route.replace('QUEUE', queue)}"
        return routed(app, "(route,)", f"{router}\n{queues}")

    assert release("fast").errors_after(release("bulk")) == {"QUEUE_CHANGED"}
    assert not release("fast", BOUND).errors_after(release("bulk"))


@pytest.mark.parametrize(
    ("queue", "old", "new", "errors"),
    [
        ("bulk", BOUND, "app.conf.task_queues = [Queue('celery')]", {"UNPROVEN"}),
        ("bulk", BOUND, "", {"UNPROVEN"}),
        ("bulk", BOUND, "app.conf.task_queues = queues()", set()),
        ("celery", BOUND, "", set()),
        ("fast", BOUND, "app.conf.task_queues = [Queue('celery')]", set()),
    ],
)
def test_a_queue_in_use_must_stay_declared(app, queue, old, new, errors):
    before, after = (routed(app, f"{{'*': '{queue}'}}", queues) for queues in (old, new))
    assert after.errors_after(before) == errors
