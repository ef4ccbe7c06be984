"""A bound on a date or a time, as a format of its own with a name such as `date >= 2020-01-01`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

_NAME = re.compile(r"(date|time|date-time) ([<>]=?) (.+)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# JavaScript compares times by the millisecond.
_TICKS = {
    "date": timedelta(days=1),
    "time": timedelta(milliseconds=1),
    "date-time": timedelta(milliseconds=1),
}
_IN_FULL = {"date": "{}T00:00:00Z", "time": "1970-01-01T{}", "date-time": "{}"}


class Bound(NamedTuple):
    """`last` is the outermost moment that is allowed, in the format's ticks."""

    format: str
    upper: bool
    last: int

    def allows(self, text: str) -> bool:
        """As in ajv, a text that cannot be compared is left to the format itself."""
        ticks = _ticks(self.format, text)
        return ticks is None or self._has(ticks)

    def implies(self, other: "Bound") -> bool:
        return (self.format, self.upper) == (other.format, other.upper) and other._has(self.last)

    def _has(self, ticks: int) -> bool:
        return ticks <= self.last if self.upper else ticks >= self.last

    def edges(self) -> Iterator[str]:
        """The moments on both sides of the bound."""
        for step in (0, 1 if self.upper else -1):
            with suppress(OverflowError):
                moment = _EPOCH + (self.last + step) * _TICKS[self.format]
                text = moment.isoformat(timespec="milliseconds").replace(".000", "").replace("+00:00", "Z")
                date, _, time = text.partition("T")
                yield {"date": date, "time": time, "date-time": text}[self.format]


def bound_name(format: str, operator: str, limit: str) -> str:
    return f"{format} {operator} {limit}"


def bound_named(name: str) -> Bound | None:
    """None for any other format, and for a limit that cannot be compared."""
    if not (match := _NAME.fullmatch(name)) or (ticks := _ticks(match[1], match[3])) is None:
        return None
    inward = {"<": -1, ">": 1}.get(match[2], 0)
    return Bound(match[1], upper=match[2].startswith("<"), last=ticks + inward)


def _ticks(format: str, text: str) -> int | None:
    try:
        moment = datetime.fromisoformat(_IN_FULL[format].format(text.upper()))
    except ValueError:
        return None
    return (moment - _EPOCH) // _TICKS[format] if moment.tzinfo else None
