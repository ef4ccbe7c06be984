"""A workflow, an activity, a signal or an update, and how its arguments are bound."""

import ast
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from jobcompat.extract.model import Arguments, Definition, EnqueueSite, Parameter, Unknown
from jobcompat.extract.python.analysis.calls import positional
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import last_word, outside
from jobcompat.extract.python.analysis.project import Function, location
from jobcompat.extract.python.analysis.reaching import own_class
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.arguments import PASSING_NOTES
from jobcompat.extract.python.body.parsers import keys_of
from jobcompat.extract.python.body.tracer import uses_at, uses_of
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.forwarding import Kinds
from jobcompat.extract.python.sent.dumps import encoded
from jobcompat.extract.python.sent.values import returned_by
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import copies_all, wrapper_of
from jobcompat.formats.call.outline import NOTES, Outline
from jobcompat.formats.call.signature import Labels
from jobcompat.formats.call.type_hooks import TypeHook
from jobcompat.frameworks.temporal.converters import PYDANTIC, Converters
from jobcompat.frameworks.temporal.hints import is_built
from jobcompat.frameworks.temporal.unencodable import in_type, in_value
from jobcompat.values import MISSING, Json, canonical

Kind = Literal["workflow", "activity", "signal", "update"]


@dataclass(eq=False, kw_only=True)
class Job(Task):
    kind: Kind
    name: Json  # As Temporal knows it, which its id may add to. None: it takes the names that no other has.
    converters: Converters
    workflow: "Job | None" = None  # Of a signal or an update.
    init: Function | None = None  # With `@workflow.init`, this gets the arguments too.

    # Where its calls send it: to a queue, or to that of the workflow that makes them.
    destinations: set["str | Unknown | Job"] = field(default_factory=set)
    gives_up: bool = False  # Some call has it tried only a few times, or for a short while.
    awaited: list[ast.AST] = field(default_factory=list)  # The calls whose result goes into a history.
    result_types: list[ast.expr] = field(default_factory=list)
    unencodable: set[str] = field(default_factory=set)  # The types in its calls that no converter writes.
    id_patterns: set[str] = field(default_factory=set)  # Of the ids that a workflow is started with.
    joined_by: set[str] = field(default_factory=set)  # With these, a start finds the one that is open.
    _parameters: dict[Codec, list[Parameter]] = field(default_factory=dict)

    @cached_property
    def declared(self) -> Kinds:
        if self.name is None:
            return {}
        kinds = super().declared
        return {p: kind if kind else "positional-only" for p, kind in kinds.items()}

    def parameters_under(self, codec: Codec) -> list[Parameter]:
        """No call can have keywords, so only one that is needed shows."""
        if self.name is None:
            return [Parameter("args", location(self.function), "var-positional")]
        if codec not in self._parameters:
            self._parameters[codec] = [
                each
                for each in super().parameters_under(codec)
                if each.kind != "var-keyword" and (each.kind != "keyword-only" or each.default is MISSING)
            ]
        return self._parameters[codec]

    def written(self, index: int, known: Json, node: ast.expr | None, is_typed: bool) -> Json:
        """What is `known` of an argument, and of an object that all its fields are sent."""
        annotation = next((each.annotation for each in [*self.declared][index : index + 1]), None)
        cls = class_of(node) if node else None
        self.unencodable |= in_value(node, self.converters.has_pydantic) if node else set()
        # A call by name may pass any dict where the function takes a class.
        typed = cls or (annotation if is_typed else None)
        if not typed or known.keys() - {*NOTES, *PASSING_NOTES}:
            return known
        return self._fields(typed) | {key: known[key] for key in known.keys() & PASSING_NOTES}

    def _fields(self, annotation: ast.AST) -> Json:
        if not self.converters.is_known:
            return {}
        outline = Outline.of(encoded(annotation, by_alias=self.converters.has_pydantic))
        return outline.schema if outline.is_closed or outline.items.is_closed else {}

    def amended(self, definition: Definition) -> Definition:
        built = tuple(each.arg for each in self.declared if is_built(each.annotation))
        stand_ins = {*definition.stand_ins, self.kind, *self._encodings(), *self._decoded_by_hand()}
        stand_ins.update(self._unencodable() if self.converters.is_known else ())
        if not (has_hints := self._has_hints()) and built:
            stand_ins.add("a signature without hints")
        return replace(
            definition,
            parameters=[self._with_twins(index, each) for index, each in enumerate(definition.parameters)],
            validated=tuple(each.arg for each in self.declared if each.annotation and has_hints),
            converted=built if has_hints else (),
            stand_ins=frozenset(stand_ins),
            result=self._result(definition) if self.kind in ("workflow", "activity") else None,
        )

    def _has_hints(self) -> bool:
        """The SDK takes them from a signature of plain parameters, all of which the call fills."""
        spec, first = self.function.args, positional(self.function)[:1]
        wrappers = filter(None, [*map(wrapper_of, self.function.decorator_list), self.wrapper])
        if spec.vararg or spec.kwonlyargs or spec.kwarg or not all(map(copies_all, wrappers)):
            return False
        own = [each.arg for each in first if each.arg == "self" and _is_self(each.annotation)]
        return [*self.injected, *self.injected_by_name] == own

    def _encodings(self) -> list[str]:
        annotations = [*(each.annotation for each in self.declared), self.function.returns]
        has_objects = any(each is None for each in annotations[:-1]) or any(map(is_built, annotations))
        hook = TypeHook(PYDANTIC, "0", "sent" if has_objects or self.name is None else "never sent")
        return [*self.converters.stand_ins, *([str(hook)] if self.converters.has_pydantic else [])]

    def _unencodable(self) -> list[str]:
        """For the parameters that a call fills, and for the result."""
        counts = [len(call.args) for site in self.sites for call in site.calls]
        filled = [*self.declared][: None if self.has_other_calls else max(counts, default=None)]
        annotations = filter(None, [*(each.annotation for each in filled), self.function.returns])
        names = self.unencodable.union(*(in_type(each, self.converters.has_pydantic) for each in annotations))
        return [str(TypeHook(f"{name}, which the converter cannot encode", "0", "sent")) for name in names]

    def _decoded_by_hand(self) -> list[str]:
        """The types to which it converts raw payloads."""
        calls = (node for node in ast.walk(self.function) if isinstance(node, ast.Call))
        decoding = (call for call in calls if last_word(call.func) in ("from_payload", "from_payloads"))
        hints = [each for call in decoding for each in (*call.args[1:], *(k.value for k in call.keywords))]
        types = [schema_of(each, self.codec) for hint in hints for each in getattr(hint, "elts", [hint])]
        return [f"from_payload #{digest_of(types)}"] if types else []

    @property
    def _versions(self) -> list[Function]:
        """The other functions with its name, as in two versions of a workflow."""
        return [each for each in self.handles if isinstance(each, Function) and each is not self.function]

    def _with_twins(self, index: int, parameter: Parameter) -> Parameter:
        """With what other functions read of the same argument."""
        functions = filter(None, [self.init, *self._versions])
        filled = (positional(each)[len(own_parameter(each)) :] for each in functions)
        twins = [parameters[index] for parameters in filled if index < len(parameters)]
        node = next((each for each in self.declared if each.arg == parameter.name), None)
        if not twins or not node:
            return parameter
        return replace(parameter, uses=uses_of(node, keys_of(parameter.type), twins))

    def _result(self, definition: Definition) -> Definition:
        """Only a child workflow's goes into another's history."""
        returns = self.function.returns if self.kind == "activity" or self.awaited else None
        typed = schema_of(returns, self.codec) if returns else {}
        uses = uses_at(self.awaited)
        known = (returns and self._fields(returns)) or {}
        if not known and Outline.of(uses).keys and not Outline.of(typed).keys:
            known = returned_by(self.function)
        hints = [*self.result_types, *(each.returns for each in self._versions if returns and each.returns)]
        others = sorted({canonical(schema_of(each, self.codec)).decode() for each in hints})
        others = [each for each in others if each != canonical(typed).decode()]
        return replace(
            definition,
            parameters=[Parameter("result", definition.location, "positional-only", typed, uses=uses)],
            sites=[EnqueueSite(definition.location, [Arguments((known,))], is_in_the_job=True)],
            serializers=set(),
            accepts=set(),
            validated=(),
            labels=Labels(),
            binds_late=False,
            stand_ins=frozenset([f"result_type #{digest_of(others)}"] if others else []),
        )


def own_parameter(function: Function) -> tuple[str, ...]:
    """`self` or `cls`, which no argument fills."""
    return tuple(each.arg for each in positional(function)[:1] if own_class(each))


def _is_self(annotation: ast.expr | None) -> bool:
    return annotation is None or outside(annotation) == "typing.Self"
