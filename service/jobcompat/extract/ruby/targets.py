"""Which jobs each line sends, and which of them may be sent in ways that are out of sight."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from jobcompat.extract.model import Remark
from jobcompat.extract.ruby.analysis.binding import bound
from jobcompat.extract.ruby.analysis.constants import class_made_by
from jobcompat.extract.ruby.analysis.invocation import SENDING
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import Node, call_around, is_logged, text_of
from jobcompat.extract.ruby.analysis.values import Class, Literal, Passed, SomeClass, Symbol, Text, pattern_of
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Job, Site

_TESTING = ("is_a?", "kind_of?", "instance_of?", "include", "extend", "prepend", "private_constant")
_UNKNOWN = "this may enqueue a job whose id is not known until the app runs"


class Targets:
    """`missing` has the lines that name an id which no class has."""

    def __init__(self, program: Program, jobs: list[Job], remarks: list[Remark]) -> None:
        self._program, self._remarks = program, remarks
        self._by_id = {job.id: job for job in jobs}
        self._of_class: dict[Namespace, list[Job]] = {}
        for job in jobs:
            self._of_class.setdefault(job.cls, []).extend(() if job.alias else [job])
        self._unresolved: list[tuple[Site, RubyFramework | None]] = []
        self._accounted: dict[Namespace, set[Node]] = {}
        self.missing: dict[str, list[Site]] = {}

    def add(self, site: Site, framework: RubyFramework | None) -> None:
        """Without a framework, it may send a job of any."""
        target, method = site.sending.target, site.sending.method
        if isinstance(target, Literal | Symbol):
            name = str(target.value).removeprefix("::")
            if job := self._by_id.get(name):
                self._give(site, job)
                return
            target = Class(self._program.constants.by_text(name))
        if not isinstance(target, Class) or "*" in method:
            self._unresolved += [] if site.sending.how == "inline" else [(site, framework)]
        elif jobs := [job for job in self._of_class.get(target.namespace, ()) if job.method_in_id == method]:
            self._give(site, jobs[0])
        elif target.is_named and site.sending.how != "inline":
            self._not_a_job(site, target.namespace)

    def _give(self, site: Site, job: Job) -> None:
        self._accounted.setdefault(job.cls, set()).update(site.constants, site.calls)
        job.runs_inline |= site.sending.how == "inline"
        if site.sending.how != "inline" or job.framework.retries_inline_runs(job):
            job.sites.append(site)

    def _not_a_job(self, site: Site, cls: Namespace) -> None:
        id = f"{cls.name}#{site.sending.method}".removesuffix("#")
        outermost = cls.name.partition("::")[0]
        is_ours = outermost == cls.name or outermost in self._program.constants.namespaces
        # A gem may define any constant, and is seldom named by a text.
        is_lost = not cls.bodies and is_ours and isinstance(site.sending.target, Literal)
        has_lost_its_method = cls in self._of_class and _is_all_in_sight(cls)
        if is_lost or has_lost_its_method or self._program.folder.settings.overlay(id, id).worker_app:
            self.missing.setdefault(id, []).append(site)
        else:
            message = (
                f"this enqueues `{id}`, which the source does not show to be a job, so it is not checked"
            )
            self._remarks.append(Remark(site.location, message, hides_tasks=bool(cls.bodies)))

    def finish(self) -> None:
        """Once all lines have been added."""
        for cls, uses in self._loose_uses.items():
            for use in (each for each in uses if not _is_indirect(each)):
                jobs = [job for job in self._of_class[cls] if not job.method_in_id]
                for job in jobs:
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
        if stated:
            for job in jobs:
                if any(fnmatchcase(job.id, pattern) for patterns in stated for pattern in patterns):
                    self._give(site, job)
        elif jobs := [job for job in jobs if not job.alias and self._may_name(site, job)]:
            for job in jobs:
                job.has_other_callers = True
            handed_on = [job for job in jobs if self._loose_uses[job.cls]]
            if len(handed_on) == 1 and _may_bind(handed_on[0], site) and not site.sending.method:
                self._give(site, handed_on[0])
            setting, ids = f'senders."{places[-1]}" = ["ID", "PATTERN*"]', tuple(job.id for job in jobs)
            self._remarks.append(Remark(site.location, _UNKNOWN, setting, ids, is_by_unknown_id=True))

    def _may_name(self, site: Site, job: Job) -> bool:
        target, method = site.sending.target, site.sending.method
        if bool(method) != bool(job.method_in_id) or not fnmatchcase(job.method_in_id, method):
            return False
        if not _may_bind(job, site):
            return False
        if isinstance(target, Class | SomeClass | Text):
            is_a_base = job.is_optional and not method
            return not is_a_base and fnmatchcase(job.cls.name, pattern_of(target))
        # A class that the source hands on nowhere can only be one for which nothing else accounts.
        is_named = bool(method) and "*" not in method
        return is_named or bool(self._loose_uses[job.cls]) or not (job.sites or job.is_optional)

    @cached_property
    def _loose_uses(self) -> dict[Namespace, list[Node]]:
        """Where each class or its name is taken for a value, on the way to no line that was found."""
        return {cls: list(self._uses_of(cls)) for cls in self._of_class}

    def _uses_of(self, cls: Namespace) -> Iterator[Node]:
        for word in self._program.mentions(cls.short_name):
            use = word.parent if word.parent.kind == "scope_resolution" and word.role == "name" else word
            if not self._accounted.get(cls, set()).isdisjoint(use.outwards()):
                continue
            if word.kind == "string_content":
                yield from [word] if word.text.removeprefix("::") == cls.name else ()
            elif word.kind == "constant" and _is_a_value(use):
                yield from [use] if self._program.constants.namespace_of(use) is cls else ()


def _may_bind(job: Job, site: Site) -> bool:
    passed = site.sending.passed
    passed = passed if job.framework.encoding.keeps_symbols else Passed(passed.gathered)
    return job.method is None or bound(job.method, passed) is not None


def _is_all_in_sight(cls: Namespace) -> bool:
    """Whether a method that it lacks can come from nowhere else."""
    modules = [each for each in cls.ancestors if each not in cls.lineage]
    is_plain = all(each.bodies for each in modules) and not cls.method("method_missing")
    has_macros = any("define_method" in macro.text for each in cls.ancestors for macro in each.macros)
    return is_plain and not has_macros and cls.lineage[-1].name.endswith("::Base")


def _is_indirect(use: Node) -> bool:
    """A name, or an object that was made of it, which only a sender that is not resolved can send."""
    is_made_of_it = use.role == "receiver" and use.parent.name in ("name", "to_s", "new", "set")
    return is_made_of_it or use.kind == "string_content"


def _is_a_value(use: Node) -> bool:
    above, call = use.parent, call_around(use)
    if use.role in ("name", "scope") or use.is_assigned or is_logged(use):
        return False
    if use.role == "receiver":
        is_reflected = above.name in (*SENDING, "method") and above.arguments
        return _is_indirect(use) or bool(
            is_reflected and (above.name == "method" or not text_of(above.arguments[0]))
        )
    is_an_alias = above.kind == "assignment" and above.parts[0].kind in ("constant", "scope_resolution")
    is_compared = above.kind in ("superclass", "pattern", "interpolation") or above.operator in (
        "==",
        "!=",
        "<",
    )
    return not (is_an_alias or is_compared or (call and (call.name in _TESTING or class_made_by(call))))
