"""A field that is left out, and that the reader takes for something else than the writer's own workers do."""

from collections.abc import Hashable, Iterator
from itertools import product

from jobcompat.checks.compiled_shape import CompiledShape
from jobcompat.checks.pairs.differences import Concern
from jobcompat.checks.pairs.field_diff import FieldDiff, Reading
from jobcompat.checks.pairs.first_fit import Landing
from jobcompat.checks.pairs.problem import Problem, named, where
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.rules.intent import INTENT_CHANGED
from jobcompat.formats.call import CallSchema
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, digest, freeze, show, thaw

# To a worker, these defaults are as good as none.
_NOTHING: tuple[Hashable, ...] = (MISSING, None, (), frozenset())
_HELP = "Have producers always send the field. Change the default once the jobs without it have drained."
TURN = 3


def in_pair(reading: Reading) -> Iterator[Problem]:
    for payloads, differing in reading.differences(Concern.DEFAULT):
        yield from changed_defaults(reading.writer, payloads, reading.landing, differing)


def changed_defaults(
    writer: Writer, payloads: t.Term, landing: Landing, places: list[FieldDiff]
) -> Iterator[Problem]:
    for place in places:
        if not (place.base.each(t.Default) or place.other.each(t.Default)):
            continue
        omitted = t.all_of(payloads, place.base_reads, place.other_reads, t.omitted(place.path))
        defaults = product(place.base.defaults.items(), place.other.defaults.items())
        for (meant, here), (taken, there) in defaults:
            if _alike(meant, taken, place.base, place.other) or _are_blank(meant, taken, writer):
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
                job = f"a job without {named(place.path)}{where(tags)}"
                detail = f"{job} means {sides[0]}, and these workers take it for {sides[1]}"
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


def _are_blank(meant: Hashable, taken: Hashable, writer: Writer) -> bool:
    """JavaScript's `?? ""` and `?? false` only spell out that a value is missing."""
    schema = writer.shape.schema
    is_javascript = isinstance(schema, CallSchema) and schema.signature.binding == "javascript"
    return is_javascript and {meant, taken} in ({MISSING, freeze("")}, {MISSING, freeze(False)})


def _alike(meant: Hashable, taken: Hashable, base: View, other: View) -> bool:
    """An object's default may spell out fields that only one side has, or that have that default anyway."""
    if meant == taken or (MISSING in (meant, taken) and meant in _NOTHING and taken in _NOTHING):
        return True
    if isinstance(meant, tuple) and isinstance(taken, tuple) and len(meant) == len(taken):
        return all(_alike(meant[i], taken[i], base.child(i), other.child(i)) for i in range(len(meant)))
    if not (isinstance(meant, frozenset) and isinstance(taken, frozenset)):
        return False
    for name in dict(meant | taken):
        if (name in base.names) == (name in other.names):
            ours, theirs = base.child(name), other.child(name)
            written = dict(meant).get(name, next(iter(ours.defaults)))
            read = dict(taken).get(name, next(iter(theirs.defaults)))
            if not _alike(written, read, ours, theirs):
                return False
    return True
