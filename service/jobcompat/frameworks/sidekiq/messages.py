"""From a Sidekiq message to its job. That of Active Job is wrapped in one, and a mail in that."""

from collections.abc import Collection, Iterator
from typing import Any, Final

import msgspec

from jobcompat.frameworks.active_job.arguments import call_of, mail_in
from jobcompat.messages import JobPlace
from jobcompat.scan.job import MALFORMED, Queued, Undecodable, call

# Their code is in no release's source, and stays as the app changes.
_OF_LIBRARIES: Final = (
    *("ActionMailbox::", "ActionMailer::", "ActiveRecord::", "ActiveStorage::"),
    *("Devise::Mailer#", "Sidekiq::Batch::", "Turbo::"),
)
_DELAYED: Final = ("Sidekiq::Extensions::Delayed", "Sidekiq::DelayExtensions::Delayed")
# Sidekiq 8 counts in milliseconds, which as seconds would be past the year 5000.
_MILLISECONDS: Final = 1e11


class _Message(msgspec.Struct, rename={"job_class": "class"}):
    job_class: str
    args: Any
    jid: Any = None
    queue: Any = None
    created_at: Any = None
    wrapped: Any = None
    display_class: Any = None
    encrypt: Any = None


_decode: Final = msgspec.json.Decoder(_Message).decode


def is_job(raw: bytes) -> bool:
    """Resque's messages have a class and arguments too."""
    try:
        return _decode(raw).jid is not None
    except MALFORMED:
        return False


def decode(raw: bytes, *, queue: str, place: JobPlace, known: Collection[str]) -> Iterator[Queued]:
    """What a message says of its queue goes first. The `known` ids are those of the contracts."""
    job = Queued(id="", queue=queue, place=place)
    jobs = [job]
    try:
        message = _decode(raw)
        job.id, job.queue = str(message.jid or ""), str(message.queue or queue)
        job.name = message.job_class.removeprefix("::")
        if type(at := message.created_at) in (int, float) and at < _MILLISECONDS * 1000:
            job.at = at / 1000 if at > _MILLISECONDS else at
        jobs += _read(job, message, known)
    except Undecodable as why:
        job.unreadable = str(why)
    except MALFORMED:
        job.unreadable = "it is not a Sidekiq job in JSON"
    return (each for each in jobs if each.name in known or not (each.name or "").startswith(_OF_LIBRARIES))


def _read(job: Queued, message: _Message, known: Collection[str]) -> list[Queued]:
    """Fills in `job`, and gives the other jobs that it is."""
    match message.args:
        # The wrapper's class differs between versions.
        case [{"job_class": str(name), "arguments": arguments}] if message.wrapped or _wraps(message):
            job.name, job.encoding = name, "active_job:json"
            job.forms = (call_of(arguments),)
            if mail := mail_in(name, arguments):
                delivery = [job.step(name=name, forms=job.forms)] if name in known else []
                (job.name, job.forms), job.presumes_first = mail, True
                return delivery
        case _ if _wraps(message):
            job.name = message.wrapped if isinstance(message.wrapped, str) else None
            raise Undecodable("it wraps no job of Active Job")
        case _ if message.encrypt:
            raise Undecodable("its last argument is encrypted")
        case _ if message.job_class.startswith(_DELAYED):
            job.name = _delayed_name(message, known)
            raise Undecodable("its arguments are in YAML")
        case args:
            job.encoding, job.forms = "sidekiq:json", (call(args, {}),)
    return []


def _delayed_name(message: _Message, known: Collection[str]) -> str | None:
    """A record is shown with its address, and may be a subclass's. Without a name, it may be any job."""
    name = str(message.display_class or "")
    if message.job_class.endswith("Mailer"):
        return "#".join(name.rsplit(".", 1)) or None
    return name if name in known else None


def _wraps(message: _Message) -> bool:
    return message.job_class.endswith(("SidekiqAdapter::JobWrapper", "Sidekiq::ActiveJob::Wrapper"))
