"""Holding back the calls of a new task for a release, so that the code around them still runs."""

import ast
from collections.abc import Collection

from jobcompat.extract.model import EnqueueSite
from jobcompat.extract.python.analysis.project import Function
from jobcompat.frameworks.base import Framework
from jobcompat.patching.codebase import Codebase
from jobcompat.patching.counterparts import replaced_by
from jobcompat.patching.draft import Draft
from jobcompat.patching.missing_results import do_without
from jobcompat.patching.refusal import CannotPatch
from jobcompat.patching.restoration import Restorer
from jobcompat.patching.source_file import LINE_END, SourceFile
from jobcompat.patching.syntax import bound_by, last_word, walked

_NEXT = "The next release sends `{}` here."


class Holder:
    """`held` are all the jobs whose calls are held back."""

    def __init__(
        self, draft: Draft, restorer: Restorer | None, code: Codebase, held: Collection[str]
    ) -> None:
        self._draft, self._restorer, self._code, self._held = draft, restorer, code, held
        self._whole: set[ast.stmt] = set()

    def hold(self, id: str, framework: Framework) -> None:
        for site in self._code.tasks[id].sites:
            if site.span and not site.is_in_the_job:
                file, node = self._code.at(site.span)
                statement = file.statement(node)
                # A schedule in the task's own decorators may stay: it sends again what an old worker loses.
                if site.is_recurring and isinstance(statement, Function):
                    continue
                self._draft.comment(file, statement, _NEXT.format(self._code.tasks[id].name))
                if statement not in self._whole:
                    self._hold(id, framework, site, file, node)

    def _hold(
        self, id: str, framework: Framework, site: EnqueueSite, file: SourceFile, node: ast.expr
    ) -> None:
        statement, above = file.statement(node), file.parent(node)
        if site.is_recurring and isinstance(above, ast.Dict | ast.keyword):
            holder = above if isinstance(above, ast.Dict) else file.parent(above)
            assert isinstance(holder, ast.Dict | ast.Call)
            self._draft.listing(file, holder).remove(node)
            return
        if self._put_back(id, file, statement):
            return
        self._check_nothing_is_lost(file, statement)
        others = self._code.sites_in(file, statement, statement).keys() - self._held
        if others and self._leave_out(framework, file, self._own_step(site, file, node)):
            return
        is_mingled = bool(others) and not _stands_alone(file, node, others, self._code)
        if is_mingled and any(self._was_sent(other, file) for other in others):
            raise CannotPatch(f"{file.where(node)} sends it together with `{min(others)}`, which must go on")
        if _is_all_it_does(file, node) and (is_mingled or not others):
            self._comment_out(file, statement)
        else:
            do_without(self._draft, self._code, file, node)

    def _put_back(self, id: str, file: SourceFile, statement: ast.stmt) -> bool:
        """Where the call took the place of other calls, or of work that is now the task's, those go on."""
        if not self._restorer or hasattr(statement, "body"):
            return False
        old, task = self._restorer.old, self._code.task(id)
        source = old.file(file.name)
        if not (earlier := replaced_by(statement, file, source)):
            return False
        work = {task.node.name} | {
            last_word(n) for n in walked(task.function.body) if isinstance(n, ast.Call)
        }
        called = {last_word(node) for node in walked(earlier) if isinstance(node, ast.Call)}
        if not old.sites_in(source, earlier[0], earlier[-1]) and not called & work:
            return False
        if unset := bound_by([statement]) - bound_by(earlier):
            raise CannotPatch(
                f"{file.where(statement)} sets `{min(unset)}`, which the old code there did not"
            )
        if len(earlier) > 1 and not file.starts_its_line(statement):
            raise CannotPatch(f"the old code has no room at {file.where(statement)}")
        self._restorer.provide(source, earlier, file, statement)
        text = source.text[source.start(earlier[0]) : source.span(earlier[-1]).stop]
        if source.indent(earlier[0]) != file.indent(statement) and LINE_END.search(text):
            raise CannotPatch(f"the old code was indented otherwise than {file.where(statement)}")
        self._draft.replace(file, file.span(statement), text)
        self._whole.add(statement)
        return True

    def _check_nothing_is_lost(self, file: SourceFile, statement: ast.stmt) -> None:
        """The call may do the work of a task that is gone, or have run the function on the spot."""
        if not self._restorer:
            return
        old, names = self._restorer.old, [each.name for each in file.functions_around(statement)]
        before = old.file(file.name)
        alike = (node for node in ast.walk(before.tree) if isinstance(node, type(statement)))
        for same in (node for node in alike if ast.dump(node) == ast.dump(statement)):
            is_in_place = [each.name for each in before.functions_around(same)] == names
            if is_in_place and not old.sites_in(before, same, same):
                raise CannotPatch(f"{file.where(statement)} did its work before there was a task")
        for id in old.tasks.keys() - self._code.tasks.keys():
            for source, node in (old.at(site.span) for site in old.tasks[id].sites if site.span):
                if (source.name, [each.name for each in source.functions_around(node)]) == (file.name, names):
                    raise CannotPatch(f"it replaces `{id}` at {file.where(statement)}, whose call must go on")

    def _was_sent(self, id: str, file: SourceFile) -> bool:
        """Whether the previous release may have sent that job from this file."""
        if not self._restorer:
            return True
        source = self._restorer.old.file(file.name)
        body = source.tree.body
        return bool(body) and id in self._restorer.old.sites_in(source, body[0], body[-1])

    def _own_step(self, site: EnqueueSite, file: SourceFile, node: ast.expr) -> ast.AST:
        """The signature within what the site sends, with the options that are set on it."""
        lists = (self._code.at(each.span)[1] for call in site.calls for each in call.lists)
        step: ast.AST = next((each for each in lists if each is not node and node in file.around(each)), node)
        while isinstance(above := file.parent(step), ast.Attribute) and above.attr == "set":
            step = file.parent(above)
        return step

    def _leave_out(self, framework: Framework, file: SourceFile, step: ast.AST) -> bool:
        """Of a group, of a chain that it ends, or as a callback. Nothing else gets its result."""
        usage = framework.part("source", "Source").usage
        chains = [path.rpartition(".")[2] for path in usage.chains]
        above = file.parent(step)
        outer = file.parent(above)
        match above:
            case ast.BinOp(left, ast.BitOr(), right) if right is step and not isinstance(outer, ast.BinOp):
                if framework.step_is_a_chain or isinstance(left, ast.BinOp):
                    self._draft.replace(file, file.span(above), file.span(left))
                    return True
            case ast.keyword(str(name)) if isinstance(outer, ast.Call) and name.startswith(("link", "on_")):
                self._draft.listing(file, outer).remove(step)
                return True
            case ast.Call(args=steps) | ast.List(steps) | ast.Tuple(steps) if step in steps and steps[1:]:
                kind = last_word(above if isinstance(above, ast.Call) else outer)
                if kind == "group" or (kind in chains and step is steps[-1]):
                    self._draft.listing(file, above).remove(step)
                    return True
        return False

    def _comment_out(self, file: SourceFile, statement: ast.stmt) -> None:
        lines = LINE_END.split(file.code(statement))
        self._draft.comment(file, statement, *(line.removeprefix(file.indent(statement)) for line in lines))
        self._draft.replace(file, file.span(statement), "pass")
        self._whole.add(statement)


