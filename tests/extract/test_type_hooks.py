"""The app's code that teaches JSON one more type."""

import pytest

HEAD = "import json, functools\nfrom decimal import Decimal\nclass Money: ...\n"
UUID = " if isinstance(o, uuid.UUID): return str(o)\n"
MONEY = " if isinstance(o, Money): return o.cents\n"
DATE = " if isinstance(o, datetime.date): return o.isoformat()\n"
REFUSE = " raise TypeError(o)\n"
UNPROVEN = {"UNPROVEN"}


def encoder(hook, option="default=hook", parameters="a", passed="load()"):
    return (
        f"{HEAD}{hook}\nclass Own(dramatiq.JSONEncoder):\n"
        f" def encode(self, data): return json.dumps(data, {option})\ndramatiq.set_encoder(Own())\n"
        f"@dramatiq.actor\ndef job({parameters}): ...\ndef caller(price: Money): job.send({passed})\n"
    )


def hooked(*branches, **job):
    return encoder("def hook(o):\n" + "".join(branches), **job)


def registered(*calls, parameters="a", passed="load()"):
    lines = "".join(f"register_type({call})\n" for call in calls)
    return (
        f"{HEAD}from kombu.utils.json import register_type\n{lines}"
        f"@shared_task\ndef job({parameters}): ...\ndef caller(price: Money): job.delay({passed})\n"
    )


@pytest.mark.parametrize(
    ("parameters", "passed", "errors"),
    [
        ("a", "load()", UNPROVEN),
        ("a: Money", "load()", UNPROVEN),
        ("a: 'list[Money] | None'", "load()", UNPROVEN),
        ("a: dict", "load()", UNPROVEN),
        ("a: dict[str, Any]", "load()", UNPROVEN),
        ("a: int", "price", UNPROVEN),
        ("a: int", "price.cents", set()),
        ("a: Optional[dict[str, list[int]]], b: Literal['x'] = 'x'", "load()", set()),
        ("a: uuid.UUID", "load()", set()),
        ("", "", set()),
    ],
)
def test_a_hook_that_changes_or_goes_concerns_the_jobs_that_can_carry_its_type(
    app, parameters, passed, errors
):
    job = {"parameters": parameters, "passed": passed}
    old = app(hooked(UUID, MONEY, REFUSE, **job))
    assert app(hooked(UUID, MONEY.replace("cents", "euros"), REFUSE, **job)).errors_after(old) == errors
    assert app(hooked(UUID, REFUSE, **job)).errors_after(old) == errors
    old = app(registered("Money, 'm', str, Money", **job))
    assert app(registered("Money, 'm', repr, Money", **job)).errors_after(old) == errors
    assert app(registered(**job)).errors_after(old) == errors


@pytest.mark.parametrize(
    ("parameters", "passed", "errors"),
    [
        ("a", "load()", set()),
        ("a: dict", "load()", set()),
        ("a: Money", "load()", UNPROVEN),
        ("a", "Money()", UNPROVEN),
        ("a", "{'price': [price]}", UNPROVEN),
    ],
)
def test_a_new_hook_concerns_the_jobs_that_are_seen_to_carry_its_type(app, parameters, passed, errors):
    job = {"parameters": parameters, "passed": passed}
    assert app(hooked(MONEY, UUID, REFUSE, **job)).errors_after(app(hooked(UUID, REFUSE, **job))) == errors
    assert app(registered("Money, 'm', str, Money", **job)).errors_after(app(registered(**job))) == errors


def test_a_new_hook_for_what_was_written_in_another_way(app):
    moment, rest = DATE.replace(".date)", ".datetime)").replace("isoformat", "timestamp"), " return str(o)\n"
    assert app(hooked(moment, DATE, REFUSE)).errors_after(app(hooked(DATE, REFUSE))) == UNPROVEN
    assert app(hooked(MONEY, rest)).errors_after(app(hooked(rest))) == UNPROVEN
    assert app(registered("Decimal, 'd', float, Decimal")).errors_after(app(registered())) == UNPROVEN
    assert not app(hooked(MONEY, rest)).errors_after(app(encoder("", option="")))


def test_a_job_may_gain_or_lose_an_annotation(app):
    bare, typed, plain = (
        app(hooked(UUID, REFUSE, parameters=each)) for each in ("a", "a: uuid.UUID", "a: str")
    )
    assert not typed.errors_after(bare) | plain.errors_after(bare) | bare.errors_after(plain)


@pytest.mark.parametrize(
    ("hook", "option"),
    [
        (
            "def hook(o):\n if isinstance(o, (Decimal, uuid.UUID)): return str(o)\n raise TypeError",
            "default=hook",
        ),
        (
            "def hook(o):\n match o:\n  case uuid.UUID(): return str(o)\n  case _: raise TypeError",
            "default=hook",
        ),
        (f"class E(json.JSONEncoder):\n def default(self, o):\n {UUID}  return super().default(o)", "cls=E"),
        (
            "@functools.singledispatch\ndef hook(o): raise TypeError\n"
            "@hook.register\ndef _(o: uuid.UUID): return str(o)",
            "default=hook",
        ),
    ],
)
def test_a_hook_is_the_same_however_it_is_written(app, hook, option):
    old, source = app(hooked(UUID, REFUSE)), encoder(hook, option)
    assert not app(source).errors_after(old)
    assert app(source.replace("str(o)", "o.hex")).errors_after(old) == UNPROVEN


@pytest.mark.parametrize("option", ["default=str", "default=lambda o: str(o)"])
def test_a_hook_without_branches(app, option):
    assert app(encoder("", option.replace("str", "repr"))).errors_after(app(encoder("", option))) == UNPROVEN


def test_an_encoder_in_djangos_settings(app):
    source = hooked(UUID, REFUSE).replace(
        "dramatiq.set_encoder(Own())", "DRAMATIQ_ENCODER = 'shop.tasks.Own'"
    )
    assert app(source.replace("str(o)", "o.hex")).errors_after(app(source)) == UNPROVEN


def test_an_annotation_admits_subclasses(app):
    moment = DATE.replace(".date)", ".datetime)")
    old, new = (
        app(hooked(branch, REFUSE, parameters="a: datetime.date"))
        for branch in (moment, moment.replace("isoformat", "timestamp"))
    )
    assert new.errors_after(old) == UNPROVEN


@pytest.mark.parametrize(
    ("before", "within", "call"),
    [
        ("dumps = partial(json.dumps, default=str)", "", "dumps"),
        ("JSON = json.JSONEncoder(default=str)", "", "JSON.encode"),
        ("def dumps(data): return json.dumps(data, default=str)", "", "dumps"),
        ("", " def __init__(self): self.json = json.JSONEncoder(default=str)\n", "self.json.encode"),
    ],
)
def test_a_hook_that_is_given_outside_encode(app, before, within, call):
    source = encoder(before, option="").replace("return json.dumps(data, )", f"return {call}(data)\n{within}")
    assert app(source.replace("=str", "=repr")).errors_after(app(source)) == UNPROVEN
