"""Calls: the app's own methods that one may run, and what it gives."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Final

from jobcompat.extract.ruby.analysis import flow, selections
from jobcompat.extract.ruby.analysis.binding import bound
from jobcompat.extract.ruby.analysis.builtins import of_builtin, plain_name
from jobcompat.extract.ruby.analysis.fields import Fields
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.presence import is_checked
from jobcompat.extract.ruby.analysis.records import objects_like
from jobcompat.extract.ruby.analysis.syntax import BLOCKS, Node, is_on_self
from jobcompat.extract.ruby.analysis.values import (
    Array,
    Class,
    Entry,
    Frame,
    Given,
    Hash,
    Instance,
    Key,
    Literal,
    Opaque,
    Passed,
    Result,
    SomeClass,
    Symbol,
    Text,
    Value,
    Values,
    as_array,
    members,
    pattern_of,
    root_of,
    without_nil,
)
from jobcompat.extract.ruby.analysis.ways import rules_out

if TYPE_CHECKING:
    from jobcompat.extract.ruby.analysis.evaluation import Evaluator

SENDING: Final = ("send", "public_send", "__send__", "try", "try!")
_MAPPING = ("map", "collect", "filter_map", "flat_map")
_MOST_RECEIVERS = 200


def invocations(evaluator: "Evaluator", call: Node, frame: Frame, wanted: str = "") -> Iterator[Result]:
    """For each receiver. Where `send` is given a name that is not known, that has a `*`.

    With `&:wanted`, they are the calls that are made of each member.
    """
    receivers = evaluator.values(call.receiver, frame) if call.receiver else frame.selves
    names, skipped = [call.name], 0
    if wanted and call.block_symbol == wanted:
        receivers, names, skipped = members(receivers), [wanted], len(call.arguments)
    elif call.name == "super" and frame.method:
        names = [frame.method.name]
    elif call.name in SENDING and call.arguments:
        names = list(dict.fromkeys(map(pattern_of, evaluator.values(call.arguments[0], frame))))
        skipped = 1
    for receiver in receivers if len(receivers) <= _MOST_RECEIVERS or is_on_self(call) else [Opaque()]:
        if receiver != Literal(None) or call.name.startswith("to_"):
            yield from (Result(receiver, name, call, frame, skipped) for name in names)


def callee(invoked: Result) -> Method | None:
    receiver, current = invoked.receiver, invoked.frame.method
    if not isinstance(receiver, Class | Instance):
        return None
    chain = receiver.namespace.chain(invoked.name, isinstance(receiver, Class))
    if invoked.call.name == "super" and current:
        nodes = [each.node for each in chain]
        chain = chain[nodes.index(current.node) + 1 :] if current.node in nodes else []
    return chain[0] if chain else None


def entered(invoked: Result) -> tuple[Method, Value] | None:
    """The method that gets the arguments, and its `self`."""
    if method := callee(invoked):
        return method, invoked.receiver
    if invoked.name == "new" and isinstance(invoked.receiver, Class):
        cls = invoked.receiver.namespace
        return (method, Instance(cls, invoked)) if (method := cls.method("initialize")) else None
    if isinstance(invoked.receiver, Class) and (cls := invoked.receiver.namespace).superclass:
        # A base class may hand what it is asked on to a new instance, as that of mailers does.
        is_open = not cls.lineage[-1].bodies and invoked.name != "name"
        return (method, Instance(cls)) if is_open and (method := cls.method(invoked.name)) else None
    return None


def result(evaluator: "Evaluator", call: Node, frame: Frame) -> Values:
    found: Values = []
    by_method: dict[Method, list[Result]] = {}
    unknown: list[Result] = []
    for invoked in invocations(evaluator, call, frame):
        if method := callee(invoked):
            by_method.setdefault(method, []).append(invoked)
        elif values := _of_a_record(evaluator, invoked):
            found += values
        else:
            unknown.append(invoked)
    for method, alike in by_method.items():
        found += _returned(evaluator, method, alike)
    if is_on_self(call) and call.name not in ("class", "new", "set", "with", "name"):
        # A base class may leave a method to its heirs, and all that lack it are alike.
        is_class = bool(unknown) and isinstance(unknown[0].receiver, Class)
        unknown = unknown if is_class and not by_method else [] if by_method else unknown[:1]
    if is_on_self(call):
        evaluator.selves(frame)
    found += (value for invoked in unknown for value in _of_a_library(evaluator, invoked))
    may_be_nil = _may_give_nil(call) or any(map(evaluator.delegates.may_give_nil, unknown))
    return [*found, Literal(None)] if may_be_nil else found


def _may_give_nil(call: Node) -> bool:
    """By what the source says. After a `&.`, nil skips the rest of the chain."""
    if call.name in ("presence", "try") and call.receiver and not is_checked(call.receiver):
        return True
    while call.receiver:
        if call.operator == "&." and not is_checked(call.receiver):
            return True
        call = call.receiver
    return False


def _of_a_record(evaluator: "Evaluator", invoked: Result) -> Values:
    """By the method of its model. What that does not show still goes by the call."""
    records = (
        objects_like(invoked.receiver, evaluator.program) if invoked.name in evaluator.program.methods else []
    )
    by_method = {callee(own): own for own in (replace(invoked, receiver=each) for each in records)}
    if not any(by_method):
        return []
    found = (
        v
        for method, own in by_method.items()
        for v in (_returned(evaluator, method, [own]) if method else [own])
    )
    return [each if isinstance(each, Hash | Array) or each == Literal(None) else invoked for each in found]


def _returned(evaluator: "Evaluator", method: Method, alike: list[Result]) -> Values:
    found: Values = []
    call = alike[0].call
    exits = [each for each in method.returns if not (is_on_self(call) and rules_out(each, call))]
    for passed in evaluator.passed_to(alike[0]):
        inner = Frame([each.receiver for each in alike], method, bound(method, passed))
        if inner.given is None:
            return [alike[0]]
        found += evaluator.last_of(method.node.statements, inner)
        found += (value for exit in exits for value in _given_by(evaluator, exit, inner))
    # Of any other method, its name says more than its code, and lasts longer.
    if found and all(isinstance(root_of(v), Opaque | Given | Instance) and not _is_made(v) for v in found):
        return [alike[0]]
    evaluator.program.note(method)
    return found


def _given_by(evaluator: "Evaluator", exit: Node, frame: Frame) -> Values:
    """By a `return` or a `next`."""
    if len(exit.arguments) == 1 and exit.arguments[0].kind != "pair":
        return evaluator.values(exit.arguments[0], frame)
    forms = [each.gathered for each in evaluator.arguments(exit.arguments, frame)] if exit.arguments else []
    return [v for each in forms for v in (each.items[0] if len(each.items) == 1 else [each])] or [
        Literal(None)
    ]


def _is_made(value: Value) -> bool:
    return isinstance(value, Instance | Given)


def _of_a_library(evaluator: "Evaluator", invoked: Result) -> Values:
    receiver, name, call, frame = invoked.receiver, invoked.name, invoked.call, invoked.frame
    block = call["block"]
    if isinstance(receiver, Class | Instance) and (found := _of_an_object(evaluator, receiver, invoked)):
        return found
    if name in selections.VERBS and isinstance(receiver, Result | Opaque | Instance | Given):
        chosen = [selections.selected(invoked, each) for each in evaluator.passed_to(invoked)]
        if all(chosen):
            return list(filter(None, chosen))
    if name in ("constantize", "safe_constantize"):
        return _class_named(evaluator, pattern_of(receiver))
    if name in _MAPPING and block:
        exits = (each for each in block.walk() if each.kind == "next" and each.enclosing(*BLOCKS) is block)
        items = evaluator.last_of(block.statements, frame)
        items += (value for exit in exits for value in _given_by(evaluator, exit, frame))
        items = items if name in ("map", "collect") else without_nil(items)
        return [Array(rest=(members(items) if name == "flat_map" else items) or [Opaque()])]
    if name in flow.BATCHING and not block:
        return [Array(rest=[flow.batch_of(receiver, call, frame)])]
    if name == "pluck" and len(call.arguments) > 1:
        return [Array(rest=[Array(tuple([Opaque()] for _ in call.arguments))])]
    if name in ("zip", "product") and not block:
        lists = [[receiver], *(evaluator.values(each, frame) for each in call.arguments)]
        return [Array(rest=[Array(tuple(members(each) or [Opaque()] for each in lists))])]
    if name in ("tap", "then") and block:
        return [flow.opened(receiver)] if name == "tap" else evaluator.last_of(block.statements, frame)
    if name.endswith("transform_keys"):
        name, block = plain_name(call), None
    if name in _MAPPING and call.block_symbol in ("constantize", "safe_constantize"):
        named = (each for v in as_array(receiver).members for each in _class_named(evaluator, pattern_of(v)))
        return [Array(rest=list(named))]
    is_plain = isinstance(receiver, Hash | Array | Literal | Symbol | Text)
    if isinstance(receiver, Hash) and block and name != "fetch":
        return [invoked]
    forms = evaluator.passed_to(invoked) if is_plain or "merge" in name else [Passed()]
    found = [value for each in forms for value in of_builtin(receiver, name, each) or [invoked]]
    if name == "fetch" and block and is_plain:
        found += evaluator.last_of(block.statements, frame)
    return found


def _of_an_object(evaluator: "Evaluator", receiver: Class | Instance, invoked: Result) -> Values:
    namespace, name, is_class = receiver.namespace, invoked.name, isinstance(receiver, Class)

    def first() -> Values:
        return [value for passed in evaluator.passed_to(invoked) for value in passed.at(0)]

    if name == "class" and isinstance(receiver, Instance):
        return [Class(namespace, is_named=receiver.made_by is not None)]
    if any(name in side.readers for side in namespace.sides(is_class)):
        return flow.of_attribute(evaluator, f"@{name}", Frame([receiver]), invoked.call, invoked.frame)
    if isinstance(receiver, Instance):
        return _of_a_struct(evaluator, receiver, name)
    if name == "new" and namespace.bodies:
        return [Instance(namespace, invoked)]
    if name == "const_get":
        inner = (f"{namespace.name}::{pattern_of(each)}" for each in first())
        names = (each.removeprefix("Object::").removeprefix("Kernel::") for each in inner)
        return [value for each in names for value in _class_named(evaluator, each)]
    if name in ("subclasses", "descendants") and namespace.bodies:
        heirs = (each for each in evaluator.program.heirs(namespace) if each is not namespace)
        chosen = [each for each in heirs if name == "descendants" or each.superclass is namespace]
        return [Array(rest=[Class(each, is_named=False) for each in chosen] or [Opaque()])]
    if namespace.name in ("JSON", "Oj") and name in ("generate", "dump"):
        return [Text(content=first())]
    if namespace.name == "Array" and name == "wrap":
        return [replace(as_array(each), source=None) for each in first()]
    return []


def struct_made_by(invoked: Result) -> Fields | None:
    """Where the call is the `new` of a Struct or a Data, and no method of the app's takes its arguments."""
    is_new = invoked.name == "new" and isinstance(invoked.receiver, Class) and not entered(invoked)
    return invoked.receiver.namespace.fields if is_new and isinstance(invoked.receiver, Class) else None


