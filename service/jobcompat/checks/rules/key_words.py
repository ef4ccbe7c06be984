"""A dict whose making was not followed, and a key that only one release names on the way to the call."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair, Place, Sent
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.rules.dict_keys import READ_BOTH
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.solver import terms as t


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for argument in pair.arguments:
        # The words are noted only for a task that reads keys.
        if _reads_keys(argument.own.uses):
            for place in argument.and_within():
                yield from _lacking(pair, argument, place)


def _lacking(pair: CallPair, argument: Place, place: Place) -> Iterator[Problem]:
    own, uses = place.own.uses, place.reader.uses
    written, expected = _words(argument.sent, place.sent), _words(argument.expected, place.expected)
    changed = [(sent, words) for sent, words in written if words not in [each for _, each in expected]]
    unread = own.keys.keys() - uses.keys.keys()
    is_renamed = any(_count(key, written) > _count(key, expected) for key in unread)
    for key in sorted(uses.keys.keys() if is_renamed else uses.required | uses.needed_later):
        lacking = [(sent, words) for sent, words in changed if key not in words and not sent.is_whole]
        if key in own.needed_later:
            continue
        if key in own.required:
            # Its own task needs the key too, so the word may only have gone out of sight.
            lacking = (
                [] if pair.is_reader_newer else [each for each in lacking if _is_a_slip(each[1], expected)]
            )
        if lacking and _count(key, written) < _count(key, expected):
            name, path = (*place.name, key), (*place.path, key)
            detail = f"{named(name)} is read, and the code that makes the dict names it in only one release"
            problem = Problem(UNPROVEN, path, detail, (name, UNPROVEN.code), help=READ_BOTH)
            yield pair.shown(problem, lacking[0][0], t.omitted(path))


def _is_a_slip(words: set[str], before: list[tuple[Sent, set[str]]]) -> bool:
    """Whether one word has gone or been replaced, and the code is otherwise what it was."""
    return bool(words) and any(len(each - words) == 1 and len(words - each) <= 1 for _, each in before)


def _words(arguments: list[Sent], within: list[Sent]) -> list[tuple[Sent, set[str]]]:
    def of(whole: Sent, part: Outline) -> set[str]:
        return whole.value.words.union(part.keys, *(made.keys for made in part.makers.values()))

    calls = (each for each in arguments if each.call)
    return [(sent, of(whole, sent.value)) for whole in calls for sent in within if sent.call is whole.call]


def _count(key: str, calls: list[tuple[Sent, set[str]]]) -> int:
    return sum(key in words for _, words in calls)


def _reads_keys(uses: Outline) -> bool:
    return bool(uses.keys) or (bool(uses.items.schema) and _reads_keys(uses.items))
