"""Whatever a pickled job holds, its workers need. In a case, `«old¦new»` marks what differs."""

import re
import textwrap

import pytest

from marked_edits import NEW, OLD, side_of

HEAD = "import collections\nfrom dataclasses import dataclass, field\nfrom django.db import models\n"
# The task, and a call of it.
FRAMEWORKS = {
    "rq": ("import django_rq\ndef work(thing): use(thing)", r"django_rq.enqueue(work, \1)"),
    "huey": ("import huey\nq = huey.RedisHuey('q')\n@q.task()\ndef work(thing): use(thing)", r"work(\1)"),
    "arq": (
        "import arq\nasync def work(ctx, thing): use(thing)\nclass WorkerSettings:\n    functions = [work]",
        r"redis.enqueue_job('work', \1)",
    ),
    "celery": (
        "app.conf.update(task_serializer='pickle', accept_content=['pickle'])\n"
        "@app.task\ndef work(thing): use(thing)",
        r"work.delay(\1)",
    ),
}
RENAMED = "class «Sales¦Revenue»: ...\n"
MODEL = "class «Order¦Purchase»(models.Model): ...\n"
EVENTS = "class Event: ...\nclass Paid(Event): ...\n«¦class Refunded(Event): ...»\n"
BASE = (
    "class Report:\n    {}\n        SEND({})\nclass «Sales¦Revenue»(Report): ...\nPAGES = [«Sales¦Revenue»]"
)
ROW = "class Row(NamedTuple):\n    {}\ndef view(row: Row): SEND(row)"
KIND = "class Kind(enum.Enum):\n    {}\n"
BOX = "@dataclass\nclass Box:\n    {}\n"

