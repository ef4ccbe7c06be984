"""What Ruby's own methods and tests read of a value."""

from typing import TYPE_CHECKING

from jobcompat.extract.ruby.analysis.builtins import COPYING, DEFAULTING, MERGING, plain_name
from jobcompat.extract.ruby.analysis.sorts import DICT, RECORD, sorts_with
from jobcompat.extract.ruby.analysis.spellings import with_its_format
from jobcompat.extract.ruby.analysis.syntax import CONSTANTS, Node, call_around, raises, text_of
from jobcompat.extract.ruby.analysis.values import Class, Hash, Key, Literal, Symbol, Values, members
from jobcompat.extract.ruby.analysis.ways import arms_of
from jobcompat.extract.ruby.body.conditions import (
    Certainty,
    certainty_of,
    is_a_guard,
    is_a_test,
    raising_guard,
)
from jobcompat.extract.ruby.body.members import looped_over
from jobcompat.extract.ruby.body.places import count_dropped, index_in, index_picked
from jobcompat.extract.ruby.body.reads import Reads
from jobcompat.extract.ruby.body.views import FINE_WITH_NIL, TESTING, Fallback, View
from jobcompat.extract.ruby.signatures import as_json
from jobcompat.formats.call.outline import ANY_CASE
from jobcompat.values import MISSING

if TYPE_CHECKING:
    from jobcompat.extract.ruby.body.tracer import Tracer

_ASKING = ("key?", "has_key?", "include?", "member?")
_BLIND = ("empty?", "any?", "size", "length", "count", "inspect", "class", *TESTING)
_KEEPING = (*COPYING, *MERGING, *DEFAULTING, "to_h", "to_hash", "to_a", "except")
_ASKING_THE_KIND = ("is_a?", "kind_of?", "instance_of?", "respond_to?", "acts_like?")
_RESPELLING = ("camelize", "camelcase", "classify", "underscore")
_PARSING = ("to_date", "to_time", "to_datetime", "in_time_zone")
# The value is the name of a class.
_RESOLVING = ("constantize", "safe_constantize")


def called(tracer: "Tracer", call: Node, view: View) -> None:
    """The value is the receiver."""
    name, block = plain_name(call), call["block"]
    if options := view.options_taken_by(call):
        _taken_off(tracer, call, view, options)
        return
    if picked := view.picked(index_picked(call), call):
        _picked(tracer, call, picked)
        return
    if view.reads.places and (count := count_dropped(call)) is not None:
        tracer.follow(call, view._replace(reads=Reads(places=view.reads.places[count:])))
        return
    is_plain = call.kind == "call" and not call.arguments and name not in (*TESTING, *FINE_WITH_NIL)
    if name in view.fields or ("*" in view.fields and is_plain):
        tracer.follow(call, view.at(Symbol(name)))
        return
    if name in _ASKING_THE_KIND or (name == "try" and call.parent.operator == "||"):
        view.reads.is_asked_its_kind |= not is_a_guard(call)
        view.reads.conversions.update(each.text for each in call.arguments if each.text == "Array")
    view.must_be(sorts_with(name), call)
    if name in _PARSING:
        view.reads.conversions.add("parse")
    if name == "in?":
        _compared(tracer, call.arguments, view)
    if name == "split":
        view.reads.conversions.add(with_its_format(call))
    if name in ("to_i", "to_s") and (taker := call_around(call)) and taker.name == "find":
        view.fails_on_nil(taker)  # No record has the id that nil becomes.
    if name in _RESOLVING:
        view.reads.cases.add(ANY_CASE)
        if name == "constantize" and view.fallback:
            view._replace(is_present=False).fails_without(call)
    if name in TESTING or call.operator == "&.":
        view.is_tested_by(call.parts[0])
        view = view._replace(is_present=view.is_present or call.operator == "&.")
    elif name not in FINE_WITH_NIL:
        view.fails_on_nil(call)
    if changed := view.changed_by(name):
        tracer.follow(call, changed)
    elif name in ("[]", "fetch", "dig", "delete", "require") and call.arguments:
        _looked_up(tracer, call, view)
    elif name in (*_ASKING, "slice", "values_at", "fetch_values", "extract", "assert_valid_keys"):
        _listed(tracer, call, view)
    elif name in _KEEPING:
        view = view.made_present() if name in ("to_h", "to_a") else view
        for other in call.arguments if name in (*MERGING, *DEFAULTING) else ():
            view = filled_from(tracer, other, view, are_defaults=name in DEFAULTING)
        tracer.follow(call, view)
    elif name in _RESPELLING:
        view.reads.is_handed_on = True
        tracer.derived(call, view, "")
    elif name in ("then", "yield_self", "tap") and block:
        tracer.block(block, view)
        view.reads.is_handed_on = True
    elif not looped_over(tracer, call, view) and name not in _BLIND:
        view.reads.is_handed_on = True
        view.reads.is_an_object |= view.encoding.keeps_symbols and name not in FINE_WITH_NIL


