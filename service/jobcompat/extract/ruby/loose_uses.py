"""Where a job's class, or its name, is taken for a value, and so may reach a sender that is out of sight."""

from collections.abc import Iterator

from jobcompat.extract.ruby.analysis.constants import class_made_by
from jobcompat.extract.ruby.analysis.invocation import SENDING
from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.program import Program
from jobcompat.extract.ruby.analysis.syntax import CONSTANTS, Node, call_around, is_logged, text_of

_KEEPING_IT = ("is_a?", "kind_of?", "instance_of?", "include", "extend", "prepend", "private_constant")
_COMPARING = ("==", "!=", "<", "<=")


def loose_uses(program: Program, cls: Namespace, accounted: set[Node]) -> Iterator[Node]:
    """`accounted` is the code that leads to the lines which are known to send it."""
    for word in program.mentions(cls.short_name):
        use = word.parent if word.parent.kind == "scope_resolution" and word.role == "name" else word
        if word.kind == "string_content":
            is_loose = word.text.removeprefix("::") == cls.name
        else:
            is_loose = (
                word.kind == "constant" and _is_a_value(use) and program.constants.namespace_of(use) is cls
            )
        if is_loose and accounted.isdisjoint(use.outwards()):
            yield use


def is_indirect(use: Node) -> bool:
    """A name, or an object that was made of it, which only a sender that is not resolved can send."""
    is_made_of_it = use.role == "receiver" and use.parent.name in ("name", "to_s", "new", "set")
    return is_made_of_it or use.kind == "string_content"


def _is_a_value(use: Node) -> bool:
    above = use.parent
    if use.role in ("name", "scope") or use.is_assigned or is_logged(use):
        return False
    if use.role == "receiver":
        is_called_anyhow = above.name in SENDING and not any(map(text_of, above.arguments[:1]))
        return is_indirect(use) or is_called_anyhow or above.name == "method"
    if call := call_around(use):
        return call.name not in _KEEPING_IT and not class_made_by(call)
    if above.kind == "assignment":
        return above.parts[0].kind not in CONSTANTS
    is_only_named = above.kind in ("superclass", "pattern", "interpolation", "program")
    return not is_only_named and above.operator not in _COMPARING
