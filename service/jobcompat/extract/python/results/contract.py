"""A result as a contract's `output`: each outcome is an argument of the one call that its readers get."""

from dataclasses import replace

from jobcompat.extract.model import Arguments, Definition, EnqueueSite, Parameter
from jobcompat.extract.python.argument_notes import in_the_light_of, without
from jobcompat.extract.python.arguments import PASSING_NOTES
from jobcompat.extract.python.tasks import Task
from jobcompat.formats.call.outline import KIND, STAND_IN
from jobcompat.formats.call.signature import Labels


def with_result(definition: Definition, task: Task) -> Definition:
    if not task.outcomes:
        return definition
    where, own = definition.location, task.outcomes
    parameters = [Parameter(name, where, "positional-only", type, uses=uses) for name, _, type, uses in own]
    site = EnqueueSite(where, [Arguments(tuple(each.given for each in own))], is_in_the_job=True)
    site = in_the_light_of(site, parameters, task.codec)
    hidden = PASSING_NOTES if task.pickles else {*PASSING_NOTES, STAND_IN, KIND}
    result = replace(
        definition,
        parameters=parameters,
        sites=[site._replace(calls=[without(call, hidden) for call in site.calls])],
        serializers=set(),
        accepts=set(),
        stand_ins=frozenset(),
        validated=(),
        labels=Labels(),
        pickled=[],
        binds_late=False,
        is_called_back=False,
    )
    return replace(definition, result=result)
