"""A level chooses the writers and the readers, and `check` gives the verdict. This runs in a checker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Final, NamedTuple, TypeAlias

from msgspec import structs

from jobcompat.checks.catalogue import catalogue
from jobcompat.checks.change import Change, Party
from jobcompat.checks.check import check
from jobcompat.checks.findings import versions_named
from jobcompat.checks.history.records import OPEN
from jobcompat.checks.pair_report import Meeting
from jobcompat.checks.report import Finding, JobReport, Pair, Phase, Report, verdict_of, worst
from jobcompat.checks.rule import Notice, Rule
from jobcompat.checks.rules.intent import INTENT_CHANGED
from jobcompat.checks.rules.rejections import PAYLOAD_REJECTED
from jobcompat.confluent.model import Level, SchemaType
from jobcompat.confluent.parser import contract_of
from jobcompat.contracts.model import Contract, Shape
from jobcompat.formats.haste import leave_to_a_checker

Index: TypeAlias = tuple[int, ...]

_WAY_OUT: Final = "Change the schema, use a new subject, or give this subject a level that allows the change."
# These go into findings' keys, so they never change. Nobody is shown them.
_MISPLACED_TAG: Final = "A payload names its message by index: {} is {} in {}, and {} in {}."
_PAYLOAD_TAG: Final = "the payload"
_NO_MESSAGE_TAG: Final = "no message"
_RENUMBERED_TAG: Final = (
    "`{}` has the number {} in {} and {} in {}, so its value is lost. "
    "To drop a field and use its name again, make its number `reserved`."
)


class _Trouble(NamedTuple):
    """What no pair of messages shows. In `sentence`, `{}` stands for the earlier versions."""

    rule: Rule
    sentence: str
    identity: object


def judge(contract: Contract, earlier: Sequence[Party], level: Level) -> Report:
    new = Party("next", contract, OPEN, new=True)
    reads, writes = level.startswith(("BACKWARD", "FULL")), level.startswith(("FORWARD", "FULL"))
    return Report.of([_in_each_draft(new, earlier, reads=reads, writes=writes)])


def judge_text(
    subject: str,
    type: SchemaType,
    text: str,
    documents: Mapping[str, str],
    earlier: Sequence[Party],
    level: Level,
) -> Report:
    return judge(contract_of(subject, type, text, documents), earlier, level)


def meet_versions(rows: Iterable[Iterable[Change]]) -> list[list[Meeting]]:
    """As `meet_all`, by the rules of `judge`."""
    return [[_meet(*change.writers, *change.readers) for change in row] for row in rows]


def _meet(writer: Party, reader: Party) -> Meeting:
    report = _in_each_draft(replace(writer, new=True), [reader], reads=False, writes=True)
    outcomes = [catalogue()[finding.code].outcome for finding in report.findings if finding.blocks]
    outcome = worst(filter(None, outcomes))
    pair = next((pair for pair in report.pairs if pair.outcome == outcome), Pair("", "", outcome))
    return Meeting(writer.label, reader.label, outcome, pair.witness, pair.read, findings=report.findings)


def _in_each_draft(new: Party, others: Sequence[Party], reads: bool, writes: bool) -> JobReport:
    """With no `$schema`, Java's clients assume draft 7 and Python's the newest. It must be safe for both."""
    report = _judged(new, others, reads, writes)
    if report.verdict != "compatible":
        return report
    older = [replace(party, contract=_in_draft_7(party.contract)) for party in (new, *others)]
    if all(one.contract is other.contract for one, other in zip(older, (new, *others), strict=True)):
        return report
    second = _judged(older[0], older[1:], reads, writes)
    return report if second.verdict == "compatible" else second


def _in_draft_7(contract: Contract) -> Contract:
    shape = contract.input
    if shape is None or shape.format in ("avro", "protobuf"):
        return contract
    from jobcompat.formats.jsonschema.dialect import as_draft_7

    schema = as_draft_7(shape.schema)
    return contract if schema is shape.schema else Contract(contract.id, input=Shape(schema))


def _judged(new: Party, others: Sequence[Party], reads: bool, writes: bool) -> JobReport:
    """With `reads`, `new` must read the others' payloads. With `writes`, they must read its own.

    Each message of a Protobuf file can be a payload, so each is a change of its own.
    """
    id, payloads, is_offered = new.contract.id, _payloads(new.contract), new.label == "next"
    name = "the new schema" if is_offered else versions_named([new.label])
    met: dict[Index, list[Party]] = {index: [] for index in payloads}
    troubles: dict[_Trouble, list[str]] = defaultdict(list)
    for party in others:
        theirs = _payloads(party.contract)
        for index in _paired(_names(theirs), _names(payloads)):
            met[index].append(replace(party, contract=theirs[index]))
        if reads:
            for trouble in _troubles(theirs, payloads, reader=name, writer="{}"):
                troubles[trouble].append(party.label)
        if writes:
            for trouble in _troubles(payloads, theirs, reader="{}", writer=name):
                troubles[trouble].append(party.label)

    notices = tuple(
        Notice(trouble.rule, trouble.sentence.format(versions_named(labels)), trouble.identity, ("input",))
        for trouble, labels in troubles.items()
    )
    changes = [Change(id, notices=notices)]
    for index, parties in met.items():
        own = replace(new, contract=payloads[index])
        change = Change(id, own.contract if is_offered else None, field_rules=False)
        if reads:
            change = replace(change, writers=tuple(parties), readers=(own,))
        if writes:
            change = replace(change, writers=(*change.writers, own), readers=(*parties, *change.readers))
        changes.append(change)
    names = [message if len(payloads) > 1 else None for message in _names(payloads).values()]
    return _merged(check(changes).jobs, [None, *names])


def _payloads(contract: Contract) -> dict[Index, Contract]:
    """By the index that a payload carries. A schema of another format has one kind of payload."""
    shape = contract.input
    if shape is None or shape.format != "protobuf":
        return {(0,): contract} if shape else {}
    leave_to_a_checker()
    from jobcompat.formats.protobuf.compiler import compile_source
    from jobcompat.formats.protobuf.descriptors import indexed_messages

    names = indexed_messages(compile_source(shape.schema))
    shapes = {index: structs.replace(shape, message=name) for index, name in names.items()}
    return {index: Contract(contract.id, input=each) for index, each in shapes.items()}


def _names(payloads: dict[Index, Contract]) -> dict[Index, str]:
    return {index: (c.input and c.input.message) or "" for index, c in payloads.items()}


def _paired(one: dict[Index, str], other: dict[Index, str]) -> list[Index]:
    """The indexes at which both files have the same message.

    Two names at one index are one message renamed, unless the other file has either at another index.
    """
    # Without their parents' names, since a parent may be renamed, or be new around them.
    was, now = ({index: name.rpartition(".")[2] for index, name in side.items()} for side in (one, other))
    left = {name for index, name in was.items() if now.get(index) != name}
    came = {name for index, name in now.items() if was.get(index) != name}

    def agrees(index: Index) -> bool:
        if index not in other or (index[:-1] and not agrees(index[:-1])):
            return False
        return was[index] == now[index] or not (was[index] in came or now[index] in left)

    return list(filter(agrees, one))


def _troubles(
    written: dict[Index, Contract], read: dict[Index, Contract], reader: str, writer: str
) -> Iterator[_Trouble]:
    sent, taken = _names(written), _names(read)
    yield from _misplaced(sent, taken, reader, writer)
    names = [(sent[index], taken[index]) for index in _paired(sent, taken) if sent[index] and taken[index]]
    if names and (one := written[0,].input) and (other := read[0,].input):
        from jobcompat.confluent.compatibility.protobuf_names import renames, renumbered

        for rename in renames(one.schema, other.schema, names):
            other_name = f"is `{rename.read}`" if rename.read else "has another name"
            change = f"`{_braced(rename.written)}` in {writer} {_braced(other_name)} in {reader}"
            sentence = f"The {rename.kind} {change}, and Java loads a payload's class by its writer's name."
            yield _Trouble(PAYLOAD_REJECTED, sentence, ("renamed", *rename))
        for field, was, now in renumbered(one.schema, other.schema, names):
            cause = f"`{field}` has the number {was} in {writer} and {now} in {reader}, so its value is lost."
            way_out = "To drop a field and use its name again, make its number `reserved`."
            identity = _RENUMBERED_TAG.format(field, was, writer, now, reader)
            yield _Trouble(INTENT_CHANGED, f"{cause} {way_out}", identity)


def _braced(text: str) -> str:
    """A Java option is any text, and a trouble's sentence is a template."""
    return text.replace("{", "{{").replace("}", "}}")


