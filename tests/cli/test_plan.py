"""`jobcompat plan`: what it prints, and the files that it writes."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jobcompat.assets import asset
from jobcompat.cli.commands.plan.contract_file import contract_file
from jobcompat.contracts.files import load
from jobcompat.contracts.parser import parse_contracts
from repositories import commit
from scenarios import INT, TEXT, avro, job, obj, proto, shape

CHARGE = asset("schemas") / "examples/charge"
MIGRATE = ("plan", str(CHARGE / "3-drop-old"), "--against", str(CHARGE / "0-start"))
USER = obj("id", id=INT)


@pytest.fixture
def plan(run, write):
    def plan(today, wanted, *more):
        old, new = write("old.json", json.dumps(today)), write("new.json", json.dumps(wanted))
        return run("plan", new, "--against", old, *more)

    return plan


def tree(folder):
    return {str(file): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def test_a_migration_is_shown_and_written(run, snapshot):
    result = run(*MIGRATE, "--output", "out")
    assert result.exit_code == 0
    assert result.output + Path("out/release-1/charge.job.yaml").read_text() == snapshot


def test_a_dead_end_shows_its_cause_and_the_proposals(plan, snapshot):
    result = plan(*(job(shape(USER, ms=ms)) for ms in ("payload.id * 1000", "payload.id")), "--output", "out")
    assert (result.exit_code, Path("out").exists()) == (1, False)
    assert result.output == snapshot


def test_the_rollout_and_a_change_of_nothing(run, plan):
    assert "plan: 2 releases." in run(*MIGRATE, "--rollout", "workers-first").output
    assert plan(job(USER), job(USER)).output == "plan: nothing changes.\n"


def test_an_acknowledgement_is_asked_for_and_then_goes_with_each_release(plan, run):
    sides = job(USER, dedupeScope="tenant"), job(USER, dedupeScope="user")
    (finding,) = json.loads(plan(*sides, "--format", "json").stdout)["releases"][0]["acknowledge"]
    assert f"--acknowledge {finding['key']} " in plan(*sides).output
    plan(*sides, "--acknowledge", finding["key"], "--reason", "no", "--output", "out")
    assert run("check", "out/release-1", "--against", "old.json").exit_code == 0


def test_a_plan_starts_from_a_git_ref(run, write, repository):
    write("jobs/charge.job.yaml", (CHARGE / "0-start/charge.job.yaml").read_text())
    commit()
    write("jobs/charge.job.yaml", (CHARGE / "shortcut/charge.job.yaml").read_text())
    assert (
        len(json.loads(run("plan", "jobs", "--against", "git:HEAD", "--format", "json").stdout)["releases"])
        == 3
    )


def test_a_new_app_has_a_plan_too(run, server, app_name):
    result = run(*MIGRATE[:2], "--url", server.url, "--app", app_name)
    assert (result.exit_code, "plan: 2 releases." in result.output) == (0, True)


@pytest.mark.parametrize(
    ("today", "wanted"),
    [
        (job(avro(n="int")), job(avro({"name": "a", "type": ["null", "string"], "default": None}, n="long"))),
        (job(proto("int32 a = 1;\n  string b = 2;\n")), job(proto("int32 a = 1;\n reserved 2; bool c = 3;"))),
        (
            job(TEXT),
            [job(USER) | {"name": name} for name in ("a/b", "a_b", "A_B", "..", ".x", "é", "x" * 255)],
        ),
        (job(TEXT), job(TEXT | {"x-own": {"type": None}})),
    ],
)
def test_the_files_load_back_equal(plan, today, wanted):
    releases = json.loads(plan(today, wanted, "--output", "out", "--format", "json").stdout)["releases"]
    assert releases
    for release in releases:
        written = load(f"out/release-{release['number']}").contracts
        assert {c.digest for c in written} == {c.digest for c in parse_contracts(release["contracts"])}


def test_a_schema_that_was_bundled_loads_back_equal(run, write):
    write("new/a.job.yaml", "name: a\ninput: {schema: a.json}\n---\nname: b\ninput: {schema: b.proto}")
    write("new/a.json", '{"properties": {"id": {"$ref": "id.json"}}}')
    write("new/id.json", '{"type": "integer"}')
    write("new/b.proto", 'syntax = "proto3";\nimport "c.proto";\nmessage B {\n  C c = 1;\n}\n')
    write("new/c.proto", 'syntax = "proto3";\nmessage C {}\n')
    write("old.json", '{"name": "gone", "reads": [{"schema": true}]}')
    assert run("plan", "new", "--against", "old.json", "--output", "out").exit_code == 0
    assert load("out/release-2").contracts == load("new").contracts


WORDS = st.text() | st.sampled_from(
    ["null", "NO", "1e3", "0o7", "1_0", "<<", "=", "~", "type", "a\n b ", "2026-01-01"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
    max_leaves=8,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(VALUES, WORDS)
def test_any_value_loads_back_equal(value, word):
    document = job(shape({"const": value, "x-own": value, "properties": {word: TEXT}}, fact=word))
    (contract,) = parse_contracts(document)
    suffix, text = contract_file(contract.document())
    Path(f"a{suffix}").write_text(text, encoding="utf-8")
    assert load(f"a{suffix}").contracts[0].digest == contract.digest


def test_an_earlier_plan_is_replaced_whole(run):
    Path("out").mkdir()
    run(*MIGRATE, "--output", "out")
    assert run(*MIGRATE, "--output", "out", "--rollout", "workers-first").exit_code == 0
    assert sorted(entry.name for entry in Path("out").glob("release-*")) == ["release-1", "release-2"]


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("name", ["notes.txt", "release-1/charge.job.yaml", "release-1/mine.job.yaml"])
def test_what_a_plan_did_not_write_is_never_touched(run, write, earlier, name):
    if earlier:
        run(*MIGRATE, "--output", "out")
    write(f"out/{name}", "mine")
    before = tree("out")
    result = run(*MIGRATE, "--output", "out")
    assert (result.exit_code, result.stdout, tree("out")) == (2, "", before)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("new", "needs a start"),
        ("new --against old --url http://127.0.0.1", "not both"),
        ("new --against old --output new/plan", "is among the contracts"),
        ("new --against old --output old/invoice.yaml", "is not a folder"),
    ],
)
def test_bad_usage_exits_with_2(run, releases, arguments, cause):
    result = run("plan", *arguments.split())
    assert (result.exit_code, cause in result.stderr) == (2, True)
