"""A positional parameter with a new name, for which callers also pass something else."""

import re
from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.terms import is_renamed
from jobcompat.formats.solver import terms as t

NEW_PARAMETER = (
    "Add a new parameter, and keep the old one until its jobs have drained. If it is the same value under "
    "another name, acknowledge this."
)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.arguments:
        index = place.path[-1]
        if not isinstance(index, int):
            continue
        written, read = pair.written.taking(index), pair.expected.taking(index)
        if not written or not read or not is_renamed(written, read, pair.written, pair.expected):
            continue
        gone, new = set(written.passed) - set(read.passed), set(read.passed) - set(written.passed)
        finds_the_same = not place.own.uses.rows.isdisjoint(place.reader.uses.rows)
        if gone and new and not finds_the_same and not _end_alike(gone | new):
            sides = (
                f"`{written.name}`, passed as `{_shown(gone, new)}`",
                f"`{read.name}`, passed as `{_shown(new, gone)}`",
            )
            detail = f"argument {index + 1} is written as {sides[0]}, and read as {sides[1]}"
            problem = Problem(UNPROVEN, place.path, detail, sorted(sides), help=NEW_PARAMETER)
            yield pair.shown(problem, place.sent[0], t.at(place.path))


def _end_alike(spellings: set[str]) -> bool:
    """`POST["email"]` and `form.email`. An id may be that of anything."""
    ends = {re.sub(r".*[.\[](\w+)\]?$", r".\1", each) for each in spellings}
    return len(ends) == 1 and ends != {".id"}


def _shown(spellings: set[str], others: set[str]) -> str:
    """`#0` is the caller's first parameter, which a person needs to know only where nothing else differs."""
    short, other = (re.sub(r"#\d+", "…", min(each)) for each in (spellings, others))
    return re.sub(r"\.{3}", "…", min(spellings) if short == other else short)
