"""A rule, and what it finds outside of any pair."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from jobcompat.checks.report import Outcome, Severity, StillCounts
from jobcompat.values import MISSING, Json, Path, show


@dataclass(frozen=True)
class Rule:
    """One code. Findings are reported by `rank`. `exceptions` says where the severity is another.

    A rule about pairs has a `sentence`, and as an error an `outcome` for the pair. `plan_avoids` says that
    more releases, or a wait, may get round it.
    """

    code: str
    severity: Severity
    rank: int
    when: str
    why: str
    help: str
    exceptions: str = ""
    sentence: str = ""
    outcome: Outcome | None = None
    plan_avoids: bool = False

    def __post_init__(self) -> None:
        if self.sentence and (self.severity == "error") != (self.outcome is not None):
            raise ValueError(f"{self.code} is about pairs, so it has an outcome exactly if it is an error")


@dataclass(frozen=True)
class Notice:
    """A finding that no pair gives. `identity` goes into its key, and `age` is its newest old version's.

    `accepted_as` are the identities that it has in an earlier check, whose acknowledgements hold for it.
    """

    rule: Rule
    message: str
    identity: object = ()
    place: Path = ()
    severity: Severity | None = None
    witness: Json = MISSING
    age: int = 0
    counts: tuple[StillCounts, ...] = field(default=(), compare=False)
    help: str | None = None
    previous_id: str | None = None
    accepted_as: tuple[object, ...] = ()


def changed_key(
    rule: Rule, key: str, before: Json, after: Json, severity: Severity | None = None
) -> Iterator[Notice]:
    """A notice, if this key of the contract has another value."""
    if before != after:
        old, new = ("nothing" if side in (None, ()) else show(side) for side in (before, after))
        yield Notice(rule, f"`{key}` changes from {old} to {new}.", (key, before, after), (key,), severity)
