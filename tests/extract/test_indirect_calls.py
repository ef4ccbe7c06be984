"""Calls that reach a task through an object, a path, a base class or a row in the database."""

import pytest

WRAPPER = "class Q:\n def put(self, t, *a, **k): t.apply_async(a, k)\n"
ROW = "PeriodicTask.objects.create(task='shop.tasks.send', args='[1]', kwargs=json.dumps(dict(MORE)))"
WAYS = [
    WRAPPER + "q = Q()\nq.put(send, 1, MORE)",
    WRAPPER + "def view(request): request.jobs.put(send, 1, MORE)",
    "class Q:\n @staticmethod\n def put(t, **k): t.delay(1, **k)\nQ.put(send, MORE)",
    "class V:\n def __init__(self, t=send): self.t = t\n def post(self): self.t.delay(1, MORE)",
    "class V:\n def __init__(self, t): self.t = t\n def post(self): self.t.delay(1, MORE)\nV(send)",
    "class V:\n @property\n def t(self): return send\n def post(self): self.t.delay(1, MORE)",
    "class V:\n def t(self): return send\nV().t().delay(1, MORE)",
    "from django.utils.module_loading import import_string\nimport_string('shop.tasks.send').delay(1, MORE)",
    ROW,
    "PeriodicTask.objects.update_or_create(name='s', defaults={'task': send.name, 'args': '[1]', "
    "'kwargs': json.dumps(dict(MORE))})",
]
OLD = "@shared_task\ndef send(id): ...\nsend.delay(1)\n"
NEW = OLD.replace("(id)", "(id, lang=None)")


@pytest.mark.parametrize("way", WAYS)
def test_a_new_keyword_is_sent_one_release_later(app, way):
    quiet, loud = way.replace("MORE", ""), way.replace("MORE", "lang='de'")
    old, ready, new = app(OLD + quiet), app(NEW + quiet), app(NEW + loud)
    assert new.errors_after(old) == {"PAYLOAD_REJECTED"}
    assert not ready.errors_after(old) | new.errors_after(ready)


@pytest.mark.parametrize(
    ("body", "is_added"),
    [
        ("kwargs = dict(kwargs or {}); kwargs['lang'] = 1; super().apply_async(args, kwargs, **o)", True),
        ("celery.Task.apply_async(self, args, {**kwargs, 'lang': 1}, **o)", True),
        ("o['lang'] = 1; super().apply_async(args, kwargs, **o)", False),
        ("audit.apply_async((), {'lang': 1}); super().apply_async(args, kwargs, **o)", False),
    ],
)
def test_a_base_class_adds_a_keyword(app, body, is_added):
    base = f"class B(celery.Task):\n def apply_async(self, args=None, kwargs=None, **o): {body}\n"
    new = app(base + NEW.replace("@shared_task", "@shared_task(base=B)"))
    assert bool(new.errors_after(app(OLD))) == is_added


def test_a_stored_schedule_names_a_task(app):
    row = ROW.replace("MORE", "")
    assert app(OLD + row.replace("tasks.", "task.")).errors_after(app(OLD)) == {"NO_WORKER_READY"}
    assert not app(OLD + row).errors_after(app(OLD))
    assert not app(OLD + "row = PeriodicTask(task=send.name)\nrow.args = '[1]'").errors_after(app(OLD))
    assert not app(OLD + "PeriodicTask.objects.filter(task='gone').delete()").errors_after(app(OLD))


def test_a_migration_may_be_out_of_date(app):
    files = {"shop/migrations/__init__.py": "", "shop/migrations/first.py": ROW.replace("MORE", "gone=1")}
    assert app(OLD, **files).calls("send") == {"1", "?"}


@pytest.mark.parametrize(
    ("setting", "store"),
    [
        ("", None),
        ("app.conf.beat_scheduler = 'celery.beat:PersistentScheduler'", None),
        ("app.conf.beat_scheduler = 'django_celery_beat.schedulers:DatabaseScheduler'", "database"),
        ("INSTALLED_APPS = ['shop', 'django_celery_beat']", "database"),
        ("CELERY_BEAT_SCHEDULER = os.getenv('BEAT', 'redbeat.RedBeatScheduler')", "redbeat"),
        ("app.conf.update(redbeat_redis_url='redis://cache')", "redbeat"),
    ],
)
def test_where_schedules_are_kept(app, setting, store):
    (contract,) = app(f"{setting}\n@shared_task\ndef job(): ...").contracts
    assert contract.schedule_store == store


def test_an_entry_that_code_saves_in_redbeat_is_a_call_that_outlasts_it(app):
    saving = "def plan(): RedBeatSchedulerEntry('n', 'shop.tasks.job', 60, args=[1]).save()"
    source = f"from redbeat import RedBeatSchedulerEntry\n@shared_task\ndef job(a, b=0): ...\n{saving}"
    assert app(source).calls("job") == {"1", "?"}


@pytest.mark.parametrize(
    "adding",
    [
        "k['lang'] = 1",
        "k.setdefault('lang', 1)",
        "k.update(lang=1)",
        "k = {**k, 'lang': 1}",
        "stamp(k)",
        "d = k; d['lang'] = 1",
    ],
)
@pytest.mark.parametrize(
    ("parameters", "call", "setting"), [("*a, **k", "1", "{}"), ("a, k", "[1], {}", "{args = 1, kwargs = 2}")]
)
def test_a_wrapper_in_the_settings_may_add_a_keyword(app, adding, parameters, call, setting):
    def release(task, line):
        wrapper = (
            f"def stamp(d): d['lang'] = 1\ndef put(name, {parameters}):\n {line}\n outbox.add(name, a, k)\n"
        )
        return app(f"{task}{wrapper}put('shop.tasks.send', {call})", f'wrappers."shop.tasks.put" = {setting}')

    assert release(NEW, adding).errors_after(release(OLD, "pass")) == {"PAYLOAD_REJECTED"}
    assert not release(NEW, adding).errors_after(release(NEW, "pass"))


def test_a_wrapper_may_pop_a_keyword_of_its_own(app):
    put = "def put(t, *a, **k):\n if k.pop('now', False): return t(*a, **k)\n t.delay(*a, **k)\n"
    old, new = app(OLD + put + "put(send, 1, now=False)"), app(NEW + put + "put(send, 1, lang=1, now=False)")
    assert new.calls("send") == {"1", "1 lang"}
    assert new.errors_after(old) == {"PAYLOAD_REJECTED"}


@pytest.mark.parametrize(
    ("call", "sent"),
    [
        ("send.delay(1, lang=1)", "1"),
        ("app.send_task('shop.tasks.send', [1], {'lang': 1})", "1 lang"),
        ("app.send_task(send.name, [1], {'lang': 1})", "1 lang"),
    ],
)
def test_a_base_class_may_take_a_keyword_out(app, call, sent):
    base = "class Base(celery.Task):\n def apply_async(self, args, kwargs, **more):\n"
    base += "  kwargs.pop('lang', None)\n"
    base += "  return super().apply_async(args, kwargs, **more)\napp.Task = Base\n"
    assert app(base + NEW + call).calls("send") == {"1", sent}
