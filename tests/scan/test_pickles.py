"""Pickles are read as Python wrote them, and nothing in one is run."""

import collections
import dataclasses
import datetime
import decimal
import pathlib
import pickle
import sys
import uuid

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobcompat.frameworks.rq import messages
from jobcompat.scan.pickles import machine
from jobcompat.scan.pickles.imports import Modules

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
PLAIN = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=10
)


@dataclasses.dataclass
class Order:
    id: object

    class Line:
        pass


Point = collections.namedtuple("Point", "x y")
SHARED = [1]
VALUES = [
    ((1, (2,)), [1, [2]]),
    ([{1}, frozenset([2]), collections.deque([3])], [[1], [2], [3]]),
    ([collections.OrderedDict(a=1), collections.Counter("a"), {1: 2}], [{"a": 1}, {"a": 1}, {"1": 2}]),
    ([SHARED, SHARED], [[1], [1]]),
    ([b"\xff", b"", bytearray(b"a")], ["\xff", "", "a"]),
    (datetime.datetime(2026, 1, 2, 3, 4, 5, 6, fold=1), "2026-01-02T03:04:05.000006Z"),
    ([datetime.date(2026, 1, 2), datetime.timedelta(1, 2)], ["2026-01-02", "P1DT2S"]),
    ([decimal.Decimal("1.50"), pathlib.PurePosixPath("/a/b")], ["1.50", "/a/b"]),
    (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    ([Order(Order(1)), Order.Line(), Point(1, 2)], [{"id": {"id": 1}}, {}, [1, 2]]),
]


def decoded(data):
    fields = dict.fromkeys(messages.FIELDS) | {"data": data}
    (job,) = messages.decode(fields, id="", queue="", place="ready")
    return job


def job_with(argument, protocol=None):
    return decoded(pickle.dumps(("mail", None, (argument,), {}), protocol))


def job_of(opcodes):
    """They leave its one argument on the stack."""
    return decoded(b"(Vmail\nN" + opcodes + pickle.TUPLE1 + b"}t.")


@settings(max_examples=30)
@given(PLAIN, st.sampled_from(PROTOCOLS))
def test_plain_data_is_read_as_it_was_written(value, protocol):
    assert job_with(value, protocol).forms == ({"args": [value], "kwargs": {}},)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_other_values_are_read_as_a_schema_has_them(protocol):
    assert [job_with(value, protocol).forms[0]["args"][0] for value, _ in VALUES] == [
        json for _, json in VALUES
    ]
    assert job_with(Order.Line(), protocol).objects["args", 0].path == f"{__name__}.Order.Line"


def test_nothing_is_imported_or_called(tmp_path, monkeypatch):
    (tmp_path / "never_imported.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    job = job_of(b"(cnever_imported\nf\n)Rcos\nmkdir\n(V%b\ntRl" % bytes(tmp_path / "made"))
    assert job.imports == (("never_imported", "f"), ("os", "mkdir"))
    assert "never_imported" not in sys.modules
    assert not (tmp_path / "made").exists()


def test_an_object_may_contain_itself():
    order = Order(None)
    order.id = order
    assert job_with(order).forms[0]["args"] == [{"id": None}]


@pytest.mark.parametrize(
    "opcodes",
    [
        pytest.param(b"N" + b"2\x86" * 60, id="doubling tuples"),
        pytest.param(b"N" + b"\x85" * 100_000, id="deep tuples"),
        pytest.param(b"}" * 40 + b"V'\"\n" + b"Ns" * 40, id="keys whose text doubles"),
        pytest.param(b"(X\0\0\x10\0" + bytes(2**20) + b"2" * 100 + b"l", id="one long text again and again"),
        pytest.param(b"\x8b\0\0\1\0" + b"\1" * 2**16, id="a long number"),
        pytest.param(b"(" + b"".join(b"cm\nn%d\n" % n for n in range(2000)) + b"l", id="many imports"),
        pytest.param(
            b"(cm\nC\n)R(V__dict__\n}" + b"NN" * 5000 + b"db" + b"2" * 5000 + b"l", id="a long state"
        ),
    ],
)
def test_a_short_pickle_cannot_stand_for_much_work(opcodes):
    job = job_of(opcodes)
    assert (job.forms, "too large to read" in job.unreadable) == ((), True)


@pytest.mark.parametrize("opcodes", [b"\x8e" + b"\x7f" * 8, b"h\1", b"NNs", b"NN\x93", b"00000", b"?"])
def test_what_no_pickler_writes_is_refused(opcodes):
    assert job_of(opcodes).unreadable == "it is no whole pickle"


def test_a_pickle_with_too_many_opcodes_is_refused(monkeypatch):
    monkeypatch.setattr(machine, "MOST_OPCODES", 100)
    assert job_with(list(range(100))).unreadable == "its pickle is too large to read"


@given(
    st.sampled_from(PROTOCOLS), st.lists(st.tuples(st.integers(0, 2000), st.binary(max_size=2)), max_size=3)
)
def test_a_damaged_pickle_is_read_or_said_to_be_unreadable(protocol, edits):
    data = bytearray(pickle.dumps(("mail", None, [value for value, _ in VALUES], {}), protocol))
    for place, new in edits:
        data[place % len(data) : place % len(data) + 1] = new
    job = decoded(bytes(data))
    assert job.unreadable or msgspec.json.encode(job.forms[0])


@pytest.mark.parametrize(
    ("path", "is_missing"),
    [
        ("shop.own:Order", False),
        ("shop.own:Gone", True),
        ("shop.generic:Box", False),
        ("shop.generic:Pair", False),
        ("shop.generic:Gone", True),
        *(
            (path, False)
            for path in ("shop.models:Order.Line", "shop:Sale", "shop.all:Any", "shop.newer:Any")
        ),
        *((path, False) for path in ("redis.client:Redis", "datetime:date", "../shop:Any", "bills:Bill")),
        *(
            (path, True)
            for path in ("shop.models:Gone", "shop.gone:Order", "shop.models:Local", "bills:Gone")
        ),
    ],
)
def test_a_class_is_looked_for_in_the_source_of_the_app_alone(tmp_path, path, is_missing):
    files = {
        "shop/__init__.py": "from shop.models import Order as Sale",
        "shop/models.py": "# Gone\nif True:\n    class Order: ...\ndef f():\n    class Local: ...",
        "shop/all.py": "from library import *",
        "shop/own.py": "from .models import *\nfrom shop.own import *",
        "shop/newer.py": "syntax of a later Python",
        "shop/generic.py": "class Box[T = int]: ...\ntype Pair[T] = tuple[T, T]\nlabel = t'{Box}'",
        "bills.py": "Bill = make()",
        "redis/redis.conf": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    modules = Modules({"shop.models.f": tmp_path / "shop/models.py"})
    assert bool(modules.missing([path.split(":")])) == is_missing
