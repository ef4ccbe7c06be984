"""The task queues, and which jobs the workers of each have."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from jobcompat.contracts.model import Reach
from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.calls import calls_of, passed, running
from jobcompat.extract.python.analysis.constants import configured, evaluated
from jobcompat.extract.python.analysis.instances import class_of
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import Value, last_word, lineage, outside, reads, values
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent
from jobcompat.extract.python.arguments import option
from jobcompat.frameworks.temporal.choices import Way, callers, choices, is_fixed, visit_choices
from jobcompat.frameworks.temporal.jobs import Job, Kind
from jobcompat.frameworks.temporal.targets import defined_by
from jobcompat.values import MISSING

Queue = str | Unknown
_LISTS: dict[Kind, str] = {"workflow": "workflows", "activity": "activities"}
_MARK = "__temporal_activity_definition"
_DEEPEST = 8


@dataclass
class _Listing:
    """One worker's workflows, or its activities. It asks for no jobs of a kind that it has none of."""

    kind: Kind
    queues: set[Queue]
    jobs: set[Job] = field(default_factory=set)
    is_whole: bool = True

    def rules_out(self, job: Job) -> bool:
        """For a job that it does not list. A dynamic one takes the calls of any name."""
        return self.is_whole and not (job.sites and any(each.name is None for each in self.jobs))


def queues_in(call: ast.Call) -> set[Queue]:
    """Empty where it names none, or one that differs from run to run."""
    found = [
        value
        for node in option(call, "task_queue")
        if node and node is not MISSING
        for value in choices(node)
    ]
    queues = (evaluated(value) for value in found if isinstance(configured(value), str) or is_fixed(value))
    return {queue for queue in queues if isinstance(queue, str | Unknown)}


def find_workers(project: Project, jobs: list[Job]) -> None:
    """Workflows come first, since their activities go to their queues."""
    listings = [each for node in reads(project, "Worker") for each in _listings(node, jobs)]
    for job in sorted(jobs, key=lambda job: job.kind != "workflow"):
        job.waits_for_workers = not job.gives_up and job.kind != "update"
        if job.workflow:
            job.queue = job.workflow.queue
            continue
        own = [each for each in listings if each.kind == job.kind and (each.jobs or not each.is_whole)]
        sent = {queue for each in job.destinations for queue in _meant(each, listings)}
        served = {queue for each in own if job in each.jobs for queue in each.queues}
        job.worker = _reach(job, own, sent)
        job.queue = min(served & sent or served or sent, key=str, default=None)
        job.other_queues = served or sent
        job.served_in = frozenset(served or sent)


def _meant(destination: Queue | Job, listings: list[_Listing]) -> set[Queue]:
    if not isinstance(destination, Job):
        return {destination}
    served = {queue for each in listings if destination in each.jobs for queue in each.queues}
    named = {each for each in destination.destinations if not isinstance(each, Job)}
    return served & named or served or named


def _reach(job: Job, listings: list[_Listing], sent: set[Queue]) -> Reach:
    """Any worker of a queue may get the job. Where only some list it, it runs if a retry reaches one."""
    lacking = [each for each in listings if job not in each.jobs]
    if len(lacking) == len(listings):
        return "not-loaded" if listings and all(each.rules_out(job) for each in listings) else "not-shown"
    having = [each for each in listings if job in each.jobs]
    are_known = all(each.queues and all(isinstance(q, str) for q in each.queues) for each in having)
    for queue in sent:
        is_served = any(queue in each.queues for each in having)
        if any(queue in each.queues and each.rules_out(job) for each in lacking):
            return "not-shown" if is_served and job.waits_for_workers else "not-loaded"
        if not is_served and are_known and isinstance(queue, str):
            return "not-loaded" if all(each.rules_out(job) for each in lacking) else "not-shown"
    return "loaded"


def _listings(node: ast.AST, jobs: list[Job]) -> Iterator[_Listing]:
    """A function that makes a worker of what it is given makes one for each of its calls."""
    for call in calls_of(node) if outside(node) == "temporalio.Worker" else ():
        function = next(enclosing(call), None)
        if isinstance(function, Function) and (calls := callers(function)):
            for outer in calls:
                with running(function, passed(function, outer)):
                    found = list(_of_one_worker(call, jobs))
                yield from found
        else:
            yield from _of_one_worker(call, jobs)


def _of_one_worker(call: ast.Call, jobs: list[Job]) -> Iterator[_Listing]:
    for kind, keyword in _LISTS.items():
        listing = _Listing(kind, queues_in(call))
        for node in filter(lambda each: each is not None, option(call, keyword)):
            if node is MISSING:
                listing.is_whole = False
            else:
                _add(node, listing, [job for job in jobs if job.kind == kind], frozenset())
        # A plugin may bring its own.
        if listing.jobs and option(call, "plugins") != [None]:
            listing.is_whole = False
        yield listing


def _add(collection: ast.AST, listing: _Listing, among: list[Job], seen: frozenset[ast.AST]) -> None:
    def visit(value: Value, way: Way) -> None:
        is_list = isinstance(value, ast.List | ast.Tuple | ast.BinOp | ast.ListComp)
        if isinstance(value, ast.AST) and is_list and value not in seen and len(seen) < _DEEPEST:
            # A variable also has what is added to it later.
            holder = way[-1] if values(way[-1]) == [value] and last_word(way[-1]) else value
            _add(holder, listing, among, seen | {value})
        elif found := defined_by(value, way[-1], among):
            listing.jobs.update(found)
        else:
            listing.jobs.update(_gathered(value, among))
            listing.is_whole = False

    for entry in listed(collection):
        visit_choices(entry, visit)


def _gathered(entry: Value, among: list[Job]) -> list[Job]:
    """The methods of a class, where the entry's function looks through that for the SDK's mark."""
    function = next(enclosing(entry), None) if isinstance(entry, ast.AST) else None
    if not function or not any(getattr(node, "value", "") == _MARK for node in ast.walk(function)):
        return []
    calls = (node for node in ast.walk(function) if isinstance(node, ast.Call) and node.args)
    classes = (class_of(call.args[0]) for call in calls if last_word(call.func) in ("dir", "getmembers"))
    owners = {owner for cls in classes if cls for owner in lineage(cls)}
    return [job for job in among if parent(job.function) in owners]
