"""The tests by which a job ends silently, before it has done anything."""

from collections.abc import Iterable
from itertools import takewhile

from jobcompat.extract.ruby.analysis.presence import present_by
from jobcompat.extract.ruby.analysis.syntax import (
    BLOCKS,
    HANDLERS,
    LOOPS,
    METHODS,
    SEQUENCES,
    Node,
    raises,
    text_of,
)
from jobcompat.extract.ruby.analysis.ways import (
    CHOICES,
    Fact,
    arms_of,
    facts_at,
    facts_in,
    facts_past,
)
from jobcompat.extract.ruby.body.conditions import of_each_member
from jobcompat.extract.ruby.body.views import Fallback, View
from jobcompat.extract.ruby.body.work import Work, is_idle, is_quiet, steps_of, works_ahead

# What each says of an empty list or text.
_OF_AN_EMPTY = {"empty?": True, "blank?": True, "none?": True, "present?": False, "any?": False}
_PREDICATES = ("present?", "blank?", "nil?", "empty?", "any?", "none?", "include?")


def drops_the_job(node: Node, view: View, work: Work) -> bool:
    """Where the value that this gives is missing."""
    if not _may_be_missing(node, view):
        return False
    for guard in node.outwards():
        if guard.kind in METHODS:
            break
        if _demands(facts_past(guard, _aborts), node, view):
            return True
        if _demands(facts_past(guard, _returns), node, view):
            return _is_all_the_work(guard, view, work, is_left=True)
        if _demands(facts_past(guard, _skips), node, view):
            return _is_all_the_work(guard, view, work, is_left=True, only_its_block=True)
        if _holds_all_under(guard, node, view):
            return _is_all_the_work(guard, view, work, is_left=False)
    return False


def gives_nothing(node: Node, view: View) -> bool:
    """Whether its method returns nil or false where the value is missing."""

    def is_such(code: Node) -> bool:
        return code.kind == "return" and all(each.kind in ("nil", "false") for each in code.arguments)

    around = takewhile(lambda each: each.kind not in METHODS, node.outwards())
    return _may_be_missing(node, view) and any(
        _demands(facts_past(each, is_such), node, view) for each in around
    )


def _may_be_missing(node: Node, view: View) -> bool:
    """In a way that a test can tell. Of `a || b`, either will do."""
    is_a_choice = node.operator in ("||", "or") and node.parts[-1].kind != "false"
    return not is_a_choice and (not view.is_present or bool(view.fallback))


def predicate_on(node: Node, view: View) -> tuple[Node, Fallback] | None:
    """The test of the value that is kept for later, and what it gives where the value is missing."""
    if not _may_be_missing(node, view):
        return None
    test = node
    while _is_a_predicate(test.parent) and test.role != "method":
        test = test.parent
    if test is not node and test.role != "condition":
        if _demands(facts_in(test, True), node, view):
            return test, "false"
        if _demands(facts_in(test, False), node, view):
            return test, "true"
    return None


def _is_a_predicate(code: Node) -> bool:
    is_logic = code.operator in ("!", "not", "&&", "and", "||", "or", "==", "!=")
    return is_logic or code.name in _PREDICATES or code.kind == "parenthesized_statements"


def _demands(facts: Iterable[Fact], node: Node, view: View) -> bool:
    every = (each for fact in facts for each in (fact, *of_each_member(fact)))
    return any(_is_ruled_out(each, node, view.fallback) for each in every)


def _is_ruled_out(fact: Fact, node: Node, fallback: Fallback) -> bool:
    """Whether it cannot hold where the value is missing, so that `node` gives `fallback`, or else nil."""
    test, holds = fact
    if fallback == "empty":
        return test.receiver is node and _OF_AN_EMPTY.get(test.name) is (not holds)
    if test.operator in ("==", "!=") and node in test.parts:
        is_equal_then = any(each.kind == (fallback or "nil") for each in test.parts)
        return is_equal_then != (holds == (test.operator == "=="))
    if fallback == "true":
        return test is node and not holds
    return node in present_by(fact) and not (fallback and test.name == "nil?")


def _holds_all_under(guard: Node, node: Node, view: View) -> bool:
    """Whether it does something, and nothing where the value is missing."""
    if guard.receiver and guard.parent.kind in (*SEQUENCES, *METHODS):
        return _is_skipped(guard, node, view)
    arms: list[Node | None] = []
    if guard.kind in CHOICES:
        arms = arms_of(guard)
    elif guard.operator in ("&&", "and", "||", "or") and guard.parent.kind in (*SEQUENCES, *METHODS):
        arms = [guard.parts[-1]]
    if any(each and (each.holds(node) or raises(each)) for each in arms):
        return False
    busy = [each for each in arms if each and not is_quiet(each)]
    return bool(busy) and all(_demands(facts_at(each), node, view) for each in busy)


def _is_skipped(call: Node, node: Node, view: View) -> bool:
    """Whether this last of a chain of calls on the value does nothing where that is missing."""
    chain = list(takewhile(lambda each: each is not call, node.outwards()))
    if not chain or any(each.role != "receiver" for each in chain):
        return False
    if view.fallback == "empty":
        return call.name in LOOPS or call.name.endswith(("_all", "_batches"))
    return not view.fallback and (node.parent.operator == "&." or node.parent.name == "try")


def _is_all_the_work(
    guard: Node, view: View, work: Work, is_left: bool, only_its_block: bool = False
) -> bool:
    """Whether nothing is done on the way to it. Nor after it, unless that code `is_left`."""
    for inner in guard.outwards():
        above = inner.parent
        if inner.kind in (*METHODS, *BLOCKS) and work.is_all_in(inner):
            return True
        if inner.kind in (*METHODS, *HANDLERS) or (inner.role == "condition" and not is_left):
            return False
        if above.kind in CHOICES and view.reads.is_asked_for:
            return False
        if above.kind in SEQUENCES:
            steps = [each for each in steps_of(above) if is_left or not _have_one_condition(each, guard)]
            before = [each for each in steps if each.end <= inner.start]
            after = [each for each in steps if each.start >= inner.end and not is_left]
            if not (all(map(is_idle, before)) and all(map(is_quiet, after))):
                return False
            # A last step under a condition mostly follows the work, where a guard comes ahead of it.
            if not is_left and works_ahead(inner, before, after):
                return False
        elif inner.kind in BLOCKS:
            is_left &= not only_its_block
        elif not (is_left or _only_runs(above, inner)):
            return False
    return False


def _have_one_condition(step: Node, guard: Node) -> bool:
    """So the one is skipped where the other is."""
    ours, theirs = guard["condition"], step["condition"]
    is_alike = step.kind == guard.kind and not step["alternative"]
    return is_alike and ours is not None and theirs is not None and ours.text == theirs.text


def _only_runs(outer: Node, inner: Node) -> bool:
    """Whether it does nothing of its own with what the inner code gives."""
    is_a_branch = outer.kind in (*CHOICES, "when", "in_clause", *METHODS, *BLOCKS)
    return is_a_branch or (outer.operator in ("&&", "and") and inner.role == "right")


def _aborts(code: Node) -> bool:
    """As a callback does to keep the job from running."""
    return code.name == "throw" and [text_of(each) for each in code.arguments] == ["abort"]


def _returns(code: Node) -> bool:
    return code.kind == "return" and _gives_up(code)


def _skips(code: Node) -> bool:
    return code.kind == "next" and _gives_up(code)


def _gives_up(exit: Node) -> bool:
    """A branch that does something first is another way to do the job."""
    return is_quiet(exit.parent if exit.parent.kind in SEQUENCES else exit)
