"""Whether a contract's schemas, expressions and examples make sense, each alone and together."""

from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches

from jobcompat.checks.attempts import may_attempt
from jobcompat.checks.compiled_shape import CompiledShape, compile_shape
from jobcompat.checks.intent.tree import Failed
from jobcompat.checks.pairs.writer import Writer
from jobcompat.contracts.model import ANY_FUNCTION, Contract, Example, Shape
from jobcompat.errors import InvalidInput, inside
from jobcompat.formats.solver.budget import Undecided
from jobcompat.formats.solver.descriptions import word
from jobcompat.formats.solver.faults import faults
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Json, Path, show

_NO_MIXING = "CEL does not mix int and double: write 100 beside an `integer`, and 100.0 beside a `number`"


def shapes_of(contract: Contract) -> list[tuple[Path, Shape]]:
    """Each shape that the contract states, with its place."""
    reads = [(("reads", index), shape) for index, shape in enumerate(contract.reads) if contract.states_reads]
    shapes: list[tuple[Path, Shape | None]]
    shapes = [(("input",), contract.input), *reads, (("output",), contract.output)]
    return [(place, shape) for place, shape in shapes if shape]


def validate_all(contracts: Iterable[tuple[Path, Contract]]) -> None:
    """Each contract comes with its place in the request."""
    for place, contract in contracts:
        with inside(*place):
            validate(contract)


def validate(contract: Contract, is_new: bool = True) -> None:
    """Raises InvalidInput. Whether it can send anything is a search, and is only asked of a new one."""
    is_new = may_attempt(contract.id) and is_new
    for place, shape in shapes_of(contract):
        with inside(*place):
            compile_shape(shape)
            lists = [fact for fact, cel in shape.intent.items() if not isinstance(cel, str) and len(cel) > 1]
            if lists and place[0] == "reads" and shape != contract.input:
                cause = "a worker reads a fact in one way: only `input` takes a list"
                raise InvalidInput(cause, ("intent", lists[0]))
    if contract.is_an_index:
        _check_index(contract)
    if contract.worker_app and contract.reads:
        cause = f"the workers are those of `{contract.worker_app}`, so `reads` belongs there"
        raise InvalidInput(cause, ("reads",))
    if not contract.input:
        if contract.examples:
            raise InvalidInput("examples are payloads of `input`, and there is none", ("examples",))
        return
    writer = compile_shape(contract.input)
    facts = [fact for _, shape in shapes_of(contract) for fact in shape.intent]
    for index, example in enumerate(contract.examples):
        with inside("examples", index):
            _check_example(example, writer, facts)
    if is_new and not contract.examples:
        with inside("input"):
            _check_sends_something(writer)


def _check_index(contract: Contract) -> None:
    if contract.id != ANY_FUNCTION or contract.input or contract.reads:
        cause = f"these belong in a contract of their own, whose id is `{ANY_FUNCTION}`"
        raise InvalidInput(cause, ("functions" if contract.functions else "classes",))
    for id, schema in contract.functions.items():
        with inside("functions", id):
            compile_shape(Shape(schema, "call"))


def admitted(example: Json, shape: CompiledShape) -> Json:
    """A payload as it would be on the queue. Raises InvalidInput where the shape does not allow it."""
    payload, declared = shape.schema.admit(example), shape.schema.declared
    if not shape.schema.verbatim and (found := faults(declared, payload, View.of(declared))):
        raise InvalidInput(f"this {word(found[0].atom, found[0].path, declared).needs}", found[0].path)
    return payload


def _check_example(example: Example, shape: CompiledShape, facts: list[str]) -> None:
    with inside("payload"):
        payload = admitted(example.payload, shape)
        if fact := Writer(shape).unmet(payload):
            raise InvalidInput(f"no producer sends this, since {_why_unmet(shape, fact, payload)}")
    for fact in example.intent.keys() - facts:
        if near := get_close_matches(fact, facts, n=1, cutoff=0.8):
            raise InvalidInput(f"no schema declares `{fact}`; did you mean `{near[0]}`?", ("intent", fact))


def _check_sends_something(shape: CompiledShape) -> None:
    writer = Writer(shape)
    # What is too hard to decide here comes up again in the pairs, as `unproven`.
    with suppress(Undecided):
        (payload,) = shape.schema.specimens.at(()) or [writer.solver.find(shape.schema.sends)]
        if payload is MISSING:
            raise InvalidInput("no payload fits this schema, so producers could send nothing", ("schema",))
        fact = writer.unmet(payload)
        if fact and writer.try_to_find() is MISSING:
            if (likelier := writer.solver.find(writer.sends)) is not MISSING:
                payload, fact = likelier, writer.unmet(likelier) or fact
            why = f"on {show(payload)}, {_why_unmet(shape, fact, payload)}"
            cause = f"no payload was found on which this holds: {why}. If there is one, give it in `examples`"
            raise InvalidInput(cause, ("intent", fact))


def _why_unmet(shape: CompiledShape, fact: str, payload: object) -> str:
    results = [(e.source, e.evaluate(shape.sees(payload, shape))) for e in shape.intent[fact]]
    for source, result in results:
        if isinstance(result, Failed):
            hint = f" ({_NO_MIXING})" if "overload" in result.reason else ""
            return f"`{source}` fails: {result.reason}{hint}"
    return f"the expressions for `{fact}` differ: {' and '.join(show(result) for _, result in results)}"
