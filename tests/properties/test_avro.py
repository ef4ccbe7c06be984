"""Verdicts on random Avro schemas, against fastavro's bytes and against Apache's checker."""

import copy
import json
from io import BytesIO
from itertools import count

import avro.compatibility
import avro.schema
import fastavro

from jobcompat import can_read, compare
from properties.seeded import for_many_seeds

VALUES = {
    "null": [None],
    "boolean": [True, False],
    "int": [0, -1, 2**31 - 1],
    "long": [0, 2**40],
    "float": [0.5],
    "double": [0.1, 1e300],
    "string": ["", "é"],
    # Bytes that are no text are the one promotion that may fail and still count as readable.
    "bytes": [b"", b"ab"],
}


def label(schema):
    return schema if isinstance(schema, str) else schema.get("name", schema["type"])


def some_type(rng, names, depth, in_union=False):
    kind = rng.choice([*VALUES, "enum", "fixed", *["record", "array", "map", "union"] * 2 * bool(depth)])
    match kind:
        case "enum":
            symbols = rng.sample("ABC", rng.randint(1, 3))
            return {
                "type": kind,
                "name": next(names),
                "symbols": symbols,
                **rng.choice([{}, {"default": symbols[0]}]),
            }
        case "fixed":
            return {"type": kind, "name": next(names), "size": rng.randint(1, 2)}
        case "array" | "map":
            return {"type": kind, "items" if kind == "array" else "values": some_type(rng, names, depth - 1)}
        case "union" if not in_union:
            branches = [some_type(rng, names, depth - 1, in_union=True) for _ in range(rng.randint(1, 3))]
            return list({label(branch): branch for branch in branches}.values())
        case "record" | "union":
            name = next(names)
            fields = [some_field(rng, names, field, depth) for field in rng.sample("abc", rng.randint(1, 3))]
            fields += [{"name": "again", "type": ["null", name]}] * (rng.random() < 0.2)
            return {"type": "record", "name": name, "fields": fields}
    return kind


def some_field(rng, names, name, depth):
    if rng.random() < 0.3:
        return {"name": name, "type": ["null", rng.choice(["int", "long", "string"])], "default": None}
    return {"name": name, "type": some_type(rng, names, depth - 1)}


def edited(rng, names, schema):
    if isinstance(schema, list):
        index = rng.randrange(len(schema))
        changed = (
            schema[index]
            if schema[index] not in list(VALUES) and isinstance(schema[index], str)
            else edited(rng, names, schema[index])
        )
        branches = [
            *schema[:index],
            *(changed if isinstance(changed, list) else [changed]),
            *schema[index + 1 :],
        ]
        return list({label(branch): branch for branch in rng.sample(branches, len(branches))}.values())
    if isinstance(schema, str) or rng.random() < 0.1:
        return rng.choice(
            [
                some_type(rng, names, 1),
                rng.choice(list(VALUES)),
                [schema] if schema == "null" else ["null", schema],
            ]
        )
    schema = copy.deepcopy(schema)
    match schema["type"]:
        case "array" | "map" as kind:
            key = "items" if kind == "array" else "values"
            schema[key] = edited(rng, names, schema[key])
        case "enum" | "fixed":
            while (other := some_type(rng, names, 0)) in list(VALUES) or other["type"] != schema["type"]:
                pass
            return other | rng.choice([{"name": schema["name"]}, {"aliases": [schema["name"]]}])
        case _:
            field, edit = rng.choice(schema["fields"]), rng.randrange(5)
            if edit == 0:
                schema["fields"].append(some_field(rng, names, next(names), 2))
            elif edit == 1:
                field.update(name=next(names), aliases=[field["name"]])
            else:
                field.pop("default", None)
                field["type"] = edited(rng, names, field["type"])
    return schema


def datum(rng, schema, named, depth=3):
    if isinstance(schema, list):
        branch = rng.choice(schema) if depth > 0 or "null" not in schema else "null"
        return label(branch), datum(rng, branch, named, depth)
    if isinstance(schema, str):
        return rng.choice(VALUES[schema]) if schema in VALUES else datum(rng, named[schema], named, depth)
    match schema["type"]:
        case "enum":
            return rng.choice(schema["symbols"])
        case "fixed":
            return b"x" * schema["size"]
        case "array":
            return [datum(rng, schema["items"], named, depth - 1)]
        case "map":
            return {"key": datum(rng, schema["values"], named, depth - 1)}
    named[schema["name"]] = schema
    return {field["name"]: datum(rng, field["type"], named, depth - 1) for field in schema["fields"]}


def is_read(value, writer, reader):
    wire = BytesIO()
    fastavro.schemaless_writer(wire, writer, value)
    try:
        fastavro.schemaless_reader(BytesIO(wire.getvalue()), writer, reader)
    except fastavro.read.SchemaResolutionError:
        return False
    return True


def pair(rng):
    names = (f"N{number}" for number in count())
    while True:
        one = some_type(rng, names, 3)
        sides = rng.sample([one, edited(rng, names, one)], 2)
        if all(
            can_read(writer=side, reader="null", format="avro").verdict == "no" or side in ("null", ["null"])
            for side in sides
        ):
            return sides


@for_many_seeds
def test_a_yes_is_never_refuted_and_a_witness_always_holds(rng):
    writer, reader = pair(rng)
    answer = can_read(writer=writer, reader=reader, format="avro")
    case = f"{writer} -> {reader}: {answer}"
    if answer.verdict == "no":
        assert not is_read(answer.witness, writer, reader), case
    else:
        assert answer.verdict == "yes", case
        assert all(is_read(datum(rng, writer, {}), writer, reader) for _ in range(20)), case
    sides = (avro.schema.parse(json.dumps(side)) for side in (reader, writer))
    result = avro.compatibility.ReaderWriterCompatibilityChecker().get_compatibility(*sides)
    assert (result.compatibility.name == "compatible") == (answer.verdict == "yes"), case


@for_many_seeds
def test_a_schema_reads_itself_and_a_report_decides_every_pair(rng):
    old, new = pair(rng)
    shapes = ({"format": "avro", "schema": side} for side in (old, new))
    (job,) = compare(*({"name": "job", "input": shape} for shape in shapes))["jobs"]
    assert "unproven" not in [p["outcome"] for p in job["pairs"]], (old, new, job["findings"])
    assert can_read(writer=old, reader=old, format="avro").verdict == "yes"
