"""Changes, each with the errors that it must give. `«old¦new»` marks what differs between the releases."""

import re

import pytest

from marked_edits import NEW, OLD, side_of

IMPORTS = """\
import { FlowProducer, Job, Queue, Worker } from "bullmq";
import { InjectQueue, Processor, WorkerHost, BullModule } from "@nestjs/bullmq";
import PgBoss from "pg-boss";
import { z } from "zod";
import { send, db, Row } from "library";
const queue = new Queue("mail"), boss = new PgBoss();
"""
PASSES, REJECTED, UNPROVEN, REMOVED = set(), {"PAYLOAD_REJECTED"}, {"UNPROVEN"}, {"JOB_REMOVED"}
NO_WORKER = {"NO_WORKER_READY"}


def typed(type, handler="send(job.data)"):
    return f"""type Data = {type};
        new Worker<Data>("mail", async (job) => {{ {handler} }});
        export const add = (data: Data) => queue.add("a", data);"""


def untyped(handler, sent):
    return f"""new Worker("mail", async (job) => {{ {handler} }});
        export function add(id: number, text: string, row: any) {{ {sent} }}"""


def ticks(members, kinds):
    return f"""type Data = {{ kind: "a" }} | {{ kind: "b" }} {members};
        new Worker<Data>("mail", (job) => send(job.data.kind));
        for (const kind of ["a", "b" {kinds}] as const)
          queue.upsertJobScheduler(kind, {{ every: 1 }}, {{ data: {{ kind }} }});"""


def guarded(handler, type=""):
    """A new key, which callers always send and the handler meets in this way."""
    cast = f"as {{ id: number«¦; {type}» }}" if type else ""
    body = f"const data = job.data {cast}; «¦{handler};» send(data.id)"
    return untyped(body, "queue.add('a', { id«¦, text» })")


def pruned(removal):
    return f"""type Data = {{ kind: "a" }} | {{ kind: "«b¦c»" }};
        new Worker<Data>("mail", (job) => send(job.data.kind));
        const kinds = ["a", "«b¦c»"] as const;
        for (const each of await queue.getJobSchedulers()) {removal} await queue.removeJobScheduler(each.key);
        for (const kind of kinds) queue.upsertJobScheduler(kind, {{ every: 1 }}, {{ data: {{ kind }} }});"""


def in_queue(name):
    return f"const name = {name}; new Worker(name, (job) => send(job.data)); new Queue(name).add('a', {{}});"


def validated(schema):
    return f"""const Data = {schema};
        new Worker("mail", async (job) => send(Data.parse(job.data)));
        export const add = (data: z.infer<typeof Data>) => queue.add("a", data);"""


