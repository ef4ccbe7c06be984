"""Git in the registry's place: what the commits before the previous release had of a job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Final

import msgspec

from jobcompat.checks.callers import has_caller, has_lost_its_callers
from jobcompat.checks.change import Party
from jobcompat.checks.history.reasons import moment
from jobcompat.checks.history.settings import duration
from jobcompat.checks.report import COMMIT, StillCounts
from jobcompat.contracts.model import Contract, Shape
from jobcompat.formats.call.signature import Parameter
from jobcompat.values import Json

# A commit that is younger may not be deployed yet.
LATELY: Final = timedelta(days=1)


@dataclass(frozen=True)
class Earlier:
    """A job as it was up to `commit`, until `successor` changed it at the time `left`."""

    contract: Contract | None
    commit: str
    successor: str
    left: datetime


@dataclass(frozen=True)
class Past:
    """By id, the jobs that were looked back at, each with its versions from the newest on.

    Of the `settled` ones, all versions within `retention` are here. `unreadable` has why a commit is not.
    """

    now: datetime
    retention: str
    jobs: Mapping[str, Sequence[Earlier]] = field(default_factory=dict)
    settled: frozenset[str] = frozenset()
    unreadable: Mapping[str, str] = field(default_factory=dict)

    def contracts(self, id: str) -> list[Contract]:
        return [each.contract for each in self.jobs.get(id, ()) if each.contract]

    def lately(self, id: str) -> list[Earlier]:
        return [each for each in self.jobs.get(id, ()) if self.now < each.left + LATELY]

    def payloads(self, id: str) -> list[Party]:
        """Those that may be queued, the oldest first. All are older than the previous release."""
        versions, lifetime = self.jobs[id] if id in self.settled else (), duration(self.retention)
        parties = []
        for index, earlier in enumerate(versions):
            contract, ends = earlier.contract, None if lifetime is None else earlier.left + lifetime
            before = [each.contract for each in versions[index + 1 :] if each.contract]
            is_sent = contract and contract.enqueues and not has_lost_its_callers(contract, before)
            if contract and is_sent and (ends is None or self.now < ends):
                label = COMMIT + earlier.commit
                parties.append(Party(label, contract, age=-index, counts=self._counts(label, earlier, ends)))
        return parties[::-1]

    def all_payloads(self) -> list[Party]:
        return [party for id in self.jobs for party in self.payloads(id)]

    def _counts(self, label: str, earlier: Earlier, ends: datetime | None) -> StillCounts:
        why = f"it was current until {moment(earlier.left)}, and `retention` is {self.retention}"
        wait = f"wait until {moment(ends)}" if ends else "set a shorter `retention`"
        return StillCounts(
            label, "payloads", why, f"{wait}; or, once those jobs have drained, acknowledge this."
        )


def takes_away(old: Contract, new: Contract | None) -> bool:
    """Whether the new workers may fail a job that the old ones ran. Only then do earlier jobs matter."""
    if new is None or new.worker != old.worker:
        return not old.lacks_workers
    if not {old.queue, *old.worker_queues} <= {new.queue, *new.worker_queues}:
        return True
    return len(new.reads) < len(old.reads) or not all(map(_reads_as_much, old.reads, new.reads))


def sends_more(old: Contract, new: Contract) -> bool:
    """Whether the new jobs may fail on workers that ran the old ones."""
    return new.is_sent and (not old.is_sent or new.input != old.input)


def lacks_a_caller(old: Contract, earlier: Sequence[Contract]) -> bool:
    """Whether its last caller may lie further back. Without one, its jobs come from elsewhere."""
    return (old.callers == "none" or not old.enqueues) and not any(map(has_caller, [old, *earlier]))


def _can_be_left_out(parameter: Json) -> bool:
    return "default" in parameter and not msgspec.convert(parameter, Parameter).fails_on_its_default


def _reads_as_much(old: Shape, new: Shape) -> bool:
    if (old.format, new.format) != ("call", "call") or old.intent != new.intent:
        return old.digest == new.digest

    def parameters(schema: Json) -> list[Json]:
        return [
            {key: value for key, value in each.items() if key != "passed"} for each in schema["parameters"]
        ]

    before, after = parameters(old.schema), parameters(new.schema)
    is_extended = after[: len(before)] == before and all(map(_can_be_left_out, after[len(before) :]))
    accepts_as_much = {*old.schema.get("accepts", ())} <= {*new.schema.get("accepts", ())}
    needed = [{*each.schema.get("labels", {}).get("needed", ())} for each in (old, new)]
    is_extended = is_extended and needed[1] <= needed[0]
    return is_extended and accepts_as_much and old.schema.get("standIns") == new.schema.get("standIns")
