"""What callers in JavaScript send in another way, where no type says what the handler takes."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Place, Sent
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.rules.stand_ins import CHECK_IT
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import LOST
from jobcompat.formats.solver import terms as t

_STATE_A_TYPE = (
    "Give the data a type, as in `Job<Data>`. If that code does without the key, acknowledge this."
)
_WORDS = {
    "string": "text",
    "number": "a number",
    "boolean": "a boolean",
    "array": "a list",
    "object": "an object",
}


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for argument in pair.arguments if pair.read.binding == "javascript" else ():
        for place in argument.and_within():
            if place.reader.type.is_blank and _is_read(argument, place):
                yield from _of_another_kind(pair, place)
            if pair.is_reader_newer and LOST in place.reader.uses.schema:
                yield from _lacking_new_keys(pair, place)


def _is_read(argument: Place, place: Place) -> bool:
    uses = argument.reader.uses
    for step in place.path[len(argument.path) :]:
        if uses.is_handed_on:
            return True
        if isinstance(step, str) and step not in uses.keys:
            return False
        uses = uses.child(step)
    return bool(argument.reader.uses.schema)


def _of_another_kind(pair: CallPair, place: Place) -> Iterator[Problem]:
    for name in sorted({each.job_name for each in place.sent}, key=str):
        sent = [each for each in place.sent if each.job_name == name]
        expected = [each for each in place.expected if each.job_name == name]
        ours, theirs = (
            (_kinds(sent), _kinds(expected)) if expected else (_kinds(place.sent), _kinds(place.expected))
        )
        if ours and theirs and ours.isdisjoint(theirs):
            kinds = [" or ".join(sorted(each)) for each in (ours, theirs)]
            detail = f"{place.shown} is {kinds[0]} in the release that writes it, and {kinds[1]} in the other"
            problem = Problem(UNPROVEN, place.path, detail, (place.name, sorted(kinds)), help=CHECK_IT)
            yield pair.shown(problem, sent[0], t.at(place.path))


def _lacking_new_keys(pair: CallPair, place: Place) -> Iterator[Problem]:
    """What callers have begun to send, the code that was not followed may have begun to need."""
    if not all(each.is_whole for each in place.sent):
        return
    known = place.reader.keys.union(*(each.value.keys for each in place.sent))
    for key in sorted({key for each in place.expected for key in each.value.required} - known):
        name, path = (*place.name, key), (*place.path, key)
        detail = f"{named(name)} is new, and the object goes to code of yours that cannot be followed"
        problem = Problem(UNPROVEN, path, detail, (name, "lost"), help=_STATE_A_TYPE)
        yield from (pair.shown(problem, sent, t.omitted(path)) for sent in place.sent[:1])


def _kinds(passed: list[Sent]) -> set[str]:
    """Those that are known."""
    types = {str(branch.schema.get("type")) for each in passed for branch in each.value.branches}
    return {_WORDS[each] for each in types & _WORDS.keys()}
