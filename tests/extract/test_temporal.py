"""Temporal's jobs, their calls and workers, and edits to them as teams make them."""

import textwrap

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto

HEAD = """\
import dataclasses, enum, functools, os
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import *
from uuid import UUID
from pydantic import BaseModel, Field
from temporalio import activity, workflow
from temporalio.client import Client, ScheduleActionStartWorkflow, WithStartWorkflowOperation
from temporalio.common import RawValue, RetryPolicy
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.converter import DataConverter, PayloadCodec, default
from temporalio.worker import Worker
"""
DEPOT = """
@dataclass
class Shipment:
    parcel_id: int
    speed: str = "slow"

@dataclass
class Van:
    plate: str

@activity.defn
async def reserve(parcel_id: int) -> Van: ...

class Mail:
    @activity.defn
    async def notify(self, to: str) -> None: ...

@workflow.defn
class Deliver:
    @workflow.run
    async def run(self, shipment: Shipment) -> int:
        van = await workflow.execute_activity(reserve, shipment.parcel_id, start_to_close_timeout=MINUTE)
        await workflow.execute_activity_method(Mail.notify, "a", start_to_close_timeout=MINUTE)

    @workflow.signal
    def cancel(self, reason: str): ...

    @workflow.update
    def redirect(self, street: str): ...

MINUTE = timedelta(minutes=1)

async def connect():
    return await Client.connect("temporal:7233")

async def work():
    Worker(await connect(), task_queue="depot", workflows=[Deliver], activities=[reserve, Mail().notify])

async def on_packed(client, parcel):
    handle = await client.start_workflow(Deliver.run, Shipment(parcel.id), id="p", task_queue="depot")
    await handle.signal(Deliver.cancel, parcel.reason)
    await handle.execute_update("redirect", parcel.street)
"""
IDS = {"Deliver", "Deliver.cancel", "Deliver.redirect", "reserve", "notify"}


def edited(text, *edits):
    """Each is `old => new`, or else text to add at the end."""
    for edit in edits:
        old, is_replaced, new = edit.partition(" => ")
        assert not is_replaced or old in text, old
        text = text.replace(old, new) if is_replaced else f"{text}\n{textwrap.dedent(edit)}"
    return text


@pytest.fixture
def depot(app):
    return lambda *edits, **more: app(**{"depot/flows.py": HEAD + edited(DEPOT, *edits)}, **more)


def test_workflows_activities_signals_and_updates_are_jobs(depot):
    found = depot()
    assert (set(found.jobs), found.remarks) == (IDS, [])
    assert all(found.calls(job.name) == {"1"} and job.queue == "depot" for job in found.contracts)


RUN = "\n    @workflow.run\n    async def run(self): ..."


@pytest.mark.parametrize(
    ("more", "ids"),
    [
        ("@workflow.defn(name='sort')\nclass Sort:" + RUN, {"sort"}),
        ("class Sort:" + RUN + "\nworkflow.defn(name='late')(Sort)", {"late"}),
        ("class Abstract:" + RUN, set()),
        ("def flow(name): return workflow.defn(name=name)\n@flow('own')\nclass Sort:" + RUN, {"own"}),
        ("def flow(cls): return workflow.defn(cls)\n@flow\nclass Sort:" + RUN, {"Sort"}),
        ("@workflow.defn\nclass Rush(Deliver):" + RUN, {"Rush", "Rush.cancel", "Rush.redirect"}),
        ("@workflow.defn(dynamic=True)\nclass Any:" + RUN, {"dynamic workflow"}),
        ("@workflow.defn(name='notify')\nclass Sort:" + RUN, {"notify:workflow"}),
        ("@activity.defn(name='Deliver')\ndef deliver(): ...", {"Deliver:activity"}),
        ("@activity.defn\nclass Weigh:\n    def __call__(self, a): ...", {"Weigh"}),
        (
            "def step(f): return activity.defn(name=f'd.{f.__name__}')(f)\n@step\ndef weigh(): ...",
            {"d.weigh"},
        ),
        ("class N(enum.StrEnum):\n    A = 'a'\n@activity.defn(name=N.A)\ndef weigh(): ...", {"a"}),
        ("import temporalio.activity\n@temporalio.activity.defn()\ndef weigh(): ...", {"weigh"}),
        ("@workflow.update\n => @workflow.update(name='cancel')\n", {"Deliver.cancel:update"}),
        (
            "        van = await =>         workflow.set_signal_handler('stop', self.cancel); await",
            {"Deliver.stop"},
        ),
    ],
)
def test_ids(depot, more, ids):
    assert set(depot(more).jobs) - IDS == ids


