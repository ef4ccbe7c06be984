"""How many pairs of JSON Schemas each checker decides, how many it gets wrong, and how quickly.

    uv run --group bench benchmarks/verdicts.py CORPORA [NAME ...]

CORPORA is a folder of `NAME.jsonl.gz` files. A line is `{writer, reader, contained}`, with both
schemas read literally. A yes is wrong where the line or jobcompat has a payload that breaks it. A no
is wrong where its witness fails Python's `jsonschema`; one without a witness, where the line says
that the reader takes everything and no witness is known.
"""

import argparse
import gzip
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jsoncompat
import jsonschema
import jsonschema_rs

import jobcompat

Row = dict[str, Any]
Answer = tuple[str, Any]
ROUNDS = 3


def ours(row: Row) -> Answer:
    answer = jobcompat.can_read(writer=row["writer"], reader=row["reader"], literal=True)
    return answer.verdict, answer.witness


def library_alone(row: Row) -> Answer:
    writer, reader = (
        jsonschema_rs.canonicalize(row[side], validate_formats=False, offline=True)
        for side in ("writer", "reader")
    )
    return str(reader.covers(writer)), None


def peer(row: Row) -> Answer:
    # It refuses a `$schema` that names an older draft, so it gets none.
    sides = (
        {k: v for k, v in s.items() if k != "$schema"} if isinstance(s, dict) else s
        for s in (row["writer"], row["reader"])
    )
    takes = jsoncompat.check_compat(*map(json.dumps, sides), "deserializer")
    return "yes" if takes else "no", None


CHECKERS: dict[str, Callable[[Row], Answer]] = {
    "jobcompat": ours,
    "jsonschema-rs": library_alone,
    "jsoncompat": peer,
}


def timed(checker: Callable[[Row], Answer], row: Row) -> tuple[Answer, float]:
    """The best of a few rounds. Read literally, no checker remembers a schema from one to the next."""
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        try:
            answer = checker(row)
        except ValueError:
            answer = "unknown", None
        seconds.append(time.perf_counter() - start)
    return answer, min(seconds)


def shows(witness: Any, row: Row) -> bool:
    def fits(schema: Any) -> bool:
        return bool(jsonschema.validators.validator_for(schema)(schema).is_valid(witness))

    return fits(row["writer"]) and not fits(row["reader"])


def measure(name: str, rows: list[Row]) -> None:
    results = [{checker: timed(run, row) for checker, run in CHECKERS.items()} for row in rows]
    own = [result["jobcompat"][0] for result in results]
    confirmed = [
        verdict == "no" and shows(witness, row) for (verdict, witness), row in zip(own, rows, strict=True)
    ]
    baseline = statistics.median(result["jsonschema-rs"][1] for result in results)
    for checker in CHECKERS:
        verdicts = [result[checker][0][0] for result in results]
        seconds = sorted(result[checker][1] for result in results)
        wrong_yes = wrong_no = 0
        for verdict, row, refuted in zip(verdicts, rows, confirmed, strict=True):
            breaks = refuted or row["contained"] is False
            wrong_yes += verdict == "yes" and breaks
            holds = (row["contained"] or row.get("presumed_contained", False)) and not breaks
            wrong_no += verdict == "no" and (not refuted if checker == "jobcompat" else holds)
        decided = sum(verdict in ("yes", "no") for verdict in verdicts) / len(rows)
        median, p99 = statistics.median(seconds), seconds[int(len(seconds) * 0.99)]
        print(
            f"| {name} ({len(rows):,}) | {checker} | {decided:.1%} | {wrong_yes} | {wrong_no} "
            f"| {median * 1000:.2f} ms | {median / baseline:.1f}x | {p99 * 1000:.1f} ms |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument(
        "names", nargs="*", default=["iglu", "wikimedia", "apicurio", "pydantic", "containment-suite"]
    )
    arguments = parser.parse_args()
    print("| Pairs | Checker | Decided | Wrong yes | Wrong no | Median | To jsonschema-rs | p99 |")
    print("| --- " * 8 + "|")
    for name in arguments.names:
        with gzip.open(arguments.corpora / f"{name}.jsonl.gz", "rt") as lines:
            measure(name, list(map(json.loads, lines)))


if __name__ == "__main__":
    main()
