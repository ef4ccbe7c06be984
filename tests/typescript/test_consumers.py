"""Code in the same folder that gets what a handler sends over AMQP, Kafka or HTTP."""

import pytest

IMPORTS = """\
import { Queue, Worker } from "bullmq";
import { send, channel, producer, consumer, app, axios, got, Router, wrap } from "library";
import { Body, Controller, Post } from "@nestjs/common";
const queue = new Queue("mail");
"""
TEXT = "JSON.stringify(data)"
TO_A_QUEUE = f"channel.sendToQueue('out', Buffer.from({TEXT}))"
PUBLISH = f"channel.publish('events', 'mail.sent', Buffer.from({TEXT}))"
CONSUME = """channel.consume('out', (message) => { if (!message) return;
    const it = JSON.parse(message.content.toString()); READS; channel.ack(message) });"""
BINDING = "channel.assertExchange('events', '%s'); channel.bindQueue('out', '%s', '%s');" + CONSUME
PRODUCE = f"producer.send({{ topic: 'out', messages: [{{ key: 'a', value: {TEXT} }}] }})"
EACH = """consumer.subscribe({ topics: ['out'] }); consumer.run({ eachMessage: async ({ topic, message }) => {
    const it = JSON.parse(message.value!.toString()); READS } });"""
FETCH = f"fetch(`${{process.env.API}}/v1/hooks/${{data.id}}?a=1`, {{ method: 'POST', body: {TEXT} }})"
ROUTE = "app.post('/hooks/:id', (request, response) => { const it = request.body; READS; response.end() });"
POST = f"fetch('http://api/hooks', {{ method: 'POST', body: {TEXT} }})"
MOUNTED = """const router = Router(); app.use('%s', router);
    router.post('/', send, wrap(async ({ body: it }) => { READS }));"""

HEARD = {
    "an AMQP queue": (TO_A_QUEUE, CONSUME),
    "the default exchange": (PUBLISH.replace("'events', 'mail.sent'", "'', 'out'"), CONSUME),
    "no binding in sight": (PUBLISH, CONSUME),
    "a topic exchange": (PUBLISH, BINDING % ("topic", "events", "mail.#")),
    "a client that serialises": ("channel.sendToQueue('out', data)", CONSUME),
    "a fanout": (PUBLISH, BINDING % ("fanout", "events", "other")),
    "a wrapper of consume": (
        TO_A_QUEUE,
        """function listen(name, take) {
            channel.consume(name, (got) => take(JSON.parse(String(got.content)))) }
        listen('out', (it) => { READS });""",
    ),
    "a Kafka topic": (PRODUCE, EACH),
    "a pattern of topics": (PRODUCE, EACH.replace("'out'", "/^o/")),
    "a wrapper of send": (
        f"const emit = (topic, messages) => producer.send({{ topic, messages }});"
        f"emit('out', [{{ value: {TEXT} }}])",
        EACH,
    ),
    "a batch": (
        f"producer.sendBatch({{ topicMessages: [{{ topic: 'out', messages: [{{ value: {TEXT} }}] }}] }})",
        """consumer.subscribe({ topic: 'out' }); consumer.run({ async eachBatch({ batch }) {
            for (const each of batch.messages) {
                const it = JSON.parse(each.value.toString()); READS } } });""",
    ),
    "a route": (FETCH, ROUTE),
    "a chain": (POST, "app.route('/hooks').get(send).post(({ body: it }) => { READS })"),
    "a mounted router": (POST, MOUNTED % "/hooks"),
    "a plugin": (
        POST,
        """app.register(async (inner) => { inner.route({ method: 'POST', url: '/',
            handler: async (request) => { const it = request.body; READS } }) }, { prefix: '/hooks' });""",
    ),
    "a context": (
        POST,
        "app.post('/hooks', async (c) => { const it = await c.req.json(); READS; c.json({}) })",
    ),
    "a controller": (
        FETCH,
        "@Controller('hooks') class Hooks { @Post(':id') take(@Body() it: any) { READS } }",
    ),
    "axios": ("axios.post('/hooks/1', data)", ROUTE),
    "got": ("got.post(new URL('/hooks/1', process.env.API), { json: data })", ROUTE),
}
UNHEARD = {
    "another AMQP queue": (TO_A_QUEUE, CONSUME.replace("'out'", "'in'")),
    "another exchange": (PUBLISH, BINDING % ("topic", "others", "#")),
    "another routing key": (PUBLISH, BINDING % ("topic", "events", "sms.*")),
    "another topic": (PRODUCE, EACH.replace("'out'", "'in'")),
    "a branch for another topic": (PRODUCE, EACH.replace("READS", "if (topic === 'in') { READS }")),
    "another path": (FETCH, ROUTE.replace("hooks", "users")),
    "another verb": (FETCH, ROUTE.replace("app.post", "app.put")),
    "another router": (POST, MOUNTED % "/users"),
    "an address from the database": (POST.replace("'http://api/hooks'", "send().url"), ROUTE),
}
NEEDS, MAY_USE = "send(it.id«¦, it.to.trim()»)", "send(it.id«¦, it.to?.trim()»)"


def source(handler, consumer, reads, sent="{ id«¦, to» }"):
    return f"""{IMPORTS} new Worker("mail", async ({{ data }}) => {{ {handler} }});
        export const add = (id: number, to: string) => queue.add("a", {sent});
        {consumer.replace("READS", reads)}"""


@pytest.mark.parametrize(("handler", "consumer"), HEARD.values(), ids=HEARD)
def test_what_a_consumer_reads_is_read_of_the_data(errors, handler, consumer):
    assert errors({"app.ts": source(handler, consumer, NEEDS)}) == {"PAYLOAD_REJECTED"}
    assert "PAYLOAD_REJECTED" in errors(
        {"app.ts": source(handler, consumer, "it.to.trim()", "{ id«, to¦» }")}
    )
    assert not errors({"app.ts": source(handler, consumer, MAY_USE)})


@pytest.mark.parametrize(("handler", "consumer"), UNHEARD.values(), ids=UNHEARD)
def test_a_consumer_of_something_else(errors, handler, consumer):
    assert not errors({"app.ts": source(handler, consumer, NEEDS)})


@pytest.mark.parametrize("name", ["a route", "a context"])
def test_a_key_that_the_consumer_does_not_read_may_go(errors, name):
    assert not errors({"app.ts": source(*HEARD[name], "send(it.id)", "{ id«, to¦» }")})


@pytest.mark.parametrize(("folder", "expected"), [("hooks", {"PAYLOAD_REJECTED"}), ("users", set())])
def test_a_route_that_its_file_names(errors, folder, expected):
    route = f"export async function POST(request: Request) {{ const it = await request.json(); {NEEDS} }}"
    assert errors({"worker.ts": source(POST, "", ""), f"app/(api)/{folder}/route.ts": route}) == expected
