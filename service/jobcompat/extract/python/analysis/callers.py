"""The calls of the app's function, method or decorator, and reading it as a chain of them runs it."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import (
    calls_of,
    passed,
    positional,
    running,
)
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import changes, keyword_entries
from jobcompat.extract.python.analysis.key_changes import keywords_taken
from jobcompat.extract.python.analysis.names import Seen, is_read, last_word, lineage, only, references
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, opened, parent, placed
from jobcompat.extract.python.analysis.reaching import Owner, family, is_marked, owners_of

# A function, and a call that has an argument for its `self` too.
Frame = tuple[Function, ast.Call]


class Caller(NamedTuple):
    """`node` is the call or the decorator as it is written. `frames` go from the outermost inwards."""

    node: ast.expr
    frames: tuple[Frame, ...]
    is_sure: bool = True  # False for an object of no known class, where others have such a method too.
    decorated: Function | None = None


@dataclass
class Callers:
    seen: list[Caller] = field(default_factory=list)
    has_others: bool = False  # It is also handed to code that may call it.


def calls_through(node: ast.AST, seen: Seen = frozenset()) -> list[ast.Call]:
    """As `calls_of`, and through a variable that is given the function."""
    while isinstance(parent(node), ast.IfExp | ast.BoolOp):
        node = parent(node)
    match parent(node):
        case ast.Assign([ast.Name() as variable]) if variable not in seen:
            return [call for use in references(variable) for call in calls_through(use, seen | {variable})]
    return calls_of(node)


def callers_of(function: Function) -> Callers:
    found, cls = Callers(), parent(function)
    if not isinstance(cls, ast.ClassDef):
        for use in references(function):
            _add_plain(found, function, use)
    elif function.name == "__init__":
        for each in (each for each in family(cls) if method(each, "__init__") is function):
            for use in references(each):
                _add_constructions(found, function, use)
    else:
        for node in module_of(function).project.mentions(function.name):
            if isinstance(node, ast.Attribute) and is_read(node):
                _add_method(found, function, cls, node)
    return found


def _decorating(use: ast.AST) -> Function | None:
    above = parent(use)
    return above if isinstance(above, Function) and use in above.decorator_list else None


def _applied(use: ast.expr, *args: ast.AST) -> ast.Call:
    return placed(ast.Call(use, list(args), []), use)  # type: ignore[arg-type]


def _add_plain(found: Callers, function: Function, use: ast.expr) -> None:
    factory = next(enclosing(use), None)
    if decorated := _decorating(use):
        found.seen.append(Caller(use, ((function, _applied(use, decorated)),), decorated=decorated))
    elif isinstance(parent(use), ast.Return) and isinstance(factory, Function) and factory is not function:
        makers = callers_of(factory)
        for maker in makers.seen:
            if decorated := _decorating(maker.node):
                frames = *maker.frames, (function, _applied(maker.node, decorated))
                found.seen.append(Caller(maker.node, frames, maker.is_sure, decorated))
            elif calls := calls_through(maker.node):
                found.seen += (Caller(call, (*maker.frames, (function, call))) for call in calls)
            else:
                found.has_others = True
        found.has_others |= makers.has_others
    elif calls := calls_through(use):
        found.seen += (Caller(call, ((function, call),)) for call in calls)
    else:
        found.has_others = True


def _add_constructions(found: Callers, function: Function, use: ast.expr) -> None:
    if decorated := _decorating(use):
        made = _applied(use, _applied(use), decorated)
        found.seen.append(Caller(use, ((function, made),), decorated=decorated))
    found.seen += (Caller(call, ((function, _with_first(call, call)),)) for call in calls_of(use))


def _add_method(found: Callers, function: Function, cls: ast.ClassDef, node: ast.Attribute) -> None:
    own: ast.expr | None = node.value
    is_sure = True
    around = next((each for each in enclosing(node) if isinstance(parent(each), ast.ClassDef)), None)
    if isinstance(own, ast.Call) and last_word(own.func) == "super" and isinstance(around, Function):
        if inherited(around, function.name) is not function or not positional(around):
            return
        own = placed(ast.Name(positional(around)[0].arg, ast.Load()), node)
    elif owners := [owner for owner in _owners_at(node.value) if not _is_a_protocol(owner.cls)]:
        if function not in (method(owner.cls, function.name) for owner in owners):
            return
        if not (is_marked(function, "classmethod") or any(owner.is_object for owner in owners)):
            own = None
    elif function in enclosing(node) or isinstance(only(node), Function):
        return
    else:
        namesakes = module_of(function).project.definitions(function.name)
        is_sure = not isinstance(only(node), str) and all(parent(each) in family(cls) for each in namesakes)

    def frame(call: ast.Call) -> Frame:
        return function, _with_first(call, own) if own and not is_marked(function, "staticmethod") else call

    if decorated := _decorating(node):
        found.seen.append(Caller(node, (frame(_applied(node, decorated)),), is_sure, decorated))
    elif calls := calls_through(node):
        found.seen += (Caller(call, (frame(call),), is_sure) for call in calls)
    else:
        found.has_others |= is_sure


def _owners_at(node: ast.expr) -> list[Owner]:
    """Kept, since each method that is called `save` asks about every `.save`."""
    known = module_of(node).project.owners
    if any(opened(each).given for each in enclosing(node)):
        return owners_of(node)
    if node not in known:
        known[node] = [*owners_of(node)]
    return [Owner(*each) for each in known[node]]


def _is_a_protocol(cls: ast.ClassDef) -> bool:
    return "Protocol" in map(last_word, cls.bases)


def inherited(own: Function, name: str) -> ast.AST | None:
    """What `super()` gives in that method."""
    cls = parent(own)
    bases = lineage(cls)[1:] if isinstance(cls, ast.ClassDef) else []
    homes = (opened(base).bindings for base in bases if isinstance(base, ast.ClassDef))
    return next((home[name][-1] for home in homes if name in home), None)


def _with_first(call: ast.Call, first: ast.expr) -> ast.Call:
    return placed(ast.Call(call.func, [first, *call.args], call.keywords), call)


def through_decorated(sender: Function, decorated: Function) -> Callers:
    """The calls of a function that a decorator gives to another: as an attribute, or in its place."""
    calls: list[ast.Call] = []
    uses = references(decorated)
    if isinstance(parent(sender), ast.ClassDef):
        calls = calls_of_attribute(uses, sender.name) if sender.name != "__call__" else _calls(uses)
        return Callers([Caller(call, ((sender, _with_first(call, _applied(call))),)) for call in calls])
    for use in references(sender):
        match parent(use):
            case ast.Assign(targets):
                calls += (call for each in targets for call in calls_of_attribute(uses, last_word(each)))
            case ast.Call(ast.Name("setattr"), [_, name, _]):
                calls += calls_of_attribute(uses, str(constant(name)))
            case ast.Return():
                calls += _calls(uses)
    return Callers([Caller(call, ((sender, call),)) for call in calls])


def calls_of_attribute(uses: Sequence[ast.AST], name: str) -> list[ast.Call]:
    return _calls(
        [each for each in map(parent, uses) if isinstance(each, ast.Attribute) and each.attr == name]
    )


def _calls(uses: Sequence[ast.AST]) -> list[ast.Call]:
    return [call for use in uses for call in calls_through(use)]


def each_run(frames: Sequence[Frame]) -> Iterator[None]:
    """Stops once for each form of the calls, with each function's parameters standing for its arguments."""
    if not frames:
        yield
        return
    function, call = frames[0]
    taken = keywords_taken(function)
    for form in spelled_out(call):
        named = {each.arg for each in (*function.args.args, *function.args.kwonlyargs)}
        kept = [each for each in form.keywords if each.arg in named or each.arg not in taken]
        with running(function, passed(function, placed(ast.Call(form.func, form.args, kept), call))):
            yield from each_run(frames[1:])


