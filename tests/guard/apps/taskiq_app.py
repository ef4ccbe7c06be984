import asyncio
from typing import Literal

import shop
from ledger import IS_NEW, PARK_AFTER, SETTINGS, note
from pydantic import BaseModel
from taskiq import SimpleRetryMiddleware, TaskiqDepends, TaskiqMiddleware, compat

from jobcompat_guard.taskiq import protect

# The taskiq-redis that can be installed beside arq wants these, which Taskiq has dropped, for results.
for name in "model_dump", "model_validate":
    vars(compat).setdefault(name, None)
import taskiq_redis  # noqa: E402


class Noting(TaskiqMiddleware):
    def on_error(self, message, result, exception):
        note("failed", message.args[0])

    def post_execute(self, message, result):
        if not result.is_err:
            left = message.labels.get("max_retries", 0) - message.labels.get("_retries", 0)
            note("done", message.args[0], id=message.task_id, retries=left)


if SETTINGS.get("is_stream"):
    broker = taskiq_redis.RedisStreamBroker(SETTINGS["redis"], xread_block=100)
else:
    broker = taskiq_redis.ListQueueBroker(SETTINGS["redis"])
if SETTINGS["is_guarded"]:
    protect(broker, park_after=PARK_AFTER)
broker.add_middlewares(Noting(), SimpleRetryMiddleware())

TASKS = {function.__name__: broker.task(f"shop.{function.__name__}")(function) for function in shop.FUNCTIONS}
awaited = broker.task("shop.awaited")(shop.awaited)


def session():
    try:
        yield note("opened", "key:depending")
    finally:
        note("closed", "key:depending")


class Cup(BaseModel):
    size: Literal["s", "l"] if IS_NEW else Literal["s"]


@broker.task("shop.poured")
async def poured(key, cup: Cup):
    shop.ran(key, f"poured a {type(cup).__name__}")


async def depending(key, session=TaskiqDepends(session)):  # noqa: B008
    shop.ran(key, "depending")


async def depending_and_grown(key, colour=None, session=TaskiqDepends(session)):  # noqa: B008
    shop.ran(key, "depending")


depending = broker.task("shop.depending")(depending_and_grown if IS_NEW else depending)

if __name__ == "__main__":
    run = asyncio.new_event_loop().run_until_complete
    run(broker.startup())

    def send(key, steps, retries=0):
        ((name, kwargs),) = steps
        kicker = TASKS[name].kicker().with_task_id(key[4:])
        run(kicker.with_labels(retry_on_error=bool(retries), max_retries=retries).kiq(key, **kwargs))

    others = {
        "longer": lambda key: run(TASKS["longer"].kiq(key, 1)),
        "shorter": lambda key: run(TASKS["shorter"].kiq(key)),
        "awaited": lambda key: run(awaited.kiq(key, colour=1)),
        "depending": lambda key: run(depending.kiq(key, colour=1)),
        "twins": lambda key: [send(key, [("added", {})]) for _ in range(2)],
        "refused-model": lambda key: run(poured.kiq(key, Cup(size="l"))),
    }
    shop.produce(send, others)
