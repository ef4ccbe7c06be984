"""Payloads that are read at some distance from the task: by classes, tables, models and decorators."""

import pytest

from marked_edits import NEW, OLD, side_of

TWO = "class Mail(BaseModel):\n    kind: Literal['mail']\nclass Text(BaseModel):\n    kind: Literal['text']\n"
ITEM = "class Item(BaseModel):\n    a: int\n    «¦b: int»\n"
WORK = "def work(a«¦, b»): ...\n"
AROUND = (
    "def around(f):\n    @functools.wraps(f)\n    def inner(*args, **kw):\n        {}\n    return inner\n"
)
REGISTERED = (
    "from kombu.serialization import register\ndef dumps(o): return json.dumps(o, default={})\n"
    "register('own', dumps, json.loads, content_type='application/x-own')\n"
    "app.conf.update(task_serializer='{}', accept_content=['own', 'json'])\n"
)


def releases(app, before, task, call, decorator=""):
    source = (
        f"import asyncio, functools, json\n{before}\n@shared_task\n{decorator}\ndef job{task}\n"
        f"def view(user, item: 'Item'): job.delay({call})\n"
    )
    return [app(side_of(source, side)) for side in (OLD, NEW)]


KEYS = "{'a': 1«¦, 'b': 1»}"
PLAIN = "@dataclasses.dataclass\nclass Plain:\n a: int\n «¦b: int{}»"
SWAPPING = AROUND.format("return f(*args, by=load(kw.pop('by', None)), **kw)")
REFUSED = {
    "a class that takes no new key, past an early return": (
        PLAIN.format(" = 0") + "\n",
        "(ids, p):\n if not ids: return\n Plain(**p)",
        f"[1], {KEYS}",
    ),
    "a class that needs a new key, past an early return": (
        PLAIN.format(""),
        "(ids, p):\n if not ids: return\n Plain(**p)",
        f"[1], {KEYS}",
    ),
    "a keyword that a decorator swaps does not hide a break": (
        SWAPPING,
        "(a«¦, b», *, by): ...",
        "1«¦, 2», by=1",
        "@around",
    ),
    "text that is decoded into the same variable": (
        "",
        "(p):\n p = json.loads(p)\n p['a']«¦, p['b']»",
        f"json.dumps({KEYS})",
    ),
    "a part that takes the variable's place": (
        "",
        "(p):\n p = p['in']\n p['a']«¦, p['b']»",
        f"{{'in': {KEYS}}}",
    ),
    "a copy": ("", "(p):\n q = p.copy()\n q['a']«¦, q['b']»", KEYS),
    "a class method": (
        "class Own:\n @classmethod\n def of(cls, d): return cls(d['a']«¦, d['b']»)",
        "(p): Own.of(p)",
        KEYS,
    ),
    "a subclass's part of a template": (
        "class Base:\n def run(self, p): self.step(p)\n"
        "class Own(Base):\n def step(self, p): p['a']«¦, p['b']»",
        "(p): Own().run(p)",
        KEYS,
    ),
    "a handler from a table": (
        "def on(p): p['a']«¦, p['b']»\nON = {'x': on}",
        "(kind, p): ON[kind](p)",
        f"'x', {KEYS}",
    ),
    "a helper in a thread": (
        "def own(p): p['a']«¦, p['b']»",
        "(p): asyncio.run(asyncio.to_thread(own, p))",
        KEYS,
    ),
    "a pattern": ("", "(p):\n match p:\n  case {'a': a«¦, 'b': b»}: ...\n  case _: raise ValueError", KEYS),
    "a template": ("", "(p): '%(a)s«¦ %(b)s»' % p", KEYS),
    "the values of a map": (
        "",
        "(p):\n for v in p.values(): v['a']«¦, v['b']»",
        f"{{u: {KEYS} for u in user}}",
    ),
    "a serialiser of Django REST framework": (
        "from rest_framework import serializers as s\n"
        "class In(s.Serializer):\n a = s.CharField()\n «¦b = s.CharField()»",
        "(p): In(data=p).is_valid(raise_exception=True)",
        KEYS,
    ),
    "a schema of marshmallow's": (
        "import marshmallow as m\n"
        "class In(m.Schema):\n a = m.fields.Int()\n «¦b = m.fields.Int(required=True)»",
        "(p): In().load(p)",
        KEYS,
    ),
    "a model that is spread over the keywords": (
        ITEM.replace("b: int", "b: int = 0"),
        "(a): ...",
        "**item.model_dump()",
    ),
    "the tag of a union": (
        TWO.replace("'text'", "'«text¦sms»'") + "class Item(BaseModel):\n    of: Union[Mail, Text]",
        "(p): Item.model_validate(p)",
        "item.model_dump()",
    ),
    "arguments that go on twice": (WORK + "def via(*args): work(*args)", "(*args): via(*args)", "1«¦, 2»"),
    "a decorator that needs a keyword": (
        AROUND.format("«¦kw.pop('by'); »return f(*args, **kw)"),
        "(a): ...",
        "1«¦, by=1»",
        "@around",
    ),
    "a decorator that stops passing an argument": (
        AROUND.format("return f(«db(), ¦»*args, **kw)"),
        "(db, a): ...",
        "«¦user.db, »1",
        "@around",
    ),
    "the app's own serialiser": (REGISTERED.format("«str¦repr»", "own"), "(a): ...", "user.at"),
    "Celery's prefix in Redis": (
        "app.conf.broker_transport_options = {«¦'global_keyprefix': 'shop'»}",
        "(a): ...",
        "1",
    ),
}
PASSING = {
    "a default moves into the body": ("", "(a=«5¦None»):\n «¦if a is None: a = 5»\n print(a)", ""),
    "a new decorator passes a new parameter": (
        AROUND.format("return f(db(), *args, **kw)"),
        "(«¦db, »a): ...",
        "1",
        "«¦@around»",
    ),
    "a key is read under a new flag": ("", "(p, on=False):\n p['a']\n «¦if on: p['b']»", "{'a': 1}"),
    "a serialiser that no job uses yet": (REGISTERED.format("«str¦repr»", "json"), "(a): ...", "user.at"),
}


@pytest.mark.parametrize("case", REFUSED.values(), ids=REFUSED)
def test_what_is_refused(app, case):
    old, new = releases(app, *case)
    assert new.errors_after(old)
    assert not old.errors_after(old) and not new.errors_after(new)


@pytest.mark.parametrize("case", PASSING.values(), ids=PASSING)
def test_what_passes(app, case):
    old, new = releases(app, *case)
    assert not new.errors_after(old)


def test_dramatiqs_namespace(app):
    def release(option):
        broker = f"from dramatiq.brokers.redis import RedisBroker\ndramatiq.set_broker(RedisBroker({option}))"
        return app(f"{broker}\n@dramatiq.actor\ndef job(): ...\ndef view(): job.send()")

    assert release("namespace='shop'").errors_after(release("")) == {"UNPROVEN"}
    assert not release("namespace='dramatiq'").errors_after(release(""))


def test_a_keyword_that_a_decorator_takes_and_passes_is_one_of_the_job(app):
    release, _ = releases(app, SWAPPING, "(a, *, by): ...", "1, by=1", "@around")
    assert [each["name"] for each in release.schema("job")["parameters"]] == ["a", "by"]
    assert not release.remarks
