"""RabbitMQ's HTTP API, with GET alone. AMQP neither lists queues nor counts what is unacknowledged."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final, Self, TypeVar
from urllib.parse import quote, unquote, urlsplit

import httpx
import msgspec

from jobcompat.errors import InvalidInput, JobcompatError
from jobcompat.messages import Amount, Depth
from jobcompat.scan.brokers.rabbitmq import BAD_URL, USUAL_PORTS, address

T = TypeVar("T")
_BAD_URL: Final = "--management-url must look like http://host:15672, with any password percent-encoded"
_PLUGIN: Final = "enable the plugin rabbitmq_management, and check --management-url"
_REFUSALS: Final = {
    401: "it refuses the user, who needs the tag `monitoring`",
    403: "it refuses the user, who needs the tag `monitoring`",
    404: "it has no such virtual host, or --management-url is not that of its HTTP API",
}


class Queue(msgspec.Struct):
    """A queue that is down has no counts."""

    name: str
    type: str = "classic"
    state: str | None = None
    messages: Amount | None = None
    messages_unacknowledged: Amount | None = None
    arguments: dict[str, Any] = {}
    policy: str | None = None

    @property
    def depth(self) -> Depth | None:
        """`messages` also has those that a quorum queue has yet to hand to a dead-letter exchange."""
        held = self.messages_unacknowledged
        if self.messages is None or held is None or self.state not in ("running", "idle", "flow", "live"):
            return None
        return Depth(max(self.messages - held, 0), held)


class Policy(msgspec.Struct):
    name: str
    definition: dict[str, Any]


class Binding(msgspec.Struct):
    source: str
    destination: str
    destination_type: str


class _Exchange(msgspec.Struct):
    name: str
    type: str


class _Connection(msgspec.Struct):
    vhost: str | None = None


class _User(msgspec.Struct):
    tags: list[str] | str


class _Overview(msgspec.Struct):
    disable_stats: bool = False


class Management:
    def __init__(self, http: httpx.Client, vhost: str) -> None:
        self._http, self._vhost, self._segment = http, vhost, quote(vhost, safe="")

    @classmethod
    @contextmanager
    def connect(cls, broker_url: str, management_url: str | None) -> Iterator[Self]:
        base, credentials, vhost = locate(broker_url.strip(), management_url)
        with httpx.Client(base_url=f"{base}/api/", auth=credentials, timeout=60) as http:
            yield cls(http, vhost)

    def queues(self) -> list[Queue]:
        """All of them, whether they answer or not."""
        listed = self._get(f"queues/{self._segment}", list[Queue], columns="name,type,arguments")
        return list({queue.name: queue for queue in (*listed, *self.counted_queues())}.values())

    def counted_queues(self) -> list[Queue]:
        """Statistics lag, so each classic queue is asked now. One that is slow to answer is left out."""
        afresh = {"disable_stats": "true", "enable_queue_totals": "true"}
        return self._get(f"queues/{self._segment}", list[Queue], **afresh)

    def policies(self) -> list[Policy]:
        return self._get(f"policies/{self._segment}", list[Policy])

    def bindings(self) -> list[Binding]:
        return self._get(f"bindings/{self._segment}", list[Binding])

    def exchanges_of_type(self, kind: str) -> list[str]:
        exchanges = self._get(f"exchanges/{self._segment}", list[_Exchange], disable_stats="true")
        return [exchange.name for exchange in exchanges if exchange.type == kind]

    def connections(self) -> int | None:
        """None if some may be hidden: those of other users, or all where RabbitMQ keeps no statistics."""
        tags = self._get("whoami", _User).tags
        sees_all = "monitoring" in tags or "administrator" in tags
        if not sees_all or self._get("overview", _Overview).disable_stats:
            return None
        connections = self._get("connections", list[_Connection], disable_stats="true")
        return sum(connection.vhost == self._vhost for connection in connections)

    def _get(self, path: str, kind: type[T], **query: str) -> T:
        """No error quotes an answer, or the URL."""
        try:
            answer = self._http.get(path, params=query)
            if answer.status_code == 200:
                return msgspec.json.decode(answer.content, type=kind)
            cause = _REFUSALS.get(answer.status_code, f"its HTTP API answers with {answer.status_code}")
        except httpx.ConnectError as error:
            cause = f"its HTTP API is out of reach ({error}): {_PLUGIN}"
        except httpx.TimeoutException:
            cause = "its HTTP API does not answer in time"
        except (httpx.HTTPError, msgspec.DecodeError):
            cause = f"what answers is not its HTTP API: {_PLUGIN}"
        raise JobcompatError(f"cannot read RabbitMQ: {cause}")


def locate(broker_url: str, management_url: str | None) -> tuple[str, tuple[str, str], str]:
    """The API's address with no credentials, the credentials, and the virtual host."""
    try:
        broker, (host, port, vhost) = urlsplit(broker_url), address(broker_url)
    except ValueError:
        raise InvalidInput(BAD_URL) from None
    if not management_url:
        # Beside a broker on another port, the usual one may be that of a second broker.
        if port != USUAL_PORTS[broker.scheme]:
            raise InvalidInput("this RabbitMQ is not on the usual port: give its API as --management-url")
        host = f"[{host}]" if ":" in host else host
        management_url = f"https://{host}:15671" if broker.scheme == "amqps" else f"http://{host}:15672"
    try:
        api = urlsplit(management_url.strip())
        # As in the broker's URL, a password may have spilled. Asking for the port checks that it is one.
        has_spilled = "@" in api.path or api.query or api.fragment or api.port == 0
        if has_spilled or api.scheme not in ("http", "https"):
            raise ValueError
        path = api.path.rstrip("/").removesuffix("/api")
        base = str(httpx.URL(f"{api.scheme}://{api.netloc.rpartition('@')[2]}{path}"))
    except (ValueError, httpx.InvalidURL):
        raise InvalidInput(_BAD_URL) from None
    user = api if api.username else broker
    return base, (unquote(user.username or "guest"), unquote(user.password or "guest")), vhost
