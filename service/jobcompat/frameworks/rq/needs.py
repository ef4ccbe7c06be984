"""The labels that code reads in a job itself: a job's function, a callback, or the app's own worker."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.callers import callers_of
from jobcompat.extract.python.analysis.calls import call_around, call_of, defaults, passed, positional
from jobcompat.extract.python.analysis.classes import subclasses
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.instances import callee
from jobcompat.extract.python.analysis.key_changes import keys_put_in
from jobcompat.extract.python.analysis.names import last_word, outside, reads, references
from jobcompat.extract.python.analysis.project import Function, Project, enclosing, parent
from jobcompat.extract.python.body.conditions import is_tried
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.outline import NEEDED_LATER
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.rq.labels import DELAYED, DEPENDENCY, OTHERS, Sent, common, count, may_have, put_in
from jobcompat.frameworks.rq.queues import QUEUES, WORKERS, is_one_of
from jobcompat.frameworks.rq.targets import aims_of
from jobcompat.values import Json

_MOST_STEPS = 3
_DEPENDENCIES = (DEPENDENCY, "fetch_dependencies")
_PARTS = ("meta", "args", "kwargs", *_DEPENDENCIES)
_KEY = re.compile(r"meta\['([^']*)'\]")
_BESIDE = ("meta", DEPENDENCY)  # So start the labels that are no arguments.
# A label, and whether the code fails without it.
Read = tuple[str, bool]
# One of `_PARTS`, and an expression that gives it.
Part = tuple[str, ast.expr]


class Needs:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._current: dict[Function, list[Part]] = defaultdict(list)
        for node in reads(project, "get_current_job"):
            if outside(node) == "rq.get_current_job" and (call := call_of(node)):
                for part in _parts(_holders(call)):
                    for function in _reaching(part[1]):
                        self._current[function].append(part)
        self._of_workers = _parts([use for each in self._given_every_job() for use in _uses(each)])
        self._stamped = self._put_by_queues()

    def labels(self, task: Task, calls: list[Sent]) -> Labels:
        """`calls` has what each of its calls sends. One that is out of sight has what the code needs."""
        given = _parts(_uses(job)) if (job := _job_parameter(task)) else []
        found = set(_reads([*self._current.get(task.function, ()), *given, *self._of_workers]))
        read, needed = {label for label, _ in found}, {label for label, is_needed in found if is_needed}
        sent = common(calls) | self._stamped if calls else frozenset(needed)
        # The arguments are in the contract already, and few jobs are asked for them as labels.
        asks = job or any(not label.startswith(_BESIDE) for label in read)
        seen = {each for each in sent if not each.endswith(OTHERS) and (asks or each.startswith(_BESIDE))}
        seen.discard(DELAYED)
        seen.update(label for label in needed if may_have(sent, label))
        return Labels(tuple(sorted(seen)), tuple(sorted(read)), tuple(sorted(needed)))

    def dependencies(self, task: Task) -> list[Part]:
        """Where its code takes the job that it depends on, or the list of those."""
        given = _parts(_uses(job)) if (job := _job_parameter(task)) else []
        return [part for part in (*self._current.get(task.function, ()), *given) if part[0] in _DEPENDENCIES]

    def keys_in_meta(self, task: Task) -> set[str]:
        """Those that its jobs have once they have run."""
        metas = (node for name, node in self._current.get(task.function, ()) if name == "meta")
        saved = {key for each in metas for key in keys_put_in(each) if isinstance(key, str)}
        return saved | {found[1] for label in task.labels.sent if (found := _KEY.fullmatch(label))}

    def _methods(self, *bases: str) -> Iterator[Function]:
        for word in bases:
            for cls in subclasses(self._project, word, lambda each: is_one_of(each, *bases)):
                yield from (each for each in cls.body if isinstance(each, Function))

    def _given_every_job(self) -> Iterator[ast.arg]:
        """The parameters by which the app's workers, class of jobs and exception handlers get it."""
        for method in self._methods(*WORKERS):
            yield from (each for each in positional(method) if each.arg == "job")
        for method in self._methods("Job"):
            yield from positional(method)[:1]
        settings = AppSettings(self._project)
        lists = [*settings.stated("exception_handlers"), *settings.stated("RQ_EXCEPTION_HANDLERS")]
        handlers = [each for listing in lists for each in settings.within(listing)]
        handlers += (each for call in settings.calls("push_exc_handler") for each in call.args)
        for aim in (aim for each in handlers for aim in aims_of(each)):
            yield from positional(aim.function)[:1] if aim.function else ()

    def _put_by_queues(self) -> Sent:
        """What the app's own class of queues adds to every job's `meta`."""
        nodes = [node for method in self._methods(*QUEUES) for node in ast.walk(method)]
        metas = [each for each in nodes if last_word(each) == "meta"]
        metas += (parent(each) for each in nodes if isinstance(each, ast.Constant) and each.value == "meta")
        written = (each.value for each in nodes if isinstance(each, ast.keyword) and each.arg == "meta")
        sure = (set.intersection(*(set(form.nodes) for form in entries(each))) for each in written)
        return put_in(metas) | {f"meta[{key!r}]" for keys in sure for key in keys}


def _job_parameter(task: Task) -> ast.arg | None:
    """Any function with the parameters of a callback may be one, and is then given the job."""
    places = positional(task.function)[task.is_bound :]
    looks_so = len(places) > 1 and ("job" in places[0].arg or places[1].arg in ("connection", "conn"))
    has_rest = bool(places and task.function.args.vararg and "job" in places[0].arg)
    return places[0] if places and (task.is_called_back or looks_so or has_rest) else None