TYPES = {
    "a needed key": (typed("{ id: number«¦; to: string» }"), REJECTED),
    "a key that nothing reads": (typed("{ id: number«¦; to: string» }", "send(job.data.id)"), PASSES),
    "an unread key goes": (typed("{ id: number«; to: string¦» }", "send(job.data.id)"), PASSES),
    "a sent key is first read": (
        typed("{ id: number; to: string }", "send(job.data.id«¦, job.data.to»)"),
        PASSES,
    ),
    "a key with a fallback": (
        typed("{ id: number«¦; to: string» }", "send(job.data.id«¦, job.data.to ?? 1»)"),
        PASSES,
    ),
    "a promised key is only compared": (
        typed("{ id: number«¦; fast: boolean» }", "send(job.data.id); «¦if (job.data.fast) send()»"),
        REJECTED,
    ),
    "an optional key is renamed": (
        typed("{ id: number; «cc¦copy»?: string }"),
        {"FIELD_REMOVED", "INTENT_CHANGED"},
    ),
    "a number becomes text": (typed("{ id: «number¦string» }"), REJECTED),
    "null is allowed and sent": (typed("{ id: number«¦ | null» }"), REJECTED),
    "an alias and the order": (
        typed("«{ a: 1; b: 2 }¦Readonly<{ b: 2 } & Pick<{ a: 1; c: 3 }, 'a'>>»"),
        PASSES,
    ),
    "a record becomes a Map": (typed("{ tags: «Record¦Map»<string, string> }"), UNPROVEN),
    "a Date becomes a number": (typed("{ at: «Date¦number» }"), REJECTED),
    "an item's key": (
        typed("{ to: { id: 1«¦; x: 1» }[] }", "job.data.to.map((each) => send(each))"),
        REJECTED,
    ),
    "a type that holds itself": (typed("{ id: number; next?: Data«¦; note?: string» }"), PASSES),
    "another type of a library": (typed("{ row: «Row¦Row<'user'>» }"), UNPROVEN),
    "a library's schema": (
        "const S = db.object({ id: db.«int¦text»() });" + typed("Row<typeof S>"),
        UNPROVEN,
    ),
    "a global that is not there": (typed("{ file: «Buffer¦URL» }"), UNPROVEN),
    "an enum is reordered": (
        "enum Level { «Low, High¦High, Low» }" + typed("{ level: Level }"),
        {"INTENT_CHANGED"},
    ),
    "a member that is not sent yet": (
        """type Data = { kind: "a"; id: number }«¦ | { kind: "b"; to: string }»;
        new Worker<Data>("mail", async ({ data }) => {
          switch (data.kind) { case "a": return send(data.id); «¦case "b": return send(data.to);» } });
        queue.add("a", { kind: "a", id: db.id });""",
        PASSES,
    ),
    "a member that is sent": (typed("{ kind: 'a' }«¦ | { kind: 'b' }»", "send(job.data.kind)"), REJECTED),
    "only the producer changes": (
        untyped("send(job.data as { id: number })", "queue.add('a', { id«¦: text» })"),
        REJECTED,
    ),
    "the queue alone has the type": (
        """const typed = new Queue<{ id: «number¦string» }>("sms");
        new Worker(typed.name, (job) => send(job.data.id)); typed.add("a", db.row);""",
        REJECTED,
    ),
}
READS = {
    "destructuring": (
        untyped("const { id«¦, text» } = job.data; send(id«¦, text»)", "queue.add('a', { id«¦, text» })"),
        REJECTED,
    ),
    "with a default": (
        untyped(
            "const { id«¦, text = ''» } = job.data; send(id«¦, text»)", "queue.add('a', { id«¦, text» })"
        ),
        PASSES,
    ),
    "under a test": (
        untyped(
            "send(job.data.id); «¦if (job.data.text) send(job.data.text)»", "queue.add('a', { id«¦, text» })"
        ),
        PASSES,
    ),
    "refused without it": (
        untyped("«¦if (!job.data.text) throw 1;» send(job.data.id)", "queue.add('a', { id«¦, text» })"),
        REJECTED,
    ),
    "another default": (
        untyped("send(job.data.id, job.data.to ?? «'en'¦'de'»)", "queue.add('a', { id })"),
        {"INTENT_CHANGED"},
    ),
    "in a helper": (
        "function work({ id«¦, text» }) { send(id«¦, text») }"
        + untyped("work(job.data)", "queue.add('a', { id«¦, text» })"),
        REJECTED,
    ),
    "into an optional parameter": (
        "function work(id: number«¦, text?: string») {}"
        + untyped("work(job.data.id«¦, job.data.text»)", "queue.add('a', { id«¦, text» })"),
        PASSES,
    ),
    "in a callback": (
        untyped("db.run(() => send(job.data.id«¦, job.data.text»))", "queue.add('a', { id«¦, text» })"),
        REJECTED,
    ),
    "a sender drops it": (
        untyped("send(job.data.id, job.data.text)", "queue.add('a', { id«, text¦» })"),
        REJECTED,
    ),
    "a sender may drop it": (
        untyped("send(job.data.text)", "queue.add('a', «{ text }¦{ ...(id && { text }) }»)"),
        REJECTED,
    ),
    "set after the literal": (
        untyped(
            "send(job.data.text)",
            "«queue.add('a', { text })¦const d: any = {}; d.text = text; queue.add('a', d)»",
        ),
        PASSES,
    ),
    "for one kind": (
        untyped(
            "if (job.data.kind === 'a') send(job.data.id«¦, job.data.text»)",
            "queue.add('a', { kind: 'a', id«¦, text» })",
        ),
        UNPROVEN,
    ),
    "a kind is renamed": (
        untyped("if (job.data.kind === «'a'¦'b'») send()", "queue.add('a', { kind: «'a'¦'b'» })"),
        UNPROVEN,
    ),
    "a type is written down": (
        untyped("send((job.data«¦ as { id: number }»).id)", "queue.add('a', { id })"),
        PASSES,
    ),
    "a type comes with a key": (
        untyped("send(job.data«¦ as { id: number; text: string }»)", "queue.add('a', { id«¦, text» })"),
        REJECTED,
    ),
    "the name is logged": (
        untyped(
            "«¦console.log(`${job.name}`); db.count({ name: job.name });» send(job.data.id)",
            "queue.add('a', { id })",
        ),
        PASSES,
    ),
}
NAMES = {
    "a new name is sent at once": (
        untyped(
            "switch (job.name) { case 'a': send(); «¦break; case 'b': send()» }",
            "queue.add('a'); «¦queue.add('b')»",
        ),
        NO_WORKER,
    ),
    "a new name is not sent yet": (
        untyped("switch (job.name) { case 'a': send(); «¦break; case 'b': send()» }", "queue.add('a')"),
        PASSES,
    ),
    "a sender's name alone": (
        untyped("if (job.name === 'a') send(); else console.warn(job.name)", "queue.add(«'a'¦'b'»)"),
        NO_WORKER,
    ),
    "an else takes the rest": (
        untyped("if (job.name === 'a') send(); else db.other()", "queue.add('a'); queue.add(«'b'¦'c'»)"),
        PASSES,
    ),
    "an empty case goes": (
        untyped("switch (job.name) { case 'a': send(); break; «case 'b': break¦» }", "queue.add('a')"),
        PASSES,
    ),
    "a case goes": (
        untyped(
            "if (job.name === 'a') send(); «if (job.name === 'b') send()¦»", "queue.add('a'); queue.add('b')"
        ),
        REMOVED,
    ),
    "a switch becomes a table": (
        "const table = { a: (data) => send(data.id), b: ({ text }) => send(text) };"
        + untyped(
            "«if (job.name === 'a') send(job.data.id); if (job.name === 'b') send(job.data.text)¦"
            "table[job.name](job.data)»",
            "queue.add('a', { id }); queue.add('b', { text })",
        ),
        PASSES,
    ),
    "a table lacks the name": (
        "const table = { a: send };"
        + untyped("table[job.name](job.data)", "queue.add('a'); «¦queue.add('b')»"),
        NO_WORKER,
    ),
    "a table has a fallback": (
        "const table = { a: send };"
        + untyped("(table[job.name] ?? db.other)(job.data)", "queue.add('a'); queue.add('«b¦c»')"),
        PASSES,
    ),
    "a factory has the type": (
        """function make<T>(name: string, run: (data: T) => void) {
          new Worker(name, (job) => run(job.data)); return (data: T) => new Queue(name).add("a", data); }
        make<{ id: «number¦string» }>("sms", (data) => send(data.id))(db.row);""",
        REJECTED,
    ),
    "a handler in a map": (
        "const table = new Map(); table.set('a', (job) => send(job.data.id«¦, job.data.text»));"
        + untyped(
            "const run = table.get(job.name); if (!run) throw 1; await run(job)",
            "queue.add('a', { id«¦, text» })",
        ),
        REJECTED,
    ),
    "a prefix of the name": (
        untyped("if (job.name.startsWith('a.')) send()", "queue.add('«a¦b».one')"),
        {"PINNED_JOB_ID_CHANGED"},
    ),
    "a new queue waits": (
        "new Worker('mail', send); «¦new Worker('sms', send); new Queue('sms').add('a');»",
        PASSES,
    ),
    "the worker goes": ("«new Worker('mail', send);¦» queue.add('a');", REMOVED),
    "a sender's queue alone": ("new Worker('mail', send); new Queue('«mail¦mails»').add('a');", NO_WORKER),
    "a worker may be in absent code": (
        "try { require('./ee') } catch {} queue.add('a'); «¦new Queue('ai').add('a')»",
        PASSES,
    ),
    "a worker goes beside absent code": (
        "try { require('./ee') } catch {} queue.add('a'); «new Worker('mail', send)¦»",
        UNPROVEN,
    ),
    "the prefix in Redis": ("new Worker('mail', send«¦, { prefix: 'shop' }»); queue.add('a');", UNPROVEN),
    "Nest's prefix": (
        """BullModule.forRootAsync({ useFactory: () => ({ prefix: "«a¦b»" }) });
        @Processor("mail") class Mail extends WorkerHost { process(job: Job) {} } queue.add("a");""",
        UNPROVEN,
    ),
    "a wrapper": (
        """function enqueue<T>(name: string, data: T) { return queue.add(name, data); }
        new Worker("mail", (job) =>
          job.name === "a" ? send(job.data.id) : job.name === "b" && send(job.data.to));
        enqueue("a", { id: 1 }); enqueue("b", { «to¦address»: "x" });""",
        REJECTED,
    ),
    "a flow's child": (
        """new Worker("mail", (job) => send(job.data.id));
        new FlowProducer().add({ name: "p", queueName: "mail", data: { id: 1 },
          children: [{ name: "c", queueName: "mail", data: { «id¦key»: 1 } }] });""",
        REJECTED,
    ),
    "a bulk from a map": (
        untyped(
            "send(job.data.id)", "queue.addBulk(row.map((each) => ({ name: 'a', data: { «id¦key»: each } })))"
        ),
        REJECTED,
    ),
    "a scheduler": (
        untyped(
            "send(job.data.id)", "queue.upsertJobScheduler('a', { every: 1 }, { data: { «id¦key»: 1 } })"
        ),
        REJECTED,
    ),
    "a schedule of a new kind": (ticks("«¦| { kind: 'c' }»", "«¦, 'c'»"), PASSES),
    "a schedule's kind goes": (ticks("«| { kind: 'c' }¦»", "«, 'c'¦»"), REJECTED),
    "a base class": (
        """abstract class Base<T> extends WorkerHost {
          process(job: Job<T>) { return this.run(job.data); } abstract run(data: T); }
        @Processor("sms") class Sms extends Base<any> { run(data: { id: «number¦string» }) { send(data); } }
        class Service { constructor(@InjectQueue("sms") private sms: Queue) {}
          go() { this.sms.add("a", { id: «1¦"1"» }); } }""",
        REJECTED,
    ),
    "pg-boss: a new queue waits": (
        "boss.work('a', send); «¦boss.work('b', send); boss.send('b', {});»",
        PASSES,
    ),
    "pg-boss: a batch": (
        "boss.work('a', (jobs) => jobs.map((job) => send(job.data.«id¦key»)));"
        "boss.insert([{ name: 'a', data: { «id¦key»: 1 } }]);",
        REJECTED,
    ),
    "pg-boss: a schedule": (
        "boss.work('a', ([job]) => send(job.data.id)); boss.schedule('a', '* * * * *', { «id¦key»: 1 });",
        REJECTED,
    ),
    "pg-boss: an event": (
        "boss.work('a', ([job]) => send(job.data.id));"
        "boss.subscribe('e', 'a'); boss.publish('e', { «id¦key»: 1 });",
        REJECTED,
    ),
}
ZOD = {
    "an optional key": (validated("z.object({ id: z.number()«¦, to: z.string().optional()» })"), PASSES),
    "a key with a default": (
        validated("z.object({ id: z.number()«¦, to: z.string().default('a')» })"),
        PASSES,
    ),
    "a needed key": (validated("z.object({ id: z.number() })«¦.extend({ to: z.string() })»"), REJECTED),
    "a strict object grows": (
        validated("z.object({ id: z.number()«¦, to: z.string().optional()» }).strict()"),
        REJECTED,
    ),
    "a bound": (validated("z.object({ to: z.string().min(«1¦3») })"), REJECTED),
    "a message": (
        validated("z.object({ to: z.string().min(1«¦, 'short'»).email(«¦{ message: 'no' }») })"),
        PASSES,
    ),
    "the words of version 4": (validated("z.object({ to: «z.string().email()¦z.email()» })"), PASSES),
    "a flag": (validated("z.object({ to: z.string().regex(/^a$/«i¦m») })"), UNPROVEN),
    "coerce": (validated("z.object({ id: z«.coerce¦».number() })"), UNPROVEN),
    "catch": (validated("z.object({ id: z.number().catch(«0¦1») })"), UNPROVEN),
    "preprocess": (
        validated("z.object({ id: z.preprocess((v) => «Number¦parseInt»(v), z.number()) })"),
        UNPROVEN,
    ),
    "pipe": (validated("z.object({ to: z.string().pipe(z.string().max(«9¦5»)) })"), UNPROVEN),
    "trim": (validated("z.object({ to: z.string()«¦.trim()» })"), UNPROVEN),
    "a transform": (validated("z.object({ id: z.number().transform((v) => v * «1¦60») })"), UNPROVEN),
    "a refinement's constant": (
        "const MOST = «9¦5»;" + validated("z.object({ id: z.number() }).refine((v) => v.id < MOST)"),
        UNPROVEN,
    ),
    "a refinement's layout": (
        validated("z.object({ id: z.number().refine(«(v) => v > 1¦value => (value > 1) /* why */») })"),
        PASSES,
    ),
    "a spread shape": (
        "const Base = z.object({ id: z.«number¦string»() });" + validated("z.object({ ...Base.shape })"),
        REJECTED,
    ),
    "only its type is used": (
        "const S = z.object({ id: z.«number¦string»() });" + typed("z.infer<typeof S>"),
        REJECTED,
    ),
    "a subclass has no schema": (
        """class Base { schema() { return null; }
          run(job) { if (this.schema()) this.schema().parse(job.data); send(job.data.id); } }
        new Worker("mail", (job) => new Base().run(job)); queue.add("a", { id: 1«¦, to: 1» });""",
        PASSES,
    ),
    "another library": (
        "const S = db.object(«1¦2»);" + untyped("send(S.validate(job.data))", "queue.add('a', row)"),
        UNPROVEN,
    ),
}
GUARDS = {
    "undefined throws": (guarded("if (data.text === undefined) throw 1"), REJECTED),
    "only null throws": (guarded("if (data.text === null) throw 1"), PASSES),
    "typeof": (guarded("if (typeof data.text !== 'string') throw 1"), REJECTED),
    "an else throws": (guarded("if (data.text) send(); else throw 1"), REJECTED),
    "two keys, of which one will do": (guarded("if (data.text == null && data.id == null) throw 1"), PASSES),
    "a function tells": (
        "const fits = (data) => data.id > 0 && typeof data.text === 'string';"
        + guarded("if (!fits(data)) throw 1"),
        REJECTED,
    ),
    "optional in the type": (guarded("if (!data.text) throw 1", "text?: string"), REJECTED),
    "asserted": (guarded("send(data.text!.trim())", "text?: string"), REJECTED),
    "a return after the work": (guarded("send(data.id); if (!data.text) return", "text?: string"), PASSES),
    "a version": (
        untyped("if (job.data.v !== «1¦2») throw 1; send()", "queue.add('a', { v: «1¦2» })"),
        REJECTED,
    ),
}
WAYS = {
    "a key is only logged": (guarded("console.log(`${data.text}`, data)", "text: string"), PASSES),
    "logging it would fail": (guarded("console.log(data.text.length)"), REJECTED),
    "logging is all the work": (typed("{ id: number«¦; to: string» }", "console.log(job.data)"), REJECTED),
    "an audit log keeps it": (
        "const logger = { log: (data) => db.save(data) };" + guarded("logger.log(data)", "text: string"),
        REJECTED,
    ),
    "spread and read": (
        "const use = (all) => send(all.text);" + guarded("use({ ...data, at: 1 })"),
        REJECTED,
    ),
    "spread and overwritten": (
        "const use = (all) => send(all.text);" + guarded("use({ ...data, text: '' })", "text: string"),
        PASSES,
    ),
    "spread and handed on": (guarded("send({ ...data, at: 1 })", "text: string"), REJECTED),
    "the rest": (guarded("const { id, ...rest } = data; send(rest.text)"), REJECTED),
    "an optional property": (
        "function use(all: { text?: string }) { send(all.text) }" + guarded("use({ text: data.text })"),
        PASSES,
    ),
    "an annotated pattern": (guarded("const { text }: { text?: string } = data; send(text)"), PASSES),
    "a map is handed on": (typed("{ tags: Record<string, unknown> «& { trace?: string }¦» }"), PASSES),
    "an event": (guarded("db.emit('mail', data)"), UNPROVEN),
    "a parse of picked keys": (guarded("z.object({ to: z.string() }).parse({ to: data.text })"), REJECTED),
    "past an open schema": (guarded("send(z.record(z.string(), z.any()).parse(data).text)"), REJECTED),
    "a batch is mapped": (
        """boss.work('a', (jobs) => { for (const data of jobs.map((job) => job.data)) send(data.«id¦key»); });
        boss.send('a', { «id¦key»: 1 });""",
        REJECTED,
    ),
    "an untyped value": (untyped("send(job.data.id)", "queue.add('a', { id«¦: text» })"), UNPROVEN),
    "an unread untyped value": (
        untyped("send(job.data.id)", "queue.add('a', { id, at: «id¦text» })"),
        PASSES,
    ),
    "a dead letter": (
        """boss.createQueue('a', { deadLetter: 'b' }); boss.send('a', { id: 1«, to: 1¦» });
        boss.work('a', ([job]) => send(job.data.id)); boss.work('b', ([job]) => send(job.data.to));""",
        REJECTED,
    ),
}
ABSENT = "try { require('./ee') } catch {}"
BRANCH = "if (job.name === 'a')"
QUEUES = {
    "branching starts": (untyped(f"«¦{BRANCH}» send(job.data.id)", "queue.add('a', { id })"), PASSES),
    "branching stops": (untyped(f"«{BRANCH}¦» send(job.data.id)", "queue.add('a', { id })"), PASSES),
    "branching leaves a name out": (
        untyped(f"«¦{BRANCH}» send()", "queue.add('a'); «queue.add('b')¦»"),
        REMOVED,
    ),
    "branching comes with a key": (
        untyped(f"«¦{BRANCH}» send(job.data.«id¦key»)", "queue.add('a', { «id¦key»: 1 })"),
        REJECTED,
    ),
    "branching comes with a name": (
        untyped(f"«¦{BRANCH} return db.other();» send()", "queue.add('b'); «¦queue.add('a')»"),
        NO_WORKER,
    ),
    "branching goes as a name comes": (
        untyped(f"«{BRANCH}¦» send()", "queue.add('a'); «¦queue.add('b')»"),
        NO_WORKER,
    ),
    "a case only throws": (
        untyped("switch (job.name) { case 'a': «send()¦throw 1» }", "queue.add('a')"),
        REMOVED,
    ),
    "no worker, and another name": ("queue.add('«a¦b»', { id: 1 });", UNPROVEN),
    "no worker, and one more name": (
        ABSENT + "queue.add('a', { id: 1 }); «¦queue.add('b', { to: 1 });»",
        PASSES,
    ),
    "no worker, and a key goes": (
        ABSENT + "queue.add('a', { «id¦to»: 1 }); queue.add('b', { id: 1 });",
        UNPROVEN,
    ),
    "a new variable": (in_queue("«¦process.env.QUEUE ??» 'sms'"), PASSES),
    "another variable": (in_queue("process.env.«QUEUE¦NAME» ?? 'sms'"), UNPROVEN),
    "a variable goes": (in_queue("«process.env.QUEUE ??¦» 'sms'"), UNPROVEN),
    "a variable that is always set": (
        in_queue("«¦process.env.NODE_ENV === 'production' ? 'x' :» 'sms'"),
        UNPROVEN,
    ),
    "a default in a schema": (
        in_queue("z.object({ QUEUE: z.string().default('«a¦b»') }).parse(process.env).QUEUE"),
        REMOVED,
    ),
    "another database": (
        "new Worker('mail', send, { connection: { db: «0¦1» } }); queue.add('a');",
        UNPROVEN,
    ),
    "a queue in a container": (
        """db.decorate('texts', new Queue('sms')); new Worker('sms', (job) => send(job.data.id));
        export const add = (app: any) => app.texts.add('a', { «id¦key»: 1 });""",
        REJECTED,
    ),
    "nothing starts the worker": (
        "function start() { new Worker('mail', send) } «start();¦» queue.add('a');",
        UNPROVEN,
    ),
    "no module lists the worker": (
        """@Processor("mail") class Mail extends WorkerHost { process(job: Job) {} } queue.add("a");
        @Module({ providers: [«Mail¦»] }) class App {}""",
        UNPROVEN,
    ),
    "old schedules are removed": (pruned("if (!kinds.includes(each.key))"), PASSES),
    "only some are": (pruned("if (each.key === 'x')"), REJECTED),
}
CASES = "switch (job.data.kind) { case 'a': return send(1); «case 'b': return send(2);¦» default: %s }"
OUT_OF_SIGHT = {
    "a case goes, default throws": (
        typed("{ kind: 'a' } | { kind: 'b' }", CASES % "throw 1"),
        REJECTED,
    ),
    "the default does the work": (typed("{ kind: 'a' } | { kind: 'b' }", CASES % "send(3)"), PASSES),
    "a key in JSON text is renamed": (
        untyped("send(JSON.parse(job.data))", "queue.add('a', JSON.stringify({ «id¦key: id» }))"),
        UNPROVEN,
    ),
    "that text is not read": (
        untyped("send(job.data.id)", "queue.add('a', { id, row: JSON.stringify({ «id¦key: id» }) })"),
        PASSES,
    ),
    "a loop tests the keys": (guarded("for (const key of ['id', 'text']) if (!data[key]) send()"), UNPROVEN),
    "jobs are fetched by hand": ("new Worker('mail'); queue.add('a', { id: 1«¦, text: 'a'» });", UNPROVEN),
    "the worker is never run": (
        "new Worker('mail', (job) => {}, { «¦autorun: false» }); queue.add('a');",
        UNPROVEN,
    ),
    "it is run later": (
        "new Worker('mail', (job) => {}, { «¦autorun: false» })«¦.run()»; queue.add('a');",
        PASSES,
    ),
}
MEMBERS = """type A = { kind: "a"; row: { id: number%s } }; type B = { kind: "b"; row: { page: number } };
    const a = (job: Job<A>) => send(job.data.row.id, %s), b = (job: Job<B>) => send(job.data.row.page);
    new Worker<A | B>("mail", (job) => (job.data.kind === "a" ? a(job as Job<A>) : b(job as Job<B>)));
    export const add = (data: A | B) => queue.add("a", data);"""
