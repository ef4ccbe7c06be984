"""The app's classes that a job carries in a pickle, and what the workers of each side have of them."""

from collections.abc import Iterable
from dataclasses import replace

from jobcompat.checks.change import Change
from jobcompat.contracts.model import Contract
from jobcompat.formats.call.pickles import Pickled, objects_in
from jobcompat.values import Json


def lost_classes(old: Contract | None, new: Contract | None) -> set[str]:
    """The paths of those that the workers of one contract named `*` load, and those of the next may not."""
    if not old or not new or old.classes is None or new.classes is None:
        return set()
    return {path for path, schema in old.classes.items() if not _loads(new.classes.get(path), schema)}


def _loads(had: Json, sent: Json) -> bool:
    own, other = Pickled.of(had), Pickled.of(sent)
    if own and other:
        return not other.lack(own)
    return bool(had == sent)


def pickled_by(job: Contract | None) -> set[str]:
    """The paths of the classes that its calls pickle."""
    return {each.path for each in objects_in(job.input.schema)} if job and job.input else set()


def carries(job: Contract | None, classes: set[str]) -> bool:
    return not classes.isdisjoint(pickled_by(job))


def with_classes(change: Change, old: Iterable[Contract | None], new: Contract | None) -> Change:
    """`old` are the contracts named `*` of the workers that count, and `new` is that of the new release."""
    if not new or (own := new.classes) is None:
        return change
    older = [index.classes for index in old if index and index.classes is not None]
    sent = {path for writer in change.writers for path in pickled_by(writer.contract)}
    of_old, of_new = {}, {}
    for path in sorted(path for path in sent if any(path in each for each in (own, *older))):
        of_new[path] = own.get(path)
        if older:
            differing = (each.get(path) for each in older if each.get(path) != of_new[path])
            of_old[path] = next(differing, of_new[path])
    return replace(change, old_classes=of_old, new_classes=of_new)
