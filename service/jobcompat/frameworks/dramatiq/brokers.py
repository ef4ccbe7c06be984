"""Where an app keeps Dramatiq's messages. In another place, every queue is another one."""

import ast

from jobcompat.extract.python.analysis.calls import argument, calls_of
from jobcompat.extract.python.analysis.classes import subclasses
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.names import reads, references
from jobcompat.extract.python.analysis.project import Project
from jobcompat.extract.python.encodings import stored_in
from jobcompat.frameworks.addresses import LOCAL, UNSTATED, of_call, stand_ins_at


def store_of(project: Project) -> tuple[str, ...]:
    """The stand-ins for the kind of broker, its address, and its namespace in Redis."""
    made = {kind: _made(project, kind) for kind in ("RedisBroker", "RabbitmqBroker")}
    names = {stand_in(given) for call in made["RedisBroker"] if (given := argument(call, "namespace"))}
    addresses = {each for calls in made.values() for call in calls for each in of_call(call)}
    return (
        *sorted(f"namespace #{name}" for name in names if name != "dramatiq"),
        *stored_in("the kind of broker", filter(made.get, made)),
        *stand_ins_at("the broker", addresses - {UNSTATED, LOCAL}),
    )


def _made(project: Project, kind: str) -> list[ast.Call]:
    """With the objects of the app's own subclasses."""
    own = (use for cls in subclasses(project, kind, lambda _: True) for use in references(cls))
    return [call for node in (*reads(project, kind), *own) for call in calls_of(node)]
