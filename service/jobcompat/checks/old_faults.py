"""A change answers for what it breaks. A fault that was there before it only warns."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import json, structs

from jobcompat.checks.asker import Asker
from jobcompat.checks.change import Change, Party
from jobcompat.checks.findings import OLD_FAULT, Sighting
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.report import COMMIT
from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.rejections import PAYLOAD_REJECTED
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.contracts.model import Contract
from jobcompat.formats.call.signature import parse
from jobcompat.values import digest

_SAY_WHAT_IS_PASSED = (
    "Mend the call. If a decorator or a library passes that argument, name it under "
    '`decorators."NAME".injects` in [tool.jobcompat], in a release before this one.'
)


def as_old_fault(notice: Notice) -> Notice:
    if (notice.severity or notice.rule.severity) != "error":
        return notice
    return replace(notice, severity="warning", message=f"{notice.message} {OLD_FAULT}")


def sightings_in(change: Change, ask: Asker, writer: Party, reader: Party) -> Iterator[Sighting]:
    problems = ask(writer, reader).problems
    older = min(writer, reader, key=lambda party: party.age) if writer is not reader else change.previous
    if writer is reader and not change.submitted:
        # Its registration has let these through.
        yield from (Sighting(problem, writer, reader, is_old=True) for problem in problems)
        return
    is_one_app = writer.other_app == reader.other_app and (writer is reader or writer.age != reader.age)
    own = _own_faults(ask, older) if older and is_one_app and any(p.outcome for p in problems) else []
    old = set(map(_key, own))
    if own and older and older is not writer and (fresh := _new_calls(older.contract, writer.contract)):
        old -= set(map(_key, ask(replace(writer, contract=fresh), reader).problems))
    if older is writer and any(fault.rule == PAYLOAD_REJECTED for fault in own):
        # Jobs that their own workers refuse need no protection, whatever else refuses them now.
        working = {_key(problem): problem for problem in ask.about_working_jobs(writer, reader).problems}
        old |= {_key(problem) for problem in problems if _key(problem) not in working}
        problems = tuple(({_key(problem): problem for problem in problems} | working).values())
    if writer.label.startswith(COMMIT) and change.previous:
        # Whoever merged the previous release has accepted what it does to these jobs.
        accepted = set(map(_key, ask(writer, change.previous).problems))
        yield from (Sighting(p, writer, reader, is_old=True) for p in problems if _key(p) in accepted)
        problems = tuple(problem for problem in problems if _key(problem) not in accepted)
    is_doubtful = older is not None and older is not reader and _differ(older.contract, reader.contract)
    for problem in problems:
        is_old = bool(problem.outcome) and _key(problem) in old
        if is_old and is_doubtful and problem.rule == PAYLOAD_REJECTED:
            yield Sighting(_still_unfit(problem), writer, reader)
        else:
            yield Sighting(problem, writer, reader, is_old)


def _own_faults(ask: Asker, party: Party) -> list[Problem]:
    contract = party.contract
    if not (contract.input and contract.reads):
        return []
    return [problem for problem in ask(party, party).problems if problem.outcome]


def _new_calls(old: Contract, new: Contract) -> Contract | None:
    """`new` with only the calls that `old` lacked: a call that was broken excuses no other."""
    if not (old.input and new.input and old.input.format == new.input.format == "call"):
        return None
    before, after = parse(old.input.schema).calls, parse(new.input.schema).calls
    forms = {call.form for call in before}
    # Where a form has gone, its call may now look like one that was broken, but for its values.
    is_edited = bool(forms - {call.form for call in after})
    calls = [call for call in after if call.form not in forms or (is_edited and call not in before)]
    schema = new.input.schema | {"calls": json.decode(json.encode(calls)), "otherCalls": False}
    return (
        structs.replace(new, input=structs.replace(new.input, schema=schema), examples=()) if calls else None
    )


def _key(problem: Problem) -> str:
    return digest([problem.rule.code, problem.path, problem.identity])


def _differ(old: Contract, new: Contract) -> bool:
    """Whether two functions bind their arguments differently."""

    def binding(contract: Contract) -> list[object]:
        functions = (shape.schema["parameters"] for shape in contract.reads if shape.format == "call")
        return [(p["name"], p.get("kind"), "default" in p) for parameters in functions for p in parameters]

    return binding(old) != binding(new)


def _still_unfit(problem: Problem) -> Problem:
    """A call may only look broken, where something unseen passes an argument."""
    detail = f"the signature changes, and a call that did not fit it still does not ({problem.detail})"
    return replace(problem, rule=UNPROVEN, detail=detail, help=_SAY_WHAT_IS_PASSED)
