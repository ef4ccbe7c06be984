"""The app's own code that names jobs, encodes them or says where they are stored."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.stand_ins import CHECK_IT
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.choices import Choice
from jobcompat.formats.call.outline import Outline
from jobcompat.formats.call.signature import ROWS_AS_IDS, Signature
from jobcompat.formats.call.type_hooks import TypeHook

_VARIABLE = "the variable for "
_SWITCH = "a condition on "
_DEFAULT = "the default of "
_GAP = "workers may lack "
_SERIALIZER = f"{_GAP}the serialiser "
# It concerns only the jobs of one queue, and the rule about queues compares it.
DECLARATION = "the declaration of the queue "
_KEEP_IT = "Keep it in every deployment until its jobs have drained. If all do have it, acknowledge this."


def between_releases(pair: CallPair) -> Iterator[Problem]:
    if bool(pair.written.serializers) != bool(pair.expected.serializers):
        return  # Nothing is known of how the jobs of a task that is elsewhere are encoded.
    new_variables = _new_variables(pair)
    texts = (set(pair.written.stand_ins) ^ set(pair.expected.stand_ins)) - new_variables
    texts = {text for text in texts if not text.startswith((_DEFAULT, _GAP, DECLARATION))}
    # Once both releases go by a variable, it no longer matters what else is made of it.
    texts = {text for text in texts if new_variables or not text.startswith(_SWITCH)}
    texts -= {ROWS_AS_IDS} if _body_takes_over_the_ids(pair) else set()
    plain = (text for text in texts if not (TypeHook.of(text) or Choice.of(text)))
    if differing := sorted({*plain, *_differing_hooks(pair), *_differing_choices(pair)}):
        names = sorted({text.partition(" #")[0] for text in differing})
        detail = f"`{'` and `'.join(names)}` differs, and it decides how jobs are named, stored or read"
        yield Problem(UNPROVEN, (), detail, differing, help=CHECK_IT)
    if gaps := _new_gaps(pair):
        lacked = sorted({text.removeprefix(_GAP).partition(" #")[0] for text in gaps})
        detail = f"a condition or a setting may now leave some workers without {' and '.join(lacked)}"
        yield Problem(UNPROVEN, (), detail, gaps, help=_KEEP_IT)


def _body_takes_over_the_ids(pair: CallPair) -> bool:
    """Whether the function finds a row by an id where, in the other release, a decorator did."""
    plain, wrapped = sorted([pair.own, pair.read], key=lambda side: ROWS_AS_IDS in side.stand_ins)

    def places(side: Signature) -> set[int]:
        rows = (Outline.of(each.uses).rows for each in side.positional)
        return {place for place, each in enumerate(rows) if any(row.endswith(".id") for row in each)}

    return bool(places(plain) - places(wrapped))


def _new_gaps(pair: CallPair) -> list[str]:
    """The cases in which the newer workers lack what these jobs need, and the older ones had it."""
    added = set(pair.expected.stand_ins) - set(pair.written.stand_ins) if pair.is_reader_newer else set()
    used = tuple(f"{_SERIALIZER}{name} #" for name in pair.written.serializers)
    gaps = (text for text in added if text.startswith(_GAP))
    return sorted(text for text in gaps if text.startswith(used) or not text.startswith(_SERIALIZER))


def _unused_defaults(pair: CallPair) -> set[str]:
    """The local addresses that stand in for a variable which the other release cannot start without."""
    texts = (*pair.written.stand_ins, *pair.expected.stand_ins)
    defaults = [text.partition(" #")[::2] for text in texts if text.startswith(_DEFAULT)]
    return {digest for name, digest in defaults if (name, "none") in defaults}


def _new_variables(pair: CallPair) -> set[str]:
    """Those that may overrule what was a constant. Their default counts, and is compared apart."""
    older, newer = (pair.written, pair.expected) if pair.is_reader_newer else (pair.expected, pair.written)
    had = {text.partition(" #")[0] for text in older.stand_ins}
    return {
        text for text in newer.stand_ins if text.startswith(_VARIABLE) and text.partition(" #")[0] not in had
    }


def _differing_hooks(pair: CallPair) -> Iterator[str]:
    written, expected = _hooks(pair.written), _hooks(pair.expected)
    older, unused = written if pair.is_reader_newer else expected, _unused_defaults(pair)
    for name in written.keys() | expected.keys():
        digests = [{hook.digest for hook in side.get(name, ())} for side in (written, expected)]
        carried = {hook.carried for hook in written.get(name) or expected[name]}
        # A type that the older release could not write is in none of its jobs.
        concerns = carried != {"never sent"} if name in older else "sent" in carried
        if concerns:
            yield from (f"{name} #{digest}" for digest in (digests[0] ^ digests[1]) - unused)


def _differing_choices(pair: CallPair) -> list[str]:
    """Among the values that both have, one has lost a condition and one has gained one."""
    written, expected = (
        {(each.value, each.condition): each for each in filter(None, map(Choice.of, side.stand_ins))}
        for side in (pair.written, pair.expected)
    )
    shared = {value for value, _ in written} & {value for value, _ in expected}
    lost, gained = (
        [str(each) for key, each in side.items() if each.value in shared and key not in other]
        for side, other in ((written, expected), (expected, written))
    )
    return [*lost, *gained] if lost and gained else []


def _hooks(signature: Signature) -> dict[str, list[TypeHook]]:
    found: dict[str, list[TypeHook]] = {}
    for hook in filter(None, map(TypeHook.of, signature.stand_ins)):
        found.setdefault(hook.name, []).append(hook)
    return found
