"""Another server or database for the jobs. `«before¦after»` marks what changes."""

import pytest

from marked_edits import NEW, OLD, side_of

CELERY = "app.config_from_object('django.conf:settings')\n@app.task\ndef f(a): ...\nf.delay(1)\n# settings\n"
DRAMATIQ = """import redis
from dramatiq.brokers.rabbitmq import RabbitmqBroker
from dramatiq.brokers.redis import RedisBroker
@dramatiq.actor
def f(a): ...
f.send(1)
"""
TASKIQ = "from taskiq_redis import ListQueueBroker\n{}\n@broker.task\nasync def f(a): ...\nf.kiq(1)"
HUEY = "from huey import RedisHuey\nhuey = RedisHuey('a', {})\n@huey.task()\ndef f(a): ...\nf(1)"
DJHUEY = "from huey.contrib.djhuey import task\n@task()\ndef f(a): ...\nf(1)\n"
DJHUEY += "# settings\nHUEY = {{'name': 'a', {}}}"
ARQ = """from arq import create_pool
from arq.connections import RedisSettings
async def f(ctx): ...
class WorkerSettings:
 functions = [f]
 {}
async def send(): (await create_pool({})).enqueue_job('f')
"""
PROCRASTINATE = """import procrastinate
jobs = procrastinate.App(connector=procrastinate.PsycopgConnector({}))
@jobs.task
def f(a): ...
f.defer(a=1)
"""
IN_DJANGO = "from procrastinate.contrib.django import app as jobs\n"
IN_DJANGO += "@jobs.task\ndef f(a): ...\nf.defer(a=1)\n# settings\n"
DJANGO = """from django.tasks import task
@task
def f(a): ...
f.enqueue(1)
# settings
TASKS = {'default': {'BACKEND': 'django_tasks_db.DatabaseBackend'}}
"""
TEMPORAL = """from temporalio import activity, client
@activity.defn
def f(a): ...
async def connect(): return await client.Client.connect({})
"""
SETTINGS = """from pydantic_settings import BaseSettings
class Settings(BaseSettings):
 host: str = Field(default='redis')
 password: str = '{}'
 db: int = {}
 @property
 def url(self): return f'redis://:{{self.password}}@{{self.host}}/{{self.db}}'
broker = ListQueueBroker(Settings().url)
"""
OWN = "class Own(ListQueueBroker):\n def __init__(self, n): super().__init__('redis://h/%d' % n)\n"

