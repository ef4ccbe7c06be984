"""What the methods of Ruby, of Rails and of gems make of a value that they are passed."""

import re
from typing import TYPE_CHECKING

from jobcompat.extract.ruby.analysis.builtins import MERGING
from jobcompat.extract.ruby.analysis.invocation import SENDING, callee, invocations
from jobcompat.extract.ruby.analysis.records import table_named, table_queried
from jobcompat.extract.ruby.analysis.sorts import sorts_taken_by
from jobcompat.extract.ruby.analysis.spellings import with_its_format
from jobcompat.extract.ruby.analysis.syntax import CONSTANTS, Node, is_on_self, option, text_of
from jobcompat.extract.ruby.analysis.values import Hash, Literal, Symbol, pattern_of
from jobcompat.extract.ruby.body.cases import members_taken_by, templates_named_by
from jobcompat.extract.ruby.body.conditions import Certainty
from jobcompat.extract.ruby.body.lookups import filled_from
from jobcompat.extract.ruby.body.reads import Lookup, Reads
from jobcompat.extract.ruby.body.views import View
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.formats.call.outline import ANY_CASE, ID

if TYPE_CHECKING:
    from jobcompat.extract.ruby.body.tracer import Tracer

_CONVERTING = (
    *("parse", "at", "iso8601", "locate", "locate_signed", "find_signed", "load", "safe_load", "unsafe_load"),
    *("decode64", "strict_decode64", "urlsafe_decode64", "inflate", "decompress", "decrypt"),
    *("decrypt_and_verify", "verify", "verified", "decode", "gunzip", "unpack", "unescape"),
    *("find_by_token_for", "find_by_token_for!", "parse_query", "parse_nested_query"),
)
_FINDING = re.compile(r"(?:find|where|exists\?|(?:friendly_)?find_(?:sole_|or_create_)?by(?:_(\w+))?)!?")
_OWN_KEYS = (ID, "uuid", "guid", "slug")
_ONE_OF = ("first", "last", "take")
_FAILING_ON_NIL = (
    "find",
    "URI",
    "Integer",
    "Float",
    "BigDecimal",
    "parse",
    "at",
    "iso8601",
    "decode64",
    "strict_decode64",
    "strptime",
)
_HELPERS_FAILING_ON_NIL = ("l", "localize", "time_ago_in_words", "dom_id", "image_tag")
# Rails names the route to a list in the plural, and that needs no record.
_ROUTE_TO_A_RECORD = re.compile(r"(?!root_)\w*(?:[^s]|ss|us)_(?:url|path)")
# The value is the name of a class or a method.
_DISPATCHING = (*SENDING, "const_get", "method")


def passed_to_a_library(tracer: "Tracer", call: Node, argument: Node, view: View) -> bool:
    """Whether it is known what the call makes of the value."""
    if call.name == "Array" or (call.name == "wrap" and call.receiver and call.receiver.text == "Array"):
        # It makes a list of one value, so the job takes both.
        view.reads.is_asked_its_kind = True
        view.reads.conversions.add("Array")
        tracer.derived(call, view, "empty")
    name, receiver = call.name, call.receiver
    owner = receiver.text.rpartition("::")[2] if receiver else ""
    view.must_be(sorts_taken_by(call) if argument is call.arguments[0] else (), call)
    view.named_by(members_taken_by(tracer.evaluator, call, argument, view.frame))
    if tracer.texts:  # Otherwise `render` may well get a record.
        view.named_by(templates_named_by(tracer.evaluator, call, argument, view.frame))
    if owner in ("JSON", "Oj") and name in ("parse", "load", "decode"):
        view.fails_on_nil(call)
        view.reads.decoded = view.reads.decoded or Reads()
        decoded = View(view.reads.decoded, Encoding(False), view.frame, way=view.way, caller=view.caller)
        is_symbolized = any("symbol" in each.text and "true" in each.text for each in call.arguments[1:])
        tracer.follow(call, (is_symbolized and decoded.changed_by("deep_symbolize_keys")) or decoded)
    elif owner == "HashWithIndifferentAccess" or (owner, name) == ("Parameters", "new"):
        tracer.follow(call, view.changed_by("with_indifferent_access") or view)
    elif name in ("format", "sprintf") and call.arguments[1:] == [argument] and argument.kind != "pair":
        return formatted(tracer, call.arguments[0], view)
    elif owner == "OpenStruct":
        tracer.follow(call, view._replace(keys="any", fields=("*",), is_present=True))
    elif name in MERGING[:2] and argument.kind != "pair":
        tracer.follow(call, filled_from(tracer, receiver or call, view, are_defaults=True))
    elif (
        name in ("[]", "fetch") and receiver and receiver.kind in CONSTANTS and argument is call.arguments[0]
    ):
        for table in tracer.evaluator.values(receiver, view.frame):
            is_known = isinstance(table, Hash) and not table.others
            keys = [*table.entries] if isinstance(table, Hash) else []
            view.reads.cases |= {case for key in keys for case in view.cases(key)} if is_known else {ANY_CASE}
            if is_known and Literal(None) not in keys:
                _taken_from_a_table(tracer, call, view)
    else:
        if name in ("[]", "fetch") and receiver and argument is call.arguments[0]:
            tables = tracer.evaluator.values(receiver, view.frame)
            keys = [
                key for each in tables if isinstance(each, Hash) and not each.others for key in each.entries
            ]
            view.reads.cases |= {case for key in keys for case in view.cases(key)}
        elif name in _DISPATCHING and argument is call.arguments[0]:
            view.reads.cases.add(ANY_CASE)
            if not name.startswith("try") and (receiver is None or name != "send"):
                view.fails_on_nil(call)
        elif owner == "File" and argument is call.arguments[0] and argument.kind != "pair":
            view.fails_on_nil(call)
        elif name == "strptime" and argument is call.arguments[0]:
            view.reads.conversions.add(with_its_format(call))
        elif name in _CONVERTING and receiver:
            view.reads.conversions.add(name)
        elif finder := _FINDING.fullmatch(name):
            column = text_of(argument["key"]) or finder[1] or ID
            _queried(tracer, call, column, view)
            if column in _OWN_KEYS and (record := _record_or_nil(call)):
                _found_by(tracer, record, view)
            elif name in ("where", "exists?") and column.rpartition("_")[2] in _OWN_KEYS:
                tracer.derived(call, view, "empty" if name == "where" else "false")
        elif name == "cast":
            tracer.derived(call, view, view.fallback or "false")
        is_the_id = name == "find_by!" and text_of(argument["key"]) in _OWN_KEYS
        is_a_helpers = name not in tracer.evaluator.program.methods and _is_needed_by_a_helper(call, argument)
        if is_the_id or is_a_helpers or (name in _FAILING_ON_NIL and argument.kind != "pair"):
            view.fails_on_nil(call)
        return False
    return True


