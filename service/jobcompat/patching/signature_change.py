"""How a task's parameters differ from those that it had."""

import ast
import re
from functools import cached_property
from itertools import product

from msgspec import UNSET

from jobcompat.formats.call.signature import Parameter, Signature
from jobcompat.patching.codebase import Codebase, TaskCode
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.syntax import parameters, reads_of
from jobcompat.patching.written_call import WrittenCall, calls_of


class SignatureChange:
    """`renamed` has the new name by the old. `earlier` is the old source, where there is any."""

    def __init__(
        self, id: str, old: Signature, new: Signature, earlier: Codebase | None, code: Codebase
    ) -> None:
        self.id, self.old, self.new, self.code = id, old, new, code
        self.task, self.calls = code.task(id), calls_of(code, code.tasks[id])
        self.old_task: TaskCode | None = None
        self.old_calls: list[WrittenCall] = []
        if earlier and id in earlier.tasks:
            self.old_task, self.old_calls = earlier.task(id), calls_of(earlier, earlier.tasks[id])
        if not new.names <= {each.arg for each in parameters(self.task.function)}:
            raise CannotPatch("some of its parameters are not in its own function")
        gone = [each for each in old.parameters if each.name in old.names - new.names]
        come = [each for each in new.parameters if each.name in new.names - old.names]
        self.renamed: dict[str, str] = {}
        for before, after in sorted(product(gone, come), key=lambda pair: not self._share_a_place(*pair)):
            is_free = before.name not in self.renamed and after.name not in self.renamed.values()
            if is_free and self._is_renamed(before, after):
                self.renamed[before.name] = after.name
        self.dropped = [each for each in gone if each.name not in self.renamed]
        self.added = [each for each in come if each.name not in self.renamed.values()]

    @cached_property
    def doubled(self) -> dict[str, str]:
        """The renamed parameters that need both names for a while. A place that stays needs only one."""
        keywords = {name for side in (self.old, self.new) for call in side.calls for name in call.named}
        places = [self.renamed.get(each.name, each.name) for each in self.old.positional]
        has_moves = places != [each.name for each in self.new.positional[: len(places)]]
        return {
            old: new
            for old, new in self.renamed.items()
            if has_moves or new not in places or not keywords.isdisjoint([old, new])
        }

    def kept_name(self, old_name: str) -> str:
        """In the function that takes both kinds of call."""
        return old_name if old_name in self.doubled else self.renamed.get(old_name, old_name)

    @cached_property
    def places(self) -> list[str]:
        """That function's positional parameters: the old ones stay where they were."""
        names = [self.kept_name(each.name) for each in self.old.positional]
        return [*names, *(each.name for each in self.new.positional if each.name not in names)]

    def _share_a_place(self, before: Parameter, after: Parameter) -> bool:
        return (before, after) in zip(self.old.parameters, self.new.parameters, strict=False)

    def _is_renamed(self, before: Parameter, after: Parameter) -> bool:
        """Only if callers give it the same, or the body does the same with it."""
        if UNSET not in (before.type, after.type) and before.type != after.type:
            return False
        if not self.old_task:
            if self._share_a_place(before, after) and before.passed and before.passed == after.passed:
                return True
            raise CannotPatch(f"only the old source shows whether `{after.name}` is `{before.name}` renamed")
        old_values = values_of(self.old_calls, self.old, before.name)
        new_values = values_of(self.calls, self.new, after.name)
        spelled = {_spelled(each, before.name) for each in old_values}
        same = [each for each in new_values if _spelled(each, after.name) in spelled]
        if any(not isinstance(each, ast.Constant) for each in same):
            return True
        telling = [
            [each for each in values if not isinstance(each, ast.Name | ast.Constant)]
            for values in (old_values, new_values)
        ]
        old_uses, new_uses = _uses(self.old_task, before.name), _uses(self.task, after.name)
        is_used_alike = old_uses & new_uses or (
            not old_uses | new_uses and self._share_a_place(before, after)
        )
        return bool(is_used_alike) and not all(telling)


def value_in(call: WrittenCall, signature: Signature, name: str) -> ast.expr | None:
    places = [each.name for each in signature.positional]
    written = call.arguments.get(name) or call.arguments.get(places.index(name) if name in places else name)
    return written.value if written else None


def values_of(calls: list[WrittenCall], signature: Signature, name: str) -> list[ast.expr]:
    return [value for call in calls if (value := value_in(call, signature, name))]


def _spelled(node: ast.AST, name: str) -> str:
    """Without the parameter's name, where that is a variable."""
    return re.sub(rf"(?<![\w.]){re.escape(name)}\b", "_", ast.unparse(node))


def _uses(task: TaskCode, name: str) -> set[str]:
    """What the body hands it to, or takes from it."""
    uses = set()
    for node in reads_of(name, task.function.body):
        above = task.file.parent(node)
        above = task.file.parent(above) if isinstance(above, ast.keyword) else above
        if isinstance(above, ast.stmt | ast.Tuple | ast.List | ast.Dict):
            uses.add(type(above).__name__)
        else:
            uses.add(_spelled(above, name))
    return uses