REFUSED = {
    "an annotated parameter": RENAMED + "def view(it: «Sales¦Revenue»): SEND(it)",
    "a list of them": RENAMED + "def view(all: 'list[«Sales¦Revenue»] | None'): SEND(all)",
    "one of that list": RENAMED + "def view(all: list[«Sales¦Revenue»]): SEND(all[0])",
    "a type": RENAMED + "def view(kind: type[«Sales¦Revenue»]): SEND(kind)",
    "what a wrapper is given": RENAMED + "def later(it): SEND(it)\nlater(«Sales¦Revenue»())",
    "a function's result": RENAMED + "def make(): return {'a': [«Sales¦Revenue»()]}\nSEND(make())",
    "a table's entry": RENAMED + "ALL = {'s': «Sales¦Revenue»}\ndef view(key): SEND(ALL[key]())",
    "an attribute": RENAMED
    + "class Page:\n    def __init__(self): self.it = «Sales¦Revenue»()\n    def get(self): SEND(self.it)",
    "what an object is made with": RENAMED
    + "class Box:\n    def __init__(self, it): self.it = it\nSEND(Box(«Sales¦Revenue»()))",
    "what an object makes": RENAMED
    + "class Box:\n    def __init__(self): self.it = «Sales¦Revenue»()\nSEND(Box())",
    "a field": RENAMED + BOX.format("it: «Sales¦Revenue»") + "def view(box: Box): SEND(box)",
    "a field by itself": RENAMED + BOX.format("it: «Sales¦Revenue»") + "def view(box: Box): SEND(box.it)",
    "self needs an attribute": (
        "class Sale:\n    def __init__(self): self.a = «¦self.b = »1\n    def later(self): SEND(self)"
    ),
    "self, of a subclass": BASE.format("def later(self):", "self"),
    "the class of self": BASE.format("def later(self):", "self.__class__"),
    "cls": BASE.format("@classmethod\n    def later(cls):", "cls"),
    "a row of a query": MODEL + "for each in «Order¦Purchase».objects.filter(paid=False): SEND(each)",
    "a query": MODEL + "SEND(«Order¦Purchase».objects.all())",
    "a model, by the variable's name": MODEL + "def view(request): SEND(request.«order¦purchase»)",
    "a new subclass that is sent": EVENTS
    + "def tell(it: Event): SEND(it)\ntell(Paid())\n«¦tell(Refunded())»",
    "a new subclass that may be": EVENTS + "def tell(it: Event): SEND(it)\nALL = [Paid«¦, Refunded»]",
    "a new subclass that its base collects": (
        "class Event:\n    def __init_subclass__(cls): ALL.append(cls)\n«¦class Paid(Event): ...»\n"
        "def tell(it: Event): SEND(it)"
    ),
    "a class comes with its call": "«¦class Sale: ...\nSEND(Sale())»\nSEND(anything)",
    "a class goes with its call": "«class Sale: ...\nSEND(Sale())¦»\nSEND(anything)",
    "a function": "def «sales¦revenue»(): ...\nSEND(«sales¦revenue»)",
    "a partial": "def «sales¦revenue»(a): ...\nSEND(partial(«sales¦revenue», 1))",
    "a bound method": "class Page:\n    def «a¦b»(self): ...\n    def get(self): SEND(self.«a¦b»)",
    "a named tuple gains a field": ROW.format("a: int«¦\n    b: int = 0»"),
    "its fields change places": ROW.format("«a¦b»: int\n    «b¦a»: int"),
    "one that a call makes": "Row = collections.namedtuple('Row', 'a«¦ b»')\nSEND(Row(1«¦, 2»))",
    "a member comes with its call": KIND.format("A = 1«¦\n    B = 2»") + "SEND(Kind.A)\n«¦SEND(Kind.B)»",
    "a member's value": KIND.format("A = «1¦2»") + "SEND(Kind.A)",
    "members are renumbered": KIND.format("«¦B = enum.auto()\n    »A = enum.auto()") + "SEND(Kind.A)",
    "a member in a field": KIND.format("A = «1¦2»") + BOX.format("kind: Kind") + "SEND(Box(Kind.A))",
    "any member": KIND.format("A = 1«¦\n    B = 2»") + "def view(text): SEND(Kind(text))",
}
PASSES = {
    "a class that workers have gets a call": "class A: ...\nclass B: ...\nSEND(A())\n«¦SEND(B())»",
    "it loses its call": "class A: ...\nclass B: ...\nSEND(A())\n«SEND(B())¦»",
    "a class gains a method": "class Sale:\n    a = 1«¦\n    def b(self): ...»\ndef view(it: Sale): SEND(it)",
    "a class that is not sent": RENAMED + "def view(it: «Sales¦Revenue»): SEND(it.name)",
    "only its id is sent": MODEL + "def view(it: «Order¦Purchase»): SEND([it.pk, it.customer_id])",
    "only ids are queried": MODEL + "SEND(«Order¦Purchase».objects.values_list('pk'))",
    "a model's own kind of field": (
        "class «Money¦Cash»(models.DecimalField): ...\n"
        "class Order(models.Model):\n    total = «Money¦Cash»()\n"
        "def view(it: Order): SEND(it.total)"
    ),
    "what its state leaves out": RENAMED
    + "class Box:\n    def __init__(self): self.it = «Sales¦Revenue»()\n"
    + "    def __getstate__(self): ...\nSEND(Box())",
    "a class whose objects change": "class Sale:\n    def __init__(self): self.«a¦b» = 1\nSEND(Sale)",
    "a subclass comes a release ahead": EVENTS
    + "def tell(it: Event): SEND(it)\n«¦def read(it: Refunded): return isinstance(it, Refunded)»",
    "a subclass that no caller passes": EVENTS
    + "def tell(it: Event): SEND(it)\ntell(Paid())\n«¦log(Refunded())»",
    "a named tuple's field is renamed": ROW.format("«a¦b»: int"),
    "a member comes a release ahead": KIND.format("A = 1«¦\n    B = 2»")
    + "def view(kind: Kind = Kind.A): SEND(kind)\n«¦def read(kind): return kind is Kind.B»",
    "a member that is not sent changes": KIND.format("A = 1\n    B = «2¦3»") + "SEND(Kind.A)",
}


@pytest.fixture(params=FRAMEWORKS)
def errors(request, app):
    task, call = FRAMEWORKS[request.param]

    def release(source, side):
        code = re.sub(r"SEND\((.*)\)", call, side_of(textwrap.dedent(source), side))
        return app(f"{HEAD}{task}\n{code}\n")

    return lambda source: release(source, NEW).errors_after(release(source, OLD))


@pytest.mark.parametrize("name", REFUSED)
def test_workers_lack_what_a_job_holds(errors, name):
    assert errors(REFUSED[name])


@pytest.mark.parametrize("name", PASSES)
def test_workers_have_what_a_job_holds(errors, name):
    assert not errors(PASSES[name])


def test_classes_are_listed_only_where_workers_take_pickles(app):
    source = "app.conf.accept_content = {}\nclass Sale: ...\n@app.task\ndef work(thing): ..."
    assert app(source.format(["json"])).index is None
    assert list(app(source.format(["json", "pickle"])).index.classes) == ["shop.tasks.Sale"]


def test_the_list_of_classes_reads_no_queue(app):
    source = (
        "app.conf.update(task_serializer='pickle', accept_content=['pickle'], task_queues={'fast': {}})\n"
        "@app.task(«¦queue='fast'»)\ndef work(thing): ...\nwork.delay(1)"
    )
    assert "QUEUE_CHANGED" in app(side_of(source, NEW)).errors_after(app(side_of(source, OLD)))
