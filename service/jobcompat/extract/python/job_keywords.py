"""What a middleware or a signal's handler does to the keywords of each job."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import call_around, passed
from jobcompat.extract.python.analysis.constants import constant, constants
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.key_changes import keys_put_in
from jobcompat.extract.python.analysis.names import references
from jobcompat.extract.python.analysis.project import Function, enclosing, opened, parent
from jobcompat.extract.python.body.conditions import always_runs
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.extract.python.tasks import Task

# Each expression that gives one object, and whether it runs for every job.
Uses = dict[ast.expr, bool]


def spreading(uses: Uses) -> Uses:
    """With the uses of the variables and the parameters that get the same object."""
    found, todo = dict(uses), list(uses)
    for use in todo:
        for other in (each for name in _other_names(use) for each in references(name) if each not in found):
            found[other] = found[use] and runs_for_all(other)
            todo.append(other)
    return found


def uses_of_given(nodes: Iterable[ast.expr]) -> Uses:
    return spreading({node: runs_for_all(node) for node in nodes})


def runs_for_all(node: ast.AST) -> bool:
    """An earlier `return` is for some jobs only where a variable decides it."""
    function = next(enclosing(node), None)
    if not isinstance(function, Function):
        return False
    own = opened(function).bindings
    return always_runs(
        node, (), {each for each in ast.walk(function) if isinstance(each, ast.Name) and each.id in own}
    )


def part_of(uses: Uses, *steps: str | int) -> Uses:
    """Where an attribute or an item of it is read, which has one of these names or places."""
    found: Uses = {}
    for use, is_sure in uses.items():
        match above := parent(use):
            case ast.Attribute(_, "get") if (call := call_around(above)) and call.args:
                found |= {call: is_sure} if constant(call.args[0]) in steps else {}
            case ast.Attribute(_, name) if name in steps:
                found[above] = is_sure
            case ast.Subscript(base, key) if base is use and constant(key) in steps:
                found[above] = is_sure
            case ast.Assign([ast.Tuple(parts)]):
                names = (each for place, each in enumerate(parts) if place in steps)
                found |= {each: is_sure and runs_for_all(each) for name in names for each in references(name)}
    return spreading(found)


def arguments_in(
    args: ast.arg | None, kwargs: ast.arg | None, first: int = 0
) -> Iterator[tuple[int | str, ast.expr]]:
    """Where a function takes one out of these and goes on into it. `first` is the place of `args[0]`."""
    for use in (use for each in (args, kwargs) if each for use in references(each)):
        match item := parent(use):
            case ast.Subscript(base, key, ast.Load()) if base is use and isinstance(
                at := constant(key), int | str
            ):
                yield (at if isinstance(at, str) else first + at), item


def _other_names(use: ast.expr) -> list[ast.AST]:
    if isinstance(above := parent(use), ast.Assign) and above.value is use:
        return [target for target in above.targets if isinstance(target, ast.Name)]
    called = callee(call) if (call := call_around(use)) else None
    return [each for each, value in passed(*called).items() if value is use] if called else []


class KeywordHooks(NamedTuple):
    always: frozenset[str]  # Added to each job.
    sometimes: frozenset[str]
    taken: frozenset[str]
    needed: frozenset[str]
    rewrites: tuple[ast.AST, ...] = ()

    @classmethod
    def of(cls, sent: Uses, received: Uses, rewrites: Iterable[ast.AST] = ()) -> "KeywordHooks":
        """From the uses of a job's keywords before it is sent, and those before it runs."""
        added = [(key, sent[use]) for use in sent for key in keys_put_in(use) if isinstance(key, str)]
        return cls(
            always=frozenset(key for key, is_sure in added if is_sure),
            sometimes=frozenset(key for key, _ in added),
            taken=frozenset(key for use in received for key in _taken(use) if isinstance(key, str)),
            needed=frozenset(uses_at(use for use in received if received[use]).get("required", ())),
            rewrites=tuple(rewrites),
        )

    def apply_to(self, task: Task) -> None:
        # A hook that fails stops no job, so its needs count only for the tasks that take those keywords.
        spec = task.function.args
        names = {each.arg for each in (*spec.args, *spec.kwonlyargs)}
        needed = (each for each in sorted(self.needed - {*task.needed}) if each in names or spec.kwarg)
        task.needed += tuple(needed)
        task.kept += tuple(sorted(self.taken - {*task.kept}))
        task.rewrites += self.rewrites
        task.stamped += tuple(sorted(self.always))
        task.maybe_stamped += tuple(sorted(self.sometimes - self.always))


def _taken(use: ast.expr) -> list[object]:
    match above := parent(use):
        case ast.Subscript(_, key, ast.Del()):
            return constants(key)
        case ast.Attribute(_, "pop") if (call := call_around(above)) and call.func is above and call.args:
            return constants(call.args[0])
    return []
