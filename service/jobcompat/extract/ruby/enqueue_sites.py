"""The lines that send jobs. What a wrapper does not show is looked for among its callers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import TypeAlias

from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.invocation import callee, invocations
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.program import code_of
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import (
    Class,
    Frame,
    Given,
    Hash,
    Literal,
    Result,
    Value,
    Values,
    without_nil,
)
from jobcompat.extract.ruby.callers import Step, calls_named, frames_after, steps_into
from jobcompat.extract.ruby.jobs import Sending, Site

Sendings: TypeAlias = Callable[[Result], Iterator[Sending]]
_DEEPEST = 5
_MOST_WAYS = 2000
# The less is missing, the less far it is looked for.
_CLEAR, _NO_VALUE, _NO_COUNT, _NO_TARGET = 0, 2, _DEEPEST - 1, _DEEPEST


class SiteFinder:
    """`entries` are the methods that workers run, whose callers are the jobs themselves."""

    def __init__(self, evaluator: Evaluator, entries: set[Method]) -> None:
        self._evaluator, self._program, self._entries = evaluator, evaluator.program, entries
        self._steps_into = cache(lambda method: list(steps_into(evaluator, method)))
        self._ways = 0

    def sites(self, verb: str, sendings: Sendings) -> Iterator[Site]:
        for call in calls_named(self._program, verb):
            self._ways = 0
            yield from self._follow(call, (), partial(self._sendings, verb, sendings))

    def _sendings(self, verb: str, sendings: Sendings, call: Node, frame: Frame) -> Iterator[Sending]:
        for invoked in invocations(self._evaluator, call, frame, verb):
            for receiver in self._by_its_name(invoked.receiver) if invoked.name == verb else ():
                each = replace(invoked, receiver=receiver)
                if (method := callee(each)) is None or method in self._entries:
                    yield from sendings(each)

    def _by_its_name(self, value: Value) -> Values:
        """What `anything.job_class` gives, if all the app's methods of that name give classes."""
        if not isinstance(value, Result) or isinstance(value.receiver, Class):
            return [value]
        found: Values = []
        for method in self._program.methods.get(value.name, ()):
            found += self._evaluator.last_of(method.node.statements, self._evaluator.frame_at(method.node))
            self._program.note(method)
        found = without_nil(found)
        return found if found and all(isinstance(each, Class) for each in found) else [value]

    def _follow(
        self, call: Node, way: tuple[Step, ...], sendings: Callable[[Node, Frame], Iterator[Sending]]
    ) -> list[Site]:
        evaluator, calls = self._evaluator, (*(step.call for step in way), call)
        frames = [start := evaluator.frame_at(calls[0])]
        self._ways += 1
        evaluator.asked.clear()
        evaluator.followed.clear()
        for step in way:
            frames = [inner for frame in frames for inner in frames_after(evaluator, step, frame)]
        found = [sending for frame in frames for sending in sendings(call, frame)]
        place, constants = (
            (self._program.location(calls[0]), code_of(calls[0])),
            frozenset(evaluator.followed),
        )
        sites = [Site(each, *place, calls, constants=constants) for each in found]
        method, lack = start.method, max(map(_lack, found), default=_CLEAR)
        is_open = evaluator.asked and lack > len(way) and self._ways < _MOST_WAYS
        if not method or not is_open or method in self._entries or method in (step.method for step in way):
            return sites
        further = [(step, self._follow(call, (step, *way), sendings)) for step in self._steps_into(method)]
        better = [
            site
            for step, found_there in further
            for site in found_there
            if not step.is_guessed or _lack(site.sending) < lack == _NO_TARGET
        ]
        if method.is_singleton and not further and all(isinstance(each, Class) for each in start.selves):
            # What a base class offers, and nothing calls, sends none of its heirs.
            return [site for site in sites if not _is_an_heir(site.sending.target)]
        if all(_lack(site.sending) >= lack for site in better):
            return sites
        self._program.footprint.called.add(method.name.rstrip("?!"))
        has_others = lack < _NO_TARGET and any(step.is_guessed and there for step, there in further)
        return [*better, *sites] if has_others else better


def _lack(sending: Sending) -> int:
    target, passed = sending.target, sending.passed
    if "*" in sending.method or _is_an_heir(target) or not isinstance(target, Literal | Class):
        return _NO_TARGET
    if passed.positional.rest or (passed.keywords and passed.keywords.others):
        return _NO_COUNT
    given = [*passed.gathered.members, *sending.options.get("queue"), *filter(None, [sending.context])]
    return _NO_VALUE if any(map(_is_given, given)) else _CLEAR


def _is_an_heir(target: Value) -> bool:
    return isinstance(target, Class) and not target.is_named


def _is_given(value: Value) -> bool:
    if isinstance(value, Hash):
        within = (each for entry in value.entries.values() for each in entry.values)
        return any(map(_is_given, filter(None, (value.others, *within))))
    if isinstance(value, Result) and value.name.endswith(("_keys", "_access", "_json", "to_s", "to_h")):
        return _is_given(value.receiver)
    return isinstance(value, Given)
