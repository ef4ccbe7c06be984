"""A job that calls whichever function it is given, as `run(path, *args)` does, sends that function too."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.callers import each_run
from jobcompat.extract.python.analysis.calls import positional
from jobcompat.extract.python.analysis.instances import with_self
from jobcompat.extract.python.analysis.names import references
from jobcompat.extract.python.analysis.project import Function, parent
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
    """A method of an argument is not counted: that is how any object is used."""
    own = {each for each in (*positional(function), *function.args.kwonlyargs) if references(each)}
    for node in ast.walk(function) if own else ():
        if not isinstance(node, ast.Call) or isinstance(node.func, ast.Attribute):
            continue
        is_in_the_body = node not in getattr(parent(node), "decorator_list", ())
        if is_in_the_body and any(own.intersection(aim.open) for aim in aims_of(node.func)):
            yield node
