"""A comment for a pull request. What users wrote makes no markup, no link and no mention."""

import re
from collections.abc import Iterator

from jobcompat.checks.report import PHASES, Phase
from jobcompat.cli.output import Result
from jobcompat.cli.output.details import Item, has_rollout, items, summary, unread
from jobcompat.cli.terminal import counted, escaped

# By this a bot finds its earlier comment.
MARK = "<!-- jobcompat -->"
# GitHub takes 65,536 characters. Counting bytes is safe however it counts them.
MOST_BYTES = 65_000
_LONGEST_TEXT = 2000
_MOST_ROWS = 30
_SIGNS = re.compile(r"[\\`*_~\[\]<>&|$]|:(?=//)|(?<=www)\.", re.IGNORECASE)
# GitHub looks for these in the rendered text, where a backslash is gone. A zero-width space stays.
_REFERENCES = re.compile(r"@|[#!](?=\d)|\bGH-(?=\d)", re.IGNORECASE)


def render(result: Result) -> str:
    head = f"{MARK}\n### jobcompat: {result.report.verdict}\n\n{_prose(summary(result))}"
    head += "".join(f"\n\n**Not checked.** {_prose(text)}" for text in unread(result))
    found = items(result)
    blocks, room = [head], MOST_BYTES - len(head.encode())
    for shown, block in enumerate(map(_finding, found)):
        if (room := room - len(block.encode()) - 2) < 0:
            more = counted(len(found) - shown, "more finding")
            return "\n\n".join([*blocks, f"No room for {more}: `--format text` shows them all."])
        blocks.append(block)
    matrix = "\n".join(_matrix(result))
    return "\n\n".join([*blocks, matrix] if 0 < len(matrix.encode()) < room else blocks)


def _finding(item: Item) -> str:
    at = f", at {_code(item.finding.path)}" if item.finding.path else ""
    lines = [f"#### {item.standing}: {_code(item.finding.code)} in {_code(item.job)}{at}", ""]
    if item.location:
        lines.append(f"- **where:** {_code(item.where)}")
    for label, text in [("what", item.finding.message), *item.details]:
        lines.append(f"- **{label}:** {_code(text) if label == 'example' else _prose(text)}")
    return "\n".join(lines)


def _matrix(result: Result) -> Iterator[str]:
    jobs = [job for job in result.report.jobs if has_rollout(result, job)]
    jobs.sort(key=lambda job: job.verdict == "compatible")
    if jobs:
        yield f"| task | verdict | {' | '.join(PHASES)} |"
        yield "| --- " * (2 + len(PHASES)) + "|"
    for job in jobs[:_MOST_ROWS]:
        yield f"| {_literal(escaped(job.id))} | {job.verdict} | {' | '.join(map(_tally, job.phases))} |"
    if more := jobs[_MOST_ROWS:]:
        yield f"\nAnd {counted(len(more), 'more task')}."


def _tally(phase: Phase) -> str:
    if phase.incompatible:
        return f"**{phase.incompatible} of {phase.reachable} not safe**"
    return f"{phase.reachable} safe" if phase.reachable else "none"


def _prose(text: str) -> str:
    """Only `code` keeps its meaning."""
    parts = re.split("(`[^`]+`)", _clipped(text))
    return "".join(part if index % 2 else _literal(part) for index, part in enumerate(parts))


def _literal(text: str) -> str:
    return _REFERENCES.sub(r"\g<0>&#8203;", _SIGNS.sub(r"\\\g<0>", text))


def _code(text: str) -> str:
    text = _clipped(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _clipped(text: str) -> str:
    text = escaped(text)
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
