"""What old workers with the guard make safe, and what they do not."""

import pytest

PROTECT = "from jobcompat_guard.celery import protect\n"
GUARD = PROTECT + "protect(app)\n"
BREW = "@shared_task\ndef brew(cup): ...\nbrew.delay(1)\n"
SWEET = "@shared_task\ndef brew(cup, sugar=0): ...\nbrew.delay(1, sugar=2)\n"
GRIND = "@shared_task\ndef grind(): ...\ngrind.delay()\n"
MODEL = (
    "class Cup(BaseModel):\n size: Literal[{0}]\n@shared_task({1})\ndef brew(cup: Cup): ...\nbrew.delay(x)\n"
)
AROUND = "from functools import wraps\ndef around(f):\n {0}\n def inner(*a, **k):\n  {1}\n return inner\n"
BASE = "class Base(celery.Task):\n def {}\napp.Task = Base\n"
PICKLE = "app.conf.update(task_serializer='pickle', accept_content=['pickle'])\n"
CALL = "return f(*a, **k)"


def findings(old, new):
    return [finding for finding in new.findings_after(old) if finding.severity != "info"]


def decorated(*parts):
    named = "@shared_task(name='brew')\n@around"
    return [AROUND.format(*parts) + each.replace("@shared_task", named) for each in (BREW, SWEET)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (BREW, SWEET),
        (BREW, BREW + GRIND),
        (BREW, SWEET.replace("sugar=2", "2")),
        (BREW, BREW.replace("cup", "cup=0") + "brew.delay()"),
        (MODEL.format("'s'", "pydantic=True"), MODEL.format("'s', 'l'", "pydantic=True")),
        decorated("@wraps(f)", CALL),
        [MODEL.replace("Literal[{0}]", kind).format("", "pydantic=True") for kind in ("str", "int | str")],
        [
            BASE.format("__call__(self, *a, **k):\n  with app_context(): self.run(*a, **k)") + s
            for s in (BREW, SWEET)
        ],
        decorated("@wraps(f)", f"try: {CALL}\n  except Exception: log(); raise"),
    ],
)
def test_what_it_puts_back_only_warns(app, old, new):
    assert not app(GUARD + new).errors_after(app(GUARD + old))
    assert "The guard puts such jobs back" in findings(app(GUARD + old), app(GUARD + new))[-1].message
    refused = [each for each in findings(app(old), app(GUARD + new)) if each.blocks]
    assert refused and all("With jobcompat-guard" in each.help for each in refused)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SWEET, BREW),
        (BREW + GRIND, BREW),
        (BREW, BREW.replace("brew", "boil")),
        (MODEL.format("'s'", ""), MODEL.format("'s', 'l'", "")),
        (MODEL.format("'s', 'l'", "pydantic=True"), MODEL.format("'s'", "pydantic=True")),
        [f"@shared_task(pydantic=True)\ndef brew(n: {t}): ...\nbrew.delay(x)" for t in ("int", "int | str")],
        [
            f"def work({p}): ...\n@shared_task\ndef brew(*a): work(*a)\nbrew.delay({c})"
            for p, c in (("a", "1"), ("a, b=0", "1, 2"))
        ],
        [
            f"def work({p}): ...\n@shared_task\ndef brew(**k): work(**k)\nbrew.delay({c})"
            for p, c in (("a", "a=1"), ("a, b=0", "a=1, b=2"))
        ],
        decorated("pass", CALL),
        [each + "brew.chunks([(1,)], 9)()" for each in decorated("@wraps(f)", CALL)],
        [
            AROUND.format("@wraps(f)", f"if is_first(): {CALL}").replace(
                "return inner", "return shared_task(inner)"
            )
            + each.replace("@shared_task", "@around")
            for each in (BREW, SWEET)
        ],
        decorated("@wraps(f)", f"if is_first(): {CALL}"),
        decorated("@wraps(f)", f"with suppress(TypeError): {CALL}"),
        decorated("@wraps(f)", "return safely(f, *a, **k)"),
        [each.replace("def brew", "@library.once\ndef brew") for each in (BREW, SWEET)],
        [BASE.format("before_start(self, id, args, kwargs): lock()") + each for each in (BREW, SWEET)],
        [BASE.format("__call__(self, *a, **k): lock(); self.run(*a, **k)") + each for each in (BREW, SWEET)],
        [PICKLE + each for each in (BREW, SWEET)],
        [PICKLE + each for each in (BREW, BREW + GRIND)],
        [each + "other.apply_async(link_error=brew.s(1))" for each in (BREW, SWEET)],
        [MODEL.replace("Literal[{0}]", kind).format("", "pydantic=True") for kind in ("int", "int | str")],
        decorated("@wraps(f)", f"try: {CALL}\n  except Exception: log()"),
    ],
)
def test_what_it_cannot_help(app, old, new):
    refused = [each for each in findings(app(GUARD + old), app(GUARD + new)) if each.blocks]
    assert refused and not any("guard" in each.help for each in refused)


