"""The servers that libpq's parameters name."""

from dataclasses import dataclass
from typing import Final

from jobcompat.errors import JobcompatError
from jobcompat.registry.db.libpq.syntax import split_port

# Where the builds of libpq look when no host is named.
_LOCAL: Final = ("/run/postgresql", "/var/run/postgresql", "/tmp", "/private/tmp", "localhost")


@dataclass(frozen=True)
class Host:
    """`name` is for the certificate. `address` is the same unless `hostaddr` is given."""

    name: str
    address: str
    port: int

    @property
    def is_socket(self) -> bool:
        return self.address.startswith("/")

    def __str__(self) -> str:
        return f"[{self.name}]:{self.port}" if ":" in self.name else f"{self.name}:{self.port}"


def hosts_of(parameters: dict[str, str]) -> list[Host]:
    names, addresses, ports = (parameters.get(key, "").split(",") for key in ("host", "hostaddr", "port"))
    count = len(addresses) if "hostaddr" in parameters else len(names)
    if "host" in parameters and len(names) != count:
        raise JobcompatError(f"the database has {len(names)} hosts, and {count} in hostaddr")
    if len(ports) not in (1, count):
        raise JobcompatError(f"the database has {len(ports)} ports for {count} hosts")
    hosts = []
    for index in range(count):
        name, own_port = split_port(_item(names, index))
        address = _item(addresses, index) or name
        port = _port(own_port or _item(ports, index) or "5432")
        hosts += [Host(name or each, each, port) for each in ([address] if address else _LOCAL)]
    return hosts


def _item(items: list[str], index: int) -> str:
    """A list of one item holds for every host."""
    item = items[index] if len(items) > 1 else items[0]
    return item.strip()


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**16:
        # Not quoted: it is the password where the URL lacks its @host.
        raise JobcompatError("the database's port must be a number from 1 to 65535")
    return int(text)
