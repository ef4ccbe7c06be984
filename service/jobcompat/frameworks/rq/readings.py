"""One of RQ's calls, as it is made for one chain of callers."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from jobcompat.extract.config import Slot
from jobcompat.extract.model import Arguments
from jobcompat.extract.python.added_keywords import added_to
from jobcompat.extract.python.analysis.callers import Caller, each_run, spelled_out
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.names import Value, last_word, values
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.analysis.reaching import is_property, reaching
from jobcompat.extract.python.analysis.rows import rows_of
from jobcompat.extract.python.arguments import ANYTHING, NOTHING, Forms, joined, option
from jobcompat.extract.python.pickles.contents import arguments_of, contents_of
from jobcompat.extract.python.pickles.schemas import Held
from jobcompat.frameworks.rq.dispatchers import dispatched
from jobcompat.frameworks.rq.forms import CALLBACKS, Form, Timing, placed_at, unplaced
from jobcompat.frameworks.rq.labels import Sent, in_arguments, in_meta
from jobcompat.frameworks.rq.paths import Target
from jobcompat.frameworks.rq.queues import Queue, is_one_of, names_of
from jobcompat.frameworks.rq.sites import Site
from jobcompat.frameworks.rq.targets import Aim, aims_of, of_function


@dataclass(frozen=True)
class Send:
    aim: Aim
    forms: Forms  # Empty for a function that a decorator of the app's makes ready, and that nothing sends.
    where: ast.AST
    queues: tuple[Queue, ...] = (Queue(),)
    timing: Timing = "once"
    is_sure: bool = True  # The line can mean no other function.
    is_callback: bool = False
    named: ast.AST | None = None  # The argument that gives the function.
    pickled: frozenset[Held] = frozenset()  # The stand-ins of the classes in its arguments.
    labels: Sent = frozenset()


class Reading(NamedTuple):
    """`chain` goes from the innermost caller outwards. `where` is the line to report."""

    site: Site
    call: ast.Call
    where: ast.AST
    chain: tuple[Caller, ...] = ()

    def _calls(self) -> Iterator[tuple[ast.Call, ast.AST]]:
        """Each form of the call, and where that is written."""
        slots = self.site.form.job
        for _ in each_run([frame for caller in reversed(self.chain) for frame in caller.frames]):
            for call in [self.call] if argument(self.call, *slots) else spelled_out(self.call):
                job = argument(call, *slots)
                is_given = not job and any(map(_is_keywords, _handed_on(self.call)))
                rows = [] if is_given else rows_of(call, job, str(slots[-1]), _is_a_job)
                of_rows = [(each, row) for row, made in rows for each in spelled_out(made)]
                yield from of_rows or [(call, self.where)]

    def _aims_of(self, call: ast.Call) -> list[Aim]:
        job = argument(call, *self.site.form.job)
        aims = [_below_decorator(aim, self.chain) for aim in aims_of(job)] if job else [Aim()]
        # RQ refuses a class, and another library's `enqueue` may take one.
        refused = [Aim(Target(f"{aim.target.id}.<class>")) for aim in aims if aim.is_a_class and aim.target]
        return [aim for aim in aims if not aim.is_a_class] + (refused if self.site.is_sure else [])

    def _dispatched(self, call: ast.Call, aims: list[Aim]) -> list[tuple[Aim, Forms]]:
        return [each for aim in aims for each in dispatched(aim, self.site.form.as_run(call))]

    def aims(self) -> list[Aim]:
        return [aim for call, _ in self._calls() for aim in self._aims_of(call)]

    def wanted(self) -> Function | None:
        """The next function whose callers would tell more of the job or its arguments."""
        done = {function for caller in self.chain for function, _ in caller.frames}
        calls = [
            self.call,
            *(each.node for each in self.chain if isinstance(each.node, ast.Call) and not each.decorated),
        ]
        parameters: list[ast.arg] = []
        for call, _ in self._calls():
            aims = self._aims_of(call)
            # What a job leaves open of its own parameters, no caller of it tells.
            done.update(aim.function for aim in aims if aim.function)
            aims += [aim for aim, _ in self._dispatched(call, aims)]
            parameters += (each for aim in aims for each in aim.open)
            parameters += (each for made in calls for each in _handed_on(made))
            parameters += (each for send in _callbacks_of(call, call) for each in send.aim.open)
        functions = (parent(parent(each)) for each in parameters)
        return next((each for each in functions if isinstance(each, Function) and each not in done), None)

    def sends(self, foreign: Collection[Function]) -> list[Send]:
        found: list[Send] = []
        queues: list[Queue] = []
        for call, where in self._calls():
            queues = queues or self.site.queues()
            names = names_of(named) if (named := argument(call, *self.site.form.queue)) else []
            own = tuple([queue._replace(name=name) for queue in queues for name in names] or queues)
            aims = self._aims_of(call)
            sends = [*self._of_the_job(call, aims, where), *_callbacks_of(call, where)]
            sends += (each for each in self.within(call, aims, where) if each.aim.function not in foreign)
            labels = in_meta(call) | in_arguments(self.site.form.arguments(call)) | self.site.form.ties(call)
            sends = [replace(send, queues=own, labels=labels) for send in sends]
            for send in sends:
                found += [] if send in found else [send]
        return found

    def within(self, call: ast.Call, aims: list[Aim], where: ast.AST) -> Iterator[Send]:
        """The functions that the job is given. Each is pickled by its path, and most likely called."""
        called = [(aim, forms) for aim, forms in self._dispatched(call, aims) if aim.function]
        yield from (Send(aim, forms, where, is_sure=len(called) == 1) for aim, forms in called)
        known = {aim.function for aim, _ in called}
        for value in (each for node in _values_sent(call, self.site.form.job) for each in values(node)):
            if isinstance(value, Function) and value not in known and not is_property(value):
                yield Send(Aim(of_function(value)), [ANYTHING], where, is_sure=False)

    def _of_the_job(self, call: ast.Call, aims: list[Aim], where: ast.AST) -> Iterator[Send]:
        form, override = self.site.form, self.site.override
        forms = form.arguments(call) if call is self.site.call else unplaced(form.arguments(call))
        if self.chain:
            forms = _with_sure_keys(forms, self.chain)
            forms = [placed_at(self.chain[-1], each, form.options or ()) for each in forms]
        if override and override.args.kwarg and form.options is not None:
            forms = joined(forms, [_without(each, form.options) for each in added_to(override.args.kwarg)])
        pickled = contents_of(_pickled_in(call, form))
        for aim in aims:
            sent = joined(aim.bound, forms)
            if aim.lacks_object:
                sent = unplaced([replace(each, args=each.args[1:]) for each in sent])
            yield Send(
                aim,
                sent,
                where,
                timing=form.timing_of(call),
                is_sure=len(aims) == 1,
                named=argument(call, *form.job),
                pickled=pickled,
            )


def _callbacks_of(call: ast.Call, where: ast.AST) -> Iterator[Send]:
    for word in CALLBACKS:
        for node in (each for each in option(call, word) if isinstance(each, ast.AST)):
            yield from callbacks(node, word, where)


def callbacks(node: ast.AST, word: str, where: ast.AST) -> Iterator[Send]:
    """Workers import these by their paths too. One that is not known can only be a callback."""
    for value in reaching(node):
        if isinstance(value, ast.Call) and any(is_one_of(each, "Callback") for each in reaching(value.func)):
            value = argument(value, 0, "func") or value
        for aim in aims_of(value) if isinstance(value, ast.AST) else ():
            if (aim.target or aim.open) and not aim.is_a_class:
                yield Send(aim, [Arguments(({},) * CALLBACKS[word])], where, is_callback=True)


def _values_sent(call: ast.Call, slots: tuple[Slot, ...]) -> list[ast.expr]:
    nodes = [
        node
        for each in spelled_out(call)[-1:]
        for node in (
            *each.args,
            *(keyword.value for keyword in each.keywords if keyword.arg not in CALLBACKS),
        )
        if node is not argument(each, *slots)
    ]
    packed = (value for node in nodes for value in values(node) if isinstance(value, ast.AST))
    inner = (each.values if isinstance(each, ast.Dict) else getattr(each, "elts", ()) for each in packed)
    return [*nodes, *(item for items in inner for item in items)]


def _pickled_in(call: ast.Call, form: Form) -> list[ast.expr]:
    return [*arguments_of(form.as_run(call)), *filter(None, [argument(call, "meta")])]


def _handed_on(call: ast.Call) -> list[ast.arg]:
    """The parameters whose arguments the call may hand on to the job."""
    spreads = [each.value for each in call.args if isinstance(each, ast.Starred)]
    spreads += (each.value for each in call.keywords if each.arg in (None, "args", "kwargs"))
    spreads += (
        each for each in call.args if "args" in last_word(each) or any(map(_is_a_spread, values(each)))
    )
    found = []
    for spread in spreads:
        for value in values(spread):
            match value:
                case ast.arg():
                    found.append(value)
                case ast.Dict(keys, items):
                    spreads += (
                        item for key, item in zip(keys, items, strict=True) if not key and item not in spreads
                    )
                case ast.Call(ast.Name("dict" | "list" | "tuple"), args, keywords):
                    spreads += (
                        each
                        for each in (*args, *(k.value for k in keywords if not k.arg))
                        if each not in spreads
                    )
    return found


def _is_a_spread(value: Value) -> bool:
    return isinstance(value, ast.arg) and (
        _is_keywords(value) or getattr(parent(value), "vararg", None) is value
    )


def _is_keywords(parameter: ast.arg) -> bool:
    return getattr(parent(parameter), "kwarg", None) is parameter


def _is_a_job(node: ast.AST) -> bool:
    return any(aim.function for aim in aims_of(node))


def _with_sure_keys(forms: Forms, chain: Collection[Caller]) -> Forms:
    """No job lacks a keyword that a wrapper always adds, so such a form must not excuse the others."""
    spreads = filter(None, (function.args.kwarg for caller in chain for function, _ in caller.frames))
    sure = {key for each in spreads for key in min((form.kwargs for form in added_to(each)), key=len)}
    sent = sure.intersection(key for form in forms for key in form.kwargs)
    return [form for form in forms if sent <= form.kwargs.keys()] or forms


def _without(form: Arguments, options: Collection[str]) -> Arguments:
    return replace(
        NOTHING, kwargs={name: value for name, value in form.kwargs.items() if name not in options}
    )


def _below_decorator(aim: Aim, chain: Collection[Caller]) -> Aim:
    """A decorator is given the function as those below it have left it."""
    for caller in chain:
        if caller.decorated and aim.target == of_function(caller.decorated):
            return aim._replace(target=of_function(caller.decorated, caller.node))
    return aim