def _misplaced(
    written: dict[Index, str], read: dict[Index, str], reader: str, writer: str
) -> Iterator[_Trouble]:
    """Each index that a reader lacks, or takes for another message."""
    paired = {(), *_paired(written, read)}
    for index, name in written.items():
        if index not in paired and index[:-1] in paired:
            sent = f"`{name}`" if name else "the payload"
            start = f"A payload names its message by index: {list(index)} is {sent} in {writer}, and"
            tag = partial(_MISPLACED_TAG.format, list(index), f"`{name}`" if name else _PAYLOAD_TAG, writer)
            if index in read:
                taken = f"`{read[index]}`"
                yield _Trouble(INTENT_CHANGED, f"{start} {taken} in {reader}.", tag(taken, reader))
            else:
                sentence = f"{start} no message in {reader}."
                yield _Trouble(PAYLOAD_REJECTED, sentence, tag(_NO_MESSAGE_TAG, reader))


def _merged(reports: Sequence[JobReport], names: Sequence[str | None]) -> JobReport:
    """`names` are the messages that the reports are about, where there are several."""
    findings = tuple(_worded(f, name) for job, name in zip(reports, names, strict=True) for f in job.findings)
    phases = tuple(
        Phase(alike[0].phase, sum(p.reachable for p in alike), sum(p.incompatible for p in alike))
        for alike in zip(*(job.phases for job in reports), strict=True)
    )
    # One pair for two versions: that of a message which fails, if any does.
    pairs = sorted((pair for job in reports for pair in job.pairs), key=lambda pair: pair.fails)
    shown = {(pair.writer, pair.reader): pair for pair in pairs}
    return JobReport(reports[0].id, verdict_of(findings), findings, tuple(shown.values()), phases)


def _worded(finding: Finding, name: str | None) -> Finding:
    """The usual help speaks of `reads` and of acknowledging, which this protocol does not have."""
    message = f"In `{name}`: {finding.message}" if name else finding.message
    return structs.replace(finding, message=message, help=_WAY_OUT if finding.blocks else finding.help)
