"""Handlers that only send their data on as text."""

import pytest

IMPORTS = """\
import { Queue, Worker } from "bullmq";
import superjson from "superjson";
import { z } from "zod";
import { send, db } from "library";
const queue = new Queue("mail");
"""
PASSES, REJECTED, UNPROVEN = set(), {"PAYLOAD_REJECTED"}, {"UNPROVEN"}
POST = "fetch(db.url, { method: 'POST', body: JSON.stringify(%s) });"
ALL, GAINED, DROPPED = POST % "data", "{ id: 1«¦; to: string» }", "{ id: 1«; to?: string¦» }"
MEMBERS = "{ row: { kind: 'a'; one: { id: 1%s } } | { kind: 'b'; all: { id: 1 }[] } | null }"
PARSED = """const body = %s.stringify(data); fetch(db.url, { body });
    const copy = %s.parse(body); «¦send(copy.%s)»"""
SCRIPT = """const run = (code: string, it: object) => new Function('it', `return (${code})(it)`)(it);
    run(%s, data)"""
STORED = "db.find(send.id).script"
MEMBER = "if (data.row?.kind === 'a') send(data.row.one)"


def typed(type, handler=ALL):
    return f"""type Data = {type}; new Worker<Data>("mail", async ({{ data }}) => {{ {handler} }});
        export const add = (data: Data) => queue.add("a", data);"""


def untyped(sent, handler=ALL):
    return f"""new Worker("mail", async ({{ data }}) => {{ {handler} }});
        export function add(id: number, to: string) {{ queue.add("a", {sent}) }}"""


