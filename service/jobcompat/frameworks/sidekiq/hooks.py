"""The code that gets a Sidekiq job's whole message: its class's hooks, and the handlers of dead jobs."""

from functools import cached_property

from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import Node, text_of
from jobcompat.extract.ruby.analysis.variables import change_of, parameters_of, reads_of
from jobcompat.extract.ruby.body.conditions import is_a_test

# Which parameter of each one's block is the message.
_HOOKS = {"sidekiq_retries_exhausted": 0, "sidekiq_retry_in": 2}


class Hooks:
    def __init__(self, program: Program) -> None:
        self._program = program

    def messages(self, cls: Namespace) -> list[Node]:
        """The parameters that get the message of such a job."""
        found = []
        for name, place in _HOOKS.items():
            for block in filter(None, (macro["block"] for macro in cls.declarations(name)[-1:])):
                found += [each.node for each in parameters_of(block)[place:][:1]]
        for handler in (each for each in self._death_handlers if _is_for(each, cls)):
            found += [each.node for each in parameters_of(handler)[:1]]
        return found

    @cached_property
    def _death_handlers(self) -> list[Node]:
        changes = filter(None, map(change_of, self._program.calls_of("death_handlers")))
        blocks = ((node for node in change.walk() if node["parameters"]) for change in changes)
        return [handler for each in blocks if (handler := next(each, None))]


def _is_for(handler: Node, cls: Namespace) -> bool:
    """One that tests the job's class is for those that it names."""
    if cls.short_name in handler.text:
        return True
    classes = [each for each in handler.walk() if is_its_class(each)]
    classes += [use for each in classes for use in _uses_of_its_variable(each)]
    return not any(map(_is_tested, classes))


def _uses_of_its_variable(value: Node) -> list[Node]:
    step = value.enclosing("assignment")
    return reads_of(step.parts[0]) if step and step.parts[0].kind == "identifier" else []


def _is_tested(node: Node) -> bool:
    return any(
        is_a_test(each) or (each.role == "value" and each.parent.kind.startswith("case"))
        for each in node.outwards()
    )


def is_its_class(node: Node) -> bool:
    """Whether it takes the name of the job's class out of a message."""
    return node.name in ("[]", "fetch") and any(
        text_of(each) in ("class", "wrapped") for each in node.arguments
    )
