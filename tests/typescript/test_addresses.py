"""What stands between a caller and its queue: wrappers, and the settings that say where a job goes."""

import pytest

BULL = 'import { Queue, Worker } from "bullmq"; import { send, config } from "library";\n'
BOSS = 'import PgBoss from "pg-boss"; import { send, config } from "library";\n'
CALLER = "export const go = (id: number, to: string) => enqueue({ id, to });"
READS = "send(data.id, data.to.trim())"


def bull_wrapper(body, type):
    return f"""{BULL} const queue = new Queue("mail");
        new Worker("mail", async ({{ data }}) => {{ {READS} }});
        function enqueue{type} {{ {body.replace("ADD(", "queue.add('a', ")} }} {CALLER}"""


def boss_wrapper(body, type):
    return f"""{BOSS} const boss = new PgBoss("url");
        boss.work("mail", async ([{{ data }}]) => {{ {READS} }});
        function enqueue{type} {{ {body.replace("ADD(", "boss.send('mail', ")} }} {CALLER}"""


SIGNATURES = ["(data: any)", "<T extends object>(data: T)", "(data: { id: number; to: string })"]
REWRITES = {
    "an envelope": "ADD(«data¦{ payload: data }»)",
    "a list": "ADD(«data¦[data]»)",
    "text": "ADD(«data¦JSON.stringify(data)»)",
    "a library's function": "ADD(«data¦send(data)»)",
    "a library's text in an envelope": "ADD(«data¦{ sealed: send(JSON.stringify(data)) }»)",
    "a spread of a library's result": "ADD(«data¦{ ...send(data) }»)",
    "an awaited result": "«¦const sealed = await send(data);» ADD(«data¦sealed»)",
    "a part of its result": "ADD(«data¦send(data).body»)",
    "its result, if any": "ADD(«data¦send(data) ?? data»)",
    "a library's class": "ADD(«data¦new send.Box(data)»)",
    "a variable is assigned its result": "let job = data; «¦job = send(job);» ADD(job)",
    "an untyped one is": "let job: any = data; «¦job = send(job);» ADD(job)",
    "another function": "ADD(send.«plain¦snakeCase»(data))",
    "the parameter is assigned": "«¦data = { payload: data } as any;» ADD(data)",
    "it is assigned a library's result": "«¦data = send(data);» ADD(data)",
    "it may be assigned": "«¦if (config.wraps) data = { payload: data } as any;» ADD(data)",
    "a key is deleted": "«¦delete (data as any).to;» ADD(data)",
    "a key is left out": "«¦const { to, ...rest } = data as any;» ADD(«data¦rest»)",
    "a key is overwritten": "ADD({ ...data«¦, to: 1» })",
    "the keys are mapped": """ADD(«data¦Object.fromEntries(
        Object.entries(data).map(([key, value]) => [key.toUpperCase(), value]))»)""",
    "a loop makes the copy": """«¦const copy: any = {};
        for (const [key, value] of Object.entries(data)) copy[`_${key}`] = value;» ADD(«data¦copy»)""",
    "a helper wraps it": "const wrap = (it: any) => («it¦{ it }»); ADD(wrap(data))",
    "a helper changes it in place": "«¦const strip = (it: any) => { delete it.to }; strip(data);» ADD(data)",
    "a cast hides the envelope": "ADD(«data¦{ payload: data } as any»)",
    "it is encoded": "ADD(«data¦Buffer.from(JSON.stringify(data)).toString('base64')»)",
}
KEEPS = {
    "a key is added": "ADD(«data¦{ ...data, trace: send() }»)",
    "it is assigned with one more key": "«¦data = { ...data, trace: send() };» ADD(data)",
    "a copy": "ADD(«data¦structuredClone(data)»)",
    "a merge": "ADD(«data¦Object.assign({}, data, { trace: 1 })»)",
    "a library adds keys": "ADD({ ...data«¦, ...send.trace()» })",
    "a variable": "«¦const job = data;» ADD(«data¦job»)",
    "an unread key is left out": "«¦const { trace, ...rest } = data as any;» ADD(«data¦rest»)",
    "it is logged": "«¦console.log(data);» ADD(data)",
    "the rewriting stays": "«¦console.log(1);» ADD(send(data))",
    "options are added": "ADD(data«¦, { priority: send(data) }»)",
}


