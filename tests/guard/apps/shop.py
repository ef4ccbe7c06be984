"""Two releases of the functions of RQ, Huey, arq and Taskiq. A `new` one has more, and more parameters."""

import json
import sys

from ledger import IS_NEW, note, passing_a_session


def ran(key, task):
    note("ran", key, task=task)
    return key


def same(key):
    return ran(key, "same")


def carrier(key, parcel):
    return ran(key, "carrier")


def faulty(key, how):
    ran(key, "faulty")
    {"own": lambda: len(1), "inline": lambda: same(), "recursive": lambda: faulty()}[how]()


if IS_NEW:

    class Parcel(dict):
        pass

    class Van:
        def deliver(self, key):
            return ran(key, "deliver")

    def longer(key, size=None):
        return ran(key, "longer")

    def shorter(key, size=None):
        return ran(key, "shorter")

    async def awaited(key, colour=None):
        return ran(key, "awaited")

    def gathered(key, results):
        return ran(key, "gathered")

    def added(key):
        return ran(key, "added")

    def grown(key, colour=None):
        return ran(key, "grown")

    @passing_a_session
    def decorated(key, session, colour=None):
        return ran(key, "decorated")

else:

    def longer(key):
        return ran(key, "longer")

    def shorter(key, size):
        return ran(key, "shorter")

    async def awaited(key):
        return ran(key, "awaited")

    def grown(key):
        return ran(key, "grown")

    @passing_a_session
    def decorated(key, session):
        return ran(key, "decorated")


FUNCTIONS = [same, carrier, faulty, grown, longer, shorter, decorated, *([added, gathered] if IS_NEW else [])]


def produce(send, others):
    """For each line, sends steps that each get the key, with the options of the first. Or one of `others`."""
    for line in sys.stdin:
        key, steps, options = json.loads(line)
        for _, kwargs in steps:
            if "parcel" in kwargs:
                kwargs["parcel"] = Parcel(content=kwargs["parcel"])
        if steps:
            send(key, steps, **options)
        else:
            others[key[4:]](key)
        print("sent", flush=True)
