"""A number within bounds that is a multiple of some steps and of no others, in exact arithmetic."""

import sys
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, islice
from math import ceil, floor, gcd, lcm

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.branch import Branch
from jobcompat.formats.solver.budget import Budget, Undecided
from jobcompat.values import MISSING, Json, exact, freeze

Number = Fraction | int
_LARGEST = int(sys.float_info.max)


def find_number(branch: Branch, kind: t.Kind, budget: Budget) -> Json:
    bounds = branch.having(t.Bound)
    low = max((b for b in bounds if not b.upper), key=lambda b: (b.limit, b.strict), default=None)
    high = min((b for b in bounds if b.upper), key=lambda b: (b.limit, not b.strict), default=None)
    steps = [multiple.step for multiple in branch.having(t.MultipleOf)]
    avoided = [multiple.step for multiple in branch.lacking(t.MultipleOf)]
    (avoided if kind == "fraction" else steps).append(1)

    if steps:
        step = Fraction(lcm(*(s.numerator for s in steps)), gcd(*(s.denominator for s in steps)))
        if any(step % other == 0 for other in avoided):
            return MISSING
        candidates = _multiples(step.numerator if step.denominator == 1 else step, low, high)
    else:
        candidates = _decimals(low, high)

    fitting, unwritable = [], 0
    for number in candidates:
        budget.spend("the numbers")
        if any(number % other == 0 for other in avoided):
            continue
        value = _written(number, kind)
        if value is MISSING:
            unwritable += 1
        elif not branch.excludes(freeze(value)):
            if all((value / float(s)).is_integer() for s in steps if s.denominator > 1 and abs(value) < 1e15):
                return value
            # Exact, but a validator that divides doubles would refuse it: look a little further.
            fitting.append(value)
        if len(fitting) + unwritable > 20:
            break
    if unwritable and not fitting:
        raise Undecided("the numbers in question have more digits than a double holds")
    return fitting[0] if fitting else MISSING


def _written(number: Number, kind: t.Kind) -> Json:
    if kind == "integer":
        return int(number)
    return float(number) if -_LARGEST < number < _LARGEST and exact(float(number)) == number else MISSING


def _multiples(step: Number, low: t.Bound | None, high: t.Bound | None) -> Iterator[Number]:
    """Every multiple within the bounds, from the one nearest to a single step outwards."""
    first = last = None
    if low:
        first = floor(Fraction(low.limit, step)) + 1 if low.strict else ceil(Fraction(low.limit, step))
    if high:
        last = ceil(Fraction(high.limit, step)) - 1 if high.strict else floor(Fraction(high.limit, step))
    start = 1 if first is None else max(first, 1)
    start = start if last is None else min(start, last)
    for distance in count():
        around = (start + distance, start - distance - 1)
        within = [k for k in around if (first is None or k >= first) and (last is None or k <= last)]
        if not within:
            return
        yield from (k * step for k in within)


def _decimals(low: t.Bound | None, high: t.Bound | None) -> Iterator[Number]:
    """Ever finer decimals within the bounds."""
    if low and high and low.limit >= high.limit:
        if low.limit == high.limit and not (low.strict or high.strict):
            yield low.limit
        return
    yield from islice(_multiples(Fraction(1, 2), low, high), 4)
    for digits in count(1):
        yield from islice(_multiples(Fraction(1, 10**digits), low, high), 10 * digits)
