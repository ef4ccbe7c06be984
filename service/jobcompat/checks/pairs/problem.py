"""What is wrong with a pair, before it is known which versions the pair stands for."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

from jobcompat.checks.change import Party
from jobcompat.checks.report import Outcome
from jobcompat.checks.rule import Rule
from jobcompat.errors import dotted
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.view import Tags
from jobcompat.values import MISSING, Json, Path, pointer, show

# Gives a help for a writer and a reader, and for whether the break goes both ways.
Advice: TypeAlias = Callable[[Party, Party, bool], str]


@dataclass(frozen=True)
class Problem:
    """`identity` is what both sides say at `path`. `shape` is the reader's, where it is about one.

    `observed` says that producers were seen to send the witness. Where a call does not bind, `refused_by`
    says what the function raises, and `detail` goes on from it.
    """

    rule: Rule
    path: Path
    detail: str
    identity: object
    witness: Json = MISSING
    _: KW_ONLY
    shown_by: t.Term = t.FALSE
    shape: int | None = None
    keyword: str | None = None
    fact: str | None = None
    help: str | Advice | None = None
    observed: bool = False
    refused_by: str | None = None

    @property
    def outcome(self) -> Outcome | None:
        """None for a warning."""
        return self.rule.outcome


def where(tags: Tags) -> str:
    """The branch of a union, for a sentence."""
    return " where " + " and ".join(f"{named(path)} is {show(value)}" for path, value in tags) if tags else ""


def named(path: Path) -> str:
    """A place, for a sentence."""
    if not path:
        return "the payload"
    plain = all(isinstance(step, int) or step.isidentifier() for step in path)
    return f"`{dotted(path) if plain or len(path) == 1 else pointer(path)}`"
