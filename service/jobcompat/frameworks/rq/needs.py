"""Stand-ins for the keys that code must find in a job itself, and not in its own arguments."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from jobcompat.extract.python.analysis.callers import callers_of
from jobcompat.extract.python.analysis.calls import call_of, positional
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import outside, reads, references
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent
from jobcompat.extract.python.body.tracer import uses_at

_MOST_STEPS = 3


class Needs:
    def __init__(self, project: Project) -> None:
        self._of_meta: dict[Function, set[str]] = defaultdict(set)
        for node in reads(project, "get_current_job"):
            call = call_of(node) if outside(node) == "rq.get_current_job" else None
            if call and (needed := _needed(_holders(call), "meta")):
                for function in _reaching(call):
                    self._of_meta[function].update(needed)

    def of(self, function: Function) -> Iterator[str]:
        """Any function with the parameters of a callback may be one, and is then given the job."""
        if needed := sorted(self._of_meta.get(function, ())):
            yield f"the keys of `meta` #{', '.join(needed)}"
        places = positional(function)
        if places and ("job" in places[0].arg or [each.arg for each in places[1:2]] == ["connection"]):
            for part in ("meta", "kwargs"):
                if needed := _needed(references(places[0]), part):
                    yield f"the keys of `job.{part}` #{', '.join(needed)}"


def _holders(call: ast.Call) -> list[ast.expr]:
    match parent(call):
        case (
            ast.Assign([ast.Name() as variable])
            | ast.AnnAssign(ast.Name() as variable)
            | ast.NamedExpr(variable)
        ):
            return references(variable)
    return [call]


def _needed(jobs: list[ast.expr], part: str) -> list[str]:
    """Not the keys that the code sets itself, as for its progress."""
    parts = [each for each in map(parent, jobs) if isinstance(each, ast.Attribute) and each.attr == part]
    items = (each for each in map(parent, parts) if isinstance(each, ast.Subscript))
    own = [constant(each.slice) for each in items if each in getattr(parent(each), "targets", ())]
    return [key for key in uses_at(parts).get("required", ()) if key not in own]


def _reaching(node: ast.AST) -> set[Function]:
    """The functions that it is in, those that call these, and those that these decorate."""
    found = last = _around(node)
    for _ in range(_MOST_STEPS):
        callers = [each for function in last for each in callers_of(function).seen if each.is_sure]
        later = ({each.decorated} if each.decorated else _around(each.node) for each in callers)
        last = set().union(*later) - found
        found = found | last
    return found


def _around(node: ast.AST) -> set[Function]:
    return {each for each in enclosing(node) if isinstance(each, Function)}
