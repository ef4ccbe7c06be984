"""The jobs that ride inside a Celery message: the rest of a chain, a chord's body, callbacks."""

from collections.abc import Iterator
from typing import Final, TypeAlias

from msgspec import convert

from jobcompat.scan.job import PENDING, Queued, call
from jobcompat.values import Json

# What may be put before a signature's own arguments: one list, or several where the worker's code decides.
Given: TypeAlias = tuple[list[Json], ...]

_RESULT: Final[Given] = ([PENDING],)
# An errback gets the request, the exception and the traceback; or, if it takes only one, the task's id.
_FAILURE: Final[Given] = ([PENDING] * 3, [PENDING])
_LINKS: Final = {
    "chain": _RESULT,
    "chord": _RESULT,
    "callbacks": _RESULT,
    "link": _RESULT,
    "errbacks": _FAILURE,
    "link_error": _FAILURE,
}
_MAPS: Final = ("celery.map", "celery.starmap", "celery.chunks")
# Celery's own tasks, which every worker has.
_OWN: Final = ("accumulate", "backend_cleanup", "chord_unlock", "chord", "group", "ping")
BUILTINS: Final = (*_MAPS, *(f"celery.{name}" for name in _OWN))


def linked(carrier: Queued, options: Json) -> Iterator[Queued]:
    """What follows a task, by its message's third part or by its signature's options."""
    for key, given in _LINKS.items():
        if found := options.get(key):
            for signature in _listed(found):
                yield from _steps(carrier, signature, given)


def passed(carrier: Queued, name: str, payload: Json) -> Iterator[Queued]:
    """The signatures among a task's arguments, which it will call with a result or without."""
    if name not in _MAPS:
        yield from _within(carrier, payload)
        return
    task = convert(payload["kwargs"]["task"]["task"], str)
    for item in payload["kwargs"]["it"]:
        yield carrier.step(name=task, forms=(call([item] if name == "celery.map" else item, {}),))


def _within(carrier: Queued, value: Json) -> Iterator[Queued]:
    if type(value) is dict and value.keys() >= {"task", "subtask_type"}:
        yield from _steps(carrier, value, (*_RESULT, []))
    elif type(value) in (dict, list):
        for item in value.values() if type(value) is dict else value:
            yield from _within(carrier, item)


def _steps(carrier: Queued, signature: Json, given: Given) -> Iterator[Queued]:
    name, kwargs, options = signature["task"], signature.get("kwargs") or {}, signature.get("options") or {}
    own = call(signature.get("args") or [], kwargs)
    args = (own["args"],) if signature.get("immutable") else tuple(front + own["args"] for front in given)
    match signature.get("subtask_type"):
        case "chain":
            for index, task in enumerate(kwargs["tasks"]):
                yield from _steps(carrier, task, _RESULT if index else args)
        case "group":
            for task in _listed(kwargs["tasks"]):
                yield from _steps(carrier, task, given)
        case "chord":
            for task in _listed(kwargs["header"]):
                yield from _steps(carrier, task, args)
            if kwargs.get("body"):
                yield from _steps(carrier, kwargs["body"], _RESULT)
        case _:
            if name not in BUILTINS:
                forms = tuple(call(each, kwargs) for each in args)
                yield carrier.step(name=convert(name, str), step_id=options.get("task_id"), forms=forms)
            yield from passed(carrier, name, own)
    yield from linked(carrier, options)


def _listed(signatures: Json) -> list[Json]:
    return signatures if type(signatures) is list else [signatures]
