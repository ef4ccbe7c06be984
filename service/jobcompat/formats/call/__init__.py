"""A function's arguments, bound as its framework binds them. A payload is `{args, kwargs}`."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path as File
from typing import NamedTuple, Self, TypeAlias, get_args

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from jobcompat.errors import inside
from jobcompat.formats.base import Messages, ReadDocument, Rejected, Schema
from jobcompat.formats.call import terms
from jobcompat.formats.call.annotations import demanded, schema_of
from jobcompat.formats.call.signature import Parameter, ParameterKind, Signature, parse
from jobcompat.formats.jsonschema import JsonSchema
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.phrases import Form
from jobcompat.values import Json, Path

_Place: TypeAlias = int | tuple[int, ...] | dict[str, int]


def _declared(parameter: Parameter) -> t.Term:
    return t.TRUE if parameter.type is UNSET else schema_of(parameter.type).declared


class CallSchema(Schema):
    format = "call"
    dispatches = False

    def __init__(self, source: Json, message: str | None = None) -> None:
        self.signature = signature = parse(source)
        for index, parameter in enumerate(signature.parameters):
            with inside("parameters", index, "type"):
                _declared(parameter)
            with inside("parameters", index, "uses"):
                schema_of({} if parameter.uses is UNSET else parameter.uses)
        self.declared = terms.any_call(signature, _declared)
        with inside("calls"):
            self.observed = terms.seen_calls(signature)

    @staticmethod
    def bundle(source: Json | File, beside: File, read: ReadDocument) -> Json:
        return read(source) if isinstance(source, File) else source

    @staticmethod
    def without_notes(source: Json) -> Json:
        kept = ("name", "kind", "type", "default")
        parameters = [{key: each[key] for key in kept if key in each} for each in source["parameters"]]
        rules = {key: source[key] for key in ("binding", "converted", "ignored") if key in source}
        return {"parameters": parameters} | rules

    @cached_property
    def sends(self) -> t.Term:
        if self.signature.calls and not self.signature.other_calls:
            return self.observed
        return t.any_of(self.observed, terms.any_call(self.signature, terms.sent_as))

    @cached_property
    def delivered(self) -> t.Term:
        return t.Props(tuple((p.name, _declared(p)) for p in self.signature.parameters if not p.is_variadic))

    def takes(self, writer: Self) -> t.Term:
        return _taken(writer, self)

    def only_adds_to(self, other: Self) -> bool:
        """Whether they differ only in last, optional parameters, and all their calls were seen."""
        signature, count = self.signature, len(other.signature.parameters)
        if not signature.calls or signature.other_calls or signature.converted:
            return False
        # In Ruby, any parameter has a say in where keywords go.
        if signature.binding == "ruby" and any(call.kwargs for call in signature.calls):
            return False
        if any(each.is_variadic for each in signature.parameters):
            return False
        added = signature.parameters[count:]
        are_optional = all(each.default is not UNSET and not each.fails_on_its_default for each in added)
        shortened = replace(signature, parameters=signature.parameters[:count])
        return are_optional and msgspec.json.encode(shortened) == msgspec.json.encode(other.signature)

    def deliver(self, payload: Json, writer: Self) -> Json | Rejected:
        args, kwargs = payload["args"], payload["kwargs"]
        if ignored := self.signature.ignored:
            kwargs = {name: value for name, value in kwargs.items() if name not in ignored}
        if kwargs and self.signature.gathering(len(args)):
            args, kwargs = [*args, kwargs], {}
        binding = _binding(self, writer, len(args), tuple(kwargs))
        if isinstance(binding, Rejected):
            return binding
        values = [*args, *kwargs.values()]
        for index, name, schema in binding.checks:
            if isinstance(refusal := schema.deliver(values[index], schema), Rejected):
                return Rejected(f"{name}: {refusal.reason}")
        return binding.defaults | {name: _picked(place, values) for name, place in binding.places.items()}

    def admit(self, example: Json) -> Json:
        return {"args": [], "kwargs": {}} | example if isinstance(example, dict) else example

    def origins(self, path: Path, writer: Self) -> list[Path]:
        signature, origins = self.signature, []
        for index, parameter in enumerate(signature.positional):
            if (parameter.name,) == path[:1]:
                origins.append(("args", index, *path[1:]))
        if path and path[0] in signature.by_keyword:
            origins.append(("kwargs", *path))
        return origins

    def as_read(self, path: Path, writer: Self) -> Path:
        parameter = self.signature.taking(path[1]) if len(path) > 1 else None
        return (parameter.name, *path[2:]) if parameter else path

    @classmethod
    def reading_both(cls, old: Json, new: Json, messages: Messages) -> Iterator[Json]:
        """Either signature with the other's parameters after its own, and defaults for what one lacks."""
        for first, second in (parse(old), parse(new)), (parse(new), parse(old)):
            shared = {p.name: p for p in second.parameters if p.name in first.names}
            added = [p for p in second.parameters if first.in_python(p.name) not in first.python.parameters]
            parameters = [
                p.optional if p.name not in shared or shared[p.name].default is not UNSET else p
                for p in (*first.parameters, *added)
            ]
            parameters = [replace(parameter, uses=UNSET, passed=()) for parameter in parameters]
            parameters.sort(key=lambda parameter: get_args(ParameterKind).index(parameter.kind))
            both = Signature(tuple(parameters), binding=second.binding, converted=second.converted)
            yield msgspec.json.decode(msgspec.json.encode(both))

    def slips(self) -> list[tuple[Path, str]]:
        typed = ((index, p.type) for index, p in enumerate(self.signature.parameters) if p.type is not UNSET)
        return [
            (("parameters", index, "type", *path), why)
            for index, source in typed
            for path, why in schema_of(source).slips()
        ]


