"""The shortest text that some patterns match and others do not.

States are made as the search reaches them, by derivatives. The length stays a number: once the sets
of reachable states repeat, the search skips ahead to the length that it needs.
"""

from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase, punctuation
from typing import Final, TypeAlias

import msgspec

from jobcompat.formats.solver.budget import LONGEST_TEXT, Budget, Undecided
from jobcompat.formats.solver.text import regex as r


class _Todo(r.Node, frozen=True):
    """What is still to be matched: `head`, and then `rest`."""

    head: r.Node
    rest: "_Todo | None"


# A thread is what is still to be matched, and the look-aheads that are still to be settled.
Looks: TypeAlias = frozenset[tuple[bool, "State"]]
State: TypeAlias = frozenset[tuple[_Todo | None, Looks]]
# For each state that a text of some length reaches: the state before, and the character between.
Layer: TypeAlias = dict[int, tuple[int, str]]

_MATCHED: Final[State] = frozenset({(None, frozenset())})
_EDGE: Final = -1
_SURROGATES: Final = r.Chars((0xD800, 0xE000))
_LIKED: Final = [*map(ord, ascii_lowercase + "1234567890" + ascii_uppercase + "-_." + punctuation + " é")]


def shortest(
    matched: list[r.Node], unmatched: list[r.Node], least: int, most: int | None, budget: Budget
) -> str | None:
    if most is not None and least > most:
        return None
    product = _Product(matched, unmatched, budget)
    layers: list[Layer] = [{0: (0, "")}]
    lengths = {frozenset({0}): 0}
    loop = 0
    while len(layers) <= least and not loop:
        layers.append(product.advance(layers[-1]))
        loop = len(layers) - 1 - lengths.setdefault(frozenset(layers[-1]), len(layers) - 1)

    def layer(length: int) -> Layer:
        return layers[length] if length < len(layers) else layers[-1 - (len(layers) - 1 - length) % loop]

    further = [layer(least)]
    seen = set(further[0])
    while (state := next(filter(product.accepts, further[-1]), None)) is None:
        further.append({new: move for new, move in product.advance(further[-1]).items() if new not in seen})
        seen.update(further[-1])
        if not further[-1] or (most is not None and least + len(further) - 1 > most):
            return None
    if least > LONGEST_TEXT:
        raise Undecided(f"a text of {least} characters is too long to show")
    budget.spend("the patterns", least // 100)
    text = []
    for length in range(least + len(further) - 1, 0, -1):
        state, char = (further[length - least] if length > least else layer(length))[state]
        text.append(char)
    return "".join(reversed(text))


class _Product:
    """All the patterns, run side by side. Its states are numbered, and the first is 0."""

    def __init__(self, matched: list[r.Node], unmatched: list[r.Node], budget: Budget) -> None:
        self.budget = budget
        self.wanted = [True] * len(matched) + [False] * len(unmatched)
        nodes = {node for pattern in matched + unmatched for node in _nodes(pattern)}
        self.sees_words = r.Anchor("b") in nodes or r.Anchor("B") in nodes
        sets = [node for node in nodes if isinstance(node, r.Chars)]
        self.alphabet = _alphabet([*sets, r.WORD] if self.sees_words else sets, budget)
        starts = (p if _anchored(p) else r.Sequence((r.ANYTHING, p)) for p in matched + unmatched)
        self.states = [(_EDGE, tuple(map(_start, starts)))]
        self.numbers = {self.states[0]: 0}
        self.moves: dict[int, dict[int, str]] = {}
        self.steps: dict[tuple[State, int, int], State] = {}

    def accepts(self, number: int) -> bool:
        before, states = self.states[number]
        return [bool(self._step(state, before, _EDGE)) for state in states] == self.wanted

    def advance(self, layer: Layer) -> Layer:
        reached: Layer = {}
        for number in layer:
            if number not in self.moves:
                self.moves[number] = self._moves(number)
            self.budget.spend("the patterns")
            for target, char in self.moves[number].items():
                reached.setdefault(target, (number, char))
        return reached

    def _moves(self, number: int) -> dict[int, str]:
        before, states = self.states[number]
        moves: dict[int, str] = {}
        self.budget.spend("the patterns", len(self.alphabet) // 4)
        for point in self.alphabet:
            after = []
            for state, wanted in zip(states, self.wanted, strict=True):
                after.append(self._step(state, before, point))
                if (not after[-1]) if wanted else after[-1] == _MATCHED:
                    break
            else:
                target = ord("a" if self.sees_words and point in r.WORD else " "), tuple(after)
                if self.numbers.setdefault(target, len(self.states)) == len(self.states):
                    self.states.append(target)
                moves.setdefault(self.numbers[target], chr(point))
        return moves

    def _step(self, state: State, before: int, point: int) -> State:
        if (state, before, point) not in self.steps:
            threads = frozenset(self._threads(state, before, point))
            self.steps[state, before, point] = _MATCHED if threads >= _MATCHED else threads
        return self.steps[state, before, point]

    def _settle(self, looks: Looks, before: int, point: int) -> Looks | None:
        """The look-aheads that are still open after `point`, or None where one has failed."""
        still = set()
        for wanted, state in looks:
            after = self._step(state, before, point)
            if after and after != _MATCHED:
                still.add((wanted, after))
            elif bool(after) != wanted:
                return None
        return frozenset(still)

    def _threads(self, state: State, before: int, point: int) -> Iterator[tuple[_Todo | None, Looks]]:
        work = [
            (todo, still)
            for todo, looks in state
            if (still := self._settle(looks, before, point)) is not None
        ]
        seen = set()
        while work:
            todo, looks = thread = work.pop()
            if thread in seen:
                continue
            seen.add(thread)
            self.budget.spend("the patterns")
            if todo is None:
                yield thread
                continue
            rest = todo.rest
            match todo.head:
                case r.Chars() as allowed if point in allowed:
                    yield rest, looks
                case r.Sequence(parts):
                    for part in reversed(parts):
                        rest = _Todo(part, rest)
                    work.append((rest, looks))
                case r.Either(parts):
                    work += [(_Todo(part, rest), looks) for part in parts]
                case r.Repeat(body, least, most):
                    if not least:
                        work.append((rest, looks))
                    if most != 0:
                        again = r.Repeat(body, max(least - 1, 0), most and most - 1)
                        work.append((_Todo(body, _Todo(again, rest)), looks))
                case r.Ahead(body, wanted):
                    still = self._settle(frozenset({(wanted, _start(body))}), before, point)
                    if still is not None:
                        work.append((rest, looks | still))
                case r.Anchor(symbol):
                    boundary = (before in r.WORD) != (point in r.WORD)
                    if {"^": before == _EDGE, "$": point == _EDGE, "b": boundary, "B": not boundary}[symbol]:
                        work.append((rest, looks))


def _start(pattern: r.Node) -> State:
    return frozenset({(_Todo(pattern, None), frozenset())})


def _anchored(node: r.Node) -> bool:
    match node:
        case r.Sequence((first, *_)):
            return _anchored(first)
        case r.Either(parts):
            return all(map(_anchored, parts))
    return node == r.Anchor("^")


def _nodes(node: r.Node) -> Iterator[r.Node]:
    yield node
    for field in msgspec.structs.astuple(node):
        for part in field if isinstance(field, tuple) else [field]:
            if isinstance(part, r.Node):
                yield from _nodes(part)


def _alphabet(sets: list[r.Chars], budget: Budget) -> list[int]:
    """One character for each class that the patterns cannot tell apart, the most readable first."""
    edges = sorted({0, _SURROGATES.edges[1]} | {edge for members in sets for edge in members.edges})
    budget.spend("the patterns", len(edges) * len(sets) // 50)
    classes: dict[tuple[bool, ...], int] = {}
    for point in _LIKED + edges:
        if point not in _SURROGATES and point < r.END:
            classes.setdefault(tuple(point in members for members in sets), point)
    return list(classes.values())