CHANGES = {
    "a key is gained": (typed(GAINED), PASSES),
    "one is dropped": (typed("{ id: 1«; to: string¦» }"), PASSES),
    "one is made optional": (typed("{ id: 1; to«¦?»: string }"), PASSES),
    "within a union and a list": (typed(f"{{ kind: 'a' }} | {{ kind: 'b'; rows: {GAINED}[] }}"), PASSES),
    "a member is read beside it": (typed(MEMBERS % "«¦; cc?: 1»", f"{ALL} {MEMBER}"), PASSES),
    "a member drops a key": (typed("{ kind: 'a'; id: 1«; to: 1¦» } | { kind: 'b'; cc: 1 }"), PASSES),
    "it starts to be": (typed(MEMBERS % "", f"{ALL} «¦{MEMBER}»"), PASSES),
    "two objects change": (typed(f"{{ a: {GAINED}; b: {{ id: 1«; cc: 1¦» }} }}"), PASSES),
    "without a type": (untyped("{ id, row: { id«, to¦» } }"), PASSES),
    "a helper publishes it": (
        typed(GAINED, "const text = (it: any) => superjson.stringify(it); db.publish('a', text(data))"),
        PASSES,
    ),
    "it is logged": (typed(GAINED, "console.log(JSON.stringify(data, null, 2))"), PASSES),
    "a variable may hold it": (typed(GAINED, f"let it; if (data.id) it = data; {POST % 'it'}"), PASSES),
    "a key is renamed": (typed("{ id: 1; «to¦cc»: string }"), UNPROVEN),
    "an optional one is": (typed("{ id: 1; «to¦cc»?: string }"), UNPROVEN),
    "an untyped one is": (untyped("{ row: { «to¦cc: to» } }"), UNPROVEN),
    "a logged one is": (
        typed("{ «to¦cc»: 1 }", "const it = JSON.stringify(data); console.log(it)"),
        UNPROVEN,
    ),
    "one caller renames it": (untyped("{ id, to }); queue.add('a', { id, «to¦cc: to» }"), UNPROVEN),
    "one member renames it": (typed("{ kind: 'a'; «to¦cc»: 1 } | { kind: 'b'; to: 1; cc: 1 }"), UNPROVEN),
    "it moves into an object": (typed("{ «to: 1;¦» row: { id: 1«¦; to: 1» } }"), UNPROVEN),
    "a value changes its kind": (typed("{ row: { id: «number¦string» } }"), REJECTED),
    "an untyped one does": (untyped("{ row: { id«¦: to» } }"), UNPROVEN),
    "a text is renamed": (typed("{ state: '«on¦up»' }"), REJECTED),
    "the address changes too": (typed(GAINED, ALL.replace("db.url", "`${db.url}/v«1¦2»`")), UNPROVEN),
    "what is sent beside it does": (typed(GAINED, POST % "{ version: «1¦2», data }"), UNPROVEN),
    "it does deep within": (typed(GAINED, POST % "{ a: { b: { version: «1¦2» } }, data }"), UNPROVEN),
    "it stays as it is": (typed(GAINED, POST % "{ a: { b: { version: 1, id: data.id } }, data }"), PASSES),
    "a key is no longer held back": (
        typed(DROPPED, f"const {{ «to, ¦»...rest }} = data; {POST % 'rest'}"),
        UNPROVEN,
    ),
    "nor is one that was logged": (
        typed(DROPPED, f"const {{ «to, ¦»...rest }} = data; «console.log(to);¦» {POST % 'rest'}"),
        UNPROVEN,
    ),
    "the handler changes the data": (typed(GAINED, f"data.id = «1¦2»; {ALL}"), REJECTED),
    "the sending is new": (typed(GAINED, f"send(data.id); «¦{ALL}»"), UNPROVEN),
    "the new key is read": (typed(GAINED, f"{ALL} «¦send(data.to)»"), REJECTED),
    "it is picked": (typed(GAINED, POST % "{ id: data.id«¦, to: data.to» }"), REJECTED),
    "it alone is sent": (typed("{ id: 1«¦; row: { id: 1 }» }", POST % "data«¦.row»"), REJECTED),
    "the dropped key was read": (typed(DROPPED, f"{ALL} «if (data.to) send(data.to)¦»"), UNPROVEN),
    "a library gets the data too": (typed(GAINED, f"{ALL} send(data)"), REJECTED),
    "it gets a part": (typed(f"{{ row: {GAINED} }}", f"{ALL} send(data.row)"), REJECTED),
    "it gets a list": (typed(f"{{ rows: {DROPPED}[] }}", f"{ALL} send(data.rows)"), UNPROVEN),
    "it gets an untyped part": (untyped("{ row: { id«, to¦» } }", f"{ALL} send(data.row)"), UNPROVEN),
    "it gets the variable": (
        typed(GAINED, f"let it; if (data.id) it = data; {POST % 'it'} send(it)"),
        REJECTED,
    ),
    "it gets the text": (typed(GAINED, "db.save(JSON.stringify(data))"), REJECTED),
    "a table of logs does": (typed(GAINED, "db.log.create(JSON.stringify(data))"), REJECTED),
    "the text is compared": (typed(GAINED, "if (JSON.stringify(data) !== db.last) send()"), REJECTED),
    "a listener hands it on": (
        typed(GAINED).replace("});\n", "}).on('failed', (job) => send(job.data));"),
        REJECTED,
    ),
    "the sending stops": (typed("{ id: 1; to: 1 }", f"send(data.id); «{ALL}¦»"), {"FIELD_REMOVED"}),
    "it publishes the object": (typed(GAINED, "db.publish('a', data)"), REJECTED),
    "a replacer gets it": (typed(GAINED, POST % "data, send"), REJECTED),
    "the text is parsed again": (typed(GAINED, "send(JSON.parse(JSON.stringify(data))«.id¦.to»)"), REJECTED),
    "a library gets the copy": (typed(GAINED, "send(JSON.parse(JSON.stringify(data)))"), REJECTED),
    "an untyped copy is read": (untyped("{ id«¦, to» }", PARSED % ("JSON", "JSON", "to.trim()")), REJECTED),
    "superjson makes the copy": (
        untyped("{ id«¦, to» }", PARSED % ("superjson", "superjson", "to.trim()")),
        REJECTED,
    ),
    "another parser does": (untyped("{ id«¦, to» }", PARSED % ("superjson", "JSON", "json.to")), REJECTED),
    "an unknown one does": (untyped("{ id«¦, to» }", PARSED % ("JSON", "db", "to")), UNPROVEN),
    "the copy may lack the key": (untyped("{ id«¦, to» }", PARSED % ("JSON", "JSON", "to?.trim()")), PASSES),
    "an old key of the copy is read": (typed(GAINED, PARSED % ("JSON", "JSON", "id")), PASSES),
    "a user's script gets it": (typed(GAINED, SCRIPT % STORED), PASSES),
    "a script gets a part": (
        typed(f"{{ a: {GAINED} }}", f"new Function('it', {STORED})(data.a)"),
        PASSES,
    ),
    "a script's key is renamed": (typed("{ «to¦cc»: 1 }", SCRIPT % STORED), UNPROVEN),
    "the text around a script changes too": (
        typed(GAINED, (SCRIPT % STORED).replace("(it)`", "(it«¦, it.to.trim()»)`")),
        UNPROVEN,
    ),
    "the source has the script": (typed(GAINED, SCRIPT % "'(it) => it.to'"), REJECTED),
    "a file has the script": (
        "import fs from 'node:fs';" + typed(GAINED, SCRIPT % "fs.readFileSync(db.find().path)"),
        REJECTED,
    ),
    "a schema takes it first": (
        typed(GAINED, f"z.object({{ id: z.number() }}).strict().parse(data); {ALL}"),
        REJECTED,
    ),
}
SUBSCRIBERS = [
    "db.on('message', (channel, text) => { const it = JSON.parse(text); %s })",
    """db.subscribe('a', 'b');
        db.on('messageBuffer', (_, raw) => { const it = JSON.parse(raw.toString()); %s })""",
    "db.psubscribe('a*'); db.on('pmessage', (pattern, channel, text) => { const it = JSON.parse(text); %s })",
    "db.subscribe(['a'], (text) => { const it = JSON.parse(text); %s })",
    """function listen(name, take) { db.subscribe(name);
        db.on('message', (channel, text) => { if (channel === name) take(JSON.parse(text)) }) }
        listen('b', (it) => send(it.id«¦, it.to.trim()»)); listen('a', (it) => { %s })""",
    """class Bus { all = new Map();
        start() { db.on('message', this.take.bind(this)) }
        take(channel, text) { this.all.get(channel)?.(JSON.parse(text)) }
        listen(name, take) { this.all.set(name, take); db.subscribe(name) } }
        const bus = new Bus(); bus.listen('a', (it) => { %s });
        bus.listen('b', (it) => send(it.id«¦, it.to»))""",
]
PUBLISH, NEEDS = "db.publish('a', JSON.stringify(data))", "send(it.id«¦, it.to.trim()»)"
UNHEARD = {
    "another channel": SUBSCRIBERS[3].replace("'a'", "'b'") % NEEDS,
    "another pattern": SUBSCRIBERS[2].replace("a*", "b*") % NEEDS,
    "a branch for another channel": SUBSCRIBERS[0] % f"if (channel === 'b') {NEEDS}",
    "the text goes to a socket": "db.on('message', (channel, text) => { if (text) db.socket.send(text) })",
    "the copy does": SUBSCRIBERS[0] % "if (it.id) db.socket.send(JSON.stringify(it))",
    "it is published again": SUBSCRIBERS[0] % "db.publish('a', text)",
    "a wrapper that is not used": f"function listen(name) {{ {SUBSCRIBERS[3] % NEEDS} }}".replace(
        "['a']", "name"
    ),
    "a socket's message": SUBSCRIBERS[0].replace("channel, ", "") % NEEDS,
}


