"""Finding the releases of a plan as source. Each is read from a copy, and checked against the one before."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path as File
from tempfile import TemporaryDirectory
from typing import Final

from msgspec import UNSET

from jobcompat.checks import offline
from jobcompat.checks.catalogue import catalogue
from jobcompat.checks.functions import jobs_in, with_functions
from jobcompat.checks.history.commits import Earlier, Past
from jobcompat.checks.report import Finding, Report, Role
from jobcompat.contracts.model import Acknowledgement, Contract, Rollout
from jobcompat.errors import InvalidInput
from jobcompat.frameworks.pins import framework_of, pinning
from jobcompat.loading.release import Extracted, read
from jobcompat.loading.scratch import Scratch
from jobcompat.patching.codebase import Codebase
from jobcompat.patching.draft import Draft
from jobcompat.patching.pins import pin
from jobcompat.patching.refusal import CannotPatch, check_has_patches, for_job
from jobcompat.patching.renames import renamed_tasks
from jobcompat.patching.stages import Stages

_REMOVALS: Final = ("JOB_REMOVED", "READER_DROPPED")

# With the id of its job.
Found = tuple[str, Finding]


@dataclass(frozen=True)
class Start:
    """Today's release. `check` judges a next one, with all that still counts. `source` is its code, if known.

    `earlier` gives the versions of a job from before it, the newest first.
    """

    contracts: Sequence[Contract]
    check: Callable[[Sequence[Contract]], Report]
    source: Extracted | None = None
    earlier: Callable[[str], list[Contract]] = lambda _: []
    rollout: Rollout = "mixed"
    acknowledge: Sequence[Acknowledgement] = ()


@dataclass(eq=False)
class Stage:
    """A release. `files` are those that differ from the work tree, by their paths within its folder."""

    files: dict[str, bytes]
    loaded: Extracted
    acknowledge: list[Found] = field(default_factory=list)
    waits: list[tuple[str, Role]] = field(default_factory=list)

    @property
    def contracts(self) -> dict[str, Contract]:
        """Those of its jobs."""
        return _by_id(jobs_in(self.loaded.contracts))


class Rehearsal:
    """`pins` has what is typed to keep each old id."""

    def __init__(self, start: Start, wanted: Extracted) -> None:
        self._start, self._wanted = start, wanted
        self._code = _codebase(wanted)
        self._earlier = _codebase(start.source) if start.source else None
        self._old = _by_id(with_functions(start.contracts, jobs_in(wanted.contracts)))
        self._as_wanted = Stage({}, wanted)
        self._reports: dict[Stage, Report] = {}
        self.pins: dict[str, str] = {}

    def releases(self) -> list[Stage]:
        """Raises CannotPatch."""
        self._check_the_frameworks()
        last = self._pinned()
        blocked = _errors(self._against_today(last))
        if not blocked:
            return [last]
        for id, finding in blocked:
            if not catalogue()[finding.code].plan_avoids:
                raise CannotPatch(
                    f"no order of releases avoids its {finding.code}, so that needs acknowledging", id
                )
        code = self._code.edited(last.files, last.loaded.extraction.definitions)
        stranded = {id for id, finding in blocked if "payloads" in _roles(finding)}
        stages = Stages(self._old, last.contracts, self._earlier, code, stranded)
        renamed = (finding.previous_id for _, finding in blocked if finding.previous_id is not UNSET)
        for id in dict.fromkeys([*(id for id, _ in blocked), *renamed]):
            with for_job(id):
                stages.add(id)
        both = self._stage(last, stages.taking_both())
        held = {id for id, _ in _errors(self._against_today(both))}
        first = self._stage(last, stages.taking_both(held)) if held else both
        _refuse(_errors(self._against_today(first)))
        way = [first]
        ahead = [lambda: both, lambda: self._stage(last, stages.passing_by_name())]
        while way[-1] is not last:
            way.append(self._next(way, last, ahead))
        self._find_waits(way)
        return way

    def _check_the_frameworks(self) -> None:
        """No edit is tried where a job that needs one is of a framework that gets none."""
        contracts = self._old | self._as_wanted.contracts
        for id, _ in _errors(self._against_today(self._as_wanted)):
            if id in contracts and (framework := framework_of(contracts[id])):
                with for_job(id):
                    check_has_patches(framework)

    def _next(self, way: list[Stage], last: Stage, ahead: list[Callable[[], Stage]]) -> Stage:
        """The wanted release as soon as it passes, and until then the next of those `ahead`."""
        while True:
            errors = _errors(self._between(way, last))
            # Where no caller was ever in sight, only a person knows that the jobs have drained.
            left = [each for each in errors if not _is_unseen(each, way[-1])]
            if not left:
                last.acknowledge = errors
                return last
            if not ahead:
                _refuse(left)
            stage = ahead.pop(0)()
            if stage is not last and stage.files != way[-1].files:
                _refuse(_errors(self._between(way, stage)))
                return stage

    def _pinned(self) -> Stage:
        """The wanted release, in which each renamed task has its old id."""
        wanted = self._as_wanted
        findings = _errors(self._against_today(wanted))
        renames = {id: f.previous_id for id, f in findings if f.previous_id is not UNSET}
        if self._earlier:
            lost = {*renames.values(), *(id for id, _ in findings)}
            found = renamed_tasks(self._earlier, self._code, renames)
            lost |= {old for id, old in found.items() if id in lost and not self._can_pin(id)}
            # A module that has moved keeps all its ids, also those that could go.
            tasks = self._earlier.tasks
            files = {tasks[old].location.file for old in found.values() if old in lost}
            renames = {id: old for id, old in found.items() if tasks[old].location.file in files}
        renames = {id: old_id for id, old_id in renames.items() if not self._is_another_task(id, old_id)}
        draft = Draft()
        for id, old_id in renames.items():
            framework = framework_of(wanted.contracts[id])
            with for_job(id):
                if id not in self._code.tasks or not framework:
                    raise CannotPatch("its contract is not read from a task")
                check_has_patches(framework)
                pin(draft, self._code, framework, id, old_id)
            self.pins[old_id] = pinning(framework, old_id)
        pinned = self._stage(wanted, draft.files())
        for id, old_id in renames.items():
            contracts = pinned.contracts
            if old_id not in contracts or id in contracts:
                raise CannotPatch(f"{self.pins[old_id]} does not give the task and all its calls that id", id)
            if contracts[old_id].queue != wanted.contracts[id].queue:
                raise CannotPatch("with its old id, it would go to another queue than you want", id)
        return pinned

    def _is_another_task(self, id: str, old_id: str) -> bool:
        """Where no option keeps an id, a function with a new name can stand beside the old one."""
        return not self._can_pin(id) and id.rpartition(".")[2] != old_id.rpartition(".")[2]

    def _can_pin(self, id: str) -> bool:
        framework = framework_of(self._as_wanted.contracts[id])
        return framework is None or framework.can_pin

    def _stage(self, base: Stage, files: Mapping[str, bytes]) -> Stage:
        edited = {name: data for name, data in files.items() if data != self._content(base, name)}
        if not edited:
            return base
        with TemporaryDirectory(prefix="jobcompat-") as root:
            tree = Scratch(File(root).resolve(), self._code.folder, base.files | edited)
            try:
                loaded = read(tree.folder, tree, self._wanted)
            except InvalidInput as error:
                raise CannotPatch(f"the edited source cannot be read: {error}") from None
        if not isinstance(loaded, Extracted):
            raise CannotPatch("the edited source has no tasks")
        return Stage(base.files | edited, loaded)

    def _content(self, stage: Stage, name: str) -> bytes | None:
        file = self._code.folder / name
        return stage.files.get(name, file.read_bytes() if file.is_file() else None)

    def _against_today(self, stage: Stage) -> Report:
        if stage not in self._reports:
            self._reports[stage] = self._start.check(stage.loaded.contracts)
        return self._reports[stage]

    def _between(self, way: list[Stage], stage: Stage) -> Report:
        """Against the last of `way`, once the jobs of all before that have drained."""
        now, before = datetime.now(UTC), [*(each.contracts for each in way[-2::-1]), self._old]
        jobs = {
            id: [
                Earlier(contract, "", "", now - timedelta(days=2))
                for contract in (*(each.get(id) for each in before), *self._start.earlier(id))
            ]
            for id in way[-1].contracts
        }
        start, past = self._start, Past(now, "1d", jobs, frozenset(jobs))
        old, new = way[-1].loaded.contracts, stage.loaded.contracts
        return offline.compare(old, new, start.rollout, start.acknowledge, past)

    def _find_waits(self, way: list[Stage]) -> None:
        """A release waits for those before its predecessor that it does not suit, unless another has."""
        waited: dict[tuple[str, Role], int] = {}
        for index, stage in enumerate(way[1:], 1):
            for count in range(index):
                report = self._between(way[:count], stage) if count else self._against_today(stage)
                for id, finding in _errors(report):
                    for wait in _waits_for(id, finding):
                        if count >= waited.get(wait, 0):
                            waited[wait] = index
                            stage.waits.append(wait)


def _codebase(release: Extracted) -> Codebase:
    return Codebase(release.folder, release.tree, release.extraction.definitions)


def _by_id(contracts: Sequence[Contract]) -> dict[str, Contract]:
    return {contract.id: contract for contract in contracts}


def _errors(report: Report) -> list[Found]:
    return [(job.id, finding) for job in report.jobs for finding in job.findings if finding.blocks]


def _is_unseen(found: Found, before: Stage) -> bool:
    id, finding = found
    if not (job := before.contracts.get(id)):
        return False
    # An alias has no caller either.
    if finding.code == "READER_DROPPED":
        return not job.enqueues
    return finding.code == "JOB_REMOVED" and job.callers in ("none", "itself", "unresolved")


def _roles(finding: Finding) -> list[Role]:
    """What of the earlier release stands in the way."""
    if finding.code == "NO_WORKER_READY":
        return ["workers"]
    if finding.code in _REMOVALS:
        return ["payloads"]
    phases: dict[Role, str] = {"workers": "rollback", "payloads": "delayed"}
    return [role for role, phase in phases.items() if phase in finding.phases] or [*phases]


def _waits_for(id: str, finding: Finding) -> list[tuple[str, Role]]:
    if finding.previous_id is not UNSET:
        return [(id, "workers"), (finding.previous_id, "payloads")]
    return [(id, role) for role in _roles(finding)]


def _refuse(errors: list[Found]) -> None:
    for id, finding in errors:
        said = f"{finding.message} {finding.help}".rstrip(". ")
        raise CannotPatch(f"the edits that were tried leave the finding {finding.code}. {said}", id)
