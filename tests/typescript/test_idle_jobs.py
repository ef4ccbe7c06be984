"""A key without which a handler completes a job and does none of its work."""

import pytest

WORK, OTHER = "await send(data.id, data.org)", "await send(data.id)"


def source(handler, sent="{ id«¦, org: 'a'», kind }"):
    return {
        "app.ts": f"""import {{ Queue, Worker }} from "bullmq"; import {{ db, send, sql }} from "library";
        type Data = {{ id: number; ids: number[]; kind: 'x' | 'y'; org?: string }};
        const queue = new Queue("mail");
        async function step(data: Data) {{ if (!data.org) return; {WORK} }}
        new Worker<Data>("mail", async (job) => {{ const {{ data }} = job; «send(data.id)¦{handler}» }});
        export const add = (id: number, kind: 'x' | 'y') => queue.add("a", {{ ...{sent}, ids: [id] }});"""
    }


NOTHING_IS_DONE = {
    "an if around the work": f"if (data.org) {{ {WORK} }}",
    "with an else that logs": f"if (data.org) {WORK}; else console.warn('skipped')",
    "the other way round": f"if (!data.org) console.warn('skipped'); else {WORK}",
    "with reports after it": f"if (data.org) {WORK}; await job.updateProgress(100); return {{ ok: true }}",
    "with a throw after it": f"if (data.org) return {WORK}; throw new Error()",
    "a helper whose result is returned": "const result = await step(data); return result",
    "in a try": f"try {{ if (data.org) {WORK} }} catch (error) {{ db.report(error) }}",
    "a helper that is all the work": "await step(data); console.log('done')",
    "after a cast": f"const it = data as Data; if (!it.org) return; {WORK}",
    "after a look at the clock": f"const start = Date.now(); if (!data.org) return; {WORK}",
    "after a query": f"const row = await db.findOne(data.id); if (!data.org) return; {WORK}",
    "after a query in a template": f"const rows = await sql`select 1`; if (!data.org) return; {WORK}",
    "after a filter": f"const ids = data.ids.filter(Boolean); if (!data.org) return; {WORK}",
    "in a later case": f"switch (data.kind) {{ case 'x': {OTHER}; break; case 'y': return step(data) }}",
    "in the else of a tag": f"if (data.kind === 'x') {OTHER}; else await step(data)",
}
SOME_IS_DONE = {
    "work follows": f"if (data.org) {WORK}; {OTHER}",
    "work has gone before": f"{OTHER}; if (data.org) {WORK}",
    "work whose result is kept": f"const sent = {OTHER}; if (data.org) {WORK}",
    "a template follows": f"if (data.org) {WORK}; await sql`delete ${{data.id}}`",
    "a template has gone before": f"await sql`delete ${{data.id}}`; if (data.org) {WORK}",
    "a query that writes": f"const row = await db.findOrCreate(data.id); if (data.org) {WORK}",
    "a library's function for each item": f"const all = data.ids.map(db.drop); if (data.org) {WORK}",
    "a result is returned": f"const row = await db.findOne(data.id); if (data.org) {WORK}; return row",
    "a case falls through": f"switch (data.kind) {{ case 'x': if (data.org) {WORK}; case 'y': {OTHER} }}",
    "further steps in a loop": "for (const each of [step, (it: Data) => send(it.id)]) await each(data)",
    "the else works": f"if (data.org) {WORK}; else {OTHER}",
    "work follows the helper": f"await step(data); {OTHER}",
    "work follows the block": f"try {{ await step(data) }} catch {{}} {OTHER}",
    "the helper gives an argument": "await send(data.id, await step(data))",
    "the helper picks a case": f"switch (await step(data)) {{ default: {OTHER} }}",
}


@pytest.mark.parametrize("handler", NOTHING_IS_DONE.values(), ids=NOTHING_IS_DONE)
def test_a_queued_job_would_be_skipped(errors, handler):
    assert "PAYLOAD_REJECTED" in errors(source(handler))
    assert not errors(source(handler, "{ id, org: 'a', kind }"))


@pytest.mark.parametrize("handler", SOME_IS_DONE.values(), ids=SOME_IS_DONE)
def test_only_a_new_step_would_be(errors, handler):
    assert not errors(source(handler))
