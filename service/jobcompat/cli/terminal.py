"""Writing for people. What users wrote is shown as text, and never reaches the terminal as a command."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Collection, Iterator, Sequence

import click

_WIDEST = 110


def escaped(text: str) -> str:
    """With each character that is not printable written as JSON would write it."""
    # GitHub's runner takes `##[` for a command wherever it stands in a log.
    text = text.replace("##[", "##\\u005b")
    return (
        text if text.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
    )


def paragraph(text: str, label: str = "", indent: int = 2) -> str:
    """Wrapped on a terminal only, so that logs can be searched, and never inside `code`."""
    text, lead = escaped(text), " " * indent + (f"{label}: " if label else "")
    if sys.stdout.isatty():
        width = max(min(shutil.get_terminal_size().columns, _WIDEST) - len(lead), 30)
        glued = re.sub("`[^`]*`", lambda code: code[0].replace(" ", "\0"), text)
        lines = textwrap.wrap(glued, width, break_long_words=False, break_on_hyphens=False)
        text = ("\n" + " " * len(lead)).join(lines).replace("\0", " ")
    return (click.style(lead, fg="cyan") if label else lead) + text


def table(rows: Sequence[Sequence[str]], numbers: Collection[int] = ()) -> Iterator[str]:
    """The columns of `numbers` are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{cell:{'>' if i in numbers else '<'}{widths[i]}}" for i, cell in enumerate(row))
        yield "  ".join(cells).rstrip()


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def say(text: str, err: bool = False) -> None:
    """click drops the colours where the stream is no terminal."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(text, err=err, color=False if plain else None)


def complain(severity: str, message: str) -> None:
    label = click.style(f"{severity}:", fg="red" if severity == "error" else "yellow", bold=True)
    say(f"{label} {escaped(message)}", err=True)
