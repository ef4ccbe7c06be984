"""How surely some code runs, once its method does."""

from enum import IntEnum
from functools import lru_cache
from itertools import takewhile
from typing import Final, NamedTuple

from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.presence import present_by
from jobcompat.extract.ruby.analysis.syntax import HANDLERS, METHODS, Node, raises
from jobcompat.extract.ruby.analysis.variables import ASSIGNMENTS
from jobcompat.extract.ruby.analysis.ways import (
    CHOICES,
    EXITS,
    Fact,
    IsSuch,
    facts_in,
    facts_past,
    is_on_each_way,
)

_LOOPS = ("while", "until", "while_modifier", "until_modifier")
_FOR_A_MISSING_KEY = ("KeyError", "IndexError", "NoMethodError", "NameError")
_FOR_ANYTHING = ("Exception", "StandardError")
# By a method and what it gives, what its block gave for each member.
_FOR_EACH = {("all?", True): True, ("none?", True): False, ("any?", False): False}
# An object that is made in order to be run is run by one of these.
STARTS: Final = ("initialize", "perform", "call", "run", "execute", "process")


class Certainty(IntEnum):
    PERHAPS = 0
    UNDER_A_CONDITION = 1
    PAST_A_RETURN = 2
    ALWAYS = 3
    AT_ONCE = 4  # All the way to it is in sight, so a test elsewhere does not guard it.


class CodeRun(NamedTuple):
    """All code that runs with the instance variables of an object of this class, and how surely."""

    cls: Namespace
    code: dict[Node, Certainty]


def certainty_of(node: Node) -> Certainty:
    """That it runs, and that the job fails if it raises."""
    found = Certainty.AT_ONCE
    for inner in node.outwards():
        if inner.kind in METHODS:
            is_later = (exit := _first_exit(inner)) is not None and exit.end <= node.start
            return min(found, Certainty.PAST_A_RETURN) if is_later else found
        found = min(found, _within_its_parent(inner))
    return found


def certainty_of_any(nodes: list[Node]) -> Certainty:
    """That the last of them runs, or one in its place in another branch."""
    choices = (each for each in nodes[-1].outwards() if each.kind in CHOICES)
    whole = (each for each in choices if is_on_each_way(each, nodes.__contains__))
    return max(map(certainty_of, (nodes[-1], *whole)))


@lru_cache(maxsize=64)
def _first_exit(method: Node) -> Node | None:
    exits = (each for each in method.walk() if each.kind in EXITS or each.name == "throw")
    return next((each.parent if each.parent.kind.endswith("_modifier") else each for each in exits), None)


def _within_its_parent(node: Node) -> Certainty:
    above = node.parent
    if above.kind in ("body_statement", "begin") and node.kind not in HANDLERS:
        return min(map(_despite, above.parts[-4:]))
    if above.kind == "rescue_modifier" and node.role == "body":
        return Certainty.PERHAPS
    if above.kind in (*CHOICES, *_LOOPS):
        is_optional = node.role not in ("condition", "value")
    elif above.kind in ("binary", "operator_assignment"):
        is_optional = node.role == "right" and above.operator in ("&&", "||", "and", "or", "||=", "&&=")
    else:
        is_optional = above.kind in ("rescue", "rescue_modifier", "lambda")
    return Certainty.UNDER_A_CONDITION if is_optional else Certainty.AT_ONCE


def _despite(clause: Node) -> Certainty:
    """A handler that catches everything, and puts nothing in the value's place, drops the job."""
    if clause.kind != "rescue" or raises(body := clause["body"]):
        return Certainty.AT_ONCE
    listed = clause["exceptions"]
    caught = {each.text.lstrip(":") for each in listed.parts} if listed else {*_FOR_ANYTHING}
    if caught.isdisjoint((*_FOR_A_MISSING_KEY, *_FOR_ANYTHING)):
        return Certainty.AT_ONCE
    goes_on = body and any(each.kind in ASSIGNMENTS for each in body.parts)
    return Certainty.PERHAPS if goes_on or caught & {*_FOR_A_MISSING_KEY} else Certainty.UNDER_A_CONDITION


def raising_guard(node: Node) -> Node | None:
    """The statement that tests this, and raises where it is nil or false."""
    around = takewhile(lambda each: each.kind not in METHODS, node.outwards())
    return next((guard for guard in around if is_demanded_by(guard, node, raises)), None)


def is_demanded_by(guard: Node, node: Node, ends_a_way: IsSuch) -> bool:
    """Whether the way ends at this statement where the node is nil or false."""
    facts = (each for fact in facts_past(guard, ends_a_way) for each in (fact, *of_each_member(fact)))
    return any(node in present_by(fact) for fact in facts)


def of_each_member(fact: Fact) -> list[Fact]:
    """Those in the block of `all?` and the like."""
    holds, block = _FOR_EACH.get((fact.test.name, fact.holds)), fact.test["block"]
    if holds is None or block is None:
        return []
    return [each for last in block.statements[-1:] for each in facts_in(last, holds)]


def is_a_test(node: Node) -> bool:
    above = node.parent
    if above.kind == "binary" and above.operator in ("&&", "and", "||", "or"):
        return node.role == "left" or is_a_test(above)
    return node.role == "condition" or above.kind == "unary"


def is_a_guard(test: Node) -> bool:
    """Whether the job gives up where this test fails."""
    above = test.parent
    body = (above["body"] or above["consequence"]) if above.kind.startswith("unless") else None
    last = body.parts[-1] if body and body.kind == "then" and body.parts else body
    return last is not None and (raises(last) or (last.kind == "return" and not last.arguments))


def reach_of(cls: Namespace, method: Method, within: frozenset[Method] = frozenset()) -> Certainty:
    """How surely one of an object's methods runs."""
    if method.name in STARTS:
        return Certainty.ALWAYS
    calls = cls.calls_of(method.name) if len(within) < 3 else []
    ways = (
        min(certainty_of(call), reach_of(cls, caller, within | {method}))
        for caller, call in calls
        if caller not in within
    )
    return max(ways, default=Certainty.UNDER_A_CONDITION)
