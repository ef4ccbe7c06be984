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
        # One release fills the place, and the other has a new name for it and leaves it empty.
        is_given_up = pair.expected.calls and not place.expected and any(each.call for each in place.sent)
        if is_given_up and not any(name.startswith("_") for name in (written.name, read.name)):
            detail = f"argument {index + 1} is written as `{written.name}`, and read as `{read.name}`"
            problem = Problem(
                UNPROVEN, place.path, detail, sorted([written.name, read.name]), help=NEW_PARAMETER
            )
            yield pair.shown(problem, place.sent[0], t.at(place.path))
        gone, new = set(written.passed) - set(read.passed), set(read.passed) - set(written.passed)
        finds_the_same = not place.own.uses.rows.isdisjoint(place.reader.uses.rows)
        if gone and new and not finds_the_same and not _end_alike(gone | new):
            identity = sorted([_tag(written.name, gone, new), _tag(read.name, new, gone)])
            detail = (
                f"argument {index + 1} is written as `{written.name}` and read as `{read.name}`, "
                f"and callers pass {difference(gone, new)}"
            )
            problem = Problem(UNPROVEN, place.path, detail, identity, help=NEW_PARAMETER)
            yield pair.shown(problem, place.sent[0], t.at(place.path))


def _end_alike(spellings: set[str]) -> bool:
    """`POST["email"]` and `form.email`. An id may be that of anything."""
    ends = {re.sub(r".*[.\[](\w+)\]?$", r".\1", each) for each in spellings}
    return len(ends) == 1 and ends != {".id"}


def difference(gone: set[str], new: set[str]) -> str:
    written, read = _spoken(min(gone)), _spoken(min(new))
    if written and read and written != read:
        return f"{written} for the one and {read} for the other"
    return "different values for the two"


def _spoken(spelling: str) -> str | None:
    """None for one that a person would not know as their code. `#0` is the caller's first parameter."""
    if attribute := re.fullmatch(r"(?:#\d+|\.{3})\.([\w.]+)", spelling):
        return f"an object's `{attribute[1]}`"
    return None if re.search(r"#\d|\.{3}|\[\]", spelling) else f"`{spelling}`"


def _tag(name: str, spellings: set[str], others: set[str]) -> str:
    """One side's part of the key, so it must never change."""
    short, other = (re.sub(r"#\d+", "…", min(each)) for each in (spellings, others))
    passed = re.sub(r"\.{3}", "…", min(spellings) if short == other else short)
    return f"`{name}`, passed as `{passed}`"
