"""What is wrong with a pair, before it is known which versions the pair stands for."""

from dataclasses import dataclass
from typing import Final

from jobcompat.checks.report import Outcome
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.budget import Undecided
from jobcompat.formats.solver.view import Tags
from jobcompat.values import MISSING, Json, Path, pointer, show

_OUTCOMES: Final[dict[str, Outcome]] = {
    "PAYLOAD_REJECTED": "rejected",
    "INTENT_CHANGED": "changes-intent",
    "FIELD_REMOVED": "changes-intent",
    "UNPROVEN": "unproven",
}


@dataclass(frozen=True)
class Problem:
    """`identity` is what both sides say at `path`. `shape` is the reader's, where it is about one.

    `observed` says that producers were seen to send the witness.
    """

    code: str
    path: Path
    detail: str
    identity: object
    witness: Json = MISSING
    shown_by: t.Term = t.FALSE
    shape: int | None = None
    keyword: str | None = None
    fact: str | None = None
    help: str | None = None
    observed: bool = False

    @property
    def outcome(self) -> Outcome | None:
        """None for a warning."""
        return _OUTCOMES.get(self.code)


def unproven(doubt: Undecided, identity: object, shape: int | None = None) -> Problem:
    where = f"at {named(doubt.path)}, " if doubt.path else ""
    return Problem("UNPROVEN", doubt.path, where + doubt.reason, identity, shape=shape)


def where(tags: Tags) -> str:
    """The branch of a union, for a sentence."""
    return " where " + " and ".join(f"{named(path)} is {show(value)}" for path, value in tags) if tags else ""


def named(path: Path) -> str:
    """A place, for a sentence."""
    if not path:
        return "the payload"
    plain = all(isinstance(step, int) or step.isidentifier() for step in path)
    dotted = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
    return f"`{dotted if plain or len(path) == 1 else pointer(path)}`"
