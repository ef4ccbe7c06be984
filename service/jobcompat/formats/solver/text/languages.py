"""What a `pattern` or a `format` allows: the real check, and regular languages around it.

Most formats are not regular, so each is fenced in: witnesses come from a narrower pattern, and proofs from
a wider one. Where the two are the same, that pattern is the format.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.text import regex
from jobcompat.formats.solver.text.moments import bound_named
from jobcompat.formats.validator import text_check


class TextFormat(NamedTuple):
    narrower: str
    wider: str
    samples: tuple[str, ...]
    within: tuple[str, ...] = ()


_ANY = r"[^]*"
_HEX = "[0-9a-fA-F]"
_DATE = (
    r"\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    r"|(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29"
)
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
_TIME = rf"{_CLOCK}:[0-5]\d(?:\.\d+)?(?:[Zz]|[+-]{_CLOCK})"
_ANY_TIME = rf"{_CLOCK}:(?:[0-5]\d|60)(?:\.\d+)?(?:[Zz]|[+-]{_CLOCK})"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_IPV6 = rf"{_HEX}{{1,4}}(?::{_HEX}{{1,4}}){{7}}|::{_HEX}{{0,4}}|(?:{_HEX}{{4}}:){{6}}{_IPV4}"
_HOST = r"[a-zA-Z0-9]{1,61}(?:\.[a-zA-Z0-9]{1,63}){0,3}"
_EMAIL = rf"[a-zA-Z0-9_+]{{1,64}}@{_HOST}"
_ANY_EMAIL = "(?=[^]{3,318}$)[^]+@[^]+"
_URI = r"[a-z]+:(?://[a-z]+(?:\.[a-z]+)*)?(?:/[\w.~-]+)*(?:\?[\w=&]*)?"
_URI_CHARS = r"[\w.~:/?#\[\]@!$&'()*+,;=%-]*"
_SCHEME = "[a-zA-Z][a-zA-Z0-9+.-]*:"
_POINTER = "(?:/(?:[^/~]|~[01])*)*"
_URIS = ("https://example.com/a", "urn:example:a")
_MOMENTS = ("2026-01-15T09:30:00Z", "2026-01-15T09:30:00+01:00", "2026-01-15T09:30:00.123456Z")
_EMAILS = ("user@example.com", "a@localhost", '"a b"@example.com', "a@[127.0.0.1]")


def _exactly(pattern: str, *samples: str, within: tuple[str, ...] = ()) -> TextFormat:
    return TextFormat(pattern, pattern, samples, within)


def _uuid(version: str, variant: str) -> str:
    return f"{_HEX}{{8}}-{_HEX}{{4}}-{version}{_HEX}{{3}}-{variant}{_HEX}{{3}}-{_HEX}{{12}}"


FORMATS: dict[str, TextFormat] = {
    "date": _exactly(_DATE, "2026-01-15"),
    "time": TextFormat(_TIME, _ANY_TIME, ("09:30:00Z", "09:30:00+01:00", "23:59:60Z")),
    "date-time": TextFormat(
        f"(?:{_DATE})[Tt]{_TIME}",
        f"(?:{_DATE})[Tt]{_ANY_TIME}",
        (*_MOMENTS, "2016-12-31T23:59:60Z"),
    ),
    "duration": TextFormat(r"P(?:\d+[YMWD]|T\d+[HMS])", r"P[\dYMWDTHS]{2,}", ("PT5M", "P1DT12H")),
    "uuid": _exactly(_uuid(_HEX, _HEX), "3f2b8c1e-5d47-4a9b-8e60-7c1d2a4f9b35"),
    # As pydantic writes them.
    **{
        f"uuid{n}": _exactly(_uuid(str(n), "[89abAB]"), f"3f2b8c1e-5d47-{n}a9b-8e60-7c1d2a4f9b35")
        for n in range(1, 9)
    },
    "ipv4": _exactly(_IPV4, "192.0.2.1"),
    "ipv6": TextFormat(_IPV6, "(?=.*:)[0-9a-fA-F:.]{2,45}", ("2001:db8::1",)),
    "hostname": TextFormat(
        _HOST, "[a-zA-Z0-9.-]{1,253}", ("example.com", "a-b.example.com"), ("idn-hostname",)
    ),
    "idn-hostname": TextFormat(_HOST, "[^]+", ("example.com", "bücher.example")),
    "email": TextFormat(_EMAIL, _ANY_EMAIL, _EMAILS, ("idn-email",)),
    "idn-email": TextFormat(_EMAIL, "[^]+@[^]+", (*_EMAILS, "é@bücher.example")),
    "uri": TextFormat(_URI, _SCHEME + _URI_CHARS, _URIS, ("uri-reference", "iri", "iri-reference")),
    "uri-reference": TextFormat(
        rf"{_URI}|[\w.~-]*(?:/[\w.~-]+)*", _URI_CHARS, (*_URIS, "/a"), ("iri-reference",)
    ),
    "iri": TextFormat(_URI, _SCHEME + _ANY, (*_URIS, "https://example.com/é"), ("iri-reference",)),
    "iri-reference": TextFormat(rf"{_URI}|[\w.~-]*(?:/[\w.~-]+)*", _ANY, (*_URIS, "/a", "/é")),
    "uri-template": TextFormat(r"(?:[\w/:.-]|\{[a-z]+\})*", _ANY, ("https://example.com/{id}",)),
    "json-pointer": _exactly(_POINTER, "/a/0"),
    "relative-json-pointer": TextFormat(rf"(?:0|[1-9]\d*)(?:#|{_POINTER})", r"\d[^]*", ("0/a",)),
    "regex": TextFormat(r"[\w ]*", _ANY, ("^a+$",)),
}

# Hints for forms and documentation, which constrain nothing. jsonschema/ajv.py has the exceptions.
HINTS = frozenset({"password", "binary", "path", "textarea", "int32", "int64", "float", "double"})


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
        check = text_check("pattern", regex.strictly_written(term.source))
        return Language(check, (term.source, term.source))
    if bound := bound_named(term.source):
        return Language(bound.allows, ("[]", ""), tuple(bound.edges()))
    known = FORMATS.get(term.source)
    if known is None:
        # Validators let any text through, but the worker's own code may not.
        return Language(lambda _: True, ("[]", ""), checkable=False)
    patterns = f"^(?:{known.narrower})$", f"^(?:{known.wider})$"
    is_regular = known.narrower == known.wider
    check = text_check("pattern", patterns[1]) if is_regular else text_check("format", term.source)
    return Language(check, patterns, known.samples)
