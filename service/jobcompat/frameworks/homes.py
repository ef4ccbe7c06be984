"""Where an app has several apps or brokers of one framework, which of them a task has."""

from collections.abc import Mapping
from typing import NamedTuple

from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.tasks import Task


class Home(NamedTuple):
    """The contract shows its `addresses` already. `rest` is what else may set it apart from another."""

    addresses: frozenset[str]
    rest: frozenset[str]


def tell_apart(what: str, homes: Mapping[Task, Home]) -> None:
    """Add a stand-in wherever the addresses alone would not show that a task has moved."""
    distinct = set(homes.values())
    for task, home in homes.items():
        if any(not home.addresses or home.addresses == other.addresses for other in distinct - {home}):
            task.stand_ins += (f"{what} #{digest_of(sorted(home.rest))}",)
