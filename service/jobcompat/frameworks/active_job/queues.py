"""The queues of Active Jobs and of mail, and those that workers other than Sidekiq's read."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property

from jobcompat.extract.model import Definition, Unknown
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.values import (
    Frame,
    Instance,
    Literal,
    Result,
    Value,
    Values,
    members,
    pattern_of,
    texts,
    without_nil,
)
from jobcompat.extract.ruby.commands import commands_of, is_computed, values_of
from jobcompat.extract.ruby.configuration import (
    attribute_of,
    configured,
    declared_anywhere,
    gaps_in,
    queues_at_calls,
    queues_in,
)
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Job
from jobcompat.extract.ruby.outcomes import Outcomes
from jobcompat.extract.ruby.setting_files import under

_READING_ANY_QUEUE = {"solid_queue", "good_job", "delayed_job"}


class Queues:
    def __init__(self, framework: RubyFramework) -> None:
        self._evaluator = framework.deployment

    def of(self, job: Job, runner: Namespace) -> list[str | Unknown]:
        """Its own comes first. `runner` is its class, or the job that delivers its mail."""
        evaluator = self._evaluator
        own = self._of_a_mailer(job.cls) if job.method_in_id else self._of_a_job(job.cls)
        queues = queues_in(evaluator, without_nil(own) or configured(evaluator, "default_queue_name")) or [
            "default"
        ]
        queues += queues_at_calls(evaluator, job)
        prefixes = queues_in(evaluator, attribute_of(evaluator, runner, "queue_name_prefix"))
        delimiters = texts(attribute_of(evaluator, runner, "queue_name_delimiter")) or ["_"]
        queues = [_joined(prefix, delimiters[0], queue) for prefix in prefixes for queue in queues] or queues
        return self._overruled(runner, queues)

    def _of_a_job(self, cls: Namespace) -> Values:
        if not (macros := list(declared_anywhere(self._evaluator, cls, "queue_as", "queue_name"))):
            return []
        last, forms = macros[-1]
        if block := last["block"]:
            return self._evaluator.last_of(block.statements, Frame([Instance(cls)]))
        if last.kind == "assignment":
            return self._evaluator.at(last.parts[-1])
        return [value for passed in forms for value in passed.at(0)]

    def _overruled(self, cls: Namespace, queues: list[str | Unknown]) -> list[str | Unknown]:
        """By a `queue_name` of the job's own, whose `super` gives these."""
        evaluator, method = self._evaluator, cls.method("queue_name")
        if method is None:
            return queues
        evaluator.program.note(method)
        exits = [node for each in method.returns for node in each.arguments[:1]]
        frame = Frame([Instance(cls)], method)
        values = [v for each in (*exits, *method.node.statements[-1:]) for v in evaluator.values(each, frame)]
        own = [each for each in values if not (isinstance(each, Result) and each.name == method.name)]
        found = queues_in(evaluator, own)
        if method.supers:
            found = [
                q if isinstance(q, str) else Unknown(f"{q.spelling} from {each}")
                for q in found
                for each in queues
            ]
        return list(dict.fromkeys([*(queues if own != values or not own else ()), *found]))

    def _of_a_mailer(self, cls: Namespace) -> Values:
        """Since the defaults of Rails 6.1, mail has no queue of its own."""
        if stated := attribute_of(self._evaluator, cls, "deliver_later_queue_name"):
            return stated
        return [Literal("mailers")] if has_defaults_before(self._evaluator.program, "6.1") else []

    def with_workers(self, definition: Definition, adapters: set[str]) -> Definition:
        patterns = self._of_good_job if adapters == {"good_job"} else self._of_solid_queue
        listed, queue = {each for each in patterns.values if not each.startswith("-")}, definition.queue
        own = [each for each in (queue, *definition.other_queues) if each]
        read = Outcomes({way: _matching(own, each) for way, each in patterns.ways.items()})
        definition = replace(definition, stand_ins=definition.stand_ins | gaps_in(read, {*own}))
        is_open = any(each.startswith("-") for each in patterns.values) and {*own} <= {*read.values}
        if is_open or "*" in listed or (not patterns.values and adapters and adapters <= _READING_ANY_QUEUE):
            return replace(definition, served_in=frozenset(["*"]))
        return replace(
            definition,
            worker_queues=frozenset(listed or ["default"]) - {queue},
            is_queue_declared=queue in read.values,
            served_in=frozenset([*listed, *read.values] or (["default"] if patterns.values else [])),
        )

    @cached_property
    def _of_solid_queue(self) -> Outcomes[str]:
        return self._evaluator.outcomes(self._listed)

    @cached_property
    def _of_good_job(self) -> Outcomes[str]:
        return self._evaluator.outcomes(self._in_pools)

    def _in_pools(self) -> list[str]:
        """As in `a,b:2;-a,b:5`. A pool that reads all but some keeps its form, `-a,b`."""
        evaluator, program = self._evaluator, self._evaluator.program
        stated = under(configured(evaluator, "good_job"), "queues")
        stated += evaluator.in_force(e for e in program.assignments_to("queues") if "good_job." in e.text)
        general = list(map(_pattern, without_nil(stated))) or ["*"]
        commands = [values_of(each, "--queues") for each in commands_of(evaluator, "good_job")]
        found: set[str] = set()
        for text in (text for each in commands or [[]] for text in each or general):
            for pool in ("*" if is_computed(text) else text).replace(" ", "").split(";"):
                names = pool.partition(":")[0].removeprefix("+") or "*"
                found.update([names] if names.startswith("-") else names.split(","))
        return sorted(found)

    def _listed(self) -> list[str]:
        """Those of the workers in config/queue.yml. One that names none reads all."""
        files = self._evaluator.files
        documents = [d for f in files.paths if f.stem in ("queue", "solid_queue") for d in files.documents(f)]
        workers = members(under(documents, "production", "workers") or under(documents, "workers"))
        found = [v for each in workers for v in members(under([each], "queues")) or [Literal("*")]]
        return sorted({name.strip() for each in found for name in _pattern(each).split(",")})


def has_defaults_before(program: Program, version: str) -> bool:
    """So has an app that loads none."""
    loaded = (each.text.strip("'\"") for call in program.calls_of("load_defaults") for each in call.arguments)
    return all("0" < each < version for each in loaded)


def _pattern(value: Value) -> str:
    """A setting that goes into it may be anything."""
    return re.sub(r"\*\{.*\}", "*", pattern_of(value))


def _matching(queues: list[str | Unknown], patterns: list[str]) -> list[str | Unknown]:
    return [each for each in queues if any(_matches(str(each), pattern) for pattern in patterns)]


def _matches(queue: str, pattern: str) -> bool:
    return queue not in pattern[1:].split(",") if pattern.startswith("-") else fnmatchcase(queue, pattern)


def _joined(prefix: str | Unknown, delimiter: str, queue: str | Unknown) -> str | Unknown:
    name = f"{prefix}{delimiter}{queue}"
    return name if isinstance(prefix, str) and isinstance(queue, str) else Unknown(name)
