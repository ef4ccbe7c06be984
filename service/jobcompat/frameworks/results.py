"""What a task returns, where some code takes that from its job. The two may be of different releases."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import ClassVar, NamedTuple

from jobcompat.extract.model import Arguments, Definition, EnqueueSite, Parameter, Span
from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import call_around, call_of, results
from jobcompat.extract.python.analysis.names import last_word, outside
from jobcompat.extract.python.analysis.project import Project, enclosing, parent
from jobcompat.extract.python.analysis.spans import span_of
from jobcompat.extract.python.annotations import schema_of
from jobcompat.extract.python.argument_notes import in_the_light_of, without
from jobcompat.extract.python.arguments import PASSING_NOTES
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.extract.python.body.treatments import logger_of
from jobcompat.extract.python.pickles.contents import contents_of
from jobcompat.extract.python.pickles.schemas import Held
from jobcompat.extract.python.step_results import result_of
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.outline import HANDED_ON, KIND, LOGGED, NEEDED_LATER, STAND_IN, Outline
from jobcompat.formats.call.signature import Labels
from jobcompat.frameworks.flows import Holder, gathered, holders_after
from jobcompat.values import Json

# What an expression may give: the handle of a job, an object that has its result, or that result itself.
JOB, RECORD, RESULT = "job", "record", "result"


class Outcome(NamedTuple):
    """Something that a job leaves: what its task puts there, and what the app reads of that."""

    name: str
    given: Json
    type: Json = None
    uses: Json = None


@dataclass(eq=False, kw_only=True)
class ResultTask(Task):
    outcomes: list[Outcome] = field(default_factory=list)  # Empty unless some code takes one.

    def amended(self, definition: Definition) -> Definition:
        """Each outcome is an argument of the one call that its readers get."""
        if not self.outcomes:
            return definition
        where, own = definition.location, self.outcomes
        parameters = [
            Parameter(name, where, "positional-only", type, uses=uses) for name, _, type, uses in own
        ]
        site = EnqueueSite(where, [Arguments(tuple(each.given for each in own))], is_in_the_job=True)
        site = in_the_light_of(site, parameters, self.codec)
        hidden = PASSING_NOTES if self.pickles else {*PASSING_NOTES, STAND_IN, KIND}
        result = replace(
            definition,
            parameters=parameters,
            sites=[site._replace(calls=[without(call, hidden) for call in site.calls])],
            serializers=set(),
            accepts=set(),
            stand_ins=frozenset(),
            validated=(),
            labels=Labels(),
            pickled=[],
            binds_late=False,
            is_called_back=False,
        )
        return replace(definition, result=result)


class Handle(NamedTuple):
    """It is for a job of one of the `tasks`. Without any, it may be for a job of any task."""

    holder: Holder
    kind: str = JOB
    tasks: tuple[ResultTask, ...] = ()


class Results:
    """A framework fills in the tables, and says how else its apps get hold of a job."""

    # From what an expression gives, by an attribute or a `method()`, to what that gives.
    steps: ClassVar[dict[tuple[str, str], str]] = {}
    gathering: ClassVar[str] = ""  # The function that waits for several jobs, and gives their records.
    kinds: ClassVar[tuple[str, ...]] = (RESULT,)  # Of a job's outcomes.

    def __init__(self, project: Project, tasks: list[Task]) -> None:
        self.project, self.settings = project, AppSettings(project)
        self.tasks = [task for task in tasks if isinstance(task, ResultTask)]

    def sent(self, call: ast.Call, tasks: tuple[ResultTask, ...]) -> Iterable[Handle]:
        """What a call that enqueues gives."""
        return [Handle(Holder(call), JOB, tasks)]

    def looked_up(self) -> Iterable[Handle]:
        """Those that no such call gives, as where a job is fetched by its id."""
        return ()

    def outcome(self, task: ResultTask, kind: str) -> Outcome:
        returns = task.function.returns if task.codec.validates else None
        return Outcome(kind, result_of(task), schema_of(returns, task.codec) if returns else None)

    def find(self) -> None:
        """Set `outcomes` on the tasks whose jobs are asked for one."""
        found: dict[ResultTask, list[_Reader]] = defaultdict(list)
        outcome_of = cache(self.outcome)
        handles = [each for call, tasks in self.calls.items() for each in self.sent(call, tasks)]
        for handle in (*handles, *self.looked_up()):
            for reader in (each for each in self._readers(handle) if not each.is_idle):
                for task in handle.tasks or self.tasks:
                    if reader.is_sure or reader.suits(outcome_of(task, reader.kind), task):
                        found[task].append(reader)
        for task, readers in found.items():
            for kind in self.kinds:
                own = [each for each in readers if each.kind == kind]
                task.outcomes.append(_as_read(outcome_of(task, kind), own) if own else Outcome(kind, {}))
            if task.pickles and any(each.kind == RESULT for each in readers):
                task.pickled |= _held_by_result(task)

    @cached_property
    def calls(self) -> dict[ast.Call, tuple[ResultTask, ...]]:
        """Those that enqueue, with their tasks."""
        by_span: dict[Span | None, list[ResultTask]] = defaultdict(list)
        for task in self.tasks:
            for span in {site.span for site in task.sites if site.span}:
                by_span[span].append(task)
        places = [span.location for span in by_span if span]
        files, lines = {each.file for each in places}, {each.line for each in places}
        modules = (m for m in self.project.modules if self.project.tree.location(m.file, 1).file in files)
        nodes = (node for module in modules for node in ast.walk(module.scope.node))
        calls = (node for node in nodes if isinstance(node, ast.Call) and node.lineno in lines)
        found = {call: tasks for call in calls if (tasks := by_span.get(span_of(call)))}
        # A call is also a site of its job's callbacks.
        return {call: tuple([t for t in own if not t.is_called_back] or own) for call, own in found.items()}

    def _readers(self, handle: Handle) -> Iterator["_Reader"]:
        todo = [(handle.kind, handle.holder)]
        for kind, start in todo:
            for holder in holders_after(start):
                if kind in self.kinds and holder.is_fresh and not holder.places:
                    yield _Reader(holder, kind, is_sure=kind == RESULT and len(handle.tasks) == 1)
                if (step := self._step(kind, holder)) and step not in todo:
                    todo.append(step)

    def _step(self, kind: str, holder: Holder) -> tuple[str, Holder] | None:
        above, call = parent(holder.node), call_around(holder.node)
        if kind == JOB and self.gathering and call and outside(call.func) == self.gathering:
            return RECORD, gathered(holder, call)
        if isinstance(above, ast.Attribute):
            node, word = call_of(above) or above, above.attr + ("()" if call_of(above) else "")
        elif call and call.func is holder.node:
            node, word = call, "()"
        else:
            return None
        if (kind, word) not in self.steps:
            return None
        if isinstance(above, ast.Attribute) and above.attr != "get":
            self.project.footprint.called.add(above.attr)
        return self.steps[kind, word], holder._replace(node=node, is_fresh=True)


@dataclass
class _Reader:
    """A place where the app comes by an outcome. One that is not sure may be for any of several tasks."""

    holder: Holder
    kind: str
    is_sure: bool

    @cached_property
    def uses(self) -> Json:
        return uses_at([self.holder.node])

    @cached_property
    def _holders(self) -> list[Holder]:
        return holders_after(self.holder)

    @property
    def is_idle(self) -> bool:
        """Whether it only waits for the value, prints it, or takes it to another reader."""
        is_a_relay = any(each.is_fresh and not each.places for each in self._holders[1:])
        only_looks = all(_only_looks(each.node) for each in self._holders)
        return self.uses.keys() <= {LOGGED} and (is_a_relay or only_looks)

    def suits(self, outcome: Outcome, task: Task) -> bool:
        """Whether the task gives what this asks for."""
        if any(_suits(Outline.of(self.uses), Outline.of(each)) for each in (outcome.given, outcome.type)):
            return True
        above = (parent(each.node) for each in self._holders if not each.places)
        asked = {each.attr for each in above if isinstance(each, ast.Attribute) and not call_of(each)}
        if self.kind != RESULT or not asked:
            return False
        classes = (each for each, *_ in _held_by_result(task) if isinstance(each, ast.ClassDef))
        names = {last_word(node) for each in classes for node in ast.walk(each)}
        return asked <= {*names, *Outline.of(outcome.type).keys}


def _only_looks(node: ast.AST) -> bool:
    match above := parent(node):
        case ast.Call(function) if outside(function) == "builtins.print":
            return True
        case ast.Assign([ast.Name()]):
            return True
    return isinstance(above, ast.Expr | ast.Await | ast.If | ast.UnaryOp) or logger_of(node) is not None


def _held_by_result(task: Task) -> frozenset[Held]:
    return contents_of(filter(None, results(task.function))) if task.pickles else frozenset()


def _suits(uses: Outline, given: Outline) -> bool:
    if uses.keys:
        return not given.keys.keys().isdisjoint(uses.keys) and uses.required <= given.keys.keys()
    if uses.items.keys:
        return _suits(uses.items, given.items)
    return 0 < uses.fewest_items <= given.fewest_items


def _as_read(outcome: Outcome, readers: list[_Reader]) -> Outcome:
    """A reader of any job may have keys for other tasks. One function's test for a key spares no other."""
    uses = uses_at(each.holder.node for each in readers)
    if "properties" in uses:
        kept = {*Outline.of(outcome.given).keys, *Outline.of(outcome.type).keys}
        kept.update(key for each in readers if each.is_sure for key in each.uses.get("properties", ()))
        by_function = defaultdict(list)
        for node in (each.holder.node for each in readers):
            by_function[next(enclosing(node), None)].append(node)
        alone = list(map(uses_at, by_function.values()))
        required, later = (
            kept & {key for each in alone for key in each.get(word, ())}
            for word in ("required", NEEDED_LATER)
        )
        if not any(each.is_sure for each in readers):
            uses.pop(HANDED_ON, None)
        keys = {key: each for key, each in uses["properties"].items() if key in kept}
        uses = uses | {
            "properties": keys,
            "required": sorted(required),
            NEEDED_LATER: sorted(later - required),
        }
        uses = {key: value for key, value in uses.items() if value or key == "default"}
    return outcome._replace(uses=_free_to_pass_over(uses))


def _free_to_pass_over(uses: Json) -> Json:
    """No work is lost where a key of a result is no longer read, so each counts as one that is logged."""
    keys = {
        key: _free_to_pass_over(each) | {LOGGED: True} for key, each in uses.get("properties", {}).items()
    }
    items = {"items": _free_to_pass_over(uses["items"])} if "items" in uses else {}
    return uses | items | ({"properties": keys} if keys else {})
