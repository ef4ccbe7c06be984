"""What an app tells Active Job: the adapter, and whether a job that fails is kept."""

from dataclasses import replace

from jobcompat.extract.model import Definition
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Class, Literal, Values, texts
from jobcompat.extract.ruby.configuration import (
    attribute_of,
    configured,
    is_too_few,
    with_choices,
    with_queues,
)
from jobcompat.extract.ruby.deployment import in_production
from jobcompat.extract.ruby.framework import MessageRead, RubyFramework
from jobcompat.extract.ruby.jobs import Job
from jobcompat.extract.ruby.outcomes import Outcomes
from jobcompat.formats.call.type_hooks import TypeHook
from jobcompat.frameworks.active_job.queues import Queues, has_defaults_before
from jobcompat.frameworks.active_job.serializers import Serializers
from jobcompat.frameworks.sidekiq.queues import Workers
from jobcompat.frameworks.sidekiq.settings import Settings as SidekiqSettings
from jobcompat.values import digest

_IN_MEMORY = ("async", "inline", "test", "nil")
_NO_STORE = "none"
_OF_RAILS_5 = ("ActionMailer::DeliveryJob", "ActionMailer::Parameterized::DeliveryJob")
# By adapter, the setting that limits how often a job is tried.
_LIMITS = {"delayed_job": "max_attempts", "que": "maximum_retry_count"}
_ANY_ERROR = ("Exception", "StandardError", "NameError", "NoMethodError")


class Settings:
    def __init__(self, framework: RubyFramework) -> None:
        self._framework, self._evaluator = framework, framework.deployment
        self.sidekiq, self._queues = SidekiqSettings(framework), Queues(framework)
        self._serializers, self._workers = Serializers(framework.evaluator), Workers(framework)

    def amended(self, job: Job, definition: Definition) -> Definition:
        runner = self._delivery_job(job.cls) if job.method_in_id else job.cls
        values = attribute_of(self._evaluator, runner, "queue_adapter")
        named = self._adapters(runner)
        stand_ins = {*definition.stand_ins, *self._serializers.stand_ins(runner, definition)}
        if adapters := set(named.values) - {_NO_STORE}:
            stand_ins |= named.open_choices("queue_adapter")
            # As a hook, it counts only where the older release had one, and so had jobs in a store.
            stand_ins.add(str(TypeHook("queue_adapter", digest(sorted(named.values))[:8], "perhaps sent")))
        if job.method_in_id and runner.bodies and runner.name != "ActiveJob::Base":
            stand_ins.add(f"the job that delivers it #{digest(runner.name)[:8]}")
        if "sidekiq" in adapters:
            stand_ins |= self.sidekiq.stand_ins(runner)
            definition = replace(definition, labels=self.sidekiq.labels(runner, definition, []))
        is_delayed = [site.sending.is_foreign for site in job.sites]
        if job.method_in_id:
            stand_ins |= self.sidekiq.delay_hook(any(is_delayed))
        if is_delayed and all(is_delayed):
            # Such mail goes straight to Sidekiq.
            return replace(self.sidekiq.amended(job, definition), stand_ins=frozenset(stand_ins))
        queues = self._evaluator.outcomes(lambda: self._queues.of(job, runner))
        definition = replace(
            with_queues(definition, queues),
            waits_for_workers=self._retries(replace(job, cls=runner), values, adapters),
            stand_ins=frozenset(stand_ins),
        )
        if "sidekiq" in adapters or (not texts(values) and self._workers.queues):
            return with_choices(self._workers.serving(definition), queues)
        return with_choices(self._queues.with_workers(definition, adapters), queues)

    def _adapters(self, cls: Namespace) -> Outcomes[str]:
        def names() -> list[str]:
            values = attribute_of(self._evaluator, cls, "queue_adapter")
            found = {self._evaluator.names.of(each).strip(':"') for each in values}
            return sorted(found.difference(_IN_MEMORY)) or [_NO_STORE]

        return self._evaluator.outcomes(names)

    def middleware_reads(self, job: Job) -> list[MessageRead]:
        """Sidekiq's only argument is the hash that Active Job makes of the job."""
        runner = self._delivery_job(job.cls) if job.method_in_id else job.cls
        is_on_sidekiq = "sidekiq" in self._adapters(runner).values
        reads = self.sidekiq.middleware_reads(runner, 0, "arguments") if is_on_sidekiq else []
        if not job.method_in_id:
            return reads
        # A mail's own follow the names of its mailer, its action and its way of delivery.
        found = [MessageRead(node, (*path, 3, "args"), (*path, 3, "params")) for node, path, *_ in reads]
        for node, path, *_ in (each for each in reads if self._is_for_rails_5(runner, each.node)):
            # That job has them in the same list, after the params if there are any.
            for has_params in sorted({site.sending.context is not None for site in job.sites}):
                found.append(
                    MessageRead(node, path, (*path, 3), 4) if has_params else MessageRead(node, path, (), 3)
                )
        return found

    def _is_for_rails_5(self, runner: Namespace, read: Node) -> bool:
        """Whether mail may go by `ActionMailer::DeliveryJob`, and this middleware may expect that.

        A later Rails uses its newer job whatever the defaults, which shows in what middleware reads.
        """
        if runner.name != "ActiveJob::Base":
            return runner.inherits(*_OF_RAILS_5)
        if not has_defaults_before(self._framework.program, "6.0"):
            return False
        is_named = any(name in read.file.code.decode() for name in _OF_RAILS_5)
        keys = self.sidekiq.envelope.keys_read(read, ("args", 0, "arguments", 3))
        return is_named or keys.isdisjoint(["args", "kwargs", "params"])

    def _delivery_job(self, mailer: Namespace) -> Namespace:
        constants = self._framework.program.constants
        match attribute_of(self._evaluator, mailer, "delivery_job"):
            case [Class(cls)]:
                return cls
            case [Literal(str(name))]:
                return constants.by_text(name)
        return constants.named("ActiveJob::Base")

    def _retries(self, job: Job, values: Values, adapters: set[str]) -> bool:
        discarded = [each for macro in job.cls.declarations("discard_on") for each in macro.arguments]
        if any(each.text.lstrip(":") in _ANY_ERROR for each in discarded):
            return False
        if not texts(values):
            assignments = self._framework.program.assignments_to("queue_adapter")
            return self._framework.assumes_retries(in_production(assignments))
        if not adapters or not adapters <= {"sidekiq", *_LIMITS}:
            return False
        limits = (v for each in adapters & _LIMITS.keys() for v in configured(self._evaluator, _LIMITS[each]))
        if any(map(is_too_few, limits)):
            return False
        return "sidekiq" not in adapters or self.sidekiq.retries(job)
