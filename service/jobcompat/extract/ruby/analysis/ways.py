"""The ways through a method: what runs on each of them, and which conditions hold at a place."""

from collections.abc import Callable, Iterator
from typing import Final, NamedTuple, TypeAlias

from jobcompat.extract.ruby.analysis.syntax import (
    BLOCKS,
    CONDITIONALS,
    HANDLERS,
    LOOPS,
    METHODS,
    SEQUENCES,
    Node,
    raises,
)

IsSuch: TypeAlias = Callable[[Node], bool]
EXITS: Final = ("return", "next", "break")
CHOICES: Final = (*CONDITIONALS, "conditional", "case", "case_match")
# What the left side is, where the right one runs.
_CONNECTIVES = {"&&": True, "and": True, "||": False, "or": False}
_RESPONDING = ("render", "redirect_to", "head")  # These are true, as in `head :ok and return`.


class Fact(NamedTuple):
    """A condition, without its `!`, and whether it is true."""

    test: Node
    holds: bool


def leaves(node: Node) -> bool:
    return node.kind in EXITS or raises(node)


def arms_of(choice: Node) -> list[Node | None]:
    """With None for an `else` that it lacks. Without one, a `case` of patterns raises."""
    if choice.kind.startswith("case"):
        arms = [
            each if each.kind == "else" else each["body"] for each in choice.parts if each.role != "value"
        ]
        is_whole = choice.kind == "case_match" or any(each.kind == "else" for each in choice.parts)
        return arms if is_whole else [*arms, None]
    return [choice["consequence"] or choice["body"], choice["alternative"]]


def is_on_each_way(code: Node | None, is_such: IsSuch) -> bool:
    """Whether the code cannot end without such a node. A block that is no loop's is taken to run."""
    if code is None or is_such(code):
        return code is not None
    if code.kind in CHOICES:
        test = code["condition"] or code["value"]
        return is_on_each_way(test, is_such) or all(is_on_each_way(each, is_such) for each in arms_of(code))
    if code.kind in SEQUENCES:
        rescues = (each["body"] for each in code.parts if each.kind == "rescue")
        plain = (each for each in code.parts if each.kind not in HANDLERS)
        return any(is_on_each_way(each, is_such) for each in plain) and all(
            is_on_each_way(each, is_such) for each in rescues
        )
    if code.kind.startswith(("while", "until", "for", "lambda")) or code.name in LOOPS:
        return is_on_each_way(code.receiver, is_such)
    is_lazy = code.operator in ("&&", "||", "and", "or", "&.") or code.kind == "rescue_modifier"
    is_lazy &= not (code.kind == "binary" and code.parts[0].name in _RESPONDING)
    return any(is_on_each_way(each, is_such) for each in (code.parts[:1] if is_lazy else code.parts))


def _before(node: Node) -> Iterator[tuple[Node, list[Node]]]:
    """Each piece of its method that it stands in, with the code beside that which has surely run."""
    for inner in node.outwards():
        if inner.kind in METHODS:
            return
        earlier = [each for each in inner.parent.parts if each.end <= inner.start]
        if inner.parent.kind not in SEQUENCES:
            earlier = [each for each in inner.parent.parts if each.role == "condition" and each is not inner]
        yield inner, earlier


def comes_after(node: Node, is_such: IsSuch) -> bool:
    """Whether each way to it leads through such a node."""

    def ends_the_way(code: Node) -> bool:
        return is_such(code) or (leaves(code) and _block_of(code).holds(node))

    earlier = (each for _, before in _before(node) for each in before)
    return any(is_on_each_way(each, ends_the_way) for each in earlier)


def _block_of(exit: Node) -> Node:
    return (exit.enclosing(*BLOCKS) if exit.kind in ("next", "break") else None) or exit.file.root


def facts_at(node: Node, ends_a_way: IsSuch = leaves) -> Iterator[Fact]:
    """By the conditions that it stands under, and by the guards before it."""
    for inner, earlier in _before(node):
        above = inner.parent
        if (test := above["condition"]) and inner is not test:
            is_first = inner.role != "alternative"
            yield from facts_in(test, is_first != above.kind.startswith(("unless", "until")))
        elif above.kind == "binary" and inner.role == "right" and above.operator in _CONNECTIVES:
            yield from facts_in(above.parts[0], _CONNECTIVES[above.operator])
        elif above.kind == "when" and inner.role == "body" and (value := above.parent["value"]):
            yield from () if any(each.text == "nil" for each in above.parts) else [Fact(value, True)]
        for guard in earlier:
            yield from facts_past(guard, ends_a_way)


def facts_past(guard: Node, ends_a_way: IsSuch) -> Iterator[Fact]:
    if guard.kind in CONDITIONALS and (test := guard["condition"]):
        for arm, holds in zip(arms_of(guard), (False, True), strict=True):
            if is_on_each_way(arm, ends_a_way):
                yield from facts_in(test, holds != guard.kind.startswith("unless"))
    elif guard.operator in _CONNECTIVES and is_on_each_way(guard["right"], ends_a_way):
        yield from facts_in(guard.parts[0], not _CONNECTIVES[guard.operator])


def facts_in(test: Node, holds: bool) -> Iterator[Fact]:
    if test.kind == "parenthesized_statements" and test.parts:
        yield from facts_in(test.parts[-1], holds)
    elif test.operator in ("!", "not"):
        yield from facts_in(test.parts[0], not holds)
    elif _CONNECTIVES.get(test.operator) is holds:
        yield from (fact for side in test.parts for fact in facts_in(side, holds))
    else:
        yield Fact(test, holds)


def conditions_at(node: Node) -> set[tuple[str, bool]]:
    """As texts, by which those of two places can be compared."""
    return {(test.text, holds) for test, holds in facts_at(node)}


def rules_out(node: Node, other: Node) -> bool:
    """Whether a condition that holds at the one fails at the other."""
    return not conditions_at(node).isdisjoint((text, not holds) for text, holds in conditions_at(other))
