import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobcompat import InvalidInput
from jobcompat.contracts.documents import json_nodes, read_json
from jobcompat.contracts.scalars import model_value
from jobcompat.contracts.yaml_parser import yaml_nodes

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=20), inner, max_size=4),
)


def test_json_may_have_a_byte_order_mark_tabs_and_crlf():
    assert read_json(b'\xef\xbb\xbf{\r\n\t"a":\t[1, 2.5, "\xc3\xa9"]\r\n}') == {"a": [1, 2.5, "é"]}


@pytest.mark.parametrize(
    ("data", "cause", "place"),
    [
        (b'{"a": [1, {"x": 1, "\\u0078": 2}]}', "duplicate key `x`", ("a", 1)),
        (b'{"a": 1, "a": {"b": 1, "b": 2}', "duplicate key `a`", ()),
        (b'{"a": NaN}', "not a number", ("a",)),
        (b"[-Infinity]", "not a number", (0,)),
        (b"[1e999]", "not a number", (0,)),
        (b"9" * 9000, "not a number", ()),
        (b"[" * 100_000, "more than 100 levels", ()),
        (b"[" * 101 + b"]" * 101, "more than 100 levels", (0,) * 100),
        (b'"\\ud800"', "lone surrogate", ()),
        (b'{\n"a": 1,\n}', "not JSON: .*comma", ()),
        (b"", "not JSON", ()),
        ("{}".encode("utf-16"), "not UTF-8", ()),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_json_is_refused_with_its_cause(data, cause, place):
    with pytest.raises(InvalidInput, match=cause) as caught:
        read_json(data)
    assert caught.value.place == place


@given(values)
def test_json_is_read_the_same_as_yaml(value):
    (node,) = yaml_nodes(json.dumps([value]))
    assert model_value(node, object) == [value]


@given(values, st.sampled_from([2, "\t"]))
def test_json_lines_follow_any_value(value, indent):
    text = json.dumps({"first": value, "last": 1}, indent=indent)
    assert json_nodes(text).child("last").line == text.count("\n")
