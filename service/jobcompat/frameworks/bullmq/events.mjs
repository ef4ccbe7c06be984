// The code beside a worker's handler that gets its jobs, or their results and progress.

import { ts } from "../../extract/typescript/node/compiler.mjs";
import { descendants, isFunction, lastName } from "../../extract/typescript/node/syntax.mjs";
import { isExport } from "../../extract/typescript/node/values/model.mjs";
import { LIBRARY, processorOf, queueOf } from "./queues.mjs";

const WITH_A_JOB = ["active", "completed", "failed", "progress", "waiting"];
const FETCHING = [
  "getJob",
  "getJobs",
  "getWaiting",
  "getActive",
  "getDelayed",
  "getCompleted",
  "getFailed",
  "getPrioritized",
  "getWaitingChildren",
  "fromId",
];
const OUTCOMES = { returnvalue: "result", progress: "progress" };
const EVENTS = {
  completed: { outcome: "result", keys: ["returnvalue"] },
  progress: { outcome: "progress", keys: ["data"] },
};

export function listeners(values) {
  const { project, scopes, classes } = values;
  const added = (call) => {
    const emitter = emitterOf(values, call);
    const queue = isExport(emitter.callee, LIBRARY, "Worker") ? emitter.args[0] : queueOf(values, emitter)?.queue;
    return (
      queue && { queue, handler: scopes.at(call.arguments[1]), hasOwnProgress: call.arguments[0].text === "progress" }
    );
  };
  const decorated = (method, event) => {
    const self = classes.anyInstance(method.parent);
    const decorators = ts.getDecorators(self.type?.node ?? method.parent) ?? [];
    const queue = decorators.map((each) => processorOf(values, each.expression)).find(Boolean)?.queue;
    return queue && { queue, handler: { kind: "function", node: method, self }, hasOwnProgress: event === "progress" };
  };
  const fetched = (call) => {
    const origin = originOf(values, values.of(scopes.at(call)));
    return origin && { ...origin, source: call };
  };
  return [
    ...listening(project, WITH_A_JOB).map((call) => [call, () => added(call)]),
    ...methodsFor(project, "OnWorkerEvent", WITH_A_JOB).map(([method, event]) => [
      method.body,
      () => decorated(method, event),
    ]),
    ...FETCHING.flatMap((method) => project.find("calls", method)).map((call) => [call, () => fetched(call)]),
  ];
}

export function waits(values) {
  const { project, scopes } = values;
  const originAt = (node) => originOf(values, values.of(scopes.at(node)));
  const waiting = (call) => ({ ...(originAt(call.expression.expression) ?? { isOfAnyQueue: true }), source: call });
  const asking = (node) =>
    originAt(node.expression) && { ...originAt(node.expression), source: node, outcome: OUTCOMES[node.name.text] };
  const listened = (call) => {
    const { callee, args } = emitterOf(values, call);
    const [event, handler] = call.arguments;
    return (
      isExport(callee, LIBRARY, "QueueEvents") && { queue: args[0], handler: scopes.at(handler), ...EVENTS[event.text] }
    );
  };
  const decorated = (method, event) => {
    const decorators = (ts.getDecorators(method.parent) ?? []).map((each) => each.expression);
    const [queue] =
      decorators.find((each) => lastName(each.expression ?? each) === "QueueEventsListener")?.arguments ?? [];
    const handler = queue && { kind: "function", node: method, self: values.classes.anyInstance(method.parent) };
    return queue && { queue: scopes.at(queue), handler, ...EVENTS[event] };
  };
  const isOutcome = (node) => ts.isPropertyAccessExpression(node) && Object.hasOwn(OUTCOMES, node.name.text);
  const reads = project.files.flatMap((file) =>
    /\.(returnvalue|progress)\b/.test(file.text) ? descendants(file, isOutcome) : [],
  );
  const events = Object.keys(EVENTS);
  return [
    ...project.methodCalls(project.find("calls", "waitUntilFinished")).map((call) => [call, () => waiting(call)]),
    ...reads.map((node) => [node, () => asking(node)]),
    ...listening(project, events).map((call) => [call, () => listened(call)]),
    ...methodsFor(project, "OnQueueEvent", events).map(([method, event]) => [
      method.body,
      () => decorated(method, event),
    ]),
  ];
}

export function saves(values) {
  const { project, scopes } = values;
  const saving = ({ expression, arguments: [, value] }) => {
    const { queue } = queueOf(values, values.of(scopes.at(expression.expression))) ?? {};
    return queue && value && { queue, outcome: "progress", value: scopes.at(value) };
  };
  return project.methodCalls(project.find("calls", "updateJobProgress")).map((call) => [call, () => saving(call)]);
}

/** The queue of a job that was added to it or fetched from it, with the name if that shows. */
export function originOf(values, { callee, args }) {
  if (callee?.key !== "add" && !FETCHING.includes(callee?.key)) return undefined;
  const found = queueOf(values, callee.key === "fromId" ? values.of(args[0] ?? callee) : callee.of);
  return found && { ...found, name: callee.key === "add" ? args[0] : undefined };
}

function listening(project, events) {
  const calls = project.methodCalls(["on", "once"].flatMap((method) => project.find("calls", method)));
  return calls.filter((call) => events.includes(call.arguments[0].text) && call.arguments[1]);
}

/** `on` gives its object again. */
function emitterOf(values, call) {
  let value = values.of(values.scopes.at(call.expression.expression));
  while (/^(on|once)$/.test(value.callee?.key)) value = value.callee.of;
  return values.classes.foundation(value);
}

/** Each with its event. */
function methodsFor(project, decorator, events) {
  const calls = project.callsNamed(decorator).filter((call) => events.includes(call.arguments?.[0]?.text));
  const decorating = calls.filter(({ parent }) => ts.isDecorator(parent) && isFunction(parent.parent));
  return decorating.map((call) => [call.parent.parent, call.arguments[0].text]);
}
