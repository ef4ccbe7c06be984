"""What a task reads of a dict, against what its callers send."""

from itertools import pairwise

import pytest

WEIGHED = "class Weighed(BaseModel):\n    grams: int\n    note: str = ''\n"
SERIALIZER = "from rest_framework import serializers as s\nclass Own(s.Serializer):\n    a = s.CharField()"
UNIT = "class Unit(enum.Enum):\n    G = 'g'\n    KG = 'kg'\n"


def task(body, call="job.delay(request.json)", before="", parameters="p"):
    indented = "\n".join(f"    {line}" for line in body.split("\n"))
    caller = "\n".join(f"    {line}" for line in call.split("\n"))
    head = f"import json\n{before}\n@shared_task\ndef job({parameters}):"
    return f"{head}\n{indented}\ndef view(request, user):\n{caller}\n"


def outline(schema):
    """Such as `a! b(c) ...`: `!` is needed, `...` is handed on, and `.` takes no other key."""
    inner = schema.get("contentSchema") or schema.get("items")
    if inner:
        return f"[{outline(inner)}]"
    keys = [
        name + ("!" if name in schema.get("required", ()) else "") + (f"({within})" if within else "")
        for name, each in schema.get("properties", {}).items()
        for within in [outline(each)]
    ]
    ends = {"...": schema.get("x-handed-on"), ".": schema.get("additionalProperties") is False}
    return " ".join([*keys, *(end for end, holds in ends.items() if holds)])


@pytest.mark.parametrize(
    ("body", "before", "expected"),
    [
        ("p['a'], p.get('b'), p.pop('c'), p.pop('d', 0), 'e' in p", "", "a! b c! d e"),
        ("inner = p['a']\ninner['b']", "", "a!(b!)"),
        ("p.get('a', {})['b']", "", "a!(b!)"),
        ("if flag: p['a']\nelse: p['b']", "", "a b"),
        ("try: p['a']\nexcept KeyError: pass", "", "a"),
        ("try: p['a']\nfinally: pass", "", "a!"),
        ("if p['a']: pass\nflag and p['b']", "", "a! b"),
        ("if not enabled: return\np['a']", "", "a!"),
        ("if p.get('v') == 2: return\np['a']", "", "a v"),
        ("kind = p['kind']\nif kind == 2: return\np['a']", "", "a kind!"),
        ("p['a'] = 1\np.setdefault('b', 1)\np['a'], p['b']", "", "a b"),
        ("p = p or {}\np['a']", "", "a!"),
        ("p = upgraded(p)\np['a']", "", "a ..."),
        ("for line in p['lines']: line['sku']", "", "lines!([sku!])"),
        ("[line['sku'] for line in p if line.get('on')]", "", "[on sku]"),
        ("for key in ('a', 'b'): p[key]", "", "a b"),
        ("p['a']\nlog.info('%s', p, extra={'p': p})", "", "a!"),
        ("p['a']\nlibrary.send(p)", "", "a! ..."),
        ("p['a']\np[key]", "", "a! ..."),
        ("own(1, p)", "def own(n, q): return q['a']", "a!"),
        ("flag and own(p)", "def own(q): return q['a'], own(q)", "a"),
        ("Own(p)", "class Own:\n    def __init__(self, q): q['a']", "a!"),
        ("own(1, c=1, **p)", "def own(n, a, c, b=1): a['x']", "a!(x!) b ."),
        ("own(**p)", "def own(a, **more): more['b']", "a! b!"),
        ("Weighed(**p)", WEIGHED, "grams! note"),
        ("Weighed.model_validate(p['w'])", WEIGHED, "w!(grams! note)"),
        ("flag and Weighed.model_validate(p)", WEIGHED, "grams note"),
        ("Weighed.model_validate_json(p)", WEIGHED, "[grams! note]"),
        ("Plain(**p)", "@dataclasses.dataclass\nclass Plain:\n    a: int", "a! ."),
        ("json.loads(p)['a']", "", "[a!]"),
        ("if flag: p['a'], p['b']\nelse: p['a']", "", "a! b"),
        ("if 'a' not in p: raise ValueError", "", "a!"),
        ("try: p['a']\nexcept Exception: raise job.retry()", "", "a!"),
        ("try: p['a']\nexcept KeyError: pass\nexcept Exception: raise", "", "a"),
        ("for n, row in enumerate(p): row['a']", "", "[a!]"),
        ("q = {'b': 1, **p}\nq['a'], q['b']", "", "a! b"),
        ("'{a} {{b}}'.format(**p), itemgetter('c')(p)", "from operator import itemgetter", "a! c!"),
        ("async_to_sync(own)(p)", "async def own(q): q['a']", "a!"),
        ("Own().run(p)", "class Own:\n    def run(self, q): q['a']", "a!"),
        (
            "Own(p).run()",
            "class Own:\n    def __init__(self, q): self.q = q\n    def run(self): self.q['a']",
            "a! ...",
        ),
    ],
)
def test_what_a_body_reads(app, body, before, expected):
    (parameter,) = app(task(body, before=before)).schema("job")["parameters"]
    assert outline(parameter["uses"]) == expected


