"""What a step of a chain, or a group, hands on to the next job."""

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from jobcompat.extract.python.analysis.calls import results
from jobcompat.extract.python.analysis.containers import changes
from jobcompat.extract.python.analysis.lists import listed
from jobcompat.extract.python.analysis.names import last_word, only, origins, outside, values
from jobcompat.extract.python.analysis.project import Function, enclosing, module_of, parent
from jobcompat.extract.python.arguments import WRITTEN_AS
from jobcompat.extract.python.plain_values import sort_of
from jobcompat.extract.python.sent.nones import NONE, union_of
from jobcompat.extract.python.sent.values import returned_by
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.python.wrappers import wrapper_of
from jobcompat.formats.call.outline import FIELD, MAKERS, OR_NONE, SORT
from jobcompat.values import Json


@dataclass
class StepResults:
    """`chains` and `groups` are the framework's functions. `signing` are the methods that make a step."""

    by_handle: Mapping[ast.AST, Task]
    chains: Collection[str]
    groups: Collection[str]
    signing: Collection[str]

    def before(self, way: Sequence[ast.AST], step: ast.AST | None) -> Json:
        """The result of `step` for the signature that came this way, with the code that may make it.

        Where the step is not known, it may be any that is written near that signature.
        """
        known = self.of(step)
        tasks = self.last_tasks(step) or ([] if known else self._near(way))
        tasks += [each for task in tasks for each in self._in_place_of(task)]
        made = [each for task in tasks for maker in _makers(task) for each in results(maker) if each]
        return known | {WRITTEN_AS: ast.List(made)} if made else known

    def of(self, node: ast.AST | None) -> Json:
        """What is known of the result of a signature, a chain, a group, or a list of signatures."""
        last = self.last_tasks(node)
        step = node.right if isinstance(node, ast.BinOp) else node
        before = step_before(step, parent(step)) if step and last and all(map(_passes_it_on, last)) else None
        if before and before is not step:
            return self.of(before)
        if last:
            return union_of([handed_on_by(task) for task in last])
        match only(node) if node else None:
            case ast.Call(function, members) if outside(function) in self.groups and members:
                is_single = len(members) == 1 and not self.last_tasks(members[0])
                return self.of(members[0]) if is_single else self._of_all(members)
            case ast.List() | ast.Tuple() | ast.ListComp(_, [ast.comprehension(ifs=[])]) if node:
                return self._of_all([each for each in listed(node) if each is not node])
            case ast.ListComp(member) | ast.GeneratorExp(member):
                return self._of_all([member])
        return {}

    def _of_all(self, members: Sequence[ast.AST]) -> Json:
        items = union_of([self.of(member) for member in members])
        return {"type": "array", "items": items} if items else {}

    def last_tasks(self, node: ast.AST | None) -> list[Task]:
        """The task whose result a signature or a chain gives. Empty where that is not known."""
        match only(node) if node else None:
            case ast.BinOp(_, ast.BitOr(), last):
                return self.last_tasks(last)
            case ast.Call(function, [*_, last]) if outside(function) in self.chains:
                return self.last_tasks(last.elts[-1] if isinstance(last, ast.List) and last.elts else last)
            case ast.Call(ast.Attribute(owner, method)):
                keeps_it = method in ("set", "on_error", "clone", "apply_async")
                return self.tasks_named(owner) or (self.last_tasks(owner) if keeps_it else [])
        return []

    def tasks_named(self, node: ast.AST) -> list[Task]:
        """Empty unless all that it may be are tasks."""
        handles = [value for value in values(node) if isinstance(value, ast.AST) and value in self.by_handle]
        return [self.by_handle[each] for each in handles] if handles == values(node) else []

    def _in_place_of(self, task: Task) -> list[Task]:
        """Those by which it replaces itself."""
        calls = (each for each in ast.walk(task.function) if isinstance(each, ast.Call) and each.args)
        steps = (call.args[0] for call in calls if last_word(call.func) == "replace")
        return [each for step in steps for each in self.last_tasks(step)]

    def _near(self, way: Sequence[ast.AST]) -> list[Task]:
        """The other steps in its function, its class or its module. Failing all, that module's tasks."""
        if not (own := next(filter(self._makes_a_step, way), None)):
            return []
        module = module_of(own)
        for home in (*enclosing(own), module.scope.node):
            calls = (each for each in ast.walk(home) if isinstance(each, ast.Call) and each is not own)
            steps = (
                each for each in calls if self._makes_a_step(each) or last_word(each.func) == "apply_async"
            )
            if tasks := [task for each in steps for task in self.last_tasks(each)]:
                return tasks
        return [task for at, task in self.by_handle.items() if module_of(at) is module]

    def _makes_a_step(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and last_word(node.func) in self.signing


def step_before(node: ast.AST, chain: ast.AST) -> ast.AST | None:
    match chain:
        case ast.BinOp(left):
            return left
        case ast.Call(args=steps) if node in steps[1:]:
            return steps[steps.index(node) - 1]
    return None


def handed_on_by(task: Task) -> Json:
    """A result that is plain data is taken to suit the next step, unless there may be none."""
    result = returned_by(_makers(task)[0])
    if result.keys() & {"properties", "items", "minItems", MAKERS} or result == NONE:
        return result
    field = {FIELD: result[FIELD]} if FIELD in result else {}
    field |= {SORT: sort} if (sort := sort_of(*results(task.function))) else {}
    return field | ({OR_NONE: "None"} if OR_NONE in result or None in result.get("enum", ()) else {})


def result_of(task: Task) -> Json:
    """All that is known of it, with the code that makes it."""
    made = [each for maker in _makers(task) for each in results(maker) if each]
    known = handed_on_by(task) | returned_by(_makers(task)[0])
    return known | {WRITTEN_AS: ast.List(made)} if made else known


def _makers(task: Task) -> list[Function]:
    """Its function, after the decorators that put the result into a dict of their own."""
    inner = (each for each in task.function.decorator_list if each not in task.outer_decorators)
    wrappers = filter(None, [task.wrapper, *map(wrapper_of, inner)])
    return [*filter(_gives_its_own_dict, wrappers), task.function]


def _gives_its_own_dict(wrapper: Function) -> bool:
    given = [value for each in results(wrapper) if each for value in values(each)]
    return bool(given) and all(isinstance(each, ast.Dict) for each in given)


def _passes_it_on(task: Task) -> bool:
    """Whether it returns just what the step before it gave."""
    given, returned = [*task.declared][:1], results(task.function)
    is_unchanged = all(each and origins(each) == given and changes(each) == ([], False) for each in returned)
    return bool(given and returned and is_unchanged)
