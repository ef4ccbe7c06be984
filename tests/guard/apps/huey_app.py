from contextlib import nullcontext

import huey as package
import shop
from huey import PriorityRedisHuey, SqliteHuey, signals
from huey.serializer import SignedSerializer
from ledger import FOLDER, PARK_AFTER, SETTINGS, note

from jobcompat_guard.huey import protect

huey = {
    "redis": lambda: PriorityRedisHuey(url=SETTINGS["redis"], read_timeout=0.2),
    "sqlite": lambda: SqliteHuey(
        filename=str(FOLDER / "huey.db"), serializer=SignedSerializer("secret", compression=True)
    ),
}[SETTINGS.get("storage", "redis")]()
if SETTINGS["is_guarded"]:
    protect(huey, park_after=PARK_AFTER)

TASKS = {function.__name__: huey.task()(function) for function in shop.FUNCTIONS}
within = huey.context_task(nullcontext(), name="within")(shop.grown)


@huey.signal(signals.SIGNAL_COMPLETE)
def succeeded(signal, task):
    note("done", task.args[0], id=task.id, retries=task.retries, priority=task.priority)


@huey.signal(signals.SIGNAL_ERROR)
def failed(signal, task, error):
    note("failed", task.args[0])


def send(key, steps, **options):
    (name, kwargs), *later = steps
    first = TASKS[name].s(key, **kwargs, **options)
    first.id = key[4:]
    for name, kwargs in later:
        first.then(TASKS[name], **kwargs)
    huey.enqueue(first)


if __name__ == "__main__":
    same, grown = TASKS["same"], TASKS["grown"]
    others = {
        "longer": lambda key: TASKS["longer"](key, 1),
        "shorter": TASKS["shorter"],
        "within": lambda key: within(key, colour=1),
        "delayed": lambda key: TASKS["added"].schedule((key,), delay=0.5),
        "added-step": lambda key: huey.enqueue(same.s(key).then(TASKS["added"])),
        "grown-step": lambda key: huey.enqueue(same.s(key).then(grown, colour=1)),
        "added-handler": lambda key: huey.enqueue(same.s(key).error(TASKS["added"])),
        "chord": lambda key: huey.enqueue(package.chord([grown.s(key, colour=1)], TASKS["gathered"].s(key))),
    }
    shop.produce(send, others)
