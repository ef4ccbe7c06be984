"""Integer arithmetic in one form, so that `x * 60 * 60` is `3600 * x`."""

from collections import Counter
from itertools import product

from jobcompat.checks.intent.tree import Constant, Node, Polynomial, constant, sort_key

_MOST_TERMS = 64
Terms = dict[tuple[Node, ...], int]


def arithmetic(function: str, arguments: tuple[Node, ...], integers: set[Node]) -> Node | None:
    """The call in its one form. None where it is no arithmetic on nodes that are known to be `integers`."""
    operands = [terms for argument in arguments if (terms := _terms(argument, integers)) is not None]
    if len(operands) < len(arguments):
        return None
    total: Counter[tuple[Node, ...]] = Counter()
    match function, operands:
        case "_+_", [left, right]:
            total.update(left)
            total.update(right)
        case "_-_", [left, right]:
            total.update(left)
            total.subtract(right)
        case "-_", [only]:
            total.subtract(only)
        case "_*_", [left, right] if len(left) * len(right) <= _MOST_TERMS:
            for (one, factor), (other, by) in product(left.items(), right.items()):
                total[tuple(sorted(one + other, key=sort_key))] += factor * by
        case "_/_", [left, right] if (
            list(right) == [()] and right[()] and not any(f % right[()] for f in left.values())
        ):
            total.update({factors: factor // right[()] for factors, factor in left.items()})
        case _:
            return None
    match [(factors, factor) for factors, factor in total.items() if factor]:
        case [] | [((), _)]:
            return constant(total[()])
        case [((node,), 1)]:
            return node
        case several:
            return Polynomial(frozenset(several))


def _terms(node: Node, integers: set[Node]) -> Terms | None:
    if isinstance(node, Polynomial):
        return dict(node.terms)
    if isinstance(node, Constant):
        return {(): node.value} if type(node.value) is int else None
    return {(node,): 1} if node in integers else None
