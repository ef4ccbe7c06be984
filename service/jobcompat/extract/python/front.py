"""The outermost wrapper of a task's function. A job must fit its parameters before the function's."""

import ast
from itertools import dropwhile
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import defaults
from jobcompat.extract.python.analysis.names import only, origins
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.forwarding import Kinds

_PLACED = ("", "positional-only")


class Front(NamedTuple):
    """`own` are the wrapper's parameters that a job fills by position.

    It passes on `leading` before any `*args`, and `keywords`. Neither has what it injects.
    """

    wrapper: Function
    own: list[ast.arg]
    leading: list[ast.expr]
    keywords: dict[str, ast.expr]

    def narrowed(self, kinds: Kinds) -> Kinds:
        """The parameters that a job fills, where `kinds` are those of the function."""
        given = self._given(kinds)
        found = dict(self._standing_for(each, self.reached_by(each, kinds)) for each in self.own)
        names = {each.arg for each in (*found, *self.own)}
        for parameter, kind in kinds.items():
            is_left = parameter not in given or only(given[parameter]) in self.wrapper.args.kwonlyargs
            if is_left and parameter.arg not in names and (way := self._way_to(parameter, kind)) is not None:
                found[parameter] = way
        return _in_order(found)

    def reached_by(self, own: ast.arg, kinds: Kinds) -> ast.arg | None:
        """The function's parameter to which it passes this one."""
        return next((each for each, value in self._given(kinds).items() if own in origins(value)), None)

    def _given(self, kinds: Kinds) -> dict[ast.arg, ast.expr]:
        given = dict(zip((each for each in kinds if kinds[each] in _PLACED), self.leading, strict=False))
        return given | {each: self.keywords[each.arg] for each in kinds if each.arg in self.keywords}

    def _standing_for(self, own: ast.arg, inner: ast.arg | None) -> tuple[ast.arg, str]:
        """The function's parameter says more of what is read, so it is taken where it can be."""
        if not inner or _has_a_default(inner) != _has_a_default(own):
            return own, ""
        if inner.arg == own.arg:
            return inner, ""
        is_taken = any(
            each.arg == inner.arg for each in ast.walk(self.wrapper.args) if isinstance(each, ast.arg)
        )
        return (own, "") if is_taken or own is not self.own[0] else (inner, "positional-only")

    def _way_to(self, parameter: ast.arg, kind: str) -> str | None:
        """None where no argument gets through to it."""
        spec = self.wrapper.args
        is_named = any(each.arg == parameter.arg for each in spec.kwonlyargs)
        by_name = kind in ("", "keyword-only") and (spec.kwarg or is_named)
        by_place = kind != "keyword-only" and spec.vararg and not is_named
        if by_place:
            return "positional-only" if kind == "" and not by_name else kind
        return "keyword-only" if by_name else None


def _has_a_default(parameter: ast.arg) -> bool:
    function = parent(parent(parameter))
    return isinstance(function, Function) and parameter in defaults(function)


def _in_order(kinds: Kinds) -> Kinds:
    """As Python has them. Where no one signature says it all, this one takes fewer calls."""
    placed = [each for each in kinds if kinds[each] in _PLACED]
    optional = list(dropwhile(lambda each: not _has_a_default(each), placed))
    if stranded := list(dropwhile(_has_a_default, optional)):
        placed = placed[: placed.index(stranded[0])]
        kinds = {each: kind for each, kind in kinds.items() if kind != "var-positional"}
        kinds |= dict.fromkeys(stranded, "keyword-only")
    last = max((index for index, each in enumerate(placed) if kinds[each]), default=-1)
    kinds = kinds | dict.fromkeys(placed[: last + 1], "positional-only")
    return dict(sorted(kinds.items(), key=lambda item: (item[1] == "keyword-only", item[1] not in _PLACED)))
