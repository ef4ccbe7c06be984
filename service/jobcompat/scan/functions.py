"""Queued jobs that name a function which is no job of a release, and which its workers run all the same."""

from collections.abc import Iterable
from typing import Final

from jobcompat.checks.functions import as_function
from jobcompat.contracts.model import Contract, Shape
from jobcompat.scan.attribution import Sender
from jobcompat.scan.trial import Trial

FUNCTION: Final = "function"  # In place of a version.


class Functions:
    """A release has thousands, so each is looked at only once a job names it."""

    def __init__(self, senders: Iterable[Sender], new: Contract | None) -> None:
        self._indexes = [sender.contract.functions for sender in senders if sender.contract.functions]
        self._new = new
        self._senders: dict[str, list[Sender]] = {}
        self._trials: dict[str, Trial] = {}

    def senders(self, id: str) -> list[Sender]:
        """One for each signature that it has had, with any call that this allows."""
        if id not in self._senders:
            if not (having := [index[id] for index in self._indexes if id in index]):
                return []
            shapes = {shape.digest: shape for shape in (Shape(schema, "call") for schema in having)}
            self._senders[id] = [Sender(id, FUNCTION, Contract(id, input=shape)) for shape in shapes.values()]
        return self._senders[id]

    def trial(self, id: str) -> Trial | None:
        if self._new and id not in self._trials and (contract := as_function(self._new, Contract(id))):
            self._trials[id] = Trial(contract)
        return self._trials.get(id)
