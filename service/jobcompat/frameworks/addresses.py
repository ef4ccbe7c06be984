"""The server and the database in which a Python app keeps its jobs, as far as the source states them.

An address is `host:port/database`, without what is the default. Passwords and options are no part of it.
A `search_path` of Postgres is one more address, since the tables of another schema hold other jobs.
"""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice, product
from urllib.parse import unquote

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.app_settings import AppSettings, in_config
from jobcompat.extract.python.analysis.callers import callers_of
from jobcompat.extract.python.analysis.calls import (
    argument,
    as_dict,
    at_each_call,
    passed,
    plain_function,
    results,
)
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import configured, stand_in
from jobcompat.extract.python.analysis.containers import entries, possible
from jobcompat.extract.python.analysis.deployments import is_deployed
from jobcompat.extract.python.analysis.environment import defaults_of
from jobcompat.extract.python.analysis.names import Seen, Value, last_word, lineage, only, values
from jobcompat.extract.python.analysis.objects import class_names
from jobcompat.extract.python.analysis.project import (
    Function,
    Project,
    module_of,
    note_setting,
    parent,
)
from jobcompat.extract.python.analysis.reaching import reaching
from jobcompat.extract.python.analysis.setting_bindings import classes_of, given_in_settings
from jobcompat.extract.python.choices import IN_MEMORY
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.values import MISSING

UNSTATED = "*"
LOCAL = "localhost"
# The options that hold a whole address, and those that hold a part of one.
_WHOLE = ["connection_pool", "connection", "url", "dsn", "conninfo", "location", "kwargs"]
_WHOLE += ["servers", "bootstrap_servers", "startup_nodes", "client", "parameters"]
_HOST = ("master_name", "service_name", "unix_socket_path", "host")
_DATABASE = ("db", "dbname", "database", "virtualhost", "virtual_host")
_SESSION = ("options", "connect_args", "configure")
_SEARCH_PATH = re.compile(r"search_path\s*(?:=|\bto\b)\s*((?:,\\?\s*|[^\s&;])+)", re.IGNORECASE)
_CLIENT = re.compile(r"Redis|Valkey|ConnectionPool")
_URL = re.compile(r"[\w+*]+://(?:[^/]*@)?([^/?]*?)(?::([^:/?\]]*))?(?:/([^?]*))?(?:\?(.*))?")
_FIELD = re.compile(r"\{(\w*)\}|%[sd]")
_VARIABLE = re.compile(r"\b(?:environ|config)[.\w]*[\[(]'(\w+)'")
_OF_AN_ADDRESS = re.compile(r"(UR[LI]|DSN|HOST|PORT|DB|DATABASE|ADDRESS|SERVER|REDIS|BROKER)$")
_USUAL_PORTS = ("", "6379", "5432", "3306", "5672", "4222", "9092", "7233")
# Another database or port of a server that is not named is a move, though no address was stated before.
_BESIDE_THE_USUAL = re.compile(rf"(\*|{LOCAL})[:/]")
_DEEPEST = 12
_MOST_STEPS = 3
_MOST_TEXTS = 32

Options = Mapping[str, ast.expr]


def stand_ins_at(what: str, addresses: Iterable[str], are_fixed: bool = False) -> tuple[str, ...]:
    """One for each. That none is stated counts too, since one that is stated later may be another.

    A first one is no move if it may be what the environment said, or may still say.
    """
    found = set(addresses)

    def carried(address: str) -> Carried:
        return (
            "sent" if _BESIDE_THE_USUAL.match(address) or (are_fixed and address != LOCAL) else "perhaps sent"
        )

    return tuple(
        str(TypeHook(what, digest_of(each), carried(each))) for each in sorted(found - {UNSTATED} or found)
    )


def are_fixed(options: Collection[ast.AST]) -> bool:
    """Whether the environment has no say in these."""
    found = [value for each in options for value in _sources(each)]
    return all(configured(each) is not MISSING for each in found) and not _fields_of_settings(options)


