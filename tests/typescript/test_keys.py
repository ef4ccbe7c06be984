"""Handlers that read keys by names that they do not write beside the data."""

import pytest

PASSES, REJECTED, UNPROVEN = set(), {"PAYLOAD_REJECTED"}, {"UNPROVEN"}
LOOP = "for (const key of KEYS) send(data[key].trim())"
FEW, MANY = "'id'«¦, 'to'»", ", ".join(f"'k{n}'" for n in range(70))
OMITS = "db.insert(«data¦_.omit(data, ['trace'])»)"
FIELDS = "const KEYS = [{ name: 'id', is: true }, %s].filter((f) => f.is).map((f) => f.name)"


def reading(keys, handler=LOOP, type="Record<string, string>", sent="row"):
    """The type and the caller do not show which keys there are."""
    return f"""import {{ Queue, Worker }} from "bullmq"; import _ from "lodash"; import {{ z }} from "zod";
        import {{ send, db }} from "library"; {keys};
        new Worker<{type}>("mail", async ({{ data }}) => {{ {handler} }});
        export const add = (row: any, id: string) => new Queue("mail").add("a", {sent});"""


def untyped(handler, keys=FEW):
    return reading(f"const KEYS = [{keys}]", handler, "any", "{ id«¦, to: id» }")


def of_a_map(read, values="string | undefined"):
    return reading("", f"send(data.id); «¦{read}»", f"Record<string, {values}>", "{ id«¦, to: id» }")


def beside(user):
    return reading(f"const KEYS = [{FEW}]", "db.demand(data.user, KEYS)", "any", f"{{ user: {user} }}")


