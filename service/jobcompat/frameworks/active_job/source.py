"""Active Job's jobs, and the calls that send them."""

import re
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.model import Definition, Remark
from jobcompat.extract.ruby.analysis.builtins import flat, with_keys
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import (
    Class,
    Hash,
    Instance,
    Literal,
    Passed,
    Result,
    Symbol,
    Value,
    as_array,
    texts,
)
from jobcompat.extract.ruby.body.conditions import CodeRun
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.ruby.framework import (
    Lambda,
    MessageRead,
    RubyFramework,
    descends_from_a_library,
    without_options,
)
from jobcompat.extract.ruby.jobs import ANY_ARGUMENTS, Job, Sending, Site
from jobcompat.extract.ruby.schedules import ScheduleEntry, entries_with
from jobcompat.frameworks.active_job import mailers
from jobcompat.frameworks.active_job.callbacks import around_callbacks, reads_of_arguments
from jobcompat.frameworks.active_job.mail_code import code_of_mail, reads_of_params
from jobcompat.frameworks.active_job.settings import Settings
from jobcompat.frameworks.sidekiq.macros import lambdas_of


class Source(RubyFramework):
    name = "active_job"
    marks = r"\b(?:ActiveJob::Base|ApplicationJob|ActionMailer::Base|perform_later|deliver_later)\b"
    verbs = ("perform_later", "perform_now", "perform_all_later", "enqueue", *mailers.VERBS)
    signs = (
        r"\bActiveJob\b|\b(?:active_job|perform_(?:all_)?later|perform_now|deliver_(?:all_)?later\w*)\b"
        r"|\b(?:queue_as|queue_adapter|discard_on|retry_on|after_discard|arguments|load_defaults|delivery_job|max_attempts)\b"
        r"|\b(?:maximum_retry_count|limits_concurrency|good_job)\b|GlobalID::Locator|\bclass \S*Mailer\b"
        r"|(?:<%|#\{|^.[ \t]*[-=%]).*\bparams\b"
    )
    encoding = Encoding(keeps_symbols=True)

    @cached_property
    def _settings(self) -> Settings:
        return Settings(self)

    def jobs(self) -> Iterator[Job]:
        for cls in self.program.classes:
            is_sidekiqs = cls.inherits("Sidekiq::Job", "Sidekiq::Worker")
            if mailers.is_a_mailer(cls):
                yield from (
                    Job(f"{cls.name}#{name}", self, cls, each, True) for name, each in mailers.actions(cls)
                )
            elif cls.inherits("ActiveJob::Base") or (descends_from_a_library(cls, "Job") and not is_sidekiqs):
                yield self.job_of(cls)

    def sendings(self, invoked: Result) -> Iterator[Sending]:
        name, evaluator = invoked.name, self.evaluator
        target, options = without_options(evaluator, invoked.receiver)
        for passed in evaluator.passed_to(invoked) if name in self.verbs else ():
            if name in mailers.VERBS:
                yield from mailers.sendings(evaluator, invoked, passed)
            elif name == "perform_all_later":
                for each in flat(passed.gathered.members):
                    yield from list(self._of_an_instance(each)) or [Sending(each, ANY_ARGUMENTS)]
            elif name == "enqueue":
                yield from self._of_an_instance(invoked.receiver, passed.keywords or Hash())
            elif not isinstance(target, Instance):
                yield Sending(target, passed, options, "inline" if name == "perform_now" else "queued")

    def _of_an_instance(self, value: Value, more_options: Hash | None = None) -> Iterator[Sending]:
        """`Job.new(arguments)`, which is sent later."""
        job, options = without_options(self.evaluator, value)
        if isinstance(job, Instance) and job.made_by and job.namespace.method("perform"):
            for passed in self.evaluator.passed_to(job.made_by):
                yield Sending(Class(job.namespace), passed, options.merged(more_options or Hash()))

    def schedules(self) -> Iterator[Site]:
        """Solid Queue's recurring.yml, and GoodJob's `cron`."""
        for entry in entries_with(self, ("schedule", "cron")):
            is_good_jobs = entry.node is not None and b"good_job" in entry.node.file.code
            if not (is_good_jobs or (entry.fields.get("schedule") and not entry.node)):
                continue
            yield from self._only_named(entry)
            options = Hash().merged(next(iter(entry.fields.get("set")), entry.fields))
            for array in entry.arguments:
                if is_good_jobs:
                    passed = Passed(array, Hash().merged(next(iter(entry.fields.get("kwargs")), Hash())))
                else:
                    passed = as_array(with_keys(array, Symbol, is_deep=True)).with_keywords()
                yield from (entry.site(Sending(each, passed, options, "recurring")) for each in entry.classes)

    def _only_named(self, entry: ScheduleEntry) -> Iterator[Site]:
        """Solid Queue evaluates a `command`. A class's name then stands for a caller that queues nothing."""
        for command in texts(entry.fields.get("command")) or () if not entry.classes else ():
            if re.fullmatch(r"(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*", name := command.strip()):
                message = f"this `command` only names `{name}`, which runs nothing: `class` would enqueue it"
                self.remarks.append(Remark(entry.location, message))
                yield entry.site(Sending(Literal(name), Passed(), how="inline"))

    def context_reads(self, job: Job) -> list[Node]:
        return reads_of_params(run) if (run := self.code_run(job)) else []

    def code_run(self, job: Job) -> CodeRun | None:
        return code_of_mail(self.evaluator, job) if job.method_in_id else None

    def hook_reads(self, job: Job) -> list[tuple[Node, str]]:
        return [] if job.method_in_id else [(each, "") for each in reads_of_arguments(job.cls)]

    def middleware_reads(self, job: Job) -> list[MessageRead]:
        return self._settings.middleware_reads(job)

    def lambdas(self, job: Job) -> list[Lambda]:
        return [] if job.method_in_id else list(lambdas_of(self.program, job))

    def code_around(self, job: Job) -> list[Node]:
        return [*around_callbacks(job.cls), *self._settings.sidekiq.envelope.serving]

    def retries_inline_runs(self, job: Job) -> bool:
        return bool(job.cls.declarations("retry_on"))

    def amended(self, job: Job, definition: Definition) -> Definition:
        return self._settings.amended(job, definition)
