"""A changed result. Each release must read the other's."""

from collections.abc import Iterator
from dataclasses import replace

from jobcompat.checks.compiled_shape import compile_shape
from jobcompat.checks.judge import judge
from jobcompat.checks.pairs.question import Question
from jobcompat.checks.rule import Notice, Rule
from jobcompat.contracts.model import Contract, Shape
from jobcompat.formats.call.outline import LOGGED, Outline
from jobcompat.formats.call.signature import parse
from jobcompat.values import Json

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
    before, after = old.output, new.output
    sides = [each and each.digest for each in (before, after)]
    if sides[0] == sides[1]:
        return
    if before and after:
        yield _changed(before, after, sides)
    elif before:
        yield from _gone(before, sides)
    # A contract that was extracted before results were read does not say what its task returned.
    elif after and (old.is_from_source or not _is_from_python(after)):
        yield _added(after, sides)


def _added(output: Shape, sides: Json) -> Notice:
    if not _needs_keys(output):
        return _notice("The task now declares a result.", sides)
    message = "This release starts to need keys of a result, and nothing shows what old workers leave."
    help = "If the previous release returns or saves those keys already, acknowledge this."
    return replace(_notice(message, sides), severity="error", help=help)


def _gone(output: Shape, sides: Json) -> Iterator[Notice]:
    if not _is_from_python(output):
        yield replace(_notice("The task no longer has a result.", sides), severity="error")
    elif _needs_keys(output):
        message = "Old code reads the task's result, and nothing shows what new workers leave."
        help = "Read it with `.get` for a release. If the task still returns those keys, acknowledge this."
        yield replace(_notice(message, sides), severity="error", help=help)


def _changed(old: Shape, new: Shape, sides: Json) -> Notice:
    for whose, written, read in ("New", new, old), ("Old", old, new):
        if _has_no_reader(read):
            continue
        writer, reader = compile_shape(written), compile_shape(read)
        # A function's newer reader may need what no release returns, and that is this change's doing.
        since = None if whose == "Old" and written.format == "call" else (reader,)
        answer = judge(Question(writer, (reader,), (writer,), since=since, senders="workers"))
        if problem := next((problem for problem in answer.problems if problem.outcome), None):
            message = f"{whose} results cannot be read by the other release: {problem.detail}."
            return replace(_notice(message, sides), severity="error", witness=problem.witness)
    return _notice("The result changes, and each release reads the other's.", sides)


def _notice(message: str, sides: Json) -> Notice:
    return Notice(TASK_OUTPUT_SCHEMA_CHANGED, message, sides, ("output",))


def _needs_keys(output: Shape) -> bool:
    """A contract from source may have a result only while some code reads it."""
    if _is_from_python(output):
        parts = (part for each in _uses(output) for part in (each, each.items))
        return any(each.required or each.needed_later or each.fewest_items for each in parts)
    is_from_javascript = output.format == "call" and parse(output.schema).binding == "javascript"
    return is_from_javascript and any(each.required for each in _uses(output))


def _has_no_reader(output: Shape) -> bool:
    """It is there only to show what its task returned, once a later release reads that."""
    return _is_from_python(output) and all(each.schema == {LOGGED: True} for each in _uses(output))


def _uses(output: Shape) -> list[Outline]:
    return [Outline.of(each.uses) for each in parse(output.schema).parameters]


def _is_from_python(output: Shape) -> bool:
    return output.format == "call" and (own := parse(output.schema)).traced and own.binding == "python"
