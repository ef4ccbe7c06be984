"""Where an app keeps Dramatiq's messages. In another place, every queue is another one."""

import ast

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.calls import calls_of
from jobcompat.extract.python.analysis.classes import subclasses
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import reads, references
from jobcompat.extract.python.analysis.project import Project
from jobcompat.extract.python.arguments import option
from jobcompat.extract.python.encodings import stored_in
from jobcompat.frameworks.addresses import LOCAL, UNSTATED, in_options, of_call, stand_ins_at


def store_of(project: Project) -> tuple[str, ...]:
    """The stand-ins for the kind of broker, its address, and its namespace in Redis."""
    made = {kind: _made(project, kind) for kind in ("RedisBroker", "RabbitmqBroker")}
    kinds = set(filter(made.get, made))
    namespaces = [each for call in made["RedisBroker"] for each in option(call, "namespace")]
    addresses = {each for calls in made.values() for call in calls for each in of_call(call)}
    settings = AppSettings(project).named("DRAMATIQ_BROKER")
    for stated, _ in (form for node in settings for form in entries(node)):
        kinds.update(kind for kind in made if "BROKER" in stated and kind in str(stand_in(stated["BROKER"])))
        for options in entries(stated.get("OPTIONS")):
            namespaces.append(options.nodes.get("namespace"))
            addresses |= in_options(*options)
    names = {stand_in(each) for each in namespaces if isinstance(each, ast.AST)}
    return (
        *sorted(f"namespace #{name}" for name in names if name != "dramatiq"),
        *stored_in("the kind of broker", kinds),
        *stand_ins_at("the broker", addresses - {UNSTATED, LOCAL}),
    )


def _made(project: Project, kind: str) -> list[ast.Call]:
    """With the objects of the app's own subclasses."""
    own = (use for cls in subclasses(project, kind, lambda _: True) for use in references(cls))
    return [call for node in (*reads(project, kind), *own) for call in calls_of(node)]