def stand_ins_for_variables(options: Collection[ast.AST]) -> list[str]:
    """Those of the environment that make up an address. Without one, a deployment may get another."""
    names = {name for each in _inputs(options) for name in _VARIABLE.findall(str(stand_in(each)))}
    names |= _fields_of_settings(options)
    return [
        f"the variable for the broker, {name} #any" for name in sorted(names) if _OF_AN_ADDRESS.search(name)
    ]


def _inputs(options: Iterable[ast.AST]) -> list[ast.AST]:
    """With what goes into them through the app's own functions."""
    found = list(options)
    for node in found:
        parts = (value for part in ast.walk(node) if isinstance(part, ast.expr) for value in values(part))
        found += (each for part in parts for each in _behind(part) if each and each not in found)
    return found


def _behind(value: Value) -> list[ast.AST | None]:
    match value:
        case ast.Call(function) if helper := plain_function(function):
            return [*results(helper)]
        case ast.arg() if isinstance(owner := parent(parent(value)), Function):
            return at_each_call(owner, lambda call: passed(owner, call).get(value))
    return []


def _fields_of_settings(options: Iterable[ast.AST]) -> set[str]:
    """The variables behind what these read of pydantic's settings."""
    written = (value for each in options for value in (each, *values(each)) if isinstance(value, ast.AST))
    attributes = (part for each in written for part in ast.walk(each) if isinstance(part, ast.Attribute))
    return {
        each.attr.upper()
        for each in attributes
        for cls in classes_of(each.value)
        if "BaseSettings" in str(lineage(cls)) and not method(cls, each.attr)
    }


def stand_ins_for_default(url: ast.AST) -> list[str]:
    """Where it is a variable of the environment that must be set, or else leads to this machine."""
    match only(url):
        case ast.Subscript(table, ast.Constant(str(name))) if last_word(table) == "environ":
            return [f"the default of {name} #none"]
        case ast.Call(function, [ast.Constant(str(name)), *_]) as call:
            if not (call.args[1:] or call.keywords) and last_word(function) in ("env", "config", "str"):
                return [f"the default of {name} #none"] if addresses_of(url) == {UNSTATED} else []
            local = (each for each in addresses_of(url) if each.startswith(LOCAL))
            return [f"the default of {name} #{digest_of(each)}" for each in local]
    return []


def addresses_of(node: ast.AST, seen: Seen = frozenset()) -> set[str]:
    """Of a URL, a client, a pool, a dict of options, or a list of these."""
    if node in seen or len(seen) > _DEEPEST:
        return {UNSTATED}
    return {each for value in _sources(node) for each in _of_value(value, seen | {node})} or {UNSTATED}


def _of_value(value: Value, seen: Seen) -> set[str]:
    match value:
        case ast.List(items) | ast.Tuple(items):
            return {each for item in items for each in addresses_of(item, seen)}
        case ast.Dict() | ast.Call(ast.Name("dict")):
            return {each for form in entries(value) for each in in_options(*form, seen=seen)}
        case ast.Call(function) if last_word(function) in ("from_url", "from_dsn", "parse"):
            return of_call(value, "url", seen=seen)
        case ast.Call(ast.Attribute(_, "master_for")):
            return of_call(value, "master_name", seen=seen)
        case ast.Call(function) if last_word(function) == "get_redis_connection":
            aliases = _texts(alias, seen) if (alias := argument(value, 0, "alias")) else ["default"]
            caches = entries_in(module_of(value).project, "CACHES", aliases)
            return {each for cache in caches for each in addresses_of(cache, seen)}
        case ast.Call(function) if any(_CLIENT.search(each) for each in class_names(value)):
            places = ("url",) if last_word(function).endswith("Dsn") else ("host", "port", "db")
            return of_call(value, *places, seen=seen)
    texts = _texts_of(value, seen)
    return {*map(_of_text, texts), *_search_paths(texts)}


def of_call(call: ast.Call, *places: str, seen: Seen = frozenset()) -> set[str]:
    """`places` are the options that it takes by position."""
    placed = {name: node for index, name in enumerate(places) if (node := argument(call, index))}
    is_spread = any(isinstance(each, ast.Starred) for each in call.args)
    module_of(call).project.footprint.called.add(last_word(call.func))
    return {
        each
        for nodes, is_open in entries(as_dict(call.keywords, call))
        for each in in_options(nodes | placed, is_open or is_spread, seen)
    }


