"""The callbacks of Sidekiq Pro's batches. A batch keeps the name of each, with its options, until it ends."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from jobcompat.extract.model import Definition, Unknown
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.values import (
    Array,
    Class,
    Hash,
    Literal,
    Opaque,
    Passed,
    Result,
    Text,
    Value,
    pattern_of,
    text_like,
    texts,
)
from jobcompat.extract.ruby.encoding import Encoding
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Job, Sending

_EVENTS = ("success", "complete", "death")


class Batches(RubyFramework):
    name, verbs = "sidekiq", ("on",)
    marks = r"\bSidekiq::Batch\b"
    signs = rf"\bon\W+(?:{'|'.join(_EVENTS)})\b"
    encoding = Encoding(keeps_symbols=False)
    runs_plain_methods = calls_from_outside = True

    def jobs(self) -> Iterator[Job]:
        for name, methods in self.program.methods.items():
            for method in filter(self._may_be_a_callback, methods):
                for cls in self.program.heirs(method.owner):
                    yield Job(f"{cls.name}#{name}", self, cls, cls.method(name), is_optional=True)

    def _may_be_a_callback(self, method: Method) -> bool:
        if method.is_singleton or not self.program.mentions("Sidekiq"):
            return False
        if method.name.startswith("on_") and method.name.removeprefix("on_") in _EVENTS:
            return True
        if not self.program.mentions("Batch"):
            return False
        takes_a_status = len(method.parameters) == 2 and method.parameters[0].name.lstrip("_") in (
            "status",
            "",
        )
        return takes_a_status or any(f"#{method.name}" in text for text in self._callbacks_named)

    @cached_property
    def _callbacks_named(self) -> list[str]:
        calls = (call for call in self.program.calls_of("on") if len(call.arguments) > 1)
        return [pattern_of(each) for call in calls for each in self.evaluator.at(call.arguments[1])]

    def sendings(self, invoked: Result) -> Iterator[Sending]:
        for passed in self.evaluator.passed_to(invoked) if self.program.mentions("Batch") else ():
            # The worker passes the batch's status first.
            given = Passed(Array(([Opaque("status")], passed.at(2) or [Hash()])))
            for event in (each for each in texts(passed.at(0)) or () if each in _EVENTS):
                for callback in passed.at(1):
                    target, method = _parted(callback)
                    yield Sending(target, given, method=method or f"on_{event}")

    def amended(self, job: Job, definition: Definition) -> Definition:
        # It waits in its batch and in no queue, so a scan of the queues cannot tell that it has drained.
        queue = Unknown("that of its batch")
        return replace(definition, queue=queue, served_in=frozenset(["*"]), waits_for_workers=True)


def _parted(callback: Value) -> tuple[Value, str]:
    """It is a class, or a text such as `Export#finished`."""
    if not isinstance(callback, Literal | Text):
        return (Class(callback.namespace) if isinstance(callback, Class) else callback), ""
    name, _, method = pattern_of(callback).partition("#")
    return text_like(name), method
