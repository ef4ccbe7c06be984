"""Which checks a server runs itself."""

import asyncio

import pytest

from jobcompat.checks import offline
from jobcompat.contracts.model import Contract, Shape
from jobcompat.formats.haste import keep_time
from jobcompat.registry.checkers.quick import QuickChecks
from jobcompat.values import MISSING


def at_once(*calls):
    async def run():
        quick = QuickChecks()
        return [quick(*call) for call in calls]

    return asyncio.run(run())


def comparison(shape):
    return offline.compare, [], [Contract("job", input=shape)]


def test_a_small_check_gives_the_same_report(monkeypatch):
    monkeypatch.setattr("jobcompat.registry.checkers.quick._MOST_SECONDS", 60)
    function, *arguments = call = comparison(Shape({"type": "object", "required": ["to"]}))
    assert at_once(call, call) == [function(*arguments), MISSING]


@pytest.mark.parametrize(
    "shape",
    [
        Shape({"pattern": "(a+)+b"}),
        Shape({"$ref": "#/$defs/a", "$defs": {"a": {}}}),
        Shape({"minItems": 1000}),
        Shape({"title": "long" * 5000}),
        Shape({"type": "object"}, intent={"one": "1"}),
        Shape('syntax = "proto3"; message Job {}', "protobuf"),
    ],
)
def test_what_may_keep_native_code_busy_is_left_to_a_checker(monkeypatch, shape):
    monkeypatch.setattr("jobcompat.registry.checkers.quick._MOST_SECONDS", 60)
    assert at_once(comparison(shape)) == [MISSING]


def test_a_check_that_goes_on_is_dropped():
    def endless():
        while True:
            keep_time()

    assert at_once((endless,)) == [MISSING]
