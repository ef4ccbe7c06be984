"""A changed input, which the pairs judge."""

from collections.abc import Iterator

from jobcompat.checks.rule import Notice, Rule
from jobcompat.contracts.model import Contract

TASK_INPUT_SCHEMA_CHANGED = Rule(
    "TASK_INPUT_SCHEMA_CHANGED",
    "info",
    rank=90,
    when="What producers send changed.",
    why="The pairs judge whether that is safe. With only `inputSchemaHash`, nothing can.",
    help="Give the schema as `input` to have the change judged, or check it yourself and acknowledge this.",
    exceptions="an error where a side has only a hash",
)


def in_change(old: Contract, new: Contract) -> Iterator[Notice]:
    inputs = [side.input and side.input.digest for side in (old, new)]
    hashes = [side.input_schema_hash for side in (old, new)]
    if old.has_only_a_hash or new.has_only_a_hash:
        if hashes[0] != hashes[1]:
            message = "The input changes, and with only a hash nothing can tell whether that is safe."
            yield Notice(TASK_INPUT_SCHEMA_CHANGED, message, (hashes, inputs), ("inputSchemaHash",), "error")
    elif inputs[0] != inputs[1]:
        changes = (
            "Its parameters, its calls or what it reads change."
            if new.is_from_source
            else "What producers send changes."
        )
        message = changes if new.input else "This release no longer enqueues the task."
        yield Notice(TASK_INPUT_SCHEMA_CHANGED, message, inputs, ("input",))
