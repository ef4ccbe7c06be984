"""The arguments that a call gives its job, which are all by position."""

import ast

from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.names import only
from jobcompat.extract.python.analysis.project import placed
from jobcompat.extract.python.arguments import (
    ANY_ARGS,
    NOTHING,
    Forms,
    by_position,
    joined,
    option,
    written_in,
)
from jobcompat.values import MISSING


def forms_of(call: ast.Call, first: int | None, keyword: str) -> Forms:
    """One by itself, from the position `first` or as `arg`, or a list of them under `keyword`."""
    if first is not None and call.args[first:]:
        options = tuple(each.arg for each in call.keywords if each.arg)
        items = by_position(placed(ast.Tuple(call.args[first:]), call))
        if any(form.args or form.more_args for form in items):
            return joined(written_in(call, first, options), items)
    if call.args and isinstance(call.args[0], ast.Starred):
        return [ANY_ARGS]
    singles = [each for each in option(call, "arg") if isinstance(each, ast.expr) and first is not None]
    if singles:
        return [form for each in singles for form in by_position(placed(ast.Tuple([each]), call))]
    lists = option(call, keyword)
    forms = [form for each in lists for form in ([ANY_ARGS] if each is MISSING else by_position(each))]
    return joined(written_in(call, slots=([keyword], [])) if argument(call, keyword) else [NOTHING], forms)


def nodes_of(call: ast.Call, first: int | None, keyword: str) -> dict[int, ast.expr]:
    """By position, the arguments that are written out."""
    if first is not None and (single := argument(call, first, "arg")):
        return {0: single}
    listing = only(given) if (given := argument(call, keyword)) else None
    items = listing.elts if isinstance(listing, ast.List | ast.Tuple) else []
    return {} if any(isinstance(each, ast.Starred) for each in items) else dict(enumerate(items))
