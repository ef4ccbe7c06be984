"""What the producer intends: a value for each fact that nobody chose, and what is wrong with a chosen one."""

import re
from collections.abc import Iterator, Mapping, Sequence

from jobcompat.contracts.model import Contract
from jobcompat.formats.solver.membership import kind_of
from jobcompat.lab.payloads import Carried, carry
from jobcompat.values import Json, show

_KINDS = {
    "integer": "a whole number",
    "whole": "a number",
    "fraction": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}


def samples_of(senders: Sequence[Contract]) -> dict[str, list[Json]]:
    """For each fact, what the payloads say when nothing is asked of them."""
    samples: dict[str, list[Json]] = {}
    for sender in senders:
        for fact, value in carry(sender, {}).intended.items():
            samples.setdefault(fact, []).append(value)
    return samples


def completed(
    chosen: Mapping[str, Json], senders: Sequence[Contract], candidates: Mapping[str, Sequence[Json]]
) -> dict[str, Json]:
    """With a value for each other fact that all of `senders` can say. Where there is none, it is left out.

    The lab must not itself make up a job that nobody can send, and then report that it fails.
    """

    def missed(intent: Mapping[str, Json]) -> list[str]:
        found = {fact for sender in senders for fact in carry(sender, intent).missed}
        return [fact for fact in intent if fact in found and fact not in chosen]

    intent = {**chosen, **{fact: values[0] for fact, values in candidates.items() if fact not in chosen}}
    disputed = missed(intent)
    intent = {fact: value for fact, value in intent.items() if fact not in disputed}
    for fact in disputed:
        tries = (intent | {fact: value} for value in candidates[fact])
        intent = next((each for each in tries if not missed(each)), intent)
    return intent


def mistakes_in(
    chosen: Mapping[str, Json], carried: Sequence[Carried], samples: Mapping[str, Sequence[Json]]
) -> Iterator[tuple[str, str]]:
    """Each fact whose value no payload can have, with a sentence for whoever typed it."""
    for fact, value in chosen.items():
        having = [each for each in carried if fact in each.intended]
        if not having or not all(fact in each.missed for each in having):
            continue
        if why := _wrong_kind(value, samples[fact][0]):
            yield fact, f"`{fact}` {why}"
        elif all(fact in each.lost for each in having):
            example = show(samples[fact][0])
            yield fact, f"No payload here can have {show(value)} as `{fact}`. Try a value such as {example}."


def _wrong_kind(value: Json, sample: Json) -> str | None:
    needed, given = _KINDS.get(kind_of(sample)), _KINDS.get(kind_of(value))
    is_numeric = type(sample) in (int, float)
    if needed in (None, given) or (is_numeric and kind_of(value) in ("integer", "whole")):
        return None
    rule = f"must be {needed}, such as {show(sample)}"
    if is_numeric and isinstance(value, float):
        return f"{rule}, and {show(value)} has a fraction."
    if is_numeric and isinstance(value, str):
        if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", value):
            return f"{rule}, and {show(value)} is text. Leave out the quotes."
        if "," in value:
            return f"{rule}. Write it without a comma."
    return f"{rule}."
