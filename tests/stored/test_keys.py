"""Users store the keys of findings. keys.jsonl has them as a release gave them: add to it, and edit none."""

import json
from pathlib import Path

import pytest

from jobcompat.checks.catalogue import catalogue
from jobcompat.checks.change import Party
from jobcompat.checks.intent.tree import Failed
from jobcompat.checks.judge import judge
from jobcompat.confluent.compatibility import levels
from jobcompat.contracts.model import Contract, Shape
from jobcompat.formats.solver import fingerprints, terms
from jobcompat.formats.solver.phrases import Form
from scenarios import Result

LINES = Path(__file__).with_name("keys.jsonl").read_text(encoding="utf-8").splitlines()
CASES = {case["name"]: case for case in map(json.loads, LINES)}


class Recording(dict):
    """A table that notes what is looked up in it."""

    def __init__(self, table):
        super().__init__(table)
        self.used = set()

    def __getitem__(self, key):
        self.used.add(key)
        return super().__getitem__(key)


def findings_of(case):
    return Result(case["previous"], case["next"]).findings


def keys(findings):
    return sorted(f"{each['code']} {key}" for each in findings for key in each.get("parts", [each["key"]]))


def kinds_of(base):
    return {kind for child in base.__subclasses__() for kind in kinds_of(child) or [child]}


@pytest.fixture(autouse=True)
def nothing_remembered():
    judge.cache_clear()
    yield
    judge.cache_clear()


@pytest.mark.parametrize("name", CASES)
def test_a_key_is_as_it_was_released(name):
    assert keys(findings_of(CASES[name])) == CASES[name]["keys"]


@pytest.fixture
def reworded(monkeypatch):
    for form in Form:
        monkeypatch.setattr(form, "_value_", f"reworded: {form.value}")
    names = {kind: kind.__name__ for kind in [*kinds_of(terms.Term), Failed]}
    for kind in names:
        kind.__name__ = kind.__qualname__ = f"Renamed{kind.__name__}"
    yield
    for kind, name in names.items():
        kind.__name__ = kind.__qualname__ = name


def test_other_wording_and_other_class_names_change_no_key(reworded):
    found = {name: findings_of(case) for name, case in CASES.items()}
    assert any("reworded" in finding["message"] for finding in found["protobuf: oneof"])
    assert {name: keys(found[name]) for name in CASES} == {name: CASES[name]["keys"] for name in CASES}


def test_every_code_and_every_tag_is_pinned(monkeypatch):
    forms, kinds = Recording(fingerprints.FORM_TAGS), Recording(fingerprints.TERM_TAGS)
    monkeypatch.setattr(fingerprints, "FORM_TAGS", forms)
    monkeypatch.setattr(fingerprints, "TERM_TAGS", kinds)
    codes = {finding["code"] for case in CASES.values() for finding in findings_of(case)}
    # Only git gives the first, which never blocks. test_export.py has the key of the second.
    assert catalogue().keys() - codes == {"DEPLOY_FIRST", "GENERATION_STILL_NEEDED"}
    # No release has given a key with an empty union.
    assert set(Form) - forms.used == {Form.EMPTY_UNION}
    assert kinds_of(terms.Term) - kinds.keys() == {terms.Ref, terms.Values}
    # It stands only behind references, which count by their keys.
    assert kinds.keys() - kinds.used == {terms.Evaluated}


@pytest.mark.parametrize(
    ("previous", "next", "released"),
    [
        (
            "message A { int32 n = 1; }",
            "message A { int32 n = 2; }",
            ["INTENT_CHANGED f5e4b38d9973", "INTENT_CHANGED f748f1027185"],
        ),
        (
            "message A {} message B {}",
            "message B {} message A {}",
            [
                "INTENT_CHANGED 488a6eb9699e",
                "INTENT_CHANGED 564b89d5954a",
                "INTENT_CHANGED bf35fb41215c",
                "INTENT_CHANGED fb8cb73f8d81",
            ],
        ),
        ("message A {} message B {}", "message A {}", ["PAYLOAD_REJECTED 7081774cc8af"]),
    ],
)
def test_the_key_of_a_subjects_own_finding_is_as_it_was_released(previous, next, released):
    def contract(messages):
        return Contract("s", input=Shape(f'syntax = "proto3"; {messages}', "protobuf", "A"))

    report = levels.judge(contract(next), [Party("1", contract(previous), 1)], "FULL")
    assert keys(report.json()["jobs"][0]["findings"]) == released
