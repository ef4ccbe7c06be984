import asyncio
from functools import wraps

import arq
import shop
from arq.connections import RedisSettings
from arq.jobs import Job
from ledger import PARK_AFTER, SETTINGS, note

from jobcompat_guard.arq import protect

if SETTINGS["is_guarded"]:
    protect(arq.Worker, park_after=PARK_AFTER)


def with_a_context(function):
    @wraps(function)
    async def wrapper(ctx, *args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


async def started(ctx):
    note("opened", f"key:{ctx['job_id']}")


async def ended(ctx):
    key = f"key:{ctx['job_id']}"
    note("closed", key)
    if result := await Job(ctx["job_id"], ctx["redis"]).result_info():
        # As the others count them: those that are left, of two.
        note("done" if result.success else "failed", key, id=result.job_id, retries=3 - result.job_try)


class Settings:
    functions = [with_a_context(function) for function in shop.FUNCTIONS]  # noqa: RUF012
    redis_settings = RedisSettings.from_dsn(SETTINGS["redis"])
    on_job_start, after_job_end = started, ended
    poll_delay, max_tries = 0.05, 3
    job_completion_wait = 60  # Else SIGTERM cuts a job short.


if __name__ == "__main__":
    run = asyncio.new_event_loop().run_until_complete
    pool = run(arq.create_pool(Settings.redis_settings))

    def send(key, steps, retries=0, **options):
        ((name, kwargs),) = steps
        run(pool.enqueue_job(name, key, **kwargs, **options, _job_id=key[4:]))

    others = {
        "longer": lambda key: run(pool.enqueue_job("longer", key, 1)),
        "shorter": lambda key: run(pool.enqueue_job("shorter", key)),
        "delayed": lambda key: run(pool.enqueue_job("added", key, _defer_by=0.5)),
        "expiring": lambda key: send(key, [("added", {})], _expires=600),
        "lasting": lambda key: send(key, [("added", {})]),
    }
    shop.produce(send, others)
