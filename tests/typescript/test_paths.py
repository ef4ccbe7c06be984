"""The ways on which data gets from a handler, or from a caller, to the code that reads it."""

import pytest

IMPORTS = """\
import { FlowProducer, Job, Queue, Worker } from "bullmq";
import { InjectQueue, Processor } from "@nestjs/bullmq";
import { Inject, forwardRef } from "@nestjs/common";
import { OnEvent } from "@nestjs/event-emitter";
import Joi from "joi";
import _ from "lodash";
import { send, db, eachOf, assertDefined, Repository } from "library";
const queue = new Queue("mail");
function work(it) { READ }
"""
NEEDS, MAY_USE = "send(it.id«¦, it.to.trim()»)", "send(it.id«¦, it.to?.trim()»)"
NEXT = """const next = new Queue("next");
    new Worker("next", (job) => { if (job.name === "b") work(job.data); else send(job.data.id) })"""
ROW = "{ id«¦, to» }"


def handled(handler, more="", sent=ROW):
    return f"""{more}; new Worker("mail", async (job) => {{ const {{ data }} = job; {handler} }});
        export const add = (id: string, to: string) => queue.add("a", {sent});"""


def listed(handler):
    return handled(handler, sent=f"{{ rows: [{ROW}] }}")


def injected(field, more="class Mailer { run(it) { READ } }"):
    return f"""{more} @Processor("mail") export class Mail {{ constructor({field}) {{}}
        process(job: Job) {{ this.mailer.run(job.data) }} }}
        export const add = (id: string, to: string) => queue.add("a", {ROW});"""


def sent(caller):
    return f"""new Worker("mail", (job) => work(job.data));
        export function add(id: string, to: string) {{ {caller} }}"""


def optional(handler, more=""):
    return f"""type Data = {{ id: string«¦; to?: string» }}; {more};
        new Worker<Data>("mail", async ({{ data }}) => {{ send(data.id); {handler} }});
        export const add = (id: string, to: string) => queue.add("a", {ROW});"""


FOLLOWED = {
    "call": handled("work.call(null, data)"),
    "bound arguments": handled("take.bind(null, db)(data)", "function take(db, it) { READ }"),
    "a rest parameter": handled("timed(work, data)", "const timed = (run, ...args) => run(...args)"),
    "apply": handled("timed(work, data)", "const timed = (run, ...args) => run.apply(null, args)"),
    "a library's wrapper": handled("take(data)", "const take = _.memoize(work)"),
    "a list of functions": handled("[work].map((each) => each(data))"),
    "a command": handled("work(made({ ...data, a: 1 }))", "const made = (it) => Object.assign({}, it)"),
    "a later spread": handled("work({ a: 1, ...data })"),
    "a clone": handled("work(_.cloneDeep(data))"),
    "a validator's result": handled("work(Joi.object().unknown().validate(data).value)"),
    "one of two forms": handled("work(data.payload ?? data)"),
    "a choice": handled("work(data.id ? data : { ...data, id: 'a' })"),
    "a list": handled("for (const it of [data]) READ"),
    "one that is filled": handled("const all = []; all.push(data); for (const it of all) READ"),
    "another queue": handled("next.add('b', { ...data, n: 1 })", NEXT),
    "in bulk": handled("next.addBulk([{ name: 'b', data }])", NEXT),
    "rows in bulk": handled(
        "next.addBulk(data.rows.map((row) => ({ name: 'b', data: row })))", NEXT, f"{{ rows: [{ROW}] }}"
    ),
    "a bulk that is filled": handled(
        "const all = []; all.push({ name: 'b', data: { ...data, n: 1 } }); next.addBulk(all)", NEXT
    ),
    "a flow": handled("new FlowProducer().add({ name: 'b', queueName: 'next', data })", NEXT),
    "a method's copy of a part": handled("work(db.map(data.user))", sent=f"{{ user: {ROW} }}"),
    "its copy of a list": listed("for (const it of await db.mapAll(data.rows)) READ"),
    "through a wrapper": handled(
        "put('b', data)", f"{NEXT}; const put = (name, it: any) => next.add(name, it)"
    ),
    "a published buffer": handled(
        "db.publish('a', Buffer.from(JSON.stringify(data)))",
        "db.on('message', (_, raw) => work(JSON.parse(raw)))",
    ),
    "a timer": handled("setTimeout(work, 1, data)"),
    "a library's loop": listed("await eachOf(data.rows, (it) => READ)"),
    "chunks": listed("for (const some of _.chunk(data.rows, 9)) for (const it of some) READ"),
    "a slice": listed("for (const it of data.rows.slice(1)) READ"),
    "a spread list": listed("for (const it of [...data.rows]) READ"),
    "reduce": listed("data.rows.reduce((sum, it) => sum + READ, 0)"),
    "a map's values": handled(
        "for (const it of Object.values(data.by)) READ", sent=f"{{ by: {{ a: {ROW} }} }}"
    ),
    "an injected class": injected("@Inject(forwardRef(() => Mailer)) private mailer: Mailer"),
    "a caller's injected class": """class Outbox { constructor(@InjectQueue("mail") private queue: Queue) {}
        put(data: any) { this.queue.add("a", data) } }
        class Caller { constructor(@Inject(forwardRef(() => Outbox)) private outbox: Outbox) {}
        add(id: string, to: string) { this.outbox.put(%s) } }""".replace("%s", ROW)
    + sent(""),
    "a caller picks keys": sent("queue.add('a', _.pick({ id, to }, ['id'«¦, 'to'»]))"),
    "it leaves some out": sent("queue.add('a', _.omit({ id, to }, 'a'«, 'to'¦»))"),
    "it sends a copy": sent(f"queue.add('a', JSON.parse(JSON.stringify({ROW})))"),
    "it sends chunks": sent(
        f"for (const some of _.chunk([{{ name: 'a', data: {ROW} }}], 9)) queue.addBulk(some)"
    ),
}
LOST = {
    "a buffer": handled("all.push(data)", "const all = []; export const flush = () => all.forEach(work)"),
    "a map": handled(
        "all.set(1, data)", "const all = new Map(); export const flush = () => work(all.get(1))"
    ),
    "a promise": handled("work(await new Promise((resolve) => resolve(data)))"),
    "an injected token": injected("@Inject('mailer') private mailer: any"),
    "a copy is emitted": handled("db.emit(db.name, { a: 1, ...data })"),
}
KEPT = {
    "a spread has a default": handled("work({ ...DEFAULTS, ...data })", "const DEFAULTS = { to: 'a' }"),
    "a merge has": handled("work(Object.assign({}, { to: 'a' }, data))"),
    "a choice fills it in": handled("work(«data¦data.to ? data : { ...data, to: 'a' }»)"),
    "a function does": handled(
        "work(full(data))", "function full(it) { «¦if (!it.to) return { ...it, to: 'a' };» return it }"
    ),
    "a query gives the key": handled("work(await db.find(data.id))"),
    "a result has other keys": handled("const row = await db.create(data); send(row.id«¦, row.at»)"),
    "another name gets it": handled("next.add('c', data)", NEXT),
    "it gets it in bulk": handled("next.addBulk([{ name: 'c', data }])", NEXT),
    "it is tried again": handled(
        "if (job.name === 'b') work(data); else queue.add(job.name, data)",
        "queue.add('b', { id: '', to: '' })",
    ),
    "an error holds it": handled("throw new MailError({ data })", "class MailError { constructor(it) {} }"),
    "a result is stored": handled("db.html = send(data)"),
    "rows go to a library": handled("const rows = []; rows.push({ ...data }); db.insert(rows)"),
    "a library is injected": injected("@Inject(db.token) private mailer: Repository"),
    "a library asks for the key": handled("send(data.id); «¦if (!_.isNil(data.to)) send(data.to)»"),
    "it is made a flag": handled("send(data.id«¦, Boolean(data.to)»)"),
}
TASK = """class Task { constructor(private it: Data) {}
    run() { this.go() } go() { «¦send(this.it.to%s.trim())» } }"""
