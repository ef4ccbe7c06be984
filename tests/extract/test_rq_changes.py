"""The verdicts on changes to an RQ app. `«before¦after»` marks what changes, and `# FILE` starts a file."""

import re

import pytest

HEAD = (
    "import django_rq, rq\nfrom functools import wraps\nfrom rq import Callback, Queue\nq = Queue('main')\n"
)
REJECTED, UNPROVEN, REMOVED, EARLY = "PAYLOAD_REJECTED", "UNPROVEN", "JOB_REMOVED", "NO_WORKER_READY"
RENAMED, QUEUE = "DEFAULT_DERIVED_JOB_ID_RENAME", "QUEUE_CHANGED"
F, SEND = "def f(a): ...\n", "q.enqueue(f, 1)\n"
WRAPPER = "def own(f):\n{} def inner(*a, **k): return f(*a, **k)\n return inner\n«¦@own»\n" + F
RUNNER = "class Runner:\n @classmethod\n def handle(cls, **k):\n  {}\n  cls().run(**k)\nclass A(Runner):\n"
QUEUES = "# settings\nRQ_QUEUES = {«'a': {}, ¦»'default': {}}"

FUNCTIONS = {
    "loses its last caller": (f"{F}«{SEND}¦»", None),
    "loses it, and goes": (f"def g(): ...\n«{F}{SEND}¦»", REMOVED),
    "loses it, and needs more": (f"def f(a«¦, b»): ...\n«{SEND}¦»", REJECTED),
    "loses it, and reads another key": ("def f(a): a['«x¦y»']\n«q.enqueue(f, {'x': 1})¦»", REJECTED),
    "loses it, and its queue": (f"{F}«django_rq.get_queue('a').enqueue(f, 1)¦»\n{QUEUES}", UNPROVEN),
    "gets its first": (f"{F}«¦{SEND}»", None),
    "gets it, with a new parameter": ("def f(a«¦, b=0»): ...\n«¦q.enqueue(f, 1, 2)»", REJECTED),
    "comes with it": (f"def g(): ...\nq.enqueue(g)\n«¦{F}{SEND}»", EARLY),
    "is no job, and goes": (f"{F}{SEND}«def g(): ...¦»", None),
    "gets a decorator of RQ's": (f"«¦@django_rq.job»\n{F}«django_rq.enqueue(f, ¦f.delay(»1)", None),
    "gets a decorator with wraps": (WRAPPER.format(" @wraps(f)\n") + SEND, None),
    "gets one without": (WRAPPER.format("") + SEND, EARLY),
    "gets one without, and is sent by path": (WRAPPER.format("") + "q.enqueue('shop.tasks.f', 1)", None),
    "is a library's": (f"from shutil import rmtree\n{F}{SEND}«¦q.enqueue(rmtree, 1)»", None),
    "is misspelt": (f"{F}q.enqueue('shop.tasks.«f¦ff»', 1)", EARLY),
    "moves": (f"«{F}¦from shop.new import f\n»{SEND}# new\n«¦{F}»", EARLY),
    "moves, and is sent by its old path": (
        f"«{F}¦from shop.new import f\n»q.enqueue(«f¦'shop.tasks.f'», 1)\n# new\n«¦{F}»",
        None,
    ),
    "moves to where it was imported": (
        f"«{F}¦from shop.new import f\n»{SEND}# new\n«from shop.tasks import f¦{F}»",
        None,
    ),
    "moves, and is not imported back": (f"«{F}¦»# new\n«from shop.tasks import f\n¦{F}»{SEND}", REMOVED),
    "moves, and is imported only for types": (
        f"«{F}¦if TYPE_CHECKING:\n from shop.new import f\n»q.enqueue('shop.tasks.f', 1)\n# new\n«¦{F}»",
        REMOVED,
    ),
    "is a callback that is renamed": (
        f"{F}def «a¦b»(j, c, r): ...\nq.enqueue(f, 1, on_success=Callback(«a¦b»))",
        RENAMED,
    ),
    "becomes a callback": (f"{F}def ok(j, c, r): ...\nq.enqueue(f, 1«¦, on_success=Callback(ok)»)", None),
}
METHODS = {
    "loses its last caller": ("# pots\nclass A:\n def f(s): ...\n«q.enqueue(A().f)¦»", None),
    "is inherited, and loses it": (
        "class A:\n @classmethod\n def f(c): ...\nclass B(A): ...\n«q.enqueue(B.f)¦»",
        None,
    ),
    "has its class renamed": ("class «A¦B»:\n def f(s): ...\nq.enqueue(«A¦B»().f)", RENAMED),
    "has both names before and after": (
        "class «A¦B»:\n def f(s): ...\n«B = A¦A = B»\nq.enqueue(«A¦B»().f)",
        None,
    ),
    "needs more of its object": (
        "class A:\n def __init__(self): self.x = 1«¦; self.y = 2»\n"
        " def f(self): self.«x¦y»\nq.enqueue(A().f)",
        UNPROVEN,
    ),
    "is run by its base": (
        RUNNER.format("pass") + " def run(s, x«¦, y=0»): ...\nq.enqueue(A.handle, x=1«¦, y=2»)",
        REJECTED,
    ),
    "has a base that takes a keyword": (
        RUNNER.format("k.pop('y', 0)") + " def run(s): ...\nq.enqueue(A.handle«¦, y=2»)",
        None,
    ),
    "has a base that stops giving one": (
        RUNNER.format("«k['x'] = 1¦pass»") + " def run(s, x): ...\nq.enqueue(A.handle)",
        REJECTED,
    ),
}
OWN_QUEUE = "class Own(Queue):\n def {}\n" + F + "Own().enqueue(f, 1)"
OWN_WORKER = "class Own(rq.Worker):\n def perform_job(s, job, queue):\n  «pass¦{}»\n" + F + SEND
THE_REST = {
    "a keyword is discarded": ("def f(a, b): ...\nq.enqueue(f, «1¦args=[1]», b=2)", REJECTED),
    "a keyword is taken for an option": ("def f(a, meta): ...\nq.enqueue(f, 1, «¦meta=»2)", REJECTED),
    "meta has another key": (
        "def f(): rq.get_current_job().meta['«a¦b»']\nq.enqueue(f, meta={'«a¦b»': 1})",
        UNPROVEN,
    ),
    "meta gets a key": (
        "def f(): rq.get_current_job().meta«¦.get('a')»\nq.enqueue(f«¦, meta={'a': 1}»)",
        None,
    ),
    "a pickled object moves": (f"class «A¦B»: ...\n{F}q.enqueue(f, «A¦B»())", UNPROVEN),
    "a pickled class moves": (f"class «A¦B»: ...\n{F}q.enqueue(f, «A¦B»)", UNPROVEN),
    "a queue goes to JSON": (f"{F}Queue(«¦serializer='json'»).enqueue(f, 1)", REJECTED),
    "JSON is spelt otherwise": (
        f"{F}Queue(serializer=«'json'¦rq.serializers.JSONSerializer»).enqueue(f, 1)",
        None,
    ),
    "only the worker goes to JSON": (f"{F}{SEND}rq.Worker([q]«¦, serializer='json'»)", REJECTED),
    "django-rq goes to JSON": (
        F + "django_rq.enqueue(f, 1)\n# settings\n"
        "RQ_QUEUES = {'default': {«¦'SERIALIZER': 'rq.serializers.JSONSerializer'»}}",
        REJECTED,
    ),
    "a queue is renamed": (f"{F}Queue('«a¦b»').enqueue(f, 1)", QUEUE),
    "a job moves among declared queues": (
        F + "django_rq.get_queue('«a¦b»').enqueue(f, 1)\n# settings\nRQ_QUEUES = {'a': {}, 'b': {}}",
        None,
    ),
    "a worker drops a queue": (f"{F}{SEND}rq.Worker([«'main', ¦»'other'])", UNPROVEN),
    "queues get a prefix": (
        f"class Own(Queue):\n redis_queue_namespace_prefix = '«a¦b»:'\n{F}{SEND}",
        UNPROVEN,
    ),
    "a subclass passes more": (
        OWN_QUEUE.format("enqueue(s, f, *a, **k): super().enqueue(f, *a, «¦b=1, »**k)"),
        UNPROVEN,
    ),
    "a subclass sets an option": (
        OWN_QUEUE.format("enqueue(s, f, *a, **k): super().enqueue(f, *a, «¦ttl=1, »**k)"),
        None,
    ),
    "a subclass changes the keywords": (
        OWN_QUEUE.format("enqueue_call(s, *a, **k): «pass¦k['kwargs']['b'] = 1»"),
        UNPROVEN,
    ),
    "a worker changes them": (OWN_WORKER.format("job.kwargs['b'] = 1"), UNPROVEN),
    "a worker logs them": (OWN_WORKER.format("print(job.kwargs)"), None),
}
P, NEW_P, OLD_P = "class P: ...\n", "«¦class P: ...»\n", "«class P: ...¦»\n"
RENAMED_P = "class «P¦R»: ...\n"
ENUM = "import enum\nclass K(enum.Enum):\n A = 1\n «¦B = 2»\n" + F + "q.enqueue(f, K.A)\n"
CLASSES = {
    "comes with the first call": (NEW_P + F + "«¦q.enqueue(f, P())»", UNPROVEN),
    "is there before it": (P + F + "«¦q.enqueue(f, P())»", None),
    "goes with the last call": (OLD_P + F + "«q.enqueue(f, P())¦»", UNPROVEN),
    "changes with it": (
        "class P:\n def __init__(self): self.«a¦b» = 1\n" + F + "«q.enqueue(f, P())¦»",
        UNPROVEN,
    ),
    "moves with it, and is imported back": (
        "«class P: ...¦from shop.new import P»\n" + F + "«q.enqueue(f, P())¦»\n# new\n" + NEW_P,
        None,
    ),
    "moves to where it was imported": (
        "«class P: ...¦from shop.new import P»\n" + F + "q.enqueue(f, P())\n"
        "# new\n«from shop.tasks import P¦class P: ...»",
        None,
    ),
    "is a second one": (f"{P}class R: ...\n{F}q.enqueue(f, P())\n«¦q.enqueue(f, R())»", None),
    "is a second one, and new": (
        f"{NEW_P}class R: ...\n{F}q.enqueue(f, R())\n«¦q.enqueue(f, P())»",
        UNPROVEN,
    ),
    "takes the place of another": (f"{P}class R: ...\n{F}q.enqueue(f, «P¦R»())", UNPROVEN),
    "comes with an annotation": (NEW_P + "def f(a«¦: P»): ...\nq.enqueue(f, x)", UNPROVEN),
    "gets a member": (ENUM, None),
    "gets a member that is sent": (ENUM + "«¦q.enqueue(f, K.B)»", UNPROVEN),
    "is renamed within a tuple": (RENAMED_P + F + "q.enqueue(f, (1, «P¦R»()))", UNPROVEN),
    "is renamed within an object": (
        RENAMED_P + "class O:\n def __init__(self, a): self.a = a\n" + F + "q.enqueue(f, O(«P¦R»()))",
        UNPROVEN,
    ),
    "is renamed, and only makes an object": (
        RENAMED_P + "class O:\n def __init__(self, a): self.a = a.id\n" + F + "q.enqueue(f, O(«P¦R»()))",
        None,
    ),
    "is renamed, and sends itself": (
        "@django_rq.job\n" + F + "class «P¦R»:\n def save(self): f.delay(self)",
        UNPROVEN,
    ),
    "gets a subclass": (f"{P}«¦class R(P): ...»\n{F}def send(p: P): q.enqueue(f, p)", None),
}
WIDER = "def f(a«¦, b=0»): ...\n"
TABLE = "T = {{{}}}\ndef run(kind, *args): T[kind](*args)\nq.enqueue(run, 'f', 1{})"
WAYS = {
    "an app's first job": (f"def g(): ...\n«¦{F}{SEND}»", EARLY),
    "a first call with another key": ("def f(a): a['«x¦y»']\n«¦q.enqueue(f, {'y': 1})»", REJECTED),
    "getattr": (WIDER + "getattr(q, 'enqueue')(f, 1«¦, 2»)", REJECTED),
    "a name that is cleared": (f"{F}«¦f = None»\n{SEND}", REMOVED),
    "a name that is deleted": (f"{F}«¦del f»\nq.enqueue('shop.tasks.f', 1)", REMOVED),
    "a name that starts as None": (f"«¦f = None»\n{F}{SEND}", None),
    "a wrapper that adds a keyword": (
        F + "def later(job, *a, **k):\n «¦k['trace'] = 1»\n q.enqueue(job, *a, **k)\nlater(f, 1)",
        REJECTED,
    ),
    "a handler that takes more": (WIDER + TABLE.format("'f': f", "«¦, 2»"), UNPROVEN),
    "a handler under a key that is no text": (WIDER + TABLE.format("Kind.F: f", "«¦, 2»"), UNPROVEN),
    "a new handler": (F + "«¦def g(a, b): ...»\n" + TABLE.format("'f': f«¦, 'g': g»", ""), None),
    "a function that delay is given": (
        WIDER + "@django_rq.job\ndef run(job, *a, **k): job(*a, **k)\nrun.delay(f, 1«¦, b=2»)",
        REJECTED,
    ),
    "a function that a job hands on": (
        WIDER + "def call(job, *a, **k): job(*a, **k)\ndef run(job, *a, **k): call(job, *a, **k)\n"
        "q.enqueue(run, f, 1«¦, b=2»)",
        REJECTED,
    ),
    "meta in a helper": ("def g(): rq.get_current_job().meta['«a¦b»']\ndef f(a): g()\n" + SEND, UNPROVEN),
    "meta that a job sets itself": (
        "def f(a):\n job = rq.get_current_job()\n «¦job.meta['n'] = 0; print(job.meta['n'])»\n" + SEND,
        None,
    ),
    "meta in a callback": (
        F + "def ok(job, c, r): job.meta['«a¦b»']\nq.enqueue(f, 1, on_success=ok)",
        UNPROVEN,
    ),
    "a worker's settings": (
        f"{F}{SEND}# rq_settings\nREDIS_URL = ''\nQUEUES = [«'main', ¦»'other']",
        UNPROVEN,
    ),
}
CASES = (
    {f"a function {name}": case for name, case in FUNCTIONS.items()}
    | {f"a method {name}": case for name, case in METHODS.items()}
    | {f"a class {name}": (f"def view(): ...\n{source}", code) for name, (source, code) in CLASSES.items()}
    | WAYS
    | THE_REST
)


@pytest.mark.parametrize("name", CASES)
def test_verdicts(app, name):
    def release(side):
        tasks, *others = re.split(r"^# (\w+)\n", re.sub(r"(?s)«(.*?)¦(.*?)»", side, source), flags=re.M)
        files = {f"shop/{file}.py": HEAD + text for file, text in zip(others[::2], others[1::2], strict=True)}
        return app(HEAD + tasks, **files)

    source, code = CASES[name]
    errors = release(r"\2").errors_after(release(r"\1"))
    assert code in errors if code else not errors
