import asyncio

import shop
from ledger import PARK_AFTER, SETTINGS, note
from taskiq import SimpleRetryMiddleware, TaskiqMiddleware, compat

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
            left = message.labels["max_retries"] - message.labels.get("_retries", 0)
            note("done", message.args[0], id=message.task_id, retries=left)


if SETTINGS.get("is_stream"):
    broker = taskiq_redis.RedisStreamBroker(SETTINGS["redis"], xread_block=100)
else:
    broker = taskiq_redis.ListQueueBroker(SETTINGS["redis"])
if SETTINGS["is_guarded"]:
    protect(broker, park_after=PARK_AFTER)
broker.add_middlewares(Noting(), SimpleRetryMiddleware())

TASKS = {function.__name__: broker.task(f"shop.{function.__name__}")(function) for function in shop.FUNCTIONS}

if __name__ == "__main__":
    run = asyncio.new_event_loop().run_until_complete
    run(broker.startup())

    def send(key, steps, retries=0):
        ((name, kwargs),) = steps
        kicker = TASKS[name].kicker().with_task_id(key[4:])
        run(kicker.with_labels(retry_on_error=bool(retries), max_retries=retries).kiq(key, **kwargs))

    shop.produce(send)
