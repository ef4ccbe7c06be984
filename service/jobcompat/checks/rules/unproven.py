"""What can be neither proved nor refuted."""

from collections.abc import Iterator, Sequence

from jobcompat.checks.change import Party
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.rule import Notice, Rule
from jobcompat.contracts.model import Contract
from jobcompat.formats.solver.budget import Undecided

UNPROVEN = Rule(
    "UNPROVEN",
    "error",
    rank=240,
    when="There is neither a proof that a pair is safe nor a payload that breaks it.",
    why="Compatible means proved, so what cannot be decided blocks.",
    help="Simplify the part that is named, or write it the same way on both sides; or check it yourself "
    "and acknowledge this.",
    sentence="it is not proved that {workers} can read {jobs}",
    outcome="unproven",
    plan_avoids=True,
)


def undecided(doubt: Undecided, identity: object, shape: int | None = None) -> Problem:
    where = f"at {named(doubt.path)}, " if doubt.path else ""
    return Problem(UNPROVEN, doubt.path, where + doubt.reason, identity, shape=shape)


def given_up(parties: Sequence[Party]) -> Notice:
    """Nothing of the job was judged, so the key is for just these contracts."""
    message = "The check was stopped: it ran past its limit of time or memory."
    age = max((party.age for party in parties if not party.new), default=0)
    return Notice(UNPROVEN, message, sorted({party.contract.digest for party in parties}), age=age)


def unreadable_commit(commit: str, cause: str) -> Notice:
    message = f"Jobs of commit {commit} may be queued, and it cannot be read: {cause}."
    return Notice(
        UNPROVEN, message, commit, help="If it sent nothing that this change drops, acknowledge this."
    )


def unseen_workers(old: Contract, new: Contract) -> Iterator[Notice]:
    """For an offline check."""
    sides = [(side.worker_app, side.input and side.input.digest) for side in (old, new)]
    if new.worker_app and sides[0] != sides[1]:
        message = f"The workers are those of `{new.worker_app}`, and only the registry knows what they read."
        help = "Check against the registry, with `--url`."
        yield Notice(UNPROVEN, message, sides, ("workerApp",), help=help)