def changed_in_place(tracer: "Tracer", call: Node, view: View) -> View:
    """The value, once this call on it is done."""
    name = plain_name(call)
    if view.held and call.is_assigned and name == "[]":
        is_replaced = any(map(view.held_under, _keys_in(tracer, call.parts[-1], view)))
        return view._replace(held=None) if is_replaced else view
    if not call.name.endswith("!"):
        return view
    for other in call.arguments if name in DEFAULTING else ():
        view = filled_from(tracer, other, view, are_defaults=True)
    return view.changed_by(name) or view


def filled_from(tracer: "Tracer", other: Node, view: View, are_defaults: bool) -> View:
    """The value, merged with another hash. Defaults that are not known may have any key."""
    evaluator = tracer.evaluator
    is_a_pair = other.kind in ("pair", "hash_splat_argument")
    values = evaluator.hashes([other], view.frame) if is_a_pair else evaluator.values(other, view.frame)
    hashes = [Hash().merged(each) for each in values]
    entries = (item for each in hashes for item in each.entries.items())
    filled = ((str(key.value), _fallback_of(entry.values) if are_defaults else "") for key, entry in entries)
    view = view._replace(filled=(*view.filled, *filled))
    return view.at_most(Certainty.PERHAPS) if are_defaults and any(each.others for each in hashes) else view


def _fallback_of(values: Values) -> Fallback:
    fixed = as_json(values[0]) if len(values) == 1 else MISSING
    if fixed is True:
        return "true"
    if fixed is False or fixed is None:
        return "false"
    return "empty" if fixed in ([], {}, "") else ""


def _picked(tracer: "Tracer", call: Node, view: View) -> None:
    """The call takes the value out of the job's arguments."""
    if call.name == "dig":
        view = _dug(tracer, call.arguments[1:], view)
    elif call.name == "fetch" and len(call.arguments) == 1 and not call["block"]:
        view.fails_without(call)
    tracer.follow(call, view)


def _taken_off(tracer: "Tracer", call: Node, view: View, options: list[Reads]) -> None:
    """The call gives the hash at the end of the job's arguments."""
    may_lack = call.name != "pop" or certainty_of(call) < Certainty.PAST_A_RETURN
    for reads in options:
        # Its place may be a guess, so it gets no name that could be seen to move.
        reads.name = reads.name or "_"
        reads.is_handed_on = False  # What gets the rest of the list does not get this.
        reads.is_empty_if_missing = may_lack and len(options) == 1
        tracer.follow(call, view.within(reads)._replace(is_present=may_lack or len(options) > 1))


def _dug(tracer: "Tracer", steps: list[Node], view: View) -> View:
    for step in steps:
        if picked := view.picked(index_in(step), step.parent.parent):
            view = picked
        elif keys := _keys_in(tracer, step, view):
            view = view.at(keys[0])._replace(holders=(*view.holders, view.reads))
    return view


def _keys_in(tracer: "Tracer", node: Node, view: View) -> list[Key]:
    """Where some are not known, the value may be read in any way."""
    spread = node.parts[0] if node.kind == "splat_argument" and node.parts else node
    values = members(tracer.evaluator.values(spread, view.frame))
    keys = [each for each in values if isinstance(each, Key) and isinstance(each.value, str)]
    view.reads.is_handed_on |= len(keys) < len(values)
    return keys


def _looked_up(tracer: "Tracer", call: Node, view: View) -> None:
    first, *others = call.arguments
    keys = _keys_in(tracer, first, view)
    if keys and not view.fields:
        view.must_be((DICT, RECORD) if view.encoding.keeps_symbols else (DICT,), call)
    for key in keys:
        if held := view.held_under(key):
            if not call.is_assigned:
                tracer.follow(call, _dug(tracer, others, held) if call.name == "dig" else held)
            continue
        inner = view.under(key, (*_tried_before(tracer, call, view), *view.names(key)))
        if len(keys) > 1:
            inner = inner.at_most(Certainty.UNDER_A_CONDITION)
        if call.is_assigned:
            inner.reads.need.is_averted = inner.reads.use.is_averted = True
            if call.parent.operator == "||=":
                defaulted(tracer, call.parent.parts[-1], inner)
            continue
        if call.name == "dig":
            inner = _dug(tracer, others, inner)
        elif call.name == "fetch" and (fallback := call["block"] or next(iter(others), None)):
            inner = defaulted(
                tracer, (fallback.statements or [fallback])[-1] if call["block"] else fallback, inner
            )
        elif call.name in ("fetch", "require"):
            inner.fails_without(call)
            inner = inner._replace(is_fetched=True)
        tracer.follow(call, inner)


