"""Every call that is served, with the least role that it takes. None is open."""

import base64
from collections.abc import Awaitable, Callable
from typing import Any, Final, NamedTuple, get_args

import msgspec
from litestar import Request
from litestar.handlers import HTTPRouteHandler
from litestar.response.base import ASGIResponse
from litestar.types import Method

from jobcompat.api.access import Connection, Rule, bearer, unauthorized
from jobcompat.confluent.model import SUBJECTS_APP, SchemaType
from jobcompat.confluent.routes import config, schemas, subjects
from jobcompat.confluent.routes.answers import MEDIA_TYPE, PREFIX, encoded
from jobcompat.confluent.routes.request import ProtocolRequest
from jobcompat.confluent.store.cache import SchemaCache
from jobcompat.messages import TokenRole
from jobcompat.registry.db.store import Store
from jobcompat.values import Json


class Route(NamedTuple):
    """`function` gives a JSON value, or the bytes of the answer."""

    role: TokenRole
    method: Method
    path: str
    function: Callable[[ProtocolRequest], Awaitable[Json]]


def _always(answer: Json) -> Callable[[ProtocolRequest], Awaitable[Json]]:
    async def function(_: ProtocolRequest) -> Json:
        return answer

    return function


ROUTES: Final = (
    Route("read", "GET", "/", _always({})),
    Route("read", "GET", "/contexts", _always(["."])),
    # Serializers ask this first. With none, they name the subject after the topic.
    Route("read", "GET", "/associations/resources/{namespace}/{name}", _always([])),
    Route("read", "GET", "/schemas", schemas.list_schemas),
    Route("read", "GET", "/schemas/types", _always(get_args(SchemaType))),
    Route("read", "GET", "/schemas/ids/{id}", schemas.get_by_id),
    Route("read", "GET", "/schemas/ids/{id}/schema", schemas.get_text),
    Route("read", "GET", "/schemas/ids/{id}/subjects", schemas.list_subjects),
    Route("read", "GET", "/schemas/ids/{id}/versions", schemas.list_versions),
    Route("read", "GET", "/schemas/guids/{guid}", schemas.get_by_guid),
    Route("read", "GET", "/schemas/guids/{guid}/ids", schemas.list_ids),
    Route("read", "GET", "/subjects", subjects.list_subjects),
    Route("read", "POST", "/subjects/{subject}", subjects.look_up),
    Route("read", "GET", "/subjects/{subject}/metadata", subjects.get_by_metadata),
    Route("read", "GET", "/subjects/{subject}/versions", subjects.list_versions),
    Route("read", "GET", "/subjects/{subject}/versions/{version}", subjects.get_version),
    Route("read", "GET", "/subjects/{subject}/versions/{version}/schema", subjects.get_version_text),
    Route("read", "GET", "/subjects/{subject}/versions/{version}/referencedby", subjects.list_referrers),
    Route("read", "POST", "/compatibility/subjects/{subject}/versions", subjects.check),
    Route("read", "POST", "/compatibility/subjects/{subject}/versions/{version}", subjects.check),
    Route("read", "GET", "/config", config.get_config),
    Route("read", "GET", "/config/{subject}", config.get_config),
    Route("read", "GET", "/mode", config.get_mode),
    Route("read", "GET", "/mode/{subject}", config.get_mode),
    # With `force=true`, this takes an admin.
    Route("publish", "POST", "/subjects/{subject}/versions", subjects.register),
    Route("admin", "DELETE", "/subjects/{subject}", subjects.delete_subject),
    Route("admin", "DELETE", "/subjects/{subject}/versions/{version}", subjects.delete_version),
    Route("admin", "PUT", "/config", config.set_config),
    Route("admin", "PUT", "/config/{subject}", config.set_config),
    Route("admin", "DELETE", "/config", config.delete_config),
    Route("admin", "DELETE", "/config/{subject}", config.delete_config),
    Route("admin", "PUT", "/mode", config.set_mode),
    Route("admin", "PUT", "/mode/{subject}", config.set_mode),
    Route("admin", "DELETE", "/mode", config.delete_mode),
    Route("admin", "DELETE", "/mode/{subject}", config.delete_mode),
)


def handlers(store: Store) -> list[HTTPRouteHandler]:
    cache = SchemaCache(store, encoded)

    def handler(route: Route) -> HTTPRouteHandler:
        async def handle(request: Request[Any, Any, Any]) -> ASGIResponse:
            answer = await route.function(ProtocolRequest(request, store, cache))
            body = answer if isinstance(answer, bytes) else msgspec.json.encode(answer)
            return ASGIResponse(body=body, media_type=MEDIA_TYPE)

        rule = Rule(route.role, SUBJECTS_APP, secret=_basic_or_bearer)
        path = PREFIX + route.path.replace("}", ":str}")
        return HTTPRouteHandler(path, http_method=route.method, status_code=200, opt=rule.opt)(handle)

    return list(map(handler, ROUTES))


def _basic_or_bearer(connection: Connection) -> str:
    """Under Basic, the token is the password. The user's name counts for nothing."""
    scheme, _, given = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return bearer(connection)
    try:
        return base64.b64decode(given.strip(), validate=True).decode("latin-1").partition(":")[2]
    except ValueError:
        raise unauthorized("Basic credentials are `USER:TOKEN` in base64.") from None
