"""A job's message, which is sent on as it came, and the queue of those that are parked."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from celery.utils.time import maybe_iso8601
from kombu import Exchange, Producer, Queue

from jobcompat_guard.waiting import MARK, ORIGIN, PARKING_QUEUE, ParkedJob, Wait

# Not `expiration`, by which the broker would drop a parked job. Workers go by the header `expires`.
_KEPT = ("correlation_id", "reply_to", "priority", "delivery_mode", "message_id", "timestamp")


class Job(NamedTuple):
    name: str
    id: str
    retries: int
    eta: str | None
    wait: Wait | None

    @classmethod
    def of(cls, message: Any) -> Job:
        fields = message.headers if "task" in message.headers else message.payload  # Protocol 2, or 1.
        retries = fields.get("retries") or 0
        wait = Wait.read(message.headers.get(MARK), retries)
        return cls(fields["task"], fields.get("id"), retries, fields.get("eta"), wait)

    def new_wait(self) -> Wait:
        """It starts when the job is due."""
        due = maybe_iso8601(self.eta).timestamp() if self.eta else 0
        return Wait(round(max(time.time(), due), 3), self.retries)


def send(producer: Any, message: Any, queue: str, marks: dict[str, str], **options: Any) -> None:
    # RabbitMQ drops a message whose `x-death` makes it look caught in a loop.
    dropped = (MARK, ORIGIN, "x-death")
    producer.publish(
        message.body,
        exchange=options.pop("exchange", ""),
        routing_key=queue,
        content_type=message.content_type,
        content_encoding=message.content_encoding,
        compression=message.headers.get("compression"),  # Kombu has undone it.
        headers={**{key: value for key, value in message.headers.items() if key not in dropped}, **marks},
        **{key: message.properties[key] for key in _KEPT if message.properties.get(key) is not None},
        **options,
    )


def parking_queue(channel: Any) -> Any:
    return Queue(PARKING_QUEUE, routing_key=PARKING_QUEUE, channel=channel)


def pausing_exchange(channel: Any, pause: float) -> str:
    """RabbitMQ keeps what is sent there for about that long, and then gives it to the queue in its key."""
    seconds = 1 << round(math.log2(max(pause, 1)))
    name = f"jobcompat.waiting.{seconds}s"
    arguments = {
        "x-queue-type": "quorum",
        "x-message-ttl": seconds * 1000,
        "x-dead-letter-exchange": "",
        "x-dead-letter-strategy": "at-least-once",
        "x-overflow": "reject-publish",
    }
    # Each time, since an exchange whose queue was deleted would drop the job.
    Queue(name, Exchange(name, "fanout"), queue_arguments=arguments, channel=channel).declare()
    return name


def count_parked(app: Any) -> int:
    with app.connection_for_read() as connection:
        connection.ensure_connection(max_retries=0)
        return int(parking_queue(connection.default_channel).queue_declare().message_count)


def parked_jobs(app: Any) -> Iterator[tuple[ParkedJob, Callable[[], None]]]:
    """Each with the function that sends it again."""

    def send_again(message: Any) -> None:
        send(Producer(message.channel), message, message.headers[ORIGIN], {})
        message.ack()

    with app.connection_for_read() as connection:
        connection.ensure_connection(max_retries=1)
        queue, taken = parking_queue(connection.default_channel), []
        accepted = connection.Consumer(accept=app.conf.accept_content).accept
        try:
            for _ in range(queue.queue_declare().message_count):
                if message := queue.get(accept=accepted):
                    taken.append(message)
                    job, headers = Job.of(message), message.headers
                    parked = ParkedJob.of(job.name, job.id, headers[ORIGIN], headers[MARK])
                    yield parked, partial(send_again, message)
        finally:
            for message in taken:
                if not message.acknowledged:
                    message.requeue()
