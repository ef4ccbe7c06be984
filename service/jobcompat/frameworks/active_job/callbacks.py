"""Where a job and the callbacks that run with it take its `arguments`."""

from collections.abc import Iterator

from jobcompat.extract.ruby.analysis.namespaces import Namespace
from jobcompat.extract.ruby.analysis.syntax import Node, call_named_by, text_of
from jobcompat.extract.ruby.analysis.variables import occurrences
from jobcompat.frameworks.sidekiq.macros import run_by_workers


def around_callbacks(cls: Namespace) -> Iterator[Node]:
    """Their blocks and methods."""
    for macro in cls.declarations("around_perform"):
        named = (cls.method(text_of(each) or "") for each in macro.arguments)
        yield from filter(None, (macro["block"], *(each and each.node for each in named)))


def reads_of_arguments(cls: Namespace) -> Iterator[Node]:
    """Also in the job's methods that those name."""
    start = [*(part for _, part in run_by_workers(cls)), *(each.node for each in cls.chain("perform"))]
    for code in cls.reached_from(start):
        words = (word for word in code.names.get("arguments", ()) if not occurrences(word))
        yield from filter(None, map(call_named_by, words))
