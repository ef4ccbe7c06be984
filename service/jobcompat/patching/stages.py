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
from jobcompat.patching.refusal import CannotPatch, for_job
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

    def add(self, id: str) -> None:
        """Take in a job that cannot be shipped as it is."""
        old, new = self._old.get(id), self._new.get(id)
        if not all(side.is_from_source and side.reads for side in (old, new) if side):
            raise CannotPatch("its contract is not read from a task")
        if not new or id not in self._code.tasks:
            if not self._earlier or id not in self._earlier.tasks:
                raise CannotPatch("only the old source has the deleted task: plan with `--against`")
            self._deleted.append(id)
        elif new.lacks_workers:
            raise CannotPatch("it is still enqueued or defined, and the new workers do not have its task")
        elif not old or old.lacks_workers:
            self._added.append(id)
        else:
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
