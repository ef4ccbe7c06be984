"""A schema for the releases between an old one and a new one. The checks decide whether it serves."""

import re
from collections.abc import Iterator

from google.protobuf.descriptor import Descriptor

from jobcompat.values import Json


def merged(old: Json, new: Json, before: Descriptor, after: Descriptor) -> Iterator[Json]:
    """The new file, with the lines of the fields that its message has dropped put back."""
    earlier, text = (side if isinstance(side, str) else side["source"] for side in (old, new))
    body = re.search(rf"\bmessage\s+{before.name}\s*\{{(.*)", earlier, re.DOTALL)
    dropped = [field for field in before.fields if field.number not in after.fields_by_number]
    lines = [
        found[1].strip()
        for field in dropped
        if body
        and (found := re.search(rf"([\w.<>, \t]+\s{field.name}\s*=\s*{field.number}\b[^;]*;)", body[1]))
    ]
    for field in dropped:
        text = re.sub(rf'\breserved\s+(?:{field.number}|"?{field.name}"?)\s*;', "", text)
    restored = "".join(f"\n  {line}" for line in lines)
    opening = rf"\bmessage\s+{after.name}\s*\{{"
    text, count = re.subn(opening, lambda start: start[0] + restored, text, count=1)
    if lines and count:
        yield text if isinstance(new, str) else new | {"source": text}
