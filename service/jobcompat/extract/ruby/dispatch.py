"""The methods to which a job sends its `*args`, by a name that is among its arguments."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from jobcompat.extract.ruby.analysis.binding import bound
from jobcompat.extract.ruby.analysis.invocation import SENDING, invocations
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.records import objects_like
from jobcompat.extract.ruby.analysis.syntax import Node
from jobcompat.extract.ruby.analysis.values import Class, Frame, Instance
from jobcompat.extract.ruby.jobs import Job
from jobcompat.extract.ruby.signatures import spreads
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.values import digest


def dispatched_signatures(job: Job) -> Iterator[str]:
    """As hooks, so that only the methods count that some call may name."""
    nodes = job.method.node.walk() if job.method else ()
    for call in (each for each in nodes if each.name in SENDING and spreads(each)):
        named = _names_sent(job, call)
        for name, method in _candidates(job, call):
            job.framework.program.note(method)
            is_possible = any(fnmatchcase(name, each) for each in named)
            carried: Carried = "sent" if name in named else "perhaps sent" if is_possible else "never sent"
            outline = [
                [each.kind, each.name, each.default and each.default.text] for each in method.parameters
            ]
            yield str(TypeHook(f"the signature of {name}", digest(outline)[:8], carried))


def _candidates(job: Job, call: Node) -> Iterator[tuple[str, Method]]:
    evaluator = job.framework.evaluator
    for invoked in invocations(evaluator, call, Frame([job.receiver], job.method)):
        for receiver in objects_like(invoked.receiver, evaluator.program) or [invoked.receiver]:
            if "*" in invoked.name and isinstance(receiver, Class | Instance):
                methods = receiver.namespace.methods(isinstance(receiver, Class))
                yield from (
                    each
                    for each in methods
                    if fnmatchcase(each[0], invoked.name) and each[1] is not job.method
                )


def _names_sent(job: Job, call: Node) -> set[str]:
    """As patterns."""
    given = [bound(job.method, site.sending.passed) for site in job.sites if job.method]
    given += [None] if job.has_other_callers or not given else []
    frames = (Frame([job.receiver], job.method, each) for each in given)
    return {each.name for frame in frames for each in invocations(job.framework.evaluator, call, frame)}
