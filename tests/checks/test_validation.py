"""A malformed contract is refused with the place and the cause."""

import pytest

from jobcompat import InvalidInput, compare
from scenarios import INT, NUMBER, avro, job, obj, proto, shape

N = obj("n", n=INT)
ENUM = {"type": "enum", "name": "E", "symbols": ["A"]}


def nested(depth):
    return {"not": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("contract", "message"),
    [
        ({}, "next: `name` is missing"),
        ({"name": "a", "imput": {}}, "next.imput: unknown key `imput`; did you mean `input`?"),
        ({"name": "a "}, 'next.name: "a " is blank, has a space at an end or has a control character'),
        ({"name": "a", "routing": "pin"}, 'next.routing: "pin" is not one of pinned, shared'),
        (
            job(N, reads=[{"schema": N, "intents": {}}]),
            "next.reads[0].intents: unknown key `intents`; did you mean `intent`?",
        ),
        (job({"schema": "invoice.json"}), "input.schema: the schema must be inline here"),
        (job({"schema": [1]}), "input.schema: a JSON Schema is an object or a boolean"),
        (job(obj(n={"type": "int"})), "input.schema.properties.n.type: "),
        (job({"minimum": float("nan")}), "input.schema.minimum: this is not a number"),
        (job({"const": "\ud800"}), "input.schema.const: this text has a lone surrogate"),
        (job(nested(200)), "nests more than 100 levels deep"),
        (job({"pattern": "("}), "input.schema.pattern: "),
        (job({"$schema": "urn:mine"}), 'input.schema.$schema: "urn:mine" is not a dialect'),
        (job(obj(n={"$ref": "#/$defs/n"})), "input.schema.properties.n.$ref: `#/$defs/n` leads to no schema"),
        (job({"$ref": "file:///n.json"}), "input.schema.$ref: `file:///n.json` is outside this schema"),
        (job({"anyOf": [INT, {"$ref": "#"}]}), "this reference leads back to itself"),
        (job(INT | {"minimum": 2, "maximum": 1}), "input.schema: no payload fits this schema"),
        (job(shape(N, x="payload.n +")), "input.intent.x: this is not a CEL expression"),
        (job(shape(N, x="USD")), "input.intent.x: CEL does not know `USD`"),
        (job(shape(N, x="payload.m")), "input.intent.x: no payload was found on which this holds"),
        (
            job(shape(obj("n", n=NUMBER), x="payload.n * 100")),
            "and 100.0 beside a `number`",
        ),
        (job(N, shape(N, x=["payload.n", "1"])), "reads[0].intent.x: a worker reads a fact in one way"),
        (job(N, examples=[{"payload": {"n": "1"}}]), 'examples[0].payload.n: "1" is not of type "integer"'),
        (
            job(shape(N, x=["payload.n", "1"]), examples=[{"payload": {"n": 2}}]),
            "the expressions for `x` differ: 2 and 1",
        ),
        (
            job(shape(N, amount="1"), examples=[{"payload": {"n": 2}, "intent": {"amuont": 1}}]),
            "did you mean `amount`?",
        ),
        (job(None, N, examples=[{"payload": {}}]), "examples: examples are payloads of `input`"),
        (job(N, N, workerApp="b"), "reads: the workers are those of `b`"),
        (job(avro(n="lonng")), "input.schema.fields[0].type: `lonng` is not an Avro type"),
        (job(avro({"name": "n", "type": "int"}, n="long")), "input.schema.fields: `n` stands here twice"),
        (job(avro(n=["null", ["int"]])), "a union cannot hold another union"),
        (job(avro(n=["int", {"type": "int", "logicalType": "date"}])), "a union cannot hold `int` twice"),
        (
            job(avro({"name": "n", "type": "int", "default": 2**31})),
            "the default 2147483648 of `Job.n` is not int",
        ),
        (job(avro({"name": "n", "type": ENUM, "default": "B"})), 'the default "B" of `Job.n` is not enum E'),
        (job(avro(a=ENUM, b=ENUM)), "the type `E` is already defined"),
        (job(avro(**{"a-b": "int"})), '"a-b" is not an Avro name'),
        (job(avro(n="Job")), "no payload fits this schema"),
        (
            job(avro(n="int"), examples=[{"payload": {"n": "1"}}]),
            "examples[0].payload.n: this must be an integer",
        ),
        (job(proto("\nMoney m = 1;")), 'input.schema: line 2: "Money" is not defined'),
        (
            job(proto("", 'syntax = "proto3"; import "a.proto";')),
            "`a.proto` is not among the schema's `imports`",
        ),
        (job(proto("") | {"message": "Jobb"}), "there is no message `Jobb`; did you mean `Job`?"),
        (
            job(proto("", 'syntax = "proto3"; message B {}') | {"message": None}),
            "say with `message` which type",
        ),
        (
            job({"format": "protobuf", "schema": {"source": "", "imports": {"../a.proto": ""}}}),
            "an import is a relative path",
        ),
        ([job(N), job(N)], "next[1].id: two contracts have the task id `job`"),
    ],
)
def test_the_error_names_the_place_and_the_cause(contract, message):
    with pytest.raises(InvalidInput) as raised:
        compare([], contract)
    assert message in str(raised.value)
