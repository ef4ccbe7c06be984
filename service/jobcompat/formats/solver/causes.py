"""Each independent reason why a reader refuses some of a writer's payloads.

One payload shows one fault. That fault is then waived and the search goes on, until the reader with
its waivers takes everything: so the list is complete, and accepting one cause hides no other.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.descriptions import Wording, word
from jobcompat.formats.solver.faults import faults
from jobcompat.formats.solver.fingerprints import fingerprint
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Json, Path

MOST_CAUSES = 100


@dataclass(frozen=True)
class Cause:
    """`witness` shows the cause, as does every payload in `shown_by` that the writer sends."""

    path: Path
    wording: Wording
    witness: Json
    shown_by: t.Term


def causes(find: Callable[[t.Term], Json], declared: t.Term, reader: t.Term) -> Iterator[Cause]:
    """`find` searches among the payloads of the writer, whose schema is `declared`."""
    writer = View.of(declared)
    lenient = reader
    seen: set[Hashable] = set()
    for _ in range(MOST_CAUSES):
        refused = t.all_of(t.negate(reader), t.negate(lenient))
        if (witness := find(refused)) is MISSING:
            return
        fault = faults(lenient, witness, writer)[0]
        if (cut := fault.without_recursion()) is not None:
            if (*fault.origins[:1], fault.atom) in seen:
                lenient = cut
                continue
            # A fault in a recursive type is best shown where it first occurs.
            if (nearer := find(t.all_of(refused, t.negate(cut)))) is not MISSING:
                witness = nearer
                fault = min(faults(lenient, nearer, writer), key=lambda fault: len(fault.path))
        seen.add((*fault.origins[:1], fault.atom))
        lenient = fault.waived()
        wording = word(fault.atom, fault.path, declared)
        yield Cause(fault.path, wording, witness, t.all_of(refused, _failing(fault.path, fault.atom)))
    if (witness := find(refused := t.all_of(t.negate(reader), t.negate(lenient)))) is not MISSING:
        needs = "must meet more constraints than can be listed"
        yield Cause((), Wording("", needs, "break them", fingerprint(declared, reader)), witness, refused)


def _failing(path: Path, atom: t.Term) -> t.Term:
    if type(atom) is t.Required:
        return t.omitted(path)
    return t.at(path[:-1] if type(atom) is t.Refusal and atom.field else path, t.negate(atom))
