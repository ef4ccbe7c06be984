"""Following a task through the source. Wherever it goes that is not understood, it may be enqueued anyhow."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from jobcompat.extract.python.analysis.calls import (
    call_of,
    defaults,
    passed,
    plain_function,
    running,
)
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import LOGGING
from jobcompat.extract.python.analysis.instances import bound_method, class_of, with_self
from jobcompat.extract.python.analysis.names import (
    COLLECTIONS,
    dotted,
    is_read,
    last_word,
    lineage,
    only,
    origins,
    outside,
    references,
)
from jobcompat.extract.python.analysis.project import (
    COMPREHENSIONS,
    Function,
    enclosing,
    module_of,
    parent,
    scope_of,
)
from jobcompat.extract.python.analysis.reaching import is_property
from jobcompat.extract.python.arguments import ANYTHING, joined
from jobcompat.extract.python.call_log import CallLog, Position, TaskRef

_LOOKS = (ast.Expr, ast.Compare, ast.If, ast.While, ast.Assert, ast.UnaryOp, ast.FormattedValue, ast.Delete)
_INSPECTING = ("len", "isinstance", "print", "repr", "str", "bool", "callable", "hasattr")
_LOOKING = {"inspect.signature", *(f"builtins.{name}" for name in _INSPECTING)}
_KEEPING = {"builtins.list", "builtins.tuple", "builtins.sorted", "builtins.reversed", "builtins.iter"}
_GROWING = ("append", "add", "insert", "extend")
_ENQUEUING = re.compile(r"queue|task|job|schedul|publish|dispatch|defer|delay|outbox", re.IGNORECASE)
_ID_KEYS = {"task", "task_name", "actor", "actor_name", "job", "job_name"}
_DEEPEST = 80


class Dataflow:
    """Knows Python. What a framework does with a task is left to `use`."""

    def __init__(self, log: CallLog) -> None:
        self.log = log
        self._way: list[ast.AST] = []

    def use(self, node: ast.AST, ref: TaskRef) -> bool:
        """Whether the framework makes this use of it."""
        raise NotImplementedError

    def variable(self, binding: ast.AST, ref: TaskRef) -> None:
        """From where a name gets it, to all that read the name."""
        is_in_class = isinstance(scope_of(binding).node, ast.ClassDef)
        if isinstance(binding, ast.Attribute) or (is_in_class and isinstance(binding, ast.Name | Function)):
            self._attribute(binding, ref)
        elif isinstance(binding, ast.Name | ast.arg | Function | ast.ClassDef):
            for use in references(binding):
                self.follow(use, ref if len(origins(use)) == 1 else ref.unsure)
        else:
            self.lose(binding, ref)

    def _attribute(self, binding: ast.AST, ref: TaskRef) -> None:
        """Anything may read it, but the calls through `self` and through its class are worth knowing."""
        if (uses := self._all_reads(binding, ref)) is None:
            self.lose(binding, ref)
            uses = _known_reads(binding)
        for use in uses:
            self.follow(use, ref.unsure)

    def _all_reads(self, binding: ast.AST, ref: TaskRef) -> list[ast.expr] | None:
        """No library knows the name of a task that is defined in a class, so all who read it are in sight."""
        if not isinstance(binding, Function) or any(task.function is not binding for task in ref.tasks):
            return None
        project = self.log.project
        mentions = list(project.mentions(binding.name))
        if len(project.definitions(binding.name)) > 1 or any(isinstance(m, ast.Constant) for m in mentions):
            return None
        return [*(each for each in mentions if isinstance(each, ast.Attribute)), *references(binding)]

    def follow(self, node: ast.AST, ref: TaskRef) -> None:
        if node in self._way or (node in self.log.claimed and ref.kind in ("name", "task")) or not ref.tasks:
            return
        self.log.visited.add(node)
        self._way.append(node)
        if len(self._way) > _DEEPEST or not (self.use(node, ref) or self._move(node, ref)):
            self.lose(node, ref)
        self._way.pop()

    def lose(self, node: ast.AST, ref: TaskRef) -> None:
        """A mere name enqueues nothing: a sender that does not know its name is a doubt of its own."""
        if ref.is_signature:
            # Its own arguments are known, and whoever sends it may put others around them.
            unplaced = [replace(form, args=({},) * len(form.args)) for form in ref.forms]
            self.log.send(ref, joined(unplaced, [ANYTHING]), node)
        elif ref.kind != "name":
            self.log.doubt(ref, node, "is handed to code that cannot be followed")

    def _move(self, node: ast.AST, ref: TaskRef) -> bool:
        match above := parent(node):
            case ast.Assign(targets):
                for target in targets:
                    self._assign(target, ref)
            case ast.AnnAssign(target, value=value):
                if node is value:
                    self._assign(target, ref)
            case ast.AugAssign(target):
                self._assign(target, ref.shuffled)
            case ast.NamedExpr(target):
                self._assign(target, ref)
                self.follow(above, ref)
            case ast.IfExp(test) if node is test:
                pass
            case ast.IfExp() | ast.BoolOp() | ast.Await():
                self.follow(above, ref)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                # A list may be reordered later, but only a tuple is taken apart by position.
                has_spread = any(isinstance(item, ast.Starred) for item in items)
                is_placed = isinstance(above, ast.Tuple) and not has_spread
                place = [*ast.iter_child_nodes(above)].index(node) if is_placed else None
                self.follow(above, ref.put(place, is_first(node, items, ref)))
            case ast.Dict(keys, items):
                for key in (key for key, item in zip(keys, items, strict=True) if item is node):
                    if ref.kind == "name" and _place(key) in _ID_KEYS:
                        self._named(node, ref, "")
                    self.follow(above, ref.put(_place(key)) if key else ref)
                return node in items or ref.kind == "name"
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                self.follow(above, ref.put())
            case ast.Return():
                return self._return(above, ref)
            case ast.arguments() if isinstance(function := parent(above), Function):
                for parameter in (p for p, default in defaults(function).items() if default is node):
                    self.variable(parameter, ref.unsure)
                return False
            case ast.keyword() | ast.Call():
                return self._pass(node, ref)
            case ast.comprehension(iter=source) if node is not source:
                pass
            case _:
                return isinstance(above, _LOOKS) or (bool(ref.places) and self._unpack(node, ref))
        return True

    def _unpack(self, collection: ast.AST, ref: TaskRef) -> bool:
        match above := parent(collection):
            case ast.Starred():
                self.follow(above, replace(ref.taken(), is_first=ref.is_first, is_sure=ref.is_sure))
            case ast.For(target) | ast.comprehension(target):
                self._assign(target, ref.taken())
            case ast.BinOp():
                self.follow(above, ref.shuffled)
            case ast.Subscript(base, key, context) if collection is base:
                if isinstance(context, ast.Load):
                    self.follow(above, ref.shuffled if isinstance(key, ast.Slice) else ref.taken(_place(key)))
            case ast.Attribute(_, name) if isinstance(call := parent(above), ast.Call):
                item, pairs = ref.taken(), ref.taken().put(1).put()
                results = {"get": item, "pop": item, "copy": ref, "values": ref.shuffled, "items": pairs}
                if name in results:
                    self.follow(call, results[name])
                return name in (*results, *_GROWING, "keys", "clear")
            case _:
                return False
        return True

    def _assign(self, target: ast.AST, ref: TaskRef) -> None:
        match target:
            case ast.Tuple(parts) | ast.List(parts) if ref.places:
                is_placed = not any(isinstance(part, ast.Starred) for part in parts)
                for index, part in enumerate(parts):
                    if isinstance(part, ast.Starred):
                        self._assign(part.value, ref.shuffled)
                    else:
                        self._assign(part, ref.taken(index if is_placed else None))
            case ast.Subscript(base):
                self._into(base, ref.put())
            case _:
                self.variable(target, ref)

    def _into(self, collection: ast.AST, ref: TaskRef) -> None:
        """Only a collection that is made on the spot is known to have no other name."""
        bindings = origins(collection)
        made = [getattr(parent(b), "value", None) if isinstance(b, ast.Name) else None for b in bindings]
        if not made or not all(isinstance(each, (*COLLECTIONS, *COMPREHENSIONS, ast.Dict)) for each in made):
            return self.lose(collection, ref)
        assert isinstance(bindings[0], ast.Name)
        return self.variable(bindings[0], ref.shuffled)

    def _return(self, statement: ast.Return, ref: TaskRef) -> bool:
        function = next(enclosing(statement))
        if isinstance(function, Function) and isinstance(parent(function), ast.ClassDef):
            # As with an attribute, this adds calls and removes no doubt.
            for read in _known_reads(function):
                if result := read if is_property(function) else call_of(read):
                    self.follow(result, ref.unsure)
            return False
        if function.decorator_list:
            return False
        for use in references(function):
            if isinstance(call := parent(use), ast.Call) and call.func is use:
                self.follow(call, ref.unsure)
            else:
                self.lose(use, ref)
        return True

    def _pass(self, node: ast.AST, ref: TaskRef) -> bool:
        above = parent(node)
        call = parent(above) if isinstance(above, ast.keyword) else above
        if not isinstance(call, ast.Call) or call.func is node:
            return False
        name, word = outside(call.func), last_word(call.func)
        if ref.kind == "name" and (call in self.log.claimed or self._defines(call, ref)):
            return True
        if name in _LOOKING or (word in LOGGING and isinstance(call.func, ast.Attribute)):
            return True
        adds_it = word in _GROWING and not call.keywords and ref.kind != "name"
        if (name in _KEEPING and ref.places) or name == "typing.cast":
            self.follow(call, ref if word in ("list", "tuple", "cast") else ref.shuffled)
        elif adds_it and isinstance(call.func, ast.Attribute):
            self._into(call.func.value, ref if word == "extend" else ref.put())
        elif (function := plain_function(call.func)) and not function.decorator_list:
            return self._enter(function, call, node, ref)
        elif ref.kind == "name":
            is_literal = isinstance(node, ast.Constant) and "." in str(node.value) and node in call.args
            if _ENQUEUING.search(word) or is_literal or getattr(above, "arg", None) in _ID_KEYS:
                wrapper = ref.entry if isinstance(ref.entry, ast.Call) else call
                self._named(node, ref, _wrapper_setting(wrapper, node))
        else:
            # A subclass may have another, so this adds calls and removes no doubt.
            if found := bound_method(call) or _likely_method(call):
                self._enter(*found, node, ref.unsure)
            return False
        return True

    def _defines(self, call: ast.Call, ref: TaskRef) -> bool:
        namesakes = (task for task in self.log.tasks if task.id == ref.tasks[0].id or task in ref.tasks)
        return any(handle in (call, parent(call)) for task in namesakes for handle in task.handles)

    def _enter(self, function: Function, call: ast.Call, node: ast.AST, ref: TaskRef) -> bool:
        """Follow an argument into the function, in its own parameter or in `*args` or `**kwargs`."""
        given, ref = passed(function, call), replace(ref, entry=ref.entry or call)
        takers = [p for p, value in given.items() if node is value or node in ast.iter_child_nodes(value)]
        with running(function, given):
            for parameter in takers:
                self.variable(parameter, ref if given[parameter] is node else ref.put())
        return bool(takers)

    def _named(self, node: ast.AST, ref: TaskRef, setting: str) -> None:
        self.log.doubt(ref, node, "is named to code that may enqueue it", setting)


def _known_reads(binding: ast.AST) -> list[ast.expr]:
    """Of an attribute or a method: through `self`, through its class, and through an object of that."""
    name = binding.name if isinstance(binding, Function) else last_word(binding)
    home = next((outer for outer in enclosing(binding) if isinstance(outer, ast.ClassDef)), None)
    module = module_of(binding)
    found: list[ast.expr] = [
        use
        for use in module.project.mentions(name)
        if isinstance(use, ast.Attribute) and is_read(use)
        if (module_of(use) is module and last_word(use.value) in ("self", "cls"))
        or (home and (cls := class_of(use.value)) and home in lineage(cls))
        or (home and last_word(use.value) in ("self", "cls") and class_of(use.value) in lineage(home))
    ]
    return list(dict.fromkeys([*found, *references(binding)]))


def _likely_method(call: ast.Call) -> tuple[Function, ast.Call] | None:
    """An object of no known class most likely has the app's only method of this name."""
    if not isinstance(call.func, ast.Attribute) or outside(call.func) or class_of(call.func.value):
        return None
    named = module_of(call).project.definitions(call.func.attr)
    methods = [each for each in named if isinstance(parent(each), ast.ClassDef)]
    return with_self(methods[0], call) if len(methods) == 1 else None


def is_first(node: ast.AST, items: Sequence[ast.AST], ref: TaskRef) -> bool | None:
    """Whether what `node` holds comes first among the items. None where a spread hides that."""
    before = items[: items.index(node)]
    if before:
        return None if all(isinstance(item, ast.Starred) for item in before) else False
    return ref.is_first if isinstance(node, ast.Starred) else True


def _place(key: ast.AST | None) -> Position:
    value = constant(key) if key else None
    return value if isinstance(value, str) or (isinstance(value, int) and value >= 0) else None


def _wrapper_setting(call: ast.Call, name: ast.AST) -> str:
    slot = call.args.index(name) if isinstance(name, ast.expr) and name in call.args else 0
    return f'wrappers."{dotted(only(call.func)) or "*." + last_word(call.func)}" = {{job = {slot}}}'
