"""The two ways to write libpq's parameters: a URL, or `name=value` words.

No message quotes the text: where it is malformed, any part of it may be the password.
"""

import re
from collections.abc import Container
from typing import Final
from urllib.parse import unquote

from jobcompat.errors import JobcompatError

_URL: Final = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(.*)", re.DOTALL)
# More lenient than libpq: a password may hold /, ? and @ as they are. An @ after `?name=` is the query's.
_LOGIN: Final = re.compile(r"([^:/?]*)(?::((?:(?!\?\w+=)[^@])*(?:@[^@/?]*)*))?@")
_HOST_AND_PORT: Final = re.compile(r"\[(.+)\](?::(.*))?|([^:/]*):([^:]*)")
_WORD: Final = re.compile(r"\s*(\w+)\s*=\s*(?:'((?:\\.|[^\\'])*)'|((?!')(?:\\.|[^\\\s])*))\s*")


def parse(text: str, keywords: Container[str]) -> dict[str, str]:
    """Words can only be `keywords`. A URL's options can have any name."""
    text = text.strip()
    url = _URL.fullmatch(text)
    return _from_url(url[1]) if url else _from_words(text, keywords)


def split_port(address: str) -> tuple[str, str]:
    """The port is empty where `address` has none."""
    found = _HOST_AND_PORT.fullmatch(address)
    if not found:
        return address, ""
    return found[1] or found[3], found[2] or found[4] or ""


def _from_url(rest: str) -> dict[str, str]:
    user = password = ""
    if login := _LOGIN.match(rest):
        user, password, rest = login[1], login[2] or "", rest[login.end() :]
    place, _, query = rest.partition("?")
    if password and "@" in place:
        raise JobcompatError("the database URL is ambiguous: write each @ in a password or a name as %40")
    addresses, _, database = place.partition("/")
    hosts, ports = zip(*map(split_port, addresses.split(",")), strict=True)
    parts = {"user": user, "password": password, "dbname": database, "host": ",".join(hosts)}
    if any(ports):
        parts["port"] = ",".join(ports)
    return {name: unquote(value) for name, value in parts.items() if value} | _from_query(query)


def _from_query(query: str) -> dict[str, str]:
    parameters = {}
    for pair in filter(None, query.split("&")):
        name, equals, value = pair.partition("=")
        if not equals:
            raise _malformed()
        # A + is itself to libpq. Tools that build URLs write it for the spaces between options.
        if name == "options":
            value = value.replace("+", " ")
        parameters[unquote(name)] = unquote(value)
    return parameters


def _from_words(text: str, keywords: Container[str]) -> dict[str, str]:
    parameters: dict[str, str] = {}
    while text or not parameters:
        word = _WORD.match(text)
        # A whole URL behind a name would be shown as the host or the database, with its password.
        if not word or word[1] not in keywords or _URL.search(word[0]):
            raise _malformed()
        parameters[word[1]] = re.sub(r"\\(.)", r"\1", word[2] or word[3] or "")
        text = text[word.end() :]
    return parameters


def _malformed() -> JobcompatError:
    example = "postgresql://user:password@host:5432/name?option=value"
    return JobcompatError(f"the database URL must look like {example}")
