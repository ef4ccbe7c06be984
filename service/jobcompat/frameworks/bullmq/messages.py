"""From the fields of a BullMQ job to a queued job."""

from collections.abc import Sequence
from typing import Final

import msgspec

from jobcompat.messages import JobPlace
from jobcompat.scan.job import MALFORMED, Queued, text

FIELDS: Final = ("name", "data", "timestamp")


def decode(fields: Sequence[bytes | None], *, id: str, queue: str, place: JobPlace) -> Queued:
    name, data, stamp = fields
    job = Queued(id=id, queue=queue, place=place, is_bare=True)
    if name is None:
        job.unreadable = "it has no name"
        return job
    job.name = text(name)
    # Two queues may use one name, and a queue's processor may ignore names.
    job.contract_ids = (f"{queue}:{job.name}", job.name, queue)
    if stamp and stamp.isdigit() and len(stamp) < 16:
        job.at = int(stamp) / 1000
    try:
        job.forms = (msgspec.json.decode(data or b"{}"),)
    except MALFORMED:
        job.unreadable = "its data is not JSON"
    return job
