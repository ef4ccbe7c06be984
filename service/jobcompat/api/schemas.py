"""JSON Schemas of the models, for the OpenAPI document and for editors.

After a change to the contract: python -m jobcompat.api.schemas > schemas/contract.schema.json
"""

import json
from collections.abc import Sequence
from inspect import cleandoc
from typing import Any

import msgspec

from jobcompat.contracts.model import Contract
from jobcompat.values import Json


def describe(types: Sequence[Any], prefix: str) -> tuple[Sequence[Json], dict[str, Json]]:
    """The schema of each type, and by name those that they refer to, under `prefix`."""
    schemas, named = msgspec.json.schema_components(types, ref_template=prefix + "{name}")
    for schema in named.values():
        if "description" in schema:
            schema["description"] = cleandoc(schema["description"])
        for field in schema["properties"].values():
            # These only stand for "left out", and some are not valid as a value.
            if field.get("default", ...) in (None, "", [], (), {}):
                del field["default"]
    return schemas, named


def contract_schema() -> Json:
    (contract,), named = describe([Contract], "#/$defs/")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A jobcompat contract, or a list of them",
        # Not `anyOf`: with that an editor blames the whole file for one wrong key.
        "if": {"type": "array"},
        "then": {"items": contract},
        "else": contract,
        "$defs": named,
    }


if __name__ == "__main__":
    print(json.dumps(contract_schema(), indent=2))
