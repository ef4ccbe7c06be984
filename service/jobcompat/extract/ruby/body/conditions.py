"""How surely some code runs, once its method does."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.syntax import METHODS, Node, raises

_BRANCHING = (
    *("if", "unless", "elsif", "conditional", "if_modifier", "unless_modifier", "case", "case_match"),
    *("while", "until", "while_modifier", "until_modifier"),
)
_FOR_A_MISSING_KEY = ("Exception", "StandardError", "KeyError", "IndexError", "NoMethodError", "NameError")
# An object that is made in order to be run is run by one of these.
_STARTS = ("initialize", "perform", "call", "run", "execute", "process")


class Certainty(IntEnum):
    PERHAPS = 0
    PAST_A_RETURN = 1
    ALWAYS = 2


class CodeRun(NamedTuple):
    """All code that runs with the instance variables of an object of this class, and how surely."""

    cls: Namespace
    code: dict[Node, Certainty]


def certainty_of(node: Node) -> Certainty:
    """That it runs, and that the job fails if it raises."""
    for inner in node.outwards():
        if inner.kind in METHODS:
            is_later = (exit := _first_exit(inner)) is not None and exit.end <= node.start
            return Certainty.PAST_A_RETURN if is_later else Certainty.ALWAYS
        if _is_optional(inner):
            return Certainty.PERHAPS
    return Certainty.ALWAYS


@lru_cache(maxsize=64)
def _first_exit(method: Node) -> Node | None:
    exits = (each for each in method.walk() if each.kind in ("return", "next"))
    return next((each.parent if each.parent.kind.endswith("_modifier") else each for each in exits), None)


def _is_optional(node: Node) -> bool:
    above = node.parent
    if above.kind in _BRANCHING:
        return node.role not in ("condition", "value")
    if above.kind in ("binary", "operator_assignment"):
        return node.role == "right" and above.operator in ("&&", "||", "and", "or", "||=", "&&=")
    is_rescued = above.kind in ("body_statement", "begin") and any(map(_goes_on, above.parts[-4:]))
    return is_rescued or above.kind in ("rescue", "rescue_modifier", "lambda")


def _goes_on(clause: Node) -> bool:
    if clause.kind != "rescue" or raises(clause["body"]):
        return False
    listed = clause["exceptions"]
    return listed is None or any(each.text.lstrip(":") in _FOR_A_MISSING_KEY for each in listed.parts)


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
    if method.name in _STARTS:
        return Certainty.ALWAYS
    calls = cls.calls_of(method.name) if len(within) < 3 else []
    ways = (
        min(certainty_of(call), reach_of(cls, caller, within | {method}))
        for caller, call in calls
        if caller not in within
    )
    return max(ways, default=Certainty.PERHAPS)
