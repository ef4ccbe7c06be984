"""Which of its values a setting has in which deployment.

A contract has a setting's values as a set, which stays the same where they change places or a flag is turned.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from jobcompat.extract.model import Definition
from jobcompat.extract.python.analysis.calls import plain_function, results
from jobcompat.extract.python.analysis.conditions import Condition, conditions_of
from jobcompat.extract.python.analysis.constants import as_a_test
from jobcompat.extract.python.analysis.deployments import is_deployed
from jobcompat.extract.python.analysis.names import assigned, is_read, last_word, references
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent, placed
from jobcompat.extract.python.analysis.setting_bindings import bindings_of
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.formats.call.choices import Choice
from jobcompat.values import Json

_DEEPEST = 8
_OPPOSITES: dict[type, ast.cmpop] = {ast.NotEq: ast.Eq(), ast.NotIn: ast.In(), ast.IsNot: ast.Is()}
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")
# Jobs that are sent there outlive no deployment.
IN_MEMORY = "memory://"


class _Leaf(NamedTuple):
    """A constant that goes into a value."""

    value: Json
    conditions: tuple[Condition, ...]


def with_choices(jobs: list[Definition], project: Project) -> list[Definition]:
    """A value that some jobs have as a queue or a default concerns only those, and any other concerns all."""
    if not (chosen := list(_chosen(project))):
        return jobs
    own: list[set[str]] = [set() for _ in jobs]
    texts = [repr((job.id, job.queue, job.other_queues, job.parameters)) for job in jobs]
    for setting, leaf in chosen:
        choice = Choice(setting, digest_of(leaf.value), digest_of(_spelled(leaf.conditions)))
        having = (each for each, text in zip(own, texts, strict=True) if repr(leaf.value) in text)
        for each in (list(having) if isinstance(leaf.value, str) else []) or own:
            each.add(str(choice))
    return [replace(job, stand_ins=job.stand_ins | each) for job, each in zip(jobs, own, strict=True)]


def _chosen(project: Project) -> Iterator[tuple[str, _Leaf]]:
    """The values of each setting of which any has a condition."""
    by_setting: dict[tuple[str, object], list[_Leaf]] = defaultdict(list)
    for node in list(project.settings_read):
        name, place = _setting_at(node)
        by_setting[name, place] += _leaves(node)
    for (name, _), leaves in by_setting.items():
        idle = {_test(each.conditions[0]) for each in leaves if each.value == IN_MEMORY and each.conditions}
        kept = [
            _Leaf(value, tuple(each for each in conditions if _test(each) not in idle))
            for value, conditions in leaves
            if value not in (None, "", IN_MEMORY)
        ]
        if any(each.conditions for each in kept):
            yield from ((name, each) for each in kept if not isinstance(each.value, bool))


def _test(condition: Condition) -> ast.expr | str:
    return condition if isinstance(condition, str) else condition[0]


def _setting_at(node: ast.AST) -> tuple[str, object]:
    """Its name, and the place within which all that have this name are one setting."""
    inner, name = node, ""
    while not isinstance(inner, ast.stmt | ast.Module):
        name = name or _name_given(inner)
        inner = parent(inner)
    is_of_a_task = isinstance(inner, Function) or (isinstance(inner, ast.Expr) and any(enclosing(inner)))
    return name or "a setting", node if is_of_a_task else None


def _name_given(node: ast.AST) -> str:
    match parent(node):
        case ast.keyword(name):
            return name or ""
        case ast.Dict(keys, items) if node in items:
            key = keys[items.index(node)]
            return str(key.value) if isinstance(key, ast.Constant) else ""
        case ast.Assign([target, *_]) | ast.AnnAssign(target):
            return last_word(target) or str(getattr(getattr(target, "slice", None), "value", ""))
    return ""


def _leaves(node: ast.AST) -> list[_Leaf]:
    leaves = list(_below(node, (), [node]))
    uses = _where_its_holder_is_chosen(node) if leaves else []
    return [leaf._replace(conditions=(*leaf.conditions, *more)) for leaf in leaves for more in uses or [()]]


def _below(node: ast.AST, conditions: tuple[Condition, ...], way: list[ast.AST]) -> Iterator[_Leaf]:
    """`way` has the names that were followed, and `conditions` are those around them."""
    if not is_deployed(node):
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str | int | None):
        value = _CREDENTIALS.sub("", node.value) if isinstance(node.value, str) else node.value
        yield _Leaf(value, (*conditions, *conditions_of(node)))
    elif given := _given_to(node):
        around = (*conditions, *conditions_of(node))
        for each in (each for each in given if each not in way and len(way) < _DEEPEST):
            yield from _below(each, around, [*way, each])
    else:
        for part in _parts(node):
            yield from _below(part, conditions, way)


def _given_to(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Call) and (function := plain_function(node.func)):
        return list(filter(None, results(function)))
    bindings = bindings_of(node) if is_read(node) or isinstance(node, ast.Call) else [node]
    return list(filter(None, (assigned(each) for each in bindings if isinstance(each, ast.Name))))


def _parts(node: ast.AST) -> Iterable[ast.AST]:
    """Of options, only those count that are read, and each of those is asked for by itself."""
    match node:
        case ast.IfExp(_, first, second):
            return first, second
        case ast.Call(ast.Attribute(base), given):
            return base, *given
        case ast.Call(_, given):
            return given
        case ast.Dict(_, items):
            return [item for item in items if isinstance(item, ast.Constant)]
    return [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]


def _where_its_holder_is_chosen(node: ast.AST) -> list[tuple[Condition, ...]]:
    """For what is in a dict or a call, as in `options = LIVE_OPTIONS if LIVE else OTHERS`."""
    holder = node
    while isinstance(parent(holder), ast.Dict | ast.Call | ast.keyword):
        holder = parent(holder)
    match parent(holder):
        case ast.Assign([ast.Name() as variable]) if holder is not node:
            uses = (use for use in references(variable) if isinstance(parent(use), ast.IfExp | ast.Assign))
            return [tuple(conditions_of(use)) for use in uses]
    return []


def _spelled(conditions: Iterable[Condition]) -> list[str]:
    return sorted({each if isinstance(each, str) else spelled_test(*each) for each in conditions})


def spelled_test(test: ast.expr, holds: bool) -> str:
    """A flag counts with what each environment gives it."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return spelled_test(inner, not holds)
        case ast.Compare(left, [operator], right) if opposite := _OPPOSITES.get(type(operator)):
            return spelled_test(placed(ast.Compare(left, [opposite], right), test), not holds)
    own = list(conditions_of(test))
    given = {
        f"{leaf.value!r} in {name}"
        for leaf in _below(test, (), [test])
        for name in leaf.conditions
        if isinstance(name, str) and name not in own
    }
    return f"{as_a_test(test)} is {holds}, with {sorted(given)}"
