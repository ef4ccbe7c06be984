"""The outermost wrapper of a task's function. A job must fit its parameters before it fits the function's."""

import ast
from collections.abc import Collection
from typing import NamedTuple

from jobcompat.extract.python.analysis.project import Function
from jobcompat.extract.python.forwarding import Kinds

_PLACED = ("", "positional-only")


class Front(NamedTuple):
    """`places` are those of its parameters that stand for the first ones of the function."""

    wrapper: Function
    places: list[ast.arg]

    def narrowed(self, kinds: Kinds, replaced: Collection[int]) -> Kinds:
        """The function's parameters as a job reaches them. In the places `replaced` it gets other values."""
        placed = [each for each, kind in kinds.items() if kind in _PLACED]
        found: Kinds = {}
        for place, own in enumerate(self.places):
            if place in replaced or place >= len(placed):
                found[own] = ""
            else:
                found[placed[place]] = (
                    kinds[placed[place]] if own.arg == placed[place].arg else "positional-only"
                )
        rest = {each: kind for each, kind in kinds.items() if each not in placed[: len(self.places)]}
        names = {each.arg for each in found}
        narrowed = {each: self._kind(each, kind) for each, kind in rest.items() if each.arg not in names}
        return found | {each: kind for each, kind in narrowed.items() if kind is not None}

    def _kind(self, parameter: ast.arg, kind: str) -> str | None:
        """None where no argument gets through to it."""
        spec = self.wrapper.args
        by_name = spec.kwarg or parameter.arg in (each.arg for each in spec.kwonlyargs)
        if by_name and spec.vararg:
            return kind
        if by_name:
            return "keyword-only" if kind in ("", "keyword-only") else None
        if spec.vararg:
            return {"": "positional-only", "keyword-only": None}.get(kind, kind)
        return None
