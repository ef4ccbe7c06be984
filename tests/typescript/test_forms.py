"""The form of a value: how it is coded, which texts it may be, and where it stands in a list of arguments."""

import pytest

PASSES, REJECTED, UNPROVEN = set(), {"PAYLOAD_REJECTED"}, {"UNPROVEN"}


def source(handler, value, more=""):
    return {
        "app.ts": f"""import {{ Queue, Worker }} from "bullmq";
        import {{ decrypt, encrypt, gunzipSync, gzipSync, seal, send, unseal }} from "library";
        const queue = new Queue("mail"); {more}
        new Worker("mail", async (job) => {{ const {{ value }} = job.data; {handler} }});
        export function add(text: string, row: any) {{ queue.add("a", {{ value: {value} }}) }}"""
    }


HELPERS = "const pack = (it: string) => encrypt(it), unpack = (it: string) => decrypt(it);"
CODINGS = {
    "encrypted": ("encrypt(text)", "decrypt(value)"),
    "by helpers": ("pack(text)", "unpack(value)"),
    "base64": ("Buffer.from(text).toString('base64')", "Buffer.from(value, 'base64').toString()"),
    "for a URL": ("encodeURIComponent(text)", "decodeURIComponent(value)"),
    "joined": ("[text, row.id].join(':')", "value.split(':')"),
}


@pytest.mark.parametrize(("coded", "decoded"), CODINGS.values(), ids=CODINGS)
def test_both_sides_start_to_code_a_value(errors, coded, decoded):
    assert errors(source(f"send(«value¦{decoded}»)", f"«text¦{coded}»", HELPERS)) == UNPROVEN
    assert not errors(source(f"send(«value¦{decoded}»)", coded, HELPERS))


def test_a_coding_shows_through_a_wrapper_with_a_type(errors):
    more = """const enqueue = (data: { value: string }) => queue.add("b", data);
        export const mail = (text: string) => enqueue({ value: «text¦encrypt(text)» });"""
    assert errors(source("send(«value¦decrypt(value)»)", "«text¦encrypt(text)»", more)) == UNPROVEN


CHANGES = {
    "a further coding": (
        "send(«Buffer.from(value, 'base64')¦gunzipSync(Buffer.from(value, 'base64'))»)",
        "«Buffer.from(text)¦gzipSync(text)».toString('base64')",
        UNPROVEN,
    ),
    "another separator": ("send(value.split(«':'¦'/'»))", "[text, row.id].join(«':'¦'/'»)", UNPROVEN),
    "a path becomes a file's name": (
        "send(«value¦path.join('/files', value)»)",
        "row.«path¦filename»",
        UNPROVEN,
    ),
    "callers put the folder before a path": (
        "send(«path.join('/files', value)¦value»)",
        "«row.path¦path.join('/files', row.path)»",
        UNPROVEN,
    ),
    "it was a name already": ("send(«value¦path.join('/files', value)»)", "row.filename", PASSES),
    "a path comes from elsewhere": ("send(path.basename(value))", "«row.path¦text»", PASSES),
    "other names for a coding": ("send(«decrypt¦unseal»(value))", "«encrypt¦seal»(text)", PASSES),
    "a coding moves to helpers": ("send(«decrypt¦unpack»(value))", "«encrypt¦pack»(text)", PASSES),
    "one value becomes a list": (
        "«send(value)¦for (const it of value) send(it)»",
        "«row.to¦[row.to]»",
        UNPROVEN,
    ),
    "it was a list already": ("«send(value)¦for (const it of value) send(it)»", "row.to", PASSES),
    "the handler takes a list too": ("send(«value¦[].concat(value)»)", "«row.to¦[row.to]»", UNPROVEN),
    "only the handler does": ("send(«value¦[].concat(value)»)", "row.to", PASSES),
    "an id becomes its row": ("send(«value¦value.email»)", "«row._id¦row»", UNPROVEN),
    "it was a row already": ("send(«value¦value.email»)", "«row.user¦row.owner»", PASSES),
    "items become objects": (
        "for (const it of value) send(«it¦it.to»)",
        "row.users.map((it) => «it.to¦({ to: it.to })»)",
        UNPROVEN,
    ),
    "items gain a key": (
        "for (const it of value) send(it.to)",
        "row.users.map((it) => ({ to: it.to«¦, id: it.id» }))",
        PASSES,
    ),
    "a further item is needed": ("const [a, b, c] = value; send(a, b«¦, c»)", "[text, 1«¦, 2»]", REJECTED),
    "it has a default": ("const [a, b, c = 2] = value; send(a, b«¦, c»)", "[text, 1«¦, 2»]", PASSES),
    "it is used if it is there": (
        "send(value[1]); «¦if (value[2]) send(value[2])»",
        "[text, 1«¦, 2»]",
        PASSES,
    ),
    "it was sent already": ("const [a, b, c] = value; send(a, b«¦, c»)", "[text, 1, 2]", PASSES),
    "an old version is refused": ("«¦if (value < 2) throw new Error();» send(value)", "«1¦2»", REJECTED),
    "a new one is": ("if (value > «1¦2») throw new Error(); send(value)", "«1¦2»", REJECTED),
    "none that is sent is": ("«¦if (value < 1) throw new Error();» send(value)", "«1¦2»", PASSES),
    "a bound on what the app computes": ("«¦if (value < 1) throw new Error();» send(value)", "+text", PASSES),
    "a list is written out": ("for (const it of value) send(it)", "«row.all¦[row.to, row.cc]»", PASSES),
}


