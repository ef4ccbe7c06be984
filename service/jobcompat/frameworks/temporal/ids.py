"""The ids that workflows are started with, and by which the app finds them again."""

import ast
import re
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cached_property

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import argument
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.names import Seen, Value, last_word, outside, values
from jobcompat.extract.python.analysis.project import Project, enclosing, module_of, parent
from jobcompat.extract.python.analysis.reaching import reaching
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.flows import Holder, holders_after
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.temporal.choices import visit_choices
from jobcompat.frameworks.temporal.jobs import Job
from jobcompat.frameworks.temporal.targets import defined_by

_ANY = "*"
_LOOKUPS = [f"get{where}_workflow_handle{how}" for where in ("", "_external") for how in ("", "_for")]
_FIELD = re.compile(r"\{[^{}]*\}|%(\(\w+\))?\d*[sd]")
_DEEPEST = 6


def note_start(workflow: Job, call: ast.Call) -> None:
    """With a signal, an update or `USE_EXISTING`, a start also finds the one that is open."""
    patterns = {each for node in option(call, "id") if isinstance(node, ast.AST) for each in _patterns(node)}
    workflow.id_patterns |= patterns
    policies = (each for each in option(call, "id_conflict_policy") if isinstance(each, ast.AST))
    finds = argument(call, "start_signal") or last_word(call.func) == "WithStartWorkflowOperation"
    if finds or any(str(value).endswith(".USE_EXISTING") for each in policies for value in values(each)):
        workflow.joined_by |= patterns - {_ANY}


class WorkflowIds:
    """Each pattern is a label. A function that looks for several, as during a move, needs none of them."""

    def __init__(self, project: Project, jobs: list[Job]) -> None:
        self._project, self._jobs = project, jobs

    def labels(self, workflow: Job) -> Labels:
        sought = [*self._sought.get(workflow, {}).values(), *({each} for each in workflow.joined_by)]
        needed = [each for each in sought if len(each) == 1 or each.isdisjoint(workflow.id_patterns)]
        lists = workflow.id_patterns - {_ANY}, set().union(*sought), set().union(*needed)
        return Labels(*(tuple(f"workflow id {each}" for each in sorted(listed)) for listed in lists))

    @cached_property
    def _sought(self) -> dict[Job, dict[ast.AST, set[str]]]:
        """For each workflow, by function, the patterns by which that looks for it."""
        found: dict[Job, dict[ast.AST, set[str]]] = defaultdict(lambda: defaultdict(set))
        by_function: dict[ast.AST, list[tuple[ast.Call, str]]] = defaultdict(list)
        for call in AppSettings(self._project).calls(*_LOOKUPS):
            self._project.footprint.called.add(word := last_word(call.func))
            given = argument(call, 1 if word.endswith("_for") else 0, "workflow_id")
            for pattern, home in _homes(given).items() if given else ():
                by_function[home].append((call, pattern))
        for home, lookups in by_function.items():
            matches = [self._started_with(pattern) for _, pattern in lookups]
            for (call, pattern), matched in zip(lookups, matches, strict=True):
                # One that no start has is for the workflow that the lines beside it find, or that it names.
                others = [job for each in matches for job in each] or self._named_at(call)
                for job, own in (matched or dict.fromkeys(others, pattern)).items():
                    found[job][home].add(own)
        return found

    def _started_with(self, pattern: str) -> dict[Job, str]:
        """The workflows that it finds, each with its own pattern."""
        pairs = [(job, each) for job in self._jobs for each in sorted(job.id_patterns - {_ANY})]
        same = {job: each for job, each in pairs if each == pattern}
        return same or {job: each for job, each in pairs if _overlap(pattern, each)}

    def _named_at(self, lookup: ast.Call) -> list[Job]:
        """By its class or its handlers. Where a caller decides the id of a workflow, that may be any."""
        named = lookup.args[:1] if last_word(lookup.func).endswith("_for") else []
        for method in (parent(each.node) for each in holders_after(Holder(lookup))):
            if isinstance(method, ast.Attribute) and isinstance(call := parent(method), ast.Call):
                named += call.args[:1]
        jobs = (job for node in named for each in values(node) for job in defined_by(each, node, self._jobs))
        workflows = (job.workflow or job for job in jobs)
        return [job for job in workflows if job.id_patterns and _ANY not in job.id_patterns]


def _overlap(one: str, other: str) -> bool:
    """Whether either is a whole id that the other has."""
    return any(_ANY not in id and fnmatchcase(id, pattern) for id, pattern in ((one, other), (other, one)))


def _patterns(node: ast.AST) -> set[str]:
    found: set[str] = set()
    visit_choices(node, lambda value, _: found.add(_pattern(value)))
    return found


def _homes(node: ast.AST) -> dict[str, ast.AST]:
    """Each pattern with a fixed part, and the function that picks it: a caller's, if it is a parameter."""
    found: dict[str, ast.AST] = {}

    def visit(value: Value, way: tuple[ast.AST, ...]) -> None:
        is_given = any(isinstance(each, ast.arg) for each in values(node))
        place = next((each for each in way[1:] if is_given and isinstance(each, ast.Call)), node)
        if (pattern := _pattern(value)) != _ANY:
            found[pattern] = next(enclosing(place), module_of(place).scope.node)

    visit_choices(node, visit)
    return found


def _pattern(value: Value, seen: Seen = frozenset()) -> str:
    """What is fixed of the text, with `*` for the rest."""
    if isinstance(text := configured(value), str):
        return text
    if not isinstance(value, ast.AST) or value in seen or len(seen) > _DEEPEST:
        return _ANY

    def part(node: ast.AST) -> str:
        if isinstance(fixed := configured(node), str):
            return fixed
        found = {_pattern(each, seen | {value}) for each in reaching(node)}
        return found.pop() if len(found) == 1 else _ANY

    match value:
        case ast.JoinedStr(parts):
            text = "".join(map(part, parts))
        case ast.FormattedValue(inner):
            text = part(inner)
        case ast.BinOp(left, ast.Add(), right):
            text = part(left) + part(right)
        case ast.BinOp(template, ast.Mod()) | ast.Call(ast.Attribute(template, "format")):
            text = _FIELD.sub(_ANY, part(template))
        case ast.Call(ast.Attribute(between, "join"), [ast.List(items) | ast.Tuple(items)]):
            text = part(between).join(map(part, items))
        case ast.Call(function, [inner]) if outside(function) == "builtins.str":
            text = part(inner)
        case _:
            text = _ANY
    return re.sub(r"\*+", _ANY, text)