def _holders(node: ast.expr, steps: int = _MOST_STEPS) -> list[ast.expr]:
    """The places that read what it gives."""
    match parent(node):
        case ast.Return() if steps > 0 and isinstance(function := next(enclosing(node)), Function):
            calls = (each.node for each in callers_of(function).seen if each.is_sure)
            return [use for call in calls for use in _holders(call, steps - 1)]
        case ast.IfExp() | ast.BoolOp() as choice:
            return [node, *_holders(choice, steps)] if node is not getattr(choice, "test", None) else []
        case (
            ast.Assign([ast.Name() as variable])
            | ast.AnnAssign(ast.Name() as variable)
            | ast.NamedExpr(variable)
        ) as above:
            uses = [*references(variable), *([above] if isinstance(above, ast.NamedExpr) else [])]
            return [each for use in uses for each in _holders(use, steps - 1)] if steps > 0 else []
    return [node]


def _uses(job: ast.arg, steps: int = _MOST_STEPS) -> list[ast.expr]:
    """With those in the functions to which it is handed."""
    found = list(references(job))
    for use in [*found] if steps else ():
        if (call := call_around(use)) and (called := callee(call)):
            takers = (each for each, value in passed(*called).items() if value is use)
            found += (
                inner for each in takers if isinstance(each, ast.arg) for inner in _uses(each, steps - 1)
            )
    return found


def _parts(jobs: list[ast.expr]) -> list[Part]:
    found: list[Part] = []
    for above in map(parent, jobs):
        if isinstance(above, ast.Attribute) and (name := above.attr.removeprefix("get_")) in _PARTS:
            found += ((name, each) for each in _holders(call_of(above) or above))
    return found


def _reads(parts: list[Part]) -> Iterator[Read]:
    for name in "meta", "kwargs":
        if nodes := [node for each, node in parts if each == name]:
            uses = uses_at(nodes)
            yield from _keys(name, uses | {"required": [*uses.get("required", ()), *_unguarded(nodes)]}, True)
    yield from (read for name, use in parts if name == "args" for read in _of_args(use))
    if uses := [use for name, use in parts if name in _DEPENDENCIES]:
        yield DEPENDENCY, any(map(_fails_on_none, uses)) and not any(map(_is_tested, uses))


def _fails_on_none(dependency: ast.expr) -> bool:
    """Or on an empty list, where it has them all."""
    above = parent(dependency)
    is_unpacked = isinstance(above, ast.Assign) and isinstance(above.targets[0], ast.Tuple | ast.List)
    return (is_unpacked or isinstance(above, ast.Attribute | ast.Subscript)) and not is_tried(dependency)


def _is_tested(use: ast.expr) -> bool:
    above = parent(use)
    is_counted = isinstance(above, ast.Call) and last_word(above.func) == "len"
    return is_counted or isinstance(above, ast.If | ast.IfExp | ast.BoolOp | ast.UnaryOp | ast.Compare)


def _unguarded(nodes: list[ast.expr]) -> set[str]:
    """The keys that are taken with no test for them. A condition such as `if job:` spares no job."""
    taken: list[object] = []
    guarded: list[object] = []
    for node in nodes:
        guarded += keys_put_in(node)
        match above := parent(node):
            case ast.Subscript(base, key, ast.Load()) if base is node and not is_tried(above):
                taken.append(constant(key))
            case ast.Compare(key, [ast.In() | ast.NotIn()]):
                guarded.append(constant(key))
            case ast.Attribute(_, "get") if (call := call_of(above)) and call.args:
                guarded.append(constant(call.args[0]))
    return {key for key in taken if isinstance(key, str) and key not in guarded}


def _keys(owner: str, uses: Json, is_needed: bool) -> Iterator[Read]:
    needed = (*uses.get("required", ()), *uses.get(NEEDED_LATER, ())) if is_needed else ()
    for key, inner in uses.get("properties", {}).items():
        yield (label := f"{owner}[{key!r}]"), key in needed
        yield from _keys(label, inner, key in needed)


def _of_args(use: ast.expr) -> Iterator[Read]:
    is_sure = not is_tried(use)
    match above := parent(use):
        case ast.Subscript(_, key, ast.Load()) if isinstance(index := constant(key), int):
            label = f"args[{index if index >= 0 else -index - 1}]"
            yield label, is_sure
            yield from _keys(label, uses_at([above]) if index >= 0 else {}, is_sure)
        case ast.Assign([ast.Tuple(items) | ast.List(items)]):
            is_open = any(isinstance(each, ast.Starred) for each in items)
            yield from ((f"args[{index}]", is_sure) for index in range(len(items) - is_open))
            yield from [] if is_open else [(count(len(items)), is_sure)]
        case ast.Starred() if (call := call_around(above)) and (called := callee(call)):
            function, made = called
            if above not in made.args:
                return  # A runner such as `run_in_executor` keeps these for itself.
            places = positional(function)[made.args.index(above) :]
            given = {*defaults(function), *passed(function, made)}
            yield from ((f"args[{i}]", is_sure) for i, each in enumerate(places) if each not in given)
            if not function.args.vararg and given.isdisjoint(places):
                yield count(len(places)), is_sure


def _reaching(node: ast.AST) -> set[Function]:
    """The functions that it is in, those that call these, and those that these decorate."""
    found = last = _around(node)
    for _ in range(_MOST_STEPS):
        callers = [each for function in last for each in callers_of(function).seen if each.is_sure]
        later = ({each.decorated} if each.decorated else _around(each.node) for each in callers)
        last = set().union(*later) - found
        found = found | last
    return found


def _around(node: ast.AST) -> set[Function]:
    return {each for each in enclosing(node) if isinstance(each, Function)}
