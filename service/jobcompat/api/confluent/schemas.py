"""The calls on schemas, by id and by guid."""

from typing import get_args

from jobcompat.api.confluent.answers import of_entry, of_schema, schema_text
from jobcompat.api.confluent.calls import Call
from jobcompat.registry.subjects import finding
from jobcompat.registry.subjects.model import SchemaType
from jobcompat.values import Json


async def get_by_id(call: Call) -> Json:
    if not call.flag("fetchMaxId"):
        return await call.cache.get(call.id, call.serialized)
    (schema,) = await finding.get_schemas(call.store, call.id)
    async with call.store.read() as tx:
        return of_schema(schema, call.serialized) | {"maxId": await finding.highest_id(tx)}


async def get_by_guid(call: Call) -> bytes:
    return await call.cache.get(call.guid, call.serialized)


async def get_text(call: Call) -> bytes:
    (schema,) = await finding.get_schemas(call.store, call.id)
    return schema_text(schema, call.serialized).encode()


async def list_ids(call: Call) -> Json:
    return [{"context": ".", "id": schema.id} for schema in await finding.get_schemas(call.store, call.guid)]


async def list_versions(call: Call) -> Json:
    uses = await finding.list_uses(call.store, call.id, call.listing)
    return [{"subject": subject, "version": number} for subject, number in uses]


async def list_subjects(call: Call) -> Json:
    return await finding.list_users(call.store, call.id, call.listing)


async def list_schemas(call: Call) -> Json:
    entries = await finding.list_entries(call.store, call.prefix, call.flag("latestOnly"), call.listing)
    return [of_entry(entry, call.serialized) for entry in entries]


async def list_types(_: Call) -> Json:
    return get_args(SchemaType)
