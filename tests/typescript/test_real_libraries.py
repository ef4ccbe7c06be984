"""What is read from source, held against what BullMQ, pg-boss and zod do when that source runs."""

import json

import jsonschema_rs
from click.testing import CliRunner

from jobcompat.cli import main

DATA = """{
  id: 7, at: new Date(0), seen: new Map([["a", 1]]), gone: undefined, list: [undefined, "a"],
  money: { toJSON: () => "1 EUR" }, run() {},
}"""
BULLMQ = f"""
import {{ FlowProducer, Queue, Worker }} from "bullmq";
const connection = {{ host: "127.0.0.1", port: Number(process.argv[2]), db: 9 }};
const queue = new Queue("mail", {{ connection }});
await queue.add("one", {DATA});
await queue.add("empty");
await queue.addBulk([1].map((id) => ({{ name: "bulk", data: {{ id }} }})));
await queue.upsertJobScheduler("tick", {{ every: 1e9 }}, {{ data: {{ id: 2 }} }});
await queue.upsertJobScheduler("other", {{ every: 1e9 }}, {{ name: "named", data: {{ id: 3 }} }});
await new FlowProducer({{ connection }}).add({{
  name: "parent", queueName: "mail", data: {{ id: 4 }}, children: [{{ name: "lost", queueName: "mail" }}],
}});
const completed = {{}};
new Worker("mail", async (job) => {{
  if (["one", "empty", "bulk", "tick", "named", "parent"].includes(job.name)) return job.data;
}}, {{ connection }}).on("completed", (job) => {{
  completed[`${{job.queueName}}:${{job.name}}`] = job.data;
  if (Object.keys(completed).length === 7)
    process.stdout.write(JSON.stringify(completed), () => process.exit());
}});
"""
PG_BOSS = f"""
import PgBoss from "pg-boss";
const boss = await new PgBoss(process.argv[2]).start();
const QUEUES = ["one", "empty", "whole", "later", "inserted", "told"];
for (const name of QUEUES) await boss.createQueue(name);
await boss.send("one", {DATA});
await boss.send("empty");
await boss.send({{ name: "whole", data: {{ id: 1 }}, options: {{ retryLimit: 1 }} }});
await boss.sendAfter("later", {{ id: 2 }}, {{}}, new Date(0));
await boss.insert([{{ name: "inserted", data: {{ id: 3 }} }}]);
await boss.subscribe("event", "told");
await boss.publish("event", {{ id: 4 }});
const got = {{}};
for (const name of QUEUES) {{
  await boss.work(name, async ([job]) => {{
    got[job.name] = job.data;
    if (Object.keys(got).length === QUEUES.length)
      process.stdout.write(JSON.stringify(got), () => process.exit());
  }});
}}
"""
SCHEMAS = [
    *("z.string()", "z.string().min(2).max(3)", "z.string().length(1)", "z.string().nonempty()"),
    *("z.string().regex(/^a+$/)", "z.string().startsWith('a.')", "z.string().endsWith('b')"),
    *("z.number()", "z.number().int().positive()", "z.number().gte(0).lt(2)", "z.number().min(2).min(0)"),
    *("z.boolean()", "z.null()", "z.date()", "z.any()", "z.literal('a')", "z.enum(['a', 'ab'])"),
    *("z.string().optional()", "z.string().nullable()", "z.number().nullish()", "z.number().default(1)"),
    *("z.array(z.number()).min(1)", "z.string().array()", "z.tuple([z.number(), z.string()])"),
    *("z.record(z.string(), z.number())", "z.union([z.string(), z.number()])", "z.null().or(z.boolean())"),
    *("A", "A.strict()", "A.strict().passthrough()", "A.partial()", "A.extend({ b: z.string() })"),
    *("A.merge(B).pick({ b: true })", "A.merge(B).omit({ b: true })", "A.catchall(z.number())", "A.and(B)"),
    *("A.partial().required()", "z.object({ ...A.shape, ...B.shape })", "A.shape.a", "A.keyof()"),
    *("z.lazy(() => A)", "z.nativeEnum({ One: 1, Two: 2 })", "A.strict().merge(B)"),
    "z.discriminatedUnion('b', [A.extend({ b: z.literal('a') }), z.object({ b: z.literal('x') })])",
]
VALUES = [
    *(None, True, -1, 0, 1, 1.5, 2, "", "a", "ab", "a.b", "aaaa", [], [1], ["a"], [1, "a"], [1, "a", 2]),
    *({}, {"a": 1}, {"a": "a"}, {"b": "x"}, {"a": 1, "b": "a"}, {"a": 1, "b": 2}),
]
PAYLOADS = [{}, *({"value": value} for value in VALUES)]


