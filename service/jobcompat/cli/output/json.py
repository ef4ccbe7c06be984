"""The report alone, as the API gives it."""

import json

import msgspec

from jobcompat.cli.output import Result


def render(result: Result) -> str:
    return encoded(result.report)


def encoded(answer: msgspec.Struct) -> str:
    """In ASCII, which survives any console's encoding and holds no control character."""
    return json.dumps(msgspec.to_builtins(answer), indent=2)
