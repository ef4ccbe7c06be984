"""From a task whose callers have been found to its definition, which holds no syntax tree."""

import ast
from dataclasses import replace
from itertools import takewhile

from jobcompat.extract.model import Arguments, Definition, Parameter
from jobcompat.extract.python.analysis.calls import positional
from jobcompat.extract.python.analysis.project import code_of, location
from jobcompat.extract.python.argument_notes import in_the_light_of, without
from jobcompat.extract.python.arguments import PASSED, PASSING_NOTES
from jobcompat.extract.python.body.parsers import keys_of
from jobcompat.extract.python.body.tracer import uses_at, uses_of
from jobcompat.extract.python.forwarding import of_handlers, outlines
from jobcompat.extract.python.guard import binds_late, validated
from jobcompat.extract.python.pickles.schemas import of_contents
from jobcompat.extract.python.rewrites import stand_ins_of
from jobcompat.extract.python.tasks import Task
from jobcompat.extract.shapes import keys_in
from jobcompat.formats.call.outline import HANDED_ON, KIND, SORT, STAND_IN
from jobcompat.values import Json


def definition_of(tasks: list[Task]) -> Definition:
    """Several tasks have one id while an app moves to another framework."""
    task = tasks[0]
    senders = [each for each in tasks if each.sites] or tasks
    pickled = [
        "pickle" in name.lower() and not each.dumps_objects for each in senders for name in each.serializers
    ]
    pickles = any(pickled)
    # Where only some jobs are pickled, the objects of the others are built from data.
    codec = task.codec._replace(
        pickles=pickles, validates=task.codec.validates or (pickles and not all(pickled))
    )
    calls = [call for each in tasks for site in each.sites for call in site.calls]
    parameters = task.parameters_under(codec)
    parameters = [_traced(parameter, index, task, calls) for index, parameter in enumerate(parameters)]
    sites = [in_the_light_of(site, parameters, codec) for each in tasks for site in each.sites]
    hidden = PASSING_NOTES if pickles else {*PASSING_NOTES, STAND_IN, KIND}
    hidden = hidden if all(map(_gets_what_is_sent, tasks)) else {*hidden, SORT}
    return Definition(
        name=task.id if task.worker == "none" or task.is_alias else task.definition.name,
        path=task.path,
        location=sites[0].location if task.worker == "none" else location(task.definition),
        header=sites[0].code if task.worker == "none" else code_of(task.definition),
        opening=_opening(task),
        id=task.id,
        is_named=task.is_named,
        queue=task.queue,
        parameters=parameters,
        sites=[site._replace(calls=[without(call, hidden) for call in site.calls]) for site in sites],
        schedules=[schedule for each in tasks for schedule in each.schedules],
        runs_inline=any(each.runs_inline for each in tasks),
        has_stored_schedule=any(each.has_stored_schedule for each in tasks),
        only_named_queues=all(each.only_named_queues for each in tasks),
        schedule_store=task.schedule_store,
        other_queues=frozenset(queue for each in tasks for queue in each.other_queues) - {task.queue},
        stand_ins=frozenset(text for each in tasks for text in _stand_ins(each)),
        is_queue_declared=task.is_queue_declared,
        worker=task.worker if all(each.worker == task.worker for each in tasks) else None,
        worker_queues=frozenset(queue for each in tasks for queue in each.worker_queues),
        served_in=frozenset(queue for each in tasks for queue in each.served_in if len(tasks) == 1),
        namings=tuple(naming for each in tasks for naming in each.namings),
        has_other_calls=any(each.has_other_calls for each in tasks),
        has_other_callers=any(each.has_other_callers for each in tasks),
        validated=() if task.falls_back else tuple(validated(task)),
        bound=next((each.arg for each in positional(task.function) if task.is_bound), None),
        labels=task.labels,
        pickled=of_contents({held for each in tasks for held in each.pickled if pickles}),
        converted=task.converted,
        is_alias=all(each.is_alias for each in tasks),
        waits_for_workers=all(each.waits_for_workers for each in tasks),
        binds_late=any(map(binds_late, tasks)),
        is_called_back=any(each.is_called_back for each in tasks),
        is_guarded=all(each.is_guarded for each in tasks),
        can_be_guarded=all(each.can_be_guarded for each in tasks),
        serializers={
            f"{each.framework}:{name}" for each in senders if _is_ours(each) for name in each.serializers
        },
        accepts={f"{each.framework}:{name}" for each in tasks if _is_ours(each) for name in each.accepts},
    )


