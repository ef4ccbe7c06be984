"""How the app's clients encode payloads, and on which server and in which namespace they keep them."""

import ast
import re
from collections.abc import Iterator

from jobcompat.extract.python.analysis.calls import call_of
from jobcompat.extract.python.analysis.constants import evaluated
from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import (
    Value,
    assigned,
    is_read,
    last_word,
    lineage,
    outside,
    reads,
    values,
)
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, module_of, parent
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.class_fields import keywords_of, members_of
from jobcompat.extract.python.code_digests import digest, digest_of
from jobcompat.frameworks.addresses import UNSTATED, addresses_of, stand_ins_at
from jobcompat.frameworks.temporal.choices import choices, is_fixed

PYDANTIC = "pydantic_data_converter"
_PARTS = ("payload_converter_class", "payload_codec", "external_storage")
_DEFAULTS = ("default", "DataConverter", "DefaultPayloadConverter")
# The methods by which a converter, a codec or an encoder is entered.
_ENTRIES = re.compile(
    r"__init__|(en|de)code|encoding|default|(to|from)_payloads?|to_typed_value|with_context"
)
_OBSERVING = re.compile(r"telemetry|logfire|langsmith|trac|sentry|metric", re.IGNORECASE)
_USES_A_CLIENT = re.compile(r"\b(Worker|(start|execute)_workflow|signal|\w+_update|create_schedule)\(")
_MOST_HELPERS = 3


class Converters:
    """`stand_ins` are for all jobs. pydantic's converter concerns only those that carry objects."""

    def __init__(self, project: Project) -> None:
        given = [each for node in project.mentions("data_converter") if (each := _given(node))]
        parts = {part for node in given for part in _parts(node)}
        clients = [call for call in _clients(project) if _carries_jobs(call)]
        parts.update(plugin for call in clients for plugin in _plugins(call))
        self.uses_pydantic = any(
            part == PYDANTIC or (not part.startswith("payload_codec") and "pydantic" in part.lower())
            for part in parts
        )
        # Only then is it known that every field of an object is written.
        self.is_known = all(part == PYDANTIC or part.startswith(_PARTS[1:]) for part in parts)
        self.has_pydantic = PYDANTIC in parts
        if parts and any(map(_is_bare, clients)):
            parts.add("a client with the default converter")
        parts.update(f"the namespace {name}" for call in clients for name in _namespaces(call))
        servers = (each for call in clients for each in _addresses(call))
        self.stand_ins = [*sorted(parts - {PYDANTIC}), *stand_ins_at("the server", servers)]


def _given(mention: ast.AST) -> ast.expr | None:
    """The converter in a keyword, in a dict of options, or in an assignment to either."""
    match mention, parent(mention):
        case ast.keyword(value=value), ast.Call(function) if not last_word(function).endswith("Replayer"):
            return value
        case ast.Constant(), ast.Dict(keys, items) if mention in keys:
            return dict(zip(keys, items, strict=True))[mention]
        case ast.Constant(), ast.Subscript(ctx=ast.Store()) as item:
            return assigned(item)
        case ast.Attribute(), _ if not is_read(mention):
            return assigned(mention)
    return None


def _parts(node: ast.AST, seen: frozenset[ast.AST] = frozenset()) -> Iterator[str]:
    """A converter's way with failures is none of them."""
    for value in () if node in seen else choices(node):
        match value:
            case ast.Constant(None) | ast.arg():
                pass
            case ast.Call(function, bases) if outside(function) in (
                "dataclasses.replace",
                "temporalio.DataConverter",
            ):
                is_copy = last_word(function) == "replace"
                for base in bases[:1] if is_copy else ():
                    yield from _parts(base, seen | {node})
                stated = {} if is_copy else dict(zip(_PARTS, bases, strict=False))
                for name, part in (stated | keywords_of(value)).items():
                    yield from _part(name, part) if name in _PARTS else ()
            case ast.Call(function) if outside(function) == "temporalio.default":
                pass
            case ast.Attribute(attr="data_converter") | ast.Subscript(slice=ast.Constant("data_converter")):
                pass  # Another client's.
            case str() if value.startswith("temporalio.") and value.endswith((PYDANTIC, *_DEFAULTS)):
                yield from [PYDANTIC] if value.endswith(PYDANTIC) else ()
            case _:
                yield f"data_converter {_spelled(value)}"


