"""What an encoder does with objects that JSON has no type for: its `default=` hook, branch by branch."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.python.analysis.calls import argument, call_of, positional
from jobcompat.extract.python.analysis.classes import method
from jobcompat.extract.python.analysis.instances import bound_method
from jobcompat.extract.python.analysis.names import Value, last_word, lineage, only, references, values
from jobcompat.extract.python.analysis.project import Function, parent
from jobcompat.extract.python.cargo import kinds_of, name_of_type
from jobcompat.extract.python.code_digests import digest, digest_of

# An object may be one of these and not derive from it.
_ABSTRACT = ("builtins.object", "collections.abc.", "typing.", "numbers.", "os.PathLike")


class Branch(NamedTuple):
    """`cls` is None where the branch is not chosen by a class."""

    name: str
    cls: Value | None
    digest: str


def branches_of(encode: Function, encoder: ast.ClassDef) -> Iterator[Branch]:
    for call in _calls_within([encode, *filter(None, [method(encoder, "__init__")])]):
        yield from branches_in(call, encoder)


def branches_in(call: ast.Call, owner: ast.ClassDef | None = None) -> Iterator[Branch]:
    """Of the hook or the class that one call of `dumps` or the like is given."""
    if hook := argument(call, "default", "enc_hook"):
        is_own = isinstance(hook, ast.Attribute) and last_word(hook.value) in ("self", "cls")
        function = method(owner, last_word(hook)) if owner and is_own else only(hook)
        if isinstance(function, Function):
            yield from _Hook(function, owner).branches()
        else:
            yield Branch("*", None, digest(hook, cls=owner))
    if given := argument(call, "cls"):
        yield from _of_class(given)
    elif isinstance(cls := only(call.func), ast.ClassDef) and method(cls, "default"):
        yield from _of_class(call.func)


def _calls_within(functions: list[Function]) -> Iterator[ast.Call]:
    """With those of the app's functions that they call, and those that made what they call."""
    todo = list(functions)
    for function in todo:
        for call in (node for node in ast.walk(function) if isinstance(node, ast.Call)):
            yield call
            made = (*values(call.func), *values(getattr(call.func, "value", call.func)))
            yield from (each for each in made if isinstance(each, ast.Call))
            callee = bound[0] if (bound := bound_method(call)) else only(call.func)
            if isinstance(callee, Function) and callee not in todo:
                todo.append(callee)


def _of_class(node: ast.expr) -> Iterator[Branch]:
    """A subclass of `json.JSONEncoder`. Each `default` along its bases may get the object."""
    for value in values(node):
        for cls in lineage(value) if isinstance(value, ast.ClassDef) else [value]:
            if isinstance(cls, ast.ClassDef):
                if (default := method(cls, "default")) and parent(default) is cls:
                    yield from _Hook(default, cls).branches()
            elif not str(cls).startswith("json."):
                yield Branch("*", None, digest_of(cls) if isinstance(cls, str) else digest(node))


class _Hook:
    def __init__(self, function: Function, owner: ast.ClassDef | None) -> None:
        self._function, self._owner = function, owner
        self._found: list[Branch] = []

    def branches(self) -> list[Branch]:
        for classes, function in _dispatched(self._function):
            self._add(_classes(classes), function.body)
        self._read(self._function.body, [])
        return self._found

    def _read(self, block: list[ast.stmt], before: list[ast.stmt]) -> None:
        """`before` has the statements that run for every object which gets this far."""
        for index, statement in enumerate(block):
            rest = block[index + 1 :]
            match statement:
                case ast.If(test, body, otherwise) if _ends(body):
                    self._add(self._tested(test), [*before, *body], test)
                    self._read([*otherwise, *rest], before)
                    return
                case ast.Match(subject, cases) if self._is_object(subject) and all(map(_is_plain, cases)):
                    for case in cases:
                        if isinstance(case.pattern, ast.MatchAs):
                            rest = case.body
                        else:
                            self._add(_matched(case.pattern), [*before, *case.body])
                    self._read(rest, before)
                    return
            if _refuses(statement):
                break
            before = [*before, statement]
            if isinstance(statement, ast.Return):
                break
        if any(isinstance(node, ast.Return) for statement in before for node in ast.walk(statement)):
            self._add([], before)

    def _add(self, classes: list[Value], body: list[ast.stmt], test: ast.expr | None = None) -> None:
        code = digest(ast.Module(body, []), cls=self._owner)
        earlier = list(self._found)
        chosen: list[Value | None] = [*classes] or [None]
        for cls in chosen:
            other = f"test {digest(test, cls=self._owner)}" if test else "*"
            name = name_of_type(cls) if cls else other
            # An earlier branch that takes some of its objects changes how those are written.
            rivals = sorted({branch.name for branch in earlier if _may_overlap(branch.cls, cls)})
            is_exact = cls is not None and not _is_abstract(cls)
            self._found.append(Branch(name, cls if is_exact else None, digest_of([code, rivals])))

    def _tested(self, test: ast.expr) -> list[Value]:
        """The classes, where the test asks for nothing else."""
        match test:
            case ast.Call(ast.Name("isinstance"), [subject, classes]) if self._is_object(subject):
                return _classes(classes)
            case ast.BoolOp(ast.Or(), options):
                return _joined([self._tested(option) for option in options])
        return []

    def _is_object(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id in [each.arg for each in positional(self._function)]


def _dispatched(function: Function) -> Iterator[tuple[ast.expr, Function]]:
    """What is registered with a `singledispatch` function, and for which classes."""
    for use in map(parent, references(function)):
        call = call_of(use)
        if last_word(use) == "register" and isinstance(variant := parent(call or use), Function):
            stated = call.args if call else [each.annotation for each in positional(variant)]
            yield from ((classes, variant) for classes in stated[:1] if classes)


def _classes(node: ast.AST) -> list[Value]:
    """Empty unless all are known."""
    match value := only(node):
        case ast.Tuple(items):
            return _joined([_classes(item) for item in items])
        case ast.BinOp(left, ast.BitOr(), right):
            return _joined([_classes(left), _classes(right)])
        case str() | ast.ClassDef():
            return [value]
    return []


def _matched(pattern: ast.pattern) -> list[Value]:
    match pattern:
        case ast.MatchClass(cls, [], [], []):
            return _classes(cls)
        case ast.MatchOr(options):
            return _joined([_matched(option) for option in options])
    return []


def _joined(parts: list[list[Value]]) -> list[Value]:
    return [cls for part in parts for cls in part] if all(parts) else []


def _is_plain(case: ast.match_case) -> bool:
    is_rest = isinstance(case.pattern, ast.MatchAs) and not case.pattern.pattern
    return not case.guard and _ends(case.body) and bool(is_rest or _matched(case.pattern))


def _ends(block: list[ast.stmt]) -> bool:
    return isinstance(block[-1], ast.Return | ast.Raise)


def _refuses(statement: ast.stmt) -> bool:
    """To leave the object to the base class counts: that has branches of its own, or raises."""
    match statement:
        case ast.Return(ast.Call(ast.Attribute(base, "default"))):
            return last_word(getattr(base, "func", base)) in ("super", "JSONEncoder")
    return isinstance(statement, ast.Raise)


def _is_abstract(cls: Value) -> bool:
    return isinstance(cls, str) and cls.startswith(_ABSTRACT)


def _may_overlap(one: Value | None, other: Value | None) -> bool:
    if one is None or other is None or _is_abstract(other):
        return True
    return name_of_type(one) in kinds_of(other) or name_of_type(other) in kinds_of(one)
