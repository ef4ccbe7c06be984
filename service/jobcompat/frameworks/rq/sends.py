"""What each of RQ's calls sends. Where that is a parameter, the call is read anew for each caller."""

import ast
from collections.abc import Collection
from dataclasses import replace
from typing import cast

from jobcompat.extract.python.analysis.callers import (
    Caller,
    Callers,
    callers_of,
    calls_of_attribute,
    through_decorated,
)
from jobcompat.extract.python.analysis.names import last_word, references
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent, placed
from jobcompat.extract.python.analysis.spans import as_written
from jobcompat.extract.python.arguments import ANYTHING
from jobcompat.extract.python.by_name import is_in_wrapper
from jobcompat.extract.python.tasks import Task
from jobcompat.frameworks.rq.forms import DECORATOR, OF_FUNCTIONS
from jobcompat.frameworks.rq.labels import Sent
from jobcompat.frameworks.rq.paths import Target
from jobcompat.frameworks.rq.queues import Queue, queues_of
from jobcompat.frameworks.rq.readings import Reading, Send
from jobcompat.frameworks.rq.sites import Site, sites_in
from jobcompat.frameworks.rq.targets import Aim

_DEEPEST = 12
_MOST_READINGS = 2000  # For one line, so that layers of wrappers cannot multiply without end.


class Sends:
    """`read` are the nodes that are accounted for. `foreign` are the functions of other frameworks' tasks."""

    def __init__(self, project: Project, foreign: Collection[Function]) -> None:
        self._project, self._foreign = project, foreign
        self.found: list[Send] = []
        self.read: set[ast.AST] = set()
        self._readings = 0

    def find(self) -> None:
        for site in sites_in(self._project):
            if is_in_wrapper(site.node) or (not site.is_sure and site.call in self.read):
                continue
            self._readings = 0
            if site.call:
                self._read(Reading(site, site.call, site.call))
            else:
                self.found.append(Send(Aim(), [ANYTHING], site.node))

    def find_within(self, job: Task, queues: tuple[Queue, ...], labels: Sent) -> None:
        """The functions that `delay` gives a decorated one."""
        uses, aims = references(job.function), [Aim(Target(str(job.id), job.function))]
        for word, form in OF_FUNCTIONS[job.options[DECORATOR]].items():
            for call in calls_of_attribute(uses, word):
                sends = Reading(Site(call.func, call, form, True), call, call).within(call, aims, call)
                self.found += (
                    replace(each, queues=queues, labels=labels)
                    for each in sends
                    if each.aim.function not in self._foreign
                )

    def _read(self, reading: Reading) -> None:
        self._readings += 1
        chain, decorated = reading.chain, reading.chain[-1].decorated if reading.chain else None
        if decorated and (later := _later_calls(reading.call, decorated)) is not None:
            self._keep(reading, is_sent=False)
            for call, caller in later:
                self._read(Reading(reading.site, call, caller.node, (*chain, caller)))
        elif len(chain) < _DEEPEST and self._readings < _MOST_READINGS and (function := reading.wanted()):
            self._climb(reading, function)
        else:
            self._keep(reading)

    def _climb(self, reading: Reading, function: Function) -> None:
        self._project.footprint.called.add(function.name)
        last = reading.chain[-1] if reading.chain else None
        if last and last.decorated and _is_handed_out(function, last):
            callers = through_decorated(function, last.decorated)
            self._keep(reading, is_sent=False)
        else:
            callers = _without_rqs(callers_of(function))
            if callers.has_others or not any(caller.is_sure for caller in callers.seen):
                # A wrapper that nothing calls sends nothing, but a framework calls a decorated view.
                is_a_view = bool(function.decorator_list) and isinstance(parent(function), ast.Module)
                self._keep(reading, only_known=not (callers.has_others or is_a_view))
        for caller in callers.seen:
            is_around = function in enclosing(reading.where) and not caller.decorated
            where = caller.node if is_around else reading.where
            self._read(reading._replace(where=where, chain=(*reading.chain, caller)))

    def _keep(self, reading: Reading, is_sent: bool = True, only_known: bool = False) -> None:
        site, chain = reading.site, reading.chain
        is_sure = all(caller.is_sure for caller in chain)
        if not (is_sure or any(map(self._is_telling, reading.aims()))):
            return
        sends = [send if is_sent else replace(send, forms=[]) for send in reading.sends(self._foreign)]
        if not is_sure or not (site.is_sure or any(send.queues != (Queue(),) for send in sends)):
            sends = [send for send in sends if self._is_telling(send.aim)]
        if only_known:
            sends = [send for send in sends if send.aim.target or send.aim.pattern != "*"]
        if sends:
            self.read |= {site.node, reading.call, *(caller.node for caller in chain)}
            self.read |= {caller.node.func for caller in chain if isinstance(caller.node, ast.Call)}
            self.read |= {send.named for send in sends if send.named and send.aim.target}
        self.found += sends

    def _is_telling(self, aim: Aim) -> bool:
        """Whether a call that may be anyone's is RQ's, by what it is given."""
        if aim.function:
            return not aim.is_guess and aim.function not in self._foreign
        *packages, _ = (aim.target.id if aim.target else aim.pattern).split(".")
        names = (".".join(packages[:end]) for end in range(1, len(packages) + 1))
        return any(map(self._project.module, names))


def _is_handed_out(function: Function, decorator: Caller) -> bool:
    """Whether it is a part of that decorator, as the `delay` that it puts on each function."""
    own = decorator.frames[-1][0]
    return own in enclosing(function) or (own.name == "__init__" and parent(own) is parent(function))


def _later_calls(call: ast.Call, decorated: Function) -> list[tuple[ast.Call, Caller]] | None:
    """The calls as they are made, where a decorator gives a function a `partial` or a lambda of this."""
    made = as_written(call)
    made = parent(made) if isinstance(parent(made), ast.Lambda) else made
    if not isinstance(above := parent(made), ast.Assign) or (made is call):
        return None
    uses = references(decorated)
    later = [each for target in above.targets for each in calls_of_attribute(uses, last_word(target))]
    if isinstance(made, ast.Lambda):
        return [(call, Caller(each, ((cast(Function, made), each),))) for each in later]
    args = [each for each in call.args if not isinstance(each, ast.Starred)]
    keywords = [each for each in call.keywords if each.arg]
    whole = (
        placed(ast.Call(each.func, [*args, *each.args], [*keywords, *each.keywords]), each) for each in later
    )
    return [(each, Caller(each, ())) for each in whole]


def _without_rqs(callers: Callers) -> Callers:
    """A queue of RQ's has methods with the names that the app's wrappers have."""

    def is_rqs(caller: Caller) -> bool:
        match caller.node:
            case ast.Call(ast.Attribute(owner)):
                return any(not queue.cls for queue in queues_of(owner))
        return False

    return replace(callers, seen=[caller for caller in callers.seen if not is_rqs(caller)])
