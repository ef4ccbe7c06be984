"""Ids and verdicts, held against Temporal's SDK: its definitions, its converters and its workflow runner."""

import json
import random
import subprocess
from itertools import combinations

import pytest

from jobcompat.checks import offline

HEAD = """
import enum, functools
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID
from pydantic import BaseModel
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from typing_extensions import TypedDict
SEEN = []
@dataclass
class Box:
    size: int
@dataclass
class Lidded:
    size: int
    lid: bool = False
@dataclass
class Crate:
    size: int
    nails: int
@dataclass
class Bag:
    cloth: str
class Model(BaseModel):
    size: int
class Closed(BaseModel, extra="forbid"):
    size: int
class Keys(TypedDict):
    size: int
class Point(NamedTuple):
    x: int
class Pace(enum.StrEnum):
    FAST = "fast"
"""
# Each hint with some of its values. Edits stay within a family, where they are the least obvious.
FAMILIES = [
    {
        "Box": ["Box(1)"],
        "Lidded": ["Lidded(1, True)"],
        "Crate": ["Crate(1, 2)"],
        "Model": ["Model(size=1)"],
        "Closed": ["Closed(size=1)"],
        "Keys": ["{'size': 1}"],
        "Box | None": ["Box(1)", "None"],
        "Crate | Box": ["Box(1)", "Crate(1, 2)"],
        "Box | Crate": ["Box(1)"],
        "Box | Bag": ["Box(1)", "Bag('a')"],
        "Bag | Box": ["Box(1)", "Bag('a')"],
    },
    {
        "str": ["'a'"],
        "bytes": ["b'a'"],
        "UUID": ["UUID(int=1)"],
        "datetime": ["datetime(2030, 1, 2)"],
        "Pace": ["Pace.FAST"],
        "str | list[str]": ["'ab'", "['a']"],
        "list[str] | str": ["['a']"],
    },
    {"int": ["1"], "float": ["1.5"], "bool": ["True"], "float | int": ["1.5"], "int | float": ["1"]},
    {
        "list[int]": ["[1, 1]"],
        "set[int]": ["{1, 2}"],
        "tuple[int, ...]": ["(1, 1)"],
        "tuple[int]": ["(1,)"],
        "list[Box]": ["[Box(1)]"],
        "list[Lidded]": ["[Lidded(1, True)]"],
    },
    {"dict[str, int]": ["{'a': 1}"], "dict[int, int]": ["{1: 1}"], "dict[str, Box]": ["{'a': Box(1)}"]},
]
VALUES = {hint: values for family in FAMILIES for hint, values in family.items()}
MORE = [", more: int = 0", ", *rest", ", *, more: int = 0"]

KINDS = ("run", "signal", "update")
WORKFLOW = """
@workflow.defn
class W{n}:
    @workflow.run
    async def run(self{of_run}): {in_run}
    @workflow.signal
    def poke(self{of_signal}): {in_signal}
    @workflow.update
    def ask(self{of_update}): {in_update}
async def send{n}(client, value):
    handle = await client.start_workflow(W{n}.run{to_run}, id="w", task_queue="q")
    await handle.signal(W{n}.poke{to_signal})
    await handle.execute_update(W{n}.ask{to_update})
"""
# A worker hands each event to such an instance, so it needs no server.
WORKER = """
import asyncio, dataclasses, json, logging, sys, warnings
from temporalio import workflow
from temporalio.api.common.v1 import Payloads
from temporalio.bridge.proto.workflow_activation import WorkflowActivation
from temporalio.converter import default
from temporalio.worker import UnsandboxedWorkflowRunner, WorkflowInstanceDetails

warnings.simplefilter("ignore")
logging.disable()
paths, uses_pydantic, trials = json.load(sys.stdin)
releases = []
for index, path in enumerate(paths):
    sys.modules[f"release{index}"] = module = type(sys)(f"release{index}")
    exec(open(path).read(), vars(module))
    releases.append(module)
converter = releases[0].pydantic_data_converter if uses_pydantic else default()
encode, decode = converter.payload_converter.to_payloads, converter.payload_converter.from_payloads

def made(cls, **given):
    needed = (f.name for f in dataclasses.fields(cls) if f.default is f.default_factory)
    return cls(**dict.fromkeys(needed) | given)

async def instance_of(details):
    return UnsandboxedWorkflowRunner().create_instance(details)

def deliver(cls, kind, payloads):
    details = made(
        WorkflowInstanceDetails,
        payload_converter_factory=converter.payload_converter_class,
        failure_converter_class=converter.failure_converter_class,
        defn=workflow._Definition.must_from_class(cls),
        info=made(workflow.Info, headers={}, raw_memo={}),
        interceptor_classes=[], extern_functions={}, worker_level_failure_exception_types=[],
        last_completion_result=Payloads(),
    )
    jobs = [{"initialize_workflow": {"arguments": payloads if kind == "run" else []}}]
    if kind == "signal":
        jobs.append({"signal_workflow": {"signal_name": "poke", "input": payloads}})
    if kind == "update":
        jobs.append({"do_update": {"id": "u", "name": "ask", "input": payloads}})
    asyncio.run(instance_of(details)).activate(WorkflowActivation(jobs=jobs))

def plain(value):
    return decode(encode([value]))[0]

def agree(sent, read):
    if isinstance(sent, dict) and isinstance(read, dict):
        return all(agree(sent[key], read[key]) for key in sent.keys() & read.keys())
    if isinstance(sent, list) and isinstance(read, list):
        return len(sent) == len(read) and all(map(agree, sent, read))
    return sent == read

def is_read(n, kind, side, hint, code):
    reader, value = releases[side], eval(code, vars(releases[1 - side]))
    reader.SEEN.clear()
    deliver(vars(reader)[f"W{n}"], kind, encode([value]))
    try:
        (hinted,) = decode(encode([value]), [eval(hint, vars(reader))])
    except Exception:
        return False
    name = type(value).__name__
    is_shadowed = name in hint.split(" | ") and type(hinted).__name__ != name
    return repr(reader.SEEN) == repr([hinted]) and agree(plain(value), plain(hinted)) and not is_shadowed

print(json.dumps([trial[0] for trial in trials if not is_read(*trial)]))
"""


