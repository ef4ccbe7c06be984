"""A task that also has a contract file. The file may add to what the source shows, and never hide it."""

from collections.abc import Iterable

from msgspec import UNSET
from msgspec.structs import replace

from jobcompat.checks.can_read import contains
from jobcompat.checks.validation import validate
from jobcompat.contracts.model import Contract, Shape
from jobcompat.errors import InvalidInput
from jobcompat.formats.call.annotations import schema_of
from jobcompat.formats.call.signature import SeenCall, Signature, parse
from jobcompat.values import Json

# All else in a schema of the `call` format is a fact that only the source knows.
_STATED = ("parameters", "calls", "otherCalls")
_OF_THE_TASK = (
    "queue",
    "other_queues",
    "output",
    "schedule_ids",
    "schedule_store",
    "workers_enqueue",
    "guarded",
)
_OF_ITS_WORKERS = ("worker", "queue_declared", "worker_queues", "only_named_queues", "served_in")


def merged(written: Contract, task: Contract) -> Contract:
    """`written`, with the signature and the seen calls of `task`. Shapes of other formats stay."""
    written, task = _completed(written, task), _with_what_is_overruled(task, written)
    shapes = [shape for shape in (written.input, *written.reads) if shape]
    if not shapes and not written.input_schema_hash:
        reads = task.reads if task.states_reads and not written.worker_app else ()
        return replace(written, input=task.input, reads=reads, callers=written.callers or task.callers)
    if not any(shape.format == "call" for shape in shapes):
        return written
    try:
        validate(written, is_new=False)
    except InvalidInput:
        return written  # The check says what is wrong, at its line in the file.
    source = (task.input or task.reads[0]).schema
    sent = written.input
    if sent and sent.format == "call":
        sent = replace(sent, schema=_sending(sent.schema, source))
    elif not written.enqueues and source.get("calls"):
        sent = task.input
    reads = tuple(_reading(shape, source) if shape.format == "call" else shape for shape in written.reads)
    if sent and reads and not written.states_reads:
        is_alike = reads[0].schema["parameters"] == sent.schema["parameters"]
        reads = () if is_alike else (reads[0].for_workers(),)
    return replace(written, input=sent, reads=reads)


def differs(written: Contract, whole: Contract) -> bool:
    """Whether `merged` had to correct the file's parameters or calls, and did not only add to them."""

    def outline(shape: Shape | None, calls: bool) -> object:
        if not shape or shape.format != "call":
            return None
        signature = parse(shape.schema)
        count = len(signature.calls) if calls and signature.calls and not signature.other_calls else 0
        return [(each.name, each.kind) for each in signature.parameters], count

    def outlines(contract: Contract) -> list[object]:
        return [outline(contract.input, calls=True), *(outline(s, calls=False) for s in contract.reads)]

    return whole != written and bool(written.input or written.reads) and outlines(written) != outlines(whole)


def _completed(written: Contract, task: Contract) -> Contract:
    """What the file leaves unsaid is as the source has it. Its workers may be others than the source's."""
    are_elsewhere = written.worker_app or task.worker == "none" or written.queue not in (None, task.queue)
    keys = _OF_THE_TASK if are_elsewhere else (*_OF_THE_TASK, *_OF_ITS_WORKERS)
    return replace(written, **{key: getattr(written, key) or getattr(task, key) for key in keys})


def _with_what_is_overruled(task: Contract, written: Contract) -> Contract:
    """The file may know better, and a change in the source is still a change."""
    sides = {"queue": (written.queue, task.queue), "worker": (written.worker, task.worker)}
    overruled = [
        f"the {key} in the source #{shown}"
        for key, (stated, shown) in sides.items()
        if stated and shown not in (None, "none", stated)
    ]

    def noted(shape: Shape) -> Shape:
        return replace(
            shape, schema=shape.schema | {"standIns": [*shape.schema.get("standIns", ()), *overruled]}
        )

    if not overruled or written.worker_app:
        return task
    return replace(task, input=task.input and noted(task.input), reads=tuple(map(noted, task.reads)))


def _reading(shape: Shape, source: Json) -> Shape:
    """Workers run the function. Only where it takes `*args` or `**kwargs` can a file know more names."""
    base = shape.schema if _spells_out(parse(shape.schema), parse(source)) else source
    parameters = _parameters(base, shape.schema, source)
    return replace(shape, schema=shape.schema | _facts(source) | {"parameters": parameters})


