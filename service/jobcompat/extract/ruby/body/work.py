"""Which code does a job's work, and which only prepares it or tells of it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.invocation import invocations
from jobcompat.extract.ruby.analysis.syntax import (
    CONSTANTS,
    HANDLERS,
    SEQUENCES,
    SYMBOLS,
    Node,
    is_logged,
    is_logging,
    is_on_self,
    raises,
)
from jobcompat.extract.ruby.analysis.values import Frame
from jobcompat.extract.ruby.analysis.variables import ASSIGNMENTS, occurrences
from jobcompat.extract.ruby.analysis.ways import CHOICES, arms_of
from jobcompat.extract.ruby.body.callees import callees_of
from jobcompat.extract.ruby.body.conditions import STARTS

_WRITING = re.compile(r"(?:create|update|save|destroy|insert|upsert|deliver|perform)(?:_\w+)?!?")
_PREPARING = re.compile(r"(?:authorize|validate|ensure|assert)\w*!?|\w+_keys!|\w*merge!")
_READING = re.compile(r"find|query|fetch|load|search|pars|first|last|take|_keys|merge", re.IGNORECASE)
_REPORTING = re.compile(r"log_\w+|log|errors?|failure|success")
_MONITORS = re.compile(r"Sentry|Raven|Bugsnag|Honeybadger|Rollbar|Airbrake|Stats[Dd]|statsd|ErrorTracking")
_INERT = ("nil", "true", "false", "integer", "string", "self", "instance_variable", *SYMBOLS)
_MOST_METHODS = 200


class Work:
    """`entries` are the methods and blocks that are the whole job, each with its frame."""

    def __init__(self, evaluator: Evaluator, entries: dict[Node, Frame]) -> None:
        self._evaluator, self._entries = evaluator, entries

    def is_all_in(self, definition: Node) -> bool:
        """Whether the job is lost if this method or block does nothing."""
        return definition in self._entries or definition in self._callees

    @cached_property
    def _callees(self) -> set[Node]:
        """The methods to which an entry leaves all that it does, directly or not."""
        found = list(self._entries.items())
        seen = set()
        for definition, frame in found:
            calls = _sole_calls(definition["body"]) if len(found) < _MOST_METHODS else ()
            for invoked in (each for call in calls for each in invocations(self._evaluator, call, frame)):
                callees = callees_of(invoked, self._evaluator.program)
                for method in (each for each in callees if each.node not in seen):
                    self._evaluator.program.note(method)
                    seen.add(method.node)
                    found.append((method.node, Frame([callees[method]], method)))
        return seen


def _sole_calls(code: Node | None) -> Iterator[Node]:
    """Those that are all the work on some way through it."""
    if code is None:
        return
    if code.kind in SEQUENCES:
        steps = [each for each in steps_of(code) if not is_quiet(each)]
        yield from _sole_calls(steps[-1]) if steps and all(map(is_idle, steps[:-1])) else ()
    elif code.kind in CHOICES:
        yield from (call for arm in arms_of(code) for call in _sole_calls(arm))
    elif code.kind in ASSIGNMENTS or code.operator in ("&&", "and"):
        yield from _sole_calls(code.parts[-1])
    elif code.name:
        yield code
        yield from _sole_calls(block["body"]) if (block := code["block"]) else ()


def steps_of(sequence: Node) -> list[Node]:
    return [each for each in sequence.parts if each.kind not in HANDLERS]


def is_idle(code: Node | None) -> bool:
    """Whether it at most prepares the work. An assignment is taken to, unless it is seen to write."""
    if code and code.kind in ASSIGNMENTS:
        return not any(each.kind == "call" and _WRITING.fullmatch(each.name) for each in code.walk())
    if code and _PREPARING.fullmatch(code.name) and (is_on_self(code) or code.name.endswith("!")):
        return True
    inner = _branches(code)
    return is_quiet(code) if inner is None else all(map(is_idle, inner))


def works_ahead(code: Node, before: list[Node], after: list[Node]) -> bool:
    """Whether an assignment before the code runs a service, and not just for that code to use the result."""
    users = [code]
    assignments = [each for step in before for each in step.walk() if each.kind in ASSIGNMENTS]
    for step in reversed(assignments):
        names = step.parts[0].names
        # An instance variable may be for any method that the code calls.
        is_used = any(name.startswith("@") or name in each.names for name in names for each in users)
        uses_after = (use for each in after for name in names for use in each.names.get(name, ()))
        if is_used and all(map(is_logged, uses_after)):
            users.append(step)
        elif _may_work(step):
            return True
    return False


def _may_work(code: Node) -> bool:
    """Whether it runs a service, or a method with `!`, that does not go by a finder's name."""
    calls = (each for each in code.walk() if each.kind == "call")
    named = (each for each in calls if each.name in STARTS or each.name.endswith("!"))
    return any(not _READING.search(f"{each.parts[0].text.partition('(')[0]} {each.name}") for each in named)


def is_quiet(code: Node | None) -> bool:
    """Whether it at most reports, or gives up."""
    if code is None or code.kind in _INERT or is_logging(code) or (code.name and raises(code)):
        return True
    if (inner := _branches(code)) is not None:
        return all(map(is_quiet, inner))
    if code.kind in ("return", "next", "array", "hash"):
        return all(map(is_quiet, code.arguments if code.kind in ("return", "next") else code.parts))
    if code.kind == "identifier" and occurrences(code):
        return True
    if code.receiver and _MONITORS.search(code.receiver.text):
        return True
    return bool(_REPORTING.fullmatch(code.name)) and (is_on_self(code) or code.parts[0].kind in CONSTANTS)


def _branches(code: Node | None) -> Iterable[Node | None] | None:
    if code and code.kind in SEQUENCES:
        return steps_of(code)
    return arms_of(code) if code and code.kind in CHOICES else None