def in_options(options: Options, is_open: bool = False, seen: Seen = frozenset()) -> set[str]:
    sessions = (node for name, node in options.items() if name.lower() in _SESSION)
    texts = (text for node in sessions for text in _of_sessions(node, seen))
    return _servers(options, is_open, seen) | _search_paths(texts)


def _of_sessions(node: ast.expr, seen: Seen) -> list[str]:
    """The texts that set a session up: an option, one in a dict, or what a function executes."""
    inner = [each for name, each in possible(entries(node)) if name in _SESSION]
    if function := plain_function(node):
        inner += (each.args[0] for each in ast.walk(function) if isinstance(each, ast.Call) and each.args)
    return [text for each in inner or [node] for text in _texts(each, seen)]


def _search_paths(texts: Iterable[str]) -> set[str]:
    found = (path for text in texts for path in _SEARCH_PATH.findall(unquote(text)))
    paths = {re.sub(r"""[\s'"\\]""", "", path) for path in found}
    return {f"/search_path={path}" for path in paths - {"public", "$user,public"}}


def _servers(options: Options, is_open: bool, seen: Seen) -> set[str]:
    given = {name.lower(): node for name, node in options.items() if configured(node) not in (None, "")}

    def part(names: Iterable[str], default: str) -> list[str]:
        return next((_texts(given[name], seen) for name in names if name in given), [default])

    databases = part(_DATABASE, "")
    if wholes := [each for name in _WHOLE if name in given for each in addresses_of(given[name], seen)]:
        wholes = [each for each in wholes if each != LOCAL] or wholes
        return {each if "/" in each else _address(each, "", db) for each in wholes for db in databases}
    is_found_later = is_open or "sentinels" in given
    hosts = part(_HOST, UNSTATED if is_found_later else LOCAL)
    return {_address(*parts) for parts in product(hosts, part(["port"], ""), databases)}


def _of_text(text: str) -> str:
    if text == IN_MEMORY:
        return UNSTATED
    if url := _URL.fullmatch(text):
        in_query = re.search(r"\bdb=([^&]*)", url[4] or "")
        return _address(url[1], url[2] or "", in_query[1] if in_query else url[3] or "")
    if pairs := dict(re.findall(r"\b(host|port|dbname)=(\S+)", text)):
        return _address(pairs.get("host", LOCAL), pairs.get("port", ""), pairs.get("dbname", ""))
    return _of_text(f"*://{text}") if "://" not in text and "\n" not in text else UNSTATED


def _address(host: str, port: str, database: str) -> str:
    host = LOCAL if host in ("", "127.0.0.1") else host
    port = "" if port in (*_USUAL_PORTS, UNSTATED) else f":{port}"
    return host + port + ("" if database in ("", "0", "/", "%2F", UNSTATED) else f"/{database}")


def _texts(node: ast.AST, seen: Seen) -> list[str]:
    """What it may be, with `*` for what is not stated."""
    if node in seen or len(seen) > _DEEPEST:
        return [UNSTATED]
    found = {text for value in _sources(node) for text in _texts_of(value, seen | {node})}
    return sorted(found - {UNSTATED}) or [UNSTATED]


def _texts_of(value: Value, seen: Seen) -> list[str]:
    if isinstance(fixed := configured(value), str | int):
        return [str(fixed)]
    match value:
        case ast.JoinedStr(parts):
            return _joined(
                [each.value if isinstance(each, ast.FormattedValue) else each for each in parts], seen
            )
        case ast.BinOp(left, ast.Add(), right):
            return _joined([left, right], seen)
        case ast.BinOp(left, ast.Div(), right):
            return _joined([left, "/", right], seen)
        case ast.BinOp(template, ast.Mod(), fields):
            placed = getattr(fields, "elts", [fields])
            filled = (_filled(template, placed, form.nodes) for form in entries(fields))
            return [text for parts in filled for text in _joined(parts, seen)]
        case ast.Call(ast.Attribute(template, "format"), args, keywords):
            return _joined(_filled(template, args, {str(each.arg): each.value for each in keywords}), seen)
        case ast.Call(ast.Name("str" | "int"), [inner]):
            return _texts(inner, seen)
        case ast.Attribute(url, "hostname") if isinstance(parsed := only(url), ast.Call) and parsed.args:
            return sorted(addresses_of(parsed.args[0], seen))
        case ast.Call():
            return _default_of(value, seen)
    return [UNSTATED]