def spelled_out(call: ast.Call) -> list[ast.Call]:
    """Its forms, with what is known to be in its spreads. The call itself, where nothing is."""
    args, forms = _unpacked(call.args, frozenset()), keyword_entries(call)
    written = {each.arg for each in call.keywords}
    if args == call.args and [{*nodes, *([None] if is_open else [])} for nodes, is_open in forms] == [
        written
    ]:
        return [call]
    more = placed(ast.keyword(None, placed(ast.Name("?"), call)), call)
    made = []
    for nodes, is_open in forms:
        keywords = [placed(ast.keyword(name, node), call) for name, node in nodes.items()]
        made.append(placed(ast.Call(call.func, args, [more, *keywords] if is_open else keywords), call))
    return made


def _unpacked(args: list[ast.expr], seen: Seen) -> list[ast.expr]:
    found: list[ast.expr] = []
    for arg in args:
        whole = only(arg.value) if isinstance(arg, ast.Starred) and arg not in seen else None
        is_kept = (
            isinstance(arg, ast.Starred) and isinstance(whole, ast.List) and changes(arg.value) == ([], False)
        )
        if isinstance(whole, ast.Tuple) or (isinstance(whole, ast.List) and is_kept):
            found += _unpacked(whole.elts, seen | {arg})
        else:
            found.append(arg)
    return found
