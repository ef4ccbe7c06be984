"""Other ways to bind arguments than Python's: Ruby's, and types that hold only in a whole call."""

import pytest

from scenarios import Result

ID = {"name": "id", "kind": "positional-only"}
BOX = {"type": "object", "properties": {"size": {"type": "integer"}}, "required": ["size"]}


def placed(name, **more):
    return {"name": name, "kind": "positional-only", **more}


def keyword(name, **more):
    return {"name": name, "kind": "keyword-only", **more}


def reading(*keys, needs=()):
    return {"properties": {key: {} for key in (*keys, *needs)}, "required": [*needs]}


def ruby(call, *parameters):
    """The call is a count of positional arguments, then the names of the others."""
    calls = [{"args": call[0], "kwargs": call[1:]}]
    return {"parameters": [ID, *parameters], "calls": calls, "binding": "ruby", "traced": True}


def converting(count, *parameters):
    listed = [placed("box", type=BOX), *parameters]
    return {"parameters": listed, "calls": [{"args": count}], "converted": ["box"], "traced": True}


def report(old, new):
    return Result(*({"format": "call", "schema": schema} for schema in (old, new)))


OPTIONS = placed("options", default={})
COUNTRY = keyword("country", default=None)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (ruby([1, "country"], OPTIONS), ruby([1, "country"], COUNTRY), ("accepted", "accepted")),
        (ruby([1, "country"], COUNTRY), ruby([1, "country"], OPTIONS), ("accepted", "accepted")),
        (ruby([1, "country"], COUNTRY), ruby([1, "country"], placed("opts")), ("accepted", "accepted")),
        (
            ruby([1, "country"], COUNTRY),
            ruby([2], placed("country", default=None)),
            ("changes-intent", "rejected"),
        ),
        (ruby([1]), ruby([1, "country"], COUNTRY), ("accepted", "rejected")),
        (ruby([1, "a"], OPTIONS), ruby([1, "country"], COUNTRY), ("rejected", "accepted")),
        (ruby([2], OPTIONS), ruby([1, "country"], COUNTRY), ("rejected", "accepted")),
        (ruby([1, "a"], OPTIONS), ruby([2, "a"], placed("n"), OPTIONS), ("changes-intent", "rejected")),
        (
            ruby([1, "from"], keyword("from")),
            ruby([1, "from"], keyword("from"), keyword("in", default=1)),
            ("accepted", "accepted"),
        ),
        (ruby([1, "from"], keyword("from")), ruby([1, "to"], keyword("to")), ("rejected", "rejected")),
        (
            ruby([1, "a"], OPTIONS | {"uses": reading("a")}),
            ruby([1, "a", "b"], OPTIONS | {"uses": reading("a", needs=["b"])}),
            ("rejected", "accepted"),
        ),
        (
            ruby([1, "a"], OPTIONS | {"uses": reading("a")}),
            ruby([1, "b"], OPTIONS | {"uses": reading("b")}),
            ("changes-intent", "changes-intent"),
        ),
        (
            ruby([1, "country"], COUNTRY),
            ruby([1, "land"], OPTIONS | {"uses": reading("land")}),
            ("changes-intent", "rejected"),
        ),
        (ruby([1, "a"], {"name": "rest", "kind": "var-positional"}), ruby([1]), ("rejected", "accepted")),
    ],
)
def test_ruby_gathers_keywords_in_a_hash_where_a_method_takes_none(old, new, expected):
    assert report(old, new).outcomes() == expected
    assert report(old, old).findings == []


def test_the_help_for_ruby_is_in_ruby():
    job = report(ruby([1]), ruby([2, "from"], placed("locale", default="en"), keyword("from")))
    assert '(id, locale = "en", from: nil)' in job.findings[0]["help"]


def test_a_converted_parameter_needs_a_call_with_every_argument():
    job = report(converting(1), converting(2, placed("fast", default=False)))
    assert job.outcomes() == ("rejected", "rejected")
    assert all("new field" in finding["help"] for finding in job.findings)
    assert report(converting(1), converting(1)).outcomes() == ("accepted", "accepted")


def test_calls_that_are_only_assumed_leave_no_parameter_unconverted():
    old = converting(2, placed("fast", default=False)) | {"otherCalls": True}
    new = converting(2, placed("quick", default=False)) | {"otherCalls": True}
    assert report(old, new).verdict == "compatible"
