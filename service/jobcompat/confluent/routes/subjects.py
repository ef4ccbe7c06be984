"""The calls on subjects and their versions."""

from urllib.parse import unquote

from jobcompat.api.access import require
from jobcompat.checks.report import Report
from jobcompat.confluent.model import Code, Fault
from jobcompat.confluent.routes.answers import messages, of_entry, schema_text
from jobcompat.confluent.routes.request import ProtocolRequest
from jobcompat.confluent.store import deletion, lookups, queries, registration
from jobcompat.errors import InvalidInput
from jobcompat.values import Json


async def list_subjects(call: ProtocolRequest) -> Json:
    return await queries.list_subjects(call.store, call.prefix, call.listing)


async def list_versions(call: ProtocolRequest) -> Json:
    signed = call.flag("deletedAsNegative")
    found = await queries.list_versions(call.store, call.subject, call.listing)
    return [-number if signed and deleted else number for number, deleted in found]


async def get_version(call: ProtocolRequest) -> Json:
    entry = await queries.get_version(call.store, call.subject, call.version, call.shown)
    return of_entry(entry, call.serialized)


async def get_version_text(call: ProtocolRequest) -> bytes:
    entry = await queries.get_version(call.store, call.subject, call.version, call.shown)
    return schema_text(entry.schema, call.serialized).encode()


async def get_by_metadata(call: ProtocolRequest) -> Json:
    keys, values = call.texts("key"), call.texts("value")
    if len(keys) != len(values):
        raise InvalidInput("give a `value` for each `key`")
    given = dict(zip(keys, values, strict=True))
    # Python's client escapes these twice.
    spellings = given, {unquote(key): unquote(value) for key, value in given.items()}
    entry = await queries.latest_with(call.store, call.subject, spellings, call.shown)
    return of_entry(entry, call.serialized)


async def list_referrers(call: ProtocolRequest) -> Json:
    return await queries.list_referrers(call.store, call.subject, call.version, call.listing)


async def look_up(call: ProtocolRequest) -> Json:
    subject, offer = call.subject, await call.offer()
    entry = await lookups.look_up(call.store, subject, offer, call.flag("normalize"), call.shown)
    return of_entry(entry, call.serialized)


async def register(call: ProtocolRequest) -> Json:
    if force := call.flag("force"):
        require(call.request, "admin")
    subject, serialized, offer = call.subject, call.serialized, await call.offer()
    done = await registration.register(
        call.store, subject, offer, normalize=call.flag("normalize"), force=force, by=call.by
    )
    if isinstance(done, Report):
        verdict = "is not proved compatible" if done.verdict == "unproven" else "is incompatible"
        start = f"The new schema {verdict} with an earlier schema of the subject `{subject}`."
        way_out = next(finding.help for finding in done.jobs[0].findings if finding.blocks)
        raise Fault(Code.INCOMPATIBLE, "\n".join([start, *messages(done), way_out]))
    return of_entry(done, serialized)


async def check(call: ProtocolRequest) -> Json:
    subject, verbose = call.subject, call.flag("verbose")
    number = call.version if "version" in call.request.path_params else None
    try:
        report = await lookups.try_out(call.store, subject, await call.offer(), number)
    except Fault as fault:
        if verbose and fault.code == Code.BAD_SCHEMA:
            return {"is_compatible": False, "messages": [str(fault)]}
        raise
    answer: Json = {"is_compatible": report.verdict == "compatible"}
    return answer | {"messages": messages(report)} if verbose else answer


async def delete_subject(call: ProtocolRequest) -> Json:
    permanent = call.flag("permanent")
    numbers = await deletion.delete_subject(call.store, call.subject, permanent, call.by)
    if permanent:
        call.cache.forget()
    return numbers


async def delete_version(call: ProtocolRequest) -> Json:
    permanent = call.flag("permanent")
    number = await deletion.delete_version(call.store, call.subject, call.version, permanent, call.by)
    if permanent:
        call.cache.forget()
    return number
