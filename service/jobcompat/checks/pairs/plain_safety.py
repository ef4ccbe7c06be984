"""Pairs in which no rule can find anything, as a comparison of their schemas shows. Most are such."""

from jobcompat.checks.pairs.differences import Concern, difference
from jobcompat.checks.pairs.question import Question
from jobcompat.formats.solver.implication import implies

_HARMFUL = Concern.LOST | Concern.DEFAULT | Concern.MISREAD


def is_plainly_safe(question: Question) -> bool:
    """False says nothing. A new rule about pairs must find nothing where this is true."""
    writer = question.writer
    if len(question.reader) != 1 or len(question.own) > 1 or question.examples != b"[]":
        return False
    (reader,), format = question.reader, writer.schema.format
    if any(shape.intent or shape.schema.format != format for shape in (writer, reader, *question.own)):
        return False
    if format == "call" or reader.schema.load_failure():
        return False
    if question.own in ((), (writer,)) and reader.schema.extends(writer.schema):
        return True
    takes = reader.takes(writer)
    if not implies(writer.schema.sends, takes):
        return False
    if any(difference(own.takes(writer), takes).concerns & _HARMFUL for own in question.own):
        return False
    if writer.schema.verbatim and not question.since:
        return True
    return not difference(writer.takes(writer), takes).concerns & (
        _HARMFUL if question.since else Concern.MISREAD
    )
