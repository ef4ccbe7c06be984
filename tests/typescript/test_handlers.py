"""What a handler does beyond reading keys: methods, batches, positions, JSON text, saved data and results."""

import pytest

IMPORTS = """\
import { FlowProducer, Job, Queue, QueueEvents, Worker } from "bullmq";
import { OnWorkerEvent, Processor } from "@nestjs/bullmq";
import PgBoss from "pg-boss";
import { z } from "zod";
import { send, db } from "library";
const queue = new Queue("mail"), boss = new PgBoss();
"""
PASSES, REJECTED, UNPROVEN, MOVED = set(), {"PAYLOAD_REJECTED"}, {"UNPROVEN"}, {"INTENT_CHANGED"}
BOTH = "send(data[0], data[1])"
RESULT = {"TASK_OUTPUT_SCHEMA_CHANGED"}


def typed(type, handler):
    return f"""class Money {{ cents = 1; show() {{ return "" }} }}
        const day = (at: Date) => at.getDay(); type Data = {{ id: number; value: {type} }};
        new Worker<Data>("mail", async (job) => {{ const {{ data }} = job; send(data.id); {handler} }});
        export const add = (data: Data) => queue.add("a", data);"""


def dated(handler):
    return typed("Date", f"«¦let at = data.value; {handler}»")


def untyped(handler, sent, more=""):
    return f"""const worker = new Worker("mail", async (job) => {{ const {{ data }} = job; {handler} }});
        export function add(id: number, from: string, to: string, row: any) {{ queue.add("a", {sent}) }}
        {more}"""


def swapped(one, other, more=""):
    return untyped(BOTH, f"[«{one}, {other}¦{other}, {one}»]", more)


def listened(listener):
    return untyped("send(data.id)", "{ id«¦, to» }", f"worker.on('failed', (job) => {{ «¦{listener}» }});")


def fetched(caller):
    more = f"""const find = (id, from = queue) => from.getJob(id); db.run(() => find(1).remove());
        export async function get(id) {{ «¦{caller}» }}"""
    return untyped("send(data.id)", "{ id«¦, to» }", more)


def progress(saved, reader):
    return untyped(f"await job.updateProgress({saved})", "{}", f"export async function get() {{ {reader} }}")


def output(returned, reader, more=""):
    return f"""boss.work("a", async () => ({returned})); boss.send("a", {{}}); {more}
        export async function get(id) {{ {reader} }}"""


def flow(returned, parent):
    return f"""async function count() {{ return {returned}; }}
        new Worker("part", async (job) => count());
        new Worker("mail", async (job) => {{ {parent} }});
        new FlowProducer().add({{ name: "a", queueName: "mail",
          children: [{{ name: "b", queueName: "part" }}] }});"""


def awaited(returned, wait):
    return untyped(f"return {returned}", "{}", f"export async function get() {{ {wait} }}")


def ending(handler, more=""):
    return untyped(handler, "{}", f"{more} export async function get() {{ {WAIT} }}")


def logged(handler, more=""):
    type = "{ row: { id: 1«¦; to: 1» } }"
    return f"{typed(type, handler)} {more}"


def staged(saved):
    """Other code saves a job anew. The first stage gains a key that the second one has already."""
    return f"""type Data = {{ stage: "a"; row: {{ id: 1; n: number«¦; to: string» }} }}
          | {{ stage: "b"; row: {{ id: 1; to: string }} }};
        const stages = new Queue<Data>("stages");
        new Worker<Data>("stages", async ({{ data }}) => send(data.stage, data.row.id));
        export const add = (data: Data) => stages.add("a", data);
        export async function bump() {{ const job = await stages.getJob("1");
          if (job.data.stage === "a") await job.updateData({saved}) }}"""


