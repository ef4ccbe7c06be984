"""Opens connections to the first host of a URL that will do."""

import asyncio
import getpass
import os
import random
import socket
import ssl
from typing import Any, Final

import asyncpg

from jobcompat.errors import JobcompatError
from jobcompat.registry.db.libpq.guards import caveat, guarded
from jobcompat.registry.db.libpq.hosts import Host, hosts_of
from jobcompat.registry.db.libpq.parameters import VARIABLES, gather
from jobcompat.registry.db.libpq.tls import tls_context

_CONNECT_SECONDS: Final = 5
# For libpq's "no limit". The heartbeat must get to try again.
_LONGEST_CONNECT_SECONDS: Final = 120
# Whether each attempt uses TLS. The other modes make one, with it.
_ATTEMPTS: Final = {"disable": [False], "allow": [False, True], "prefer": [True, False]}
# A system that lacks one goes without, as in libpq.
_TCP_OPTIONS: Final = {
    "keepalives_idle": getattr(socket, "TCP_KEEPIDLE", getattr(socket, "TCP_KEEPALIVE", None)),
    "keepalives_interval": getattr(socket, "TCP_KEEPINTVL", None),
    "keepalives_count": getattr(socket, "TCP_KEEPCNT", None),
    "tcp_user_timeout": getattr(socket, "TCP_USER_TIMEOUT", None),
}
# After these the next host is tried. Not after a wrong password.
_HOST_ERRORS: Final = (OSError, asyncpg.CannotConnectNowError, asyncpg.TargetServerAttributeNotMatched)
# The last is all that PgBouncer ever says.
_REFUSALS: Final = (asyncpg.InvalidAuthorizationSpecificationError, asyncpg.ProtocolViolationError)
# After these a host may still take us with TLS, or without.
_TLS_ERRORS: Final = (ssl.SSLError, ConnectionError, *_REFUSALS)


class Connector:
    """Raises for a URL that cannot be used. As text it has no secret."""

    def __init__(self, url: str) -> None:
        parameters = gather(url)
        self._hosts = hosts_of(parameters)
        self._parameters = guarded(parameters, self._hosts)
        self._user = parameters.get("user") or _own_name()
        self._database = parameters.get("dbname", self._user)
        seconds = int(parameters.get("connect_timeout", _CONNECT_SECONDS))
        self._seconds = seconds if seconds > 0 else _LONGEST_CONNECT_SECONDS
        # libpq takes any of several. A standby is of no use to a registry.
        has_several = "," in parameters.get("host", "") + parameters.get("hostaddr", "")
        self._wanted = parameters.get("target_session_attrs", "read-write" if has_several else "any")
        if parameters.get("load_balance_hosts") == "random":
            random.shuffle(self._hosts)
        self.application_name = parameters.get("application_name")
        self.caveat = caveat(self._parameters)

    def __str__(self) -> str:
        return f"postgresql://{self._user}@{','.join(map(str, self._hosts))}/{self._database}"

    async def connect(self, name: str, **options: Any) -> asyncpg.Connection:
        """`options` are asyncpg's. Raises TimeoutError where a host was silent, and no other would do."""
        settings = {key: value for key, value in self._parameters.items() if key not in VARIABLES}
        if "options" in self._parameters:
            settings["options"] = self._parameters["options"]
        options["server_settings"] = settings | {"application_name": name}
        failures: dict[Host, Exception] = {}
        preferences = ["standby", "any"] if self._wanted == "prefer-standby" else [self._wanted]
        for wanted in preferences:
            for host in self._hosts:
                try:
                    async with asyncio.timeout(self._seconds):
                        connection = await self._negotiate(host, target_session_attrs=wanted, **options)
                except _HOST_ERRORS as error:
                    failures[host] = error
                else:
                    # It goes first from now on, or each connection would wait for a silent one.
                    self._hosts = [host, *(other for other in self._hosts if other != host)]
                    return connection
        raise self._failure(failures)

    async def _negotiate(self, host: Host, **options: Any) -> asyncpg.Connection:
        attempts = [False] if host.is_socket else _ATTEMPTS.get(self._parameters["sslmode"], [True])
        errors = []
        for with_tls in attempts:
            try:
                return await self._open(host, with_tls, **options)
            except asyncpg.InvalidPasswordError:
                raise
            except _TLS_ERRORS as error:
                errors.append(error)
        # What the server says tells more than that it has no TLS.
        raise next((error for error in errors if isinstance(error, asyncpg.PostgresError)), errors[-1])

    async def _open(self, host: Host, with_tls: bool, **options: Any) -> asyncpg.Connection:
        parameters = self._parameters
        try:
            # In a thread: the system's authorities take tens of milliseconds to load.
            context = await asyncio.to_thread(tls_context, parameters, host.name) if with_tls else None
        except JobcompatError as error:
            # A file that goes missing under a running server makes the database unavailable.
            raise OSError(str(error)) from None
        connection = await asyncpg.connect(
            host=host.address,
            port=host.port,
            user=self._user,
            database=self._database,
            password=parameters.get("password"),
            passfile=parameters.get("passfile"),
            krbsrvname=parameters.get("krbsrvname"),
            gsslib=parameters.get("gsslib"),
            ssl=context or False,
            direct_tls=with_tls and parameters.get("sslnegotiation") == "direct",
            timeout=None,
            **options,
        )
        if not host.is_socket:
            _keep_alive(connection, parameters)
        return connection

    def _failure(self, failures: dict[Host, Exception]) -> OSError:
        causes = [
            self._cause(error) if len(failures) == 1 else f"{host}: {self._cause(error)}"
            for host, error in failures.items()
        ]
        if any(isinstance(error, TimeoutError) for error in failures.values()):
            return TimeoutError("; ".join(causes))
        return ConnectionError("; ".join(causes))

    def _cause(self, error: Exception) -> str:
        if isinstance(error, asyncpg.TargetServerAttributeNotMatched):
            return f"it does not suit target_session_attrs={self._wanted}"
        if isinstance(error, ssl.SSLCertVerificationError):
            way_out = "give sslrootcert the file of its authority, and use a host name that it is made for"
            return f"certificate verify failed: {error.verify_message.rstrip('.')} ({way_out})"
        if isinstance(error, ConnectionRefusedError) and error.errno:
            return os.strerror(error.errno).lower()
        return str(error) or "it does not answer"


def _own_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise JobcompatError("name the user in the database URL: postgresql://USER@host/name") from None


def _keep_alive(connection: asyncpg.Connection, parameters: dict[str, str]) -> None:
    if int(parameters.get("keepalives", 1)) == 0:
        return
    # asyncpg has no public way to the socket.
    link = connection._transport.get_extra_info("socket")
    try:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, option in _TCP_OPTIONS.items():
            if option is not None and (value := int(parameters.get(name, 0))) > 0:
                link.setsockopt(socket.IPPROTO_TCP, option, value)
    except OSError as error:
        connection.terminate()
        raise OSError(f"cannot set the keepalives: {error.strerror}") from None
