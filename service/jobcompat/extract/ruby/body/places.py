"""Which member of a list a call picks."""

import re

from jobcompat.extract.ruby.analysis.syntax import Node, call_around, is_logged

_ORDINALS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "last": -1}


def place_picked(call: Node, count: int) -> int | None:
    """None where it is not known to be one of the first `count`."""
    if call.name in _ORDINALS and not call.arguments:
        return place_at(str(_ORDINALS[call.name]), count)
    is_by_index = call.name in ("fetch", "dig") or (call.name in ("[]", "at") and len(call.arguments) == 1)
    return place_at(call.arguments[0].text, count) if is_by_index and call.arguments else None


def name_for(member: Node) -> str:
    """That of the variable or the method that gets it. By this, one that changes its place is known."""
    if member.parent.kind == "assignment":
        member = member.parent.parts[0]
    elif (call := call_around(member)) and not is_logged(call):
        return (
            re.sub(r"\W+", "_", f"{call.receiver.text if call.receiver else ''} {call.name}").strip("_")
            or "_"
        )
    return member.text.lstrip("@") if member.kind in ("identifier", "instance_variable") else "_"


def place_at(index: str, count: int) -> int | None:
    return int(index) % count if re.fullmatch(r"-?\d{1,3}", index) and -count <= int(index) < count else None