EACH = "for (const each of Object.values(await job.getChildrenValues%s())) send(each.%s)"
WAIT = "const job = await queue.add('a', {}); return (await job.waitUntilFinished(db.events)).rows"
SAVED = "await job.updateData({ ...data, %s: { ...data.value, n: data.value.n } })"
REBUILT = "function as(it) { if (typeof it === '%s') return new Date(it); return it } as(at).getDay()"
PROGRESS, OUTPUT = "send((await queue.getJob('1')).progress%s)", "send((await boss.getJobById('a', id)).%s)"
HEARD = "new QueueEvents('mail').on('%s', (event) => send(event.%s))"
RENAMED, GROWN = "{ «rows¦count»: 1 }", "{ rows: 1«¦, more: 1» }"
CHANGES = {
    "the job's log shows the data": (logged("await job.log(`got ${JSON.stringify(data)}`)"), PASSES),
    "it shows a member of a new key": (logged("«¦await job.log(`${data.value.row.to.length}`)»"), REJECTED),
    "a variable is no longer logged": (logged("«const { value } = data; console.log(value)¦»"), PASSES),
    "it was also measured": (
        typed("string", "«const { value } = data; console.log(value); send(value?.length)¦»"),
        {"FIELD_REMOVED"},
    ),
    "the app fetches that log": (
        logged("await job.log(JSON.stringify(data))", "db.run((id) => queue.getJobLogs(id))"),
        REJECTED,
    ),
    "another object's log gets it": (logged("await db.log(JSON.stringify(data))"), REJECTED),
    "a job is written out anew": (staged("{ stage: 'a', row: { ...job.data.row, n: 2 } }"), PASSES),
    "it gets another tag": (staged("{ stage: 'b', row: job.data.row }"), REJECTED),
    "its tag was not asked": (
        staged("{ stage: 'a', row: { ...job.data.row, n: 2 } }").replace('=== "a"', '!== "c"'),
        REJECTED,
    ),
    "it gets a tag of its own": (staged("{ stage: 'a', row: { ...job.data.row, id: 1 } }"), REJECTED),
    "it is put under another key": (staged("{ stage: 'a', row: db.row, old: job.data.row }"), REJECTED),
    "a new key is saved as another": (
        staged("{ stage: 'a', row: { ...job.data.row, n: job.data.row.to.length } }"),
        REJECTED,
    ),
    "a Date's method": (typed("Date", "«¦data.value.getTime()»"), REJECTED),
    "in a helper": (typed("Date | null", "«¦if (data.value) day(data.value)»"), REJECTED),
    "in an item": (typed("{ at: Date }[]", "data.value.map((each) => each.at«¦.getDay()»)"), REJECTED),
    "without a type": (untyped("send(data.at«¦.getTime()»)", "{ at: new Date() }"), REJECTED),
    "compared with a Date": (typed("Date", "«¦if (data.value < new Date()) send()»"), REJECTED),
    "the Date is made again": (typed("Date", "«¦day(new Date(data.value))»"), PASSES),
    "it is put back": (typed("Date", "«¦data.value = new Date(data.value); day(data.value)»"), PASSES),
    "in a variable": (typed("Date", "«¦let at = data.value; at = new Date(at); day(at)»"), PASSES),
    "its kind is asked": (typed("Date", "«¦if (data.value instanceof Date) day(data.value)»"), PASSES),
    "it is asked in vain": (typed("Date", "«¦if (typeof data.value) day(data.value)»"), REJECTED),
    "the call is beside the test": (dated("if (at instanceof Date) send(); day(at)"), REJECTED),
    "it is in the text's branch": (dated("if (typeof at === 'string') day(at)"), REJECTED),
    "in the other one": (dated("send(typeof at === 'string' ? at : day(at))"), PASSES),
    "after a return for texts": (dated("if (typeof at !== 'object') return; day(at)"), PASSES),
    "after one for numbers": (dated("if (typeof at === 'number') return; day(at)"), REJECTED),
    "that return may not come": (
        dated("if (db.on) { if (typeof at === 'string') return } day(at)"),
        REJECTED,
    ),
    "a text is rebuilt": (dated("if (typeof at === 'string') at = new Date(at); day(at)"), PASSES),
    "only a number is": (dated("if (typeof at === 'number') at = new Date(at); day(at)"), REJECTED),
    "a choice keeps the text": (dated("day(typeof at === 'number' ? new Date(at) : at)"), REJECTED),
    "it keeps only a Date": (dated("day(at instanceof Date ? at : new Date(at))"), PASSES),
    "a helper keeps the text": (dated(REBUILT % "number"), REJECTED),
    "it rebuilds it": (dated(REBUILT % "string"), PASSES),
    "a choice is rebuilt": (dated("let it = data.id ? at : 0; it = new Date(it); day(it)"), PASSES),
    "it is rebuilt too late": (dated("day(at); at = new Date(at)"), REJECTED),
    "one of two tests will do": (dated("if (at instanceof Date || db.on) day(at)"), REJECTED),
    "both must hold": (dated("db.on && at instanceof Date && day(at)"), PASSES),
    "the method is asked for": (dated("if (typeof at.getDay === 'function') day(at)"), PASSES),
    "a helper asks": (dated("const is = (it) => it instanceof Date; if (is(at)) day(at)"), PASSES),
    "a library asks": (dated("if (db.isDate(at)) day(at)"), PASSES),
    "it asks something else": (dated("if (!db.isEmpty(at)) day(at)"), REJECTED),
    "a switch asks": (dated("switch (typeof at) { case 'string': break; default: day(at) }"), PASSES),
    "it falls through": (dated("switch (typeof at) { case 'string': send(); default: day(at) }"), REJECTED),
    "all but a Date is refused": (dated("if (!(at instanceof Date)) throw 1"), REJECTED),
    "a Set is asked in vain": (typed("Set<1>", "«¦if (typeof data.value) send(...data.value)»"), REJECTED),
    "the call is put right": (typed("Date", "«data.value¦new Date(data.value)».getTime()"), PASSES),
    "zod makes the Date": (
        untyped("z.object({ at: z.coerce.date() }).parse(data).at«¦.getTime()»", "{ at: new Date() }"),
        PASSES,
    ),
    "in a map's value": (typed("Record<string, Date>", "send(data.value[db.key]«¦.getTime()»)"), UNPROVEN),
    "compared with a text": (typed("Date", "«¦if (data.value < new Date().toISOString()) send()»"), PASSES),
    "a text's method": (typed("string", "send(data.value«¦.trim()»)"), PASSES),
    "a Map's method": (typed("Map<string, 1>", "«¦data.value.get('a')»"), REJECTED),
    "a Set's items": (typed("Set<string>", "«¦for (const each of data.value) send(each)»"), REJECTED),
    "an untyped Set": (untyped("«¦data.ids.forEach(send)»", "{ ids: new Set([1]) }"), REJECTED),
    "an untyped list": (untyped("«¦data.ids.forEach(send)»", "{ ids: [id] }"), PASSES),
    "a class's method": (typed("Money", "send(data.value.«cents¦show()»)"), REJECTED),
    "items swap on both sides": (
        untyped("const [«a, b¦b, a»] = data; send(a, b)", "[«from, to¦to, from»]"),
        MOVED,
    ),
    "in the handler": (untyped("const [«a, b¦b, a»] = data.pair; send(a, b)", "{ pair: row }"), MOVED),
    "at the caller": (untyped("send(data.pair[0], data.pair[1])", "{ pair: [«from, to¦to, from»] }"), MOVED),
    "items of two kinds": (untyped("send(data[0], data[1])", "[«1, 'a'¦'a', 1»]"), MOVED),
    "items that are computed": (swapped("db.a(id)", "db.b(id)"), MOVED),
    "keys of one name": (swapped("row.from.id", "row.to.id"), MOVED),
    "two constants": (swapped("'a'", "'b'"), MOVED),
    "beside another caller": (swapped("from", "to", "queue.add('a', [db.a, db.b]);"), MOVED),
    "one of two callers goes": (untyped(BOTH, "[from, to]", "«queue.add('a', [db.a, db.b]);¦»"), PASSES),
    "items are computed anew": (untyped(BOTH, "[db.a(«id¦to»), id + «1¦2»]"), PASSES),
    "arguments swap": (untyped("send(data[«0¦1»], data[«1¦0»])", "row"), MOVED),
    "keys swap": (untyped("send({ a: data[«0¦1»], b: data[«1¦0»] })", "row"), MOVED),
    "two calls swap them": (untyped("db.a(data[«0¦1»]); db.b(data[«1¦0»])", "row"), MOVED),
    "an argument comes first": (untyped("send(«¦1, »data[0], data[1])", "row"), PASSES),
    "another item is logged": (untyped(f"console.log(data[«0¦1»]); {BOTH}", "row"), PASSES),
    "keys are sorted": (untyped("send({ «b: data[1], ¦»a: data[0]«¦, b: data[1]» })", "row"), PASSES),
    "a helper's parameters move too": (
        untyped("use(data[«0¦1»], data[«1¦0»])", "row", "function use(«a, b¦b, a») { send(a, b) }"),
        PASSES,
    ),
    "items get other names": (
        untyped("const [«a, b¦c, d»] = data; send(«a, b¦c, d»)", "[from, «to¦row.x»]"),
        PASSES,
    ),
    "a library gets the list": (untyped("send(...data.args)", "{ args: [«from, to¦to, from»] }"), MOVED),
    "an untyped enum is reordered": (
        "enum Step { «A, B¦B, A» }"
        + untyped("if (data.at === Step.A) send(); if (data.at === Step.B) db.b()", "row"),
        MOVED,
    ),
    "their order is not read": (untyped("data.to.forEach(send)", "{ to: [«from, to¦to, from»] }"), PASSES),
    "JSON text needs a key": (
        untyped(
            "const b = JSON.parse(data.body); send(b.id«¦, b.to»)", "{ body: JSON.stringify({ id«¦, to» }) }"
        ),
        REJECTED,
    ),
    "it may use one": (
        untyped("const b = JSON.parse(data); send(b.id«¦, b.to ?? 1»)", "JSON.stringify({ id«¦, to» })"),
        PASSES,
    ),
    "it drops an unread one": (untyped("send(JSON.parse(data).id)", "JSON.stringify({ id«, to¦» })"), PASSES),
    "its type gains a key": (typed("string", "send(JSON.parse(data.value) as { a: 1«¦; b: 1» })"), REJECTED),
    "under a test": (
        typed("string | null", "if (data.value) send(JSON.parse(data.value) as { a: 1«¦; b: 1» })"),
        REJECTED,
    ),
    "or an optional one": (typed("string", "send(JSON.parse(data.value) as { a: 1«¦; b?: 1» })"), PASSES),
    "zod parses it": (
        untyped("z.object({ a: z.«number¦string»() }).parse(JSON.parse(data.text))", "row"),
        REJECTED,
    ),
    "a saved key is renamed": (
        untyped(
            "send(data.id, data.«at¦page» ?? 0); await job.updateData({ ...data, «at¦page»: 1 })", "{ id }"
        ),
        {"FIELD_REMOVED"},
    ),
    "one that is set first": (
        untyped(
            "send(data.id, data.«at¦page» ?? 0); data.«at¦page» = 1; await job.updateData(data)", "{ id }"
        ),
        {"FIELD_REMOVED"},
    ),
    "saving drops a key": (
        untyped("send(data.id); «¦await job.updateData({ step: 1 })»", "{ id }"),
        REJECTED,
    ),
    "saving adds one": (
        untyped("send(data.id); «¦await job.updateData({ ...data, step: 1 })»", "{ id }"),
        PASSES,
    ),
    "a part is put back": (typed("{ n: 1«; to: 1¦» }", SAVED % "value"), PASSES),
    "it is put elsewhere": (typed("{ n: 1«; to: 1¦» }", SAVED % "copy"), REJECTED),
    "other code saves": (
        untyped("send(data.id)", "{ id }", "(await queue.getJob('1')).updateData({ «id¦key»: 1 });"),
        REJECTED,
    ),
    "a listener needs a key": (listened("send(job.data.to)"), REJECTED),
    "a fetched job needs it": (
        untyped(
            "send(data.id)",
            "{ id«¦, to» }",
            "«¦db.run(async (id) => send((await queue.getJob(id)).data.to))»",
        ),
        REJECTED,
    ),
    "a fetched job is only returned": (
        untyped("send(data.id)", "{ id«, to¦» }", "export const find = (id) => queue.getJob(id);"),
        PASSES,
    ),
    "its caller needs a key": (fetched("send((await find(id)).data.to)"), REJECTED),
    "it may use one, too": (fetched("send((await find(id)).data.to ?? 1)"), PASSES),
    "it only removes the job": (fetched("(await find(id)).remove()"), PASSES),
    "it fetches from another queue": (fetched("send((await find(id, new Queue('sms'))).data.to)"), PASSES),
    "its caller's caller needs it": (
        fetched(
            "const data = async () => (await find(id)).data; db.run(async () => send((await data()).to))"
        ),
        REJECTED,
    ),
    "it comes within an object": (
        fetched("const get = async () => ({ job: await find(id) }); send((await get()).job.data.to)"),
        REJECTED,
    ),
    "in a promise": (fetched("find(id).then((job) => send(job.data.to))"), REJECTED),
    "in a list": (
        fetched("for (const job of await Promise.all(db.ids.map((id) => find(id)))) send(job.data.to)"),
        REJECTED,
    ),
    "beside another value": (
        fetched("const [job] = await Promise.all([find(id), 1]); send(job.data.to)"),
        REJECTED,
    ),
    "the function is passed on": (
        fetched("db.ids.map(find)").replace("from.getJob", "queue.getJob"),
        UNPROVEN,
    ),
    "at the top of a file": (
        untyped("send(data.id)", "{ id«¦, to» }", "«¦send((await queue.getJob('1')).data.to)»"),
        REJECTED,
    ),
    "pg-boss: a fetched job needs it": (
        """boss.work('a', ([job]) => send(job.data.id)); boss.send('a', { id: 1«¦, to: 1» });
        export async function get(id) { «¦send((await boss.getJobById('a', id)).data.to)» }""",
        REJECTED,
    ),
    "it only logs one": (listened("console.error(job.data.to, job.data)"), PASSES),
    "it tests for a name": (listened("if (job.name === 'b') send(job.id)"), PASSES),
    "it hears another queue": (
        untyped(
            "send(data.id)", "{ id«¦, to» }", "new Worker('sms', send).on('failed', (job) => job.data.to.a)"
        ),
        PASSES,
    ),
    "Nest's listener": (
        """@Processor("mail") class Mail { process(job: Job) { send(job.data.id) }
          @OnWorkerEvent("completed") done(job: Job) { «¦send(job.data.to)» } }
        queue.add("a", { id: 1«¦, to: 1» });""",
        REJECTED,
    ),
    "a child's key is renamed": (flow(RENAMED, EACH % ("", "«rows¦count»")), RESULT),
    "its parent starts to read": (flow(GROWN, f"«¦{EACH % ('', 'more')}»"), RESULT),
    "or to read what none returns": (flow("{ rows: 1 }", EACH % ("", "«rows¦more»")), RESULT),
    "or reads what was there": (flow(GROWN, f"«¦{EACH % ('', 'rows')}»"), PASSES),
    "its type changes": (flow("db.count()", EACH % ("<{ rows: «number¦string» }>", "rows")), RESULT),
    "it is summed": (
        flow(RENAMED, "Object.values(await job.getChildrenValues()).reduce((n, each) => n + each.rows, 0)"),
        RESULT,
    ),
    "a child returns more": (flow(GROWN, EACH % ("", "rows")), PASSES),
    "nothing reads the result": (flow(RENAMED, "send()"), PASSES),
    "a caller waits": (awaited(RENAMED, WAIT), RESULT),
    "and gets more": (awaited(GROWN, WAIT), PASSES),
    "a bare return is new": (ending("«¦if (db.off) return;» return { rows: 1 }"), RESULT),
    "it can newly fall off its end": (ending("«¦if (db.on)» return { rows: 1 }"), RESULT),
    "a catch swallows the error": (ending("try { return { rows: 1 } } catch (e) { «throw e¦» }"), RESULT),
    "a helper returns nothing": (
        ending("return count()", "function count(): any { «¦if (db.off) return;» return { rows: 1 } }"),
        RESULT,
    ),
    "a callback returns nothing": (ending("«¦db.each(() => { return });» return { rows: 1 }"), PASSES),
    "it throws instead": (ending("«¦if (db.on)» return { rows: 1 }; «¦throw new Error()»"), PASSES),
    "a switch has every case": (
        ending("«¦switch (db.n as 1 | 2) { case 1: case 2:» return { rows: 1 } «¦}»"),
        PASSES,
    ),
    "nothing reads what is not returned": (untyped("«¦if (db.off) return;» return { a: 1 }", "{}"), PASSES),
    "a caller asks later": (awaited(RENAMED, "return (await queue.getJob('1'))?.returnvalue"), RESULT),
    "or listens": (
        awaited(RENAMED, "new QueueEvents('mail').on('completed', ({ returnvalue }) => send(returnvalue))"),
        RESULT,
    ),
    "or lists the jobs": (
        awaited(RENAMED, "return (await queue.getCompleted()).map((job) => job.returnvalue)"),
        RESULT,
    ),
    "no caller waits": (awaited(RENAMED, ""), PASSES),
    "a listener needs more": (awaited(GROWN, HEARD % ("completed", "returnvalue.«rows¦more»")), RESULT),
    "it needs only the id": (awaited(RENAMED, HEARD % ("completed", "jobId")), PASSES),
    "a first reader needs a key": (awaited("«¦{ rows: 1 }»", f"«¦{WAIT}»"), RESULT),
    "it does without": (awaited(GROWN, f"«¦{WAIT} ?? 0»".replace(").rows", ")?.rows")), PASSES),
    "progress is renamed": (progress(RENAMED, PROGRESS % ".«rows¦count»"), RESULT),
    "it becomes an object": (progress("«1¦{ rows: 1 }»", PROGRESS % ""), RESULT),
    "a listener gets it": (progress(RENAMED, HEARD % ("progress", "data.«rows¦count»")), RESULT),
    "the next attempt gets it": (
        untyped(f"send(job.progress.«rows¦count»); job.updateProgress({RENAMED})", "{}"),
        RESULT,
    ),
    "other code saves it": (
        progress("{ rows: 1 }", f"queue.updateJobProgress('1', {RENAMED}); {PROGRESS % '.rows'}"),
        RESULT,
    ),
    "progress gains a key": (progress(GROWN, PROGRESS % ".rows"), PASSES),
    "nothing reads it": (progress(RENAMED, "send((await queue.getJob('1')).id)"), PASSES),
    "only the result is read": (progress(RENAMED, WAIT.removesuffix(".rows")), PASSES),
    "only its own worker hears it": (
        progress(RENAMED, "worker.on('progress', (job) => send(job.progress.«rows¦count»))"),
        PASSES,
    ),
    "pg-boss: an output is renamed": (output(RENAMED, OUTPUT % "output.«rows¦count»"), RESULT),
    "pg-boss: it gains a key": (output(GROWN, OUTPUT % "output.rows"), PASSES),
    "pg-boss: nothing reads it": (output(RENAMED, OUTPUT % "state"), PASSES),
    "pg-boss: a number is wrapped": (output("«1¦{ value: 1 }»", OUTPUT % "output.value"), PASSES),
    "pg-boss: it is completed by hand": (
        output("{ rows: 1 }", OUTPUT % "output.rows", f"boss.complete('a', '1', {RENAMED});"),
        RESULT,
    ),
    "pg-boss: onComplete gets it": (
        output(RENAMED, "boss.onComplete('a', (job) => send(job.data.response.«rows¦count»))"),
        RESULT,
    ),
    "a subscription goes": (
        "boss.work('a', send); «boss.subscribe('e', 'a');¦» boss.publish('e', {});",
        UNPROVEN,
    ),
    "it is ended": (
        "boss.work('a', send); boss.subscribe('e', 'a'); «¦boss.unsubscribe('e', 'a');»",
        UNPROVEN,
    ),
    "one comes": ("boss.work('a', send); boss.send('a', {}); «¦boss.subscribe('e', 'a');»", PASSES),
}
ONE, MANY = "(job) => send(job.data.id)", "([job]) => send(job.data.id)"
LISTS = [
    "return (await queue.getWaiting()).map(({ data }) => data.%s)",
    "const [a, b] = await Promise.all([queue.getJobs(), db.a]); return [...b, ...a].map((j) => j.data.%s)",
    "return db.jobs.concat(await queue.getActive()).map((j) => j.data.%s)",
    "return (await queue.getJobs()).sort((a, b) => a.id - b.id).slice(1).reverse().map((j) => j.data.%s)",
    "(await queue.getJobs()).sort((a, b) => send(b.data.%s))",
    "(await Promise.all([queue.getWaiting(), queue.getActive()])).flat().forEach((j) => send(j.data.%s))",
    "const all = []; all.push(...(await queue.getJobs())); for (const j of all) send(j.data.%s)",
    "return [...new Set(await queue.getJobs())].map((j) => j.data.%s)",
    "return (await Promise.allSettled([queue.getJobs()])).flatMap((r) => r.value).map((j) => j.data.%s)",
    "return Array.from(await queue.getJobs()).reduce((sum, j) => sum + send(j.data.%s), 0)",
    "return (await queue.getJobs()).map((j) => j.data).reverse().map((data) => data.%s)",
]
KEY_LOOPS = [
    "for (const key of KEYS) if (!(key in data)) %s",
    "for (const key of KEYS) { if (data[key] === undefined) %s }",
    "const ok = (d) => { for (const k of KEYS) if (!(k in d)) return false; return true }; if (!ok(data)) %s",
    "const lacks = []; for (const key of KEYS) if (!(key in data)) lacks.push(key); if (lacks.length) %s",
    "if (!KEYS.every((key) => Object.keys(data).includes(key))) %s",
    "const need = (it, key) => { if (!Object.hasOwn(it, key)) %s }; for (const key of KEYS) need(data, key)",
    "if (!KEYS.every((key) => key in data)) %s",
    "if (KEYS.some((key) => !data[key])) %s",
    "KEYS.forEach((key) => { if (!data.hasOwnProperty(key)) %s })",
    "const missing = KEYS.filter((key) => !(key in data)); if (missing.length > 0) %s",
]
BATCHES = {
    "the upgrade leaves the handler": ("«9¦10»", ONE, UNPROVEN),
    "the upgrade changes it": ("«9¦10»", f"«{ONE}¦{MANY}»", PASSES),
    "it changes too early": ("9", f"«{ONE}¦{MANY}»", UNPROVEN),
    "it asks for batches": ("9", f"«{ONE}¦{{ batchSize: 2 }}, {MANY}»", PASSES),
    "it had asked for them": ("«9¦10»", f"{{ batchSize: 2 }}, {MANY}", PASSES),
    "it takes a batch for a job": ("10", f"«{MANY}¦{ONE}»", UNPROVEN),
    "it takes both": ("«9¦10»", "(got) => send((Array.isArray(got) ? got[0] : got).data.id)", PASSES),
}


