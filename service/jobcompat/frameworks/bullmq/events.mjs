// The code beside a worker's handler that gets its jobs, or what they return.

import { ts } from "../../extract/typescript/node/compiler.mjs";
import { descendants, isFunction, lastName } from "../../extract/typescript/node/syntax.mjs";
import { isExport } from "../../extract/typescript/node/values/model.mjs";
import { LIBRARY, processorOf, queueOf } from "./queues.mjs";

const WITH_A_JOB = ["active", "completed", "failed", "progress", "waiting"];
const FETCHING = ["getJob", "getJobs", "getWaiting", "getActive", "getDelayed", "getCompleted", "getFailed", "fromId"];

export function listeners(values) {
  const { project, scopes, classes } = values;
  const added = (call) => {
    const emitter = emitterOf(values, call);
    const queue = isExport(emitter.callee, LIBRARY, "Worker") ? emitter.args[0] : queueOf(values, emitter)?.queue;
    return queue && { queue, handler: scopes.at(call.arguments[1]) };
  };
  const decorated = (method) => {
    const self = classes.anyInstance(method.parent);
    const decorators = ts.getDecorators(self.type?.node ?? method.parent) ?? [];
    const queue = decorators.map((each) => processorOf(values, each.expression)).find(Boolean)?.queue;
    return queue && { queue, handler: { kind: "function", node: method, self } };
  };
  const fetched = (call) => {
    const origin = originOf(values, values.of(scopes.at(call)));
    return origin && { ...origin, source: call };
  };
  return [
    ...listening(project, WITH_A_JOB).map((call) => [call, () => added(call)]),
    ...methodsFor(project, "OnWorkerEvent", WITH_A_JOB).map((method) => [method.body, () => decorated(method)]),
    ...FETCHING.flatMap((method) => project.find("calls", method)).map((call) => [call, () => fetched(call)]),
  ];
}

export function waits(values) {
  const { project, scopes } = values;
  const originAt = (node) => originOf(values, values.of(scopes.at(node)));
  const waiting = (call) => ({ ...(originAt(call.expression.expression) ?? { isOfAnyQueue: true }), source: call });
  const asking = (node) => originAt(node.expression) && { ...originAt(node.expression), source: node };
  const takesIt = (code) => code?.getText().includes("returnvalue");
  const listened = (call) => {
    const { callee, args } = emitterOf(values, call);
    const isIt = isExport(callee, LIBRARY, "QueueEvents") && takesIt(values.of(scopes.at(call.arguments[1])).node);
    return isIt && { queue: args[0] };
  };
  const decorated = (method) => {
    const decorators = (ts.getDecorators(method.parent) ?? []).map((each) => each.expression);
    const [queue] =
      decorators.find((each) => lastName(each.expression ?? each) === "QueueEventsListener")?.arguments ?? [];
    return queue && takesIt(method) && { queue: scopes.at(queue) };
  };
  const isResult = (node) => ts.isPropertyAccessExpression(node) && node.name.text === "returnvalue";
  const reads = project.files.flatMap((file) => (file.text.includes("returnvalue") ? descendants(file, isResult) : []));
  return [
    ...project.methodCalls(project.find("calls", "waitUntilFinished")).map((call) => [call, () => waiting(call)]),
    ...reads.map((node) => [node, () => asking(node)]),
    ...listening(project, ["completed"]).map((call) => [call, () => listened(call)]),
    ...methodsFor(project, "OnQueueEvent", ["completed"]).map((method) => [method.body, () => decorated(method)]),
  ];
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
  return (value.kind === "instance" && values.classes.foundation(value)) || value;
}

function methodsFor(project, decorator, events) {
  const calls = project.callsNamed(decorator).filter((call) => events.includes(call.arguments?.[0]?.text));
  return calls.flatMap(({ parent }) => (ts.isDecorator(parent) && isFunction(parent.parent) ? parent.parent : []));
}
