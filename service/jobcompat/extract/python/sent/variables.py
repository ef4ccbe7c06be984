"""What a local variable holds where it is used, by the statements of its function that lead there."""

import ast
from collections.abc import Callable
from functools import cache

from jobcompat.extract.python.analysis.calls import as_dict, passed, plain_function, running
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.containers import only_reads
from jobcompat.extract.python.analysis.names import origins
from jobcompat.extract.python.analysis.project import Function, module_of, opened, parent
from jobcompat.extract.python.sent.nones import union_of
from jobcompat.extract.shapes import (
    array_of,
    entry,
    is_closed,
    joined,
    makers_among,
    merged,
    object_of,
)
from jobcompat.values import Json, canonical

# Each thing that the variable may hold. There is none after a `return`.
Options = list[Json]
_MOST_OPTIONS = 8


def held_at(use: ast.Name, function: Function, start: Options, read: Callable[[ast.AST], Options]) -> Options:
    """`start` is what it holds as the function starts, and `read` says what an expression may be."""
    flow = _Flow(use, read)
    flow.block(function.body, start)
    return flow.found or [{}]


class _Flow:
    def __init__(self, use: ast.Name, read: Callable[[ast.AST], Options]) -> None:
        self._use, self._read = use, cache(read)  # Each loop goes round twice, also within another.
        self.found: Options = []
        self.left: Options = []  # What it holds at each `return`.
        self._loops = 0

    def block(self, statements: list[ast.stmt], held: Options) -> Options:
        for statement in statements:
            if self.found and not self._loops:
                break
            held = list({canonical(each): each for each in self._statement(statement, held)}.values())
            held = held if len(held) <= _MOST_OPTIONS else [union_of(held)]
        return held

    def _statement(self, statement: ast.stmt, held: Options) -> Options:
        match statement:
            case ast.If(test, body, otherwise):
                held = self._touched(test, held)
                if isinstance(flag := _given_flag(test), bool):
                    return self.block(body if flag else otherwise, held)
                filled = [each for each in held if each.get("properties") != {}]
                is_negated = isinstance(test, ast.UnaryOp) and self._is_it(test.operand)
                taken = self.block(body, filled if self._is_it(test) else held)
                return taken + self.block(otherwise, filled if is_negated else held)
            case ast.For() | ast.AsyncFor() | ast.While():
                return self._loop(statement, held)
            case ast.With(items, body) | ast.AsyncWith(items, body):
                for item in items:
                    held = self._touched(item, held)
                return self.block(body, held)
            case ast.Try(body, handlers, otherwise, last):
                tried = self.block(body, held)
                handled = [each for handler in handlers for each in self.block(handler.body, held + tried)]
                return self.block(last, self.block(otherwise, tried) + handled)
            case ast.Match(subject, cases):
                held = self._touched(subject, held)
                return held + [each for case in cases for each in self.block(case.body, held)]
            case ast.Return() | ast.Raise():
                held = self._touched(statement, held)
                self.left += held if isinstance(statement, ast.Return) else ()
                return []
        changed = self._change(statement, held)
        return self._touched(statement, held) if changed is None else changed

    def _loop(self, loop: ast.For | ast.AsyncFor | ast.While, held: Options) -> Options:
        head = loop.test if isinstance(loop, ast.While) else loop.iter
        after = held = self._touched(head, held)
        self._loops += 1
        for _ in range(2):
            if isinstance(loop, ast.While):
                start = after
            elif self._is_it(loop.target):
                start = [each.get("items", {}) for each in self._read(head)]
            else:
                start = self._touched(loop.target, after)
            after = held + self.block(loop.body, start)
        self._loops -= 1
        return self.block(loop.orelse, after)

    def _change(self, statement: ast.stmt, held: Options) -> Options | None:
        """None unless the statement assigns the variable, or adds to it."""
        match statement:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                if self._is_it(target):
                    self._touched(value, held)
                    return self._read(value)
                if isinstance(target, ast.Subscript) and self._is_it(target.value):
                    added = entry(constant(target.slice), union_of(self._read(value)))
                    return [self._with(each, added) for each in self._touched(value, held)]
            case ast.AugAssign(target, operator, value) if self._is_it(target):
                combine = self._with if isinstance(operator, ast.BitOr) else joined
                return [combine(each, union_of(self._read(value))) for each in held]
            case ast.Expr(ast.Call(ast.Attribute(owner, method), args, keywords) as call) if self._is_it(
                owner
            ):
                given = [union_of(self._read(arg)) for arg in args]
                if method == "update":
                    added = merged([*given, union_of(self._read(as_dict(keywords, call)))])
                    return [self._with(each, added) for each in held]
                if method == "setdefault" and args:
                    return [self._with(each, entry(constant(args[0]), {})) for each in held]
                if method in ("append", "extend") and args:
                    return [
                        joined(each, array_of(given[0]) if method == "append" else given[0]) for each in held
                    ]
            case ast.Expr(ast.Call(function) as call) if any(held) and (helper := plain_function(function)):
                if self._use not in ast.walk(call) and sum(map(self._is_it, ast.walk(call))) == 1:
                    return self._filled_by(helper, call, held)
        return None

    def _filled_by(self, helper: Function, call: ast.Call, held: Options) -> Options | None:
        """None unless the helper gets the variable, and never gives that name to anything else."""
        given, scope = passed(helper, call), opened(helper)
        match [each for each, value in given.items() if self._is_it(value)]:
            case [ast.arg(name) as taker] if scope.bindings[name] == [taker] and not (
                scope.given or helper.decorator_list
            ):
                inner = _Flow(ast.Name(name), self._read)
                module_of(helper).project.footprint.defined.add(helper.name)
                with running(helper, given):
                    return inner.block(helper.body, held) + inner.left
        return None

    @staticmethod
    def _with(schema: Json, added: Json) -> Json:
        return merged([schema, added]) if "items" not in schema else {}

    def _touched(self, node: ast.AST, held: Options) -> Options:
        """What is left of it after code that may do anything with it."""
        mentions = [each for each in ast.walk(node) if self._is_it(each)]
        if self._use in mentions:
            self.found += held
        for mention in mentions:
            if mention is not self._use:
                held = [_after(mention, each) for each in held]
        return held

    def _is_it(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == self._use.id


def _given_flag(test: ast.expr) -> object:
    """The value of a parameter in the call that is being read."""
    match origins(test):
        case [ast.arg() as parameter] if given := opened(parent(parent(parameter))).given.get(parameter):
            return constant(given)
    return None


def _key_taken(node: ast.AST) -> object:
    match node, parent(node):
        case (ast.Subscript(_, key, ast.Del()), _) | (ast.Attribute(_, "pop"), ast.Call(_, [key, *_])):
            return constant(key)
    return None


def _after(mention: ast.AST, schema: Json) -> Json:
    above, fields = parent(mention), schema.get("properties", {})
    is_rebound = not isinstance(getattr(mention, "ctx", None), ast.Load)
    loses_keys = getattr(above, "attr", "") in ("pop", "clear") or isinstance(
        getattr(above, "ctx", None), ast.Del
    )
    if fields and isinstance(key := _key_taken(above), str):
        left = {name: value for name, value in fields.items() if name != key}
        return object_of(left, set(schema.get("required", ())) - {key}, is_closed(schema))
    if is_rebound or loses_keys:
        return {}
    required = set(schema.get("required", ()))
    if not only_reads(mention):
        return object_of({name: {} for name in fields}, required, closed=False) | makers_among([schema])
    # What is taken out of it may be changed.
    if isinstance(above, ast.Subscript) and isinstance(key := constant(above.slice), str) and key in fields:
        return object_of(fields | {key: {}}, required, is_closed(schema)) | makers_among([schema])
    return schema
