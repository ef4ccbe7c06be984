"""A field that is left out, and that the reader takes for something else than the writer's own workers do."""

from collections.abc import Hashable, Iterator
from itertools import product

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.field_diff import FieldDiff, Reading
from jobcompat.checks.pairs.first_fit import Landing
from jobcompat.checks.pairs.problem import Problem, named, where
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.rules.intent import INTENT_CHANGED
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, digest, show, thaw

# To a worker, these defaults are as good as none.
_NOTHING: tuple[Hashable, ...] = (MISSING, None, (), frozenset())
_HELP = "Have producers always send the field. Change the default once the jobs without it have drained."
TURN = 3


def in_pair(reading: Reading) -> Iterator[Problem]:
    for payloads, differing in reading.differences:
        yield from changed_defaults(reading.writer, payloads, reading.landing, differing)


def changed_defaults(
    writer: Writer, payloads: t.Term, landing: Landing, places: list[FieldDiff]
) -> Iterator[Problem]:
    for place in places:
        if not (place.base.each(t.Default) or place.other.each(t.Default)):
            continue
        omitted = t.all_of(payloads, place.base_reads, place.other_reads, t.omitted(place.path))
        for (meant, here), (taken, there) in product(
            place.base.defaults.items(), place.other.defaults.items()
        ):
            if _alike(meant, taken, place.base, place.other):
                continue
            shown_by, sender = t.all_of(omitted, here, there), writer
            if meant is not MISSING and writer.shape.intent and not writer.may_send(shown_by):
                # An intent that fails without the field says nothing of the jobs that rely on its default.
                sender = Writer(CompiledShape(writer.shape.digest, writer.shape.schema, {}))
            elif landing.covers(place.path):
                continue
            sides = ["no value" if default is MISSING else show(thaw(default)) for default in (meant, taken)]
            both = sorted("" if default is MISSING else digest(thaw(default)) for default in (meant, taken))
            for witness, tags in sender.witnesses(shown_by, place.path, landing.view):
                detail = (
                    f"a job without {named(place.path)}{where(tags)} means {sides[0]}, and these "
                    f"workers take it for {sides[1]}"
                )
                yield Problem(
                    INTENT_CHANGED,
                    place.path,
                    detail,
                    (both, tags),
                    witness,
                    shown_by=shown_by,
                    shape=landing.index,
                    keyword="default",
                    help=_HELP,
                )


def _alike(meant: Hashable, taken: Hashable, base: View, other: View) -> bool:
    """An object's default may spell out fields that only one side has, or that have that default anyway."""
    if meant == taken or (MISSING in (meant, taken) and meant in _NOTHING and taken in _NOTHING):
        return True
    if isinstance(meant, tuple) and isinstance(taken, tuple) and len(meant) == len(taken):
        return all(
            _alike(*pair, base.child(i), other.child(i))
            for i, pair in enumerate(zip(meant, taken, strict=True))
        )
    if not (isinstance(meant, frozenset) and isinstance(taken, frozenset)):
        return False
    for name in dict(meant | taken):
        if (name in base.names) == (name in other.names):
            views = base.child(name), other.child(name)
            values = [
                dict(side).get(name, next(iter(v.defaults)))
                for side, v in zip((meant, taken), views, strict=True)
            ]
            if not _alike(values[0], values[1], *views):
                return False
    return True
