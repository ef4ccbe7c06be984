"""A plan for people: each release, and before it what to wait for and what ends the wait."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path as File
from typing import TYPE_CHECKING

from click import style

from jobcompat.checks.history.settings import Settings
from jobcompat.checks.planning.plan import DeadEnd, Plan, Release, Wait
from jobcompat.checks.report import Role
from jobcompat.cli.commands.plan.folder import patch_file, release_folder
from jobcompat.cli.output.text import described, not_checked
from jobcompat.cli.terminal import counted, escaped, paragraph
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.sources import shown
from jobcompat.loading.release import Extracted
from jobcompat.loading.unread_jobs import NoPatch, PlanOfFolder

if TYPE_CHECKING:
    from jobcompat.loading.source_plan import Patches

_CONTRACTS = " `--output DIR` writes the contracts of each."
_PATCHES = " `--output DIR` writes a patch for each."
_HELD_BACK = "a comment marks each call that is held back. See that this release can do without that work."
_BY_HAND = (
    "take its steps above by hand. No release is safe without them, so the other tasks get their patches "
    "when you plan again after that."
)


@dataclass(frozen=True)
class Registry:
    """`settings` are those of each job that is waited for."""

    app: str
    settings: Mapping[str, Settings]


@dataclass(frozen=True)
class Offline:
    retention: str
    has_git: bool


# What keeps track of a wait.
Keeper = Registry | Offline


def render(plan: Plan, folder: File | None, keeper: Keeper, wanted: Loaded, patches: "Patches | None") -> str:
    blocks = [_dead_end(dead_end) for dead_end in plan.dead_ends]
    has_files = folder and (patches or not isinstance(wanted, Extracted))
    for release in plan.releases:
        blocks += _waits(release, keeper)
        file = (patch_file if patches else release_folder)(folder, release) if folder and has_files else None
        blocks.append(_release(release, len(plan.releases), file, is_patched=bool(patches)))
    if isinstance(plan, PlanOfFolder) and plan.no_patch and plan.found:
        blocks.append(_no_patch(plan.no_patch))
    if wanted.unread:
        blocks.append(not_checked(wanted.unread))
    if patches:
        hint = _applying(patch_file(folder, plan.releases[0]), patches) if folder else _PATCHES
    else:
        hint = "" if folder or isinstance(wanted, Extracted) else _CONTRACTS
    return "\n\n".join([*map("\n".join, blocks), _summary(plan, hint)])


def _release(release: Release, total: int, file: File | None, is_patched: bool) -> Iterator[str]:
    where = f": {escaped(str(file))}" if file else ""
    yield style(f"Release {release.number} of {total}", bold=True) + where
    for action in release.actions:
        yield paragraph(action.does, escaped(action.job))
        if is_patched and release.number < total and any(step.kind == "add-workers" for step in action.steps):
            yield paragraph(_HELD_BACK, "note", indent=4)
    for finding in release.acknowledge:
        yield paragraph(f"{finding.code}: {finding.message}", "no order avoids")
        if finding.help:
            yield paragraph(finding.help, "help", indent=4)
        yield paragraph(f"add `--acknowledge {finding.key} --reason WHY`", "if intended", indent=4)


def _waits(release: Release, keeper: Keeper) -> Iterator[Iterator[str]]:
    alike: dict[tuple[str, Settings | None], list[Wait]] = {}
    for wait in release.wait_for:
        settings = keeper.settings[wait.job] if isinstance(keeper, Registry) else None
        alike.setdefault((wait.role, settings), []).append(wait)
    return (_wait(release.number, waits, keeper) for waits in alike.values())


def _wait(number: int, waits: list[Wait], keeper: Keeper) -> Iterator[str]:
    role, jobs = waits[0].role, [wait.job for wait in waits]
    heading = style(f"Before release {number}, wait", fg="yellow", bold=True)
    yield heading + escaped(f" for the old {role} of {', '.join(jobs)}")
    yield paragraph(f"{waits[0].until}.", "until")
    last = f"release {number - 1}" if number > 1 else "today's release"
    if isinstance(keeper, Registry):
        yield from _in_the_registry(role, jobs, last, keeper.app, keeper.settings[jobs[0]])
    elif role == "payloads":
        yield from _without_a_registry(last, keeper)
    else:
        yield paragraph(f"no check sees a deploy, so make sure yourself that {last} is out.", "note")


def _without_a_registry(last: str, offline: Offline) -> Iterator[str]:
    if offline.retention == "forever":
        how_long = (
            "`retention` is forever, so no time ends this: set one, or acknowledge what the check finds."
        )
    else:
        how_long = f"the `retention` of {offline.retention}, from when {last} is out."
    yield paragraph(how_long, "how long")
    if offline.has_git:
        yield paragraph("the check counts that time from the commit, so add what the deploy takes.", "note")
    else:
        note = (
            "only a check against `git:REF` sees this wait. Keep it yourself, and acknowledge a removal then."
        )
        yield paragraph(note, "note")


def _in_the_registry(role: Role, jobs: list[str], last: str, app: str, settings: Settings) -> Iterator[str]:
    record = " and ".join(
        _command("deployment", app=app, environment=name, release="LABEL") for name in settings.environments
    )
    yield paragraph(f"{record}, once {last} is out", "record it")
    if role == "payloads":
        yield paragraph(_draining(app, settings), "then")
    job = jobs[0] if len(jobs) == 1 and not jobs[0].startswith("-") else "JOB"
    retire = _command("retire", job, app=app, **{role: "VERSIONS"}, reason="WHY")
    yield paragraph(f"{retire}; {_command('status', job, app=app)} lists the versions", "or by hand")


def _draining(app: str, settings: Settings) -> str:
    if settings.lifetime is not None:
        return f"it ends by itself after the `retention` of {settings.retention}."
    command = _command("config", app=app, retention="DURATION")
    return f"it ends by itself after `retention`, once that is set: {command}"


def _command(*words: str, **options: str) -> str:
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    return f"`{shlex.join(['jobcompat', *words, *flags])}`"


def _dead_end(dead_end: DeadEnd) -> Iterator[str]:
    for finding in dead_end.findings:
        yield from described(dead_end.job, finding)
        yield ""
    yield style("No plan", fg="red", bold=True) + escaped(f" for {dead_end.job}")
    yield paragraph(dead_end.why)
    for index, proposal in enumerate(dead_end.proposals):
        yield paragraph(proposal, "or" if index else "instead")


def _no_patch(no_patch: NoPatch) -> Iterator[str]:
    yield style("No patch", fg="yellow", bold=True) + escaped(f" for {no_patch.job}" if no_patch.job else "")
    yield paragraph(f"{no_patch.why}.", "why")
    yield paragraph(_BY_HAND, "instead")


def _applying(first: File, patches: "Patches") -> str:
    is_here = patches.folder == File.cwd().resolve()
    command = shlex.join(["git", "apply", str(first if is_here else first.resolve())])
    where = "at the top of the repository" if patches.is_repository else f"in {shown(patches.folder)}"
    later = " Each later patch applies on top." if len(patches.contents) > 1 else ""
    care = "Read each first: a call that goes without a new argument may do something else."
    return escaped(f" Start with `{command}`, {where}.{later} {care}")


def _summary(plan: Plan, hint: str) -> str:
    if not plan.found:
        return f"{style('no plan:', fg='red', bold=True)} {counted(len(plan.dead_ends), 'dead end')}."
    label = style("plan:", fg="green", bold=True)
    if not plan.releases:
        return f"{label} nothing changes."
    return f"{label} {counted(len(plan.releases), 'release')}.{hint}"
