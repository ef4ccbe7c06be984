"""A job that calls whichever function it is given, as `run(path, *args)` does, sends that function too."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.callers import Frame, each_run
from jobcompat.extract.python.analysis.calls import call_around, plain_function, positional
from jobcompat.extract.python.analysis.instances import with_self
from jobcompat.extract.python.analysis.names import only, references, values
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.analysis.reaching import own_class
from jobcompat.extract.python.arguments import Forms, joined, spread
from jobcompat.frameworks.rq.forms import unplaced
from jobcompat.frameworks.rq.targets import Aim, aims_of

_DEEPEST = 3


def dispatched(job: Aim, call: ast.Call) -> list[tuple[Aim, Forms]]:
    """What the job calls, and with which arguments. `call` has those of the job."""
    if not (job.target and (function := job.function)):
        return []
    frame = with_self(function, call) if job.target.cls and not job.lacks_object else (function, call)
    return list(_called_in(frame, frozenset()))


def _called_in(frame: Frame, outer: frozenset[Function]) -> Iterator[tuple[Aim, Forms]]:
    function = frame[0]
    if function in outer or len(outer) > _DEEPEST:
        return
    inner, helpers = list(_calls_of_arguments(function)), list(_helpers(function))
    for _ in each_run([frame]) if inner or helpers else ():
        for each in inner:
            yield from ((aim, unplaced(joined(aim.bound, spread(each)))) for aim in aims_of(each.func))
        for helper in helpers:
            yield from _called_in(helper, outer | {function})


def _helpers(function: Function) -> Iterator[Frame]:
    """The app's functions to which it hands its `*args` or `**kwargs`."""
    spreads = (
        use for each in (function.args.vararg, function.args.kwarg) if each for use in references(each)
    )
    calls = (call_around(parent(use) if isinstance(parent(use), ast.Starred) else use) for use in spreads)
    for call in filter(None, dict.fromkeys(calls)):
        if helper := plain_function(call.func):
            yield helper, call


def _calls_of_arguments(function: Function) -> Iterator[ast.Call]:
    own = {*positional(function), *function.args.kwonlyargs}
    for node in ast.walk(function) if own else ():
        if isinstance(node, ast.Call) and _is_given(node, own):
            yield node


def _is_given(call: ast.Call, own: set[ast.arg]) -> bool:
    """A method of an argument counts only with a spread. Without one, that is how any object is used."""
    if isinstance(call.func, ast.Attribute):
        is_spread = any(isinstance(each, ast.Starred) for each in call.args) or not all(
            each.arg for each in call.keywords
        )
        owners = [only(each.func) if isinstance(each, ast.Call) else each for each in values(call.func.value)]
        return is_spread and any(each in owners and not own_class(each) for each in own)
    may_be = any(isinstance(value, ast.arg | ast.Call) for value in values(call.func))
    return may_be and any(own.intersection(aim.open) for aim in aims_of(call.func))
