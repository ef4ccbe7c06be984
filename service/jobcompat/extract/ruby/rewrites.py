"""The code that changes a job's arguments in place, by any alias and in any method that gets them."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from jobcompat.extract.ruby.analysis.binding import places
from jobcompat.extract.ruby.analysis.builtins import SELECTING
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.invocation import SENDING, entered, invocations
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.syntax import (
    HANDLERS,
    METHODS,
    SEQUENCES,
    Node,
    call_around,
    is_logged,
    text_of,
)
from jobcompat.extract.ruby.analysis.values import Hash, pattern_of, texts, without_nil
from jobcompat.extract.ruby.analysis.variables import (
    ASSIGNMENTS,
    Declared,
    change_of,
    is_binding,
    is_changing,
    is_parameter,
    occurrences,
    parameters_of,
    precedes_surely,
    reads_of,
)
from jobcompat.extract.ruby.analysis.ways import CHOICES

# A copy is another list or hash of the same members.
Level = Literal["message", "copied message", "list", "copy", "member"]
_PICKING = (
    *("[]", "fetch", "dig", "at", "first", "second", "third", "last", "find", "detect"),
    *("pop", "shift", "extract_options!"),
)
_KEEPING = ("tap", "itself", "presence", "to_a", "to_h")
_COPYING = (*SELECTING, "dup", "clone", "grep", "flatten", "values", "values_at", "slice", "merge")
_OF_A_RECORD = re.compile(
    r"update|(?!\w*merge|\w+_keys|\w+_values|compact|slice|except|extract|select|reject|filter|map|flatten"
    r"|uniq|sort|reverse|g?sub|strip|\w+case)\w+!"
)
# A gem's method with `!` is taken to change the list, unless its name says that it stores or checks it.
_MAY_CHANGE = re.compile(r"(?!create|insert|update|save|find|valid|check|verify|assert|ensure|authorize)\w+!")
_DEEPEST = 40


class Rewrite(NamedTuple):
    """`way` has the expressions through which the value gets to the change."""

    change: Node
    level: Level
    way: tuple[Node, ...]


class Rewrites:
    """A message has the job under `keys`. Only with `has_records` may an argument be a record.

    With `is_wary`, a key that is not in sight may be one of them.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        keys: tuple[str, ...] = (),
        has_records: bool = False,
        is_wary: bool = False,
    ) -> None:
        self._evaluator, self._keys, self._has_records = evaluator, keys, has_records
        self._is_wary = is_wary
        self._seen: set[tuple[Node, Level, Node | None]] = set()

    def of_variable(self, name: Node, level: Level, way: tuple[Node, ...] = ()) -> Iterator[Rewrite]:
        """From where it gets the value, until it surely has another."""
        others = [each.parent for each in occurrences(name) if each.start > name.start and _is_replaced(each)]
        for use in reads_of(name):
            if not any(each.end <= use.start and precedes_surely(each, use) for each in others):
                yield from self.of(use, level, way)

    def of(self, node: Node, level: Level, way: tuple[Node, ...] = ()) -> Iterator[Rewrite]:
        """`node` gives the value."""
        step = node, level, next(iter(calls_in(way)), None)
        if step in self._seen or len(way) > _DEEPEST or is_logged(node):
            return
        self._seen.add(step)
        above, way = node.parent, (*way, node)
        if node.role in ("receiver", "object") or (above.operator == "<<" and node.role == "left"):
            yield from self._called(above, level, way)
        elif above.kind in ASSIGNMENTS and node.role == "right":
            yield from self._assigned(above.parts[0], level, way)
            yield from self.of(above, level, way)
        elif above.kind in METHODS or above.parent.kind == "return":
            for call in self._callers(node, way):
                yield from self.of(call, level, way)
        elif above.kind == "splat_argument":
            yield from self._passed(above, "member", way) if not level.endswith("message") else ()
        elif above.kind in ("argument_list", "pair"):
            yield from self._passed(above if above.kind == "pair" else node, level, way)
        elif _gives_its_value(node):
            yield from self.of(above, level, way)

    def _called(self, call: Node, level: Level, way: tuple[Node, ...]) -> Iterator[Rewrite]:
        name, is_a_message = call.name, level.endswith("message")
        if (change := _change_by(call, way[-1])) and self._concerns_the_job(call, level):
            yield Rewrite(change, level, way)
        inner: Level = level if is_a_message else "member"
        if name == "values_at" and is_a_message:
            yield from self.of(call, "copy", way) if any(map(self._names_the_job, call.arguments)) else ()
        elif name in _PICKING and is_a_message and not _is_by_place(call):
            if self._names_the_job(call.arguments[0]):
                yield from self.of(call, "member" if name == "dig" and call.arguments[1:] else "list", way)
        elif name in _PICKING:
            yield from self.of(call, inner, way)
        elif name in _KEEPING:
            yield from self.of(call, level, way)
        elif name in _COPYING:
            yield from self.of(call, "copied message" if is_a_message else "copy", way)
        for each in _yielded(call) if name != "fetch" else ():
            given = level if name in ("tap", "then") else inner
            yield from (self.of_variable if is_binding(each) else self.of)(each, given, way)
        if (each_one := call.block_symbol or "").endswith("!") and self._changes_a_member(each_one):
            yield from [Rewrite(call, "member", way)] if not is_a_message else ()

    def _concerns_the_job(self, call: Node, level: Level) -> bool:
        if level != "message":
            return level == "list" or (level == "member" and self._changes_a_member(call.name))
        is_set = call.name == "store" or (call.name == "[]" and call.is_assigned)
        if is_set and call.parent.operator != "||=" and any(map(self._may_name_the_job, call.arguments[:1])):
            return True
        if call.name in ("[]", "store", "delete", "except!"):
            return any(map(self._names_the_job, call.arguments[: None if call.name == "except!" else 1]))
        if call.name in ("merge", "merge!", "deep_merge!", "update"):
            forms = self._evaluator.arguments(call.arguments, self._evaluator.frame_at(call))
            given = (Hash().merged(each) for passed in forms for each in without_nil(passed.gathered.members))
            return any((self._is_wary and each.others) or any(map(each.get, self._keys)) for each in given)
        return call.name == "replace" or call.name.startswith(("deep_", "transform_values"))

    def _changes_a_member(self, name: str) -> bool:
        return not (self._has_records and _OF_A_RECORD.fullmatch(name))

    def _names_the_job(self, key: Node) -> bool:
        return any(each in self._keys for v in self._evaluator.at(key) for each in texts([v]) or ())

    def _may_name_the_job(self, key: Node) -> bool:
        patterns = map(pattern_of, self._evaluator.at(key)) if self._is_wary else ()
        return any(fnmatchcase(name, each) for each in patterns for name in self._keys)

    def _assigned(self, target: Node, level: Level, way: tuple[Node, ...]) -> Iterator[Rewrite]:
        if target.kind == "identifier":
            # A copy that takes a parameter's place is what `super` gets.
            is_passed_on = level == "copied message" and any(map(is_parameter, occurrences(target)))
            level = "message" if is_passed_on else level
            yield from self.of_variable(target, level, way)
        elif target.kind in ("left_assignment_list", "rest_assignment", "destructured_left_assignment"):
            for each in target.parts:
                yield from self._assigned(each, "copy" if target.kind == "rest_assignment" else "member", way)
        elif target.kind == "instance_variable" and (method := self._method_around(target)):
            uses = [*method.owner.places_of(target.text), *method.owner.calls_of(target.text[1:])]
            for use in (use for _, use in uses if not is_binding(use) and not occurrences(use)):
                yield from self.of(use, level, way)

    def _passed(self, argument: Node, level: Level, way: tuple[Node, ...]) -> Iterator[Rewrite]:
        if (call := call_around(argument)) is None or argument not in call.arguments:
            return
        if call.kind == "yield":
            blocks = filter(None, (each["block"] for each in self._callers(call, way)))
            for taker in (
                each
                for block in blocks
                for each in parameters_of(block)[call.arguments.index(argument) :][:1]
            ):
                yield from self.of_variable(taker.node, level, way)
            return
        if call.name == "Array" or call.text.startswith("Array.wrap"):
            yield from self.of(call, level, way)
            return
        invoked = invocations(self._evaluator, call, self._evaluator.frame_at(call))
        methods = dict.fromkeys(target[0] for each in invoked if (target := entered(each)))
        if not methods and level == "list" and argument.kind != "pair" and _MAY_CHANGE.fullmatch(call.name):
            yield Rewrite(call, level, way)
        # What a job's own body does with them is read elsewhere.
        for method in (each for each in methods if each.name != "perform"):
            for taker in _takers(method, call, argument):
                self._evaluator.program.note(method)
                yield from self.of_variable(taker.node, "copy" if taker.kind == "rest" else level, way)

    def _callers(self, node: Node, way: tuple[Node, ...]) -> list[Node]:
        """Of the method in which it stands."""
        if (method := self._method_around(node)) is None:
            return []
        on_the_way = [each for each in calls_in(way) if each.name == method.name]
        return on_the_way or [call for _, call in method.owner.calls_of(method.name)]

    def _method_around(self, node: Node) -> Method | None:
        return self._evaluator.program.method_around(node)


