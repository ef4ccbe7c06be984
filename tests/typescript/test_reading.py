"""Finding jobs across files, and what a folder may hold."""

import json
import pickle

import pytest

from jobcompat.errors import InvalidInput
from jobcompat.extract.typescript.reader import TypeScriptReader
from jobcompat.loading.footprints import Footprints

WORKER = (
    'import { Queue, Worker } from "bullmq";\nnew Worker<Data>("mail", (job) => console.log(job.data));\n'
)


def keys(source, id="mail"):
    return list(source.schema(id)["parameters"][0]["type"]["properties"])


def test_imports_lead_through_the_workspace_and_tsconfig_and_past_generated_files(app):
    source = app(
        {
            "packages/db/package.json": json.dumps({"name": "@shop/db", "main": "dist/index.js"}),
            "packages/db/src/index.ts": 'export * from "./client"; export * from "./rows";',
            "packages/db/src/client.ts": 'export * from "./generated";',
            "packages/db/src/rows.ts": "export interface Row { id: number }",
            "worker/tsconfig.json": '{ /**/ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
            "worker/src/data.ts": 'import { Row } from "@shop/db"; export type Data = Row & { to: 1 };',
            "worker/src/main.ts": f'import type {{ Data }} from "@/data.js";\n{WORKER}',
        }
    )
    assert keys(source) == ["id", "to"]


def test_commonjs_with_a_sandboxed_handler(app):
    source = app(
        {
            "queue.js": 'const { Queue } = require("bullmq"); module.exports = { mail: new Queue("mail") };',
            "web.js": 'const { mail } = require("./queue"); mail.add("a", { id: 1 });',
            "main.js": 'const bull = require("bullmq"); new bull.Worker("mail", `${__dirname}/handler.js`);',
            "handler.js": "module.exports = async (job) => console.log(job.data.id);",
        }
    )
    assert source.schema("mail")["parameters"][0]["uses"]["required"] == ["id"]
    assert [sent["required"] for sent in source.sent("mail")] == [["id"]]


def test_a_name_that_is_not_known_is_named_until_the_settings_say_what_it_is(app):
    code = """import { Queue, Worker } from "bullmq";
        new Worker("mail", (job) => { if (job.name === "a") work(); });
        new Queue("mail").add("a");
        export function flush(row) { new Queue("mail").add(row.name, row.data); }"""
    unsure = app({"src/outbox.ts": code})
    assert [remark.setting for remark in unsure.remarks] == [
        'senders."src.outbox.flush" = ["ID", "PATTERN*"]'
    ]
    assert unsure.jobs["mail:a"].input.assumed
    settled = app({"src/outbox.ts": code, "jobcompat.toml": 'senders."src.outbox" = []'})
    assert not settled.remarks and not settled.jobs["mail:a"].input.assumed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_encodings_and_line_ends(app, encoding):
    code = f"// é\n{WORKER}type Data = {{ id: 1 }};".replace("\n", "\r\n")
    assert keys(app({"app.ts": code.encode(encoding)})) == ["id"]


def test_tests_bundles_and_broken_files_elsewhere_are_passed_over(app):
    other = WORKER.replace("mail", "other")
    files = {
        "a.test.ts": other,
        "dist/a.js": other,
        "vendor.js": other + "x();" * 9000,
        "page.tsx": "const = <",
    }
    assert list(app({"app.ts": WORKER, **files}).jobs) == ["mail"]


def test_a_syntax_error_in_what_a_job_rests_on_is_named(app):
    with pytest.raises(InvalidInput, match=r"app\.ts:3: "):
        app({"app.ts": WORKER + "type Data = { id: ;"})


def test_deep_nesting_is_a_message_that_names_the_file(app):
    with pytest.raises(InvalidInput, match=r"deep\.ts is nested too deeply"):
        app({"app.ts": WORKER, "deep.ts": "x = " + "[\n" * 50_000})


def test_a_release_can_go_to_another_process_as_in_a_history(app):
    release = pickle.loads(pickle.dumps(app({"app.ts": WORKER}).release))
    assert list(release.extraction.readers[0].parts("a.ts", b"let a;")) == ["a"]


def test_a_file_has_a_part_for_each_definition(compiler):
    code = b'import { a } from "a";\nexport const b = 1; // why\nclass C { d() {} }'
    assert TypeScriptReader([]).parts("a.ts", code).keys() == {"a", "b", "C.d"}


def test_history_sees_a_change_to_a_type_in_another_file(app):
    files = {"app.ts": f'import {{ Data }} from "./data";\n{WORKER}', "data.ts": "export interface Data {}"}
    source = app(files)
    prints = Footprints(source.release, source.folder, source.release.contracts)
    assert prints.are_in_patch("+export interface Data {\n+  id: number;\n+}")
    assert not prints.are_in_patch("+export interface Page {\n+  id: number;\n+}")


def test_the_setting_for_wrappers_is_refused_unless_another_language_may_use_it(app):
    files = {"worker.ts": WORKER, "jobcompat.toml": 'wrappers."enqueue" = {job = 0}'}
    with pytest.raises(InvalidInput, match="`wrappers` is not for TypeScript"):
        app(files)
    assert "mail" in app(files | {"tool.py": ""}).jobs


def test_a_name_may_come_from_a_json_file(app):
    code = """import { Worker } from "bullmq"; import names from "./config/names.json";
        new Worker(names.mail, (job) => job.data.id);"""
    assert list(app({"app.ts": code, "config/names.json": '{"mail": "letters"}'}).jobs) == ["letters"]
