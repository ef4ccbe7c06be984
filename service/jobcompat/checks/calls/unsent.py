"""A new optional parameter that no call passes: the commonest change, and one that alters no job."""

from jobcompat.checks.pairs.question import Question
from jobcompat.formats.call import CallSchema


def without_unsent_parameters(question: Question) -> Question | None:
    """Where its functions differ in no other way, the shortest against itself.

    If nothing is found there, nothing would be found here.
    """
    if len(question.reader) != 1 or len(question.own) > 1 or question.examples != b"[]":
        return None
    shapes = {question.writer, *question.reader, *question.own, *(question.since or ())}
    calls = {s: s.schema for s in shapes if isinstance(s.schema, CallSchema) and not s.intent}
    if len(calls) < max(len(shapes), 2):
        return None
    ordered = sorted(calls, key=lambda shape: (len(calls[shape].signature.parameters), shape.digest))
    shortest, longest = ordered[0], calls[ordered[-1]]
    if all(longest.only_adds_to(schema) for schema in calls.values()):
        return Question(shortest, (shortest,), (shortest,))
    return None
