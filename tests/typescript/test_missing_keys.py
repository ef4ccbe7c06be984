"""An optional key whose absence throws nothing, and still spoils or skips the job."""

import pytest

KEYS = "org?: string; size?: number; mode?: 'a' | 'b'; list?: string[]; sure?: boolean"
TYPE = f"{{ id: number; {KEYS} }}"
FULL = "org: 'a', size: 1, mode, list: ['a'], sure: true"
WORK, OTHER = "await send(data.id)", "await db.drop(data.id)"
ROW = "const row = await db.findOne(data.id)"


def source(handler, sent="", type=TYPE):
    return {
        "app.ts": f"""import {{ Queue, Worker }} from "bullmq"; import {{ db, send, sql }} from "library";
        const queue = new Queue("mail");
        new Worker<{type}>("mail", async ({{ data }}) => {{ «{WORK}¦{handler}» }});
        export const add = (id: number, mode: 'a' | 'b') => queue.add("a", {{ id, {sent} }});"""
    }


SKIPPED = {
    "a switch": f"switch (data.mode) {{ case 'a': {WORK}; break; case 'b': {OTHER} }}",
    "a default that logs": f"""switch (data.mode) {{ case 'a': return {WORK};
        default: console.warn('what?') }}""",
    "a default that throws": f"""{WORK}; switch (data.mode) {{ case 'a': case 'b': break;
        default: throw new Error() }}""",
    "a chain": f"if (data.mode === 'a') {WORK}; else if (data.mode === 'b') {OTHER}",
    "a chain of returns": f"if (data.mode === 'a') return {WORK}; if (data.mode === 'b') return {OTHER}",
    "a return for other values": f"if (data.mode !== 'a') return; {WORK}",
    "a list of values": f"if (!['a', 'b'].includes(data.mode)) return; {WORK}",
    "a bound": f"if (data.size > 0) {WORK}",
    "a table": "await { a: send, b: db.drop }[data.mode](data.id)",
    "a new value for only some": f"""let {{ org }} = data; if (org === 'old') org = 'new';
        if (!org) return; {WORK}""",
    "a flag": f"if (data.sure !== true) return; {WORK}",
    "unequal to a column": f"{ROW}; if (row.org !== data.org) throw new Error(); {WORK}",
    "the other way round": f"{ROW}; if (data.org !== row.org) return; {WORK}",
    "a loop": "for (const each of data.list ?? []) await send(data.id, each)",
    "a default for a loop": "const { list = [] } = data; for (const each of list) await send(data.id, each)",
    "all at once": "await Promise.all((data.list || []).map((each) => send(data.id, each)))",
    "an optional loop": "data.list?.forEach((each) => send(data.id, each))",
}
SPOILT = {
    "a template": "await send(`${data.org}/${data.id}`)",
    "a sum of texts": "const key = data.org + '/' + data.id; await send(key)",
    "a number": "await send(data.id, Math.round(Number(data.size) * 100))",
    "a date": "await send(data.id, new Date(data.org as string))",
    "a cast": "await send(data.id, { to: data.org as string })",
    "a cast that is kept": "const org = data.org as string; await send(data.id, org)",
}
DONE = {
    "a default that works": f"switch (data.mode) {{ case 'a': {OTHER}; break; default: {WORK} }}",
    "a default that falls through": f"""switch (data.mode) {{ default: case 'a': {WORK}; break;
        case 'b': {OTHER} }}""",
    "a case for none": f"switch (data.mode) {{ case undefined: case 'a': {WORK}; break; case 'b': {OTHER} }}",
    "a switch with a fallback": f"switch (data.mode ?? 'a') {{ case 'a': {WORK}; break; case 'b': {OTHER} }}",
    "work after a switch": f"switch (data.mode) {{ case 'a': {OTHER} }} {WORK}",
    "a switch under a test": f"if (!data.mode) return {WORK}; switch (data.mode) {{ case 'a': {OTHER} }}",
    "a switch after a way for old jobs": f"""if (!data.mode) {{ {WORK}; return }}
        switch (data.mode) {{ case 'a': case 'b': return {OTHER}; default: throw new Error() }}""",
    "compared after a way for old jobs": f"""if (!data.org) {{ {WORK}; return }}
        {ROW}; if (row.org !== data.org) throw new Error(); {OTHER}""",
    "a chain of returns with an end": f"""if (data.mode === 'a') return {OTHER};
        if (data.mode === 'b') return; {WORK}""",
    "a list of values that skip": f"if (['b'].includes(data.mode)) return; {WORK}",
    "a bound that skips": f"if (data.size > 9) return; {WORK}",
    "a table with a fallback": "await ({ a: send, b: db.drop }[data.mode] ?? send)(data.id)",
    "a chain with an else": f"""if (data.mode === 'a') {OTHER}; else if (data.mode === 'b') {OTHER};
        else {WORK}""",
    "a chain that starts with none": f"if (!data.mode) {WORK}; else if (data.mode === 'b') {OTHER}",
    "a chain that ends with none": f"if (data.mode === 'b') {OTHER}; else if (!data.mode) {WORK}",
    "a chain on another key": f"if (data.id > 0) {WORK}; else if (data.mode === 'b') {OTHER}",
    "a value or none": f"if (data.mode === 'a' || data.mode === undefined) {WORK}",
    "a value that skips": f"if (data.mode === 'b') return; {WORK}",
    "a flag that skips": f"if (data.sure === false) return; {WORK}",
    "compared if it is there": f"{ROW}; if (data.org && row.org !== data.org) throw new Error(); {WORK}",
    "compared under a test": f"{ROW}; if (data.org) {{ if (row.org !== data.org) return }} {WORK}",
    "compared with a fallback": f"{ROW}; if (row.org !== (data.org ?? row.org)) return; {WORK}",
    "a loop after the work": f"{WORK}; for (const each of data.list ?? []) await send(each)",
    "a loop before the work": f"data.list?.forEach((each) => send(each)); {WORK}",
    "a loop with an item to fall back on": "for (const each of data.list ?? ['a']) await send(data.id, each)",
    "a loop with an item beside": "for (const each of [data.id, ...(data.list ?? [])]) await send(each)",
    "a loop over two lists": "for (const each of (data.list ?? []).concat(['a'])) await send(data.id, each)",
    "a template with a fallback": "await send(`${data.org ?? 'all'}/${data.id}`)",
    "a template under a test": "await send(data.org ? `${data.org}/${data.id}` : data.id)",
    "a template that is logged": f"console.log(`for ${{data.org}}`); {WORK}",
    "a message that is logged later": f"const line = `for ${{data.org}}`; console.log(line); {WORK}",
    "a template in an error": f"if (!({WORK})) throw new Error(`for ${{data.org}}`)",
    "a query's parameter": "await sql`update a set org = ${data.org} where id = ${data.id}`",
    "a number with a fallback": "await send(data.id, Number(data.size) || 10)",
    "a number that is tested": "const size = Number(data.size); await send(data.id, isNaN(size) ? 10 : size)",
    "a cast with a fallback": "await send(data.id, (data.org as string) || 'all')",
    "a cast that is tested": f"const org = data.org as string; if (org) await send(org); {WORK}",
    "a cast that allows for none": "await send(data.id, data.org as string | undefined)",
}
CASES = f"case 'a': {WORK}; break; case 'b': {OTHER}"
FILLED_IN = {
    "a variable": f"let {{ mode }} = data; if (!mode) mode = 'a'; switch (mode) {{ {CASES} }}",
    "from itself": f"let {{ mode }} = data; mode = mode || 'a'; switch (mode) {{ {CASES} }}",
    "the key": f"if (data.mode === undefined) data.mode = 'a'; switch (data.mode) {{ {CASES} }}",
    "by an operator": f"data.mode ??= 'a'; if (data.mode === 'a') {WORK}",
    "an empty list": """let list = data.list ?? []; if (!list.length) list = ['a'];
        list.map(it => send(data.id))""",
}


