"""From a folder of Ruby to its jobs: first the classes, then the lines that enqueue them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jobcompat.errors import InvalidInput
from jobcompat.extract.config import ProjectConfig
from jobcompat.extract.language import Folder, Found, Reader
from jobcompat.extract.model import Definition, EnqueueSite, Remark
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.changes import parts_of
from jobcompat.extract.ruby.definitions import Description, blank_definition
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.ruby.enqueue_sites import SiteFinder
from jobcompat.extract.ruby.files import CODE, DOCUMENTS, PROCFILE, TEMPLATES
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Job, Site
from jobcompat.extract.ruby.metaprogramming import define_computed_methods, makers_of, unread_code
from jobcompat.extract.ruby.obstacles import calls_out_of_sight
from jobcompat.extract.ruby.sent import arguments_of
from jobcompat.extract.ruby.sources import KEYS_FOR_JOBS, Sources, scheduled_code, sections_in, syntax_errors
from jobcompat.extract.ruby.targets import Targets
from jobcompat.extract.ruby.wrappers import method_of, stated_sites
from jobcompat.values import digest

_SIGNS = rf"\bdef perform\b|\bclass \S*(?:Job|Worker)\b|{KEYS_FOR_JOBS}"


class RubyReader(Reader):
    endings = (*CODE, *DOCUMENTS, *TEMPLATES, PROCFILE)

    def __init__(self, frameworks: Sequence[type[RubyFramework]]) -> None:
        super().__init__(frameworks)
        self._kinds = [kind for each in frameworks for kind in (each, *each.extensions)]
        self._sources = Sources()
        self._marks = re.compile("|".join(each.marks for each in self._kinds).encode())
        self._signs = re.compile("|".join([_SIGNS, *(each.signs for each in self._kinds)]))

    def shows_in(self, folder: Folder) -> bool:
        return any(self._marks.search(file.code) for file in self._sources.code(folder))

    def read(self, folder: Folder) -> Found:
        try:
            return self._read(folder)
        except RecursionError:
            raise InvalidInput(
                f"{folder.tree.shown(folder.path)} has Ruby that is nested too deeply"
            ) from None

    def _read(self, folder: Folder) -> Found:
        files = self._sources.code(folder)
        remarks = list(syntax_errors(folder, files, self._signs))
        sections = list(sections_in(folder, remarks))
        program = Program(folder, [*files, *scheduled_code(files, sections)])
        evaluator = Evaluator(program)
        define_computed_methods(evaluator)
        frameworks = [each(evaluator, sections, remarks) for each in self._kinds]
        jobs = list({job.id: job for framework in frameworks for job in framework.jobs()}.values())
        jobs += _aliases(program, jobs)
        targets = _find_sites(evaluator, frameworks, jobs, remarks)
        added = [job for job in targets.added if job.sites]
        jobs += [*added, *_aliases(program, added)]
        found = Found(footprint=program.footprint)
        by_method: dict[Method | None, list[Job]] = {}
        for job in (job for job in jobs if not job.framework.runs_plain_methods):
            by_method.setdefault(job.method, []).append(job)
        classes = {job.cls for alike in by_method.values() for job in alike}
        for job in jobs:
            definition = Description(job, classes, by_method).definition()
            is_sent = job.has_other_callers or any(not site.is_in_the_job for site in definition.sites)
            if is_sent or not job.is_optional or job.id in folder.settings.jobs:
                found.definitions.append(definition)
            elif job.method:
                found.functions.append(definition)
        found.definitions += (_missing(program, id, sites) for id, sites in targets.missing.items())
        found.definitions += (_unseen(program, id, sites) for id, sites in targets.unseen.items())
        found.remarks = [*remarks, *unread_code(program, classes)]
        return found

    def parts(self, name: str, data: bytes) -> dict[str, list[str]] | None:
        return parts_of(name, data)

    def signs(self, settings: ProjectConfig, jobs: Sequence[Definition]) -> list[str]:
        wrappers = (rf"\b{re.escape(method_of(name))}\b" for name in settings.wrappers)
        return [self._signs.pattern, *wrappers]


READER = RubyReader


def _aliases(program: Program, jobs: list[Job]) -> Iterator[Job]:
    by_class: dict[str, list[Job]] = {}
    for job in jobs:
        by_class.setdefault(job.cls.name, []).append(job)
    for name, real, node in program.constants.aliases():
        for job in by_class.get(real.name, ()):
            yield replace(job, id=name + job.id.removeprefix(real.name), alias=node, sites=[])


def _find_sites(
    evaluator: Evaluator, frameworks: list[RubyFramework], jobs: list[Job], remarks: list[Remark]
) -> Targets:
    targets = Targets(evaluator.program, jobs, remarks)
    entries = {job.method for job in jobs if job.method and not job.framework.runs_plain_methods}
    finder = SiteFinder(evaluator, entries)
    for framework in frameworks:
        for verb in framework.verbs:
            for site in finder.sites(verb, framework.sendings):
                targets.add(site, framework)
        for site in framework.schedules():
            targets.add(site, None)
    for site in stated_sites(evaluator):
        targets.add(site, None)
    targets.finish()
    return targets


def _missing(program: Program, id: str, sites: list[Site]) -> Definition:
    """Of an id that is sent, and that no class has."""
    lines = [
        EnqueueSite(
            site.location, arguments_of(site.sending.passed, Encoding("#" in id), program), False, site.code
        )
        for site in sites
    ]
    definition = blank_definition(id, sites[0].location, sites[0].code, lines)
    return replace(definition, worker="none", schedules=[site.schedule for site in sites if site.schedule])


def _unseen(program: Program, id: str, sites: list[Site]) -> Definition:
    """Of an id that is sent, and that code which is not read may make."""
    name, _, method = id.replace(".", "#.").partition("#")
    headers = sorted(filter(None, makers_of(program, program.constants.by_text(name), method)))
    definition = _missing(program, id, sites)
    stand_ins = {f"a method made by `eval` #{digest(headers)[:8]}", *calls_out_of_sight(definition.sites)}
    return replace(definition, worker=None, stand_ins=frozenset(stand_ins))