def _tried_before(tracer: "Tracer", call: Node, view: View) -> list[str]:
    """In `h["new"] || h["old"]`, either key will do."""
    first = call.parent.parts[0]
    if call.role != "right" or call.parent.operator != "||" or first.name != "[]" or not first.arguments:
        return []
    is_of_it = first.receiver and call.receiver and first.receiver.text == call.receiver.text
    keys = _keys_in(tracer, first.arguments[0], view) if is_of_it else []
    return [name for key in keys for name in view.names(key)]


def _listed(tracer: "Tracer", call: Node, view: View) -> None:
    found = [view.at(key) for node in call.arguments for key in _keys_in(tracer, node, view)]
    for inner in () if view.held else found:
        if call.name == "fetch_values":
            inner.fails_without(call)
        elif call.name in _ASKING and (guard := raising_guard(call)):
            inner.fails_without(guard)
        elif call.name in _ASKING:
            inner.reads.need.is_tested = True
            tracer.derived(call, inner, "false")
            inner.reads.is_asked_for = True
    if call.name == "slice":
        _sliced(tracer, call, view, found)
    elif call.name == "assert_valid_keys" and not view.reads.is_handed_on:
        view.reads.closing = max(view.reads.closing, view.certainty_at(call))
    elif call.name.endswith("values_at") and call.role == "right":
        for name, inner in zip(call.parent.parts[0].parts, found, strict=False):
            tracer.variable(name, inner)


def _sliced(tracer: "Tracer", call: Node, view: View, kept: list[View]) -> None:
    """Whatever gets the slice, it reads no other keys than these."""
    part = Reads(
        {names: each for names, each in view.reads.keys.items() if any(v.reads is each for v in kept)}
    )
    tracer.follow(call, view._replace(reads=part))


def defaulted(tracer: "Tracer", fallback: Node, view: View) -> View:
    """The value, or else what `fallback` gives."""
    if raises(fallback):
        if fallback.role == "right":
            view.fails_on_nil(fallback.parent)
        else:
            view.fails_without(fallback.parent.parent)
        return view
    values = tracer.evaluator.values(fallback, view.frame)
    if len(values) == 1 and (fixed := as_json(values[0])) is not MISSING:
        view.reads.defaults.append(fixed)
    if fallback.kind == "nil" or (view.is_present and view.fallback != "false"):
        return view
    return view._replace(is_present=True, fallback=_fallback_of(values))


def tested(tracer: "Tracer", node: Node, view: View) -> bool:
    """Whether all that happens to the value here is a test or a choice."""
    above = node.parent
    if above.kind == "binary" and above.operator in ("||", "or"):
        is_first = node.role == "left"
        tracer.follow(above, defaulted(tracer, above.parts[-1], view) if is_first else view)
    elif above.kind == "binary" and above.operator in ("==", "!="):
        _compared(tracer, [each for each in above.parts if each is not node], view)
        if any(each.kind == "nil" for each in above.parts):
            view.is_tested_by(node)
    elif above.kind == "binary" and above.operator == "===":
        view.reads.is_asked_its_kind = True
    elif above.kind == "case" and node.role == "value":
        patterns = (each for arm in above.parts if arm.kind == "when" for each in arm.parts)
        values = [each.parts[0] for each in patterns if each.role == "pattern"]
        _compared(tracer, values, view)
        if raises(arms_of(above)[-1]) and not any(each.kind == "nil" for each in values):
            view.fails_on_nil(above)
    elif above.kind in ("case_match", "match_pattern", "test_pattern") and node.role == "value":
        _matched(above, view)
    elif (call := call_around(node)) and call.name in (*_ASKING, "exclude?") and call.receiver:
        _compared(tracer, [call.receiver], view)
        return False
    elif is_a_test(node):
        view.is_tested_by(node)
    else:
        return False
    return True


def _compared(tracer: "Tracer", others: list[Node], view: View) -> None:
    for node in others:
        given = tracer.evaluator.values(node.parts[0] if node.kind == "splat_argument" else node, view.frame)
        match given:
            # A limit that no call passes, such as the most attempts, may well change.
            case [Literal(int(number))] if node.kind in CONSTANTS and number in tracer.numbers:
                view.reads.constants[node.text.rpartition("::")[2]] = number
        keys = (key for each in given if isinstance(each, Hash) for key in each.entries)
        for value in (*members(given), *keys):
            view.reads.cases |= view.cases(value) if isinstance(value, Key) else set()
            if isinstance(value, Class) and node.parent.role == "pattern":
                view.reads.is_asked_its_kind = True


def _matched(test: Node, view: View) -> None:
    """A pattern's keys are always symbols."""
    arms = [each for each in test.parts if each.kind == "in_clause"] or [test]
    patterns = filter(None, (arm["pattern"] for arm in arms))
    keys = [[key for each in pattern.parts if (key := text_of(each["key"]))] for pattern in patterns]
    raises_otherwise = test.kind != "test_pattern" and not test["else"]
    for key in (key for listed in keys for key in listed):
        inner = view.at(Symbol(key))
        if raises_otherwise and all(key in listed for listed in keys):
            inner.fails_without(test)
