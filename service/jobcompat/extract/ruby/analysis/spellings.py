"""A value in a spelling that formatting, and the names of variables and constants, do not change."""

import json

from jobcompat.extract.ruby.analysis.syntax import text_of
from jobcompat.extract.ruby.analysis.values import (
    EACH,
    Array,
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


def spelled(value: Value, is_whole: bool = False) -> str:
    """`#0` is the first parameter of the method. One that `is_whole` has all the arguments of its calls."""

    def any_of(values: Values) -> str:
        return " or ".join(sorted({spelled(each, is_whole) for each in values}))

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
        case Result(receiver, name, call):
            texts = (text_of(each) or (each.text if is_whole else "...") for each in call.arguments)
            given = ", ".join("".join(text.split()) for text in texts)
            return f"{spelled(receiver, is_whole)}.{name}".removeprefix("self.") + (given and f"({given})")
    return pattern_of(value)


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