@pytest.mark.parametrize(("code", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_change(errors, code, expected):
    found = errors({"app.ts": IMPORTS + code})
    assert expected <= found if expected else not found


@pytest.mark.parametrize("reader", LISTS)
@pytest.mark.parametrize(("key", "expected"), [("row.id", REJECTED), ("row?.id", PASSES)])
def test_fetched_jobs_are_followed_through_lists(errors, reader, key, expected):
    more = f"export async function list() {{ «¦{reader % key}» }}"
    assert errors({"app.ts": IMPORTS + untyped("send(data.id)", "{ id«¦, row: { id }» }", more)}) == expected


@pytest.mark.parametrize("loop", KEY_LOOPS)
@pytest.mark.parametrize(("otherwise", "expected"), [("throw 1", REJECTED), ("console.log()", PASSES)])
def test_a_loop_over_keys_needs_those_that_it_asserts(errors, loop, otherwise, expected):
    code = untyped(f"{loop % otherwise}; send(data.id)", "{ id«¦, to» }", "const KEYS = ['id'«¦, 'to'»];")
    assert errors({"app.ts": IMPORTS + code}) == expected


@pytest.mark.parametrize(("version", "handler", "expected"), BATCHES.values(), ids=BATCHES)
def test_a_handler_takes_what_its_version_of_pg_boss_gives(errors, version, handler, expected):
    code = f"{IMPORTS} boss.work('a', {handler}); boss.send('a', {{ id: 1 }});"
    manifest = f'{{"dependencies": {{"pg-boss": "^{version}.0.0"}}}}'
    assert errors({"app.ts": code, "package.json": manifest}) == expected
