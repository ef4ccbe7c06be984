"""A few values of one term, found once. Most questions about a writer are answered by one of them."""

from contextlib import suppress

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Budget, Undecided
from jobcompat.formats.solver.search import Solver
from jobcompat.values import MISSING, Json, Path, get

# A schema that is hard gets no specimens, and loses nothing else by it.
_STEPS = 3000
_MOST_PLACES = 200


class Specimens:
    """Cached values of a term. Each path has its own search, so no answer depends on an earlier one."""

    def __init__(self, term: t.Term) -> None:
        self._term = term
        self._found: dict[Path, list[Json]] = {}

    def at(self, path: Path) -> list[Json]:
        """The smallest value; or, for a place within it, two that differ there. Maybe fewer."""
        if (found := self._found.get(path)) is None:
            found, solver = [], Solver(Budget(_STEPS))
            with suppress(Undecided):
                for _ in range(2 if path else 1):
                    taken = t.one_of_values(get(value, path) for value in found)
                    unlike = t.negate(taken) if found else t.TRUE
                    if (value := solver.find(self._term, t.at(path, unlike))) is MISSING:
                        break
                    found.append(value)
            if len(self._found) < _MOST_PLACES:
                self._found[path] = found
        return found
