"""The calls on subjects and their versions."""

from urllib.parse import unquote

from jobcompat.api.access import require
from jobcompat.api.confluent.answers import messages, of_entry, schema_text
from jobcompat.api.confluent.calls import Call
from jobcompat.checks.report import Report
from jobcompat.errors import InvalidInput
from jobcompat.registry.subjects import checking, deleting, finding, registering
from jobcompat.registry.subjects.model import Code, Fault
from jobcompat.values import Json


async def list_subjects(call: Call) -> Json:
    return await finding.list_subjects(call.store, call.prefix, call.listing)


async def list_versions(call: Call) -> Json:
    signed = call.flag("deletedAsNegative")
    found = await finding.list_versions(call.store, call.subject, call.listing)
    return [-number if signed and deleted else number for number, deleted in found]


async def get_version(call: Call) -> Json:
    return of_entry(
        await finding.get_version(call.store, call.subject, call.version, call.shown), call.serialized
    )


async def get_version_text(call: Call) -> bytes:
    entry = await finding.get_version(call.store, call.subject, call.version, call.shown)
    return schema_text(entry.schema, call.serialized).encode()


async def get_by_metadata(call: Call) -> Json:
    keys, values = call.texts("key"), call.texts("value")
    if len(keys) != len(values):
        raise InvalidInput("give a `value` for each `key`")
    given = dict(zip(keys, values, strict=True))
    # Python's client escapes these twice.
    spellings = given, {unquote(key): unquote(value) for key, value in given.items()}
    return of_entry(
        await finding.latest_with(call.store, call.subject, spellings, call.shown), call.serialized
    )


async def list_referrers(call: Call) -> Json:
    return await finding.list_referrers(call.store, call.subject, call.version, call.listing)


async def look_up(call: Call) -> Json:
    subject, offer = call.subject, await call.offer()
    entry = await checking.look_up(call.store, subject, offer, call.flag("normalize"), call.shown)
    return of_entry(entry, call.serialized)


async def register(call: Call) -> Json:
    if force := call.flag("force"):
        require(call.request, "admin")
    subject, serialized, offer = call.subject, call.serialized, await call.offer()
    done = await registering.register(
        call.store, subject, offer, normalize=call.flag("normalize"), force=force, by=call.by
    )
    if isinstance(done, Report):
        verdict = "is not proved compatible" if done.verdict == "unproven" else "is incompatible"
        start = f"The new schema {verdict} with an earlier schema of the subject `{subject}`."
        way_out = next(finding.help for finding in done.jobs[0].findings if finding.blocks)
        raise Fault(Code.INCOMPATIBLE, "\n".join([start, *messages(done), way_out]))
    return of_entry(done, serialized)


async def check(call: Call) -> Json:
    subject, verbose = call.subject, call.flag("verbose")
    number = call.version if "version" in call.request.path_params else None
    try:
        report = await checking.try_out(call.store, subject, await call.offer(), number)
    except Fault as fault:
        if verbose and fault.code == Code.BAD_SCHEMA:
            return {"is_compatible": False, "messages": [str(fault)]}
        raise
    answer: Json = {"is_compatible": report.verdict == "compatible"}
    return answer | {"messages": messages(report)} if verbose else answer


async def delete_subject(call: Call) -> Json:
    permanent = call.flag("permanent")
    numbers = await deleting.delete_subject(call.store, call.subject, permanent, call.by)
    if permanent:
        call.cache.forget()
    return numbers


async def delete_version(call: Call) -> Json:
    permanent = call.flag("permanent")
    number = await deleting.delete_version(call.store, call.subject, call.version, permanent, call.by)
    if permanent:
        call.cache.forget()
    return number
