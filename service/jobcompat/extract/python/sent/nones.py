"""A None among the values that may be sent, and whether it is sure to get there."""

import ast

from jobcompat.extract.python.analysis.containers import LOGGING
from jobcompat.extract.python.analysis.names import last_word
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.body.conditions import ends_in_failure
from jobcompat.extract.shapes import either, keys_in, makers_among
from jobcompat.formats.call.outline import MAKERS, OR_NONE
from jobcompat.values import Json

NONE: Json = {"const": None}
# A None that a condition may keep from being sent.
PERHAPS_NONE: Json = {"type": "null"}
# Some functions give False where they have no result.
_EMPTY = (NONE, {"const": False})
NONES = (*_EMPTY, PERHAPS_NONE)


def union_of(options: list[Json]) -> Json:
    """As `either`, but neither a None nor an unknown value hides the keys of the others."""
    if all(map(_is_listed, options)) or (
        _EMPTY[1] in options and not any("properties" in each for each in options)
    ):
        return either(options)
    others = [without_none(each) for each in options if each not in NONES]
    schema = either(others)
    dicts = [each for each in others if "properties" in each]
    hidden = [] if schema or not dicts else [{MAKERS: {"a caller": keys_in(either(dicts))}}]
    schema = schema | makers_among([*others, *hidden])
    if others == options:
        return schema
    typed = {"type": [schema["type"], "null"]} if "type" in schema else {}
    sure = [each.get(OR_NONE) or repr(each["const"]) for each in options if each in _EMPTY or OR_NONE in each]
    return {} if _is_listed(schema) else schema | typed | ({OR_NONE: max(sure)} if sure else {})


def without_none(schema: Json) -> Json:
    typed = {"type": schema["type"][0]} if isinstance(schema.get("type"), list) else {}
    return {key: value for key, value in schema.items() if key != OR_NONE} | typed


def unsure_of_none(options: list[Json]) -> list[Json]:
    others = [without_none(each) for each in options if each not in _EMPTY]
    if others == options or not others or (all(map(_is_listed, options)) and NONE not in options):
        return options
    return others if all(map(_is_listed, others)) else [*others, PERHAPS_NONE]


def _is_listed(schema: Json) -> bool:
    return "const" in schema or "enum" in schema


def falls_off(block: list[ast.stmt]) -> bool:
    """Whether it may end with no `return`. A loop, an `elif` or a `match` may well cover every case."""
    match block[-1]:
        case ast.If(_, _, []):
            return True
        case ast.If(_, body, otherwise):
            return falls_off(body) or (not isinstance(otherwise[0], ast.If) and falls_off(otherwise))
        case ast.Try(body, handlers, otherwise):
            return any(map(falls_off, [otherwise or body, *(handler.body for handler in handlers)]))
        case ast.With(_, body) | ast.AsyncWith(_, body):
            return falls_off(body)
        case ast.Expr(ast.Call(function)):
            # Any other call may raise, as `abort` does.
            return last_word(function) in (*LOGGING, "print", "capture_exception")
    return isinstance(block[-1], ast.Pass | ast.Assign)


def follows_a_retry(statement: ast.Return) -> bool:
    """That raises, so this is not reached."""
    blocks = (each for _, each in ast.iter_fields(parent(statement)) if isinstance(each, list))
    before = next(block[: block.index(statement)] for block in blocks if statement in block)
    return bool(before) and isinstance(before[-1], ast.Expr) and ends_in_failure(before)


def ends_its_chain(function: Function) -> bool:
    """`self.request.chain = None`, after which its result goes nowhere."""
    requests = (node for node in ast.walk(function) if last_word(getattr(node, "value", node)) == "request")
    return any(last_word(node) in ("chain", "callbacks") for node in requests)