@pytest.mark.parametrize("subscriber", SUBSCRIBERS)
@pytest.mark.parametrize(("reads", "expected"), [(NEEDS, REJECTED), (NEEDS.replace("to.", "to?."), PASSES)])
def test_what_a_subscriber_reads_is_read_of_the_data(errors, subscriber, reads, expected):
    assert errors({"app.ts": IMPORTS + untyped("{ id«¦, to» }", PUBLISH) + subscriber % reads}) == expected


@pytest.mark.parametrize("subscriber", UNHEARD.values(), ids=UNHEARD)
def test_a_subscriber_that_does_not_read_the_key(errors, subscriber):
    assert errors({"app.ts": IMPORTS + typed(GAINED, PUBLISH) + subscriber}) == PASSES


@pytest.mark.parametrize(("reads", "expected"), [(NEEDS, REJECTED), ("send(it.id)", PASSES)])
def test_a_subscriber_that_takes_json_and_superjson(errors, reads, expected):
    subscriber = f"""function parse(text) {{ const it = JSON.parse(text);
            return typeof it === 'object' && 'json' in it ? superjson.parse(text) : it }}
        db.subscribe(`a:${{db.id}}`, (text) => {{ const it = parse(text); {reads} }})"""
    handler = "db.publish(`a:${data.id}`, superjson.stringify(data))"
    assert errors({"app.ts": IMPORTS + typed(GAINED, handler) + subscriber}) == expected


@pytest.mark.parametrize(("code", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_change(errors, code, expected):
    found = errors({"app.ts": IMPORTS + code})
    assert expected <= found if expected else not found, found
