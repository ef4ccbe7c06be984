"""The commits at which a release changes, found with few readings."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import NamedTuple

from jobcompat.adoption.history.changed_code import ChangedCode
from jobcompat.adoption.history.garbage import Sweeper
from jobcompat.adoption.history.signs import Signs
from jobcompat.checks.classes import lost_classes, pickled_by
from jobcompat.checks.functions import index_in, jobs_in, with_functions
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import Contract
from jobcompat.errors import InvalidInput, JobcompatError
from jobcompat.loading.branch import Branch, Edit
from jobcompat.loading.git import GitError

Reading = Loaded | JobcompatError
_LONGEST_GAP = 32
_MOST_UNREADABLE = 20


class Step(NamedTuple):
    """The commit at the index `start` has this release, and so have the later ones until the next step."""

    start: int
    release: Reading
    is_judged: bool = True  # False where it only brings the functions that are no jobs up to date.


def reading(branch: Branch, index: int) -> Reading:
    """There is nothing before the first commit."""
    try:
        return branch.release(index) if index < len(branch.commits) else Loaded()
    except (InvalidInput, GitError) as error:
        # A traceback would keep the syntax trees alive.
        return type(error)(str(error))


def steps(
    branch: Branch, today: Loaded, indexes: range, retention: timedelta | None, passed: Callable[[int], None]
) -> Iterator[Step]:
    """First the release before those commits, and then each change. `passed` is told how many are done."""
    edits, search = branch.edits(indexes.stop, indexes.start), _Search(branch, today)
    yield from search.start(indexes.stop, retention)
    for done, index in enumerate(reversed(indexes), 1):
        yield from search.add(index, edits.get(index, []))
        passed(done)
    yield from search.settle()


class _Search:
    """Commits wait until one is likely to change a job. If the release then differs, they are halved."""

    def __init__(self, branch: Branch, today: Loaded) -> None:
        self._branch, self._today, self._code = branch, today, ChangedCode(branch.repository)
        self._sweeper = Sweeper()
        self._waiting: list[int] = []
        self._touched: dict[int, set[str]] = {}
        # Nearly every commit changes some function. Only those that have been jobs count.
        self._jobs: dict[str, Contract] = {}
        # Likewise the classes that have been in a pickle.
        self._pickled: set[str] = set()

    def _read(self, index: int) -> Reading:
        self._sweeper.sweep()
        release = reading(self._branch, index)
        if isinstance(release, Loaded):
            self._jobs |= {job.id: job for job in jobs_in(release.contracts)}
            self._pickled.update(*map(pickled_by, jobs_in(release.contracts)))
        return release

    def start(self, index: int, retention: timedelta | None) -> Iterator[Step]:
        """The first commit needs one before it that can be read."""
        if index_in(self._today.contracts) and index < len(self._branch.commits):
            since = None if retention is None else self._branch.commits[index].at - retention
            self._read(self._branch.oldest_current_after(since))
        found = [Step(index, self._read(index))]
        while not isinstance(found[-1].release, Loaded) and len(found) < _MOST_UNREADABLE:
            found.append(Step(index + len(found), self._read(index + len(found))))
        self._know(found[0].release)
        return reversed(found)

    def add(self, index: int, edits: list[Edit]) -> Iterator[Step]:
        if not self._signs.may_matter(edits):
            return
        touch = self._signs.of(edits)
        # It may undo what one of those did, which would then leave no trace.
        if any(touch.names & names for names in self._touched.values()):
            yield from self.settle()
        self._waiting.append(index)
        if touch.names or touch.is_close:
            self._touched[index] = touch.names
        if touch.is_close or len(self._waiting) >= _LONGEST_GAP or not isinstance(self._latest, Loaded):
            yield from self.settle(is_the_last_likeliest=touch.is_close)

    def settle(self, is_the_last_likeliest: bool = False) -> Iterator[Step]:
        if waiting := self._waiting:
            last = self._read(waiting[-1])
            cut = len(waiting) - 1 if is_the_last_likeliest else 0
            yield from self._between(self._latest, waiting, last, cut)
            self._know(last)

    def _know(self, release: Reading) -> None:
        known = release if isinstance(release, Loaded) else self._today
        self._signs = Signs(known, self._today, self._jobs.values(), self._branch.place, self._code)
        self._latest, self._waiting, self._touched = release, [], {}

    def _between(self, first: Reading, indexes: list[int], last: Reading, cut: int = 0) -> Iterator[Step]:
        """`first` is from before the commits, and `last` is that of the last."""
        if self._are_alike(first, last):
            return
        if len(indexes) == 1:
            if isinstance(first, Loaded) and index_in(first.contracts):
                yield Step(indexes[0] + 1, first, is_judged=False)
            yield Step(indexes[0], last)
            return
        cut = cut or self._cut(indexes)
        middle = self._read(indexes[cut - 1])
        yield from self._between(first, indexes[:cut], middle)
        yield from self._between(middle, indexes[cut:], last)

    def _cut(self, indexes: list[int]) -> int:
        """Beside the middle one of those that touch the jobs, or else in the middle."""
        likely = [place for place, index in enumerate(indexes) if index in self._touched]
        if not likely:
            return len(indexes) // 2
        return min(likely[(len(likely) - 1) // 2] + 1, len(indexes) - 1)

    def _are_alike(self, one: Reading, other: Reading) -> bool:
        if not (isinstance(one, Loaded) and isinstance(other, Loaded)):
            return False
        # As in the check, the digests decide: Python takes a default of 1 for one of True.
        watched = (with_functions(each.contracts, self._jobs.values()) for each in (one, other))
        before, after = ([job.digest for job in jobs] for jobs in watched)
        lost = lost_classes(index_in(one.contracts), index_in(other.contracts)) & self._pickled
        return before == after and not lost and one.acknowledgements == other.acknowledgements
