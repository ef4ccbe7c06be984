"""Celery's workers, as seen from Redis. A task leaves Redis when it starts, and only they know of it then."""

import time
from base64 import b64encode
from typing import Any, Final, NamedTuple
from uuid import uuid4

import msgspec
import redis

from jobcompat.frameworks.celery import messages
from jobcompat.frameworks.celery.roster import Roster
from jobcompat.scan.job import MALFORMED, Undecodable

PATIENCE: float = 10  # Seconds for an answer. A worker of the solo pool gives none while it runs a task.
_REPLIES: Final = "reply.jobcompat.pidbox"
_VOUCH: Final = "stop the workers, or give --workers-idle if you know that they hold no task"


class Unknowable(Exception):
    """Says why workers may hold jobs, and what the user can do."""


class Census(NamedTuple):
    held: dict[str, str]  # The names of tasks, by their ids.
    started: dict[str, Any]  # How many tasks of each name each process has ever started.


class Workers:
    def __init__(
        self, client: Any, prefix: bytes, separator: str, roster: Roster, *, may_ask: bool, vouched: bool
    ) -> None:
        self._client, self._prefix, self._separator = client, prefix, separator
        self._roster, self._may_ask, self._vouched = roster, may_ask, vouched
        self._database = int(client.get_connection_kwargs().get("db") or 0)
        self._mailbox = prefix + messages.BINDING + b"celery.pidbox"

    def census(self) -> Census | None:
        """None if a task started while it was taken. Raises Unknowable."""
        fetching, listening = (0, False) if self._vouched else self._connections()
        if not self._may_ask:
            if fetching or listening:
                raise Unknowable(f"workers are connected, and may hold jobs: give --ask-workers, {_VOUCH}")
            self._rule_out_lost(answered=set())
            return Census({}, {})
        try:
            return self._asked(fetching)
        except redis.exceptions.NoPermissionError:
            raise Unknowable(f"this Redis user may not ask the workers: use another, {_VOUCH}") from None
        except (Undecodable, *MALFORMED):
            raise Unknowable(f"a worker's answer cannot be read as JSON: {_VOUCH}") from None

    def _connections(self) -> tuple[int, bool]:
        """How many fetch from queues, and whether any may be waiting for commands."""
        try:
            clients = [each for each in self._client.client_list() if int(each["db"]) == self._database]
        except redis.ResponseError:
            cause = "Redis refuses CLIENT LIST, which shows the workers"
            raise Unknowable(f"{cause}: allow it, or give --workers-idle if they hold no task") from None
        # One that shuts down answers nobody, but keeps this connection until its last task has ended.
        fetching = sum(each["cmd"] == "brpop" for each in clients)
        is_subscribed = any(int(each["psub"]) for each in clients)
        return fetching, is_subscribed and bool(self._client.exists(self._mailbox))

    def _rule_out_lost(self, answered: set[str]) -> None:
        if self._vouched:
            return
        self._roster.read()
        if lost := self._roster.names - answered:
            some = ", ".join(f"`{name[:100]}`" for name in sorted(lost)[:3])
            cause = f"workers such as {some} may have lost their connection, and still run a task"
            way = "scan again, or give --workers-idle if you know that they have ended or hold no task"
            raise Unknowable(f"{cause}: {way}")

    def _asked(self, least: int) -> Census | None:
        before = self._ask("stats", least)
        self._rule_out_lost(answered={name for name, _ in before})
        least = max(least, len(before))
        # In the order in which a task moves, so that none slips between two questions.
        requests = [each["request"] for _, answer in self._ask("scheduled", least) for each in answer]
        for question in "reserved", "active":
            requests += [each for _, answer in self._ask(question, least) for each in answer]
        if not self._vouched and not all(_keeps_fetched_jobs_in_redis(stats) for _, stats in before):
            tasks = (task for _, answer in self._ask("registered", least) for task in answer)
            if any("rate_limit=" in task for task in tasks):
                raise Unknowable(f"without `ack_emulation`, a job behind a rate limit is hidden: {_VOUCH}")
        started = _started(self._ask("stats", least))
        if started != _started(before):
            return None
        return Census({each["id"]: each["name"] for each in requests}, started)

    def _ask(self, question: str, least: int) -> list[tuple[str, Any]]:
        """What `celery inspect` does. Once the binding is gone, a late answer is dropped."""
        ticket = str(uuid4())
        queue = f"{ticket}.{_REPLIES}"
        inbox, bindings = self._prefix + queue.encode(), self._prefix + messages.BINDING + _REPLIES.encode()
        binding = self._separator.join([ticket, "", queue])
        topic = self._prefix + b"/%d.celery.pidbox" % self._database
        answers: list[tuple[str, Any]] = []
        self._client.sadd(bindings, binding)
        try:
            self._client.expire(bindings, 600)
            listeners = self._client.publish(topic, _command(question, ticket))
            until = time.monotonic() + PATIENCE
            while len(answers) < listeners and time.monotonic() < until:
                if reply := self._client.blpop([inbox], 0.1):
                    answers += msgspec.json.decode(messages.envelope_of(reply[1]).content()).items()
        finally:
            self._client.srem(bindings, binding)
            self._client.delete(inbox)
        if len(answers) < max(listeners, least) and not self._vouched:
            cause = f"only {len(answers)} of {max(listeners, least)} consumers answered"
            raise Unknowable(f"{cause}, and a worker may be busy or shutting down: scan again, {_VOUCH}")
        return answers


def _keeps_fetched_jobs_in_redis(stats: Any) -> bool:
    return bool(stats["broker"]["transport_options"].get("ack_emulation", True))


def _started(answers: list[tuple[str, Any]]) -> dict[str, Any]:
    return {f"{name} {stats['pid']}": stats["total"] for name, stats in answers}


def _command(question: str, ticket: str) -> bytes:
    reply_to = {"exchange": _REPLIES, "routing_key": ticket}
    body = {"method": question, "arguments": {}, "ticket": ticket, "reply_to": reply_to}
    delivery = {"exchange": "celery.pidbox", "routing_key": ""}
    envelope = {
        "body": b64encode(msgspec.json.encode(body)).decode(),
        "content-type": "application/json",
        "content-encoding": "utf-8",
        "headers": {},
        "properties": {"body_encoding": "base64", "delivery_tag": ticket, "delivery_info": delivery},
    }
    return msgspec.json.encode(envelope)
