"""Which parameter of the app's own method, or field of its Struct, gets a value that is passed."""

from typing import TYPE_CHECKING

from jobcompat.extract.ruby.analysis.binding import places, takes_keywords
from jobcompat.extract.ruby.analysis.fields import Fields
from jobcompat.extract.ruby.analysis.invocation import entered, invocations, struct_made_by
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.syntax import (
    Node,
    call_around,
    text_of,
)
from jobcompat.extract.ruby.analysis.values import Frame, Result, Symbol, pattern_of
from jobcompat.extract.ruby.analysis.variables import (
    Declared,
)
from jobcompat.extract.ruby.body import lookups
from jobcompat.extract.ruby.body.callees import guessed_callees
from jobcompat.extract.ruby.body.conditions import Certainty
from jobcompat.extract.ruby.body.views import View

if TYPE_CHECKING:
    from jobcompat.extract.ruby.body.tracer import Tracer

_SPREADS = ("splat_argument", "hash_splat_argument", "forward_argument")


def names_taking(tracer: "Tracer", call: Node, view: View) -> list[str]:
    """Those of the positional parameters of the app's method, or of a Struct's fields."""
    for invoked in invocations(tracer.evaluator, call, view.frame):
        if fields := struct_made_by(invoked):
            return list(fields.nodes)
        if target := entered(invoked):
            return [each.name for each in target[0].parameters if each.is_positional]
    return []


def splatted(tracer: "Tracer", splat: Node, view: View) -> None:
    """The job's arguments are those of another method too."""
    if (call := call_around(splat)) is None or call in tracer.resends:
        return
    before, places = call.arguments.index(splat), view.reads.places
    is_last = all(each.kind == "pair" for each in call.arguments[before + 1 :])
    for target in filter(None, map(entered, invocations(tracer.evaluator, call, view.frame))):
        for taker, reads in zip(target[0].parameters[before:] if is_last else (), places, strict=False):
            if taker.kind == "required":
                view.within(reads).fails_without(call)
    for place, reads in enumerate(places, before):
        enter(tracer, call, view.within(reads), place, before + len(places))


def enter(tracer: "Tracer", call: Node, view: View, place: int | str | None, count: int = 0) -> None:
    """`place` is a position among `count`, or a keyword. With None, the value's keys are keywords."""
    targets = [(each, entered(each)) for each in invocations(tracer.evaluator, call, view.frame)]
    for invoked, target in targets:
        if fields := struct_made_by(invoked):
            _into_a_struct(tracer, invoked, fields, view, place)
            continue
        callees = dict([target]) if target else guessed_callees(invoked, tracer.evaluator.program)
        view.reads.is_handed_on |= target is None
        inner = view.at_most(view.certainty_at(call))
        if target is None or len(targets) > 1:
            inner = inner.at_most(Certainty.UNDER_A_CONDITION)
        at = place - invoked.skipped if isinstance(place, int) else place
        for method, owner in callees.items():
            caller = None if method.name == "initialize" else (call, view)
            there = inner._replace(frame=Frame([owner], method), caller=caller)
            _into(tracer, method, there, at, count - invoked.skipped)


def _into(tracer: "Tracer", method: Method, view: View, place: int | str | None, count: int) -> None:
    tracer.evaluator.program.note(method)
    if isinstance(place, int):
        _by_position(tracer, method, view, place, count)
    elif place is not None and (taker := _keyword(method, place)):
        tracer.parameter(taker, view)
    elif (calls := _relays(method)) and (place or _only_relays(method)):
        _relay(tracer, calls, view, place, count)
    elif place is None:
        _spread(tracer, method, view)
    else:
        view.reads.is_handed_on = True


def _into_a_struct(
    tracer: "Tracer", invoked: Result, fields: Fields, view: View, place: int | str | None
) -> None:
    """With `keyword_init`, a lone hash of either kind of key serves as keywords."""
    call, cls = invoked.call, pattern_of(invoked.receiver)
    is_a_hash = place == 0 and len(call.arguments) == 1 and fields.takes_a_hash
    if not (place is None or is_a_hash):
        view.reads.is_handed_on = True
        return
    tracer.evaluator.program.footprint.called.add(cls.rpartition("::")[2])
    view = view._replace(keys="any", fields=tuple(fields.nodes))
    stated = {text_of(each["key"]) for each in call.arguments if each.kind == "pair"}
    for name in fields.nodes:
        inner = view.at(Symbol(name))
        if fields.are_required and name not in stated:
            inner.fails_without(call)
    view.reads.closing = max(view.reads.closing, view.certainty_at(call))
    tracer.follow(call, view)


def _by_position(tracer: "Tracer", method: Method, view: View, place: int, count: int) -> None:
    # The keywords of the call may be one more argument.
    takers = places(method.parameters, count) or places(method.parameters, count + 1) or []
    taker = takers[place] if 0 <= place < len(takers) else None
    if taker and taker.is_positional:
        tracer.parameter(taker, view)
    elif taker and (calls := _relays(method)):
        _relay(tracer, calls, view, place - takers.index(taker), takers.count(taker))
    else:
        view.reads.is_handed_on = True


def _relay(tracer: "Tracer", calls: list[Node], view: View, place: int | str | None, count: int) -> None:
    """As in `def self.call(...) = new(...).call`."""
    for call in (each for each in calls if (each, view.reads) not in tracer.active):
        before = next(index for index, each in enumerate(call.arguments) if each.kind in _SPREADS)
        tracer.active.add((call, view.reads))
        enter(tracer, call, view, place + before if isinstance(place, int) else place, count + before)
        tracer.active.remove((call, view.reads))


def _spread(tracer: "Tracer", method: Method, view: View) -> None:
    """A caller may pass some of the keywords itself."""
    is_alone = not view.caller or not any(each.kind == "pair" for each in view.caller[0].arguments)
    others = [each for each in method.parameters if each.kind == "keywords"]
    for each in method.parameters:
        if each.kind == "keyword":
            inner = view.at(Symbol(each.name))
            if each.default:
                inner = lookups.defaulted(tracer, each.default, inner)
            elif is_alone:
                inner.reads.need.add(each.node, view.way)
            tracer.parameter(each, inner)
    if not takes_keywords(method.parameters):
        others = [each for each in method.parameters if each.is_positional][-1:]
    for each in others:
        tracer.parameter(each, view)
    if not others and takes_keywords(method.parameters):
        view.reads.closing = max(view.reads.closing, view.way)


def _keyword(method: Method, name: str) -> Declared | None:
    return next((each for each in method.parameters if (each.kind, each.name) == ("keyword", name)), None)


def _relays(method: Method) -> list[Node]:
    """The calls to which it passes its `*args` or `**options` as they are."""
    names = {"", *(each.name for each in method.parameters if each.kind in ("rest", "keywords"))}
    spreads = (
        each for each in method.node.walk() if each.kind in _SPREADS and each.text.strip("*.") in names
    )
    return list(dict.fromkeys(filter(None, map(call_around, spreads))))


def _only_relays(method: Method) -> bool:
    """It has no keywords of its own, and no name under which it could read the others."""
    return not any(each.kind.startswith("keyword") and each.name.isidentifier() for each in method.parameters)
