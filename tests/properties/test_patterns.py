"""Patterns against `regress`, an ECMA 262 engine, and the patterns around a format against its check."""

import re
from itertools import product

import pytest
import regress
from hypothesis import reject

from jobcompat import can_read
from jobcompat.formats.solver.budget import Budget, Exhausted
from jobcompat.formats.solver.terms import Matches
from jobcompat.formats.solver.text.automaton import shortest
from jobcompat.formats.solver.text.languages import FORMATS, language
from jobcompat.formats.solver.text.regex import read_pattern
from jobcompat.formats.validator import text_check
from properties.seeded import for_many_seeds

TEXTS = ["".join(chars) for length in range(5) for chars in product("ab1 \n", repeat=length)]
ATOMS = ["a", "b", "1", ".", r"\d", r"\w", r"\s", r"\W", "[ab]", "[^a]", r"[a-c\d]", r"\n", r"\x61"]


def pattern(rng, depth=2):
    def piece():
        if (kind := rng.random()) < 0.2:
            return rng.choice(["^", "$", r"\b", r"\B", "^", "$"])
        if depth and kind < 0.3:
            return f"(?{rng.choice('=!')}{pattern(rng, depth - 1)})"
        if depth and kind < 0.35:
            return f"(?:{pattern(rng, depth - 1)})"
        # A repeated group starts with a character: `regress` never ends some repeats of an empty match.
        atom = rng.choice(ATOMS)
        atom = f"(?:{atom}(?:{pattern(rng, depth - 1)}))" if depth and kind < 0.5 else atom
        return atom + rng.choice(["", "", "", "*", "+", "?", "{2}", "{1,2}", "{2,}", "*?"])

    return "|".join("".join(piece() for _ in range(rng.randint(1, 3))) for _ in range(rng.choice([1, 1, 2])))


@for_many_seeds
def test_one_pattern_is_within_another_only_if_it_really_is(rng):
    patterns = pattern(rng), pattern(rng)
    least = rng.choice([0, 0, 3])
    matches = [regress.Regex(source, "u").find for source in patterns]
    inner, outer = (read_pattern(source, True) for source in patterns)
    try:
        text = shortest([inner], [outer], least, None, Budget())
    except Exhausted:
        reject()  # That is `unproven`. Hypothesis fails the test if it is common.
    shown = [t for t in TEXTS if len(t) >= least and matches[0](t) and not matches[1](t)]
    if text is None:
        assert not shown, patterns
    else:
        # `regress` misses some matches of a counted group within another, which V8 and Python find.
        is_matched = matches[0](text) or re.search(patterns[0].replace("$", r"\Z"), text, re.ASCII)
        assert len(text) >= least and is_matched and not matches[1](text), (patterns, text)
        assert not shown or len(text) <= len(shown[0]), (patterns, text)


@for_many_seeds
def test_a_format_lies_between_its_two_patterns(rng):
    for name, known in FORMATS.items():
        real = text_check("format", name) if not name[-1].isdigit() or name.startswith("ip") else None
        narrower, wider = (regress.Regex(f"^(?:{source})$", "u").find for source in known[:2])
        for _ in range(10 if real else 0):
            text = list(rng.choice(known.samples))
            for _ in range(rng.randint(1, 2)):
                place = rng.randrange(len(text) + 1)
                text[place : place + rng.randrange(3)] = rng.choices(
                    "0123569aAfzZT-:./@~%#é ", k=rng.randrange(3)
                )
            text = "".join(text)
            assert bool(narrower(text)) <= real(text) <= bool(wider(text)), (name, text)
            assert all(text_check("format", other)(text) for other in known.within if real(text)), (
                name,
                text,
            )


@pytest.mark.parametrize("name", FORMATS)
def test_a_witness_is_valid_for_its_format(name):
    assert all(map(language(Matches("format", name)).matches, FORMATS[name].samples))
    answer = can_read(writer={"type": "string", "format": name}, reader={"type": "integer"})
    assert (answer.verdict, answer.witness) == ("no", FORMATS[name].samples[0])
