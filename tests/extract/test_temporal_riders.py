"""Temporal's heartbeats and headers, and what it cannot encode. `«before¦after»` marks what changes."""

import pytest

from jobcompat.errors import InvalidInput
from marked_edits import NEW, OLD, side_of

HEAD = """\
from datetime import date, timedelta
from decimal import Decimal
from temporalio import activity, client, worker, workflow
from temporalio.contrib.pydantic import pydantic_data_converter
"""
FLOW = """
@workflow.defn
class Flow:
    @workflow.run
    async def run(self): await workflow.execute_activity(work, {}, start_to_close_timeout=MINUTE)
"""


def sending(parameters, value, more=""):
    return f"{more}\n@activity.defn\ndef work({parameters}): ...\n{FLOW.format(value)}"


def beating(read, written, more=""):
    body = f"details = activity.info().heartbeat_details\n {read}" if read else "pass"
    return f"{more}\n@activity.defn\ndef work(rows):\n {body}\n {written}\n{FLOW.format(1)}"


ORDER = "@dataclasses.dataclass\nclass Order:\n id: int\n {}"
PYDANTIC = (
    "async def connect(): return await client.Client.connect('a', data_converter=pydantic_data_converter)\n"
)
HEADERS = """
class Out(client.OutboundInterceptor):
    def start_workflow(self, input): {}
class In(worker.WorkflowInboundInterceptor):
    def execute_workflow(self, input): {}
"""
FIRST = "start = details[0] if details else 0"

REFUSED = [
    sending("order: Order", "Order(1)", ORDER.format("«¦wait: timedelta | None = None»")),
    sending("order: Order", "Order(1)", ORDER.format("«¦prices: list['Decimal'] = ()»")),
    sending("order: Order", "Order(1)", "class Van: ...\n" + PYDANTIC + ORDER.format("«¦van: Van = None»")),
    sending("order: Order", "Order(1)", "class K(enum.Enum):\n A = 1\n" + ORDER.format("«¦k: K = K.A»")),
    sending("wait", "«60¦timedelta(minutes=1)»"),
    sending("when", "{'at': «text¦date(2020, 1, 1)»}"),
    sending("when", "data", "data = {'at': «text¦date(2020, 1, 1)», 'more': data or {}}"),
    beating(FIRST, "activity.heartbeat(«n¦{'n': n}»)"),
    beating(FIRST, "activity.heartbeat(row.«id¦offset»)"),
    beating("if details: a, b«¦, c» = details", "activity.heartbeat(a, b«¦, c»)"),
    beating("if details: details[0]['«a¦b»']", "activity.heartbeat(state)"),
    beating(FIRST, "activity.heartbeat(Order(1))", ORDER.format("«a¦b»: int = 0")),
    beating(FIRST, "beat(1)", "def beat(n): activity.heartbeat({'«a¦b»': n})"),
    sending(
        "a", "1", HEADERS.format("input.headers = {**input.headers, '«a¦b»': 1}", "input.headers['«a¦b»']")
    ),
    sending("a", "1", HEADERS.format("«input.headers['a'] = 1¦pass»", "input.headers['a']")),
]
PASSING = [
    sending("order: Order", "Order(1)", ORDER.format("«¦at: datetime.datetime | None = None»")),
    sending("order: Order", "Order(1)", PYDANTIC + ORDER.format("«¦wait: timedelta | None = None»")),
    sending("order: Order", "Order(1)", "class K(enum.IntEnum):\n A = 1\n" + ORDER.format("«¦k: K = K.A»")),
    sending("a: int«¦, wait: timedelta = None»", "1"),
    sending("wait", "«60¦timedelta(minutes=1).seconds»"),
    beating("", "activity.heartbeat(«n¦{'n': n}»)"),
    beating(FIRST, "for «n¦index» in range(9): activity.heartbeat(«n¦index + 1»)"),
    beating(FIRST, "activity.heartbeat(n)«¦; print(n); activity.heartbeat(n); activity.heartbeat()»"),
    beating("«pass¦" + FIRST + "»", "«pass¦activity.heartbeat(n)»"),
    sending("a", "1", HEADERS.format("«pass¦input.headers['a'] = 1»", "«pass¦input.headers.get('a')»")),
]


@pytest.fixture
def errors(app):
    def errors(source):
        old, new = (app(HEAD + side_of(source, side)) for side in (OLD, NEW))
        return new.errors_after(old)

    return errors


@pytest.mark.parametrize("source", REFUSED, ids=range(len(REFUSED)))
def test_a_change_is_unproven(errors, source):
    assert errors(source) == {"UNPROVEN"}


@pytest.mark.parametrize("source", PASSING, ids=range(len(PASSING)))
def test_a_near_miss_passes(errors, source):
    assert not errors(source)


def test_a_signal_and_an_update_with_one_unknown_name_ask_for_an_id(app):
    handlers = "    @workflow.signal(name=NAME)\n    def tell(self): ...\n"
    handlers += "    @workflow.update(name=NAME)\n    def ask(self): ...\n"
    with pytest.raises(InvalidInput, match="not known until the app runs"):
        app(HEAD + sending("a", "1") + handlers)
