"""The commits at which a release changes, found with few readings."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from jobcompat.adoption.history.changed_code import ChangedCode
from jobcompat.adoption.history.signs import Signs
from jobcompat.contracts.files import Loaded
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


def reading(branch: Branch, index: int) -> Reading:
    """There is nothing before the first commit."""
    try:
        return branch.release(index) if index < len(branch.commits) else Loaded()
    except (InvalidInput, GitError) as error:
        # A traceback would keep the syntax trees alive.
        return type(error)(str(error))


def steps(branch: Branch, today: Loaded, indexes: range, passed: Callable[[int], None]) -> Iterator[Step]:
    """First the release before those commits, and then each change. `passed` is told how many are done."""
    edits, search = branch.edits(indexes.stop, indexes.start), _Search(branch, today)
    yield from search.start(indexes.stop)
    for done, index in enumerate(reversed(indexes), 1):
        yield from search.add(index, edits.get(index, []))
        passed(done)
    yield from search.settle()


class _Search:
    """Commits wait until one is likely to change a job. If the release then differs, they are halved."""

    def __init__(self, branch: Branch, today: Loaded) -> None:
        self._branch, self._today, self._code = branch, today, ChangedCode(branch.repository)
        self._waiting: list[int] = []
        self._touched: dict[int, set[str]] = {}

    def start(self, index: int) -> Iterator[Step]:
        """The first commit needs one before it that can be read."""
        found = [Step(index, reading(self._branch, index))]
        while not isinstance(found[-1].release, Loaded) and len(found) < _MOST_UNREADABLE:
            found.append(Step(index + len(found), reading(self._branch, index + len(found))))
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
            last = reading(self._branch, waiting[-1])
            cut = len(waiting) - 1 if is_the_last_likeliest else 0
            yield from self._between(self._latest, waiting, last, cut)
            self._know(last)

    def _know(self, release: Reading) -> None:
        known = release if isinstance(release, Loaded) else self._today
        self._signs = Signs(known, self._today, self._branch.place, self._code)
        self._latest, self._waiting, self._touched = release, [], {}

    def _between(self, first: Reading, indexes: list[int], last: Reading, cut: int = 0) -> Iterator[Step]:
        """`first` is from before the commits, and `last` is that of the last."""
        if _are_alike(first, last):
            return
        if len(indexes) == 1:
            yield Step(indexes[0], last)
            return
        cut = cut or self._cut(indexes)
        middle = reading(self._branch, indexes[cut - 1])
        yield from self._between(first, indexes[:cut], middle)
        yield from self._between(middle, indexes[cut:], last)

    def _cut(self, indexes: list[int]) -> int:
        """Beside the middle one of those that touch the jobs, or else in the middle."""
        likely = [place for place, index in enumerate(indexes) if index in self._touched]
        if not likely:
            return len(indexes) // 2
        return min(likely[(len(likely) - 1) // 2] + 1, len(indexes) - 1)


def _are_alike(one: Reading, other: Reading) -> bool:
    if not (isinstance(one, Loaded) and isinstance(other, Loaded)):
        return False
    # As in the check, the digests decide: Python takes a default of 1 for one of True.
    digests = [[contract.digest for contract in each.contracts] for each in (one, other)]
    return digests[0] == digests[1] and one.acknowledgements == other.acknowledgements
