"""The OpenAPI document, from the same declarations that read the requests."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from inspect import getdoc
from typing import Any, Final

from msgspec import Struct

from jobcompat.api.access import TOKEN_VARIABLE
from jobcompat.api.inputs import MOST_BODY_MIB
from jobcompat.api.operations import Operation
from jobcompat.api.problems import MEDIA_TYPE, ConflictProblem, InvalidProblem, Problem
from jobcompat.api.schemas import describe
from jobcompat.frameworks import SCANNABLE
from jobcompat.registry.checkers.shares import MOST_CHECKS_OF_A_TOKEN
from jobcompat.values import Json

_ABOUT: Final = f"""\
A compatibility registry for background jobs: can every worker that might receive a queued job still read
it, and does it read what the producer meant?

Bodies are JSON, whatever their Content-Type, of up to {MOST_BODY_MIB} MiB. An unknown key or query
parameter is an error. Percent-encode names in a path, slashes too. Errors are RFC 9457 problem documents.
"""
_PROBLEMS: Final = {409: ConflictProblem, 422: InvalidProblem}
_INVOICE: Final = {
    "type": "object",
    "required": ["invoiceId"],
    "properties": {"invoiceId": {"type": "integer"}},
}
_FIRST_CONTRACT: Final = {"name": "send_invoice", "input": {"schema": _INVOICE}}
_NOTHING_QUEUED: Final[Json] = {"gaps": [], "total": 0, "nameless": 0, "jobs": {}}
_COUNTS: Final = {"framework": "celery", "queues": ["celery"], **_NOTHING_QUEUED}
# Something that works, to start from in "Try it out".
_EXAMPLES: Final[dict[str, Json]] = {
    "NewVersion": _FIRST_CONTRACT,
    "Release": {"release": "v1", "jobs": [_FIRST_CONTRACT]},
    "Comparison": {"previous": [_FIRST_CONTRACT], "next": [_FIRST_CONTRACT]},
    "Payload": {"payload": {"invoiceId": 7}},
    "Experiment": {"intent": {"amountMinor": 1200, "currency": "EUR"}},
    "Choice": {"queued": "1"},
    "Retire": {"workers": [1], "reason": "Version 2 runs everywhere."},
    "NewToken": {"name": "billing-ci", "role": "deploy", "apps": ["billing"], "expiresIn": "90d"},
    "NewWebhook": {"url": "https://chat.example.com/hooks/1", "events": ["hold.ended"]},
    "Configure": {"retention": "30d"},
    "Deployment": {"environment": "production", "release": "v1"},
    "WorkerReport": {"environment": "production", "release": "v1", "worker": "host:1", "parked": 0},
    "Scan": {"environment": "staging", "broker": "main", "serial": 1, "counts": _COUNTS},
    "ForgetScan": {"environment": "staging", "broker": "main"},
}


def document(operations: Sequence[Operation]) -> Json:
    types: list[Any] = [Problem, *_PROBLEMS.values()]
    types += [kind for op in operations for kind in (op.body, op.answer) if kind]
    schemas, named = describe(types, "#/components/schemas/")
    for model in "Counts", "ScanSummary":
        named[model]["properties"]["framework"] = {"enum": sorted(SCANNABLE)}
    schema_of = dict(zip(types, schemas, strict=True))
    paths: dict[str, Json] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _operation(operation, schema_of)
    token = {"type": "http", "scheme": "bearer", "description": f"Needed where {TOKEN_VARIABLE} is set."}
    return {
        "openapi": "3.1.0",
        "info": {"title": "jobcompat", "version": version("jobcompat"), "description": _ABOUT},
        "security": [{"token": []}, {}],
        "paths": paths,
        "components": {"schemas": named, "securitySchemes": {"token": token}},
    }


def _operation(operation: Operation, schema_of: dict[Any, Json]) -> Json:
    summary, _, description = (getdoc(operation.function) or "").partition("\n\n")
    described: Json = {
        "operationId": operation.function.__name__,
        "tags": [operation.group],
        "summary": summary.removesuffix("."),
        "description": description,
        "parameters": [*_parameters(operation.steps, "path"), *_parameters(operation.query, "query")],
        "responses": {},
    }
    for status, meaning in sorted(_outcomes(operation).items()):
        if status < 400:
            content = {"application/json": {"schema": schema_of[operation.answer]}}
        else:
            content = {MEDIA_TYPE: {"schema": schema_of[_PROBLEMS.get(status, Problem)]}}
        body_of_it = {} if status == 204 else {"content": content}
        described["responses"][str(status)] = {"description": meaning, **body_of_it}
    if body := operation.body:
        sent = {"schema": schema_of[body], "example": _EXAMPLES[body.__name__]}
        described["requestBody"] = {"required": True, "content": {"application/json": sent}}
    if operation.open:
        described["security"] = []
    return described


def _outcomes(operation: Operation) -> dict[int, str]:
    outcomes = {
        403: "No token is set, and the request names another host or is a write from another site.",
        422: "The request is malformed.",
        503: "The database does not answer, or a check was killed. Try again.",
    }
    if not operation.open:
        outcomes[401] = "The token is missing, wrong, revoked or expired."
        outcomes[429] = f"The token has {MOST_CHECKS_OF_A_TOKEN} checks running or waiting. Try again."
        lacking = f"The token lacks the role `{operation.role}`, or is not for this app."
        outcomes[403] = f"{lacking} Or: {outcomes[403]}"
    if operation.body:
        outcomes[413] = f"The body has more than {MOST_BODY_MIB} MiB."
    return {**outcomes, **operation.outcomes}


def _parameters(model: type[Struct], where: str) -> Iterator[Json]:
    _, named = describe([model], "")
    fields = named[model.__name__]
    for name, schema in fields["properties"].items():
        about = {"description": schema.pop("description")} if "description" in schema else {}
        # A parameter is left out, never null.
        if {"type": "null"} in schema.get("anyOf", ()):
            schema = schema["anyOf"][0]
        yield {"name": name, "in": where, "required": name in fields["required"], "schema": schema, **about}
