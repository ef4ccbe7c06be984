"""Two contracts, line by line, as YAML."""

from difflib import SequenceMatcher
from io import StringIO
from typing import Literal

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import LiteralScalarString

from jobcompat.checks.report import Part
from jobcompat.values import Json


class Hunk(Part, frozen=True):
    """Lines that fare alike. `old` and `new` number the first on each side."""

    kind: Literal["same", "removed", "added"]
    old: int
    new: int
    lines: list[str]


def hunks_between(old: Json, new: Json) -> list[Hunk]:
    before, after = _lines(old), _lines(new)
    hunks = []
    for tag, i, i_end, j, j_end in SequenceMatcher(None, before, after).get_opcodes():
        hunks.append(Hunk("same" if tag == "equal" else "removed", i + 1, j + 1, before[i:i_end]))
        if tag != "equal":
            hunks.append(Hunk("added", i_end + 1, j + 1, after[j:j_end]))
    return [hunk for hunk in hunks if hunk.lines]


def _lines(contract: Json) -> list[str]:
    yaml, text = YAML(), StringIO()
    yaml.width = 100
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(_blocked(contract), text)
    return text.getvalue().removesuffix("\n").split("\n")


def _blocked(value: Json) -> Json:
    """A Protobuf schema is one text of many lines."""
    if isinstance(value, dict):
        return {key: _blocked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_blocked, value))
    return LiteralScalarString(value) if isinstance(value, str) and "\n" in value else value
