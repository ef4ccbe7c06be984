"""The queues of Active Jobs and of mail, and those that workers other than Sidekiq's read."""

from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property

from jobcompat.extract.model import Definition, Unknown
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.values import (
    Frame,
    Instance,
    Literal,
    Values,
    as_array,
    pattern_of,
    texts,
)
from jobcompat.extract.ruby.configuration import (
    attribute_of,
    configured,
    declared,
    queues_at_calls,
    queues_in,
)
from jobcompat.extract.ruby.documents import value_of
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Job

_READING_ANY_QUEUE = {"solid_queue", "good_job", "delayed_job"}


class Queues:
    def __init__(self, framework: RubyFramework) -> None:
        self._sections, self._evaluator = framework.sections, framework.deployment

    def of(self, job: Job, runner: Namespace) -> list[str | Unknown]:
        """Its own comes first. `runner` is its class, or the job that delivers its mail."""
        evaluator = self._evaluator
        own = self._of_a_mailer(job.cls) if job.method_in_id else self._of_a_job(job.cls)
        queues = queues_in(own) or queues_in(configured(evaluator, "default_queue_name")) or ["default"]
        queues += queues_at_calls(evaluator, job)
        prefixes = queues_in(attribute_of(evaluator, runner, "queue_name_prefix"))
        delimiters = texts(attribute_of(evaluator, runner, "queue_name_delimiter")) or ["_"]
        return [_joined(prefix, delimiters[0], queue) for prefix in prefixes for queue in queues] or queues

    def _of_a_job(self, cls: Namespace) -> Values:
        if not (macros := declared(self._evaluator, cls, "queue_as", "queue_name")):
            return []
        last = macros[-1]
        if block := last["block"]:
            return self._evaluator.last_of(block.statements, Frame([Instance(cls)]))
        return [value for node in last.arguments or last.parts[-1:] for value in self._evaluator.at(node)]

    def _of_a_mailer(self, cls: Namespace) -> Values:
        """Since the defaults of Rails 6.1, mail has no queue of its own."""
        if stated := attribute_of(self._evaluator, cls, "deliver_later_queue_name"):
            return stated
        calls = self._evaluator.program.calls_of("load_defaults")
        versions = [each.text.strip("'\"") for call in calls for each in call.arguments]
        return [Literal("mailers")] if all("0" < version < "6.1" for version in versions) else []

    def with_workers(self, definition: Definition, adapters: set[str]) -> Definition:
        listed, queue = self._of_solid_queue, definition.queue
        if "*" in listed or (not listed and adapters and adapters <= _READING_ANY_QUEUE):
            return replace(definition, served_in=frozenset(["*"]))
        own = (queue, *definition.other_queues)
        matched = {
            each for each in own if each and any(fnmatchcase(str(each), pattern) for pattern in listed)
        }
        return replace(
            definition,
            worker_queues=frozenset(listed or ["default"]) - {queue},
            is_queue_declared=queue in matched,
            served_in=frozenset([*listed, *matched]),
        )

    @cached_property
    def _of_solid_queue(self) -> set[str]:
        """Those of the workers in config/queue.yml. One that names none reads all."""
        found: Values = []
        for section in self._sections:
            if section.keys[-2:] == ("workers", "") and section.file.stem in ("queue", "solid_queue"):
                listed = section.entries.get("queues")
                found += as_array(value_of(listed)).members if listed else [Literal("*")]
        return {name.strip() for each in found for name in pattern_of(each).split(",")}


def _joined(prefix: str | Unknown, delimiter: str, queue: str | Unknown) -> str | Unknown:
    name = f"{prefix}{delimiter}{queue}"
    return name if isinstance(prefix, str) and isinstance(queue, str) else Unknown(name)
