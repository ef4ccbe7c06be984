import pytest

JOB = "@shared_task\ndef job(a): ...\njob.delay(1)\n"
RECIPE = "class Recipe:\n    def __init__(self): self.grain = 1\n"


def settings(serializer, *accepted):
    return f"app.conf.update(task_serializer={serializer}, accept_content={list(accepted)})\n"


def test_another_serialiser_takes_three_releases(app):
    steps = [("'pickle'", "pickle"), ("'pickle'", "pickle", "application/json"), ("'json'", "pickle", "json")]
    first, second, third, last = (app(settings(*step) + JOB) for step in [*steps, ("'json'", "json")])
    assert not second.errors_after(first) | third.errors_after(second) | last.errors_after(third)
    assert third.errors_after(first) == last.errors_after(second) == {"PAYLOAD_REJECTED"}


@pytest.mark.parametrize(
    "changed",
    [
        JOB.replace("shared_task", "shared_task(serializer='yaml')"),
        JOB + "job.apply_async((1,), serializer='yaml')",
        "class Base(celery.Task):\n    serializer = 'yaml'\napp.Task = Base\n" + JOB,
        "CELERY_TASK_SERIALIZER = 'yaml'\n" + JOB,
    ],
)
def test_a_serialiser_that_workers_do_not_accept(app, changed):
    assert app(changed).errors_after(app(JOB)) == {"PAYLOAD_REJECTED"}


def test_a_serialiser_that_is_not_known_may_be_any_that_is_accepted(app):
    one, both = (app(settings("os.environ['S']", *each) + JOB) for each in (["json"], ["json", "pickle"]))
    assert (both.errors_after(one), one.errors_after(both)) == (set(), {"UNPROVEN"})


@pytest.mark.parametrize(("serializer", "errors"), [("pickle", {"UNPROVEN"}), ("json", set())])
def test_the_class_of_an_object_counts_under_pickle(app, serializer, errors):
    source = settings(repr(serializer), serializer) + RECIPE + JOB.replace("(1)", "(Recipe())")
    assert app(source.replace("Recipe", "Blend")).errors_after(app(source)) == errors


def test_dramatiqs_encoder(app):
    actor = "@dramatiq.actor\ndef job(): ...\njob.send()\n"
    plain, stated, other = (
        app(actor + line)
        for line in ("", *(f"dramatiq.set_encoder(dramatiq.{name}Encoder())" for name in ("JSON", "Pickle")))
    )
    assert (stated.errors_after(plain), other.errors_after(plain)) == (set(), {"PAYLOAD_REJECTED"})


def test_another_framework_under_the_same_id(app):
    celery = "@shared_task(name='job', queue='q')\ndef job(a): ...\n"
    dramatiq = "@dramatiq.actor(actor_name='job', queue_name='q')\ndef actor(a): ...\n"
    old, new = app(celery + "job.delay(1)"), app(dramatiq + "actor.send(1)")
    ready, switched = (app(celery + dramatiq + call) for call in ("job.delay(1)", "actor.send(1)"))
    assert new.errors_after(old) == {"PAYLOAD_REJECTED"}
    assert not ready.errors_after(old) | switched.errors_after(ready) | new.errors_after(switched)


ENCODER = """
import json, zlib
@dramatiq.actor
def job(): ...
class Own(dramatiq.JSONEncoder):
    def encode(self, data): return json.dumps(data)
    def decode(self, data): return json.loads(data, parse_float=str)
dramatiq.set_encoder(Own())
"""
NAMING = "class Own(Celery):\n    def gen_task_name(self, name, module): return str(name)\n" + JOB


TYPED = """
from kombu.utils.json import register_type
register_type(Money, "money", str, Money)
@shared_task
def job(amount: Money): ...
"""


FROM_A_FACTORY = ENCODER.replace("(Own())", "(made())") + "def made(): return Own()"
INHERITED = """
import streams
@dramatiq.actor
def job(): ...
class Own(streams.Encoder): ...
dramatiq.set_encoder(Own())
"""


@pytest.mark.parametrize("source", [ENCODER, FROM_A_FACTORY, INHERITED, NAMING, TYPED])
def test_the_apps_own_code_for_all_jobs_is_compared(app, source):
    assert app(source.replace("str", "repr")).errors_after(app(source)) == {"UNPROVEN"}
    assert not app(source.replace("Own", "Ours").replace("data", "message")).errors_after(app(source))


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        ("os.getenv('S', 'pickle')", "pickle"),
        ("env('S')", "pickle"),
        ("env.str('T', default='pickle')", "pickle"),
        ("env('T')", "<T>"),
    ],
)
def test_a_serialiser_from_the_environment_is_its_default(app, read, expected):
    source = f"import environ\nenv = environ.Env(S=(str, 'pickle'))\nCELERY_TASK_SERIALIZER = {read}\n"
    assert app(source + JOB).schema("job")["serializers"] == [f"celery:{expected}"]


def test_an_encoder_may_write_json_in_any_way(app):
    compact, packed = "json.dumps(data, separators=',:')", "zlib.compress(json.dumps(data))"
    errors = [
        app(ENCODER.replace("json.dumps(data)", new)).errors_after(app(ENCODER)) for new in (compact, packed)
    ]
    assert errors == [set(), {"UNPROVEN"}]


def test_a_serialiser_of_the_apps_is_accepted_by_its_content_type(app):
    own = (
        "from kombu.serialization import register\nregister('signed', dumps, loads, 'application/x-signed')\n"
    )
    schema = app(own + settings("'signed'", "application/x-signed") + JOB).schema("job")
    assert schema["serializers"] == schema["accepts"] == ["celery:signed"]