@pytest.mark.parametrize(
    ("call", "before", "expected"),
    [
        ("job.delay(dict({'a': 1}, b=user))", "", "a! b! ."),
        ("d = {'a': 1}\nd['b'] = 2\nif user: d['c'] = 3\njob.delay(d)", "", "a! b! c ."),
        ("d = {'a': 1}\nfill(d)\njob.delay(d)", "", "a!"),
        ("d = {'a': 1}\nd.pop('a')\njob.delay(d)", "", "."),
        ("job.delay({**request.json, 'a': 1})", "", "a!"),
        ("job.delay({'a': 1} if user else {'a': 1, 'b': 2})", "", "a! b ."),
        ("job.delay(made(user))", "def made(u): return {'a': {'b': u.id}}", "a!(b! .) ."),
        ("job.delay([{'a': u.id} for u in users])", "", "[a! .]"),
        ("job.delay(json.dumps({'a': 1}))", "", "[a! .]"),
        ("job.delay(Weighed(grams=1).model_dump())", WEIGHED, "grams! note! ."),
        ("d = {}\nif user: d['a'] = 1\nelse: d['a'] = 2\njob.delay(d)", "", "a! ."),
        ("d = {}\ntry: d['a'] = f()\nexcept E: d['a'] = 0\nwith x: d['b'] = 1\njob.delay(d)", "", "a! b! ."),
        ("d = {'a': 1}\nd = {**d, 'b': 1}\njob.delay(d)\nd = {'c': 1}", "", "a! b! ."),
        ("d = {'a': 1}\nfor u in user:\n    job.delay(d)\n    d['b'] = 1", "", "a! b ."),
        ("d = {'a': 1} if user else {}\nif d: job.delay(d)", "", "a! ."),
        ("rows = []\nfor u in user: rows.append({'a': u})\njob.delay(rows)", "", "[a! .]"),
        ("for row in user.objects.values('a'): job.delay(row)", "", "a! ."),
        ("put({'a': 1}); put({'a': 1, 'b': 1})", "def put(d): job.delay(d)", "a! b ."),
        ("put({'a': 1}); hooks.add(put)", "def put(d): job.delay(d)", ""),
        ("put(a=1)", "def put(**d): job.delay(d)", "a! ."),
        ("job.delay(Own().to_dict())", "class Own:\n    def to_dict(self): return {'a': 1}", "a! ."),
        ("job.delay(Weighed(grams=1).model_dump_json())", WEIGHED, "[grams! note! .]"),
        ("job.delay(Weighed(grams=1, note='').model_dump(exclude_unset=True))", WEIGHED, "grams! note! ."),
        ("job.delay(Own(user).data)", SERIALIZER, "a! ."),
        ("job.delay(Keys(a=1))", "class Keys(TypedDict):\n    a: int", "a! ."),
        ("(first.s() | job.s()).delay()", "@shared_task\ndef first(): return {'a': 1}", "a! ."),
        ("chain([first.s(), job.s()]).delay()", "@shared_task\ndef first(): return {'a': 1}", "a! ."),
        ("first.apply_async(link=job.s())", "@shared_task\ndef first(): return {'a': 1}", "a! ."),
        ("chord(first.s() for _ in user)(job.s())", "@shared_task\ndef first(): return {'a': 1}", "[a! .]"),
    ],
)
def test_what_a_caller_sends(app, call, before, expected):
    (seen,) = app(task("...", call, before)).schema("job")["calls"]
    assert outline({} if seen["args"] == 1 else seen["args"][0]) == expected


def sending(body, sent, before="", parameters="p"):
    return task(body, f"job.delay({sent})", before, parameters)