def _default_of(call: ast.Call, seen: Seen) -> list[str]:
    """What a variable of the environment, or a field of the settings, is unless it is set."""
    first = argument(call, 0)
    slots = [0] if last_word(call.func) == "Field" else [1] if first and configured(first) else []
    if default := argument(call, "default", *slots):
        return _texts(default, seen)
    return [UNSTATED if isinstance(each, Unknown) else str(each) for each in defaults_of(call)]


def _filled(template: ast.expr, placed: list[ast.expr], named: Options) -> list[ast.expr | str]:
    if not isinstance(text := configured(template), str):
        return [UNSTATED]
    pieces: list[ast.expr | str] = [*_FIELD.split(re.sub(r"%\((\w+)\)[sd]", r"{\1}", text))]
    for index, name in enumerate(pieces[1::2]):
        place = int(str(name)) if str(name).isdigit() else index
        pieces[2 * index + 1] = named.get(str(name)) or next(iter(placed[place:]), UNSTATED)
    return pieces


def _joined(parts: Iterable[ast.expr | str], seen: Seen) -> list[str]:
    choices = product(*([part] if isinstance(part, str) else _texts(part, seen) for part in parts))
    return [re.sub(r"\*+", UNSTATED, "".join(each)) for each in islice(choices, _MOST_TEXTS)]


def _sources(node: ast.AST, depth: int = 0) -> Iterator[Value]:
    """As `reaching`, and on to the callers of a function and to the keys of a `config`."""
    project = module_of(node).project
    note_setting(node)
    if last_word(node).isupper():
        # So that a commit which changes this setting is read.
        project.footprint.defined.add(last_word(node))
    if depth < _MOST_STEPS and (stated := in_config(node)) is not None:
        for each in stated:
            yield from _sources(each, depth + 1)
        return
    starts: list[ast.AST] = [*given_in_settings(node)] or [node]
    for value in (each for start in starts for each in reaching(start)):
        if isinstance(value, ast.expr) and not is_deployed(value):
            continue
        function = parent(parent(value)) if isinstance(value, ast.arg) and depth < _MOST_STEPS else None
        if not isinstance(function, Function):
            yield value
            continue
        for caller in (each for each in callers_of(function).seen if each.is_sure):
            if isinstance(value, ast.arg) and (given := passed(*caller.frames[-1]).get(value)):
                yield from _sources(given, depth + 1)


def entries_in(project: Project, setting: str, keys: Iterable[str]) -> Iterator[ast.expr]:
    """Those of a setting that is a dict, as Django's `CACHES`."""
    forms = [form for table in AppSettings(project).named(setting) for form in entries(table)]
    yield from dict.fromkeys(form.nodes[key] for key in keys for form in forms if key in form.nodes)


def of_djangos_database(project: Project, app: str, aliases: Iterable[str] = ()) -> set[str]:
    """That of an app's tables: under one of these aliases, where a router names the app, or the default."""
    routers = (each for each in project.definitions("db_for_write") if app in module_of(each).text)
    routed = (
        text for each in routers for node in results(each) if node for text in _texts(node, frozenset())
    )
    found: set[str] = set()
    for database in entries_in(project, "DATABASES", {*aliases, *routed} - {UNSTATED} or {"default"}):
        for nodes, is_open in entries(database):
            named = {"database" if key == "NAME" else key: node for key, node in nodes.items()}
            found |= in_options(named, is_open) if nodes else addresses_of(database)
    return found
