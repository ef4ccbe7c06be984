"""Why old versions still count, with those that count for one reason told as one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from jobcompat.checks.findings import versions_named
from jobcompat.checks.report import UNNAMED_APP, StillCounts, app_of

_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC")


class Reason(NamedTuple):
    why: str
    until: str


def grouped(counts: Iterable[StillCounts]) -> list[Reason]:
    """Each group has one `retire` command, and the last of its dates."""
    groups: dict[tuple[str, ...], list[StillCounts]] = {}
    for count in dict.fromkeys(counts):
        texts = (_TIME.sub("", text) for text in (count.why, _until(count, [])))
        groups.setdefault((count.role, app_of(count.version) or "", *texts), []).append(count)
    return [_merged(sorted(group, key=lambda count: int(_number(count)))) for group in groups.values()]


def _merged(group: list[StillCounts]) -> Reason:
    last = max(group, key=lambda count: _TIME.findall(count.why + count.until))
    is_unnamed = app_of(last.version) == UNNAMED_APP
    versions = UNNAMED_APP if is_unnamed else versions_named([count.version for count in group])
    return Reason(f"the {last.role} of {versions}: {last.why}.", _until(last, list(map(_number, group))))


def _until(count: StillCounts, numbers: list[str]) -> str:
    """What ends `count`, said of the versions `numbers`."""
    own, named = _number(count), versions_named(numbers) if numbers else ""
    until = count.until.replace(f" --{count.role} {own} ", f" --{count.role} {','.join(numbers)} ")
    return until.replace(f" without version {own} ", f" without {named} ")


def _number(count: StillCounts) -> str:
    """Another app's version is `app/number`."""
    return count.version.rpartition("/")[2]
