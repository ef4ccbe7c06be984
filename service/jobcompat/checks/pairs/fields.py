"""What changes a payload's meaning where no intent is declared: units, defaults and ignored fields."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from jobcompat.checks.pairs.landing import Landing
from jobcompat.checks.pairs.places import Place, places
from jobcompat.checks.pairs.problem import Problem, named
from jobcompat.checks.pairs.writer import Writer
from jobcompat.checks.shapes import Ready
from jobcompat.formats.solver import terms as t
from jobcompat.formats.solver.view import View
from jobcompat.values import MISSING, Path, freeze, show, thaw

# To a worker, these defaults are as good as none.
_NOTHING: tuple[Hashable, ...] = (None, (), frozenset())


def misreadings(writer: Writer, landing: Landing) -> Iterator[Problem]:
    """What the format itself knows to be decoded as something else."""
    if landing.shape.schema.verbatim:
        return
    sent = View.of(writer.shape.takes(writer.shape))
    for view in [
        landing.view,
        *(place.other for place in places(writer, landing.payloads, sent, landing.view)),
    ]:
        for guard, note in view.each(t.Misread):
            suffering = t.omitted(view.path) if note.when is None else t.at(view.path, note.when)
            shown_by = t.all_of(landing.payloads, guard, suffering)
            if (note.kind == "moved" and landing.covers(view.path)) or (
                witness := writer.witness(shown_by)
            ) is MISSING:
                continue
            code = "LOSSY_PROMOTION" if note.kind == "lossy" else "INTENT_CHANGED"
            detail = f"{named(view.path)} is written as {note.written} and read as {note.read}"
            yield Problem(
                code, view.path, detail, (note.written, note.read), witness, shown_by, landing.index
            )


class FieldRules:
    """Compares a reader with the writer's `own` workers, on the payloads that land in both."""

    def __init__(self, writer: Writer, own: Landing, landing: Landing) -> None:
        self.writer, self.own, self.landing = writer, own, landing
        self.payloads = t.all_of(own.payloads, landing.payloads)
        self.places = [
            p for p in places(writer, self.payloads, own.view, landing.view) if not landing.covers(p.path)
        ]

    def defaults(self) -> Iterator[Problem]:
        for place in self.places:
            for (meant, here), (taken, there) in product(
                place.base.defaults.items(), place.other.defaults.items()
            ):
                if meant == taken or (MISSING in (meant, taken) and (meant in _NOTHING or taken in _NOTHING)):
                    continue
                shown_by = t.all_of(
                    self.payloads, here, there, place.base_reads, place.other_reads, t.omitted(place.path)
                )
                if (witness := self.writer.witness(shown_by)) is not MISSING:
                    sides = [
                        "no value" if default is MISSING else show(thaw(default), 10**6)
                        for default in (meant, taken)
                    ]
                    detail = (
                        f"a job without {named(place.path)} means {sides[0][:80]}, and these workers "
                        f"take it for {sides[1][:80]}"
                    )
                    help = (
                        "Have producers always send the field. Change the default once the jobs "
                        "without it have drained."
                    )
                    yield Problem(
                        "INTENT_CHANGED",
                        place.path,
                        detail,
                        sides,
                        witness,
                        shown_by,
                        self.landing.index,
                        "default",
                        help=help,
                    )

    def ignored(self, code: str) -> Iterator[Problem]:
        reported: list[Place] = []
        for place in sorted(self.places, key=lambda place: len(place.path)):
            if place.other_reads == t.TRUE or self.landing.covers_within(place.path):
                continue
            if any(map(place.repeats, reported)):
                continue
            lost = t.all_of(
                t.at(place.path), place.base_reads, t.negate(place.other_reads), self._reaches(place)
            )
            shown_by = t.all_of(self.payloads, lost)
            if self.writer.may_send(shown_by) and not _says_nothing(
                self.writer, self.landing.payloads, place.base
            ):
                # The default would show nothing: the job runs the same without it.
                telling = t.at(
                    place.path, t.negate(t.Values(tuple(d for d in place.base.defaults if d is not MISSING)))
                )
                witness = self.writer.witness(shown_by, *[telling] * self.writer.may_send(shown_by, telling))
                if witness is not MISSING:
                    reported.append(place)
                    yield Problem(
                        code,
                        place.path,
                        f"they do not read {named(place.path)}",
                        (),
                        witness,
                        shown_by,
                        self.landing.index,
                    )

    def _reaches(self, place: Place) -> t.Term:
        """Where the reader ignores a whole object, that is the finding, and not each field in it."""
        parents = []
        while place.parent and not self.landing.covers_within(place.parent.path):
            place = place.parent
            parents += [place.base_reads, place.other_reads]
        return t.all_of(*parents)


def _says_nothing(writer: Writer, payloads: t.Term, view: View) -> bool:
    """Whether a field has one possible value. Leaving it out is another, unless the default is that value."""
    values = writer.values(payloads, view.path, most=1)
    if values is None:
        return False
    return (
        not values
        or list(view.defaults) == [freeze(values[0])]
        or not writer.may_send(payloads, t.omitted(view.path))
    )


def no_longer_sent(
    writer: Writer, landing: Landing, earlier: Sequence[Ready], new_field: Path
) -> Path | None:
    """A field that the reader reads, and that producers gave up as they began to send `new_field`.

    `earlier` are the inputs from the reader's own release up to the writer's, the oldest first.
    """
    before = [Writer(shape) for shape in earlier if shape.schema.format == writer.shape.schema.format]
    sent = View.of(writer.shape.takes(writer.shape))
    for place in places(writer, landing.payloads, landing.view, sent):
        if place.base_reads == t.FALSE or landing.covers(place.path) or isinstance(place.path[-1], int):
            continue
        if writer.may_send(landing.payloads, place.base_reads, t.at(place.path)):
            continue
        if not writer.may_send(landing.payloads, place.base_reads, t.omitted(place.path)):
            continue
        path = _as_read(landing.view, place.path)
        for old in reversed(before):
            origin = landing.shape.schema.origin(path, old.shape.schema)
            reading = View.of(landing.shape.takes(old.shape), origin or ())
            fits = t.all_of(
                landing.shape.takes(old.shape), place.base_reads if old.shape.schema.verbatim else t.TRUE
            )
            if origin and old.may_send(fits, t.at(origin)) and not _says_nothing(old, fits, reading):
                return path
            if not old.may_send(t.at(new_field)):
                break
    return None


def _as_read(view: View, path: Path) -> Path:
    """A place in the writer's payload, in the reader's names."""
    steps = []
    for step in path:
        view = view.child(step)
        steps.append(next((note.name for _, note in view.each(t.ReadAs)), step))
    return tuple(steps)