@pytest.mark.parametrize("handler", (SKIPPED | SPOILT).values(), ids=SKIPPED | SPOILT)
def test_a_queued_job_lacks_it(errors, handler):
    assert "PAYLOAD_REJECTED" in errors(source(handler, f"«¦{FULL}»"))
    assert not errors(source(handler, FULL))


@pytest.mark.parametrize("handler", SKIPPED.values(), ids=SKIPPED)
def test_without_a_type(errors, handler):
    assert "PAYLOAD_REJECTED" in errors(source(handler, f"«¦{FULL}»", type="any"))


@pytest.mark.parametrize("handler", DONE.values(), ids=DONE)
def test_the_handler_allows_for_that(errors, handler):
    assert not errors(source(handler))


@pytest.mark.parametrize("type", [TYPE, "any"], ids=["typed", "untyped"])
@pytest.mark.parametrize("handler", FILLED_IN.values(), ids=FILLED_IN)
def test_the_handler_fills_it_in(errors, handler, type):
    assert not errors(source(handler, type=type))


def test_what_fills_it_in_may_lack_a_key(errors):
    handler = "data.org ??= {}; await send(data.id, data.org.owner.name)"
    assert errors(source(handler, "«¦org: { owner: { name: 'a' } }»", type="any")) == {"PAYLOAD_REJECTED"}
