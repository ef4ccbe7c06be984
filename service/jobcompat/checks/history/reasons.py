"""Why old versions still count and what would end that, in words."""

import shlex
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from typing import Final

from msgspec.structs import replace

from jobcompat.checks.findings import versions_named
from jobcompat.checks.report import COMMIT, UNNAMED_APP, Part, Reason, Role, StillCounts, app_of

UNNAMED_PRODUCERS: Final = f"{UNNAMED_APP}'s producers"


class WayOut(Part, frozen=True):
    """What would end a hold. Where that is to retire the versions, `command` does so."""

    words: str
    command: str | None = None


class Hold(Part, frozen=True):
    """Some old versions that are live for one reason. `until` is `wayOut` as one text."""

    why: str
    until: str
    way_out: WayOut


def still_counts(label: str, role: Role, reason: Reason) -> StillCounts:
    return StillCounts(label, role, why(role, reason), until(role, reason, [_number(label)]), reason)


def holds_of(counts: Iterable[StillCounts]) -> list[Hold]:
    """Each has one `retire` command, and the last of its dates."""
    groups: dict[Hashable, list[StillCounts]] = {}
    for count in dict.fromkeys(counts):
        # A commit, and a report of format 1, have only the words.
        undated = replace(count.reason, left=None, ends=None, heard=None) if count.reason else count
        groups.setdefault((count.role, app_of(count.version), undated), []).append(count)
    return [_hold(sorted(group, key=lambda count: _number(count.version))) for group in groups.values()]


def _hold(group: list[StillCounts]) -> Hold:
    last = max(group, key=_date)
    role, labels = last.role, [count.version for count in group]
    whose = UNNAMED_PRODUCERS if app_of(last.version) == UNNAMED_APP else versions_named(labels)
    sentence = f"the {role} of {whose}: {last.why}."
    if last.reason is None:
        return Hold(sentence, last.until, WayOut(last.until))
    numbers = list(map(_number, labels))
    return Hold(sentence, until(role, last.reason, numbers), way_out(role, last.reason, numbers))


def _date(count: StillCounts) -> float:
    at = count.reason and (count.reason.left or count.reason.heard)
    return at.timestamp() if at else 0


def why(role: Role, reason: Reason) -> str:
    where = f"{reason.environment}, pool {', '.join(reason.pools)}" if reason.pools else reason.environment
    heard_ones = "they" if role == "workers" else "workers of their release"
    match reason.kind:
        case "running":
            who = "they" if role == "workers" else "their producers"
            return f"{who} run in {where}"
        case "heard":
            return f"{heard_ones} were heard in {where}, at {moment(reason.heard)}, whatever is recorded"
        case "silent":
            last = f"{heard_ones} were last heard in {where}, at {moment(reason.heard)}"
            return f"{last}, and no record says that they are gone"
        case "parked":
            return (
                f"some may be among the jobs that are parked in {where}, as heard at {moment(reason.heard)}"
            )
        case "assumed":
            return f"nothing says that they are gone from {where}"
        case "on-its-way":
            return f"it is newer than the oldest that runs in {where}, so it may be on its way"
        case "queued":
            retention = f"`retention` is {reason.retention}" if reason.ends else "no `retention` is set"
            left = moment(reason.left) + (", when they were last heard" if reason.heard else "")
            return f"their producers may have run in {where} until {left}, and {retention}"
        case "withheld":
            return "they may still run" if role == "workers" else "they may still be queued"


def until(role: Role, reason: Reason, numbers: Sequence[int]) -> str:
    return _steps(role, reason, numbers, retire=f"run `{_retire_command(role, reason, numbers)}`")


def way_out(role: Role, reason: Reason, numbers: Sequence[int]) -> WayOut:
    can_retire = reason.kind not in ("running", "heard", "withheld")
    command = _retire_command(role, reason, numbers) if can_retire else None
    return WayOut(_steps(role, reason, numbers, retire="retire them"), command)


def _steps(role: Role, reason: Reason, numbers: Sequence[int], retire: str) -> str:
    gone = "once they are gone" if role == "workers" else "once those jobs have drained"
    match reason.kind:
        case "running":
            versions = versions_named(list(map(str, numbers)))
            then = "" if role == "workers" else ", and let the jobs drain"
            return f"record a finished deployment of a release without {versions} there{then}."
        case "heard":
            then = "." if role == "workers" else ", and let the jobs drain."
            first = f"stop those workers, then record what runs there{then}"
            return f"{first} A replaced release also ends after two silent minutes."
        case "silent":
            return f"record what runs in that pool, or that it has stopped; or, {gone}, {retire}."
        case "parked":
            return f"send again or remove all parked jobs; or, to give them up, {retire}."
        case "assumed":
            return f"{gone}, {retire}; or record your deployments."
        case "on-its-way":
            unless = "" if role == "workers" else " and none of its jobs is queued"
            return f"deploy a later release there; or, if it will not run{unless}, {retire}."
        case "queued":
            first = f"wait until {moment(reason.ends)}" if reason.ends else "set `retention`"
            return f"{first}; or, {gone}, {retire}."
        case "withheld":
            return "ask that app's team, or someone whose token is for both apps."


def _retire_command(role: Role, reason: Reason, numbers: Sequence[int]) -> str:
    where = ["--environment", reason.retire_in] if reason.retire_in else []
    options = ["--app", reason.app, *where, f"--{role}", ",".join(map(str, numbers)), "--reason", "WHY"]
    words = [*options, "--", reason.job] if reason.job.startswith("-") else [reason.job, *options]
    return shlex.join(["jobcompat", "retire", *words])


def _number(label: str) -> int:
    return 0 if label.startswith(COMMIT) else int(label.rpartition("/")[2])


def moment(at: datetime | None) -> str:
    return f"{at:%Y-%m-%d %H:%M:%S} UTC"
