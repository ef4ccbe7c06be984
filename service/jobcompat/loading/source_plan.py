"""The plan for a release that is read from source, with a patch for each of its steps."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path as File
from typing import NamedTuple

from msgspec import structs

from jobcompat.checks.functions import jobs_in, with_functions
from jobcompat.checks.planning.plan import Action, Plan, Release, Wait
from jobcompat.loading.git import GitError, Repository
from jobcompat.loading.rehearsal import Rehearsal, Stage, Start
from jobcompat.loading.release import Extracted
from jobcompat.loading.unread_jobs import NoPatch, PlanOfFolder
from jobcompat.patching.diff import file_patch
from jobcompat.patching.refusal import CannotPatch


class Patches(NamedTuple):
    """One for each release. Their paths start at `folder`, which may be the top of a repository."""

    contents: list[bytes]
    folder: File
    is_repository: bool


def plan_source(start: Start, wanted: Extracted, by_hand: Callable[[], Plan]) -> tuple[Plan, Patches | None]:
    """`by_hand` plans from the contracts alone. That serves where no edit is needed, or none is known."""
    try:
        rehearsal = Rehearsal(start, wanted)
        stages = rehearsal.releases()
        patches = _patches(wanted.folder, stages) if stages[0].files else None
    except CannotPatch as refusal:
        plan = by_hand()
        sources = {each.id for each in (*start.contracts, *wanted.contracts) if each.is_from_source}
        if not sources & ({*_changed(plan), refusal.job} if refusal.job else sources):
            return plan, None
        return PlanOfFolder(**structs.asdict(plan), no_patch=NoPatch(refusal.job or None, refusal.why)), None
    if not patches and len((plan := by_hand()).releases) < 2 and plan.found:
        return plan, None
    return Plan(found=True, releases=tuple(_releases(start, stages, rehearsal.pins))), patches


def _changed(plan: Plan) -> list[str]:
    actions = (action for release in plan.releases[1:] for action in release.actions)
    return [*(each.job for each in actions), *(each.job for each in plan.dead_ends)]


def _releases(start: Start, stages: list[Stage], pins: dict[str, str]) -> Iterator[Release]:
    releases = [start.contracts, *(stage.loaded.contracts for stage in stages)]
    jobs = [job for release in releases for job in jobs_in(release)]
    old, *later = ({job.id: job for job in with_functions(release, jobs)} for release in releases)
    for number, (stage, new) in enumerate(zip(stages, later, strict=True), 1):
        actions = (
            Action.between(
                id,
                old.get(id),
                new.get(id),
                is_source=(new.get(id) or old[id]).is_from_source,
                pin=pins.get(id, "") if number == 1 else "",
            )
            for id in new | old
            if old.get(id) != new.get(id) or (number == 1 and id in pins)
        )
        yield Release(
            number=number,
            wait_for=tuple(Wait.of(id, role, is_source=True) for id, role in stage.waits),
            actions=tuple(actions),
            acknowledge=tuple(finding for _, finding in stage.acknowledge),
            contracts=tuple(contract.document() for contract in stage.loaded.contracts),
        )
        old = new


def _patches(folder: File, stages: list[Stage]) -> Patches:
    top = None
    with suppress(GitError):
        top = Repository.holding(folder).top
    base = top or folder.resolve()
    names = sorted({name for stage in stages for name in stage.files})
    # Git follows no link.
    files = {name: (folder / name).resolve() for name in names}
    if outside := [name for name, file in files.items() if not file.is_relative_to(base)]:
        raise CannotPatch(f"{outside[0]} is a link to a file outside {base}")
    wanted = {name: file.read_bytes() for name, file in files.items() if file.is_file()}
    contents, before = [], wanted
    for stage in stages:
        after = wanted | stage.files
        paths = ((name, File(os.path.relpath(file, base)).as_posix()) for name, file in files.items())
        contents.append(b"".join(file_patch(path, before.get(name), after.get(name)) for name, path in paths))
        before = after
    return Patches(contents, base, is_repository=top is not None)