OPTIONS = "id='p', task_queue='depot'"
PAIR = "@activity.defn\nasync def pair(a: int = 0, b: int = 0): ..."
FLOW = """
@workflow.defn
class Pair:
    @workflow.run
    async def run(self, a: int = 0, b: int = 0): ...
    @workflow.signal
    def poke(self, a: int = 0, b: int = 0): ...
    @workflow.update
    def ask(self, a: int = 0, b: int = 0): ...
"""
STEPS = """
class Steps:
    async def step(self, what, *args): await workflow.execute_activity(what, args=args)
    async def go(self): await self.step(pair, 1, 2); await self.step(reserve, 1)
"""


@pytest.mark.parametrize(
    ("name", "code", "calls"),
    [
        ("pair", "workflow.start_activity(pair)", {"0"}),
        ("pair", "workflow.execute_local_activity('pair', arg=1)", {"1"}),
        ("pair", "workflow.execute_activity(activity=pair, args=(1, 2))", {"2"}),
        ("pair", "workflow.execute_activity(pair.__name__, **{'args': [1, 2]})", {"2"}),
        ("pair", "workflow.execute_activity(pair, 1, **options)", {"1"}),
        ("pair", "workflow.execute_activity(pair, args=given)", {"0", "?"}),
        ("pair", "workflow.execute_activity(pair, 1); workflow.execute_activity(given, 1)", {"1", "?"}),
        ("pair", "workflow.execute_activity(pair, 1); agents.as_tool(pair)", {"1", "?"}),
        ("pair", "workflow.execute_activity({'a': pair, 'b': 'reserve'}[kind], 1)", {"1"}),
        ("pair", "for each in (pair, reserve): workflow.execute_activity(each, 1)", {"1"}),
        ("pair", "go = functools.partial(workflow.execute_activity, summary='s')\ngo(pair, 1)", {"1"}),
        ("pair", "go = workflow.start_activity if a else workflow.start_local_activity\ngo(pair, 1)", {"1"}),
        ("pair", "def go(f, *a, **k): workflow.execute_activity(f, *a, **k)\ngo(pair, args=[1, 2])", {"2"}),
        ("pair", STEPS, {"2"}),
        ("pair", f"client.execute_activity(pair, 1, {OPTIONS})", {"1"}),
        ("Pair", f"client.execute_workflow('Pair', args=[1, 2], {OPTIONS})", {"2"}),
        ("Pair", "workflow.start_child_workflow(Pair.run, 1)", {"1"}),
        ("Pair", "workflow.continue_as_new(1, workflow=Pair.run)", {"1"}),
        ("Pair", f"ScheduleActionStartWorkflow(Pair.run, 1, {OPTIONS})", {"1"}),
        ("Pair", f"WithStartWorkflowOperation(Pair.run, {OPTIONS})", {"0"}),
        ("Pair", f"client.start_workflow(Pair.run, {OPTIONS}); service.start_workflow(name, 1)", {"0"}),
        ("Pair", "workflow.start_child_workflow(Pair.run, 1); firm.start(Pair.run)", {"1", "?"}),
        ("poke", f"c.start_workflow(Pair.run, start_signal='poke', start_signal_args=[1], {OPTIONS})", {"1"}),
        ("poke", "workflow.get_external_workflow_handle('p').signal('poke', args=[1, 2])", {"2"}),
        ("poke", "h.signal(Pair.poke)\nimport signal\nsignal.signal(signal.SIGINT, stop)", {"0"}),
        ("poke", "h.signal(Pair.poke); client.get_workflow_handle('p').signal(name, 1)", {"0", "?"}),
        ("ask", "client.execute_update_with_start_workflow(Pair.ask, 1, start_workflow_operation=op)", {"1"}),
    ],
)
def test_calls(depot, name, code, calls):
    assert depot(PAIR, FLOW, code).calls(name) == calls


