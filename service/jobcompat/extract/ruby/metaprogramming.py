"""Methods whose names are computed, and code that is made of a text."""

import re
from collections.abc import Iterator

from jobcompat.extract.model import Remark
from jobcompat.extract.ruby.analysis.binding import bound
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.members import DEFINING, body_given
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import Node, is_on_self, text_of
from jobcompat.extract.ruby.analysis.values import Class, Frame, texts
from jobcompat.values import digest

_EVALUATING = ("eval", "class_eval", "module_eval", "instance_eval")
_ABOUT_JOBS = re.compile(r"perform|deliver_later|\.delay|Sidekiq|(?:Job|Worker|Mailer)\b")
_HEADER = re.compile(r"\bdef +(?:perform|#\{[^}]*\})[^\n;)]*")
_KEY_READ = re.compile(
    r'(?<=[\w)\]])\[ *[:"][^\]\n]*\]|\.(?:fetch|dig|delete|slice|values_at|fetch_values)\b[^)\n;]*'
    r"|\.\w+_keys\b|\.with_indifferent_access|\*\*\w+"
)


def define_computed_methods(evaluator: Evaluator) -> None:
    """As `KINDS.each { |kind| define_method(kind) { … } }` does, or a macro of the app's own."""
    program = evaluator.program
    for call in [call for verb in DEFINING for call in program.calls_of(verb)]:
        body, named = body_given(call), next(iter(call.arguments), None)
        if body and named and is_on_self(call) and text_of(named) is None:
            for owner, frame in _runs_of(evaluator, call):
                for name in texts(evaluator.values(named, frame)) or ():
                    program.define(body, owner, name, is_singleton=call.name != DEFINING[0])


def _runs_of(evaluator: Evaluator, call: Node) -> Iterator[tuple[Namespace, Frame]]:
    program = evaluator.program
    if (method := program.method_around(call)) is None:
        owner = program.owner_around(call)[0]
        yield owner, Frame([Class(owner)])
        return
    for cls in (each for each in program.classes if each.method(method.name, is_singleton=True)):
        for macro in (each for each in cls.macros if each.name == method.name):
            for passed in evaluator.arguments(macro.arguments, Frame([Class(cls)])):
                yield cls, Frame([Class(cls)], method, bound(method, passed))


def unread_code(program: Program, job_classes: set[Namespace]) -> Iterator[Remark]:
    """Where it may make a job or send one."""
    related = {each for cls in job_classes for each in cls.ancestors if each.bodies}
    for call in _unread_calls(program):
        if _ABOUT_JOBS.search(_code_in(call)) or program.owner_around(call)[0] in related:
            message = f"what `{call.name}` makes here is not read, so a task or a call may be missed"
            yield Remark(program.location(call), message, hides_tasks=True)


def evaluated_signatures(program: Program, cls: Namespace) -> Iterator[str]:
    """Stand-ins for the lines of such code that may define its `perform`."""
    for call in _evals(program):
        is_on_it = call.receiver and program.constants.namespace_of(call.receiver) is cls
        if is_on_it or program.owner_around(call)[0] in cls.ancestors:
            for header in _HEADER.findall(_code_in(call)):
                if "perform" in header or not cls.method("perform"):
                    yield f"a `perform` made by `eval` #{digest(_outline([header], _code_in(call)))[:8]}"


def makers_of(program: Program, cls: Namespace, method: str) -> list[str]:
    """An outline of each piece of such code that may make this class, or this method of it."""
    found = []
    for call in _unread_calls(program):
        code = _code_in(call)
        makes_a_job = not cls.bodies and re.search(r"\bclass |Class\.new", code) and _ABOUT_JOBS.search(code)
        if program.owner_around(call)[0] in cls.ancestors if method and cls.bodies else makes_a_job:
            name = re.escape(method.removeprefix(".") or "perform")
            headers = re.findall(rf"\bdef +(?:self\.)?(?:{name}\b|\w*#\{{)[^\n;)]*", code)
            found.append(_outline(headers, code))
    return found


def _outline(headers: list[str], code: str) -> str:
    """Those `def` lines, and how the code reads keys."""
    reads = sorted(set(_KEY_READ.findall(code.replace("\\", "").replace("'", '"')))) if headers else []
    return "".join("".join([*headers, *reads]).split())


def _unread_calls(program: Program) -> Iterator[Node]:
    yield from _evals(program)
    yield from (call for call in program.calls_of("const_set") if "Class.new" in call.text)


def _evals(program: Program) -> Iterator[Node]:
    return (call for verb in _EVALUATING for call in program.calls_of(verb) if call.arguments)


def _code_in(call: Node) -> str:
    """With the heredoc that follows its line."""
    if not any(each.kind == "heredoc_beginning" for each in call.walk()):
        return call.text
    bodies = (
        each for each in call.file.root.walk() if each.kind == "heredoc_body" and each.start > call.start
    )
    return call.text + next((each.text for each in bodies), "")
