"""Celery in RabbitMQ. A job with an ETA is unacknowledged in its queue, or waits in the delay queues."""

import re
from collections.abc import Generator
from typing import Final

from jobcompat.errors import InvalidInput
from jobcompat.frameworks.celery import periodic_tasks
from jobcompat.frameworks.celery.messages import RESULT_QUEUE
from jobcompat.frameworks.celery.redbeat import Schedules
from jobcompat.scan.brokers.rabbitmq.layout import RabbitLayout
from jobcompat.scan.job import Queued

_OF_WORKERS: Final = re.compile(r".*\.pidbox|celeryev\..*")
_OF_DELAYS: Final = re.compile(r"(.*_)?celery_delayed_\d+")
_VOUCH: Final = "give --workers-idle if you know that the workers have stopped, or run no task"


class Layout(RabbitLayout):
    def jobs(self) -> Generator[Queued, None, None]:
        if self.setup.options.get("ask_workers"):
            raise InvalidInput(f"--ask-workers is for Redis. Run `celery inspect active`, and {_VOUCH}")
        yield from periodic_tasks.Table(self.setup, self.gaps).jobs()
        if url := self.setup.options.get("redbeat_url"):
            yield from Schedules.jobs_at(url, self.setup, self.seen, self.gaps)
        elif self.setup.retire and "redbeat" in self.setup.schedule_stores:
            self.gaps.add("the contracts say that RedBeat keeps schedules: give --redbeat-url")
        yield from super().jobs()

    def has_no_jobs(self, name: str) -> bool:
        is_named = name in self.setup.queues or name in self.setup.contract_queues
        return not is_named and bool(_OF_WORKERS.fullmatch(name) or RESULT_QUEUE.fullmatch(name))

    def serves(self, name: str, own: set[str]) -> bool:
        # Each worker has a queue of its own for a broadcast, and one for `worker_direct`.
        return bool(_OF_DELAYS.fullmatch(name)) or name.startswith("bcast.") or name.endswith(".dq2")

    def look_for_workers(self, names: set[str]) -> None:
        """A task is acknowledged when it starts, and may still retry or send its next step."""
        if not self.setup.retire or self.setup.workers_idle:
            return
        # One that shuts down consumes nothing, and cannot be told from a producer.
        if (connections := self.api.connections()) is None:
            cause = "RabbitMQ shows its clients only to the tag `monitoring`, and with statistics on"
            self.gaps.add(f"{cause}: {_VOUCH}")
        elif connections or any(name.endswith(".pidbox") for name in names):
            self.gaps.add(f"clients are connected, and a worker among them may run a task: {_VOUCH}")
