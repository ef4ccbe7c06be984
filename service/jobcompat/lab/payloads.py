"""Intent worked backwards: a payload that says what a producer means, as far as its shape can."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Final, NamedTuple

from jobcompat.checks.compiled_shape import CompiledShape, compile_shape
from jobcompat.checks.intent import tree
from jobcompat.checks.pairs.writer import Writer
from jobcompat.contracts.model import Contract
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.values import MISSING, Json, Path, freeze, same

_FEW: Final = 12


class Carried(NamedTuple):
    """A payload, and the facts that it means: `intended`.

    `lost` are wanted facts that the shape provably cannot express, and `fixed` has those of them that it
    has no field for, with their one value. `kept` are those for which no payload was found, so `intended`
    has the payload's own value.
    """

    payload: Json
    intended: dict[str, Json]
    lost: tuple[str, ...]
    kept: tuple[str, ...]
    fixed: dict[str, Json]

    @property
    def missed(self) -> tuple[str, ...]:
        return *self.lost, *self.kept


def carry(contract: Contract, intent: Mapping[str, Json]) -> Carried:
    """The payload is as like an example as it can be. It is MISSING where the search gives up.

    Of two facts that exclude each other, it says the first.
    """
    assert contract.input
    shape = compile_shape(contract.input)
    examples = tuple(shape.schema.admit(example.payload) for example in contract.examples)
    wanted = {fact: value for fact, value in intent.items() if fact in shape.intent}
    try:
        payload = Writer(shape, examples).witness()
    except Undecided:
        payload = MISSING
    if payload is MISSING:
        return Carried(MISSING, {}, (), (), {})

    settled: list[t.Term] = []
    constant = [fact for fact in wanted if not shape.intent[fact][0].uses]
    hopeless = set(constant)
    for fact, value in wanted.items():
        for path in _paths(shape, fact):
            term = t.at(path, t.one_of_values([value]))
            with suppress(Undecided):
                found = Writer(shape, (payload, *examples)).witness(*settled, term)
                if found is not MISSING and same(shape.facts(found, shape)[fact], value):
                    payload, settled = found, [*settled, term]
                    break
                if found is MISSING and _field(shape, fact):
                    hopeless.add(fact)
    meant = shape.facts(payload, shape)
    missed = [fact for fact, value in wanted.items() if not same(meant[fact], value)]
    lost = tuple(fact for fact in missed if fact in hopeless)
    kept = tuple(fact for fact in missed if fact not in hopeless)
    fixed = {fact: meant[fact] for fact in constant if fact in lost}
    return Carried(payload, meant | {fact: wanted[fact] for fact in lost}, lost, kept, fixed)


def choices_of(contracts: Sequence[Contract]) -> dict[str, list[Json]]:
    """For each fact that has few values in all of these inputs, those values."""
    found: dict[str, list[list[Json] | None]] = {}
    for shape in (compile_shape(contract.input) for contract in contracts if contract.input):
        for fact in shape.intent:
            found.setdefault(fact, []).append(_values(shape, fact))
    return {
        fact: list({freeze(value): value for values in lists for value in values or ()}.values())
        for fact, lists in found.items()
        if None not in lists
    }


def _values(shape: CompiledShape, fact: str) -> list[Json] | None:
    expression = shape.intent[fact][0]
    if not expression.uses:
        return [expression.evaluate({})]
    with suppress(Undecided):
        if path := _field(shape, fact):
            return Writer(shape).values(t.TRUE, path, _FEW)
    return None


def _field(shape: CompiledShape, fact: str) -> Path | None:
    """Where the fact stands, if it is simply the value of a field."""
    expression = shape.intent[fact][0].tree
    return expression.path if shape.schema.verbatim and isinstance(expression, tree.Get) else None


def _paths(shape: CompiledShape, fact: str) -> list[Path]:
    return [use.path for use in shape.uses(shape.intent[fact], shape) if tree.EACH not in use.path]
