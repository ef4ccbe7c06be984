"""Whether code has made sure that a value is not nil."""

import re
from collections.abc import Iterator
from itertools import takewhile

from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.syntax import Node, applies_to, is_on_self, raises, text_of
from jobcompat.extract.ruby.analysis.variables import ASSIGNMENTS, occurrences, precedes_surely
from jobcompat.extract.ruby.analysis.ways import (
    Fact,
    comes_after,
    conditions_at,
    facts_at,
    facts_in,
    is_on_each_way,
    leaves,
)

_TRUE_OF_NIL = ("nil?", "blank?")
_DEEPEST = 4


def is_checked(
    node: Node, cls: Namespace | None = None, method: Method | None = None, instead: str = ""
) -> bool:
    """Whether a test of the same expression keeps nil away from it, or has put something in its place.

    With the class and the method that it stands in, the test may be in another method of the object.
    `instead` is another expression to ask about at its place.
    """
    text = instead.replace("&.", ".") or _plain(node)
    steps = (each.parent for each in occurrences(node) if each.is_assigned and each.parent.end <= node.start)
    assigned_at = max((each.start for each in steps if precedes_surely(each, node)), default=0)

    def is_told_by(fact: Fact) -> bool:
        if fact.test.end < assigned_at:
            return False
        own = cls.method(fact.test.name) if cls and is_on_self(fact.test) else None
        return text in (*map(_plain, present_by(fact)), *(_present_within(own, fact) if own else ()))

    def is_known_at(place: Node, method: Method | None, depth: int) -> bool:
        if any(map(is_told_by, facts_at(place, lambda code: leaves(code) or _assigns(code, text)))):
            return True
        calls = cls.calls_of(method.name) if cls and method and not has_locals and depth < _DEEPEST else []
        return bool(calls) and all(is_known_at(call, caller, depth + 1) for caller, call in calls)

    has_locals = bool(_locals_in(node))
    return is_known_at(node, method, 0)


def _present_within(method: Method, fact: Fact) -> Iterator[str]:
    """What the test at the end of the method makes sure of, in the words of its caller."""
    opposites = ("", "nil", "false") if fact.holds else ("true",)
    if any(" ".join(each.text for each in exit.arguments) not in opposites for exit in method.returns):
        return
    pairs = zip(method.parameters, takewhile(_is_one_argument, fact.test.arguments), strict=False)
    given = {
        each.name: _plain(argument)
        for each, argument in pairs
        if each.is_positional and not any(use.is_assigned for use in occurrences(each.node))
    }
    for told in (each for last in method.node.statements[-1:] for each in facts_in(last, fact.holds)):
        for node in (each for each in present_by(told) if _locals_in(each) <= given.keys()):
            yield re.sub(r"(?<![.@:\w])\w+", lambda word: given.get(word[0], word[0]), _plain(node))


def _is_one_argument(node: Node) -> bool:
    return node.kind not in ("pair", "splat_argument", "hash_splat_argument")


def _locals_in(node: Node) -> set[str]:
    return {each.text for each in node.walk() if each.kind == "identifier" and occurrences(each)}


def _plain(node: Node) -> str:
    return node.text.replace("&.", ".")


def present_by(fact: Fact) -> list[Node]:
    """The expressions that cannot be nil then."""
    test, holds = fact
    if test.operator in ("==", "!="):
        sides = [each for each in test.parts if each.kind != "nil"]
        return (
            _with_receivers(sides[0])
            if sides and holds == ((test.operator == "==") == (len(sides) == 2))
            else []
        )
    if test.name in _TRUE_OF_NIL and test.receiver:
        return [] if holds else _with_receivers(test.receiver)
    compared = test.arguments if test.name in ("include?", "match?") else []
    return [each for node in (test, *compared) for each in _with_receivers(node)] if holds else []


def _with_receivers(node: Node) -> list[Node]:
    if node.kind in ("assignment", "parenthesized_statements") or node.operator in (
        "defined?",
        "<",
        ">",
        "=~",
    ):
        return [each for part in node.parts for each in _with_receivers(part)]
    return [node, *(_with_receivers(node.receiver) if node.receiver else ())]


def _assigns(code: Node, name: str) -> bool:
    if code.kind not in ASSIGNMENTS or code.parts[-1].kind == "nil":
        return False
    left = code.parts[0]
    return any(each.text == name for each in (left.parts if left.kind == "left_assignment_list" else [left]))


def is_assigned_before(use: Node, name: str, steps: list[Node]) -> bool:
    """By one of these on each way, or by one that has no condition but those of the use."""
    steps = [each for each in steps if _assigns(each, name) and each.end <= use.start]
    if not steps or comes_after(use, steps.__contains__):
        return bool(steps)
    return any(set() < conditions_at(each) <= conditions_at(use) for each in steps)


class Attribute:
    """An instance variable of the objects of one class."""

    def __init__(self, cls: Namespace, name: str) -> None:
        self._cls, self._name = cls, name

    def may_start_set(self, method: Method | None) -> bool:
        """A gem may fill those of a controller that an action does not assign itself."""
        places = method.node.names.get(self._name, ()) if method else ()
        is_a_gems = self._cls.name.endswith("Controller") and not any(each.is_assigned for each in places)
        return is_a_gems or any(self._is_set_by(each, 0) for each in self._cls.chain("initialize"))

    def is_set_at(self, use: Node, method: Method | None, depth: int = 0) -> bool:
        """Earlier in the method, by a callback, or before each call of the method."""
        receiver = None if is_on_self(use) else use.receiver
        if comes_after(use, lambda code: self._sets(code, receiver, 0)):
            return True
        if receiver:
            # A test of the object may well tell whether it has done its work.
            return is_checked(receiver) or self._sets(receiver, receiver.receiver, 0)
        if method is None or depth > _DEEPEST:
            return False
        steps = [each.parent for each in method.node.names.get(self._name, ())]
        if is_assigned_before(use, self._name, steps) or self._has_a_callback(method):
            return True
        calls = [(caller, call) for caller, call in self._cls.calls_of(method.name) if caller is not method]
        return bool(calls) and all(self.is_set_at(call, caller, depth + 1) for caller, call in calls)

    def _sets(self, code: Node, receiver: Node | None, depth: int) -> bool:
        """`receiver` is the object, where that is not `self`."""
        if receiver is None and _assigns(code, self._name):
            return True
        is_on_it = (
            is_on_self(code) if receiver is None else code.receiver and code.receiver.text == receiver.text
        )
        method = self._cls.method(code.name) if code.name and is_on_it and depth < _DEEPEST else None
        return method is not None and self._is_set_by(method, depth + 1)

    def _is_set_by(self, method: Method, depth: int) -> bool:
        def sets(code: Node) -> bool:
            return self._sets(code, None, depth) or raises(code)

        early = (each for each in method.returns if self._name not in each.parent.text)
        return is_on_each_way(method.node["body"], sets) and all(comes_after(each, sets) for each in early)

    def _has_a_callback(self, action: Method) -> bool:
        """One that returns early is taken to stop the action."""
        for macro in (
            each for cls in self._cls.lineage for each in cls.macros if applies_to(each, action.name)
        ):
            named = filter(None, (self._cls.method(text_of(each) or "") for each in macro.arguments))
            for code in (macro["block"], *(each.node["body"] for each in named if each is not action)):
                if is_on_each_way(code, lambda each: self._sets(each, None, 1)):
                    return True
        return False
