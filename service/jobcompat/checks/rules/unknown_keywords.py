"""Words in a schema that look like constraints, and are none."""

from collections.abc import Iterator

from jobcompat.checks.compiled_shape import compile_shape
from jobcompat.checks.rule import Notice, Rule
from jobcompat.checks.validation import shapes_of
from jobcompat.contracts.model import Contract
from jobcompat.values import pointer

UNKNOWN_KEYWORD = Rule(
    "UNKNOWN_KEYWORD",
    "warning",
    rank=260,
    when="A schema keyword looks misspelt, or is one that the schema's draft ignores.",
    why="Validators pass over it, so it constrains nothing, and the check does not rely on it.",
    help="Mend the keyword, or start it with `x-` if it is your own.",
)


def in_contract(contract: Contract) -> Iterator[Notice]:
    for place, shape in shapes_of(contract):
        for path, why in compile_shape(shape).schema.slips():
            message = f"`{path[-1]}`, at {pointer(path)} in the schema, constrains nothing: {why}"
            yield Notice(UNKNOWN_KEYWORD, message, path, (*place, "schema", *path))
