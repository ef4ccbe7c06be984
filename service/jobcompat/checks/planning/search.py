"""One job's shortest way to its wanted contract. Every leg of it has passed the checks."""

from collections import deque
from dataclasses import dataclass, replace
from typing import Final

from jobcompat.checks.catalogue import catalogue
from jobcompat.checks.change import Change, Party
from jobcompat.checks.check import check
from jobcompat.checks.planning.candidates import only_reading, stations
from jobcompat.checks.report import Finding, Role
from jobcompat.contracts.model import Contract

_WAITS: Final[tuple[tuple[Role, ...], ...]] = ((), ("workers",), ("payloads",), ("workers", "payloads"))


@dataclass(frozen=True)
class Leg:
    """One release of one job: `contract`, or its removal. `waits` are what must be over before it.

    `pin` is what to type so that a renamed task keeps its id.
    """

    contract: Contract | None
    waits: tuple[Role, ...] = ()
    acknowledge: tuple[Finding, ...] = ()
    pin: str = ""


@dataclass(frozen=True)
class _Standing:
    """The latest version, and the parties that count. Waiting ends all but the latest and other apps'."""

    latest: Party
    writers: tuple[Party, ...]
    readers: tuple[Party, ...]
    history: tuple[Party, ...]
    lenient: bool

    def after(self, waits: tuple[Role, ...]) -> "_Standing":
        def left(parties: tuple[Party, ...], role: Role) -> tuple[Party, ...]:
            return tuple(p for p in parties if role not in waits or p.age == self.latest.age or p.foreign)

        return replace(self, writers=left(self.writers, "payloads"), readers=left(self.readers, "workers"))

    def with_release(self, contract: Contract) -> "_Standing":
        age = max(party.age for party in (self.latest, *self.writers, *self.readers)) + 1
        party = Party("previous", contract, age, lenient=self.lenient)
        writers, readers = (*self.writers, party), (*self.readers, party)
        return replace(self, latest=party, writers=writers, readers=readers, history=(*self.history, party))


class Route:
    def __init__(self, change: Change, previous: Party) -> None:
        self._change = change
        writers = tuple(party for party in change.writers if not party.new or party.foreign)
        readers = tuple(party for party in change.readers if not party.new or party.foreign)
        self._start = _Standing(previous, writers, readers, change.history, change.rollout == "workers-first")

    def legs(self, wanted: Contract) -> list[Leg] | None:
        """Breadth first, so the fewest releases; then before each the least waiting that will do."""
        unreached = stations(self._start.latest.contract, wanted) or [wanted]
        todo: deque[tuple[_Standing, list[Leg]]] = deque([(self._start, [])])
        while todo:
            standing, legs = todo.popleft()
            for contract in list(unreached):
                if leg := self._leg(standing, contract):
                    if contract.digest == wanted.digest:
                        return [*legs, leg]
                    unreached.remove(contract)
                    todo.append((standing.after(leg.waits).with_release(contract), [*legs, leg]))
        return None

    def obstacles(self, wanted: Contract) -> list[Finding]:
        """What stands in the way of going there at once, even after all waiting."""
        return [f for f in self._errors(self._start.after(_WAITS[-1]), wanted) if _is_avoidable(f)]

    def _leg(self, standing: _Standing, contract: Contract) -> Leg | None:
        if any(_is_avoidable(finding) for finding in self._errors(standing.after(_WAITS[-1]), contract)):
            return None
        # No pair shows workers that do not know the job at all.
        starts = contract.is_sent and not standing.latest.contract.is_sent and not standing.lenient
        attempts = (
            Leg(contract, waits, tuple(self._errors(standing.after(waits), contract)))
            for waits in _WAITS
            if "workers" in waits or not starts
        )
        return next(leg for leg in attempts if not any(_is_avoidable(finding) for finding in leg.acknowledge))

    def _errors(self, standing: _Standing, contract: Contract) -> list[Finding]:
        new = replace(standing.with_release(contract).latest, label="next", new=True, lenient=False)
        # The first release of a plan brings its classes.
        meets_old = any(party.age <= self._start.latest.age for party in standing.readers)
        change = Change(
            contract.id,
            submitted=contract,
            previous=standing.latest,
            writers=(*standing.writers, new),
            readers=(*standing.readers, new),
            history=standing.history,
            waivers=self._change.waivers,
            queues=self._change.queues,
            old_classes=self._change.old_classes if meets_old else self._change.new_classes,
            new_classes=self._change.new_classes,
        )
        return errors_of(change)


def errors_of(change: Change) -> list[Finding]:
    return [finding for finding in check([change]).jobs[0].findings if finding.blocks]


def _is_avoidable(finding: Finding) -> bool:
    """Whether another order of the job's releases may avoid it. Any other error must be acknowledged."""
    rule = catalogue()[finding.code]
    return rule.plan_avoids and rule.outcome is not None


def adding(wanted: Contract, at_once: bool) -> list[Leg]:
    """Workers must know a job before it is enqueued, and after a rollback too."""
    if at_once or not (wanted.is_sent and wanted.input and wanted.reads):
        return [Leg(wanted)]
    return [Leg(only_reading(wanted)), Leg(wanted, ("workers",))]


def removing(old: Contract, is_stranded: bool) -> list[Leg] | None:
    """`is_stranded` says that jobs of it may be queued. None where no contract can say that it is drained."""
    if not is_stranded:
        return [Leg(None)]
    if not old.reads and not old.worker_app:
        return None
    removal = Leg(None, ("payloads",))
    return [Leg(only_reading(old)), removal] if old.input and old.reads else [removal]