def test_a_wrapper_in_the_settings_sends_what_it_is_given(depot):
    found = depot(PAIR, "import firm\nfirm.step(pair, 1, 2)", settings='wrappers."firm.step" = {job = 0}')
    assert (found.calls("pair"), found.remarks) == ({"2"}, [])


def test_a_schedule_is_stored(depot):
    for code in (
        "ScheduleActionStartWorkflow(Pair.run)",
        "c.start_workflow('Pair', id=i, cron_schedule='@daily')",
    ):
        assert depot(FLOW, code).jobs["Pair"].callers == "stored-schedule"


def new_activity(options):
    call = f"await workflow.{options}\n        van ="
    return PAIR, "activities=[ => activities=[pair, ", f"van = => {call}"


def giving_up_on(errors):
    policy = f"RetryPolicy(non_retryable_error_types={errors})"
    return change(*new_activity(f"execute_activity(pair, retry_policy={policy})"))


def typed(before, after, *more):
    """The annotation of `reserve` changes."""
    edit = "reserve(parcel_id: int) => reserve(parcel_id: {})"
    return (*more, edit.format(before)), (*more, edit.format(after))


def both(shared, *edits):
    return shared, (*shared, *edits)


def change(*edits):
    return (), edits


PYDANTIC = '7233" => 7233", data_converter=pydantic_data_converter'
MODEL = "@dataclass\nclass Shipment: => class Shipment(BaseModel):"
CODEC = """
class Zip(PayloadCodec):
    async def encode(self, payloads): return [pack(each, b"zip") for each in payloads]
    def stats(self): return 1
def converter(): return dataclasses.replace(default(), payload_codec=Zip())
"""
ZIPPED = CODEC, '7233" => 7233", data_converter=converter()'
KINDS = """
@dataclass
class Box:
    size: int
@dataclass
class Crate:
    size: int
    nails: int
@dataclass
class Bag:
    cloth: str
class Point(NamedTuple):
    x: int
class Keys(TypedDict):
    a: int
class Pace(enum.StrEnum):
    FAST = "fast"
"""
OPTIONAL = ") -> Van => , cooled: bool = False) -> Van"
BY_DICT = (
    "reserve(parcel_id: int) -> Van: ... => reserve(parcel: dict) -> Van: print(parcel['id'])",
    "reserve, shipment.parcel_id => reserve, {'id': 1}",
)
WITH_INIT = (
    "@workflow.run => @workflow.init\n    def __init__(self, s): self.n = s['n']\n    @workflow.run",
    "shipment: Shipment => shipment",
    "Shipment(parcel.id) => {'n': 1}",
)
DICT_RESULT = ("-> Van: ... => -> dict: return {'plate': 1}", '"a", start => van["plate"], start')
BY_HELPER = (
    "workflow.execute_activity(reserve, shipment.parcel_id, start_to_close_timeout=MINUTE) => step(reserve)",
    "async def step(what): return await workflow.execute_activity(what, 1)",
)
SECOND = "async def other(c): Worker(c, task_queue='vans', activities=[])"
TO_VANS = (
    "activities=[] => activities=[reserve]",
    "[reserve, Mail => [Mail",
    "shipment.parcel_id, => shipment.parcel_id, task_queue='vans',",
)
GATHERED = (
    "Mail().notify] => *Mail.all()]",
    "class Mail:\n => class Mail:\n    @classmethod\n    def all(cls):\n"
    "        return [f for n in dir(cls)\n"
    "                if hasattr(f := getattr(cls, n), '__temporal_activity_definition')]\n",
)
DYNAMIC = (
    "@activity.defn(dynamic=True)\n"
    "def any(args): activity.payload_converter().from_payload(args[0].payload, Box)",
    KINDS,
    "van = => await workflow.execute_activity('other', 1)\n        van =",
    "activities=[ => activities=[any, ",
)
ANY_NAME = (*DYNAMIC, "'other', 1 => given, 1, schedule_to_close_timeout=MINUTE")
BY_NAME = ("Deliver.run, Shipment(parcel.id) => 'Deliver', Box(1)", KINDS, "size: int => parcel_id: int")
INJECTING = """
def with_db(f):
    @functools.wraps(f)
    async def wrapper(*args): return await f(db, *args)
    return wrapper
"""
VERSION = """
@workflow.defn(name="Deliver")
class DeliverV2:
    @workflow.run
    async def run(self, shipment: Shipment) -> int: ...
    @workflow.signal
    def hold(self, days: int): ...
async def hold(c): await c.get_workflow_handle_for(DeliverV2.run, "p").signal(DeliverV2.hold, 1)
"""
TWIN = "@activity.defn(name='reserve')\nasync def book(parcel: dict) -> Van: print(parcel['id'])  # real"
NEW_WORKFLOW = FLOW, "[Deliver] => [Deliver, Pair]", "c.start_workflow('Pair', id=i)"
SHARING = SECOND, "'vans', activities=[] => 'depot', activities=[Mail().notify]"