@pytest.mark.parametrize("signature", SIGNATURES)
@pytest.mark.parametrize("body", REWRITES.values(), ids=REWRITES)
def test_a_wrapper_that_starts_to_rewrite_the_data(errors, body, signature):
    assert errors({"app.ts": bull_wrapper(body, signature)})


@pytest.mark.parametrize("signature", SIGNATURES)
@pytest.mark.parametrize("body", KEEPS.values(), ids=KEEPS)
def test_a_wrapper_that_keeps_the_data(errors, body, signature):
    assert not errors({"app.ts": bull_wrapper(body, signature)})


@pytest.mark.parametrize("name", ["an envelope", "a library's function", "the parameter is assigned"])
def test_a_wrapper_of_pg_boss(errors, name):
    assert errors({"app.ts": boss_wrapper(REWRITES[name], SIGNATURES[0])})


def bull(name="'mail'", options="{}"):
    return f"""{BULL} const name = {name}; const options = {options};
        new Worker(name, async ({{ data }}) => send(data.id), options);
        export const go = (id: number) => new Queue(name, options).add("a", {{ id }});"""


def boss(name="'mail'", options="{}"):
    return f"""{BOSS} const name = {name}; const boss = new PgBoss({options});
        boss.work(name, async ([{{ data }}]) => send(data.id));
        export const go = (id: number) => boss.send(name, {{ id }});"""


# Each with a value that stays where nothing is set, and another.
PLACES = {
    "prefix": (lambda value: bull(options=f"{{ prefix: {value} }}"), "'a'", "'b'"),
    "db": (lambda value: bull(options=f"{{ connection: {{ db: {value} }} }}"), "1", "2"),
    "schema": (lambda value: boss(options=f"{{ schema: {value} }}"), "'a'", "'b'"),
    "queue": (bull, "'a'", "'b'"),
    "pg-boss's queue": (boss, "'a'", "'b'"),
}
CONDITIONS = {
    "NODE_ENV": "process.env.NODE_ENV === 'production' ? OTHER : SAME",
    "another variable": "process.env.STAGE === 'live' ? OTHER : SAME",
    "whether a platform's is set": "process.env.VERCEL ? OTHER : SAME",
    "a setting": "config.isLive ? OTHER : SAME",
    "a call": "send() ? OTHER : SAME",
    "a helper": "(() => { if (process.env.CLUSTER) return OTHER; return SAME })()",
    "a table": "({ live: OTHER, test: SAME } as any)[process.env.STAGE ?? 'test']",
}


@pytest.mark.parametrize("condition", CONDITIONS.values(), ids=CONDITIONS)
@pytest.mark.parametrize(("code", "same", "other"), PLACES.values(), ids=PLACES)
def test_an_address_that_becomes_conditional(errors, code, same, other, condition):
    value = condition.replace("SAME", same).replace("OTHER", other)
    assert errors({"app.ts": code(f"«{same}¦{value}»")})


@pytest.mark.parametrize(("code", "same", "other"), PLACES.values(), ids=PLACES)
def test_an_address_that_stays_conditional_or_may_be_overridden(errors, code, same, other):
    assert not errors({"app.ts": code(f"process.env.CLUSTER ? {other} : {same}") + "«¦send()»"})
    variable = "Number(process.env.PLACE ?? 1)" if same == "1" else f"process.env.PLACE ?? {same}"
    assert not errors({"app.ts": code(f"«{same}¦{variable}»")})


@pytest.mark.parametrize(("code", "same", "other"), PLACES.values(), ids=PLACES)
def test_a_new_switch_passes_unless_its_variable_has_another_use(errors, code, same, other):
    switch, use = f"process.env.CLUSTER ? {other} : {same}", "send(process.env.CLUSTER)"
    assert not errors({"app.ts": code(f"«{same}¦{switch}»")})
    assert errors({"app.ts": code(f"«{same}¦{switch}»") + use})
    assert not errors({"app.ts": code(switch) + f"«¦{use}»"})
    assert errors({"app.ts": code(f"«{switch}¦{same}»")})


