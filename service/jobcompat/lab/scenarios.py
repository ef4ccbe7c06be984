"""What the lab works on: the payloads and the readers of one job, and a choice of two of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Final, NamedTuple

import msgspec
from msgspec import Meta, structs

from jobcompat.checks.change import Party
from jobcompat.checks.report import Report
from jobcompat.contracts.model import Contract, Example, Model, Shape
from jobcompat.contracts.parser import parse
from jobcompat.contracts.scalars import model_value
from jobcompat.contracts.yaml_parser import yaml_nodes
from jobcompat.errors import InvalidInput
from jobcompat.values import Json

MOST_OPTIONS: Final = 50


class Choice(Model, frozen=True):
    """Two payloads and two readers, by their labels. What is left out has a default."""

    queued: str | None = None
    new: str | None = None
    previous_reader: str | None = None
    new_reader: str | None = None
    intent: Annotated[dict[str, Any], Meta(description="What the producer means, fact by fact.")] = (
        msgspec.field(default_factory=dict)
    )


class Sides(NamedTuple):
    """What a `Choice` names."""

    queued: Party
    new: Party
    previous_reader: Party
    new_reader: Party

    def contracts(self) -> tuple[Contract, Contract]:
        """The previous and the next one, as `check` takes them."""
        return _joined(self.queued, self.previous_reader), _joined(self.new, self.new_reader)


def _joined(writer: Party, reader: Party) -> Contract:
    """The contract of a release that sends the one's payloads, and has the other's workers."""
    sender, workers = writer.contract, reader.contract
    if writer.label == reader.label:
        return workers
    return structs.replace(
        workers,
        input=sender.input,
        examples=sender.examples,
        callers=sender.callers,
        reads=tuple(shape.for_workers() for shape in workers.reads),
        # One contract has one generation. Where these have two, no pair may be left out.
        task_version=sender.task_version,
        routing=workers.routing if workers.can_get(sender) else "shared",
    )


class Checked(NamedTuple):
    """What `jobcompat check` says of two releases. `caveats` are what it leaves out for their frameworks."""

    report: Report
    caveats: list[str]


@dataclass(frozen=True)
class Scenario:
    """What there is to choose from, oldest first. `about` describes payloads and readers by label.

    One that is `checked` is a job of two whole releases, whose verdict no choice changes.
    """

    job: str
    writers: Sequence[Party]
    readers: Sequence[Party]
    start: Choice
    about: Mapping[str, str] = field(default_factory=dict)
    checked: Checked | None = None

    @property
    def facts(self) -> set[str]:
        return {fact for w in self.writers if w.contract.input for fact in w.contract.input.intent}

    def sides(self, choice: Choice) -> Sides:
        """Raises InvalidInput."""
        return Sides(
            _named(self.writers, choice.queued or self.start.queued, "queued"),
            _named(self.writers, choice.new or self.start.new, "new"),
            _named(self.readers, choice.previous_reader or self.start.previous_reader, "previousReader"),
            _named(self.readers, choice.new_reader or self.start.new_reader, "newReader"),
        )

    def around(self, choice: Choice) -> "Scenario":
        """Of a long history, only the newest versions and the chosen ones, each with its past."""
        writers = _around(self.writers, (choice.queued, choice.new))
        readers = _around(self.readers, (choice.previous_reader, choice.new_reader))
        return replace(self, writers=writers, readers=readers)


def _named(parties: Sequence[Party], label: str | None, key: str) -> Party:
    for party in parties:
        if party.label == label:
            return party
    raise InvalidInput(f"there is no `{label}` to choose here", (key,))


def _around(parties: Sequence[Party], labels: Sequence[str | None]) -> list[Party]:
    ends = [index for index, party in enumerate(parties) if party.label in labels or party is parties[-1]]
    kept = {index for end in ends for index in range(max(end + 1 - MOST_OPTIONS, 0), end + 1)}
    return [parties[index] for index in sorted(kept)]


def scenario_of_parties(job: str, writers: Sequence[Party], readers: Sequence[Party]) -> Scenario:
    """The first choice is the last two writers and the last two readers."""
    if not (writers and readers):
        lacking = "`reads`" if writers else "`input` with a schema"
        raise InvalidInput(f"the lab needs a payload and a reader, and no version has {lacking}")
    if not any(party.foreign for party in writers):
        # A version that has stopped sending is a step of a rollout too.
        silent = (party for party in readers if not (party.foreign or party.contract.input))
        writers = sorted([*writers, *silent], key=lambda party: party.age)
    ends = (side[-2:][index].label for side in (writers, readers) for index in (0, -1))
    queued, new, previous_reader, new_reader = ends
    return Scenario(job, writers, readers, Choice(queued, new, previous_reader, new_reader))


class _Entry(Model, frozen=True):
    label: str
    era: int
    about: str
    shape: Shape | None = None
    example: Json = None
    reads: tuple[Shape, ...] = ()


class _Sample(Model, frozen=True):
    job: str
    start: Choice
    payloads: tuple[_Entry, ...]
    readers: tuple[_Entry, ...]


def sample_scenario(text: str) -> Scenario:
    """From YAML that names its payloads and readers."""
    (node,) = yaml_nodes(text)
    sample = parse(model_value(node, _Sample), _Sample)
    return Scenario(
        sample.job,
        [
            Party(e.label, Contract(sample.job, input=e.shape, examples=(Example(e.example),)), e.era)
            for e in sample.payloads
        ],
        [Party(e.label, Contract(sample.job, reads=e.reads), e.era) for e in sample.readers],
        sample.start,
        {entry.label: entry.about for entry in (*sample.payloads, *sample.readers)},
    )
