"""Random schemas as apps have them: shared models, nullable fields, tagged unions and defaults."""

from copy import deepcopy

NAMES = "abcd"
SCALARS = [
    {"type": "string"},
    {"type": "string", "maxLength": 3},
    {"type": "integer"},
    {"type": "integer", "minimum": 0},
    {"type": "number"},
    {"enum": [1, 2]},
    {"const": "x"},
    {},
]
CONDITIONS = [
    lambda name, other: {"not": {"required": [name]}},
    lambda name, other: {"dependentRequired": {name: [other]}},
    lambda name, other: {"if": {"required": [name]}, "then": {"properties": {other: {"default": 1}}}},
    lambda name, other: {"if": {"required": [name]}, "then": {"properties": {other: False}}},
    lambda name, other: {"anyOf": [{"required": [name]}, {"required": [other]}]},
    lambda name, other: {"allOf": [{"properties": {name: {"default": 2}}}]},
    lambda name, other: {"additionalProperties": False},
    lambda name, other: {"additionalProperties": {"type": "integer"}},
    lambda name, other: {"maxProperties": 2},
]


def field(rng, level, levels):
    inner = {"$ref": f"#/$defs/M{rng.randrange(level + 1, levels)}"} if level + 1 < levels else None
    held = deepcopy(inner if inner and rng.random() < 0.6 else rng.choice(SCALARS))
    form = rng.choice(
        [
            *[held] * 4,
            {"anyOf": [held, {"type": "null"}]},
            {"type": "array", "items": held},
            {"type": "array", "prefixItems": [held | {"default": 1}]},
            {"type": "object", "additionalProperties": held},
        ]
    )
    return form | ({"default": rng.choice([None, 1, 2, "x"])} if rng.random() < 0.3 else {})


def model(rng, level, levels, tag=None):
    fields = {name: field(rng, level, levels) for name in rng.sample(NAMES, rng.randint(1, 3))}
    required = [name for name in fields if rng.random() < 0.3]
    if tag:
        fields["kind"] = {"const": tag}
        required += ["kind"] * (rng.random() < 0.9)
    found = {"type": "object", "properties": fields, "required": required}
    return found | (condition(rng) if rng.random() < 0.15 else {})


def condition(rng):
    return rng.choice(CONDITIONS)(*rng.sample(NAMES, 2))


def schema(rng):
    levels, definitions = rng.choice([1, 2, 2, 3]), {}
    for level in range(levels):
        definitions[f"M{level}"] = model(rng, level, levels)
        if rng.random() < 0.5 / levels:
            branches = [model(rng, level, levels, tag) for tag in "pqr"[: rng.choice([2, 2, 2, 3])]]
            beside = definitions[f"M{level}"] if rng.random() < 0.3 else {}
            definitions[f"M{level}"] = beside | {rng.choice(["oneOf", "anyOf"]): branches}
    return {"$ref": "#/$defs/M0", "$defs": definitions}


def edited(rng, original):
    root = deepcopy(original)
    levels = len(root["$defs"])
    for _ in range(rng.choice([1, 1, 2])):
        level = rng.randrange(levels)
        top = root["$defs"][f"M{level}"]
        models = [top, *top.get("oneOf", []), *top.get("anyOf", [])]
        target = rng.choice([each for each in models if "properties" in each])
        fields, name, other = target["properties"], *rng.sample(NAMES, 2)
        match rng.randrange(8):
            case 0 | 1:
                fields[name] = field(rng, level, levels)
            case 2:
                fields["e"] = field(rng, level, levels)
            case 3:
                fields.pop(name, None)
            case 4:
                fields[other] = fields.pop(name, {})
            case 5:
                fields[name] = (fields.get(name) or {}) | {"default": rng.choice([1, 2, 3])}
            case 6:
                target |= condition(rng)
            case 7:
                fields["e"], fields[name] = {}, False
    return root


def signature(rng, model=schema):
    names = rng.sample(NAMES, rng.randint(1, 4))
    optional = rng.randint(0, len(names))
    parameters = [
        {"name": name}
        | ({"type": rng.choice([*SCALARS[:5], model(rng)])} if rng.random() < 0.6 else {})
        | ({"default": rng.choice([None, 1, 2])} if index >= len(names) - optional else {})
        for index, name in enumerate(names)
    ]
    return with_calls(rng, parameters)


def with_calls(rng, parameters):
    calls = []
    for _ in range(rng.randint(0, 2)):
        count = rng.randint(0, len(parameters))
        named = [each["name"] for each in parameters[count:] if "default" not in each or rng.random() < 0.5]
        calls.append({"args": count, "kwargs": named})
    return {"parameters": parameters, "calls": calls}


def with_further_parameters(rng, original):
    kinds = sorted(rng.choices(["positional-or-keyword", "keyword-only"], k=rng.randint(0, 2)), reverse=True)
    further = [
        {"name": name, "kind": kind, "default": rng.choice([1, 1, True]), "uses": {"required": ["k"]}}
        for name, kind in zip(rng.choice(["ef", "ef", "fe"]), kinds, strict=False)
    ]
    return original | {"parameters": original["parameters"] + further}


def edited_signature(rng, original):
    parameters = deepcopy(original["parameters"])
    some = rng.choice(parameters)
    match rng.randrange(5):
        case 0:
            parameters.append({"name": "e", "default": rng.choice([None, 1])})
        case 1:
            parameters.remove(some)
        case 2:
            some["name"] = "f"
        case 3:
            parameters[-1]["default"] = 3
        case 4:
            is_a_model = "$defs" in some.get("type", {})
            some["type"] = edited(rng, some["type"]) if is_a_model else rng.choice(SCALARS)
    return with_calls(rng, parameters) if rng.random() < 0.5 else original | {"parameters": parameters}
