"""Jobs that are seen and not read. Patterns find them, so that no report is silent about them."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path as File
from typing import NamedTuple

from msgspec import UNSET, UnsetType, structs

from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.report import Part
from jobcompat.contracts.files import ENVIRONMENT_MARKS, is_walked
from jobcompat.contracts.model import Contract
from jobcompat.contracts.sources import DISK, shown
from jobcompat.contracts.unread import UnreadJob
from jobcompat.frameworks.unread import CLASS, CLASS_BODY, SCRIPT, UNREAD, Language, UnreadFramework

_NOT_THE_APP = {"vendor", "vendored", "_vendor", "third_party", "test", "tests", "spec", "__tests__"}
_BUILT = ("build", "dist")
_NOT_SOURCE = re.compile(r"test_.*|conftest\.py|tests\.py|.*[._](?:test|spec)\.\w+|.*\.(?:d|min)\.\w+")
_MOST_NAMED = 20


class NoPatch(Part, frozen=True):
    """Why a plan for source has no patches, and the job that it lies with, if any."""

    job: str | None
    why: str


class PlanOfFolder(Plan, frozen=True):
    """A plan, with what only the side that has the source can know."""

    unread: tuple[UnreadJob, ...] | UnsetType = UNSET
    no_patch: NoPatch | UnsetType = UNSET


class _Sighting(NamedTuple):
    name: str
    file: File
    line: int


def plan_with(plan: Plan, unread: tuple[UnreadJob, ...]) -> Plan:
    return structs.replace(PlanOfFolder(**structs.asdict(plan)), unread=unread) if unread else plan


def sentences(unread: Collection[UnreadJob]) -> list[str]:
    """One for each framework."""
    said = []
    for framework in dict.fromkeys(job.framework for job in unread):
        jobs = [job for job in unread if job.framework == framework]
        named = [f"{f'`{job.name}`' if job.name else 'used'} at {job.file}:{job.line}" for job in jobs]
        more = f", and {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
        listed = ", ".join(named[:_MOST_NAMED]) + more
        said.append(f"Tasks of {framework} are not read from source, and so not checked: {listed}.")
    return said


def unread_jobs(
    folder: File, contracts: Collection[Contract], tasks: Collection[str]
) -> tuple[UnreadJob, ...]:
    """Those below `folder` that no contract covers. `tasks` are the ones that were read from source."""
    written = {name for job in contracts if job.id not in tasks for name in (job.id, job.name)}
    files, found = list(_files(folder)), []
    for language in dict.fromkeys(framework.language for framework in UNREAD):
        texts = {file: _text(file) for file in files if file.suffix in language.suffixes}
        for framework in (each for each in UNREAD if each.language == language):
            for job in _sightings(framework, folder, texts):
                if not any(_is_named(job, name) for name in written):
                    found.append(UnreadJob(framework.title, job.name or None, shown(job.file), job.line))
    return tuple(found)


def _files(folder: File) -> Iterator[File]:
    suffixes = tuple({suffix for framework in UNREAD for suffix in framework.language.suffixes})
    for place, folders, names in os.walk(folder, followlinks=True):
        is_built = File(place).name in _BUILT and "__init__.py" not in names
        if File(place) != folder and (is_built or any(mark in names + folders for mark in ENVIRONMENT_MARKS)):
            folders.clear()
            continue
        folders[:] = sorted(
            name for name in set(folders) - _NOT_THE_APP if is_walked(File(place, name), folder)
        )
        for name in sorted(names):
            if name.endswith(suffixes) and not name.startswith(".") and not _NOT_SOURCE.fullmatch(name):
                yield File(place, name)


def _text(file: File) -> str:
    with suppress(OSError):
        if file.is_file():
            return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def _without_excluded(folder: File, texts: dict[File, str]) -> dict[File, str]:
    # Only a folder that has such jobs pays for these imports.
    from jobcompat.extract.config import nearest
    from jobcompat.extract.language import Folder

    top = File(os.path.abspath(folder))  # noqa: PTH100 (as `extract` does)
    settings, home = nearest(top, DISK)
    if not settings:
        return texts
    app = Folder(top, DISK, settings, home)
    return {file: texts[file] for file in texts if not app.excludes(top / file.relative_to(folder))}


def _matches(
    pattern: str, language: Language, texts: dict[File, str]
) -> Iterator[tuple[File, re.Match[str]]]:
    """In code only. Few files match at all, and only those are cleared of their prose."""
    wanted = re.compile(pattern, re.MULTILINE)
    for file, text in texts.items():
        if wanted.search(text):
            code = re.sub(language.prose, _blanked, text, flags=re.MULTILINE)
            yield from ((file, match) for match in wanted.finditer(code))


def _blanked(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n") if match[1] else match[0]


def _line(match: re.Match[str], position: int) -> int:
    return match.string.count("\n", 0, position) + 1


def _sightings(framework: UnreadFramework, folder: File, texts: dict[File, str]) -> list[_Sighting]:
    # A plain word is found many times faster than a pattern.
    likely = {file: text for file, text in texts.items() if any(word in text for word in framework.words)}
    marks = list(_matches(framework.mark, framework.language, likely))
    if marks:
        texts = _without_excluded(folder, texts)
    if not (marks := [(file, match) for file, match in marks if file in texts]):
        return []
    jobs: list[_Sighting] = []
    for pattern in framework.jobs:
        for file, match in _matches(pattern, framework.language, texts):
            name = _value(match["name"], texts) if framework.language == SCRIPT else match["name"]
            if not any(_is_named(other, name) for other in jobs):
                jobs.append(_Sighting(name, file, _line(match, match.start("name"))))
    if framework.classes and jobs:
        return _descendants(jobs, framework.language, texts)
    file, mark = marks[0]
    return jobs or [_Sighting("", file, _line(mark, mark.start()))]


def _value(name: str, texts: dict[File, str]) -> str:
    """A queue is often named by a constant, or by a member of an enum."""
    last = name.rpartition(".")[2]
    if not last[:1].isupper():
        return name
    pattern = re.compile(rf"""\b{re.escape(last)}\s*[=:]\s*["']([^"'\n]+)["']""")
    values = {value for text in texts.values() if last in text for value in pattern.findall(text)}
    return values.pop() if len(values) == 1 else name


def _descendants(roots: list[_Sighting], language: Language, texts: dict[File, str]) -> list[_Sighting]:
    """Those and their heirs, but for a base that has nothing to perform."""
    pattern = (
        rf"{CLASS}(?:[ \t]*<\s*(?P<parent>[\w:]+))?(?P<performs>{CLASS_BODY}^[ \t]*def (?:perform|run)\b)?"
    )
    classes = list(_matches(pattern, language, texts))
    jobs = {(root.file, root.line): root for root in roots}
    count = 0
    while count < len(jobs):
        count, names = len(jobs), {job.name.rpartition(":")[2] for job in jobs.values()}
        for file, match in classes:
            if (match["parent"] or "").rpartition(":")[2] in names:
                line = _line(match, match.start("name"))
                jobs.setdefault((file, line), _Sighting(match["name"], file, line))
    bases = {match["parent"] for _, match in classes}
    bases -= {match["name"] for _, match in classes if match["performs"]}
    return [job for job in jobs.values() if job.name not in bases]


def _is_named(job: _Sighting, id: str) -> bool:
    """An id may have a module before the name, or a job's name after that of its queue."""
    name = job.name
    return bool(name) and (id == name or id.endswith((f".{name}", f":{name}")) or id.startswith(f"{name}:"))
