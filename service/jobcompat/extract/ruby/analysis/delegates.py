"""The methods that `delegate … allow_nil: true` makes, which give nil where their target is."""

from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.presence import is_checked
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.records import objects_like
from jobcompat.extract.ruby.analysis.syntax import Node, is_on_self, option, text_of
from jobcompat.extract.ruby.analysis.values import Instance, Result


class Delegates:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._by_name: dict[str, list[tuple[Node, str]]] = {}
        for macro in program.calls_of("delegate"):
            target, allows_nil = text_of(option(macro, "to")), option(macro, "allow_nil")
            if target and allows_nil and allows_nil.kind == "true":
                stated = option(macro, "prefix")
                prefix = target if stated and stated.kind == "true" else text_of(stated)
                for name in filter(None, map(text_of, macro.arguments)):
                    self._by_name.setdefault(f"{prefix}_{name}" if prefix else name, []).append(
                        (macro, target)
                    )

    def may_give_nil(self, invoked: Result) -> bool:
        """A test of the target keeps nil away too."""
        call = invoked.call
        holder = f"{call.receiver.text}." if call.receiver and not is_on_self(call) else ""
        for macro, target in self._by_name.get(invoked.name, ()):
            if any(macro in each.macros for each in self._ancestors_of(invoked)):
                return not is_checked(call, instead=holder + target)
        return False

    def _ancestors_of(self, invoked: Result) -> list[Namespace]:
        objects = objects_like(invoked.receiver, self._program) or [invoked.receiver]
        return [cls for each in objects if isinstance(each, Instance) for cls in each.namespace.ancestors]