def _of_a_struct(evaluator: "Evaluator", struct: Instance, name: str) -> Values:
    fields, made_by = struct.namespace.fields, struct.made_by
    if not fields or name not in (*fields.nodes, "to_h", "as_json", "to_json", "to_a"):
        return []
    evaluator.program.footprint.called.add(struct.namespace.short_name)
    forms = evaluator.passed_to(made_by) if made_by and struct_made_by(made_by) else []
    entries: dict[Key, Entry] = {}
    for index, field in enumerate(fields.nodes):
        given = (each.keywords.get(field) if each.keywords else each.at(index) for each in forms)
        is_known = bool(forms) and not (fields.takes_a_hash or any(each.keywords for each in forms))
        unknown = Literal(None) if is_known and not any(evaluator.program.assignments_to(field)) else Opaque()
        entries[Symbol(field)] = Entry([value for values in given for value in values] or [unknown])
    if name == "to_a":
        return [Array(tuple(each.values for each in entries.values()))]
    if name in fields.nodes:
        return entries[Symbol(name)].values
    return of_builtin(Hash(entries), name, Passed()) or []


def _class_named(evaluator: "Evaluator", pattern: str) -> Values:
    pattern = pattern.removeprefix("::")
    return [SomeClass(pattern) if "*" in pattern else Class(evaluator.program.constants.by_text(pattern))]
