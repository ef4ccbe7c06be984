"""Where a webhook may lead. Whoever administers one app must not reach the registry's own network by it."""

import asyncio
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Final, TypeAlias

import httpx

from jobcompat.errors import InvalidInput

Address: TypeAlias = IPv4Address | IPv6Address
Networks: TypeAlias = Sequence[IPv4Network | IPv6Network]

_NAT64: Final = ip_network("64:ff9b::/96")
_IPV6_UNICAST: Final = ip_network("2000::/3")
# Python takes these for public: one has a cloud's metadata in it, and the other is a cloud's own service.
_INTERNAL: Final = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))
# Apart from the loop's own threads, in which a slow name server would hold up everything else.
_RESOLVERS: Final = ThreadPoolExecutor(8, "resolver")


class Private(Exception):
    def __str__(self) -> str:
        return "the address is not a public one, and the server's `--webhook-networks` does not list it"


def check_url(text: str, allowed: Networks) -> None:
    """What shows without a name server. Each attempt checks the addresses of a name anew."""
    url = parsed(text, "url")
    try:
        address = ip_address("127.0.0.1" if url.host == "localhost" else url.host)
    except ValueError:
        return
    if not may_call(address, allowed):
        raise InvalidInput(str(Private()), ("url",))


def parsed(text: str, field: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and not url.userinfo and 0 < (url.port or 1) < 2**16:
            return url
    raise InvalidInput("write it as https://HOST/PATH, with no user or password", (field,))


def origin(text: str) -> str:
    """All that is ever shown of a URL: for a chat tool, the rest is the password."""
    url = httpx.URL(text)
    return f"{url.scheme}://{url.netloc.decode()}"


async def addresses_of(url: httpx.URL, allowed: Networks) -> list[Address]:
    """Raises OSError where the name is not known, and Private where all its addresses are barred."""
    found = await asyncio.get_running_loop().run_in_executor(
        _RESOLVERS, socket.getaddrinfo, url.raw_host, None, socket.AF_UNSPEC, socket.SOCK_STREAM
    )
    addresses = list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))
    callable_ones = [each for each in addresses if may_call(each, allowed)]
    if not callable_ones:
        raise Private
    return callable_ones


def may_call(address: Address, allowed: Networks) -> bool:
    address = _within(address)
    if any(address in network for network in allowed):
        return True
    is_routed = address.version == 4 or address in _IPV6_UNICAST
    is_internal = any(address in network for network in _INTERNAL)
    return is_routed and address.is_global and not address.is_multicast and not is_internal


def _within(address: Address) -> Address:
    """An IPv6 address that only wraps an IPv4 one leads there."""
    if isinstance(address, IPv4Address):
        return address
    translated = IPv4Address(int(address) % 2**32) if address in _NAT64 else None
    return address.ipv4_mapped or address.sixtofour or translated or address