EVENT = "class Mail { @OnEvent('%s') take(it: Data) { «¦send(it.to!.trim())» } }"
HELPER = "function need(it?: string) { if (!it) %s }"
OPTIONAL = {  # What needs the key, and what does not.
    "a method": (optional("«¦data.to.trim()»"), optional("«¦if (data.to) data.to.trim()»")),
    "a cast": (optional("«¦(data.to as string).trim()»"), optional("«¦data.to ??= 'a'; data.to.trim()»")),
    "a branch": (
        optional("«¦if (data.id) data.to.trim()»"),
        optional("«¦if (db.isMail(data.to)) data.to.trim()»"),
    ),
    "a helper": (
        optional("«¦need(data.to)»", HELPER % "throw 1"),
        optional("«¦need(data.to)»", HELPER % "return"),
    ),
    "an untyped helper": (
        optional("«¦cut(data.to)»", "const cut = (it: any) => it.trim()"),
        optional("«¦cut(data.to)»", "const cut = (it: any) => it?.trim()"),
    ),
    "a library's": (optional("«¦assertDefined(data.to)»"), optional("«¦send(data.to)»")),
    "its test": (optional("«¦if (_.isNil(data.to)) throw 1»"), optional("«¦if (_.isNil(data.to)) send()»")),
    "a fallback": (
        optional("«¦send(data.to ?? fail())»", "function fail(): never { throw 1 }"),
        optional("«¦send(data.to ?? db.to())»"),
    ),
    "a field": (optional("new Task(data).run()", TASK % "!"), optional("new Task(data).run()", TASK % "?")),
    "an event": (optional("db.emit('a', data)", EVENT % "a"), optional("db.emit('a', data)", EVENT % "b")),
}


@pytest.fixture
def is_refused(errors):
    return lambda code, reads=NEEDS: bool(errors({"app.ts": (IMPORTS + code).replace("READ", reads)}))


@pytest.mark.parametrize("code", FOLLOWED.values(), ids=FOLLOWED)
def test_a_new_key_is_refused_only_if_it_is_needed(is_refused, code):
    assert is_refused(code)
    assert not is_refused(code, MAY_USE)


@pytest.mark.parametrize("code", LOST.values(), ids=LOST)
def test_a_new_key_is_refused_where_unknown_code_of_the_app_gets_it(is_refused, code):
    assert is_refused(code)
    assert not is_refused(code.replace(ROW, "{ id, to }"))


@pytest.mark.parametrize("code", KEPT.values(), ids=KEPT)
def test_a_new_key_that_old_jobs_do_without(is_refused, code):
    assert not is_refused(code)


@pytest.mark.parametrize(("needing", "allowing"), OPTIONAL.values(), ids=OPTIONAL)
def test_an_optional_key_that_the_code_needs(is_refused, needing, allowing):
    assert is_refused(needing)
    assert not is_refused(allowing)
