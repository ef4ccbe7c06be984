"""The queues that a call may send its job to, however it works them out."""

import ast
import re
import string
from collections.abc import Iterable, Iterator
from itertools import product
from math import prod

from jobcompat.extract.model import Unknown, queue_name
from jobcompat.extract.python.analysis.callers import callers_of
from jobcompat.extract.python.analysis.calls import argument, defaults, passed
from jobcompat.extract.python.analysis.constants import configured, evaluated
from jobcompat.extract.python.analysis.names import Seen, Value, last_word, only, outside, values
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, note_setting, parent
from jobcompat.extract.python.analysis.reaching import reaching
from jobcompat.values import MISSING, Json

# What the data decides. It has one spelling, wherever it comes from.
ANY = Unknown("*")
_SETTING = re.compile(r"environ|settings\b|config\b")
_PERCENT = re.compile(r"%(\d*)[sd]")
_MOST_NAMES = 256
_DEEPEST = 8


def queues_at(node: ast.AST) -> list[str | Unknown]:
    note_setting(node)
    return list(dict.fromkeys(queue_name(each) for each in _options(node, frozenset()) if each is not None))


def _options(node: ast.AST, seen: Seen) -> list[Json]:
    if (value := configured(node)) is not MISSING:
        return [value]
    if node in seen or len(seen) > _DEEPEST:
        return [ANY]
    found = [each for value in reaching(node) for each in _of_value(value, seen | {node})]
    return list({repr(each): each for each in found}.values()) or [ANY]


def _of_value(value: Value, seen: Seen) -> Iterable[Json]:
    if (known := configured(value)) is not MISSING:
        return [known]
    is_whole = not isinstance(value, ast.FormattedValue) and _is_fixed(value)
    if is_whole and _SETTING.search(str(setting := evaluated(value))):
        return [setting]
    match value:
        case ast.arg(name):
            return _given_to(value, name, seen)
        case ast.JoinedStr(parts):
            return _texts([_options(part, seen) for part in parts])
        case ast.FormattedValue(inner, _, spec):
            return _formatted(_options(inner, seen), configured(spec) if spec else "")
        case ast.BinOp(left, ast.Add(), right):
            sides = [_options(left, seen), _options(right, seen)]
            if all(isinstance(each, int) for side in sides for each in side):
                return sorted({*map(sum, product(*sides))})
            return _texts(sides)
        case ast.BinOp(left, ast.Mod(), right) if isinstance(text := configured(left), str):
            template = _PERCENT.sub(r"{:\1}", text)
            return _filled(template, ast.Call(left, getattr(right, "elts", [right]), []), seen)
        case ast.BinOp(_, ast.Mod(), count):
            return _shards(count, seen)
        case ast.Call(ast.Attribute(owner, "format")) if isinstance(text := configured(owner), str):
            return _filled(text, value, seen)
        case ast.Call(ast.Attribute(owner, "join"), [items]) if isinstance(
            listed := only(items), ast.List | ast.Tuple
        ):
            return _texts([_options(each, seen) for item in listed.elts for each in (owner, item)][1:])
        case ast.Call(ast.Attribute(owner, "lower" | "upper" | "strip" as word), []):
            return [
                Unknown(getattr(each.spelling, word)())
                if isinstance(each, Unknown)
                else getattr(str(each), word)()
                for each in _options(owner, seen)
            ]
        case ast.Call():
            return _of_call(value, seen)
    return [ANY]


def _of_call(call: ast.Call, seen: Seen) -> list[Json]:
    match outside(call.func) or last_word(call.func), call.args:
        case ("builtins.str", [name]) | ("kombu.Queue", [name, *_]):
            return _formatted(_options(name, seen), "")
        case ("get", [_, default]) | ("builtins.getattr", [_, _, default]):
            return [ANY, *_options(default, seen)]
        case "random.randrange", [count]:
            return _shards(count, seen)
        case "random.choice", [names] if isinstance(listed := configured(names), list):
            return listed
    return [ANY]


def _is_fixed(value: Value) -> bool:
    """Whether it has no variable whose value differs from call to call."""
    names = ast.walk(value) if isinstance(value, ast.AST) else ()
    held = (each for name in names if isinstance(name, ast.Name | ast.arg) for each in values(name))
    return not any(
        isinstance(each, ast.arg) or (isinstance(each, ast.expr) and any(enclosing(each))) for each in held
    )


def _given_to(parameter: ast.arg, name: str, seen: Seen) -> Iterator[Json]:
    """By the function's callers. Where the parameter is `**kwargs`, what they give for `name`."""
    function = parent(parent(parameter))
    if not isinstance(function, Function) or parameter in seen:
        return
    module_of(function).project.footprint.called.add(function.name)
    callers = callers_of(function)
    frames = [caller.frames[-1] for caller in callers.seen if caller.is_sure]
    if callers.has_others or not frames:
        yield ANY
    if default := defaults(function).get(parameter):
        yield from _options(default, seen)
    for _, call in frames:
        is_keywords = parameter is function.args.kwarg
        if given := argument(call, name) if is_keywords else passed(function, call).get(parameter):
            yield from _options(given, seen)
        for spread in (only(each.value) for each in call.keywords if not each.arg):
            yield from _given_to(spread, name, seen | {parameter}) if isinstance(spread, ast.arg) else [ANY]


def _shards(count: ast.AST, seen: Seen) -> list[Json]:
    found: list[Json] = []
    for each in _options(count, seen):
        is_small = isinstance(each, int) and each <= _MOST_NAMES
        found += range(each) if is_small else [ANY if each == ANY else Unknown(f"* % {_spelled(each)}")]
    return found


def _filled(template: str, call: ast.Call, seen: Seen) -> list[Json]:
    """As by `template.format`, with the call's arguments."""
    parts: list[list[Json]] = []
    try:
        fields = list(string.Formatter().parse(template))
    except ValueError:
        return [ANY]
    for place, (text, field, spec, _) in enumerate(fields):
        parts.append([text])
        if field is not None:
            given = argument(call, int(field) if field.isdecimal() else field or place)
            parts.append(_formatted(_options(given, seen), spec) if given else [ANY])
    return _texts(parts)


def _formatted(options: list[Json], spec: Json) -> list[Json]:
    try:
        return [each if isinstance(each, Unknown) else format(each, spec) for each in options]
    except (TypeError, ValueError):
        return [ANY]


def _texts(parts: list[list[Json]]) -> list[Json]:
    """Each text that these make, one after the other."""
    if prod(map(len, parts)) > _MOST_NAMES:
        parts = [[Unknown("|".join(sorted(map(_spelled, part))))] if part[1:] else part for part in parts]
    found: list[Json] = []
    for choice in product(*parts):
        text = re.sub(r"\*+", "*", "".join(map(_spelled, choice)))
        found.append(Unknown(text) if any(isinstance(each, Unknown) for each in choice) else text)
    return found


def _spelled(part: Json) -> str:
    return part.spelling if isinstance(part, Unknown) else str(part)
