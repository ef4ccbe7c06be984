"""Sidekiq's jobs, and the calls that send them."""

from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.model import Definition
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Class, Result, Value
from jobcompat.extract.ruby.analysis.variables import change_of, parameters_of
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.ruby.framework import RubyFramework, descends_from_a_library
from jobcompat.extract.ruby.jobs import Job, Sending, Site
from jobcompat.frameworks.sidekiq import calls
from jobcompat.frameworks.sidekiq.batches import Batches
from jobcompat.frameworks.sidekiq.delayed import Delayed
from jobcompat.frameworks.sidekiq.schedules import scheduled
from jobcompat.frameworks.sidekiq.settings import Settings

_MODULES = ("Sidekiq::Job", "Sidekiq::Worker", "Sidekiq::IterableJob")
# Which parameter of each one's block is the job's message.
_HOOKS = {"sidekiq_retries_exhausted": 0, "sidekiq_retry_in": 2}
# sidekiq-unique-jobs gives these the arguments, on workers too.
_OF_LOCKS = ("lock_args", "unique_args")


class Source(RubyFramework):
    name, verbs = "sidekiq", calls.VERBS
    marks = r"\bSidekiq::(?:Job|Worker|IterableJob|Client)\b|\.perform_async\b"
    signs = (
        r"\bSidekiq\b|\b(?:sidekiq_options|max_retries|perform_(?:async|in|at|bulk|inline|sync)|push_bulk)\b"
        r"|\bsidekiq .*-q|\bsidekiq_retr|\b(?:death_handlers|lock_args|unique_args)\b"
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
        found = []
        for name, place in _HOOKS.items():
            for block in filter(None, (macro["block"] for macro in job.cls.declarations(name)[-1:])):
                found += [(each.node, "args") for each in parameters_of(block)[place:][:1]]
        for method in filter(None, (job.cls.method(name, is_singleton=True) for name in _OF_LOCKS)):
            found += [(each.node, "") for each in method.parameters[:1]]
        for handler in (each for each in self._death_handlers if job.cls.short_name in each.text):
            found += [(each.node, "args") for each in parameters_of(handler)[:1]]
        return found

    @cached_property
    def _death_handlers(self) -> list[Node]:
        changes = filter(None, map(change_of, self.program.calls_of("death_handlers")))
        blocks = ((node for node in change.walk() if node["parameters"]) for change in changes)
        return [handler for each in blocks if (handler := next(each, None))]

    def self_at(self, job: Job, node: Node) -> Value:
        return Class(job.cls)

    def amended(self, job: Job, definition: Definition) -> Definition:
        return self._settings.amended(job, definition)