def _stands_alone(file: SourceFile, node: ast.expr, others: Collection[str], code: Codebase) -> bool:
    """Whether the others are sent by calls of their own, and share no chain with it."""
    statement = file.statement(node)
    sites = code.sites_in(file, statement, statement)
    theirs = [file.at(site.span) for id in others for site in sites[id] if site.span]
    return not any(node in file.around(each) or each in file.around(node) for each in theirs)


def _is_all_it_does(file: SourceFile, node: ast.AST) -> bool:
    """Whether its statement has no other purpose than to send it, or to schedule it."""
    above = file.parent(node)
    match above:
        case ast.Expr():
            return True
        case ast.Assign([ast.Subscript()], ast.Dict()):
            return True
        case ast.Attribute():
            return (
                isinstance(call := file.parent(above), ast.Call)
                and call.func is above
                and _is_all_it_does(file, call)
            )
        case ast.Call(function, args, keywords):
            is_wrapped = node is function or len([*args, *keywords]) == 1 or last_word(above) == "on_commit"
            return is_wrapped and _is_all_it_does(file, above)
        case ast.Await() | ast.Lambda() | ast.ListComp() | ast.GeneratorExp() | ast.BinOp(op=ast.BitOr()):
            return _is_all_it_does(file, above)
    return False
