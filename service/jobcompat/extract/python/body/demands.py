"""The tests without which a body goes no further: it asserts them, or raises where they fail."""

import ast

from jobcompat.extract.python.analysis.constants import constant
from jobcompat.extract.python.analysis.names import COLLECTIONS, last_word, only, references
from jobcompat.extract.python.analysis.project import parent
from jobcompat.extract.python.body.conditions import ends_in_failure


def insists(test: ast.Compare) -> bool:
    """Whether the job fails unless the left side is in the right one, or equal to it."""
    return _fails_where(test, isinstance(test.ops[0], ast.NotIn | ast.NotEq))


def numbers_demanded(node: ast.AST) -> list[int]:
    """The only ones with which the job goes on, as for `assert version == 2`."""
    match test := parent(node):
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]) if insists(test):
            allowed = [right if left is node else left]
        case ast.Compare(left, [ast.In() | ast.NotIn()], [table]) if left is node and insists(test):
            allowed = listed.elts if isinstance(listed := only(table), COLLECTIONS) else []
        case _:
            return []
    numbers = list(map(constant, allowed))
    return sorted(numbers) if all(type(each) is int for each in numbers) else []


def _fails_where(node: ast.AST, outcome: bool) -> bool:
    match above := parent(node):
        case ast.If(test, block) if test is node:
            return outcome and ends_in_failure(block)
        case ast.Assert(test):
            return test is node and not outcome
        case ast.UnaryOp(ast.Not()):
            return _fails_where(above, not outcome)
        case ast.NamedExpr():
            return _fails_where(above, outcome)
        case ast.Assign([ast.Name() as variable]):
            return any(_fails_where(use, outcome) for use in references(variable))
        # A list of those that are missing.
        case ast.comprehension(ifs=[only_test]) if only_test is node:
            return outcome and _fails_where(parent(above), True)
        case ast.GeneratorExp(item) | ast.ListComp(item) if item is node:
            call = parent(above)
            is_decisive = isinstance(call, ast.Call) and last_word(call.func) == ("any" if outcome else "all")
            return is_decisive and _fails_where(call, outcome)
    return False