REFUSED = {
    "a needed key that queued jobs lack": (
        sending("p['a']", "{'a': 1}"),
        sending("p['a'], p['b']", "{'a': 1, 'b': 2}"),
        "PAYLOAD_REJECTED",
    ),
    "callers alone stop sending a needed key": (
        sending("p['a']", "{'a': 1}"),
        sending("p['a']", "{}"),
        "PAYLOAD_REJECTED",
    ),
    "a key is now sent only at times": (
        sending("p['a']", "{'a': 1}"),
        sending("p['a']", "{'a': 1} if user else {}"),
        "PAYLOAD_REJECTED",
    ),
    "a key of the items is renamed": (
        sending("for row in p: row['a']", "[{'a': u} for u in user]"),
        sending("for row in p: row['b']", "[{'b': u} for u in user]"),
        "PAYLOAD_REJECTED",
    ),
    "a dict is no longer sent as text": (
        sending("json.loads(p)['a']", "json.dumps({'a': 1})"),
        sending("p['a']", "{'a': 1}"),
        "PAYLOAD_REJECTED",
    ),
    "an optional key is renamed": (
        sending("p.get('a')", "{'a': 1}"),
        sending("p.get('b')", "{'b': 1}"),
        "FIELD_REMOVED",
    ),
    "an omitted key has another default": (
        sending("p.get('a', 1)", "{}"),
        sending("p.get('a', 2)", "{}"),
        "INTENT_CHANGED",
    ),
    "a key that a library gets is renamed": (
        sending("library.send(p)", "{'a': 1}"),
        sending("library.send(p)", "{'b': 1}"),
        "UNPROVEN",
    ),
    "a keyword that a library gets is renamed": (
        sending("library.send(**p)", "a=1", parameters="**p"),
        sending("library.send(**p)", "b=1", parameters="**p"),
        "UNPROVEN",
    ),
    "an enum loses a value that may be queued": (
        sending("Unit(p)", "user.unit", before=UNIT),
        sending("Unit(p)", "user.unit", before=UNIT.replace("'kg'", "'kilo'")),
        "PAYLOAD_REJECTED",
    ),
    "a model in the body wants another type": (
        sending("Weighed(**p)", "Weighed(grams=1).model_dump()", before=WEIGHED),
        sending("Weighed(**p)", "Weighed(grams=[]).model_dump()", before=WEIGHED.replace("int", "list")),
        "PAYLOAD_REJECTED",
    ),
    "an id becomes a dict": (
        sending("print(p)", "user.id"),
        sending("p['id']", "{'id': user.id}"),
        "UNPROVEN",
    ),
    "a date becomes text": (
        sending("p.year", "user.born"),
        sending("datetime.date.fromisoformat(p)", "user.born.isoformat()"),
        "UNPROVEN",
    ),
    "pairs become triples": (
        sending("for a, b in p: ...", "[(u.a, u.b) for u in user]"),
        sending("for a, b, c in p: ...", "[(u.a, u.b, u.c) for u in user]"),
        "PAYLOAD_REJECTED",
    ),
    "the function that gets `*args` gains a required parameter": (
        sending("own(*a, **k)", "1", "def own(n): ...", "*a, **k"),
        sending("own(*a, **k)", "1, 2", "def own(n, m): ...", "*a, **k"),
        "PAYLOAD_REJECTED",
    ),
    "the method that gets `*args` has its parameters swapped": (
        sending("Own().run(n, *a)", "1, 2, 3", "class Own:\n    def run(self, x, y, z): ...", "n, *a"),
        sending("Own().run(n, *a)", "1, 3, 2", "class Own:\n    def run(self, x, z, y): ...", "n, *a"),
        "INTENT_CHANGED",
    ),
    "one of two functions that get `*args` gains a parameter": (
        sending("f(*a) if on else g(*a)", "1", "def f(n): ...\ndef g(n): ...", "*a"),
        sending("f(*a) if on else g(*a)", "1", "def f(n): ...\ndef g(n, m): ...", "*a"),
        "UNPROVEN",
    ),
    "a text that is looked up is renamed": (
        sending("TABLE[p]()", "'a'", "TABLE = {'a': print, 'c': print}"),
        sending("TABLE[p]()", "'b'", "TABLE = {'b': print, 'c': print}"),
        "UNPROVEN",
    ),
    "a text in a dict is renamed, and its `case`": (
        sending("match p['kind']:\n    case 'a': ...", "{'kind': 'a'}"),
        sending("match p['kind']:\n    case 'b': ...", "{'kind': 'b'}"),
        "UNPROVEN",
    ),
    "a key is needed past a return that old jobs may not take": (
        sending("if not p['on']: return", "{'on': user.on}"),
        sending("if not p['on']: return\np['b']", "{'on': user.on, 'b': 1}"),
        "UNPROVEN",
    ),
    "objects give way to their ids": (
        sending("...", "user", parameters="users"),
        sending("...", "[u.id for u in user]", parameters="ids"),
        "UNPROVEN",
    ),
}


