"""A changed input, which the pairs judge, and a changed result, which is judged here."""

from collections.abc import Iterator

from jobcompat.checks.compiled_shape import compile_shape
from jobcompat.checks.judge import judge
from jobcompat.checks.pairs.question import Question
from jobcompat.checks.rule import Notice, Rule
from jobcompat.contracts.model import Contract, Shape
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.call.signature import parse

TASK_INPUT_SCHEMA_CHANGED = Rule(
    "TASK_INPUT_SCHEMA_CHANGED",
    "info",
    rank=90,
    when="What producers send changed.",
    why="The pairs judge whether that is safe. With only `inputSchemaHash`, nothing can.",
    help="Give the schema as `input` to have the change judged, or check it yourself and acknowledge this.",
    exceptions="an error where a side has only a hash",
)
TASK_OUTPUT_SCHEMA_CHANGED = Rule(
    "TASK_OUTPUT_SCHEMA_CHANGED",
    "info",
    rank=100,
    when="The task's result changed.",
    why="Stored results outlive a release, and old code may wait for a result that a new worker writes.",
    help="Keep the result readable both ways: add optional fields, and keep those that were required.",
    exceptions="an error unless each side reads the other's results",
)


def in_change(old: Contract, new: Contract) -> Iterator[Notice]:
    yield from _input(old, new)
    yield from _output(old.output, new.output)


def _input(old: Contract, new: Contract) -> Iterator[Notice]:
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


def _needs_keys(output: Shape) -> bool:
    """A contract from source may have a result only while some code reads it."""
    if output.format != "call":
        return False
    uses = [Outline.of(each.uses) for each in parse(output.schema).parameters]
    if not _is_traced_in_python(output):
        return parse(output.schema).binding == "javascript" and any(each.required for each in uses)
    return any(
        one.required or one.needed_later or one.fewest_items for each in uses for one in (each, each.items)
    )


def _is_traced_in_python(output: Shape) -> bool:
    return output.format == "call" and (own := parse(output.schema)).traced and own.binding == "python"


def _output(old: Shape | None, new: Shape | None) -> Iterator[Notice]:
    rule, sides = TASK_OUTPUT_SCHEMA_CHANGED, [side and side.digest for side in (old, new)]
    if sides[0] == sides[1]:
        return
    if not old and new and _needs_keys(new):
        message = "This release starts to need keys of a result, and nothing shows what old workers leave."
        help = "If the previous release returns or saves those keys already, acknowledge this."
        yield Notice(rule, message, sides, ("output",), "error", help=help)
        return
    if old and not new and _is_traced_in_python(old):
        message = "Old code reads the task's result, and nothing shows what new workers leave."
        help = "Read it with `.get` for a release. If the task still returns those keys, acknowledge this."
        if _needs_keys(old):
            yield Notice(rule, message, sides, ("output",), "error", help=help)
        return
    if not old or not new:
        message = "The task no longer has a result." if old else "The task now declares a result."
        yield Notice(rule, message, sides, ("output",), "error" if old else None)
        return
    before, after = compile_shape(old), compile_shape(new)
    for whose, writer, reader in ("New", after, before), ("Old", before, after):
        # A function's newer reader may need what no release returns, and that is this change's doing.
        since = None if whose == "Old" and writer.schema.format == "call" else (reader,)
        answer = judge(Question(writer, (reader,), (writer,), since=since, senders="workers"))
        if problem := next((problem for problem in answer.problems if problem.outcome), None):
            message = f"{whose} results cannot be read by the other release: {problem.detail}."
            yield Notice(rule, message, sides, place=("output",), severity="error", witness=problem.witness)
            return
    yield Notice(rule, "The result changes, and each release reads the other's.", sides, ("output",))
