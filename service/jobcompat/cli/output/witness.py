"""A payload on one line. A huge one is abbreviated, and keeps the field that the finding is about."""

import json

from jobcompat.values import Json, Path

_LONGEST = 400
# How many members of each object or list to show, and how many characters of each text.
_ROOMS = ((12, 60), (6, 30), (3, 20), (1, 12))


def abbreviated(witness: Json, path: Path = ()) -> str:
    text = json.dumps(witness, ensure_ascii=False)
    for members, characters in _ROOMS:
        if len(text) > _LONGEST:
            text = _within(witness, path, members, characters)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _within(value: Json, path: Path, members: int, characters: int) -> str:
    if isinstance(value, str) and len(value) > characters:
        return f'{json.dumps(value[:characters], ensure_ascii=False)[:-1]}…" ({len(value)} characters)'
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    parts = []
    for index, (step, item) in enumerate(value.items() if isinstance(value, dict) else enumerate(value)):
        on_path = path[:1] == (str(step),)
        if index < members or on_path:
            key = f"{_within(step, (), members, 60)}: " if isinstance(value, dict) else ""
            parts.append(key + _within(item, path[1:] if on_path else (), members, characters))
    if len(parts) < len(value):
        parts.append(f"… {len(value) - len(parts)} more")
    return ("{%s}" if isinstance(value, dict) else "[%s]") % ", ".join(parts)
