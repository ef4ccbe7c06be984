"""Jinja, and how values are put in words."""

import json
import operator
import re
import shlex
from datetime import UTC, datetime
from typing import Final

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup
from msgspec import UNSET

from jobcompat.checks.pair_report import Meeting
from jobcompat.checks.report import Pair
from jobcompat.dashboard.chart import Chart
from jobcompat.values import Json

_LONGEST_JSON: Final = 20_000
_ONE_LINE: Final = 44
_PASTED: Final = {"previous": "Previous contract", "next": "Next contract"}
_UNITS: Final = (("year", 365 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))


def prose(text: str) -> Markup:
    """Backticks become code."""
    return _marked(text, r"`([^`]+)`", Markup("<code>{}</code>"))


def unbroken(command: str) -> Markup:
    """A browser would end a line after the dashes of an option."""
    return _marked(command, r"(--[a-z-]+)", Markup('<span class="tight">{}</span>'))


def addressed(command: str, registry: str) -> Markup:
    """With `--url` after the subcommand, since all that follows a `--` is no option."""
    program, subcommand, rest = command.split(" ", 2)
    form = Markup('{} {} <span class="tight">--url</span> <span data-registry>{}</span> {}')
    return form.format(program, subcommand, shlex.quote(registry), unbroken(rest))


def _marked(text: str, pattern: str, form: Markup) -> Markup:
    """`join` and `format` escape the text."""
    parts = re.split(pattern, text)  # Every second one is a match.
    return Markup().join(form.format(part) if n % 2 else part for n, part in enumerate(parts))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_json(value: Json, inline: bool = False) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    if not inline and len(text) > _ONE_LINE:
        text = json.dumps(value, ensure_ascii=False, default=str, indent=2)
    return text if len(text) <= _LONGEST_JSON else f"{text[:_LONGEST_JSON]}… (the API has the rest)"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


@pass_context
def when(context: Context, moment: datetime) -> Markup:
    seconds = (context["registry_time"] - moment).total_seconds()
    spans = (counted(int(abs(seconds) // size), unit) for unit, size in _UNITS if abs(seconds) >= size)
    words = "just now"
    if span := next(spans, None):
        words = f"{span} ago" if seconds > 0 else f"in {span}"
    element = Markup('<time datetime="{}" title="{}">{}</time>')
    return element.format(moment.isoformat(timespec="seconds"), stamp(moment), words)


def stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def version(label: str) -> str:
    """A report's label for a version: `3`, another app's `shop/3`, or a word."""
    app, _, number = label.rpartition("/")
    return f"{app} v{number}".lstrip() if number.isdecimal() else _PASTED.get(label, label)


def meeting(pair: Pair | Meeting) -> str:
    words = {"previous": "previous", "next": "new"}
    writer, reader = (words.get(label) or version(label) for label in (pair.writer, pair.reader))
    return f"{writer} payloads on " + (f"the {reader}" if reader.endswith(" reader") else f"{reader} workers")


def markdown(text: object) -> str:
    """Text that stays text, also in a table's cell."""
    return re.sub(r"[\\`*_\[\]<>|&#~]", r"\\\g<0>", " ".join(str(text).split()))


TEMPLATES: Final = Environment(
    loader=PackageLoader("jobcompat.dashboard"),
    autoescape=lambda name: name != "worksheet.md",
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_FILTERS: Final = (prose, unbroken, sentence, as_json, counted, when, stamp, version, meeting, markdown)
TEMPLATES.filters |= {function.__name__: function for function in (*_FILTERS, addressed, shlex.quote)}
TEMPLATES.tests["given"] = lambda value: value is not UNSET
TEMPLATES.globals["Chart"] = Chart
TEMPLATES.tests["has"] = operator.contains