def _opening(task: Task) -> str:
    filled = takewhile(lambda each: each not in task.declared, positional(task.function))
    keyword = "async def" if isinstance(task.function, ast.AsyncFunctionDef) else "def"
    names = (each.arg for each in filled if task.is_bound or each.arg in task.injected)
    return f"{keyword} {task.function.name}({''.join(f'{name}, ' for name in names)}"


def _stand_ins(task: Task) -> list[str]:
    whole = outlines(task.function, task.cls) if task.function.args.vararg in task.declared else []
    return [*task.stand_ins, *whole, *of_handlers(task.function, task.declared), *stand_ins_of(task.rewrites)]


def _is_ours(task: Task) -> bool:
    """Nothing is known of how the jobs of a task that is elsewhere are encoded."""
    return bool(task.framework) and task.worker != "none"


def _traced(parameter: Parameter, index: int, task: Task, calls: list[Arguments]) -> Parameter:
    given = [call.kwargs[parameter.name] for call in calls if parameter.name in call.kwargs]
    if parameter.kind in ("", "positional-only"):
        given += (call.args[index] for call in calls if index < len(call.args))
    ways = {way for each in given if PASSED in each for way in each[PASSED].split(" or ")}
    parameter = replace(parameter, passed=tuple(sorted(ways)))
    declared = filter(None, [*task.declared, task.function.args.kwarg])
    node = next((node for node in declared if node.arg == parameter.name), None)
    if not node or parameter.kind == "var-positional":
        return parameter
    model = parameter.type if task.codec.validates or task.codec.pickles else None
    parsed_as = keys_of(parameter.type) if task.codec.validates else None
    has_keys = parameter.kind == "var-keyword" or any(map(keys_in, [parameter.type or {}, *given]))
    uses = uses_of(
        node,
        parsed_as,
        twins=task.twins_of(node),
        model=model,
        is_plain=_gets_plain_data(task),
        is_as_sent=_gets_what_is_sent(task, node),
        has_keys=has_keys,
    )
    elsewhere = uses_at(use for at, use in task.seen_as if at in (index, parameter.name))
    return replace(parameter, uses=_with_keys_of(elsewhere, {} if index in task.replaced else uses))


def _with_keys_of(other: Json, uses: Json) -> Json:
    """With the keys that other code reads of the same value."""
    if "properties" not in other:
        return uses
    keys = uses.get("properties", {})
    more = {key: _with_keys_of(each, keys.get(key, each)) for key, each in other["properties"].items()}
    required = sorted({*uses.get("required", ()), *other.get("required", ())})
    # Where the function reads no key, it may do anything with the whole.
    found = (uses if keys else uses | {HANDED_ON: True}) | {"properties": dict(sorted((keys | more).items()))}
    return {"type": "object"} | found | {"required": required} if required else found


def _gets_plain_data(task: Task) -> bool:
    """A decorator or a base class may make objects of the arguments, and an errback is given some."""
    is_bare = len(task.function.decorator_list) <= 1 and not (task.wrapper or task.entries or task.cls)
    is_json = task.is_decoded_plainly and task.serializers == {"json"} and not task.codec.validates
    return is_bare and is_json and not task.is_called_back and not binds_late(task)


def _gets_what_is_sent(task: Task, parameter: ast.arg | None = None) -> bool:
    """Whether a text arrives as a text, a list as a list, and so on. Parsing goes by annotations."""
    if task.rewrites or task.replaced or task.is_called_back:
        return False
    if task.codec.validates:
        return task.serializers <= {"json"} and not (parameter and parameter.annotation)
    return task.serializers == {"pickle"} or (task.is_decoded_plainly and task.serializers == {"json"})
