"""What is read of the members of a list."""

from typing import TYPE_CHECKING

from jobcompat.extract.ruby.analysis.builtins import SELECTING
from jobcompat.extract.ruby.analysis.sorts import LIST
from jobcompat.extract.ruby.analysis.syntax import LOOPS, Node
from jobcompat.extract.ruby.analysis.variables import parameters_of
from jobcompat.extract.ruby.body.views import FINE_WITH_NIL, TESTING, View

if TYPE_CHECKING:
    from jobcompat.extract.ruby.body.tracer import Tracer

_PICKING = ("first", "last", "sample")
_FILTERING = ("select", "filter", "reject", "compact", "compact_blank")


def looped_over(tracer: "Tracer", call: Node, view: View) -> bool:
    """Whether the call does no more with the list than this follows."""
    name, block = call.name.removesuffix("!"), call["block"]
    names = [each.node for each in parameters_of(block)] if block else []
    if name in SELECTING:
        tracer.follow(call, view.converted()._replace(is_filtered=view.is_filtered or name in _FILTERING))
    if name in _PICKING and not call.arguments:
        tracer.follow(call, view.member()._replace(is_present=True))
    elif name == "each_slice" and block:
        tracer.block(block, view)
    elif name in LOOPS and (method := call.block_symbol):
        _called_on_each(tracer, call, method, view)
    elif name in (*LOOPS, *SELECTING) and block:
        if len(names) <= 1 or name.startswith("each_with"):
            tracer.block(block, member := view.member())
            if member.reads.works_on and LIST not in member.reads.works_on:
                view.must_be((LIST,), call)  # The members of a hash are pairs.
            return not name.startswith("each_with")
        tracer.unpack(names, view.member())
    return name in ("compact", "uniq")


def _called_on_each(tracer: "Tracer", call: Node, method: str, view: View) -> None:
    if method not in (*FINE_WITH_NIL, *TESTING):
        view.member().fails_on_nil(call)
    if call.name == "map" and (changed := view.member().changed_by(method)):
        tracer.follow(call, view._replace(inner_keys=changed.keys))
