"""Whether Dramatiq's and Huey's workers import a task."""

import pytest

ACTOR = "import dramatiq\n@dramatiq.actor\ndef pack(): ...\ndef order(): pack.send()\n"
DJHUEY = "from huey.contrib.djhuey import task\n@task()\ndef pack(): ...\ndef order(): pack()\n"
JOBS = "from shop import jobs\n"
URLS = {"urls": JOBS + "urlpatterns = []"}
READY = f"from django.apps import AppConfig\nclass Shop(AppConfig):\n name = 'shop'\n def ready(s): {JOBS}"

# More settings, the files below shop/, and whether workers load `pack`.
DRAMATIQ = [
    ("", {"tasks": ACTOR}, "loaded"),
    ("", {"jobs": ACTOR}, "not-loaded"),
    ("", {"jobs": ACTOR, "tasks": JOBS}, "loaded"),
    ("", {"jobs": ACTOR, "models": JOBS}, "loaded"),
    ("", {"jobs": ACTOR, "apps": READY}, "loaded"),
    ("", {"jobs": ACTOR, **URLS}, "not-loaded"),
    ("", {"tasks/__init__": "", "tasks/mail": ACTOR}, "loaded"),
    ("", {"tasks/__init__": ACTOR, "tasks/mail": ""}, "loaded"),
    ("", {"tasks/__init__": ACTOR}, "not-loaded"),
    ("DRAMATIQ_AUTODISCOVER_MODULES = ['jobs']", {"jobs": ACTOR}, "loaded"),
    ("DRAMATIQ_AUTODISCOVER_MODULES = ['jobs']", {"tasks": ACTOR}, "not-loaded"),
    ("DRAMATIQ_IGNORED_MODULES = ['shop.tasks']", {"tasks": ACTOR}, "not-loaded"),
    ("DRAMATIQ_IGNORED_MODULES = ['shop.*']", {"tasks": ACTOR}, "not-loaded"),
    ("DRAMATIQ_IGNORED_MODULES = ['shop.t*']", {"tasks": ACTOR}, "loaded"),
    ("DRAMATIQ_IGNORED_MODULES = ['shop.tasks.a']", {"tasks/__init__": "", "tasks/a": ACTOR}, "not-loaded"),
    ("DRAMATIQ_IGNORED_MODULES = os.environ['M'].split()", {"tasks": ACTOR}, None),
    ("DRAMATIQ_AUTODISCOVER_MODULES = os.environ['M'].split()", {"jobs": ACTOR}, None),
    ("", {"jobs": ACTOR, "run": "class Command(Base):\n def discover_tasks_modules(self): ..."}, None),
]
HUEY = [
    ("", {"tasks": DJHUEY}, "loaded"),
    ("", {"jobs": DJHUEY}, "not-loaded"),
    ("", {"jobs": DJHUEY, "tasks": JOBS}, "loaded"),
    ("", {"jobs": DJHUEY, "apps": READY}, "loaded"),
    ("", {"jobs": DJHUEY, **URLS}, "loaded"),
    ("", {"jobs": DJHUEY, "views": JOBS}, "not-loaded"),
    ("", {"tasks/__init__": "", "tasks/mail": DJHUEY}, "not-loaded"),
    ("", {"jobs": DJHUEY, "admin": JOBS}, None),
    (
        "",
        {"jobs": DJHUEY, "run": JOBS + "from huey.contrib.djhuey.management.commands import run_huey"},
        None,
    ),
    ("", {"jobs": DJHUEY, "other": "import huey\nown = huey.RedisHuey()"}, "not-shown"),
]
DJANGO = [
    *(("django_dramatiq", *case) for case in DRAMATIQ),
    *((library, *case) for library in ("huey.contrib.djhuey", "django_huey") for case in HUEY),
]


def release(app, files):
    """An empty shop/tasks.py is always there, and gives way to a package of that name."""
    return app(**{f"./shop/{name}.py": text for name, text in files.items()})


def worker(release):
    return next(job.worker for job in release.contracts if job.name == "pack")


def django(library, more, files, apps="'shop'"):
    settings = f"import os\nINSTALLED_APPS = ['{library}', {apps}]\nROOT_URLCONF = 'shop.urls'\n{more}"
    return {"settings": settings, "urls": "urlpatterns = []"} | files


@pytest.mark.parametrize(("library", "more", "files", "expected"), DJANGO)
def test_discovery_in_installed_apps(app, library, more, files, expected):
    assert worker(release(app, django(library, more, files))) == expected


@pytest.mark.parametrize(("library", "job"), [("django_dramatiq", ACTOR), ("huey.contrib.djhuey", DJHUEY)])
def test_an_app_that_is_no_longer_installed_loses_its_tasks(app, library, job):
    old, new = (release(app, django(library, "", {"tasks": job}, apps)) for apps in ("'shop'", ""))
    assert new.errors_after(old) == {"JOB_REMOVED"}


PLAIN = {
    "dramatiq": {
        "base": "import dramatiq\nqueue = dramatiq.brokers.redis.RedisBroker()\ndramatiq.set_broker(queue)\n",
        "jobs": ACTOR,
        "mail": "import dramatiq\n@dramatiq.actor\ndef mail(): ...",
    },
    "huey": {
        "base": "from huey import RedisHuey\nqueue = RedisHuey()\n",
        "jobs": "from shop.base import queue\n@queue.task()\ndef pack(): ...\ndef order(): pack()\n",
        "mail": "from shop.base import queue\n@queue.task()\ndef mail(): ...",
    },
}
START = "from shop.base import queue\nimport shop.mail\n"


@pytest.fixture(params=PLAIN.values(), ids=PLAIN)
def plain(request):
    return request.param


@pytest.mark.parametrize("entry", ["base", "worker", "main", "run", "tasks/__init__", "boot"])
@pytest.mark.parametrize("line", [JOBS, "import shop.jobs", "from shop.jobs import *"])
def test_an_entry_module_stops_importing_a_task(app, plain, entry, line):
    start = plain.get(entry, START)
    old, new = (release(app, plain | {entry: start + more}) for more in (line, ""))
    assert (worker(old), worker(new)) == ("loaded", "not-shown")
    assert (new.errors_after(old), old.errors_after(new)) == ({"UNPROVEN"}, set())


@pytest.mark.parametrize("other", ["main", "backfill", "tasks"])
def test_another_importer_does_not_stand_for_the_worker(app, plain, other):
    files = plain | {other: START + JOBS, "worker": "from shop.base import queue"}
    assert worker(release(app, files)) == "not-shown"


@pytest.mark.parametrize("caller", ["views", "main"])
def test_a_caller_may_stop_importing_a_task(app, plain, caller):
    old, new = (
        release(app, plain | {caller: "import shop.base\n" + more}) for more in (JOBS + "jobs.order()", "")
    )
    assert not new.errors_after(old)


def test_the_broker_may_move_out_of_the_module_of_its_tasks(app, plain):
    together = plain["base"] + plain["jobs"].replace("from shop.base import queue", "")
    apart = {name: plain[name] for name in ("base", "jobs")}
    assert not release(app, apart).errors_after(release(app, {"jobs": together}))


@pytest.mark.parametrize("line", ["if ALL: " + JOBS, "import pkgutil\npkgutil.walk_packages()"])
def test_nothing_is_said_where_the_entry_may_import_the_task(app, plain, line):
    assert worker(release(app, plain | {"worker": START + line})) is None


def test_an_entry_that_sets_django_up_imports_its_models(app, plain):
    files = django("other", "", {"models": JOBS, "worker": START + "import django\ndjango.setup()"})
    assert worker(release(app, plain | files)) == "loaded"
