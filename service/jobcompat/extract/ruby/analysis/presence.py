"""Whether code has made sure that a value is not nil."""

from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.variables import scope_of

_ASKING = ("nil?", "present?", "blank?", "is_a?", "persisted?")


def is_checked(node: Node) -> bool:
    """Whether the same expression is tested before it, or in a condition that it stands under."""
    text = _plain(node)
    name = node.name or text
    for word in scope_of(node).names.get(name, ()):
        other = word.parent if word.role == "method" else word
        other = other.parent if other.is_assigned else other
        if other is not node and _plain(other.parts[0] if other.kind == "assignment" else other) == text:
            test = _test_of(other)
            if test and (test.end <= node.start or test.parent.holds(node)) and not test.holds(node):
                return True
    return False


def _plain(node: Node) -> str:
    return node.text.replace("&.", ".")


def _test_of(node: Node) -> Node | None:
    above = node.parent
    if node.role == "condition" or (node.role == "left" and above.operator in ("&&", "and", "||", "or")):
        return node
    is_asked = node.role == "receiver" and (above.name in _ASKING or above.operator == "&.")
    is_within = above.kind in ("unary", "parenthesized_statements") or above.operator in (
        "&&",
        "||",
        "==",
        "!=",
    )
    return _test_of(above) if is_asked or is_within else None
