"""Changes that no job notices, each beside those that look like it and are refused."""

import pytest

IMPORTS = """\
import { Queue, Worker } from "bullmq";
import { send, logger } from "library";
const queue = new Queue("mail");
"""


def app(type, handler, rest="export const add = (data: Data) => queue.add('a', data);"):
    worker = f"""new Worker<Data>("mail", async ({{ data }}) => {{ send(data.id); {handler} }});"""
    return {"app.ts": f"{IMPORTS} type Data = {type}; {worker} {rest}"}


GAINED = "{ id: number«¦; to: string; urgent: boolean; row: { id: number }» }"
CLAUSE = "send(`a ${data.to ? `and ${data.to}` : ''}`)"
FALLBACKS = {
    "in a template": (CLAUSE, False),
    "by a method": ("const { to } = data; send('a' + (to ? to.trim() : ''))", False),
    "of a member": ("send(`a ${data.row ? data.row.id : 'none'}`)", False),
    "it is also used without": (f"{CLAUSE}; send(data.to)", True),
    "or under another test": (f"if (data.id) send(data.to); {CLAUSE}", True),
    "another test decides more": (f"{CLAUSE}; if (data.to) send()", True),
    "work is skipped": ("send(`a ${data.to ? send(data.to) : ''}`)", True),
    "a flag": (CLAUSE.replace(".to", ".urgent"), True),
    "the value is only tested": ("send(`a ${data.to ? 'b' : 'c'}`)", True),
    "another key is used": ("send(`a ${data.to ? data.to + data.row.id : ''}`)", True),
    "the other branch fails": (CLAUSE.replace("''", "send.fail()"), True),
    "the constant is refused": ("const to = data.to ? data.to.trim() : ''; if (!to) throw new Error()", True),
}


@pytest.mark.parametrize(("reads", "is_refused"), FALLBACKS.values(), ids=FALLBACKS)
def test_a_new_key_with_a_constant_in_its_place(errors, reads, is_refused):
    assert errors(app(GAINED, f"«¦{reads}»")) == ({"PAYLOAD_REJECTED"} if is_refused else set())


def assigning(code):
    return f"""export function add(id: number, text: string | null) {{
        let to: string | null = null; {code}; queue.add('a', {{ id, to«¦, more: 1» }}) }}"""


ASSIGNMENTS = {
    "in each branch": ("if (id) { to = send() } else if (text) to = text; else { to = send.other }", False),
    "once": ("to = send()", False),
    "in one branch": ("if (id) to = send()", True),
    "in a loop": ("for (const each of send()) { to = each }", True),
    "in a try": ("try { to = send() } catch {}", True),
    "in a callback": ("send(() => { to = send() })", True),
    "null again": ("to = send(); if (id) to = null", True),
    "a value that may be null": ("if (id) to = send(); else to = text", True),
}


@pytest.mark.parametrize(("code", "may_be_null"), ASSIGNMENTS.values(), ids=ASSIGNMENTS)
def test_a_variable_that_starts_as_null(errors, code, may_be_null):
    caller = assigning(f"«to = 'a'¦{code}»")
    found = errors(app("{ id: number; to: string }", "send(data.to)", caller))
    assert found == ({"PAYLOAD_REJECTED"} if may_be_null else set())


def test_an_unknown_value_may_be_null_if_its_own_handler_takes_that(errors):
    type = "{ id: number; to: string« | null¦» }"
    assert errors(app(type, "send(data.to)", assigning("to = send()"))) == {"PAYLOAD_REJECTED"}


ADD, FLUSH = (
    "add: (key: string, value: unknown) => (seen[key] = value)",
    "flush: () => logger.info({ ...seen })",
)
LOGGERS = {
    "it gathers and logs": (f"return {{ {ADD}, {FLUSH} }}", False),
    "it merges": (f"return {{ add(key, value) {{ seen = {{ ...seen, value }} }}, {FLUSH} }}", False),
    "it logs at once": (
        "return { add(key, value) { logger.info(`${key} ${JSON.stringify(value)}`) } }",
        False,
    ),
    "it also saves": (f"return {{ {ADD}, flush: () => send(seen) }}", True),
    "it shows what it has": (f"return {{ {ADD}, {FLUSH}, seen }}", True),
    "it reads it back": (f"return {{ {ADD}, get: (key) => seen[key] }}", True),
    "its object is shared": (f"seen = send.shared; return {{ {ADD}, {FLUSH} }}", True),
    "it reads the value": ("return { add(key, value) { logger.info(value.to.trim()) } }", True),
    "it hands the value on": ("return { add(key, value) { send((seen[key] = value)) } }", True),
}


def logging(body):
    return f"""function makeLogger() {{ let seen: Record<string, unknown> = {{}}; {body} }}
        export const add = (data: Data) => queue.add('a', data);"""


@pytest.mark.parametrize(("body", "is_refused"), LOGGERS.values(), ids=LOGGERS)
def test_a_logger_of_the_apps(errors, body, is_refused):
    handler = "const jobLogger = makeLogger(); jobLogger.add('data', data); jobLogger.flush()"
    assert errors(app(GAINED, handler, logging(body))) == ({"PAYLOAD_REJECTED"} if is_refused else set())


def test_a_logger_whose_result_is_used(errors):
    handler = "const jobLogger = makeLogger(); send(jobLogger.add('data', data))"
    assert errors(app(GAINED, handler, logging(LOGGERS["it gathers and logs"][0]))) == {"PAYLOAD_REJECTED"}