UNFOLLOWED = {
    "long": f"const KEYS = [{MANY}, %s]",
    "longer than the search": f"const KEYS = [{', '.join(repr(f'k{n}') for n in range(700))}, %s]",
    "filtered": "const KEYS = ['a', 'id', 'to'].filter((key) => [%s].includes(key))",
    "sliced": "const ALL = ['a', %s], KEYS = ALL.slice(1)",
    "pushed": "const KEYS = ['a']; KEYS.push(%s)",
    "pushed from another": "const KEYS = ['a'], MORE = [%s]; KEYS.push(...MORE)",
    "spliced": "const KEYS = ['a']; KEYS.splice(0, 0, %s)",
    "reduced": "const KEYS = [%s].reduce((all, key) => [...all, key], [])",
    "split": 'const KEYS = "%s".split(",").map((key) => key.trim())',
    "made by a library": "const KEYS = _.without(['a', %s], 'a')",
    "picked at run time": "const KEYS = db.flag() ? ['a', 'to'] : [%s]",
}
READERS = [
    LOOP,
    "KEYS.map((key) => data[key].trim())",
    "KEYS.reduce((all, key) => all + data[key].trim(), '')",
    "if (!KEYS.every((key) => key in data)) throw 1",
    "const has = new Set(Object.keys(data)); if (KEYS.some((key) => !has.has(key))) throw 1",
    "for (let i = 0; i < KEYS.length; i++) send(data[KEYS[i]].trim())",
    "for (const key of KEYS) { const { [key]: value } = data; send(value.trim()) }",
    "const all = { ...data }; for (const key of KEYS) send(all[key].trim())",
    "_.forEach(KEYS, (key) => data[key].trim())",
    "send(_.pick(data, KEYS))",
    "if (_.difference(KEYS, Object.keys(data)).length) throw 1",
    "db.demand(data, KEYS)",
]
CHANGES = {
    "a slice grows": (reading("const KEYS = ['id', 'a', 'to'].slice(0, «2¦3»)"), UNPROVEN),
    "a slice of one key goes": (reading("const KEYS = ['to'].slice(«1¦0»)"), UNPROVEN),
    "a key is always pushed": (reading("const KEYS = ['id']; «if (db.flag) ¦»KEYS.push('to')"), UNPROVEN),
    "a long list is reordered": (reading(f"const KEYS = [«'id', {MANY}¦{MANY}, 'id'»]"), PASSES),
    "its keys may be missing": (reading(f"const KEYS = [{MANY}, {FEW}]", LOOP.replace("].", "]?.")), PASSES),
    "a key is concatenated": (untyped(LOOP, f"...['id'].concat({FEW})"), REJECTED),
    "a filter lets a key through": (reading(FIELDS % "{ name: 'to', is: «false¦true» }"), REJECTED),
    "it holds a new one back": (reading(FIELDS % "«¦{ name: 'to' }»"), PASSES),
    "a schema names the keys": (
        reading("const KEYS = Object.keys(z.object({ id: z.any()«¦, to: z.any()» }).shape)"),
        REJECTED,
    ),
    "the app finds the key": (reading("", "send(data[(await db.find({ a: «1¦2» })).key])"), PASSES),
    "the data has it": (reading("", "for (const key of Object.keys(data)) send(data[key], «1¦2»)"), PASSES),
    "the data picks the list": (
        reading(f"const ALL = {{ a: ['id', 'to'], b: [{FEW}] }}", LOOP.replace("KEYS", "ALL[data.kind]")),
        UNPROVEN,
    ),
    "its keys are deleted": (
        reading(UNFOLLOWED["long"] % FEW, "for (const key of KEYS) delete data[key]"),
        PASSES,
    ),
    "a list goes with an object": (
        reading(f"const KEYS = [{FEW}]", "db.demand(data.row, KEYS)", "{ row: { id: 1 } }"),
        UNPROVEN,
    ),
    "what is awaited picks the key": (
        reading(
            "async function load() { «¦send();» return db.user() }",
            "const user = await load(); send(data[user.isNew ? 'a' : 'b'])",
        ),
        PASSES,
    ),
    "an index": (reading("", "for (let i = 0; i < «1¦2»; i++) send(data.all[i])", "any"), PASSES),
    "a list is mapped": (untyped("send(KEYS.map((key) => data[key].trim()))"), REJECTED),
    "a key is picked": (untyped("send(_.pick(data, KEYS))"), REJECTED),
    "it is not": (untyped("send(_.pick(data, KEYS))", "'id'"), PASSES),
    "it may be missing": (untyped("const it = _.pick(data, KEYS); send(it.id, it.to?.trim())"), PASSES),
    "a key is got": (untyped("send(data.id«¦, _.get(data, 'to')»)"), REJECTED),
    "it has a default": (untyped("send(data.id«¦, _.get(data, 'to', '')»)"), PASSES),
    "a map may lack a key": (of_a_map("send(data.to)"), PASSES),
    "its type promises each": (of_a_map("send(data.to)", "string"), REJECTED),
    "a member of the value is read": (of_a_map("send(data['to'].trim())"), REJECTED),
    "the value is asserted": (of_a_map("send(data.to!)"), REJECTED),
    "a helper refuses its absence": (
        of_a_map("const need = (it?: string) => { if (!it) throw 1 }; need(data.to)"),
        REJECTED,
    ),
    "a key from outside is left out": (reading("", OMITS), PASSES),
    "a caller starts to send it": (reading("", OMITS, sent="{ ...row«¦, trace: id» }"), UNPROVEN),
    "a helper of the caller does": (
        reading("const traced = (it) => «it¦db.set(it, 'trace')»", OMITS, sent="traced(row)"),
        UNPROVEN,
    ),
    "it does by a constant": (
        reading("const KEY = 'trace'", OMITS.replace("'trace'", "KEY"), sent="{ ...row«¦, [KEY]: id» }"),
        UNPROVEN,
    ),
    "no type allows for any key": (reading("", OMITS, "any"), UNPROVEN),
    "another library's omit gets it": (reading("", OMITS.replace("_.", "db.")), UNPROVEN),
    "a list goes with an untyped object": (beside("{ id }"), UNPROVEN),
    "with a value that may be one": (beside("row"), UNPROVEN),
    "with a list of them": (beside("[{ id }]"), UNPROVEN),
    "with a list of texts": (beside("[id]"), PASSES),
    "a list goes with one value": (untyped("db.find(data.id, KEYS)"), PASSES),
}


@pytest.mark.parametrize("keys", UNFOLLOWED.values(), ids=UNFOLLOWED)
def test_a_list_that_is_not_worked_out_is_compared(errors, keys):
    assert errors({"app.ts": reading(keys % FEW)}) == UNPROVEN
    assert (
        errors({"app.ts": reading(keys % "'id'" + "; const other = [«1¦2»]", f"{LOOP}; «¦send()»")}) == PASSES
    )


@pytest.mark.parametrize("reader", READERS)
def test_however_its_keys_are_read(errors, reader):
    assert errors({"app.ts": reading(UNFOLLOWED["long"] % FEW, reader)}) == UNPROVEN
    assert errors({"app.ts": reading(UNFOLLOWED["long"] % "'id'", f"{reader}; «¦send()»")}) == PASSES


@pytest.mark.parametrize(("code", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_change(errors, code, expected):
    assert errors({"app.ts": code}) == expected
