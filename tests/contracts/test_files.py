import json
from pathlib import Path

import pytest

from jobcompat import InvalidInput, compare
from jobcompat.contracts import sources
from jobcompat.contracts.files import load

INVOICE = """\
name: send_invoice
taskVersion: "2"
input:
  schema:
    type: object
    description: |
      Two
      lines.
    properties:
      note: {type: ["null", string]}
"""


def ids(path):
    return [contract.id for contract in load(path).contracts]


def error_of(path):
    with pytest.raises(InvalidInput) as caught:
        load(path)
    return str(caught.value)


@pytest.fixture
def read(write):
    return lambda text: load(write("a.job.yaml", text)).contracts[0]


def test_a_file_holds_a_contract_a_list_or_several_documents(write):
    assert ids(write("one.yaml", "name: a")) == ["a"]
    assert ids(write("list.json", '[{"name": "a"},\n\t{"name": "b"}]')) == ["a", "b"]
    assert ids(write("many.yaml", "---\nname: a\n---\n- name: b\n- name: c\n---\n")) == ["a", "b", "c"]


def test_a_folder_is_searched_at_any_depth_but_not_where_others_code_is(write):
    write("jobs/a.job.yaml", "name: a")
    write("jobs/deep/er/b.job.yml", "name: b")
    write("jobs/z.JOB.JSON", '{"name": "z"}')
    write("jobs/env/pyvenv.cfg", "")
    for name in (".git/x.job.yaml", "node_modules/p/x.job.yaml", "env/x.job.yaml", "._x.job.yaml", "x.yaml"):
        write(f"jobs/{name}", "name: x")
    assert ids("jobs") == ["a", "b", "z"]


def test_linked_folders_are_followed_once(write):
    write("jobs/a.job.yaml", "name: a")
    write("shared/b.job.yaml", "name: b")
    Path("jobs/shared").symlink_to("../shared")
    Path("jobs/loop").symlink_to(".")
    assert ids("jobs") == ["a", "b"]


def test_no_contracts_is_an_error(write):
    write("jobs/a.yaml", "name: a")
    assert error_of("jobs").startswith("jobs: there are no contracts here; their files are named *.job.yaml")
    assert error_of(write("empty.yaml", "# nothing\n")) == "empty.yaml: there are no contracts here"
    assert error_of(write("none.json", "[]")) == "none.json: there are no contracts here"
    assert error_of("gone") == "cannot read gone: no such file or directory"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + INVOICE,
        INVOICE.replace("\n", "\r\n"),
        INVOICE.replace('"2"', "2"),
        INVOICE.replace('"null"', "null"),
        INVOICE.replace("name: ", "name:\t"),
        f"%YAML 1.2\n---\n{INVOICE}...\n",
    ],
)
def test_a_file_as_people_save_it_is_the_same_as_a_clean_one(read, saved):
    assert read(saved).digest == read(INVOICE).digest


def test_what_must_be_text_stays_as_typed(read):
    contract = read("""
        name: 1e3
        id: 007
        taskVersion: 1.10
        queue: null
        dedupeScope: true
        scheduleIds: [0x10, 2026-01-01]
        input:
          schema: true
          intent: {n: 5, price: 1.50, flag: true, none: null, both: [1, 1.0]}
    """)
    assert (contract.name, contract.id, contract.task_version) == ("1e3", "007", "1.10")
    assert (contract.queue, contract.dedupe_scope) == (None, "true")
    assert contract.schedule_ids == ("0x10", "2026-01-01")
    assert contract.input.intent == {
        "n": "5",
        "price": "1.50",
        "flag": "true",
        "none": "null",
        "both": ("1", "1.0"),
    }


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *[
            (text, text)
            for text in ("2026-01-01", "2026-01-01T10:00:00Z", "12:30:45", "NO", "on", "1_000", "=")
        ],
        ("{404: a, 1.10: b, true: c, null: d}", {"404": "a", "1.10": "b", "true": "c", "null": "d"}),
        ("[12, -1.5, 1e3, 0x1F, 0o17, True, ~, '5']", [12, -1.5, 1000.0, 31, 15, True, None, "5"]),
        ("[!!str 5, !!int '5']", ["5", 5]),
        ("{url: https://example.com/a?b, type: null}", {"url": "https://example.com/a?b", "type": None}),
        ('"\\ud83d\\ude00"', "😀"),
        ("{'<<': {a: 1}}", {"<<": {"a": 1}}),
    ],
)
def test_an_example_is_read_as_yaml_1_2_without_dates(read, typed, value):
    payload = read(f"name: a\nexamples:\n- payload: {typed}").examples[0].payload
    assert json.dumps(payload) == json.dumps(value)