def in_the_sdk(python, script, given):
    done = subprocess.run(
        [python, "-c", script], input=json.dumps(given), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def release(signatures, uses_pydantic):
    """They are those of a run, a signal and an update by turns."""
    text = HEAD
    if uses_pydantic:
        text += "def connect(): return Client.connect('t', data_converter=pydantic_data_converter)"
    for n, (hint, more) in enumerate(signatures):
        parts = {}
        for kind in KINDS:
            own = (f", value: {hint}{more}", "SEEN.append(value)", ", value")
            names = (f"of_{kind}", f"in_{kind}", f"to_{kind}")
            parts.update(zip(names, own if kind == KINDS[n % 3] else ("", "pass", ""), strict=True))
        text += WORKFLOW.format(n=n, **parts)
    return text


@pytest.mark.parametrize("uses_pydantic", [False, True])
def test_no_compatible_edit_is_refuted_by_the_sdk(app, frameworks_python, uses_pydantic):
    chance = random.Random(uses_pydantic)
    edits = [((a, ""), (b, "")) for family in FAMILIES for a, b in combinations(family, 2)]
    edits = [edit[:: chance.choice([1, -1])] for edit in edits]
    # The other way round, the old release would not read its own jobs, and that only warns.
    edits += [((hint, ""), (hint, more)) for hint in VALUES for more in MORE]
    edits = chance.sample(edits, 70)
    old, new = (app(**{"flows.py": release(side, uses_pydantic)}) for side in zip(*edits, strict=True))
    report = offline.compare(old.contracts, new.contracts, "mixed")
    errors = (job.id for job in report.jobs if any(each.severity == "error" for each in job.findings))
    refused = {int(id[1:].partition(".")[0]) for id in errors}
    trials = [
        (n, KINDS[n % 3], reader, edit[reader][0], value)
        for n, edit in enumerate(edits)
        for reader in (0, 1)
        for value in VALUES[edit[1 - reader][0]]
    ]
    paths = [str(each.folder / "flows.py") for each in (old, new)]
    broken = set(in_the_sdk(frameworks_python, WORKER, [paths, uses_pydantic, trials]))
    assert [edits[n] for n in sorted(broken - refused)] == []
    # Neither side may win by giving one answer.
    assert len(broken) > 20
    assert len(edits) - len(refused) > 8


NAMED = """
def step(f): return activity.defn(name=f"own.{f.__name__}")(f)
def logged(f):
    async def wrapper(*args): return await f(*args)
    return wrapper
def kept(f):
    @functools.wraps(f)
    async def inner(*args): return await f(*args)
    return inner
@step
def a(): ...
@activity.defn
@logged
async def b(box: Box): ...
@activity.defn
@kept
async def c(box: Box): ...
@activity.defn(name=Pace.FAST)
def d(box: Box, *rest): ...
@activity.defn
class E:
    def __call__(self, box: Box): ...
class Steps:
    @activity.defn
    def f(self, box: Box): ...
    @staticmethod
    @activity.defn
    def g(box: Box): ...
    @classmethod
    @activity.defn
    def h(cls, box: Box): ...
class Base:
    @workflow.signal(name="halt")
    def stop(self, box: Box): ...
@workflow.defn(name="flow")
class Flow(Base):
    @workflow.run
    async def run(self, box: Box): ...
    @workflow.update
    def ask(self, box: Box): ...
"""
DEFINITIONS = """
import json, sys
exec(open(json.load(sys.stdin)).read())
flow = workflow._Definition.must_from_class(Flow)
found = {each.name: each for each in map(activity._Definition.must_from_callable,
                                         [a, b, c, d, E(), Steps().f, Steps.g, Steps.h])}
found |= {f"flow.{name}": each for name, each in (flow.signals | flow.updates).items()} | {flow.name: flow}
print(json.dumps({id: each.arg_types == [Box] for id, each in found.items()}))
"""


def test_ids_and_hints_are_those_of_the_sdk(app, frameworks_python):
    found = app(**{"flows.py": HEAD + NAMED})
    hinted = {id: bool(job.input.schema.get("converted")) for id, job in found.jobs.items()}
    assert hinted == in_the_sdk(frameworks_python, DEFINITIONS, str(found.folder / "flows.py"))
