"""Two releases of an app. A worker whose name starts with `new` has more actors, and more parameters."""

import dramatiq
import redis
from dramatiq.brokers.redis import RedisBroker
from dramatiq.middleware import AsyncIO, CurrentMessage
from dramatiq.results import Results
from dramatiq.results.backends import RedisBackend
from ledger import IS_NEW, NAME, PARK_AFTER, SETTINGS, note, note_keys, passing_a_session

from jobcompat_guard.dramatiq import protect


class Noting(dramatiq.Middleware):
    def before_delay_message(self, broker, message):
        note_keys("seen", message.args, is_marked="jobcompat_waiting" in message.options)

    def after_nack(self, broker, message):
        note_keys("failed", message.args)


class WithSession(dramatiq.Middleware):
    def before_process_message(self, broker, message):
        if message.actor_name == "served":
            message.kwargs.pop("trace", None)
            message.kwargs["session"] = object()
            audit()

    def after_process_message(self, broker, message, **_):
        message.kwargs.pop("session", None)


client = redis.Redis.from_url(SETTINGS["redis"], client_name=f"{SETTINGS['namespace']}.{NAME}")
broker = RedisBroker(client=client, namespace=SETTINGS["namespace"])
broker.broker_id = NAME
results = Results(backend=RedisBackend(client=client))
for middleware in AsyncIO(), CurrentMessage(), results, Noting(), WithSession():
    broker.add_middleware(middleware)
dramatiq.set_broker(broker)
if SETTINGS.get("is_guarded", True):
    protect(broker, park_after=PARK_AFTER)


def ran(key):
    message = CurrentMessage.get_current_message()
    note("ran", key, task=message.actor_name, id=message.message_id, retries=message.options.get("retries"))
    return key


def actor(name):
    return dramatiq.actor(actor_name=name, max_retries=0, store_results=True)


if IS_NEW:

    def grown(key, colour=None):
        return ran(key)

    def grown_with_session(key, session, colour=None):
        return ran(key)

    def grown_method(self, key, colour=None):
        return ran(key)

    async def grown_async(key, colour=None):
        return ran(key)

    @actor("added")
    def added(key):
        return ran(key)

else:

    def grown(key):
        return ran(key)

    def grown_with_session(key, session):
        return ran(key)

    def grown_method(self, key):
        return ran(key)

    async def grown_async(key):
        return ran(key)


actor("grown")(grown)
actor("async")(grown_async)
actor("served")(grown_with_session)
actor("decorated")(passing_a_session(grown_with_session))


class Generic(dramatiq.GenericActor):
    class Meta:
        actor_name, max_retries, store_results = "generic", 0, True

    perform = grown_method


@actor("audit")
def audit():
    pass


@actor("same")
def same(key):
    return ran(key)


@actor("faulty")
def faulty(key, how):
    ran(key)
    {"own": lambda: len(1), "inline": lambda: same(), "recursive": lambda: faulty()}[how]()


@actor("faulty_async")
async def faulty_async(key):
    ran(key)
    await faulty_async.fn.__wrapped__.__wrapped__()


@actor("callback")
def callback(message, outcome):
    note_keys("callback", message["args"], outcome=outcome)
