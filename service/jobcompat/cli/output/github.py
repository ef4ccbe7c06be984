"""Workflow commands, which GitHub Actions shows as annotations, and the summary of the step."""

import os
from pathlib import Path as File

from jobcompat.cli.output import Result, markdown
from jobcompat.cli.output.details import Item, items, summary, unread
from jobcompat.cli.terminal import escaped

_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(result: Result) -> str:
    """Also adds to the step's summary, in Actions: a second run for it might get another answer."""
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        with File(name).open("a", encoding="utf-8") as page:
            page.write(markdown.render(result) + "\n\n")
    last = escaped(f"{result.report.verdict}: {summary(result)}")
    warnings = [f"::warning title=Not checked::{escaped(text).translate(_DATA)}" for text in unread(result)]
    return "\n".join([*map(_annotation, items(result)), *warnings, last])


def _annotation(item: Item) -> str:
    properties = {"title": f"{item.finding.code} {item.job}"}
    if item.location and not item.location.ref:
        properties = {"file": item.location.file.as_posix(), "line": str(item.location.line), **properties}
    listed = ",".join(f"{name}={escaped(value).translate(_PROPERTY)}" for name, value in properties.items())
    level = item.standing if item.standing in ("error", "warning") else "notice"
    # The log shows the message alone, so that names the job and the place too.
    return f"::{level} {listed}::{item.plain().translate(_DATA)}"
