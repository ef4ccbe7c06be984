"""What every layout in RabbitMQ shares: counting the messages of the app's queues, again and again.

The queues are not counted at one instant, so a message that moves between two can escape one reading.
"""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Final, Self

from jobcompat.messages import Depth
from jobcompat.scan.brokers.rabbitmq import dead_letters
from jobcompat.scan.brokers.rabbitmq.management import Management, Queue
from jobcompat.scan.job import Queued
from jobcompat.scan.layout import Layout, Setup
from jobcompat.scan.seen_messages import Seen

# A quorum queue is counted every five seconds, and a delayed job may hop for eight between shorter stays.
LAG: float = 15
_READINGS, _PAUSE = 5, 0.2
_GUARD: Final = "jobcompat."  # How the names of its queues start.


class RabbitLayout(Layout):
    where = "the virtual host"

    def __init__(self, api: Management, setup: Setup, seen: Seen) -> None:
        self.api, self.setup, self.seen = api, setup, seen
        self.queues, self.gaps = set(), set()
        self.depths: dict[str, Depth] = {}

    @classmethod
    @contextmanager
    def connect(cls, url: str, setup: Setup, seen: Seen) -> Iterator[Self]:
        with Management.connect(url, setup.options.get("management_url")) as api:
            yield cls(api, setup, seen)

    def has_no_jobs(self, name: str) -> bool:
        """Whether this queue is for something else, such as commands to workers."""
        return False

    def serves(self, name: str, own: set[str]) -> bool:
        """Whether jobs of the `own` queues may wait in this one."""
        return False

    def look_for_workers(self, names: set[str]) -> None:
        """Called around the readings, with the names of all queues."""

    def jobs(self) -> Generator[Queued, None, None]:
        """There are none to give: what it finds is in `depths`."""
        before = self.api.queues()
        self.look_for_workers({queue.name for queue in before})
        lags = any(queue.type != "classic" for queue in self._own(before))
        until = time.monotonic() + max(self.setup.watch, LAG if lags else 0)
        readings, deepest, uncounted = 0, dict[str, Depth](), set[str]()
        while True:
            is_last = readings >= _READINGS - 1 and time.monotonic() >= until
            counted = {queue.name: depth for queue in self.api.counted_queues() if (depth := queue.depth)}
            uncounted |= {queue.name for queue in before} - counted.keys()
            for name, depth in counted.items():
                deepest[name] = max(deepest.get(name, depth), depth, key=lambda each: each.total)
            if is_last:
                break
            readings += 1
            time.sleep(_PAUSE)
        after = self.api.queues()
        self.look_for_workers({queue.name for queue in after})
        self._conclude(self._own([*before, *after]), {queue.name for queue in before}, deepest, uncounted)
        yield from ()

    def _conclude(
        self, own: list[Queue], old: set[str], deepest: dict[str, Depth], uncounted: set[str]
    ) -> None:
        self.queues = {queue.name for queue in own}
        self.depths = {name: depth for name, depth in deepest.items() if name in self.queues}
        # One that came during the scan was not watched for long enough.
        if doubtful := sorted(self.queues & uncounted | self.queues - old):
            some = ", ".join(f"`{name}`" for name in doubtful[:3])
            self.gaps.add(f"queues such as {some} are down, or came or went during the scan: scan again")
        for name in self.api.exchanges_of_type("x-delayed-message"):
            self.gaps.add(f"the exchange `{name}` keeps delayed messages outside of any queue")

    def _own(self, queues: list[Queue]) -> list[Queue]:
        """With --queue, also those of the contracts, and those that take in or hand on their dead letters."""
        queues = [queue for queue in queues if not self.has_no_jobs(queue.name)]
        if not self.setup.queues:
            return queues
        own = {*self.setup.queues, *self.setup.contract_queues}
        shared = {q.name for q in queues if q.name.startswith(_GUARD) or self.serves(q.name, own)}
        # Those that all apps share lead to every queue, so their dead letters are not followed.
        own = shared | dead_letters.linked(own, [q for q in queues if q.name not in shared], self.api)
        return [queue for queue in queues if queue.name in own]
