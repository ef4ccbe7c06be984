"""What Ruby's own methods and tests read of a value."""

import re
from typing import TYPE_CHECKING

from jobcompat.extract.ruby.analysis.builtins import COPYING, DEFAULTING, MERGING, SELECTING
from jobcompat.extract.ruby.analysis.invocation import SENDING, callee, invocations
from jobcompat.extract.ruby.analysis.syntax import BLOCKS, CONSTANTS, LOOPS, Node, raises, text_of
from jobcompat.extract.ruby.analysis.values import Class, Hash, Key, Symbol, members
from jobcompat.extract.ruby.analysis.variables import parameters_of
from jobcompat.extract.ruby.body.conditions import Certainty, is_a_guard, is_a_test, raising_guard
from jobcompat.extract.ruby.body.places import place_at, place_picked
from jobcompat.extract.ruby.body.reads import Lookup, Reads
from jobcompat.extract.ruby.body.views import View, change_in
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.ruby.records import table_named, table_queried
from jobcompat.extract.ruby.signatures import as_json
from jobcompat.formats.call.outline import ANY_CASE, ID
from jobcompat.values import MISSING

if TYPE_CHECKING:
    from jobcompat.extract.ruby.body.tracer import Tracer

_ASKING = ("key?", "has_key?", "include?", "member?")
_TESTING = ("nil?", "present?", "blank?", "presence", "is_a?", "kind_of?", "respond_to?", "try")
_FINE_WITH_NIL = (
    "to_s",
    "to_i",
    "to_f",
    "to_a",
    "to_h",
    "to_json",
    "inspect",
    "class",
    "in?",
    "as_json",
    "to_param",
    "eql?",
    *COPYING,
)
_BLIND = ("empty?", "any?", "size", "length", "count", "inspect", "class", *_TESTING)
_KEEPING = (*COPYING, *MERGING, *DEFAULTING, "to_h", "to_hash", "to_a", "compact", "except", "uniq")
_CONVERTING = (
    *("parse", "at", "iso8601", "locate", "locate_signed", "find_signed", "load", "safe_load", "unsafe_load"),
    *(
        "decode64",
        "strict_decode64",
        "urlsafe_decode64",
        "inflate",
        "decompress",
        "decrypt",
        "decrypt_and_verify",
    ),
)
_FINDING = re.compile(r"(?:find|where|exists\?|(?:friendly_)?find_(?:sole_|or_create_)?by(?:_(\w+))?)!?")
_OWN_KEYS = (ID, "uuid", "guid", "slug")
_ASKING_THE_KIND = ("is_a?", "kind_of?", "instance_of?", "respond_to?")
# The value is the name of a class or a method.
_RESOLVING = ("constantize", "safe_constantize")
_DISPATCHING = (*SENDING, "const_get")


def called(tracer: "Tracer", call: Node, view: View) -> None:
    """The value is the receiver."""
    name, block = change_in(call), call["block"]
    if view.reads.places and (place := place_picked(call, len(view.reads.places))) is not None:
        _picked(tracer, call, view.picked(place, call))
        return
    if name in view.fields:
        tracer.follow(call, view.at(Symbol(name)))
        return
    if name in _ASKING_THE_KIND or (name == "try" and call.parent.operator == "||"):
        view.reads.is_asked_its_kind |= not is_a_guard(call)
        view.reads.conversions.update(each.text for each in call.arguments if each.text == "Array")
    if name in _RESOLVING:
        view.reads.cases.add(ANY_CASE)
    if name in _TESTING or call.operator == "&.":
        view.is_tested_by(call.parts[0])
        view = view._replace(is_present=view.is_present or call.operator == "&.")
    elif name not in _FINE_WITH_NIL:
        view.fails_on_nil(call)
    if changed := view.changed_by(name):
        tracer.follow(call, changed)
    elif name in ("[]", "fetch", "dig", "delete") and call.arguments:
        _looked_up(tracer, call, view)
    elif name in (*_ASKING, "slice", "values_at", "fetch_values", "extract"):
        _listed(tracer, call, view)
    elif name in _KEEPING:
        view = view._replace(is_present=True) if name in ("to_h", "to_a") else view
        tracer.follow(call, view._replace(way=Certainty.PERHAPS) if name in DEFAULTING else view)
    elif name in (*LOOPS, *SELECTING) and block and len(parameters_of(block)) <= 1:
        _for_each(tracer, block, view)
    elif name not in _BLIND:
        if name in LOOPS and not name.startswith("each_with") and block:
            view.reads.items = view.reads.items or Reads()
            tracer.unpack([each.node for each in parameters_of(block)], view.within(view.reads.items))
        view.reads.is_handed_on = True
        view.reads.is_an_object |= view.encoding.keeps_symbols and name not in _FINE_WITH_NIL


def _picked(tracer: "Tracer", call: Node, view: View) -> None:
    """The call takes the value out of the job's arguments."""
    if call.name == "dig":
        view = _dug(tracer, call.arguments[1:], view)
    elif call.name == "fetch" and len(call.arguments) == 1 and not call["block"]:
        view.fails_without(call)
    tracer.follow(call, view)


def _dug(tracer: "Tracer", steps: list[Node], view: View) -> View:
    for step in steps:
        if (place := place_at(step.text, len(view.reads.places))) is not None:
            view = view.picked(place, step.parent.parent)
        elif keys := _keys_in(tracer, step, view):
            view = view.at(keys[0])
    return view