@lru_cache(maxsize=128)
def _taken(writer: CallSchema, reader: CallSchema) -> t.Term:
    return terms.taken(writer.signature, reader.signature)


class _Binding(NamedTuple):
    """Arguments are known by their index, with those by keyword last. `defaults` names every parameter."""

    places: dict[str, _Place]
    defaults: dict[str, Json]
    checks: list[tuple[int, str, JsonSchema]]


@lru_cache(maxsize=4096)
def _binding(
    reader: CallSchema, writer: CallSchema, count: int, names: tuple[str, ...]
) -> _Binding | Rejected:
    """How a call binds depends on no value, so a queue of like calls is bound once."""
    signature = reader.signature
    declared = {signature.in_python(parameter.name): parameter.name for parameter in signature.parameters}
    keywords = {signature.in_python(n) if n in signature.names else n: i for i, n in enumerate(names, count)}
    try:
        bound = signature.python.bind(*range(count), **keywords)
    except TypeError as error:
        return Rejected(str(error))
    unconverted = [each.name for each in signature.positional[:count] if each.name in signature.converted]
    if unconverted and count != len(signature.positional):
        return Rejected(f"{unconverted[0]} {Form.CONVERTED_WITH_ALL()}")
    places, checks = {declared[name]: place for name, place in bound.arguments.items()}, []
    arguments: list[int | str] = [*range(count), *names]
    for index, argument in enumerate(arguments):
        parameter = reader.signature.taking(argument)
        if parameter and (asked := demanded(parameter, writer.signature.taking(argument))) is not True:
            checks.append((index, parameter.name, schema_of(asked)))
    bound.apply_defaults()
    defaults = {declared[name]: list(v) if isinstance(v, tuple) else v for name, v in bound.arguments.items()}
    return _Binding(places, defaults, checks)


def _picked(place: _Place, values: list[Json]) -> Json:
    if isinstance(place, int):
        return values[place]
    if isinstance(place, tuple):
        return [values[index] for index in place]
    return {name: values[index] for name, index in place.items()}
