"""CEL, compiled and run by the real evaluator."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from cel.expr import checked_pb2
from cel_expr_python import cel
from cel_expr_python.ext import ext_math, ext_strings
from google.protobuf import any_pb2

from jobcompat.checks.intent import tree
from jobcompat.checks.intent.tree import Failed, Node, Use
from jobcompat.errors import InvalidInput
from jobcompat.values import MISSING, Json

LONGEST_EXPRESSION = 2000
_MOST_ARGUMENTS = 4
_OPERATORS = {"@in": "a0 in a1", "!_": "!a0", "-_": "-a0", "_[_]": "a0[a1]"}


@dataclass(frozen=True)
class Expression:
    tree: Node
    source: str = field(compare=False)
    uses: tuple[Use, ...] = field(compare=False)
    program: cel.Expression = field(compare=False)

    def evaluate(self, payload: Json) -> Json | Failed:
        result = _run(self.program, {"payload": payload})
        return result if isinstance(result, Failed) else _as_json(result.plain_value())


@cache
def _environment(*variables: str) -> cel.Env:
    extensions = [ext_strings.ExtStrings(), ext_math.ExtMath()]
    return cel.NewEnv(variables=dict.fromkeys(variables, cel.Type.DYN), extensions=extensions)


@lru_cache(maxsize=2048)
def compiled(source: str) -> Expression:
    if len(source) > LONGEST_EXPRESSION:
        cause = f"this expression is longer than {LONGEST_EXPRESSION} characters, which is the limit"
        raise InvalidInput(cause)
    try:
        program = _environment("payload").compile(source)
    except RuntimeError as error:
        raise InvalidInput(_complaint(str(error))) from None
    checked = checked_pb2.CheckedExpr.FromString(any_pb2.Any.FromString(program.serialize()).value)
    node = tree.build(checked.expr)
    return Expression(node, source, tuple(dict.fromkeys(tree.uses(node))), program)


def _complaint(error: str) -> str:
    found = re.search(r"<input>:(-?\d+):(-?\d+): (.*)", error)
    if not found:
        return f"this is not a CEL expression: {error.splitlines()[0]}"
    if unknown := re.match(r"undeclared reference to '(\w+)'", found[3]):
        name = unknown[1]
        hint = f"a field is `payload.{name}`, and a text is \"'{name}'\" in both quotes"
        return f"CEL does not know `{name}`: {hint}"
    return f"this is not a CEL expression: {found[3]} (at character {found[2]})"


def apply(function: str, arguments: list[Json]) -> Json | Failed:
    """The result of one call on constants, or MISSING where that is no JSON scalar."""
    program = _call(function, len(arguments))
    if program is None:
        return MISSING
    result = _run(program, {f"a{index}": argument for index, argument in enumerate(arguments)})
    if isinstance(result, Failed):
        return result
    plain = (cel.Type.BOOL, cel.Type.INT, cel.Type.DOUBLE, cel.Type.STRING, cel.Type.NULL)
    return result.plain_value() if result.type() in plain else MISSING


@lru_cache(maxsize=256)
def _call(function: str, count: int) -> cel.Expression | None:
    names = [f"a{index}" for index in range(count)]
    if function in _OPERATORS:
        source = _OPERATORS[function]
    elif function.startswith("_"):
        source = f" {function.strip('_')} ".join(names)
    elif function.startswith("."):
        source = f"a0{function}({', '.join(names[1:])})"
    else:
        source = f"{function}({', '.join(names)})"
    try:
        return _environment(*(f"a{index}" for index in range(_MOST_ARGUMENTS))).compile(source)
    except RuntimeError:
        return None


def _run(program: cel.Expression, data: dict[str, Json]) -> cel.Value | Failed:
    try:
        result = program.eval(data=data)
    except RuntimeError as error:
        return Failed(str(error))
    if result.type() == cel.Type.ERROR:
        return Failed(re.sub(r"^[A-Z_]+: ", "", str(result.plain_value())))
    return result


def _as_json(value: Any) -> Json:
    match value:
        case dict():
            return {str(key): _as_json(item) for key, item in value.items()}
        case list():
            return list(map(_as_json, value))
        case float() if not math.isfinite(value):
            return str(value)
        case None | bool() | int() | float() | str():
            return value
        case bytes() | bytearray():
            return value.decode("latin-1")
        case cel.Type():
            return value.name()
        case datetime():
            return value.isoformat().replace("+00:00", "Z")
    # A duration.
    return f"{value.total_seconds()}s".replace(".0s", "s")