def test_null_names_a_type_only_where_a_type_stands(read):
    contract = read("""
        name: a
        input:
          schema:
            required: [404]
            const: {type: null}
            properties:
              404: {type: null}
              default: {type: [null, string], default: null, enum: [null, {type: null}]}
    """)
    assert contract.input.schema == {
        "required": ["404"],
        "const": {"type": None},
        "properties": {
            "404": {"type": "null"},
            "default": {"type": ["null", "string"], "default": None, "enum": [None, {"type": None}]},
        },
    }


def test_anchors_and_merge_keys(write):
    text = """
        - &a {name: a, queue: first, input: {schema: &s {type: string}}}
        - &b {name: b, queue: second, taskVersion: 1.10}
        - name: c
          <<: [*a, *b]
          output: {schema: *s}
    """
    a, _, c = load(write("jobs.yaml", text)).contracts
    assert (c.name, c.queue, c.task_version, c.input, c.output) == ("c", "first", "1.10", a.input, a.input)


@pytest.mark.parametrize("key", ["123456789012", "12345678e012", "000000000001"])
def test_acknowledgements_stand_beside_the_contracts(write, key):
    write("jobs/a.job.yaml", "name: a")
    write("jobs/acknowledged.yaml", f"- key: {key}\n  reason: 2026")
    for path in ("jobs", "jobs/a.job.yaml"):
        assert [(given.key, given.reason) for given in load(path).acknowledgements] == [(key, "2026")]


def test_a_bad_acknowledgement_has_its_line(write):
    write("acknowledged.yaml", "- {key: a, reason: b}\n- key: c\n")
    assert error_of(write("a.yaml", "name: a")) == "acknowledged.yaml:2: `reason` is missing"


def test_schemas_are_inlined_from_beside_the_contract(write):
    write("schemas/money.yaml", "type: [null, integer]")
    write("schemas/charge.json", '{"properties": {"amount": {"$ref": "money.yaml"}}}')
    write(
        "jobs/a.job.yaml",
        r"""
        name: a
        input: {schema: ../schemas/charge.json}
        reads: [{schema: ..\schemas\charge.json}, {schema: {$ref: ../schemas/money.yaml}}]
        """,
    )
    (contract,) = load("jobs").contracts
    assert contract.input.schema["$defs"]["money.yaml"]["type"] == ["null", "integer"]
    assert contract.reads[0] == contract.input
    assert contract.reads[1].schema["$defs"]["../schemas/money.yaml"]["type"] == ["null", "integer"]
    assert compare("jobs", "jobs")["verdict"] == "compatible"


def test_the_suffix_gives_the_format_unless_one_is_stated(write, read):
    write("a.avsc", '"string"')
    write("b.avsc", '{"type": "string"}')
    write("c.proto", 'syntax = "proto3"; message M {}')
    contract = read("""
        name: a
        reads:
        - {schema: a.avsc}
        - {schema: b.avsc, format: jsonschema}
        - {schema: long, format: avro}
        - {schema: [null, long], format: avro}
        - {schema: c.proto}
    """)
    assert [(shape.format, shape.schema) for shape in contract.reads] == [
        ("avro", "string"),
        ("jsonschema", {"type": "string"}),
        ("avro", "long"),
        ("avro", ["null", "long"]),
        ("protobuf", 'syntax = "proto3"; message M {}'),
    ]


def test_bundling_one_schema_leaves_a_file_that_another_shares_as_it_was(write):
    write("money.json", '{"type": "integer"}')
    first, second = "{name: a, input: {schema: {$ref: money.json}}}", "{name: b, input: {schema: money.json}}"
    assert load(write("jobs.yaml", f"[{first}, {second}]")).contracts[1].input.schema == {"type": "integer"}