def _change_by(call: Node, receiver: Node) -> Node | None:
    """The code that changes the receiver itself."""
    if call.parent.kind == "left_assignment_list":
        return call.parent.parent
    if call.name == "merge" and (taker := call_around(call)) and taker.name == "super":
        return call  # The copy goes on in its place.
    if call.name in SENDING:
        named = text_of(call.arguments[0]) if call.arguments else None
        return call if named and is_changing(named) else None
    change = change_of(receiver)
    return change if change is call or call.is_assigned else None


def _is_replaced(name: Node) -> bool:
    return is_binding(name) and name.parent.kind == "assignment"


def _is_by_place(call: Node) -> bool:
    return not call.arguments or call.arguments[0].kind == "integer"


def _gives_its_value(node: Node) -> bool:
    above = node.parent
    if above.kind in SEQUENCES:
        return node in [each for each in above.parts if each.kind not in HANDLERS][-1:]
    return above.operator in ("||", "&&") or (above.kind in CHOICES and node.role != "condition")


def _yielded(call: Node) -> list[Node]:
    """The parameters of its block, or else where that has `it`."""
    if (block := call["block"]) is None:
        return []
    declared = [each.node for each in parameters_of(block)]
    if call.name in ("each_with_object", "each_with_index", "reduce", "inject"):
        return declared[:1] if call.name.startswith("each") else declared[1:]
    return declared or [*block.names.get("it", ()), *block.names.get("_1", ())]


def _takers(method: Method, call: Node, argument: Node) -> list[Declared]:
    if argument.kind == "pair":
        named = (each for each in method.parameters if each.kind == "keyword")
        return [each for each in named if each.name == text_of(argument["key"])]
    plain = [each for each in call.arguments if each.kind not in ("pair", "hash_splat_argument")]
    if argument.kind == "splat_argument":
        return [each for each in method.parameters if each.is_positional or each.kind == "rest"]
    found = places(method.parameters, len(plain)) or places(method.parameters, len(plain) + 1) or []
    return found[plain.index(argument) :][:1]


def calls_in(way: Iterable[Node]) -> list[Node]:
    """Those that hand the value on."""
    arguments = (each.parent if each.parent.kind in ("pair", "splat_argument") else each for each in way)
    return list(filter(None, map(call_around, arguments)))