SAFE = {
    "a default changes, of a field that is always written": change('"slow" => "fast"'),
    "a field loses its default": change(' = "slow" => '),
    "a field with a default comes": change(
        '"slow" => "slow"\n    tags: list[str] = field(default_factory=list)'
    ),
    "a parameter is renamed": change("reserve(parcel_id => reserve(number"),
    "one with no caller is renamed": both([PAIR], "a: int = 0 => first: int = 0"),
    "a class is renamed": change("Shipment => Load", "Van => Truck"),
    "a dataclass becomes a model": change(MODEL),
    "a call by reference becomes one by name": change("activity(reserve, => activity('reserve',"),
    "one argument becomes a list of one": change('Mail.notify, "a" => Mail.notify, args=["a"]'),
    "a method becomes a function": change(
        "class Mail:\n    @activity.defn\n    async def notify(self, => @activity.defn\nasync def notify(",
        "Mail().notify => notify",
        "Mail.notify => notify",
    ),
    "a signal is renamed under its name": change(
        "signal\n    def cancel => signal(name='cancel')\n    def stop", "Deliver.cancel => Deliver.stop"
    ),
    "a plain signal gains an optional parameter": change("reason: str => reason: str, by: str = ''"),
    "a TypedDict needs no hint": both(typed("Keys", "", KINDS)[0], OPTIONAL),
    "bytes need none": both(typed("bytes | None", "")[0], OPTIONAL),
    "a result gains a field with a default": change("plate: str => plate: str\n    seats: int = 2"),
    "the result of a workflow that is no child changes": change("Shipment) -> int => Shipment) -> str"),
    "a new activity is retried": change(*new_activity("execute_activity(pair)")),
    "and but for other errors": giving_up_on("['Declined', KeyError.__name__]"),
    "and with no limit": change(*new_activity("start_activity(pair, retry_policy=RetryPolicy(MINUTE))")),
    "a new workflow waits": change(*NEW_WORKFLOW),
    "a new activity reaches one of a queue's workers": both(SHARING, *new_activity("execute_activity(pair)")),
    "one with an optional parameter has no caller": change("@activity.defn\ndef park(van: Van, n=0): ..."),
    "a union of classes that differ is reordered": typed("Box | Bag", "Bag | Box", KINDS),
    "a codec gains a helper": both(ZIPPED, "return 1 => return 2", "each => payload"),
    "a converter gains a failure converter": both(ZIPPED, "Zip()) => Zip(), failure_converter_class=F)"),
    "the default converter is named": change('7233" => 7233", data_converter=DataConverter.default'),
    "the namespace becomes a variable": change('7233" => 7233", namespace=os.getenv("SPACE", "default")'),
    "a name that is not known means no unlisted activity": both(ANY_NAME, PAIR),
    "so that may go": both(ANY_NAME, PAIR)[::-1],
    "a tracing plugin comes": change("import otel", '7233" => 7233", plugins=[otel.OpenTelemetryPlugin()]'),
    "a second queue serves an activity": both([SECOND], TO_VANS[0], TO_VANS[2]),
    "the queue becomes a constant": change('"depot" => QUEUE', "QUEUE = 'depot'"),
    "the queue becomes a parameter": change(
        "work(): => work(queue):", 'task_queue="depot", workflows => task_queue=queue, workflows'
    ),
    "the list moves to a function": change(
        "[reserve, Mail().notify] => steps(Mail())",
        "def steps(mail):\n    found = [reserve]\n    found.append(mail.notify)\n    return found",
    ),
    "the list is gathered": change(*GATHERED),
    "a query changes": both(
        ["    @workflow.update =>     @workflow.query\n    def q(self): ...\n    @workflow.update"],
        "q(self) => q(self, a)",
    ),
}
REJECTED, UNPROVEN, RESULT = "PAYLOAD_REJECTED", "UNPROVEN", "TASK_OUTPUT_SCHEMA_CHANGED"
UNSAFE = {
    "a field is renamed": (change("    parcel_id: int\n =>     number: int\n"), REJECTED),
    "an optional field is renamed": (change("speed: => pace:"), "FIELD_REMOVED"),
    "a field changes type": (change("    parcel_id: int\n =>     parcel_id: str\n"), REJECTED),
    "a model forbids what is now sent": (
        both(
            [MODEL, "(BaseModel) => (BaseModel, extra='forbid')", PYDANTIC],
            '"slow" => "slow"\n    n: int = 0',
        ),
        REJECTED,
    ),
    "text becomes a UUID": (typed("str", "UUID"), REJECTED),
    "text becomes a datetime": (typed("str", "datetime"), REJECTED),
    "text becomes bytes": (typed("str", "bytes"), UNPROVEN),
    "a list becomes a set": (typed("list[int]", "set[int]"), UNPROVEN),
    "keys become numbers": (typed("dict[str, int]", "dict[int, int]"), UNPROVEN),
    "a tuple becomes a named one": (typed("tuple[int]", "Point", KINDS), UNPROVEN),
    "a class shadows another in a union": (typed("Crate | Box", "Box | Crate", KINDS), UNPROVEN),
    "an int shadows a float": (
        typed("float", "int | float", "parcel_id: int\n => parcel_id: float\n"),
        UNPROVEN,
    ),
    "an enum is no longer text": (both(typed("Pace", "", KINDS)[0], "StrEnum => Enum"), UNPROVEN),
    "an enum loses its hint": (both(typed("list[Pace]", "", KINDS)[0], OPTIONAL), REJECTED),
    "a UUID loses its hint": (both(typed("UUID | None", "")[0], OPTIONAL), REJECTED),
    "a signal loses its hints": (
        both(["reason: str => reason: Van"], "reason: Van => reason: Van, n=0"),
        REJECTED,
    ),
    "a keyword drops all hints": (change("shipment: Shipment => shipment: Shipment, *, n=0"), UNPROVEN),
    "so do *args": (change("shipment: Shipment => shipment: Shipment, *rest"), UNPROVEN),
    "and a decorator that passes one": (
        both([*typed("Van", "")[0], INJECTING], "async def reserve( => @with_db\nasync def reserve(db, "),
        UNPROVEN,
    ),
    "a signal gains a parameter": (change("reason: str => reason: str, by: str"), REJECTED),
    "an update changes type": (change("street: str => street: int"), REJECTED),
    "a signal goes": (change("@workflow.signal\n => \n", "await handle.signal => print"), "JOB_REMOVED"),
    "a signal becomes an update": (
        change("workflow.signal => workflow.update", "handle.signal => handle.execute_update"),
        UNPROVEN,
    ),
    "an activity is renamed": (change("reserve => book"), "DEFAULT_DERIVED_JOB_ID_RENAME"),
    "a workflow is renamed": (change("Deliver => Ship"), "DEFAULT_DERIVED_JOB_ID_RENAME"),
    "the body reads another key": (both(BY_DICT, "'id' => 'number'"), REJECTED),
    "a dict becomes a class with other keys": (
        both(BY_DICT, "parcel: dict => parcel: Van", "{'id': 1} => Van('a')", "print(parcel['id']) => ..."),
        REJECTED,
    ),
    "__init__ reads another key": (both(WITH_INIT, "'n' => 'm'"), REJECTED),
    "a caller's own class changes": (both(BY_NAME, "Box:\n    parcel_id => Box:\n    number"), REJECTED),
    "continuing sends more": (
        both(
            ["street: str): ... => street: str): workflow.continue_as_new(self.s)"],
            "(self.s) => (args=[1, 2])",
        ),
        REJECTED,
    ),
    "a result gains a field": (change("plate: str => plate: str\n    seats: int"), RESULT),
    "a result comes": (change("to: str) -> None => to: str) -> int"), RESULT),
    "a key of a result is renamed": (both(DICT_RESULT, "plate => number"), RESULT),
    "a helper hands on the result": (
        both([*DICT_RESULT, *BY_HELPER], "plate => number"),
        RESULT,
    ),
    "a result is read as another type": (
        both(
            [KINDS, "activity(reserve, => activity('reserve',", "id, start => id, result_type=Box, start"],
            "=Box => =Bag",
        ),
        RESULT,
    ),
    "a child's result changes": (
        both(["workflow.execute_child_workflow(Deliver.run, s)"], "Shipment) -> int => Shipment) -> str"),
        RESULT,
    ),
    "a new activity is tried once": (
        change(*new_activity("execute_activity(pair, retry_policy=RetryPolicy(maximum_attempts=1))")),
        "NO_WORKER_READY",
    ),
    "or for a minute": (
        change(*new_activity("execute_activity(pair, schedule_to_close_timeout=MINUTE)")),
        "NO_WORKER_READY",
    ),
    "or not if unknown": (giving_up_on("['NotFoundError', KeyError.__name__]"), "NO_WORKER_READY"),
    "or perhaps not": (giving_up_on("fatal_errors()"), "NO_WORKER_READY"),
    "or locally": (change(*new_activity("execute_local_activity(pair)")), "NO_WORKER_READY"),
    "a new workflow soon times out": (
        change(*NEW_WORKFLOW, "id=i => id=i, execution_timeout=MINUTE"),
        "NO_WORKER_READY",
    ),
    "only a second version has the signal": (
        both([VERSION], "days: int => days: int, why=''", "hold, 1 => hold, args=[1, 'a']"),
        REJECTED,
    ),
    "a second definition reads another key": (
        both([*BY_DICT, TWIN], "'id'])  # real => 'number'])"),
        REJECTED,
    ),
    "or has another result": (
        both([*BY_DICT, TWIN], "book(parcel: dict) -> Van => book(parcel: dict) -> Shipment"),
        RESULT,
    ),
    "one of a queue's workers drops an activity": (
        both(
            [*SHARING, "=[Mail => =[reserve, Mail"],
            "Deliver], activities=[reserve, => Deliver], activities=[",
        ),
        UNPROVEN,
    ),
    "a new activity is not listed": (change(*new_activity("execute_activity(pair)")[::2]), "NO_WORKER_READY"),
    "or is listed on another queue": (
        both([SECOND], *new_activity("execute_activity(pair)")[::2], "activities=[] => activities=[pair]"),
        "NO_WORKER_READY",
    ),
    "a name is misspelt": (change("activity(reserve, => activity('resreve',"), "NO_WORKER_READY"),
    "an activity leaves the list": (change("[reserve, Mail => [Mail"), "JOB_REMOVED"),
    "it leaves a list that cannot be read": (
        both(["activities=[ => activities=[*found(), "], "reserve, Mail => Mail"),
        UNPROVEN,
    ),
    "a gathered class leaves the list": (both(GATHERED, ", *Mail.all() => "), "JOB_REMOVED"),
    "the worker moves to another queue": (change('"depot", workflows => "vans", workflows'), "JOB_REMOVED"),
    "all move": (change('"depot" => "vans"'), "QUEUE_CHANGED"),
    "an activity moves off a queue that stays": (both([SECOND], *TO_VANS), "QUEUE_CHANGED"),
    "a codec comes": (change(*ZIPPED), UNPROVEN),
    "a codec changes": (both(ZIPPED, 'b"zip" => b"gz"'), UNPROVEN),
    "one client lacks the codec": (both(ZIPPED, "await connect() => await Client.connect('t')"), UNPROVEN),
    "pydantic's converter comes": (change(PYDANTIC), UNPROVEN),
    "a plugin may bring one": (change("import ai", '7233" => 7233", plugins=[ai.AgentsPlugin()]'), UNPROVEN),
    "the namespace changes": (change('7233" => 7233", namespace="depot"'), UNPROVEN),
    "or its variable": (both(['7233" => 7233", namespace=os.environ["A"]'], '["A"] => ["B"]'), UNPROVEN),
    "a dynamic activity decodes another type": (both(DYNAMIC, "payload, Box => payload, Bag"), UNPROVEN),
    "a dynamic activity goes": (both(DYNAMIC, "(dynamic=True) => (name='any')"), "NO_WORKER_READY"),
}