@pytest.mark.parametrize(("handler", "value", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_change_of_form(errors, handler, value, expected):
    assert errors(source(handler, value, HELPERS)) == expected


@pytest.mark.parametrize(
    "test", ["!['a', 'b'«, 'c'¦»].includes(value)", "value !== 'a' && value !== 'b'« && value !== 'c'¦»"]
)
def test_a_handler_takes_fewer_texts(errors, test):
    handler = f"if ({test}) throw new Error(); send(value)"
    assert "PAYLOAD_REJECTED" in errors(source(handler, "«'c'¦'a'»"))
    assert "PAYLOAD_REJECTED" in errors(source(handler, "row.kind"))
    assert not errors(source(handler, "'a'"))


def test_a_list_of_texts_picks_a_way(errors):
    handler = "if (['a', «'b'¦'c'»].includes(value)) send(1); else send(2)"
    assert errors(source(handler, "«'b'¦'c'»")) == UNPROVEN
    assert not errors(source(handler, "'a'"))


@pytest.mark.parametrize(
    ("parameters", "expected"), [("to, from", {"INTENT_CHANGED"}), ("payer, to", PASSES)]
)
def test_a_list_is_spread_over_parameters(errors, parameters, expected):
    move = f"function move(«from, to¦{parameters}») {{ send(«from, to¦{parameters}») }}"
    assert errors(source("move(...value)", "row.args", move)) == expected


@pytest.mark.parametrize(("added", "expected"), [("await send(value)", PASSES), ("'name'", UNPROVEN)])
def test_a_list_beside_the_data_has_keys_only_if_it_gets_texts(errors, added, expected):
    handler = f"const list = []; «¦list.push({added});» send(value, list)"
    assert errors(source(handler, "row.to")) == expected


@pytest.mark.parametrize(("fixed", "is_refused"), [("", True), ("static name = 'Mail';", False)])
def test_a_class_names_its_jobs(errors, fixed, is_refused):
    code = f"""import {{ Queue, Worker }} from "bullmq"; import {{ send }} from "library";
        const queue = new Queue("mail");
        class «Mail¦Letter» {{ {fixed} add() {{ queue.add(this.constructor.name, {{}}) }} }}
        new Worker("mail", async (job) => {{ if (job.name === «Mail¦Letter».name) send() }});"""
    assert bool(errors({"app.ts": code})) == is_refused


@pytest.mark.parametrize(
    ("codes", "expected"), [("sms: «2¦3»", {"INTENT_CHANGED"}), ("sms: 2«¦, push: 3»", PASSES)]
)
def test_an_object_of_numbers_does_for_an_enum(errors, codes, expected):
    more = f"const KIND = {{ mail: 1, {codes} }};"
    assert errors(source("if (value === KIND.sms) send(1); else send(2)", "KIND.sms", more)) == expected


@pytest.mark.parametrize(("sent", "expected"), [("«'a'¦'b'»", UNPROVEN), ("'c'", PASSES)])
@pytest.mark.parametrize(
    "wrapper",
    [
        "(data: { value: string }) => queue.add('b', data); enqueue({ value: %s })",
        "(value: string) => queue.add('b', { value }); enqueue(%s)",
    ],
)
def test_a_text_picks_a_way_through_a_wrapper_that_takes_any(errors, wrapper, sent, expected):
    handler = "if (value === «'a'¦'b'») send(1); else if (value === 'c') send(2)"
    assert errors(source(handler, "'c'", f"const enqueue = {wrapper % sent};")) == expected


@pytest.mark.parametrize(
    "load", ["require(`./jobs/${job.name}`).run", "(await import(`./jobs/${job.name}.js`)).run"]
)
def test_a_name_picks_a_file(app, load):
    def release(name, key, more):
        main = f"""import {{ Queue, Worker }} from "bullmq";
            new Worker("mail", async (job) => {{ const run = {load}; await run(job.data) }});
            new Queue("mail").add("{name}", {{ {key}: 1 }});"""
        job = f"export const run = (data) => fetch(data.{key});"
        return app({"main.js": main, f"jobs/{name}.js": job, f"jobs/{more}.js": job})

    old = release("welcome", "id", "user.left")
    assert set(old.jobs) == {"mail:welcome", "mail:user.left"}
    assert release("greet", "id", "user.left").errors_after(old)
    assert release("welcome", "key", "user.left").errors_after(old)
    assert not release("welcome", "id", "another").errors_after(release("welcome", "id", "welcome"))


def test_a_note_adds_no_key_to_another_member_of_a_union(app):
    more = "declare const either: { ids: number[] } | { id: number };"
    [sent] = app(source("send(value)", "either", more)).sent("mail")
    assert sorted(list(each["properties"]) for each in sent["properties"]["value"]["anyOf"]) == [
        ["id"],
        ["ids"],
    ]
