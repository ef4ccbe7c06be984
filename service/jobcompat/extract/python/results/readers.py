"""The places where an app takes a result, and what they ask of it."""

import ast
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from jobcompat.extract.python.analysis.calls import call_of, results
from jobcompat.extract.python.analysis.names import last_word, outside
from jobcompat.extract.python.analysis.project import enclosing, parent
from jobcompat.extract.python.body.tracer import uses_at
from jobcompat.extract.python.body.treatments import logger_of
from jobcompat.extract.python.flows import Holder, holders_after
from jobcompat.extract.python.pickles.contents import contents_of
from jobcompat.extract.python.pickles.schemas import Held
from jobcompat.extract.python.tasks import Outcome, Task
from jobcompat.extract.shapes import is_closed, object_of
from jobcompat.formats.call.outline import HANDED_ON, LOGGED, NEEDED_LATER, Outline
from jobcompat.values import Json

RESULT = "result"


@dataclass
class Reader:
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
        classes = (each for each, *_ in held_by_result(task) if isinstance(each, ast.ClassDef))
        names = {last_word(node) for each in classes for node in ast.walk(each)}
        return asked <= {*names, *Outline.of(outcome.type).keys}


def _only_looks(node: ast.AST) -> bool:
    match above := parent(node):
        case ast.Call(function) if outside(function) == "builtins.print":
            return True
        case ast.Assign([ast.Name()]):
            return True
    return isinstance(above, ast.Expr | ast.Await | ast.If | ast.UnaryOp) or logger_of(node) is not None


def held_by_result(task: Task) -> frozenset[Held]:
    return contents_of(filter(None, results(task.function))) if task.pickles else frozenset()


def _suits(uses: Outline, given: Outline) -> bool:
    if uses.keys:
        return not given.keys.keys().isdisjoint(uses.keys) and uses.required <= given.keys.keys()
    if uses.items.keys:
        return _suits(uses.items, given.items)
    return 0 < uses.fewest_items <= given.fewest_items


def as_read(outcome: Outcome, readers: list[Reader]) -> Outcome:
    """A reader of any job may have keys for other tasks. One function's test for a key spares no other."""
    uses = uses_at((each.holder.node for each in readers), is_as_sent=not outcome.type)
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


def as_unread(outcome: Outcome) -> Outcome:
    """Only its keys are kept, and its use is as good as none."""
    return Outcome(outcome.name, _keys(outcome.given), uses={LOGGED: True})


def _keys(given: Json) -> Json:
    fields = {name: _keys(each) for name, each in given.get("properties", {}).items()}
    return object_of(fields, given.get("required", ()), closed=is_closed(given)) if fields else {}


def _free_to_pass_over(uses: Json) -> Json:
    """No work is lost where a key of a result is no longer read, so each counts as one that is logged."""
    keys = {
        key: _free_to_pass_over(each) | {LOGGED: True} for key, each in uses.get("properties", {}).items()
    }
    items = {"items": _free_to_pass_over(uses["items"])} if "items" in uses else {}
    return uses | items | ({"properties": keys} if keys else {})
