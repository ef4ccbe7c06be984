"""The verdicts on changes to an RQ app. `«before¦after»` marks what changes, and `# FILE` starts a file."""

import re

import pytest

from marked_edits import NEW, OLD, side_of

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
    "is imported by a wrapper": (
        "def f(a«¦, b=0»): ...\ndef put(job, *a):\n if isinstance(job, str): job = import_string(job)\n"
        " q.enqueue(job, *a)\nput('shop.tasks.f', 1«¦, 2»)",
        REJECTED,
    ),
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
    "refuses only some jobs": (
        "class A:\n def f(s, a«¦, b=0»):\n  if a: return\n  raise NotImplementedError\n"
        "q.enqueue(A().f, 1«¦, 2»)",
        REJECTED,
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
GUARD = "from jobcompat_guard.rq import Worker, protect\n"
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
    "a serialiser is given another function": (
        f"import bson, ujson\nclass S: loads = «bson¦ujson».loads\n{F}Queue(serializer=S).enqueue(f, 1)",
        UNPROVEN,
    ),
    "a module that serialises changes": (
        f"from shop import codec\n{F}Queue(serializer=codec).enqueue(f, 1)\n"
        "# codec\nfrom «cbor2¦msgpack» import dumps, loads",
        UNPROVEN,
    ),
    "only the worker goes to JSON": (f"{F}{SEND}rq.Worker([q]«¦, serializer='json'»)", REJECTED),
    "django-rq goes to JSON": (
        F + "django_rq.enqueue(f, 1)\n# settings\n"
        "RQ_QUEUES = {'default': {«¦'SERIALIZER': 'rq.serializers.JSONSerializer'»}}",
        REJECTED,
    ),
    "a queue is renamed": (f"{F}Queue('«a¦b»').enqueue(f, 1)", QUEUE),
    "so is one in spread options": (
        "@django_rq.job(**{'func_or_queue': '«a¦b»'})\n" + F + "f.delay(1)",
        QUEUE,
    ),
    "a job moves among declared queues": (
        F + "django_rq.get_queue('«a¦b»').enqueue(f, 1)\n# settings\nRQ_QUEUES = {'a': {}, 'b': {}}",
        None,
    ),
    "a worker drops a queue": (f"{F}{SEND}rq.Worker([«'main', ¦»'other'])", UNPROVEN),
    "so does a random one": (f"{F}{SEND}rq.worker.RandomWorker([«'main', ¦»'other'])", UNPROVEN),
    "so does the guard's": (f"{GUARD}{F}{SEND}Worker([«'main', ¦»'other'])", UNPROVEN),
    "so does a protected one": (f"{GUARD}{F}{SEND}protect(rq.Worker)([«'main', ¦»'other'])", UNPROVEN),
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
ON = "from redis import Redis, from_url\n" + F + "Queue('a', connection={}).enqueue(f, 1)\n"
DJANGO = F + "django_rq.get_queue('a').enqueue(f, 1)\n# settings\n{}\nRQ_QUEUES = {{'a': {}, 'b': {}}}"
SERVERS = {
    "a queue that no worker lists": (f"{F}Queue('«a¦b»').enqueue(f, 1)\nrq.Worker(['a'])", UNPROVEN),
    "one that a worker does": (f"{F}Queue('«a¦b»').enqueue(f, 1)\nrq.Worker(['a', 'b'])", None),
    "one that is listed at once": (f"{F}Queue('«a¦b»').enqueue(f, 1)\nrq.Worker(['a'«¦, 'b'»])", None),
    "one that the settings lack": (
        f"{F}django_rq.get_queue('«default¦b»').enqueue(f, 1)\n{QUEUES}",
        UNPROVEN,
    ),
    "a first call to such a queue": (f"{F}«¦Queue('b').enqueue(f, 1)»\nrq.Worker(['a'])", UNPROVEN),
    "another database": (ON.format("Redis(«¦db=1»)"), UNPROVEN),
    "another host": (ON.format("Redis('«a¦b»')"), UNPROVEN),
    "another password": (ON.format("from_url('redis://:«a¦b»@host/1«¦?socket_timeout=3»')"), None),
    "a URL for the same server": (ON.format("«Redis('h', db=2)¦Redis.from_url('redis://h:6379/2')»"), None),
    "a variable with that default": (ON.format("from_url(«¦os.getenv('U', »'redis://h'«¦)»)"), None),
    "a variable with another": (ON.format("from_url(os.getenv('U', 'redis://h/«0¦1»'))"), UNPROVEN),
    "a database after a variable": (ON.format("from_url(f'{os.environ[\"U\"]}/«0¦1»')"), UNPROVEN),
    "a server in a variable's place": (ON.format("from_url(«os.environ['U']¦'redis://h'»)"), UNPROVEN),
    "a connection from a function": ("def c(n): return Redis(db=n)\n" + ON.format("c(«1¦2»)"), UNPROVEN),
    "a connection moves to a function": (
        "def c(): return Redis(db=1)\n" + ON.format("«Redis(db=1)¦c()»"),
        None,
    ),
    "a connection from a caller": (
        f"import redis\n{F}def own(c): return Queue(connection=c)\nown(redis.Redis(db=«1¦2»)).enqueue(f, 1)",
        UNPROVEN,
    ),
    "one from Flask's config": (
        "app.config['U'] = 'redis://«a¦b»'\n" + ON.format("from_url(app.config['U'])"),
        UNPROVEN,
    ),
    "one from a parsed URL": ("u = urlparse('redis://«a¦b»')\n" + ON.format("Redis(u.hostname)"), UNPROVEN),
    "one from a sentinel": (ON.format("sentinel.master_for('«a¦b»')"), UNPROVEN),
    "one from Django's cache": (
        ON.format("get_redis_connection()")
        + "# settings\nCACHES = {'default': {'LOCATION': 'redis://«a¦b»'}}",
        UNPROVEN,
    ),
    "the cache's database": (ON.format("Redis()") + "cache = Redis(db=«1¦2»)", None),
    "the worker's database": (ON.format("Redis()") + "rq.Worker(['a'], connection=Redis(«¦db=1»))", UNPROVEN),
    "the decorator's database": (
        f"from redis import Redis\nfrom rq.decorators import job\n@job('a', Redis(db=«1¦2»))\n{F}f.delay(1)",
        UNPROVEN,
    ),
    "the database in the settings": (DJANGO.format("", "{'HOST': 'h', 'DB': «0¦1»}", "{}"), UNPROVEN),
    "that of another queue": (DJANGO.format("", "{'HOST': 'h'}", "{'DB': «0¦1»}"), None),
    "that of the cache that it shares": (
        DJANGO.format("CACHES = {'c': {'LOCATION': 'redis://h/«1¦2»'}}", "{'USE_REDIS_CACHE': 'c'}", "{}"),
        UNPROVEN,
    ),
    "that of a worker's settings": (
        f"{F}{SEND}# rq_settings\nREDIS_URL = 'redis://h/«0¦1»'\nQUEUES = ['main']",
        UNPROVEN,
    ),
    "a last call goes, with two servers": (
        F + "«django_rq.get_queue('a').enqueue(f, 1)¦»\n# settings\nRQ_QUEUES = {'a': {}, 'b': {'DB': 1}}",
        None,
    ),
}
NEEDS_A = "def f(): rq.get_current_job().meta['a']\n"
CALLED_BACK = "def f(a, b=0, c=0): ...\ndef ok(j, c, r): {}\nq.enqueue(f, {}, on_success=ok)"
IN_WORKER = "class Own(rq.Worker):\n def perform_job(s, job, queue): {}\n" + F + "q.enqueue(f, 1, meta={})"
LABELS = {
    "a call drops a key of meta": (NEEDS_A + "q.enqueue(f«, meta={'a': 1}¦»)", UNPROVEN),
    "it drops one that is not needed": (NEEDS_A + "q.enqueue(f, meta={'a': 1«, 'b': 2¦»})", None),
    "a second call lacks it": (NEEDS_A + "q.enqueue(f, meta={'a': 1})\n«¦q.enqueue(f)»", UNPROVEN),
    "a first call lacks it": (NEEDS_A + "«¦q.enqueue(f)»", UNPROVEN),
    "a first call has it": (NEEDS_A + "«¦q.enqueue(f, meta={'a': 1})»", None),
    "the last call goes": (NEEDS_A + "«q.enqueue(f, meta={'a': 1})¦»", None),
    "meta comes from elsewhere": (NEEDS_A + "q.enqueue(f, meta=«{'a': 1}¦made()»)", None),
    "it no longer does": (NEEDS_A + "q.enqueue(f, meta=«made()¦{'b': 1}»)", UNPROVEN),
    "it is set after the call": (NEEDS_A + "j = q.enqueue(f)\nj.meta['«a¦b»'] = 1", UNPROVEN),
    "a wrapper stops setting it": (
        NEEDS_A + "def later(job, *a): q.enqueue(job, *a, meta={'«a¦b»': 1})\nlater(f)",
        UNPROVEN,
    ),
    "a decorator does": ("@django_rq.job(meta={'«a¦b»': 1})\n" + NEEDS_A + "f.delay()", UNPROVEN),
    "a queue does": (
        "class Own(Queue):\n def enqueue_job(s, job): job.meta['«a¦b»'] = 1\n" + NEEDS_A + "Own().enqueue(f)",
        UNPROVEN,
    ),
    "it is needed if there is a job": (
        "def f():\n job = rq.get_current_job()\n if job: job.meta['a']\nq.enqueue(f«, meta={'a': 1}¦»)",
        UNPROVEN,
    ),
    "it is tested for": (
        "def f():\n m = rq.get_current_job().meta\n if 'a' in m: m['a']\nq.enqueue(f«, meta={'a': 1}¦»)",
        None,
    ),
    "a helper gives meta": (
        "def m():\n j = rq.get_current_job()\n return j.meta if j else {}\n"
        "def f(): m()['a']\nq.enqueue(f«, meta={'a': 1}¦»)",
        UNPROVEN,
    ),
    "a key that was sent is needed": (
        "def f(): rq.get_current_job().meta«¦['a']»\nq.enqueue(f, meta={'a': 1})",
        None,
    ),
    "a key within one is dropped": (
        "def f(): rq.get_current_job().meta['a']['b']\nq.enqueue(f, meta={'a': {'«b¦c»': 1}})",
        UNPROVEN,
    ),
    "a class in meta is renamed": (
        f"def g(): ...\n{RENAMED_P}{F}q.enqueue(f, 1, meta={{'a': «P¦R»()}})",
        UNPROVEN,
    ),
    "a worker needs a new key": (IN_WORKER.format("job.meta['«a¦b»']", "{'«a¦b»': 1}"), UNPROVEN),
    "a worker may use one": (IN_WORKER.format("job.meta«¦.get('b')»", "{'a': 1«¦, 'b': 1»}"), None),
    "a worker needs a keyword": (IN_WORKER.format("job.kwargs«¦['a']»", "{}"), UNPROVEN),
    "an exception handler needs a key": (
        f"def h(job, *e): job.meta«¦['a']»\n{F}{SEND}rq.Worker([q], exception_handlers=[h])",
        UNPROVEN,
    ),
    "a callback loses its key": (CALLED_BACK.format("j.meta['a']", "1«, meta={'a': 1}¦»"), UNPROVEN),
    "a callback loses its position": (CALLED_BACK.format("j.args[0]", "«¦a=»1"), UNPROVEN),
    "a callback loses its keyword": (CALLED_BACK.format("j.kwargs['a']", "«a=¦»1"), UNPROVEN),
    "a callback keeps it": (CALLED_BACK.format("j.kwargs['a']", "a=1«¦, b=2»"), None),
    "a callback reads a new argument": (CALLED_BACK.format("j.args[«0¦1»]", "1«¦, 2»"), UNPROVEN),
    "a callback reads an old one": (CALLED_BACK.format("j.args[«0¦1»]", "1, 2"), None),
    "a callback unpacks too many": (CALLED_BACK.format("a, b = j.args", "1, 2«¦, 3»"), UNPROVEN),
    "a callback spreads too many": (
        "def g(a): ...\n" + CALLED_BACK.format("g(*j.args)", "1«¦, 2»"),
        UNPROVEN,
    ),
    "a decorator's callback loses its position": (
        f"def ok(j, c, r): j.args[0]\n@django_rq.job(on_success=ok)\n{F}f.delay(«¦a=»1)",
        UNPROVEN,
    ),
}
MADE = "class A:\n def __init__(s, a«¦, b=0»): ...\n"
BY_NAME = "T = {{'f': f, 'g': g}}\ndef run(kind, **k): T[kind](**k)\nq.enqueue(run, {})"
TWO = WIDER + "def g(a, b=0): ...\n"
CALLED = {
    "a class by its path takes more": (MADE + "q.enqueue('shop.tasks.A', 1«¦, 2»)", REJECTED),
    "it may take more": (MADE + "q.enqueue('shop.tasks.A', 1)", None),
    "it loses its last caller": (MADE + "«q.enqueue('shop.tasks.A', 1)¦»", None),
    "a dataclass needs more": (
        "@dataclasses.dataclass\nclass A:\n a: int\n «¦b: int»\nq.enqueue('shop.tasks.A', 1«¦, 2»)",
        UNPROVEN,
    ),
    "a class itself is enqueued": (f"{MADE}{F}q.enqueue(«f¦A», 1)", EARLY),
    "a job makes the class that it is given": (
        MADE + "def run(cls, *a): cls(*a)\nq.enqueue(run, A, 1«¦, 2»)",
        REJECTED,
    ),
    "a handler gets a new keyword": (TWO + BY_NAME.format("'f', a=1«¦, b=2»"), UNPROVEN),
    "a first call has one": (TWO + BY_NAME.format("'f', a=1, b=2").replace("q.enq", "«#¦»q.enq"), UNPROVEN),
    "it only takes one": (TWO + BY_NAME.format("'f', a=1"), None),
    "another handler gets it": (TWO + BY_NAME.format("'g', a=1«¦, b=2»"), None),
    "a handler does not take it": (TWO + BY_NAME.format("'f', a=1«¦, c=2»"), UNPROVEN),
    "a handler needs a new one": ("def f(a«¦, b»): ...\n" + BY_NAME.format("'f', a=1"), UNPROVEN),
    "a handler drops one": ("def f(a«, b=0¦»): ...\n" + BY_NAME.format("'f', a=1«, b=2¦»"), UNPROVEN),
    "a handler takes any": ("def f(a, «¦b=0, »**k): ...\n" + BY_NAME.format("'f', a=1«¦, b=2»"), None),
    "a handler that is not known gets one": (TWO + BY_NAME.format("kind, a=1«¦, b=2»"), UNPROVEN),
    "it only takes it": (TWO + BY_NAME.format("kind, a=1"), None),
    "it needs it": ("def f(a«¦, b»): ...\n" + BY_NAME.format("kind, **row"), UNPROVEN),
    "it is new": (F + "«¦def g(a, c=0): ...»\n" + BY_NAME.format("kind, a=1"), None),
    "a handler that a decorator lists gets one": (
        "T = {}\ndef handles(f):\n T[f.__name__] = f\n return f\n@handles\n"
        + WIDER
        + "def call(kind, **k): T[kind](**k)\ndef run(kind, **k): call(kind, **k)\n"
        + "q.enqueue(run, 'f', a=1«¦, b=2»)",
        UNPROVEN,
    ),
    "a handler gets a new key of a dict": (
        WIDER + "T = {Kind.F: f}\ndef run(kind, p): T[kind](**p)\nq.enqueue(run, k, {'a': 1«¦, 'b': 2»})",
        UNPROVEN,
    ),
}
SAVING = "def f(a=0): ...\ns = django_rq.get_scheduler()\n"
CLEARING = "def clear():\n for job in s.get_jobs(): s.cancel(job)\n"
SCHEDULES = {
    "a saved schedule loses its code": (SAVING + "«s.cron('0 * * * *', f)¦»", UNPROVEN),
    "its job keeps another call": (SAVING + "«s.schedule(now, f, interval=9)¦»\nq.enqueue(f)", UNPROVEN),
    "it is saved with other arguments": (SAVING + "s.cron('0 * * * *', f«¦, args=[1]»)", UNPROVEN),
    "it is saved for another time": (SAVING + "s.cron('«0¦5» * * * *', f)", None),
    "it is new": (SAVING + "«¦s.cron('0 * * * *', f)»", None),
    "it runs only once": (SAVING + "«s.enqueue_in(hour, f)¦»", None),
    "the app clears its schedules": (SAVING + CLEARING + "«s.cron('0 * * * *', f)¦»", None),
    "it starts to": (f"{SAVING}«¦{CLEARING}»s.cron('0 * * * *', f)", None),
}
CASES = (
    {f"a function {name}": case for name, case in FUNCTIONS.items()}
    | {f"a method {name}": case for name, case in METHODS.items()}
    | {f"a class {name}": (f"def view(): ...\n{source}", code) for name, (source, code) in CLASSES.items()}
    | WAYS
    | THE_REST
    | SERVERS
    | LABELS
    | CALLED
    | SCHEDULES
)


@pytest.mark.parametrize("name", CASES)
def test_verdicts(app, name):
    def release(side):
        tasks, *others = re.split(r"^# (\w+)\n", side_of(source, side), flags=re.M)
        files = {f"shop/{file}.py": HEAD + text for file, text in zip(others[::2], others[1::2], strict=True)}
        return app(HEAD + tasks, **files)

    source, code = CASES[name]
    errors = release(NEW).errors_after(release(OLD))
    assert code in errors if code else not errors
