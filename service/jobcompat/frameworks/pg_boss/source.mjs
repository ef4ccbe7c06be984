// pg-boss's workers and the calls that enqueue. See extract/typescript/node/survey.mjs.

import { NULL, branchesOf, object, union } from "../../extract/typescript/node/schemas/model.mjs";
import { idOf, lastName } from "../../extract/typescript/node/syntax.mjs";
import { isExport, isUndefined } from "../../extract/typescript/node/values/model.mjs";

const LIBRARY = "pg-boss";
const SENDING = [
  "send",
  "sendAfter",
  "sendThrottled",
  "sendDebounced",
  "sendOnce",
  "sendSingleton",
  "schedule",
  "insert",
  "publish",
];

export const name = "pg_boss";
export const hasNames = false;
export const outcomes = ["result"];
export const noData = NULL;
export const declarations = { [LIBRARY]: new URL("pg-boss.d.ts", import.meta.url) };

export function workers(values) {
  return callsOf(values, ["work", "fetch"], (method, args, call) => ({
    queue: args[0],
    handler: method === "work" ? args.at(-1) : undefined,
    type: call.typeArguments?.[0],
    isBatch: getsBatches(values, args, call),
    standIns: eventsOf(values, args[0]).map((event) => `the subscription to ${event} #0, perhaps sent`),
  }));
}

/** Up to version 9, a handler gets one job unless it asks for more. Undefined where its options are out of sight. */
function getsBatches(values, args, call) {
  if ((values.project.packages.majorOf(LIBRARY, call.getSourceFile()) ?? Infinity) > 9) return true;
  if (args.length < 3) return false;
  return values.of(args[1]).kind === "collection" ? Boolean(values.option(args[1], "batchSize")) : undefined;
}

/** Those that this queue subscribes to. As stand-ins in the form of a type's hook, they may come and may not go. */
function eventsOf(values, queue) {
  const { text } = values.texts.of(queue);
  const [made, ended] = ["subscribe", "unsubscribe"].map((method) =>
    subscriptionsOf(values, method).flatMap((each) => (text && each.name === text ? (each.event ?? "an event") : [])),
  );
  return made.filter((event) => !ended.includes(event));
}

/** Up to version 9, `getJobById` takes no queue. */
export function listeners(values) {
  return callsOf(values, ["getJobById", "findJobs"], (method, args, call) => ({
    queue: args[0],
    source: call,
    isOfAnyQueue: method === "getJobById" && args.length === 1,
  }));
}

export function waits(values) {
  return callsOf(values, ["onComplete"], (_, args) => ({
    queue: args[0],
    handler: args.at(-1),
    keys: ["data", "response"],
  }));
}

export function saves(values) {
  return callsOf(values, ["complete"], (_, [queue, , value]) => value && { queue, outcome: "result", value });
}

/** A result that is no object is put into one. */
export function stored(schema) {
  const isPlain = (each) => ["string", "number", "boolean"].includes(each.type);
  const wrapped = (each) => (isPlain(each) ? object([["value", each]], { additionalProperties: false }) : each);
  return union(branchesOf(schema).map(wrapped));
}

export function sends(values) {
  const found = callsOf(values, SENDING, (method, args, call) => jobsOf(values, method, args, call));
  return found.map(([call, find]) => [
    call,
    () => listed(find()).flatMap((job) => [job, ...deadLettersOf(values, job)]),
  ]);
}

/** A job that fails for good goes, with its data, to the queue that its own names for that. */
function deadLettersOf(values, job) {
  const { text } = values.texts.of(job.queue);
  const queues = callsOf(values, ["createQueue"], (_, [queue, options]) => {
    const deadLetter = values.option(options, "deadLetter");
    return { text: values.texts.of(queue).text, next: deadLetter && values.of(deadLetter) };
  });
  const found = queues.flatMap(([, find]) => values.afresh(find));
  return found.filter((each) => text && each?.text === text && each.next).map(({ next }) => ({ ...job, queue: next }));
}

const listed = (found) => found?.jobs.map((job) => ({ ...job, stores: found.stores })) ?? [];

function jobsOf(values, method, args, call) {
  const [first, second, third] = args;
  const whole = (job) => ({ queue: values.later(job, "name"), data: values.later(job, "data") });
  const any = (list) => values.collections.anyEntry(list, idOf(call)).item;
  if (method === "schedule") return { jobs: [{ queue: first, data: third, isRecurring: true }] };
  if (method === "publish") return { jobs: subscribersOf(values, first).map((queue) => ({ queue, data: second })) };
  const isObject = values.of(first).kind === "collection";
  // From version 11, `insert` takes the queue first.
  if (method === "insert")
    return { jobs: [isObject || !second ? whole(any(first)) : { ...whole(any(second)), queue: first }] };
  return { jobs: [isObject ? whole(first) : { queue: first, data: second }] };
}

function subscribersOf(values, event) {
  const { text } = values.texts.of(event);
  return subscriptionsOf(values, "subscribe").flatMap((each) => (each.event === text ? each.queue : []));
}

function subscriptionsOf(values, method) {
  const calls = callsOf(values, [method], (_, [event, queue = event]) => ({
    event: values.texts.of(event).text,
    queue: values.of(queue),
    name: values.texts.of(queue).text,
  }));
  return calls.flatMap(([, find]) => values.afresh(find)).filter(Boolean);
}

/** Pairs of a call of one of these methods and a function, which gives what `describe` does if it is pg-boss's. */
function callsOf(values, methods, describe) {
  const { project, scopes } = values;
  const calls = project.methodCalls(methods.flatMap((method) => project.find("calls", method)));
  return calls.map((call) => {
    const find = () => {
      const { scope } = scopes.at(call);
      const stores = bossOf(values, call, scope);
      return stores && { ...describe(lastName(call.expression), values.argumentsOf(call, scope), call), stores };
    };
    return [call, find];
  });
}

/** Where the receiver of a call keeps its jobs. Undefined if it is no pg-boss. */
function bossOf(values, call, scope) {
  const node = call.expression.expression;
  const isTyped = values.project.isOfClass(node, LIBRARY, ["PgBoss"]);
  let value = values.classes.foundation(values.of({ node, scope }));
  if (value.callee?.key === "start") value = value.callee.of;
  const isMade = isExport(value.callee, LIBRARY, "PgBoss") || isExport(value.callee, LIBRARY, "default");
  // In JavaScript, one that a framework hands over is known by its name alone.
  const isNamed = value.kind === "outside" && /^_?(pg_?)?boss$/i.test(lastName(node));
  if (!isMade && !isTyped && !isNamed) return undefined;
  const schema = isMade && values.option(value.args[0], "schema");
  return schema && !isUndefined(values.of(schema))
    ? { schema: { value: values.later(value.args[0], "schema"), usual: "pgboss" } }
    : {};
}
