"""Each sort of value goes through the real kombu into each use, and the verdict must match what happens."""

import base64
import datetime
import decimal
import hashlib
import uuid

import pytest
from kombu.utils import json

NAMES = {module.__name__: module for module in (base64, datetime, decimal, hashlib, uuid)}
MADE = [
    "str(uuid.uuid4())",
    "uuid.uuid4()",
    "str(7).encode()",
    "datetime.datetime.now()",
    "datetime.datetime.now().timestamp()",
    "decimal.Decimal(7)",
    "sorted(str(7))",
    "{key: 1 for key in str(7)}",
]
USES = [
    "uuid.UUID(x)",
    "x.encode()",
    "x.decode()",
    "x.items()",
    "x.append(1)",
    "x.isoformat()",
    "x.as_tuple()",
    "hashlib.sha256(x)",
    "base64.b64encode(x)",
    "datetime.datetime.fromisoformat(x)",
    "datetime.datetime.fromtimestamp(x)",
]


def fails_by_its_type(use, made):
    try:
        eval(use, NAMES | {"x": json.loads(json.dumps(eval(made, dict(NAMES))))})
    except (TypeError, AttributeError):
        return True
    except ValueError:
        return False
    return False


@pytest.mark.parametrize("made", MADE)
def test_a_new_use_is_refused_just_where_it_fails(app, made):
    def release(uses):
        task = "@shared_task\ndef job{0}(x): use({1})\ndef call{0}(): job{0}.delay({2})\n"
        tasks = (task.format(number, use, made) for number, use in enumerate(uses))
        return app("import base64, decimal, hashlib\n" + "".join(tasks))

    refused = release(USES).refused_after(release(["x"] * len(USES)))
    assert refused == {f"shop.tasks.job{n}" for n, use in enumerate(USES) if fails_by_its_type(use, made)}
