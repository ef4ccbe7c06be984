"""The calls that may run a method of the app's, and the frames that they give it."""

from collections.abc import Iterator
from typing import NamedTuple

from jobcompat.extract.ruby.analysis.binding import bound
from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.invocation import SENDING, entered, invocations
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import Node, is_on_self
from jobcompat.extract.ruby.analysis.values import Frame, Given, Instance, Opaque, Result, SomeClass, Values
from jobcompat.extract.ruby.analysis.variables import scope_of

# Libraries have these too, so a call on an unknown object says little.
_COMMON = (
    *("call", "run", "perform", "process", "execute", "create", "update", "save", "push", "add", "start"),
    *("initialize", "build", "write", "delete", "destroy", "deliver", "send", "set", "new"),
)


class Step(NamedTuple):
    """It `is_guessed` where the receiver is not known, and other methods have this name too."""

    call: Node
    method: Method
    is_guessed: bool = False


def calls_named(program: Program, name: str) -> list[Node]:
    """With `send(:name)`, `&:name`, and the `super` of the methods that have this name."""
    found = [call for call in program.calls_of(name) if not call.is_assigned]
    for word in program.mentions(name):
        if word.kind == "simple_symbol" and word.parent.kind == "block_argument":
            found.append(word.parent.parent.parent)
        elif word.text.removeprefix(":") == name and word.kind in ("simple_symbol", "string_content"):
            near = (each for verb in SENDING for each in scope_of(word).names.get(verb, ()))
            found += (each.parent for each in near if each.role == "method" and each.parent.arguments)
    found += (call for method in program.methods.get(name, ()) for call in method.supers)
    return list(dict.fromkeys(found))


def is_distinct(program: Program, name: str) -> bool:
    """Whether the name alone tells which method a call runs."""
    return len(program.methods.get(name, ())) == 1 and name not in _COMMON


def steps_into(evaluator: Evaluator, method: Method) -> Iterator[Step]:
    program = evaluator.program
    calls = calls_named(program, method.name)
    if method.name == "initialize":
        uses = (word for cls in program.heirs(method.owner) for word in program.mentions(cls.short_name))
        calls += (call for word in uses if (call := word.enclosing("call")) and call.name == "new")
        calls += (call for call in program.calls_of("new") if call.file is method.node.file)
    for call in dict.fromkeys(calls):
        step = Step(call, method)
        invoked = list(invocations(evaluator, call, evaluator.frame_at(call), method.name))
        if any(_enters(each, method) for each in invoked):
            yield step
        elif any(_may_enter(each, method) for each in invoked):
            yield step._replace(is_guessed=not is_distinct(program, method.name))


def frames_after(evaluator: Evaluator, step: Step, frame: Frame) -> Iterator[Frame]:
    method = step.method
    for invoked in invocations(evaluator, step.call, frame, method.name):
        selves: Values
        if (target := entered(invoked)) and _enters(invoked, method):
            selves = [target[1]]
        elif _may_enter(invoked, method):
            selves = [invoked.receiver] if method.is_singleton else evaluator.frame_at(method.node).selves
        else:
            continue
        given = (bound(method, passed) for passed in evaluator.passed_to(invoked))
        yield from (Frame(selves, method, each) for each in given if each is not None)


def _enters(invoked: Result, method: Method) -> bool:
    return (target := entered(invoked)) is not None and target[0].node is method.node


def _may_enter(invoked: Result, method: Method) -> bool:
    receiver = invoked.receiver
    if invoked.name != method.name or entered(invoked):
        return False
    if is_on_self(invoked.call):
        # A library may mix a module in, as Rails does with helpers.
        return not (method.owner.is_class or method.is_singleton)
    if isinstance(receiver, SomeClass):
        return method.is_singleton or bool(method.owner.bodies and not method.owner.is_class)
    return isinstance(receiver, Result | Given | Opaque | Instance) and method.is_public