def _for_each(tracer: "Tracer", block: Node, view: View) -> None:
    view.reads.items = view.reads.items or Reads()
    item = view.within(view.reads.items)
    for declared in parameters_of(block):
        tracer.variable(declared.node, item)
    for use in (*block.names.get("it", ()), *block.names.get("_1", ())):
        if use.enclosing(*BLOCKS) is block and not block["parameters"]:
            tracer.follow(use, item)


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
    for key in keys:
        inner = view.within(view.reads.key((*_tried_before(tracer, call, view), *view.names(key))))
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
        elif call.name == "fetch":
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
    for inner in found:
        if call.name == "fetch_values":
            inner.fails_without(call)
        elif call.name in _ASKING and (guard := raising_guard(call)):
            inner.fails_without(guard)
        elif call.name in _ASKING:
            inner.reads.need.is_tested = True
    if call.name.endswith("values_at") and call.role == "right":
        for name, inner in zip(call.parent.parts[0].parts, found, strict=False):
            tracer.variable(name, inner)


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
    return view._replace(is_present=True)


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
    elif above.kind == "case" and node.role == "value":
        patterns = (each for arm in above.parts if arm.kind == "when" for each in arm.parts)
        _compared(tracer, [each.parts[0] for each in patterns if each.role == "pattern"], view)
    elif above.kind in ("case_match", "match_pattern", "test_pattern") and node.role == "value":
        _matched(above, view)
    elif is_a_test(node):
        view.is_tested_by(node)
    else:
        return False
    return True


def _compared(tracer: "Tracer", others: list[Node], view: View) -> None:
    for node in others:
        for value in members(
            tracer.evaluator.values(node.parts[0] if node.kind == "splat_argument" else node, view.frame)
        ):
            view.reads.cases |= view.cases(value) if isinstance(value, Key) else set()
            if isinstance(value, Class) and node.parent.role == "pattern":
                view.reads.is_asked_its_kind = True


def _matched(test: Node, view: View) -> None:
    """A pattern's keys are always symbols."""
    arms = [each for each in test.parts if each.kind == "in_clause"] or [test]
    for pattern in filter(None, (arm["pattern"] for arm in arms)):
        for key in filter(None, (text_of(each["key"]) for each in pattern.parts)):
            inner = view.at(Symbol(key))
            if test.kind == "match_pattern":
                inner.fails_without(test)


def passed_to_a_library(tracer: "Tracer", call: Node, argument: Node, view: View) -> bool:
    """Whether it is known what the call makes of the value."""
    if call.name == "Array" or (call.name == "wrap" and call.receiver and call.receiver.text == "Array"):
        # It makes a list of one value, so the job takes both.
        view.reads.is_asked_its_kind = True
        view.reads.conversions.add("Array")
    name, receiver = call.name, call.receiver
    owner = receiver.text.rpartition("::")[2] if receiver else ""
    if owner in ("JSON", "Oj") and name in ("parse", "load", "decode"):
        view.fails_on_nil(call)
        view.reads.decoded = view.reads.decoded or Reads()
        decoded = View(view.reads.decoded, Encoding(False), view.frame, way=view.way, caller=view.caller)
        is_symbolized = any("symbol" in each.text and "true" in each.text for each in call.arguments[1:])
        tracer.follow(call, (is_symbolized and decoded.changed_by("deep_symbolize_keys")) or decoded)
    elif owner == "HashWithIndifferentAccess":
        tracer.follow(call, view.changed_by("with_indifferent_access") or view)
    elif name in MERGING[:2] and argument.kind != "pair":
        tracer.follow(call, view._replace(way=Certainty.PERHAPS))
    elif (
        name in ("[]", "fetch") and receiver and receiver.kind in CONSTANTS and argument is call.arguments[0]
    ):
        for table in tracer.evaluator.values(receiver, view.frame):
            is_known = isinstance(table, Hash) and not table.others
            keys = table.entries if isinstance(table, Hash) else ()
            view.reads.cases |= {case for key in keys for case in view.cases(key)} if is_known else {ANY_CASE}
    else:
        if name in _DISPATCHING and argument is call.arguments[0]:
            view.reads.cases.add(ANY_CASE)
        elif name in _CONVERTING and receiver:
            view.reads.conversions.add(name)
        elif finder := _FINDING.fullmatch(name):
            _queried(tracer, call, text_of(argument["key"]) or finder[1] or ID, view)
        if name in ("find", "parse", "Integer") and argument.kind != "pair":
            view.fails_on_nil(call)
        return False
    return True


def _queried(tracer: "Tracer", call: Node, column: str, view: View) -> None:
    """A finder of the app's own is followed instead."""
    program, is_own = tracer.evaluator.program, column in _OWN_KEYS
    if call.receiver:
        view.reads.conversions.add("find" if column.rpartition("_")[2] == ID else f"find by {column}")
    for invoked in invocations(tracer.evaluator, call, view.frame):
        table = table_queried(invoked.receiver, program) if is_own else table_named(column, program)
        if table and not callee(invoked):
            view.reads.lookups.add(Lookup(view.certainty_at(call) >= Certainty.PAST_A_RETURN, is_own, table))
