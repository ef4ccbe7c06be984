"""Schemas, findings and errors in the protocol's JSON."""

from typing import Any, Final

import msgspec
from litestar import Request, Response
from msgspec import UNSET

from jobcompat.api.problems import Responder, encodable
from jobcompat.checks.report import Report
from jobcompat.confluent.model import Entry, Fault, Stored
from jobcompat.values import Json, show

PREFIX: Final = "/confluent"
MEDIA_TYPE: Final = "application/vnd.schemaregistry.v1+json"
_LONGEST_WITNESS: Final = 1000
_NOT_SERVED: Final = "This call of the schema registry protocol is not served here."


def schema_text(schema: Stored, serialized: bool) -> str:
    return schema.serialized if serialized and schema.serialized else schema.text


def of_schema(schema: Stored, serialized: bool) -> dict[str, Json]:
    extras = {"references": schema.references, "metadata": schema.metadata}
    stated = {key: value for key, value in extras.items() if value}
    text = schema_text(schema, serialized)
    return {"guid": schema.guid, "schemaType": schema.type, "schema": text, **stated}


def encoded(schema: Stored, serialized: bool) -> bytes:
    return msgspec.json.encode(of_schema(schema, serialized))


def of_entry(entry: Entry, serialized: bool) -> dict[str, Json]:
    place = {"subject": entry.subject, "version": entry.number, "id": entry.schema.id}
    return place | of_schema(entry.schema, serialized) | {"deleted": entry.deleted}


def messages(report: Report) -> list[str]:
    """One for each finding that blocks."""
    return [
        f"{finding.code}: {finding.message}"
        + ("" if finding.witness is UNSET else f" For example: {show(finding.witness, _LONGEST_WITNESS)}")
        for job in report.jobs
        for finding in job.findings
        if finding.blocks
    ]


def reworded(respond: Responder) -> Responder:
    """Under the prefix, every error takes the protocol's form: also the router's, and the guard's."""

    def answer(request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
        if not f"{request.scope['path']}/".startswith(f"{PREFIX}/"):
            return respond(request, error)
        if isinstance(error, Fault):
            return _error(error.code, str(error), {})
        usual = respond(request, error)
        status = usual.content.status
        return _error(status, _NOT_SERVED if status == 404 else usual.content.detail, usual.headers)

    return answer


def _error(code: int, message: str, headers: dict[str, Any]) -> Response[Any]:
    body = {"error_code": int(code), "message": encodable(message)}
    status = int(str(code)[:3])
    return Response(body, status_code=status, media_type=MEDIA_TYPE, headers=headers)
