"""Contracts, messages and waiting, for the tests of queues."""

import socket
import time
from contextlib import suppress

from dramatiq import Message

PASSWORD = "s3cret-word"
INT, TEXT = {"type": "integer"}, {"type": "string"}


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def eventually(condition, *errors):
    """Wait for another process. The limit only keeps a failure from hanging."""
    for _ in range(3000):
        with suppress(*errors):
            if result := condition():
                return result
        time.sleep(0.02)
    raise AssertionError("it never happened")


def task(name, *required, calls=(), queue=None, **optional):
    """A function of integers, or of `(name, type)`. `optional` are more integers, with their defaults."""
    typed = [each if isinstance(each, tuple) else (each, INT) for each in required]
    parameters = [{"name": name, "type": kind} for name, kind in typed]
    parameters += [{"name": name, "type": INT, "default": default} for name, default in optional.items()]
    schema = {"parameters": parameters, "calls": [*calls]}
    return {"name": name, "input": {"format": "call", "schema": schema}} | ({"queue": queue} if queue else {})


def data(name, **fields):
    schema = {"type": "object", "required": [*fields], "properties": fields}
    return {"name": name, "input": {"schema": schema}}


def message(actor, *args, queue="default", options=None, **kwargs):
    return Message(queue_name=queue, actor_name=actor, args=args, kwargs=kwargs, options=options or {})


def places(found):
    return {name: job["places"] for name, job in found["counts"]["jobs"].items()}


def versions(found, name):
    job = found["counts"]["jobs"][name]
    counts = {label.removesuffix(".json"): each["count"] for label, each in job["versions"].items()}
    return counts | ({"unknown": job["unknown"]["count"]} if job["unknown"]["count"] else {})


def troubles(found):
    return {(each["kind"], each["job"]): each["count"] for each in found["troubles"]}