def test_a_shared_schema_is_read_once_and_no_json_lines_are_computed(write, monkeypatch):
    write("s.json", "{}")
    write("jobs.json", json.dumps([{"name": f"j{n}", "input": {"schema": "s.json"}} for n in range(50)]))
    opened, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda file: opened.append(file.name) or read_bytes(file))
    monkeypatch.setattr(sources, "json_nodes", opened.append)
    load("jobs.json")
    assert opened == ["jobs.json", "s.json"]


def test_a_duplicate_job_id_names_both_places(write):
    write("jobs/a.job.yaml", "name: a\nid: same")
    write("jobs/b.job.yaml", "- name: b\n- name: same")
    assert error_of("jobs") == "jobs/b.job.yaml:2: duplicate task id `same`; it is at jobs/a.job.yaml:2 too"


BOMB = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
TOWER = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} {'[' * 60}*a{n}{']' * 60}\n" for n in range(30))
USES = "name: a\ninput:\n  schema: "
BAD = {
    "unknown key": {"a.yaml": "name: a\ninput:\n  shema: {}"},
    "no name": {"a.yaml": "- name: a\n---\n- name: b\n- id: c"},
    "empty name": {"a.yaml": "id: a\nname:"},
    "not a contract": {"a.yaml": "\njust text"},
    "duplicate key": {"a.yaml": "name: a\nqueue: b\n'name': c"},
    "duplicate numeric key": {"a.yaml": "name: a\ninput:\n  schema:\n    1: a\n    '1': b"},
    "duplicate key in JSON": {"a.json": '{"name": "a",\n "name": "b"}'},
    "bad JSON": {"a.json": '{"name": "a"\n "id": "b"}'},
    "unknown key in JSON": {"a.json": '[{"name": "a"},\n {"name": "b",\n  "qeue": "c"}]'},
    "comment in JSON": {"a.json": '{\n// why\n"name": "a"}'},
    "no-break space": {"a.yaml": "name:\xa0a\nid: b"},
    "tab": {"a.yaml": "name: a\ninput:\n\tschema: {}"},
    "bare conditional": {"a.yaml": "name: a\ninput:\n  intent:\n    n: payload.a ? 1 : 2"},
    "open bracket": {"a.yaml": "name: a\nscheduleIds: [a\nqueue: b"},
    "control character": {"a.yaml": "name: a\nid: \x07"},
    "Latin-1": {"a.yaml": b"name: a\nid: caf\xe9"},
    "tag": {"a.yaml": USES + "!include s.json"},
    "template": {"a.yaml": "name: {{ name }}"},
    "infinity": {"a.yaml": USES + "\n    maximum: .inf"},
    "unknown alias": {"a.yaml": "name: *a"},
    "recursive alias": {"a.yaml": USES + "&s\n    items: *s"},
    "alias bomb": {"a.yaml": BOMB},
    "long text aliased": {"a.yaml": f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 200}]"},
    "deep aliases": {"a.yaml": TOWER},
    "deep": {"a.yaml": "[" * 5000},
    "bad merge": {"a.yaml": "name: a\n<<: 1"},
    "missing schema": {"a.yaml": USES + "gone.json"},
    "schema is a folder": {"a.yaml": USES + "."},
    "schema is a URL": {"a.yaml": USES + "https://example.com/s.json"},
    "schema is a block of text": {"a.yaml": USES + "|\n    {}\n"},
    "bad schema file": {"a.yaml": USES + "s.json", "s.json": "{\n\n'a': 1}"},
    "empty schema file": {"a.yaml": USES + "s.yaml", "s.yaml": ""},
    "two schemas in a file": {"a.yaml": USES + "s.yaml", "s.yaml": "a: 1\n---\nb: 2"},
    "NaN in a schema file": {"a.yaml": USES + "s.json", "s.json": '{\n"maximum": NaN}'},
    "missing reference": {"a.yaml": USES + "s.yaml", "s.yaml": "type: array\nitems:\n  $ref: gone.yaml"},
    "bad referred file": {"a.yaml": USES + "s.yaml", "s.yaml": "$ref: t.yaml", "t.yaml": "a: 1\na: 2"},
}


def test_every_error_has_its_file_line_and_cause(write, snapshot):
    errors = []
    for case, files in BAD.items():
        contract, *_ = [write(name, content) for name, content in files.items()]
        errors.append(f"{case}\n  {error_of(contract)}")
    assert "\n".join(errors) == snapshot
