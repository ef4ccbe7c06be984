"""A value in a spelling that formatting, and the names of variables and constants, do not change."""

import json
from collections.abc import Callable

from jobcompat.extract.ruby.analysis.syntax import Node, text_of
from jobcompat.extract.ruby.analysis.values import (
    EACH,
    Array,
    Frame,
    Given,
    Hash,
    Instance,
    Literal,
    Opaque,
    Result,
    Symbol,
    Value,
    Values,
    pattern_of,
)


def _if_a_text(argument: Node, _: Frame) -> str:
    return text_of(argument) or "..."


def spelled(value: Value, argument: Callable[[Node, Frame], str] = _if_a_text) -> str:
    """`#0` is the first parameter of the method. `argument` spells those of its calls."""

    def any_of(values: Values) -> str:
        return " or ".join(sorted({spelled(each, argument) for each in values}))

    match value:
        case Literal(fixed):
            return "nil" if fixed is None else json.dumps(fixed)
        case Symbol(name):
            return f":{name}"
        case Given(_, index):
            return f"#{index}"
        case Opaque(spelling):
            return spelling
        case Instance(namespace, made_by):
            return f"{namespace.name}.new" if made_by else "self"
        case Array(items, rest):
            return f"[{', '.join(map(any_of, (*items, rest) if rest else items))}]"
        case Hash(entries):
            return (
                f"{{{', '.join(sorted(f'{key.value}: {any_of(e.values)}' for key, e in entries.items()))}}}"
            )
        case Result(name=name) if name == EACH:
            return "[]"
        case Result(receiver, name, call, frame):
            given = ", ".join("".join(argument(each, frame).split()) for each in call.arguments)
            return f"{spelled(receiver, argument)}.{name}".removeprefix("self.") + (given and f"({given})")
    return pattern_of(value)


def with_its_format(call: Node) -> str:
    """Such as `split(",")`, for a call that builds a text or takes one apart."""
    given = next((text for each in call.arguments if (text := text_of(each))), None)
    return f"{call.name}({json.dumps(given)})" if given else call.name


def name_of(value: Value) -> str:
    """That of the parameter, the attribute or the key from which it comes, if any."""
    match value:
        case Given(method, index):
            return method.parameters[index].name
        case Opaque(spelling):
            return spelling.removeprefix("@")
        case Result(name="[]" | "fetch", call=call) if call.arguments:
            return text_of(call.arguments[0]) or ""
        case Result(name=name):
            return name
    return ""
