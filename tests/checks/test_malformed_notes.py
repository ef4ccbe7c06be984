"""A contract may be written by hand, and no validator looks into its notes."""

import pytest

from jobcompat.checks import offline
from jobcompat.contracts.parser import parse_contracts


def release(uses):
    call = {"args": [{"type": "array", "maxItems": 1}]}
    schema = {"parameters": [{"name": "pair", "uses": uses}], "calls": [call], "traced": True}
    return parse_contracts([{"name": "ship", "id": "ship", "input": {"format": "call", "schema": schema}}])


def is_refused(uses):
    report = offline.compare(release({}), release(uses))
    return any(each.blocks for job in report.jobs for each in job.findings)


def test_a_sound_note_counts():
    assert is_refused({"x-asked-later": {"minItems": 2}})


@pytest.mark.parametrize("value", [2, "two", None, [2], {"minItems": "two"}, {"x-works-on": 2}])
@pytest.mark.parametrize("note", ["x-asked-later", "x-may-parse"])
def test_one_of_another_form_is_passed_over(note, value):
    assert not is_refused({note: value})
