"""Verdicts on random pairs of expressions, against running both on every payload of a small schema."""

from itertools import product

from cel_expr_python import cel

from jobcompat import InvalidInput, compare
from properties.seeded import for_many_seeds

SCHEMA = {
    "type": "object",
    "required": ["n", "kind"],
    "properties": {
        "n": {"type": "integer", "minimum": -40, "maximum": 40},
        "m": {"type": ["integer", "null"], "minimum": 0, "maximum": 2},
        "kind": {"enum": ["a", "b"]},
    },
}
PAYLOADS = [
    {"n": n, "kind": kind, **m}
    for n, kind, m in product(range(-40, 41), "ab", [{}, {"m": None}, {"m": 0}, {"m": 1}, {"m": 2}])
]
ENVIRONMENT = cel.NewEnv(variables={"payload": cel.Type.DYN})


def number(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(["payload.n", "payload.n", "payload.m", "0", "1", "2", "7"])
    if rng.random() < 0.4:
        return "?", condition(rng, depth - 1), number(rng, depth - 1), number(rng, depth - 1)
    return rng.choice("+-*/%+*"), number(rng, depth - 1), number(rng, depth - 1)


def condition(rng, depth):
    if depth and rng.random() < 0.3:
        return rng.choice(["&&", "||"]), condition(rng, depth - 1), condition(rng, depth - 1)
    if rng.random() < 0.5:
        return rng.choice(["has(payload.m)", "payload.kind == 'a'", "payload.m != null", "'m' in payload"])
    return rng.choice(["<", "<=", "==", ">", "!="]), number(rng, depth), number(rng, 0)


def rewritten(rng, node):
    """Mostly the same meaning in other words, and now and then a slip."""
    if isinstance(node, str):
        return number(rng, 0) if rng.random() < 0.05 and node.isdigit() else node
    operator, *parts = node[0], *(rewritten(rng, part) for part in node[1:])
    if rng.random() < 0.5:
        return operator, *parts
    if operator == "?":
        return "?", ("==", parts[0], "false"), parts[2], parts[1]
    return {"<": ">", ">": "<", "<=": ">="}.get(operator, operator), *parts[::-1]


def text(node):
    if isinstance(node, str):
        return node
    parts = [f"({text(part)})" for part in node[1:]]
    return f"{parts[0]} ? {parts[1]} : {parts[2]}" if node[0] == "?" else f" {node[0]} ".join(parts)


def result(program, payload):
    value = program.eval(data={"payload": payload})
    return "fails" if value.type() == cel.Type.ERROR else value.plain_value()


@for_many_seeds
def test_preserved_intent_is_never_refuted_and_a_witness_always_holds(rng):
    tree = number(rng, 3)
    sources = text(tree), text(rewritten(rng, tree))
    sent, read = ({"schema": SCHEMA, "intent": {"x": source}} for source in sources)
    writer, reader = map(ENVIRONMENT.compile, sources)
    contract = {"name": "job", "input": sent, "reads": [read]}
    try:
        (job,) = compare([], contract)["jobs"]
    except InvalidInput:
        # The writer's own expression fails on all payloads, or on so many that it takes an example.
        examples = [{"payload": payload} for payload in PAYLOADS if result(writer, payload) != "fails"]
        if not examples:
            return
        (job,) = compare([], contract | {"examples": examples[:1]})["jobs"]
    (pair,) = job["pairs"]

    def differs(payload):
        return result(writer, payload) not in ("fails", result(reader, payload))

    if pair["outcome"] == "preserves-intent":
        assert not any(map(differs, PAYLOADS)), sources
    elif pair["outcome"] == "unproven":
        # The search may run out of its budget. Else it must not miss a difference.
        may_miss = "too many cases" in job["findings"][-1]["message"]
        assert may_miss or not any(map(differs, PAYLOADS)), sources
    else:
        assert differs(pair["witness"]), (sources, pair)


ITEM = {
    "type": "object",
    "required": ["n"],
    "properties": {"n": {"enum": [-1, 0, 2]}, "m": {"enum": [None, 0, 1]}},
}
ITEMS = [{"n": n, **m} for n in (-1, 0, 2) for m in ({}, {"m": None}, {"m": 0}, {"m": 1})]
LISTS = [{"kind": "a", "l": list(items)} for length in range(3) for items in product(ITEMS, repeat=length)]


@for_many_seeds
def test_the_same_holds_for_macros_over_a_list(rng):
    macro = rng.choice(
        [
            "map(x, {1})",
            "map(x, {0}, {1})",
            "filter(x, {0}).map(x, {1})",
            "all(x, {0})",
            "exists(x, {0})",
            "filter(x, {0}).exists(x, ({1}) > 0)",
        ]
    )
    trees = condition(rng, 1), number(rng, 2)

    def source(parts):
        inner = (
            text(part)
            .replace("payload.", "x.")
            .replace("x.kind", "payload.kind")
            .replace("in payload", "in x")
            for part in parts
        )
        return "payload.l." + macro.format(*inner)

    sources = source(trees), source(rewritten(rng, tree) for tree in trees)
    schema = {
        "type": "object",
        "required": ["l", "kind"],
        "properties": {"l": {"type": "array", "items": ITEM}, "kind": {"const": "a"}},
    }
    sent, read = ({"schema": schema, "intent": {"x": each}} for each in sources)
    writer, reader = map(ENVIRONMENT.compile, sources)
    (pair,) = compare([], {"name": "job", "input": sent, "reads": [read]})["jobs"][0]["pairs"]
    shown = [pair["witness"]] if "witness" in pair else LISTS
    differing = [p for p in shown if result(writer, p) not in ("fails", result(reader, p))]
    assert bool(differing) == ("witness" in pair) or pair["outcome"] == "unproven", (
        sources,
        pair,
        differing[:1],
    )
