"""How long `jobcompat check` takes offline, as a whole process, beside a bare start of Python.

    uv run benchmarks/offline.py [--rounds N] [--keep FOLDER]

No two jobs are alike: each has a contract in YAML, and a JSON Schema file of about ten fields, which for
every third job refers to a shared file. With intent, each also declares two facts and has an example. By
turns, a changed job gains a required field, which is refused, or an optional one.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

NOUNS = ("account", "invoice", "order", "parcel", "refund", "report", "seat", "tenant", "ticket", "upload")
ADDRESS = {
    "type": "object",
    "required": ["street", "country"],
    "properties": {"street": {"type": "string"}, "country": {"type": "string", "pattern": "^[A-Z]{2}$"}},
}
INTENT = """\
  intent:
    amountMinor: payload.amountCents * {factor}
    currency: "has(payload.currency) ? payload.currency : 'USD'"
examples:
  - payload: {payload}
    intent: {{amountMinor: {factor}00, currency: USD}}
"""


class Case(NamedTuple):
    name: str
    folder: Path
    arguments: list[str]
    exit_code: int


def field(chance: random.Random) -> tuple[str, dict[str, Any], Any]:
    """The end of its name, its schema, and a value."""
    most = chance.randrange(10, 1000)
    line = {
        "type": "object",
        "required": ["sku"],
        "properties": {"sku": {"type": "string", "maxLength": most}},
    }
    kinds: list[tuple[str, dict[str, Any], Any]] = [
        ("Id", {"type": "string", "format": "uuid"}, "0e984725-c51c-4bf4-9960-e1c80e27aba0"),
        ("Code", {"type": "string", "pattern": f"^[a-z]{{2}}-[0-9]{{1,{2 + most % 9}}}$"}, "ab-1"),
        ("Note", {"type": ["string", "null"], "maxLength": most}, "soon"),
        ("Count", {"type": "integer", "minimum": 0, "maximum": most}, 1),
        ("At", {"type": "string", "format": "date-time"}, "2030-01-01T00:00:00Z"),
        ("State", {"enum": ["open", *chance.sample(NOUNS, 3)]}, "open"),
        ("Urgent", {"type": "boolean", "default": False}, True),
        ("Lines", {"type": "array", "items": line, "maxItems": most}, [{"sku": "a"}]),
    ]
    return chance.choice(kinds)


def write_job(folder: Path, number: int, intent: bool, changed: bool) -> None:
    chance = random.Random(number)
    name = f"process_{chance.choice(NOUNS)}_{number}"
    properties: dict[str, Any] = {"amountCents": {"type": "integer"}, "currency": {"enum": ["USD", "EUR"]}}
    payload: dict[str, Any] = {"amountCents": 100}
    for _ in range(chance.randint(4, 12)):
        ending, schema, value = field(chance)
        properties[key := f"{chance.choice(NOUNS)}{ending}"] = schema
        if chance.random() < 0.5:
            payload[key] = value
    if number % 3 == 0:
        properties["address"] = {"$ref": "../address.json"}
    if changed:
        properties["locale"] = {"type": "string"}
        payload |= {} if number % 2 else {"locale": "en"}
    folder = folder / NOUNS[number % len(NOUNS)]
    folder.mkdir(parents=True, exist_ok=True)
    schema = {"type": "object", "required": list(payload), "properties": properties}
    (folder / f"{name}.json").write_text(json.dumps(schema, indent=2))
    contract = (
        f"name: {name}\nid: {folder.name}.{name}\nqueue: {folder.name}\ninput:\n  schema: {name}.json\n"
    )
    meaning = INTENT.format(factor=number + 1, payload=json.dumps(payload)) if intent else ""
    (folder / f"{name}.job.yaml").write_text(contract + meaning)


def cases(folder: Path, jobs: int, changed: int, intent: bool) -> list[Case]:
    """The previous release is both the folder `old` and, as `jobs`, the last commit."""

    def release(name: str, changed: int) -> None:
        for number in range(jobs):
            write_job(folder / name, number, intent, number < changed)
        (folder / name / "address.json").write_text(json.dumps(ADDRESS))

    release("jobs", 0)
    who = [
        "-c",
        "user.name=Benchmark",
        "-c",
        "user.email=benchmark@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    for command in (["init"], ["add", "."], ["commit", "--allow-empty", "-m", "Start"]):
        subprocess.run(["git", *who, *command], cwd=folder, check=True, capture_output=True)
    release("old", 0)
    release("jobs", changed)
    name = f"{changed} of {jobs} changed, {'with' if intent else 'no'} intent"
    check = ["-m", "jobcompat", "check", "jobs", "--against"]
    return [Case(f"{name}, against {old}", folder, [*check, old], 1) for old in ("old", "git:HEAD")]


def seconds(case: Case) -> float:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *case.arguments], cwd=case.folder, capture_output=True, text=True)
    elapsed = time.perf_counter() - start
    if done.returncode != case.exit_code or done.stderr:
        sys.exit(f"{case.name}: exit {done.returncode}\n{done.stderr}")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--keep", type=Path, help="write the contracts here, to profile them later")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        # An installed package has its bytecode, whatever this shell says.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(temporary, "bytecode"))
        root = options.keep or Path(temporary)
        every = [Case("python -c pass", Path.cwd(), ["-c", "pass"], 0)]
        for jobs, changed in ((1, 1), (500, 5)):
            for intent in (False, True):
                every += cases(root / f"{jobs}-{'intent' if intent else 'plain'}", jobs, changed, intent)
        # Taking turns spreads a busy moment over all cases. The first round only warms the caches.
        rounds = [[seconds(case) for case in every] for _ in range(options.rounds + 1)][1:]
    print(f"{'seconds':<52}{'median':>7}{'least':>7}{'most':>7}")
    for case, times in zip(every, zip(*rounds, strict=True), strict=True):
        print(f"{case.name:<52}{statistics.median(times):>7.2f}{min(times):>7.2f}{max(times):>7.2f}")


if __name__ == "__main__":
    main()
