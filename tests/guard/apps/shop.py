"""Two releases of the functions that RQ, Huey and Taskiq run. A `new` one has more, and more parameters."""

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

    def added(key):
        return ran(key, "added")

    def grown(key, colour=None):
        return ran(key, "grown")

    @passing_a_session
    def decorated(key, session, colour=None):
        return ran(key, "decorated")

else:

    def grown(key):
        return ran(key, "grown")

    @passing_a_session
    def decorated(key, session):
        return ran(key, "decorated")


FUNCTIONS = [same, carrier, faulty, grown, decorated, *([added] if IS_NEW else [])]


def produce(send):
    """For each line, sends a flow: steps that each get the key, with the options of the first."""
    for line in sys.stdin:
        key, steps, options = json.loads(line)
        for _, kwargs in steps:
            if "parcel" in kwargs:
                kwargs["parcel"] = Parcel(content=kwargs["parcel"])
        send(key, steps, **options)
        print("sent", flush=True)
