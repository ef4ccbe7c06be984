"""What libpq's parameters can demand, and asyncpg cannot do. None of it is dropped in silence."""

from typing import Final

from jobcompat.errors import JobcompatError
from jobcompat.registry.db.libpq.hosts import Host
from jobcompat.registry.db.libpq.parameters import VARIABLES, home_file

_VERIFY: Final = "make sure of the server with sslmode=verify-full"
_PASSWORD: Final = "log in with a password or a certificate"
# For each, the values that demand nothing, and what to do about any other.
_UNSUPPORTED: Final = {
    "gssencmode": (("disable", "prefer"), "encrypt with sslmode=verify-full"),
    "require_auth": ((), _VERIFY),
    "sslcertmode": (("disable", "allow"), _VERIFY),
    "min_protocol_version": (("3.0",), "let it speak 3.0"),
    "replication": (("0", "off", "false", "no"), "use an ordinary connection"),
    "scram_client_key": ((), _PASSWORD),
    "scram_server_key": ((), _PASSWORD),
    "oauth_issuer": ((), _PASSWORD),
    "oauth_client_id": ((), _PASSWORD),
    "oauth_client_secret": ((), _PASSWORD),
    "oauth_scope": ((), _PASSWORD),
}


def guarded(parameters: dict[str, str], hosts: list[Host]) -> dict[str, str]:
    """The parameters with the `sslmode` that they call for. Raises for a demand that cannot be met."""
    for name, (harmless, advice) in _UNSUPPORTED.items():
        if name in parameters and parameters[name] not in harmless:
            # Those that have no harmless value include secrets.
            raise _refusal(name, f"{name}={parameters[name]}" if harmless else name, advice)
    has_socket = any(host.is_socket for host in hosts)
    # libpq too looks at it only on a Unix socket.
    if "requirepeer" in parameters and has_socket:
        way_out = "keep the socket in a folder that only Postgres can write"
        raise _refusal("requirepeer", "requirepeer", way_out)

    trusts_system = parameters.get("sslrootcert") == "system"
    mode = parameters.get("sslmode", "verify-full" if trusts_system else "prefer")
    if parameters.get("channel_binding") == "require":
        if mode == "disable" or has_socket:
            raise JobcompatError("channel_binding=require needs TLS, so neither sslmode=disable nor a socket")
        # Binding keeps out a server in the middle. So does its certificate, before any password is sent.
        mode = "verify-full"
        if not parameters.get("sslrootcert") and not home_file(".postgresql/root.crt"):
            parameters = parameters | {"sslrootcert": "system"}
    if trusts_system and mode != "verify-full":
        cause = "sslrootcert=system needs sslmode=verify-full: anyone can get such a certificate"
        raise JobcompatError(cause)
    if parameters.get("sslnegotiation") == "direct" and mode in ("disable", "allow", "prefer"):
        raise JobcompatError("sslnegotiation=direct needs sslmode=require, verify-ca or verify-full")
    return parameters | {"sslmode": mode}


def caveat(parameters: dict[str, str]) -> str | None:
    """What to tell the user about parameters that `guarded` has passed."""
    if parameters.get("channel_binding") == "require":
        instead = "verifies the database's certificate and host name instead, as sslmode=verify-full does"
        return f"jobcompat has no channel binding. For channel_binding=require it {instead}."
    if "sslrootcert" in parameters and parameters["sslmode"] in ("allow", "prefer"):
        return f"With sslmode={parameters['sslmode']}, sslrootcert guards nothing: add sslmode=verify-full."
    return None


def _refusal(name: str, demand: str, advice: str) -> JobcompatError:
    places = " and ".join(filter(None, ["the database URL", VARIABLES[name]]))
    return JobcompatError(f"jobcompat cannot honour {demand}: take it out of {places}, and {advice}")
