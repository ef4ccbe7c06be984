"""What lies beyond the bounds of the reader is still compared."""

import pytest

from marked_edits import NEW, side_of

IMPORTS = """\
import { FlowProducer, Queue, Worker } from "bullmq";
import { z } from "zod";
import { send, db } from "library";
const queue = new Queue("mail");
"""
READS = "send(data.id«¦, data.to.trim()»)"
WORKER, ADD = f"new Worker('mail', ({{ data }}) => {READS});", "queue.add('a', { id: 1«¦, to: 'a'» });"
CALLS = "f(data);\n" * 2100
WIDE = "".join(f"k{n}: 1;\n" for n in range(3100))
NAMES = ",\n".join(f"'k{n}'" for n in range(500))
SENT = "{ id: 1«¦, to: 'a'» }"
PARENT = "{ name: 'a', queueName: 'top', children: [%s] }"
CHILD = f"{{ name: 'a', queueName: 'mail', data: {SENT} }}"


def chain(count, link):
    return "".join(link.format(this=f"f{n}", next=f"f{n + 1}") for n in range(count))


def nested(count, outer, inner):
    return outer % nested(count - 1, outer, inner) if count else inner


def members(key, more):
    return " | ".join(f"{{ {key}: {n}; {more} }}" for n in range(15))


def helpers(count):
    links = chain(count, "function {this}(data) {{ {next}(data) }}")
    return f"{links} function f{count}(data) {{ {READS} }} new Worker('mail', (job) => f0(job.data)); {ADD}"


BEYOND = {
    "a dozen helpers": helpers(12),
    "dozens of them": helpers(40),
    "many calls": f"""function f(data) {{ send(data.id) }} function last(data) {{ {READS} }}
        new Worker('mail', ({{ data }}) => {{ {CALLS} last(data) }}); {ADD}""",
    "functions that give a handler's helper": chain(14, "const {this} = () => {next}();")
    + f"const f14 = () => (data) => {READS}; new Worker('mail', (job) => f0()(job.data)); {ADD}",
    "variables on the way to a call": chain(30, "const {this}: any = {next};")
    + f"const f30 = {SENT}; queue.add('a', f0); {WORKER}",
    "functions that give the data": chain(14, "const {this} = (): any => {next}();")
    + f"const f14 = () => ({SENT}); queue.add('a', f0()); {WORKER}",
    "functions that give a wrapper": chain(6, "const {this} = () => {next}();")
    + f"const f6 = () => (data) => queue.add('a', data); const add = f0(); add({SENT}); {WORKER}",
    "a type that is sent": f"""type Data = {{ {WIDE} a: {{ id: 1«¦; to: string» }} }};
        export const add = (data: Data) => queue.add('a', data);
        new Worker('mail', (job) => {{ const data = job.data.a; {READS} }});""",
    "classes": f"class f20 {{ take(data) {{ {READS} }} }}"
    + chain(20, "class {this} extends {next} {{}}")
    + f"new Worker('mail', (job) => new f0().take(job.data)); {ADD}",
    "the steps of a search": f"""const NAMES = [{NAMES}];
        function last(data) {{ {READS} }}
        function f(data) {{ for (const name of NAMES) send(db[name](data)) }}
        new Worker('mail', ({{ data }}) => {{ {"f(data);" * 200} last(data) }}); {ADD}""",
    "many spreads": f"""const part = (one: {{ a: 1 }} | {{ b: 1 }} | {{ c: 1 }} | {{ d: 1 }}, rest: any) =>
        queue.add('a', {{ ...one, ...one, ...one, ...{SENT}, ...(rest as any) }});
        part(db.a, {{}}); {WORKER}""",
    "two large unions": f"""type One = {members("a", "«¦to: string»")}; type Other = {members("b", "")};
        new Worker<One>('mail', ({{ data }}) => {{ send(data); send(data as Other) }});
        queue.add('a', db.row);""",
    "a flow": f"new FlowProducer().add({nested(8, PARENT, CHILD)}); {WORKER}",
    "a schema": f"""const boxed = (inner) => z.object({{ a: inner }});
        const Data = {nested(10, "boxed(%s)", "z.object({ id: z.number()«¦, to: z.string()» })")};
        new Worker('mail', (job) => Data.parse(job.data)); queue.add('a', db.row);""",
    "items that start alike": f"""new Worker('mail', ({{ data }}) => send(data[0], data[1]));
        queue.add('a', [db.{"a" * 90} + «1¦2», db.{"a" * 90} + «2¦1»])""",
}


@pytest.mark.parametrize("code", BEYOND.values(), ids=BEYOND)
def test_a_change_there_is_refused(errors, code):
    assert errors({"app.ts": IMPORTS + code})


def test_more_workers_than_are_read_are_reported(app):
    names = ",\n".join(f"'k{n}'" for n in range(700))
    code = f"{IMPORTS} for (const name of [{names}]) new Worker(name, () => {{}});"
    assert any(remark.hides_tasks for remark in app({"app.ts": code}).remarks)


@pytest.mark.parametrize("code", BEYOND.values(), ids=BEYOND)
def test_a_change_elsewhere_passes(errors, code):
    assert not errors({"app.ts": f"{IMPORTS} «¦send(1);» {side_of(code, NEW)}"})
