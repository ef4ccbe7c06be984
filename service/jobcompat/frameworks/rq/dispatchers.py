"""A job that calls whichever function it is given, as `run(path, *args)` does, sends that function too."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.callers import each_run
from jobcompat.extract.python.analysis.calls import positional
from jobcompat.extract.python.analysis.instances import with_self
from jobcompat.extract.python.analysis.names import only, values
from jobcompat.extract.python.analysis.project import Function
from jobcompat.extract.python.analysis.reaching import own_class
from jobcompat.extract.python.arguments import Forms, joined, spread
from jobcompat.frameworks.rq.forms import unplaced
from jobcompat.frameworks.rq.targets import Aim, aims_of


def dispatched(job: Aim, call: ast.Call) -> list[tuple[Aim, Forms]]:
    """What the job calls, and with which arguments. `call` has those of the job."""
    function = job.function
    if not (job.target and function and (inner := list(_calls_of_arguments(function)))):
        return []
    frame = with_self(function, call) if job.target.cls and not job.lacks_object else (function, call)
    return [
        (aim, unplaced(joined(aim.bound, spread(each))))
        for _ in each_run([frame])
        for each in inner
        for aim in aims_of(each.func)
    ]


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
