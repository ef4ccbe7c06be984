"""Where a deployment may lack what a setting lists, though another has it.

A contract has what any deployment lists. A gap is a stand-in, and only a new one counts.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.conditions import conditions_of, is_about_environments
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.deployments import Deployment, deployments, in_force, is_whole
from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.extract.python.analysis.lists import Way
from jobcompat.extract.python.analysis.names import assigned, is_read
from jobcompat.extract.python.analysis.project import Project, module_of
from jobcompat.extract.python.analysis.setting_bindings import bindings_of
from jobcompat.extract.python.choices import spelled_test
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.imports import ImportGraph
from jobcompat.extract.python.tasks import Task
from jobcompat.values import MISSING, Json

# Each test as it is spelled, and whether it holds.
_Case = frozenset[tuple[str, bool]]
_DEEPEST = 8


def stand_ins_for(what: str, gaps: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"workers may lack {what} #{each}" for each in sorted(gaps))


def gaps_in(
    settings: AppSettings,
    holders: list[ast.AST],
    names_in: Callable[[ast.AST], Iterable[str]],
    default: Collection[str] = (),
) -> dict[str, set[str]]:
    """For each name that is listed, a digest of each case in which it is not."""
    given: dict[str, list[Way]] = defaultdict(list)
    found: dict[str, set[str]] = defaultdict(set)
    for holder in in_force(holders):
        for *between, item in settings.ways_into(holder):
            for name in names_in(item):
                given[name].append((holder, *between, item))
            if (removed := _taken_out(item)) and (case := _case(item, with_defaults=False)) is not None:
                # The item itself cannot be read, and would seem to bring anything back.
                for name in (name for each in (*removed, item) for name in names_in(each)):
                    found[name].add(digest_of(["taken out", sorted(case)]))
    for deployment in deployments(settings.project):
        own = deployment.in_force(holders)
        for name, places in given.items():
            here = [way for way in places if way[0] in own and module_of(way[-1]) not in deployment.others]
            cases = _lacking(deployment, own, here, name in default)
            found[name].update(digest_of([deployment.name, each]) for each in cases)
    return {name: gaps for name, gaps in found.items() if gaps}


def note_gaps(
    tasks: list[Task], lists: list[dict[str, set[str]]], graph_without: Callable[[set[str]], ImportGraph]
) -> None:
    """On the tasks that workers load only through an app or a module that has a gap."""
    missing: dict[str, set[str]] = {}
    for name, gaps in (pair for each in lists for pair in each.items()):
        for gap in gaps:
            missing.setdefault(gap, set()).add(name)
    for gap, names in missing.items():
        graph = graph_without(names)
        for task in tasks:
            if task.worker == "loaded" and graph.reach(task.handles, task.handles) == "not-loaded":
                task.stand_ins += stand_ins_for("the task", [gap])


def gaps_around(definitions: list[ast.AST]) -> list[str]:
    """Where none of them runs."""
    cases = [_case(each) for each in definitions]
    return [] if not cases or _covers(cases, frozenset()) else [digest_of(_shown(cases))]


def may_be_unset(given: Collection[ast.AST]) -> bool:
    """Whether some deployment runs none of the lines that give a setting these values."""
    if not given:
        return True
    cases = {each: _case(each) for each in given}
    return not all(
        _covers((case for at, case in cases.items() if module_of(at) not in each.others), frozenset())
        for each in deployments(module_of(next(iter(given))).project)
    )


def _taken_out(item: ast.AST) -> list[ast.expr]:
    match item:
        case ast.Call(ast.Attribute(_, "remove"), given):
            return given
        case ast.ListComp(_, [ast.comprehension(ifs=[ast.Compare(_, [ast.NotEq() | ast.NotIn()], [other])])]):
            return getattr(other, "elts", [other])
    return []


def _lacking(
    deployment: Deployment, holders: list[ast.AST], places: list[Way], is_default: bool
) -> Iterator[Json]:
    """The setting starts out unset, and anew at each assignment."""
    cases = [(way[0], _case(*way)) for way in places]
    if not is_default and not _covers([case for _, case in cases], frozenset()):
        yield _shown(case for _, case in cases)
    for start in filter(is_whole, holders):
        later = [
            case
            for holder, case in cases
            if holder is start
            or deployment.is_before(start, holder)
            or not (is_whole(holder) or deployment.is_before(holder, start))
        ]
        if (around := _case(start, with_defaults=False)) is not None and not _covers(later, around):
            yield [sorted(around), _shown(later)]


def _shown(cases: Iterable[_Case | None]) -> Json:
    return sorted(sorted(each) for each in cases if each is not None)


def _covers(cases: Iterable[_Case | None], assumed: _Case, depth: int = 0) -> bool:
    """Whether one of them holds, however the other tests go."""
    opposite = {(test, not holds) for test, holds in assumed}
    left = [each - assumed for each in cases if each is not None and opposite.isdisjoint(each)]
    if not all(left):
        return True
    if not left or depth > _DEEPEST:
        return False
    test, _ = min(left[0])
    return all(_covers(left, assumed | {(test, holds)}, depth + 1) for holds in (True, False))


def _case(*nodes: ast.AST, with_defaults: bool = True) -> _Case | None:
    """The open tests around them. None if one is known to fail."""
    found = set()
    for test, holds in (each for node in nodes for each in conditions_of(node) if not isinstance(each, str)):
        with _unnoted(module_of(test).project):
            literal, usual = _value(test, with_defaults=False), _value(test, with_defaults)
            own, opposite = spelled_test(test, holds), spelled_test(test, not holds)
        if literal is not MISSING and bool(literal) != holds:
            return None
        if usual is MISSING or bool(usual) != holds:
            # So that a test and its opposite are one.
            found.add((min(own, opposite), own < opposite))
    return frozenset(found)


@contextmanager
def _unnoted(project: Project) -> Iterator[None]:
    """A test is no setting that all contracts rest on."""
    noted, project.settings_read = project.settings_read, {}
    yield
    project.settings_read = noted


def _value(node: ast.AST, with_defaults: bool, depth: int = 0) -> Json:
    """MISSING unless all deployments agree. The default of what names the environment says nothing."""

    def known(part: ast.AST | None) -> Json:
        if part is None or depth > _DEEPEST or (value := _value(part, with_defaults, depth + 1)) is MISSING:
            raise ValueError
        return value

    with suppress(ValueError, TypeError):
        match node:
            case ast.Constant() | ast.Tuple() | ast.List() | ast.Set():
                return configured(node)
            case ast.UnaryOp(ast.Not(), inner):
                return not known(inner)
            case ast.BoolOp(operator, parts):
                return (all if isinstance(operator, ast.And) else any)(map(known, parts))
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [right]):
                return (known(left) == known(right)) == isinstance(operator, ast.Eq)
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [right]):
                return (known(left) in known(right)) == isinstance(operator, ast.In)
            case ast.Call(ast.Attribute(text, "lower"), []):
                return str(known(text)).lower()
            case ast.Call(ast.Name("bool" | "int" as kind), [inner]):
                return bool(known(inner)) if kind == "bool" else int(known(inner))
            case _ if is_about_environments(node):
                pass
            case ast.Name() | ast.Attribute() | ast.Call(ast.Name("getattr")):
                bindings = bindings_of(node)
                if all(isinstance(each, ast.Name) and not is_read(each) for each in bindings):
                    names = (each for each in bindings if isinstance(each, ast.Name))
                    (value,) = {known(assigned(each)) for each in names}
                    return value
            case ast.Call() if with_defaults and not isinstance(default := unless_overridden(node), Unknown):
                return default
    return MISSING
