"""Where mainstream libraries read a schema differently, a pair is also judged as the others read it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.problem import Problem
from jobcompat.contracts.model import Example
from jobcompat.errors import InvalidInput


def is_disputed(writer: CompiledShape, readers: Iterable[CompiledShape]) -> bool:
    alike = (reader.schema for reader in readers if reader.schema.format == writer.schema.format)
    return any(schema.is_disputed(writer.schema) for schema in alike)


def rival_shapes(*shapes: CompiledShape) -> tuple[CompiledShape, ...]:
    return tuple(
        replace(shape, digest=f"{shape.digest} rival", schema=shape.schema.rival) for shape in shapes
    )


def rival_examples(writer: CompiledShape, examples: bytes) -> bytes:
    """Those that a producer with the other library can send."""
    kept = []
    for example in msgspec.json.decode(examples, type=list[Example]):
        try:
            writer.schema.rival.admit(example.payload)
        except InvalidInput:
            continue
        kept.append(example)
    return msgspec.json.encode(kept)


def further_errors(known: Sequence[Problem], found: Iterable[Problem], rivals: str) -> list[Problem]:
    """What breaks in both readings is said once, and keeps the key that it has in the first."""
    said = {(problem.rule, problem.path, problem.keyword, problem.fact) for problem in known}
    return [
        replace(problem, detail=f"with {rivals}, {problem.detail}")
        for problem in found
        if problem.outcome and (problem.rule, problem.path, problem.keyword, problem.fact) not in said
    ]
