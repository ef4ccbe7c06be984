// The app's own consumers of what a handler sends over AMQP or Kafka. What they read of a message is read of the data.

import { idOf } from "../syntax.mjs";
import { UNKNOWN } from "../values/model.mjs";
import { ANY, clientOf, libraryCalls, mayMeet, patternsOf } from "./channels.mjs";
import { asText, carrier, isWorthFollowing, listOf, named, textsIn } from "./held.mjs";

/** For `sendToQueue(queue, content)` and `publish(exchange, key, content)`. */
export function deliverOverAmqp(run, { method, args, written, frame }) {
  const { values, project } = run;
  const content = args[method === "publish" ? 2 : 1];
  if (!isWorthFollowing(content)) return;
  const [first, key] = written.slice(0, 2).map((node) => namesAt(values, { node, scope: frame.scope }));
  const isDirect = method === "sendToQueue" || first.every((each) => each === "");
  project.called.add("consume");
  for (const call of libraryCalls(project, ["consume"]).filter((each) => each.arguments[1])) {
    values.all(() => {
      const [queue, listener] = call.arguments.map((each) => values.scopes.at(each));
      const queues = patternsOf(values, queue);
      const getsIt = isDirect
        ? mayMeet(method === "publish" ? key : first, queues)
        : isBound(values, queues, first, key);
      if (getsIt) run.follow(call, listener, [carrier({ content: asText(content) })]);
    });
  }
}

/** A queue that has no binding in sight may have any. */
function isBound(values, queues, exchanges, keys) {
  const argumentsOf = (method) =>
    libraryCalls(values.project, [method]).flatMap((call) =>
      values.afresh(() => call.arguments.slice(0, 3).map((each) => patternsOf(values, values.scopes.at(each)))),
    );
  const bindings = argumentsOf("bindQueue").filter(([queue, exchange]) => exchange && mayMeet(queue, queues));
  const kinds = argumentsOf("assertExchange").flatMap(([name, kind]) =>
    mayMeet(name, exchanges) ? (kind ?? ANY) : [],
  );
  const goesByKey = kinds.length > 0 && kinds.every((each) => each === "direct" || each === "topic");
  const isPassedOn = argumentsOf("bindExchange").some(([, source = []]) => mayMeet(source, exchanges));
  const matches = ([, exchange, patterns = [ANY]]) =>
    mayMeet(exchange, exchanges) &&
    (!goesByKey ||
      mayMeet(
        patterns.map((each) => each.replace(/\.?#\.?/g, ANY)),
        keys,
      ));
  return !bindings.length || isPassedOn || bindings.some(matches);
}

/** For `send({ topic, messages })` and `sendBatch({ topicMessages })`. */
export function deliverOverKafka(run, { args: [given], written, frame }) {
  const { values, project } = run;
  const texts = textsIn(given?.fields?.get("messages") ?? given?.fields?.get("topicMessages"));
  if (!texts.length) return;
  const whole = { node: written[0], scope: frame.scope };
  const topics = values.all(() => {
    const batch = values.option(whole, "topicMessages");
    const entry = batch ? values.collections.anyEntry(batch, idOf(whole.node)).item : whole;
    return patternsOf(values, values.later(entry, "topic"))[0];
  });
  const name = topics.length === 1 && !topics[0].includes(ANY) ? topics[0] : undefined;
  ["run", "subscribe"].forEach((method) => project.called.add(method));
  for (const call of libraryCalls(project, ["run"])) {
    values.all(() => {
      const [forEach, forAll] = ["eachMessage", "eachBatch"].map((key) =>
        values.option(values.scopes.at(call.arguments[0]), key),
      );
      if ((!forEach && !forAll) || !mayMeet(topics, topicsOf(values, call))) return;
      for (const value of texts) {
        const [message, topic] = [carrier({ value }), name && named(name)];
        const batch = carrier({ topic, messages: listOf(message) });
        if (forEach) run.follow(call, forEach, [carrier({ topic, message })], name);
        if (forAll) run.follow(call, forAll, [carrier({ batch })], name);
      }
    });
  }
}

function topicsOf(values, running) {
  const calls = libraryCalls(values.project, ["subscribe"]).filter((each) => clientOf(each) === clientOf(running));
  const near = calls.filter((each) => each.getSourceFile() === running.getSourceFile());
  if (!calls.length) return [ANY];
  const call = values.worlds.choose(`topic ${idOf(running)}`, near.length ? near : calls);
  const options = values.scopes.at(call.arguments[0]);
  return patternsOf(values, values.option(options, "topics") ?? values.option(options, "topic") ?? UNKNOWN);
}

const namesAt = (values, reference) => values.all(() => patternsOf(values, reference)).flat();