MOVED = [
    TASKIQ.format("broker = ListQueueBroker('redis://h/«0¦1»')"),
    TASKIQ.format("broker = ListQueueBroker(url=os.getenv('U', 'redis://«a¦b»'))"),
    TASKIQ.format("broker = ListQueueBroker(os.environ['U']«¦, db=2»)"),
    TASKIQ.format("broker = ListQueueBroker('redis://{}/{n}'.format(HOST, n=«1¦2»))"),
    TASKIQ.format(SETTINGS.format("", "«0¦1»")),
    TASKIQ.format(OWN + "broker = Own(«1¦2»)"),
    HUEY.format("«¦db=1»"),
    HUEY.format("url='redis://h:«6379¦6380»'"),
    "import redis\n" + HUEY.format("connection_pool=redis.ConnectionPool(host='«a¦b»')"),
    DJHUEY.format("'connection': {'host': 'h', 'db': «0¦1»}"),
    ARQ.format("«¦redis_settings = RedisSettings(database=1)»", "settings"),
    ARQ.format("redis_settings = RedisSettings.from_dsn('redis://«a¦b»')", "settings"),
    ARQ.format("redis_settings = RedisSettings('a')", "RedisSettings('«a¦b»')"),
    PROCRASTINATE.format("conninfo='postgresql://h/«a¦b»'"),
    PROCRASTINATE.format("conninfo='host=h dbname=«a¦b»'"),
    PROCRASTINATE.format("kwargs={'host': '«a¦b»'}"),
    IN_DJANGO
    + "DATABASES = {'default': {'NAME': 'a'}, 'b': {'NAME': 'b'}}\n«¦PROCRASTINATE_DATABASE_ALIAS = 'b'»",
    DJANGO + "DATABASES = {'default': {'NAME': '«a¦b»'}}",
    DJANGO
    + "import dj_database_url\nDATABASES = {'default': dj_database_url.config(default='postgres:///«a¦b»')}",
    DJANGO.replace("DatabaseBackend", "RQBackend") + "RQ_QUEUES = {'default': {'DB': «0¦1»}}",
    TEMPORAL.format("'«a¦b»:7233'"),
    CELERY + "BROKER_URL = 'redis://h/«0¦1»'",
    CELERY + "BROKER_TRANSPORT_OPTIONS = {'queue_name_prefix': '«a¦b»'}",
    DRAMATIQ + "RabbitmqBroker(host='h', virtual_host='«a¦b»')",
    DRAMATIQ + "RabbitmqBroker(parameters=[{'host': '«a¦b»'}])",
    DRAMATIQ + "RedisBroker(client=redis.Redis('«a¦b»'))",
    DRAMATIQ + "RedisBroker(**{'namespace': '«a¦b»'})",
    DRAMATIQ + "DRAMATIQ_BROKER = {'OPTIONS': {'url': 'redis://h/«0¦1»'}}",
    DRAMATIQ + "DRAMATIQ_BROKER = {'BROKER': 'dramatiq.brokers.«redis.Redis¦rabbitmq.Rabbitmq»Broker'}",
    CELERY + "CELERY_BROKER_URL = 'redis://%(host)s' % {'host': '«a¦b»'}",
    ARQ.format("if DEBUG: redis_settings = None\n else: redis_settings = RedisSettings('«a¦b»')", ""),
    DJHUEY.format("'huey_class': 'huey.SqliteHuey', 'connection': {'filename': '«a¦b»'}"),
    CELERY + "CELERY_BROKER_READ_URL = 'redis://«a¦b»'",
    PROCRASTINATE.format("conninfo=os.environ['U']«¦, kwargs={'options': '-c search_path=jobs'}»"),
    PROCRASTINATE.format("conninfo='postgresql://h/a?options=-c%20search_path%3D«a¦b»'"),
    PROCRASTINATE.format("conninfo='host=h options=-csearch_path=«a¦b»,public'"),
    "def prepare(c): c.execute('SET search_path TO «a¦b»')\n" + PROCRASTINATE.format("configure=prepare"),
    IN_DJANGO + "DATABASES = {'default': {'NAME': 'a', 'OPTIONS': {'options': '-c search_path=«a¦b»'}}}",
]
THE_SAME = [
    TASKIQ.format(
        "broker = ListQueueBroker('redis«¦s»://«¦me:secret@»h«¦:6379/0»'«¦, max_connection_pool_size=3»)"
    ),
    TASKIQ.format("broker = ListQueueBroker(«'redis://h'¦os.getenv('U', 'redis://h')»)"),
    TASKIQ.format("broker = ListQueueBroker(os.environ['«A¦B»'])"),
    TASKIQ.format("broker = ListQueueBroker('redis://h').with_result_backend(Results('redis://h/«1¦2»'))"),
    TASKIQ.format(SETTINGS.format("«a¦b»", "1")),
    HUEY.format("«host='h', db=1¦url='redis://h/1'»"),
    HUEY.format("«¦host='127.0.0.1', password='a'»"),
    DJHUEY.format("'connection': {'host': 'h', 'read_timeout': «1¦2»}"),
    ARQ.format("redis_settings = RedisSettings('a'«¦, conn_retries=9»)", "«RedisSettings('a')¦settings»"),
    PROCRASTINATE.format("«conninfo='postgresql://me@h/a'¦kwargs={'host': 'h', 'dbname': 'a'}, max_size=2»"),
    IN_DJANGO + "DATABASES = {'default': {'NAME': 'a', 'USER': '«a¦b»'}, 'b': {'NAME': '«b¦c»'}}",
    DJANGO + "DATABASES = {'default': {'NAME': 'a'«¦, 'CONN_MAX_AGE': 9»}}",
    TEMPORAL.format("«'a:7233'¦os.getenv('T', 'a:7233'), tls=True»"),
    "BROKER_URL = 'mqtt://«a¦b»'\n" + CELERY,
    DRAMATIQ + "RabbitmqBroker(«url='amqp://h/%2F'¦host='h', virtual_host='/'»)",
    CELERY + "CELERY_BROKER_URL = 'amqp://h«¦//»'",
    PROCRASTINATE.format("kwargs={'host': 'h'«¦, 'options': '-c search_path=public'»}"),
    PROCRASTINATE.format("kwargs={'options': '-c search_path=a«¦ -c statement_timeout=5»'}"),
    PROCRASTINATE.format("conninfo='«postgresql://h?¦host=h »options=-csearch_path=a'"),
]


@pytest.fixture
def errors(app):
    def release(source, side):
        tasks, _, settings = side_of(source, side).partition("# settings\n")
        return app(tasks, **({"shop/settings.py": settings} if settings else {}))

    def errors(source):
        old = release(source, OLD)
        assert old.jobs
        return release(source, NEW).errors_after(old)

    return errors


@pytest.mark.parametrize("source", MOVED, ids=range(len(MOVED)))
def test_another_address_is_unproven(errors, source):
    assert errors(source) == {"UNPROVEN"}


@pytest.mark.parametrize("source", THE_SAME, ids=range(len(THE_SAME)))
def test_another_way_to_the_same_store_passes(errors, source):
    assert not errors(source)
