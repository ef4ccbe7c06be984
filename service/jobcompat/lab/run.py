"""The lab: one intended job, sent in each payload and delivered to each reader, by the real check."""

import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Final

from msgspec import structs

from jobcompat.checks.change import Change, Party
from jobcompat.checks.pair_report import Meeting, meet
from jobcompat.checks.report import PHASES, Outcome, Part, PhaseName, or_unset, phases_of
from jobcompat.contracts.model import Example
from jobcompat.errors import InvalidInput, JobcompatError
from jobcompat.lab.payloads import Carried, carry, choices_of
from jobcompat.lab.scenarios import MOST_OPTIONS, Choice, Scenario
from jobcompat.values import MISSING

_MOST_PAYLOADS: Final = 3
_MOST_READERS: Final = 4
_SAFE: Final = (None, "accepted", "preserves-intent")


class Sent(Part, frozen=True):
    """A payload for the intent. It has no room for the facts `lost`, and keeps its own value of `kept`."""

    label: str
    payload: Any
    lost: tuple[str, ...]
    kept: tuple[str, ...]


class Trial(Part, frozen=True):
    """`outcome` is for the chosen intent, and null where the two never meet. `overall` is for any payload."""

    outcome: Outcome | None
    intended: dict[str, Any]
    read: dict[str, Any]
    overall: Meeting

    @property
    def fails(self) -> bool:
        return self.outcome not in _SAFE

    @property
    def others_fail(self) -> bool:
        return not self.fails and self.overall.outcome not in _SAFE


class TrialPhase(Part, frozen=True):
    """`othersFail` counts the pairs that pass for the chosen intent, and may not for another payload."""

    phase: PhaseName
    reachable: int
    incompatible: int
    others_fail: int


class Worksheet(Part, frozen=True):
    """`trials` has a row for each of `sent`, and in it a cell for each of `readers`.

    `values` lists what a fact can be, where that is few.
    """

    job: str
    choice: Choice
    phases: list[TrialPhase]
    sent: list[Sent]
    readers: list[str]
    trials: list[list[Trial]]
    payload_options: list[str]
    reader_options: list[str]
    values: dict[str, list[Any]]
    about: dict[str, str]


def experiment(scenario: Scenario | Callable[[], Scenario], choice: Choice) -> Worksheet:
    """Raises InvalidInput."""
    try:
        return _worksheet(scenario if isinstance(scenario, Scenario) else scenario(), choice)
    except (JobcompatError, MemoryError):
        raise
    except Exception as error:
        # A fault is logged, and its message could quote what was typed. So only its place goes on.
        place = "".join(traceback.format_tb(error.__traceback__))
        raise RuntimeError(f"{type(error).__name__} in the lab:\n{place}") from None


def _worksheet(scenario: Scenario, choice: Choice) -> Worksheet:
    start = scenario.start
    queued = _named(scenario.writers, choice.queued or start.queued, "queued")
    new = _named(scenario.writers, choice.new or start.new, "new")
    old_reader = _named(scenario.readers, choice.previous_reader or start.previous_reader, "previousReader")
    new_reader = _named(scenario.readers, choice.new_reader or start.new_reader, "newReader")
    writers = _around(scenario.writers, (queued, new), _MOST_PAYLOADS)
    readers = _around(scenario.readers, (old_reader, new_reader), _MOST_READERS)

    known = {fact for w in scenario.writers if w.contract.input for fact in w.contract.input.intent}
    if unknown := [fact for fact in choice.intent if fact not in known]:
        raise InvalidInput("no payload declares this fact", ("intent", unknown[0]))
    usual = {f: v for w in (*writers, new, queued) for f, v in carry(w.contract, {}).intended.items()}
    intent = {fact: choice.intent.get(fact, value) for fact, value in usual.items() if fact in known}
    carried = {writer.label: carry(writer.contract, intent) for writer in writers}
    trials = {(w.label, r.label): _trial(scenario, w, carried[w.label], r) for w in writers for r in readers}
    return Worksheet(
        job=scenario.job,
        choice=Choice(queued.label, new.label, old_reader.label, new_reader.label, intent),
        phases=list(_phases(trials, (queued.label, new.label), (old_reader.label, new_reader.label))),
        sent=[Sent(label, or_unset(c.payload), c.lost, c.kept) for label, c in carried.items()],
        readers=[reader.label for reader in readers],
        trials=[[trials[w.label, r.label] for r in readers] for w in writers],
        payload_options=[party.label for party in _around(scenario.writers, writers, MOST_OPTIONS)],
        reader_options=[party.label for party in _around(scenario.readers, readers, MOST_OPTIONS)],
        values=choices_of([writer.contract for writer in writers]),
        about=dict(scenario.about),
    )


def _named(parties: Sequence[Party], label: str | None, key: str) -> Party:
    for party in parties:
        if party.label == label:
            return party
    raise InvalidInput(f"there is no `{label}` to choose here", (key,))


def _around(parties: Sequence[Party], chosen: Sequence[Party], most: int) -> list[Party]:
    """The chosen ones, and the newest of the others."""
    labels = list(dict.fromkeys(party.label for party in (*chosen, *reversed(parties))))[:most]
    return [party for party in parties if party.label in labels]


def _trial(scenario: Scenario, writer: Party, carried: Carried, reader: Party) -> Trial:
    """The engine judges the payload as it does any example: against the intent that is stated for it."""
    ours = () if carried.payload is MISSING else (Example(carried.payload, carried.intended),)
    examples = (*ours, *writer.contract.examples)
    stating = replace(writer, contract=structs.replace(writer.contract, examples=examples))
    met = meet(Change(scenario.job, writers=(stating,), readers=(reader,), history=tuple(scenario.writers)))
    if not (ours and met.examples):
        return Trial(met.outcome, carried.intended, {}, met)
    example = met.examples[0]
    return Trial(example.outcome, example.intended, example.read, met)


def _phases(
    trials: Mapping[tuple[str, str], Trial], writers: tuple[str, str], readers: tuple[str, str]
) -> Iterator[TrialPhase]:
    for phase in PHASES:
        met = [
            trial
            for is_new, writer in zip((False, True), writers, strict=True)
            for by_new, reader in zip((False, True), readers, strict=True)
            if phase in phases_of(is_new, by_new) and (trial := trials[writer, reader]).outcome
        ]
        yield TrialPhase(phase, len(met), sum(t.fails for t in met), sum(t.others_fail for t in met))
