"""The worked examples do what their comments say, and the editors' schema is that of the model."""

import json

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from jobcompat.api.schemas import contract_schema
from jobcompat.assets import asset
from jobcompat.checks.offline import compare
from jobcompat.contracts import files

EXAMPLES = asset("schemas") / "examples"
SCHEMA = json.loads((asset("schemas") / "contract.schema.json").read_text())
STEPS = [
    ("charge", "0-start", "1-read-both", set()),
    ("charge", "1-read-both", "2-write-new", set()),
    ("charge", "2-write-new", "3-drop-old", {"READER_DROPPED"}),
    ("charge", "0-start", "shortcut", {"PAYLOAD_REJECTED", "INTENT_CHANGED"}),
    ("additive", "0-start", "1-add-locale", set()),
    ("transformer", "0-start", "1-read-both", set()),
    ("transformer", "0-start", "swapped", {"INTENT_CHANGED"}),
    ("avro", "0-start", "1-add-carrier", set()),
    ("avro", "0-start", "micros", {"INTENT_CHANGED"}),
]


@pytest.mark.parametrize(("example", "previous", "next", "codes"), STEPS)
def test_a_release_against_the_one_before(example, previous, next, codes):
    report = compare(*(files.load(EXAMPLES / example / release).contracts for release in (previous, next)))
    assert {finding.code for job in report.jobs for finding in job.findings if finding.blocks} == codes


def test_every_release_is_checked():
    checked = {EXAMPLES / example / release for example, *releases, _ in STEPS for release in releases}
    assert checked == {file.parent for file in EXAMPLES.rglob("*.job.yaml")}


def test_the_schema_is_current():
    assert json.loads(json.dumps(contract_schema())) == SCHEMA, "see jobcompat/api/schemas.py"
    Draft202012Validator.check_schema(SCHEMA)


def test_the_schema_takes_every_example_alone_and_in_a_list():
    contracts = [YAML(typ="safe").load(file) for file in EXAMPLES.rglob("*.job.yaml")]
    assert contracts
    for document in [*contracts, contracts]:
        Draft202012Validator(SCHEMA).validate(document)


@pytest.mark.parametrize(
    "document",
    [
        {"name": "mail", "qeue": "slow"},
        [{"name": "mail", "qeue": "slow"}],
        {"name": "mail", "input": {"schema": {}, "qeue": "slow"}},
    ],
)
def test_the_schema_refuses_a_misspelt_key(document):
    assert not Draft202012Validator(SCHEMA).is_valid(document)
