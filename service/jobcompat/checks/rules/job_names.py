"""The names of the jobs in a queue whose handler is out of sight, and so may branch on them."""

from collections import defaultdict
from collections.abc import Iterator

from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.ready_workers import NO_WORKER_READY
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.contracts.model import Contract
from jobcompat.formats.call.outline import BY_NAME, Outline
from jobcompat.formats.call.signature import Signature, parse

_UNSEEN = "The queue's handler is not in sight, and may not know that name."
_HANDLER_FIRST = "Have the handler take the new name before callers send it."


def in_change(old: Contract, new: Contract) -> Iterator[Notice]:
    before, after = _keys_by_name(old), _keys_by_name(new)
    gone = sorted(before.keys() - after.keys())
    for name in sorted(after.keys() - before.keys()) if before else ():
        if former := next((each for each in gone if before[each] == after[name]), None):
            message = f"Jobs that were named `{former}` seem to be named `{name}` now. {_UNSEEN}"
            help = f"{_HANDLER_FIRST} If it takes both, acknowledge this."
            yield Notice(UNPROVEN, message, (former, name), ("input",), help=help)
        else:
            message = f"This release newly enqueues jobs named `{name}`. {_UNSEEN}"
            yield Notice(NO_WORKER_READY, message, name, ("input",), "warning", help=_HANDLER_FIRST)


def goes_by_name(signature: Signature) -> bool:
    return any(BY_NAME in Outline.of(each.uses).schema for each in signature.parameters)


def _keys_by_name(contract: Contract) -> dict[str, set[str]]:
    """The keys of the data that is sent under each name."""
    if not contract.input or not contract.is_from_source or contract.input.format != "call":
        return {}
    signature, found = parse(contract.input.schema), defaultdict[str, set[str]](set)
    if goes_by_name(signature):
        for call in signature.calls:
            if call.name is not None:
                found[call.name].update(key for each in call.positional for key in Outline.of(each).keys)
    return found