def _sending(stated: Json, source: Json) -> Json:
    """Producers may keep to an earlier signature, as in a plan, as long as their calls mean the same."""
    written, real = parse(stated), parse(source)
    arguments = [each for call in real.calls for each in (*range(len(call.positional)), *call.named)]
    base = stated if _land_alike(arguments, written, real) else source
    parameters = [_widened(each, real) for each in _parameters(base, stated, source)]
    schema = stated | _facts(source) | {"parameters": parameters}
    seen = zip(source.get("calls", ()), real.calls, strict=True)
    if more := [raw for raw, call in seen if not any(_covers(each, call) for each in written.calls)]:
        schema["calls"] = [*stated.get("calls", ()), *more]
        if not written.calls:
            schema["otherCalls"] = True
    return schema


def _widened(parameter: Json, real: Signature) -> Json:
    """The file's finer type does not hold where a caller is seen to pass something else."""
    actual = next((each for each in real.parameters if each.name == parameter["name"]), None)
    if not actual or parameter.get("type", UNSET) in (UNSET, actual.type):
        return parameter
    stated = parameter["type"]
    passed: list[tuple[int | str, Json]] = []
    for call in real.calls:
        passed += call.arguments.items()
    values = [value for argument, value in passed if real.taking(argument) == actual]
    constants = (value for value in values if isinstance(value, dict) and "const" in value)
    others = [value for value in constants if not _is_within(value, stated)]
    return parameter | {"type": {"anyOf": [stated, *others]}} if others else parameter


def _is_within(inner: Json, outer: Json) -> bool:
    return bool(inner == outer) or contains(schema_of(inner), schema_of(outer)).verdict == "yes"


def _facts(source: Json) -> dict[str, Json]:
    return {key: value for key, value in source.items() if key not in _STATED}


def _land_alike(arguments: Iterable[int | str], written: Signature, real: Signature) -> bool:
    for argument in arguments:
        stated, actual = written.taking(argument), real.taking(argument)
        if not stated or not actual or not (actual.is_variadic or actual.name == stated.name):
            return False
    return True


def _spells_out(written: Signature, real: Signature) -> bool:
    """Whether the file names all the function's parameters, and the function takes all that it allows."""
    optional = {each.name for each in written.parameters if each.default is not UNSET}
    return (
        real.names <= written.names
        and _land_alike([*range(len(written.positional)), *written.by_keyword], written, real)
        and all(name in real.by_keyword for name in written.by_keyword if name in real.names)
        and all(real.variadic(each.kind) for each in written.parameters if each.is_variadic)
        and not any(each.name in optional for each in real.parameters if each.default is UNSET)
    )


def _parameters(base: Json, stated: Json, source: Json) -> list[Json]:
    """Those of `base`, each with what the source says of it, and the file's type where that is finer."""
    written, real = ({each["name"]: each for each in side["parameters"]} for side in (stated, source))
    parameters = []
    for each in base["parameters"]:
        own, actual = written.get(each["name"], {}), real.get(each["name"], {})
        # Its kind, and whether it may be left out, are part of the signature that `base` has.
        parameter = each | {
            key: value for key, value in actual.items() if key in each or key not in ("kind", "default")
        }
        if "kind" in each:
            parameter["kind"] = each["kind"]
        if "type" in own:
            parameter["type"] = _finer(own["type"], actual.get("type", True))
        parameters.append(parameter)
    return parameters


def _finer(stated: Json, actual: Json) -> Json:
    if actual is True or stated == actual:
        return stated
    if not _is_within(stated, actual):
        return actual
    return _with_notes(stated, actual)


def _with_notes(stated: Json, actual: Json) -> Json:
    """A note in a type stands for code that the file cannot show, so it comes along at any depth."""
    if not isinstance(stated, dict) or not isinstance(actual, dict):
        return stated
    notes = {key: value for key, value in actual.items() if key.startswith("x-")}
    return {key: _with_notes(value, actual.get(key)) for key, value in stated.items()} | notes


def _covers(stated: SeenCall, seen: SeenCall) -> bool:
    """Where the source does not show a value, the file's word is taken."""
    if len(stated.positional) != len(seen.positional) or stated.named.keys() != seen.named.keys():
        return False
    pairs = [*zip(stated.positional, seen.positional, strict=True)]
    pairs += [(stated.named[name], value) for name, value in seen.named.items()]
    return all({} in (own, actual) or _is_within(actual, own) for own, actual in pairs)
