"""The calls on schemas, by id and by guid."""

from jobcompat.confluent.routes.answers import of_entry, of_schema, schema_text
from jobcompat.confluent.routes.request import ProtocolRequest
from jobcompat.confluent.store import queries
from jobcompat.values import Json


async def get_by_id(call: ProtocolRequest) -> Json:
    if not call.flag("fetchMaxId"):
        return await call.cache.get(call.id, call.serialized)
    (schema,) = await queries.get_schemas(call.store, call.id)
    async with call.store.read() as tx:
        return of_schema(schema, call.serialized) | {"maxId": await queries.highest_id(tx)}


async def get_by_guid(call: ProtocolRequest) -> bytes:
    return await call.cache.get(call.guid, call.serialized)


async def get_text(call: ProtocolRequest) -> bytes:
    (schema,) = await queries.get_schemas(call.store, call.id)
    return schema_text(schema, call.serialized).encode()


async def list_ids(call: ProtocolRequest) -> Json:
    return [{"context": ".", "id": schema.id} for schema in await queries.get_schemas(call.store, call.guid)]


async def list_versions(call: ProtocolRequest) -> Json:
    uses = await queries.list_uses(call.store, call.id, call.listing)
    return [{"subject": subject, "version": number} for subject, number in uses]


async def list_subjects(call: ProtocolRequest) -> Json:
    return await queries.list_users(call.store, call.id, call.listing)


async def list_schemas(call: ProtocolRequest) -> Json:
    entries = await queries.list_entries(call.store, call.prefix, call.flag("latestOnly"), call.listing)
    return [of_entry(entry, call.serialized) for entry in entries]
