"""Sidekiq's delayed extensions. `User.delay.sync(1)` makes a job of any method, and writes it in YAML."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from jobcompat.extract.model import Definition, Remark
from jobcompat.extract.ruby.analysis.invocation import invocations
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.program import is_a_model
from jobcompat.extract.ruby.analysis.values import Class, Hash, Instance, Result, Value
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Job, Sending
from jobcompat.extract.ruby.records import class_of
from jobcompat.frameworks.active_job.mailers import is_a_mailer
from jobcompat.frameworks.sidekiq.settings import Settings

# How many arguments come before the options.
_DELAYS = {"delay": 0, "delay_for": 1, "delay_until": 1}
_DELAYS |= {f"sidekiq_{name}": count for name, count in _DELAYS.items()}


class Delayed(RubyFramework):
    name, serializer, verbs = "sidekiq", "yaml", tuple(_DELAYS)
    marks = r"\bSidekiq::(?:Delay)?Extensions\b"
    signs = r"(?:\b|_)delay(?:_for|_until)?[.(]|\benable_delay\b"
    encoding = Encoding(keeps_symbols=True)
    runs_plain_methods, makes_the_object = True, False

    @cached_property
    def _settings(self) -> Settings:
        return Settings(self)

    @cached_property
    def _is_in_use(self) -> bool:
        """A variable or an attribute may be called `delay` too."""
        program = self.program
        calls = (call for verb in self.verbs for call in program.calls_of(verb) if call.role == "receiver")
        is_called = any(call.parent.name in program.methods for call in calls)
        return is_called or bool(program.mentions("enable_delay!"))

    def jobs(self) -> Iterator[Job]:
        """Each method that could be delayed. Those of mailers are jobs already."""
        for cls in self.program.constants.namespaces.values() if self._is_in_use else ():
            for mark in ".#" if is_a_model(cls) else ".":
                sides = cls.sides(is_singleton=mark == ".")
                for name in dict.fromkeys(name for side in sides for name in (*side.methods, *side.aliases)):
                    if method := cls.method(name, is_singleton=mark == "."):
                        yield Job(f"{cls.name}{mark}{name}", self, cls, method, is_optional=True)

    def sendings(self, invoked: Result) -> Iterator[Sending]:
        evaluator, call = self.evaluator, invoked.call
        if call.role != "receiver":
            self._remark(invoked, isinstance(invoked.receiver, Class))
            return
        options = Hash()
        for passed in evaluator.passed_to(invoked):
            options = Hash().merged(next(iter(passed.at(_DELAYS[invoked.name])), options))
        called = {each.name: each for each in invocations(evaluator, call.parent, invoked.frame)}
        for name, each in called.items():
            targets = self._targets(invoked.receiver, name)
            is_ours = isinstance(invoked.receiver, Class) or "*" in name or name in self.program.methods
            self._remark(invoked, is_ours and not targets)
            for cls, method in targets:
                for passed in evaluator.passed_to(each):
                    yield Sending(Class(cls), passed, options, method=method, is_foreign=is_a_mailer(cls))

    def _targets(self, receiver: Value, name: str) -> list[tuple[Namespace, str]]:
        """A record whose model is not known may be of any that has the method."""
        program = self.program
        if isinstance(receiver, Class):
            cls = receiver.namespace
            if cls.method(name, is_singleton=True):
                return [(cls, f".{name}")]
            return [(cls, name)] if is_a_mailer(cls) and cls.method(name) else []
        known = program.constants.namespaces.get(class_of(receiver, program) or "")
        is_known = known and (known.method(name) or isinstance(receiver, Instance))
        classes = [known] if known and is_known else program.classes
        return [(cls, name) for cls in classes if is_a_model(cls) and cls.method(name)]

    def _remark(self, invoked: Result, is_due: bool) -> None:
        if is_due:
            message = f"the method that this enqueues with `{invoked.name}` is out of sight, and not checked"
            self.remarks.append(Remark(self.program.location(invoked.call), message))

    def amended(self, job: Job, definition: Definition) -> Definition:
        """Sidekiq's own class runs it, so the options of the method's class do not count."""
        runner = self.program.constants.named("Sidekiq::Extensions::DelayedClass")
        definition = self._settings.amended(replace(job, cls=runner), definition)
        return replace(
            definition, stand_ins=definition.stand_ins | self._settings.delay_hook(bool(job.sites))
        )
