"""Optional keys that a handler needs only for some jobs."""

import pytest

TYPE = "{ kind: 'x' | 'y' | 'z'; size: number; urgent?: boolean; extra?: { id: number } }"
X, Y, FULL = "{ kind: 'x', size }", "{ kind: 'y', size }", "{ kind: 'x', size, extra: { id: 1 } }"
USE = "send(data.extra!.id)"


def source(handler, *sent, type=TYPE):
    calls = "; ".join(f"queue.add('a', {each})" for each in sent)
    return {
        "app.ts": f"""import {{ Queue, Worker }} from "bullmq"; import {{ send }} from "library";
        type Data = {type}; const queue = new Queue("mail");
        new Worker<Data>("mail", async ({{ data }}) => {{ send(data.kind, data.size); {handler} }});
        export function add(size: number, given: Data) {{ {calls} }}"""
    }


# Each needs the key of the kind x, and not of y.
WAYS = {
    "an if": f"if (data.kind === 'x') {USE}",
    "an else": f"if (data.kind === 'y') send(); else {USE}",
    "an early return": f"if (data.kind !== 'x') return; {USE}",
    "either of two": f"if (data.kind === 'z' || data.kind === 'x') {USE}",
    "beside another test": f"if (data.kind === 'x' && data.size > 3) {USE}",
    "a list": f"if (['x', 'z'].includes(data.kind)) {USE}",
    "a case": f"switch (data.kind) {{ case 'x': case 'z': {USE}; break; default: send() }}",
    "after a switch": f"switch (data.kind) {{ case 'y': return send() }} {USE}",
    "an expression": "send(data.kind === 'x' ? data.extra!.id : 0)",
    "no assertion": "if (data.kind === 'x') send(data.extra.id)",
    "a helper": "const use = (it: Data) => send(it.extra!.id); if (data.kind === 'x') use(data)",
    "a throw": "if (data.kind === 'x') { if (!data.extra) throw new Error() }",
    "a throw for both": "if (data.kind === 'x' && !data.extra) throw new Error()",
    "no assertion after a test": "if (data.extra) send(); if (data.kind === 'x') send(data.extra.id)",
    "or where it is there": f"if (data.kind === 'x' || data.extra) {USE}",
    "no assertion after a library got it": "send(data.extra); if (data.kind === 'x') send(data.extra.id)",
    "after a test that decides nothing": f"if (data.extra) send(); if (data.kind === 'x') {USE}",
}


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_a_key_that_is_now_needed_of_one_kind(errors, way):
    assert errors(source(f"«¦{way}»", X, Y)) == {"PAYLOAD_REJECTED"}
    assert "PAYLOAD_REJECTED" in errors(source(f"«¦{way}»", f"«{X}¦{FULL}»", Y))
    assert errors(source(f"«¦{way}»", "given")) == {"PAYLOAD_REJECTED"}
    assert not errors(source(f"«¦{way}»", FULL, Y))


SAFE = {
    "the key itself is tested": f"if (data.kind === 'x' && data.extra) {USE}",
    "a helper tests it": f"const has = (it: Data) => it.extra !== undefined; if (has(data)) {USE}",
    "a part of it is tested": f"if (data.extra?.id > 0) {USE}",
    "a library tests it": f"if (send(data.extra)) {USE}",
    "a library's answer is kept": f"const {{ ok }} = send(data.extra); const fine = !!ok; if (fine) {USE}",
    "a library tests all the data": f"if (send(data)) {USE}",
    "a switch on a library's answer": f"switch (send(data.extra)) {{ case 1: {USE} }}",
    "a helper counts it": f"const count = () => data.extra?.id ?? 0; if (count() > 0) {USE}",
    "it is the other of two": "if (data.size || data.extra) send(data.size || data.extra!.id)",
    "a helper leaves without it": f"""const use = () => {{ if (!data.extra) return; {USE} }};
        if (data.kind === 'x') use()""",
    "it is filled in": f"if (data.kind === 'x') {{ data.extra ??= {{ id: 0 }}; {USE} }}",
    "no job has the flag": f"if (data.urgent) {USE}",
    "it may be missing": "if (data.kind === 'x') send(data.extra?.id)",
}


@pytest.mark.parametrize("handler", SAFE.values(), ids=SAFE)
def test_a_key_that_no_queued_job_is_asked_for(errors, handler):
    assert not errors(source(f"«¦{handler}»", X, Y))


@pytest.mark.parametrize(("flag", "expected"), [("true", {"PAYLOAD_REJECTED"}), ("false", set())])
def test_a_flag_decides(errors, flag, expected):
    assert errors(source(f"«¦if (data.urgent) {USE}»", f"{{ kind: 'x', size, urgent: {flag} }}")) == expected


def test_a_condition_that_is_not_understood_may_hold(errors):
    assert errors(source(f"«¦if (data.size > 3) {USE}»", X)) == {"PAYLOAD_REJECTED"}


@pytest.mark.parametrize("before", ["if (data.extra) send()", "send(data.extra)", "send(data)"])
@pytest.mark.parametrize("test", ["data.size > 3", "send(data.size).isLarge", "data.size > 3 || data.extra"])
def test_a_condition_that_does_not_rest_on_the_key(errors, before, test):
    handler = f"{before}; «¦if ({test}) {USE}»"
    assert errors(source(handler, X)) == {"PAYLOAD_REJECTED"}
    assert not errors(source(handler, FULL))


@pytest.mark.parametrize(("row", "expected"), [(X, {"PAYLOAD_REJECTED"}), (Y, set())])
def test_in_the_items_of_a_list(errors, row, expected):
    handler = "for (const row of data.rows) { send(row.kind); «¦if (row.kind === 'x') send(row.extra!.id)» }"
    type = f"{{ kind: 'x'; size: number; rows: {TYPE}[] }}"
    assert errors(source(handler, f"{{ kind: 'x', size, rows: [{row}] }}", type=type)) == expected


def test_a_need_that_was_there_before(errors):
    assert not errors(source(f"{WAYS['an if']}; «¦send(data.urgent)»", "given", f"«{Y}¦given»"))


def test_a_caller_that_stops_sending_it(errors):
    assert errors(source(WAYS["an if"], f"«{FULL}¦{X}»", Y)) == {"PAYLOAD_REJECTED"}


@pytest.mark.parametrize(("old", "is_refused"), [(X, True), (FULL, False)])
def test_without_a_type(errors, old, is_refused):
    handler = "«¦if (data.kind === 'x') send(data.extra.id)»"
    assert bool(errors(source(handler, f"«{old}¦{FULL}»", type="any"))) == is_refused


@pytest.mark.parametrize("test", ["!data.extra?.id", "!data.extra?.list.length", "!data.extra?.list?.length"])
def test_a_key_is_asked_for_through_an_optional_chain(errors, test):
    type = "{ kind: 'x'; size: number; extra?: { id: number; list: number[] } }"
    full = "{ kind: 'x', size, extra: { id: 1, list: [1] } }"
    assert errors(source(f"«¦if ({test}) throw new Error()»", X, type=type)) == {"PAYLOAD_REJECTED"}
    assert not errors(source(f"«¦if ({test}) throw new Error()»", full, type=type))
    assert not errors(source(f"«¦if ({test}) send()»", X, type=type))
