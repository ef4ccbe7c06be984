"""Which member of a list a call picks."""

import re

from jobcompat.extract.ruby.analysis.syntax import Node, call_around, is_logged
from jobcompat.extract.ruby.body.conditions import Certainty, certainty_of

_ORDINALS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "last": -1, "shift": 0, "pop": -1}


def index_picked(call: Node) -> int | None:
    if call.name in _ORDINALS and not call.arguments:
        return _ORDINALS[call.name]
    is_by_index = call.name in ("fetch", "dig") or (call.name in ("[]", "at") and len(call.arguments) == 1)
    return index_in(call.arguments[0]) if is_by_index and call.arguments else None


def count_dropped(call: Node) -> int | None:
    """By `drop(2)` or `[2..]`."""
    given = call.arguments[0] if len(call.arguments) == 1 else None
    if given and call.name == "[]" and (found := re.fullmatch(r"(\d{1,3})\.\.(?:-1)?", given.text)):
        return int(found[1])
    return index_in(given) if given and call.name in ("drop", "from") else None


def name_for(member: Node) -> str:
    """That of the variable or the method that gets it. By this, one that changes its place is known."""
    if member.parent.kind == "conditional" and member.role != "condition":
        member = member.parent
    if member.parent.kind == "assignment":
        member = member.parent.parts[0]
    elif (call := call_around(member)) and not is_logged(call):
        return (
            re.sub(r"\W+", "_", f"{call.receiver.text if call.receiver else ''} {call.name}").strip("_")
            or "_"
        )
    return member.text.lstrip("@") if member.kind in ("identifier", "instance_variable") else "_"


def index_in(node: Node) -> int | None:
    return int(node.text) if re.fullmatch(r"-?\d{1,3}", node.text) else None


def takes_off(call: Node) -> bool:
    """Whether it takes one member off an end of a list, so that it is clear where the others are."""
    if call.name == "shift":
        return not call.arguments and certainty_of(call) >= Certainty.PAST_A_RETURN
    return call.name in ("pop", "extract_options!") and not call.arguments