HELPER = "((name: string) => { %s })('mail')"
MOVES = {
    "a prefix may be spread in": bull(options="{ «¦...(process.env.CLUSTER ? { prefix: 'b' } : {})» }"),
    "or with &&": bull(options="{ prefix: 'a', «¦...(process.env.CLUSTER && { prefix: 'b' })» }"),
    "a prefix may be assigned": bull(options="{ prefix: 'a' }; «¦if (process.env.X) options.prefix = 'b'»"),
    "the branches swap": bull(options="{ prefix: config.isLive ? «'a' : 'b'¦'b' : 'a'» }"),
    "whole options swap": bull(options="config.isLive ? «{ prefix: 'a' } : {}¦{} : { prefix: 'a' }»"),
    "the db in a URL changes": bull(options="{ connection: { url: 'redis://cache/«0¦1»' } }"),
    "the test changes": bull(options="{ prefix: config.«isLive¦isTest» ? 'a' : 'b' }"),
    "a db comes from a variable": bull(options="{ connection: { db: «0¦Number(process.env.DB)» } }"),
    "the default of a db changes": bull(options="{ connection: { db: Number(process.env.DB ?? «0¦1») } }"),
    "a client's db changes": "import Redis from 'ioredis';"
    + bull(options="{ connection: new Redis({ db: «1¦2» }) }"),
    "a helper's text": bull(HELPER % "return `«app¦jobs»-${name}`"),
    "a helper's text beside a variable": bull(HELPER % "return `${process.env.STAGE}«-¦_»${name}`"),
    "a helper's variable": bull(HELPER % "return `${process.env.«STAGE¦REGION»}-${name}`"),
    "a helper's library": bull(HELPER % "return send.«kebab¦snake»(name)"),
    "a helper's test": bull(HELPER % "if («¦!»process.env.CLUSTER) return `{${name}}`; return name"),
    "a helper's new test": bull(HELPER % "return «¦process.env.DYNO ? `{${name}}` :» name"),
    "a helper's list": bull(HELPER % "return [process.env.STAGE, name].filter(Boolean).join('«-¦_»')"),
    "a helper's other method": bull(HELPER % "return name.padEnd(«8¦9», '_')"),
    "a helper's split": bull(HELPER % "return name.split('a').join('«-¦_»')"),
    "a helper's +=": bull(HELPER % "let all = name; «¦all += '-v2';» return all"),
    "a helper's parameter": bull(HELPER % "«¦name = `${name}-v2`;» return name"),
    "a helper's hash": bull(HELPER % "return `q-${send(name).digest('hex').slice(0, «8¦9»)}`"),
    "a helper's unknown part": bull(HELPER % "return `${name}-${send(config).«region¦zone»}`"),
    "a helper of pg-boss": boss(HELPER % "return name.padEnd(«8¦9», '_')"),
    "a prefix's helper": bull(options="{ prefix: %s }" % (HELPER % "return name.padEnd(«8¦9», '_')")),
}
STAYS = {
    "a helper makes the same name": bull("«'app-mail'¦%s»" % (HELPER % "return `app-${name}`")),
    "a helper logs": bull(HELPER % "«¦console.log(name);» return `${process.env.STAGE}-${name}`"),
    "a helper's variable is renamed": bull(HELPER % "const «a¦b» = name.padEnd(8, '_'); return «a¦b»"),
    "both branches are the same": bull("«'a'¦process.env.CLUSTER ? 'a' : 'a'»"),
    "another option is conditional": bull(options="{ prefix: 'a', «¦...(config.isLive ? { x: 1 } : {})» }"),
    "the host is": bull(options="{ connection: { db: 1, host: «'a'¦config.isLive ? 'a' : 'b'» } }"),
    "the host in a URL changes": bull(options="{ connection: { url: 'redis://«a¦b»/1' } }"),
    "the usual db is stated": bull(options="{ connection: { «¦db: 0» } }"),
}


@pytest.mark.parametrize("code", MOVES.values(), ids=MOVES)
def test_an_address_that_changes(errors, code):
    assert errors({"app.ts": code})


@pytest.mark.parametrize("code", STAYS.values(), ids=STAYS)
def test_an_address_that_stays(errors, code):
    assert not errors({"app.ts": code})
