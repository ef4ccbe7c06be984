"""Where a job and the callbacks that run with it take its `arguments`."""

from collections.abc import Iterator

from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.syntax import Node, call_named_by, text_of
from jobcompat.extract.ruby.analysis.variables import occurrences

_CALLBACKS = (
    *("before_perform", "around_perform", "after_perform"),
    *("retry_on", "discard_on", "after_discard", "rescue_from"),
)


def reads_of_arguments(cls: Namespace) -> Iterator[Node]:
    """Also in the job's methods that those name."""
    todo = [*cls.declarations(*_CALLBACKS), *(each.node for each in cls.chain("perform"))]
    for code in todo:
        symbols = (text_of(node) or "" for node in code.walk() if node.kind == "simple_symbol")
        for name in (*code.names, *symbols):
            method = cls.method(name) or cls.method(name, is_singleton=True)
            todo += [method.node] if method and method.node not in todo else []
        words = (word for word in code.names.get("arguments", ()) if not occurrences(word))
        yield from filter(None, map(call_named_by, words))
