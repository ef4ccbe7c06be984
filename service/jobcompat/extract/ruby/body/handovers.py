"""Which parameter of the app's own method gets a value that is passed."""

from typing import TYPE_CHECKING

from jobcompat.extract.ruby.analysis.binding import places, takes_keywords
from jobcompat.extract.ruby.analysis.invocation import entered, invocations, struct_made_by
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.syntax import (
    Node,
    call_around,
)
from jobcompat.extract.ruby.analysis.values import Frame, Symbol
from jobcompat.extract.ruby.analysis.variables import (
    Declared,
)
from jobcompat.extract.ruby.body import lookups, objects
from jobcompat.extract.ruby.body.callees import callees_of
from jobcompat.extract.ruby.body.conditions import Certainty
from jobcompat.extract.ruby.body.views import View

if TYPE_CHECKING:
    from jobcompat.extract.ruby.body.tracer import Tracer

_SPREADS = ("splat_argument", "hash_splat_argument", "forward_argument")


def unpacked_by(tracer: "Tracer", call: Node, splat: Node, view: View) -> None:
    """The value is a list, whose members go to the parameters of the app's method or a Struct's fields."""
    for invoked in invocations(tracer.evaluator, call, view.frame):
        before = call.arguments.index(splat) - invoked.skipped
        if fields := struct_made_by(invoked):
            view.reads.is_unpacked(list(fields.nodes)[before:])
            return
        if target := entered(invoked):
            takers = [each for each in target[0].parameters if each.is_positional][before:]
            view.reads.is_unpacked([each.name for each in takers])
            if splat is call.arguments[-1] and view.certainty_at(call) >= Certainty.PAST_A_RETURN:
                view.reads.length = max(view.reads.length, sum(each.kind == "required" for each in takers))
                is_open = any(each.kind == "rest" for each in target[0].parameters)
                view.reads.most_items = None if is_open else len(takers)
            return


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
            objects.into_a_struct(tracer, invoked, fields, view, place)
            continue
        if (form := objects.form_made_by(invoked)) and place in (0, None) and len(call.arguments) == 1:
            objects.into_a_form(tracer, call, form, view)
            continue
        callees = callees_of(invoked, tracer.evaluator.program, tracer.texts)
        view.reads.is_handed_on |= target is None
        inner = view.at_most(view.certainty_at(call))
        if target is None or len(targets) > 1:
            inner = inner.at_most(Certainty.UNDER_A_CONDITION)
        at = place - invoked.skipped if isinstance(place, int) else place
        for method, owner in callees.items():
            caller = None if method.name == "initialize" else (call, view)
            there = inner._replace(frame=Frame([owner], method), caller=caller)
            _into(tracer, method, there, at, count - invoked.skipped)
            if target and (name := objects.reader_of(method, at)):
                tracer.aside(call, view.held_in(name)._replace(fields=(name,)))


def _into(tracer: "Tracer", method: Method, view: View, place: int | str | None, count: int) -> None:
    tracer.evaluator.program.note(method)
    if isinstance(place, int):
        _by_position(tracer, method, view, place, count)
    elif place is not None and (taker := _keyword(method, place)):
        tracer.parameter(taker, view)
    elif (calls := relays_in(method)) and (place or _only_relays(method)):
        _relay(tracer, calls, view, place, count)
    elif place is None:
        _spread(tracer, method, view)
    else:
        view.reads.is_handed_on = True
        for gathering in _gathering(method):
            if gathering.node.kind == "identifier":
                tracer.aside(gathering.node, view.held_in(place))


def _gathering(method: Method) -> list[Declared]:
    """The parameter that gets the keywords which have none of their own."""
    if takes_keywords(method.parameters):
        return [each for each in method.parameters if each.kind == "keywords"]
    return [each for each in method.parameters if each.is_positional][-1:]


def _by_position(tracer: "Tracer", method: Method, view: View, place: int, count: int) -> None:
    # The keywords of the call may be one more argument.
    takers = places(method.parameters, count) or places(method.parameters, count + 1) or []
    taker = takers[place] if 0 <= place < len(takers) else None
    if taker and taker.is_positional:
        tracer.parameter(taker, view)
    elif taker and (calls := relays_in(method)):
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
    others = _gathering(method)
    for each in method.parameters:
        if each.kind == "keyword":
            inner = view.at(Symbol(each.name))
            may_lack = not (view.held or each.name in dict(view.filled))
            if may_lack and each.default:
                inner = lookups.defaulted(tracer, each.default, inner)
            elif may_lack and is_alone:
                inner.reads.need.add(each.node, view.way)
            tracer.parameter(each, inner)
    for each in others:
        tracer.parameter(each, view)
    if not others and takes_keywords(method.parameters):
        view.reads.closing = max(view.reads.closing, view.way)


def _keyword(method: Method, name: str) -> Declared | None:
    return next((each for each in method.parameters if (each.kind, each.name) == ("keyword", name)), None)


def relays_in(method: Method) -> list[Node]:
    """The calls to which it passes its `*args` or `**options` as they are."""
    names = {"", *(each.name for each in method.parameters if each.kind in ("rest", "keywords"))}
    spreads = (
        each for each in method.node.walk() if each.kind in _SPREADS and each.text.strip("*.") in names
    )
    return list(dict.fromkeys(filter(None, map(call_around, spreads))))


def _only_relays(method: Method) -> bool:
    """It has no keywords of its own, and no name under which it could read the others."""
    return not any(each.kind.startswith("keyword") and each.name.isidentifier() for each in method.parameters)
