"""What a verdict leaves out is said beside it."""

import pytest

FLOW = """
from temporalio import workflow
@workflow.defn
class Deliver:
    @workflow.run
    async def run(self, parcel: int): ...
"""
CAVEAT = "Determinism is not checked"


@pytest.mark.parametrize("command", ["init .", "check .", "check . --format markdown"])
def test_only_an_app_with_workflows_hears_of_determinism(run, write, command):
    write("tasks.py", "from celery import shared_task\n@shared_task\ndef ping(): ...")
    assert CAVEAT not in run(*command.split()).output
    write("flows.py", FLOW)
    assert run(*command.split()).output.count(CAVEAT) == 1


def test_a_finding_shows_a_class_without_the_decorator_of_its_first_method(run, write):
    write("old/flows.py", FLOW)
    write("new/flows.py", FLOW.replace("int", "str"))
    assert "| class Deliver:\n" in run("check", "new", "--against", "old").output
