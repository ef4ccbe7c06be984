"""The arguments of which a worker makes objects. Without its annotation, one stays a text or a dict."""

import ast
from collections.abc import Iterator

from jobcompat.extract.python.analysis.calls import call_around
from jobcompat.extract.python.analysis.names import last_word, references
from jobcompat.extract.python.annotations import Codec, schema_of
from jobcompat.extract.python.body.parsers import parser_of
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.pickles import objects_in
from jobcompat.formats.call.type_hooks import TypeHook

_CONVERTING = ("UUID", "Decimal", "Path", "fromisoformat", "isoparse", "parse_datetime", "parse_date", "str")


def parsed_arguments(task: Task) -> Iterator[str]:
    """A stand-in for its position and one for its name, of which only those count that calls use."""
    calls = [call for site in task.sites for call in site.calls]
    is_open = task.has_other_calls or not calls
    for index, (parameter, kind) in enumerate(task.declared.items()):
        is_parsed, uses = _is_an_object(parameter.annotation), references(parameter)
        if not is_parsed and not (uses and all(map(_is_converted, uses))):
            continue
        ways = {parameter.arg: any(parameter.arg in call.kwargs for call in calls)}
        if kind != "keyword-only":
            ways[f"args[{index}]"] = any(index < len(call.args) for call in calls)
        for way, is_used in ways.items():
            counts = is_parsed and (is_used or is_open)
            yield str(TypeHook(f"the parsing of {way}", "0", "perhaps sent" if counts else "never sent"))


def _is_an_object(annotation: ast.expr | None) -> bool:
    """Just those have the path of a class in a pickle."""
    return annotation is not None and any(
        objects_in(schema_of(annotation, Codec(revives=True, pickles=True)))
    )


def _is_converted(use: ast.expr) -> bool:
    """Whether the body makes the object itself."""
    call = call_around(use)
    if call is None or call.func is use:
        return False
    return last_word(call.func) in _CONVERTING or bool(parser_of(call, use))