def _part(name: str, node: ast.expr) -> Iterator[str]:
    found = choices(node)
    for value in found:
        word = value.rpartition(".")[2] if isinstance(value, str) and value.startswith("temporalio.") else ""
        if word == "PydanticPayloadConverter":
            yield PYDANTIC
        elif word not in _DEFAULTS and not (isinstance(value, ast.Constant | ast.arg) and len(found) == 1):
            yield f"{name} {_spelled(value)}"


def _spelled(value: Value) -> str:
    if not isinstance(value, ast.AST):
        return str(value) if isinstance(value, str) else value.name
    code = [] if isinstance(value, ast.ClassDef) else [digest(value)]
    classes = _classes_reached(value)
    for cls in classes:
        entries = {name: each for name, each in members_of(cls).items() if _ENTRIES.fullmatch(name)}
        methods = {name: digest(assigned(each) or each, cls=cls) for name, each in entries.items()}
        code.append(digest_of([methods, [base for base in lineage(cls) if isinstance(base, str)]]))
    is_pydantic = any("Pydantic" in str(base) for cls in classes for base in lineage(cls))
    return f"{'on pydantic ' if is_pydantic else ''}#{digest_of(sorted(code))}"


def _classes_reached(start: ast.AST) -> list[ast.ClassDef]:
    """The app's converters, codecs and encoders that this code names, or theirs does."""
    todo, found = {start: 0}, [start]
    for code in found:
        for node in (each for each in ast.walk(code) if is_read(each)):
            for value in values(node):
                is_helper = isinstance(value, Function | ast.Call) and todo[code] < _MOST_HELPERS
                if isinstance(value, ast.AST) and value not in todo and (is_helper or _is_coder(value)):
                    todo[value] = todo[code] + 1 if is_helper else 0
                    found.append(value)
    return [each for each in found if isinstance(each, ast.ClassDef)]


def _is_coder(value: ast.AST) -> bool:
    bases = lineage(value) if isinstance(value, ast.ClassDef) else []
    return any(isinstance(base, str) and base.startswith(("temporalio.converter", "json.")) for base in bases)


def _clients(project: Project) -> Iterator[ast.Call]:
    for node in reads(project, "connect"):
        if outside(node) == "temporalio.connect" and (call := call_of(node)):
            yield call


def _carries_jobs(client: ast.Call) -> bool:
    """A script that only lists or ends workflows needs no converter."""
    function = next(enclosing(client), None)
    is_shared = not function or any(
        isinstance(node, ast.Global | ast.Yield)
        or (isinstance(node, ast.Return) and node.value)
        or (isinstance(node, ast.Attribute) and not is_read(node))
        for node in ast.walk(function)
    )
    return is_shared or _USES_A_CLIENT.search(module_of(client).text) is not None


def _options(call: ast.Call, name: str) -> list[ast.expr]:
    return [each for each in option(call, name) if isinstance(each, ast.expr)]


def _addresses(client: ast.Call) -> set[str]:
    stated = [each for each in option(client, 0, "target_host") if isinstance(each, ast.expr)]
    return {each for node in stated for each in addresses_of(node)} or {UNSTATED}


def _namespaces(client: ast.Call) -> Iterator[str]:
    """The default of a variable, or else the setting that gives it."""
    for value in (value for given in _options(client, "namespace") for value in choices(given)):
        name = unless_overridden(value) if isinstance(value, ast.AST) else evaluated(value)
        if name not in (None, "default") and (isinstance(name, str) or is_fixed(value)):
            yield str(name)


def _is_bare(client: ast.Call) -> bool:
    is_open = any(keyword.arg is None for keyword in client.keywords)
    is_configured = is_open and "data_converter" in module_of(client).text
    return not (is_configured or _options(client, "data_converter") or any(_plugins(client)))


def _plugins(client: ast.Call) -> Iterator[str]:
    """A library's may bring a converter. One of the app's shows it in its source."""
    for entry in (entry for given in _options(client, "plugins") for entry in listed(given)):
        for value in values(entry):
            name = outside(value.func if isinstance(value, ast.Call) else entry)
            if name and not _OBSERVING.search(name):
                yield f"the plugin {name}"
