"""What the callbacks that run with a job take from its `arguments`."""

from collections.abc import Iterator

from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.syntax import Node, call_named_by, text_of

_CALLBACKS = ("before_perform", "around_perform", "after_perform")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def reads_of_argument(cls: Namespace, index: int) -> Iterator[Node]:
    for macro in cls.declarations(*_CALLBACKS):
        methods = filter(None, (cls.method(text_of(each) or "") for each in macro.arguments))
        for code in (macro, *(method.node for method in methods)):
            for call in filter(None, map(call_named_by, code.names.get("arguments", ()))):
                if call.parent.receiver is call and _place(call.parent) == str(index):
                    yield call.parent


def _place(pick: Node) -> str:
    if pick.name in _ORDINALS:
        return str(_ORDINALS.index(pick.name))
    return pick.arguments[0].text if pick.name in ("[]", "fetch") and pick.arguments else ""
