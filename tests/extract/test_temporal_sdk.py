"""Ids and verdicts, held against Temporal's SDK: its definitions, its converters and its Replayer."""

import json
import random
import subprocess
from itertools import combinations
from pathlib import Path

import pytest

from jobcompat.checks import offline

OTHER_PYTHON = Path(__file__).parents[2] / ".tools/frameworks/bin/python"
pytestmark = pytest.mark.skipif(not OTHER_PYTHON.exists(), reason="`make test` installs Temporal's SDK")

HEAD = """
import enum, functools
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, TypedDict
from uuid import UUID
from pydantic import BaseModel
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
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

WORKFLOW = """
@workflow.defn
class W{n}:
    @workflow.run
    async def run(self{of_run}):
        {in_run}
        await workflow.wait_condition(lambda: False)
    @workflow.signal
    def poke(self{of_signal}):
        {in_signal}
async def send{n}(client, value):
    handle = await client.start_workflow(W{n}.run{to_run}, id="w", task_queue="q")
    await handle.signal(W{n}.poke{to_signal})
"""
REPLAY = """
import asyncio, json, logging, sys, warnings
from temporalio.api.history.v1 import HistoryEvent
from temporalio.client import WorkflowHistory
from temporalio.converter import default
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner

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

def history(n, is_signal, payloads):
    given, none = {"payloads": payloads}, {}
    events = [
        ("workflow_execution_started", {"workflow_type": {"name": f"W{n}"}, "original_execution_run_id": "r",
                                        "input": none if is_signal else given}),
        ("workflow_execution_signaled", {"signal_name": "poke", "input": given if is_signal else none}),
        ("workflow_task_scheduled", {}),
        ("workflow_task_started", {"scheduled_event_id": 3}),
    ]
    return WorkflowHistory("w", [
        HistoryEvent(event_id=id, event_time={"seconds": 1}, event_type=f"EVENT_TYPE_{kind.upper()}",
                     **{f"{kind}_event_attributes": fields})
        for id, (kind, fields) in enumerate(events, 1)
    ])

def plain(value):
    return decode(encode([value]))[0]

def agree(sent, read):
    if isinstance(sent, dict) and isinstance(read, dict):
        return all(agree(sent[key], read[key]) for key in sent.keys() & read.keys())
    if isinstance(sent, list) and isinstance(read, list):
        return len(sent) == len(read) and all(map(agree, sent, read))
    return sent == read

async def main():
    faults = []
    for side, reader in enumerate(releases):
        flows = [each for name, each in vars(reader).items() if name[0] == "W"]
        replayer = Replayer(workflows=flows, workflow_runner=UnsandboxedWorkflowRunner(), data_converter=converter)
        own = [(t, eval(t["value"], vars(releases[1 - side]))) for t in trials if t["reader"] == side]
        async def histories():
            for index, (trial, value) in enumerate(own):
                made = history(trial["n"], trial["is_signal"], encode([value]))
                made.events[0].workflow_execution_started_event_attributes.original_execution_run_id = str(index)
                yield made
        async with replayer.workflow_replay_iterator(histories()) as results:
            left = iter(own)
            async for result in results:
                (trial, value), seen = next(left), reader.SEEN[:]
                reader.SEEN.clear()
                try:
                    (hinted,) = decode(encode([value]), [eval(trial["hint"], vars(reader))])
                except Exception:
                    seen = []
                name = type(value).__name__
                is_read = seen and repr(seen[0]) == repr(hinted) and agree(plain(value), plain(hinted))
                if not is_read or (name in trial["hint"].split(" | ") and type(hinted).__name__ != name):
                    faults.append(trial)
    print(json.dumps(faults))

asyncio.run(main())
"""


def in_the_sdk(script, given):
    done = subprocess.run(
        [OTHER_PYTHON, "-c", script], input=json.dumps(given), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def release(signatures, uses_pydantic):
    """Every other one is that of a signal."""
    text = HEAD + ("Client.connect('t', data_converter=pydantic_data_converter).close()" * uses_pydantic)
    for n, (hint, more) in enumerate(signatures):
        used, idle = ("signal", "run") if n % 2 else ("run", "signal")
        parts = {f"of_{used}": f", value: {hint}{more}", f"in_{used}": "SEEN.append(value)"}
        parts |= {f"to_{used}": ", value", f"of_{idle}": "", f"in_{idle}": "pass", f"to_{idle}": ""}
        text += WORKFLOW.format(n=n, **parts)
    return text


@pytest.mark.parametrize("uses_pydantic", [False, True])
def test_no_compatible_edit_is_refuted_by_a_replay(app, uses_pydantic):
    chance = random.Random(uses_pydantic)
    edits = [((a, ""), (b, "")) for family in FAMILIES for a, b in combinations(family, 2)]
    edits += [((hint, ""), (hint, more)) for hint in VALUES for more in MORE]
    edits = [edit[:: chance.choice([1, -1])] for edit in chance.sample(edits, 70)]
    old, new = (app(**{"flows.py": release(side, uses_pydantic)}) for side in zip(*edits, strict=True))
    report = offline.compare(old.contracts, new.contracts, "mixed")
    errors = (job.id for job in report.jobs if any(each.severity == "error" for each in job.findings))
    refused = {int(id[1:].partition(".")[0]) for id in errors}
    trials = [
        {"n": n, "is_signal": n % 2, "reader": reader, "hint": edit[reader][0], "value": value}
        for n, edit in enumerate(edits)
        for reader in (0, 1)
        for value in VALUES[edit[1 - reader][0]]
    ]
    paths = [str(each.folder / "flows.py") for each in (old, new)]
    broken = {fault["n"] for fault in in_the_sdk(REPLAY, [paths, uses_pydantic, trials])}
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


def test_ids_and_hints_are_those_of_the_sdk(app):
    found = app(**{"flows.py": HEAD + NAMED})
    hinted = {id: bool(job.input.schema.get("converted")) for id, job in found.jobs.items()}
    assert hinted == in_the_sdk(DEFINITIONS, str(found.folder / "flows.py"))
