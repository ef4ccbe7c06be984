"""Whether a time is a date, has a zone or has none, where its making or its annotation shows that."""

import ast
from typing import Final

from jobcompat.extract.python.analysis.names import dotted, last_word, only, outside

DATE: Final = "date"
_NAIVE, _AWARE = "time with no zone", "time with a zone"


def kind_of_time(node: ast.AST) -> str:
    """Empty where it does not show."""
    match only(node):
        case ast.arg(annotation=ast.expr() as annotation) if outside(annotation) == "datetime.date":
            return DATE
        case ast.BinOp(time, ast.Add() | ast.Sub(), ast.Call(span)) if last_word(span) == "timedelta":
            return kind_of_time(time)
        case ast.Call(function, given, keywords):
            return _made_by(dotted(only(function)) or f".{last_word(function)}", bool(given or keywords))
    return ""


def _made_by(function: str, has_arguments: bool) -> str:
    if function.endswith((".date", "date.today", "timezone.localdate")):
        return DATE
    if function.endswith(("timezone.now", ".astimezone")):
        return _AWARE
    if function.endswith(("datetime.now", "datetime.utcnow")):
        return _AWARE if has_arguments else _NAIVE
    return ""
