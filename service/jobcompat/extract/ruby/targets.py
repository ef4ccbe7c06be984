"""Which jobs each line sends, and which of them may be sent in ways that are out of sight."""

import re
from fnmatch import fnmatchcase
from functools import cache

from jobcompat.extract.model import Remark
from jobcompat.extract.ruby.analysis.binding import bound
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Class, Literal, Passed, SomeClass, Symbol, Text, pattern_of
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Job, Site
from jobcompat.extract.ruby.loose_uses import is_indirect, loose_uses
from jobcompat.extract.ruby.metaprogramming import makers_of
from jobcompat.extract.ruby.migrations import Migrations

_UNKNOWN = "this may enqueue a job whose id is not known until the app runs"


class Targets:
    """`missing` has the lines that name an id which no class has, `unseen` one that `eval` may make."""

    def __init__(self, program: Program, jobs: list[Job], remarks: list[Remark]) -> None:
        self._program, self._remarks = program, remarks
        self._migrations = Migrations(program.files)
        self._by_id = {job.id: job for job in jobs}
        self._of_class: dict[Namespace, list[Job]] = {}
        for job in jobs:
            self._of_class.setdefault(job.cls, []).extend(() if job.alias else [job])
        self._unresolved: list[tuple[Site, RubyFramework | None]] = []
        self._accounted: dict[Namespace, set[Node]] = {}
        self._loose_uses = cache(lambda cls: list(loose_uses(program, cls, self._accounted.get(cls, set()))))
        self.added: list[Job] = []  # Only their calls show them.
        self.missing: dict[str, list[Site]] = {}
        self.unseen: dict[str, list[Site]] = {}

    def add(self, site: Site, framework: RubyFramework | None) -> None:
        """Without a framework, it may send a job of any."""
        target, method = site.sending.target, site.sending.method
        if isinstance(target, Literal | Symbol):
            name = str(target.value).removeprefix("::")
            if job := self._by_id.get(f"{name}#{method}".removesuffix("#")):
                self._give(site, job)
                return
            target = Class(self._program.constants.by_text(name))
        if not isinstance(target, Class) or "*" in method:
            self._unresolved += [] if site.sending.how == "inline" else [(site, framework)]
        elif jobs := [job for job in self._of_class.get(target.namespace, ()) if job.method_in_id == method]:
            self._give(site, jobs[0])
        elif target.is_named and site.sending.how != "inline":
            self._not_a_job(site, target.namespace, framework)

    def _give(self, site: Site, job: Job) -> None:
        self._accounted.setdefault(job.cls, set()).update(site.constants, site.calls)
        if site.sending.how == "queued" and site.calls and self._migrations.is_old(site.calls[0].file):
            return
        job.runs_inline |= site.sending.how == "inline"
        if site.sending.how != "inline" or (site.calls and job.framework.retries_inline_runs(job)):
            job.sites.append(site)

    def _not_a_job(self, site: Site, cls: Namespace, framework: RubyFramework | None) -> None:
        id = f"{cls.name}#{site.sending.method}".removesuffix("#").replace("#.", ".")
        outermost = cls.name.partition("::")[0]
        is_ours = outermost == cls.name or outermost in self._program.constants.namespaces
        # A gem may define any constant, and is seldom named by a text.
        is_lost = not cls.bodies and is_ours and isinstance(site.sending.target, Literal)
        has_jobs = any(not job.framework.runs_plain_methods for job in self._of_class.get(cls, ()))
        has_lost_its_method = has_jobs and _is_all_in_sight(cls)
        if is_ours and makers_of(self._program, cls, site.sending.method):
            self.unseen.setdefault(id, []).append(site)
        elif is_lost or has_lost_its_method or self._program.folder.settings.overlay(id, id).worker_app:
            self.missing.setdefault(id, []).append(site)
        elif framework and (job := framework.job_out_of_sight(id, cls)):
            self._of_class.setdefault(cls, []).append(job)
            self.added.append(job)
            self._give(site, job)
        else:
            message = (
                f"this enqueues `{id}`, which the source does not show to be a task, so it is not checked"
            )
            self._remarks.append(Remark(site.location, message, hides_tasks=bool(cls.bodies)))

    def finish(self) -> None:
        """Once all lines have been added."""
        for job in (job for jobs in self._of_class.values() for job in jobs if not job.method_in_id):
            for use in (each for each in self._loose_uses(job.cls) if not is_indirect(each)):
                job.has_other_callers = True
                message = f"`{job.id}` goes to code that cannot be followed, which may enqueue it"
                setting = f'jobs."{job.id}".other-calls = false'
                self._remarks.append(Remark(self._program.location(use), message, setting, (job.id,)))
        for site, framework in self._unresolved:
            self._resolve(site, framework)

    def _resolve(self, site: Site, framework: RubyFramework | None) -> None:
        places = [self._program.place_name(call) for call in site.calls] or [site.location.file.name]
        stated = [
            patterns
            for place, patterns in self._program.folder.settings.senders.items()
            if any(re.match(rf"{re.escape(place)}(?:$|::|[#./])", each) for each in places)
        ]
        jobs = [job for job in self._by_id.values() if framework in (None, job.framework)]
        jobs = [job for job in jobs if bool(job.method_in_id) == bool(site.sending.method)]
        if stated:
            for job in jobs:
                if any(fnmatchcase(job.id, pattern) for patterns in stated for pattern in patterns):
                    self._give(site, job)
        elif jobs := [job for job in jobs if not job.alias and self._may_name(site, job)]:
            for job in jobs:
                job.has_other_callers = True
            handed_on = [job for job in jobs if self._loose_uses(job.cls)]
            if len(handed_on) == 1 and _may_bind(handed_on[0], site) and not site.sending.method:
                self._give(site, handed_on[0])
            setting, ids = f'senders."{places[-1]}" = ["ID", "PATTERN*"]', tuple(job.id for job in jobs)
            self._remarks.append(Remark(site.location, _UNKNOWN, setting, ids, is_by_unknown_id=True))

    def _may_name(self, site: Site, job: Job) -> bool:
        target, method = site.sending.target, site.sending.method
        if not fnmatchcase(job.method_in_id, method) or not _may_bind(job, site):
            return False
        if isinstance(target, Class | SomeClass | Text):
            is_a_base = job.is_optional and not method
            return not is_a_base and fnmatchcase(job.cls.name, pattern_of(target))
        # A class that the source hands on nowhere can only be one for which nothing else accounts.
        is_named = bool(method) and "*" not in method
        return is_named or bool(self._loose_uses(job.cls)) or not (job.sites or job.is_optional)


def _may_bind(job: Job, site: Site) -> bool:
    passed = site.sending.passed
    passed = passed if job.framework.encoding.keeps_symbols else Passed(passed.gathered)
    return job.method is None or bound(job.method, passed) is not None


def _is_all_in_sight(cls: Namespace) -> bool:
    """Whether a method that it lacks can come from nowhere else."""
    modules = [each for each in cls.ancestors if each not in cls.lineage]
    is_plain = all(each.bodies for each in modules) and not cls.method("method_missing")
    macros = (macro for each in cls.ancestors for macro in each.macros)
    has_macros = any(re.search(r"define_method|eval\b", macro.text) for macro in macros)
    return is_plain and not has_macros and cls.lineage[-1].name.endswith("::Base")
