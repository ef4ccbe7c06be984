"""The worksheet: the check's report, and one intended job in each payload on each reader."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, Final

from jobcompat.checks.change import Party
from jobcompat.checks.report import PHASES, Pair, Part, PhaseName, Report, or_unset, phases_of
from jobcompat.lab.intents import completed, mistakes_in, samples_of
from jobcompat.lab.payloads import carry, choices_of
from jobcompat.lab.scenarios import MOST_OPTIONS, Checked, Choice, Scenario, Sides
from jobcompat.lab.trials import Trial, trial_of

_MOST_PAYLOADS: Final = 3
_MOST_READERS: Final = 4


class Sent(Part, frozen=True):
    """A payload for the intent. It cannot say the facts `lost`, and keeps its own value of `kept`.

    `fixed` has the lost facts that it has no field for, each with the value that it always means.
    """

    label: str
    payload: Any
    lost: tuple[str, ...]
    kept: tuple[str, ...]
    fixed: dict[str, Any]


class TrialPhase(Part, frozen=True):
    """`othersFail` counts the pairs that pass for the chosen intent, and may not for another payload."""

    phase: PhaseName
    reachable: int
    incompatible: int
    others_fail: int


class Worksheet(Part, frozen=True):
    """`report` is that of `jobcompat check`, and has the verdict. The rest follows one job, and has none.

    `trials` has a row for each of `sent`, and in it a cell for each of `readers`. `samples` has a value
    for each fact, and `values` lists what it can be, where that is few. `mistakes` says of a fact that no
    payload can have the chosen value.
    """

    job: str
    choice: Choice
    report: Report
    caveats: list[str]
    phases: list[TrialPhase]
    sent: list[Sent]
    readers: list[str]
    trials: list[list[Trial]]
    payload_options: list[str]
    reader_options: list[str]
    samples: dict[str, Any]
    values: dict[str, list[Any]]
    mistakes: dict[str, str]
    about: dict[str, str]


def experiment(scenario: Scenario, choice: Choice, checked: Checked) -> Worksheet:
    """Passes over a fact that no payload declares. Raises InvalidInput."""
    sides = scenario.sides(choice)
    shown = _around(scenario.writers, (sides.queued, sides.new), _MOST_PAYLOADS)
    writers = [party for party in shown if party.contract.input]
    readers = _around(scenario.readers, (sides.previous_reader, sides.new_reader), _MOST_READERS)

    senders = [party.contract for party in (sides.queued, sides.new) if party.contract.input]
    samples = samples_of([*senders, *(w.contract for w in writers if w.contract not in senders)])
    values = choices_of([writer.contract for writer in writers])
    chosen = {fact: choice.intent[fact] for fact in samples if fact in choice.intent}
    intent = completed(chosen, senders, {fact: own + values.get(fact, []) for fact, own in samples.items()})
    carried = {writer.label: carry(writer.contract, intent) for writer in writers}

    judged = _judged(checked.report, scenario.job, sides)
    trials = {
        (w.label, r.label): trial_of(scenario, w, carried[w.label], r, judged.get((w.label, r.label)))
        for w, r in product(writers, readers)
    }
    queued, new, previous_reader, new_reader = (party.label for party in sides)
    return Worksheet(
        job=scenario.job,
        choice=Choice(
            queued, new, previous_reader, new_reader, {f: intent[f] for f in samples if f in intent}
        ),
        report=checked.report,
        caveats=checked.caveats,
        phases=list(_phases(trials, sides)),
        sent=[Sent(label, or_unset(c.payload), c.lost, c.kept, c.fixed) for label, c in carried.items()],
        readers=[reader.label for reader in readers],
        trials=[[trials[w.label, r.label] for r in readers] for w in writers],
        payload_options=[party.label for party in _around(scenario.writers, shown, MOST_OPTIONS)],
        reader_options=[party.label for party in _around(scenario.readers, readers, MOST_OPTIONS)],
        samples={fact: own[0] for fact, own in samples.items()},
        values=values,
        mistakes=dict(mistakes_in(chosen, list(carried.values()), samples)),
        about=dict(scenario.about),
    )


def _around(parties: Sequence[Party], chosen: Sequence[Party], most: int) -> list[Party]:
    """The chosen ones, and the newest of the others."""
    labels = list(dict.fromkeys(party.label for party in (*chosen, *reversed(parties))))[:most]
    return [party for party in parties if party.label in labels]


def _labels(sides: Sides, is_new: bool, by_new: bool) -> tuple[str, str]:
    writer = sides.new if is_new else sides.queued
    reader = sides.new_reader if by_new else sides.previous_reader
    return writer.label, reader.label


def _judged(report: Report, id: str, sides: Sides) -> dict[tuple[str, str], Pair]:
    """The report's pairs by the lab's labels. Where one version is on both sides, a failing pair stands."""
    pairs = sorted((pair for job in report.jobs if job.id == id for pair in job.pairs), key=lambda p: p.fails)
    return {_labels(sides, pair.writer == "next", pair.reader == "next"): pair for pair in pairs}


def _phases(trials: Mapping[tuple[str, str], Trial], sides: Sides) -> Iterator[TrialPhase]:
    for phase in PHASES:
        pairs = (
            _labels(sides, *ages) for ages in product((False, True), repeat=2) if phase in phases_of(*ages)
        )
        met = [trials[pair] for pair in pairs if pair in trials and trials[pair].outcome]
        yield TrialPhase(phase, len(met), sum(t.fails for t in met), sum(t.others_fail for t in met))