@pytest.mark.parametrize("rollout", ["mixed", "workers-first"])
@pytest.mark.parametrize(("old", "new", "code"), REFUSED.values(), ids=REFUSED)
def test_what_is_refused(app, old, new, code, rollout):
    old, new = app(old), app(new)
    assert code in new.errors_after(old, rollout)
    assert not old.errors_after(old) and not new.errors_after(new)


PASSING = {
    "a key is sent before it is needed": [
        sending("p['a']", "{'a': 1}"),
        sending("p['a']", "{'a': 1, 'b': 2}"),
        sending("p['a'], p['b']", "{'a': 1, 'b': 2}"),
    ],
    "a rename in three releases": [
        sending("p['a']", "{'a': 1}"),
        sending("p['b'] if 'b' in p else p['a']", "{'a': 1}"),
        sending("p['b'] if 'b' in p else p['a']", "{'b': 1}"),
        sending("p['b']", "{'b': 1}"),
    ],
    "a key that nothing read is dropped": [
        sending("p['a']", "{'a': 1, 'b': 2}"),
        sending("p['a']", "{'a': 1}"),
    ],
    "one of two callers goes": [
        task("library.send(p)", "job.delay({'a': 1})\njob.delay({'b': 1})"),
        sending("library.send(p)", "{'a': 1}"),
    ],
    "a fault that was there before": [sending("p['a']", "{}"), sending("p['a'], p.get('b')", "{}")],
    "the sender is not known": [task("p['a']"), task("p['b']")],
    "a keyword that nothing looks at is dropped": [
        sending("...", "a=1", parameters="**p"),
        sending("...", "", parameters="**p"),
    ],
    "a new name for the same value": [
        sending("...", "user.id", parameters="uid"),
        sending("...", "str(user.pk)", parameters="user_id"),
    ],
    "a dict's values may be anything": [task("...", parameters=f"p: dict[str, {t}]") for t in ("str", "Any")],
    "only the caller converts": [sending("print(p)", "user.id"), sending("print(p)", "str(user.id)")],
    "a helper comes between, and the parameter is renamed": [
        sending("...", "user.id", parameters="uid"),
        task("...", "put(user.id)", "def put(id): job.delay(id)", parameters="user_id"),
    ],
    "the function that gets `*args` gains a default, and then an argument": [
        sending("own(*a, **k)", "1", "def own(n): ...", "*a, **k"),
        sending("own(*a, **k)", "1", "def own(n, m=0): ...", "*a, **k"),
        sending("own(*a, **k)", "1, m=2", "def own(n, m=0): ...", "*a, **k"),
    ],
    "the task itself passes what the function that gets `*args` gains": [
        sending("own(*a, **k)", "1", "def own(n): ...", "*a, **k"),
        sending("k['m'] = 1\nown(*a, **k)", "1", "def own(n, m): ...", "*a, **k"),
    ],
    "a text is handled before it is sent": [
        sending("if p == 'a': ...", "'a'"),
        sending("if p in ('a', 'b'): ...", "'a'"),
        sending("if p in ('a', 'b'): ...", "'b'"),
    ],
    "the `if` and the `else` change places": [
        task(f"if p == '{text}': ...", "job.delay('a')\njob.delay('b')") for text in "ab"
    ],
    "old jobs return early by their version": [
        sending("p['v']", "{'v': 1}"),
        sending("if p['v'] == 1: return\np['b']", "{'v': 2, 'b': 1}"),
    ],
    "another expression under the same name": [sending("...", "user.id"), sending("...", "request.user_id")],
}


@pytest.mark.parametrize("releases", PASSING.values(), ids=PASSING)
def test_what_passes(app, releases):
    found = [app(release) for release in releases]
    assert [new.errors_after(old) for old, new in pairwise(found)] == [set()] * (len(found) - 1)


def test_a_contract_that_was_not_traced_is_not_held_to_the_keys(app):
    old, new = app(sending("p['a']", "{}")), app(sending("p['a']", "{'a': 1}"))
    del old.schema("job")["traced"], old.schema("job")["parameters"][0]["uses"]
    assert not new.errors_after(old)
