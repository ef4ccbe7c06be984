"""libpq's `ssl…` parameters as a context for Python."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jobcompat.errors import JobcompatError
from jobcompat.registry.db.libpq.parameters import home_file


class _Context(ssl.SSLContext):
    """asyncpg names the server by the address that it connects to, which `hostaddr` sets apart."""

    server_name: str | None = None

    def wrap_bio(self, incoming: ssl.MemoryBIO, outgoing: ssl.MemoryBIO, *_: Any, **__: Any) -> ssl.SSLObject:
        return super().wrap_bio(incoming, outgoing, server_hostname=self.server_name)


def tls_context(parameters: dict[str, str], host_name: str) -> ssl.SSLContext:
    """Made for each connection, so that a renewed certificate or list of revocations counts at once."""
    context = _Context(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = parameters["sslmode"] == "verify-full"
    # Python cannot check a name without sending it.
    if context.check_hostname or parameters.get("sslsni") != "0":
        context.server_name = host_name
    context.set_alpn_protocols(["postgresql"])
    context.minimum_version = _version(parameters.get("ssl_min_protocol_version", "TLSv1.2"))
    if newest := parameters.get("ssl_max_protocol_version"):
        context.maximum_version = _version(newest)
    if keys := parameters.get("sslkeylogfile"):
        with _file("sslkeylogfile", keys):
            context.keylog_filename = keys
    _trust(context, parameters)
    if parameters.get("sslcertmode") != "disable":
        _identify(context, parameters)
    return context


def _trust(context: ssl.SSLContext, parameters: dict[str, str]) -> None:
    mode = parameters["sslmode"]
    roots = parameters.get("sslrootcert") or home_file(".postgresql/root.crt")
    if mode.startswith("verify") and not roots:
        way_out = "give sslrootcert=FILE, or sslrootcert=system"
        raise JobcompatError(f"sslmode={mode} needs an authority to trust: {way_out}")
    # To verify guards nothing where the connection may go on without TLS.
    if mode in ("allow", "prefer") or not roots:
        context.verify_mode = ssl.CERT_NONE
        return
    if roots == "system":
        context.set_default_verify_paths()
    else:
        with _file("sslrootcert", roots):
            context.load_verify_locations(roots)
    revoked, folder = parameters.get("sslcrl"), parameters.get("sslcrldir")
    if not revoked and not folder:
        revoked = home_file(".postgresql/root.crl")
    if revoked or folder:
        with _file("sslcrl", revoked or folder):
            context.load_verify_locations(revoked, folder)
        context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN


def _identify(context: ssl.SSLContext, parameters: dict[str, str]) -> None:
    if certificate := parameters.get("sslcert") or home_file(".postgresql/postgresql.crt"):
        key = parameters.get("sslkey") or home_file(".postgresql/postgresql.key")
        with _file("sslcert with its sslkey and sslpassword", certificate):
            # With no password at all, OpenSSL would ask on the terminal.
            context.load_cert_chain(certificate, key, parameters.get("sslpassword", ""))


def _version(name: str) -> ssl.TLSVersion:
    return ssl.TLSVersion[name.replace(".", "_")]


@contextmanager
def _file(parameter: str, path: str | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JobcompatError(f"cannot use {parameter}, {path}: {error.strerror}") from None
