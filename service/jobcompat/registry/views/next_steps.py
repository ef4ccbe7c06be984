"""The next step of a job that is halfway through a change, and which old versions stand in its way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from jobcompat.checks.callers import has_lost_its_callers, sent_signature
from jobcompat.checks.history.records import Job
from jobcompat.contracts.model import Contract
from jobcompat.formats.call.signature import Signature


class NextStep(NamedTuple):
    """It waits for the `workers` and the `payloads` of the contracts that these are true of.

    One that `is_guessed` is worth showing only while it waits.
    """

    words: str
    workers: Callable[[Contract], bool] = lambda _: False
    payloads: Callable[[Contract], bool] = lambda _: False
    is_guessed: bool = False


def next_steps(job: Job, senders: Sequence[Job]) -> Iterator[NextStep]:
    """The most telling first. `senders` are the same job in the apps that send it to this one."""
    latest = job.latest.contract
    if latest.routing == "pinned":

        def is_older(old: Contract) -> bool:
            return not latest.can_get(old)

        words = "Let the jobs of the earlier `taskVersion` finish, then stop its workers."
        yield NextStep(words, is_older, is_older, is_guessed=True)
    if latest.worker_app:
        return
    if has_lost_its_callers(latest, _contracts([job])) or (
        not latest.input and any(old.input for old in _contracts([job]))
    ):
        yield NextStep("Delete the task, which this app no longer enqueues.", payloads=lambda _: True)
    elif latest.states_reads:
        yield from _of_schemas(job, senders)
    elif (signature := sent_signature(latest)) and _shows_all_calls(signature):
        yield from _of_parameters(job, signature)


def _of_schemas(job: Job, senders: Sequence[Job]) -> Iterator[NextStep]:
    latest = job.latest.contract
    read = _read(latest)
    if latest.input:
        current = latest.input.schema
    else:
        # Other apps send it, and are to move to the schema that came last.
        earlier = [_read(old) for old in _contracts([job])]
        current = min(read, key=lambda schema: sum(schema in each for each in earlier))
    spare = [schema for schema in read if schema != current]

    def lacks_one(old: Contract) -> bool:
        return any(schema not in _read(old) for schema in spare)

    def is_outdated(old: Contract) -> bool:
        return bool(old.input and old.input.schema != current)

    if current not in read:
        words = "Send what its workers now read, or narrow them to what it sends."
        yield NextStep(words, lacks_one, is_outdated, is_guessed=len(read) == 1)
    elif not spare:
        return
    elif latest.input and not any(c.input and c.input.schema in spare for c in _contracts([job, *senders])):
        yield NextStep("Send the new schema, which its workers already read.", workers=lacks_one)
    else:
        yield NextStep("Drop the old schema from `reads`.", payloads=is_outdated)


def _of_parameters(job: Job, signature: Signature) -> Iterator[NextStep]:
    optional = {each.name for each in signature.parameters if each.default is not UNSET}
    idle = optional - _passed(signature, signature)
    earlier = list(filter(None, (sent_signature(version.contract) for version in job.versions[:-1])))
    if newly := {
        name for name in optional & _always_passed(signature) if any(name not in old.names for old in earlier)
    }:
        words = f"If {_listed(newly)} is to be required, take its default away. Every call passes it now."
        yield NextStep(
            words, payloads=lambda old: not newly <= _always_passed(sent_signature(old)), is_guessed=True
        )
    dropped = {name for old in earlier if old.calls for name in idle & old.names & _seen(old, signature)}
    added = {name for old in earlier for name in idle - dropped - old.names}

    def lacks_one(old: Contract) -> bool:
        return not (own := sent_signature(old)) or not added <= own.names

    def passes_one(old: Contract) -> bool:
        return not (own := sent_signature(old)) or bool(dropped & _passed(own, signature))

    if added:
        # Many a default is never meant to be overridden, so only a new one is worth a reminder.
        words = f"Start to pass {_listed(added)}, which none of its calls does yet."
        yield NextStep(words, workers=lacks_one, is_guessed=added <= earlier[-1].names)
    if dropped:
        noun = "parameter" if len(dropped) == 1 else "parameters"
        words = f"Drop the {noun} {_listed(dropped)}, which its calls no longer pass."
        yield NextStep(words, payloads=passes_one)


def _always_passed(signature: Signature | None) -> set[str]:
    if not signature or not _shows_all_calls(signature):
        return set()
    return set.intersection(
        *(_seen(replace(signature, calls=(call,)), signature) for call in signature.calls)
    )


def _passed(sender: Signature, reader: Signature) -> set[str]:
    """The reader's parameters that the sender's jobs may fill."""
    if _shows_all_calls(sender):
        return _seen(sender, reader)
    if any(each.is_variadic for each in sender.parameters):
        return reader.names
    return sender.names | {each.name for each in reader.positional[: len(sender.positional)]}


def _seen(sender: Signature, reader: Signature) -> set[str]:
    filled = []
    for call in sender.calls:
        count = len(call.positional)
        filled += [*map(reader.taking, range(count)), *map(reader.taking, call.named)]
        filled += [reader.gathering(count)] if call.named else []
    return {parameter.name for parameter in filled if parameter}


def _shows_all_calls(signature: Signature) -> bool:
    return bool(signature.calls) and not signature.other_calls


def _read(contract: Contract) -> list[object]:
    return [shape.schema for shape in contract.reads]


def _contracts(jobs: Iterable[Job]) -> Iterator[Contract]:
    return (version.contract for job in jobs for version in job.versions)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))
