"""One release's calls against another's function, argument by argument and key by key."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.pairs.writer import Writer
from jobcompat.formats.call import terms
from jobcompat.formats.call.outline import BY_NAME, Outline
from jobcompat.formats.call.signature import Parameter, SeenCall, Signature
from jobcompat.formats.solver import terms as t
from jobcompat.values import Json, Path

_DEEPEST = 12


class Sent(NamedTuple):
    """What one call passes at a place. `call` is None for those that were not seen."""

    value: Outline
    call: SeenCall | None
    is_declared: bool = False  # Only its annotation says so.

    @property
    def is_whole(self) -> bool:
        """Whether it is a dict, and all its keys are known."""
        return self.value.is_closed or (self.is_declared and bool(self.value.keys))

    @property
    def job_name(self) -> str | None:
        return self.call.name if self.call else None


class Reader(NamedTuple):
    """What a function makes of the value at a place: by its annotation, and in its body."""

    type: Outline
    uses: Outline

    @classmethod
    def of(cls, parameter: Parameter | None) -> "Reader":
        if parameter is None:
            return cls(Outline(), Outline())
        type = Outline() if parameter.kind == "var-keyword" else Outline.of(parameter.type)
        return cls(type, Outline.of(parameter.uses))

    @property
    def keys(self) -> set[str]:
        return {*self.type.keys, *self.uses.keys}

    def child(self, step: str | int) -> "Reader":
        return Reader(self.type.child(step), self.uses.child(step))


@dataclass(frozen=True)
class Place:
    """An argument, or something within one. `name` leads there from the reader's parameter."""

    path: Path
    name: Path
    sent: list[Sent]
    expected: list[Sent]  # What the reader's own release passes there.
    own: Reader  # The writer's own workers.
    reader: Reader

    @property
    def shown(self) -> str:
        return named(self.name)

    @property
    def is_keywords(self) -> bool:
        return self.path == ("kwargs",)

    def sees_all(self, reader: Reader) -> bool:
        """Whether the keys that it is seen to read are all that it reads."""
        return not reader.uses.is_handed_on and (bool(reader.uses.keys) or self.is_keywords)

    def for_each_name(self) -> list["Place"]:
        """Where code out of sight may tell jobs apart by name, one for each name that both releases send."""
        if not all(BY_NAME in side.uses.schema for side in (self.own, self.reader)):
            return [self]
        sent, expected = ({each.job_name for each in passed} for passed in (self.sent, self.expected))
        if None in sent ^ expected:
            return [self]
        return [
            replace(
                self,
                sent=[each for each in self.sent if each.job_name == name],
                expected=[each for each in self.expected if each.job_name == name],
            )
            for name in sorted(sent & expected, key=str)
        ]

    def and_within(self) -> Iterator["Place"]:
        yield self
        values = [self.reader.uses, self.own.uses, *(each.value for each in self.sent)]
        if len(self.path) > _DEEPEST:
            # Only by its definitions can a schema contain itself.
            values = [each for each in values if not each.definitions]
        steps: list[str | int] = sorted({key for value in values for key in value.keys})
        if any(value.items.schema for value in values):
            steps.append(0)
        for step in steps:
            yield from self.child(step).and_within()

    def child(self, step: str | int) -> "Place":
        def within(passed: list[Sent]) -> list[Sent]:
            having = (each for each in passed if not each.is_whole or step in each.value.keys)
            return [each._replace(value=each.value.child(step)) for each in having]

        sides = self.own.child(step), self.reader.child(step)
        places = (*self.path, step), (*self.name, step)
        return Place(*places, within(self.sent), within(self.expected), *sides)


