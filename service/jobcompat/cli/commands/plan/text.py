"""A plan for people: each release, and before it what to wait for and what ends the wait."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path as File

from click import style

from jobcompat.checks.history.settings import Settings
from jobcompat.checks.planning.plan import DeadEnd, Plan, Release, Wait
from jobcompat.cli.commands.plan.folder import release_folder
from jobcompat.cli.output.text import described, not_checked
from jobcompat.cli.terminal import counted, escaped, paragraph
from jobcompat.contracts.unread import UnreadJob


@dataclass(frozen=True)
class Registry:
    """`settings` are those of each job that is waited for."""

    app: str
    settings: Mapping[str, Settings]


def render(
    plan: Plan, folder: File | None, registry: Registry | None, unread: Sequence[UnreadJob] = ()
) -> str:
    blocks = [_dead_end(dead_end) for dead_end in plan.dead_ends]
    for release in plan.releases:
        blocks += _waits(release, registry)
        blocks.append(_release(release, len(plan.releases), folder))
    if unread:
        blocks.append(not_checked(unread))
    return "\n\n".join([*map("\n".join, blocks), _summary(plan, folder)])


def _release(release: Release, total: int, folder: File | None) -> Iterator[str]:
    where = f": {escaped(str(release_folder(folder, release)))}" if folder else ""
    yield style(f"Release {release.number} of {total}", bold=True) + where
    for action in release.actions:
        yield paragraph(action.does, escaped(action.job))
    for finding in release.acknowledge:
        yield paragraph(f"{finding.code}: {finding.message}", "no order avoids")
        yield paragraph(f"add `--acknowledge {finding.key} --reason WHY`", "if intended", indent=4)


def _waits(release: Release, registry: Registry | None) -> Iterator[Iterator[str]]:
    alike: dict[tuple[str, Settings | None], list[Wait]] = {}
    for wait in release.wait_for:
        alike.setdefault((wait.role, registry.settings[wait.job] if registry else None), []).append(wait)
    for (_, settings), waits in alike.items():
        yield _wait(release.number, waits, registry.app if registry else "APP", settings)


def _wait(number: int, waits: list[Wait], app: str, settings: Settings | None) -> Iterator[str]:
    role, jobs = waits[0].role, [wait.job for wait in waits]
    heading = style(f"Before release {number}, wait", fg="yellow", bold=True)
    yield heading + escaped(f" for the old {role} of {', '.join(jobs)}")
    yield paragraph(f"{waits[0].until}.", "until")
    record = " and ".join(
        _command("deployment", app=app, environment=name, release="LABEL")
        for name in (settings or Settings()).environments
    )
    last = f"release {number - 1}" if number > 1 else "today's release"
    yield paragraph(f"{record}, once {last} is out", "record it")
    if role == "payloads":
        yield paragraph(_draining(app, settings), "then")
    job = jobs[0] if len(jobs) == 1 and not jobs[0].startswith("-") else "JOB"
    retire = _command("retire", job, app=app, **{role: "VERSIONS"}, reason="WHY")
    yield paragraph(f"{retire}; {_command('status', job, app=app)} lists the versions", "or by hand")
    if not settings:
        dropped = ", and acknowledge a READER_DROPPED then" if role == "payloads" else ""
        yield paragraph(f"no check sees this wait: keep it yourself{dropped}.", "with no registry")


def _draining(app: str, settings: Settings | None) -> str:
    if settings and settings.lifetime is not None:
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


def _summary(plan: Plan, folder: File | None) -> str:
    if not plan.found:
        return f"{style('no plan:', fg='red', bold=True)} {counted(len(plan.dead_ends), 'dead end')}."
    label = style("plan:", fg="green", bold=True)
    if not plan.releases:
        return f"{label} nothing changes."
    hint = "" if folder else " `--output DIR` writes the contracts of each."
    return f"{label} {counted(len(plan.releases), 'release')}.{hint}"
