"""The source of the releases that may lie on the way to the wanted one. The checks pick among them."""

from collections.abc import Collection, Mapping

from jobcompat.contracts.model import Contract
from jobcompat.formats.call.signature import parse
from jobcompat.frameworks.pins import framework_of
from jobcompat.patching.arguments import name_what_moves, pass_as_before
from jobcompat.patching.bridge import Bridge
from jobcompat.patching.codebase import Codebase
from jobcompat.patching.deleted_tasks import restore_task
from jobcompat.patching.draft import Draft
from jobcompat.patching.held_calls import Holder
from jobcompat.patching.pins import swap_with_alias
from jobcompat.patching.refusal import CannotPatch, check_has_patches, for_job
from jobcompat.patching.restoration import Restorer
from jobcompat.patching.signature_change import SignatureChange


class Stages:
    """Each stage is the files that differ from `code`. `earlier` is the old source, where there is any.

    `stranded` are the jobs whose queued calls the wanted release cannot run.
    """

    def __init__(
        self,
        old: Mapping[str, Contract],
        new: Mapping[str, Contract],
        earlier: Codebase | None,
        code: Codebase,
        stranded: Collection[str],
    ) -> None:
        self._old, self._new, self._earlier, self._code = old, new, earlier, code
        self._stranded = stranded
        self._changes: dict[str, SignatureChange] = {}
        self._deleted: list[str] = []
        self._added: list[str] = []
        self._aliased: dict[str, str] = {}  # By a new id, the old one that its task has as an alias.

    def add(self, id: str) -> None:
        """Take in a job that cannot be shipped as it is."""
        old, new = self._old.get(id), self._new.get(id)
        if not all(side.is_from_source and side.reads for side in (old, new) if side):
            raise CannotPatch("its contract is not read from a task")
        for framework in filter(None, (framework_of(side) for side in (old, new) if side)):
            check_has_patches(framework)
        if not new or id not in self._code.tasks:
            if not self._earlier or id not in self._earlier.tasks:
                raise CannotPatch("only the old source has the deleted task: plan with `--against`")
            if not self._earlier.tasks[id].is_alias:
                self._deleted.append(id)
            elif any(each in self._code.tasks for each in _other_ids(self._earlier, id)):
                raise CannotPatch("it was an alias of a task that stays: keep it until its jobs have drained")
        elif new.lacks_workers:
            raise CannotPatch("it is still enqueued or defined, and the new workers do not have its task")
        elif not old or old.lacks_workers:
            known = (each for each in _other_ids(self._code, id) if self._code.tasks[each].is_alias)
            if alias := next(
                (each for each in known if each in self._old and self._old[each].enqueues), None
            ):
                self._aliased[id] = alias
            else:
                self._added.append(id)
        elif self._changes.keys().isdisjoint(_other_ids(self._code, id)):
            before, after = parse(old.reads[0].schema), parse(new.reads[0].schema)
            self._changes[id] = SignatureChange(id, before, after, self._earlier, self._code)

    def taking_both(self, held: Collection[str] = ()) -> dict[str, bytes]:
        """Workers run the old jobs and the new. Of the `held` jobs, callers still send the old."""
        draft = Draft()
        restorer = Restorer(draft, self._earlier, self._code) if self._earlier else None
        for id in self._deleted:
            assert restorer
            with for_job(id):
                restore_task(restorer, id)
        for id, change in self._changes.items():
            with for_job(id):
                bridge = Bridge(change)
                if self._is_bridged(change):
                    bridge.write(draft, restorer)
                if id in held:
                    pass_as_before(draft, restorer, change, in_full=bool(bridge.indispensable))
                elif self._is_bridged(change):
                    name_what_moves(draft, change)
        for id, alias in self._aliased.items():
            with for_job(id):
                if id in held and (framework := framework_of(self._new[id])):
                    swap_with_alias(draft, self._code, framework, id, alias)
        added = [id for id in self._added if id in held]
        holder = Holder(draft, restorer, self._code, added)
        for id in added:
            with for_job(id):
                if framework := framework_of(self._new[id]):
                    holder.hold(id, framework)
        return draft.files()

    def passing_by_name(self) -> dict[str, bytes]:
        """The tasks are the wanted ones, and their calls still suit workers that take both."""
        draft = Draft()
        for id, change in self._changes.items():
            with for_job(id):
                if self._is_bridged(change):
                    name_what_moves(draft, change)
        return draft.files()

    def _is_bridged(self, change: SignatureChange) -> bool:
        return change.id in self._stranded or bool(change.doubled)


def _other_ids(code: Codebase, id: str) -> list[str]:
    """Those under which workers run the same function."""
    return [
        other
        for other, task in code.tasks.items()
        if other != id and task.location == code.tasks[id].location
    ]
