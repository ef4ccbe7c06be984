"""The entries for `wrappers` that the source shows."""

import ast
from collections.abc import Iterator

from jobcompat.adoption.setup.entries import Entry
from jobcompat.adoption.setup.names import public_name
from jobcompat.adoption.setup.relays import Relay, Relays
from jobcompat.extract.config import Slot, Wrapper
from jobcompat.extract.python.analysis.calls import (
    argument,
    call_around,
    calls_of,
    passed,
    plain_function,
    positional,
)
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.names import last_word, reads, references, resolved, values
from jobcompat.extract.python.analysis.project import Function, enclosing, location, parent
from jobcompat.extract.python.reader import Reading


def wrappers_in(reading: Reading) -> Iterator[Entry]:
    """Only where something is unresolved without them: what is followed through the source needs none."""
    survey = _Survey(reading)
    for function in survey.wrappers():
        if survey.is_in_doubt(function) and (entry := survey.entry(function)):
            yield entry


class _Survey:
    def __init__(self, reading: Reading) -> None:
        self._project, self._relays = reading.project, Relays(reading)
        found = [task for task in reading.tasks if task.worker != "none"]
        self._ids = {task.id for task in found}
        self._handles = {handle for task in found for handle in task.handles}
        self._doubts = {remark.location for remark in reading.remarks if remark.jobs}
        self._has_unknown_sender = any(remark.is_by_unknown_id for remark in reading.remarks)

    def wrappers(self) -> list[Function]:
        """The relays that some call gives a task or its id, and those that they go through."""
        found: dict[Function, None] = {}
        for function in (each for module in self._project.modules for each in module.functions):
            relay = self._relays.of(function)
            if not relay or (relay.is_stored and not self._has_unknown_sender):
                continue
            jobs = (passed(function, call).get(relay.job) for call in self._calls(function))
            if any(map(self._is_a_job, filter(None, jobs))):
                found |= dict.fromkeys([function, *sorted(relay.through, key=location)])
        return list(found)

    def is_in_doubt(self, function: Function) -> bool:
        if (relay := self._relays.of(function)) and relay.is_stored:
            return True
        nodes = (node for each in (function, *self._calls(function)) for node in ast.walk(each))
        return any(location(node) in self._doubts for node in nodes if isinstance(node, ast.expr))

    def entry(self, function: Function) -> Entry | None:
        relay, is_method = self._relays.of(function), isinstance(parent(function), ast.ClassDef)
        name = f"*.{function.name}" if is_method else public_name(function)
        if not (relay and name) or self._is_stated(function, name):
            return None
        if relay.kwargs and not all(map(self._is_for_the_worker, relay.kwargs.added)):
            return None
        wrapper = _wrapper(function, relay, is_method)
        if not wrapper or (is_method and self._has_namesakes(function, wrapper)):
            return None
        return Entry(name, wrapper, location(function))

    def _calls(self, function: Function) -> list[ast.Call]:
        """With an argument for `self`."""
        is_method = isinstance(parent(function), ast.ClassDef)
        uses = reads(self._project, function.name) if is_method else references(function)
        targets = (self._relays.target(call) for use in uses for call in calls_of(use))
        return [target[1] for target in targets if target and target[0] is function]

    def _is_a_job(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Attribute) and node.attr in self._project.vocabulary.id_attributes:
            return self._is_a_job(node.value)
        ids = (id for id in map(configured, values(node)) if isinstance(id, str))
        return not (self._handles.isdisjoint(values(node)) and self._ids.isdisjoint(ids))

    def _is_stated(self, function: Function, name: str) -> bool:
        stated = self._project.settings.wrappers
        return name in stated or any(function in resolved(self._project, each) for each in stated)

    def _is_for_the_worker(self, key: str) -> bool:
        """Whether a base class takes the keyword out again. Any other would be a part of each call."""
        for text in self._project.mentions(key):
            call, around = call_around(text), next(enclosing(text), None)
            if call and last_word(call.func) == "pop" and around and around.name == "__call__":
                return True
        return False

    def _has_namesakes(self, method: Function, wrapper: Wrapper) -> bool:
        """The setting is for that method of any object, so no call of another may be in sight."""
        named = self._project.definitions(method.name)
        if any(each is not method and isinstance(parent(each), ast.ClassDef) for each in named):
            return True
        for use in reads(self._project, method.name):
            if not isinstance(use, ast.Attribute) or plain_function(use):
                continue
            for call in (each for each in calls_of(use) if not callee(each)):
                target, job = self._relays.target(call), argument(call, wrapper.job)
                text = configured(job) if job else None
                if not (target and job) or (isinstance(text, str) and text not in self._ids):
                    return True
        return False


def _wrapper(function: Function, relay: Relay, is_method: bool) -> Wrapper | None:
    """None where the settings have no words for what it does."""
    spec = function.args
    is_bound = is_method and "staticmethod" not in map(last_word, function.decorator_list)
    places = positional(function)[1 if is_bound else 0 :]
    args, kwargs = (each.parameter if each else None for each in (relay.args, relay.kwargs))
    if relay.args and (relay.args.added or relay.args.taken):
        return None

    def slot(parameter: ast.arg) -> Slot:
        return places.index(parameter) if parameter in places else parameter.arg

    if {args, kwargs} - {None} and {args, kwargs}.isdisjoint({spec.vararg, spec.kwarg} - {None}):
        # A method's arguments are found by position or by keyword, and not by both.
        if (relay.kwargs and relay.kwargs.taken) or is_method:
            return None
        return Wrapper(slot(relay.job), slot(args) if args else None, slot(kwargs) if kwargs else None)
    if not (args or kwargs) or (args, kwargs) != (spec.vararg, spec.kwarg):
        return None
    options = set(relay.kwargs.taken if relay.kwargs else ())
    own = {each.arg for each in (*places, *spec.kwonlyargs)}
    if is_method:
        # The parameters of a plain function are read from it, and those of a method are not.
        if places[-1:] != [relay.job]:
            return None
        return Wrapper(slot(relay.job), options=tuple(sorted((options | own) - {relay.job.arg})))
    return Wrapper(slot(relay.job), options=tuple(sorted(options | {each.arg for each in spec.kwonlyargs})))