LOOSER = """new Worker("mail", (job) => send(job.data.to));
    const add = (data: { id: number; to«¦?»: string }) => queue.add("a", { ...data });
    add({ id: 1, to: "a" }); %s"""
HARMLESS = {
    "all callers give an optional key": (LOOSER % "const data = { id: 1, to: 'b' }; add(data);", PASSES),
    "one does not": (LOOSER % "add({ id: 1«, to: 'b'¦» });", REJECTED),
    "one may not": (LOOSER % "add({ id: 1, to: db.to });", REJECTED),
    "one deletes it": (LOOSER % "const data = { id: 1, to: 'b' }; «¦delete data.to;» add(data);", REJECTED),
    "one is out of sight": (LOOSER % "db.rows.map(add);", REJECTED),
    "a member of a union gains a key": (MEMBERS % ("«¦; cc?: string»", "«1¦job.data.row.cc»"), PASSES),
    "it needs that key": (MEMBERS % ("«¦; cc: string»", "«1¦job.data.row.cc»"), REJECTED),
    "an empty text is spelled out": (typed("{ cc?: string }", "send(job.data.cc «¦?? ''»)"), PASSES),
    "another text is not": (
        typed("{ cc?: string }", "send(job.data.cc «¦?? 'x'»)"),
        {"INTENT_CHANGED"},
    ),
    "a new logger gets the data": (
        untyped("«logger().child(job.data);¦» send(job.data.id)", "queue.add('a', { id, text })"),
        PASSES,
    ),
}
GROUPS = {
    "harmless": HARMLESS,
    "out of sight": OUT_OF_SIGHT,
    "types": TYPES,
    "reads": READS,
    "names": NAMES,
    "zod": ZOD,
    "guards": GUARDS,
    "ways": WAYS,
    "queues": QUEUES,
}
CHANGES = {f"{group}: {name}": case for group, cases in GROUPS.items() for name, case in cases.items()}


@pytest.mark.parametrize(("code", "errors"), CHANGES.values(), ids=CHANGES)
def test_a_change(app, code, errors):
    old, new = (app({"app.ts": IMPORTS + side_of(code, side)}) for side in (OLD, NEW))
    found = new.errors_after(old)
    codes = {finding.code for finding in found}
    assert errors <= codes if errors else not codes, [finding.message for finding in found]
    words = " ".join(f"{finding.message} {finding.help}" for finding in found)
    assert not re.search(r"TypeError|parameter|\bdef\b|dict|`\.get`|annotation|guard|args\b", words), words
