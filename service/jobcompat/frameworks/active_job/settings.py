"""What an app tells Active Job: the adapter, the queues, the retries and the serialisers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from jobcompat.extract.model import Definition, Unknown
from jobcompat.extract.ruby.analysis.digests import digest_of, stand_in
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.spellings import spelled
from jobcompat.extract.ruby.analysis.syntax import CONSTANTS, Node
from jobcompat.extract.ruby.analysis.values import Class, Frame, Instance, Literal, Values, texts
from jobcompat.extract.ruby.analysis.variables import change_of
from jobcompat.extract.ruby.configuration import configured, queues_in
from jobcompat.extract.ruby.framework import RubyFramework
from jobcompat.extract.ruby.jobs import Job
from jobcompat.formats.call.outline import CONVERSION, STAND_IN, Outline
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.frameworks.sidekiq.settings import Settings as SidekiqSettings
from jobcompat.values import digest

_IN_MEMORY = ("async", "inline", "test")
_RETRYING = ("sidekiq", "delayed_job", "que")
_READING_ANY_QUEUE = ("solid_queue", "good_job", "delayed_job", *_IN_MEMORY)
_ANY_ERROR = ("Exception", "StandardError", "NameError", "NoMethodError")
_CODING = ("serialize", "deserialize", "serialize_arguments", "deserialize_arguments")


class Settings:
    def __init__(self, framework: RubyFramework) -> None:
        self._framework, self._evaluator, self._program = framework, framework.evaluator, framework.program
        self._sidekiq = SidekiqSettings(framework)

    def amended(self, job: Job, definition: Definition) -> Definition:
        runner = self._delivery_job(job.cls) if job.method_in_id else job.cls
        adapters = self._attribute(runner, "queue_adapter")
        names = [name for name in texts(adapters) or () if name not in _IN_MEMORY]
        queue, *others = self._queues(runner, self._own_queue(job))
        stated = [value for site in job.sites for value in site.sending.options.get("queue")]
        others += self._queues(runner, stated) if stated else []
        definition = replace(
            definition,
            queue=queue,
            other_queues=frozenset(others) - {queue},
            waits_for_workers=self._retries(replace(job, cls=runner), adapters, names),
            stand_ins=definition.stand_ins | {*self._stand_ins(runner, adapters), *self._hooks(definition)},
        )
        if "sidekiq" in names:
            shared = self._sidekiq.stand_ins(runner)
            return self._sidekiq.with_workers(replace(definition, stand_ins=definition.stand_ins | shared))
        read = self._solid_queues or {"*" if names and set(names) <= {*_READING_ANY_QUEUE} else "default"}
        if any("*" in each for each in read):
            return replace(definition, served_in=frozenset(["*"]))
        return replace(
            definition, worker_queues=frozenset(read) - {queue}, is_queue_declared=queue in self._solid_queues
        )

    def _attribute(self, cls: Namespace, name: str) -> Values:
        """As the class sets it, or else the app."""
        own = [each.parts[-1] for each in cls.declarations(name) if each.kind == "assignment"]
        return self._evaluator.at(own[-1]) if own else configured(self._evaluator, name)

    def _delivery_job(self, mailer: Namespace) -> Namespace:
        for value in self._attribute(mailer, "delivery_job"):
            if isinstance(value, Class | Literal):
                return (
                    value.namespace
                    if isinstance(value, Class)
                    else self._program.constants.by_text(str(value.value))
                )
        return self._program.constants.named("ActiveJob::Base")

    def _own_queue(self, job: Job) -> Values:
        if job.method_in_id:
            versions = (
                each.text.strip("'\"")
                for call in self._program.calls_of("load_defaults")
                for each in call.arguments
            )
            is_old = all(version < "6.1" and version[:1].isdigit() for version in versions)
            return self._attribute(job.cls, "deliver_later_queue_name") or [
                Literal("mailers" if is_old else None)
            ]
        for macro in job.cls.declarations("queue_as", "queue_name")[-1:]:
            if block := macro["block"]:
                return self._evaluator.last_of(block.statements, Frame([Instance(job.cls)]))
            return [
                value for node in macro.arguments or macro.parts[-1:] for value in self._evaluator.at(node)
            ]
        return []

    def _queues(self, runner: Namespace, values: Values) -> list[str | Unknown]:
        queues = (
            queues_in(values) or queues_in(configured(self._evaluator, "default_queue_name")) or ["default"]
        )
        prefixes = queues_in(self._attribute(runner, "queue_name_prefix"))
        delimiter = [*(texts(self._attribute(runner, "queue_name_delimiter")) or ()), "_"][0]
        joined = [(f"{prefix}{delimiter}{queue}", prefix, queue) for prefix in prefixes for queue in queues]
        return [
            name if all(isinstance(part, str) for part in parts) else Unknown(name) for name, *parts in joined
        ] or queues

    @cached_property
    def _solid_queues(self) -> set[str]:
        """Those of the workers in config/queue.yml. One that names none reads all."""
        found: set[str] = set()
        for section in self._framework.sections:
            if section.keys[-2:] == ("workers", "") and section.file.stem in ("queue", "solid_queue"):
                listed = section.entries["queues"].value if "queues" in section.entries else "*"
                found.update(
                    listed.split(",")
                    if isinstance(listed, str)
                    else (str(getattr(each, "value", each)) for each in listed)
                )
        return {name.strip() for name in found}

    def _retries(self, job: Job, adapters: Values, names: list[str]) -> bool:
        discards = (
            each.text.lstrip(":") for macro in job.cls.declarations("discard_on") for each in macro.arguments
        )
        if any(name in _ANY_ERROR for name in discards):
            return False
        if not adapters or texts(adapters) is None:
            return self._framework.assumes_retries(list(self._program.assignments_to("queue_adapter")))
        is_retried = bool(names) and all(name in _RETRYING for name in names)
        return is_retried and ("sidekiq" not in names or self._sidekiq.retries(job))

    def _stand_ins(self, cls: Namespace, adapters: Values) -> Iterator[str]:
        kept = sorted(spelled(each, is_whole=True).strip(':"') for each in adapters)
        if kept := [name for name in kept if name not in _IN_MEMORY]:
            # As a hook, it counts only where the older release had one, and so had jobs in a store.
            yield str(TypeHook("queue_adapter", digest(kept)[:8], "perhaps sent"))
        yield from (stand_in(self._program, method, cls) for name in _CODING for method in cls.chain(name))
        for code in (body for each in cls.ancestors for body in each.bodies if "arguments" in body.text):
            for change in filter(None, map(_change_of_arguments, code.names.get("arguments", ()))):
                yield f"what changes `arguments` #{digest_of(self._program, [change], cls)}"

    @cached_property
    def _serializers(self) -> list[tuple[Namespace, str, set[str]]]:
        """Each with the digest of its code, and the classes that it names."""
        found = []
        for cls in self._program.classes:
            if cls.inherits("ActiveJob::Serializers::ObjectSerializer"):
                methods = [method for name in _CODING[:2] for method in cls.chain(name)]
                self._program.footprint.called.add(cls.short_name)
                named = (node for body in cls.bodies for node in body.walk() if node.kind in CONSTANTS)
                code = digest_of(self._program, [method.node for method in methods], cls)
                found.append((cls, code, set(map(self._program.constants.name_of, named))))
        return found

    def _hooks(self, definition: Definition) -> Iterator[str]:
        calls = (call for site in definition.sites for call in site.calls)
        sent = [Outline.of(each) for call in calls for each in (*call.args, *call.kwargs.values())]
        for outline in sent:
            sent += outline.keys.values()
        is_plain = all(
            each.is_closed or each.schema.keys() & {"const", "enum", CONVERSION, STAND_IN} for each in sent
        )
        is_known = is_plain and bool(definition.sites) and not definition.has_other_calls
        for cls, code, classes in self._serializers:
            carried: Carried = "never sent" if is_known or not definition.parameters else "perhaps sent"
            yield str(
                TypeHook(
                    cls.name, code, "sent" if any(each.stand_in in classes for each in sent) else carried
                )
            )


def _change_of_arguments(word: Node) -> Node | None:
    use = word.parent if word.role == "method" else word
    return use.parent if use.is_assigned and use.kind == "call" else change_of(use)
