"""How the cost of a check grows with a union and with nesting: uv run benchmarks/large_schemas.py

Each check adds one optional field to a schema that no cache has seen. It is the CPU time of `compare`, the
least of five.
"""

import time
from collections.abc import Callable
from itertools import count
from typing import Any

from jobcompat.checks.offline import compare
from jobcompat.contracts.model import Contract, Shape

FRESH = count()
TEXT = {"type": "string"}


def union(size: int, name: str, added: dict[str, Any]) -> dict[str, Any]:
    """As pydantic writes a discriminated union. The branch in the middle gets `added`."""
    models = {
        f"Event{n}": {
            "type": "object",
            "required": ["kind", name],
            "properties": {"kind": {"const": f"event{n}"}, name: TEXT, f"field{n}": TEXT}
            | (added if n == size // 2 else {}),
        }
        for n in range(size)
    }
    branches = [{"$ref": f"#/$defs/{model}"} for model in models]
    return {"oneOf": branches, "discriminator": {"propertyName": "kind"}, "$defs": models}


def nested(depth: int, name: str, added: dict[str, Any]) -> dict[str, Any]:
    """Each model has the next as a field, and again as one that may be null. The last gets `added`."""
    models: dict[str, Any] = {f"Model{depth}": {"type": "object", "properties": {name: TEXT} | added}}
    for level in range(depth):
        inner = {"$ref": f"#/$defs/Model{level + 1}"}
        fields = {"first": inner, "second": {"anyOf": [inner, {"type": "null"}], "default": None}}
        models[f"Model{level}"] = {"type": "object", "required": ["first"], "properties": fields}
    return {"$ref": "#/$defs/Model0", "$defs": models}


def measure(schema: Callable[[int, str, dict[str, Any]], dict[str, Any]], size: int) -> tuple[float, int]:
    times = []
    for _ in range(5):
        name = f"id{next(FRESH)}"
        old, new = (Contract("job", input=Shape(schema(size, name, added))) for added in ({}, {"note": TEXT}))
        start = time.process_time()
        report = compare([old], [new])
        times.append(time.process_time() - start)
    assert report.verdict == "compatible"
    return min(times), sum(finding.severity == "warning" for finding in report.jobs[0].findings)


def main() -> None:
    print("| Schema | CPU | Ratio | Warnings |\n" + "| --- " * 4 + "|")
    for words, schema, sizes in ("a union of {}", union, (20, 200)), ("{} deep", nested, (2, 4, 8, 16)):
        first = None
        for size in sizes:
            seconds, warnings = measure(schema, size)
            first = first or seconds
            print(f"| {words.format(size)} | {seconds * 1000:.0f} ms | {seconds / first:.1f}x | {warnings} |")


if __name__ == "__main__":
    main()