@dataclass(frozen=True)
class CallPair:
    """`own` is the function of the writer's release. `expected` has the calls of the reader's."""

    writer: Writer
    written: Signature
    own: Signature
    read: Signature
    expected: Signature
    is_reader_newer: bool
    between: tuple[Signature, ...] = ()  # The calls of the releases between, from the writer's side on.

    @property
    def steps(self) -> list["CallPair"]:
        """One for the calls of each release against those of the next."""
        releases = pairwise([self.written, *self.between, self.expected])
        return [replace(self, written=one, expected=other, between=()) for one, other in releases]

    @property
    def is_one_release(self) -> bool:
        return self.written == self.expected and self.own == self.read

    @cached_property
    def places(self) -> list[Place]:
        return [place for argument in self.arguments for place in argument.and_within()]

    @cached_property
    def arguments(self) -> list[Place]:
        """One for each parameter of the reader that gets something, and one for all that `**kwargs` gets."""
        return [each for place in self._arguments() for each in place.for_each_name()]

    def _arguments(self) -> Iterator[Place]:
        for parameter in self.read.parameters:
            if parameter.kind == "var-positional" or not (
                passed := _passed(self.written, self.read, parameter)
            ):
                continue
            expected = [sent for _, sent in _passed(self.expected, self.read, parameter)]
            for path in dict.fromkeys(path for path, _ in passed):
                sent, reader = [sent for at, sent in passed if at == path], Reader.of(parameter)
                yield Place(path, (parameter.name,), sent, expected, self._own(path, sent[0]), reader)

    def _own(self, path: Path, sent: Sent) -> Reader:
        """In Ruby, one side may take keywords that the other gathers in a hash."""
        own = self.own
        if path[0] == "kwargs" and sent.call and (gathering := own.gathering(len(sent.call.positional))):
            return Reader.of(gathering).child(path[1]) if len(path) > 1 else Reader.of(gathering)
        return Reader.of(own.taking(path[1]) if len(path) > 1 else own.variadic("var-keyword"))

    def spellings_at(self, place: Place) -> tuple[set[str], set[str]]:
        """What the writer's calls and those of the reader's release pass there. Empty within an argument."""
        if len(place.path) != 2:
            return set(), set()
        written, expected = (side.taking(place.path[1]) for side in (self.written, self.expected))
        return set(written.passed if written else ()), set(expected.passed if expected else ())

    def shown(self, problem: Problem, sent: Sent, showing: t.Term) -> Problem:
        """The problem with a witness: a call like `sent`, in which `showing` holds."""
        shown_by = t.all_of(terms.one_call(sent.call, self.written) if sent.call else t.TRUE, showing)
        return replace(problem, witness=self.writer.try_to_find(shown_by), shown_by=shown_by)


def _passed(writer: Signature, reader: Signature, parameter: Parameter) -> list[tuple[Path, Sent]]:
    """What each of the writer's calls gives this parameter of the reader, and where in the payload."""
    found: list[tuple[Path, Sent]] = []
    has_others = writer.other_calls or not writer.calls
    if parameter.kind == "var-keyword":
        for call in writer.calls:
            rest = {name: value for name, value in call.named.items() if name not in reader.by_keyword}
            found.append(_as_a_dict(rest, call))
        return [*found, (("kwargs",), Sent(Outline(), None))] if has_others else found
    index = next((i for i, each in enumerate(reader.positional) if each is parameter), None)
    for call in writer.calls:
        if index is not None and index < len(call.positional):
            found.append(_one(writer, index, Outline.of(call.positional[index]), call))
        if parameter.name in reader.by_keyword and parameter.name in call.kwargs:
            found.append(_one(writer, parameter.name, Outline.of(call.named[parameter.name]), call))
        if call.kwargs and reader.gathering(len(call.positional)) is parameter:
            found.append(_as_a_dict(call.named, call))
    if has_others:
        usual: int | str = parameter.name if index is None else index
        way = next((path[1] for path, _ in found if len(path) > 1), usual)
        if writer.taking(way):
            found.append(_one(writer, way, Outline(), None))
    return found


def _as_a_dict(keywords: dict[str, Json], call: SeenCall) -> tuple[Path, Sent]:
    schema = {"properties": keywords, "required": [*keywords], "additionalProperties": False}
    return ("kwargs",), Sent(Outline(schema), call)


def _one(writer: Signature, argument: int | str, known: Outline, call: SeenCall | None) -> tuple[Path, Sent]:
    path = ("args" if isinstance(argument, int) else "kwargs", argument)
    parameter = writer.taking(argument)
    declared = Outline.of(parameter and parameter.type).as_in([known])
    # The length of a list says less than the keys of its items do.
    if parameter and (
        known.is_blank or ("minItems" in known.schema and declared.items.keys and not known.parts)
    ):
        return path, Sent(replace(declared, schema=declared.schema | known.schema), call, is_declared=True)
    return path, Sent(known, call)
