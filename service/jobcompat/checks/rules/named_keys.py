"""A key that only the newer release sends, and names where its body hands the dict to other code."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.rules.dict_keys import READ_BOTH
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.solver import terms as t


def between_releases(pair: CallPair) -> Iterator[Problem]:
    for argument in pair.arguments:
        words = argument.reader.uses.named - argument.own.uses.named
        for place in argument.and_within() if words else ():
            # What the body is seen to do with a key, the other rules judge.
            for key in sorted(words - place.reader.uses.keys.keys()):
                lacking = [each for each in place.sent if each.is_whole and key not in each.value.keys]
                if lacking and place.expected and all(key in each.value.required for each in place.expected):
                    name, path = (*place.name, key), (*place.path, key)
                    detail = f"{named(name)} is not sent, and the code that gets the dict names it"
                    problem = Problem(UNPROVEN, path, detail, (name, UNPROVEN.code), help=READ_BOTH)
                    yield pair.shown(problem, lacking[0], t.omitted(path))
