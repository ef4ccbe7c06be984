"""A None among the values that may be sent, and whether it is sure to get there."""

import ast

from jobcompat.extract.python.analysis.names import last_word
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.body.conditions import ends_in_failure
from jobcompat.extract.shapes import either, keys_in, makers_among
from jobcompat.formats.call.outline import MAKERS, OR_NONE
from jobcompat.values import Json

NONE: Json = {"const": None}
# A None that a condition may keep from being sent.
PERHAPS_NONE: Json = {"type": "null"}
NONES = (NONE, PERHAPS_NONE)
_CONDITIONS = (ast.If, ast.IfExp, ast.BoolOp, ast.Assert, ast.While, ast.Match, ast.comprehension)


def union_of(options: list[Json]) -> Json:
    """As `either`, but neither a None nor an unknown value hides the keys of the others."""
    if all(map(_is_listed, options)):
        return either(options)
    others = [without_none(each) for each in options if each not in NONES]
    schema = either(others)
    dicts = [each for each in others if "properties" in each]
    hidden = [] if schema or not dicts else [{MAKERS: {"a caller": keys_in(either(dicts))}}]
    schema = schema | makers_among([*others, *hidden])
    if others == options:
        return schema
    typed = {"type": [schema["type"], "null"]} if "type" in schema else {}
    is_sure = any(each == NONE or OR_NONE in each for each in options)
    return {} if _is_listed(schema) else schema | typed | ({OR_NONE: True} if is_sure else {})


def without_none(schema: Json) -> Json:
    typed = {"type": schema["type"][0]} if isinstance(schema.get("type"), list) else {}
    return {key: value for key, value in schema.items() if key != OR_NONE} | typed


def unsure_of_none(options: list[Json]) -> list[Json]:
    """Among constants it stays one of them."""
    others = [without_none(each) for each in options if each != NONE]
    return options if others == options or all(map(_is_listed, options)) else [*others, PERHAPS_NONE]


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
    return isinstance(block[-1], ast.Expr | ast.Pass | ast.Assign) and not ends_in_failure(block)


def ends_its_chain(function: Function) -> bool:
    """`self.request.chain = None`, after which its result goes nowhere."""
    requests = (node for node in ast.walk(function) if last_word(getattr(node, "value", node)) == "request")
    return any(last_word(node) in ("chain", "callbacks") for node in requests)


def is_straight_from(binding: ast.AST, use: ast.AST, function: Function) -> bool:
    """Whether no condition stands between a variable's binding and this use of it."""
    first = parent(binding)
    while not isinstance(use, ast.stmt):
        if isinstance(use := parent(use), _CONDITIONS):
            return False
    block = next(each for _, each in ast.iter_fields(parent(use)) if _holds(each, use))
    if first in block:
        start = block.index(first) + 1
    elif isinstance(binding, ast.arg) and block is function.body:
        start = 0
    else:
        return False
    between = (node for statement in block[start : block.index(use)] for node in ast.walk(statement))
    return not any(isinstance(node, _CONDITIONS) for node in between)


def _holds(block: object, statement: ast.stmt) -> bool:
    return isinstance(block, list) and statement in block
