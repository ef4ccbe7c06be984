"""The app's own code that names jobs, encodes them or says where they are stored."""

from collections.abc import Iterator

from jobcompat.checks.calls.pair import CallPair
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.rules.stand_ins import CHECK_IT
from jobcompat.checks.rules.unproven import UNPROVEN
from jobcompat.formats.call.choices import Choice
from jobcompat.formats.call.signature import Signature
from jobcompat.formats.call.type_hooks import TypeHook

_VARIABLE = "the variable for "


def between_releases(pair: CallPair) -> Iterator[Problem]:
    if bool(pair.written.serializers) != bool(pair.expected.serializers):
        return  # Nothing is known of how the jobs of a task that is elsewhere are encoded.
    texts = (set(pair.written.stand_ins) ^ set(pair.expected.stand_ins)) - _new_variables(pair)
    plain = (text for text in texts if not (TypeHook.of(text) or Choice.of(text)))
    if differing := sorted({*plain, *_differing_hooks(pair), *_differing_choices(pair)}):
        names = sorted({text.partition(" #")[0] for text in differing})
        detail = f"`{'` and `'.join(names)}` differs, and it decides how jobs are named, stored or read"
        yield Problem(UNPROVEN, (), detail, differing, help=CHECK_IT)


def _new_variables(pair: CallPair) -> set[str]:
    """Those that may overrule what was a constant. Their default counts, and is compared apart."""
    older, newer = (pair.written, pair.expected) if pair.is_reader_newer else (pair.expected, pair.written)
    had = {text.partition(" #")[0] for text in older.stand_ins}
    return {
        text for text in newer.stand_ins if text.startswith(_VARIABLE) and text.partition(" #")[0] not in had
    }


def _differing_hooks(pair: CallPair) -> Iterator[str]:
    written, expected = _hooks(pair.written), _hooks(pair.expected)
    older = written if pair.is_reader_newer else expected
    for name in written.keys() | expected.keys():
        digests = [{hook.digest for hook in side.get(name, ())} for side in (written, expected)]
        carried = {hook.carried for hook in written.get(name) or expected[name]}
        # A type that the older release could not write is in none of its jobs.
        concerns = carried != {"never sent"} if name in older else "sent" in carried
        if concerns:
            yield from (f"{name} #{digest}" for digest in digests[0] ^ digests[1])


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
