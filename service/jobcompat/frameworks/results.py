"""What a task returns, where some code takes that from its job. The two may be of different releases."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

from jobcompat.extract.model import Arguments, Definition, EnqueueSite, Parameter
from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import call_around, call_of, results
from jobcompat.extract.python.analysis.names import last_word, outside
from jobcompat.extract.python.analysis.project import Project, parent
from jobcompat.extract.python.analysis.spans import span_of
from jobcompat.extract.python.annotations import schema_of
from jobcompat.extract.python.argument_notes import in_the_light_of, without
from jobcompat.extract.python.arguments import PASSING_NOTES
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.extract.python.pickles.contents import contents_of
from jobcompat.extract.python.step_results import result_of
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.outline import KIND, NEEDED_LATER, STAND_IN, Outline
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
        where = definition.location
        parameters = [
            Parameter(each.name, where, "positional-only", each.type, uses=each.uses)
            for each in self.outcomes
        ]
        site = EnqueueSite(where, [Arguments(tuple(each.given for each in self.outcomes))], True)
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
        sure: dict[tuple[ResultTask, str], list[ast.AST]] = defaultdict(list)
        guessed: dict[tuple[ResultTask, str], list[ast.AST]] = defaultdict(list)
        outcomes: dict[tuple[ResultTask, str], Outcome] = {}
        handles = [each for call, tasks in self.calls.items() for each in self.sent(call, tasks)]
        for handle in (*handles, *self.looked_up()):
            for kind, reader in self._readers(handle):
                is_sure = kind == RESULT and len(handle.tasks) == 1
                asked = _Asked.by(reader)
                for task in handle.tasks or (self.tasks if any(asked) else ()):
                    if (task, kind) not in outcomes:
                        outcomes[task, kind] = self.outcome(task, kind)
                    if is_sure or asked.suits(outcomes[task, kind], task):
                        (sure if is_sure else guessed)[task, kind].append(reader.node)
        for task in dict.fromkeys(task for task, _ in (*sure, *guessed)):
            own = [outcomes.get((task, kind)) or self.outcome(task, kind) for kind in self.kinds]
            own = [_with_uses(each, sure[task, each.name], guessed[task, each.name]) for each in own]
            returned = list(filter(None, results(task.function)))
            # To wait for a job that returns nothing asks nothing of it.
            task.outcomes = own if returned or any(each.uses for each in own) else []
            if task.pickles and (sure[task, RESULT] or guessed[task, RESULT]):
                task.pickled |= contents_of(returned)

    @cached_property
    def calls(self) -> dict[ast.Call, tuple[ResultTask, ...]]:
        """Those that enqueue, with their tasks."""
        by_span = defaultdict(list)
        for task in self.tasks:
            for span in {site.span for site in task.sites if site.span}:
                by_span[span].append(task)
        lines = {(span.location.file, span.location.line) for span in by_span}
        files, numbers = {file for file, _ in lines}, {line for _, line in lines}
        modules = (m for m in self.project.modules if self.project.tree.location(m.file, 1).file in files)
        nodes = (node for module in modules for node in ast.walk(module.scope.node))
        calls = (node for node in nodes if isinstance(node, ast.Call) and node.lineno in numbers)
        return {call: tuple(by_span[span]) for call in calls if (span := span_of(call)) and span in by_span}

    def _readers(self, handle: Handle) -> Iterator[tuple[str, Holder]]:
        """Where the app comes by an outcome of its job."""
        todo = [(handle.kind, handle.holder)]
        for kind, start in todo:
            for holder in holders_after(start):
                if kind in self.kinds and holder.is_fresh and not holder.places:
                    yield kind, holder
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
        self.project.footprint.called.add(word.removesuffix("()") or "blocking")
        return self.steps[kind, word], holder._replace(node=node, is_fresh=True)


class _Asked(NamedTuple):
    """What one reader asks of a value. By that, it is told which tasks a reader of any job is for."""

    uses: Json
    attributes: set[str]

    @classmethod
    def by(cls, reader: Holder) -> "_Asked":
        above = (parent(each.node) for each in holders_after(reader) if not each.places)
        named = {each.attr for each in above if isinstance(each, ast.Attribute) and not call_of(each)}
        return cls(uses_at([reader.node]), named)

    def suits(self, outcome: Outcome, task: Task) -> bool:
        uses = Outline.of(self.uses)
        if any(_suits(uses, Outline.of(each)) for each in (outcome.given, outcome.type)):
            return True
        if outcome.name != RESULT or not self.attributes:
            return False
        held = contents_of(filter(None, results(task.function))) if task.pickles else ()
        names = {last_word(node) for each, *_ in held if isinstance(each, ast.AST) for node in ast.walk(each)}
        return self.attributes <= {*names, *Outline.of(outcome.type).keys}


def _suits(uses: Outline, given: Outline) -> bool:
    if uses.keys:
        return not given.keys.keys().isdisjoint(uses.keys) and uses.required <= given.keys.keys()
    if uses.items.keys:
        return _suits(uses.items, given.items)
    return 0 < uses.fewest_items <= given.fewest_items


def _with_uses(outcome: Outcome, sure: list[ast.AST], guessed: list[ast.AST]) -> Outcome:
    """A reader of any job may have keys for other tasks. One reader's test for a key spares no other."""
    readers = list(dict.fromkeys([*sure, *guessed]))
    uses = uses_at(readers)
    if "properties" not in uses:
        return outcome._replace(uses=uses)
    given = {*Outline.of(outcome.given).keys, *Outline.of(outcome.type).keys}
    kept = given.union(uses_at(sure).get("properties", ()))
    alone = [uses_at([each]) for each in readers]
    required = kept & {key for each in alone for key in each.get("required", ())}
    later = kept & {key for each in alone for key in each.get(NEEDED_LATER, ())} - required
    keys = {key: each for key, each in uses["properties"].items() if key in kept}
    uses = uses | {"properties": keys, "required": sorted(required), NEEDED_LATER: sorted(later)}
    return outcome._replace(uses={key: value for key, value in uses.items() if value})
