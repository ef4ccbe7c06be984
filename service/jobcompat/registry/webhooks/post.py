"""One attempt to hand an event to its receiver, signed as Standard Webhooks says."""

import asyncio
import base64
import hmac
import socket
import ssl
from datetime import datetime
from functools import cache
from typing import Final, NamedTuple

import httpx

from jobcompat.registry.webhooks.addresses import Networks, Private, addresses_of

SECONDS: Final = 15
_CONNECTING_SECONDS: Final = 5


class Outcome(NamedTuple):
    """`words` never quote the receiver, whose answer may be anything."""

    words: str
    status: int = 0

    @property
    def is_delivered(self) -> bool:
        return httpx.codes.is_success(self.status)


def signed_headers(secret: str, id: str, at: datetime, body: bytes) -> dict[str, str]:
    key, timestamp = base64.b64decode(secret.removeprefix("whsec_")), str(int(at.timestamp()))
    signature = base64.b64encode(hmac.digest(key, f"{id}.{timestamp}.".encode() + body, "sha256")).decode()
    return {"webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": f"v1,{signature}"}


async def post(url: str, headers: dict[str, str], body: bytes, allowed: Networks) -> Outcome:
    try:
        async with asyncio.timeout(SECONDS):
            status = await _status(httpx.URL(url), headers, body, allowed)
    except Private as barred:
        return Outcome(f"not sent: {barred}")
    except (TimeoutError, httpx.TimeoutException):
        return Outcome("no answer in time")
    except socket.gaierror:
        return Outcome("its host's name is not known")
    except (httpx.TransportError, OSError) as error:
        is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        return Outcome("its certificate is not trusted" if is_untrusted else "the connection failed")
    note = ", and no redirect is followed" if httpx.codes.is_redirect(status) else ""
    return Outcome(f"answered {status}{note}", status)


async def _status(url: httpx.URL, headers: dict[str, str], body: bytes, allowed: Networks) -> int:
    """It goes to an address that was checked, since a second look-up of the name might give another."""
    own = {"host": url.netloc.decode(), "content-type": "application/json", "user-agent": "jobcompat"}
    options = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECTING_SECONDS}}
    addresses = await addresses_of(url, allowed)
    # A bare transport follows no redirect, takes no proxy from the environment and logs no URL.
    async with httpx.AsyncHTTPTransport(verify=_trusted()) as transport:
        while True:
            direct = url.copy_with(host=str(addresses.pop(0)))
            request = httpx.Request("POST", direct, headers=own | headers, content=body, extensions=options)
            try:
                return (await transport.handle_async_request(request)).status_code
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if not addresses:
                    raise


@cache
def _trusted() -> ssl.SSLContext:
    return ssl.create_default_context()