def test_a_call_that_is_put_back_hides_no_other_break(app):
    old = "@shared_task\ndef brew(cup: Literal['s']): ...\nbrew.delay('s')\n"
    new = (
        "@shared_task\ndef brew(cup: Literal['s', 'l'] = 's', n=0): ...\nbrew.delay(cup='l'); brew.delay(n=1)"
    )
    assert app(GUARD + new).errors_after(app(GUARD + old)) == {"PAYLOAD_REJECTED"}


@pytest.mark.parametrize(
    ("source", "files", "is_guarded"),
    [
        ("import jobcompat_guard.celery as guard\nguard.protect(app)\n", {}, True),
        (PROTECT + "def set_up(): protect(app)\nset_up()\n", {}, True),
        ("", {"worker.py": "from shop.tasks import app\n" + GUARD}, True),
        ("", {"web.py": "from shop.tasks import app\n" + GUARD}, False),
        (PROTECT, {}, False),
        (PROTECT + "def set_up(): protect(app)\n", {}, False),
        (PROTECT + "if DEBUG: protect(app)\n", {}, False),
        ("try:\n " + GUARD.replace("\np", "\n p") + "except ImportError: pass\n", {}, False),
        (GUARD + "other = Celery()\n", {}, False),
        (GUARD + "app = Celery()\n", {}, False),
        (GUARD.replace("celery", "dramatiq"), {}, False),
        (GUARD.replace("jobcompat_guard", "flask_guard"), {}, False),
    ],
)
def test_where_protect_counts(app, source, files, is_guarded):
    assert app(source + BREW, **files).jobs["shop.tasks.brew"].guarded == is_guarded


def test_one_frameworks_guard_is_not_anothers(app):
    actor = "@dramatiq.actor\ndef {0}(): ...\n{0}.send()\n"
    old = GUARD + BREW + actor.format("a")
    assert app(old + actor.format("b")).errors_after(app(old)) == {"NO_WORKER_READY"}
    assert not app(old + GRIND).errors_after(app(old))


ACTOR = "from jobcompat_guard.dramatiq import protect\n{}\n@dramatiq.actor\ndef a(): ...\na.send()\n"


@pytest.mark.parametrize(
    ("setup", "is_guarded"),
    [
        ("protect(dramatiq.get_broker())", True),
        ("b = Broker(); dramatiq.set_broker(b); protect(b)", True),
        ("dramatiq.set_broker(Broker())\nprotect(dramatiq.get_broker())", True),
        ("protect(dramatiq.get_broker())\ndramatiq.set_broker(Broker())", False),
        ("dramatiq.set_broker(Broker()); protect(Broker())", False),
        ("protect(Broker())", False),
    ],
)
def test_it_must_be_the_broker_of_the_actors(app, setup, is_guarded):
    assert app(ACTOR.format(setup)).jobs["a"].guarded == is_guarded


def test_an_old_worker_does_not_find_a_new_callback(app):
    old = ACTOR.format("protect(dramatiq.get_broker())")
    new = old + "@dramatiq.actor\ndef b(message, result): ...\na.send_with_options(on_success=b)"
    assert app(new).errors_after(app(old)) == {"NO_WORKER_READY"}
