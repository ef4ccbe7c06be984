"""The app's own code that decides how an Active Job's arguments are written and read."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from jobcompat.extract.model import Definition
from jobcompat.extract.ruby.analysis.digests import digest_of, stand_in
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.records import OTHER_KEYS
from jobcompat.extract.ruby.analysis.syntax import CONSTANTS, Node
from jobcompat.extract.ruby.rewrite_digests import digest_of_rewrites
from jobcompat.extract.ruby.rewrites import Rewrite, Rewrites
from jobcompat.formats.call.outline import CONVERSION, STAND_IN, Outline
from jobcompat.formats.call.type_hooks import Carried, TypeHook

_CODING = ("serialize", "deserialize", "serialize_arguments", "deserialize_arguments")


class _Serializer(NamedTuple):
    name: str
    digest: str
    classes: set[str]  # Those that its code names.


class Serializers:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._program = evaluator, evaluator.program

    def stand_ins(self, cls: Namespace, job: Definition) -> Iterator[str]:
        yield from (stand_in(self._program, method, cls) for name in _CODING for method in cls.chain(name))
        for code in (body for each in cls.ancestors for body in each.bodies if "arguments" in body.text):
            words = code.names.get("arguments", ())
            if found := [each for word in words for each in _changes_of_arguments(self._evaluator, word)]:
                yield f"what changes `arguments` #{digest_of_rewrites(self._evaluator, found)}"
        for each in self._custom:
            yield str(TypeHook(each.name, each.digest, _carried(job, each.classes)))
        if self._locators:
            models = {each.name for each in self._program.models.values()}
            yield str(TypeHook("GlobalID::Locator", self._locators, _carried(job, models)))

    @cached_property
    def _locators(self) -> str:
        """A digest of the app's own ways to find the record that a job names."""
        uses = (call for call in self._program.calls_of("use") if call.receiver)
        calls = [call for call in uses if call.receiver and call.receiver.text.endswith("GlobalID::Locator")]
        return digest_of(self._program, calls) if calls else ""

    @cached_property
    def _custom(self) -> list[_Serializer]:
        program, found = self._program, []
        for cls in program.classes:
            if cls.inherits("ActiveJob::Serializers::ObjectSerializer"):
                program.footprint.called.add(cls.short_name)
                code = digest_of(
                    program, [method.node for name in _CODING for method in cls.chain(name)], cls
                )
                named = (node for body in cls.bodies for node in body.walk() if node.kind in CONSTANTS)
                found.append(_Serializer(cls.name, code, set(map(program.constants.name_of, named))))
        return found


def _carried(job: Definition, classes: set[str]) -> Carried:
    calls = (call for site in job.sites for call in site.calls)
    sent = [Outline.of(each) for call in calls for each in (*call.args, *call.kwargs.values())]
    for outline in sent:
        sent += outline.keys.values()
    if any(str(each.stand_in).partition("(")[0] in classes for each in sent):
        return "sent"
    is_known = bool(job.sites) and not job.has_other_calls and all(map(_is_known, sent))
    return "never sent" if is_known or not job.parameters else "perhaps sent"


def _is_known(value: Outline) -> bool:
    """A list may hold anything, and a name such as `token` may be an object's."""
    is_converted = CONVERSION in value.schema and value.conversion not in ("to_a", *OTHER_KEYS)
    return value.is_closed or is_converted or not value.schema.keys().isdisjoint(["const", "enum", STAND_IN])


def _changes_of_arguments(evaluator: Evaluator, word: Node) -> list[Rewrite]:
    use = word.parent if word.role == "method" else word
    if use.is_assigned and use.kind == "call":
        return [Rewrite(use.parent, "list", (use,))]
    return list(Rewrites(evaluator, has_records=True).of(use, "list"))
