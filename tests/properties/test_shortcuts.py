"""Comparing two schemas part by part changes no report: it is held against the search alone."""

from contextlib import contextmanager
from unittest.mock import patch

from jobcompat import InvalidInput, compare
from jobcompat.checks import judge
from jobcompat.checks.pairs.differences import ANY
from properties import json_schemas, models, test_avro, test_protobuf
from properties.seeded import for_many_seeds


@contextmanager
def by_search_alone():
    with (
        patch("jobcompat.checks.asker.judge", judge.judge.__wrapped__),
        patch("jobcompat.checks.judge.is_plainly_safe", return_value=False),
        patch("jobcompat.checks.judge.without_unsent_parameters", return_value=None),
        patch("jobcompat.checks.pairs.field_diff.difference", return_value=ANY),
        patch("jobcompat.checks.pairs.first_fit.implies", return_value=False),
        patch("jobcompat.checks.rules.rejections.implies", return_value=False),
    ):
        yield


def hold(old, new, **shape):
    contracts = [{"name": "job", "input": {"schema": side, **shape}} for side in (old, new)]
    try:
        (quick,) = compare(*contracts)["jobs"]
    except InvalidInput as error:
        assert "send nothing" in str(error)
        return
    with by_search_alone():
        (slow,) = compare(*contracts)["jobs"]
    if any(finding["code"] == "UNPROVEN" for finding in slow["findings"]):
        return
    warned = [[f["key"] for f in job["findings"] if f["code"] == "FIELD_IGNORED"] for job in (quick, slow)]
    # That warning is given once for a shared definition.
    assert set(warned[0]) <= set(warned[1]) and bool(warned[0]) == bool(warned[1]), (old, new)
    slow["findings"] = [f for f in slow["findings"] if f["key"] not in set(warned[1]) - set(warned[0])]
    assert quick == slow, (old, new)


@for_many_seeds
def test_models(rng):
    old = models.schema(rng)
    hold(old, models.edited(rng, old))


@for_many_seeds
def test_any_json_schema(rng):
    hold(*json_schemas.pair(rng))


@for_many_seeds
def test_calls(rng):
    old = models.signature(rng)
    hold(old, models.edited_signature(rng, old), format="call")


@for_many_seeds
def test_calls_with_further_parameters(rng):
    shared = models.signature(rng, model=lambda _: {})
    shared |= {"traced": rng.random() < 0.5, "binding": rng.choice(["python", "ruby"])}
    if rng.random() < 0.3:
        shared["calls"].append(rng.choice([{"args": len(shared["parameters"]) + 1}, {"kwargs": ["e"]}]))
    hold(*(models.with_further_parameters(rng, shared) for _ in range(2)), format="call")


@for_many_seeds
def test_avro_schemas(rng):
    hold(*test_avro.pair(rng), format="avro")


@for_many_seeds
def test_protobuf_messages(rng):
    hold(*test_protobuf.pair(rng), format="protobuf", message="Job")
