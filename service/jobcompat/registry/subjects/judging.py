"""A level chooses the writers and the readers, and `check` gives the verdict. This runs in a checker."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final, TypeAlias

from msgspec import structs

from jobcompat.checks.change import Change, Notice, Party
from jobcompat.checks.check import check
from jobcompat.checks.findings import versions_named
from jobcompat.checks.history.records import OPEN
from jobcompat.checks.report import Finding, JobReport, Phase, Report, verdict_of
from jobcompat.contracts.model import Contract, Shape
from jobcompat.registry.subjects.model import Level

Index: TypeAlias = tuple[int, ...]

_WAY_OUT: Final = "Change the schema, use a new subject, or give this subject a level that allows the change."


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
    troubles: dict[tuple[str, str], list[str]] = defaultdict(list)
    for party in earlier:
        theirs = _payloads(party.contract)
        ours, others = _names(payloads), _names(theirs)
        for index in _paired(others, ours):
            met[index].append(replace(party, contract=theirs[index]))
        for trouble in _misplaced(others, ours, "the new schema") if old_writes else ():
            troubles[trouble].append(party.label)
        for trouble in _misplaced(ours, others, "{}", "the new schema") if old_reads else ():
            troubles[trouble].append(party.label)

    changes = []
    for index, parties in met.items():
        new = Party("next", payloads[index], OPEN, new=True)
        writers = (*parties * old_writes, *[new] * old_reads)
        readers = (*parties * old_reads, *[new] * old_writes)
        changes.append(Change(contract.id, new.contract, None, writers, readers, field_rules=False))
    notices = tuple(
        Notice(code, sentence.format(versions_named(labels)), sentence, ("input",))
        for (code, sentence), labels in troubles.items()
    )
    reports = check([Change(contract.id, notices=notices), *changes]).jobs
    names = [None, *(_names(payloads).values() if len(payloads) > 1 else [None] * len(payloads))]
    return Report.of([_merged(reports, names)])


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
    """A new name at an index is only a rename, unless either name stands elsewhere on the other side."""
    in_one, in_other = set(one.values()), set(other.values())

    def agrees(index: Index) -> bool:
        if index not in other or (index[:-1] and not agrees(index[:-1])):
            return False
        # Within a renamed message, the names of the nested ones still say which is which.
        was, now = one[index], other[index]
        leaf, new_leaf = was.rpartition(".")[2], now.rpartition(".")[2]
        here, there = was.removesuffix(leaf), now.removesuffix(new_leaf)
        return leaf == new_leaf or not (there + leaf in in_other or here + new_leaf in in_one)

    return list(filter(agrees, one))


def _misplaced(
    written: dict[Index, str], read: dict[Index, str], reader: str, writer: str = "{}"
) -> Iterator[tuple[str, str]]:
    """The code and the sentence for each index that a reader lacks, or takes for another message."""
    paired = {(), *_paired(written, read)}
    for index, name in written.items():
        if index not in paired and index[:-1] in paired:
            sent = f"`{name}`" if name else "the payload"
            start = f"A payload names its message by index: {list(index)} is {sent} in {writer}, and"
            if index in read:
                yield "INTENT_CHANGED", f"{start} `{read[index]}` in {reader}."
            else:
                yield "PAYLOAD_REJECTED", f"{start} no message in {reader}."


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
