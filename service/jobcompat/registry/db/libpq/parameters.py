"""Every parameter of libpq 18, and where it comes from: the URL, else a service, else a variable."""

import configparser
import os
import re
from pathlib import Path
from typing import Final

from jobcompat.errors import JobcompatError
from jobcompat.registry.db.libpq.syntax import parse
from jobcompat.registry.db.pg_programs import SCRATCH_PREFIX
from jobcompat.values import suggestion

VARIABLES: Final = {
    # Where, and as whom.
    "host": "PGHOST",
    "hostaddr": "PGHOSTADDR",
    "port": "PGPORT",
    "dbname": "PGDATABASE",
    "user": "PGUSER",
    "password": "PGPASSWORD",
    "passfile": "PGPASSFILE",
    "service": "PGSERVICE",
    "krbsrvname": "PGKRBSRVNAME",
    "gsslib": "PGGSSLIB",
    "target_session_attrs": "PGTARGETSESSIONATTRS",
    "load_balance_hosts": "PGLOADBALANCEHOSTS",
    # The session and its socket.
    "options": "PGOPTIONS",
    "application_name": "PGAPPNAME",
    "connect_timeout": "PGCONNECT_TIMEOUT",
    "keepalives": "",
    "keepalives_idle": "",
    "keepalives_interval": "",
    "keepalives_count": "",
    "tcp_user_timeout": "",
    # tls.py
    "sslmode": "PGSSLMODE",
    "sslnegotiation": "PGSSLNEGOTIATION",
    "sslrootcert": "PGSSLROOTCERT",
    "sslcrl": "PGSSLCRL",
    "sslcrldir": "PGSSLCRLDIR",
    "sslcert": "PGSSLCERT",
    "sslkey": "PGSSLKEY",
    "sslpassword": "",
    "sslcertmode": "PGSSLCERTMODE",
    "sslsni": "PGSSLSNI",
    "sslkeylogfile": "",
    "ssl_min_protocol_version": "PGSSLMINPROTOCOLVERSION",
    "ssl_max_protocol_version": "PGSSLMAXPROTOCOLVERSION",
    # guards.py
    "channel_binding": "PGCHANNELBINDING",
    "gssencmode": "PGGSSENCMODE",
    "require_auth": "PGREQUIREAUTH",
    "requirepeer": "PGREQUIREPEER",
    "min_protocol_version": "PGMINPROTOCOLVERSION",
    "replication": "",
    "scram_client_key": "",
    "scram_server_key": "",
    "oauth_issuer": "",
    "oauth_client_id": "",
    "oauth_client_secret": "",
    "oauth_scope": "",
    # These guard nothing, and have no effect.
    "client_encoding": "PGCLIENTENCODING",
    "fallback_application_name": "",
    "gssdelegation": "PGGSSDELEGATION",
    "max_protocol_version": "PGMAXPROTOCOLVERSION",
    "sslcompression": "PGSSLCOMPRESSION",
}
_TLS_VERSIONS: Final = ("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3")
_CHOICES: Final = {
    "target_session_attrs": ("any", "read-write", "read-only", "primary", "standby", "prefer-standby"),
    "load_balance_hosts": ("disable", "random"),
    "sslmode": ("disable", "allow", "prefer", "require", "verify-ca", "verify-full"),
    "sslnegotiation": ("postgres", "direct"),
    "sslcertmode": ("disable", "allow", "require"),
    "ssl_min_protocol_version": _TLS_VERSIONS,
    "ssl_max_protocol_version": _TLS_VERSIONS,
    "channel_binding": ("disable", "prefer", "require"),
    "gssencmode": ("disable", "prefer", "require"),
}
_KEEPALIVES: Final = ("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count")
_NUMBERS: Final = ("connect_timeout", *_KEEPALIVES, "tcp_user_timeout")
# Providers print these for Prisma and for their own statistics.
_HINTS: Final = ("pgbouncer", "connection_limit", "pool_timeout", "supa")
# No setting of a session begins so. It is a misspelt guard, without which no password may go out.
_GUARD_PREFIXES: Final = ("ssl", "gss", "channel", "require")


def gather(url: str) -> dict[str, str]:
    """Empty values are left out. A name that is not libpq's is a session's setting, as `search_path` is."""
    given = _respelt(parse(url, VARIABLES))
    # The variables are meant for some other Postgres than the embedded one.
    if not given.get("host", "").startswith(SCRATCH_PREFIX):
        inherited = _from_environment()
        service = given.get("service", inherited.get("service"))
        given = inherited | (_from_service(service) if service else {}) | given
    parameters = {name: value for name, value in given.items() if value and name not in _HINTS}
    for name, value in parameters.items():
        _check(name, value)
    return parameters


def home_file(name: str) -> str | None:
    """None also where the user has no home, or may not enter it."""
    try:
        path = Path.home() / name
        return str(path) if path.exists() else None
    except (RuntimeError, OSError):
        return None


def _respelt(given: dict[str, str]) -> dict[str, str]:
    if "database" in given:
        given.setdefault("dbname", given.pop("database"))
    if "ssl" in given:
        if given.pop("ssl") != "true":
            raise JobcompatError("the database URL's ssl can only be true: write sslmode for anything else")
        given.setdefault("sslmode", "require")
    if given.pop("requiressl", "").startswith("1"):
        given.setdefault("sslmode", "require")
    return given


def _from_environment() -> dict[str, str]:
    found = {name: value for name, variable in VARIABLES.items() if (value := os.environ.get(variable))}
    return _respelt(found | {"requiressl": os.environ.get("PGREQUIRESSL", "")})


def _from_service(service: str) -> dict[str, str]:
    paths = [os.environ.get("PGSERVICEFILE") or home_file(".pg_service.conf")]
    if folder := os.environ.get("PGSYSCONFDIR"):
        paths.append(f"{folder}/pg_service.conf")
    for path in filter(None, paths):
        file = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            file.read(path, "utf-8")
        except (configparser.Error, UnicodeError):
            # Their messages quote the line, which may have a password.
            raise JobcompatError(f"{path} must have only lines such as [service] and name=value") from None
        if file.has_section(service):
            return _respelt(dict(file[service]))
    raise JobcompatError(f"the database's service `{service}` is not in ~/.pg_service.conf or PGSERVICEFILE")


def _check(name: str, value: str) -> None:
    if name in _CHOICES and value not in _CHOICES[name]:
        raise JobcompatError(f"the database's {name} must be one of {', '.join(_CHOICES[name])}")
    if name in _NUMBERS and not re.fullmatch(r"\s*-?[0-9]{1,9}\s*", value):
        raise JobcompatError(f"the database's {name} must be a whole number")
    if name not in VARIABLES and name.lower().startswith(_GUARD_PREFIXES):
        raise JobcompatError(f"the database URL has no option `{name}`{suggestion(name.lower(), VARIABLES)}")
