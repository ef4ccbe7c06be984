"""From a request to what a call needs. Unlike the native API, this passes over unknown query parameters."""

import re
from collections.abc import Collection
from typing import Any, Final, TypeVar
from urllib.parse import parse_qs

from litestar import Request
from msgspec import Struct

from jobcompat.api.access import caller
from jobcompat.api.inputs import parsed, read_bytes
from jobcompat.confluent.model import LARGEST, LATEST, Code, Fault, Offer, bad_schema, no_schema
from jobcompat.confluent.store.cache import SchemaCache
from jobcompat.confluent.store.config import ALL
from jobcompat.confluent.store.queries import Listing, Shown
from jobcompat.contracts.documents import read_json
from jobcompat.contracts.model import Name
from jobcompat.contracts.parser import parse
from jobcompat.errors import InvalidInput
from jobcompat.registry.db.store import Store
from jobcompat.values import Json, show

S = TypeVar("S", bound=Struct)

_INTEGER: Final = re.compile(r"-?[0-9]{1,10}")
_GUID: Final = re.compile(r"[0-9a-f-]{36}")
_DEFAULT_CONTEXT: Final = ":.:"
_RULE_SETS: Final = ("ruleSet", "defaultRuleSet", "overrideRuleSet")
# A version that another registry gave out can be sent on as it is.
_DESCRIPTIVE: Final = ("subject", "ts", "deleted")


class ProtocolRequest:
    def __init__(self, request: Request[Any, Any, Any], store: Store, cache: SchemaCache) -> None:
        self.request = request
        self.store = store
        self.cache = cache
        query = request.scope["query_string"]
        self._query = parse_qs(query.decode(errors="replace")) if query else {}

    @property
    def by(self) -> str | None:
        return caller(self.request)

    @property
    def subject(self) -> str:
        """`ALL` where the path has none."""
        given = self.request.path_params.get("subject")
        return ALL if given is None else _subject(given)

    @property
    def prefix(self) -> str:
        given = self.text("subjectPrefix", "subject").removeprefix(":*:").removeprefix(_DEFAULT_CONTEXT)
        if "\0" in given:
            raise Fault(Code.BAD_SUBJECT, "No subject has U+0000.")
        return given

    @property
    def version(self) -> int:
        given = self.request.path_params["version"]
        if given in ("latest", "-1"):
            return LATEST
        if _INTEGER.fullmatch(given) and 0 < int(given) <= LARGEST:
            return int(given)
        rule = f"The specified version must be `latest` or from 1 to {LARGEST}"
        raise Fault(Code.BAD_VERSION, f"{rule}, so {show(given)} is not a valid version id.")

    @property
    def id(self) -> int:
        given = self.request.path_params["id"]
        if _INTEGER.fullmatch(given) and 0 < int(given) <= LARGEST:
            return int(given)
        raise no_schema(show(given))

    @property
    def guid(self) -> str:
        given: str = self.request.path_params["guid"].lower()
        if _GUID.fullmatch(given):
            return given
        raise no_schema(show(given))

    @property
    def shown(self) -> Shown:
        return "all" if self.flag("deleted") else "live"

    @property
    def listing(self) -> Listing:
        offset, limit = self._integer("offset", 0), self._integer("limit", -1)
        shown = "deleted" if self.flag("deletedOnly", "deleted_only") else self.shown
        return Listing(shown, max(offset, 0), None if limit < 0 else limit)

    @property
    def serialized(self) -> bool:
        if (given := self.text("format")) not in ("", "serialized"):
            raise Fault(Code.NOT_SERVED, f"The format {show(given)} is not served: only `serialized` is.")
        return bool(given)

    def texts(self, name: str) -> list[str]:
        return self._query.get(name, [])

    def text(self, *names: str) -> str:
        for name in names:
            if name in self._query:
                return self._query[name][0]
        return ""

    def flag(self, *names: str) -> bool:
        if (given := self.text(*names).lower()) not in ("", "true", "false"):
            raise InvalidInput("this is `true` or `false`", names[:1])
        return given == "true"

    def _integer(self, name: str, default: int) -> int:
        given = self.text(name) or str(default)
        if not _INTEGER.fullmatch(given) or int(given) > LARGEST:
            raise InvalidInput(f"this is a whole number of at most {LARGEST}", (name,))
        return int(given)

    async def body(self, model: type[S], ignored: Collection[str] = ()) -> S:
        body = await read_bytes(self.request)
        return await parsed(lambda: _parsed(body, model, ignored), body)

    async def offer(self) -> Offer:
        try:
            return await self.body(Offer, _DESCRIPTIVE)
        except InvalidInput as error:
            raise bad_schema(f"in the request, {error}") from None


def _subject(given: str) -> str:
    name = given.removeprefix(_DEFAULT_CONTEXT)
    if name.startswith((":.", ":*:")):
        raise Fault(Code.BAD_SUBJECT, f"{show(given)} names a context, and only the default one is served.")
    try:
        subject: str = parse(name, Name)
    except InvalidInput:
        rule = "1 to 255 characters, with no control character and no space at an end"
        raise Fault(Code.BAD_SUBJECT, f"A subject has {rule}: {show(given)} is none.") from None
    return subject


def _parsed(body: bytes, model: type[S], ignored: Collection[str]) -> S:
    """What is not served is refused where it asks for anything: a caller would count on it."""
    document = read_json(body)
    given = document if isinstance(document, dict) else {}
    for key, value in given.items():
        if key not in (*model.__struct_encode_fields__, *ignored) and _says_something(value):
            if key in _RULE_SETS:
                raise Fault(Code.RULE_SET, f"`{key}` is not served: this registry keeps and runs no rules.")
            raise Fault(Code.NOT_SERVED, f"{show(key)} is not served: leave it out.")
    return parse(document, model)


def _says_something(value: Json) -> bool:
    return any(map(_says_something, value.values())) if isinstance(value, dict) else bool(value)
