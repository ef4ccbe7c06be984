"""The jobs that an expression gives: a function, a method, a class or a name."""

import ast
from collections import defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase

from jobcompat.extract.model import Remark
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.constants import configured, text_pattern
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.names import Value, last_word, lineage, origins, values
from jobcompat.extract.python.analysis.project import Function, enclosing, location, module_of, qualified_name
from jobcompat.extract.python.by_name import Act, Senders, is_in_wrapper
from jobcompat.extract.python.call_log import CallLog, TaskRef
from jobcompat.extract.python.missing_tasks import missing_task
from jobcompat.frameworks.temporal.choices import Way, callers, visit_choices
from jobcompat.frameworks.temporal.jobs import Job, Kind


class Targets(Senders):
    """A name means one thing for each kind of job, and for a signal or an update, for each workflow."""

    def __init__(self, log: CallLog, framework: str) -> None:
        super().__init__(log, framework)
        self.jobs = [task for task in self.tasks if isinstance(task, Job)]
        self._by_class: dict[Value, list[Job]] = defaultdict(list)
        for job in self.of_kind("workflow"):
            for cls in lineage(job.cls) if job.cls else ():
                self._by_class[cls].append(job)

    def of_kind(self, kind: Kind, workflows: list[Job] | None = None) -> list[Job]:
        """Two versions of a workflow may have one id, and then the signals of both are its own."""
        ids = {each.id for each in workflows or ()}
        jobs = (job for job in self.jobs if job.kind == kind)
        return [job for job in jobs if not ids or (job.workflow and job.workflow.id in ids)]

    def each(self, node: ast.AST | None, kind: Kind, among: list[Job], where: ast.AST, act: Act) -> None:
        """Act on each that `node` may give. A parameter is read at each call of its function."""
        if is_in_wrapper(where) and (node is None or any(isinstance(v, ast.arg) for v in values(node))):
            return None
        if node is None:
            return act(_guess(among, "*"))

        def visit(value: Value, way: Way) -> None:
            self._log.claimed.update(way)
            calls = (each for each in way[1:] if isinstance(each, ast.Call))
            entry = next((each for each in reversed([*calls]) if each is not value), None)
            act(replace(self._ref(value, way[-1], kind, among, entry or where), entry=entry))

        return visit_choices(node, visit)

    def _ref(self, value: Value, node: ast.AST, kind: Kind, among: list[Job], where: ast.AST) -> TaskRef:
        if jobs := defined_by(value, node, among):
            return TaskRef(tuple(jobs), is_sure=len(jobs) == 1)
        name = configured(value)
        if name is None or isinstance(value, Function | ast.ClassDef):
            return TaskRef(())
        if isinstance(value, str) and not isinstance(name, str):
            # A library's own job, or its constant for one of the app's.
            return _guess(among, "*") if value.rpartition(".")[2].isupper() else TaskRef(())
        if not isinstance(name, str):
            return _guess(among, text_pattern(value))
        jobs = [job for job in among if job.name == name] or [job for job in among if job.name is None]
        if jobs:
            return TaskRef(tuple(jobs), is_by_id=True, is_sure=len(jobs) == 1)
        return self._elsewhere(name, kind, where)

    def _elsewhere(self, name: str, kind: Kind, where: ast.AST) -> TaskRef:
        if stated := tuple(task for task in self.tasks if task.id == name and not task.framework):
            return TaskRef(stated, is_by_id=True)
        message = f"no {kind} here has the name `{name}`, so this call is not checked"
        if kind in ("signal", "update") or any(task.id == name for task in self._log.tasks):
            self._log.remarks.append(Remark(location(where), message))
            return TaskRef(())
        self._log.remarks.append(Remark(location(where), message, f'jobs."{name}".worker-app = "APP"'))
        missing = self._log.missing.setdefault(name, missing_task(name, self.framework, where))
        return TaskRef((missing,), is_by_id=True)

    def workflows_at(self, node: ast.AST, seen: frozenset[ast.AST] = frozenset()) -> list[Job]:
        """Those whose code this is, as far as that can be told."""
        outers = list(enclosing(node))
        found = [job for outer in outers for job in self._by_class.get(outer, ())]
        function = next((each for each in reversed(outers) if isinstance(each, Function)), None)
        if found or not function or function in seen or len(seen) > 2:
            return found
        each = [self.workflows_at(call, seen | {function}) for call in callers(function)]
        return list(dict.fromkeys(job for jobs in each for job in jobs)) if all(each) else []


def defined_by(value: Value, node: ast.AST, among: list[Job]) -> list[Job]:
    """Those that are this function, class, object of such a class, or method. `node` has given `value`."""
    owner = class_of(node.value) if isinstance(node, ast.Attribute) else None
    match value:
        case ast.Attribute(base, name) if cls := class_of(base):
            value = method(cls, name) or value
        case ast.Call() | ast.arg() if cls := class_of(value):
            value = cls
    jobs = [job for job in among if value in (job.function, job.cls, *job.handles)]
    if not jobs and isinstance(value, ast.Attribute) and not origins(value):
        # An object of no known class most likely has one of the app's methods.
        jobs = [job for job in among if job.function.name == last_word(value) and job.kind == "activity"]
    if isinstance(value, str):
        # A script may import the module beside it by its bare name.
        jobs = [job for job in among if f".{value}".endswith(_endings(job))]
    return [job for job in jobs if owner and (job.workflow or job).cls is owner] or jobs


def _endings(job: Job) -> tuple[str, ...]:
    stem = module_of(job.function).file.stem
    return tuple(f".{stem}.{qualified_name(each)}" for each in (job.function, job.definition))


def _guess(among: list[Job], pattern: str) -> TaskRef:
    jobs = (job for job in among if job.name is None or fnmatchcase(str(job.name), pattern))
    return TaskRef(tuple(jobs), is_guess=True, is_by_id=True)
