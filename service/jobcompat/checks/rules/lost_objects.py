"""A value of which old workers' parser made an object, and which new workers get as plain data."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Place
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import Outline
from jobcompat.values import Path

_CONVERT_IT = "Keep its type, or convert it in the body. If the plain value serves as well, acknowledge this."
_DEEPEST = 12


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for place in pair.arguments if pair.is_reader_newer else ():
        own, reader = place.own, place.reader
        lost = [*_lost(own.type, reader.type, reader.uses, ()), *_lost_in_the_body(own.uses, reader.uses, ())]
        yield from (_problem(place, steps) for steps in lost)


def _lost(meant: Outline, taken: Outline, uses: Outline, steps: Path) -> Iterator[Path]:
    """`uses` is what the new body does with the value."""
    if meant.is_built and not taken.is_built:
        if not (uses.conversion or uses.keys or uses.listed or uses.is_built):
            yield steps
    elif len(steps) < _DEEPEST:
        for step, part in meant.parts.items():
            # A field that has gone is another rule's.
            if step in taken.keys or step not in meant.keys:
                inner = taken.parts.get(step, Outline())
                yield from _lost(part, inner, uses.child(step), (*steps, step))


def _lost_in_the_body(meant: Outline, taken: Outline, steps: Path) -> Iterator[Path]:
    """Within a model that both bodies parse it with. A body that stops parsing knows what it gets."""
    if meant.is_built and taken.is_built:
        yield from _lost(meant, taken, taken, steps)
    else:
        for step in meant.parts.keys() & taken.parts.keys():
            yield from _lost_in_the_body(meant.parts[step], taken.parts[step], (*steps, step))


def _problem(place: Place, steps: Path) -> Problem:
    where = (*place.name, *steps)
    detail = f"{named(where)} was parsed into an object, and now reaches the body as plain data"
    return Problem(UNPROVEN, (*place.path, *steps), detail, (where, "unparsed"), help=_CONVERT_IT)
