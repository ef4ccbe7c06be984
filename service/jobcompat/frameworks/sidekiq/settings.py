"""What an app tells Sidekiq: the options of its jobs, the queues of its workers, and its middleware."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

from jobcompat.extract.model import Definition, Remark, Unknown
from jobcompat.extract.ruby.analysis.digests import digest_of, stand_in
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.syntax import Node, text_of
from jobcompat.extract.ruby.analysis.values import Array, Hash, Literal, Values, as_array
from jobcompat.extract.ruby.analysis.variables import change_of
from jobcompat.extract.ruby.configuration import configured, in_production, queues_in
from jobcompat.extract.ruby.documents import value_of
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Job


class Settings:
    def __init__(self, framework: RubyFramework) -> None:
        self._framework, self._evaluator, self._program = framework, framework.evaluator, framework.program
        self._arguments_of = cache(
            lambda call: self._evaluator.arguments(call.arguments, self._evaluator.frame_at(call))
        )

    @cached_property
    def _defaults(self) -> Values:
        return [
            v for kind in ("worker", "job") for v in configured(self._evaluator, f"default_{kind}_options")
        ]

    def option(self, cls: Namespace, name: str) -> Values:
        found = [value for each in self._defaults if isinstance(each, Hash) for value in each.get(name)]
        for macro in cls.declarations("sidekiq_options", "queue_as"):
            for passed in self._arguments_of(macro):
                if macro.name == "sidekiq_options":
                    found = [v for each in passed.at(0) for v in Hash().merged(each).get(name)] or found
                elif name == "queue":
                    found = passed.at(0)
        return found

    def retries(self, job: Job) -> bool:
        """Whether each of its jobs is tried again after a worker did not know it."""
        own = self.option(job.cls, "retry")
        counts = (
            [v for site in job.sites for v in site.sending.options.get("retry") or own] if job.sites else own
        )
        if any(each in (Literal(False), Literal(0)) for each in counts):
            return False
        if all(isinstance(each, Literal) for each in counts):
            return Literal(None) not in counts
        macros = job.cls.declarations("sidekiq_options")
        return self._framework.assumes_retries([each for each in macros if "retry" in each.text])

    @cached_property
    def queues_read(self) -> frozenset[str | Unknown]:
        """By any file of configuration. Production's own list takes the place of the general one."""
        lists = {
            section.file: as_array(value_of(section.entries["queues"]))
            for section in sorted(self._framework.sections, key=lambda each: len(each.keys))
            if "sidekiq" in section.file.as_posix().rpartition("config/")[2] and "queues" in section.entries
            if section.keys in ((), ("production",))
        }
        listed = [each for array in lists.values() for each in array.members]
        for call in self._program.assignments_to("queues"):
            if b"Sidekiq" in call.file.code:
                listed += (each for v in self._evaluator.at(call.parts[-1]) for each in as_array(v).members)
        # A queue may come with its weight: `[name, 2]`, or `"name,2"`.
        names = queues_in(
            [v for each in listed for v in (each.members[:1] if isinstance(each, Array) else [each])]
        )
        return frozenset(each.partition(",")[0] if isinstance(each, str) else each for each in names)

    def with_workers(self, definition: Definition) -> Definition:
        read, queue = self.queues_read, definition.queue
        if (
            read
            and all(isinstance(each, str) for each in (*read, queue))
            and queue not in read
            and definition.sites
        ):
            message = (
                f'`{definition.id}` goes to the queue "{queue}", which Sidekiq\'s configuration does not list'
            )
            self._framework.remarks.append(Remark(definition.location, message))
        return replace(
            definition,
            is_queue_declared=queue in read,
            worker_queues=(read or frozenset(["default"])) - {queue},
        )

    def stand_ins(self, cls: Namespace) -> frozenset[str]:
        own = [stand_in(self._program, each, cls) for each in cls.chain("client_push", is_singleton=True)]
        return frozenset([*own, *self._shared_stand_ins])

    @cached_property
    def _shared_stand_ins(self) -> list[str]:
        program = self._program
        assignments = (each for each in program.assignments_to("redis") if b"Sidekiq" in each.file.code)
        names = [name for each in in_production(assignments) if (name := _namespace_in(each))]
        found = [f"the namespace in Redis #{digest_of(program, [name])}" for name in names]
        return [*found, *(f"Sidekiq's middleware #{digest_of(program, [each])}" for each in self._rewrites())]

    def _rewrites(self) -> Iterator[Node]:
        """The statements with which middleware changes the class or the arguments of a job."""
        for method in self._program.methods.get("call", ()):
            if len(method.parameters) in (3, 4) and "yield" in method.node.text:
                for use in method.node.names.get(method.parameters[1].name, ()):
                    is_payload = use.parent.name == "[]" and text_of(use.parent.parts[-1]) in (
                        "args",
                        "class",
                    )
                    if is_payload and (change := change_of(use)):
                        self._program.note(method)
                        yield change


def _namespace_in(assignment: Node) -> Node | None:
    pairs = (each for each in assignment.walk() if each.kind == "pair")
    return next((pair.value for pair in pairs if text_of(pair.parts[0]) == "namespace"), None)
