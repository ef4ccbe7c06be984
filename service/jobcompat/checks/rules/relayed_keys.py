"""The keys of data that a task only turns into text and sends on."""

from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.checks.calls.pair import CallPair, Place
from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.rule import Rule
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call import CallSchema
from jobcompat.formats.call.outline import RELAYED, Outline
from jobcompat.values import Path, canonical

RELAYED_KEYS_CHANGED = Rule(
    "RELAYED_KEYS_CHANGED",
    "warning",
    rank=257,
    when="A key comes, goes or becomes optional in data that a task only sends on as text.",
    why="Whichever release runs a job, the same text goes out. Its receiver gets both forms for a while.",
    help="Check that the receiver takes the data with and without the key.",
    sentence="{workers} send on {jobs} with other keys",
)
_ONE_AT_A_TIME = "Make one change in a release. If the receiver takes both forms, acknowledge this."


class _Change(NamedTuple):
    steps: Path
    key: str
    is_lacking: bool  # The reader's own release sends it where the writer may not. Else it is the reverse.


def relays_data(reader: CompiledShape) -> bool:
    parameters = reader.schema.signature.parameters if isinstance(reader.schema, CallSchema) else ()
    return any(RELAYED in Outline.of(each.uses).schema for each in parameters)


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for argument in (each for each in pair.arguments if RELAYED in each.reader.uses.schema):
        changes = _changes_in(argument)
        # A key that goes in one release, and one that comes in another, are two changes.
        alike = (each for step in pair.steps for each in step.arguments if each.name == argument.name)
        at_once = list(map(_changes_in, alike)) if changes and pair.between else [changes]
        for change in sorted(changes, key=repr):
            place = (*change.steps, change.key)
            beside = [each for each in at_once if change in each] or [changes]
            name, doubt = (*argument.name, *place), _doubt(pair, argument, change, set().union(*beside))
            detail = f"{named(name)} is in some jobs and not in others{doubt}"
            rule, help = (UNPROVEN, _ONE_AT_A_TIME) if doubt else (RELAYED_KEYS_CHANGED, None)
            yield Problem(rule, (*argument.path, *place), detail, (name, "relayed"), help=help)


def _changes_in(argument: Place) -> set[_Change]:
    sides = ([each.value for each in passed] for passed in (argument.sent, argument.expected))
    return {each for each in _changes((), *sides) if argument.reader.uses.destination(each.steps)}


def _doubt(pair: CallPair, argument: Place, change: _Change, changes: set[_Change]) -> str:
    steps, key, is_lacking = change
    opposite = (each for each in changes if each.is_lacking != is_lacking)
    if any(each.steps == steps or each.key == key for each in opposite):
        return ", and seems to be renamed or moved"
    own, reader = argument.own.uses, argument.reader.uses
    is_given_up = pair.is_reader_newer and not is_lacking
    if own.destination(steps) != reader.destination(steps) and (is_lacking or is_given_up):
        return ", and the data is sent on in another way"
    if is_given_up and _reads(own, (*steps, key)) and not _reads(reader, (*steps, key)):
        return ", and is no longer read"
    return ""


def _changes(steps: Path, sent: list[Outline], expected: list[Outline]) -> Iterator[_Change]:
    for sides in _alike(_branches(sent), _branches(expected)):
        ours, theirs = ([each for each in side if each.keys or each.is_closed] for side in sides)
        if ours and theirs:
            yield from (_Change(steps, key, False) for key in _beyond(ours, theirs))
            yield from (_Change(steps, key, True) for key in _beyond(theirs, ours))
        children: set[str | int] = {0, *(key for each in ours for key in each.keys)}
        for step in children:
            if all(inner := [_within(side, step) for side in sides]):
                yield from _changes((*steps, step), *inner)


def _alike(sent: list[Outline], expected: list[Outline]) -> list[tuple[list[Outline], list[Outline]]]:
    """All of them, and then those with each tag: one member of a union may keep a key that another loses."""

    def tags(value: Outline) -> set[bytes]:
        return {canonical([key, each.listed]) for key, each in value.keys.items() if len(each.listed) == 1}

    groups = [(sent, expected)]
    for tag in {tag for each in sent for tag in tags(each)}:
        ours, theirs = ([each for each in side if tag in tags(each)] for side in (sent, expected))
        if (ours, theirs) not in groups:
            groups.append((ours, theirs))
    return groups


def _beyond(some: list[Outline], others: list[Outline]) -> set[str]:
    """The keys that `others` never have, and those that they may lack and `some` do not."""
    known = [{key for each in side for key in each.keys} for side in (some, others)]
    sure = [set.intersection(*(each.required for each in side)) for side in (some, others)]
    return (known[0] - known[1]) | (sure[0] - sure[1])


def _reads(uses: Outline, steps: Path) -> bool:
    values = [uses]
    for step in steps[:-1]:
        values = _within(values, step)
    return any(steps[-1] in each.keys for each in _branches(values))


def _branches(values: list[Outline]) -> list[Outline]:
    return [branch for each in values for branch in each.branches]


def _within(values: list[Outline], step: str | int) -> list[Outline]:
    return [child for each in _branches(values) if (child := each.child(step)).schema]
