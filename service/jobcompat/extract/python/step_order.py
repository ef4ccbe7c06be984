"""Which step of a chain may come before which, also where the chain is put together bit by bit."""

import ast
from collections.abc import Callable

from jobcompat.extract.python.analysis.calls import plain_function, results
from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import origins, outside
from jobcompat.extract.python.analysis.project import Function, enclosing, opened

# The steps that may be the last so far. None stands for the start of the chain.
Lasts = frozenset[ast.AST | None]
START: Lasts = frozenset([None])
_COPIES = ("builtins.list", "builtins.tuple")
_MOST_LOOKUPS = 100


class StepOrder:
    """`steps_of` gives the arguments of a call that makes a chain of them, and None for any other call."""

    def __init__(self, chain: ast.AST, steps_of: Callable[[ast.Call], list[ast.expr] | None]) -> None:
        self.before: dict[ast.AST, Lasts] = {}
        self._steps_of, self._budget = steps_of, _MOST_LOOKUPS
        self._held: dict[str, Lasts] = {}  # Of the variables whose statements are being gone through.
        self._add(chain, START)

    def _add(self, node: ast.AST, lasts: Lasts) -> Lasts:
        """Put what it gives after these."""
        match node:
            case ast.List(parts) | ast.Tuple(parts):
                return self._add_all(parts, lasts)
            case ast.BinOp(left, ast.Add() | ast.BitOr(), right) | ast.AugAssign(left, _, right):
                return self._add_all([left, right], lasts)
            case ast.Starred(inner):
                return self._add(inner, lasts)
            case ast.IfExp(_, first, second):
                return self._add(first, lasts) | self._add(second, lasts)
            case ast.Constant(None):
                return frozenset()
            case ast.ListComp(item) | ast.GeneratorExp(item):
                return lasts | self._add(item, lasts | self._add(item, lasts))
            case ast.Name(name) if name in self._held:
                return self._held[name]
            case ast.Name() | ast.Call() if self._budget:
                self._budget -= 1
                found = self._variable(node, lasts) if isinstance(node, ast.Name) else self._call(node, lasts)
                if found is not None:
                    return found
        self.before[node] = self.before.get(node, frozenset()) | lasts
        return frozenset([node])

    def _add_all(self, parts: list[ast.expr], lasts: Lasts) -> Lasts:
        for part in parts:
            lasts = self._add(part, lasts)
        return lasts

    def _call(self, call: ast.Call, lasts: Lasts) -> Lasts | None:
        if (steps := call.args if outside(call.func) in _COPIES else self._steps_of(call)) is not None:
            return self._add_all(steps, lasts)
        function = plain_function(call.func)
        if not function or function.decorator_list or not any(results(function)):
            return None
        return frozenset().union(*(self._elsewhere(each, lasts) for each in results(function) if each))

    def _elsewhere(self, node: ast.AST, lasts: Lasts) -> Lasts:
        """In another function, the same names are other variables."""
        held, self._held = self._held, {}
        found = self._add(node, lasts)
        self._held = held
        return found

    def _variable(self, use: ast.Name, start: Lasts) -> Lasts | None:
        function = next(enclosing(use), None)
        if not isinstance(function, Function) or use.id not in opened(function).bindings:
            return None
        given = [opened(function).given.get(each, each) for each in origins(use) if isinstance(each, ast.arg)]
        first = frozenset().union(*(self._elsewhere(each, start) for each in given))
        at_use: list[Lasts] = []

        def run(block: list[ast.stmt], lasts: Lasts) -> Lasts:
            for statement in block:
                match statement:
                    case ast.If(_, body, others):
                        lasts = run(body, lasts) | run(others, lasts)
                    case ast.For(body=body) | ast.AsyncFor(body=body) | ast.While(body=body):
                        lasts |= run(body, lasts | run(body, lasts))
                    case ast.With(body=body) | ast.AsyncWith(body=body):
                        lasts = run(body, lasts)
                    case ast.Match(_, cases):
                        lasts = lasts.union(*(run(each.body, lasts) for each in cases))
                    case ast.Try(body, handlers, others, last):
                        failed = (run(each.body, lasts) for each in handlers)
                        lasts = run(last, run([*body, *others], lasts).union(*failed))
                    case _:
                        at_use.extend([lasts] if use in ast.walk(statement) else [])
                        self._held[use.id] = lasts
                        lasts = self._after(statement, use.id, start)
                        del self._held[use.id]
            return lasts

        run(function.body, first)
        return frozenset().union(*at_use) or None

    def _after(self, statement: ast.stmt, name: str, start: Lasts) -> Lasts:
        """What may come last in the variable once the statement has run."""
        lasts = self._held[name]
        match statement:
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(
                ast.Name(target), _, ast.expr() as value
            ):
                return self._add(value, start) if target == name else lasts
            case ast.AugAssign(ast.Name(target), _, value) if target == name:
                return self._add(value, lasts)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(target), method), args)) if target == name:
                if method in ("append", "extend"):
                    return self._add_all(args, lasts)
                if method == "insert" and args[1:] and constant(args[0]) == 0:
                    return self._put_first(args[1], start, lasts)
            case ast.Return() | ast.Raise():
                return frozenset()
        return lasts

    def _put_first(self, step: ast.expr, start: Lasts, lasts: Lasts) -> Lasts:
        firsts = [each for each, before in self.before.items() if before & start]
        added = self._add(step, start)
        for each in firsts:
            self.before[each] |= added
        return lasts | added if lasts & start else lasts
