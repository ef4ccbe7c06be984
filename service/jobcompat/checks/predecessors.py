"""Which job of the previous release each new one continues."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from jobcompat.contracts.model import Contract

_CLUES: tuple[Callable[[Contract], Hashable], ...] = (
    lambda contract: contract.id,
    lambda contract: contract.task_id,
    lambda contract: contract.name,
    lambda contract: contract.input and contract.input.digest,
)


def match(previous: Iterable[Contract], next: Sequence[Contract]) -> dict[str, Contract]:
    """By the id of each new job, the previous one. A clue counts only where it fits one job on each side."""
    matched: dict[str, Contract] = {}
    left = {contract.id: contract for contract in previous}
    for clue in _CLUES:
        groups: dict[Hashable, tuple[list[Contract], list[Contract]]] = defaultdict(lambda: ([], []))
        for contract in left.values():
            if _may_match(contract, clue):
                groups[clue(contract)][0].append(contract)
        for contract in next:
            if contract.id not in matched and _may_match(contract, clue):
                groups[clue(contract)][1].append(contract)
        for value, (old, new) in groups.items():
            if value is not None and len(old) == 1 and len(new) == 1:
                matched[new[0].id] = left.pop(old[0].id)
    return matched


def _may_match(contract: Contract, clue: Callable[[Contract], Hashable]) -> bool:
    """A name that no task has is nothing but its id, so it is never renamed."""
    return contract.worker != "none" or clue is _CLUES[0]
