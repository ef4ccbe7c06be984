"""The ids by which workflows are found, and the types by which errors are told apart."""

import pytest

APP = """\
from temporalio import activity, workflow
from temporalio.common import RetryPolicy, WorkflowIDConflictPolicy
from temporalio.exceptions import ActivityError, ApplicationError
@activity.defn
def pay():
    {raises}
@workflow.defn
class Order:
    @workflow.run
    async def run(self):
        try:
            await workflow.execute_activity(pay, retry_policy=RetryPolicy({policy}))
        except ActivityError as problem:
            {handles}
    @workflow.signal
    def stop(self): ...
async def place(client, n): await client.start_workflow(Order.run, id={id}, task_queue='a')
async def stop(client, n):
    {finds}
{more}
"""
BOTH = "f'«a¦b»-{n}'"
FIND = "await client.get_workflow_handle({}).signal(Order.stop)"
A, B = FIND.format("f'a-{n}'"), FIND.format("f'b-{n}'")
EITHER = f"try: {B}\n    except RPCError: {A}"
RAISE = "raise ApplicationError('no', type='{}')"
TEST = "if problem.cause.type {}: return"


def source(id="n", finds="...", raises="...", policy="", handles="raise", more=""):
    return APP.format(id=id, finds=finds, raises=raises, policy=policy, handles=handles, more=more)


REFUSED = {
    "an id changes": source(BOTH, FIND.format(BOTH)),
    "only where it is started": source(BOTH, A),
    "only where it is sought": source("f'a-{n}'", FIND.format(BOTH)),
    "it gains a prefix": source("«n¦'a-' + n»", FIND.format("«n¦'a-' + n»")),
    "it loses one": source("«'a-%s' % n¦n»", FIND.format("«'a-{}'.format(n)¦n»")),
    "it gains a random end": source("f'a-{n}«¦-{uuid.uuid4()}»'", A),
    "a helper makes it": source("id_of(n)", FIND.format("id_of(n)"), more=f"def id_of(n): return {BOTH}"),
    "a constant is in it": source("f'{P}-{n}'", FIND.format("f'{P}-{n}'"), more="P = '«a¦b»'"),
    "it is a constant": source("'«a¦b»'", "client.get_workflow_handle_for(Order.run, '«a¦b»')"),
    "a workflow seeks it": source(BOTH, f"workflow.get_external_workflow_handle({BOTH}).cancel()"),
    "a helper seeks it": source(
        BOTH, f"tell(client, {BOTH})", more=f"async def tell(client, n): {FIND.format('n')}"
    ),
    "a start joins the open one": source(f"{BOTH}, start_signal='stop'"),
    "or uses it": source(f"{BOTH}, id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING"),
    "both are sought too late": source(BOTH, f"«{A}¦{EITHER}»"),
    "a tested type is renamed": source(raises=RAISE.format("«A¦B»"), handles=TEST.format("== '«A¦B»'")),
    "only where it is raised": source(raises=RAISE.format("«A¦B»"), handles=TEST.format("in ('A', 'C')")),
    "a policy names it": source(raises=RAISE.format("«A¦B»"), policy="non_retryable_error_types=['«A¦B»']"),
    "it is a class": source(
        raises="raise «A¦B»()",
        policy="non_retryable_error_types=[«A¦B».__name__]",
        more="class «A¦B»(Exception): ...",
    ),
    "a subclass states it": source(
        raises="fail()",
        handles="match problem.cause.type:\n                case '«A¦B»': return",
        more="def fail(): raise No()\nclass No(ApplicationError):\n"
        " def __init__(self): super().__init__('no', type='«A¦B»')",
    ),
}
PASSING = {
    "nothing seeks the id": source(BOTH),
    "it is sought by what was saved": source(BOTH, FIND.format("n.workflow_id")),
    "another app's is sought": source(BOTH, "client.get_workflow_handle(f'c-{n}').cancel()"),
    "it is first sought": source("f'a-{n}'", f"«...¦{A}»"),
    "it no longer is": source("f'a-{n}'", f"«{A}¦...»"),
    "it is spelt in another way": source(
        "«f'a-{n}'¦id_of(n)»", A, more="def id_of(key): return 'a-' + str(key)"
    ),
    "both are sought first": source("f'a-{n}'", f"«{A}¦{EITHER}»"),
    "then the start changes": source(BOTH, EITHER),
    "then the old one is dropped": source("f'b-{n}'", f"«{EITHER}¦{B}»"),
    "nothing tests the type": source(raises=RAISE.format("«A¦B»")),
    "a type comes with its test": source(
        raises=f"«...¦{RAISE.format('A')}»", handles=f"«raise¦{TEST.format('== `A`')}»".replace("`", "'")
    ),
    "both are tested first": source(raises=RAISE.format("A"), handles=TEST.format("in ('A', «¦'B'»)")),
    "then the type changes": source(raises=RAISE.format("«A¦B»"), handles=TEST.format("in ('A', 'B')")),
    "then the old test is dropped": source(
        raises=RAISE.format("B"), handles=TEST.format("in («'A'¦'B'», 'B')")
    ),
    "a class keeps its type": source(
        raises=f"«{RAISE.format('A')}¦raise A()»",
        handles=TEST.format("== 'A'"),
        more="class A(Exception): ...",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_change_is_unproven(edit_errors, name):
    assert edit_errors(REFUSED[name]) == {"UNPROVEN"}


@pytest.mark.parametrize("name", PASSING)
def test_a_near_miss_passes(edit_errors, name):
    assert not edit_errors(PASSING[name])
