"""`jobcompat init`."""

import shlex
from collections import Counter
from contextlib import suppress
from pathlib import Path as File
from typing import TYPE_CHECKING

import rich_click as click

from jobcompat.adoption.setup.pipeline import Pipeline, pipeline_of
from jobcompat.checks.functions import jobs_in
from jobcompat.cli import options
from jobcompat.cli.releases import uncollected
from jobcompat.cli.terminal import counted, escaped, paragraph, say
from jobcompat.contracts.files import Loaded, NoContracts
from jobcompat.contracts.sources import shown
from jobcompat.extract.model import Remark
from jobcompat.frameworks import FRAMEWORKS
from jobcompat.loading.advice import caveats
from jobcompat.loading.release import NO_TASK, Extracted, extraction, new_release, nothing_to_check
from jobcompat.loading.unread_jobs import sentences, unread_jobs

if TYPE_CHECKING:
    from jobcompat.adoption.setup.survey import Survey


@click.command()
@click.argument("path", type=options.ContractsPath())
def init(path: File) -> None:
    """Write the settings that an app needs, and print its CI step.

    PATH is the folder with the tasks and all their callers. Only what the source shows is written, as new
    lines in pyproject.toml or jobcompat.toml. What it does not show is listed, with the line that would
    resolve it.
    """
    from jobcompat.adoption.setup.survey import write_settings

    with uncollected():
        survey = write_settings(path)
        release = _release(path)
    _line(f"Found {_jobs(release)} in `{shown(path)}`.")
    for sentence in (*caveats(release), *sentences(release.unread)):
        _line(sentence)
    _settings(survey)
    _unresolved(release.extraction.remarks if isinstance(release, Extracted) else [])
    _guard(release)
    _step(pipeline_of(path))
    say("")
    _line(
        f"To see what it would have refused in the last year: `jobcompat history {shlex.quote(shown(path))}`"
    )


def _release(path: File) -> Loaded:
    with suppress(NoContracts):
        if jobs_in((release := new_release(path)).contracts):
            return release
    _unresolved(extraction(path).remarks)
    raise nothing_to_check(f"{shown(path)}: there is {NO_TASK} here", unread_jobs(path, (), {}))


def _jobs(release: Loaded) -> str:
    tasks = release.extraction.definitions if isinstance(release, Extracted) else {}
    # Each serialiser has its framework's name before it.
    names = (name for task in tasks.values() for name in {each.partition(":")[0] for each in task.accepts})
    found = [
        counted(count, f"{FRAMEWORKS[name].title} task") for name, count in sorted(Counter(names).items())
    ]
    if written := sum(job.id not in tasks for job in jobs_in(release.contracts)):
        found.append(counted(written, "written contract"))
    return " and ".join(found) or counted(len(release.contracts), "task")


def _settings(survey: "Survey") -> None:
    say("")
    if not survey.written and not survey.left:
        _line("The source shows no setting to add, so no file was changed.")
    for entries, heading in (
        (survey.written, f"Added to [tool.jobcompat] in {shown(survey.file)}:"),
        (
            survey.left,
            f"Work these into the inline tables of [tool.jobcompat] in {shown(survey.file)} yourself:",
        ),
    ):
        if entries:
            _line(heading)
        for entry in entries:
            say(escaped(f"  {entry.line(entry.table)}  # {entry.location}"))


def _unresolved(remarks: list[Remark]) -> None:
    groups: dict[object, list[Remark]] = {}
    for remark in remarks:
        groups.setdefault(remark.setting or remark, []).append(remark)
    if groups:
        say("")
        _line("Not resolved. Where a line is true, fill it in and add it to [tool.jobcompat]:")
    for first, *others in groups.values():
        count = len({remark.location for remark in others} - {first.location})
        more = f" (and {counted(count, 'more place')})" if count else ""
        say(paragraph(f"{first.location}: {first.message}{more}"))
        if first.setting:
            say(escaped(f"    {first.setting}"))


def _guard(release: Loaded) -> None:
    tasks = release.extraction.definitions.values() if isinstance(release, Extracted) else ()
    bare = (task for task in tasks if task.can_be_guarded and not task.is_guarded)
    names = {each.partition(":")[0] for task in bare for each in task.accepts}
    for name in sorted(name for name in names if FRAMEWORKS[name].has_guard):
        say("")
        _line(
            f"A new task or keyword takes two releases. With `protect` from `jobcompat_guard.{name}` in the "
            "workers it takes one: see jobcompat's docs/guard.md."
        )


def _step(pipeline: Pipeline) -> None:
    say("")
    if pipeline.is_gitlab:
        _line("For GitLab, copy jobcompat's docs/gitlab-ci.yml into .gitlab-ci.yml, with this for its check:")
    else:
        _line("For .github/workflows/jobs.yml, with your copy of jobcompat for OWNER and COMMIT:")
        say("")
        for line in pipeline.workflow:
            say(escaped(f"  {line}"))
        say("")
        _line("In any other CI, on a clone with its history:")
    say(escaped(f"  {pipeline.command}"))


def _line(text: str) -> None:
    say(paragraph(text, indent=0))
