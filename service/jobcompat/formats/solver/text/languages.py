"""What a `pattern` or a `format` allows: the real check, and regular languages around it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.text import regex
from jobcompat.formats.solver.text.formats import FORMATS
from jobcompat.formats.validator import text_check


@dataclass(frozen=True)
class Language:
    """Every text in `narrower` matches, and every text that matches is in `wider`."""

    matches: Callable[[str], bool]
    patterns: tuple[str, str]
    samples: tuple[str, ...] = ()
    checkable: bool = True

    @cached_property
    def narrower(self) -> regex.Node:
        return regex.read_pattern(self.patterns[0], wider=False)

    @cached_property
    def wider(self) -> regex.Node:
        return regex.read_pattern(self.patterns[1], wider=True)


@lru_cache(maxsize=4096)
def language(term: t.Matches) -> Language:
    if term.keyword == "pattern":
        return Language(
            text_check("pattern", regex.strictly_written(term.source)), (term.source, term.source)
        )
    known = FORMATS.get(term.source)
    if known is None:
        # Validators let any text through, but the worker's own code may not.
        return Language(lambda _: True, ("[]", ""), checkable=False)
    patterns = f"^(?:{known.narrower})$", f"^(?:{known.wider})$"
    check = (
        text_check("pattern", patterns[1])
        if known.narrower == known.wider
        else text_check("format", term.source)
    )
    return Language(check, patterns, known.samples)
