"""What can fail a job before its body starts, beside the parameters of `perform`."""

from collections.abc import Iterator

from jobcompat.extract.model import EnqueueSite
from jobcompat.extract.ruby.analysis.namespaces import Method
from jobcompat.extract.ruby.analysis.syntax import text_of
from jobcompat.extract.ruby.analysis.variables import Declared
from jobcompat.extract.ruby.jobs import Job
from jobcompat.values import digest


def obstacles(job: Job, sites: list[EnqueueSite]) -> Iterator[str]:
    """As stand-ins."""
    if job.method is None:
        forms = sorted({(len(call.args), *sorted(call.kwargs)) for site in sites for call in site.calls})
        if forms:
            yield f"what is passed to a `perform` that is out of sight #{digest(forms)[:8]}"
    elif not job.method.is_public and job.framework.calls_from_outside:
        yield "a private `perform` #"
    # Workers make the object with no arguments.
    making = job.cls.method("initialize")
    if making and any(map(_is_required, making.parameters)):
        job.framework.program.note(making)
        yield "an `initialize` that needs arguments #"


def _is_required(parameter: Declared) -> bool:
    return parameter.kind == "required" or (parameter.kind == "keyword" and not parameter.default)


def sorbet_type(method: Method | None, name: str) -> str | None:
    """What the `sig` above it says of a parameter. Sorbet raises where an argument is of another type."""
    siblings = method.node.parent.parts if method else []
    if not method or method.node not in siblings[1:]:
        return None
    above = siblings[siblings.index(method.node) - 1]
    pairs = (node for node in above.walk() if node.kind == "pair") if above.name == "sig" else ()
    return next(("".join(pair.value.text.split()) for pair in pairs if text_of(pair["key"]) == name), None)
