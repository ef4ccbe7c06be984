"""A dry run of a schema that was never seen, in each format: uv run benchmarks/dry_runs.py

Each adds one optional field to the twenty of the stored version. Of fifty versions, all count. Natively they
differ in the value of one field, and under Confluent's protocol each has added a field to the one before.
"""

import argparse
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

from harness import HEADER, Server, bare_costs, database, registry, row
from payloads import contract, schema

FRESH = count(1000)
TYPES = {"jsonschema": "JSON", "avro": "AVRO", "protobuf": "PROTOBUF"}


def native(server: Server, format: str, added: list[int], query: str = "") -> None:
    sent = schema(format, added)
    if format == "jsonschema":
        del sent["additionalProperties"]  # Or old workers would refuse the new field.
    body = {"name": "job", "input": {"format": format, "schema": sent}}
    server.call(f"/v1/apps/{format}/jobs/job/versions{query}", body)


def revision(server: Server, app: str, query: str = "") -> None:
    server.call(f"/v1/apps/{app}/jobs/job/versions{query}", contract("job", next(FRESH)))


def offer(format: str, added: list[int]) -> dict[str, Any]:
    text = schema(format, added)
    return {"schemaType": TYPES[format], "schema": text if format == "protobuf" else json.dumps(text)}


def confluent(server: Server, subject: str, format: str, known: int) -> None:
    path = f"/confluent/compatibility/subjects/{subject}/versions"
    answer = server.call(path, offer(format, [*range(known), next(FRESH)]))
    assert json.loads(answer)["is_compatible"]


def loads(server: Server) -> Iterator[tuple[str, Callable[[], None], int, str]]:
    for format in (*TYPES, "call"):
        native(server, format, [])
        yield (
            f"native, {format}",
            lambda f=format: native(server, f, [next(FRESH)], "?dryRun=true"),
            200,
            "3x",
        )
    for format in TYPES:
        server.call(f"/confluent/subjects/{format}/versions", offer(format, []))
        yield f"Confluent, {format}", partial(confluent, server, format, format, 0), 200, "3x"
    for versions, target in (1, "3x"), (50, "15x"):
        for _ in range(versions):
            revision(server, f"of{versions}")
        again = partial(revision, server, f"of{versions}", "?dryRun=true")
        yield f"native, with `reads`, against {versions}", again, 200, target
    for format in TYPES:
        subject = f"{format}50"
        for version in range(50):
            server.call(
                f"/confluent/subjects/{subject}/versions?force=true", offer(format, list(range(version)))
            )
        server.call(f"/confluent/config/{subject}", {"compatibility": "BACKWARD_TRANSITIVE"}, "PUT")
        yield f"Confluent, {format}, against 50", partial(confluent, server, subject, format, 49), 100, "15x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the rows to measure")
    only = parser.parse_args().only
    with database() as url, registry(url) as server:
        print(HEADER)
        server.call("/health")
        _, bare = bare_costs(url)
        for work, request, times, target in loads(server):
            if re.search(only, work):
                row(work, server.cost(request, times), "one row", bare, target)


if __name__ == "__main__":
    main()
