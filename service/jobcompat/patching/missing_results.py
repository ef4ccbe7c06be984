"""Code that goes on with None, where a call that is held back would have given a result."""

import ast

from jobcompat.patching.codebase import Codebase
from jobcompat.patching.draft import Draft
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.source_file import SourceFile
from jobcompat.patching.syntax import last_word, reads_of


def do_without(draft: Draft, code: Codebase, file: SourceFile, call: ast.expr) -> None:
    if last_word(call) == "partial":
        draft.replace(file, file.span(call), "(lambda *_, **__: None)")
        return
    node: ast.AST = above if isinstance(above := file.parent(call), ast.Await) else call
    if _is_a_plain_attribute(file, above := file.parent(node)):
        draft.replace(file, file.span(above), "None")
        return
    draft.replace(file, file.span(node), "None")
    if not _Follower(draft, code).copes(file, node):
        raise CannotPatch(f"the code at {file.where(call)} needs the result of its call")


class _Follower:
    def __init__(self, draft: Draft, code: Codebase) -> None:
        self._draft, self._code = draft, code
        self._seen: set[ast.AST] = set()

    def copes(self, file: SourceFile, node: ast.AST) -> bool:
        """Whether the code around still runs if `node` is None, once its attributes may be missing."""
        if node in self._seen:
            return True
        self._seen.add(node)
        match above := file.parent(node):
            case ast.Expr() | ast.Lambda() | ast.If() | ast.FormattedValue() | ast.UnaryOp(ast.Not()):
                return True
            case ast.Compare(_, [ast.Is() | ast.IsNot()]):
                return True
            case ast.Attribute(value, name) if _is_a_plain_attribute(file, above):
                self._draft.replace(
                    file, file.span(above), "getattr(", file.span(value), f", {name!r}, None)"
                )
                return True
            case ast.Return():
                return all(self.copes(*call) for call in self._calls(file.functions_around(above)[0].name))
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                scope = file.functions_around(above)
                return bool(scope) and all(self.copes(file, each) for each in reads_of(name, scope[0].body))
            case ast.BoolOp() | ast.IfExp() | ast.Await():
                return self.copes(file, above)
            case ast.List() | ast.Tuple() | ast.Dict() | ast.ListComp() | ast.DictComp():
                return self.copes(file, above)
        return False

    def _calls(self, name: str) -> list[tuple[SourceFile, ast.AST]]:
        nodes = ((file, node) for file in self._code.mentioning(name) for node in ast.walk(file.tree))
        return [
            (file, node) for file, node in nodes if isinstance(node, ast.Call) and last_word(node) == name
        ]


def _is_a_plain_attribute(file: SourceFile, node: ast.AST) -> bool:
    """As the id of a job, which is read and not looked into."""
    if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return False
    above = file.parent(node)
    is_called = isinstance(above, ast.Call) and above.func is node
    return not is_called and not isinstance(above, ast.Attribute | ast.Subscript | ast.BinOp)
