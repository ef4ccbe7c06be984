"""What the lab works on: a sample job, two contracts, or a registered job's versions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Final

import msgspec
from msgspec import Meta

from jobcompat.checks.change import Party
from jobcompat.checks.validation import validate_all
from jobcompat.contracts.documents import Malformed
from jobcompat.contracts.model import Contract, Example, Model, Shape
from jobcompat.contracts.parser import parse
from jobcompat.contracts.scalars import model_value
from jobcompat.contracts.yaml_parser import yaml_nodes
from jobcompat.errors import InvalidInput, inside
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


@dataclass(frozen=True)
class Scenario:
    """What there is to choose from, oldest first. `about` describes payloads and readers by label."""

    job: str
    writers: Sequence[Party]
    readers: Sequence[Party]
    start: Choice
    about: Mapping[str, str] = field(default_factory=dict)

    def around(self, choice: Choice) -> "Scenario":
        """Of a long history, only the newest versions and the chosen ones, each with its past."""
        writers = _around(self.writers, (choice.queued, choice.new))
        readers = _around(self.readers, (choice.previous_reader, choice.new_reader))
        return replace(self, writers=writers, readers=readers)


def _around(parties: Sequence[Party], labels: Sequence[str | None]) -> list[Party]:
    ends = [index for index, party in enumerate(parties) if party.label in labels or party is parties[-1]]
    kept = {index for end in ends for index in range(max(end + 1 - MOST_OPTIONS, 0), end + 1)}
    return [parties[index] for index in sorted(kept)]


def scenario_of(previous: Contract, next: Contract) -> Scenario:
    """Raises InvalidInput."""
    validate_all([(("previous",), previous), (("next",), next)])
    both = Party("previous", previous, age=1), Party("next", next, age=2)
    writers = [party for party in both if party.contract.input]
    return scenario_of_parties(next.id, writers, [party for party in both if party.contract.reads])


def scenario_of_parties(job: str, writers: Sequence[Party], readers: Sequence[Party]) -> Scenario:
    """The first choice is the last two writers and the last two readers."""
    if not (writers and readers):
        lacking = "`reads`" if writers else "`input` with a schema"
        raise InvalidInput(f"the lab needs a payload and a reader, and no version has {lacking}")
    ends = (side[-2:][index].label for side in (writers, readers) for index in (0, -1))
    queued, new, previous_reader, new_reader = ends
    return Scenario(job, writers, readers, Choice(queued, new, previous_reader, new_reader))


def pasted(side: str, text: str) -> Contract:
    """One contract, in YAML or JSON. Raises InvalidInput, whose place starts with `side`."""
    with inside(side):
        try:
            nodes = yaml_nodes(text)
        except Malformed as error:
            raise InvalidInput(f"line {error.line}: {error.cause}") from None
        if len(nodes) != 1:
            raise InvalidInput("paste one contract here")
        return parse(model_value(nodes[0], Contract), Contract)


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
