"""Sidekiq's jobs, and the calls that send them."""

from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.model import Definition
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Class, Result, Value, pattern_of
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.ruby.framework import Lambda, MessageRead, RubyFramework, descends_from_a_library
from jobcompat.extract.ruby.jobs import Job, Sending, Site
from jobcompat.frameworks.sidekiq import calls
from jobcompat.frameworks.sidekiq.batches import Batches
from jobcompat.frameworks.sidekiq.delayed import Delayed
from jobcompat.frameworks.sidekiq.macros import LOCK_OPTIONS, lambdas_of
from jobcompat.frameworks.sidekiq.schedules import scheduled
from jobcompat.frameworks.sidekiq.settings import Settings

_MODULES = ("Sidekiq::Job", "Sidekiq::Worker", "Sidekiq::IterableJob")
# sidekiq-unique-jobs gives these the arguments, on workers too.
_OF_LOCKS = ("lock_args", "unique_args")


class Source(RubyFramework):
    name, verbs = "sidekiq", calls.VERBS
    marks = r"\bSidekiq::(?:Job|Worker|IterableJob|Client)\b|\.perform_async\b"
    signs = (
        r"\bSidekiq\b|\b(?:sidekiq_options|max_retries|perform_(?:async|in|at|bulk|inline|sync)|push_bulk)\b"
        r"|\bsidekiq\b.*-[qC]|(?:exec |bin/)sidekiq"
        r"|\bsidekiq_(?:retr|throttle)|\b(?:death_handlers|lock_args\w*|unique_args)\b"
        r"|\b(?:client|server)_middleware\b"
    )
    encoding = Encoding(keeps_symbols=False)
    calls_from_outside = True
    extensions = (Delayed, Batches)

    @cached_property
    def _settings(self) -> Settings:
        return Settings(self)

    def jobs(self) -> Iterator[Job]:
        for cls in self.program.classes:
            if cls.inherits(*_MODULES) or descends_from_a_library(cls, "Worker"):
                yield self.job_of(cls)

    def sendings(self, invoked: Result) -> Iterator[Sending]:
        return calls.sendings(self.evaluator, invoked)

    def schedules(self) -> Iterator[Site]:
        return scheduled(self)

    def hook_reads(self, job: Job) -> list[tuple[Node, str]]:
        found = [(each, "args") for each in self._settings.hooks.messages(job.cls)]
        named = (pattern_of(each) for key in LOCK_OPTIONS for each in self._settings.option(job.cls, key))
        for method in filter(None, (job.cls.method(name, True) for name in (*_OF_LOCKS, *named))):
            found += [(each.node, "") for each in method.parameters[:1]]
        return found

    def middleware_reads(self, job: Job) -> list[MessageRead]:
        return self._settings.middleware_reads(job.cls)

    def lambdas(self, job: Job) -> list[Lambda]:
        return list(lambdas_of(self.program, job))

    def code_around(self, job: Job) -> list[Node]:
        return self._settings.envelope.serving

    def self_at(self, job: Job, node: Node) -> Value:
        return Class(job.cls)

    def amended(self, job: Job, definition: Definition) -> Definition:
        return self._settings.amended(job, definition)
