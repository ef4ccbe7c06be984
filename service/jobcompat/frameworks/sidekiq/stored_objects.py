"""An object that is no record goes into its job whole, and a worker gets it back without `initialize`."""

from collections.abc import Iterator

from jobcompat.extract.ruby.analysis.variables import is_binding
from jobcompat.extract.ruby.jobs import Job
from jobcompat.formats.call.type_hooks import TypeHook


def attribute_hooks(job: Job) -> Iterator[str]:
    """A stand-in for each. It counts if the method reads it, and leaves it to other code to set."""
    cls, sides = job.cls, job.cls.sides()
    run = cls.reached_from([job.method.node]) if job.method and job.sites else []
    given = {*(name for side in sides for name in side.writers), *(cls.fields.nodes if cls.fields else ())}
    found = dict.fromkeys(given, True)
    for code in (method.node for side in sides for method in side.methods.values()):
        for name, places in code.names.items():
            if name.startswith("@") and any(map(is_binding, places)):
                found[name[1:]] = found.get(name[1:]) or code not in run
    for name, is_stored in found.items():
        is_read = any(name in code.names or f"@{name}" in code.names for code in run)
        yield str(
            TypeHook(f"the attribute @{name}", "set", "sent" if is_stored and is_read else "never sent")
        )
