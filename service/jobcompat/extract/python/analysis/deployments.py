"""What decides that a line is in force in one deployment and not in another."""

import ast
import re
from collections.abc import Iterator

from jobcompat.extract.python.analysis.names import Seen, last_word, values
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, parent

_ENVIRONMENT = re.compile(
    r"(?<![a-z])(prod(?=uction|\b)|live|stag(?=ing|e)|dev(?=elopment|\b)|local|test(?=ing|s?\b)|qa\b|sandbox)"
)
# Within a function, any other call may ask the data.
_OF_SETTINGS = {"get", "getenv", "getattr", "env", "config", "get_settings", "bool", "int", "str"}
_OF_SETTINGS |= {"lower", "upper", "strip", "startswith", "endswith"}
_SCHEDULES = re.compile(r"schedule|periodic|cron", re.IGNORECASE)

# A test and whether it holds, or else the name of an environment.
Condition = tuple[ast.expr, bool] | str


def conditions_of(node: ast.AST) -> Iterator[Condition]:
    """Those around it, up to its function. A test of data is none: each deployment sees it go both ways."""
    inner, statement = node, None
    while not isinstance(inner, ast.Module | Function):
        outer = parent(inner)
        statement = statement or (inner if isinstance(inner, ast.stmt) else None)
        if not statement or _chooses(outer, statement):
            yield from _at(outer, inner)
        inner = outer
    if isinstance(inner, ast.Module) and re.search("settings|conf", module_of(node).name):
        yield from _named_in(module_of(node).name.rpartition(".")[2])


def _at(outer: ast.AST, inner: ast.AST) -> Iterator[Condition]:
    match outer:
        case ast.IfExp(test, first) if inner is not test and _is_of_settings(test):
            yield test, inner is first
        case ast.If(test, block) if inner is not test and _is_of_settings(test):
            yield test, inner in block
        case ast.match_case(ast.MatchValue(wanted)) if isinstance(whole := parent(outer), ast.Match):
            yield from ((whole.subject, True), (wanted, True)) if _is_of_settings(whole.subject) else ()
        case ast.Dict(keys, items) if inner in items:
            yield from _named_in(str(getattr(keys[items.index(inner)], "value", "")))
        case ast.ClassDef(name) if re.search("Config|Settings", name):
            yield from _named_in(re.sub(r"(?=[A-Z])", " ", name))


def _chooses(outer: ast.AST, statement: ast.stmt) -> bool:
    """An `if` around a call or a schedule only says whether jobs are sent."""
    if not isinstance(outer, ast.If):
        return True
    if not _is_in_a_function(statement):
        return not _SCHEDULES.search(ast.unparse(statement))
    return _has_no_call(statement) or _is_set_twice(statement, outer)


def _has_no_call(statement: ast.stmt) -> bool:
    calls = (each for each in ast.walk(statement) if isinstance(each, ast.Call))
    return all(last_word(each.func) in (*_OF_SETTINGS, "update") for each in calls)


def _is_set_twice(statement: ast.stmt, choice: ast.If) -> bool:
    def targets(node: ast.AST) -> list[str]:
        return [ast.unparse(each) for each in getattr(node, "targets", ())]

    others = (each for each in (*choice.body, *choice.orelse) if each is not statement)
    return any(targets(statement) == targets(each) != [] for each in others)


def _is_of_settings(test: ast.AST, seen: Seen = frozenset()) -> bool:
    if test in seen or not _is_in_a_function(test):
        return True
    match test:
        case ast.Call(function) if last_word(function) not in _OF_SETTINGS:
            return False
        case ast.Name():
            held = (each for each in values(test) if isinstance(each, ast.AST))
            return all(
                not isinstance(each, ast.arg | ast.Name) and _is_of_settings(each, seen | {test})
                for each in held
                if _is_in_a_function(each)
            )
    parts = (each for each in ast.iter_child_nodes(test) if isinstance(each, ast.expr))
    return all(_is_of_settings(each, seen) for each in parts)


def _is_in_a_function(node: ast.AST) -> bool:
    return isinstance(node, ast.arg) or any(isinstance(each, Function) for each in enclosing(node))


def _named_in(name: str) -> list[str]:
    return _ENVIRONMENT.findall(name.lower().replace("_", " "))[:1]
