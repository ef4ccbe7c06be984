"""A break stays one wherever the task uses the value, and however the call is made."""

import textwrap

import pytest

from marked_edits import NEW, OLD, side_of

MODEL = "class M(BaseModel):\n    a: «str¦list[str]»\n"
# What is defined first, what the task does with `x`, and what the caller passes.
EDITS = {
    "a UUID for a text": ("", "use(uuid.UUID(x))", "«str(uuid.uuid4())¦uuid.uuid4()»"),
    "a text for bytes": ("", "use(x.«decode¦encode»())", "o.«body¦text»"),
    "a map for a list": (
        "",
        "for k in x['a']«¦.items()»: use(k)",
        "{'a': «[i.a for i in o.l]¦{i.a: 1 for i in o.l}»}",
    ),
    "a renamed key": ("", "use(x['«a¦b»'])", "{'«a¦b»': o.a}"),
    "a field's type": (MODEL, "use(M(**x))", "M(a=o.a).model_dump()"),
    "a field's type in JSON text": (MODEL, "use(M.model_validate_json(x))", "M(a=o.a).model_dump_json()"),
    "a key for a function": ("def f(a«¦, b=0»): pass\n", "f(**x)", "{'a': 1«¦, 'b': 2»}"),
    "an enum's member": ("class K(enum.Enum):\n    A = 'a'\n    «B = 'b'¦»\n", "use(K(x))", "o.kind"),
    "a longer tuple": ("", "a, b«¦, c» = x", "[o.a, o.b«¦, o.c»]"),
    "a further item": ("", "use(x[0]«¦, x[2]»)", "[o.a, o.b«¦, o.c»]"),
    "JSON text for a dict": ("", "use(«x¦json.loads(x)»['a'])", "«{'a': 1}¦json.dumps({'a': 1})»"),
}
BODIES = [
    "try:\n    work(x)\nexcept Exception:\n    log.exception('failed')",
    "if not x:\n    return\nwork(x)",
    "if not Order.objects.filter(pk=pk).exists():\n    return\nwork(x)",
    "with lock(pk) as got:\n    if got:\n        work(x)",
    "for user in User.objects.all():\n    work(x)",
    "transaction.on_commit(lambda: work(x))",
]
CALLS = [
    "TASK.delay(o.pk, build(o))",
    "relay(o.pk, VALUE)",
    "TASK.apply_async(kwargs={'pk': o.pk, 'x': VALUE})",
]
TASK = """
@shared_task
@transaction.atomic
def TASK(pk, x):
BODY
def call_TASK(o): CALL
"""


@pytest.mark.parametrize("name", EDITS)
def test_each_task_is_refused(app, name):
    definitions, use, value = EDITS[name]
    ways = [*((body, "TASK.delay(o.pk, VALUE)") for body in BODIES), *(("work(x)", call) for call in CALLS)]
    source = f"import json\nfrom django.db import transaction\n{definitions}def work(x):\n    {use}\n"
    source += f"def build(o): return {value}\ndef relay(pk, given): job{len(BODIES) + 1}.delay(pk, given)\n"
    for number, (body, call) in enumerate(ways):
        task = TASK.replace("BODY", textwrap.indent(body, "    ")).replace("CALL", call)
        source += task.replace("TASK", f"job{number}").replace("VALUE", value)

    old, new = (app(side_of(source, side)) for side in (OLD, NEW))
    assert new.refused_after(old) == {f"shop.tasks.job{number}" for number in range(len(ways))}
    assert not new.refused_after(new)
