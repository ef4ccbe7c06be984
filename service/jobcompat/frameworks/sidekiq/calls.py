"""The ways to send a Sidekiq job."""

from collections.abc import Iterator
from typing import Final

from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.values import (
    Class,
    Hash,
    Instance,
    Opaque,
    Passed,
    Result,
    Value,
    Values,
    as_array,
    members,
)
from jobcompat.extract.ruby.framework import without_options
from jobcompat.extract.ruby.jobs import Sending

# How many arguments come before those of the job.
_SPREAD = {"perform_async": 0, "perform_in": 1, "perform_at": 1, "perform_inline": 0, "perform_sync": 0}
# Where the client's methods take the class.
_OF_THE_CLIENT = {"enqueue": 0, "enqueue_to": 1, "enqueue_in": 1, "enqueue_to_in": 2}
VERBS: Final = (
    *_SPREAD,
    *_OF_THE_CLIENT,
    "perform_bulk",
    "push_bulk",
    "push",
    "client_push",
    "perform",
)


def sendings(evaluator: Evaluator, invoked: Result) -> Iterator[Sending]:
    name, receiver = invoked.name, invoked.receiver
    if _is_the_client(receiver) or name == "client_push":
        for passed in evaluator.passed_to(invoked):
            yield from _of_the_client(name, passed)
        return
    if name == "perform" and isinstance(receiver, Instance) and receiver.made_by:
        yield Sending(Class(receiver.namespace), Passed(), how="inline")
    target, options = without_options(evaluator, receiver)
    for passed in evaluator.passed_to(invoked) if name in (*_SPREAD, "perform_bulk", "push_bulk") else ():
        if name in ("perform_inline", "perform_sync"):
            yield Sending(target, passed, how="inline")
        elif name in _SPREAD:
            yield Sending(target, passed.after(_SPREAD[name]), options)
        elif block := invoked.call["block"]:
            # sidekiq-bulk's, whose block gives the arguments of each job.
            yield from _each(target, evaluator.last_of(block.statements, invoked.frame), options)
        else:
            yield from _each(target, members(passed.at(0)), options)


def _is_the_client(value: Value) -> bool:
    value = value.receiver if isinstance(value, Result) and value.name == "new" else value
    return isinstance(value, Class | Instance) and value.namespace.name == "Sidekiq::Client"


def _of_the_client(name: str, passed: Passed) -> Iterator[Sending]:
    if name in _OF_THE_CLIENT:
        options = Hash().with_entry("queue", passed.at(0)) if name.startswith("enqueue_to") else Hash()
        place = _OF_THE_CLIENT[name]
        yield from (Sending(target, passed.after(place + 1), options) for target in passed.at(place))
    for item in passed.at(0) if "push" in name else ():
        item = Hash().merged(item)
        lists = item.get("args") or [Opaque()]
        for target in item.get("class") or [Opaque()]:
            yield from _each(target, members(lists) if name == "push_bulk" else lists, item)


def _each(target: Value, lists: Values, options: Hash) -> Iterator[Sending]:
    return (Sending(target, Passed(as_array(each)), options) for each in lists)
