"""A string of a given length that matches some patterns and formats, and not others."""

from collections.abc import Iterable, Iterator

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.branch import Branch
from jobcompat.formats.solver.budget import LONGEST_TEXT, Budget, Undecided
from jobcompat.formats.solver.text import regex
from jobcompat.formats.solver.text.automaton import shortest
from jobcompat.formats.solver.text.languages import FORMATS, Language, language
from jobcompat.formats.solver.text.moments import Bound, bound_named
from jobcompat.values import MISSING, Json

_GUESSES = 12


def find_string(branch: Branch, budget: Budget) -> Json:
    least, most = branch.size("string")
    if (most is not None and least > most) or _contradicts(branch):
        return MISSING
    matched = [language(term) for term in branch.having(t.Matches)]
    unmatched = [language(term) for term in branch.lacking(t.Matches)]

    def fits(text: str) -> bool:
        return (
            least <= len(text) <= (len(text) if most is None else most)
            and not branch.excludes(text)
            and all(allowed.matches(text) for allowed in matched)
            and not any(barred.matches(text) for barred in unmatched)
        )

    if (text := next(filter(fits, _believable(matched, least, most)), None)) is not None:
        return text

    edges = (edge for bound in _bounds(branch.lacking(t.Matches)) for edge in bound.edges())
    if (text := next(filter(fits, edges), None)) is not None:
        return text

    # First within what is sure to fit, for a witness; then within all that might, for a proof.
    sure = [each.narrower for each in matched], [each.wider for each in unmatched]
    possible = [each.wider for each in matched], [each.narrower for each in unmatched]
    excluded = [
        text for values in branch.lacking(t.Values) for text in values.frozen if isinstance(text, str)
    ]
    for wanted, unwanted in [sure] if sure == possible else [sure, possible]:
        failed: list[str] = []
        for _ in range(_GUESSES):
            text = shortest(wanted, [*unwanted, _listed(failed)], max(least, 1), most, budget)
            if text is None or fits(text):
                break
            failed += excluded if branch.excludes(text) else [text]
        if text is not None and fits(text):
            return text
    if fits(""):
        return ""
    if text is None and (
        least or all(each.checkable for each in unmatched) or not _fits_empty(matched, branch)
    ):
        return MISSING
    terms = [*branch.lacking(t.Matches), *branch.having(t.Matches)]
    hard = next((term for term in terms if language(term).narrower != language(term).wider), terms[0])
    known = "cannot be compared exactly" if language(hard).checkable else "is not one that can be checked"
    raise Undecided(f"the {hard.keyword} `{hard.source}` {known}")


def _fits_empty(matched: list[Language], branch: Branch) -> bool:
    return not branch.excludes("") and all(allowed.matches("") for allowed in matched)


def _contradicts(branch: Branch) -> bool:
    """Whether the text is to have a format, and not a wider one."""
    kept, broken = _bounds(branch.having(t.Matches)), _bounds(branch.lacking(t.Matches))
    if any(bound.implies(other) for bound in kept for other in broken):
        return True
    formats = [FORMATS.get(term.source) for term in branch.having(t.Matches) if term.keyword == "format"]
    return any(t.Not(t.Matches("format", name)) in branch.facts for f in formats if f for name in f.within)


def _bounds(terms: Iterable[t.Matches]) -> list[Bound]:
    return [bound for term in terms if term.keyword == "format" and (bound := bound_named(term.source))]


def _believable(matched: list[Language], least: int, most: int | None) -> Iterator[str]:
    samples = [sample for allowed in matched for sample in allowed.samples]
    yield from samples
    if least > LONGEST_TEXT and not matched:
        raise Undecided(f"a text of {least} characters is too long to show")
    if least <= LONGEST_TEXT:
        for text in samples or ["example", "other", "some text", "Example-1"]:
            yield text[:most].ljust(least, "a")


def _listed(texts: list[str]) -> regex.Node:
    spelled = (regex.Sequence(tuple(map(regex.chars, text))) for text in texts)
    return regex.Sequence((regex.Anchor("^"), regex.Either(tuple(spelled)), regex.Anchor("$")))