def holds_against_the_source(source, real):
    assert real.keys() == source.jobs.keys()
    for id, data in real.items():
        (sent,) = source.sent(id)
        assert jsonschema_rs.is_valid(sent, data), (id, sent, data)
        assert sent.get("properties", {}).keys() == (data or {}).keys()


def test_bullmq_has_these_ids_and_payloads_and_completes_a_name_without_a_branch(app, redis_port):
    source = app({"app.mjs": BULLMQ})
    holds_against_the_source(source, source.run("app.mjs", str(redis_port)))
    assert [id for id, job in source.jobs.items() if job.lacks_workers] == ["mail:lost"]


def test_a_scan_tries_bullmqs_jobs_on_the_source(app, redis_port):
    producer = """import { Queue } from "bullmq";
        const connection = { host: "127.0.0.1", port: Number(process.argv[2]) };
        const [mail, sms] = ["mail", "sms"].map((name) => new Queue(name, { connection, prefix: "scanned" }));
        await mail.add("welcome", { id: 1 }); await sms.add("report", { id: 1 });
        process.stdout.write("1", () => process.exit());"""
    workers = """import { Worker } from "bullmq"; import { send } from "library";
        new Worker("mail", (job) => job.name === "welcome" && send(job.data.KEY), { prefix: "scanned" });
        new Worker<{ id: number }>("sms", (job) => send(job.data.id), { prefix: "scanned" });
        new Worker<{ day: string }>("report", (job) => send(job.data.day), { prefix: "scanned" });"""
    old, new = (app({"add.mjs": producer, "work.ts": workers.replace("KEY", key)}) for key in ("id", "to"))
    old.run("add.mjs", str(redis_port))

    def troubles(release):
        words = (
            f"scan redis://127.0.0.1:{redis_port} --framework bullmq --prefix scanned --watch 0 --format json"
        )
        folders = ["--against", str(old.folder), "--next", str(release.folder)]
        found = json.loads(CliRunner().invoke(main, [*words.split(), *folders]).stdout)
        assert found["counts"]["jobs"].keys() >= {"mail:welcome", "sms"}
        return [(each["kind"], each["job"]) for each in found["troubles"]]

    assert troubles(old) == []
    assert troubles(new) == [("rejected", "mail:welcome")]


def test_pg_boss_has_these_ids_and_payloads_and_keeps_jobs_for_a_later_worker(app, database_url):
    source = app({"app.mjs": PG_BOSS})
    holds_against_the_source(source, source.run("app.mjs", database_url))
    assert all(job.waits_for_workers for job in source.jobs.values())


def test_a_schema_takes_what_zod_takes(app):
    for library in "zod/v3", "zod":
        lines = [
            f'import {{ z }} from "{library}";',
            "const A = z.object({ a: z.number() }), B = z.object({ b: z.string() });",
            *(f"const s{n} = z.object({{ value: {schema} }});" for n, schema in enumerate(SCHEMAS)),
            "export async function start() { const { Worker } = await import('bullmq');",
            *(f"new Worker('q{n}', (job) => s{n}.parse(job.data));" for n in range(len(SCHEMAS))),
            f"}} const all = [{', '.join(f's{n}' for n in range(len(SCHEMAS)))}];",
            f"const payloads = {json.dumps(PAYLOADS)};",
            "console.log(JSON.stringify(all.map((s) => payloads.map((each) => s.safeParse(each).success))));",
        ]
        source = app({"app.mjs": "\n".join(lines)})
        differing = [
            (library, SCHEMAS[n], payload)
            for n, verdicts in enumerate(source.run("app.mjs"))
            for payload, is_taken in zip(PAYLOADS, verdicts, strict=True)
            if jsonschema_rs.is_valid(source.schema(f"q{n}")["parameters"][0]["type"], payload) != is_taken
        ]
        assert not differing
