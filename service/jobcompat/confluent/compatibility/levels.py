"""A level chooses the writers and the readers, and `check` gives the verdict. This runs in a checker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Final, NamedTuple, TypeAlias

from msgspec import structs

from jobcompat.checks.change import Change, Notice, Party
from jobcompat.checks.check import check
from jobcompat.checks.findings import versions_named
from jobcompat.checks.history.records import OPEN
from jobcompat.checks.pair_report import Meeting, meet
from jobcompat.checks.report import WORST_FIRST, Finding, JobReport, Outcome, Phase, Report, verdict_of
from jobcompat.confluent.model import Level
from jobcompat.contracts.model import Contract, Shape

Index: TypeAlias = tuple[int, ...]

_WAY_OUT: Final = "Change the schema, use a new subject, or give this subject a level that allows the change."
_OUTCOMES: Final[dict[str, Outcome]] = {"PAYLOAD_REJECTED": "rejected", "INTENT_CHANGED": "changes-intent"}

# These go into findings' keys, so they never change. Nobody is shown them.
_MISPLACED_TAG: Final = "A payload names its message by index: {} is {} in {}, and {} in {}."
_PAYLOAD_TAG: Final = "the payload"
_NO_MESSAGE_TAG: Final = "no message"
_RENUMBERED_TAG: Final = (
    "`{}` has the number {} in {} and {} in {}, so its value is lost. "
    "To drop a field and use its name again, make its number `reserved`."
)


class _Trouble(NamedTuple):
    """What no pair of messages shows."""

    code: str
    sentence: str
    identity: object

    def notice(self, message: str) -> Notice:
        return Notice(self.code, message, self.identity, ("input",))


def judge(contract: Contract, earlier: Sequence[Party], level: Level) -> Report:
    """With no `$schema`, Java's clients assume draft 7 and Python's the newest. It must be safe for both."""
    report = _judged(contract, earlier, level)
    if report.verdict != "compatible":
        return report
    older = _in_draft_7(contract), [replace(party, contract=_in_draft_7(party.contract)) for party in earlier]
    if older[0] is contract and all(a.contract is b.contract for a, b in zip(older[1], earlier, strict=True)):
        return report
    second = _judged(*older, level)
    return report if second.verdict == "compatible" else second


def _in_draft_7(contract: Contract) -> Contract:
    shape = contract.input
    if shape is None or shape.format in ("avro", "protobuf"):
        return contract
    from jobcompat.formats.jsonschema.dialect import as_draft_7

    schema = as_draft_7(shape.schema)
    return contract if schema is shape.schema else Contract(contract.id, input=Shape(schema))


def _judged(contract: Contract, earlier: Sequence[Party], level: Level) -> Report:
    """Each message of a Protobuf file can be a payload, so each is a change of its own."""
    old_writes, old_reads = level.startswith(("BACKWARD", "FULL")), level.startswith(("FORWARD", "FULL"))
    payloads = _payloads(contract)
    met: dict[Index, list[Party]] = {index: [] for index in payloads}
    troubles: dict[_Trouble, list[str]] = defaultdict(list)
    for party in earlier:
        theirs = _payloads(party.contract)
        for index in _paired(_names(theirs), _names(payloads)):
            met[index].append(replace(party, contract=theirs[index]))
        for trouble in _troubles(theirs, payloads, "the new schema", "{}") if old_writes else ():
            troubles[trouble].append(party.label)
        for trouble in _troubles(payloads, theirs, "{}", "the new schema") if old_reads else ():
            troubles[trouble].append(party.label)

    changes = []
    for index, parties in met.items():
        new = Party("next", payloads[index], OPEN, new=True)
        writers = (*parties * old_writes, *[new] * old_reads)
        readers = (*parties * old_reads, *[new] * old_writes)
        changes.append(Change(contract.id, new.contract, None, writers, readers, field_rules=False))
    notices = tuple(
        trouble.notice(trouble.sentence.replace("{}", versions_named(labels)))
        for trouble, labels in troubles.items()
    )
    reports = check([Change(contract.id, notices=notices), *changes]).jobs
    names = [None, *(_names(payloads).values() if len(payloads) > 1 else [None] * len(payloads))]
    return Report.of([_merged(reports, names)])


def meet_versions(rows: Iterable[Iterable[Change]]) -> list[list[Meeting]]:
    """As `meet_all`, by the rules of `judge`."""
    return [[_meet(change.id, *change.writers, *change.readers) for change in row] for row in rows]


def _meet(id: str, writer: Party, reader: Party) -> Meeting:
    written, read = _payloads(writer.contract), _payloads(reader.contract)
    troubles = _troubles(written, read, versions_named([reader.label]), versions_named([writer.label]))
    notices = tuple(trouble.notice(trouble.sentence) for trouble in troubles)
    findings = list(check([Change(id, notices=notices)]).jobs[0].findings)
    meetings = []
    for index in _paired(_names(written), _names(read)):
        sides = (replace(writer, contract=written[index]),), (replace(reader, contract=read[index]),)
        meetings.append(meet(Change(id, None, None, *sides, field_rules=False)))
        name = _names(written)[index] if len(written) > 1 else None
        findings += (_worded(finding, name) for finding in meetings[-1].findings)
    meetings += (Meeting(writer.label, reader.label, _OUTCOMES[notice.code]) for notice in notices)
    worst = min(meetings, key=lambda meeting: WORST_FIRST.index(meeting.outcome or "accepted"))
    return structs.replace(worst, findings=tuple(_worded(finding, None) for finding in findings))


def _payloads(contract: Contract) -> dict[Index, Contract]:
    """By the index that a payload carries. A schema of another format has one kind of payload."""
    shape = contract.input
    if shape is None or shape.format != "protobuf":
        return {(0,): contract} if shape else {}
    from jobcompat.formats.protobuf.compiler import compile_source
    from jobcompat.formats.protobuf.descriptors import indexed_messages

    return {
        index: Contract(contract.id, input=structs.replace(shape, message=name))
        for index, name in indexed_messages(compile_source(shape.schema)).items()
    }


def _names(payloads: dict[Index, Contract]) -> dict[Index, str]:
    return {index: (c.input and c.input.message) or "" for index, c in payloads.items()}


def _paired(one: dict[Index, str], other: dict[Index, str]) -> list[Index]:
    """A new name at an index is the same message renamed, unless either name stands elsewhere opposite."""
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
        from jobcompat.confluent.compatibility.field_numbers import renumbered
        from jobcompat.confluent.compatibility.renames import renames

        for rename in renames(one.schema, other.schema, names):
            other_name = f"is `{rename.read}`" if rename.read else "has another name"
            yield _Trouble(
                "PAYLOAD_REJECTED",
                f"The {rename.kind} `{rename.written}` in {writer} {other_name} in {reader}, and Java "
                "loads a payload's class by its writer's name.",
                ("renamed", *rename),
            )
        for field, was, now in renumbered(one.schema, other.schema, names):
            yield _Trouble(
                "INTENT_CHANGED",
                f"`{field}` has the number {was} in {writer} and {now} in {reader}, so its value is lost. "
                "To drop a field and use its name again, make its number `reserved`.",
                _RENUMBERED_TAG.format(field, was, writer, now, reader),
            )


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
                yield _Trouble(
                    "INTENT_CHANGED", f"{start} `{read[index]}` in {reader}.", tag(f"`{read[index]}`", reader)
                )
            else:
                yield _Trouble(
                    "PAYLOAD_REJECTED", f"{start} no message in {reader}.", tag(_NO_MESSAGE_TAG, reader)
                )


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
    return structs.replace(
        finding,
        message=f"In `{name}`: {finding.message}" if name else finding.message,
        help=_WAY_OUT if finding.blocks else finding.help,
    )
