"""What one release does to a job, as values that name each change."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, TypeAlias

from msgspec.structs import replace

from jobcompat.checks.planning import fields
from jobcompat.checks.planning.fields import Fields
from jobcompat.checks.report import Part
from jobcompat.contracts.model import Contract
from jobcompat.formats.call.signature import parse
from jobcompat.formats.call.terms import is_renamed
from jobcompat.values import digest

StepKind: TypeAlias = Literal[
    "add-job",
    "add-workers",
    "remove-job",
    "pin-id",
    "read-new-shape",
    "drop-old-shape",
    "add-optional",
    "add-required",
    "make-optional",
    "make-required",
    "drop",
    "rename",
    "reorder",
    "change-type",
    "change-default",
    "change-intent",
    "change-reading",
    "start-enqueuing",
    "stop-enqueuing",
    "start-passing",
    "stop-passing",
    "always-pass",
    "pass-other-values",
    "pass-by-name",
    "pass-by-position",
    "change-sending",
    "send-as-before",
    "nothing",
]


class Step(Part, frozen=True, omit_defaults=True):
    """`names` are the fields or parameters concerned. A pin has the id, and the `code` to type."""

    kind: StepKind
    names: tuple[str, ...] = ()
    code: str = ""


def steps_between(old: Contract | None, new: Contract | None) -> list[Step]:
    if new is None:
        return [Step("remove-job")]
    if old is None or (old.lacks_workers and not old.is_sent and not new.lacks_workers):
        return [Step("add-job" if new.is_sent else "add-workers")]
    renames = _renames(old, new)
    steps = [Step("rename", pair) for pair in renames.items()]
    steps += _reading(old, new, renames)
    sending = list(_sending(old, new, renames))
    if steps and not sending and new.is_sent:
        sending = [Step("send-as-before")]
    return steps + sending or [Step("nothing")]


def _renames(old: Contract, new: Contract) -> dict[str, str]:
    if not all(side.reads and side.reads[0].format == "call" for side in (old, new)):
        return {}
    before, after = parse(old.reads[0].schema), parse(new.reads[0].schema)
    pairs = zip(before.positional, after.positional, strict=False)
    return {a.name: b.name for a, b in pairs if is_renamed(a, b, before, after)}


def _reading(old: Contract, new: Contract, renames: dict[str, str]) -> list[Step]:
    shapes, later = ({(s.format, digest(s.schema), digest(s.intent)) for s in c.reads} for c in (old, new))
    if shapes == later:
        return []
    before, after = _renamed(fields.taken(old), renames), fields.taken(new)
    added, dropped = _only_in(after, before), _only_in(before, after)
    if later > shapes:
        return [Step("read-new-shape", tuple(added))]
    if later < shapes:
        return [Step("drop-old-shape", tuple(dropped))]
    both = [(name, before[name], field) for name, field in after.items() if name in before]
    kept = [(name, a, b) for name, a, b in both if a.is_required == b.is_required]
    is_call = all(shape.format == "call" for shape in (*old.reads, *new.reads))
    places = [name for name in before if name in after]
    found: dict[StepKind, Iterable[str]] = {
        "add-optional": (name for name in added if not after[name].is_required),
        "add-required": (name for name in added if after[name].is_required),
        "make-optional": (name for name, a, b in both if a.is_required and not b.is_required),
        "make-required": (name for name, a, b in both if b.is_required and not a.is_required),
        "drop": dropped,
        "reorder": (b for a, (b, *_) in zip(places, both, strict=True) if is_call and a != b),
        "change-type": (name for name, a, b in kept if a.values != b.values),
        "change-default": (name for name, a, b in kept if a.default != b.default),
        "change-intent": _other_facts(old, new),
    }
    steps = list(_named(found))
    # From source, the calls are a part of what is compared here.
    is_told = steps or renames or (is_call and _without_calls(old) == _without_calls(new))
    return steps if is_told else [Step("change-reading")]


def _other_facts(old: Contract, new: Contract) -> list[str]:
    before, after = (
        {(fact, cel) for shape in side.reads for fact, cel in shape.for_workers().intent.items()}
        for side in (old, new)
    )
    return sorted({fact for fact, _ in before ^ after})


def _without_calls(contract: Contract) -> list[object]:
    signatures = (parse(shape.schema) for shape in contract.reads)
    return [
        ([replace(p, passed=()) for p in each.parameters], each.labels.read, each.labels.needed)
        for each in signatures
    ]


def _sending(old: Contract, new: Contract, renames: dict[str, str]) -> Iterator[Step]:
    if old.is_sent != new.is_sent:
        yield Step("start-enqueuing" if new.is_sent else "stop-enqueuing")
        return
    if old.input == new.input:
        return
    before, after = _renamed(fields.sent(old), renames), fields.sent(new)
    both = [(name, before[name], field) for name, field in after.items() if name in before]
    placed, later = [renames.get(name, name) for name in fields.by_position(old)], fields.by_position(new)
    found: dict[StepKind, Iterable[str]] = {
        "start-passing": _only_in(after, before),
        "stop-passing": _only_in(before, after),
        "always-pass": (name for name, a, b in both if b.is_required and not a.is_required),
        "pass-other-values": (name for name, a, b in both if a.values != b.values),
        "pass-by-name": (name for name in placed if name in after and name not in later),
        "pass-by-position": (name for name in later if name in before and name not in placed),
    }
    steps = list(_named(found))
    is_call = new.input and new.input.format == "call"
    is_told = steps or (is_call and before == after and _labels_sent(old) == _labels_sent(new))
    yield from steps if is_told else [Step("change-sending")]


def _labels_sent(contract: Contract) -> tuple[str, ...]:
    sent = contract.input
    return parse(sent.schema).labels.sent if sent and sent.format == "call" else ()


def _renamed(found: Fields, renames: dict[str, str]) -> Fields:
    parts = ((name.partition("."), field) for name, field in found.items())
    return {renames.get(outer, outer) + dot + inner: field for (outer, dot, inner), field in parts}


def _only_in(these: Collection[str], others: Collection[str]) -> list[str]:
    """What lies within such a field goes without saying."""
    names = dict.fromkeys(name for name in these if name not in others)
    return [name for name in names if name.rpartition(".")[0] not in names]


def _named(found: dict[StepKind, Iterable[str]]) -> Iterator[Step]:
    return (Step(kind, names) for kind, each in found.items() if (names := tuple(each)))
