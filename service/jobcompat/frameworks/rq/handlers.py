"""Stand-ins for the keywords that a job hands to a function from a table: `TABLE[kind](**kwargs)`."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.model import Arguments
from jobcompat.extract.python.analysis.callers import callers_of
from jobcompat.extract.python.analysis.calls import call_around, defaults, passed, positional
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.names import only, references
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.analysis.reaching import reaching
from jobcompat.extract.python.body.dispatch import handlers_by_key
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.values import Json

_DEEPEST = 2


class _Handler(NamedTuple):
    taken: set[str]
    needed: set[str]
    takes_any: bool

    @classmethod
    def of(cls, function: Function, spread: ast.Call) -> "_Handler":
        given = {each.arg for each in spread.keywords}
        parameters = [*positional(function)[len(spread.args) :], *function.args.kwonlyargs]
        free = [each for each in parameters if each.arg not in given]
        needed = {each.arg for each in free if each not in defaults(function)}
        takes_any = function.args.kwarg is not None
        return cls(needed if takes_any else {each.arg for each in free}, needed, takes_any)

    def takes(self, keyword: str) -> bool:
        return self.takes_any or keyword in self.taken


def keywords_of_handlers(task: Task) -> Iterator[str]:
    """They go by keyword, so that a new handler, or a parameter that no call passes, changes nothing."""
    for parameter in filter(None, [*task.declared, task.function.args.kwarg]):
        for spread in _spreads(parameter):
            table = {key: _Handler.of(function, spread) for key, function in _table(spread.func)}
            # By the handler that a call names, its keywords. Under None are those for any.
            sent: dict[str | None, set[str]] = {None: set()} if task.has_other_calls else {}
            for call in (call for site in task.sites for call in site.calls):
                texts = [each.get("const") for each in (*call.args, *call.kwargs.values())]
                named: list[str | None] = [key for key in table if key in texts]
                for key in named or [None]:
                    sent.setdefault(key, set()).update(_keywords(call, parameter, task))
            yield from map(str, _hooks(table, sent) if table else ())


def _hooks(table: dict[str, _Handler], sent: dict[str | None, set[str]]) -> Iterator[TypeHook]:
    unnamed: Carried = "perhaps sent" if None in sent else "never sent"
    for key, handler in table.items():
        yield TypeHook(f"what {key!r} needs", digest_of(sorted(handler.needed)), unnamed)
        used = sent[key] | handler.needed if key in sent else set()
        for name in sorted(handler.taken.union(each for each in used if not handler.takes(each))):
            state = "taken" if name in handler.taken else "refused"
            yield TypeHook(f"the keyword {name} of {key!r}", state, "sent" if name in used else unnamed)
    for_any = sent.get(None, set())
    for name in sorted(for_any.union(*(each.taken for each in table.values()))):
        refusing = digest_of(sorted(key for key, handler in table.items() if not handler.takes(name)))
        is_sent = name in for_any and not all(each.takes_any for each in table.values())
        yield TypeHook(f"the keyword {name}", refusing, "sent" if is_sent else "never sent")


def _spreads(parameter: ast.arg, depth: int = 0) -> Iterator[ast.Call]:
    """The calls that get its keys as keywords, also within the functions that it is handed to."""
    for use in references(parameter):
        if not (call := call_around(use)):
            continue
        is_spread = isinstance(keyword := parent(use), ast.keyword) and keyword.arg is None
        if depth < _DEEPEST and (called := callee(call)):
            takers = (each for each, value in passed(*called).items() if value is use)
            for each in [called[0].args.kwarg] if is_spread else takers:
                yield from _spreads(each, depth + 1) if isinstance(each, ast.arg) else ()
        elif is_spread:
            yield call


def _table(looked_up: ast.expr) -> list[tuple[str, Function]]:
    """By their keys, or by their names where the keys are no texts or a decorator fills the table."""
    match only(looked_up):
        case ast.Subscript(table) | ast.Call(ast.Attribute(table, "get")):
            if isinstance(only(table), ast.arg):
                return []
        case _:
            return []
    found: list[object] = []
    for value in reaching(looked_up):
        home = parent(parent(value)) if isinstance(value, ast.arg) else None
        found += [each.decorated for each in callers_of(home).seen] if isinstance(home, Function) else [value]
    return handlers_by_key(looked_up) or [(each.name, each) for each in found if isinstance(each, Function)]


def _keywords(call: Arguments, parameter: ast.arg, task: Task) -> set[str]:
    """The keys that a call gives this parameter of the job."""
    if parameter not in task.declared:
        return call.kwargs.keys() - {each.arg for each in task.declared}
    placed = call.args[[*task.declared].index(parameter) :]
    given: Json = placed[0] if placed else call.kwargs.get(parameter.arg, {})
    return set(given.get("properties", ()))