def _is_needed_by_a_helper(call: Node, argument: Node) -> bool:
    """By one of those that Rails gives to views and mailers."""
    key = text_of(argument["key"]) if argument.kind == "pair" else None
    if not is_on_self(call) and not (call.receiver and call.receiver.text.endswith(("helpers", "I18n"))):
        return False
    if call.name == "mail":
        return key == "to" and not (option(call, "cc") or option(call, "bcc"))
    is_plain = argument.kind not in ("pair", "hash_splat_argument")
    if call.name in _HELPERS_FAILING_ON_NIL:
        return is_plain and argument is call.arguments[0] and not option(call, "default")
    return (is_plain or key == ID) and bool(_ROUTE_TO_A_RECORD.fullmatch(call.name))


def formatted(tracer: "Tracer", template: Node, view: View) -> bool:
    """Whether the template names keys of the value, as `%{k}` and `%<k>d` do. They are always symbols."""
    forms = [pattern_of(each).replace("%%", "") for each in tracer.evaluator.values(template, view.frame)]
    keys = [set(re.findall(r"%[-+ #\d.]*[{<](\w+)[}>]", each)) for each in forms]
    for key in sorted(set().union(*keys)):
        is_in_all = all(key in each for each in keys)
        inner = view if is_in_all else view.at_most(Certainty.UNDER_A_CONDITION)
        inner.at(Symbol(key)).fails_without(template)
    return bool(keys) and all(keys)


def _taken_from_a_table(tracer: "Tracer", call: Node, view: View) -> None:
    if call.name == "[]":
        _found_by(tracer, call, view)
    elif len(call.arguments) == 1 and not call["block"]:
        view.fails_on_nil(call)


def _record_or_nil(query: Node) -> Node | None:
    if query.name == "where":
        return query.parent if query.role == "receiver" and query.parent.name in _ONE_OF else None
    return query if re.fullmatch(r"find_by(?:_\w+)?", query.name) else None


def _found_by(tracer: "Tracer", record: Node, view: View) -> None:
    """No record has nil for its own key, so the job fails on that wherever it fails without the record."""
    found = Reads()
    tracer.aside(record, view.within(found))
    view.reads.drops_the_job |= found.drops_the_job and not view.is_present
    if found.use.is_possible:
        view.at_most(found.use.surest).fails_on_nil(record)


def _queried(tracer: "Tracer", call: Node, column: str, view: View) -> None:
    """A finder of the app's own is followed instead."""
    program, is_own = tracer.evaluator.program, column in _OWN_KEYS
    if call.receiver:
        view.reads.conversions.add("find" if column.rpartition("_")[2] == ID else f"find by {column}")
    for invoked in invocations(tracer.evaluator, call, view.frame):
        table = table_queried(invoked.receiver, program) if is_own else table_named(column, program)
        if table and not callee(invoked):
            view.reads.lookups.add(Lookup(view.certainty_at(call) >= Certainty.PAST_A_RETURN, is_own, table))
