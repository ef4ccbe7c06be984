"""Random JSON Schemas, edits and values, from a vocabulary small enough that they often meet."""

import copy
import re

import jsonschema

NAMES = ["a", "b", "c", "ab"]
SCALARS = [
    None,
    True,
    False,
    0,
    1,
    2,
    3,
    -1,
    4,
    6,
    0.5,
    1.5,
    1.0,
    "",
    "a",
    "b",
    "ab",
    "abc",
    "ba",
    "1",
    "aaaa",
]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "b$", "^[ab]+$", "^.{2}$", "[0-9]", "^(ab)*$", "^(?!a)", "a|c"]
DRAFTS = {
    4: "http://json-schema.org/draft-04/schema#",
    7: "http://json-schema.org/draft-07/schema#",
    2019: "https://json-schema.org/draft/2019-09/schema",
    2020: "https://json-schema.org/draft/2020-12/schema",
}


def value(rng, depth=2):
    kind = rng.random()
    if not depth or kind < 0.35:
        return rng.choice(SCALARS)
    if kind < 0.6:
        return [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return {name: value(rng, depth - 1) for name in rng.sample([*NAMES, "z"], rng.randrange(4))}


def keyword(rng, draft, depth, inside):
    """One keyword, or a few that belong together. `inside` allows a reference to the root."""

    def part():
        return schema(rng, draft, depth - 1, inside=True)

    def beside():
        return schema(rng, draft, depth - 1, inside)

    def several(make):
        return [make() for _ in range(rng.randint(1, 3))]

    def names():
        return rng.sample(NAMES, rng.randint(1, 2))

    simple = [
        lambda: {"type": rng.choice(TYPES)},
        lambda: {"type": rng.choice(TYPES)},
        lambda: {"type": rng.sample(TYPES, 2)},
        lambda: {"enum": rng.choice([rng.sample(SCALARS[:12] + SCALARS[13:], 3), [value(rng, 1)]])},
        lambda: {rng.choice(["minimum", "maximum"]): rng.choice([0, 1, 2, 0.5, 4])},
        lambda: {"multipleOf": rng.choice([1, 2, 3, 0.5])},
        lambda: {
            rng.choice(["min", "max"]) + rng.choice(["Length", "Items", "Properties"]): rng.randrange(4)
        },
        lambda: {"pattern": rng.choice(PATTERNS)},
        lambda: {"required": names()},
        lambda: {"uniqueItems": True},
        lambda: {"additionalProperties": rng.random() < 0.3},
    ]
    nested = [
        *[lambda: {"properties": {name: part() for name in names()}}] * 3,
        lambda: {"type": "object", "properties": {name: part() for name in names()}, "required": names()},
        lambda: {"patternProperties": {rng.choice(PATTERNS): part()}},
        lambda: {"additionalProperties": part()},
        lambda: {"items": part()},
        lambda: {"prefixItems" if draft == 2020 else "items": several(part)},
        *[lambda: {rng.choice(["allOf", "anyOf", "anyOf", "oneOf"]): several(beside)}] * 2,
        lambda: {"not": beside()},
        lambda: {"dependentRequired" if draft > 7 else "dependencies": {rng.choice(NAMES): names()}},
        lambda: {"dependentSchemas" if draft > 7 else "dependencies": {rng.choice(NAMES): beside()}},
    ]
    if draft < 2020:
        nested.append(lambda: {"items": several(part), "additionalItems": part()})
    if draft >= 7:
        simple.append(lambda: {"const": value(rng, 1)})
        simple.append(lambda: {rng.choice(["exclusiveMinimum", "exclusiveMaximum"]): rng.choice([0, 1, 2])})
        nested.append(lambda: {"contains": part()})
        nested.append(lambda: {"propertyNames": schema(rng, draft, 0, inside=False)})
        nested.append(lambda: {"if": beside(), "then": beside(), "else": beside()})
    if draft >= 2019:
        nested.append(
            lambda: {"contains": part(), rng.choice(["minContains", "maxContains"]): rng.randrange(3)}
        )
    if draft == 2020:
        nested.append(
            lambda: {rng.choice(["unevaluatedProperties", "unevaluatedItems"]): rng.choice([False, part()])}
        )
    return rng.choice(simple + nested * 2 if depth else simple)()


def schema(rng, draft, depth, inside=False):
    if inside and rng.random() < 0.08:
        return {"$ref": "#"}
    return {k: v for _ in range(rng.randint(1, 3)) for k, v in keyword(rng, draft, depth, inside).items()}


def _subschemas(node):
    yield node
    for key, held in node.items():
        if key in ("properties", "patternProperties", "dependentSchemas"):
            held = list(held.values())
        elif key in ("enum", "const", "dependencies", "dependentRequired"):
            continue
        for child in held if isinstance(held, list) else [held]:
            if isinstance(child, dict) and "$ref" not in child:
                yield from _subschemas(child)


def edited(rng, draft, original):
    """The schema with a keyword or two added, changed or taken away."""
    root = copy.deepcopy(original)
    for _ in range(rng.randint(1, 2)):
        node = rng.choice(list(_subschemas(root)))
        if node and rng.random() < 0.5:
            del node[rng.choice(list(node))]
        else:
            node.update(keyword(rng, draft, 1, inside=False))
    return root


def pair(rng):
    draft = rng.choice([4, 7, 2019, 2020, 2020])
    one = schema(rng, draft, 2)
    other = edited(rng, draft, one) if rng.random() < 0.8 else schema(rng, draft, 2)
    return [{"$schema": DRAFTS[draft], **side} for side in rng.sample([one, other], 2)]


def validator(root):
    return jsonschema.validators.validator_for(root)(root)


def only_named_fields(root, payload):
    """A second reading of the rule for writers: no object with `properties` has an unnamed field."""
    check = validator(root)

    def applying(node, here):
        if not isinstance(node, dict):
            return
        if "$ref" in node:
            yield from applying(root, here)
            return
        yield node
        branches = [*node.get("allOf", []), *node.get("anyOf", []), *node.get("oneOf", [])]
        if "if" in node:
            branches += [
                node["if"],
                node.get("then" if check.evolve(schema=node["if"]).is_valid(here) else "else"),
            ]
        for key in ("dependencies", "dependentSchemas", "dependentRequired"):
            needs = (n for name, n in node.get(key, {}).items() if isinstance(here, dict) and name in here)
            branches += [{"required": n} if isinstance(n, list) else n for n in needs]
        for branch in branches:
            if isinstance(branch, dict) and check.evolve(schema=branch).is_valid(here):
                yield from applying(branch, here)

    def of_field(node, name):
        matched = [s for pattern, s in node.get("patternProperties", {}).items() if re.search(pattern, name)]
        return matched + [s for key, s in node.get("properties", {}).items() if key == name]

    def of_item(node, index):
        prefix, rest = node.get("prefixItems", []), node.get("items")
        prefix, rest = (rest, node.get("additionalItems")) if isinstance(rest, list) else (prefix, rest)
        return prefix[index] if index < len(prefix) else rest

    def named(schemas, here):
        nodes = [node for each in schemas for node in applying(each, here)]
        if isinstance(here, list):
            return all(named([of_item(node, i) for node in nodes], item) for i, item in enumerate(here))
        if not isinstance(here, dict):
            return type(here) is not float or not here.is_integer()
        silent = not any({"additionalProperties", "unevaluatedProperties"} & node.keys() for node in nodes)
        closed = silent and any("properties" in node for node in nodes)
        return all(
            (not closed or any(of_field(node, name) or name in node.get("required", []) for node in nodes))
            and named(
                [s for node in nodes for s in of_field(node, name) or [node.get("additionalProperties")]],
                item,
            )
            for name, item in here.items()
        )

    return named([root], payload)
