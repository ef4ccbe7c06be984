"""What an app tells Sidekiq: the options of its jobs, where they are stored, and its middleware."""

from dataclasses import replace
from functools import cached_property, partial

from jobcompat.extract.model import Definition, Unknown
from jobcompat.extract.ruby.analysis.digests import stand_in
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.values import Hash, Literal, Values
from jobcompat.extract.ruby.configuration import (
    configured,
    declared_anywhere,
    is_too_few,
    queues_at_calls,
    queues_in,
    with_choices,
    with_queues,
)
from jobcompat.extract.ruby.documents import value_of
from jobcompat.extract.ruby.framework import MessageRead, RubyFramework
from jobcompat.extract.ruby.jobs import Job
from jobcompat.formats.call.signature import Labels
from jobcompat.formats.call.type_hooks import TypeHook
from jobcompat.frameworks.sidekiq.envelope import Envelope, keys_of_all
from jobcompat.frameworks.sidekiq.hooks import Hooks
from jobcompat.frameworks.sidekiq.queues import Workers, stated
from jobcompat.frameworks.sidekiq.rewriters import Rewriters
from jobcompat.frameworks.sidekiq.storage import storage_of
from jobcompat.values import digest


class Settings:
    def __init__(self, framework: RubyFramework) -> None:
        self._framework, self._evaluator, self._program = framework, framework.deployment, framework.program
        self._workers, self.hooks = Workers(framework), Hooks(self._program)
        self.envelope = Envelope(framework.evaluator, self.hooks)
        self._rewriters = Rewriters(framework.evaluator, self.envelope, ("args", "class"))
        self._routers = Rewriters(framework.evaluator, self.envelope, ("queue",))

    def _queues(self, job: Job) -> list[str | Unknown]:
        own = queues_in(self._evaluator, self.option(job.cls, "queue")) or ["default"]
        return [*own, *queues_at_calls(self._evaluator, job)]

    def amended(self, job: Job, definition: Definition) -> Definition:
        queues = self._evaluator.outcomes(lambda: self._queues(job))
        # The fields of a schedule's entry do not go into its jobs.
        sendings = (site.sending for site in job.sites if site.sending.how != "inline")
        at_calls: Values = [each.options if each.how == "queued" else Hash() for each in sendings]
        definition = replace(
            with_queues(definition, queues),
            waits_for_workers=self.retries(job),
            stand_ins=definition.stand_ins | self.stand_ins(job.cls) | {*self._rewriters.at_calls(job)},
            labels=self.labels(job.cls, definition, at_calls),
        )
        return with_choices(self._workers.serving(definition), queues)

    def labels(self, cls: Namespace, definition: Definition, at_calls: Values) -> Labels:
        """`at_calls` has the options of each call, where those go into the message."""
        stated = keys_of_all(at_calls) | keys_of_all(self._defaults)
        for _, forms in declared_anywhere(self._evaluator, cls, "sidekiq_options"):
            stated |= keys_of_all([each for passed in forms for each in passed.at(0)])
        return self.envelope.labels(cls, definition, stated)

    def middleware_reads(self, cls: Namespace, *path: str | int) -> list[MessageRead]:
        """None where middleware changes the arguments, since they are then not where callers put them."""
        uses = [] if self._rewriters.stand_ins(cls) else self.envelope.uses_by_middleware(cls)
        return [MessageRead(each, ("args", *path)) for each in uses]

    def delay_hook(self, is_delayed: bool) -> set[str]:
        """Workers run a delayed method only once the app has enabled that."""
        hook = TypeHook("enable_delay!", "on", "perhaps sent" if is_delayed else "never sent")
        return {str(hook)} if self._program.mentions("enable_delay!") else set()

    @property
    def _defaults(self) -> Values:
        return [
            v for kind in ("worker", "job") for v in configured(self._evaluator, f"default_{kind}_options")
        ]

    def option(self, cls: Namespace, name: str) -> Values:
        found = [value for each in self._defaults if isinstance(each, Hash) for value in each.get(name)]
        for macro, forms in declared_anywhere(self._evaluator, cls, "sidekiq_options", "queue_as"):
            for passed in forms:
                if macro.name == "sidekiq_options":
                    found = [v for each in passed.at(0) for v in Hash().merged(each).get(name)] or found
                elif name == "queue":
                    found = passed.at(0)
        return found

    def retries(self, job: Job) -> bool:
        """Whether each of its jobs is tried again after a worker did not know it."""
        own = self.option(job.cls, "retry")
        chosen = [site.sending.options.get("retry") or own for site in job.sites] or [own]
        counts = [each for values in chosen for each in values]
        if not all(chosen) or Literal(True) in counts:
            counts += self._max_retries
        if any(map(is_too_few, counts)):
            return False
        if all(isinstance(each, Literal) for each in counts):
            return Literal(None) not in counts
        macros = job.cls.declarations("sidekiq_options")
        return self._framework.assumes_retries([each for each in macros if "retry" in each.text])

    @cached_property
    def _max_retries(self) -> Values:
        """For the jobs that state no number."""
        found = [value_of(each) for each in stated(self._framework, "max_retries").values()]
        for word in self._program.mentions("max_retries"):
            if word.parent.is_assigned and b"Sidekiq" in word.file.code:
                found += self._evaluator.at(word.parent.parent.parts[-1])
        return found

    def stand_ins(self, cls: Namespace) -> frozenset[str]:
        own = [stand_in(self._program, each, cls) for each in cls.chain("client_push", is_singleton=True)]
        for name in ("pool", "encrypt"):
            found = self._evaluator.outcomes(partial(self._spelled, cls, name))
            if set(found.values) - {"false", "nil"}:
                own += [f"its option {name} #{digest(sorted(found.values))[:8]}", *found.open_choices(name)]
        rewriters = self._rewriters.stand_ins(cls)
        if rewriters and any(needs := self.envelope.needs_of_arguments(cls)):
            own.append(f"what middleware needs of its arguments #{digest(needs)[:8]}")
        return frozenset([*own, *rewriters, *self._routers.stand_ins(cls), *self._storage])

    def _spelled(self, cls: Namespace, name: str) -> list[str]:
        return list(map(self._evaluator.names.of, self.option(cls, name))) or ["nil"]

    @cached_property
    def _storage(self) -> list[str]:
        return list(storage_of(self._evaluator))
