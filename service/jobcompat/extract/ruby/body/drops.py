"""The guards with which a job gives up silently, before it has done anything."""

from collections.abc import Collection

from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.syntax import CONDITIONALS, HANDLERS, SEQUENCES, Node, is_logging, raises
from jobcompat.extract.ruby.analysis.variables import ASSIGNMENTS
from jobcompat.extract.ruby.body.conditions import is_demanded_by
from jobcompat.extract.ruby.body.views import View


def drops_the_job(node: Node, view: View, entries: Collection[Method]) -> bool:
    """Where this is nil or false. `entries` are the methods that are the whole job."""
    if view.is_present or node.operator in ("||", "or"):
        return False
    before, guard, _ = _around(node, view.frame.method)
    if not (guard and is_demanded_by(guard, node, _gives_up)):
        return False
    return all(map(_is_idle, before)) and _is_all_the_work(view, entries)


def _is_all_the_work(view: View, entries: Collection[Method]) -> bool:
    if view.caller is None:
        return view.frame.method in entries
    call, outer = view.caller
    before, statement, after = _around(call, outer.frame.method)
    return statement is call and all(map(_is_idle, (*before, *after))) and _is_all_the_work(outer, entries)


def _around(node: Node, method: Method | None) -> tuple[list[Node], Node | None, list[Node]]:
    """The statement of the method that holds it, between the others."""
    statements = [each for each in method.node.statements if each.kind not in HANDLERS] if method else []
    for index, each in enumerate(statements):
        if each.holds(node):
            return statements[:index], each, statements[index + 1 :]
    return [], None, []


def _gives_up(code: Node) -> bool:
    """A branch that does something first is another way to do the job."""
    if code.kind != "return" or not all(
        each.text in ("nil", "false") or is_logging(each) for each in code.arguments
    ):
        return False
    return code.parent.kind not in SEQUENCES or all(
        each is code or is_logging(each) for each in code.parent.parts
    )


def _is_idle(code: Node) -> bool:
    if code.kind in (*CONDITIONALS, *SEQUENCES):
        return all(_is_idle(each) for each in code.parts if each.role != "condition")
    return code.kind in ASSIGNMENTS or is_logging(code) or raises(code) or _gives_up(code)