@pytest.mark.parametrize("name", SAFE)
def test_a_safe_edit_passes(depot, name):
    before, after = SAFE[name]
    assert depot(*after).errors_after(depot(*before)) == set()


@pytest.mark.parametrize("name", UNSAFE)
def test_an_unsafe_edit_is_refused(depot, name):
    (before, after), code = UNSAFE[name]
    assert code in depot(*after).errors_after(depot(*before))


def generated(**messages):
    file = FileDescriptorProto(name="depot.proto", package="depot")
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for number, field in enumerate(fields.split(), 1):
            inner = {"type_name": f".depot.{field}", "type": 11} if field in messages else {"type": 9}
            message.field.add(name=field, number=number, **inner)
    return {
        "depot/depot_pb2.py": f"DESCRIPTOR = pool.Default().AddSerializedFile({file.SerializeToString()!r})"
    }


@pytest.mark.parametrize("hint", ["Order", "depot_pb2.Order"])
def test_a_protobuf_message_is_compared_with_all_that_it_holds(depot, hint):
    edits = typed(hint, "", "from depot import depot_pb2\nfrom depot.depot_pb2 import Order")[0]
    before = depot(*edits, **generated(Order="id Item", Item="sku", Other="a"))
    assert depot(*edits, **generated(Order="id Item", Item="sku", Other="a b")).errors_after(before) == set()
    assert depot(*edits, **generated(Order="id Item", Item="sku n", Other="a")).errors_after(before) == {
        UNPROVEN
    }
