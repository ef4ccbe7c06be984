"""What decides that a line is in force in one deployment and not in another."""

import ast
import re
from collections.abc import Iterator

from jobcompat.extract.python.analysis.names import Seen, last_word, values
from jobcompat.extract.python.analysis.project import Function, Module, enclosing, module_of, parent

_ENVIRONMENT = re.compile(
    r"(?<![a-z])(prod(?=uction|\b)|live|stag(?=ing|e)|dev(?=elopment|\b)|local|test(?=ing|s?\b)|qa\b|sandbox)"
)
# Within a function, any other call may ask the data.
_OF_SETTINGS = {"get", "getenv", "getattr", "env", "config", "get_settings", "bool", "int", "str"}
_OF_SETTINGS |= {"lower", "upper", "strip", "startswith", "endswith"}
_SCHEDULES = re.compile(r"schedule|periodic|cron", re.IGNORECASE)
_DEVELOPMENT = r"(tests?|testing|pytest|unittest|ci|local|dev|development)"
_FLAG = re.compile(rf"(_|django_|is_|in_|running_)*{_DEVELOPMENT}(_mode|_run|_env|_running|_current_test)?")
_STAGE = re.compile(r"(\w+_)?(env|environment|stage)(_name)?|mode")
_REMOTE = re.compile(r"(?<![a-z])(debug|prod|production|staging|live)(?![a-z])")
_LOCAL_CLASS = re.compile(r"(Test|Testing|Dev|Development|Local|CI)(Config|Configuration|Settings)?")
_REMOTE_CLASS = re.compile(r"(Prod|Production|Live|Staging)(Config|Configuration|Settings)?")

# A test and whether it holds, or else the name of an environment.
Condition = tuple[ast.expr, bool] | str


def conditions_of(node: ast.AST) -> Iterator[Condition]:
    """Those around it, up to its function. A test of data is none: each deployment sees it go both ways."""
    inner, statement = node, None
    while not isinstance(inner, ast.Module) and (inner is node or not isinstance(inner, Function)):
        outer = parent(inner)
        statement = statement or (inner if isinstance(inner, ast.stmt) else None)
        if not statement or _chooses(outer, statement):
            yield from _at(outer, inner)
        inner = outer
    if isinstance(inner, ast.Module) and (name := environment_in(module_of(node))):
        yield name


def is_config(module: Module) -> bool:
    return "settings" in module.name or "conf" in module.name


def environment_in(module: Module) -> str:
    """The one that a file of settings is named for."""
    return "".join(_named_in(module.name.rpartition(".")[2])) if is_config(module) else ""


def is_about_environments(node: ast.AST) -> bool:
    """Whether it reads a variable such as `ENV` or `DEBUG`, which deployments set."""
    word = _variable_in(node)
    return isinstance(node, ast.Call) and bool(_STAGE.fullmatch(word) or _REMOTE.search(word))


def is_for_development(node: ast.AST) -> bool:
    """Whether it is in a branch or a class that only tests, CI or a developer's machine take."""
    while not isinstance(node, ast.Module):
        match outer := parent(node):
            case ast.If(test, block) if node is not test and _needs_development(test, node in block):
                return True
            case ast.IfExp(test, first) if node is not test and _needs_development(test, node is first):
                return True
            case ast.ClassDef(name) if _LOCAL_CLASS.fullmatch(name) and _has_a_deployed_sibling(outer):
                return True
        node = outer
    return False


def _has_a_deployed_sibling(cls: ast.ClassDef) -> bool:
    """One that takes nothing from it."""
    classes = [each for each in getattr(parent(cls), "body", ()) if isinstance(each, ast.ClassDef)]
    is_a_base = any(last_word(base) == cls.name for each in classes for base in each.bases)
    return not is_a_base and any(_REMOTE_CLASS.fullmatch(each.name) for each in classes)


def _needs_development(test: ast.AST, holds: bool, seen: Seen = frozenset()) -> bool:
    """Whether no deployment gives the test this outcome."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return _needs_development(inner, not holds, seen)
        case ast.BoolOp(operator, parts):
            joined = any if isinstance(operator, ast.And) == holds else all
            return joined(_needs_development(each, holds, seen) for each in parts)
        case ast.Compare(left, [ast.Eq() | ast.In() | ast.NotEq() | ast.NotIn() as operator], [right]):
            is_met = isinstance(operator, ast.Eq | ast.In) == holds
            return is_met and (_names_development(left, right) or _names_development(right, left))
    if test in seen or not holds or not _is_of_settings(test):
        return False
    given = [each for each in values(test) if isinstance(each, ast.expr) and each is not test]
    if _FLAG.fullmatch(_variable_in(test)):
        return not any(isinstance(each, ast.Constant) and each.value for each in given)
    is_plain = isinstance(test, ast.Name) and len(values(test)) == len(given) == 1
    return is_plain and _needs_development(given[0], holds, seen | {test})


def _names_development(subject: ast.expr, wanted: ast.expr) -> bool:
    """As in `"test" in sys.argv`, `ENV == "local"` and `os.getenv("CI") == "true"`."""
    texts = [str(getattr(each, "value", "")).lower() for each in getattr(wanted, "elts", [wanted])]
    word = _variable_in(subject)
    if _FLAG.fullmatch(word):
        return set(texts) <= {"1", "true", "yes", "on"} and _is_of_settings(subject)
    if word in ("argv", "modules"):
        return set(texts) <= {"test", "pytest"}
    is_named = bool(_STAGE.fullmatch(word)) and all(re.fullmatch(_DEVELOPMENT, each) for each in texts)
    is_fixed = is_named and all(isinstance(each, ast.Constant) for each in values(subject))
    return is_named and not is_fixed and _is_of_settings(subject)


def _variable_in(node: ast.AST) -> str:
    """The name of the variable that it reads, be that Python's or the environment's."""
    match node:
        case ast.Call(_, [ast.Constant(str(name)), *_]) | ast.Subscript(_, ast.Constant(str(name))):
            return name.lower()
        case ast.Call(ast.Name("getattr"), [_, ast.Constant(str(name)), *_]):
            return name.lower()
        case ast.Call(ast.Attribute(inner, "lower"), []) | ast.Call(ast.Name("bool"), [inner]):
            return _variable_in(inner)
        case ast.Subscript(inner):
            return _variable_in(inner)
    return last_word(node).lower()


def _at(outer: ast.AST, inner: ast.AST) -> Iterator[Condition]:
    match outer:
        case ast.IfExp(test, first) | ast.If(test, first) if inner is not test and _is_of_settings(test):
            holds = inner in first if isinstance(first, list) else inner is first
            yield from [] if _needs_development(test, not holds) else [(test, holds)]
        case ast.match_case(ast.MatchValue(wanted)) if isinstance(whole := parent(outer), ast.Match):
            yield from ((whole.subject, True), (wanted, True)) if _is_of_settings(whole.subject) else ()
        case ast.Dict(keys, items) if inner in items:
            yield from _named_in(str(getattr(keys[items.index(inner)], "value", "")))
        case ast.ClassDef(name) if re.search("Config|Settings", name) or _REMOTE_CLASS.fullmatch(name):
            yield from _named_in(re.sub(r"(?=[A-Z])", " ", name))


def _chooses(outer: ast.AST, statement: ast.stmt) -> bool:
    """An `if` around a call or a schedule only says whether jobs are sent."""
    if not isinstance(outer, ast.If) or isinstance(statement, Function):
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
