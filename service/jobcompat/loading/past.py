"""Looking back along a branch, for the versions of a job that came before the previous release."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from itertools import pairwise

from jobcompat.checks.classes import carries, lost_classes
from jobcompat.checks.functions import (
    any_function,
    as_function,
    changed_functions,
    index_in,
    jobs_in,
    with_functions,
)
from jobcompat.checks.history.commits import LATELY, Earlier, Past, lacks_a_caller, sends_more, takes_away
from jobcompat.checks.history.settings import duration
from jobcompat.checks.rules.queues import given_up, queues_read
from jobcompat.checks.validation import validate
from jobcompat.contracts.files import Loaded
from jobcompat.contracts.model import ANY_FUNCTION, Contract
from jobcompat.errors import InvalidInput, JobcompatError
from jobcompat.extract.model import Unparsable
from jobcompat.loading.branch import Branch
from jobcompat.loading.footprints import Footprints
from jobcompat.loading.git import DEEPEN, TooShallow

# For a last caller beyond `retention`: how many commits are searched at once, and how many releases read.
_STRIDE = 250
_MOST_READINGS = 32


# A commit's contracts by id, or why it cannot be read.
Release = dict[str, Contract] | JobcompatError


def look_back(
    branch: Branch,
    old: Loaded,
    new: Sequence[Contract],
    retention: str,
    now: datetime,
    start: int = 0,
    known: dict[int, Release] | None = None,
) -> Past:
    """`old` is the release at the index `start`. Those `known` are not read again, and others join them."""
    before = [*jobs_in(old.contracts), *changed_functions(old.contracts, new)]
    later = {contract.id: contract for contract in with_functions(new, before)}
    changed = [job for job in before if job != later.get(job.id)]
    losing = [job for job in changed if takes_away(job, later.get(job.id))]
    queues = queues_read(new)
    if any(given_up(job, queues) for job in changed):
        # Any job may have been in that queue.
        losing += (job for job in before if job == later.get(job.id))
    gaining = [job for job in changed if job.id in later and sends_more(job, later[job.id])]
    lost = lost_classes(index_in(old.contracts), index_in(new))
    if not losing and not gaining and not lost:
        return Past(now, retention)
    search, lifetime = _Search(branch, old, start, {} if known is None else known), duration(retention)
    lately = max(start, branch.oldest_current_after(now - LATELY))
    jobs = search.versions(gaining, lately)
    carrying: dict[str, list[Earlier]] = {}
    if losing or lost:
        since = None if lifetime is None else now - lifetime
        end = branch.oldest_current_after(since)
        if since is None or branch.commits[end].at > since:
            search.need_all(f"the commits within the `retention` of {retention}")
        end = max(end, lately)
        jobs |= search.versions(losing, end)
        for job in (job for job in losing if job != later.get(job.id)):
            jobs[job.id] += search.last_caller(job, jobs[job.id], end)
        carrying = search.carrying(lost, end) if lost else {}
    settled = {job.id for job in losing}
    jobs |= {id: versions for id, versions in carrying.items() if id not in settled}
    return Past(now, retention, jobs, frozenset([*settled, *carrying]), search.unreadable)


class _Search:
    def __init__(self, branch: Branch, tip: Loaded, start: int, known: dict[int, Release]) -> None:
        self._branch, self._tip, self._start, self._releases = branch, tip, start, known
        known.setdefault(start, {job.id: job for job in tip.contracts})
        self.unreadable: dict[str, str] = {}

    def versions(self, jobs: Collection[Contract], end: int) -> dict[str, list[Earlier]]:
        """Those of the commits up to that index.

        A release is read on both sides of each commit that touches the jobs, and at the end. Where two
        neighbours differ all the same, the commits between them are halved until the change is found.
        """
        start, known = self._start, self._releases
        if not jobs or end == start:
            return {job.id: [] for job in jobs}
        if all(index in known for index in range(start, end + 1)):
            changes = [index + 1 for index in range(start, end) if known[index + 1] is not known[index]]
            return {job.id: self._changes(job, changes) for job in jobs}
        prints = Footprints(self._tip, self._branch.place, jobs)
        files, patches = self._branch.files_changed(end, start), self._branch.definitions_changed(end, start)
        # The newest commit of each run that has one and the same release.
        runs = [start, *(index + 1 for index in sorted(files) if prints.may_matter(files[index]))]
        marks = {0, len(runs) - 1}
        for number, index in enumerate(runs[1:], 1):
            if prints.are_in_files(files[index - 1]) or prints.are_in_patch(patches.get(index - 1, "")):
                marks |= {number - 1, number}

        def state(number: int) -> object:
            release = self._release(runs[number])
            return release and [_version(job, release) for job in jobs]

        while halves := _halves(sorted(marks), state):
            marks |= halves
        return {job.id: self._changes(job, [runs[number] for number in sorted(marks)]) for job in jobs}

    def carrying(self, classes: set[str], end: int) -> dict[str, list[Earlier]]:
        """The versions of each job that has pickled one of these, though it may be a mere function by now."""
        own, index = jobs_in(self._tip.contracts), index_in(self._tip.contracts)
        self.versions(own or any_function(index), end)
        read = [self._release(each) for each in sorted(self._releases) if self._start <= each <= end]
        sent = [job for release in filter(None, read) for job in release.values() if carries(job, classes)]
        ids = {job.id for job in sent}
        return self.versions([job for job in with_functions(self._tip.contracts, sent) if job.id in ids], end)

    def last_caller(self, job: Contract, known: list[Earlier], start: int) -> list[Earlier]:
        """From that index on, the versions up to one that shows who calls the job, if it has had any."""
        found, readings = list(known), 0
        prints, last = Footprints(self._tip, self._branch.place, [job]), len(self._branch.commits) - 1

        def is_open() -> bool:
            is_older = not found or found[-1].contract is not None
            return is_older and lacks_a_caller(job, [each.contract for each in found if each.contract])

        for first in range(start, last, _STRIDE):
            if not is_open():
                break
            end = min(first + _STRIDE, last)
            files, patches = (
                self._branch.files_changed(end, first),
                self._branch.definitions_changed(end, first),
            )
            for index in sorted(files):
                if is_open() and (
                    prints.are_in_files(files[index]) or prints.are_named_in(patches.get(index, ""))
                ):
                    if (readings := readings + 1) > _MOST_READINGS:
                        return found[len(known) :]
                    found += self._changes(job, [index + 1], since=found[-1].contract if found else job)
        if is_open():
            self.need_all(f"the last caller of `{job.id}`")
        return found[len(known) :]

    def need_all(self, what: str) -> None:
        """Call this where the branch has come to its end."""
        if self._branch.repository.is_shallow:
            raise TooShallow(
                f"this change takes something from workers, and git does not have {what}. {DEEPEN}"
            )

    def _changes(self, job: Contract, indexes: list[int], since: Contract | None = None) -> list[Earlier]:
        latest: Contract | None = since or job
        found, commits = [], self._branch.commits
        for index in indexes:
            release = self._release(index)
            if release is not None and (version := _version(job, release)) != latest:
                latest, successor = version, commits[index - 1]
                if self._is_valid(latest):
                    found.append(Earlier(latest, commits[index].short, successor.short, successor.at))
        return found

    @staticmethod
    def _is_valid(contract: Contract | None) -> bool:
        """No release can have had a schema that does not load."""
        try:
            if contract:
                validate(contract, is_new=False)
        except InvalidInput:
            return False
        return True

    def _release(self, index: int) -> dict[str, Contract] | None:
        if index not in self._releases:
            try:
                self._releases[index] = {job.id: job for job in self._branch.release(index).contracts}
            except InvalidInput as error:
                self._releases[index] = error.with_traceback(None)
        release = self._releases[index]
        if isinstance(release, dict):
            return release
        if not isinstance(release, Unparsable):
            self.unreadable[self._branch.commits[index].short] = str(release)
        return None


def _version(job: Contract, release: dict[str, Contract]) -> Contract | None:
    return release.get(job.id) or as_function(release.get(ANY_FUNCTION), job)


def _halves(marks: list[int], state: Callable[[int], object]) -> set[int]:
    return {
        (first + last) // 2
        for first, last in pairwise(marks)
        if last > first + 1 and state(first) != state(last)
    }
