"""Sidekiq's delayed extensions. `User.delay.sync(1)` makes a job of any method, and writes it in YAML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from jobcompat.extract.model import Definition, Remark
from jobcompat.extract.ruby.analysis.invocation import invocations
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.program import is_a_model
from jobcompat.extract.ruby.analysis.records import class_of
from jobcompat.extract.ruby.analysis.syntax import Node, call_around
from jobcompat.extract.ruby.analysis.values import Class, Hash, Instance, Result, Value
from jobcompat.extract.ruby.analysis.variables import reads_of
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Job, Sending
from jobcompat.frameworks.active_job.mailers import is_a_mailer
from jobcompat.frameworks.sidekiq.settings import Settings
from jobcompat.frameworks.sidekiq.stored_objects import attribute_hooks

# How many arguments come before the options.
_DELAYS = {"delay": 0, "delay_for": 1, "delay_until": 1}
_DELAYS |= {f"sidekiq_{name}": count for name, count in _DELAYS.items()}
_OF_A_NUMBER = re.compile(
    r"to_\w+|in_\w+|\w+\?|(?:second|minute|hour|day|week|month|year)s?|ago|from_now|round|floor|ceil|abs|clamp"
    r"|presence|times"
)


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
        calls = (call for verb in self.verbs for delay in program.calls_of(verb) for call in _calls_on(delay))
        is_called = any(call.name in program.methods for call in calls)
        return is_called or bool(program.mentions("enable_delay!"))

    def jobs(self) -> Iterator[Job]:
        """Each method that could be delayed. Those of mailers are jobs already."""
        for cls in self.program.constants.namespaces.values() if self._is_in_use else ():
            for mark in ".#" if _has_objects(cls) else ".":
                for name, method in cls.methods(is_singleton=mark == "."):
                    yield Job(f"{cls.name}{mark}{name}", self, cls, method, is_optional=True)

    def job_out_of_sight(self, id: str, cls: Namespace) -> Job | None:
        return Job(id, self, cls, None)

    def sendings(self, invoked: Result) -> Iterator[Sending]:
        evaluator, calls = self.evaluator, _calls_on(invoked.call)
        if not calls and isinstance(invoked.receiver, Class):
            self._remark(invoked)
        options = Hash()
        for passed in evaluator.passed_to(invoked):
            options = Hash().merged(next(iter(passed.at(_DELAYS[invoked.name])), options))
        for call in calls:
            for name, each in {
                each.name: each for each in invocations(evaluator, call, invoked.frame)
            }.items():
                if "*" in name:
                    self._remark(invoked)
                    continue
                for cls, method in self._targets(invoked.receiver, name, call):
                    for passed in evaluator.passed_to(each):
                        yield Sending(Class(cls), passed, options, method=method, is_foreign=is_a_mailer(cls))

    def _targets(self, receiver: Value, name: str, call: Node) -> list[tuple[Namespace, str]]:
        """An object whose class is not known may be of any that has the method."""
        program = self.program
        if isinstance(receiver, Class):
            cls = receiver.namespace
            is_mail = is_a_mailer(cls) and not cls.method(name, is_singleton=True)
            is_ours = cls.method(name, is_singleton=not is_mail)
            return [(cls, name if is_mail else f".{name}")] if is_ours or _is_a_command(call) else []
        known = program.constants.namespaces.get((class_of(receiver, program) or "").partition("(")[0])
        is_known = known and (known.method(name) or isinstance(receiver, Instance))
        # Sidekiq, unlike Delayed Job, gives `delay` to no other objects than records.
        may_be_it = is_a_model if program.mentions("enable_delay!") else _has_objects
        classes = [known] if known and is_known else filter(may_be_it, program.classes)
        found = [(cls, name) for cls in classes if cls.method(name)]
        return found or ([(known or program.constants.named("Object"), name)] if _is_a_command(call) else [])

    def _remark(self, invoked: Result) -> None:
        message = f"the method that this enqueues with `{invoked.name}` is not known, and not checked"
        self.remarks.append(Remark(self.program.location(invoked.call), message))

    def amended(self, job: Job, definition: Definition) -> Definition:
        """Sidekiq's own class runs it, so the options of the method's class do not count."""
        runner = self.program.constants.named("Sidekiq::Extensions::DelayedClass")
        definition = self._settings.amended(replace(job, cls=runner), definition)
        stand_ins = {*definition.stand_ins, *self._settings.delay_hook(bool(job.sites))}
        if isinstance(job.receiver, Instance) and not is_a_model(job.cls):
            stand_ins.update(attribute_hooks(job))
        return replace(definition, stand_ins=frozenset(stand_ins))


def _has_objects(cls: Namespace) -> bool:
    """Such as can be put into a job."""
    return cls.is_class and not is_a_mailer(cls) and not cls.name.endswith("Controller")


def _calls_on(delay: Node) -> list[Node]:
    """Also by way of a variable."""
    uses = reads_of(delay.parent.parts[0]) if delay.parent.kind == "assignment" else [delay]
    return [use.parent for use in uses if use.role == "receiver"]


def _is_a_command(call: Node) -> bool:
    """A column or a setting may be called `delay` too, and then gives a number."""
    is_used = call.role in ("receiver", "left", "right", "condition", "value") or call_around(call)
    return not is_used and not _OF_A_NUMBER.fullmatch(call.name)
